#include "core/edits/follow_shapes.h"

#include "core/edits/interface.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/stored_numbers.h"

namespace graft::edits {
namespace {

/// Neighbouring axes of a reshape's input and of its target that hold the same elements.
struct Run {
    std::size_t input = 0;
    std::size_t inputEnd = 0;
    std::size_t target = 0;
    std::size_t targetEnd = 0;
};

/// An axis of size 1 joins the run after it, unless both sides have one there.
std::vector<Run> runsOf(const Shape& input, const Shape& target)
{
    std::vector<Run> runs;
    Run run;
    while (run.inputEnd < input.size() && run.targetEnd < target.size()) {
        run = {run.inputEnd, run.inputEnd + 1, run.targetEnd, run.targetEnd + 1};
        for (std::int64_t left = input[run.input], right = target[run.target]; left != right;) {
            if (left < right)
                left *= input.at(run.inputEnd++);
            else
                right *= target.at(run.targetEnd++);
        }
        runs.push_back(run);
    }
    if (!runs.empty())
        runs.back() = {run.input, input.size(), run.target, target.size()};
    return runs;
}

/// The axis of the target that takes over a change of one axis of the input.
std::optional<std::size_t> heirOf(std::size_t axis, const Run& run, const Shape& input, const Shape& target)
{
    std::vector<std::size_t> large;
    const auto strideIn = [](const Shape& shape, std::size_t index) {
        return static_cast<std::int64_t>(strideOf(shape, static_cast<std::int64_t>(index)));
    };
    const std::int64_t stride = strideIn(input, axis);
    for (std::size_t other = run.target; other < run.targetEnd; ++other) {
        // An axis that is merged whole into one of the target's grows that one.
        const std::int64_t otherStride = strideIn(target, other);
        if (input[axis] > 1 && stride % otherStride == 0 && otherStride * target[other] % (stride * input[axis]) == 0)
            return other;
        if (target[other] > 1)
            large.push_back(other);
    }
    if (large.size() <= 1)
        return large.empty() ? run.target : large.front();
    const bool isOutermost = staticCount({input.begin() + static_cast<std::ptrdiff_t>(run.input),
                                          input.begin() + static_cast<std::ptrdiff_t>(axis)}) == 1;
    // More samples make more of the outermost axis. More of anything else could go to any of them.
    return isOutermost && (input[axis] == 1 || run.inputEnd - run.input > 1 || axis == 0) ? std::optional(large.front())
                                                                                          : std::nullopt;
}

struct BatchChange {
    std::int64_t was = 0;
    std::int64_t is = 0;
};

/// Empty unless the inputs differ in their first size alone, and all in the same way.
std::optional<BatchChange> batchChangeOf(const Graph& before, const Graph& after)
{
    std::optional<BatchChange> change;
    for (const ValueId id : before.inputs()) {
        Shape old = before.value(id).concreteShape();
        const Shape& shape = after.shape(id);
        if (old == shape || before.shape(id) == shape)
            continue;
        if (old.size() != shape.size())
            return std::nullopt;
        const BatchChange own{std::exchange(old[0], shape[0]), shape[0]};
        if (old != shape || own.was <= 0 || (change && (change->was != own.was || change->is != own.is)))
            return std::nullopt;
        change = own;
    }
    return change;
}

/// Converters fold the batch into the rows of a matrix product and unfold it again. The sizes alone would hand the new
/// samples to the axis that equals the rows.
std::optional<Shape> unfoldedBatch(const BatchChange& batch, const Shape& oldInput, Shape target, const Shape& input)
{
    if (input.empty() || target.empty() || target[0] != batch.was || oldInput[0] % batch.was != 0 ||
        input[0] != (batch.is < 0 ? dynamicSize : oldInput[0] / batch.was * batch.is) ||
        !std::equal(input.begin() + 1, input.end(), oldInput.begin() + 1))
        return std::nullopt;
    target[0] = batch.is;
    return target;
}

class Follower {
public:
    Follower(Edit& edit, const Graph& before, Constants constants)
        : m_edit(edit),
          m_graph(edit.graph()),
          m_before(before),
          m_constants(constants),
          m_batch(constants == Constants::Follow ? batchChangeOf(before, m_graph) : std::nullopt),
          m_infer(before.dialect().shapeInference(m_graph))
    {
    }

    void follow(NodeId id)
    {
        const Node node = m_graph.node(id);
        const bool isReached = m_graph.sharedNode(id) != m_before.sharedNode(id) ||
                               std::ranges::any_of(node.inputs, [&](ValueId input) { return isChanged(input); });
        try {
            if (isReached && m_constants == Constants::Follow)
                adaptConstants(id);
            const auto shapes = m_infer(m_graph.node(id));
            if (isReached && !shapes && !keepsInputs(id))
                fail("Graft does not know how its results depend on its inputs");
            for (std::size_t slot = 0; isReached && shapes && slot < node.outputs.size(); ++slot)
                setShape(id, node.outputs[slot], (*shapes)[slot]);
        } catch (const Error& error) {
            if (isReached)
                fail("{} '{}' cannot follow: {}", node.op, labelOf(m_graph, id), error.what());
        }
    }

private:
    bool isChanged(ValueId id) const
    {
        return m_graph.sharedValue(id) != m_before.sharedValue(id) || m_reached.contains(id);
    }

    /// Whether each input still has a shape that it could have had before.
    bool keepsInputs(NodeId id) const
    {
        return std::ranges::equal(m_before.node(id).inputs, m_graph.node(id).inputs, [&](ValueId was, ValueId is) {
            return was == noValue || !m_before.type(was).ranked ||
                   std::ranges::equal(m_before.shape(was), m_graph.shape(is),
                                      [](std::int64_t old, std::int64_t size) { return old < 0 || old == size; });
        });
    }

