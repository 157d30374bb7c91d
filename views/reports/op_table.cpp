#include "views/reports/op_table.h"

#include "views/scene/text.h"
#include "views/style.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QSortFilterProxyModel>

namespace graft {
namespace {

constexpr int sortRole = Qt::UserRole;

} // namespace

class OpTable::Rows : public QAbstractTableModel {
public:
    Rows(QObject* parent, std::vector<Column> columns) : QAbstractTableModel(parent), m_columns(std::move(columns)) {}

    const std::vector<Column>& columns() const { return m_columns; }
    const std::vector<OpRow>& rows() const { return m_rows; }

    void setRows(std::vector<OpRow> rows)
    {
        beginResetModel();
        m_rows = std::move(rows);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
    }
    int columnCount(const QModelIndex& parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        if (orientation != Qt::Horizontal || section < 0 || section >= std::ssize(m_columns))
            return {};
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(section);
        return role == Qt::DisplayRole ? m_columns[section].title : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override
    {
        if (!index.isValid())
            return {};
        const OpRow::Cell& cell = m_rows[index.row()].cells.at(index.column());
        switch (role) {
        case Qt::DisplayRole:
            return cell.text;
        case Qt::ToolTipRole:
            return plainTooltip(cell.text);
        case Qt::DecorationRole:
            return cell.color.isValid() ? cell.color : QVariant();
        case Qt::TextAlignmentRole:
            return alignmentOf(index.column());
        case sortRole:
            return m_columns[index.column()].isNumeric
                       ? QVariant(cell.number.value_or(std::numeric_limits<double>::max()))
                       : cell.text;
        default:
            return {};
        }
    }

private:
    QVariant alignmentOf(int column) const
    {
        return static_cast<int>((m_columns[column].isNumeric ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
    }

    std::vector<Column> m_columns;
    std::vector<OpRow> m_rows;
};

OpTable::OpTable(const QString& name, std::vector<Column> columns)
    : m_rows(new Rows(this, std::move(columns))), m_sorted(new QSortFilterProxyModel(this))
{
    styleList(*this, name);
    setProperty("role", "table");
    m_sorted->setSourceModel(m_rows);
    m_sorted->setSortRole(sortRole);
    setModel(m_sorted);
    setUniformRowHeights(true);
    setTextElideMode(Qt::ElideMiddle);
    setIconSize({9, 9});
    header()->setStretchLastSection(false);
    for (int index = 0; const Column& column : m_rows->columns()) {
        header()->setSectionResizeMode(index, column.width == 0 ? QHeaderView::Stretch : QHeaderView::Interactive);
        header()->resizeSection(index++, column.width);
    }
    sortByColumn(-1, Qt::AscendingOrder);
    setSortingEnabled(true);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        if (const auto op = currentOp(); op && !m_isFollowing)
            Q_EMIT chosen(*op);
    });
}

void OpTable::setRows(std::vector<OpRow> rows)
{
    m_rows->setRows(std::move(rows));
}

void OpTable::showOp(const Location& location)
{
    const QScopedValueRollback guard(m_isFollowing, true);
    const auto& rows = m_rows->rows();
    const auto row = std::ranges::find_if(rows, [&](const OpRow& each) {
        return each.location.graph == location.graph && each.location.target == location.target;
    });
    setCurrentIndex(m_sorted->mapFromSource(m_rows->index(static_cast<int>(row - rows.begin()), 0)));
}

std::optional<Location> OpTable::currentOp() const
{
    const QModelIndex index = m_sorted->mapToSource(selectionModel()->selectedRows().value(0));
    return index.isValid() ? std::optional(m_rows->rows()[index.row()].location) : std::nullopt;
}

} // namespace graft
