#include "app/window/graph_presenter.h"

#include "core/graph/print.h"
#include "views/canvas/canvas.h"
#include "views/panels/inspector.h"
#include "views/panels/search_box.h"
#include "views/scene/text.h"

#include <QComboBox>

namespace graft {
GraphPresenter::GraphPresenter(Document& document, SceneSource& scenes, const Widgets& widgets)
    : m_document(document), m_scenes(scenes), m_widgets(widgets)
{
    connect(&document, &Document::opened, this, &GraphPresenter::onOpened);
    connect(&document, &Document::changed, this, &GraphPresenter::onChanged);
    connect(&document, &Document::stepAdded, this, &GraphPresenter::showResultOfStep);
    connect(&widgets.canvas, &Canvas::picked, this, &GraphPresenter::inspect);
    connect(&widgets.canvas, &Canvas::activated, this, [this](const Target& target) {
        const Graph& graph = m_document.model().graph(m_graph);
        // The last is a loop's body rather than its condition.
        if (const Ints called = graph.has(target.node) ? graph.dialect().calledGraphs(graph.node(target.node)) : Ints{};
            !called.empty())
            goTo({static_cast<std::size_t>(called.back())});
    });
    connect(&widgets.inspector, &Inspector::linkFollowed, this, [this](const Location& location) { goTo(location); });
    connect(&widgets.search, &SearchBox::found, this, [this](const Location& location) { goTo(location); });
    connect(&widgets.search, &SearchBox::hitsChanged, this, &GraphPresenter::markFound);
    connect(&widgets.graphs, &QComboBox::activated, this, [this] { goTo({m_widgets.graphs.currentData().toUInt()}); });
    connect(&m_drawing, &JobLane::failed, &widgets.canvas, &Canvas::showMessage);
    connect(&m_drawing, &JobLane::cancelled, this,
            [this] { m_widgets.canvas.showMessage(tr("Drawing was cancelled. Press F5 to draw the graph.")); });
}

void GraphPresenter::onOpened()
{
    m_graph = 0;
    m_selected = {};
    m_wanted.clear();
    m_widgets.canvas.showMessage({});
}

void GraphPresenter::onChanged()
{
    // Taking a step out may take a subgraph with it.
    if (m_graph >= m_document.model().graphs.size())
        onOpened();
    // The drawing takes longest, so it starts first.
    redraw();
    m_widgets.search.setModel(m_document.model());
    listGraphs();
    inspect(m_selected);
}

void GraphPresenter::listGraphs()
{
    const Model& model = m_document.model();
    QComboBox& graphs = m_widgets.graphs;
    graphs.clear();
    for (const Signature& signature : model.signatures)
        graphs.addItem(tr("Signature: %1").arg(shown(signature.key)), static_cast<uint>(signature.graph));
    for (uint index = 0; index < model.graphs.size(); ++index) {
        if (graphs.findData(index) < 0)
            graphs.addItem(tr("Subgraph %1: %2").arg(index).arg(graphTitle(model, index)), index);
    }
    graphs.setCurrentIndex(graphs.findData(static_cast<uint>(m_graph)));
    graphs.setEnabled(graphs.count() > 1);
}

void GraphPresenter::setOptions(const SceneOptions& options)
{
    if (std::exchange(m_options, options) != options)
        redraw();
}

void GraphPresenter::setHighlight(std::shared_ptr<const Highlight> highlight)
{
    m_highlight = std::move(highlight);
    m_widgets.canvas.setHighlight(m_reach ? m_reach : m_highlight);
}

void GraphPresenter::showReach(Direction direction)
{
    const Graph& graph = m_document.model().graph(m_graph);
    std::vector<ValueId> start{m_selected.value};
    if (graph.has(m_selected.node))
        start =
            direction == Direction::Upstream ? graph.node(m_selected.node).inputs : graph.node(m_selected.node).outputs;
    auto reach = std::make_shared<Highlight>(m_document.model());
    for (const NodeId id : reachOf(graph, start, direction))
        reach->tints[m_graph][id];
    Q_EMIT m_document.noticed(tr("%1 %2. Select something else to see all again.")
                                  .arg(shown(countText(std::ssize(reach->tints[m_graph]), "op")),
                                       direction == Direction::Upstream ? tr("upstream") : tr("downstream")));
    reach->tints[m_graph][m_selected.node];
    m_reach = std::move(reach);
    setHighlight(m_highlight);
}

void GraphPresenter::redraw()
{
    if (!m_document.isOpen())
        return;
    m_drawing.start(
        tr("Drawing"),
        [&scenes = m_scenes, graph = m_document.model().graphs[m_graph],
         options = m_options](const std::stop_token& stop) { return scenes.sceneOf(graph, options, stop); },
        [this](std::shared_ptr<const Scene> scene) { showScene(std::move(scene)); });
}

void GraphPresenter::showScene(std::shared_ptr<const Scene> scene)
{
    m_widgets.canvas.changeScene(std::move(scene));
    m_widgets.canvas.select(m_selected);
    setHighlight(m_highlight);
    markFound();
    Q_EMIT sceneShown();
    revealWhenDrawn(std::exchange(m_wanted, {}), m_wantsCenter);
}

bool GraphPresenter::isSceneCurrent() const
{
    const auto& scene = m_widgets.canvas.scene();
    return scene && scene->graph == m_document.model().graphs[m_graph];
}

void GraphPresenter::switchGraph(std::size_t graph)
{
    if (std::exchange(m_graph, graph) == graph)
        return;
    if (m_widgets.graphs.currentData().toUInt() != graph)
        m_widgets.graphs.setCurrentIndex(m_widgets.graphs.findData(static_cast<uint>(graph)));
    m_widgets.canvas.showMessage({});
    redraw();
}

void GraphPresenter::goTo(const Location& location, const std::vector<NodeId>& neighbours)
{
    Q_EMIT navigated();
    switchGraph(location.graph);
    inspect(location.target);
    std::vector<Target> targets{location.target};
    for (const NodeId node : neighbours)
        targets.push_back({.node = node});
    revealWhenDrawn(std::move(targets), true);
}

void GraphPresenter::inspect(const Target& target)
{
    if (!m_document.isOpen())
        return;
    const Graph& graph = m_document.model().graph(m_graph);
    m_selected = graph.has(target.node) || graph.has(target.value) ? target : Target{};
    m_widgets.canvas.select(m_selected);
    m_widgets.inspector.setPage(describe(m_document.model(), m_document.name(), {m_graph, m_selected}));
    m_reach.reset();
    setHighlight(m_highlight);
    Q_EMIT selectionChanged();
}

void GraphPresenter::revealWhenDrawn(std::vector<Target> targets, bool center)
{
    if (!isSceneCurrent()) {
        m_wanted = std::move(targets);
        m_wantsCenter = center;
        return;
    }
    std::vector<std::size_t> boxes;
    boxes.reserve(targets.size());
    for (const Target& target : targets)
        boxes.push_back(m_widgets.canvas.scene()->boxOf(target));
    m_widgets.canvas.reveal(boxes, center);
}

void GraphPresenter::markFound()
{
    if (!m_document.isOpen() || !isSceneCurrent())
        return;
    std::unordered_set<std::size_t> boxes;
    for (const Location& hit : m_widgets.search.hits()) {
        if (hit.graph == m_graph)
            boxes.insert(m_widgets.canvas.scene()->boxOf(hit.target));
    }
    boxes.erase(Scene::noBox);
    m_widgets.canvas.setFound(std::move(boxes));
}

void GraphPresenter::showResultOfStep()
{
    const auto& passes = m_document.currentStep().passes;
    const Pass& pass = passes.back();
    if (pass.applied != 1 || pass.replacement || std::ranges::count(passes, false, &Pass::isOpener) != 1)
        return;
    const auto changed = std::ranges::find_if(
        pass.after->order(), [&](NodeId id) { return pass.before->sharedNode(id) != pass.after->sharedNode(id); });
    if (changed == pass.after->order().end())
        return;
    switchGraph(pass.graph);
    inspect({.node = *changed});
    revealWhenDrawn({m_selected}, false);
}

} // namespace graft
