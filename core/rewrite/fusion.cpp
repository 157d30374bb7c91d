#include "core/rewrite/fusion.h"

#include <fmt/format.h>

namespace graft {

std::optional<Fusion> fusionInto(const Graph& graph, ValueId id, NodeId reader, const Bounds& bounds)
{
    const NodeId producer = graph.producer(id);
    const auto op = graph.fusedOp(producer);
    if (!op || !graph.dialect().appliesActivation(graph, producer))
        return std::nullopt;
    const std::string& name = graph.node(producer).op;
    const ReluForm* existing = reluOfActivation(op->activation);
    const auto both = existing ? combined(existing->bounds, bounds) : bounds;
    const ReluForm* relu = both ? reluWithBounds(*both, graph.value(id)) : nullptr;

    Fusion fusion{*op};
    if (op->activation == Activation::Other)
        fusion.obstacle = fmt::format("{} already has an activation of another kind", name);
    else if (!relu || !relu->fused)
        fusion.obstacle = existing
                              ? fmt::format("with the {} in {}, it makes no fused activation", existing->name, name)
                              : "this activation has no fused form";
    else if (graph.soleReader(id) != reader)
        fusion.obstacle = fmt::format("something else uses the result of {}", name);
    else
        fusion.op.activation = *relu->fused;
    return fusion;
}

} // namespace graft
