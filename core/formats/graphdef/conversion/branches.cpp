// TensorFlow 1 writes a condition as Switch ops, which send a tensor down one of two branches, and a Merge, which
// passes on what arrives. With a constant flag, such as is_training, only one branch ever runs.

#include "core/formats/graphdef/conversion/conversion.h"
#include "core/formats/graphdef/op_table.h"
#include "core/graph/constant.h"
#include "core/graph/edit.h"
#include "core/graph/lists.h"
#include <unordered_map>
#include <unordered_set>

namespace graft::graphdef {
namespace {

class BranchResolver {
public:
    explicit BranchResolver(const Graph& graph) : m_graph(graph), m_edit(graph) {}

    Graph resolve() &&
    {
        for (const NodeId id : m_graph.order())
            visit(id);
        std::vector<ValueId> outputs = m_graph.outputs();
        std::erase_if(outputs, [&](ValueId output) { return isDead(output); });
        m_edit.setInterface(m_graph.inputs(), std::move(outputs));
        return std::move(m_edit).assembled();
    }

private:
    bool isDead(ValueId id) const
    {
        return m_dead.contains(id) || std::ranges::any_of(m_graph.value(id).controls,
                                                          [&](ValueId control) { return m_dead.contains(control); });
    }

    std::optional<bool> flagIn(ValueId id) const
    {
        if (m_flags.contains(id))
            return m_flags.at(id);
        const auto constant =
            m_graph.type(id).dtype == DType::Bool ? Constant::of(m_graph.sharedValue(id)) : std::nullopt;
        return constant && constant->size() == 1 ? std::optional(constant->stored(0) != 0) : std::nullopt;
    }

    void passOn(NodeId id, ValueId input, ValueId output)
    {
        if (const auto flag = flagIn(input))
            m_flags[output] = *flag;
        m_edit.replace(id, {.op = "Identity", .kind = Kind::Identity, .inputs = {input}, .outputs = {output}});
    }

    void visit(NodeId id)
    {
        const Node& node = m_graph.node(id);
        const auto dead = [&](ValueId each) { return isDead(each); };
        std::vector<ValueId> alive = node.inputs;
        std::erase_if(alive, dead);
        if (node.op == "Merge" ? alive.empty() : (alive != node.inputs || std::ranges::any_of(node.controls, dead))) {
            m_dead.insert(node.outputs.begin(), node.outputs.end());
        } else if (node.op == "Merge" && alive.size() == 1 && node.inputs.size() > 1) {
            if (node.outputs.size() == 1)
                passOn(id, alive.front(), node.outputs.front());
        } else if (const auto flag = node.op == "Switch" && alive.size() == 2 ? flagIn(alive[1]) : std::nullopt) {
            for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
                if ((slot == 1) == *flag)
                    passOn(id, alive.front(), node.outputs[slot]);
                else
                    m_dead.insert(node.outputs[slot]);
            }
        } else if (const auto given = alive.size() == 1 ? flagIn(alive.front()) : std::nullopt) {
            if (contains(wordsOf("Identity PlaceholderWithDefault Squeeze Cast LogicalNot"), node.op))
                m_flags[node.outputs.front()] = *given != (node.op == "LogicalNot");
        } else if (node.kind != opInfo(node.op).kind) {
            // The reader hides the ops inside a branch from the rules.
            Node revealed = node;
            revealed.kind = opInfo(node.op).kind;
            m_edit.replace(id, std::move(revealed));
        }
    }

    const Graph& m_graph;
    Edit m_edit;
    std::unordered_set<ValueId> m_dead;
    std::unordered_map<ValueId, bool> m_flags;
};

} // namespace

Graph withKnownBranches(const Graph& graph)
{
    const bool hasSwitch = std::ranges::any_of(graph.order(), [&](NodeId id) { return graph.node(id).op == "Switch"; });
    return hasSwitch ? BranchResolver(graph).resolve() : graph;
}

} // namespace graft::graphdef
