#include "core/formats/onnx/conversion/infinities.h"

#include "core/formats/onnx/file/messages.h"
#include "core/graph/lists.h"

#include <cmath>

namespace graft::onnx {
namespace {

bool holdsInfinity(const std::optional<Constant>& constant)
{
    for (std::size_t index = 0; constant && index < constant->size(); ++index) {
        if (std::isinf(constant->stored(index)))
            return true;
    }
    return false;
}

} // namespace

std::unordered_set<ValueId> reachedByInfinity(const Graph& graph)
{
    static const auto absorbing = wordsOf("Softmax Exp Sigmoid Tanh Erf Relu Clip MaxPool Resize");
    std::unordered_set<ValueId> reached;
    const auto carries = [&](ValueId id) {
        return reached.contains(id) || holdsInfinity(Constant::of(graph.sharedValue(id)));
    };
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        if (graph.dialect().family(node) == Family::Layer || contains(absorbing, node.op))
            continue;
        const auto filler = node.op == "ConstantOfShape" ? tensorIn(node, "value") : std::nullopt;
        if (std::ranges::any_of(node.inputs, carries) ||
            (filler && holdsInfinity(Constant::of(std::make_shared<const Value>(*filler)))))
            std::ranges::copy_if(node.outputs, std::inserter(reached, reached.end()),
                                 [&](ValueId output) { return graph.type(output).dtype == DType::Float32; });
    }
    return reached;
}

ValueId withInfinitiesRestored(Draft& draft, ValueId id)
{
    constexpr float largest = std::numeric_limits<float>::max();
    for (const auto& [test, bound] : {std::pair("LESS_EQUAL", -largest), std::pair("GREATER_EQUAL", largest)}) {
        const ValueId isAtBound = draft.op(test, {id, draft.scalar(bound)}, {}, DType::Bool);
        id = draft.op("SELECT_V2", {isAtBound, draft.scalar(std::copysign(INFINITY, bound)), id}, {}, DType::Float32);
    }
    return id;
}

} // namespace graft::onnx
