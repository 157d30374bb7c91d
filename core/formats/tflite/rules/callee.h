#pragma once

#include "core/formats/tflite/rules/speller.h"
#include "core/graph/validate.h"

namespace graft::rules {

/// The subgraph that an option of a node names, if its ops can be copied to where the node is. Null otherwise.
inline std::shared_ptr<const Graph> calleeOf(const Model& model, std::size_t caller, const Node& node,
                                             std::string_view option)
{
    const auto index = static_cast<std::size_t>(node.attributes.integer(option, -1));
    if (index >= model.graphs.size() || index == caller || findDefect(model.graph(index)) ||
        contains(node.inputs, noValue) || contains(node.outputs, noValue))
        return nullptr;
    const Graph& callee = model.graph(index);
    // Copies would each have their own state, and a ring of calls would never end.
    const auto isShared = [&](ValueId id) {
        return callee.value(id).storage == Storage::Variable || !callee.value(id).companions.empty();
    };
    const auto isOdd = [&](NodeId id) {
        return contains(callee.node(id).outputs, noValue) ||
               contains(callee.dialect().calledGraphs(callee.node(id)), static_cast<std::int64_t>(index));
    };
    const bool fits = callee.inputs().size() == node.inputs.size() && std::ranges::none_of(callee.values(), isShared) &&
                      std::ranges::none_of(callee.order(), isOdd);
    return fits ? model.graphs[index] : nullptr;
}

/// Writes the ops of the callee so many times, each on the results of the last, in the place of a node.
inline void inlineCall(Rewriter& edit, NodeId id, const Graph& callee, std::int64_t times = 1)
{
    Speller s(edit, id);
    std::vector<ValueId> tensors = s.old().inputs;
    while (times-- > 0)
        tensors = s.call(callee, tensors);
    for (std::size_t slot = 0; slot < s.old().outputs.size(); ++slot) {
        // Another result may be the same tensor, which takes the name of this one.
        const ValueId tensor = tensors.at(slot);
        const bool isRenamed =
            edit.graph().isPinned(s.old().outputs[slot]) && Edit::canMerge(edit.graph(), s.old().outputs[slot], tensor);
        edit.bypass(s.old().outputs[slot], tensor);
        if (isRenamed)
            std::ranges::replace(tensors, tensor, s.old().outputs[slot]);
    }
}

} // namespace graft::rules
