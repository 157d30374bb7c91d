// Every op in the connected region either stays or moves to the other layout. A tensor costs one transpose if it is
// needed in both, so the best choice is a minimum cut between the transposes and the ops that cannot move.

#include "core/rewrite/transposes/plan.h"

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/rewrite/patterns.h"
#include "core/rewrite/transposes/min_cut.h"

#include <deque>
#include <unordered_map>

namespace graft {
namespace {

class Planner {
public:
    /// Reading an op with thousands of inputs takes too long to do for the transpose before each of them.
    enum class WideOps : std::uint8_t { Stay, MayMove };

    Planner(const Graph& graph, const Ints& permutation, WideOps wideOps)
        : m_graph(graph), m_permutation(permutation), m_undo(inverse(permutation)), m_wideOps(wideOps)
    {
    }

    /// False as soon as it meets a transpose that goes before `root`.
    bool explore(NodeId root, ValueId start)
    {
        reach(start);
        // Tensors take turns, one op at a time. Most roots then meet an earlier transpose after a few ops, even beside
        // a tensor that thousands read.
        while (!m_frontier.empty()) {
            const auto [tensor, visited] = m_frontier.front();
            m_frontier.pop_front();
            const std::vector<NodeId>& readers = m_graph.readers(tensor);
            const bool isProducer = visited == 0;
            const NodeId id = isProducer ? m_graph.producer(tensor) : readers[visited - 1];
            if (id < root && permutationOf(m_graph, id) == (isProducer ? m_permutation : m_undo))
                return false;
            visit(id, tensor, isProducer);
            if (visited < readers.size())
                m_frontier.emplace_back(tensor, visited + 1);
        }
        return true;
    }

    /// The ops that the search reached and left in their layout.
    const std::vector<NodeId>& wideOps() const { return m_skipped; }

    std::optional<TransposePlan> choose()
    {
        std::vector<Neighbours> around;
        around.reserve(m_tensors.size());
        int present = 0;
        int unavoidable = 0;
        for (const ValueId tensor : m_tensors) {
            around.push_back(neighboursOf(tensor));
            present += around.back().transposes;
            unavoidable +=
                contains(around.back().members, MinCut::inside) && contains(around.back().members, MinCut::outside) ? 1
                                                                                                                    : 0;
        }
        // Most transposes sit right beside an op that cannot move, which needs no cut to see.
        if (present <= unavoidable)
            return std::nullopt;
        for (const Neighbours& some : around)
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
            const auto& [members, transposes, flexible] = around[index];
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
        /// Its operands that would move with it, in order of id.
        std::vector<ValueId> tensors;
        bool isVisited = false;
    };

    /// The producer and the readers of one tensor.
    struct Neighbours {
        std::vector<std::size_t> members;
        /// Those that convert between the two layouts.
        int transposes = 0;
        std::map<NodeId, Ints> flexible;
    };

    void reach(ValueId tensor)
    {
        if (!m_isReached.insert(tensor).second)
            return;
        m_tensors.push_back(tensor);
        m_frontier.emplace_back(tensor, 0);
    }

    /// The node, if it can move and then takes this tensor along.
    Candidate* candidateAt(NodeId id, ValueId tensor, bool isProducer)
    {
        const auto [entry, isNew] = m_candidates.try_emplace(id);
        std::optional<Candidate>& candidate = entry->second;
        constexpr std::size_t mostInputs = 64;
        if (isNew && m_wideOps == WideOps::Stay && m_graph.has(id) && m_graph.node(id).inputs.size() > mostInputs) {
            m_skipped.push_back(id);
            return nullptr;
        }
        if (auto moved = isNew ? movedOp(m_graph, id, m_permutation) : std::nullopt) {
            std::vector<ValueId> tensors = moved->op.operands;
            std::erase_if(tensors, [&](ValueId operand) {
                return operandMove(m_graph, moved->op, operand, m_permutation.size()) != OperandMove::Tensor;
            });
            sortUnique(tensors);
            candidate = Candidate{std::move(*moved), m_cut.addItem(), std::move(tensors)};
        }
        const bool follows = candidate && (isProducer ? !candidate->moved.keepsResults
                                                      : std::ranges::binary_search(candidate->tensors, tensor));
        return follows ? &*candidate : nullptr;
    }

