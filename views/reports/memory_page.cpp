#include "core/formats/tflite/micro/memory.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "views/reports/memory_chart.h"
#include "views/reports/op_table.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/scene/theme.h"

#include <QBoxLayout>

namespace graft {
namespace {

/// What Micro needs for the model, over its ops, and the tensors that are alive at one of them.
class MemoryPage : public ReportPage {
public:
    explicit MemoryPage(ReportHost& host)
        : ReportPage(host, "Memory"),
          m_chart(new MemoryChart),
          m_table(new OpTable("Live tensors", {{tr("Alive at this op")}, {tr("Type"), 170}, {tr("Size"), 80, true}}))
    {
        body().addWidget(m_chart, 1);
        body().addWidget(m_table, 1);
        m_table->sortByColumn(2, Qt::DescendingOrder);
        connect(m_table, &OpTable::chosen, this, &ReportPage::chosen);
        connect(m_chart, &MemoryChart::chosen, this, [this](std::size_t position) {
            showOp(position);
            Q_EMIT chosen({0, {.node = m_model.graph(0).order().at(position)}});
        });
    }

    void refresh() override
    {
        const Model model = host().step().model;
        m_chart->setBytes({});
        if (!formatOf(model).offersTargets)
            return showMessage(tr("Convert the model to TFLite to see what it needs on a microcontroller."));
        host().lane().start(
            tr("Planning the memory"),
            [model](const std::stop_token&) { return std::pair(micro::memoryOf(model), micro::flashBytes(model)); },
            [this, model](std::pair<micro::Memory, std::int64_t> found) {
                m_model = model;
                m_memory = std::move(found.first);
                const QString summary = shown(micro::memoryText(m_memory, found.second));
                if (m_memory.liveBytes.empty())
                    return showMessage(summary);
                setSummary(summary);
                m_chart->setBytes(m_memory.liveBytes);
                showOp(static_cast<std::size_t>(std::ranges::max_element(m_memory.liveBytes) -
                                                m_memory.liveBytes.begin()));
            });
    }

private:
    void showOp(std::size_t position)
    {
        const Graph& graph = m_model.graph(0);
        const auto time = static_cast<std::int64_t>(position);
        auto highlight = std::make_shared<Highlight>(m_model);
        highlight->sumText = [](double bytes) { return shown(byteText(static_cast<std::int64_t>(bytes))); };
        std::vector<OpRow> rows;
        for (const auto& [tensor, bytes, first, last] : m_memory.allocations) {
            if (first > time || last < time)
                continue;
            const bool isScratch = tensor == noValue;
            const NodeId producer = isScratch ? graph.order()[position] : graph.producer(tensor);
            rows.push_back({{0, {.node = producer, .value = producer == noNode ? tensor : noValue}},
                            {{isScratch ? tr("the kernel's scratch space") : shown(labelOf(graph, tensor))},
                             {isScratch ? "" : shown(typeText(graph.type(tensor)))},
                             {shown(byteText(bytes)), static_cast<double>(bytes)}}});
            if (producer != noNode && !isScratch)
                highlight->tints[0][producer] = {
                    heatColor(static_cast<double>(bytes) / static_cast<double>(m_memory.liveBytes[position])),
                    shown(byteText(bytes)), static_cast<double>(bytes)};
        }
        m_chart->setCurrent(position);
        m_table->setRows(std::move(rows));
        setHighlight(std::move(highlight));
    }

    MemoryChart* m_chart;
    OpTable* m_table;
    Model m_model;
    micro::Memory m_memory;
};

} // namespace

ReportKind memoryReport()
{
    return reportKind<MemoryPage>("memoryReport", "Memor&y");
}

} // namespace graft
