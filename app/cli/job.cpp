#include "app/cli/job.h"

#include "app/cli/drawing.h"
#include "app/cli/output.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "core/rewrite/catalog.h"
#include "core/session/export.h"
#include "views/page/report_file.h"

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

/// Why the chosen runtime does not load the model; or nothing.
std::string runtimeRefusal(const Model& model, const std::string& release)
{
    const auto oldest = release.empty() ? std::nullopt : tflite::oldestRuntime(model);
    return oldest && tflite::isOlderRelease(release, oldest->release)
               ? fmt::format("Runtime {} does not load the model. {}", release,
                             tflite::oldestRuntimeText(model, *oldest))
               : "";
}

ModelFile sourceFor(const Arguments& arguments)
{
    formatFor(arguments.output);
    if (!arguments.recipeOutput.empty()) {
        if (resolvedPath(arguments.recipeOutput) == resolvedPath(arguments.output))
            failFully("--save-recipe would overwrite the model {}. Name a .json file.", arguments.output);
        requireRoomForRecipe(arguments.recipeOutput);
    }
    if (!arguments.report.empty()) {
        checkReportExtension(arguments.report);
        if (resolvedPath(arguments.report) == resolvedPath(arguments.recipeOutput))
            failFully("--report and --save-recipe both name {}.", arguments.report);
    }
    rulesNamed(arguments.choices.skipped, arguments.choices.own);
    ModelFile source = openModelFile(arguments.model);
    needsConversion(source.model, arguments.output);
    return source;
}

void showProgress(std::int64_t done, std::int64_t total)
{
    if (isatty(STDERR_FILENO) != 0)
        fmt::print(stderr, "\rMeasuring: {}%{}", 100 * done / std::max<std::int64_t>(total, 1),
                   done == total ? "\n" : "");
}

} // namespace

Job::Job(const Arguments& arguments) : m_arguments(arguments), m_session(sourceFor(arguments)) {}

StepContext Job::context()
{
    return {m_runtime, {}, showProgress, m_arguments.choices.data, m_arguments.choices.target};
}

std::vector<SharedStep> Job::record(std::vector<SharedStep> steps)
{
    for (const SharedStep& step : steps) {
        append(m_notes, step->notes);
        append(m_warnings, step->warnings);
    }
    return steps;
}

SharedStep Job::apply(const Command& command)
{
    return record({m_session.add(command, context())}).front();
}

std::vector<SharedStep> Job::optimizeAndConvert(const std::vector<std::string>& rules)
{
    return record(m_session.optimizeAndConvert(rules, m_arguments.choices, context()));
}

void Job::reportPass(const Pass& pass, const Verdict& verdict)
{
    m_passes.append(QJsonObject{{"rule", jsonText(pass.name)},
                                {"subgraph", static_cast<qint64>(pass.graph)},
                                {"applied", qint64{pass.applied}},
                                {"fidelity", jsonText(nameOf(pass.fidelity))},
                                {"check", jsonVerdict(verdict)}});
    if (!m_arguments.json)
        say("{:>3}. {:<21} {:>5}×  {}{}", m_passes.size(), pass.name, pass.applied, verdictText(verdict),
            pass.graph == 0 ? "" : fmt::format(" (subgraph {})", pass.graph));
    if (verdict.status == Verdict::Status::Failed)
        m_failure = fmt::format("Step {} ({}) failed its check: {}.", m_passes.size(), pass.name, verdict.reason);
}

void Job::reportLatency()
{
    try {
        const Latency latency = m_session.measureLatency(context());
        m_report["latency"] =
            QJsonObject{{"before_seconds", latency.before}, {"after_seconds", latency.after}, {"noise", latency.noise}};
        if (!m_arguments.json)
            say("Latency: {}", latencyText(latency));
    } catch (const Error& error) {
        m_warnings.push_back({"no-latency", error.what()});
    }
}

void Job::warnOfUnusedFlags()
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
        warnOfNoEffect("--data has no effect, since no step measures on it and nothing is checked.");
    else
        append(m_warnings, unusedDataFlags(data, model(), m_session.source().model));
    const bool takesSettings = std::ranges::any_of(rulesNamed(m_arguments.rules, choices.own), &Rule::usesChoices);
    for (const auto& [flag, isGiven] :
         {std::pair("--bits", m_arguments.givesBits), std::pair("--narrow-range", choices.narrowRange)}) {
        if (isGiven && !takesSettings)
            warnOfNoEffect(fmt::format("{} has no effect without --rules insert-fake-quant.", flag));
    }
}

