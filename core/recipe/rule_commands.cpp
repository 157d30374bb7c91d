// The commands that run rules, cut and convert.

#include "core/edits/conversion.h"
#include "core/edits/cut.h"
#include "core/graph/lists.h"
#include "core/recipe/command_kinds.h"
#include "core/rewrite/catalog.h"
#include "core/targets/target.h"

#include <fmt/format.h>

namespace graft {
namespace {

/// Data matters only to a rule with settings, and a recipe should not name files that it does not need.
QJsonObject jsonChoices(RuleChoices choices, const std::vector<std::string>& names)
{
    if (std::ranges::none_of(names, [](const std::string& name) {
            return ruleNamed(name).matchWith && ruleNamed(name).fidelity == Fidelity::Lossy;
        }))
        choices = {.target = choices.target};
    return choices.toJson();
}

Applied runRules(const Fields& fields, const Model& model, const Workbench& bench)
{
    RuleList rules;
    for (const std::string& name : fields.texts("rules")) {
        if (const Rule* rule = &ruleNamed(name); !contains(rules, rule))
            rules.push_back(rule);
    }
    RewriteOptions options = rewriteOptions(RuleChoices::fromJson(fields.json), bench);
    options.defaultOnly = rules.empty();
    if (const std::string target = fields.text("target", ""); rules.empty())
        rules = target.empty() ? defaultRules() : targets::named(target).defaultRules();
    return {applyRules(model, rules, options)};
}

Applied runMatch(const Fields& fields, const Model& model, const Workbench& bench)
{
    const edits::NodeRef op = nodeIn(model, fields);
    const Site site{&ruleNamed(fields.text("rule")), op.graph, op.node};
    const RewriteOptions options = rewriteOptions(RuleChoices::fromJson(fields.json), bench);
    const Findings findings = findMatches(model, {site.rule}, options.settings, bench.stop);
    if (const auto found = std::ranges::find(findings.matches, site, &FoundMatch::site);
        found != findings.matches.end())
        return {applyMatch(model, *found, options)};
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

RewriteOptions rewriteOptions(RuleChoices choices, const Workbench& bench)
{
    if (!bench.data.empty())
        choices.data = bench.data;
    RewriteOptions options{.evaluator = bench.runtime.evaluator(), .settings = choices.settings(), .stop = bench.stop};
    if (auto data = choices.data.open())
        measureRangesOn(options, bench.runtime, std::move(*data));
    return options;
}

std::vector<CommandKind> ruleCommands()
{
    return {
        {"rules", rulesTitle, runRules},
        {"match", [](const Fields& fields) { return fields.text("rule"); }, runMatch},
        {"convert", [](const Fields&) { return std::string("Convert to TFLite"); },
         [](const Fields&, const Model& model, const Workbench&) { return Applied{edits::convertToTflite(model)}; }},
        {"cut",
         [](const Fields& fields) { return std::string(fields.texts("inputs").empty() ? "Choose outputs" : "Cut"); },
         [](const Fields& fields, const Model& model, const Workbench&) {
             return Applied{edits::cutAtNames(model, fields.texts("inputs"), fields.texts("outputs"))};
         }},
    };
}

namespace commands {

Command applyRules(const std::vector<std::string>& names, const RuleChoices& choices)
{
    Command command{"rules", jsonChoices(choices, names)};
    if (!names.empty())
        command.arguments["rules"] = jsonTexts(names);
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

Command convertToTflite()
{
    return {"convert"};
}

Command cut(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs)
{
    return {"cut", {{"inputs", jsonTexts(inputs)}, {"outputs", jsonTexts(outputs)}}};
}

} // namespace commands
} // namespace graft
