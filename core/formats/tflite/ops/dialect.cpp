#include "core/formats/tflite/format.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/file/stored_shapes.h"
#include "core/formats/tflite/ops/custom_options.h"
#include "core/formats/tflite/ops/inference/graph_shapes.h"
#include "core/formats/tflite/ops/loop_turns.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/overwrites.h"
#include "core/formats/tflite/ops/subgraphs.h"
#include "core/formats/tflite/ops/translation.h"
#include "core/formats/tflite/ops/typed_ops.h"
#include "core/graph/edit.h"
#include "core/graph/lists.h"

namespace graft::tflite {
namespace {
class TfliteDialect final : public Dialect {
public:
    std::string_view formatName() const override { return "tflite"; }

    Traits traits() const override { return {.layersHaveBias = true, .keepsLeadingDims = true}; }

    std::string_view opName(Kind kind) const override { return opNameOf(kind); }

    std::optional<Op> lift(const Graph& graph, NodeId node) const override { return tflite::lift(graph, node); }

    Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs) const override
    {
        return tflite::lower(edit, op, outputs);
    }

    bool hasKernel(Kind kind, DType dtype) const override
    {
        using enum DType;
        switch (kind) {
        case Kind::ReluN1To1:
        case Kind::Relu0To1:
        case Kind::HardSwish:
            return contains(std::array{Float32, Int8, UInt8}, dtype);
        case Kind::Relu:
        case Kind::Relu6:
        case Kind::ResizeNearest:
            return contains(std::array{Float32, Int8, UInt8, Int16}, dtype);
        case Kind::Pack:
            return contains(std::array{Float32, Int8, UInt8, Int16, Int32, UInt32, Int64}, dtype);
        case Kind::Transpose:
            return contains(std::array{Float32, Int8, UInt8, Int16, Int32, Int64, Bool}, dtype);
        case Kind::FakeQuant:
        case Kind::Quantize:
            return dtype == Float32;
        case Kind::Reshape:
            return bitWidth(dtype) >= 8;
        default:
            return false;
        }
    }

    bool appliesActivation(const Graph& graph, NodeId id) const override
    {
        using enum Kind;
        const Node& node = graph.node(id);
        // CONCATENATION and L2_NORMALIZATION have the field too, and their kernels refuse or ignore it.
        if (!contains(std::array{Conv, DepthwiseConv, TransposeConv, FullyConnected, Add, Sub, Mul, Div, MaxPool,
                                 AveragePool},
                      node.kind))
            return false;
        const Value& result = graph.value(graph.output(id));
        if (result.type.dtype == DType::Float32)
            return true;
        return !result.quantization.empty() && node.attributes.integer("weights_format") == 0 &&
               contains(std::array{DType::Int8, DType::UInt8, DType::Int16}, result.type.dtype);
    }

    std::size_t broadcastRank(const Node& node) const override
    {
        if (node.kind != Kind::Elementwise)
            return 5;
        return infoOf(node).inputs == "a b" || node.op == "SELECT_V2" ? 4 : 0;
    }

    std::vector<Overwrite> overwrites(const Graph& graph) const override { return findOverwrites(graph); }

    void preventOverwrite(Edit& edit, const Overwrite& overwrite) const override { copyBeforeWriter(edit, overwrite); }

    Family family(const Node& node) const override { return infoOf(node).family; }

    std::string_view inputName(const Node& node, std::size_t slot) const override
    {
        const auto names = wordsOf(infoOf(node).inputs);
        return slot < names.size() ? names[slot] : "";
    }

    std::string activationName(const Node& node) const override
    {
        const Attributes::Value* activation = node.attributes.find(activationField);
        return node.attributes.integer(activationField) == 0 ? std::string() : attributeText(*activation);
    }

    Ints calledGraphs(const Node& node) const override
    {
        Ints graphs;
        for (const Call& call : tflite::callsIn(node))
            graphs.push_back(static_cast<std::int64_t>(call.graph));
        return graphs;
    }

    std::vector<Call> calls(const Node& node) const override { return tflite::callsIn(node); }

