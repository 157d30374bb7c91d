// OP(constants)  =>  the constant that the runtime computes

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/rewrite/patterns.h"
#include "core/rewrite/transposes/plan.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

/// How many bytes one fold may add where the target cannot run the op, or another rule will use the result up.
constexpr std::int64_t mostGrowthIfNeeded = std::int64_t{16} << 20;

bool readsOnlyWeights(const Graph& graph, NodeId id)
{
    const auto& inputs = graph.node(id).inputs;
    return !inputs.empty() && std::ranges::all_of(inputs, [&](ValueId input) {
        return input == noValue || storedWeights(graph, input) != noValue;
    });
}

bool onlyMovesData(Kind kind)
{
    using enum Kind;
    return contains(std::array{Reshape, Squeeze, ExpandDims, Transpose, BroadcastTo, Tile, Pack, Concat, Split, Slice,
                               StridedSlice, Gather, Pad},
                    kind);
}

/// Whether it makes its result of a few numbers, as FILL and TILE do.
bool isFill(const Graph& graph, NodeId id)
{
    return std::ranges::all_of(graph.node(id).inputs, [&](ValueId input) {
        return input == noValue || graph.type(input).byteCount().value_or(0) <= mostBytesAddedByFolding;
    });
}

bool isWidenedHalf(const Graph& graph, ValueId id)
{
    const ValueId stored = storedWeights(graph, id);
    return stored != noValue && graph.type(id).dtype == DType::Float32 && graph.type(stored).dtype == DType::Float16;
}

/// The bytes that the model loses once every op that reads only weights is folded. Float16 counts as widened.
std::int64_t freedBytes(const Graph& graph, std::vector<ValueId> inputs)
{
    constexpr std::size_t mostReaders = 64;
    std::int64_t bytes = 0;
    sortUnique(inputs);
    for (const ValueId id : inputs) {
        const auto& readers = graph.readers(id);
        if (id != noValue && !graph.isPinned(id) && readers.size() <= mostReaders &&
            std::ranges::all_of(readers, [&](NodeId reader) { return readsOnlyWeights(graph, reader); }))
            bytes +=
                std::ssize(graph.value(storedWeights(graph, id)).data.value()) * (isWidenedHalf(graph, id) ? 2 : 1);
    }
    return bytes;
}

std::optional<Buffer> narrowed(const Tensor& tensor)
{
    std::vector<_Float16> halves;
    for (std::size_t offset = 0; tensor.dtype == DType::Float32 && offset < tensor.data.size();
         offset += sizeof(float)) {
        const auto number = tensor.data.load<float>(offset);
        if (!std::isfinite(number) || halves.emplace_back(static_cast<_Float16>(number)) != number)
            return std::nullopt;
    }
    return halves.empty() ? std::nullopt : std::optional(Buffer::of(std::move(halves)));
}

/// `half` is an input whose float16 storage the result keeps, or `noValue`.
void fold(Rewriter& edit, NodeId id, ValueId half)
{
    const Sample results = edit.evaluate(id);
    const std::vector<ValueId> outputs = edit.graph().node(id).outputs;
    for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
        if (const auto small = half == noValue ? std::nullopt : narrowed(results[slot]))
            edit.merge(outputs[slot], edit.addWeightsLike(half, results[slot].shape, *small, {}));
        else
            edit.setConstant(outputs[slot], results[slot].data);
    }
}

/// Where the quantized axis is after a reshape, unless it is split or joined with another.
std::optional<Quantization> afterReshape(const Value& weights, const Shape& target)
{
    Quantization quantization = weights.quantization;
    if (!quantization.isPerAxis())
        return quantization;
    const auto inner = [](const Shape& shape, std::int64_t axis) {
        return elementCount(Shape(shape.begin() + axis + 1, shape.end()));
    };
    for (quantization.axis = 0; quantization.axis < std::ssize(target); ++quantization.axis) {
        if (target[quantization.axis] == std::ssize(quantization.scales) &&
            inner(target, quantization.axis) == inner(weights.type.shape, weights.quantization.axis))
            return quantization;
    }
    return std::nullopt;
}

/// Reorders or reshapes weights behind a DEQUANTIZE as they are stored, so that they stay small.
std::function<void(Rewriter&)> moveStoredWeights(const Graph& graph, NodeId id)
{
    const ValueId input = graph.node(id).inputs.front();
    const ValueId result = graph.output(id);
    if (!graph.isProducedBy(input, Kind::Dequantize) || !isMovableConstant(graph, input))
        return {};
    if (const auto order = permutationOf(graph, id))
        return [=](Rewriter& edit) { edit.merge(result, edit.addTransposedWeights(input, *order)); };
    const Value& weights = graph.value(storedWeights(graph, input));
    const Shape& target = graph.shape(result);
    const bool isReshape =
        reshapedFrom(graph, result) == input && elementCount(target) == elementCount(weights.type.shape);
    if (const auto quantization = isReshape ? afterReshape(weights, target) : std::nullopt)
        return [=, data = weights.data.value()](Rewriter& edit) {
            edit.merge(result, edit.addWeightsLike(input, target, data, *quantization));
        };
    return {};
}

Outcome matchFoldConstants(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    const Node& node = graph.node(id);
    if (node.kind == Kind::Opaque || node.kind == Kind::ShapeOf || !readsOnlyWeights(graph, id) ||
        unpacksWeights(graph, id) || graph.isGuarded(id) ||
        std::ranges::none_of(node.outputs, [&](ValueId output) { return graph.isUsed(output); }))
        return NoMatch{};
    if (contains(fakeQuantKinds, node.kind))
        return Declined{"folding stops at a FakeQuant, whose range a quantizer needs"};
    std::int64_t bytes = 0;
    for (const ValueId output : node.outputs) {
        if (output == noValue || graph.isPinned(output))
            return NoMatch{};
        const auto size = graph.type(output).byteCount();
        if (!size)
            return Declined{"the size of its result is dynamic"};
        bytes += *size;
    }

    const ValueId first = node.inputs.front();
    const ValueId half =
        onlyMovesData(node.kind) && node.outputs.size() == 1 && isWidenedHalf(graph, first) ? first : noValue;
    auto apply = moveStoredWeights(graph, id);
    std::int64_t freed = freedBytes(graph, node.inputs);
    if (apply)
        bytes = std::ssize(graph.value(storedWeights(graph, first)).data.value()) * (half == noValue ? 1 : 2);
    else
        apply = [=](Rewriter& edit) { fold(edit, id, half); };
    const bool isNeeded =
        (settings.foldsFills && isFill(graph, id)) || (settings.refusal && settings.refusal(graph, id));
    if (bytes - freed > (isNeeded ? mostGrowthIfNeeded : mostBytesAddedByFolding))
        return Declined{fmt::format("it would add {} of weights", byteText(bytes - freed))};
    return Match{{id}, node.op + " of constants", std::move(apply)};
}

} // namespace

Rule foldConstants()
{
    return {.name = "fold-constants",
            .title = "Compute constants ahead",
            .family = RuleFamily::Cleanup,
            .description = "An op whose inputs are all constant becomes its result.",
            .matchWith = matchFoldConstants};
}

} // namespace graft::rules
