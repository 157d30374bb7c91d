#include "app/cli/job.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graphdef/dialect.h"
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

ModelFile sourceFor(const Arguments& arguments)
{
    formatFor(arguments.output);
    if (!arguments.recipeOutput.empty()) {
        if (resolvedPath(arguments.recipeOutput) == resolvedPath(arguments.output))
            failFully("--save-recipe would overwrite the model {}. Name a .json file.", arguments.output);
        requireRoomForRecipe(arguments.recipeOutput);
    }
    ModelFile source = openModelFile(arguments.model);
    needsConversion(source.model, arguments.output);
    return source;
}

void showProgress(std::int64_t done, std::int64_t total)
{
    if (isatty(STDERR_FILENO) != 0)
        fmt::print(stderr, "\rCalibrating: {} of {} samples{}", done, total, done == total ? "\n" : "");
}

} // namespace

Job::Job(const Arguments& arguments) : m_arguments(arguments), m_session(sourceFor(arguments)) {}

Workbench Job::bench()
{
    return {m_runtime, {}, showProgress, m_arguments.choices.data, m_arguments.choices.target};
}

void Job::record(const Step& step)
{
    append(m_notes, step.notes);
    append(m_warnings, step.warnings);
}

void Job::replay(const Recipe& recipe)
{
    const int first = m_session.stepCount();
    m_session.replay(recipe, bench());
    for (int index = first; index < m_session.stepCount(); ++index)
        record(*m_session.step(index));
}

SharedStep Job::apply(const Command& command)
{
    SharedStep step = m_session.add(command, bench());
    record(*step);
    return step;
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
    for (const Pass& pass : m_session.passes()) {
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
        const Latency latency = checker.measureLatency(m_session.source().model, model());
        m_report["latency"] = QJsonObject{{"before_seconds", latency.before}, {"after_seconds", latency.after}};
        if (!m_arguments.json)
            say("Latency: {}", latencyText(latency));
    } catch (const Error& error) {
        m_warnings.push_back(fmt::format("The latency was not measured: {}.", error.what()));
    }
}

void Job::warnOfIdleFlags()
{
    const RuleChoices& choices = m_arguments.choices;
    bool usedData = !m_arguments.noVerify || m_arguments.latency;
    DataChoice data = choices.data;
    for (int index = 1; index < m_session.stepCount(); ++index) {
        const DataChoice used = DataChoice::of(m_session.step(index)->command);
        usedData |= !used.empty();
        if (data.empty())
            data = {used.path, data.format, used.isRandom};
    }
    if (!usedData && !choices.data.empty())
        m_warnings.emplace_back("--data has no effect, since no step measures on it and nothing is checked.");
    else
        append(m_warnings, idleDataFlags(data, model(), m_session.source().model));
    const bool takesSettings =
        std::ranges::any_of(m_arguments.rules, [](const std::string& name) { return usesChoices(ruleNamed(name)); });
    for (const auto& [flag, isGiven] :
         {std::pair("--bits", m_arguments.givesBits), std::pair("--narrow-range", choices.narrowRange)}) {
        if (isGiven && !takesSettings)
            m_warnings.push_back(fmt::format("{} has no effect without --rules insert-fake-quant.", flag));
    }
}

Status Job::finish()
{
    const bool runsModel = !m_arguments.noVerify || m_arguments.latency;
    const Checker checker(m_runtime, {},
                          m_session.checkData(runsModel ? m_arguments.choices.data : DataChoice{}, m_warnings));
    warnOfIdleFlags();
    std::string failure = checkSteps(checker);
    const auto [whole, caveats] =
        failure.empty() && !m_arguments.noVerify
            ? m_session.check(checker)
            : ModelCheck{Verdict::notChecked(failure.empty() ? "--no-verify" : "a step failed")};
    if (whole.status == Verdict::Status::Failed)
        failure = fmt::format("The whole model failed its check: {}.", whole.reason);
    m_notes.insert(m_notes.begin(), caveats.begin(), caveats.end());
    if (!m_arguments.choices.target.empty() && !graphdef::isGraphDef(model().graph(0)))
        m_notes.push_back(targetNote(model(), m_arguments));
    const ModelSize before = m_session.step(0)->size;
    const ModelSize after = m_session.step(m_session.currentIndex())->size;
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
    auto [saved, file] = stageModel(model(), m_arguments.output);
    std::vector files{file};
    if (!m_arguments.recipeOutput.empty())
        files.push_back(stageRecipe(m_session.recipe(m_session.currentIndex()), m_arguments.recipeOutput));
    append(saved.warnings, m_session.step(0)->warnings);
    append(saved.warnings, m_warnings);
    reportAndCommit(m_arguments, m_report, saved, files);
    return Status::Done;
}

} // namespace graft::cli
