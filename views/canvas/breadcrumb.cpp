#include "views/canvas/breadcrumb.h"

#include "views/canvas/canvas.h"
#include "views/panels/inspector_pages.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace graft {

Breadcrumb::Breadcrumb(Canvas& canvas) : m_canvas(canvas)
{
    setObjectName("Breadcrumb");
    setProperty("role", "floating");
    setCursor(Qt::ArrowCursor);
    setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(2, 1, 2, 1);
    row->setSpacing(0);
    connect(&canvas, &Canvas::contentChanged, this, [this] { m_scene = nullptr; });
    for (const auto signal : {&Canvas::contentChanged, &Canvas::cameraMoved, &Canvas::selectionChanged})
        connect(&canvas, signal, this, &Breadcrumb::follow);
}

void Breadcrumb::addCrumb(const QString& text, const std::function<void()>& take)
{
    constexpr int aroundText = 30;
    const int widest = std::clamp(m_canvas.width() / (static_cast<int>(m_path.size()) + 2) - aroundText, 40, 220);
    if (layout()->count() > 0)
        layout()->addWidget(plainLabel("muted", "›"));
    auto* button = new QToolButton;
    button->setText(fontMetrics().elidedText(text, Qt::ElideMiddle, widest).replace('&', "&&"));
    button->setToolTip(plainTooltip(text));
    button->setFocusPolicy(Qt::NoFocus);
    button->setMinimumWidth(24);
    connect(button, &QToolButton::clicked, this, take);
    layout()->addWidget(button);
}

void Breadcrumb::follow()
{
    const Scene* scene = m_canvas.scene().get();
    if (!scene || !scene->structure)
        return hide();
    std::size_t box = scene->boxOf(m_canvas.overlay().selected);
    if (box == Scene::noBox)
        box = scene->frameAt(m_canvas.camera().center);
    std::vector<std::size_t> path;
    for (; box != Scene::noBox; box = scene->boxes[box].parent) {
        if (scene->boxes[box].isOpen)
            path.insert(path.begin(), box);
    }
    if (std::exchange(m_scene, scene) == scene && m_path == path)
        return;
    m_path = path;
    // One of them may be sending its signal.
    while (const std::unique_ptr<QLayoutItem> item{layout()->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    const Structure& structure = *scene->structure;
    const auto callers = structure.callers.find(structure.root);
    if (callers != structure.callers.end()) {
        const Location caller{callers->second.front().graph, {.node = callers->second.front().node}};
        addCrumb(shown(structure.model.graph(caller.graph).node(caller.target.node).op) + tr(" in ") +
                     graphTitle(structure.model, caller.graph),
                 [this, caller] { Q_EMIT callerChosen(caller); });
    }
    for (std::size_t level = 0; level <= path.size(); ++level) {
        const auto inner = std::ranges::find_if(path.begin() + static_cast<std::ptrdiff_t>(level), path.end(),
                                                [&](std::size_t each) { return scene->boxes[each].canOpen; });
        addCrumb(level == 0 ? graphTitle(structure.model, structure.root) : scene->boxes[path[level - 1]].title,
                 [this, closed = inner == path.end() ? Target{} : scene->boxes[*inner].target,
                  frame = level == 0 ? 0 : path[level - 1]] {
                     closed.empty() ? m_canvas.reveal({frame}, false) : m_canvas.toggle(closed);
                 });
    }
    setVisible(layout()->count() > 1);
}

} // namespace graft
