// QUANTIZE(DEQUANTIZE(x)) or QUANTIZE(QUANTIZE(x))  =>  QUANTIZE(x)
// DEQUANTIZE(QUANTIZE(x))                           =>  x if it is float, and otherwise DEQUANTIZE(x)

#include "core/graph/lists.h"
#include "core/rewrite/patterns.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

bool convertsDirectly(const Value& from, const Value& to)
{
    using enum DType;
    if (from.type.dtype == Float32 || to.type.dtype == Float32)
        return true;
    const auto isUsual = [](const Value& value) {
        return contains(std::array{Int8, UInt8, Int16}, value.type.dtype) && value.quantization.scales.size() == 1;
    };
    return isUsual(from) && isUsual(to) && !(from.type.dtype == Int16 && to.type.dtype == UInt8);
}

Outcome matchMergeQuantization(const Graph& graph, NodeId id)
{
    auto outer = graph.op(id);
    const NodeId innerId = outer ? graph.producer(outer->operands.front()) : noNode;
    const auto inner = graph.op(innerId);
    if (!inner || (inner->kind != Kind::Quantize && inner->kind != Kind::Dequantize) || unpacksWeights(graph, innerId))
        return NoMatch{};
    const ValueId source = inner->operands.front();
    const ValueId result = graph.output(id);
    const std::vector nodes{innerId, id};
    if (sameEncoding(graph.value(source), graph.value(result))) {
        // Through float and back is exact, and has a rule of its own.
        if (inner->kind == Kind::Dequantize ||
            (!Edit::canMerge(graph, result, source) && !isReshapeTarget(graph.type(result))))
            return NoMatch{};
        return Match{nodes, opNames(graph, nodes) + " go", [=](Rewriter& edit) { edit.bypass(result, source); }};
    }
    if (!convertsDirectly(graph.value(source), graph.value(result)))
        return Declined{fmt::format("QUANTIZE has no kernel from this {} to this {}", nameOf(graph.type(source).dtype),
                                    nameOf(graph.type(result).dtype))};
    outer->operands = {source};
    return Match{nodes, opNames(graph, nodes) + " → " + graph.node(id).op,
                 [id, op = *outer](Edit& edit) { edit.modify(id, op); }};
}

} // namespace

Rule mergeQuantization()
{
    return {.name = "merge-quantization",
            .title = "Merge quantization steps",
            .family = RuleFamily::Quantization,
            .description = "Two quantization steps in a row become one, or none. The result rounds differently.",
            .fidelity = Fidelity::Lossy,
            .isDefault = false,
            .roots = {Kind::Quantize, Kind::Dequantize},
            .match = matchMergeQuantization};
}

} // namespace graft::rules
