// The commands that run models: optimize and verify.

#include "app/cli/job.h"
#include "core/rewrite/catalog.h"

namespace graft::cli {

Status optimize(const Arguments& arguments)
{
    std::vector<std::string> rules = arguments.rules;
    const Command first = commands::applyRules(rules, arguments.choices);
    chosenRules(arguments, {});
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
    job.apply(first);
    // A lossy rule would not know its own work after the conversion, and would do it twice.
    const bool hasLossy =
        std::erase_if(rules, [](const std::string& name) { return ruleNamed(name).fidelity == Fidelity::Lossy; }) > 0;
    if (job.convertForOutput() && !(hasLossy && rules.empty()))
        job.apply(commands::applyRules(rules, arguments.choices));
    return job.finish();
}

Status verify(const Arguments& arguments)
{
    const Model first = loadModel(arguments.model);
    const Model second = loadModel(arguments.otherModel);
    warn(first.warnings);
    warn(second.warnings);
    const auto data = arguments.choices.data.open();
    if (data)
        data->checkFits(first);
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
