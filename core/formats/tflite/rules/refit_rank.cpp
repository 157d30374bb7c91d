// OP(x), at a rank or with a broadcast that is refused  =>  RESHAPE(OP(RESHAPE(x, at most four axes)))
// The reshapes between two such ops then cancel.

#include "core/formats/tflite/rules/speller.h"
#include "core/graph/permutation.h"
#include "core/rewrite/transposes/fewest_axes.h"

namespace graft::rules {
namespace {

using Spelling = std::function<ValueId(Speller&)>;

constexpr std::size_t fittingRank = 4;

/// Joins neighbouring axes, from the front, as long as there are too many. `isJoinable` gets the later of the two.
void joinWhile(std::vector<Shape>& shapes, std::size_t most, const std::function<bool(std::size_t)>& isJoinable)
{
    for (std::size_t axis = 1; axis < shapes.front().size() && shapes.front().size() > most;) {
        if (!isJoinable(axis)) {
            ++axis;
            continue;
        }
        for (Shape& shape : shapes) {
            shape[axis - 1] *= shape[axis];
            shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
        }
    }
}

/// The GPU broadcasts rightly within one image, so three axes are the aim.
Spelling refitElementwise(const Graph& graph, const Node& node)
{
    std::vector<Shape> shapes{graph.shape(node.outputs.front())};
    for (const ValueId input : node.inputs)
        shapes.push_back(withRank(graph.shape(input), shapes.front().size()));
    if (std::ranges::any_of(shapes, [&](const Shape& shape) { return shape.size() != shapes.front().size(); }))
        return {};
    joinWhile(shapes, fittingRank - 1, [&](std::size_t axis) {
        return shapes.front()[axis - 1] == 1 || shapes.front()[axis] == 1 ||
               std::ranges::all_of(shapes,
                                   [&](const Shape& shape) { return (shape[axis - 1] == 1) == (shape[axis] == 1); });
    });
    const Shape& result = graph.shape(node.outputs.front());
    const auto fitsAlready = [&](ValueId input) {
        return graph.type(input).rank() == fittingRank || (constantOf(graph, input) && graph.shape(input).empty());
    };
    const bool isAsPlain = node.inputs.size() == 1
                               ? result.size() <= fittingRank
                               : std::ranges::all_of(node.inputs, fitsAlready) && result.size() == fittingRank &&
                                     (result.front() == 1 || shapes.front().size() == fittingRank);
    if (shapes.front().size() > fittingRank || isAsPlain)
        return {};
    return [shapes](Speller& s) {
        std::vector<ValueId> inputs = s.old().inputs;
        for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
            const bool isNumber = constantOf(s.graph(), inputs[slot]) && staticCount(shapes[slot + 1]) == 1;
            inputs[slot] = s.reshape(inputs[slot], isNumber ? Shape{} : withRank(shapes[slot + 1], fittingRank));
        }
        return s.again(inputs);
    };
}

Spelling refitReduction(const Graph& graph, const Op& op)
{
    // The second shape is that of the result, if it kept its axes.
    std::vector<Shape> shapes(2, graph.shape(op.operands.front()));
    for (const std::int64_t axis : op.params.axes)
        shapes[1][axis] = 1;
    const auto isReduced = [&](std::size_t axis) { return shapes[0][axis] != shapes[1][axis]; };
    if (shapes[0].size() <= fittingRank)
        return {};
    joinWhile(shapes, fittingRank, [&](std::size_t axis) {
        return shapes[0][axis - 1] == 1 || shapes[0][axis] == 1 || isReduced(axis - 1) == isReduced(axis);
    });
    Ints axes = identityPermutation(shapes[0].size());
    std::erase_if(axes, [&](std::int64_t axis) { return !isReduced(static_cast<std::size_t>(axis)); });
    if (shapes[0].size() > fittingRank || axes.empty())
        return {};
    return [view = shapes[0], axes](Speller& s) {
        return s.again({s.reshape(s.input(), view), s.ints(axes)}, {{"keep_dims", true}});
    };
}

/// `change` gets the tensor as [1, before, axis, after], and the number of the axis. It may return that as it is.
ValueId axisByAxis(Speller& s, const std::function<ValueId(ValueId, std::size_t)>& change,
                   const std::function<bool(std::size_t)>& changes)
{
    ValueId tensor = s.input();
    Shape shape = s.shape(tensor);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (!changes(axis))
            continue;
        tensor = change(s.reshape(tensor, withRank(aroundAxis(shape, axis), fittingRank)), axis);
        shape[axis] = s.shape(tensor)[2];
    }
    return tensor;
}

Spelling refitPad(const Op& op)
{
    const auto grows = [&](std::size_t axis) { return op.params.begin[axis] + op.params.end[axis] > 0; };
    if (op.params.begin.size() == fittingRank && !grows(0) && !grows(fittingRank - 1))
        return {};
    return [params = op.params](Speller& s) {
        const auto padded = [&](ValueId tensor, Ints amounts) {
            amounts.insert(amounts.begin(), fittingRank * 2 - amounts.size(), 0);
            std::vector<ValueId> inputs = s.old().inputs;
            inputs[0] = tensor;
            inputs[1] = s.constant(int32Constant("paddings", {fittingRank, 2}, amounts));
            return s.again(inputs);
        };
        if (params.begin.size() < fittingRank)
            return padded(s.reshape(s.input(), withRank(s.shape(s.input()), fittingRank)),
                          intsOf(s.graph(), s.input(1)).value());
        return axisByAxis(
            s,
            [&](ValueId tensor, std::size_t axis) {
                return padded(tensor, {params.begin[axis], params.end[axis], 0, 0});
            },
            [&](std::size_t axis) { return params.begin[axis] + params.end[axis] > 0; });
    };
}

