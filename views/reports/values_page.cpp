#include "core/data/npy.h"
#include "core/inspect/constant_view.h"
#include "views/reports/histogram_view.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QPushButton>
#include <QTableView>

namespace graft {
namespace {

/// Reads each number as it is painted. A row runs along the last axis, unless that would make too many of either.
class NumbersModel : public QAbstractTableModel {
public:
    NumbersModel(QObject* parent, std::shared_ptr<const ConstantView> constant, bool dequantized)
        : QAbstractTableModel(parent), m_constant(std::move(constant)), m_isDequantized(dequantized)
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
        const std::size_t at =
            static_cast<std::size_t>(index.row()) * m_columns + static_cast<std::size_t>(index.column());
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
        return role == Qt::DisplayRole ? text(4) : QVariant();
    }

private:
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
    std::size_t m_columns = 1;
    bool m_followsLastAxis = true;
};

/// The numbers of one constant.
class ValuesPage : public ReportPage {
public:
    explicit ValuesPage(ReportHost& host)
        : ReportPage(host, "Values"),
          m_form(new QComboBox),
          m_save(new QPushButton(tr("Save as .npy…"))),
          m_table(new QTableView),
          m_histogram(new HistogramView)
    {
        m_form->setObjectName("Form of values");
        m_form->setAccessibleName(tr("Form of values"));
        m_form->addItems({tr("Dequantized"), tr("As stored")});
        m_save->setObjectName("Save values");
        m_table->setObjectName("Numbers");
        m_table->setAccessibleName(tr("Numbers"));
        m_table->setTabKeyNavigation(false);
        m_table->setCornerButtonEnabled(false);
        m_table->horizontalHeader()->setDefaultSectionSize(82);
        m_table->verticalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
        m_table->verticalHeader()->setDefaultSectionSize(22);
        m_table->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
        m_histogram->setFixedWidth(220);
        addControl(m_form);
        addControl(m_save);
        body().setContentsMargins(0, 0, 8, 4);
        body().addWidget(m_table, 1);
        body().addWidget(m_histogram);
        connect(m_form, &QComboBox::currentIndexChanged, this, &ValuesPage::refresh);
        connect(m_save, &QPushButton::clicked, this, [this, &host] {
            host.save(tr("Save Values"), tr("NumPy array (*.npy)"),
                      shown(m_constant->value().name).section('/', -1) + ".npy",
                      [constant = m_constant, dequantized = wantsDequantized()] {
                          return writeNpy(constant->tensor(dequantized));
                      });
        });
    }

    void refresh() override
    {
        const auto graph = host().step().model.graphs[host().selection().graph];
        const ValueId id = constantAt(*graph, host().selection().target);
        setConstant(nullptr, {});
        if (id == noValue)
            return host().lane().drop();
        showMessage({});
        host().lane().start(
            tr("Reading the values"),
            [graph, id, evaluator = host().evaluator(), dequantized = wantsDequantized()](const std::stop_token& stop) {
                const auto constant = std::make_shared<const ConstantView>(*graph, id, evaluator, stop);
                return std::pair(constant, constant->statistics(dequantized, stop));
            },
            [this](const auto& found) { setConstant(found.first, found.second); });
    }

    void showSelection(const Location& /*location*/) override { refresh(); }

private:
    bool wantsDequantized() const { return m_form->currentIndex() == 0; }
    /// A null constant empties the page.
    void setConstant(std::shared_ptr<const ConstantView> constant, const Statistics& statistics)
    {
        m_constant = std::move(constant);
        const std::unique_ptr<QObject> oldSelection(m_table->selectionModel());
        const std::unique_ptr<QObject> oldModel(m_table->model());
        m_table->setModel(m_constant ? new NumbersModel(m_table, m_constant, wantsDequantized()) : nullptr);
        m_form->setVisible(m_constant && m_constant->isQuantized());
        m_save->setVisible(m_constant != nullptr);
        if (!m_constant)
            return showMessage(tr("Choose a constant, or an op that reads one."));
        m_histogram->setHistogram(statistics.histogram);
        const double zeroShare = 100.0 * static_cast<double>(statistics.zeros) /
                                 static_cast<double>(std::max<std::size_t>(m_constant->size(), 1));
        setSummary(shown(fmt::format("{} · from {:.4g} to {:.4g} · mean {:.4g} · deviation {:.4g} · {:.3g}% zeros",
                                     typeText(m_constant->value().type), statistics.min, statistics.max,
                                     statistics.mean, statistics.deviation, zeroShare)),
                   statistics.notFinite == 0 ? QString()
                                             : tr("%1 of its numbers are infinite or NaN.").arg(statistics.notFinite));
    }

    QComboBox* m_form;
    QPushButton* m_save;
    QTableView* m_table;
    HistogramView* m_histogram;
    std::shared_ptr<const ConstantView> m_constant;
};

} // namespace

ReportKind valuesReport()
{
    return reportKind<ValuesPage>("valuesReport", "&Values");
}

} // namespace graft
