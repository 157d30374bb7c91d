#include "core/notation/reading.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/order.h"
#include "core/graph/typed_attributes.h"

#include <set>

namespace graft::notation {
namespace {

/// Names each tensor that it is asked about with a letter of its own.
class Variables {
public:
    std::string operator()(ValueId id)
    {
        constexpr std::string_view letters = "xyzuvwabcd";
        const std::size_t count = m_names.size();
        return m_names
            .try_emplace(id, count < letters.size() ? std::string(1, letters[count]) : fmt::format("t{}", count))
            .first->second;
    }

    bool has(ValueId id) const { return m_names.contains(id); }

private:
    std::map<ValueId, std::string> m_names;
};

struct Reader {
    const Graph& graph;
    std::function<bool(NodeId)> isSpelledOut;
    std::function<std::string(ValueId)> nameOf;
    bool hasAllSettings = true;
    /// A larger constant goes by a name.
    std::size_t mostNumbers = 8;
    std::set<NodeId> visited;
    int partsLeft = 1000;

    Expression read(ValueId id, int depth = 0)
    {
        if (depth > deepestNesting || --partsLeft < 0)
            fail("these are too many ops for one expression");
        const auto constant = constantOf(graph, id);
        if (constant && constant->size() <= mostNumbers && constant->size() > 0)
            return {.form = Expression::Form::Numbers, .literal = literalOf(*constant)};
        const NodeId producer = graph.producer(id);
        if (constant || producer == noNode || graph.output(producer) != id || !isSpelledOut(producer))
            return {Expression::Form::Name, nameOf(id)};
        visited.insert(producer);
        const Node& node = graph.node(producer);
        Expression op{Expression::Form::Op, node.op};
        for (auto input = node.inputs.begin(); input != node.inputs.end() && *input != noValue; ++input)
            op.inputs.push_back(read(*input, depth + 1));
        for (const EditableAttribute& attribute : editableAttributes(graph, producer)) {
            const bool isList =
                std::holds_alternative<Ints>(*typedAttributesOf(graph.dialect(), node).find(attribute.name));
            if (attribute.name == activationSetting ? !graph.dialect().activationName(node).empty() : hasAllSettings)
                op.settings.push_back({attribute.name, isList ? "[" + attribute.text + "]" : attribute.text});
        }
        return op;
    }

    static Literal literalOf(const Constant& constant)
    {
        Literal literal{{}, constant.shape()};
        // The shortest digits that give the same float.
        for (std::size_t index = 0; index < constant.size(); ++index)
            literal.numbers.push_back(isFloat(constant.value().type.dtype) || !constant.value().quantization.empty()
                                          ? std::stod(fmt::format("{}", static_cast<float>(constant.real(index))))
                                          : constant.real(index));
        return literal;
    }

    Expression readAll(const std::vector<NodeId>& nodes)
    {
        const auto positions = positionsOf(graph);
        const NodeId last = std::ranges::max(nodes, {}, [&](NodeId id) { return positions[indexOf(id)]; });
        if (graph.node(last).outputs.empty())
            fail("{} has no result", graph.node(last).op);
        Expression whole = read(graph.output(last));
        if (!std::ranges::all_of(nodes, [&](NodeId id) { return visited.contains(id) || unpacksWeights(graph, id); }))
            fail("the ops must all lead to one result");
        return whole;
    }
};

/// The tensor that took the place of one that an edit did away with.
ValueId successorOf(const Graph& before, const Graph& after, ValueId tensor)
{
    for (const NodeId reader : before.readers(tensor)) {
        const auto& inputs = before.node(reader).inputs;
        if (after.has(reader))
            return after.node(reader).inputs.at(
                static_cast<std::size_t>(std::ranges::find(inputs, tensor) - inputs.begin()));
    }
    return tensor;
}

/// Adds the ops on the way from a tensor down to another. Whether there is a short way.
bool addWay(const Graph& graph, ValueId from, ValueId to, std::set<NodeId>& nodes, int depth = 0)
{
    constexpr int longest = 6;
    const NodeId producer = to == noValue || depth == longest ? noNode : graph.producer(to);
    const bool leads = producer != noNode && from != to &&
                       std::ranges::any_of(graph.node(producer).inputs,
                                           [&](ValueId input) { return addWay(graph, from, input, nodes, depth + 1); });
    if (leads)
        nodes.insert(producer);
    return leads || from == to;
}

} // namespace

Expression patternOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    return Reader{graph, [&](NodeId id) { return contains(nodes, id); }, Variables(), false}.readAll(nodes);
}

Expression expressionOf(const Graph& graph, const std::vector<NodeId>& nodes,
                        const std::function<std::string(ValueId)>& nameOf)
{
    return Reader{graph, [&](NodeId id) { return contains(nodes, id); }, nameOf}.readAll(nodes);
}

TypedRule ruleForEdit(const Graph& before, const Graph& after, ValueId tensor)
{
    const NodeId producer = before.producer(tensor);
    if (producer == noNode)
        fail("a rule needs an op to start from, and '{}' has none", labelOf(before, tensor));
    std::set<NodeId> spelled{producer};
    // An op that was put after another is known by its reader, or the rule would find its own work again.
    const bool isInsertion = after.has(tensor) && before.sharedNode(producer) == after.sharedNode(producer);
    if (isInsertion) {
        if (before.soleReader(tensor) == noNode)
            fail("a rule can only insert an op between two, and '{}' has another number of readers",
                 labelOf(before, tensor));
        tensor = before.output(*spelled.insert(before.soleReader(tensor)).first);
    }
    const auto isNew = [&](NodeId id) {
        return before.sharedNode(id) != after.sharedNode(id) || (isInsertion && id == producer);
    };
    const ValueId result = after.has(tensor) ? tensor : successorOf(before, after, tensor);
    const auto leadInto = [&](ValueId input) {
        if (!before.has(input) || !addWay(before, input, tensor, spelled))
            fail("'{}' does not lead to what was replaced, so a rule could not find it", labelOf(after, input));
        return std::string();
    };
    constexpr std::size_t mostTyped = 256;
    const auto readAfter = [&](const std::function<std::string(ValueId)>& nameOf) {
        const auto orNumbers = [&](Expression& part, const auto& self) -> void {
            for (Expression& input : part.inputs)
                self(input, self);
            if (part.form != Expression::Form::Name)
                return;
            const auto id = idAt<ValueId>(std::stoul(part.name));
            const auto constant = before.has(id) ? std::nullopt : constantOf(after, id);
            part = constant && constant->size() <= mostTyped
                       ? Expression{.form = Expression::Form::Numbers, .literal = Reader::literalOf(*constant)}
                       : Expression{Expression::Form::Name, nameOf(id)};
        };
        Expression whole = Reader{after, isNew, [](ValueId id) { return std::to_string(indexOf(id)); }}.read(result);
        orNumbers(whole, orNumbers);
        return whole;
    };
    readAfter(leadInto);
    Variables variables;
    TypedRule rule{lowerCase(before.node(producer).op), Fidelity::Lossy};
    rule.name = "change-" + rule.name;
    std::ranges::replace(rule.name, '_', '-');
    rule.pattern = Reader{before, [&](NodeId id) { return spelled.contains(id); }, std::ref(variables)}.read(tensor);
    rule.replacement = readAfter([&](ValueId id) {
        if (!variables.has(id))
            fail("the edit uses both '{}' and what that is made from", labelOf(after, id));
        return variables(id);
    });
    return rule;
}

} // namespace graft::notation
