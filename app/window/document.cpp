#include "app/window/document.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graphdef/conversion/conversion.h"
#include "core/io/model_file.h"
#include "core/recipe/fields.h"
#include "core/rewrite/catalog.h"
#include "resources/sample.h"
#include "views/scene/text.h"

#include <QFileInfo>
#include <fmt/format.h>

namespace graft {

/// The only command there is: snapshots make undoing a matter of pointing at the one before.
class Document::StepCommand : public QUndoCommand {
public:
    StepCommand(std::shared_ptr<const Step>& current, std::shared_ptr<const Step> next)
        : QUndoCommand(next->title), m_current(current), m_before(current), m_after(std::move(next))
    {
    }

    const std::shared_ptr<const Step>& step() const { return m_after; }
    void undo() override { m_current = m_before; }
    void redo() override { m_current = m_after; }

private:
    std::shared_ptr<const Step>& m_current;
    std::shared_ptr<const Step> m_before;
    std::shared_ptr<const Step> m_after;
};

struct Document::Outcome {
    std::vector<std::shared_ptr<const Step>> steps;
    std::vector<std::string> notices;
    std::string failure;
    bool isConversionRefused = false;

    /// Returns the model after it.
    Model add(const Command& command, Applied applied)
    {
        Rewrite& rewrite = applied.rewrite;
        append(notices, applied.notes);
        if (rewrite.passes.empty())
            notices.emplace_back("Nothing was changed.");
        if (!rewrite.warnings.empty() && !applied.report)
            notices.push_back(rewrite.warnings.front());
        if (rewrite.passes.empty())
            return rewrite.result;
        const bool isCounted = rewrite.applied() > 1 && !rewrite.passes.front().replacement;
        const QString title =
            shown(isCounted ? fmt::format("{} ×{}", titleOf(command), rewrite.applied()) : titleOf(command));
        steps.push_back(
            std::make_shared<const Step>(Step{title, rewrite.result, sizeOf(rewrite.result), std::move(rewrite.passes),
                                              command, applied.notes, applied.report}));
        return rewrite.result;
    }
};

std::filesystem::path toPath(const QString& path)
{
    return QFile::encodeName(path).toStdString();
}

Document::Document()
{
    connect(&m_history, &QUndoStack::indexChanged, this, &Document::onStepChanged);
    for (const JobLane* lane : lanes())
        connect(lane, &JobLane::failed, this, &Document::failed);
}

Document::~Document()
{
    // The stack announces its own clearing, when the lanes are already gone.
    m_history.disconnect(this);
}

QString Document::name() const
{
    return m_path.isEmpty() ? tr("Sample") : shown(QFileInfo(m_path).fileName().toStdString());
}

const std::shared_ptr<const Step>& Document::step(int index) const
{
    return index == 0 ? m_original : static_cast<const StepCommand*>(m_history.command(index - 1))->step();
}

Recipe Document::recipe() const
{
    Recipe recipe{toPath(m_path).string()};
    for (int index = 1; index <= currentIndex(); ++index)
        recipe.steps.push_back(step(index)->command);
    return recipe;
}

void Document::setChoices(RuleChoices choices)
{
    if (std::exchange(m_choices, std::move(choices)) == m_choices)
        return;
    m_lastAnalysis.reset();
    if (isOpen())
        analyze();
    Q_EMIT choicesChanged();
}

void Document::open(const QString& path, Continuation then)
{
    m_rewriting.drop();
    m_opening.start(
        tr("Opening"),
        [path](const std::stop_token&) {
            const Model model = path.isEmpty() ? sampleModel() : loadModel(toPath(path));
            return std::make_shared<const Step>(Step{tr("Original"), model, sizeOf(model)});
        },
        [this, path, then = std::move(then)](std::shared_ptr<const Step> original) {
            m_path = path.isEmpty() ? path : QFileInfo(path).absoluteFilePath();
            m_choices.data.path.clear();
            m_current = m_original = std::move(original);
            m_exported.reset();
            m_lastAnalysis.reset();
            m_isReplacing = true;
            m_history.clear();
            m_isReplacing = false;
            Q_EMIT opened();
            onStepChanged();
            if (then)
                then();
        });
}

void Document::onStepChanged()
{
    if (m_isReplacing)
        return;
    m_rewriting.drop();
    analyze();
    Q_EMIT changed();
}

void Document::analyze()
{
    m_analysis.reset();
    m_matching.start(
        tr("Finding matches"),
        [snapshot = model(), settings = m_choices.settings(), earlier = m_lastAnalysis](const std::stop_token& stop) {
            return std::make_shared<const Analysis>(analysisOf(snapshot, allRules(), settings, earlier.get(), stop));
        },
        [this](std::shared_ptr<const Analysis> analysis) {
            m_analysis = m_lastAnalysis = std::move(analysis);
            Q_EMIT analysisChanged();
        });
}

void Document::apply(const Command& command, Continuation then)
{
    addStep(currentIndex(), command, std::bind_front(run, command), std::move(then));
}

void Document::applyWork(const Command& command, Work work)
{
    addStep(currentIndex(), command, std::move(work), {});
}

void Document::applyMatch(const FoundMatch& found)
{
    // The match is at hand, so the command need not look for it.
    const auto work = [found, choices = m_choices](const Model& model, const Workbench& bench) {
        return Applied{graft::applyMatch(model, found, rewriteOptions(choices, bench))};
    };
    if (canApply())
        applyWork(commands::applyMatch(model(), found.site, m_choices), work);
}

void Document::applyRule(const Rule& rule)
{
    apply(commands::applyRules({std::string(rule.name)}, m_choices));
}

void Document::applyDefaultRules()
{
    apply(commands::applyRules({}, m_choices));
}

void Document::redoStep(const Command& command)
{
    addStep(currentIndex() - 1, command, std::bind_front(run, command), {});
}

void Document::keepInFloat(const std::vector<std::string>& names)
{
    quantize::Options options = m_current->report->options;
    append(options.skippedNodes, names);
    options.isStrict = false;
    redoStep(commands::quantize(options, DataChoice::fromJson(Fields{m_current->command.arguments}.object("data"))));
}

void Document::replay(const Recipe& recipe, Continuation then)
{
    const auto job = [recipe](Outcome& outcome, Model model, const Workbench& bench) {
        for (std::size_t index = 0; index < recipe.steps.size(); ++index)
            model = outcome.add(recipe.steps[index], graft::replay(recipe, index, model, bench));
        outcome.notices = {fmt::format("Replayed {}.", countText(std::ssize(recipe.steps), "step"))};
    };
    addSteps(tr("Replaying the recipe"), currentIndex(), job, std::move(then));
}

void Document::addStep(int from, const Command& command, Work work, Continuation then)
{
    const auto job = [command, work = std::move(work),
                      name = name().toStdString()](Outcome& outcome, const Model& model, const Workbench& bench) {
        try {
            outcome.add(command, work(model, bench));
        } catch (const graphdef::CannotConvert& refusal) {
            outcome.isConversionRefused = true;
            fail("{} cannot be converted to TFLite. The graph and the list below it show which, and why.",
                 countText(std::ssize(refusal.obstacles()), "op"));
        } catch (const Error& error) {
            fail("{}", failureText(command, name, error.what()));
        }
    };
    addSteps(shown(titleOf(command)), from, job, std::move(then));
}

void Document::addSteps(const QString& label, int from, std::function<void(Outcome&, Model, const Workbench&)> job,
                        Continuation then)
{
    if (!canEdit())
        return;
    m_rewriting.start(
        label,
        [job = std::move(job), model = step(from)->model, &runtime = m_runtime,
         progress = m_rewriting.reporter()](const std::stop_token& stop) {
            Outcome outcome;
            try {
                job(outcome, model, {runtime, stop, progress});
            } catch (const Error& error) {
                outcome.failure = error.what();
            }
            return outcome;
        },
        [this, from, then = std::move(then)](const Outcome& outcome) {
            if (!outcome.steps.empty()) {
                m_isReplacing = true;
                m_history.setIndex(from);
                for (const auto& step : outcome.steps)
                    m_history.push(new StepCommand(m_current, step));
                m_isReplacing = false;
                onStepChanged();
                Q_EMIT stepAdded();
            }
            if (!outcome.notices.empty())
                Q_EMIT noticed(shown(fmt::format("{}", fmt::join(outcome.notices, " "))));
            if (outcome.isConversionRefused)
                Q_EMIT conversionRefused();
            if (!outcome.failure.empty())
                Q_EMIT failed(shown(outcome.failure));
            else if (then)
                then();
        });
}

void Document::exportStep(const std::shared_ptr<const Step>& step, const QString& path)
{
    m_exporting.start(
        tr("Exporting"),
        [path, step](const std::stop_token& stop) { return saveModel(step->model, toPath(path), stop); },
        [this, path, step](const SavedModel& saved) {
            m_exported = step;
            QStringList warnings;
            for (const std::string& warning : saved.warnings)
                warnings.append(shown(warning));
            Q_EMIT exported(path, warnings);
        });
}

} // namespace graft
