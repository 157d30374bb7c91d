#include "core/rewrite/catalog.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"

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

const Rule& ruleNamed(std::string_view name)
{
    const auto* found = findNamed(allRules(), name, &Rule::name);
    if (!found)
        failFully("There is no rule named '{}'. 'graft-cli rules' lists them.", name);
    return **found;
}

const Rule& constantsRule()
{
    static const Rule* const rule = &ruleNamed("fold-constants");
    return *rule;
}

RuleList rulesNamed(const std::vector<std::string>& names)
{
    RuleList list;
    for (const std::string& name : names) {
        if (const Rule* rule = &ruleNamed(name); !contains(list, rule))
            list.push_back(rule);
    }
    return list;
}

} // namespace graft
