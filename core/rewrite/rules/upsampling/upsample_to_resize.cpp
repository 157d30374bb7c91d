// RESHAPE(MUL(RESHAPE(x, [N,H,1,W,1,C]), ones[1,1,a,1,b,1]), [N,aH,bW,C])  =>  RESIZE_NEAREST_NEIGHBOR(x, [aH,bW])
// RESHAPE(PACK(a × PACK(b × x, axis 3), axis 2), [N,aH,bW,C])              =>  the same

#include "core/rewrite/repetition.h"
#include "core/rewrite/rule.h"

#include <fmt/format.h>

#include <bit>

namespace graft::rules {
namespace {

/// Neighbouring axes that all hold data, or all hold copies. Reshapes do not change a tensor's runs.
struct Run {
    std::int64_t size;
    bool repeats;

    bool operator==(const Run&) const = default;
};

std::vector<Run> runsOf(const Shape& shape, const std::vector<bool>& repeats)
{
    std::vector<Run> runs;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == 1)
            continue;
        if (runs.empty() || runs.back().repeats != repeats[axis])
            runs.push_back({1, repeats[axis]});
        std::int64_t& size = runs.back().size;
        size = elementCount({size, shape[axis]}).value_or(dynamicSize);
    }
    return runs;
}

/// The repetitions that lead up to a value, as one.
struct Chain {
    std::vector<NodeId> nodes;
    Repetition whole;
};

std::optional<Chain> chainEndingAt(const Graph& graph, ValueId end)
{
    const auto last = repetitionOf(graph, graph.producer(end));
    if (!last)
        return std::nullopt;
    Chain chain{{graph.producer(end)}, *last};
    // For each axis of the value reached so far, the axis of the end that it becomes.
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < last->shape.size(); ++axis)
        axes.push_back(axis);
    for (Repetition step = *last; chain.nodes.size() < 2 && chain.whole.obstacle.empty();) {
        if (graph.node(chain.nodes.back()).kind == Kind::Pack)
            axes.erase(axes.begin() + (std::ranges::find(step.repeats, true) - step.repeats.begin()));
        axes.erase(axes.begin(), axes.end() - std::ssize(graph.shape(step.input)));
        const auto earlier = repetitionOf(graph, graph.producer(step.input));
        if (!earlier || !earlier->obstacle.empty() || earlier->relu || earlier->shape.size() != axes.size())
            break;
        chain.nodes.push_back(graph.producer(step.input));
        step = *earlier;
        chain.whole.input = step.input;
        for (std::size_t axis = 0; axis < axes.size(); ++axis)
            chain.whole.repeats[axes[axis]] = chain.whole.repeats[axes[axis]] || step.repeats[axis];
    }
    return chain;
}

/// Whether enlarging an image of this shape to `result` gives these runs.
bool enlargesTo(const Shape& image, const Shape& result, const std::vector<Run>& runs)
{
    if (image.size() != 4 || image[0] != result[0] || image[3] != result[3] || image[1] <= 0 || image[2] <= 0 ||
        result[1] % image[1] != 0 || result[2] % image[2] != 0)
        return false;
    const Shape spread{image[0], image[1], result[1] / image[1], image[2], result[2] / image[2], image[3]};
    return runsOf(spread, {false, false, true, false, true, false}) == runs;
}

/// The image that these runs enlarge, for when no tensor before them has its shape.
std::optional<Shape> impliedImage(const Shape& result, const std::vector<Run>& runs)
{
    Ints factors{1};
    for (const Run& run : runs) {
        if (run.repeats && run.size > 0)
            factors.push_back(run.size);
    }
    for (const std::int64_t rows : factors) {
        for (const std::int64_t columns : factors) {
            if (Shape image{result[0], result[1] / rows, result[2] / columns, result[3]};
                enlargesTo(image, result, runs))
                return image;
        }
    }
    return std::nullopt;
}

void resize(Edit& edit, ValueId source, const Shape& image, const ReluForm* relu, ValueId result)
{
    const Shape target = edit.graph().shape(result);
    if (edit.graph().shape(source) != image)
        source = edit.add({Kind::Reshape, {source}, {.sizes = image}}, image, "image");
    if (relu)
        source = edit.add({relu->kind, {source}}, image, "activated");
    const bool useCenters = !cornersAreExact(image[1], target[1]) || !cornersAreExact(image[2], target[2]);
    edit.redefine(result,
                  {Kind::ResizeNearest, {source}, {.sizes = {target[1], target[2]}, .halfPixelCenters = useCenters}});
}

Outcome matchUpsampleToResize(const Graph& graph, NodeId id)
{
    const auto reshape = graph.op(id);
    const ValueId result = reshape ? graph.output(id) : noValue;
    auto chain =
        reshape && graph.type(result).rank() == 4 ? chainEndingAt(graph, reshape->operands.front()) : std::nullopt;
    if (!chain)
        return NoMatch{};
    const Repetition& whole = chain->whole;
    const Shape& target = graph.shape(result);
    const auto runs = runsOf(whole.shape, whole.repeats);
    if (std::ranges::none_of(runs, &Run::repeats))
        return NoMatch{};
    if (!whole.obstacle.empty())
        return Declined{whole.obstacle};
    if (std::min({target[1], target[2], target[3]}) <= 0)
        return Declined{"the height, width or depth is dynamic"};
    if (std::ranges::any_of(chain->nodes, [&](NodeId node) { return graph.soleReader(graph.output(node)) == noNode; }))
        return Declined{"something else uses the repeated tensor"};

    std::vector<NodeId> nodes = chain->nodes;
    ValueId source = whole.input;
    auto removed = std::ssize(nodes) + 1;
    if (const auto spread = graph.producerOp(source, Kind::Reshape);
        spread && !enlargesTo(graph.shape(source), target, runs)) {
        removed += graph.soleReader(source) != noNode ? 1 : 0;
        nodes.push_back(graph.producer(source));
        source = spread->operands.front();
    }
    const auto image = enlargesTo(graph.shape(source), target, runs) ? graph.shape(source) : impliedImage(target, runs);
    if (!image)
        return Declined{"the copies are not neighbouring rows and columns"};
    const Value& input = graph.value(source);
    if (!sameEncoding(input, graph.value(result)) || !sameEncoding(input, graph.value(whole.input)))
        return Declined{"the scale or zero point changes on the way"};
    if (!graph.dialect().hasKernel(Kind::ResizeNearest, input.type.dtype))
        return Declined{fmt::format("RESIZE_NEAREST_NEIGHBOR has no {} kernel", nameOf(input.type.dtype))};
    if (1 + (whole.relu ? 1 : 0) + (input.type.shape != *image ? 1 : 0) > removed)
        return Declined{"it would add ops"};

    nodes.push_back(id);
    return Match{nodes,
                 fmt::format("{} → RESIZE {}×{}", graph.node(nodes.front()).op, target[1] / (*image)[1],
                             target[2] / (*image)[2]),
                 [=, shape = *image, relu = whole.relu](Edit& edit) { resize(edit, source, shape, relu, result); },
                 {},
                 {Kind::ResizeNearest}};
}

} // namespace

Rule upsampleToResize()
{
    return {.name = "upsample-to-resize",
            .title = "Upsampling becomes a resize",
            .family = RuleFamily::Upsampling,
            .description = "Upsampling spelled as a MUL by ones, or as PACKs, becomes RESIZE_NEAREST_NEIGHBOR.",
            .roots = {Kind::Reshape},
            .match = matchUpsampleToResize};
}

} // namespace graft::rules
