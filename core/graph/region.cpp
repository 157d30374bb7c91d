#include "core/graph/region.h"

#include "core/graph/constant.h"
#include "core/graph/edit.h"
#include "core/graph/lists.h"

namespace graft {
namespace {

/// Gathers nodes so that each follows the members that it reads from, in time that depends on the region alone.
std::vector<NodeId> closeAndSort(const Graph& graph, const std::vector<NodeId>& nodes)
{
    const std::unordered_set<NodeId> members(nodes.begin(), nodes.end());
    std::unordered_set<NodeId> seen;
    std::vector<NodeId> sorted;
    std::vector<std::pair<NodeId, std::size_t>> stack;
    for (const NodeId start : nodes) {
        if (graph.has(start) && seen.insert(start).second)
            stack.emplace_back(start, 0);
        while (!stack.empty()) {
            auto& [id, slot] = stack.back();
            if (slot == graph.node(id).inputs.size()) {
                sorted.push_back(id);
                stack.pop_back();
                continue;
            }
            const NodeId producer = graph.producer(graph.node(id).inputs[slot++]);
            if (producer != noNode && (members.contains(producer) || unpacksWeights(graph, producer)) &&
                seen.insert(producer).second)
                stack.emplace_back(producer, 0);
        }
    }
    return sorted;
}

/// Control edges come from outside the region, and change no result.
template <typename Part>
std::shared_ptr<const Part> withoutControls(const std::shared_ptr<const Part>& part)
{
    if (part->controls.empty())
        return part;
    auto copy = std::make_shared<Part>(*part);
    copy->controls.clear();
    return copy;
}

} // namespace

Graph extractRegion(const Graph& graph, const std::vector<NodeId>& nodes)
{
    Edit edit{Graph(graph.dialect(), graph.name())};
    const Graph& region = edit.graph();
    const auto adopt = [&](ValueId id) {
        if (id == noValue || region.has(id))
            return false;
        edit.adopt(id, withoutControls(graph.sharedValue(id)));
        for (const ValueId companion : graph.value(id).companions) {
            if (companion != noValue && !region.has(companion))
                edit.adopt(companion, graph.sharedValue(companion));
        }
        return true;
    };

    std::vector<ValueId> inputs;
    for (const NodeId id : closeAndSort(graph, nodes)) {
        const Node& node = graph.node(id);
        for (const ValueId input : node.inputs) {
            if (adopt(input) && !graph.value(input).isConstant())
                inputs.push_back(input);
        }
        std::ranges::for_each(node.outputs, adopt);
        std::ranges::for_each(node.intermediates, adopt);
        edit.adopt(id, withoutControls(graph.sharedNode(id)));
    }

    std::vector<ValueId> outputs;
    for (const NodeId id : region.order()) {
        for (const ValueId output : region.node(id).outputs) {
            const bool isUsedOutside =
                graph.isPinned(output) || graph.readers(output).size() > region.readers(output).size();
            if (isUsedOutside && (!unpacksWeights(graph, id) || contains(nodes, id)))
                outputs.push_back(output);
        }
    }
    edit.setInterface(std::move(inputs), std::move(outputs));
    return std::move(edit).assembled();
}

Graph compacted(const Graph& region)
{
    const std::vector<ValueId> ids = region.values();
    const auto renumbered = [&](std::vector<ValueId> list) {
        for (ValueId& id : list)
            id = id == noValue
                     ? id
                     : idAt<ValueId>(static_cast<std::size_t>(std::ranges::lower_bound(ids, id) - ids.begin()));
        return list;
    };
    Edit edit{Graph(region.dialect(), region.name())};
    for (std::size_t index = 0; index < ids.size(); ++index) {
        Value value = region.value(ids[index]);
        // A tensor without a name is known by its id.
        value.name = labelOf(region, ids[index]);
        for (auto* list : {&value.companions, &value.controls})
            *list = renumbered(std::move(*list));
        edit.adopt(idAt<ValueId>(index), std::make_shared<const Value>(std::move(value)));
    }
    for (const NodeId id : region.order()) {
        Node node = region.node(id);
        for (auto* list : {&node.inputs, &node.outputs, &node.intermediates, &node.controls})
            *list = renumbered(std::move(*list));
        edit.addNode(std::move(node));
    }
    edit.setInterface(renumbered(region.inputs()), renumbered(region.outputs()));
    return std::move(edit).assembled();
}

} // namespace graft
