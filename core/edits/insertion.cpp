#include "core/edits/surgery.h"

#include "core/edits/finishing.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/notation/building.h"

namespace graft::edits {
namespace {

using notation::Expression;
using Place = Insertion::Place;

class Inserter {
public:
    Inserter(const Model& model, const Insertion& insertion)
        : m_model(model),
          m_insertion(insertion),
          m_graph(model.graph(insertion.tensor.graph)),
          m_tensor(insertion.tensor.value)
    {
        if (insertion.place == Place::Output)
            return;
        m_readers = insertion.reader == noNode ? m_graph.readers(m_tensor) : std::vector{insertion.reader};
        sortUnique(m_readers);
        for (std::vector pending = m_readers; !pending.empty();) {
            const NodeId id = pending.back();
            pending.pop_back();
            for (const ValueId output : m_graph.node(id).outputs) {
                if (m_graph.has(output) && m_downstream.insert(output).second)
                    append(pending, m_graph.readers(output));
            }
        }
    }

    Value preview() const
    {
        return notation::resultOf(m_graph, m_insertion.expression, std::bind_front(&Inserter::tensorFor, this),
                                  destination());
    }

    Rewrite insert()
    {
        Rewriter edit(soundGraph(m_model, m_insertion.tensor.graph), {}, {}, {});
        Model after = m_model;
        if (m_insertion.place == Place::Output)
            addOutput(edit, after);
        else if (m_insertion.place == Place::Define ||
                 (m_insertion.reader == noNode && contains(m_graph.outputs(), m_tensor)))
            define(edit, after);
        else
            feedReaders(edit);
        return finished(m_insertion.place == Place::Output ? "add-output" : "expression", m_model,
                        m_insertion.tensor.graph, std::move(edit), after.signatures);
    }

private:
    notation::Destination destination() const
    {
        if (m_insertion.place == Place::Output)
            return {m_insertion.outputName};
        return {labelOf(m_graph, m_tensor), m_graph.value(m_tensor),
                !m_readers.empty() || isCalled(m_model, m_insertion.tensor.graph)};
    }

    ValueId tensorFor(const Expression& name) const
    {
        if (name.form == Expression::Form::AtHand && !m_graph.has(m_tensor))
            fail("there is no tensor at hand for _ to stand for");
        if (name.form == Expression::Form::AtHand)
            return m_tensor;
        // Another signature may have the name too.
        std::vector<ValueId> named = m_graph.values();
        std::erase_if(named, [&](ValueId id) { return m_graph.value(id).name != name.name; });
        const TensorRef found =
            named.size() == 1 ? TensorRef{m_insertion.tensor.graph, named.front()} : tensorNamed(m_model, name.name);
        if (found.graph != m_insertion.tensor.graph)
            fail("'{}' is in another subgraph", name.name);
        if (m_downstream.contains(found.value))
            fail("'{}' is computed from '{}', so that would make a cycle", name.name, labelOf(m_graph, m_tensor));
        return found.value;
    }

    /// `old` stands in for the tensor at hand.
    ValueId build(Edit& edit, ValueId old) const
    {
        const notation::Resolver resolve = [&](const Expression& name) {
            const ValueId id = tensorFor(name);
            return id == m_tensor ? old : id;
        };
        return notation::build(edit, m_insertion.expression, resolve, destination());
    }

    void feedReaders(Edit& edit) const
    {
        if (m_readers.empty())
            fail("nothing reads '{}'", labelOf(m_graph, m_tensor));
        edit.placeAt(m_graph.producer(m_tensor));
        const ValueId result = build(edit, m_tensor);
        for (const NodeId reader : m_readers) {
            Node node = m_graph.node(reader);
            if (!contains(node.inputs, m_tensor) && m_insertion.reader != noNode)
                fail("{} does not read '{}'", node.op, labelOf(m_graph, m_tensor));
            std::ranges::replace(node.inputs, m_tensor, result);
            edit.replace(reader, std::move(node));
        }
    }

    void define(Rewriter& edit, Model& after) const
    {
        const bool isInput = contains(m_graph.inputs(), m_tensor);
        if (isInput)
            dropInput(edit, after);
        const NodeId producer = m_graph.producer(m_tensor);
        edit.placeAt(producer);
        Value copy = m_graph.value(m_tensor);
        copy.name = labelOf(m_graph, m_tensor) + "/before";
        copy.native = copy.data ? copy.native : nullptr;
        const ValueId old = edit.addNamed(std::move(copy));
        if (producer != noNode) {
            Node node = m_graph.node(producer);
            std::ranges::replace(node.outputs, m_tensor, old);
            edit.replace(producer, std::move(node));
        }
        const std::size_t firstNew = edit.graph().nodeLimit();
        const ValueId result = build(edit, old);
        if (isInput && (result == old || edit.graph().isUsed(old)))
            fail("an input that gets a producer is no longer there to be read");
        notation::handOver(edit, m_tensor, result, firstNew);
    }

    void dropInput(Edit& edit, Model& after) const
    {
        requireOwnInterface(m_model, m_insertion.tensor.graph);
        std::vector<ValueId> inputs = m_graph.inputs();
        std::erase(inputs, m_tensor);
        setInterface(edit, after, inputs, m_graph.outputs());
    }

    void setInterface(Edit& edit, Model& after, const std::vector<ValueId>& inputs,
                      const std::vector<ValueId>& outputs) const
    {
        for (Signature& signature : after.signatures) {
            if (signature.graph == m_insertion.tensor.graph)
                moveSignature(edit, signature, inputs, outputs);
        }
        edit.setInterface(inputs, outputs);
    }

    void addOutput(Rewriter& edit, Model& after) const
    {
        const std::string& name = m_insertion.outputName;
        requireOwnInterface(m_model, m_insertion.tensor.graph);
        m_graph.dialect().requireLegalName(name);
        if (trimmed(name).empty() ||
            std::ranges::any_of(m_graph.values(), [&](ValueId id) { return m_graph.value(id).name == name; }))
            fail("an output needs a name that no tensor has, and '{}' is not one", name);
        const std::size_t firstNew = edit.graph().nodeLimit();
        const ValueId result = build(edit, m_tensor);
        const ValueId output = edit.addNamed({.name = name, .type = {DType::Unknown}});
        std::vector<ValueId> outputs = m_graph.outputs();
        outputs.push_back(output);
        setInterface(edit, after, m_graph.inputs(), outputs);
        notation::handOver(edit, output, result, firstNew);
    }

    const Model& m_model;
    const Insertion& m_insertion;
    const Graph& m_graph;
    ValueId m_tensor;
    /// Those that will get the result, and all that is computed from them.
    std::vector<NodeId> m_readers;
    std::unordered_set<ValueId> m_downstream;
};

} // namespace

std::size_t graphOf(const Model& model, const Expression& expression)
{
    std::optional<std::size_t> graph;
    expression.forEach([&](const Expression& part) {
        if (part.form == Expression::Form::Name && !graph)
            graph = tensorNamed(model, part.name).graph;
    });
    return graph.value_or(0);
}

Value previewOf(const Model& model, const Insertion& insertion)
{
    return Inserter(model, insertion).preview();
}

Rewrite inserted(const Model& model, const Insertion& insertion)
{
    return Inserter(model, insertion).insert();
}

} // namespace graft::edits
