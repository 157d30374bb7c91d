// The commands that run models: optimize and verify.

#include "app/cli/output.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/rewrite/catalog.h"
#include "core/runtime/checker.h"

namespace graft::cli {
namespace {

std::optional<Dataset> dataFor(const Arguments& arguments, const Model& model)
{
    if (arguments.data.empty())
        return std::nullopt;
    const Dataset data(arguments.data);
    data.checkFits(model);
    return data;
}

QJsonObject jsonVerdict(const Verdict& verdict)
{
    QJsonObject check{{"verdict", jsonText(nameOf(verdict.status))}};
    if (verdict.status != Verdict::Status::NotChecked)
        check["largest_error"] = verdict.largestError;
    if (verdict.status != Verdict::Status::Passed)
        check["reason"] = jsonText(verdict.reason);
    return check;
}

/// Checks and reports each pass, and returns the message for the first that fails.
std::string checkSteps(const Arguments& arguments, const Checker& checker, const std::vector<Pass>& passes,
                       QJsonArray& steps)
{
    for (const Pass& pass : passes) {
        const Verdict verdict = arguments.noVerify ? Verdict::notChecked("--no-verify") : checker.checkPass(pass);
        steps.append(QJsonObject{{"rule", jsonText(pass.rule->name)},
                                 {"subgraph", static_cast<qint64>(pass.graph)},
                                 {"applied", qint64{pass.applied}},
                                 {"fidelity", jsonText(nameOf(pass.fidelity))},
                                 {"check", jsonVerdict(verdict)}});
        if (!arguments.json)
            say("{:>3}. {:<21} {:>5}×  {}{}", steps.size(), pass.rule->name, pass.applied, verdictText(verdict),
                pass.graph == 0 ? "" : fmt::format(" (subgraph {})", pass.graph));
        if (verdict.status == Verdict::Status::Failed)
            return fmt::format("Step {} ({}) failed its check: {}.", steps.size(), pass.rule->name, verdict.reason);
    }
    return {};
}

void reportLatency(const Arguments& arguments, const Checker& checker, const Model& before, const Rewrite& rewrite,
                   QJsonObject& report, std::vector<std::string>& warnings)
{
    try {
        const Latency latency = checker.measureLatency(before, rewrite.result);
        report["latency"] = QJsonObject{{"before_seconds", latency.before}, {"after_seconds", latency.after}};
        if (!arguments.json)
            say("Latency: {}", latencyText(latency));
    } catch (const Error& error) {
        warnings.push_back(fmt::format("The latency was not measured: {}.", error.what()));
    }
}

} // namespace

Status optimize(const Arguments& arguments)
{
    const RuleList rules = chosenRules(arguments, defaultRules());
    checkModelExtension(arguments.output);
    const Model model = loadModel(arguments.model);
    Runtime runtime;
    const Checker checker(runtime, {}, dataFor(arguments, model));
    const Rewrite rewrite =
        applyRules(model, rules, {.defaultOnly = arguments.rules.empty(), .evaluator = runtime.evaluator()});

    QJsonArray steps;
    std::string failure = checkSteps(arguments, checker, rewrite.passes, steps);
    Verdict whole = Verdict::notChecked(failure.empty() ? "--no-verify" : "a step failed");
    if (failure.empty() && !arguments.noVerify)
        whole = checker.checkHistory(model, rewrite.passes);
    if (whole.status == Verdict::Status::Failed)
        failure = fmt::format("The whole model failed its check: {}.", whole.reason);

    const ModelSize before = sizeOf(model);
    const ModelSize after = sizeOf(rewrite.result);
    QJsonObject report{
        {"steps", steps}, {"check", jsonVerdict(whole)}, {"before", jsonSize(before)}, {"after", jsonSize(after)}};
    if (!failure.empty()) {
        if (arguments.json)
            printJson(report);
        printLine(stderr, fmt::format("graft-cli: {} Nothing was written to {}.", failure, arguments.output));
        return Status::Negative;
    }
    if (!arguments.json) {
        say("Whole model: {}", verdictText(whole));
        say("Ops: {} → {}. Weights: {} → {}.", before.ops, after.ops, byteText(before.weightBytes),
            byteText(after.weightBytes));
    }
    std::vector<std::string> warnings = model.warnings;
    append(warnings, rewrite.warnings);
    if (arguments.latency)
        reportLatency(arguments, checker, model, rewrite, report, warnings);
    SavedModel saved = saveModel(rewrite.result, arguments.output);
    append(saved.warnings, warnings);
    reportSaved(arguments, report, saved);
    return Status::Done;
}

Status verify(const Arguments& arguments)
{
    const Model first = loadModel(arguments.model);
    const Model second = loadModel(arguments.otherModel);
    warn(first.warnings);
    warn(second.warnings);
    Runtime runtime;
    const Verdict verdict = Checker(runtime, {}, dataFor(arguments, first)).compareModels(first, second);
    if (arguments.json)
        printJson(jsonVerdict(verdict));
    else
        say("{}", verdictText(verdict));
    if (verdict.status == Verdict::Status::NotChecked)
        return Status::CouldNotRun;
    return verdict.status == Verdict::Status::Passed ? Status::Done : Status::Negative;
}

} // namespace graft::cli
