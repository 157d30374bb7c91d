#include "core/formats/tflite/quantize/hazards.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/graph/lists.h"

namespace graft::quantize {
namespace {

std::optional<Range> knownRange(const Graph& graph, ValueId id, const RangeSource& ranges)
{
    if (!isFloat32(graph, id))
        return std::nullopt;
    if (const auto constant = constantOf(graph, id))
        return rangeOf(*constant);
    const auto extent = ranges.of(id);
    return extent ? std::optional(extent->range) : std::nullopt;
}

bool comesNearZero(const std::optional<Range>& range)
{
    const auto [min, max] = range.value_or(Range{});
    return !(min > max / 32 && min > 0) && !(max < min / 32 && max < 0);
}

/// Such as a mask of -1e9. It leaves the other numbers no step, and far larger scales abort the runtime.
bool meetsHugeNumbers(const Graph& graph, const Node& node, const RangeSource& ranges)
{
    constexpr float huge = 1e8F;
    const auto isHuge = [&](ValueId id) {
        const auto extent = isActivation(graph, id) ? ranges.of(id) : std::nullopt;
        return extent && std::max(-extent->range.min, extent->range.max) > huge;
    };
    return std::ranges::any_of(node.inputs, isHuge) || std::ranges::any_of(node.outputs, isHuge);
}

bool comparesTinyNumbers(const Graph& graph, const Node& node, const RangeSource& ranges)
{
    constexpr float narrowest = 0.25F;
    static const auto comparisons = wordsOf("EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL");
    return contains(comparisons, node.op) && std::ranges::all_of(node.inputs, [&](ValueId id) {
               const auto range = knownRange(graph, id, ranges);
               return range && std::max(range->max, 0.0F) - std::min(range->min, 0.0F) < narrowest;
           });
}

bool sumsUpdates(const Graph& graph, const Node& node, const RangeSource& ranges)
{
    if (node.op != "SCATTER_ND" || node.inputs.size() < 2 || node.outputs.empty())
        return false;
    const auto updates = knownRange(graph, node.inputs[1], ranges);
    const auto result = knownRange(graph, node.outputs.front(), ranges);
    return updates && result &&
           (result->min < std::min(updates->min, 0.0F) || result->max > std::max(updates->max, 0.0F));
}

bool addsTinyEpsilon(const Graph& graph, const Node& node, float step)
{
    return (node.kind == Kind::Add || node.kind == Kind::Maximum) && std::ranges::any_of(node.inputs, [&](ValueId id) {
               const auto constant = constantOf(graph, id);
               const Range epsilon = constant ? rangeOf(*constant) : Range{};
               return epsilon.min > 0 && epsilon.min < step;
           });
}

/// Adds the ops that sum up squares for a node. Rounded, a small sum would be zero while its dividend is not.
void addSumOfSquares(const Graph& graph, NodeId reader, const RangeSource& ranges, int depth,
                     std::vector<NodeId>& chain)
{
    for (const ValueId input : graph.node(reader).inputs) {
        const NodeId id = isActivation(graph, input) && ranges.of(input) ? graph.producer(input) : noNode;
        if (id == noNode)
            continue;
        const Node& node = graph.node(id);
        const bool squares =
            node.op == "SQUARED_DIFFERENCE" || (node.kind == Kind::Mul && node.inputs.front() == node.inputs.back());
        const bool sums = depth > 0 && (node.op == "SUM" || node.op == "MEAN" || node.kind == Kind::Add);
        if (squares || sums)
            chain.push_back(id);
        if (sums)
            addSumOfSquares(graph, id, ranges, depth - 1, chain);
    }
}

} // namespace

std::string hazardOf(const Graph& graph, NodeId id, const RangeSource& ranges, const Options& options)
{
    const Node& node = graph.node(id);
    const auto hasInfinity = [&](ValueId tensor) { return ranges.hasInfinity(tensor); };
    if (std::ranges::any_of(node.inputs, hasInfinity) || std::ranges::any_of(node.outputs, hasInfinity))
        return "its numbers include infinity";
    if (meetsHugeNumbers(graph, node, ranges))
        return "its numbers reach beyond 1e8";
    if (node.kind == Kind::Div && comesNearZero(knownRange(graph, node.inputs.back(), ranges)))
        return "its integer kernel stops the model at a divisor that rounds to zero";
    if (node.kind == Kind::Div && comesNearZero(knownRange(graph, node.inputs.front(), ranges)))
        return "its integer kernel gives wrong results for a dividend near zero";
    if (node.kind == Kind::Prelu && options.mode == Mode::Int16 && !constantOf(graph, node.inputs.back()))
        return "its slopes are computed";
    if (comparesTinyNumbers(graph, node, ranges))
        return "its integer kernel compares in steps of 1/256, which is too coarse for its numbers";
    return sumsUpdates(graph, node, ranges) ? "it sums updates, which would overflow" : "";
}

std::vector<NodeId> epsilonOpsBefore(const Graph& graph, NodeId id, const RangeSource& ranges, const Options& options)
{
    const Node& pole = graph.node(id);
    if (pole.kind != Kind::Div && pole.op != "LOG" && pole.op != "RSQRT")
        return {};
    const float steps = options.mode == Mode::Int16 ? INT16_MAX : UINT8_MAX;
    std::vector<NodeId> chain;
    for (ValueId tensor = pole.inputs.back(); isActivation(graph, tensor) && graph.producer(tensor) != noNode;) {
        const auto extent = ranges.of(tensor);
        if (!extent)
            break;
        const Node& node = graph.node(chain.emplace_back(graph.producer(tensor)));
        if (addsTinyEpsilon(graph, node, extent->range.max / steps) && comesNearZero(extent->range)) {
            addSumOfSquares(graph, chain.back(), ranges, 2, chain);
            return chain;
        }
        if (node.op != "SQRT" && !contains(reshapeKinds, node.kind) && node.kind != Kind::BroadcastTo &&
            node.kind != Kind::Tile)
            break;
        tensor = node.inputs.front();
    }
    return {};
}

} // namespace graft::quantize
