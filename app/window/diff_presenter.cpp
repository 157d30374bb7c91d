#include "app/window/diff_presenter.h"

#include "core/graph/lists.h"
#include "core/inspect/file_diff.h"
#include "core/io/model_file.h"
#include "views/panels/inspector.h"
#include "views/scene/text.h"

#include <QFileInfo>

namespace graft {
namespace {

/// `steps` are those between the two, unless they are files with no common history.
Comparison comparisonOf(const Model& before, const Model& after, const std::optional<std::vector<SharedStep>>& steps)
{
    FileDiff found =
        steps ? FileDiff{after, surroundingChanges(before, after), diff(before, after)} : diffFiles(before, after);
    if (!found.surroundings.empty())
        found.changes.insert(found.changes.begin(), {.fields = std::move(found.surroundings)});
    std::vector<Pass> passes;
    for (const SharedStep& step : steps.value_or(std::vector<SharedStep>()))
        append(passes, step->passes);
    std::vector<ChangeGroup> groups = groupChanges(before, found.aligned, found.changes, passes);
    return {before, std::move(found.aligned), std::move(found.changes), std::move(groups)};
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
    connect(&widgets.list, &ChangeList::choiceChanged, this, &DiffPresenter::showChoice);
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
    m_comparison.reset();
    m_widgets.list.setComparison(nullptr);
    m_widgets.view.showMessage({});
}

void DiffPresenter::setComparison(std::shared_ptr<const Comparison> comparison)
{
    m_comparison = std::move(comparison);
    m_drawnGraph.reset();
    m_widgets.list.setComparison(m_comparison);
    const std::vector<ChangeGroup>& groups = m_comparison->groups;
    // A change of an op in the subgraph that was in sight comes first.
    const auto first = std::ranges::min_element(groups, {}, [&](const ChangeGroup& group) {
        return std::pair(group.place.empty(), group.graph != m_graph.graph());
    });
    first == groups.end() ? showChoice() : m_widgets.list.choose(static_cast<std::size_t>(first - groups.begin()));
}

void DiffPresenter::redraw()
{
    m_drawnGraph.reset();
    showChoice();
}

void DiffPresenter::draw(std::size_t graph)
{
    m_drawnGraph.reset();
    m_comparing.start(
        tr("Drawing"),
        [&scenes = m_scenes, graph, options = m_graph.options(), isApart = m_widgets.view.isSideBySide(),
         before = m_comparison->before.graphs[graph],
         after = m_comparison->after.graphs[graph]](const std::stop_token& stop) {
            return isApart ? DiffScenes{graph,
                                        {},
                                        scenes.sceneOf(before, options, stop),
                                        scenes.sceneOf(after, options, stop)}
                           : DiffScenes{graph, scenes.overlayOf(before, after, options, stop)};
        },
        [this](const DiffScenes& scenes) {
            m_drawnGraph = scenes.graph;
            m_widgets.view.setScenes(scenes);
            showChoice();
        });
}

void DiffPresenter::showChoice()
{
    if (!m_comparison)
        return;
    const auto chosen = m_widgets.list.chosen();
    const ChangeGroup* group = chosen ? &m_comparison->groups.at(*chosen) : nullptr;
    if (group)
        m_widgets.inspector.setPage(describe(*m_comparison, *group));
    const std::size_t last = std::min(m_comparison->before.graphs.size(), m_comparison->after.graphs.size()) - 1;
    if (const std::size_t graph = std::min(group ? group->graph : m_graph.graph(), last); graph != m_drawnGraph)
        return draw(graph);
    std::unordered_set<NodeId> nodes;
    for (const std::size_t index : group ? group->changes : std::vector<std::size_t>())
        nodes.insert(m_comparison->changes[index].node);
    m_widgets.view.showChanges(m_comparison->changes, nodes);
}

void DiffPresenter::inspect(const Target& target, bool isBefore)
{
    if (!m_comparison || !m_drawnGraph)
        return;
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
    m_widgets.inspector.setPage(describe(isBefore || isGone ? m_comparison->before : m_comparison->after,
                                         m_document.name(), {*m_drawnGraph, target}));
}

} // namespace graft
