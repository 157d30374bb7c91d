#include "views/panels/two_line_delegate.h"

#include "views/style.h"

#include <QPainter>

namespace graft {
namespace {

constexpr int margin = 12;
constexpr int dotColumn = 18;
constexpr int titleHeight = 26;
constexpr int secondHeight = 14;

} // namespace

void TwoLineDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const
{
    const Theme& theme = currentTheme();
    const bool isQuiet = index.data(IsQuiet).toBool();
    const auto color = index.data(DotColor).value<QColor>();
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    if (option.state.testAnyFlags(QStyle::State_Selected | QStyle::State_MouseOver))
        painter->fillRect(option.rect, option.state.testFlag(QStyle::State_Selected) ? theme.selection : theme.hover);

    QRect line(option.rect.left() + margin, option.rect.top(), option.rect.width() - 2 * margin, titleHeight);
    if (color.isValid()) {
        painter->setBrush(withAlpha(color, isQuiet ? 80 : 255));
        painter->drawRoundedRect(QRectF(line.left(), line.center().y() - 4.5, 10, 10), 3, 3);
    }
    if (color.isValid() || index.parent().isValid())
        line.setLeft(line.left() + dotColumn);

    const QString count = index.data(Count).toString();
    painter->setFont(interfaceFont(12));
    painter->setPen(theme.muted);
    painter->drawText(line, Qt::AlignRight | Qt::AlignVCenter, count);
    const int room = line.width() - (count.isEmpty() ? 0 : painter->fontMetrics().horizontalAdvance(count) + 8);

    painter->setFont(color.isValid() ? interfaceFont(13, isQuiet ? QFont::Normal : QFont::DemiBold)
                                     : interfaceFont(12));
    painter->setPen(isQuiet ? theme.muted : theme.text);
    painter->drawText(line, Qt::AlignVCenter,
                      painter->fontMetrics().elidedText(index.data().toString(), Qt::ElideRight, room));

    painter->setFont(interfaceFont(11));
    painter->setPen(index.data(SecondColor).isValid() ? index.data(SecondColor).value<QColor>() : theme.muted);
    painter->drawText(
        line.translated(0, titleHeight - 5), Qt::AlignTop,
        painter->fontMetrics().elidedText(index.data(SecondLine).toString(), Qt::ElideMiddle, line.width()));
    painter->restore();
}

QSize TwoLineDelegate::sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& index) const
{
    const bool hasSecondLine = index.parent().isValid() || !index.data(SecondLine).toString().isEmpty();
    return {100, titleHeight + (hasSecondLine ? secondHeight : 0)};
}

} // namespace graft
