#include "core/notation/building.h"

#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/stored_numbers.h"

#include <map>

namespace graft::notation {
namespace {

class ExpressionBuilder {
public:
    ExpressionBuilder(Edit& edit, const Resolver& resolve, const Destination& destination)
        : m_edit(edit), m_resolve(resolve), m_destination(destination)
    {
    }

    ValueId whole(const Expression& expression)
    {
        return at(expression, [&] { return stored(tensorOf(expression, true)); });
    }

private:
    static ValueId at(const Expression& part, const std::function<ValueId()>& work)
    {
        try {
            return work();
        } catch (const PlacedError&) {
            throw;
        } catch (const Error& error) {
            throw PlacedError(error.what(), part.position);
        }
    }

    ValueId tensorOf(const Expression& part, bool isWhole)
    {
        if (part.form == Expression::Form::Numbers)
            return m_edit.addNamed(
                constantLike(m_destination.like.value_or(Value{}), part.literal, m_destination.name + "/constant"));
        if (part.form != Expression::Form::Op)
            return at(part, [&] { return m_resolve(part); });
        const std::string text = print(part);
        if (m_built.contains(text))
            return m_built.at(text);
        NewOp op{part.name, {}, part.settings, m_destination.name + "/" + lowerCase(part.name)};
        for (const Expression& input : part.inputs) {
            if (input.form == Expression::Form::Numbers)
                op.inputs.emplace_back(input.literal);
            else
                op.inputs.emplace_back(tensorOf(input, false));
        }
        if (isWhole && m_destination.like)
            op.like = {m_destination.like, m_destination.isBinding};
        return m_built[text] = at(part, [&] { return m_edit.graph().dialect().addOp(m_edit, op); });
    }

    ValueId stored(ValueId result)
    {
        const Value value = m_edit.graph().value(result);
        if (!m_destination.isBinding || sameEncoding(value, m_destination.like.value()))
            return result;
        const Value& wanted = m_destination.like.value();
        if (!holdsRealNumbers(value) || !holdsRealNumbers(wanted))
            fail("it gives {}, where {} is read", nameOf(value.type.dtype), nameOf(wanted.type.dtype));
        const ValueId converted = m_edit.addNamed({.name = m_destination.name + "/converted",
                                                   .type = {wanted.type.dtype, value.type.shape, value.type.ranked},
                                                   .nominalShape = value.nominalShape,
                                                   .quantization = wanted.quantization});
        addConversions(m_edit, result, converted);
        return converted;
    }

    Edit& m_edit;
    const Resolver& m_resolve;
    const Destination& m_destination;
    std::map<std::string, ValueId> m_built;
};

} // namespace

ValueId build(Edit& edit, const Expression& expression, const Resolver& resolve, const Destination& destination)
{
    return ExpressionBuilder(edit, resolve, destination).whole(expression);
}

Value resultOf(const Graph& graph, const Expression& expression, const Resolver& resolve,
               const Destination& destination)
{
    Edit scratch{Graph(graph.dialect())};
    const Resolver copy = [&](const Expression& name) {
        Value value = graph.value(resolve(name));
        value.companions.clear();
        value.controls.clear();
        return scratch.addValue(std::move(value));
    };
    const ValueId result = build(scratch, expression, copy, destination);
    return scratch.graph().value(result);
}

void handOver(Rewriter& edit, ValueId tensor, ValueId result, std::size_t firstNew)
{
    const Graph& graph = edit.graph();
    const NodeId producer = graph.producer(result);
    const bool isNew = producer != noNode && indexOf(producer) >= firstNew && !graph.isUsed(result);
    if (!isNew && !graph.isPinned(tensor))
        return edit.replaceReads(tensor, result);
    const Value& old = graph.value(tensor);
    Value value = graph.value(result);
    if (old.data || old.type != value.type || !sameEncoding(old, value))
        edit.replace(tensor, {.name = old.name,
                              .type = value.type,
                              .nominalShape = value.nominalShape,
                              .quantization = value.quantization});
    if (!isNew) {
        // The other tensor keeps its name, and may be an input or an output itself.
        edit.redefine(tensor, copyOf(graph, result, value.type));
        return;
    }
    Node node = graph.node(producer);
    std::ranges::replace(node.outputs, result, tensor);
    edit.replace(producer, std::move(node));
}

} // namespace graft::notation
