// RESHAPE(MUL(RESHAPE(x, [N,A,B,C,D]), c[C,D]))  =>  RESHAPE(MUL(RESHAPE(x, [N,A·B,C,D]), c[C,D]))

#include "core/graph/lists.h"
#include "core/rewrite/patterns.h"

#include <map>

namespace graft::rules {
namespace {

/// The GPU delegate refuses any higher rank.
constexpr std::size_t wantedRank = 4;

/// Whether each size of an operand is 1 or that of the result.
bool fitsInto(const TensorType& operand, const Shape& result)
{
    return operand.ranked && operand.rank() <= result.size() &&
           std::equal(operand.shape.rbegin(), operand.shape.rend(), result.rbegin(),
                      [](std::int64_t size, std::int64_t of) { return size == 1 || size == of; });
}

/// Joins neighbouring axes that all shapes broadcast alike, until the rank is low enough. The first is the result's.
bool joinAxes(std::vector<Shape>& shapes)
{
    const Shape& result = shapes.front();
    for (std::size_t axis = result.size() - 1; axis > 0 && result.size() > wantedRank; --axis) {
        const auto isAlike = [&](const Shape& shape) { return (shape[axis - 1] == 1) == (shape[axis] == 1); };
        // A dynamic size may turn out to be 1, and then broadcast alone.
        const bool isSure = shapes.size() == 2 || (result[axis - 1] >= 0 && result[axis] >= 0);
        if (result[axis - 1] != 1 && result[axis] != 1 && !(isSure && std::ranges::all_of(shapes, isAlike)))
            continue;
        for (Shape& shape : shapes) {
            shape[axis - 1] = elementCount({shape[axis - 1], shape[axis]}).value_or(dynamicSize);
            shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
        }
    }
    return result.size() <= wantedRank;
}

void lower(Rewriter& edit, NodeId id, Op op, const std::vector<Shape>& shapes, NodeId readerId, Op reader)
{
    const Graph& graph = edit.graph();
    std::map<ValueId, ValueId> lowered;
    for (std::size_t slot = 0; slot < op.operands.size(); ++slot) {
        const ValueId old = op.operands[slot];
        const Shape& shape = shapes[slot + 1];
        const auto [entry, isNew] = lowered.try_emplace(old, old);
        const auto constant = constantOf(graph, old);
        if (isNew && !constant) {
            const ValueId source = reshapedFrom(graph, old);
            entry->second = graph.shape(source) == shape
                                ? source
                                : edit.add({Kind::Reshape, {source}, {.sizes = shape}}, shape, "reshaped");
        } else if (isNew && (constant->size() > 1 || constant->shape().size() > shape.size())) {
            entry->second =
                edit.addWeightsLike(old, shape, constant->value().data.value(), constant->value().quantization);
        }
        op.operands[slot] = entry->second;
    }
    reader.operands = {edit.addLike(graph.output(id), shapes.front(), "reshaped")};
    edit.modify(id, op, reader.operands);
    edit.modify(readerId, reader);
}

Outcome matchLowerRank(const Graph& graph, NodeId id)
{
    const auto op = graph.fusedOp(id);
    const ValueId result = op ? graph.output(id) : noValue;
    const NodeId readerId = op && graph.type(result).rank() > wantedRank ? graph.soleReader(result) : noNode;
    const auto reader = graph.op(readerId);
    if (!reader || reshapedFrom(graph, graph.output(readerId)) != result ||
        !isReshapeTarget(graph.type(graph.output(readerId))))
        return NoMatch{};

    std::vector<NodeId> nodes;
    std::vector<Shape> shapes{graph.shape(result)};
    for (const ValueId operand : op->operands) {
        const auto constant = constantOf(graph, operand);
        if (!constant && (reshapedFrom(graph, operand) == noValue || graph.soleReader(operand) != id))
            return NoMatch{};
        if (!constant)
            nodes.push_back(graph.producer(operand));
        const bool isPerAxis = (constant ? constant->value() : graph.value(operand)).quantization.isPerAxis();
        if (isPerAxis || !fitsInto(graph.type(operand), graph.shape(result)))
            return NoMatch{};
        shapes.push_back(withRank(graph.shape(operand), shapes.front().size()));
    }
    if (nodes.empty() || graph.value(result).quantization.isPerAxis())
        return NoMatch{};

    // Where one tensor meets only scalars, its own shape will do, and the first reshape goes.
    const TensorType& source = graph.type(graph.node(nodes.front()).inputs.front());
    const auto isScalar = [](const Shape& shape) { return elementCount(shape) == 1; };
    const bool fillsResult = graph.shape(graph.output(nodes.front())) == graph.shape(result);
    if (nodes.size() == 1 && fillsResult && source.ranked && source.rank() <= wantedRank &&
        std::ranges::count_if(shapes, isScalar) + 2 == std::ssize(shapes)) {
        for (Shape& shape : shapes)
            shape = isScalar(shape) ? Shape{} : source.shape;
    } else if (!joinAxes(shapes)) {
        return Declined{"its operands broadcast along too many separate axes"};
    }
    if (dynamicCount(shapes.front()) > 1 || contains(shapes.front(), 0))
        return Declined{tooDynamicToReshape};

    const Op reshape =
        reader->kind == Kind::Reshape ? *reader : Op{Kind::Reshape, {}, {.sizes = graph.shape(graph.output(readerId))}};
    append(nodes, std::array{id, readerId});
    return Match{nodes, graph.node(id).op + " to rank " + std::to_string(shapes.front().size()),
                 [=](Rewriter& edit) { lower(edit, id, *op, shapes, readerId, reshape); }};
}

} // namespace

Rule lowerRank()
{
    return {.name = "lower-rank",
            .title = "Come down to rank 4",
            .family = RuleFamily::Shapes,
            .description = "An element-wise op between reshapes comes down to rank 4, which the GPU delegate needs.",
            .roots = elementwiseKinds(),
            .match = matchLowerRank};
}

} // namespace graft::rules
