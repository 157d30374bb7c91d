#include "app/window/diff_presenter.h"

#include "core/graph/lists.h"
#include "core/inspect/file_diff.h"
#include "core/io/model_file.h"
#include "views/canvas/canvas.h"
#include "views/panels/inspector.h"
#include "views/scene/text.h"

#include <QFileInfo>
#include <ranges>

namespace graft {
namespace {

/// `steps` are those between the two, unless they are files with no common history.
Comparison comparisonOf(const Model& before, const Model& after, const std::optional<std::vector<SharedStep>>& steps)
{
    std::vector<Pass> passes;
    for (const SharedStep& step : steps.value_or(std::vector<SharedStep>()))
        append(passes, step->passes);
    const bool sharesIds = steps && !renumbersGraphs(passes);
    FileDiff found =
        sharesIds ? FileDiff{after, surroundingChanges(before, after), diff(before, after)} : diffFiles(before, after);
    if (!found.surroundings.empty())
        found.changes.insert(found.changes.begin(), {.fields = std::move(found.surroundings)});
    passes.resize(sharesIds ? passes.size() : 0);
    std::vector<ChangeGroup> groups = groupChanges(before, found.aligned, found.changes, passes);
    return {before, std::move(found.aligned), std::move(found.changes), std::move(groups)};
}

/// A change may have hundreds of ops, and a step hundreds of changes. Past a few, only the chosen one is opened.
constexpr std::size_t mostOpened = 24;

void openWayTo(Folding& folding, const NodeChange& change, const Structure& before, const Structure& after)
{
    if (change.graph == before.root)
        folding.openWayTo(change.kind == ChangeKind::Removed ? before : after, change.graph, change.node);
}

struct Drawn {
    std::shared_ptr<const Structure> before;
    std::shared_ptr<const Structure> after;
    Folding folding;
    DiffScenes scenes;
};

/// Opens nothing but the way to the changes.
Drawn foldedAroundChanges(const Comparison& comparison, std::size_t graph, Outliner& outliner, bool isFolded,
                          const std::stop_token& stop)
{
    const auto before = outliner.structureOf(comparison.before, graph, stop);
    const auto after = std::make_shared<const Structure>(carriedOver(*before, comparison.after));
    // A conversion keeps no op, so there are no groups that both sides have.
    const bool isSameFormat = &comparison.before.graph(0).dialect() == &comparison.after.graph(0).dialect();
    Folding folding{.isFolded = isSameFormat && isFolded};
    for (const NodeChange& change : comparison.changes) {
        if (comparison.changes.size() <= mostOpened)
            openWayTo(folding, change, *before, *after);
    }
    return {before, after, folding};
}

} // namespace

DiffPresenter::DiffPresenter(Document& document, SceneSource& scenes, const GraphPresenter& graph,
                             const Widgets& widgets)
    : m_document(document), m_scenes(scenes), m_graph(graph), m_widgets(widgets)
{
    connect(&document, &Document::opened, this, [this] {
        hide();
        m_reading.drop();
        m_other.reset();
    });
    connect(&m_reading, &JobLane::failed, &document, &Document::failed);
    connect(&document, &Document::changed, this, [this] {
        if (m_isShown)
            showCurrentStep();
    });
    connect(&widgets.view, &DiffView::rangeChosen, this, &DiffPresenter::show);
    connect(&widgets.view, &DiffView::picked, this, &DiffPresenter::inspect);
    connect(&widgets.view, &DiffView::toggled, this, &DiffPresenter::toggle);
    connect(&widgets.view, &DiffView::callerChosen, this, &DiffPresenter::showCaller);
    connect(&widgets.list, &ChangeList::choiceChanged, this, [this] { showChoice(); });
    connect(&widgets.view, &DiffView::showsValuesChanged, this, &DiffPresenter::compareValues);
    connect(&document, &Document::choicesChanged, this, &DiffPresenter::compareValues);
    connect(&m_running, &JobLane::failed, this,
            [this](const QString& message) { m_widgets.view.showDivergence(nullptr, message); });
    connect(&m_running, &JobLane::cancelled, this, [this] { m_widgets.view.setShowsValues(false); });
    connect(&m_comparing, &JobLane::failed, &widgets.view, &DiffView::showMessage);
    connect(&m_comparing, &JobLane::cancelled, this,
            [this] { m_widgets.view.showMessage(tr("The comparison was cancelled.")); });
}

void DiffPresenter::show(int from, int to)
{
    m_isShown = true;
    QStringList titles{shown(m_document.step(0)->title)};
    for (int index = 1; index < m_document.stepCount(); ++index)
        titles.append(QString("%1. %2").arg(index).arg(shown(m_document.step(index)->title)));
    if (m_other)
        titles.append(m_otherName);
    m_widgets.view.setSteps(titles, from, to);
    m_comparison.reset();
    compareValues();
    m_widgets.list.setComparison(nullptr);

    const int other = m_document.stepCount();
    const auto modelAt = [&](int index) { return index == other ? m_other.value() : m_document.step(index)->model; };
    std::optional<std::vector<SharedStep>> steps;
    if (std::max(from, to) != other) {
        steps.emplace();
        for (int index = std::min(from, to) + 1; index <= std::max(from, to); ++index)
            steps->push_back(m_document.step(index));
    }
    m_comparing.start(
        tr("Comparing"),
        [before = modelAt(from), after = modelAt(to), steps](const std::stop_token&) {
            return std::make_shared<const Comparison>(comparisonOf(before, after, steps));
        },
        std::bind_front(&DiffPresenter::setComparison, this));
}

void DiffPresenter::showCurrentStep()
{
    if (m_other && m_document.stepCount() == 1)
        return show(0, 1);
    // The original has no step before it, so it is compared with the one after.
    const int to = std::min(std::max(m_document.currentIndex(), 1), m_document.stepCount() - 1);
    show(std::max(to - 1, 0), to);
}

void DiffPresenter::compareWith(Model other, const QString& name)
{
    m_other = std::move(other);
    m_otherName = name;
    Q_EMIT needed();
    show(m_document.currentIndex(), m_document.stepCount());
}

void DiffPresenter::compareWithFile(const QString& path)
{
    m_reading.start(
        tr("Opening"), [path](const std::stop_token&) { return loadModel(toPath(path)); },
        [this, path](Model other) {
            compareWith(std::move(other), tr("File: %1").arg(shown(QFileInfo(path).fileName().toStdString())));
        });
}

void DiffPresenter::hide()
{
    m_isShown = false;
    m_comparing.drop();
    m_before = m_after = nullptr;
    m_drawnGraph.reset();
    m_comparison.reset();
    m_widgets.list.setComparison(nullptr);
    m_widgets.view.showMessage({});
    compareValues();
}

void DiffPresenter::setComparison(std::shared_ptr<const Comparison> comparison)
{
    m_comparison = std::move(comparison);
    m_drawnGraph.reset();
    compareValues();
    m_widgets.list.setComparison(m_comparison);
    const std::vector<ChangeGroup>& groups = m_comparison->groups;
    // A change of an op in the subgraph that was in sight comes first.
    const auto first = std::ranges::min_element(groups, {}, [&](const ChangeGroup& group) {
        return std::pair(group.place.empty(), group.graph != m_graph.root());
    });
    first == groups.end() ? showChoice() : m_widgets.list.choose(static_cast<std::size_t>(first - groups.begin()));
}

void DiffPresenter::goToWhereValuesPart()
{
    m_goesToDivergence = true;
    if (m_divergence)
        return showDivergence();
    m_widgets.view.showsValues() ? compareValues() : m_widgets.view.setShowsValues(true);
}

void DiffPresenter::compareValues()
{
    m_running.drop();
    m_divergence.reset();
    const bool runs = m_comparison && m_widgets.view.showsValues();
    m_goesToDivergence &= m_isShown && m_widgets.view.showsValues();
    m_widgets.view.showDivergence(nullptr, runs ? tr("Running both…") : QString());
    if (!runs)
        return;
    m_running.start(
        tr("Comparing the values"),
        [&runtime = m_document.runtime(), comparison = m_comparison, data = m_document.choices().data,
         progress = m_running.reporter()](const std::stop_token& stop) {
            return divergenceOf(runtime, comparison->before, comparison->after,
                                data.open().value_or(Dataset::random(data.format)), progress, stop);
        },
        [this](Divergence divergence) {
            m_divergence = std::move(divergence);
            showDivergence();
        });
}

void DiffPresenter::showDivergence()
{
    if (!m_divergence || m_comparing.isBusy())
        return;
    const Model& after = m_comparison->after;
    m_widgets.view.showDivergence(&*m_divergence, shown(divergenceText(*m_divergence, after)));
    const Divergence::Pair* start = m_divergence->start();
    m_goesToDivergence &= start != nullptr;
    if (!m_goesToDivergence)
        return;
    const std::size_t graph = m_divergence->graph;
    if (graph != m_drawnGraph)
        return draw(graph, std::nullopt, false);
    const NodeId node = after.graph(graph).producer(start->tensor);
    Canvas& canvas = m_widgets.view.front();
    m_folding.openWayTo(*m_after, graph, node);
    if (canvas.scene()->folding != m_folding)
        return draw(graph, Target{}, false);
    m_goesToDivergence = false;
    canvas.select({.node = node});
    canvas.reveal(canvas.scene()->boxesOf(graph, node), true);
    m_widgets.pages.show(after, {graph, {.node = node}});
}

void DiffPresenter::redraw()
{
    m_drawnGraph.reset();
    showChoice();
}

void DiffPresenter::draw(std::size_t graph, const std::optional<Target>& anchor, bool reveals)
{
    const auto known = anchor ? std::optional(Drawn{m_before, m_after, m_folding}) : std::nullopt;
    if (!anchor)
        m_drawnGraph.reset();
    m_comparing.start(
        tr("Drawing"),
        [&scenes = m_scenes, graph, known, comparison = m_comparison, outliner = m_graph.outliner(),
         isFolded = m_graph.folding().isFolded, options = m_graph.options(),
         isApart = m_widgets.view.isSideBySide()](const std::stop_token& stop) {
            Drawn drawn = known ? *known : foldedAroundChanges(*comparison, graph, *outliner, isFolded, stop);
            const SceneSubject before(drawn.before, drawn.folding);
            const SceneSubject after(drawn.after, drawn.folding);
            drawn.scenes =
                isApart ? DiffScenes{{}, scenes.sceneOf(before, options, stop), scenes.sceneOf(after, options, stop)}
                        : DiffScenes{scenes.overlayOf(before, after, options, stop)};
            return drawn;
        },
        [this, graph, anchor, reveals](const Drawn& drawn) {
            m_drawnGraph = graph;
            std::tie(m_before, m_after, m_folding) = std::tie(drawn.before, drawn.after, drawn.folding);
            m_widgets.view.setScenes(drawn.scenes, anchor);
            showChoice(reveals);
            showDivergence();
        });
}

void DiffPresenter::toggle(const Target& target)
{
    if (!m_comparison || !m_drawnGraph)
        return;
    if (target.group != noGroup) {
        m_folding.toggle(target.group);
        return draw(*m_drawnGraph, target, false);
    }
    // An op that runs subgraphs leads to the first change in those.
    const Scene& scene = *m_widgets.view.front().scene();
    const auto inside = std::ranges::find_if(m_comparison->groups, [&](const ChangeGroup& group) {
        return scene.closedBodies.contains(group.graph) &&
               contains(scene.closedBodies.at(group.graph), scene.boxOf(target));
    });
    if (inside != m_comparison->groups.end())
        m_widgets.list.choose(static_cast<std::size_t>(inside - m_comparison->groups.begin()));
}

void DiffPresenter::showChoice(bool reveals)
{
    if (!m_comparison)
        return;
    const auto chosen = m_widgets.list.chosen();
    const ChangeGroup* group = chosen ? &m_comparison->groups.at(*chosen) : nullptr;
    if (group && reveals)
        m_widgets.inspector.setPage(describe(*m_comparison, *group));
    const std::size_t last = std::min(m_comparison->before.graphs.size(), m_comparison->after.graphs.size()) - 1;
    const std::size_t graph = std::min(group ? group->graph : m_graph.root(), last);
    if (graph != m_drawnGraph && (reveals || !m_drawnGraph))
        return draw(graph);
    const std::vector<std::size_t> changes = group ? group->changes : std::vector<std::size_t>();
    for (const std::size_t index : changes | std::views::take(reveals ? mostOpened : 0))
        openWayTo(m_folding, m_comparison->changes[index], *m_before, *m_after);
    if (const auto& scene = m_widgets.view.front().scene(); scene && scene->folding != m_folding)
        return draw(graph, Target{});
    m_widgets.view.showChanges(m_comparison->changes, changes, reveals);
}

void DiffPresenter::showCaller(const Location& caller)
{
    if (m_comparison && caller.graph < std::min(m_comparison->before.graphs.size(), m_comparison->after.graphs.size()))
        draw(caller.graph, std::nullopt, false);
}

void DiffPresenter::inspect(const Target& target, bool isBefore)
{
    if (!m_comparison || !m_drawnGraph)
        return;
    if (const Group* folded = m_after->outline(*m_drawnGraph).find(target.group))
        return m_widgets.pages.show(m_after, *m_drawnGraph, *folded);
    const auto holdsIt = [&](const ChangeGroup& group) {
        return group.graph == m_drawnGraph && target.node != noNode &&
               std::ranges::any_of(group.changes,
                                   [&](std::size_t index) { return m_comparison->changes[index].node == target.node; });
    };
    const auto group = std::ranges::find_if(m_comparison->groups, holdsIt);
    if (const auto row = static_cast<std::size_t>(group - m_comparison->groups.begin());
        group != m_comparison->groups.end() && row != m_widgets.list.chosen())
        return m_widgets.list.choose(row);
    const Graph& later = m_comparison->after.graph(*m_drawnGraph);
    const bool isGone = !target.empty() && !later.has(target.node) && !later.has(target.value);
    m_widgets.pages.show(isBefore || isGone ? m_comparison->before : m_comparison->after, {*m_drawnGraph, target});
}

} // namespace graft
