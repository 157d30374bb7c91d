#include "views/reports/histogram_view.h"

#include "views/style.h"

#include <QPainter>

#include <cmath>

namespace graft {

HistogramView::HistogramView()
{
    setAccessibleName(tr("Histogram"));
    setMinimumSize(180, 70);
}

void HistogramView::setHistogram(Histogram histogram, std::optional<Range> range)
{
    m_histogram = std::move(histogram);
    m_range = range;
    m_message.clear();
    update();
}

void HistogramView::showMessage(const QString& message)
{
    setHistogram({});
    m_message = message;
}

void HistogramView::paintEvent(QPaintEvent* /*event*/)
{
    constexpr double labelHeight = 16;
    const Theme& theme = currentTheme();
    QPainter painter(this);
    painter.setFont(interfaceFont(11));
    painter.setPen(theme.muted);
    const auto& [first, last, counts] = m_histogram;
    if (counts.empty() || !(last > first) || !std::isfinite(last - first))
        return painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, m_message);

    const double low = m_range ? std::min<double>(first, m_range->min) : first;
    const double high = m_range ? std::max<double>(last, m_range->max) : last;
    const QRectF plot = QRectF(rect()).adjusted(2, m_range ? labelHeight : 2, -2, -labelHeight);
    const auto xOf = [&](double number) { return plot.left() + (number - low) / (high - low) * plot.width(); };
    const auto text = [](double number) { return QString::number(number, 'g', 4); };
    const QRectF below(plot.left(), plot.bottom(), plot.width(), labelHeight);
    painter.drawText(below, Qt::AlignLeft | Qt::AlignBottom, text(low));
    painter.drawText(below, Qt::AlignRight | Qt::AlignBottom, text(high));
    painter.fillRect(QRectF(plot.left(), plot.bottom(), plot.width(), 1), theme.border);
    if (m_range) {
        painter.fillRect(QRectF(QPointF(xOf(m_range->min), plot.top()), QPointF(xOf(m_range->max), plot.bottom())),
                         withAlpha(theme.accent, 28));
        for (const float end : {m_range->min, m_range->max})
            painter.fillRect(QRectF(xOf(end) - 0.5, plot.top(), 1, plot.height()), theme.accent);
        painter.setPen(theme.accent);
        painter.drawText(rect(), Qt::AlignTop | Qt::AlignHCenter,
                         tr("stored from %1 to %2").arg(text(m_range->min), text(m_range->max)));
    }
    const double tallest = std::sqrt(std::max(std::ranges::max(counts), 1.0));
    const double width = (last - first) / static_cast<double>(counts.size());
    for (double start = first; const double count : counts) {
        const double height = count == 0 ? 0 : std::max(std::sqrt(count) / tallest * plot.height(), 1.0);
        const bool isClipped = m_range && (start > m_range->max || start + width < m_range->min);
        painter.fillRect(
            QRectF(QPointF(xOf(start), plot.bottom() - height), QPointF(xOf(start + width), plot.bottom())),
            isClipped ? theme.removed : theme.accent);
        start += width;
    }
}

} // namespace graft
