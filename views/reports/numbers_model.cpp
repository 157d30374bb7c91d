#include "views/reports/numbers_model.h"

#include <QAbstractTableModel>

#include <cmath>
#include <utility>

namespace graft {
namespace {

/// Reads each number as it is painted. A row runs along the last axis, unless that would make too many of either.
class NumbersModel : public QAbstractTableModel {
public:
    NumbersModel(QObject* parent, std::shared_ptr<const ConstantView> constant, bool dequantized, NumberEditor edit)
        : QAbstractTableModel(parent),
          m_constant(std::move(constant)),
          m_isDequantized(dequantized),
          m_edit(std::move(edit))
    {
        constexpr std::size_t wrapped = 8;
        constexpr std::size_t mostColumns = 1 << 16;
        constexpr std::size_t mostRows = 1 << 19;
        const Shape& shape = m_constant->value().type.shape;
        const auto last = static_cast<std::size_t>(shape.empty() ? 1 : shape.back());
        m_columns =
            std::max<std::size_t>(last == m_constant->size() || last > mostColumns ? std::min(last, wrapped) : last, 1);
        m_columns *= m_constant->size() / m_columns / mostRows + 1;
        m_followsLastAxis = m_columns == last;
    }

    int rowCount(const QModelIndex& parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>((m_constant->size() + m_columns - 1) / m_columns);
    }
    int columnCount(const QModelIndex& parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_columns);
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        if (role != Qt::DisplayRole || section < 0)
            return {};
        if (orientation == Qt::Horizontal)
            return (m_followsLastAxis ? "" : "+") + QString::number(section);
        QStringList position = positionOf(static_cast<std::size_t>(section) * m_columns);
        if (m_followsLastAxis && !position.isEmpty())
            position.back() = ":";
        return position.join(", ");
    }

    QVariant data(const QModelIndex& index, int role) const override
    {
        const std::size_t at = placeOf(index);
        if (!index.isValid() || at >= m_constant->size())
            return {};
        if (role == Qt::TextAlignmentRole)
            return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
        const bool isWhole =
            !isFloat(m_constant->value().type.dtype) && !(m_isDequantized && m_constant->isQuantized());
        const auto text = [&](int digits) {
            return QString::number(m_constant->at(at, m_isDequantized), isWhole ? 'f' : 'g', isWhole ? 0 : digits);
        };
        if (role == Qt::ToolTipRole)
            return QString("[%1] = %2").arg(positionOf(at).join(", "), text(9));
        if (role == Qt::EditRole)
            return text(9);
        return role == Qt::DisplayRole ? text(4) : QVariant();
    }

    Qt::ItemFlags flags(const QModelIndex& index) const override
    {
        return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsEditable,
                                                         m_edit && placeOf(index) < m_constant->size());
    }

    bool setData(const QModelIndex& index, const QVariant& value, int role) override
    {
        if (role != Qt::EditRole || value == data(index, role))
            return false;
        bool isNumber = false;
        const double number = value.toString().replace(',', '.').toDouble(&isNumber);
        m_edit(placeOf(index), isNumber ? number : NAN);
        return true;
    }

private:
    std::size_t placeOf(const QModelIndex& index) const
    {
        return static_cast<std::size_t>(index.row()) * m_columns + static_cast<std::size_t>(index.column());
    }

    QStringList positionOf(std::size_t index) const
    {
        const Shape& shape = m_constant->value().type.shape;
        QStringList position;
        for (auto size = shape.rbegin(); size != shape.rend() && *size > 0; ++size)
            position.prepend(QString::number(std::exchange(index, index / static_cast<std::size_t>(*size)) %
                                             static_cast<std::size_t>(*size)));
        return position;
    }

    std::shared_ptr<const ConstantView> m_constant;
    bool m_isDequantized;
    NumberEditor m_edit;
    std::size_t m_columns = 1;
    bool m_followsLastAxis = true;
};

} // namespace

QAbstractItemModel* makeNumbersModel(QObject* parent, std::shared_ptr<const ConstantView> numbers, bool dequantized,
                                     NumberEditor edit)
{
    return new NumbersModel(parent, std::move(numbers), dequantized, std::move(edit));
}

} // namespace graft
