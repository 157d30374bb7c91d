#pragma once

#include <QStyledItemDelegate>

namespace graft {

/// Paints a row as a title with an optional dot or tick box, count and further lines. All of it is plain text.
class TwoLineDelegate : public QStyledItemDelegate {
public:
    enum Role : int {
        SecondLine = Qt::UserRole + 1,
        DotColor,
        Count,
        IsQuiet,
        SecondColor,
        IsHeading,
        /// Under the second line, and wrapped rather than cut short.
        Remark,
        RemarkColor,
        /// At the end of the second line.
        SecondCount,
    };

    using QStyledItemDelegate::QStyledItemDelegate;

    /// Whether a point of a row is on its dot or tick box.
    static bool isOnDot(const QRect& row, const QPoint& point);

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

} // namespace graft
