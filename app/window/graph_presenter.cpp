#include "app/window/graph_presenter.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "views/canvas/canvas.h"
#include "views/panels/inspector.h"
#include "views/panels/search_box.h"
#include "views/scene/text.h"

#include <QComboBox>
#include <ranges>

namespace graft {
namespace {

void openWayTo(Folding& folding, const Structure& structure, const Location& location)
{
    const auto& [index, target] = location;
    if (!structure.parts.contains(index))
        return;
    const Graph& graph = structure.model.graph(index);
    NodeId node = target.node;
    if (graph.has(target.value) && !contains(graph.inputs(), target.value) &&
        !contains(graph.outputs(), target.value)) {
        const std::vector<NodeId>& readers = graph.readers(target.value);
        node =
            graph.producer(target.value) != noNode || readers.empty() ? graph.producer(target.value) : readers.front();
    }
    if (const Group* group = structure.outline(index).find(target.group)) {
        if (!folding.foldsGraph(structure, index))
            folding.alsoFolded.insert(index);
        folding.openWayTo(structure, index, *group);
    } else {
        folding.openWayTo(structure, index, node);
    }
}

} // namespace
GraphPresenter::GraphPresenter(Document& document, SceneSource& scenes, const Widgets& widgets)
    : m_document(document), m_scenes(scenes), m_widgets(widgets)
{
    connect(&document, &Document::opened, this, &GraphPresenter::onOpened);
    connect(&document, &Document::changed, this, &GraphPresenter::onChanged);
    connect(&document, &Document::stepAdded, this, &GraphPresenter::showResultOfStep);
    connect(&widgets.canvas, &Canvas::picked, this, [this](const Target& target) {
        if (m_widgets.canvas.scene())
            inspect(m_widgets.canvas.scene()->locationOf(target));
    });
    connect(&widgets.inspector, &Inspector::linkFollowed, this, [this](const Location& location) { goTo(location); });
    connect(&widgets.search, &SearchBox::found, this, [this](const Location& location) { goTo(location); });
    connect(&widgets.search, &SearchBox::hitsChanged, this, &GraphPresenter::markFound);
    connect(&widgets.graphs, &QComboBox::activated, this, [this] { enter({m_widgets.graphs.currentData().toUInt()}); });
    connect(&m_drawing, &JobLane::failed, &widgets.canvas, &Canvas::showMessage);
    connect(&m_drawing, &JobLane::cancelled, this,
            [this] { m_widgets.canvas.showMessage(tr("Drawing was cancelled. Press F5 to draw the graph.")); });
}

void GraphPresenter::onOpened()
{
    m_outliner = std::make_shared<Outliner>();
    m_root = 0;
    m_selected = {};
    m_folding = {};
    m_choseFolding = false;
    m_anchor.reset();
    m_wanted.clear();
    m_widgets.canvas.showMessage({});
}

void GraphPresenter::onChanged()
{
    // Taking a step out may take a subgraph with it.
    if (m_root >= m_document.model().graphs.size())
        switchRoot(0);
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
    graphs.setCurrentIndex(graphs.findData(static_cast<uint>(m_root)));
    graphs.setEnabled(graphs.count() > 1);
}

ValueId GraphPresenter::selectedTensor() const
{
    const Graph& graph = m_document.model().graph(m_selected.graph);
    const NodeId node = m_selected.target.node;
    return graph.has(node) && !graph.node(node).outputs.empty() ? graph.output(node) : m_selected.target.value;
}

bool GraphPresenter::hasSelectedOps() const
{
    const auto isOps = [&](std::size_t box) { return !m_widgets.canvas.scene()->boxes[box].isEnd(); };
    return m_document.model().graph(m_selected.graph).has(m_selected.target.node) ||
           (isSceneCurrent() &&
            (m_selected.target.group != noGroup || std::ranges::any_of(m_widgets.canvas.overlay().picked, isOps)));
}

std::vector<NodeId> GraphPresenter::selectedOps() const
{
    std::unordered_set<NodeId> chosen{m_selected.target.node};
    const Canvas& canvas = m_widgets.canvas;
    const bool hasBoxes = isSceneCurrent() && (m_selected.target.group != noGroup || !canvas.overlay().picked.empty());
    for (const std::size_t index : hasBoxes ? canvas.selectedBoxes() : std::vector<std::size_t>()) {
        const SceneBox& box = canvas.scene()->boxes[index];
        if (canvas.scene()->locationOf(box.target).graph != m_selected.graph)
            fail("the selected ops must be in one subgraph");
        for (const NodeId id : box.group ? canvas.scene()->structure->outline(m_selected.graph).opsIn({box.group})
                                         : std::vector{box.target.node})
            chosen.insert(id);
    }
    std::vector<NodeId> ops = m_document.model().graph(m_selected.graph).order();
    std::erase_if(ops, [&](NodeId id) { return !chosen.contains(id); });
    return ops;
}

void GraphPresenter::setOptions(const SceneOptions& options)
{
    if (std::exchange(m_options, options) != options)
        redraw();
}

void GraphPresenter::setFolded(bool isFolded)
{
    Folding folding = m_folding;
    folding.isFolded = isFolded;
    setFolding(std::move(folding));
}

void GraphPresenter::setFolding(Folding folding, const std::optional<Location>& anchor)
{
    m_choseFolding |= folding.isFolded != m_folding.isFolded;
    m_folding = std::move(folding);
    m_anchor = anchor;
    redraw();
    if (anchor)
        inspect(*anchor);
}

void GraphPresenter::setHighlight(std::shared_ptr<const Highlight> highlight)
{
    m_highlight = std::move(highlight);
    m_widgets.canvas.setHighlight(m_reach ? m_reach : m_highlight);
}

void GraphPresenter::showReach(Direction direction)
{
    const auto& [index, target] = m_selected;
    const Graph& graph = m_document.model().graph(index);
    std::vector<ValueId> start{target.value};
    if (graph.has(target.node))
        start = direction == Direction::Upstream ? graph.node(target.node).inputs : graph.node(target.node).outputs;
    auto reach = std::make_shared<Highlight>(m_document.model());
    for (const NodeId id : reachOf(graph, start, direction))
        reach->tints[index][id];
    Q_EMIT m_document.noticed(tr("%1 %2. Select something else to see all again.")
                                  .arg(shown(countText(std::ssize(reach->tints[index]), "op")),
                                       direction == Direction::Upstream ? tr("upstream") : tr("downstream")));
    reach->tints[index][target.node];
    m_reach = std::move(reach);
    setHighlight(m_highlight);
}

void GraphPresenter::redraw()
{
    if (!m_document.isOpen())
        return;
    m_drawing.start(
        tr("Drawing"),
        [&scenes = m_scenes, outliner = m_outliner, model = m_document.model(), root = m_root, chosen = m_folding,
         isAutomatic = m_foldsLargeGraphs && !m_choseFolding, options = m_options](const std::stop_token& stop) {
            Folding folding = chosen;
            folding.isFolded |= isAutomatic && isLarge(model.graph(root));
            const auto structure = folding.isFolded || model.graphs.size() > 1
                                       ? outliner->structureOf(model, root, stop)
                                       : outliner->bareStructureOf(model);
            if (folding.isFolded)
                folding.openAtFirst(*structure);
            return scenes.sceneOf({structure, folding}, options, stop);
        },
        std::bind_front(&GraphPresenter::showScene, this));
}

void GraphPresenter::showScene(const std::shared_ptr<const Scene>& scene)
{
    Canvas& canvas = m_widgets.canvas;
    const std::optional<Location> anchor = std::exchange(m_anchor, {});
    const bool isFirstFolded = canvas.scene() && scene->folding.isFolded && !canvas.scene()->folding.isFolded;
    const bool isRefolded = canvas.scene() && canvas.scene()->folding != scene->folding;
    m_folding = scene->folding;
    canvas.changeScene(scene, scene->targetOf(anchor.value_or(isRefolded ? m_selected : Location{m_root})));
    if (isFirstFolded && !anchor && m_wanted.empty())
        canvas.fit(Canvas::Motion::Glide);
    // What the page of a group says comes with the scene.
    m_selected.target.group == noGroup ? canvas.select(scene->targetOf(m_selected)) : inspect(m_selected);
    setHighlight(m_highlight);
    markFound();
    Q_EMIT sceneShown();
    if (anchor && m_wanted.empty())
        canvas.reveal({scene->boxOf(scene->targetOf(*anchor))}, false);
    revealWhenDrawn(std::exchange(m_wanted, {}), m_wantsCenter);
}

bool GraphPresenter::isSceneCurrent() const
{
    const auto& scene = m_widgets.canvas.scene();
    return scene && scene->structure->root == m_root && scene->structure->model.graphs == m_document.model().graphs &&
           scene->folding == m_folding;
}

void GraphPresenter::switchRoot(std::size_t graph)
{
    if (std::exchange(m_root, graph) == graph)
        return;
    if (m_widgets.graphs.currentData().toUInt() != graph)
        m_widgets.graphs.setCurrentIndex(m_widgets.graphs.findData(static_cast<uint>(graph)));
    m_folding.isFolded &= m_choseFolding;
    m_widgets.canvas.showMessage({});
    redraw();
}

void GraphPresenter::reach(std::size_t graph)
{
    const auto& scene = m_widgets.canvas.scene();
    if (!scene || !scene->structure->parts.contains(graph))
        switchRoot(graph);
}

void GraphPresenter::enter(const Location& location)
{
    switchRoot(location.graph);
    goTo(location);
}

void GraphPresenter::goTo(const Location& location, const std::vector<NodeId>& neighbours)
{
    Q_EMIT navigated();
    reach(location.graph);
    if (location.target.group != noGroup && !m_folding.isFolded)
        setFolded(true);
    std::vector<Location> locations{location};
    for (const NodeId node : neighbours)
        locations.push_back({location.graph, {.node = node}});
    inspect(location);
    revealWhenDrawn(std::move(locations), true);
}

void GraphPresenter::inspect(Location location)
{
    if (!m_document.isOpen())
        return;
    const Model& model = m_document.model();
    if (location.graph >= model.graphs.size())
        location = {m_root};
    const auto& scene = m_widgets.canvas.scene();
    const bool isDrawn = scene && scene->structure->parts.contains(location.graph);
    const Group* group = isDrawn ? scene->structure->outline(location.graph).find(location.target.group) : nullptr;
    const Graph& graph = model.graph(location.graph);
    const bool mayComeYet = location.target.group != noGroup && !isSceneCurrent();
    if (!group && !mayComeYet && !graph.has(location.target.node) && !graph.has(location.target.value))
        location.target = {};
    m_selected = location;
    if (scene)
        m_widgets.canvas.select(scene->targetOf(location));
    group ? m_widgets.pages.show(scene->structure, location.graph, *group) : m_widgets.pages.show(model, location);
    m_reach.reset();
    setHighlight(m_highlight);
    Q_EMIT selectionChanged();
}

void GraphPresenter::revealWhenDrawn(std::vector<Location> locations, bool center)
{
    if (isSceneCurrent()) {
        // A match may have hundreds of ops, and only a few fit in the view.
        constexpr std::size_t mostOpened = 12;
        const Scene& scene = *m_widgets.canvas.scene();
        for (const Location& location : locations | std::views::take(mostOpened))
            openWayTo(m_folding, *scene.structure, location);
        if (m_folding == scene.folding) {
            std::vector<std::size_t> boxes;
            boxes.reserve(locations.size());
            for (const Location& location : locations)
                boxes.push_back(scene.boxOf(scene.targetOf(location)));
            return m_widgets.canvas.reveal(boxes, center);
        }
        redraw();
    }
    m_wanted = std::move(locations);
    m_wantsCenter = center;
}

void GraphPresenter::markFound()
{
    if (!m_document.isOpen() || !isSceneCurrent())
        return;
    const Scene& scene = *m_widgets.canvas.scene();
    std::unordered_set<std::size_t> boxes;
    for (const Location& hit : m_widgets.search.marked())
        boxes.insert(scene.boxOf(scene.targetOf(hit)));
    boxes.erase(Scene::noBox);
    m_widgets.canvas.setFound(std::move(boxes));
}

void GraphPresenter::showResultOfStep()
{
    const auto& passes = m_document.currentStep().passes;
    const Pass& pass = passes.back();
    if (pass.applied != 1 || (pass.replacement && pass.name != "expression") ||
        std::ranges::count(passes, false, &Pass::isOpener) != 1)
        return;
    const auto changed = std::ranges::find_if(
        pass.after->order(), [&](NodeId id) { return pass.before->sharedNode(id) != pass.after->sharedNode(id); });
    if (changed == pass.after->order().end())
        return;
    reach(pass.graph);
    inspect({pass.graph, {.node = *changed}});
    revealWhenDrawn({m_selected}, false);
}

} // namespace graft