    void setShape(NodeId producer, ValueId id, const std::optional<Shape>& inferred)
    {
        if (id == noValue)
            return;
        m_reached.insert(id);
        const Value& value = m_graph.value(id);
        const Shape shape = inferred.value_or(Shape(value.type.rank(), dynamicSize));
        if (shape == value.type.shape && value.type.ranked >= inferred.has_value())
            return;
        m_edit.replace(id, reshapedValue(value, shape));
        if (Node node = m_graph.node(producer); node.attributes.find("_output_shapes")) {
            node.attributes.erase("_output_shapes");
            m_edit.replace(producer, std::move(node));
        }
    }

    void adaptConstants(NodeId id)
    {
        auto op = m_before.guardedOp(id);
        if (!op || keepsInputs(id))
            return;
        const ValueId data = op->operands.front();
        const Shape old = m_before.value(data).concreteShape();
        const Shape oldResult = m_before.value(m_before.output(id)).concreteShape();
        const Shape& input = m_graph.shape(data);
        const Params was = op->params;
        if (old.size() != input.size())
            return;
        // A target that is computed from shapes follows by itself.
        const auto& inputs = m_before.node(id).inputs;
        if (op->kind == Kind::Reshape && (inputs.size() < 2 || storedWeights(m_before, inputs[1]) != noValue)) {
            const auto unfolded = m_batch ? unfoldedBatch(*m_batch, old, oldResult, input) : std::nullopt;
            op->params.sizes = unfolded ? *unfolded : adaptedTarget(old, oldResult, input).value_or(op->params.sizes);
        }
        if (op->kind == Kind::Slice || op->kind == Kind::StridedSlice)
            takeWholeAxes(*op, old, input);
        if (op->kind == Kind::TransposeConv || m_before.node(id).op.starts_with("RESIZE_") ||
            m_before.node(id).op.starts_with("Resize"))
            return scaleResult(id, op->kind == Kind::TransposeConv ? 0 : 1, old, input, op->params.channelsFirst);
        if (op->params != was)
            m_edit.modify(id, *op);
    }

    /// A slice that took all of an axis still does.
    static void takeWholeAxes(Op& op, const Shape& old, const Shape& input)
    {
        Params& params = op.params;
        for (std::size_t axis = 0; axis < old.size(); ++axis) {
            if (old[axis] == input[axis] || params.begin[axis] != 0)
                continue;
            if (op.kind == Kind::Slice && params.sizes[axis] == old[axis])
                params.sizes[axis] = input[axis];
            if (op.kind == Kind::StridedSlice && params.end[axis] == old[axis] &&
                ((params.shrinkMask >> axis) & 1) == 0)
                params.endMask |= std::int64_t{1} << axis;
        }
    }

    /// The size that an op enlarges to keeps its ratio to that of the input.
    void scaleResult(NodeId id, std::size_t slot, const Shape& old, const Shape& input, bool channelsFirst)
    {
        Node node = m_graph.node(id);
        auto sizes = intsOf(m_graph, node.inputs.at(slot));
        if (!sizes || old.size() != 4 || (sizes->size() != 2 && sizes->size() != 4))
            return;
        const std::size_t first = sizes->size() == 2 ? 1 : 0;
        for (std::size_t index = 0; index < sizes->size(); ++index) {
            const std::size_t axis = first + index;
            if (old[axis] == input[axis] || (first == 0 && axis == (channelsFirst ? 1 : 3)))
                continue;
            if (input[axis] < 0 || old[axis] <= 0 || (*sizes)[index] * input[axis] % old[axis] != 0)
                fail("it enlarges {} to {}, and no whole size has that ratio to {}", old[axis], (*sizes)[index],
                     shapeText({input[axis]}));
            (*sizes)[index] = (*sizes)[index] * input[axis] / old[axis];
        }
        if (sizes == intsOf(m_graph, node.inputs[slot]))
            return;
        node.inputs[slot] =
            m_edit.addNamed(int32Constant(labelOf(m_graph, id) + "/size", {std::ssize(*sizes)}, *sizes));
        m_edit.replace(id, std::move(node));
    }

    Edit& m_edit;
    const Graph& m_graph;
    const Graph& m_before;
    Constants m_constants;
    std::optional<BatchChange> m_batch;
    ShapeInference m_infer;
    std::unordered_set<ValueId> m_reached;
};

} // namespace

void followShapes(Edit& edit, const Graph& before, Constants constants)
{
    Follower follower(edit, before, constants);
    for (const NodeId id : before.order()) {
        if (edit.graph().has(id))
            follower.follow(id);
    }
}

std::optional<Shape> adaptedTarget(const Shape& oldInput, const Shape& oldTarget, const Shape& input)
{
    if (staticCount(oldInput) == 0 || elementCount(oldInput) != elementCount(oldTarget))
        return std::nullopt;
    Shape target = oldTarget;
    for (const Run& run : runsOf(oldInput, oldTarget)) {
        for (std::size_t axis = run.input; axis < run.inputEnd; ++axis) {
            if (input[axis] == oldInput[axis])
                continue;
            const auto heir = heirOf(axis, run, oldInput, oldTarget);
            const std::int64_t grown = heir ? elementCount({target[*heir], input[axis]}).value_or(dynamicSize) : 0;
            if (!heir || (grown >= 0 && grown % oldInput[axis] != 0))
                return std::nullopt;
            target[*heir] = grown < 0 ? dynamicSize : grown / oldInput[axis];
        }
    }
    return dynamicCount(target) <= 1 ? std::optional(target) : std::nullopt;
}

} // namespace graft::edits
