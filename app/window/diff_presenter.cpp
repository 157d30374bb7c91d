#include "app/window/diff_presenter.h"

#include "views/diff_view.h"
#include "views/inspector.h"

namespace graft {

DiffPresenter::DiffPresenter(Document& document, SceneSource& scenes, const GraphPresenter& graph, DiffView& view,
                             Inspector& inspector)
    : m_document(document), m_scenes(scenes), m_graph(graph), m_view(view)
{
    connect(&document, &Document::opened, this, [this] { m_view.showMessage({}); });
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
    QStringList titles{m_document.step(0)->title};
    for (int index = 1; index < m_document.stepCount(); ++index)
        titles.append(QString("%1. %2").arg(index).arg(m_document.step(index)->title));
    m_view.setSteps(titles, from, to);
    compare(std::nullopt, noNode);
}

void DiffPresenter::showCurrentStep()
{
    // The original has no step before it, so it is compared with the one after.
    const int to = std::min(std::max(m_document.currentIndex(), 1), m_document.stepCount() - 1);
    show(std::max(to - 1, 0), to);
}

void DiffPresenter::hide()
{
    m_isShown = false;
    m_comparing.drop();
    m_view.showMessage({});
}

void DiffPresenter::compare(std::optional<std::size_t> graph, NodeId focus)
{
    m_comparing.start(
        tr("Comparing"),
        [&scenes = m_scenes, graph, shownGraph = m_graph.graph(), longEdges = m_graph.longEdges(),
         before = m_document.step(m_from)->model, after = m_document.step(m_to)->model](const std::stop_token& stop) {
            auto comparison = std::make_shared<Comparison>(Comparison{before, after, diff(before, after)});
            const auto& changes = comparison->changes;
            const bool staysHere = changes.empty() || std::ranges::count(changes, shownGraph, &NodeChange::graph) > 0;
            comparison->graph = graph.value_or(staysHere ? shownGraph : changes.front().graph);
            comparison->beforeScene = scenes.sceneOf(before.graphs[comparison->graph], longEdges, stop);
            comparison->afterScene = scenes.sceneOf(after.graphs[comparison->graph], longEdges, stop);
            return comparison;
        },
        [this, focus](std::shared_ptr<const Comparison> comparison) {
            m_view.setComparison(std::move(comparison), focus);
        });
}

} // namespace graft
