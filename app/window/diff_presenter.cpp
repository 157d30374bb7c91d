#include "app/window/diff_presenter.h"

#include "core/inspect/file_diff.h"
#include "core/io/model_file.h"
#include "views/canvas/diff_view.h"
#include "views/panels/inspector.h"
#include "views/scene/text.h"

#include <QFileInfo>

namespace graft {
namespace {

Comparison comparisonOf(const Model& before, const Model& after, bool areFiles)
{
    FileDiff found =
        areFiles ? diffFiles(before, after) : FileDiff{after, surroundingChanges(before, after), diff(before, after)};
    if (!found.surroundings.empty())
        found.changes.insert(found.changes.begin(), {.fields = std::move(found.surroundings)});
    return {before, std::move(found.aligned), std::move(found.changes)};
}

} // namespace

DiffPresenter::DiffPresenter(Document& document, SceneSource& scenes, const GraphPresenter& graph, DiffView& view,
                             Inspector& inspector)
    : m_document(document), m_scenes(scenes), m_graph(graph), m_view(view)
{
    connect(&document, &Document::opened, this, [this] {
        m_view.showMessage({});
        m_reading.drop();
        m_other.reset();
    });
    connect(&m_reading, &JobLane::failed, &document, &Document::failed);
    connect(&document, &Document::changed, this, [this] {
        if (m_isShown)
            showCurrentStep();
    });
    connect(&view, &DiffView::rangeChosen, this, &DiffPresenter::show);
    connect(&view, &DiffView::graphNeeded, this, &DiffPresenter::compare);
    connect(&view, &DiffView::picked, this,
            [this, &inspector](const Model& model, std::size_t index, const Target& target) {
                inspector.setPage(describe(model, m_document.name(), {index, target}));
            });
    connect(&m_comparing, &JobLane::failed, &view, &DiffView::showMessage);
    connect(&m_comparing, &JobLane::cancelled, this,
            [this] { m_view.showMessage(tr("The comparison was cancelled.")); });
}

void DiffPresenter::show(int from, int to)
{
    m_isShown = true;
    m_from = from;
    m_to = to;
    QStringList titles{shown(m_document.step(0)->title)};
    for (int index = 1; index < m_document.stepCount(); ++index)
        titles.append(QString("%1. %2").arg(index).arg(shown(m_document.step(index)->title)));
    if (m_other)
        titles.append(tr("File: %1").arg(m_otherName));
    m_view.setSteps(titles, from, to);
    compare(std::nullopt, noNode);
}

void DiffPresenter::showCurrentStep()
{
    if (m_other && m_document.stepCount() == 1)
        return show(1, 0);
    // The original has no step before it, so it is compared with the one after.
    const int to = std::min(std::max(m_document.currentIndex(), 1), m_document.stepCount() - 1);
    show(std::max(to - 1, 0), to);
}

void DiffPresenter::compareWith(const QString& path)
{
    m_reading.start(
        tr("Opening"), [path](const std::stop_token&) { return loadModel(toPath(path)); },
        [this, path](Model other) {
            m_other = std::move(other);
            m_otherName = shown(QFileInfo(path).fileName().toStdString());
            Q_EMIT needed();
            show(m_document.stepCount(), m_document.currentIndex());
        });
}

void DiffPresenter::hide()
{
    m_isShown = false;
    m_comparing.drop();
    m_view.showMessage({});
}

void DiffPresenter::compare(std::optional<std::size_t> graph, NodeId focus)
{
    const int other = m_document.stepCount();
    const auto modelAt = [&](int index) { return index == other ? m_other.value() : m_document.step(index)->model; };
    m_comparing.start(
        tr("Comparing"),
        [&scenes = m_scenes, graph, shownGraph = m_graph.graph(), longEdges = m_graph.longEdges(),
         before = modelAt(m_from), after = modelAt(m_to),
         areFiles = m_from == other || m_to == other](const std::stop_token& stop) {
            auto comparison = std::make_shared<Comparison>(comparisonOf(before, after, areFiles));
            const auto& changes = comparison->changes;
            const bool staysHere = changes.empty() || std::ranges::count(changes, shownGraph, &NodeChange::graph) > 0;
            const std::size_t last = std::min(before.graphs.size(), after.graphs.size()) - 1;
            comparison->graph = std::min(graph.value_or(staysHere ? shownGraph : changes.front().graph), last);
            comparison->beforeScene = scenes.sceneOf(before.graphs[comparison->graph], longEdges, stop);
            comparison->afterScene = scenes.sceneOf(comparison->after.graphs[comparison->graph], longEdges, stop);
            return comparison;
        },
        [this, focus](std::shared_ptr<const Comparison> comparison) {
            m_view.setComparison(std::move(comparison), focus);
        });
}

} // namespace graft
