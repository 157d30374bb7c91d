// The commands that run models: optimize and verify.

#include "app/cli/job.h"
#include "core/graph/lists.h"
#include "core/rewrite/catalog.h"

namespace graft::cli {
namespace {

/// A rule that was asked for by name and did nothing owes its reason.
void explainIdleRules(Job& job, const Arguments& arguments, const std::vector<Pass>& passes)
{
    for (const std::string& name : arguments.rules) {
        const Rule* rule = &ruleNamed(name);
        if (std::ranges::count(passes, rule, &Pass::rule) > 0)
            continue;
        const Findings findings = findMatches(job.model(), {rule}, arguments.choices.settings());
        if (!findings.nearMisses.empty())
            job.note(
                fmt::format("{} changed nothing. Its first near miss: {}.", name, findings.nearMisses.front().reason));
    }
}

} // namespace

Status optimize(const Arguments& arguments)
{
    std::vector<std::string> rules = arguments.rules;
    const Command first = commands::applyRules(rules, arguments.choices);
    Job job(arguments);
    if (arguments.choosesEnds())
        job.apply(commands::cut(arguments.inputs, arguments.outputs));
    if (!arguments.recipe.empty())
        job.replay(loadRecipe(arguments.recipe));
    // Rules that the recipe does not have would make other bytes than those that it was saved with.
    if (!arguments.recipe.empty() && rules.empty()) {
        job.convertForOutput();
        return job.finish();
    }
    std::vector<Pass> passes = job.apply(first)->passes;
    // A lossy rule would not know its own work after the conversion, and would do it twice.
    const bool hasLossy =
        std::erase_if(rules, [](const std::string& name) { return ruleNamed(name).fidelity == Fidelity::Lossy; }) > 0;
    if (job.convertForOutput() && !(hasLossy && rules.empty()))
        append(passes, job.apply(commands::applyRules(rules, arguments.choices))->passes);
    explainIdleRules(job, arguments, passes);
    return job.finish();
}

Status verify(const Arguments& arguments)
{
    const Model first = loadModel(arguments.model);
    const Model second = loadModel(arguments.otherModel);
    warn(first.warnings);
    warn(second.warnings);
    const auto data = arguments.choices.data.open();
    if (data) {
        data->checkFits(first);
        warn(data->warnings(first));
    }
    warn(idleDataFlags(arguments.choices.data, first, first));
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
