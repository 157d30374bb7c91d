#include "app/window/folding_presenter.h"

#include "core/graph/print.h"
#include "core/outline/regrouping.h"
#include "views/canvas/canvas.h"
#include "views/dialogs/form_dialog.h"
#include "views/panels/outline_panel.h"
#include "views/scene/text.h"

#include <QAction>
#include <QLineEdit>
#include <map>

namespace graft {

FoldingPresenter::FoldingPresenter(Document& document, GraphPresenter& graph, const Actions::Folds& actions,
                                   const Widgets& widgets)
    : m_document(document), m_graph(graph), m_actions(actions), m_widgets(widgets)
{
    widgets.outline.hide();
    connect(&widgets.canvas, &Canvas::toggled, this,
            [this](const Target& target) { toggle(scene().locationOf(target)); });
    connect(&graph, &GraphPresenter::sceneShown, this, &FoldingPresenter::showOutline);
    connect(&graph, &GraphPresenter::selectionChanged, this, [this] {
        if (m_graph.isSceneCurrent())
            m_widgets.outline.follow(m_graph.selection());
    });
    connect(&widgets.outline, &OutlinePanel::chosen, this,
            [this](const Location& location) { m_graph.goTo(location); });
    connect(&widgets.outline, &OutlinePanel::activated, this, &FoldingPresenter::toggle);
    connect(&m_grouping, &JobLane::failed, &document, &Document::failed);
    connect(&document, &Document::opened, &m_grouping, &JobLane::drop);
}

const Scene& FoldingPresenter::scene() const
{
    return *m_widgets.canvas.scene();
}

void FoldingPresenter::showOutline()
{
    m_widgets.outline.setStructure(scene().structure, scene().folding);
    m_widgets.outline.follow(m_graph.selection());
    m_widgets.outline.setVisible(scene().folding.isFolded || scene().structure->parts.size() > 1);
}

void FoldingPresenter::bind(QObject& context)
{
    const auto on = [&](const QAction* action, auto handler) {
        connect(action, &QAction::triggered, &context, handler);
    };
    on(m_actions.fold, [this](bool isFolded) { m_graph.setFolded(isFolded); });
    on(m_actions.open, [this] { toggle(m_graph.selection()); });
    on(m_actions.close, [this] { toggle(scene().locationOf(scene().boxes.at(boxToClose()).target)); });
    on(m_actions.levelMore, [this] { openLevel(); });
    on(m_actions.levelLess, [this] { closeLevel(); });
    on(m_actions.foldAll, [this] { foldAll(); });
    on(m_actions.group, [this] { askToGroup(); });
    on(m_actions.ungroup, [this] {
        const Location group = m_graph.selection();
        regroup(
            tr("Ungrouping"), group.graph,
            [id = group.target.group](const Outline& outline) { return withoutGroup(outline, id); }, false);
    });
}

void FoldingPresenter::refreshActions(bool isGraphShown)
{
    const bool isDrawn = isGraphShown && m_widgets.canvas.scene() != nullptr;
    const std::size_t index = isDrawn ? scene().boxOf(m_widgets.canvas.overlay().selected) : Scene::noBox;
    const SceneBox* box = index == Scene::noBox ? nullptr : &scene().boxes[index];
    const bool isItself = box && box->target == m_widgets.canvas.overlay().selected;
    const bool isFolded = m_graph.folding().isFolded;
    m_actions.fold->setEnabled(m_document.isOpen());
    m_actions.fold->setChecked(isFolded);
    m_actions.open->setEnabled(isItself && box->canOpen && !box->isOpen);
    m_actions.close->setEnabled(isDrawn && boxToClose() != Scene::noBox);
    m_actions.levelMore->setEnabled(isDrawn && (isFolded || !scene().closedBodies.empty()));
    m_actions.levelLess->setEnabled(isDrawn && (!isFolded || !scene().frames.empty()));
    m_actions.foldAll->setEnabled(m_actions.levelLess->isEnabled());
    m_actions.group->setEnabled(isDrawn && m_graph.isSceneCurrent() && m_widgets.canvas.selectedBoxes().size() > 1);
    m_actions.ungroup->setEnabled(isItself && box->group && m_graph.isSceneCurrent());
}

void FoldingPresenter::toggle(const Location& location)
{
    Folding folding = m_graph.folding();
    const Model& model = m_document.model();
    if (location.target.group != noGroup)
        folding.toggle(location.target.group);
    else if (location.graph < model.graphs.size() && model.graph(location.graph).has(location.target.node))
        folding.toggle(model, {location.graph, location.target.node});
    m_graph.setFolding(std::move(folding), location);
}

std::size_t FoldingPresenter::boxToClose() const
{
    std::size_t box = scene().boxOf(m_widgets.canvas.overlay().selected);
    while (box != Scene::noBox && !(scene().boxes[box].isOpen && scene().boxes[box].canOpen))
        box = scene().boxes[box].parent;
    return box;
}

void FoldingPresenter::openLevel()
{
    Folding folding = scene().folding;
    for (const SceneBox& box : scene().boxes) {
        if (box.group)
            folding.open.insert(box.group->id);
        else if (box.canOpen && !box.isOpen)
            folding.toggle(scene().structure->model, {scene().locationOf(box.target).graph, box.target.node});
    }
    m_graph.setFolding(std::move(folding));
}

void FoldingPresenter::closeLevel()
{
    if (scene().frames.empty())
        return m_graph.setFolded(true);
    std::map<int, std::vector<const SceneBox*>> byDepth;
    for (const std::size_t frame : scene().frames) {
        int depth = 0;
        for (std::size_t outer = frame; outer != Scene::noBox; outer = scene().boxes[outer].parent)
            ++depth;
        if (scene().boxes[frame].canOpen)
            byDepth[depth].push_back(&scene().boxes[frame]);
    }
    Folding folding = scene().folding;
    for (const SceneBox* box : byDepth.rbegin()->second) {
        box->group
            ? folding.toggle(box->group->id)
            : folding.toggle(scene().structure->model, {scene().locationOf(box->target).graph, box->target.node});
    }
    m_graph.setFolding(std::move(folding));
}

void FoldingPresenter::foldAll()
{
    Folding folding{.isFolded = true};
    folding.openLevels(*scene().structure, 1);
    m_graph.setFolding(std::move(folding));
}

void FoldingPresenter::askToGroup()
{
    const std::size_t graph = m_graph.selection().graph;
    std::vector<NodeId> ops;
    try {
        ops = m_graph.selectedOps();
    } catch (const Error&) {
        return Q_EMIT m_document.failed(tr("The ops of a group must be in one subgraph."));
    }
    auto* form = new FormDialog(
        m_widgets.window, tr("Group the Selection"),
        tr("The ops on the paths between the selected ones come along. The model does not change."), tr("Group"));
    const QLineEdit* name = form->addText(tr("&Name"), {});
    form->ask([=, this] {
        regroup(
            tr("Grouping"), graph,
            [ops, text = name->text().trimmed().toStdString()](const Outline& old) {
                return withGroup(old, ops, text);
            },
            true);
    });
}

void FoldingPresenter::regroup(const QString& label, std::size_t graph, std::function<Outline(const Outline&)> change,
                               bool hasNewGroup)
{
    if (!m_graph.isSceneCurrent())
        return;
    m_grouping.start(
        label,
        [outliner = m_graph.outliner(), model = m_document.model(), root = m_graph.root(), graph,
         change = std::move(change)](const std::stop_token& stop) {
            return outliner->adopt(change(outliner->structureOf(model, root, stop)->outline(graph)));
        },
        [=, this](const std::shared_ptr<const Outline>& outline) {
            Folding folding = m_graph.folding();
            const Group& added = outline->groups.back();
            // All that was in sight stays so.
            for (const Group& group : outline->groups) {
                if (!folding.isFolded && &group != &added)
                    folding.open.insert(group.id);
            }
            folding.isFolded = true;
            folding.alsoFolded.insert(graph);
            m_graph.setFolding(std::move(folding), Location{graph, {.group = hasNewGroup ? added.id : noGroup}});
            if (hasNewGroup)
                Q_EMIT m_document.noticed(tr("Grouped %1.").arg(shown(countText(added.ops, "op"))));
        });
}

} // namespace graft
