#include "core/formats/tflite/quantize/report.h"
#include "core/graph/print.h"
#include "core/outline/cost_table.h"
#include "views/reports/histogram_view.h"
#include "views/reports/mix_chart.h"
#include "views/reports/op_table.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>
#include <cmath>

namespace graft {
namespace {

constexpr int harmColumn = 4;

enum class Coloring : std::uint8_t { Harm, Own, Accumulated };

/// Eight bits reach about 45 dB on one op, and under 15 dB the result is hardly the same.
QColor noiseColor(double decibels)
{
    return heatColor((45 - decibels) / 30);
}

OpRow::Cell noiseCell(const std::optional<double>& decibels)
{
    return decibels ? OpRow::Cell{shown(decibelText(*decibels)), std::min(*decibels, 999.0), noiseColor(*decibels)}
                    : OpRow::Cell{"–"};
}

/// Against the op that does most.
QColor harmColor(double harm, const quantize::OpReport& worst)
{
    return heatColor(worst.harm() > 0 ? std::sqrt(harm / worst.harm()) : 0);
}

Histogram histogramOf(const Summary& summary)
{
    constexpr std::size_t mostBars = 96;
    const double width = 2.0 * summary.limit / Summary::binCount;
    const auto binOf = [&](float number) {
        return std::min(static_cast<std::size_t>(std::max(0.0, (double{number} + summary.limit) / width)),
                        Summary::binCount - 1);
    };
    const std::size_t first = binOf(summary.min);
    const std::size_t count = binOf(summary.max) + 1 - first;
    const std::size_t perBar = (count + mostBars - 1) / mostBars;
    Histogram histogram{summary.binCenter(first) - width / 2, 0, std::vector<double>((count + perBar - 1) / perBar)};
    histogram.high = histogram.low + width * static_cast<double>(perBar * histogram.counts.size());
    for (std::size_t bin = 0; bin < count; ++bin)
        histogram.counts[bin / perBar] += summary.bins[first + bin];
    return histogram;
}

QString summaryOf(const quantize::Report& report)
{
    std::string text = report.headline();
    if (const auto worst = std::ranges::min_element(report.outputs, {}, &quantize::OutputReport::decibels);
        worst != report.outputs.end())
        text += fmt::format(" {} {}.",
                            report.outputs.size() == 1 ? "Output:" : "Worst output:", decibelText(worst->decibels));
    if (!report.rangeSource.empty())
        text += " Ranges come from " + report.rangeSource + ".";
    return shown(report.outputs.empty() ? text + " " + report.errorSource : text);
}

/// Where a quantization loses accuracy.
class QuantizationPage : public ReportPage {
public:
    explicit QuantizationPage(ReportHost& host)
        : ReportPage(host, "Quantization"),
          m_measure(new QComboBox),
          m_keepOne(new QPushButton(tr("Keep This Op in Float"))),
          m_keepWorst(new QPushButton(tr("Keep the Worst in Float"))),
          m_worstCount(new QSpinBox),
          m_table(new OpTable("Op errors", {{tr("Op"), 150},
                                            {tr("Result")},
                                            {tr("Own"), 84, true},
                                            {tr("Accumulated"), 100, true},
                                            {tr("Harm"), 80, true}})),
          m_histogram(new HistogramView)
    {
        m_measure->setAccessibleName(tr("Colour by"));
        m_measure->addItems(
            {tr("Colour by harm to the outputs"), tr("Colour by own noise"), tr("Colour by accumulated noise")});
        m_keepOne->setObjectName("Keep this op");
        m_keepWorst->setObjectName("Keep the worst");
        m_worstCount->setObjectName("Worst count");
        m_worstCount->setAccessibleName(tr("How many of the worst ops"));
        m_worstCount->setButtonSymbols(QAbstractSpinBox::NoButtons);
        m_worstCount->setRange(1, 999);
        m_worstCount->setValue(3);
        addControl(m_measure);
        auto* side = new QGridLayout;
        side->setContentsMargins(4, 0, 8, 6);
        side->addWidget(m_histogram, 0, 0, 1, 2);
        side->addWidget(m_keepOne, 1, 0, 1, 2);
        side->addWidget(m_keepWorst, 2, 0);
        side->addWidget(m_worstCount, 2, 1);
        side->setRowStretch(0, 1);
        body().addWidget(m_table, 1);
        body().addWidget(m_chart);
        body().addLayout(side);
        m_table->sortByColumn(harmColumn, Qt::DescendingOrder);
        connect(m_chart, &MixChart::chosen, this,
                [&host](const quantize::TriedMix& mix) { host.redoStep(commands::takeMix(host.step(), mix)); });

        connect(m_table, &OpTable::chosen, this, &ReportPage::chosen);
        connect(m_measure, &QComboBox::currentIndexChanged, this, &QuantizationPage::colorByNoise);
        connect(m_keepOne, &QPushButton::clicked, this,
                [this, &host] { host.redoStep(commands::keepInFloat(host.step(), {m_current->name})); });
        connect(m_keepWorst, &QPushButton::clicked, this, [this, &host] {
            std::vector<std::string> names;
            for (const quantize::OpReport* op : m_report->worst(static_cast<std::size_t>(m_worstCount->value())))
                names.push_back(op->name);
            host.redoStep(commands::keepInFloat(host.step(), names));
        });
    }

