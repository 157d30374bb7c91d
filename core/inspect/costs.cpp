#include "core/inspect/costs.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/order.h"

#include <numeric>
#include <unordered_set>

namespace graft {
namespace {

/// Keeps sums over any graph within 64 bits.
constexpr std::int64_t largestAmount = std::int64_t{1} << 42;

Shape shapeOf(const Graph& graph, ValueId id)
{
    return graph.has(id) ? graph.value(id).concreteShape() : Shape{0};
}

std::int64_t countOf(const Shape& shape)
{
    return std::min(elementCount(shape).value_or(largestAmount), largestAmount);
}

/// Indices, shapes and axes are not parameters.
bool holdsParameters(const Value& constant)
{
    return isFloat(constant.type.dtype) || !constant.quantization.empty() || constant.storage == Storage::Encoded;
}

std::int64_t layerProducts(const Graph& graph, const Op& layer, ValueId result)
{
    const Shape weights = shapeOf(graph, layer.operands[1]);
    // Each weight is used once for each position of the result, or of the input if the layer is transposed.
    Shape positions = shapeOf(graph, layer.kind == Kind::TransposeConv ? layer.operands[0] : result);
    if (positions.size() < 2)
        return countOf(weights);
    positions[layer.params.channelsFirst ? 1 : positions.size() - 1] = 1;
    return countOf({countOf(positions), countOf(weights)});
}

std::int64_t productsOf(const Graph& graph, NodeId id, std::int64_t parameters)
{
    const Node& node = graph.node(id);
    if (const auto layer = contains(layerKinds, node.kind) ? graph.guardedOp(id) : std::nullopt)
        return layerProducts(graph, *layer, graph.output(id));
    if (graph.dialect().family(node) != Family::Layer || node.inputs.size() < 2 || node.outputs.empty() ||
        node.op == "EMBEDDING_LOOKUP")
        return 0;
    Shape input = shapeOf(graph, node.inputs.front());
    Shape result = shapeOf(graph, node.outputs.front());
    if (input.size() < 2 || result.empty())
        return 0;
    if (node.op == "BATCH_MATMUL" || node.op.starts_with("BatchMatMul"))
        return countOf({countOf(result), input[input.size() - (node.attributes.integer("adj_x") != 0 ? 2 : 1)]});
    // Recurrent and 3-D layers use each weight once a step.
    result.pop_back();
    return countOf({countOf(result), parameters});
}

/// By position in the order, the bytes of the activations that are alive.
Ints liveBytesOf(const Graph& graph)
{
    const std::vector<std::size_t> positions = positionsOf(graph);
    Ints changes(graph.order().size() + 1);
    for (const ValueId id : graph.values()) {
        const NodeId producer = graph.producer(id);
        if (storedWeights(graph, id) != noValue || graph.order().empty())
            continue;
        const std::size_t first = producer == noNode ? 0 : positions[indexOf(producer)];
        const bool outlasts = contains(graph.outputs(), id) || graph.value(id).storage == Storage::Variable;
        std::size_t last = outlasts ? graph.order().size() - 1 : first;
        for (const NodeId reader : graph.readers(id))
            last = std::max(last, positions[indexOf(reader)]);
        const std::int64_t bytes = countOf(shapeOf(graph, id)) * bitWidth(graph.type(id).dtype) / 8;
        changes[first] += bytes;
        changes[last + 1] -= bytes;
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return changes;
}

} // namespace

GraphCosts costsOf(const Graph& graph)
{
    GraphCosts costs;
    const Ints live = liveBytesOf(graph);
    std::unordered_set<ValueId> counted;
    for (std::size_t position = 0; position < graph.order().size(); ++position) {
        const NodeId id = graph.order()[position];
        if (unpacksWeights(graph, id))
            continue;
        Cost cost{.liveBytes = live[position]};
        for (const ValueId input : graph.node(id).inputs) {
            const ValueId stored = storedWeights(graph, input);
            if (stored == noValue)
                continue;
            const Value& constant = graph.value(stored);
            const std::int64_t parameters = holdsParameters(constant) ? countOf(constant.concreteShape()) : 0;
            for (Cost* sum : {&cost, counted.insert(stored).second ? &costs.total : nullptr}) {
                if (sum) {
                    sum->parameters += parameters;
                    sum->weightBytes += std::ssize(*constant.data);
                }
            }
        }
        cost.multiplyAccumulates = productsOf(graph, id, cost.parameters);
        costs.total.multiplyAccumulates += cost.multiplyAccumulates;
        if (cost.liveBytes > costs.total.liveBytes)
            std::tie(costs.total.liveBytes, costs.peak) = std::pair(cost.liveBytes, id);
        costs.ops.emplace_back(id, cost);
    }
    return costs;
}

} // namespace graft
