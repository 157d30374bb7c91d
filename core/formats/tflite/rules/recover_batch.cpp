// PACK(FULLY_CONNECTED(part 0 of x, w), FULLY_CONNECTED(part 1 of x, w), …)  =>  FULLY_CONNECTED(x, w)
// The same, where each w is the matching part of y, or its transpose         =>  BATCH_MATMUL(x, y)

#include "core/formats/tflite/rules/speller.h"
#include "core/rewrite/transposes/plan.h"

namespace graft::rules {
namespace {

/// The elements of `whole`, in order, from `offset` on.
struct Piece {
    ValueId whole = noValue;
    std::int64_t offset = 0;
};

std::optional<Piece> pieceOf(const Graph& graph, ValueId id, std::vector<NodeId>& nodes)
{
    id = beforeReshapes(graph, id, nodes);
    const NodeId producer = graph.producer(id);
    const auto op = graph.op(producer);
    const bool isSplit = op && (op->kind == Kind::Split || op->origin->op == "UNPACK");
    if (!op || (!isSplit && op->kind != Kind::Slice) || !graph.type(op->operands.front()).isStatic() ||
        !graph.type(id).isStatic() || !sameEncoding(graph.value(op->operands.front()), graph.value(id)))
        return std::nullopt;
    const Shape& whole = graph.shape(op->operands.front());
    const std::int64_t size = staticCount(graph.shape(id));
    Piece piece{op->operands.front()};
    nodes.push_back(producer);
    if (isSplit) {
        const auto axis = axisOf(
            op->kind == Kind::Split ? op->params.axes.front() : op->origin->attributes.integer("axis"), whole.size());
        const auto& parts = op->origin->outputs;
        piece.offset = size * (std::ranges::find(parts, id) - parts.begin());
        return axis && aroundAxis(whole, *axis).front() == 1 && size * std::ssize(parts) == staticCount(whole)
                   ? std::optional(piece)
                   : std::nullopt;
    }
    // After the first axis of which it takes several, it must take all.
    const Shape& part = graph.shape(id);
    const auto first = std::ranges::find_if(part, [](std::int64_t count) { return count != 1; });
    if (part.size() != whole.size() ||
        (first != part.end() && !std::equal(first + 1, part.end(), whole.begin() + (first + 1 - part.begin()))))
        return std::nullopt;
    for (std::size_t axis = 0; axis < whole.size(); ++axis)
        piece.offset = piece.offset * whole[axis] + op->params.begin[axis];
    return piece;
}

/// The tensor that these are all the pieces of, in order; or `noValue`.
ValueId wholeOf(const Graph& graph, const std::vector<ValueId>& pieces, std::vector<NodeId>& nodes)
{
    const std::int64_t size = staticCount(graph.shape(pieces.front()));
    Piece expected;
    for (const ValueId id : pieces) {
        const auto piece = pieceOf(graph, id, nodes);
        if (!piece || piece->offset != expected.offset || (id != pieces.front() && piece->whole != expected.whole) ||
            graph.shape(id) != graph.shape(pieces.front()))
            return noValue;
        expected = {piece->whole, piece->offset + size};
    }
    return expected.offset == staticCount(graph.shape(expected.whole)) ? expected.whole : noValue;
}

struct UnrolledLayers {
    Op first;
    std::vector<ValueId> inputs;
    std::vector<ValueId> weights;
    std::vector<NodeId> nodes;
};

/// Empty unless each part is the result of a layer that differs from the others in its input and weights alone.
std::optional<UnrolledLayers> layersBehind(const Graph& graph, const std::vector<ValueId>& parts, ValueId result)
{
    UnrolledLayers found;
    for (const ValueId part : parts) {
        const ValueId product = beforeReshapes(graph, part, found.nodes);
        const auto layer =
            graph.isProducedBy(product, Kind::FullyConnected) ? graph.fusedOp(graph.producer(product)) : std::nullopt;
        if (!layer || graph.soleReader(product) == noNode || graph.soleReader(part) == noNode ||
            !sameEncoding(graph.value(product), graph.value(result)) || graph.type(layer->operands[1]).rank() != 2 ||
            !hasStaticShapes(graph, graph.producer(product)))
            return std::nullopt;
        if (found.inputs.empty())
            found.first = *layer;
        if (layer->operands[2] != found.first.operands[2] || layer->activation != found.first.activation)
            return std::nullopt;
        found.inputs.push_back(layer->operands[0]);
        found.weights.push_back(layer->operands[1]);
        found.nodes.push_back(graph.producer(product));
    }
    return found;
}

Outcome matchRecoverBatch(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    std::vector<NodeId> passed;
    const bool isLikely = node.inputs.size() > 1 &&
                          graph.isProducedBy(beforeReshapes(graph, node.inputs.front(), passed), Kind::FullyConnected);
    const auto join = isLikely && isTflite(graph) ? graph.op(id) : std::nullopt;
    if (!join || !hasStaticShapes(graph, id) ||
        aroundAxis(graph.shape(graph.output(id)), static_cast<std::size_t>(join->params.axes.front())).front() != 1)
        return NoMatch{};
    auto layers = layersBehind(graph, join->operands, graph.output(id));
    const ValueId input = layers ? wholeOf(graph, layers->inputs, layers->nodes) : noValue;
    if (input == noValue)
        return NoMatch{};
    auto& [first, inputs, weights, nodes] = *layers;
    const std::int64_t count = std::ssize(inputs);
    const Shape matrix = graph.shape(weights.front());
    const std::int64_t rows = staticCount(graph.shape(inputs.front())) / matrix[1];
    const auto finished = [&, nodes = &nodes](std::string_view op, std::function<ValueId(Speller&)> spell) {
        sortUnique(*nodes);
        nodes->push_back(id);
        return spelled(*nodes, fmt::format("{} × FULLY_CONNECTED → {}", count, op), std::move(spell));
    };
    if (std::ranges::count(weights, weights.front()) == count)
        return finished("one", [=, layer = first](Speller& s) {
            const bool keepsDims = s.shape(input).back() == matrix[1];
            Attributes options = layer.origin->attributes;
            options.set("keep_num_dims", keepsDims && s.shape(input).size() > 2);
            return s.last(
                "FULLY_CONNECTED",
                {keepsDims ? input : s.reshape(input, {count * rows, matrix[1]}), layer.operands[1], layer.operands[2]},
                options);
        });

    const auto isTransposed = [&](ValueId each) { return permutationOf(graph, graph.producer(each)) == Ints{1, 0}; };
    const bool areTransposed = std::ranges::all_of(weights, isTransposed);
    for (ValueId& each : areTransposed ? std::span(weights) : std::span<ValueId>()) {
        nodes.push_back(graph.producer(each));
        each = graph.node(nodes.back()).inputs.front();
    }
    const ValueId other = wholeOf(graph, weights, nodes);
    if (other == noValue || first.operands[2] != noValue || first.activation != Activation::None ||
        isHybrid(graph, graph.producer(first.origin->outputs.front())))
        return NoMatch{};
    return finished("BATCH_MATMUL", [=, right = graph.shape(weights.front())](Speller& s) {
        return s.last("BATCH_MATMUL",
                      {s.reshape(input, {count, rows, matrix[1]}), s.reshape(other, {count, right[0], right[1]})},
                      {{"adj_y", !areTransposed}});
    });
}

} // namespace

Rule recoverBatch()
{
    return {.name = "recover-batch",
            .title = "Join matrix products",
            .family = RuleFamily::Layers,
            .description =
                "A matrix product for each part of a tensor, with the results joined again, becomes one product.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Pack, Kind::Concat},
            .match = matchRecoverBatch};
}

} // namespace graft::rules
