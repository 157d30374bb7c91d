// The commands that run models: optimize and verify.

#include "app/cli/groups.h"
#include "app/cli/job.h"
#include "app/cli/output.h"
#include "core/graph/lists.h"
#include "core/io/format.h"
#include "core/rewrite/catalog.h"

namespace graft::cli {
namespace {

/// A rule that was asked for by name and did nothing owes its reason.
void explainUnusedRules(Job& job, const Arguments& arguments, const std::vector<std::string>& names,
                        const std::vector<SharedStep>& steps)
{
    std::vector<Pass> passes;
    for (const SharedStep& step : steps)
        append(passes, step->passes);
    for (const std::string& name : names) {
        const Rule* rule = &ruleNamed(name, arguments.choices.own);
        if (std::ranges::count(passes, rule, &Pass::rule) > 0)
            continue;
        const Findings findings = findMatches(job.model(), {rule}, arguments.choices.settings(true));
        if (!findings.nearMisses.empty())
            job.note(
                fmt::format("{} changed nothing. Its first near miss: {}.", name, findings.nearMisses.front().reason));
        else if (rule->family == RuleFamily::Own)
            job.note(fmt::format("{} changed nothing: the model does not have its pattern.", name));
    }
}

/// With no names, the default set.
void runRules(Job& job, const Arguments& arguments, const std::vector<std::string>& names)
{
    const Command rules = commands::applyRules(names, arguments.choices);
    const bool isWhole = arguments.group.empty();
    const auto steps = isWhole && needsConversion(job.model(), arguments.output)
                           ? job.optimizeAndConvert(names)
                           : std::vector{job.apply(isWhole ? rules : withinChosenGroup(rules, job.model(), arguments))};
    explainUnusedRules(job, arguments, names, steps);
}

} // namespace

Status optimize(const Arguments& arguments)
{
    for (const Rule* rule : rulesNamed(arguments.rules, arguments.choices.own)) {
        if (arguments.choices.skips(*rule))
            failFully("{} is in both --rules and --skip-rule.", rule->name);
    }
    if (!arguments.recipe.empty() && arguments.rules.empty() && !arguments.choices.skipped.empty())
        failFully("--skip-rule does not change the steps of a recipe. Add \"skip\" to the step in {}.",
                  arguments.recipe);
    Job job(arguments);
    if (arguments.cuts())
        job.apply(commands::cut(arguments.inputs, arguments.outputs));
    if (!arguments.recipe.empty())
        job.replay(loadRecipe(arguments.recipe));
    // Rules that the recipe does not have would make other bytes than those that it was saved with.
    if (!arguments.group.empty() || arguments.recipe.empty() || !arguments.rules.empty())
        runRules(job, arguments, arguments.rules);
    // They come last, so that the default set does not undo their work.
    std::vector<std::string> own;
    for (const Rule* rule : arguments.choices.own) {
        if (arguments.rules.empty() && !arguments.choices.skips(*rule))
            own.emplace_back(rule->name);
    }
    if (!own.empty())
        runRules(job, arguments, own);
    return job.finish();
}

Status verify(const Arguments& arguments)
{
    const Model first = loadModel(arguments.model);
    const Model second = loadModel(arguments.otherModel);
    printWarnings(first.warnings);
    printWarnings(second.warnings);
    const auto data = arguments.choices.data.open();
    if (data) {
        data->checkFits(first);
        printWarnings(data->warnings(first));
    }
    printWarnings(unusedDataFlags(arguments.choices.data, first, first));
    Runtime runtime;
    const Verdict verdict = Checker(runtime, {}, data).compareModels(first, second);
    if (arguments.json)
        printJson(jsonVerdict(verdict));
    else
        say("{}", verdictText(verdict));
    if (verdict.status == Verdict::Status::NotChecked)
        return Status::CouldNotRun;
    return verdict.status == Verdict::Status::Passed ? Status::Done : Status::Negative;
}

} // namespace graft::cli
