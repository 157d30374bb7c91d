// FULLY_CONNECTED and BATCH_MATMUL in the forms that every runtime gets right: rows in, no broadcast between batches,
// any constant on the right, and a bias only beside constant weights.

#include "core/formats/tflite/ops/translation.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/graph/permutation.h"

namespace graft::rules {
namespace {

bool isStoredIn(const Graph& graph, ValueId id)
{
    return storedWeights(graph, id) != noValue;
}

ValueId plainLayer(Speller& s)
{
    const std::int64_t depth = s.shape(s.input(1)).back();
    const ValueId rows = s.reshape(s.input(), {staticCount(s.shape(s.input())) / depth, depth});
    const ValueId bias = s.input(2);
    const bool swaps = isStoredIn(s.graph(), s.input());
    if (!swaps && (bias == noValue || (isStoredIn(s.graph(), s.input(1)) && isStoredIn(s.graph(), bias))))
        return s.again({rows, s.input(1), bias}, {{"keep_num_dims", false}});

    const ValueId product = swaps ? s.transpose(s.op("FULLY_CONNECTED", {s.input(1), rows, noValue}), {1, 0})
                                  : s.op("FULLY_CONNECTED", {rows, s.input(1), noValue});
    const Attributes::Value* activation = s.old().attributes.find(tflite::activationField);
    return s.op("ADD", {product, bias != noValue ? bias : s.scalar(0)},
                activation ? Attributes{{std::string(tflite::activationField), *activation}} : Attributes{});
}

Outcome matchLayer(const Graph& graph, NodeId id)
{
    const auto op = graph.fusedOp(id);
    if (!op || graph.type(op->operands[1]).rank() != 2)
        return NoMatch{};
    const auto [input, weights, bias] = std::tuple(op->operands[0], op->operands[1], op->operands[2]);
    const bool isInputStored = isStoredIn(graph, input);
    const bool takesApart =
        isInputStored || (bias != noValue && !(isStoredIn(graph, weights) && isStoredIn(graph, bias)));
    const bool isRows = graph.type(input).rank() == 2 && graph.shape(input).back() == graph.shape(weights).back();
    const bool isFloats = graph.type(input).dtype == DType::Float32 && graph.type(weights).dtype == DType::Float32;
    if ((takesApart ? !isFloats : isRows) || (isInputStored && isStoredIn(graph, weights)))
        return NoMatch{};
    if (!hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    return spelled({id}, takesApart ? "FULLY_CONNECTED and ADD" : "FULLY_CONNECTED on rows", plainLayer);
}

/// As [1, batch, rows, columns], or as one matrix if it is that and `mayStayAlone`.
ValueId matricesOf(Speller& s, ValueId id, const Shape& batch, bool transposes, bool mayStayAlone)
{
    Shape shape = withRank(s.shape(id), batch.size() + 2);
    const Shape matrix(shape.end() - 2, shape.end());
    if (mayStayAlone && staticCount(shape) == staticCount(matrix))
        return s.transpose(s.reshape(id, matrix), transposes ? Ints{1, 0} : Ints{0, 1});
    for (std::size_t axis = 0; axis < batch.size(); ++axis) {
        if (shape[axis] != batch[axis])
            id = s.repeat(s.reshape(id, aroundAxis(shape, axis)), 1, batch[axis]);
        shape[axis] = batch[axis];
    }
    return s.transpose(s.reshape(id, {1, staticCount(batch), matrix[0], matrix[1]}),
                       transposes ? Ints{0, 1, 3, 2} : Ints{0, 1, 2, 3});
}

ValueId plainProduct(Speller& s)
{
    const Shape result = s.resultShape();
    const Shape batch(result.begin(), result.end() - 2);
    // The transpose of a product is the product of the transposes, the other way round.
    const bool swaps = isStoredIn(s.graph(), s.input());
    const std::array transposes{(s.old().attributes.integer("adj_x") != 0) != swaps,
                                (s.old().attributes.integer("adj_y") != 0) != swaps};
    const std::size_t first = swaps ? 1 : 0;
    ValueId left = matricesOf(s, s.input(first), batch, transposes.at(first), false);
    const ValueId right = matricesOf(s, s.input(1 - first), batch, transposes.at(1 - first), true);
    const Shape rows = s.shape(left);
    if (s.shape(right).size() == 2)
        left = s.reshape(left, {rows[1] * rows[2], rows[3]});
    const ValueId product = s.again({left, right}, {{"adj_x", false}, {"adj_y", false}});
    return swaps ? s.transpose(s.reshape(product, {rows[1], rows[2], s.shape(right).back()}), {0, 2, 1}) : product;
}

Outcome matchProduct(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.inputs.size() != 2 || node.inputs[1] == noValue ||
        (isStoredIn(graph, node.inputs[0]) && isStoredIn(graph, node.inputs[1])))
        return NoMatch{};
    const Shape& left = graph.shape(node.inputs[0]);
    const Shape& right = graph.shape(node.inputs[1]);
    if (std::min(left.size(), right.size()) < 2 ||
        graph.type(graph.output(id)).rank() != std::max(left.size(), right.size()) ||
        graph.value(node.inputs[1]).quantization.isPerAxis())
        return NoMatch{};
    const bool isPlain = left.size() == right.size() && left.size() <= 4 &&
                         std::equal(left.begin(), left.end() - 2, right.begin()) &&
                         node.attributes.integer("adj_x") == 0 && node.attributes.integer("adj_y") == 0 &&
                         !isStoredIn(graph, node.inputs[0]);
    if (isPlain)
        return NoMatch{};
    if (!hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    return spelled({id}, "BATCH_MATMUL of plain matrices", plainProduct);
}

} // namespace

Rule lowerMatmul()
{
    return lowering("lower-matmul", "Make a matrix product plain",
                    "FULLY_CONNECTED and BATCH_MATMUL get plain rows, with any constant on the right.",
                    Fidelity::Rounding, "FULLY_CONNECTED BATCH_MATMUL", [](const Graph& graph, NodeId id) {
                        return graph.node(id).kind == Kind::FullyConnected ? matchLayer(graph, id)
                                                                           : matchProduct(graph, id);
                    });
}

} // namespace graft::rules
