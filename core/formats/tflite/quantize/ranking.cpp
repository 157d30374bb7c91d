#include "core/formats/tflite/quantize/ranking.h"

#include "core/formats/tflite/ops/constraints.h"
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

/// By the index of a node.
std::vector<std::size_t> sourcesOf(const Graph& graph, NodeId id)
{
    std::vector<std::size_t> sources;
    for (const ValueId input : graph.node(id).inputs) {
        if (graph.has(input) && graph.producer(input) != noNode && graph.node(id).kind != Kind::ShapeOf)
            sources.push_back(indexOf(graph.producer(input)));
    }
    return sources;
}

bool onlyMovesNumbers(const Graph& graph, NodeId id)
{
    const Constraint* constraint = constraintOf(graph, id);
    return constraint && sharesScales(constraint->scales) && graph.node(id).kind != Kind::AveragePool;
}

/// By node, the noise at the outputs that starts there. `blame` has that of the outputs which each node makes.
std::vector<double> tracedBack(const Graph& graph, const std::vector<OpReport*>& reports, std::vector<double> blame)
{
    // Half of an op's own noise is the rounding of its input, which has been counted. And fresh noise averages out in
    // the next layers, unlike that which has come through many.
    constexpr double lastingShare = 0.1;
    std::vector<double> carried(graph.nodeLimit());
    for (const NodeId id : graph.order()) {
        for (const std::size_t source : sourcesOf(graph, id))
            carried[indexOf(id)] = std::max(carried[indexOf(id)], carried[source]);
        if (const OpReport* op = reports[indexOf(id)]; op && op->accumulated)
            carried[indexOf(id)] = noiseOf(op->accumulated);
    }
    std::vector<double> started(graph.nodeLimit());
    for (const NodeId id : graph.order() | std::views::reverse) {
        const std::size_t index = indexOf(id);
        const std::vector<std::size_t> sources = sourcesOf(graph, id);
        double incoming = 0;
        for (const std::size_t source : sources)
            incoming += carried[source];
        if (const OpReport* op = reports[index]; op && op->own) {
            const double share = noiseOf(op->own) / std::max({noiseOf(op->own), carried[index], 1e-30});
            // Noise that an op adds to a clean input is all its own.
            const double weight =
                std::lerp(lastingShare, 1.0, share * std::max(0.0, 1 - incoming / std::max(carried[index], 1e-30)));
            started[index] = blame[index] * (incoming == 0 ? 1 : (onlyMovesNumbers(graph, id) ? 0 : share * weight));
        }
        for (const std::size_t source : incoming > 0 ? sources : std::vector<std::size_t>())
            blame[source] += (blame[index] - started[index]) * carried[source] / incoming;
    }
    return started;
}

/// A tensor is rounded unless both the op that makes it and those that read it are in float, so they share its noise.
void shareWithReaders(const Graph& graph, const std::vector<OpReport*>& reports, std::vector<double> started)
{
    for (const NodeId id : graph.order()) {
        double read = 0;
        for (const std::size_t source : sourcesOf(graph, id))
            read += started[source];
        if (onlyMovesNumbers(graph, id))
            started[indexOf(id)] += read;
        if (OpReport* op = reports[indexOf(id)]; op && op->own)
            op->outputNoise = (started[indexOf(id)] + read) / 2;
    }
}

/// Bytes count most, since they are why most models are quantized.
void setPrices(const Model& floats, std::size_t index, const std::vector<OpReport*>& reports, double weightBits)
{
    constexpr double forWork = 0.2;
    constexpr double forConversions = 0.5;
    const GraphCosts costs = costsOf(floats, index).graphs.at(index);
    const auto shareOf = [](std::int64_t part, std::int64_t whole) {
        return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
    };
    for (const auto& [id, own, withBodies] : costs.ops) {
        if (OpReport* op = reports[indexOf(id)]) {
            op->addedBytes = (32 / weightBits - 1) * shareOf(own.parameters, costs.total.parameters);
            op->price = op->addedBytes + forWork * shareOf(own.multiplyAccumulates, costs.total.multiplyAccumulates) +
                        forConversions * shareOf(1, std::ssize(costs.ops));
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
        shareWithReaders(floats.graph(index), ofGraph, tracedBack(floats.graph(index), ofGraph, blames.at(index)));
        const Mode mode = report.options.mode;
        setPrices(floats, index, ofGraph, mode == Mode::Int4 ? 4 : (mode == Mode::Float16 ? 16 : 8));
    }
}

} // namespace graft::quantize
