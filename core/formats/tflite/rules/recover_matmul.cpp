// FULLY_CONNECTED(x, y), where y is computed  =>  BATCH_MATMUL(x, y, adj_y)
// FULLY_CONNECTED(x, TRANSPOSE(y))            =>  BATCH_MATMUL(x, y)
// XNNPACK takes the second form, and leaves the first to a builtin kernel that is several times slower.

#include "core/formats/tflite/rules/speller.h"
#include "core/rewrite/transposes/plan.h"

namespace graft::rules {
namespace {

/// As weights behind a FAKE_QUANT do. Those are a layer's, and the quantizer must find them there.
bool comesFromWeights(const Graph& graph, ValueId id)
{
    constexpr int farthest = 8;
    for (int steps = 0; steps < farthest && graph.has(id); ++steps) {
        const Node* producer = graph.sharedNode(graph.producer(id)).get();
        if (!producer || producer->inputs.empty())
            return graph.value(id).data.has_value();
        id = producer->inputs.front();
    }
    return false;
}

bool isReadAsRows(const Graph& graph, ValueId id)
{
    return !graph.isPinned(id) && std::ranges::all_of(graph.readers(id), [&](NodeId reader) {
        const auto op = graph.fusedOp(reader);
        return op && op->operands.front() == id && std::ranges::count(op->origin->inputs, id) == 1 &&
               (op->kind == Kind::Reshape || (op->kind == Kind::FullyConnected && !op->params.keepDims));
    });
}

Outcome matchRecoverMatmul(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    const bool isForXnnpack = settings.target.empty() || settings.target == "cpu";
    const auto layer = isForXnnpack && isTflite(graph) ? graph.op(id) : std::nullopt;
    if (!layer || layer->operands[2] != noValue || !hasStaticShapes(graph, id))
        return NoMatch{};
    const ValueId rows = layer->operands[0];
    const ValueId columns = layer->operands[1];
    Shape shape = graph.shape(rows);
    if (graph.type(rows).dtype != DType::Float32 || graph.type(columns).dtype != DType::Float32 ||
        graph.type(columns).rank() != 2 || shape.size() < 2 || shape.size() > 4 ||
        shape.back() != graph.shape(columns).back() || comesFromWeights(graph, columns))
        return NoMatch{};
    shape.back() = graph.shape(columns).front();
    const ValueId result = graph.output(id);
    const bool keepsShape = shape == graph.shape(result);
    if (!keepsShape && !isReadAsRows(graph, result))
        return Declined{"its result would need a reshape"};

    std::vector<NodeId> nodes = keepsShape ? std::vector<NodeId>() : graph.readers(result);
    const bool isTransposed = permutationOf(graph, graph.producer(columns)) == Ints{1, 0};
    if (isTransposed)
        nodes.push_back(graph.producer(columns));
    const ValueId right = isTransposed ? graph.node(nodes.back()).inputs.front() : columns;
    nodes.push_back(id);
    return Match{nodes, "FULLY_CONNECTED → BATCH_MATMUL", [=](Rewriter& edit) {
                     Speller s(edit, id);
                     const ValueId product = s.last("BATCH_MATMUL", {rows, right}, {{"adj_y", !isTransposed}});
                     keepsShape ? s.finish(product) : edit.replaceReads(result, product);
                 }};
}

} // namespace

Rule recoverMatmul()
{
    return {.name = "recover-matmul",
            .title = "Recover a matrix product",
            .family = RuleFamily::Layers,
            .description = "A FULLY_CONNECTED whose weights are computed becomes a BATCH_MATMUL, which XNNPACK runs.",
            .fidelity = Fidelity::Rounding,
            .stage = RuleStage::Lower,
            .roots = {Kind::FullyConnected},
            .matchWith = matchRecoverMatmul};
}

} // namespace graft::rules
