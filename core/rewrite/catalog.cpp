#include "core/rewrite/catalog.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/notation/typed_rule.h"

#include <array>

namespace graft {
namespace rules {
#define GRAFT_RULE(make) Rule make();
#include "core/rewrite/catalog.inc"
#undef GRAFT_RULE
} // namespace rules

const RuleList& allRules()
{
    static const RuleList list{
#define GRAFT_RULE(make)                                                                                               \
    [] {                                                                                                               \
        static const Rule rule = rules::make();                                                                        \
        return &rule;                                                                                                  \
    }(),
#include "core/rewrite/catalog.inc"
#undef GRAFT_RULE
    };
    return list;
}

RuleList defaultRules(const RuleSettings& settings)
{
    RuleList list = allRules();
    std::erase_if(
        list, [&](const Rule* rule) { return !rule->isDefault && (settings.target.empty() || !rule->servesTargets); });
    return list;
}

const Rule& ruleNamed(std::string_view name, const RuleList& own)
{
    const auto* found = findNamed(own, name, &Rule::name);
    found = found ? found : findNamed(allRules(), name, &Rule::name);
    if (!found)
        failFully("There is no rule named '{}'. 'graft-cli rules' lists them.", name);
    return **found;
}

const Rule& constantsRule()
{
    static const Rule* const rule = &ruleNamed("fold-constants");
    return *rule;
}

RuleList rulesNamed(const std::vector<std::string>& names, const RuleList& own)
{
    RuleList list;
    for (const std::string& name : names) {
        if (const Rule* rule = &ruleNamed(name, own); !contains(list, rule))
            list.push_back(rule);
    }
    return list;
}

void addOwnRules(RuleList& own, std::string_view text)
{
    for (const notation::TypedRule& typed : notation::parseRules(text)) {
        if (findNamed(allRules(), typed.name, &Rule::name) || findNamed(own, typed.name, &Rule::name))
            fail("there is a rule named {} already", typed.name);
        own.push_back(&notation::ruleOf(typed));
    }
}

} // namespace graft
