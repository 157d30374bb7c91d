#include "views/reports/memory_chart.h"

#include "core/graph/print.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QPainter>

namespace graft {

MemoryChart::MemoryChart()
{
    setObjectName("Memory chart");
    setAccessibleName(tr("Memory over the ops"));
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(220, 70);
}

void MemoryChart::setBytes(Ints bytes)
{
    m_bytes = std::move(bytes);
    setCurrent(0);
}

void MemoryChart::setCurrent(std::size_t position)
{
    m_current = position;
    update();
}

QRectF MemoryChart::plot() const
{
    return QRectF(rect()).adjusted(12, 18, -12, -18);
}

std::pair<std::size_t, std::size_t> MemoryChart::opsAt(double x) const
{
    const auto opAt = [&](double at) {
        const auto count = static_cast<double>(m_bytes.size());
        return static_cast<std::size_t>(std::clamp((at - plot().left()) / plot().width() * count, 0.0, count - 1));
    };
    return {opAt(x), std::max(opAt(x + 1), opAt(x) + 1)};
}

void MemoryChart::paintEvent(QPaintEvent* /*event*/)
{
    if (m_bytes.empty())
        return;
    const Theme& theme = currentTheme();
    const QRectF area = plot();
    const std::int64_t peak = std::max<std::int64_t>(std::ranges::max(m_bytes), 1);
    QPainter painter(this);
    for (int x = static_cast<int>(area.left()); x < area.right(); ++x) {
        const auto [first, end] = opsAt(x);
        const std::int64_t bytes = std::ranges::max(std::span(m_bytes).subspan(first, end - first));
        const double height = area.height() * static_cast<double>(bytes) / static_cast<double>(peak);
        const bool isCurrent = first <= m_current && m_current < end;
        painter.fillRect(QRectF(x, area.bottom() - height, 1, height), withAlpha(theme.accent, isCurrent ? 255 : 90));
    }
    painter.fillRect(QRectF(area.left(), area.top(), area.width(), 1), theme.border);
    painter.setFont(interfaceFont(11));
    painter.setPen(theme.muted);
    const QRectF labels = area.adjusted(0, -17, 0, 17);
    painter.drawText(labels, Qt::AlignTop | Qt::AlignLeft, tr("%1 at the peak").arg(shown(byteText(peak))));
    painter.drawText(labels, Qt::AlignBottom | Qt::AlignLeft, tr("first op"));
    painter.drawText(labels, Qt::AlignBottom | Qt::AlignRight, tr("last op"));
    painter.setPen(theme.accent);
    painter.drawText(
        labels, Qt::AlignTop | Qt::AlignRight,
        tr("%1 at op %2 of %3").arg(shown(byteText(m_bytes.at(m_current)))).arg(m_current + 1).arg(m_bytes.size()));
}

void MemoryChart::mousePressEvent(QMouseEvent* event)
{
    if (m_bytes.empty())
        return;
    const auto [first, end] = opsAt(event->position().x());
    const auto some = std::span(m_bytes).subspan(first, end - first);
    Q_EMIT chosen(first + static_cast<std::size_t>(std::ranges::max_element(some) - some.begin()));
}

void MemoryChart::mouseMoveEvent(QMouseEvent* event)
{
    mousePressEvent(event);
}

void MemoryChart::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Left && m_current > 0)
        Q_EMIT chosen(m_current - 1);
    else if (event->key() == Qt::Key_Right && m_current + 1 < m_bytes.size())
        Q_EMIT chosen(m_current + 1);
    else
        QWidget::keyPressEvent(event);
}

} // namespace graft
