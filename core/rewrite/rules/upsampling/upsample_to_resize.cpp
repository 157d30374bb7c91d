// RESHAPE(MUL(RESHAPE(x, [N,H,1,W,1,C]), ones[1,1,a,1,b,1]), [N,aH,bW,C])  =>  RESIZE_NEAREST_NEIGHBOR(x, [aH,bW])
// RESHAPE(PACK(a × PACK(b × x, axis 3), axis 2), [N,aH,bW,C])              =>  the same

#include "core/rewrite/patterns.h"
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

/// Where an image has its height. Its width follows.
using HeightAxis = std::size_t;

/// Whether enlarging an image of this shape to `result` gives these runs.
bool enlargesTo(const Shape& image, const Shape& result, const std::vector<Run>& runs, HeightAxis height)
{
    if (image.size() != 4)
        return false;
    Shape spread;
    std::vector<bool> repeats;
    for (std::size_t axis = 0; axis < image.size(); ++axis) {
        const bool grows = axis == height || axis == height + 1;
        if (grows ? image[axis] <= 0 || result[axis] % image[axis] != 0 : image[axis] != result[axis])
            return false;
        spread.insert(spread.end(), {image[axis], grows ? result[axis] / image[axis] : 1});
        repeats.insert(repeats.end(), {false, true});
    }
    return runsOf(spread, repeats) == runs;
}

/// The image that these runs enlarge, for when no tensor before them has its shape.
std::optional<Shape> impliedImage(const Shape& result, const std::vector<Run>& runs, HeightAxis height)
{
    Ints factors{1};
    for (const Run& run : runs) {
        if (run.repeats && run.size > 0)
            factors.push_back(run.size);
    }
    for (const std::int64_t rows : factors) {
        for (const std::int64_t columns : factors) {
            Shape image = result;
            image[height] /= rows;
            image[height + 1] /= columns;
            if (enlargesTo(image, result, runs, height))
                return image;
        }
    }
    return std::nullopt;
}

void resize(Edit& edit, ValueId source, const Shape& image, HeightAxis height, const ReluForm* relu, ValueId result)
{
    const Shape target = edit.graph().shape(result);
    if (edit.graph().shape(source) != image)
        source = edit.add({Kind::Reshape, {source}, {.sizes = image}}, image, "image");
    if (relu)
        source = edit.add({relu->kind, {source}}, image, "activated");
    const Ints sizes{target[height], target[height + 1]};
    const bool useCenters = !cornersAreExact(image[height], sizes[0]) || !cornersAreExact(image[height + 1], sizes[1]);
    edit.redefine(result, {Kind::ResizeNearest,
                           {source},
                           {.sizes = sizes, .halfPixelCenters = useCenters, .channelsFirst = height == 2}});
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

    const HeightAxis height = graph.dialect().traits().resizesAnyAxes && impliedImage(target, runs, 2) ? 2 : 1;
    std::vector<NodeId> nodes = chain->nodes;
    ValueId source = whole.input;
    auto removed = std::ssize(nodes) + 1;
    const bool isAnyReshape = graph.dialect().traits().resizesAnyAxes && reshapedFrom(graph, source) != noValue;
    if (const auto spread = isAnyReshape ? graph.op(graph.producer(source)) : graph.producerOp(source, Kind::Reshape);
        spread && !enlargesTo(graph.shape(source), target, runs, height)) {
        removed += graph.soleReader(source) != noNode ? 1 : 0;
        nodes.push_back(graph.producer(source));
        source = spread->operands.front();
    }
    const auto image = enlargesTo(graph.shape(source), target, runs, height) ? graph.shape(source)
                                                                             : impliedImage(target, runs, height);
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
    return Match{
        nodes,
        fmt::format("{} → RESIZE {}×{}", graph.node(nodes.front()).op, target[height] / (*image)[height],
                    target[height + 1] / (*image)[height + 1]),
        [=, shape = *image, relu = whole.relu](Edit& edit) { resize(edit, source, shape, height, relu, result); },
        {},
        {Kind::ResizeNearest}};
}

} // namespace

Rule upsampleToResize()
{
    return {.name = "upsample-to-resize",
            .title = "Upsampling becomes a resize",
            .family = RuleFamily::Upsampling,
            .description = "Upsampling spelled as a MUL by ones, a broadcast or PACKs becomes RESIZE_NEAREST_NEIGHBOR.",
            .roots = {Kind::Reshape},
            .match = matchUpsampleToResize};
}

} // namespace graft::rules
