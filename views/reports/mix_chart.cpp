#include "views/reports/mix_chart.h"

#include "core/graph/print.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QPainter>

namespace graft {
namespace {

using quantize::TriedMix;

/// A mix with no error at all would flatten the others.
QPointF figuresOf(const TriedMix& mix)
{
    return {static_cast<double>(mix.weightBytes), std::clamp(mix.decibels, -10.0, 100.0)};
}

} // namespace

MixChart::MixChart()
{
    setObjectName("Mixes");
    setAccessibleName(tr("Precision against size"));
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumSize(280, 90);
}

void MixChart::setMixes(std::vector<TriedMix> mixes, std::optional<double> goal)
{
    m_mixes = std::move(mixes);
    std::ranges::stable_sort(m_mixes, {}, [](const TriedMix& mix) { return std::pair(mix.weightBytes, mix.decibels); });
    m_goal = goal;
    m_current = m_pointedAt = std::nullopt;
    QPolygonF points;
    for (const TriedMix& mix : m_mixes)
        points << figuresOf(mix);
    if (goal && !points.empty())
        points << QPointF(points.front().x(), *goal);
    m_span = points.boundingRect().adjusted(-1, -0.5, 1, 0.5);
    update();
}

void MixChart::showCurrent(const std::vector<std::string>& floatOps, const std::vector<std::string>& wideOps)
{
    const auto found = std::ranges::find_if(
        m_mixes, [&](const TriedMix& mix) { return mix.floatOps == floatOps && mix.wideOps == wideOps; });
    m_current = found == m_mixes.end() ? std::nullopt : std::optional<std::size_t>(found - m_mixes.begin());
    update();
}

QRectF MixChart::plot() const
{
    return QRectF(rect()).adjusted(58, 28, -16, -26);
}

QPointF MixChart::placeOf(const TriedMix& mix) const
{
    const QPointF offset = figuresOf(mix) - m_span.topLeft();
    return plot().bottomLeft() +
           QPointF(plot().width() * offset.x() / m_span.width(), -plot().height() * offset.y() / m_span.height());
}

std::optional<std::size_t> MixChart::mixAt(const QPointF& point) const
{
    constexpr double reach = 14;
    const auto distanceTo = [&](const TriedMix& mix) { return QLineF(placeOf(mix), point).length(); };
    const auto nearest = std::ranges::min_element(m_mixes, {}, distanceTo);
    return nearest != m_mixes.end() && distanceTo(*nearest) <= reach
               ? std::optional<std::size_t>(nearest - m_mixes.begin())
               : std::nullopt;
}

void MixChart::paintEvent(QPaintEvent* /*event*/)
{
    if (m_mixes.empty())
        return;
    const Theme& theme = currentTheme();
    const QRectF area = plot().adjusted(-6, -6, 6, 6);
    QPainter painter(this);
    painter.setFont(interfaceFont(11));
    painter.setPen(theme.border);
    painter.drawPolyline(QPolygonF{area.topLeft(), area.bottomLeft(), area.bottomRight()});
    painter.setPen(theme.muted);
    const QRectF beside(0, area.top(), area.left() - 4, area.height());
    painter.drawText(beside, Qt::AlignRight | Qt::AlignTop, shown(decibelText(m_span.bottom())));
    painter.drawText(beside, Qt::AlignRight | Qt::AlignBottom, shown(decibelText(m_span.top())));
    const QRectF below(area.left(), area.bottom(), area.width(), 18);
    painter.drawText(below, Qt::AlignLeft | Qt::AlignVCenter, shown(byteText(m_mixes.front().weightBytes)));
    painter.drawText(below, Qt::AlignRight | Qt::AlignVCenter, shown(byteText(m_mixes.back().weightBytes)));
    if (m_goal) {
        const double y = placeOf({.decibels = *m_goal}).y();
        painter.setPen(QPen(theme.muted, 1, Qt::DashLine));
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
    }
    const auto described = m_pointedAt ? m_pointedAt : m_current;
    painter.setPen(described ? theme.accent : theme.muted);
    painter.drawText(QRectF(area.left(), 0, area.width(), area.top()), Qt::AlignLeft | Qt::AlignVCenter,
                     described ? shown(m_mixes[*described].text()) : tr("Click a mix to take it"));
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::size_t index = 0; index < m_mixes.size(); ++index) {
        const double radius = index == m_current || index == m_pointedAt ? 6 : 4;
        painter.setPen(QPen(theme.accent, 1.2));
        painter.setBrush(withAlpha(theme.accent, index == m_current ? 255 : 50));
        painter.drawEllipse(placeOf(m_mixes[index]), radius, radius);
    }
}

void MixChart::mousePressEvent(QMouseEvent* event)
{
    if (const auto index = mixAt(event->position()); index && index != m_current)
        Q_EMIT chosen(m_mixes[*index]);
}

void MixChart::mouseMoveEvent(QMouseEvent* event)
{
    m_pointedAt = mixAt(event->position());
    setCursor(m_pointedAt ? Qt::PointingHandCursor : Qt::ArrowCursor);
    update();
}

void MixChart::leaveEvent(QEvent* /*event*/)
{
    m_pointedAt.reset();
    update();
}

void MixChart::keyPressEvent(QKeyEvent* event)
{
    const std::size_t index = m_pointedAt.value_or(m_current.value_or(0));
    if (event->key() == Qt::Key_Left && index > 0)
        m_pointedAt = index - 1;
    else if (event->key() == Qt::Key_Right && index + 1 < m_mixes.size())
        m_pointedAt = index + 1;
    else if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Space) && m_pointedAt)
        Q_EMIT chosen(m_mixes[index]);
    else
        QWidget::keyPressEvent(event);
    update();
}

} // namespace graft
