#include "app/cli/job.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graphdef/dialect.h"
#include "core/recipe/provisos.h"
#include "core/targets/target.h"

#include <unistd.h>

namespace graft::cli {
namespace {

std::filesystem::path resolvedPath(const std::string& path)
{
    std::error_code error;
    const auto resolved = std::filesystem::weakly_canonical(std::filesystem::current_path() / path, error);
    return error ? std::filesystem::path(path) : resolved;
}

/// The rules cannot remove every op that a target refuses.
std::string targetNote(const Model& model, const Arguments& arguments)
{
    const targets::Target& target = targets::named(arguments.choices.target);
    const auto refused = target.refusedOps(model);
    std::string note = target.verdictText(std::ssize(refused));
    if (!refused.empty())
        note += fmt::format(" 'graft-cli check {} --target {}' lists them.", arguments.output, target.name);
    return note;
}

Model sourceFor(const Arguments& arguments)
{
    formatFor(arguments.output);
    for (const std::string& path : {arguments.model, arguments.output}) {
        if (!arguments.recipeOutput.empty() && resolvedPath(arguments.recipeOutput) == resolvedPath(path))
            fail("--save-recipe would overwrite the model {}. Name a .json file.", path);
    }
    Model model = loadModel(arguments.model);
    needsConversion(model, arguments.output);
    return model;
}

void showProgress(std::int64_t done, std::int64_t total)
{
    if (isatty(STDERR_FILENO) != 0)
        fmt::print(stderr, "\rCalibrating: {} of {} samples{}", done, total, done == total ? "\n" : "");
}

} // namespace

Job::Job(const Arguments& arguments) : m_arguments(arguments), m_original(sourceFor(arguments)), m_history{m_original}
{
    m_history.warnings = m_original.warnings;
}

Workbench Job::bench()
{
    return {m_runtime, {}, showProgress, m_arguments.choices.data};
}

void Job::record(const Command& command, const Applied& applied)
{
    m_history.extend(applied.rewrite);
    append(m_notes, applied.notes);
    m_hasReadData |= applied.report != nullptr;
    if (!applied.rewrite.passes.empty())
        m_steps.steps.push_back(command);
}

void Job::replay(const Recipe& recipe)
{
    for (std::size_t step = 0; step < recipe.steps.size(); ++step)
        record(recipe.steps[step], graft::replay(recipe, step, model(), bench()));
}

Applied Job::apply(const Command& command)
{
    try {
        Applied applied = run(command, model(), bench());
        record(command, applied);
        return applied;
    } catch (const Refused& refusal) {
        throw Refused(failureText(command, m_arguments.model, refusal.what()));
    } catch (const Error& error) {
        fail("{}", failureText(command, m_arguments.model, error.what()));
    }
}

bool Job::convertForOutput()
{
    const bool converts = needsConversion(model(), m_arguments.output);
    if (converts)
        apply(commands::convertToTflite());
    return converts;
}

std::string Job::checkSteps(const Checker& checker)
{
    QJsonArray steps;
    std::string failure;
    for (const Pass& pass : m_history.passes) {
        const Verdict verdict = m_arguments.noVerify ? Verdict::notChecked("--no-verify") : checker.checkPass(pass);
        steps.append(QJsonObject{{"rule", jsonText(pass.rule->name)},
                                 {"subgraph", static_cast<qint64>(pass.graph)},
                                 {"applied", qint64{pass.applied}},
                                 {"fidelity", jsonText(nameOf(pass.fidelity))},
                                 {"check", jsonVerdict(verdict)}});
        if (!m_arguments.json)
            say("{:>3}. {:<21} {:>5}×  {}{}", steps.size(), pass.rule->name, pass.applied, verdictText(verdict),
                pass.graph == 0 ? "" : fmt::format(" (subgraph {})", pass.graph));
        if (verdict.status == Verdict::Status::Failed) {
            failure = fmt::format("Step {} ({}) failed its check: {}.", steps.size(), pass.rule->name, verdict.reason);
            break;
        }
    }
    m_report["steps"] = steps;
    return failure;
}

void Job::reportLatency(const Checker& checker)
{
    try {
        const Latency latency = checker.measureLatency(m_original, model());
        m_report["latency"] = QJsonObject{{"before_seconds", latency.before}, {"after_seconds", latency.after}};
        if (!m_arguments.json)
            say("Latency: {}", latencyText(latency));
    } catch (const Error& error) {
        m_history.warnings.push_back(fmt::format("The latency was not measured: {}.", error.what()));
    }
}

Status Job::finish()
{
    const auto data = m_arguments.choices.data.open();
    if (data && !m_arguments.noVerify && !m_hasReadData)
        data->checkFitsEither(model(), m_original);
    const Checker checker(m_runtime, {}, data);
    std::string failure = checkSteps(checker);
    Verdict whole = Verdict::notChecked(failure.empty() ? "--no-verify" : "a step failed");
    if (failure.empty() && !m_arguments.noVerify)
        whole = checker.checkHistory(m_original, m_history.passes);
    if (whole.status == Verdict::Status::Failed)
        failure = fmt::format("The whole model failed its check: {}.", whole.reason);

    const auto provisos = provisosOf(whole, m_history.passes);
    m_notes.insert(m_notes.begin(), provisos.begin(), provisos.end());
    if (!m_arguments.choices.target.empty() && !graphdef::isGraphDef(model().graph(0)))
        m_notes.push_back(targetNote(model(), m_arguments));
    const ModelSize before = sizeOf(m_original);
    const ModelSize after = sizeOf(model());
    m_report["check"] = jsonVerdict(whole);
    m_report["before"] = jsonSize(before);
    m_report["after"] = jsonSize(after);
    m_report["notes"] = jsonTexts(m_notes);
    if (!failure.empty()) {
        if (m_arguments.json)
            printJson(m_report);
        printLine(stderr, fmt::format("graft-cli: {} Nothing was written to {}.", failure, m_arguments.output));
        return Status::Negative;
    }
    if (!m_arguments.json) {
        say("Whole model: {}", verdictText(whole));
        for (const std::string& note : m_notes)
            say("{}", note);
        say("Ops: {} → {}. Weights: {} → {}.", before.ops, after.ops, byteText(before.weightBytes),
            byteText(after.weightBytes));
    }
    if (m_arguments.latency)
        reportLatency(checker);
    m_steps.model = std::filesystem::path(m_arguments.model).filename().string();
    if (!m_arguments.recipeOutput.empty())
        saveRecipe(m_steps, m_arguments.recipeOutput);
    SavedModel saved = saveModel(model(), m_arguments.output);
    append(saved.warnings, m_history.warnings);
    reportSaved(m_arguments, m_report, saved);
    return Status::Done;
}

} // namespace graft::cli
