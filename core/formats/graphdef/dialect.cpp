#include "core/formats/graphdef/format.h"

#include "core/formats/graphdef/op_table.h"
#include "core/formats/graphdef/translation.h"
#include "core/formats/graphdef/types.h"
#include "core/graph/error.h"
#include "core/graph/lists.h"
#include <map>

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

    std::size_t broadcastRank(const Node& node) const override
    {
        return opInfo(node.op).inputs == "a b" || node.op == "SelectV2" ? 5 : 0;
    }

    Family family(const Node& node) const override { return opInfo(node.op).family; }

    std::string_view inputName(const Node& node, std::size_t slot) const override
    {
        if (node.op == "ConcatV2" && slot + 1 == node.inputs.size())
            return "axis";
        const auto names = wordsOf(opInfo(node.op).inputs);
        return slot < names.size() ? names[slot] : "";
    }

    ShapeInference shapeInference(const Graph& graph) const override { return graphdef::shapeInference(graph); }
    Graph withCurrentStoredShapes(const Graph& graph) const override { return graph; }

    std::vector<Attributes::Value> choicesOf(std::string_view attribute) const override
    {
        using namespace std::string_literals;
        static const std::map<std::string_view, std::vector<Attributes::Value>> choices{
            {"padding", {"SAME"s, "VALID"s}},
            {"data_format", {"NHWC"s, "NCHW"s}},
            {"mode", {"REFLECT"s, "SYMMETRIC"s}}};
        return choices.contains(attribute) ? choices.at(attribute) : std::vector<Attributes::Value>();
    }

    void requireLegalName(const std::string& name) const override
    {
        if (legalName(name) != name)
            fail("TensorFlow does not allow the name '{}'. Use letters, digits and . _ / -", name);
    }
};

} // namespace

const Dialect& dialect()
{
    static const GraphDefDialect instance;
    return instance;
}

} // namespace graft::graphdef