/// A STRIDED_SLICE is plain by now, if `lower-slice` can make it so.
Spelling refitSlice(const Graph& graph, const Op& op)
{
    const Params& params = op.params;
    const auto isNegative = [](std::int64_t number) { return number < 0; };
    if (graph.type(op.operands.front()).rank() <= fittingRank || (params.beginMask | params.shrinkMask) != 0 ||
        std::ranges::any_of(params.begin, isNegative) || std::ranges::any_of(params.strides, isNegative))
        return {};
    return [params](Speller& s) {
        return axisByAxis(
            s,
            [&](ValueId tensor, std::size_t axis) {
                return s.slice(tensor, 2, params.begin[axis], s.resultShape()[axis],
                               params.strides.empty() ? 1 : params.strides[axis]);
            },
            [&](std::size_t axis) { return s.resultShape()[axis] != s.shape(s.input())[axis]; });
    };
}

/// Brings one run of axes at a time to its place.
ValueId transposedInSteps(Speller& s, const FewestAxes& move)
{
    if (move.shape.size() <= fittingRank)
        return s.transpose(s.reshape(s.input(), move.shape), move.permutation);
    ValueId tensor = s.input();
    Ints order = identityPermutation(move.shape.size());
    for (auto place = order.begin(); place != order.end(); ++place) {
        const auto wanted = move.permutation.begin() + (place - order.begin());
        const auto first = std::find(place, order.end(), *wanted);
        const auto end = std::mismatch(first, order.end(), wanted).first;
        const auto size = [&](auto from, auto to) { return staticCount(permuted(move.shape, Ints(from, to))); };
        if (first == place)
            continue;
        const Shape view{size(order.begin(), place), size(place, first), size(first, end), size(end, order.end())};
        tensor = s.transpose(s.reshape(tensor, view), {0, 2, 1, 3});
        std::rotate(place, first, end);
    }
    return tensor;
}

Spelling refitTranspose(const Graph& graph, const Op& op)
{
    const Shape& shape = graph.shape(op.operands.front());
    if (shape.size() > 1 && shape.size() <= fittingRank)
        return {};
    return [move = withFewestAxes(shape, op.params.axes)](Speller& s) { return transposedInSteps(s, move); };
}

/// The ops that work along one axis.
Spelling refitAlongAxis(const Graph& graph, const Node& node)
{
    const Shape& shape = graph.shape(node.inputs.front());
    const bool isAlongLast = node.inputs.size() == 1;
    const auto axis = isAlongLast ? axisOf(-1, shape.size())
                                  : (node.kind == Kind::Gather ? axisOf(node.attributes.integer("axis"), shape.size())
                                                               : axisIn(graph, node.inputs[1], shape.size()));
    const bool movesChannels = node.op == "REVERSE_V2" && axis == shape.size() - 1;
    if (!axis || (shape.size() > 1 && shape.size() <= fittingRank && !movesChannels) ||
        node.attributes.integer("batch_dims") != 0)
        return {};
    return [isAlongLast, view = aroundAxis(shape, *axis)](Speller& s) {
        if (isAlongLast)
            return s.again({s.reshape(s.input(), {view[0], view[1]})});
        if (s.old().kind == Kind::Gather)
            return s.again({s.reshape(s.input(), view), s.input(1)}, {{"axis", std::int64_t{1}}});
        return s.again({s.reshape(s.input(), view), s.constant(int32Constant("axis", s.shape(s.input(1)), {1}))});
    };
}

Spelling refittingOf(const Graph& graph, const Op& op)
{
    static const auto alongAxis =
        wordsOf("SOFTMAX LOG_SOFTMAX L2_NORMALIZATION CUMSUM ARG_MAX ARG_MIN REVERSE_V2 GATHER");
    if (contains(alongAxis, op.origin->op))
        return refitAlongAxis(graph, *op.origin);
    switch (op.kind) {
    case Kind::Reduce:
        return refitReduction(graph, op);
    case Kind::Pad:
        return refitPad(op);
    case Kind::Slice:
    case Kind::StridedSlice:
        return refitSlice(graph, op);
    case Kind::Transpose:
        return refitTranspose(graph, op);
    default:
        return contains(elementwiseKinds(), op.kind) && op.kind != Kind::Prelu ? refitElementwise(graph, *op.origin)
                                                                               : Spelling();
    }
}

Outcome matchRefitRank(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    // Another shape does not help where the op or its type is the trouble.
    const auto refusal = refusalFor(settings, graph, id);
    const auto op =
        refusal && (refusal->code == "rank" || refusal->code == "setting") ? graph.fusedOp(id) : std::nullopt;
    const auto hasChannelScales = [&](ValueId each) {
        return each == noValue || graph.value(each).quantization.isPerAxis();
    };
    if (!op || op->origin->outputs.size() != 1 || std::ranges::any_of(op->origin->inputs, hasChannelScales) ||
        contains(reshapeKinds, op->kind) || unpacksWeights(graph, id))
        return NoMatch{};
    if (!hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    Spelling spell = refittingOf(graph, *op);
    if (!spell)
        return NoMatch{};
    Match match = spelled({id}, fmt::format("{} from rank {}", op->origin->op, graph.type(graph.output(id)).rank()),
                          std::move(spell));
    if (op->kind != Kind::Reduce && op->kind != Kind::Pure)
        match.fidelity = Fidelity::Exact;
    return match;
}

} // namespace

Rule refitRank()
{
    Rule rule =
        lowering("refit-rank", "Work at another rank",
                 "An op at a rank, or with a broadcast, that is refused works between reshapes at one that is not.",
                 Fidelity::Rounding, "", nullptr);
    rule.matchWith = matchRefitRank;
    return rule;
}

} // namespace graft::rules
