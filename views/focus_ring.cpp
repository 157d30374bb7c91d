#include "views/focus_ring.h"

#include "views/canvas/canvas.h"
#include "views/style.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QPainter>

namespace graft {

FocusRing::FocusRing(QWidget& window) : QWidget(&window)
{
    setObjectName("Focus ring");
    setAttribute(Qt::WA_TransparentForMouseEvents);
    hide();
    connect(qApp, &QApplication::focusChanged, this, [this](QWidget* /*old*/, QWidget* now) { follow(now); });
}

void FocusRing::follow(QWidget* focused)
{
    for (QWidget* widget = m_target; widget; widget = widget->parentWidget())
        widget->removeEventFilter(this);
    const bool byKeyboard =
        window()->testAttribute(Qt::WA_KeyboardFocusChange) && QApplication::mouseButtons() == Qt::NoButton;
    const bool needsRing = qobject_cast<QAbstractItemView*>(focused) || qobject_cast<Canvas*>(focused);
    m_target = byKeyboard && needsRing && focused->window() == window() ? focused : nullptr;
    for (QWidget* widget = m_target; widget; widget = widget->parentWidget())
        widget->installEventFilter(this);
    place();
}

void FocusRing::place()
{
    constexpr int thickness = 2;
    setVisible(m_target && m_target->isVisible());
    if (!m_target)
        return;
    setGeometry(QRect(m_target->mapTo(window(), QPoint()), m_target->size()));
    setMask(QRegion(rect()).subtracted(rect().adjusted(thickness, thickness, -thickness, -thickness)));
    raise();
}

bool FocusRing::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Move || event->type() == QEvent::Resize)
        place();
    return false;
}

void FocusRing::paintEvent(QPaintEvent* /*event*/)
{
    QPainter(this).fillRect(rect(), currentTheme().accent);
}

} // namespace graft
