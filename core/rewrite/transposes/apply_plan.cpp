#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/rewrite/patterns.h"
#include "core/rewrite/transposes/plan.h"

namespace graft {
namespace {

/// Gives every tensor of the plan a twin in the other layout, and keeps the old one computable from it. Whichever
/// of the two ends up unused goes with the edit's sweep.
class PlanApplier {
public:
    PlanApplier(Rewriter& edit, const TransposePlan& plan)
        : m_edit(edit), m_graph(edit.graph()), m_plan(plan), m_undo(inverse(plan.permutation))
    {
    }

    void apply()
    {
        std::vector<std::pair<NodeId, ValueId>> readers;
        for (const ValueId tensor : m_plan.tensors) {
            for (const NodeId reader : m_graph.readers(tensor)) {
                if (m_plan.transposes.contains(reader))
                    readers.emplace_back(reader, tensor);
            }
        }
        for (const ValueId tensor : m_plan.tensors)
            m_twins[tensor] = makeTwin(tensor);
        for (const auto& [id, moved] : m_plan.ops)
            moveOp(id, moved);

        std::vector<NodeId> identities;
        for (const auto& [reader, tensor] : readers) {
            if (m_graph.output(reader) == m_twins.at(tensor))
                continue;
            const Ints order = permuted(m_plan.permutation, m_plan.transposes.at(reader));
            m_edit.modify(reader, {.kind = Kind::Transpose,
                                   .operands = {m_twins.at(tensor)},
                                   .params = {.axes = order},
                                   .origin = m_graph.sharedNode(reader)});
            if (isIdentity(order))
                identities.push_back(reader);
        }
        // Bypassing may rename a twin, so it comes last and looks afresh.
        for (const NodeId id : identities) {
            m_edit.placeAt(id);
            m_edit.bypass(m_graph.output(id), m_graph.node(id).inputs.front());
        }
    }

private:
    ValueId addTwin(ValueId tensor)
    {
        const Value& old = m_graph.value(tensor);
        return m_edit.addNamed({.name = labelOf(m_graph, tensor) + "/transposed",
                                .type = {old.type.dtype, permuted(old.type.shape, m_undo)},
                                .nominalShape = permuted(old.concreteShape(), m_undo),
                                .quantization = permuted(old.quantization, m_undo)});
    }

    ValueId addTranspose(ValueId tensor, ValueId source, const Ints& order)
    {
        const ValueId twin = addTwin(tensor);
        m_edit.redefine(twin, {Kind::Transpose, {source}, {.axes = order}});
        return twin;
    }

    ValueId makeTwin(ValueId tensor)
    {
        const NodeId producer = m_graph.producer(tensor);
        if (const auto moved = m_plan.ops.find(producer); moved != m_plan.ops.end() && !moved->second.keepsResults)
            return addTwin(tensor);
        m_edit.placeAt(producer == noNode ? m_graph.readers(tensor).front() : producer);
        if (const auto made = m_plan.transposes.find(producer); made != m_plan.transposes.end()) {
            const ValueId source = m_graph.node(producer).inputs.front();
            return made->second == m_plan.permutation ? source
                                                      : addTranspose(tensor, source, permuted(made->second, m_undo));
        }
        for (const NodeId reader : m_graph.readers(tensor)) {
            if (const auto read = m_plan.transposes.find(reader);
                read != m_plan.transposes.end() && read->second == m_undo)
                return m_graph.output(reader);
        }
        if (!isReshapedForEither(m_graph, tensor, m_undo))
            return addTranspose(tensor, tensor, m_undo);
        const ValueId twin = addTwin(tensor);
        m_edit.redefine(twin, {Kind::Reshape, {reshapedFrom(m_graph, tensor)}, {.sizes = m_graph.shape(twin)}});
        return twin;
    }

    void moveOp(NodeId id, const MovedOp& moved)
    {
        m_edit.placeAt(id);
        Op op = moved.op;
        for (ValueId& operand : op.operands) {
            const OperandMove how = operandMove(m_graph, moved.op, operand, m_undo.size());
            if (how == OperandMove::Tensor)
                operand = m_twins.at(operand);
            else if (how == OperandMove::Weights)
                operand = movedWeights(operand);
        }
        const std::vector<ValueId> results = m_graph.node(id).outputs;
        if (moved.keepsResults)
            return m_edit.modify(id, op);
        std::vector<ValueId> twins(results.size());
        std::ranges::transform(results, twins.begin(), [&](ValueId result) { return m_twins.at(result); });
        m_edit.modify(id, op, twins);
        for (const ValueId result : results)
            m_edit.redefine(result, {Kind::Transpose, {m_twins.at(result)}, {.axes = m_plan.permutation}});
    }

    ValueId movedWeights(ValueId weights)
    {
        const auto [twin, isNew] = m_twins.try_emplace(weights, noValue);
        if (isNew)
            twin->second = m_edit.addTransposedWeights(weights, m_undo);
        return twin->second;
    }

    Rewriter& m_edit;
    const Graph& m_graph;
    const TransposePlan& m_plan;
    Ints m_undo;
    std::map<ValueId, ValueId> m_twins;
};

} // namespace

void applyPlan(Rewriter& edit, const TransposePlan& plan)
{
    PlanApplier(edit, plan).apply();
}

} // namespace graft
