// SHAPE(x), or a slice of it, over static dimensions  =>  a constant
// RESHAPE(y, a list computed from shapes)             =>  RESHAPE(y, a constant with one -1 at most)

#include "core/graph/lists.h"
#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

/// The positions in a list of `count` entries that a slice or a gather picks.
std::optional<Ints> pickedPositions(const Graph& graph, const Op& op, std::int64_t count)
{
    const Params& params = op.params;
    if (op.kind == Kind::Gather)
        return intsOf(graph, op.operands[1]);
    const auto fromStart = [&](std::int64_t index) {
        return std::clamp(index < 0 ? index + count : index, std::int64_t{0}, count);
    };
    std::int64_t first = params.begin.front();
    std::int64_t end = 0;
    if (op.kind == Kind::Slice && first < 0)
        return std::nullopt;
    // LiteRT obeys the mask on a single index, and TensorFlow does not.
    if (first != 0 && (params.beginMask & params.shrinkMask & 1) != 0)
        return std::nullopt;
    if (op.kind == Kind::Slice) {
        end = params.sizes.front() < 0 ? count : first + params.sizes.front();
    } else if (params.strides.front() == 1) {
        first = (params.beginMask & 1) != 0 ? 0 : fromStart(first);
        end = (params.endMask & 1) != 0 ? count : fromStart(params.end.front());
        end = params.shrinkMask != 0 ? first + 1 : end;
    } else {
        return std::nullopt;
    }
    Ints positions;
    for (std::int64_t position = first; position < std::min(end, count + 1); ++position)
        positions.push_back(position);
    return positions;
}

std::optional<Ints> pickedSizes(const Graph& graph, const Op& op, const Shape& shape)
{
    auto sizes =
        graph.type(op.operands.front()).rank() == 1 ? pickedPositions(graph, op, std::ssize(shape)) : std::nullopt;
    if (!sizes || std::ranges::any_of(*sizes, [&](std::int64_t at) { return at < 0 || at >= std::ssize(shape); }))
        return std::nullopt;
    std::ranges::transform(*sizes, sizes->begin(), [&](std::int64_t at) { return shape[at]; });
    return sizes;
}

Outcome becomeSizes(const Graph& graph, std::vector<NodeId> nodes, const Ints& sizes)
{
    const ValueId result = graph.output(nodes.back());
    const TensorType& type = graph.type(result);
    // Old files give a scalar no rank.
    if (dynamicCount(sizes) > 0 || elementCount(type.shape) != std::ssize(sizes) || graph.isPinned(result) ||
        (type.dtype != DType::Int32 && type.dtype != DType::Int64))
        return NoMatch{};
    const Buffer data = type.dtype == DType::Int64 ? Buffer::of(sizes)
                                                   : Buffer::of(std::vector<std::int32_t>(sizes.begin(), sizes.end()));
    std::string summary = opNames(graph, nodes) + " → " + attributeText(sizes);
    return Match{std::move(nodes), std::move(summary), [=](Edit& edit) { edit.setConstant(result, data); }};
}

Outcome foldPicked(const Graph& graph, NodeId id, const Op& op)
{
    const ValueId list = op.operands.front();
    const auto shapeOf = graph.producerOp(list, Kind::ShapeOf);
    if (!shapeOf)
        return NoMatch{};
    const TensorType& measured = graph.type(shapeOf->operands.front());
    // A shape that is static throughout is folded whole.
    const auto sizes = measured.ranked && !measured.isStatic() ? pickedSizes(graph, op, measured.shape) : std::nullopt;
    return sizes ? becomeSizes(graph, {graph.producer(list), id}, *sizes) : NoMatch{};
}

/// The sizes that one part of a target takes from the shape of `measured`, with its dynamic ones as `dynamicSize`.
std::optional<Ints> sizesTakenFrom(const Graph& graph, ValueId part, ValueId measured)
{
    const auto op = graph.op(graph.producer(part));
    const bool picks = op && contains(std::array{Kind::Slice, Kind::StridedSlice, Kind::Gather}, op->kind);
    const auto shapeOf = picks ? graph.producerOp(op->operands.front(), Kind::ShapeOf) : std::nullopt;
    return shapeOf && shapeOf->operands.front() == measured ? pickedSizes(graph, *op, graph.shape(measured))
                                                            : std::nullopt;
}

/// Keras reshapes to [batch of x, -1, C]. If the batch is all that is dynamic in x, the -1 is a static size.
std::optional<Shape> resolvedTarget(const Graph& graph, ValueId input, ValueId target)
{
    const auto list = graph.op(graph.producer(target));
    if (!list || (list->kind != Kind::Pack && list->kind != Kind::Concat) || dynamicCount(graph.shape(input)) != 1)
        return std::nullopt;
    Shape sizes;
    std::vector<std::size_t> inferred;
    for (const ValueId part : list->operands) {
        const auto constant = intsOf(graph, part);
        const auto taken = constant ? constant : sizesTakenFrom(graph, part, input);
        if (!taken)
            return std::nullopt;
        for (const std::int64_t size : *taken) {
            if (constant && size == -1)
                inferred.push_back(sizes.size());
            sizes.push_back(constant && size == -1 ? 1 : size);
        }
    }

    const std::int64_t whole = staticCount(graph.shape(input));
    const std::int64_t known = staticCount(sizes);
    if (inferred.size() != 1 || dynamicCount(sizes) != 1 || whole == 0 || known == 0 || whole % known != 0)
        return std::nullopt;
    sizes[inferred.front()] = whole / known;
    return sizes;
}

Outcome foldTarget(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    auto nodes =
        node.inputs.size() == 2 && node.outputs.size() == 1 ? shapeComputation(graph, node.inputs[1]) : std::nullopt;
    if (!nodes || nodes->empty())
        return NoMatch{};
    auto op = graph.op(id);
    if (const auto target =
            op || node.inputs[0] == noValue ? std::nullopt : resolvedTarget(graph, node.inputs[0], node.inputs[1]))
        op = Op{.kind = Kind::Reshape,
                .operands = {node.inputs[0]},
                .params = {.sizes = *target},
                .origin = graph.sharedNode(id)};
    if (!op)
        return Declined{tooDynamicToReshape};
    nodes->push_back(id);
    return Match{*nodes, node.op + " to " + attributeText(op->params.sizes), [=](Edit& edit) { edit.modify(id, *op); }};
}

Outcome matchFoldShapes(const Graph& graph, NodeId id)
{
    if (graph.node(id).kind == Kind::Reshape)
        return foldTarget(graph, id);
    const auto op = graph.op(id);
    if (!op)
        return NoMatch{};
    if (op->kind != Kind::ShapeOf)
        return foldPicked(graph, id, *op);
    const TensorType& measured = graph.type(op->operands.front());
    return measured.ranked ? becomeSizes(graph, {id}, measured.shape) : NoMatch{};
}

} // namespace

Rule foldShapes()
{
    return {.name = "fold-shapes",
            .title = "Fix static sizes",
            .family = RuleFamily::Shapes,
            .description = "Sizes that are read with SHAPE become constants, where they are static.",
            .roots = {Kind::ShapeOf, Kind::Slice, Kind::StridedSlice, Kind::Gather, Kind::Reshape},
            .match = matchFoldShapes};
}

} // namespace graft::rules
