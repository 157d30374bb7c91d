// STABLEHLO_COMPOSITE(x)  =>  the ops of its decomposition

#include "core/formats/tflite/rules/callee.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/graph/print.h"
#include <map>

namespace graft::rules {
namespace {

std::map<NodeId, Outcome> matchComposites(const Model& model, std::size_t index, const RuleSettings& /*settings*/)
{
    std::map<NodeId, Outcome> matches;
    for (const NodeId id : model.graph(index).order()) {
        const Node& node = model.graph(index).node(id);
        if (node.op != "STABLEHLO_COMPOSITE")
            continue;
        const auto callee = calleeOf(model, index, node, "decomposition_subgraph_index");
        if (!callee || callee->outputs().size() != node.outputs.size())
            matches[id] = Declined{"its decomposition has state, or does not fit it"};
        else
            matches[id] = Match{
                {id},
                fmt::format("{} → {}", node.attributes.text("name"), countText(std::ssize(callee->order()), "op")),
                [=](Rewriter& edit) { inlineCall(edit, id, *callee); }};
    }
    return matches;
}

} // namespace

Rule inlineComposite()
{
    return lowering("inline-composite", "Inline a composite",
                    "A STABLEHLO_COMPOSITE becomes the ops of its decomposition.", matchComposites);
}

} // namespace graft::rules
