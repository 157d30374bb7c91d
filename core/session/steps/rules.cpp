// The steps that run rules.

#include "core/graph/lists.h"
#include "core/rewrite/catalog.h"
#include "core/session/steps/references.h"
#include "core/session/steps/step_kind.h"

#include <fmt/format.h>

namespace graft {
namespace {

/// Data matters only to a rule with settings, and a recipe should not name files that it does not need.
QJsonObject jsonChoices(RuleChoices choices, const std::vector<std::string>& names)
{
    if (std::ranges::none_of(names, [](const std::string& name) { return ruleNamed(name).usesChoices; }))
        choices = {.target = choices.target};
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
    RuleList rules = rulesNamed(fields.texts("rules"));
    const bool isDefaultSet = rules.empty();
    const RuleChoices choices = RuleChoices::fromJson(fields.json);
    if (isDefaultSet)
        rules = defaultRules(choices.settings());
    return withChoices(model, rules, choices, context, [&](RewriteOptions options) {
        options.defaultOnly = isDefaultSet;
        options.settings.areNamed = !isDefaultSet;
        return applyRules(model, rules, options);
    });
}

Applied runMatch(const Fields& fields, const Model& model, const StepContext& context)
{
    const edits::NodeRef op = nodeIn(model, fields, Renamed::IsFound);
    const Site site{&ruleNamed(fields.text("rule")), op.graph, op.node};
    RuleChoices choices = RuleChoices::fromJson(fields.json);
    choices.data = context.data.over(choices.data);
    const Findings findings = findMatches(model, {site.rule}, choices.settings(true), context.stop);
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
    if (fields.texts("rules").empty())
        return target.empty() ? "Optimize" : "Optimize for " + target;
    return fmt::format("{}", fmt::join(fields.texts("rules"), ", "));
}

} // namespace

Applied applyFoundMatch(const Model& model, const FoundMatch& found, const RuleChoices& choices,
                        const StepContext& context)
{
    return withChoices(model, {found.site.rule}, choices, context,
                       [&](const RewriteOptions& options) { return applyMatch(model, found, options); });
}

StepKind rulesStep()
{
    return {"rules", "rules target bits narrow_range data", rulesTitle, runRules};
}

StepKind matchStep()
{
    return {"match", "rule op at number shape subgraph target bits narrow_range data",
            +[](const Fields& fields) { return fields.text("rule"); }, runMatch};
}

namespace commands {

Command applyRules(const std::vector<std::string>& names, const RuleChoices& choices)
{
    Command command{"rules", jsonChoices(choices, names)};
    QJsonArray known;
    for (const std::string& name : names)
        known.append(jsonText(ruleNamed(name).name));
    if (!names.empty())
        command.arguments["rules"] = known;
    return command;
}

Command applyMatch(const Model& model, const Site& site, const RuleChoices& choices)
{
    Command command{"match", jsonNode(model, {site.graph, site.root})};
    command.arguments["rule"] = jsonText(site.rule->name);
    const QJsonObject chosen = jsonChoices(choices, {std::string(site.rule->name)});
    for (const QString& key : chosen.keys())
        command.arguments[key] = chosen[key];
    return command;
}

} // namespace commands
} // namespace graft
