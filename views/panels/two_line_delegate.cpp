#include "views/panels/two_line_delegate.h"

#include "views/style.h"

#include <QAbstractItemView>
#include <QPainter>

namespace graft {
namespace {

constexpr int margin = 12;
constexpr int dotColumn = 21;
constexpr int titleHeight = 26;
constexpr int secondHeight = 14;
constexpr int mostRemarkLines = 4;

bool isIndented(const QModelIndex& index)
{
    return index.data(TwoLineDelegate::DotColor).isValid() || index.parent().isValid();
}

QColor colorOr(const QVariant& color, const QColor& usual)
{
    return color.isValid() ? color.value<QColor>() : usual;
}

void paintDot(QPainter& painter, const QRect& line, const QColor& color, const QVariant& tick)
{
    const QRectF box(line.left(), line.center().y() - 6, 13, 13);
    const bool isTicked = tick.toInt() == Qt::Checked;
    painter.setPen(tick.isValid() ? QPen(color, 1.2) : QPen(Qt::NoPen));
    painter.setBrush(!tick.isValid() || isTicked ? QBrush(color) : QBrush());
    painter.drawRoundedRect(tick.isValid() ? box : box.adjusted(2.5, 2.5, -2.5, -2.5), 3.5, 3.5);
    if (!isTicked)
        return;
    painter.setPen(QPen(textOn(color), 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(QPolygonF({{3.2, 6.8}, {5.6, 9.2}, {9.8, 4}}).translated(box.topLeft()));
}

} // namespace

bool TwoLineDelegate::isOnDot(const QRect& row, const QPoint& point)
{
    return point.x() < row.left() + margin + dotColumn - 3 && point.y() < row.top() + titleHeight;
}

void TwoLineDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const
{
    const Theme& theme = currentTheme();
    const bool isHeading = index.data(IsHeading).toBool();
    const bool isQuiet = isHeading || index.data(IsQuiet).toBool();
    const auto color = index.data(DotColor).value<QColor>();
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    if (!isHeading && option.state.testAnyFlags(QStyle::State_Selected | QStyle::State_MouseOver))
        painter->fillRect(option.rect, option.state.testFlag(QStyle::State_Selected) ? theme.selection : theme.hover);

    QRect line(option.rect.left() + margin, option.rect.top() + (isHeading ? 3 : 0), option.rect.width() - 2 * margin,
               titleHeight);
    if (color.isValid())
        paintDot(*painter, line, withAlpha(color, isQuiet ? 130 : 255), index.data(Qt::CheckStateRole));
    if (isIndented(index))
        line.setLeft(line.left() + dotColumn);
    const QString count = index.data(Count).toString();
    painter->setFont(interfaceFont(12));
    painter->setPen(theme.muted);
    painter->drawText(line, Qt::AlignRight | Qt::AlignVCenter, count);
    const int room = line.width() - (count.isEmpty() ? 0 : painter->fontMetrics().horizontalAdvance(count) + 8);
    painter->setFont(interfaceFont(isHeading ? 11 : 12, color.isValid() && !isQuiet ? QFont::DemiBold : QFont::Normal));
    painter->setPen(isQuiet ? theme.muted : theme.text);
    painter->drawText(line, Qt::AlignVCenter,
                      painter->fontMetrics().elidedText(index.data().toString(), Qt::ElideRight, room));

    line.translate(0, titleHeight - 5);
    painter->setFont(interfaceFont(11));
    const QString secondCount = index.data(SecondCount).toString();
    if (const QString second = index.data(SecondLine).toString(); !second.isEmpty() || !secondCount.isEmpty()) {
        painter->setPen(theme.text);
        painter->drawText(line, Qt::AlignRight | Qt::AlignTop, secondCount);
        const int left = line.width() - painter->fontMetrics().horizontalAdvance(secondCount + ' ');
        painter->setPen(colorOr(index.data(SecondColor), theme.muted));
        painter->drawText(line, Qt::AlignTop, painter->fontMetrics().elidedText(second, Qt::ElideMiddle, left));
        line.translate(0, secondHeight);
    }
    line.setBottom(option.rect.bottom() - 3);
    painter->setPen(colorOr(index.data(RemarkColor), theme.muted));
    painter->drawText(line, Qt::AlignTop | Qt::TextWordWrap, index.data(Remark).toString());
    painter->restore();
}

QSize TwoLineDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const
{
    const bool hasSecondLine =
        index.parent().isValid() || !(index.data(SecondLine).toString() + index.data(SecondCount).toString()).isEmpty();
    int height = titleHeight + (hasSecondLine ? secondHeight : 0);
    if (const QString remark = index.data(Remark).toString(); !remark.isEmpty()) {
        // A scroll bar may yet come.
        const int width = option.widget->width() - 2 * margin - 10 - (isIndented(index) ? dotColumn : 0);
        const QFontMetrics metrics(interfaceFont(11));
        height += std::min(metrics.boundingRect(0, 0, width, 0, Qt::TextWordWrap, remark).height(),
                           mostRemarkLines * metrics.lineSpacing());
    }
    return {100, height};
}

} // namespace graft
