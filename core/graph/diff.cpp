#include "core/graph/diff.h"

#include "core/graph/constant.h"
#include "core/graph/print.h"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

namespace graft {
namespace {

void describeTensor(Attributes& fields, const Graph& graph, const std::string& role, ValueId id, bool isNamed)
{
    if (isNamed || !graph.has(id))
        fields.add(role, labelOf(graph, id));
    if (!graph.has(id))
        return;
    const ValueId weights = storedWeights(graph, id);
    const Value& value = graph.value(weights == noValue ? id : weights);
    fields.add(role + " type", typeText(value.declaredType()));
    if (!value.quantization.empty())
        fields.add(role + " quantization", quantizationText(value.quantization));
    if (const auto numbers = constantText(graph, id, 8))
        fields.add(role + " value", *numbers);
}

ValueId tensorAt(const Graph& graph, NodeId id, std::vector<ValueId> Node::*list, std::size_t slot)
{
    return graph.has(id) && slot < (graph.node(id).*list).size() ? (graph.node(id).*list)[slot] : noValue;
}

std::string roleAt(const Graph& graph, const Node& node, std::vector<ValueId> Node::*list, std::size_t slot)
{
    if (list == &Node::controls)
        return fmt::format("control {}", slot);
    return list == &Node::inputs ? inputRole(graph, node, slot) : outputRole(node, slot);
}

Attributes describe(const Graph& graph, NodeId id, const Graph& other, Names names)
{
    if (!graph.has(id))
        return {};
    const Node& node = graph.node(id);
    Attributes fields{{"op", node.op}};
    for (const Attributes& attributes : {node.attributes, node.native ? node.native->describe() : Attributes{}}) {
        for (const auto& [name, value] : attributes.entries()) {
            if (names == Names::Matter || name != "_class")
                fields.add(name, value);
        }
    }
    for (const auto list : {&Node::inputs, &Node::outputs, &Node::controls}) {
        for (std::size_t slot = 0; slot < (node.*list).size(); ++slot) {
            const ValueId own = (node.*list)[slot];
            const ValueId theirs = tensorAt(other, id, list, slot);
            const bool isPaired =
                own == theirs || (storedWeights(graph, own) != noValue && storedWeights(other, theirs) != noValue);
            const std::string role = roleAt(graph, node, list, slot);
            describeTensor(fields, graph, role, own, names == Names::Matter || !isPaired);
            // Two different tensors may have one name.
            if (names == Names::Ignored && !isPaired && other.has(theirs) &&
                labelOf(graph, own) == labelOf(other, theirs))
                fields.add(role + " source", graph.producer(own) == noNode
                                                 ? "none"
                                                 : fmt::format("{} #{}", graph.node(graph.producer(own)).op,
                                                               indexOf(graph.producer(own))));
        }
    }
    return fields;
}

/// Adds a field for weights of one shape that hold other numbers.
void compareWeights(NodeChange& change, const Graph& before, const Graph& after, std::size_t slot)
{
    const auto& was = before.sharedValue(storedWeights(before, before.node(change.node).inputs[slot]));
    const auto& is = after.sharedValue(storedWeights(after, after.node(change.node).inputs[slot]));
    if (!was || !is || was->type.shape != is->type.shape || (was->data == is->data && sameEncoding(*was, *is)))
        return;
    const auto first = Constant::of(was);
    const auto second = Constant::of(is);
    double largest = 0;
    for (std::size_t index = 0; first && second && index < first->size(); ++index) {
        const double one = first->real(index);
        const double other = second->real(index);
        if (one != other && !(std::isnan(one) && std::isnan(other)))
            largest = std::max(largest, std::isnan(one - other) ? std::numeric_limits<double>::infinity()
                                                                : std::abs(one - other));
    }
    if (first && second && largest == 0)
        return;
    change.largestDifference = std::max(change.largestDifference, largest);
    change.fields.push_back({inputRole(after, after.node(change.node), slot) + " values", "",
                             first && second ? fmt::format("differ by up to {:.4g}", largest) : "differ"});
}

NodeChange changeOf(ChangeKind kind, std::size_t index, NodeId id, const Graph& before, const Graph& after, Names names)
{
    NodeChange change{kind, index, id,
                      changedAttributes(describe(before, id, after, names), describe(after, id, before, names))};
    // The ops that read unpacked weights report them.
    if (kind == ChangeKind::Changed &&
        !(unpacksWeights(before, id) && unpacksWeights(after, id) && !after.readers(after.output(id)).empty())) {
        for (std::size_t slot = 0; slot < std::min(before.node(id).inputs.size(), after.node(id).inputs.size()); ++slot)
            compareWeights(change, before, after, slot);
    }
    return change;
}

bool isUntouched(const Graph& before, const Graph& after, NodeId id)
{
    const auto isSame = [&](ValueId value) {
        return before.sharedValue(value) == after.sharedValue(value) &&
               before.sharedValue(storedWeights(before, value)) == after.sharedValue(storedWeights(after, value));
    };
    return before.sharedNode(id) == after.sharedNode(id) && std::ranges::all_of(before.node(id).inputs, isSame) &&
           std::ranges::all_of(before.node(id).outputs, isSame);
}

void diffGraph(std::vector<NodeChange>& changes, std::size_t index, const Graph& before, const Graph& after,
               Names names)
{
    // Walks both orders together, so that what was added stands beside what it replaced.
    auto next = after.order().begin();
    const auto addUntilCommon = [&] {
        for (; next != after.order().end() && !before.has(*next); ++next)
            changes.push_back(changeOf(ChangeKind::Added, index, *next, before, after, names));
    };
    for (const NodeId id : before.order()) {
        if (!after.has(id)) {
            changes.push_back(changeOf(ChangeKind::Removed, index, id, before, after, names));
            continue;
        }
        addUntilCommon();
        ++next;
        if (isUntouched(before, after, id))
            continue;
        if (NodeChange change = changeOf(ChangeKind::Changed, index, id, before, after, names); !change.fields.empty())
            changes.push_back(std::move(change));
    }
    addUntilCommon();
}

} // namespace

std::vector<FieldChange> changedAttributes(const Attributes& before, const Attributes& after)
{
    std::unordered_map<std::string_view, const Attributes::Value*> later;
    for (const auto& [name, value] : after.entries())
        later.emplace(name, &value);
    std::vector<FieldChange> changes;
    for (const auto& [name, value] : before.entries()) {
        const auto other = later.extract(name);
        if (other && *other.mapped() == value)
            continue;
        FieldChange change{name, attributeText(value), other ? attributeText(*other.mapped()) : ""};
        // Long lists and bytes may differ where their texts do not.
        if (other && change.before == change.after && !std::holds_alternative<double>(value))
            change.after += ", with other contents";
        if (change.before != change.after)
            changes.push_back(std::move(change));
    }
    for (const auto& [name, value] : after.entries()) {
        if (later.erase(name) > 0 && !attributeText(value).empty())
            changes.push_back({name, {}, attributeText(value)});
    }
    return changes;
}

std::vector<NodeChange> diff(const Model& before, const Model& after, Names names)
{
    std::vector<NodeChange> changes;
    for (std::size_t index = 0; index < std::min(before.graphs.size(), after.graphs.size()); ++index) {
        if (before.graphs[index] != after.graphs[index])
            diffGraph(changes, index, before.graph(index), after.graph(index), names);
    }
    return changes;
}

} // namespace graft
