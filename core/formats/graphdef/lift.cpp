#include "core/formats/graphdef/settings.h"
#include "core/formats/graphdef/translation.h"
#include "core/graph/lists.h"
#include "core/graph/param_reader.h"

#include <map>
#include <numeric>

namespace graft::graphdef {
namespace {

bool readSlidingWindow(const Graph& graph, const Node& node, ParamReader& reader, Params& params)
{
    const auto window = windowOf(node);
    if (!window)
        return false;
    params = *window;
    if (!contains(layerKinds, node.kind))
        return !params.kernel.empty();
    const TensorType& filter = graph.type(node.inputs[1]);
    if (filter.rank() != 4 || !filter.isStatic())
        return false;
    params.kernel = {filter.shape[0], filter.shape[1]};
    params.weightAxis = node.kind == Kind::TransposeConv ? 2 : 3;
    // The shape of its result stays empty if it is computed.
    if (node.kind == Kind::TransposeConv)
        reader.readInput(0, params.sizes, 4);
    return true;
}

Reduction reductionOf(std::string_view op)
{
    static const std::map<std::string_view, Reduction> reductions{
        {"Sum", Reduction::Sum}, {"Mean", Reduction::Mean}, {"Prod", Reduction::Product}};
    return reductions.contains(op) ? reductions.at(op) : Reduction::Other;
}

bool readParams(const Graph& graph, const Node& node, Op& op)
{
    ParamReader reader(graph, node, op);
    Params& params = op.params;
    const auto constantAt = [&](std::size_t slot) {
        return slot < node.inputs.size() ? constantOf(graph, node.inputs[slot]) : std::nullopt;
    };
    switch (node.kind) {
    case Kind::Reshape:
        return reader.readInput(1, params.sizes, std::nullopt) || reader.readTargetFromResult();
    case Kind::Gather:
        params.axes = {0};
        return node.op == "Gather" || reader.readAxisInput(axisSlot(node));
    case Kind::Concat:
    case Kind::Split:
        return reader.readAxisInput(axisSlot(node));
    case Kind::Pad:
        return reader.readPadding(node.op == "Pad");
    case Kind::Reduce:
        return reader.readReduction(reductionOf(node.op));
    case Kind::Conv:
    case Kind::DepthwiseConv:
    case Kind::TransposeConv:
    case Kind::MaxPool:
    case Kind::AveragePool:
        return readSlidingWindow(graph, node, reader, params);
    case Kind::FullyConnected:
        params.weightAxis = node.attributes.integer("transpose_b") != 0 ? 0 : 1;
        return true;
    case Kind::BatchNorm:
        params.epsilon = epsilonOf(node);
        [[fallthrough]];
    case Kind::BiasAdd:
        params.channelsFirst = isChannelsFirst(node);
        return true;
    case Kind::FakeQuant:
    case Kind::FakeQuantPerChannel:
        params.range = rangeOf(node, constantAt(1), constantAt(2));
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
        return {2, 1};
    std::size_t count = node.kind == BatchNorm ? 5 : 1;
    if (contains(layerKinds, node.kind) ||
        contains(std::array{Add, Sub, Mul, Div, Minimum, Maximum, Gather, BiasAdd}, node.kind))
        count = 2;
    if (contains(std::array{Pure, Elementwise, Pack, Concat}, node.kind))
        count = variadicCount;
    std::vector<std::size_t> slots(count);
    std::iota(slots.begin(), slots.end(), node.op == "Split" || node.op == "Concat" ? 1 : 0);
    return slots;
}

std::size_t axisSlot(const Node& node)
{
    if (node.op == "ConcatV2")
        return node.inputs.size() - 1;
    return node.op == "Split" || node.op == "Concat" ? 0 : 2;
}

std::optional<Op> lift(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const bool hasManyResults = contains(std::array{Kind::Split, Kind::Pure, Kind::BatchNorm}, node.kind);
    // Moving such a node would rename it, and no other node can take a name like "split:1".
    const bool hasNamedResult = std::any_of(node.outputs.begin() + 1, node.outputs.end(),
                                            [&](ValueId output) { return graph.isPinned(output); });
    if (node.kind == Kind::Opaque || node.inputs.empty() || (node.outputs.size() > 1 && !hasManyResults) ||
        hasNamedResult || graph.type(node.outputs.front()).dtype == DType::Unknown)
        return std::nullopt;

    Op op{.kind = node.kind, .origin = graph.sharedNode(id)};
    for (const std::size_t slot : operandSlots(node, node.inputs.size() - (node.kind == Kind::Concat ? 1 : 0))) {
        if (slot >= node.inputs.size() || graph.type(node.inputs[slot]).dtype == DType::Unknown)
            return std::nullopt;
        op.operands.push_back(node.inputs[slot]);
    }
    if (contains(layerKinds, node.kind))
        op.operands.push_back(noValue);
    return !op.operands.empty() && readParams(graph, node, op) ? std::optional(std::move(op)) : std::nullopt;
}

} // namespace graft::graphdef
