#include "app/window/graph_presenter.h"

#include "core/graph/print.h"
#include "core/graph/region.h"
#include "views/canvas/canvas.h"
#include "views/panels/inspector.h"
#include "views/panels/matches_panel.h"
#include "views/panels/search_box.h"
#include "views/scene/text.h"

#include <QComboBox>

namespace graft {
namespace {

struct Preview {
    std::shared_ptr<const Scene> scene;
    Marks marks;
    QString gain;
};

Preview makePreview(const Model& model, const FoundMatch& found, SceneSource& scenes, const RuleChoices& choices,
                    const StepContext& context)
{
    const Rewrite rewrite = applyFoundMatch(model, found, choices, context).rewrite;
    if (rewrite.passes.empty())
        failFully("{}", rewrite.warnings.at(0).message);
    const Model& result = rewrite.result;
    const auto changes = diff(model, result);
    std::vector<NodeId> nodes;
    for (const NodeChange& change : changes) {
        if (change.kind != ChangeKind::Removed)
            nodes.push_back(change.node);
    }
    const auto region = std::make_shared<const Graph>(extractRegion(result.graph(found.site.graph), nodes));
    const auto scene = scenes.sketchOf(region, context.stop);
    return {scene, changeMarks(*scene, found.site.graph, changes), gainText(sizeOf(model), sizeOf(result))};
}

} // namespace

GraphPresenter::GraphPresenter(Document& document, SceneSource& scenes, const Widgets& widgets)
    : m_document(document), m_scenes(scenes), m_widgets(widgets)
{
    connect(&document, &Document::opened, this, &GraphPresenter::onOpened);
    connect(&document, &Document::changed, this, &GraphPresenter::onChanged);
    connect(&document, &Document::stepAdded, this, &GraphPresenter::showResultOfStep);
    connect(&document, &Document::analysisChanged, this, [this] {
        m_previewing.drop();
        m_widgets.matches.setAnalysis(m_document.analysis());
        mark();
    });
    connect(&widgets.canvas, &Canvas::picked, this, &GraphPresenter::inspect);
    connect(&widgets.canvas, &Canvas::activated, this, [this](const Target& target) {
        const Graph& graph = m_document.model().graph(m_graph);
        // The last is a loop's body rather than its condition.
        if (const Ints called = graph.has(target.node) ? graph.dialect().calledGraphs(graph.node(target.node)) : Ints{};
            !called.empty())
            goTo({static_cast<std::size_t>(called.back())});
    });
    connect(&widgets.matches, &MatchesPanel::choiceChanged, this, &GraphPresenter::onChoiceChanged);
    connect(&widgets.matches, &MatchesPanel::applyMatchRequested, this, &GraphPresenter::applyChosenMatch);
    connect(&widgets.matches, &MatchesPanel::applyRuleRequested, this, &GraphPresenter::applyChosenRule);
    connect(&widgets.inspector, &Inspector::linkFollowed, this, &GraphPresenter::goTo);
    connect(&widgets.search, &SearchBox::found, this, &GraphPresenter::goTo);
    connect(&widgets.search, &SearchBox::closed, this, [this] { m_widgets.canvas.setFocus(); });
    connect(&widgets.graphs, &QComboBox::activated, this, [this] { goTo({m_widgets.graphs.currentData().toUInt()}); });
    connect(&m_drawing, &JobLane::failed, &widgets.canvas, &Canvas::showMessage);
    connect(&m_drawing, &JobLane::cancelled, this,
            [this] { m_widgets.canvas.showMessage(tr("Drawing was cancelled. Press F5 to draw the graph.")); });
    connect(&m_previewing, &JobLane::failed, &widgets.matches, &MatchesPanel::showPreviewMessage);
}

void GraphPresenter::onOpened()
{
    m_graph = 0;
    m_selected = {};
    m_wanted.clear();
    m_widgets.canvas.showMessage({});
    m_widgets.matches.setAnalysis(nullptr);
}

void GraphPresenter::onChanged()
{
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

void GraphPresenter::setLongEdges(layout::LongEdges longEdges)
{
    m_longEdges = longEdges;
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
         longEdges = m_longEdges](const std::stop_token& stop) { return scenes.sceneOf(graph, longEdges, stop); },
        [this](std::shared_ptr<const Scene> scene) { showScene(std::move(scene)); });
}