    void refresh() override
    {
        m_model = host().step().model;
        m_report = host().step().report;
        m_measure->setVisible(m_report && !m_report->worst(1).empty());
        showOp(nullptr);
        if (!m_report)
            return showMessage(tr("After Rewrite > Quantize, this shows where the accuracy goes."));
        listOps();
        showMixes();
        m_keepWorst->setEnabled(!m_report->worst(1).empty());
        constexpr qsizetype mostWarnings = 2;
        QStringList warnings = allShown(messagesOf(host().step().warnings));
        if (const qsizetype more = warnings.size() - mostWarnings; more > 0)
            warnings = warnings.first(mostWarnings) << tr("Problems lists %1 more.").arg(more);
        setSummary(summaryOf(*m_report), warnings.join('\n'));
        colorByNoise();
        showSelection(host().selection());
    }

    void showSelection(const Location& location) override
    {
        const quantize::OpReport* op = reportOn(location);
        m_table->showOp(op ? Location{op->graph, {.node = op->node}} : Location{});
        showOp(op);
    }

private:
    void listOps()
    {
        const auto worst = m_report->worst(1);
        const double total = m_report->totalHarm();
        std::vector<OpRow> rows;
        for (const quantize::OpReport& op : m_report->ops) {
            const std::string place = op.isWide ? fmt::format("{}: {}", m_report->precisionOf(op), op.name) : op.name;
            rows.push_back(
                {{op.graph, {.node = op.node}},
                 {{shown(op.op)},
                  {shown(op.whyFloat.empty() ? place : "float: " + op.whyFloat)},
                  noiseCell(op.own),
                  noiseCell(op.accumulated),
                  op.outputNoise && !worst.empty() ? OpRow::Cell{shown(shareText(op.harm() / total)), op.harm(),
                                                                 harmColor(op.harm(), *worst.front())}
                                                   : OpRow::Cell{"–", -1}}});
        }
        m_table->setRows(std::move(rows));
    }

    /// A mix that was taken from the chart has no search of its own, so the chart stays for as long as it shows that
    /// mix.
    void showMixes()
    {
        if (const auto& chosen = m_report->chosen) {
            m_chart->setMixes(m_report->mixes, m_report->options.minDecibels);
            m_chart->showCurrent(chosen->floatOps, chosen->wideOps);
            m_search = std::make_shared<const Step>(host().step());
        } else {
            m_chart->showCurrent(m_report->options.skippedNodes, m_report->options.wideNodes);
        }
        const auto isOnChart = [&](const quantize::TriedMix& mix) {
            return commands::takeMix(*m_search, mix).arguments == host().step().command.arguments &&
                   sizeOf(m_model).weightBytes == mix.weightBytes;
        };
        m_chart->setVisible(m_chart->mixes().size() > 1 &&
                            (m_report->chosen || std::ranges::any_of(m_chart->mixes(), isOnChart)));
    }

    const quantize::OpReport* reportOn(const Location& location) const
    {
        if (!m_report || location.graph >= m_model.graphs.size())
            return nullptr;
        const NodeId node = location.target.node != noNode
                                ? location.target.node
                                : m_model.graph(location.graph).producer(location.target.value);
        return m_report->on(location.graph, node);
    }

    void colorByNoise()
    {
        if (!m_report)
            return;
        auto highlight = std::make_shared<Highlight>(m_model);
        const auto coloring = static_cast<Coloring>(m_measure->currentIndex());
        const auto worst = m_report->worst(1);
        const double total = m_report->totalHarm();
        if (coloring == Coloring::Harm)
            highlight->sumText = [](double share) { return shown(shareText(share)); };
        for (const quantize::OpReport& op : m_report->ops) {
            const auto& decibels = coloring == Coloring::Accumulated ? op.accumulated : op.own;
            if (coloring == Coloring::Harm && op.outputNoise && !worst.empty())
                highlight->tints[op.graph][op.node] = {harmColor(op.harm(), *worst.front()),
                                                       shown(shareText(op.harm() / total)), op.harm() / total};
            else if (decibels && coloring != Coloring::Harm)
                highlight->tints[op.graph][op.node] = {noiseColor(*decibels), shown(decibelText(*decibels)),
                                                       std::exp2(-*decibels / 10)};
            else
                highlight->tints[op.graph][op.node] =
                    op.whyFloat.empty() ? Tint{} : Tint{currentTheme().edge.darker(130), tr("float")};
        }
        setHighlight(std::move(highlight));
    }

    void showOp(const quantize::OpReport* op)
    {
        m_current = op;
        m_keepOne->setEnabled(op && op->whyFloat.empty());
        if (const Summary* summary = op ? m_report->calibration.find(op->graph, op->result) : nullptr;
            summary && !summary->bins.empty())
            m_histogram->setHistogram(histogramOf(*summary), op->range);
        else
            m_histogram->showMessage(op ? tr("Its result was not measured.")
                                        : tr("Choose an op to see the numbers in its result."));
    }

    QComboBox* m_measure;
    QPushButton* m_keepOne;
    QPushButton* m_keepWorst;
    QSpinBox* m_worstCount;
    OpTable* m_table;
    HistogramView* m_histogram;
    MixChart* m_chart = new MixChart;
    /// The step whose mixes the chart has.
    SharedStep m_search;
    Model m_model;
    std::shared_ptr<const quantize::Report> m_report;
    const quantize::OpReport* m_current = nullptr;
};

} // namespace

ReportKind quantizationReport()
{
    return reportKind<QuantizationPage>("quantizationReport", "&Quantization");
}

} // namespace graft
