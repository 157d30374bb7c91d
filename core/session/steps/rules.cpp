// The steps that run rules.

#include "core/graph/lists.h"
#include "core/rewrite/catalog.h"
#include "core/rewrite/opening.h"
#include "core/session/steps/references.h"
#include "core/session/steps/step_kind.h"

#include <fmt/format.h>

namespace graft {
namespace {

/// Data matters only to a rule with settings, and a recipe should not name files that it does not need.
QJsonObject jsonChoices(RuleChoices choices, const std::vector<std::string>& names,
                        const std::vector<std::string>& openers)
{
    const RuleList rules = rulesNamed(names, choices.own);
    RuleList own = choices.own;
    std::erase_if(own, [&](const Rule* rule) { return !contains(rules, rule) && !contains(openers, rule->name); });
    std::erase_if(choices.skipped,
                  [&](const std::string& name) { return ruleNamed(name, choices.own).family == RuleFamily::Own; });
    if (std::ranges::none_of(rules, &Rule::usesChoices))
        choices = {.target = choices.target, .runtime = choices.runtime, .skipped = choices.skipped};
    choices.own = own;
    return choices.toJson();
}

/// Runs rules with the settings that the choices stand for.
Applied withChoices(const Model& model, const RuleList& rules, RuleChoices choices, const StepContext& context,
                    const std::function<Rewrite(RewriteOptions)>& work)
{
    const bool measures = std::ranges::any_of(rules, &Rule::usesChoices);
    choices.data = measures ? context.data.over(choices.data).settledFor(model) : DataChoice{};
    RewriteOptions options{
        .evaluator = context.runtime.evaluator(), .settings = choices.settings(), .stop = context.stop};
    const auto data = choices.data.open();
    if (!data)
        return {work(options)};
    data->requireSignal(model);
    measureRangesOn(options, context.runtime, *data);
    Applied applied{.rewrite = work(options), .data = choices.data};
    append(applied.rewrite.warnings, data->warnings(model));
    return applied;
}

Applied runRules(const Fields& fields, const Model& model, const StepContext& context)
{
    const RuleChoices choices = RuleChoices::fromJson(fields.json);
    RuleList rules = rulesNamed(fields.texts("rules"), choices.own);
    const bool isDefaultSet = rules.empty();
    if (isDefaultSet) {
        rules = defaultRules(choices.settings());
        const RuleList skipped = rulesNamed(choices.skipped);
        std::erase_if(rules, [&](const Rule* rule) { return contains(skipped, rule); });
    }
    return withChoices(model, rules, choices, context, [&](RewriteOptions options) {
        options.defaultOnly = isDefaultSet;
        options.settings.areNamed = !isDefaultSet;
        if (fields.json.contains("within")) {
            const auto [graph, ops] = nodesWithin(model, fields);
            options.within = std::make_shared<const NodeSets>(NodeSets{{graph, {ops.begin(), ops.end()}}});
            options.firstAddedNode = model.graph(graph).nodeLimit();
        }
        const RuleList openers = choices.openers(fields.texts("after"));
        return applyRulesAfter(model, rules, fields.flag("plain") ? RuleList() : openers, options);
    });
}

Applied runMatch(const Fields& fields, const Model& model, const StepContext& context)
{
    const edits::NodeRef op = nodeIn(model, fields, Renamed::IsFound);
    RuleChoices choices = RuleChoices::fromJson(fields.json);
    const Site site{&ruleNamed(fields.text("rule"), choices.own), op.graph, op.node};
    choices.data = context.data.over(choices.data);
    const RewriteOptions options{
        .evaluator = context.runtime.evaluator(), .settings = choices.settings(true), .stop = context.stop};
    const Analysis plain = analysisOf(model, {site.rule}, options.settings, nullptr, context.stop);
    Findings findings = plain.findings;
    // An earlier step may have done the opener's work already.
    if (const std::string opener = fields.text("after", ""); !opener.empty()) {
        const auto opened =
            openedMatches(plain, lookAhead(model, ruleNamed(opener, choices.own), options), {site.rule}, options);
        findings.matches.insert(findings.matches.begin(), opened.begin(), opened.end());
    }
    if (const auto found = std::ranges::find(findings.matches, site, &FoundMatch::site);
        found != findings.matches.end())
        return applyFoundMatch(model, *found, choices, context);
    const auto nearMiss = std::ranges::find(findings.nearMisses, site, &NearMiss::site);
    fail("it does not match the {} at '{}'{}", fields.text("op"), fields.text("at"),
         nearMiss == findings.nearMisses.end() ? "" : ": " + nearMiss->reason);
}

std::string rulesTitle(const Fields& fields)
{
    const std::string target = fields.text("target", "");
    const std::string where = fields.json.contains("within") ? " in " + fields.text("group", "a group") : "";
    if (fields.texts("rules").empty())
        return (target.empty() ? "Optimize" : "Optimize for " + target) + where;
    return fmt::format("{}{}", fmt::join(fields.texts("rules"), ", "), where);
}

} // namespace

Applied applyFoundMatch(const Model& model, const FoundMatch& found, const RuleChoices& choices,
                        const StepContext& context)
{
    return withChoices(model, {found.site.rule}, choices, context, [&](RewriteOptions options) {
        options.settings.areNamed = true;
        return applyMatch(model, found, options);
    });
}

StepKind rulesStep()
{
    return {"rules", "rules after plain skip within group subgraph target runtime bits narrow_range data own_rules",
            rulesTitle, runRules};
}

StepKind matchStep()
{
    return {"match", "rule after op at number shape subgraph target runtime bits narrow_range data own_rules",
            +[](const Fields& fields) { return fields.text("rule"); }, runMatch};
}

namespace commands {

Command applyRules(const std::vector<std::string>& names, const RuleChoices& choices,
                   const std::vector<std::string>& openers)
{
    Command command{"rules", jsonChoices(choices, names, openers)};
    if (!openers.empty())
        command.arguments["after"] = jsonTexts(openers);
    QJsonArray known;
    for (const std::string& name : names)
        known.append(jsonText(ruleNamed(name, choices.own).name));
    if (!names.empty())
        command.arguments["rules"] = known;
    return command;
}

Command within(Command rules, const Model& model, std::size_t graph, const std::vector<NodeId>& ops,
               const std::string& group)
{
    rules.arguments["within"] = jsonNodes(model.graph(graph), ops);
    rules.arguments["group"] = jsonText(group);
    if (graph != 0)
        rules.arguments["subgraph"] = static_cast<qint64>(graph);
    return rules;
}

Command applyMatch(const Model& model, const FoundMatch& found, const RuleChoices& choices)
{
    const Site& site = found.site;
    Command command{"match", jsonNode(model, {site.graph, site.root})};
    command.arguments["rule"] = jsonText(site.rule->name);
    const QJsonObject chosen = jsonChoices(choices, {std::string(site.rule->name)},
                                           {std::string(found.opening ? found.opening->rule->name : "")});
    for (const QString& key : chosen.keys())
        command.arguments[key] = chosen[key];
    command.arguments.remove("skip");
    if (found.opening)
        command.arguments["after"] = jsonText(found.opening->rule->name);
    return command;
}

} // namespace commands
} // namespace graft
