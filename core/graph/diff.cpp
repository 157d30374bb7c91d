#include "core/graph/diff.h"

#include "core/graph/constant.h"
#include "core/graph/print.h"

#include <fmt/format.h>

#include <unordered_map>

namespace graft {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

void describeTensor(Fields& fields, const Graph& graph, const std::string& role, ValueId id)
{
    fields.emplace_back(role, labelOf(graph, id));
    if (!graph.has(id))
        return;
    const ValueId weights = storedWeights(graph, id);
    const Value& value = graph.value(weights == noValue ? id : weights);
    fields.emplace_back(role + " type", typeText(value.declaredType()));
    if (!value.quantization.empty())
        fields.emplace_back(role + " quantization", quantizationText(value.quantization));
    if (const auto numbers = constantText(graph, id, 8))
        fields.emplace_back(role + " value", *numbers);
}

Fields describe(const Graph& graph, NodeId id)
{
    if (!graph.has(id))
        return {};
    const Node& node = graph.node(id);
    Fields fields{{"op", node.op}};
    for (const Attributes& attributes : {node.attributes, node.native ? node.native->describe() : Attributes{}}) {
        for (const auto& [name, value] : attributes.entries())
            fields.emplace_back(name, attributeText(value));
    }
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
        describeTensor(fields, graph, inputRole(graph, node, slot), node.inputs[slot]);
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
        describeTensor(fields, graph, outputRole(node, slot), node.outputs[slot]);
    for (std::size_t slot = 0; slot < node.controls.size(); ++slot)
        fields.emplace_back(fmt::format("control {}", slot), labelOf(graph, node.controls[slot]));
    return fields;
}

std::vector<FieldChange> changedFields(const Graph& before, const Graph& after, NodeId id)
{
    std::vector<FieldChange> changes;
    std::unordered_map<std::string, std::size_t> rows;
    for (auto& [field, text] : describe(before, id)) {
        rows.emplace(field, changes.size());
        changes.push_back({field, std::move(text), {}});
    }
    for (auto& [field, text] : describe(after, id)) {
        if (const auto row = rows.find(field); row != rows.end())
            changes[row->second].after = std::move(text);
        else
            changes.push_back({field, {}, std::move(text)});
    }
    std::erase_if(changes, [](const FieldChange& change) { return change.before == change.after; });
    return changes;
}

bool isUntouched(const Graph& before, const Graph& after, NodeId id)
{
    const auto isSame = [&](ValueId value) {
        return before.sharedValue(value) == after.sharedValue(value) &&
               storedWeights(before, value) == storedWeights(after, value);
    };
    return before.sharedNode(id) == after.sharedNode(id) && std::ranges::all_of(before.node(id).inputs, isSame) &&
           std::ranges::all_of(before.node(id).outputs, isSame);
}

void diffGraph(std::vector<NodeChange>& changes, std::size_t index, const Graph& before, const Graph& after)
{
    // Walks both orders together, so that what was added stands beside what it replaced.
    auto next = after.order().begin();
    const auto addUntilCommon = [&] {
        for (; next != after.order().end() && !before.has(*next); ++next)
            changes.push_back({ChangeKind::Added, index, *next, changedFields(before, after, *next)});
    };
    for (const NodeId id : before.order()) {
        if (!after.has(id)) {
            changes.push_back({ChangeKind::Removed, index, id, changedFields(before, after, id)});
            continue;
        }
        addUntilCommon();
        ++next;
        if (isUntouched(before, after, id))
            continue;
        if (auto fields = changedFields(before, after, id); !fields.empty())
            changes.push_back({ChangeKind::Changed, index, id, std::move(fields)});
    }
    addUntilCommon();
}

} // namespace

std::vector<NodeChange> diff(const Model& before, const Model& after)
{
    std::vector<NodeChange> changes;
    for (std::size_t index = 0; index < std::min(before.graphs.size(), after.graphs.size()); ++index) {
        if (before.graphs[index] != after.graphs[index])
            diffGraph(changes, index, before.graph(index), after.graph(index));
    }
    return changes;
}

} // namespace graft
