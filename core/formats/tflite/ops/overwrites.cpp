#include "core/formats/tflite/ops/overwrites.h"

#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/graph/edit.h"
#include "core/graph/lists.h"
#include "core/graph/order.h"

#include <unordered_set>

namespace graft::tflite {
namespace {

/// Tensors that the planner puts in one piece of memory.
struct Chain {
    std::vector<ValueId> tensors;
    /// The member that is read last, and when.
    ValueId longestLived = noValue;
    std::size_t lastRead = 0;
};

class Planner {
public:
    explicit Planner(const Graph& graph)
        : m_graph(graph),
          m_positions(positionsOf(graph)),
          m_outputs(graph.outputs().begin(), graph.outputs().end()),
          m_chainOf(graph.valueLimit(), noChain)
    {
    }

    std::vector<Overwrite> findOverwrites()
    {
        std::vector<Overwrite> overwrites;
        for (const NodeId id : m_graph.order()) {
            const Node& node = m_graph.node(id);
            const bool writes = writableInputs(node) > 0;
            const ValueId input = sharedInput(node, writes);
            if (input == noValue)
                continue;
            std::size_t& index = m_chainOf[indexOf(input)];
            if (index == noChain) {
                index = m_chains.size();
                join(m_chains.emplace_back(), input);
            }
            Chain& chain = m_chains[index];
            if (writes && uses(chain.tensors.front()) > 1)
                continue;
            if (writes && chain.lastRead > m_positions[indexOf(id)])
                overwrites.push_back({id, chain.longestLived, chain.tensors});
            m_chainOf[indexOf(node.outputs.front())] = index;
            join(chain, node.outputs.front());
        }
        return overwrites;
    }

private:
    static constexpr std::size_t noChain = SIZE_MAX;

    static std::size_t writableInputs(const Node& node)
    {
        if (contains(std::array{Kind::Add, Kind::Sub, Kind::Mul, Kind::Div}, node.kind))
            return 2;
        return node.op == "SOFTMAX" || node.op == "DYNAMIC_UPDATE_SLICE" ? 1 : 0;
    }

    std::size_t uses(ValueId id) const { return m_graph.readers(id).size() + m_outputs.count(id); }

    /// Inputs and constants lie elsewhere, and so does the result of a SLICE of a dynamic tensor.
    bool isInArena(ValueId id) const
    {
        const NodeId producer = m_graph.producer(id);
        const auto isDynamic = [&](ValueId input) {
            return input != noValue && dynamicCount(m_graph.shape(input)) > 0;
        };
        return producer != noNode && (m_graph.node(producer).kind != Kind::Slice ||
                                      std::ranges::none_of(m_graph.node(producer).inputs, isDynamic));
    }

    /// The input whose memory the result would take, if the chain allows it.
    ValueId sharedInput(const Node& node, bool writes) const
    {
        const bool renames = contains(reshapeKinds, node.kind) || node.op == "BITCAST";
        if ((!writes && !renames) || node.outputs.empty() || node.outputs.front() == noValue ||
            m_outputs.contains(node.outputs.front()))
            return noValue;
        const auto bytes = [&](ValueId id) {
            const TensorType& type = m_graph.type(id);
            return type.isStatic() ? type.byteCount()
                                   : TensorType{type.dtype, m_graph.value(id).concreteShape()}.byteCount();
        };
        // A static input is as large as a dynamic result only at the nominal size. At any other, the next one is taken.
        ValueId atNominalSize = noValue;
        for (const ValueId input :
             std::span(node.inputs).first(std::min(node.inputs.size(), writes ? writableInputs(node) : 1))) {
            if ((writes && uses(input) != 1) || !isInArena(input))
                continue;
            // A dynamic tensor may well be larger than its nominal size.
            const bool isScalar = bytes(input) <= 4 && dynamicCount(m_graph.shape(input)) == 0;
            if (writes && (bytes(input) != bytes(node.outputs.front()) || isScalar))
                continue;
            if (!writes || dynamicCount(m_graph.shape(input)) == dynamicCount(m_graph.shape(node.outputs.front())))
                return input;
            atNominalSize = atNominalSize == noValue ? input : atNominalSize;
        }
        return atNominalSize;
    }

    void join(Chain& chain, ValueId tensor) const
    {
        chain.tensors.push_back(tensor);
        for (const NodeId reader : m_graph.readers(tensor)) {
            if (m_positions[indexOf(reader)] > chain.lastRead) {
                chain.lastRead = m_positions[indexOf(reader)];
                chain.longestLived = tensor;
            }
        }
    }

    const Graph& m_graph;
    std::vector<std::size_t> m_positions;
    std::unordered_set<ValueId> m_outputs;
    std::vector<Chain> m_chains;
    /// By value id.
    std::vector<std::size_t> m_chainOf;
};

} // namespace

std::vector<Overwrite> findOverwrites(const Graph& graph)
{
    return Planner(graph).findOverwrites();
}

void copyBeforeWriter(Edit& edit, const Overwrite& overwrite)
{
    edit.placeAt(overwrite.writer);
    Node writer = edit.graph().node(overwrite.writer);
    for (ValueId& input : writer.inputs) {
        if (!contains(overwrite.chain, input))
            continue;
        // A CAST to its own type is a plain copy.
        Node copy = makeNode("CAST");
        copy.inputs = {input};
        copy.outputs = {input = edit.addLike(input, "copy")};
        edit.addNode(withRequiredVersion(edit.graph(), std::move(copy)));
    }
    edit.replace(overwrite.writer, std::move(writer));
}

} // namespace graft::tflite