void Job::noteRuntime()
{
    if (std::string refusal = runtimeRefusal(model(), m_arguments.choices.runtime); !refusal.empty())
        m_warnings.push_back({"runtime", std::move(refusal)});
}

std::optional<std::pair<std::string, Status>> Job::strictRefusal(const Verdict& whole) const
{
    if (!m_arguments.isStrict)
        return std::nullopt;
    const RuleChoices& choices = m_arguments.choices;
    if (!choices.target.empty() || !choices.runtime.empty()) {
        Model deployed = model();
        try {
            deployed = formatOf(model()).offersTargets ? deployed : conversionOf(model()).result;
        } catch (const CannotConvert& refusal) {
            return std::pair(fmt::format("It cannot be converted for the device: {}.", refusal.what()),
                             Status::Negative);
        }
        const Diagnostics refused =
            choices.target.empty() ? Diagnostics() : targets::named(choices.target).refusedOps(deployed);
        if (!refused.empty())
            return std::pair(fmt::format("{} still refuses {}. The first: {}.", choices.target,
                                         countText(std::ssize(refused), "op"), refused.front().message),
                             Status::Negative);
        if (std::string refusal = runtimeRefusal(deployed, choices.runtime); !refusal.empty())
            return std::pair(std::move(refusal), Status::Negative);
    }
    if (whole.status == Verdict::Status::NotChecked)
        return std::pair(fmt::format("The whole model was not checked: {}.", whole.reason), Status::CouldNotRun);
    return std::nullopt;
}

Status Job::finish()
{
    const CheckOptions checks{.observe = std::bind_front(&Job::reportPass, this), .includesOriginal = true};
    Export made = stageExport(m_session, m_arguments.output, context(),
                              m_arguments.noVerify ? std::nullopt : std::optional(checks));
    auto& [session, check, saved, files] = made;
    m_session = session;
    Verdict whole = check ? check->verdict : Verdict::notChecked(Verdict::Gap::Skipped, "--no-verify");
    for (const Pass& pass : check ? std::vector<Pass>() : m_session.passes())
        reportPass(pass, whole);
    if (!check && m_arguments.latency)
        m_session.checkData(m_arguments.choices.data, m_warnings);
    warnOfUnusedFlags();
    noteRuntime();
    if (!m_failure.empty())
        whole = Verdict::notChecked(Verdict::Gap::Skipped, "a step failed");
    else if (!saved)
        m_failure = fmt::format("The whole model failed its check: {}.", whole.reason);
    if (check)
        m_notes.insert(m_notes.begin(), check->caveats.begin(), check->caveats.end());
    if (!m_arguments.choices.target.empty() && formatOf(model()).offersTargets)
        m_notes.push_back(targetNote(model(), m_arguments));
    const ModelSize before = m_session.step(0)->size;
    const ModelSize after = m_session.step(m_session.currentIndex())->size;
    m_report["steps"] = m_passes;
    m_report["check"] = jsonVerdict(whole);
    m_report["before"] = jsonSize(before);
    m_report["after"] = jsonSize(after);
    m_report["notes"] = jsonTexts(m_notes);
    if (!saved)
        return refuseToWrite(m_arguments, m_report, m_failure);
    if (const auto refusal = strictRefusal(whole))
        return refuseToWrite(m_arguments, m_report, refusal->first, refusal->second);
    if (!m_arguments.json) {
        say("Whole model: {}", verdictText(whole));
        for (const std::string& note : m_notes)
            say("{}", note);
        say("Ops: {} → {}. Weights: {} → {}.", before.ops, after.ops, byteText(before.weightBytes),
            byteText(after.weightBytes));
    }
    if (m_arguments.latency)
        reportLatency();
    if (!m_arguments.recipeOutput.empty())
        files.push_back(stageRecipe(m_session.recipe(m_session.currentIndex()), m_arguments.recipeOutput));
    addReportFile(made, m_arguments);
    append(saved->warnings, m_session.step(0)->warnings);
    append(saved->warnings, m_warnings);
    reportAndCommit(m_arguments, m_report, *saved, files);
    return Status::Done;
}

} // namespace graft::cli
