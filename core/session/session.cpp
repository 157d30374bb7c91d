#include "core/session/session.h"

#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "core/io/mapped_file.h"
#include "core/rewrite/catalog.h"
#include "core/session/interface_changes.h"
#include "core/session/steps/references.h"
#include "core/session/steps/step_kind.h"

#include <QCryptographicHash>

namespace graft {
namespace {

/// Rules decline to add an op that the target refuses. Any other step is done as asked, and says so.
void warnOfRefusedOps(const Model& before, Step& step, const std::string& targetName)
{
    const Pass& first = step.passes.front();
    if (targetName.empty() || !first.replacement || !formatOf(before).offersTargets)
        return;
    const targets::Target& target = targets::named(targetName);
    const auto was = std::ssize(target.refusedOps(before));
    if (const auto is = std::ssize(target.refusedOps(step.model)); is > was)
        warn(step.warnings, "target", "After “{}”, the target {} refuses {} of the ops; it refused {} before.",
             step.title, target.name, is, was);
}

/// The matches that were asked for, without the work that opened them up.
std::vector<const Application*> ownMatches(const std::vector<Pass>& passes)
{
    std::vector<const Application*> own;
    for (const Pass& pass : passes) {
        for (const Application& application : pass.isOpener ? std::span<const Application>() : pass.applications)
            own.push_back(&application);
    }
    return own;
}

std::string placeOf(const Command& command, const std::vector<const Application*>& matches)
{
    if (!matches.empty())
        return matches.size() == 1 ? matches.front()->place
                                   : fmt::format("at '{}' and {} more", matches.front()->place, matches.size() - 1);
    QStringList tensors{command.arguments["at"].toString(), command.arguments["tensor"].toString()};
    for (const char* name : {"inputs", "outputs"})
        tensors += command.arguments[name].toVariant().toStringList();
    for (const char* name : {"shapes", "names"})
        tensors += command.arguments[name].toObject().keys();
    tensors.removeAll(QString());
    return tensors.isEmpty() ? "the whole model" : tensors.join(", ").toStdString();
}

std::vector<std::string> caveatsOf(const Verdict& verdict, const std::vector<Pass>& passes)
{
    if (verdict.status != Verdict::Status::Passed)
        return {};
    std::vector<std::string> caveats;
    if (std::ranges::count(passes, Fidelity::Lossy, &Pass::fidelity) > 0)
        caveats.emplace_back("A lossy step passes if it runs, however large its error.");
    else if (verdict.basis == Verdict::Basis::OnlyRan)
        caveats.emplace_back("A later op magnifies a step's rounding, so the whole model only had to run.");
    if (std::ranges::any_of(passes, [](const Pass& pass) {
            return pass.replacement && pass.replacement->changesFormat() &&
                   !differInRuntime(pass.replacement->before, pass.replacement->after);
        }))
        caveats.emplace_back("The conversion itself was not compared with TensorFlow.");
    return caveats;
}

} // namespace

std::string fingerprintOf(const Buffer& file)
{
    // Of a file that is too large to read at once, pieces from all over will do: training changes every weight.
    constexpr std::size_t readWhole = std::size_t{64} << 20;
    constexpr std::size_t pieceSize = 4096;
    const std::size_t stride = file.size() < readWhole ? pieceSize : file.size() / pieceSize;
    QCryptographicHash hash(QCryptographicHash::Sha256);
    hash.addData(std::to_string(file.size()));
    for (std::size_t offset = 0; offset < file.size(); offset += stride)
        hash.addData(file.text().substr(offset, pieceSize));
    return hasChangedOnDisk(file) ? "" : hash.result().toHex().toStdString();
}

Session::Session(ModelFile source)
    : m_source(std::make_shared<const ModelFile>(std::move(source))),
      m_fingerprint(std::async(std::launch::deferred, fingerprintOf, m_source->bytes)),
      m_steps{std::make_shared<const Step>(Step{.title = "Original",
                                                .model = m_source->model,
                                                .size = sizeOf(m_source->model),
                                                .warnings = m_source->model.warnings})}
{
}

void Session::goTo(int index)
{
    m_current = std::clamp(index, 0, stepCount() - 1);
}

SharedStep Session::record(const Command& command, Applied applied, const StepContext& context)
{
    Rewrite& rewrite = applied.rewrite;
    const auto matches = std::ranges::all_of(rewrite.passes, &Pass::rule) ? ownMatches(rewrite.passes)
                                                                          : std::vector<const Application*>();
    std::string place = placeOf(command, matches);
    // Built from the passes, so that the export is exactly what they were checked on.
    const Model result = afterPasses(model(), rewrite.passes);
    Step step{matches.size() > 1 ? fmt::format("{} ×{}", titleOf(command), matches.size()) : titleOf(command),
              result,
              sizeOf(result),
              std::move(rewrite.passes),
              command,
              std::move(applied.notes),
              withoutRepeats(rewrite.warnings),
              applied.report,
              std::move(place)};
    if (step.passes.empty())
        return std::make_shared<const Step>(std::move(step));
    if (applied.data)
        step.command = withData(command, *applied.data);
    const auto changes =
        renumbersGraphs(step.passes) ? std::vector<std::string>() : interfaceChanges(model(), step.model);
    for (const bool hasNotes = !step.notes.empty(); const std::string& change : changes) {
        if (!kindOf(command).isAboutInterface)
            step.warnings.push_back({"interface", change});
        else if (!hasNotes)
            step.notes.push_back(change);
    }
    warnOfRefusedOps(model(), step, context.target);
    m_steps.resize(static_cast<std::size_t>(m_current) + 1);
    m_exported = std::min(m_exported, m_current++);
    return m_steps.emplace_back(std::make_shared<const Step>(std::move(step)));
}

SharedStep Session::add(const Command& command, const StepContext& context)
{
    return add(command, context, [&] { return run(command, model(), context); });
}

SharedStep Session::add(const Command& command, const StepContext& context, const std::function<Applied()>& work)
{
    const auto framed = [&](const Error& error) {
        return fmt::format("“{}” is not possible on {}: {}.", titleOf(command),
                           source().path.empty() ? "the sample" : source().path.filename().string(), error.what());
    };
    try {
        return record(command, work(), context);
    } catch (const FullError&) {
        throw;
    } catch (const CannotConvert& refusal) {
        throw ConversionRefused(framed(refusal), std::ssize(*refusal.obstacles));
    } catch (const Refused& refusal) {
        throw Refused(framed(refusal));
    } catch (const Error& error) {
        throw FullError(framed(error));
    }
}

std::vector<SharedStep> Session::optimizeAndConvert(std::vector<std::string> rules, const RuleChoices& choices,
                                                    const StepContext& context)
{
    std::vector steps{add(commands::applyRules(rules, choices), context), add({"convert"}, context)};
    // A lossy rule would not know its own work after the conversion, and would do it twice.
    const auto isLossy = [&](const std::string& name) {
        return ruleNamed(name, choices.own).fidelity == Fidelity::Lossy;
    };
    if (std::erase_if(rules, isLossy) == 0 || !rules.empty())
        steps.push_back(add(commands::applyRules(rules, choices), context));
    return steps;
}

Applied Session::runAgain(const Command& command, const StepContext& context) const
{
    Applied applied = run(command, model(), context);
    const Diagnostics& warnings = applied.rewrite.warnings;
    if (applied.rewrite.passes.empty())
        failFully("{}", warnings.empty() ? "it finds nothing to change." : warnings.front().message);
    return applied;
}

std::vector<std::string> Session::takeOut(int index, const StepContext& context)
{
    const std::vector<SharedStep> old = m_steps;
    const int oldCurrent = m_current;
    int current = std::min(oldCurrent, index - 1);
    m_steps.resize(static_cast<std::size_t>(index));
    m_current = index - 1;
    m_exported = std::min(m_exported, m_current);
    std::vector<std::string> misfits;
    for (int number = index + 1; number < std::ssize(old); ++number) {
        const Step& later = *old[static_cast<std::size_t>(number)];
        try {
            record(later.command, runAgain(later.command, context), context);
            current = number <= oldCurrent ? m_current : current;
        } catch (const Error& error) {
            misfits.push_back(fmt::format("Step {}, “{}”, no longer fits: {}{}", number, later.title, error.what(),
                                          dynamic_cast<const FullError*>(&error) ? "" : "."));
        }
    }
    m_current = current;
    return misfits;
}

std::vector<SharedStep> Session::replay(const Recipe& recipe, const StepContext& context)
{
    std::vector<SharedStep> steps;
    const bool isSameModel = m_current == 0 && !recipe.fingerprint.empty() && recipe.fingerprint == fingerprint();
    for (std::size_t number = 1; const Command& command : recipe.steps) {
        const std::string name = fmt::format("Step {} of the recipe, “{}”,", number++, titleOf(command));
        try {
            Applied applied = runAgain(command, context);
            Diagnostics& warnings = applied.rewrite.warnings;
            if (const std::string what = isSameModel ? "" : foundByPosition(command, model()); !what.empty())
                warn(warnings, "by-position",
                     "{} found {} by its position. Make sure that it is the one that was meant.", name, what);
            steps.push_back(record(command, std::move(applied), context));
        } catch (const FullError& error) {
            failFully("{} no longer fits: {}", name, error.what());
        } catch (const Error& error) {
            failFully("{} no longer fits: {}.", name, error.what());
        }
    }
    return steps;
}

Recipe Session::recipe(int last) const
{
    Recipe recipe{source().path, fingerprint()};
    for (int index = 1; index <= last; ++index)
        recipe.steps.push_back(step(index)->command);
    return recipe;
}

std::vector<Pass> Session::passes() const
{
    std::vector<Pass> all;
    for (int index = 1; index <= m_current; ++index)
        append(all, step(index)->passes);
    return all;
}

std::optional<Dataset> Session::checkData(const DataChoice& choice, Diagnostics& warnings) const
{
    if (choice.empty())
        return std::nullopt;
    DataChoice full = choice;
    bool wasRead = false;
    for (int index = m_current; index > 0; --index) {
        const DataChoice used = DataChoice::of(step(index)->command);
        full = full.over(used);
        wasRead |= step(index)->report && used.path == choice.path;
    }
    auto data = full.open();
    if (!wasRead) {
        const Model& fitting = data->whicheverFits(model(), step(0)->model);
        data->checkFits(fitting);
        append(warnings, data->warnings(fitting));
    }
    return data;
}

ModelCheck Session::check(const StepContext& context, const CheckOptions& options) const
{
    ModelCheck found;
    const Checker checker(context.runtime, context.stop, checkData(context.data, found.warnings));
    for (int index = 1; index <= m_current; ++index) {
        const auto known = options.known.find(step(index));
        const bool isSettled = known != options.known.end() && known->second.status != Verdict::Status::NotChecked;
        const Verdict verdict = isSettled ? known->second : checker.checkStep(step(index)->passes, options.observe);
        found.steps.push_back(verdict);
        if (verdict.status == Verdict::Status::Failed)
            return {.verdict =
                        Verdict::failed(fmt::format("in step {}, {}", index, verdict.reason), verdict.largestError),
                    .steps = found.steps};
    }
    found.verdict = checker.checkHistory(step(0)->model, passes());
    found.caveats = caveatsOf(found.verdict, passes());
    return found;
}

Latency Session::measureLatency(const StepContext& context) const
{
    Diagnostics ignored;
    const Stopwatch watch{context.runtime, {}, checkData(context.data, ignored), {}, context.stop};
    try {
        return watch.compare(source().model, model());
    } catch (const Error& error) {
        failFully("The latency was not measured: {}.", error.what());
    }
}

void Session::markExported(const SharedStep& exported)
{
    if (const auto found = std::ranges::find(m_steps, exported); found != m_steps.end())
        m_exported = std::max(m_exported, static_cast<int>(found - m_steps.begin()));
}

} // namespace graft
