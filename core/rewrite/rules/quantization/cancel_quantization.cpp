// QUANTIZE(DEQUANTIZE(x)) to the type, scale and zero point of x  =>  x

#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

Outcome matchCancelQuantization(const Graph& graph, NodeId id)
{
    const auto quantize = graph.op(id);
    const auto dequantize = quantize ? graph.producerOp(quantize->operands.front(), Kind::Dequantize) : std::nullopt;
    if (!dequantize || isFloat(graph.type(dequantize->operands.front()).dtype))
        return NoMatch{};
    const ValueId source = dequantize->operands.front();
    const ValueId result = graph.output(id);
    if (!sameEncoding(graph.value(source), graph.value(result)))
        return Declined{"the type, scale or zero point differs, which merge-quantization accepts"};
    if (!Edit::canMerge(graph, result, source) && !isReshapeTarget(graph.type(result)))
        return NoMatch{};
    return Match{{graph.producer(quantize->operands.front()), id}, "DEQUANTIZE, QUANTIZE cancel", [=](Rewriter& edit) {
                     edit.bypass(result, source);
                 }};
}

} // namespace

Rule cancelQuantization()
{
    return {.name = "cancel-quantization",
            .title = "Cancel a round trip to float",
            .family = RuleFamily::Quantization,
            .description = "A DEQUANTIZE and a QUANTIZE back to the same parameters both go.",
            .roots = {Kind::Quantize},
            .match = matchCancelQuantization};
}

} // namespace graft::rules
