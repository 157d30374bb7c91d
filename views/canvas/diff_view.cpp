#include "views/canvas/diff_view.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "views/canvas/breadcrumb.h"
#include "views/canvas/canvas.h"
#include "views/canvas/graph_view.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QStackedWidget>

namespace graft {
namespace {

std::shared_ptr<const Highlight> distancesIn(const Scene& scene, const Divergence& divergence)
{
    Model drawn;
    for (const ScenePart& part : scene.parts) {
        drawn.graphs.resize(std::max({drawn.graphs.size(), part.index + 1, divergence.graph + 1}));
        if (!drawn.graphs[part.index])
            drawn.graphs[part.index] = part.graph;
    }
    const auto graph = drawn.graphs.at(divergence.graph);
    if (!graph)
        return nullptr;
    auto highlight = std::make_shared<Highlight>(drawn);
    for (const auto& [tensor, noise] : divergence.pairs) {
        const double decibels = noise.decibels();
        const Tint tint{heatColor((Divergence::roundingDecibels - decibels) / Divergence::roundingDecibels),
                        shown(decibelText(decibels)), -decibels};
        Tint& worst = highlight->tints[divergence.graph].try_emplace(graph->producer(tensor), tint).first->second;
        worst = tint.amount > worst.amount ? tint : worst;
    }
    return highlight;
}

} // namespace

DiffView::DiffView()
    : m_from(new QComboBox),
      m_to(new QComboBox),
      m_sideBySide(new QPushButton(tr("Side by Side"))),
      m_values(new QPushButton(tr("Values"))),
      m_valuesText(plainLabel("summary")),
      m_pages(new QStackedWidget),
      m_both(new GraphView("Both")),
      m_before(new GraphView("Before", GraphView::Room::HalfWithoutButtons)),
      m_after(new GraphView("After", GraphView::Room::Half))
{
    auto* sides = new QSplitter;
    sides->addWidget(m_before);
    sides->addWidget(m_after);
    sides->setHandleWidth(1);
    sides->setChildrenCollapsible(false);
    m_pages->addWidget(m_both);
    m_pages->addWidget(sides);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(makeHeading());
    column->addWidget(m_valuesText);
    column->addWidget(m_pages, 1);
    m_valuesText->setObjectName("Divergence");
    m_valuesText->setContentsMargins(12, 0, 8, 6);
    m_valuesText->setWordWrap(true);
    m_valuesText->hide();

    link(m_before->canvas(), m_after->canvas());
    link(m_after->canvas(), m_before->canvas());
    for (GraphView* view : {m_both, m_before, m_after}) {
        connect(&view->canvas(), &Canvas::picked, this,
                [this, view](const Target& target) { Q_EMIT picked(target, view == m_before); });
        connect(&view->canvas(), &Canvas::toggled, this, &DiffView::toggled);
        connect(&view->breadcrumb(), &Breadcrumb::callerChosen, this, &DiffView::callerChosen);
    }
}

QWidget* DiffView::makeHeading()
{
    auto* heading = new QWidget;
    auto* row = new QHBoxLayout(heading);
    row->setContentsMargins(12, 6, 8, 6);
    row->setSpacing(10);
    for (const auto& [title, steps] : {std::pair(tr("Before"), m_from), std::pair(tr("After"), m_to)}) {
        steps->setAccessibleName(title);
        steps->setObjectName(title + " step");
        steps->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        connect(steps, &QComboBox::activated, this,
                [this] { Q_EMIT rangeChosen(m_from->currentIndex(), m_to->currentIndex()); });
        row->addWidget(plainLabel("strong", title));
        row->addWidget(steps, 1);
    }
    m_sideBySide->setCheckable(true);
    m_sideBySide->setToolTip(tr("Draw before and after apart, rather than in one"));
    connect(m_sideBySide, &QPushButton::clicked, this, &DiffView::sideBySideChosen);
    m_values->setObjectName("Compare values");
    m_values->setCheckable(true);
    m_values->setToolTip(tr("Run both, and show how far each tensor differs. F9 goes to where they begin to part."));
    connect(m_values, &QPushButton::toggled, this, &DiffView::showsValuesChanged);
    row->addWidget(m_values);
    row->addWidget(m_sideBySide);
    return heading;
}

Canvas& DiffView::front() const
{
    return (isSideBySide() ? m_after : m_both)->canvas();
}

bool DiffView::isSideBySide() const
{
    return m_pages->currentWidget() != m_both;
}

void DiffView::setSideBySide(bool isSideBySide)
{
    m_sideBySide->setChecked(isSideBySide);
    m_pages->setCurrentIndex(isSideBySide ? 1 : 0);
}

void DiffView::link(Canvas& leader, Canvas& follower)
{
    connect(&leader, &Canvas::cameraMoved, this, [this, &leader, &follower] {
        if (m_isFollowing || !leader.scene() || !follower.scene())
            return;
        const QScopedValueRollback guard(m_isFollowing, true);
        Camera camera = leader.camera();
        camera.center += displacement(*leader.scene(), *follower.scene(), camera.center, true);
        follower.moveCamera(camera, Canvas::Motion::Jump);
    });
    connect(&leader, &Canvas::picked, &follower, &Canvas::select);
}

void DiffView::setSteps(const QStringList& titles, int from, int to)
{
    for (const auto& [steps, current] : {std::pair(m_from, from), std::pair(m_to, to)}) {
        steps->clear();
        steps->addItems(titles);
        steps->setCurrentIndex(current);
    }
}

void DiffView::setScenes(const DiffScenes& scenes, const std::optional<Target>& anchor)
{
    if (anchor && front().scene()) {
        const QScopedValueRollback guard(m_isFollowing, true);
        for (const auto& [view, scene] :
             {std::pair(m_both, scenes.both), std::pair(m_before, scenes.before), std::pair(m_after, scenes.after)}) {
            if (scene)
                view->canvas().changeScene(scene, *anchor);
        }
        return;
    }
    // Each side has half the room, so it starts a little further out.
    const double zoom = front().scene() ? front().camera().zoom : (isSideBySide() ? 0.8 : 1);
    for (const auto& [view, scene] :
         {std::pair(m_both, scenes.both), std::pair(m_before, scenes.before), std::pair(m_after, scenes.after)})
        scene ? view->canvas().openScene(scene) : view->canvas().showMessage({});
    front().moveCamera({front().camera().center, zoom}, Canvas::Motion::Jump);
}

void DiffView::showChanges(const std::vector<NodeChange>& changes, const std::vector<std::size_t>& chosen, bool reveals)
{
    bool isRevealed = !reveals;
    for (const GraphView* view : {m_both, m_after, m_before}) {
        Canvas& canvas = view->canvas();
        if (!canvas.scene())
            continue;
        canvas.setMarks(changeMarks(*canvas.scene(), changes, chosen));
        std::vector<std::size_t> boxes;
        for (const std::size_t index : chosen)
            append(boxes, canvas.scene()->boxesOf(changes[index].graph, changes[index].node));
        std::ranges::sort(boxes, std::greater());
        if (!boxes.empty() && !std::exchange(isRevealed, true))
            canvas.reveal(boxes, true);
    }
}

bool DiffView::showsValues() const
{
    return m_values->isChecked();
}

void DiffView::setShowsValues(bool showsValues)
{
    m_values->setChecked(showsValues);
}

void DiffView::showDivergence(const Divergence* divergence, const QString& text)
{
    m_valuesText->setText(text);
    m_valuesText->setVisible(!text.isEmpty());
    for (const GraphView* view : {m_both, m_before, m_after}) {
        Canvas& canvas = view->canvas();
        canvas.setHighlight(divergence && canvas.scene() ? distancesIn(*canvas.scene(), *divergence) : nullptr);
    }
}

void DiffView::showMessage(const QString& message)
{
    for (const GraphView* view : {m_both, m_before, m_after})
        view->canvas().showMessage(message);
}

} // namespace graft
