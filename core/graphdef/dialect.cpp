#include "core/graphdef/dialect.h"

#include "core/graph/lists.h"
#include "core/graphdef/op_table.h"
#include "core/graphdef/translation.h"

namespace graft::graphdef {
namespace {

class GraphDefDialect final : public Dialect {
public:
    std::string_view formatName() const override { return "graphdef"; }

    Traits traits() const override
    {
        return {
            .hasChannelsFirst = true, .hasNarrowFakeQuant = true, .namesResultsByNode = true, .impliesOutputs = true};
    }

    std::string_view opName(Kind kind) const override { return opNameOf(kind); }

    std::optional<Op> lift(const Graph& graph, NodeId node) const override { return graphdef::lift(graph, node); }

    Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs) const override
    {
        return graphdef::lower(edit, op, outputs);
    }

    bool hasKernel(Kind kind, DType dtype) const override
    {
        if (contains(std::array{Kind::Identity, Kind::Pack, Kind::Transpose, Kind::Reshape}, kind))
            return bitWidth(dtype) >= 8;
        return dtype == DType::Float32 &&
               contains(std::array{Kind::Relu, Kind::Relu6, Kind::ResizeNearest, Kind::FakeQuant}, kind);
    }

    bool appliesActivation(const Graph& /*graph*/, NodeId /*node*/) const override { return false; }

    std::size_t broadcastRank(const Node& node) const override
    {
        return opInfo(node.op).inputs == "a b" || node.op == "SelectV2" ? 5 : 0;
    }

    std::vector<Overwrite> overwrites(const Graph& /*graph*/) const override { return {}; }
    void preventOverwrite(Edit& /*edit*/, const Overwrite& /*overwrite*/) const override {}

    Family family(const Node& node) const override { return opInfo(node.op).family; }

    std::string_view inputName(const Node& node, std::size_t slot) const override
    {
        if (node.op == "ConcatV2" && slot + 1 == node.inputs.size())
            return "axis";
        const auto names = wordsOf(opInfo(node.op).inputs);
        return slot < names.size() ? names[slot] : "";
    }

    std::string activationName(const Node& /*node*/) const override { return {}; }

    Ints calledGraphs(const Node& /*node*/) const override { return {}; }
};

} // namespace

const Dialect& dialect()
{
    static const GraphDefDialect instance;
    return instance;
}

} // namespace graft::graphdef