    void visit(NodeId id, ValueId tensor, bool isProducer)
    {
        Candidate* candidate = candidateAt(id, tensor, isProducer);
        if (!candidate || std::exchange(candidate->isVisited, true))
            return;
        std::ranges::for_each(candidate->tensors, [&](ValueId operand) { reach(operand); });
        if (!candidate->moved.keepsResults)
            std::ranges::for_each(m_graph.node(id).outputs, [&](ValueId output) { reach(output); });
    }

    void addNeighbour(Neighbours& around, NodeId id, ValueId tensor, bool isProducer)
    {
        const auto order = permutationOf(m_graph, id);
        // A transpose with the region on both sides cannot serve both.
        if (order &&
            m_isReached.contains(m_graph.node(id).inputs.front()) != m_isReached.contains(m_graph.output(id))) {
            around.flexible.emplace(id, *order);
            if (*order == (isProducer ? m_permutation : m_undo)) {
                around.members.push_back(MinCut::inside);
                ++around.transposes;
            }
            return;
        }
        // Such a reshape gives either layout for nothing.
        if (isProducer && isReshapedForEither(m_graph, tensor, m_undo))
            return;
        const Candidate* candidate = candidateAt(id, tensor, isProducer);
        around.members.push_back(candidate ? candidate->item : MinCut::outside);
    }

    Neighbours neighboursOf(ValueId tensor)
    {
        Neighbours around;
        if (m_graph.isPinned(tensor))
            around.members.push_back(MinCut::outside);
        addNeighbour(around, m_graph.producer(tensor), tensor, true);
        for (const NodeId reader : m_graph.readers(tensor))
            addNeighbour(around, reader, tensor, false);
        return around;
    }

    const Graph& m_graph;
    const Ints& m_permutation;
    Ints m_undo;
    WideOps m_wideOps;
    std::vector<NodeId> m_skipped;
    std::vector<ValueId> m_tensors;
    std::unordered_set<ValueId> m_isReached;
    /// Tensors, each with how many of its producer and readers have been visited.
    std::deque<std::pair<ValueId, std::size_t>> m_frontier;
    std::unordered_map<NodeId, std::optional<Candidate>> m_candidates;
    MinCut m_cut;
};

} // namespace

bool movesOnlyOnes(const Shape& shape, Ints permutation)
{
    std::erase_if(permutation, [&](std::int64_t axis) { return shape.at(static_cast<std::size_t>(axis)) == 1; });
    return std::ranges::is_sorted(permutation);
}

bool isReshapedForEither(const Graph& graph, ValueId tensor, const Ints& permutation)
{
    return graph.type(tensor).rank() == permutation.size() && movesOnlyOnes(graph.shape(tensor), permutation) &&
           graph.soleReader(tensor) != noNode && isReshapeTarget(graph.type(tensor)) &&
           reshapedFrom(graph, tensor) != noValue;
}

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
    Planner near(graph, permutation, Planner::WideOps::Stay);
    if (!near.explore(root, start))
        return std::nullopt;
    // Only the earliest transpose around a wide op looks through it.
    const auto hasEarlierRoot = [&](NodeId wide) {
        return std::ranges::any_of(graph.node(wide).inputs, [&](ValueId input) {
            return graph.producer(input) != noNode &&
                   !Planner(graph, permutation, Planner::WideOps::Stay).explore(root, input);
        });
    };
    if (std::ranges::all_of(near.wideOps(), hasEarlierRoot))
        return near.choose();
    Planner whole(graph, permutation, Planner::WideOps::MayMove);
    return whole.explore(root, start) ? whole.choose() : std::nullopt;
}

} // namespace graft
