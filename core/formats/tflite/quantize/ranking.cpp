#include "core/formats/tflite/quantize/ranking.h"

#include "core/formats/tflite/quantize/constraints.h"
#include "core/graph/constant.h"
#include "core/inspect/costs.h"

#include <cmath>
#include <ranges>

namespace graft::quantize {
namespace {

/// As a share of the signal's power.
double noiseOf(const std::optional<double>& decibels)
{
    constexpr double ruined = -10;
    return decibels && !std::isnan(*decibels) ? std::pow(10, -std::max(*decibels, ruined) / 10) : 0;
}

/// `blame` has, by node, the noise at the outputs that comes through it.
void traceBack(const Graph& graph, const std::vector<OpReport*>& reports, std::vector<double> blame)
{
    std::vector<double> carried(graph.nodeLimit());
    const auto forEachSource = [&](NodeId id, const auto& visit) {
        for (const ValueId input :
             graph.node(id).kind == Kind::ShapeOf ? std::vector<ValueId>() : graph.node(id).inputs) {
            if (graph.has(input) && graph.producer(input) != noNode)
                visit(indexOf(graph.producer(input)));
        }
    };
    for (const NodeId id : graph.order()) {
        const OpReport* op = reports[indexOf(id)];
        if (op && op->accumulated)
            carried[indexOf(id)] = noiseOf(op->accumulated);
        else
            forEachSource(id, [&](std::size_t source) {
                carried[indexOf(id)] = std::max(carried[indexOf(id)], carried[source]);
            });
    }
    for (const NodeId id : graph.order() | std::views::reverse) {
        double incoming = 0;
        forEachSource(id, [&](std::size_t source) { incoming += carried[source]; });
        double left = blame[indexOf(id)];
        if (OpReport* op = reports[indexOf(id)]; op && op->own) {
            const double own = noiseOf(op->own);
            op->outputNoise = incoming > 0 ? left * own / std::max({own, carried[indexOf(id)], 1e-30}) : left;
            left -= *op->outputNoise;
        }
        if (incoming > 0)
            forEachSource(id, [&](std::size_t source) { blame[source] += left * carried[source] / incoming; });
    }
}

/// Bytes count most, since they are why most models are quantized.
void setPrices(const Model& floats, std::size_t index, const std::vector<OpReport*>& reports, double weightBits)
{
    constexpr double workShare = 0.3;
    const GraphCosts costs = costsOf(floats, index).graphs.at(index);
    const auto shareOf = [](std::int64_t part, std::int64_t whole) {
        return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
    };
    for (const auto& [id, own, withBodies] : costs.ops) {
        if (OpReport* op = reports[indexOf(id)]) {
            op->addedBytes = (32 / weightBits - 1) * shareOf(own.parameters, costs.total.parameters);
            op->price =
                op->addedBytes + workShare * (shareOf(own.multiplyAccumulates, costs.total.multiplyAccumulates) +
                                              shareOf(1, std::ssize(costs.ops)));
        }
    }
}

} // namespace

void rankOps(Report& report, const Model& floats)
{
    std::map<std::size_t, std::vector<double>> blames;
    for (const OutputReport& output : report.judged()) {
        const Graph& graph = floats.graph(output.graph);
        blames[output.graph].resize(graph.nodeLimit());
        if (const NodeId producer = graph.producer(output.tensor); producer != noNode)
            blames[output.graph][indexOf(producer)] += noiseOf(output.decibels);
    }
    std::map<std::size_t, std::vector<OpReport*>> reports;
    for (OpReport& op : report.ops) {
        reports[op.graph].resize(floats.graph(op.graph).nodeLimit());
        reports[op.graph][indexOf(op.node)] = &op;
    }
    for (const auto& [index, ofGraph] : reports) {
        if (!blames.contains(index))
            continue;
        traceBack(floats.graph(index), ofGraph, blames.at(index));
        const Mode mode = report.options.mode;
        setPrices(floats, index, ofGraph, mode == Mode::Int4 ? 4 : (mode == Mode::Float16 ? 16 : 8));
    }
}

} // namespace graft::quantize
