#pragma once

#include <QStyledItemDelegate>

namespace graft {

/// Paints a row as a title with an optional dot, count and second line. All of it is plain text.
class TwoLineDelegate : public QStyledItemDelegate {
public:
    enum Role : int { SecondLine = Qt::UserRole + 1, DotColor, Count, IsQuiet, SecondColor };

    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

} // namespace graft