    Node withCallsRenumbered(Node node, const Renumbering& renumber) const override
    {
        return tflite::withCallsRenumbered(std::move(node), renumber);
    }

    std::optional<std::int64_t> turnsOf(const Model& model, const Graph& graph, NodeId id) const override
    {
        constexpr std::int64_t most = 10'000;
        const std::vector<Call> calls = callsOf(model, graph.node(id));
        const auto turns = calls.size() == 2 ? tflite::turnsOf(graph, graph.node(id), model.graph(calls[0].graph),
                                                               model.graph(calls[1].graph), most)
                                             : std::nullopt;
        return turns > most ? std::nullopt : turns;
    }

    std::string compositeName(const Node& node) const override
    {
        return node.op == "STABLEHLO_COMPOSITE" ? node.attributes.text("name") : "";
    }

    Attributes decodedAttributes(const Node& node) const override
    {
        const auto* packed = std::get_if<Buffer>(node.attributes.find("composite_attributes"));
        const Attributes fields = packed ? flexBufferFields(*packed) : Attributes();
        Attributes decoded = node.attributes;
        if (!fields.entries().empty()) {
            decoded.erase("composite_attributes");
            decoded.erase("composite_attributes_format");
        }
        for (const auto& [name, value] : fields.entries())
            decoded.add(name, value);
        return decoded;
    }

    ShapeInference shapeInference(const Graph& graph) const override { return tflite::shapeInference(graph); }
    Graph withCurrentStoredShapes(const Graph& graph) const override { return tflite::withCurrentStoredShapes(graph); }
    std::vector<Attributes::Value> choicesOf(std::string_view name) const override { return tflite::choicesOf(name); }

    Node withAttributeAccepted(const Graph& graph, NodeId id, Node changed, const std::string& name) const override
    {
        return tflite::withAttributeAccepted(graph, id, std::move(changed), name);
    }

    Attributes packedOptionsOf(const Node& node) const override { return tflite::packedOptionsOf(node); }

    void setPackedOption(Edit& edit, NodeId id, const NamedAttribute& option) const override
    {
        tflite::setPackedOption(edit, id, option);
    }

    bool hasOp(std::string_view name) const override { return !builtinNamed(name).empty(); }
    std::vector<OpForm> opForms() const override { return tflite::opForms(); }
    ValueId addOp(Edit& edit, const NewOp& op) const override { return addTypedOp(edit, op); }

    Attributes indicesInFile(const Graph& graph, ValueId id) const override
    {
        const auto* extra = dynamic_cast<const TensorExtra*>(graph.value(id).native.get());
        if (!extra || extra->tensorIndex != indexOf(id))
            return {};
        return {{"tensor_index", static_cast<std::int64_t>(indexOf(id))},
                {"buffer_index", std::int64_t{extra->bufferIndex}}};
    }

    Packing packingOf(const Value& value) const override
    {
        const auto* extra = dynamic_cast<const TensorExtra*>(value.native.get());
        if (!extra)
            return {};
        const bool isRun = extra->details.ints("block_shape").empty() && !extra->details.find("quantized_dimensions");
        Packing packing{nullptr, extra->externalBuffer == 0, isRun ? extra->details.integer("block_size") : 0};
        if (extra->sparsity) {
            Edit edit{Graph(*this)};
            Node node = makeNode("DENSIFY");
            node.inputs = {edit.addValue(value)};
            node.outputs = {edit.addValue({.name = "dense", .type = value.type})};
            edit.setInterface({}, node.outputs);
            edit.addNode(std::move(node));
            packing.expansion = std::make_shared<const Graph>(std::move(edit).assembled());
        }
        return packing;
    }

private:
    /// A custom op may be named like a builtin one.
    static const OpInfo& infoOf(const Node& node) { return opInfo(extraOf(node).code.custom.empty() ? node.op : ""); }
};

} // namespace

const Dialect& dialect()
{
    static const TfliteDialect instance;
    return instance;
}

} // namespace graft::tflite
