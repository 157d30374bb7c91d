#include "core/formats/tflite/quantize/listed_ops.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/graph/print.h"

namespace graft::quantize {
namespace {

bool wasUint8(const Graph& original, const Graph& graph, NodeId id)
{
    const auto reads = [&](const Graph& owner, DType dtype) {
        return std::ranges::any_of(owner.node(id).inputs,
                                   [&](ValueId input) { return owner.has(input) && owner.type(input).dtype == dtype; });
    };
    return original.has(id) && graph.dialect().family(graph.node(id)) != Family::Quantization &&
           reads(original, DType::UInt8) && reads(graph, DType::Int8);
}

} // namespace

std::vector<OpReport> listedOps(const Model& original, const Model& floats, const Plan& plan, const Options& options)
{
    std::vector<OpReport> ops;
    for (std::size_t index = 0; index < floats.graphs.size(); ++index) {
        const Graph& graph = floats.graph(index);
        const auto& inFloat = plan.graphs[index].leftInFloat;
        for (const NodeId id : graph.order()) {
            const bool isWide = plan.wide[index].quantized.contains(id);
            const GraphPlan& part = (isWide ? plan.wide : plan.graphs)[index];
            const bool isQuantized = part.quantized.contains(id) && graph.node(id).kind != Kind::FakeQuant;
            if (!isQuantized && !inFloat.contains(id) && !wasUint8(original.graph(index), graph, id))
                continue;
            OpReport& op = ops.emplace_back(
                OpReport{index, id, graph.node(id).op, labelOf(graph, id), inFloat.contains(id) ? inFloat.at(id) : ""});
            op.isWide = isWide;
            const auto& results = graph.node(id).outputs;
            if (const auto result =
                    std::ranges::find_if(results, [&](ValueId each) { return isActivation(graph, each); });
                result != results.end())
                op.result = *result;
            if (const auto scale = part.scales.find(op.result); scale != part.scales.end())
                op.range = representedBy(scale->second, isWide ? DType::Int16 : options.activationType());
        }
    }
    return ops;
}

} // namespace graft::quantize