void GraphPresenter::showScene(std::shared_ptr<const Scene> scene)
{
    m_widgets.canvas.changeScene(std::move(scene));
    m_widgets.canvas.select(m_selected);
    setHighlight(m_highlight);
    mark();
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

void GraphPresenter::goTo(const Location& location)
{
    Q_EMIT navigated();
    switchGraph(location.graph);
    inspect(location.target);
    revealWhenDrawn({location.target}, true);
}

void GraphPresenter::inspect(const Target& target)
{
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

void GraphPresenter::mark()
{
    if (isSceneCurrent() && m_document.analysis())
        m_widgets.canvas.setMarks(matchMarks(*m_widgets.canvas.scene(), m_graph, m_document.analysis()->findings,
                                             m_widgets.matches.chosen().site(), m_widgets.matches.chosen().rule));
}

void GraphPresenter::onChoiceChanged()
{
    m_previewing.drop();
    const MatchesModel::Entry entry = m_widgets.matches.chosen();
    if (const Site* site = entry.site(); site && m_document.analysis()) {
        goTo({site->graph, {.node = site->root}});
        if (entry.match) {
            std::vector<Target> targets{{.node = site->root}};
            for (const NodeId node : entry.match->match.nodes)
                targets.push_back({.node = node});
            revealWhenDrawn(std::move(targets), true);
            preview(*entry.match);
        }
    }
    mark();
}

void GraphPresenter::preview(const FoundMatch& found)
{
    m_previewing.start(
        tr("Previewing"),
        [&scenes = m_scenes, model = m_document.model(), found, choices = m_document.choices(),
         &runtime = m_document.runtime()](const std::stop_token& stop) {
            return makePreview(model, found, scenes, choices, {runtime, stop});
        },
        [this](Preview result) {
            m_widgets.matches.showPreview(std::move(result.scene), std::move(result.marks), result.gain);
        });
}

void GraphPresenter::chooseMatch(int offset)
{
    if (!m_document.analysis() || m_document.analysis()->findings.matches.empty())
        return;
    const auto& all = m_document.analysis()->findings.matches;
    const FoundMatch* chosen = m_widgets.matches.chosen().match;
    const std::int64_t from = chosen ? chosen - all.data() : std::min(-offset, 0);
    m_widgets.matches.choose(all[static_cast<std::size_t>((from + offset + std::ssize(all)) % std::ssize(all))].site);
}

void GraphPresenter::applyChosenMatch()
{
    if (const FoundMatch* found = m_widgets.matches.chosen().match)
        m_document.applyMatch(*found);
}

void GraphPresenter::applyChosenRule()
{
    if (const Rule* rule = m_widgets.matches.chosen().rule)
        m_document.applyRules({std::string(rule->name)});
}

void GraphPresenter::applyNextMatch()
{
    if (!m_document.canApply())
        return;
    const auto& all = m_document.analysis()->findings.matches;
    if (const auto next = std::ranges::find_if(all, &FoundMatch::isDefault); next != all.end())
        m_document.applyMatch(*next);
}

void GraphPresenter::showResultOfStep()
{
    const auto& passes = m_document.step(m_document.currentIndex())->passes;
    if (passes.size() != 1 || passes.front().applied != 1 || passes.front().replacement)
        return;
    const Pass& pass = passes.front();
    const auto changed = std::ranges::find_if(
        pass.after->order(), [&](NodeId id) { return pass.before->sharedNode(id) != pass.after->sharedNode(id); });
    if (changed == pass.after->order().end())
        return;
    switchGraph(pass.graph);
    inspect({.node = *changed});
    revealWhenDrawn({m_selected}, false);
}

} // namespace graft
