// An op whose results nothing uses goes, and so does all that only fed it. Ops that may have state stay.

#include "core/rewrite/rule.h"

namespace graft::rules {
namespace {

Outcome matchRemoveDeadOps(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.outputs.empty() || std::ranges::any_of(node.outputs, [&](ValueId output) { return graph.isUsed(output); }))
        return NoMatch{};
    if (node.kind == Kind::Opaque)
        return Declined{"nothing uses the result of " + node.op + ", but it may have state or effects"};
    return Match{{id}, "nothing uses " + node.op, [=](Edit& edit) { edit.remove(id); }};
}

} // namespace

Rule removeDeadOps()
{
    return {.name = "remove-dead-ops",
            .title = "Remove unused ops",
            .family = RuleFamily::Cleanup,
            .description = "An op whose results nothing uses goes, unless it may have state.",
            .match = matchRemoveDeadOps};
}

} // namespace graft::rules
