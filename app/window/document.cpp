#include "app/window/document.h"

#include "core/io/model_file.h"
#include "core/rewrite/catalog.h"
#include "resources/sample.h"
#include "views/scene/text.h"

#include <QFileInfo>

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

void Document::open(const QString& path)
{
    load(QFileInfo(path).absoluteFilePath(), [path] { return loadModel(toPath(path)); });
}

void Document::openSample()
{
    load({}, sampleModel);
}

void Document::load(const QString& path, std::function<Model()> read)
{
    m_rewriting.drop();
    m_opening.start(
        tr("Opening"),
        [read = std::move(read)](const std::stop_token&) {
            const Model model = read();
            return std::make_shared<const Step>(Step{tr("Original"), model, sizeOf(model)});
        },
        [this, path](std::shared_ptr<const Step> original) {
            m_path = path;
            m_current = m_original = std::move(original);
            m_exported.reset();
            m_isReplacing = true;
            m_history.clear();
            m_isReplacing = false;
            Q_EMIT opened();
            onStepChanged();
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
        [snapshot = model()](const std::stop_token& stop) {
            return std::make_shared<const Analysis>(Analysis{snapshot, findMatches(snapshot, allRules(), {}, stop)});
        },
        [this](std::shared_ptr<const Analysis> analysis) {
            m_analysis = std::move(analysis);
            Q_EMIT analysisChanged();
        });
}

void Document::applyMatch(const FoundMatch& found)
{
    rewrite(shown(found.site.rule->name), [found](const Model& model, const RewriteOptions& options) {
        return graft::applyMatch(model, found, options);
    });
}

void Document::applyRule(const Rule& rule)
{
    rewrite(shown(rule.name),
            [&rule](const Model& model, const RewriteOptions& options) { return applyRules(model, {&rule}, options); });
}

void Document::applyDefaultRules()
{
    rewrite(tr("Optimize"), [](const Model& model, RewriteOptions options) {
        options.defaultOnly = true;
        return applyRules(model, defaultRules(), options);
    });
}

void Document::rewrite(const QString& title, std::function<Rewrite(const Model&, RewriteOptions)> work)
{
    if (!canApply())
        return;
    m_rewriting.start(
        tr("Rewriting"),
        [title, snapshot = model(), work = std::move(work), evaluator = evaluator()](const std::stop_token& stop) {
            Rewrite result = work(snapshot, {.evaluator = evaluator, .stop = stop});
            const std::int64_t applied = result.applied();
            const QString counted = applied == 1 ? title : QString("%1 ×%2").arg(title).arg(applied);
            const auto step = std::make_shared<const Step>(
                Step{counted, result.result, sizeOf(result.result), std::move(result.passes)});
            return std::pair(step, result.warnings.empty() ? QString() : shown(result.warnings.front()));
        },
        [this](const std::pair<std::shared_ptr<const Step>, QString>& outcome) {
            const auto& [step, warning] = outcome;
            if (step->passes.empty())
                return Q_EMIT noticed(tr("Nothing was rewritten. ") + warning);
            m_history.push(new StepCommand(m_current, step));
            Q_EMIT stepAdded();
            if (!warning.isEmpty())
                Q_EMIT noticed(warning);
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
