// CONCATENATION(x[::2, ::2], x[::2, 1::2], x[1::2, ::2], x[1::2, 1::2])  =>  SPACE_TO_DEPTH(x)
// YOLO's Focus layer has the parts in another order, so the convolution after it gets its weights reordered.

#include "core/formats/tflite/rules/speller.h"
#include "core/graph/permutation.h"
#include "core/rewrite/transposes/plan.h"

#include <cmath>

namespace graft::rules {
namespace {

/// Every so many pixels of an image, in its height and its width.
struct PixelGrid {
    ValueId image = noValue;
    /// Of its first pixel within a block, row by row.
    std::int64_t position = 0;
};

/// `order` brings the channels last.
std::optional<PixelGrid> pixelGridOf(const Graph& graph, ValueId part, std::int64_t block, const Ints& order,
                                     std::vector<NodeId>& nodes)
{
    const Ints wanted{1, block, block, 1};
    Ints starts(4);
    Ints steps(4, 1);
    ValueId image = part;
    for (int slices = 0; slices < 2 && permuted(steps, order) != wanted; ++slices) {
        const auto slice = graph.producerOp(image, Kind::StridedSlice);
        if (!slice || slice->params.shrinkMask != 0 || slice->params.strides.size() != 4 ||
            !keepsEncoding(graph, graph.producer(image)))
            return std::nullopt;
        for (std::size_t axis = 0; axis < 4; ++axis) {
            const std::int64_t stride = slice->params.strides[axis];
            const std::int64_t begin = ((slice->params.beginMask >> axis) & 1) != 0 ? 0 : slice->params.begin[axis];
            if (stride < 1 || stride > block || begin < 0 || begin >= stride)
                return std::nullopt;
            starts[axis] = begin + starts[axis] * stride;
            steps[axis] *= stride;
        }
        nodes.push_back(graph.producer(std::exchange(image, slice->operands.front())));
    }
    Shape whole = graph.shape(part);
    std::ranges::transform(whole, steps, whole.begin(), std::multiplies());
    if (permuted(steps, order) != wanted || whole != graph.shape(image))
        return std::nullopt;
    starts = permuted(starts, order);
    return PixelGrid{image, starts[1] * block + starts[2]};
}

/// The input channels come in one run for each of the `positions`, and each run moves to its position.
ValueId withRunsMoved(Rewriter& edit, ValueId id, const Ints& positions)
{
    const Value weights = constantOf(edit.graph(), id).value().value();
    const std::string_view from = weights.data->text();
    const std::size_t run =
        static_cast<std::size_t>(weights.type.shape.back() * bitWidth(weights.type.dtype) / 8) / positions.size();
    std::string to(from);
    for (std::size_t index = 0; index * run < from.size(); ++index) {
        const std::size_t place = index % positions.size();
        from.copy(&to[(index - place + static_cast<std::size_t>(positions[place])) * run], run, index * run);
    }
    return edit.addWeightsLike(id, weights.type.shape, Buffer::ofText(to), weights.quantization);
}

bool canReorderChannels(const Graph& graph, NodeId reader, ValueId input)
{
    const auto conv = reader != noNode && graph.node(reader).kind == Kind::Conv ? graph.fusedOp(reader) : std::nullopt;
    return conv && conv->operands[0] == input && isMovableConstant(graph, conv->operands[1]) &&
           graph.soleReader(conv->operands[1]) == reader &&
           graph.shape(conv->operands[1]).back() == graph.shape(input).back();
}

Outcome matchRecoverSpaceToDepth(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    const auto join = isTflite(graph) ? graph.op(id) : std::nullopt;
    const std::int64_t block = join ? std::lround(std::sqrt(join->operands.size())) : 0;
    if (block < 2 || block * block != std::ssize(join->operands) || graph.type(graph.output(id)).rank() != 4 ||
        !hasStaticShapes(graph, id) || !keepsEncoding(graph, id))
        return NoMatch{};
    ValueId result = graph.output(id);
    const NodeId next = graph.soleReader(result);
    const bool isChannelsFirst = join->params.axes.front() == 1 && permutationOf(graph, next) == toChannelsLast;
    const Ints order = isChannelsFirst ? toChannelsLast : identityPermutation(4);
    std::vector<NodeId> nodes;
    Ints positions;
    ValueId image = noValue;
    for (const ValueId part : join->operands) {
        const auto grid = pixelGridOf(graph, part, block, order, nodes);
        if (!grid || (image != noValue && grid->image != image) || contains(positions, grid->position))
            return NoMatch{};
        image = grid->image;
        positions.push_back(grid->position);
    }
    const DType dtype = graph.type(image).dtype;
    if (join->params.axes.front() != order.back() || (dtype != DType::Float32 && bitWidth(dtype) != 8) ||
        dtype == DType::Bool)
        return NoMatch{};
    if (std::string refusal = whyRefusedIfNew(settings, "SPACE_TO_DEPTH", dtype); !refusal.empty())
        return Declined{std::move(refusal)};
    sortUnique(nodes);
    nodes.push_back(id);
    if (isChannelsFirst)
        result = graph.output(nodes.emplace_back(next));

    const auto deepened = [=](Speller& s) {
        return s.op("SPACE_TO_DEPTH", {s.transpose(image, order)}, {{"block_size", block}});
    };
    const std::string summary = fmt::format("{} slices → SPACE_TO_DEPTH", positions.size());
    if (isIdentity(positions)) {
        Match match = spelled(nodes, summary, deepened);
        match.fidelity = Fidelity::Exact;
        return match;
    }
    if (!canReorderChannels(graph, nodes.emplace_back(graph.soleReader(result)), result))
        return Declined{"its parts are in another order, and no convolution with weights of its own follows"};
    return spelled(nodes, summary, [=](Speller& s) {
        return s.again({deepened(s), withRunsMoved(s.edit(), s.input(1), positions), s.input(2)});
    });
}

} // namespace

Rule recoverSpaceToDepth()
{
    return {.name = "recover-space-to-depth",
            .title = "Join slices of pixels",
            .family = RuleFamily::Layers,
            .description = "Slices of every other pixel, joined along the channels, become a SPACE_TO_DEPTH.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Concat},
            .matchWith = matchRecoverSpaceToDepth};
}

} // namespace graft::rules
