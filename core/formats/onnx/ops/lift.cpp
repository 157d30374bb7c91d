#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/formulas.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/formats/onnx/ops/translation.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

#include <map>

namespace graft::onnx {
namespace {

bool readTarget(const Use& use, const TensorType& result, Params& params)
{
    // A constant with no 0 says the same to every format. Otherwise the result's shape has to say it.
    params.sizes = use.node.op == "Reshape" ? use.input(1).constant().value_or(Ints{0}) : Ints{0};
    if (contains(params.sizes, 0))
        params.sizes = result.ranked ? result.shape : Ints{0};
    return dynamicCount(params.sizes) <= 1 && !contains(params.sizes, 0);
}

bool readSlice(const Use& use, Params& params)
{
    const std::size_t rank = use.shape(0).size();
    if (rank > 31)
        return false;
    params.begin = params.end = Ints(rank);
    params.strides = Ints(rank, 1);
    params.beginMask = params.endMask = (std::int64_t{1} << rank) - 1;
    for (const auto& [axis, start, end, step] : use.cuts()) {
        // Backwards, ONNX clamps its bounds in its own way.
        if (step < 0 || !Symbols::isNumber(start) || !Symbols::isNumber(end))
            return false;
        params.begin[axis] = std::clamp<std::int64_t>(start, -INT32_MAX, INT32_MAX);
        params.end[axis] = end >= INT32_MAX ? 0 : std::max<std::int64_t>(end, -INT32_MAX);
        params.strides[axis] = step;
        params.beginMask &= ~(std::int64_t{start != 0 ? 1 : 0} << axis);
        params.endMask &= ~(std::int64_t{end < INT32_MAX ? 1 : 0} << axis);
    }
    return true;
}

bool readPadding(const Use& use, Params& params)
{
    const Ints amounts = use.pads();
    params.begin.assign(amounts.begin(), amounts.begin() + std::ssize(amounts) / 2);
    params.end.assign(amounts.begin() + std::ssize(amounts) / 2, amounts.end());
    const auto value = use.reals("value", 2);
    params.padsWithZero =
        use.node.attributes.text("mode", "constant") == "constant" && (value.empty() || value.front() == 0);
    return std::ranges::all_of(amounts, [](std::int64_t amount) { return amount >= 0 && amount <= INT32_MAX; });
}

bool readLayer(const Use& use, Op& op)
{
    const Attributes& attributes = use.node.attributes;
    op.operands = {use.node.inputs[0], inputAt(use.node, 1), inputAt(use.node, 2)};
    op.params.channelsFirst = true;
    if (op.kind == Kind::FullyConnected) {
        op.params.weightAxis = use.integer("transB") != 0 ? 0 : 1;
        return use.shape(1).size() == 2 && attributes.real("alpha", 1) == 1 && attributes.real("beta", 1) == 1 &&
               (!use.has(2) || use.shape(2) == Ints{use.shape(1)[op.params.weightAxis]});
    }
    const Window window = use.window();
    op.params.kernel = window.kernel;
    op.params.strides = window.strides;
    op.params.dilations = window.dilations;
    op.params.weightAxis = op.kind == Kind::Conv ? 0 : 1;
    op.params.samePadding = attributes.text("auto_pad").starts_with("SAME");
    if (!op.params.samePadding)
        std::tie(op.params.begin, op.params.end) = std::pair(window.before, window.after);
    return true;
}

bool readReduction(const Use& use, Params& params)
{
    static const std::map<std::string_view, Reduction> reductions{
        {"ReduceSum", Reduction::Sum}, {"ReduceMean", Reduction::Mean}, {"ReduceProd", Reduction::Product}};
    params.axes = use.reducedAxes();
    params.keepDims = use.integer("keepdims", 1) != 0;
    params.reduction = reductions.contains(use.node.op) ? reductions.at(use.node.op) : Reduction::Other;
    return !params.axes.empty();
}

bool readBounds(const Use& use, Params& params)
{
    const auto boundAt = [&](std::string_view name, std::size_t slot, float open) {
        const auto given = use.reals(name, slot);
        return std::vector{given.size() == 1 ? static_cast<float>(given.front()) : open};
    };
    params.range = {boundAt("min", 1, -INFINITY), boundAt("max", 2, INFINITY)};
    return use.input(0).dtype == DType::Float32;
}

bool readParams(const Use& use, Op& op)
{
    using enum Kind;
    const TensorType& result = use.analysis.graph().type(use.node.outputs.front());
    Params& params = op.params;
    const auto one = [](std::size_t axis) { return Ints{static_cast<std::int64_t>(axis)}; };
    switch (op.kind) {
    case Reshape:
        return readTarget(use, result, params);
    case Squeeze:
        params.axes = use.constants("axes", 1).empty() ? Ints{} : use.reducedAxes();
        return !params.axes.empty();
    case Transpose:
        params.axes = use.node.attributes.ints("perm");
        for (std::size_t axis = params.axes.empty() ? use.shape(0).size() : 0; axis-- > 0;)
            params.axes.push_back(static_cast<std::int64_t>(axis));
        return std::ranges::is_permutation(params.axes, identityPermutation(use.shape(0).size()));
    case BroadcastTo:
        params.sizes = result.shape;
        return result.isStatic();
    case Tile:
        params.sizes = use.constants("", 1);
        return params.sizes.size() == use.shape(0).size();
    case Split:
        params.axes = one(use.axis(0));
        return true;
    case StridedSlice:
        return readSlice(use, params);
    case Pad:
        return readPadding(use, params);
    case Reduce:
        return readReduction(use, params);
    case Clip:
        return readBounds(use, params);
    case Conv:
    case TransposeConv:
    case FullyConnected:
        return readLayer(use, op);
    case Identity:
    case ExpandDims:
        return true;
    default:
        break;
    }
    op.operands = use.node.inputs;
    if (op.kind == Concat || op.kind == Gather)
        params.axes = one(use.axis(0));
    if (op.kind == BatchNorm)
        params = {.channelsFirst = true, .epsilon = use.node.attributes.real("epsilon", 1e-5F)};
    const std::size_t count =
        op.kind == BatchNorm ? 5 : (op.kind == Gather || op.kind == Prelu ? 2 : op.operands.size());
    return op.operands.size() == count && !contains(op.operands, noValue) && use.integer("spatial", 1) == 1;
}

} // namespace

std::optional<Op> lift(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.kind == Kind::Opaque || node.kind == Kind::Pure || node.kind == Kind::FakeQuantPerChannel ||
        bitWidth(graph.type(node.outputs.front()).dtype) < 8 || bitWidth(graph.type(node.inputs.front()).dtype) < 8)
        return std::nullopt;
    Op op{.kind = node.kind, .operands = {node.inputs.front()}, .origin = graph.sharedNode(id)};
    Analysis analysis(graph);
    try {
        return readParams({analysis, node, opsetOf(graph)}, op) ? std::optional(std::move(op)) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace graft::onnx
