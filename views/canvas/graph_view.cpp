#include "views/canvas/graph_view.h"

#include "views/canvas/breadcrumb.h"
#include "views/canvas/canvas.h"
#include "views/canvas/minimap.h"
#include "views/style.h"

#include <QFrame>
#include <QHBoxLayout>
#include <QToolButton>

namespace graft {

GraphView::GraphView(const QString& name, Room room) : m_canvas(new Canvas), m_breadcrumb(new Breadcrumb(*m_canvas))
{
    m_canvas->setObjectName(name);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(0);
    row->addWidget(m_canvas, 1);
    row->addWidget(new Minimap(*m_canvas, room == Room::Whole ? 64 : 36));
    connect(m_canvas, &Canvas::contentChanged, row, [this, row] {
        if (m_canvas->scene())
            row->setDirection(m_canvas->scene()->options.isLeftToRight ? QBoxLayout::TopToBottom
                                                                       : QBoxLayout::LeftToRight);
    });
    auto* corners = new QVBoxLayout(m_canvas);
    corners->setContentsMargins(10, 10, 10, 10);
    corners->setSizeConstraint(QLayout::SetNoConstraint);
    corners->addWidget(m_breadcrumb, 0, Qt::AlignLeft);
    corners->addStretch();
    m_breadcrumb->hide();
    if (room != Room::HalfWithoutButtons)
        addZoomButtons();
}

void GraphView::addZoomButtons()
{
    auto* zoomBar = new QFrame;
    zoomBar->setProperty("role", "floating");
    zoomBar->setCursor(Qt::ArrowCursor);
    auto* buttons = new QHBoxLayout(zoomBar);
    buttons->setContentsMargins(2, 2, 2, 2);
    buttons->setSpacing(0);
    const auto addButton = [&](const QString& icon, const QString& tip, auto action) {
        auto* button = new QToolButton;
        if (!icon.isEmpty())
            button->setIcon(themedIcon(icon));
        button->setToolTip(tip);
        button->setAccessibleName(tip);
        button->setFocusPolicy(Qt::NoFocus);
        connect(button, &QToolButton::clicked, m_canvas, action);
        buttons->addWidget(button);
        return button;
    };
    addButton("zoom-out", tr("Zoom out"), [this] { m_canvas->zoomBy(1 / Canvas::zoomStep); });
    QToolButton* percent = addButton({}, tr("Actual size"), [this] { m_canvas->zoomBy(1 / m_canvas->camera().zoom); });
    addButton("zoom-in", tr("Zoom in"), [this] { m_canvas->zoomBy(Canvas::zoomStep); });
    addButton("fit", tr("Fit the whole graph"), [this] { m_canvas->fit(Canvas::Motion::Glide); });
    percent->setFixedWidth(58);
    connect(m_canvas, &Canvas::cameraMoved, percent, [this, percent] {
        const double zoom = 100 * m_canvas->camera().zoom;
        percent->setText((zoom < 1 ? QString::number(zoom, 'g', 1) : QString::number(zoom, 'f', zoom < 10 ? 1 : 0)) +
                         "%");
    });
    connect(m_canvas, &Canvas::contentChanged, zoomBar,
            [this, zoomBar] { zoomBar->setVisible(m_canvas->scene() != nullptr); });

    static_cast<QVBoxLayout*>(m_canvas->layout())->addWidget(zoomBar, 0, Qt::AlignLeft);
    zoomBar->hide();
}

} // namespace graft
