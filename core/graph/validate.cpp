#include "core/graph/validate.h"

#include <fmt/format.h>

namespace graft {

std::optional<std::string> findDefect(const Graph& graph)
{
    std::vector<bool> available(graph.valueLimit());
    for (const ValueId id : graph.inputs())
        available[indexOf(id)] = true;
    const auto isReady = [&](ValueId id) {
        return graph.has(id) &&
               (available[indexOf(id)] || graph.value(id).data.has_value() ||
                graph.value(id).storage == Storage::Variable || graph.value(id).storage == Storage::Carried);
    };

    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        for (const ValueId input : node.inputs) {
            // Ops with state may keep it in a tensor that nothing else writes.
            const bool isScratch = node.kind == Kind::Opaque && graph.has(input) && graph.producer(input) == noNode;
            if (input != noValue && !isReady(input) && !isScratch)
                return fmt::format("{} reads '{}' before anything writes it", node.op, labelOf(graph, input));
        }
        if (const auto late = std::ranges::find_if_not(node.controls, isReady); late != node.controls.end())
            return fmt::format("{} waits for '{}', which comes after it", node.op, labelOf(graph, *late));
        for (const ValueId output : node.outputs) {
            if (output == noValue)
                continue;
            if (!graph.has(output) || available[indexOf(output)] || graph.value(output).isConstant())
                return fmt::format("{} writes '{}', which already has a value", node.op, labelOf(graph, output));
            available[indexOf(output)] = true;
        }
    }
    for (const ValueId id : graph.outputs()) {
        if (!isReady(id))
            return fmt::format("nothing writes the output '{}'", labelOf(graph, id));
    }
    return std::nullopt;
}

} // namespace graft
