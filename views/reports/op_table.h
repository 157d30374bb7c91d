#pragma once

#include "views/panels/inspector_pages.h"

#include <QTreeView>

class QSortFilterProxyModel;

namespace graft {

struct OpRow {
    struct Cell {
        QString text;
        /// Cells with a number sort by it, and stand to the right.
        std::optional<double> number;
        /// A swatch before the text, if valid.
        QColor color;
    };

    Location location;
    std::vector<Cell> cells;
};

/// A sortable table with a row for each op.
class OpTable : public QTreeView {
    Q_OBJECT

public:
    struct Column {
        QString title;
        /// Zero takes the room that is left.
        int width = 0;
        bool isNumeric = false;
    };

    OpTable(const QString& name, std::vector<Column> columns);

    void setRows(std::vector<OpRow> rows);
    /// Makes the op's row the current one, without a signal.
    void showOp(const Location& location);
    std::optional<Location> currentOp() const;

Q_SIGNALS:
    void chosen(const graft::Location& location);

private:
    class Rows;

    Rows* m_rows;
    QSortFilterProxyModel* m_sorted;
    bool m_isFollowing = false;
};

} // namespace graft
