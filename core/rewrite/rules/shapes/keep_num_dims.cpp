// RESHAPE(FULLY_CONNECTED([A,B,I]), [A,B,O])  =>  FULLY_CONNECTED([A,B,I], keep_num_dims)

#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

Outcome matchKeepNumDims(const Graph& graph, NodeId id)
{
    const ValueId flat = graph.op(id) ? reshapedFrom(graph, graph.output(id)) : noValue;
    auto layer = graph.isProducedBy(flat, Kind::FullyConnected) ? graph.fusedOp(graph.producer(flat)) : std::nullopt;
    if (!layer || !graph.dialect().traits().keepsLeadingDims || graph.type(layer->operands[1]).rank() != 2)
        return NoMatch{};
    const ValueId result = graph.output(id);
    const Shape& weights = graph.shape(layer->operands[1]);
    const auto restores = [&](ValueId input) {
        Shape shape = input == noValue ? Shape{} : graph.shape(input);
        return shape.size() > 2 && weights[1] > 0 && std::exchange(shape.back(), weights[0]) == weights[1] &&
               shape == graph.shape(result) && isReshapeTarget(graph.type(result));
    };

    std::vector nodes{graph.producer(flat), id};
    ValueId& input = layer->operands.front();
    if (const ValueId unflattened = reshapedFrom(graph, input); !restores(input) && restores(unflattened)) {
        nodes.insert(nodes.begin(), graph.producer(input));
        input = unflattened;
    }
    if (!restores(input))
        return NoMatch{};
    if (graph.soleReader(flat) != id)
        return Declined{"something else uses the flat result"};
    layer->params.keepDims = true;
    return Match{
        nodes, "RESHAPE into FULLY_CONNECTED",
        [producer = graph.producer(flat), op = *layer, result](Edit& edit) { edit.modify(producer, op, {result}); }};
}

} // namespace

Rule keepNumDims()
{
    return {.name = "keep-num-dims",
            .title = "Keep a layer's leading sizes",
            .family = RuleFamily::Shapes,
            .description =
                "A RESHAPE that restores the leading dimensions after FULLY_CONNECTED becomes its keep_num_dims.",
            .roots = reshapeKinds,
            .match = matchKeepNumDims};
}

} // namespace graft::rules
