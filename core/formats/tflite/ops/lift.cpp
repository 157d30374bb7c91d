#include "core/formats/tflite/ops/translation.h"
#include "core/graph/lists.h"
#include "core/graph/param_reader.h"

#include <numeric>

namespace graft::tflite {
namespace {

bool readTarget(const Graph& graph, const Node& node, ParamReader& reader, Params& params)
{
    // The runtime reads the input only if it is a vector of int32, and the attribute otherwise.
    const bool hasShapeInput = node.inputs.size() > 1 && graph.has(node.inputs[1]) &&
                               graph.type(node.inputs[1]).dtype == DType::Int32 &&
                               graph.type(node.inputs[1]).rank() == 1;
    if (hasShapeInput && reader.readInput(1, params.sizes, std::nullopt))
        return true;
    if (!hasShapeInput && !node.attributes.ints("new_shape").empty()) {
        params.sizes = node.attributes.ints("new_shape");
        return !contains(params.sizes, 0);
    }
    return reader.readTargetFromResult();
}

bool readFilterWindow(const Graph& graph, const Node& node, Params& params)
{
    const Attributes& attributes = node.attributes;
    const TensorType& filter = graph.type(node.inputs[1]);
    if (filter.rank() != 4 || !filter.isStatic())
        return false;
    params.kernel = {filter.shape[1], filter.shape[2]};
    params.weightAxis = node.kind == Kind::DepthwiseConv ? 3 : 0;
    params.samePadding = attributes.integer("padding") == 0;
    params.strides = {attributes.integer("stride_h"), attributes.integer("stride_w")};
    params.dilations = {attributes.integer("dilation_h_factor", 1), attributes.integer("dilation_w_factor", 1)};
    return std::ranges::min(params.strides) > 0 && std::ranges::min(params.dilations) > 0;
}

Reduction reductionOf(std::string_view op)
{
    if (op == "SUM" || op == "MEAN")
        return op == "SUM" ? Reduction::Sum : Reduction::Mean;
    return op == "REDUCE_PROD" ? Reduction::Product : Reduction::Other;
}

bool readParams(const Graph& graph, const Node& node, Op& op)
{
    ParamReader reader(graph, node, op);
    const Attributes& attributes = node.attributes;
    switch (node.kind) {
    case Kind::Reshape:
        return readTarget(graph, node, reader, op.params);
    case Kind::Pack:
        return attributes.integer("values_count") == std::ssize(node.inputs) && reader.readShared();
    case Kind::Concat:
    case Kind::Gather:
        return reader.readAxisAttribute(graph.type(op.operands.front()));
    case Kind::Split:
        return reader.readAxisInput(node.op == "SPLIT" ? 0 : 2);
    case Kind::Pad:
        return reader.readPadding(node.op == "PAD");
    case Kind::Reduce:
        return reader.readReduction(reductionOf(node.op));
    case Kind::Conv:
    case Kind::DepthwiseConv:
        return readFilterWindow(graph, node, op.params);
    case Kind::FullyConnected:
        op.params.keepDims = attributes.integer("keep_num_dims") != 0;
        return attributes.integer("weights_format") == 0 && !attributes.find("quant_spec");
    case Kind::FakeQuant:
        op.params.range = {{static_cast<float>(attributes.real("min"))},
                           {static_cast<float>(attributes.real("max"))},
                           attributes.integer("num_bits"),
                           attributes.integer("narrow_range") != 0};
        return true;
    default:
        return reader.readShared();
    }
}

} // namespace

std::vector<std::size_t> operandSlots(const Node& node, std::size_t variadicCount)
{
    using enum Kind;
    if (node.kind == TransposeConv)
        return {2, 1, 3};
    if (contains(layerKinds, node.kind))
        return {0, 1, 2};
    if (node.kind == Split && node.op == "SPLIT")
        return {1};
    if (contains(std::array{Add, Sub, Mul, Div, Minimum, Maximum, Prelu, Gather}, node.kind))
        return {0, 1};
    std::vector<std::size_t> slots(contains(std::array{Pure, Elementwise, Pack, Concat}, node.kind) ? variadicCount
                                                                                                    : 1);
    std::iota(slots.begin(), slots.end(), 0);
    return slots;
}

std::optional<Op> lift(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const bool hasManyResults = node.kind == Kind::Split || node.kind == Kind::Pure;
    if (node.kind == Kind::Opaque || node.inputs.empty() || node.outputs.empty() ||
        (node.outputs.size() > 1 && !hasManyResults) || contains(node.outputs, noValue))
        return std::nullopt;

    Op op{.kind = node.kind, .origin = graph.sharedNode(id)};
    for (const std::size_t slot : operandSlots(node, node.inputs.size())) {
        const ValueId operand = slot < node.inputs.size() ? node.inputs[slot] : noValue;
        const bool isBias = contains(layerKinds, node.kind) && op.operands.size() == 2;
        if (operand == noValue && !isBias)
            return std::nullopt;
        op.operands.push_back(operand);
    }
    const auto activation = static_cast<std::size_t>(node.attributes.integer(activationField));
    op.activation = activation < fusedActivations.size() ? fusedActivations.at(activation) : Activation::Other;
    return readParams(graph, node, op) ? std::optional(std::move(op)) : std::nullopt;
}

} // namespace graft::tflite
