// Every op in the connected region either stays or moves to the other layout. A tensor costs one transpose if it is
// needed in both, so the best choice is a minimum cut between the transposes and the ops that cannot move.

#include "core/rewrite/transposes/plan.h"

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/rewrite/transposes/min_cut.h"

#include <unordered_map>

namespace graft {
namespace {

class Planner {
public:
    Planner(const Graph& graph, const Ints& permutation)
        : m_graph(graph), m_permutation(permutation), m_undo(inverse(permutation))
    {
    }

    /// False as soon as it meets a transpose that goes before `root`.
    bool explore(NodeId root, ValueId start)
    {
        reach(start);
        // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
        for (std::size_t next = 0; next < m_tensors.size(); ++next) {
            const ValueId tensor = m_tensors[next];
            if (m_graph.producer(tensor) < root && permutationOf(m_graph, m_graph.producer(tensor)) == m_permutation)
                return false;
            visit(m_graph.producer(tensor), tensor, true);
            for (const NodeId reader : m_graph.readers(tensor)) {
                if (reader < root && permutationOf(m_graph, reader) == m_undo)
                    return false;
                visit(reader, tensor, false);
            }
        }
        return true;
    }

    std::optional<TransposePlan> choose()
    {
        std::vector<Ends> ends;
        ends.reserve(m_tensors.size());
        int present = 0;
        int unavoidable = 0;
        for (const ValueId tensor : m_tensors) {
            ends.push_back(endsOf(tensor));
            present += ends.back().transposes;
            unavoidable +=
                contains(ends.back().members, MinCut::inside) && contains(ends.back().members, MinCut::outside) ? 1 : 0;
        }
        // Most transposes sit right beside an op that cannot move, which needs no cut to see.
        if (present <= unavoidable)
            return std::nullopt;
        for (const Ends& some : ends)
            m_cut.addGroup(some.members);
        TransposePlan plan{.permutation = m_permutation, .saved = present - m_cut.solve()};
        if (plan.saved <= 0)
            return std::nullopt;
        for (auto& [id, candidate] : m_candidates) {
            if (candidate && m_cut.isInside(candidate->item))
                plan.ops.emplace(id, std::move(candidate->moved));
        }
        const auto isMovedOp = [&](std::size_t item) { return item != MinCut::inside && m_cut.isInside(item); };
        for (std::size_t index = 0; index < m_tensors.size(); ++index) {
            const auto& [members, transposes, flexible] = ends[index];
            const int needed =
                std::ranges::all_of(members, [&](std::size_t item) { return m_cut.isInside(item); }) ? 0 : 1;
            if (transposes <= needed && std::ranges::none_of(members, isMovedOp))
                continue;
            plan.tensors.push_back(m_tensors[index]);
            plan.transposes.insert(flexible.begin(), flexible.end());
        }
        return plan;
    }

private:
    struct Candidate {
        MovedOp moved;
        std::size_t item;
    };

    /// What is at the ends of one tensor.
    struct Ends {
        std::vector<std::size_t> members;
        /// Those that convert between the two layouts.
        int transposes = 0;
        std::map<NodeId, Ints> flexible;
    };

    void reach(ValueId tensor)
    {
        if (m_isReached.insert(tensor).second)
            m_tensors.push_back(tensor);
    }

    /// The node, if it can move and then takes this tensor along.
    const Candidate* candidateAt(NodeId id, ValueId tensor, bool isProducer)
    {
        const auto [entry, isNew] = m_candidates.try_emplace(id);
        if (auto moved = isNew ? movedOp(m_graph, id, m_permutation) : std::nullopt)
            entry->second = Candidate{std::move(*moved), m_cut.addItem()};
        if (!entry->second)
            return nullptr;
        const MovedOp& moved = entry->second->moved;
        const bool follows =
            isProducer ? !moved.keepsResults
                       : contains(moved.op.operands, tensor) &&
                             operandMove(m_graph, moved.op, tensor, m_permutation.size()) == OperandMove::Tensor;
        return follows ? &*entry->second : nullptr;
    }

    void visit(NodeId id, ValueId tensor, bool isProducer)
    {
        const Candidate* candidate = candidateAt(id, tensor, isProducer);
        if (!candidate)
            return;
        for (const ValueId operand : candidate->moved.op.operands) {
            if (operandMove(m_graph, candidate->moved.op, operand, m_permutation.size()) == OperandMove::Tensor)
                reach(operand);
        }
        if (!candidate->moved.keepsResults)
            std::ranges::for_each(m_graph.node(id).outputs, [&](ValueId output) { reach(output); });
    }

    void addEnd(Ends& ends, NodeId id, ValueId tensor, bool isProducer)
    {
        const auto order = permutationOf(m_graph, id);
        // A transpose with the region on both sides cannot serve both.
        if (order &&
            m_isReached.contains(m_graph.node(id).inputs.front()) != m_isReached.contains(m_graph.output(id))) {
            ends.flexible.emplace(id, *order);
            if (*order == (isProducer ? m_permutation : m_undo)) {
                ends.members.push_back(MinCut::inside);
                ++ends.transposes;
            }
            return;
        }
        const Candidate* candidate = candidateAt(id, tensor, isProducer);
        ends.members.push_back(candidate ? candidate->item : MinCut::outside);
    }

    Ends endsOf(ValueId tensor)
    {
        Ends ends;
        if (m_graph.isPinned(tensor))
            ends.members.push_back(MinCut::outside);
        addEnd(ends, m_graph.producer(tensor), tensor, true);
        for (const NodeId reader : m_graph.readers(tensor))
            addEnd(ends, reader, tensor, false);
        return ends;
    }

    const Graph& m_graph;
    const Ints& m_permutation;
    Ints m_undo;
    std::vector<ValueId> m_tensors;
    std::unordered_set<ValueId> m_isReached;
    std::unordered_map<NodeId, std::optional<Candidate>> m_candidates;
    MinCut m_cut;
};

} // namespace

std::optional<Ints> permutationOf(const Graph& graph, NodeId id)
{
    const auto op = graph.has(id) && graph.node(id).kind == Kind::Transpose ? graph.op(id) : std::nullopt;
    if (!op)
        return std::nullopt;
    const Value& input = graph.value(op->operands.front());
    const Value expected{.type = input.type, .quantization = permuted(input.quantization, op->params.axes)};
    return sameEncoding(expected, graph.value(graph.output(id))) ? std::optional(op->params.axes) : std::nullopt;
}

std::optional<TransposePlan> planTransposes(const Graph& graph, NodeId root, ValueId start, const Ints& permutation)
{
    Planner planner(graph, permutation);
    return planner.explore(root, start) ? planner.choose() : std::nullopt;
}

} // namespace graft
