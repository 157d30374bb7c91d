#include "core/formats/tflite/micro/memory.h"

#include "core/formats/tflite/file/stored_shapes.h"
#include "core/formats/tflite/format.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include <map>
#include <numeric>
#include <ranges>

namespace graft::micro {
namespace {

std::int64_t aligned(std::int64_t bytes)
{
    constexpr std::int64_t alignment = 16;
    return (bytes + alignment - 1) / alignment * alignment;
}

/// No microcontroller comes near it, and no sum of these overflows.
constexpr std::int64_t largestTensor = std::int64_t{1} << 36;

std::int64_t storedCount(const Graph& graph, ValueId id)
{
    return graph.has(id)
               ? std::min(elementCount(graph.value(id).concreteShape()).value_or(largestTensor), largestTensor)
               : 0;
}

std::int64_t storedBytes(const Graph& graph, ValueId id)
{
    return graph.has(id) ? aligned(storedCount(graph, id) * std::max(bitWidth(graph.type(id).dtype) / 8, 1)) : 0;
}

ValueId inputAt(const Node& node, std::size_t slot)
{
    return slot < node.inputs.size() ? node.inputs[slot] : noValue;
}

/// What a kernel asks for while it runs.
std::int64_t scratchBytes(const Graph& graph, const Node& node)
{
    if (node.outputs.empty() || !graph.has(node.outputs.front()))
        return 0;
    const DType dtype = graph.type(node.outputs.front()).dtype;
    const std::int64_t sums =
        isFloat(dtype) ? 0 : storedCount(graph, node.outputs.front()) * (dtype == DType::Int16 ? 8 : 4);
    if (node.kind == Kind::Reduce)
        return sums + 64;
    if (node.kind == Kind::TransposeConv)
        return sums;
    if (contains(layerKinds, node.kind) && graph.has(inputAt(node, 1)) &&
        graph.type(node.inputs[1]).dtype == DType::Int4)
        return storedCount(graph, node.inputs[1]);
    if (node.op == "SVDF")
        return 4 * (storedCount(graph, node.outputs.front()) *
                    (std::clamp<std::int64_t>(node.attributes.integer("rank"), 0, 1024) + 1)) +
               32;
    if (node.op == "UNIDIRECTIONAL_SEQUENCE_LSTM")
        return 4 * storedBytes(graph, inputAt(node, 19));
    if (node.op == "TFLite_Detection_PostProcess") {
        const std::int64_t boxes = storedCount(graph, inputAt(node, 0)) / 4;
        const std::int64_t found = storedCount(graph, node.outputs.front()) / 4;
        return 8 * storedCount(graph, inputAt(node, 1)) +
               std::min(boxes, largestTensor >> 12) * (29 + 20 * std::min<std::int64_t>(found, 4096));
    }
    return node.op == "ADD_N" || node.op == "MIRROR_PAD" ? 8 * std::ssize(node.inputs) + 64 : 0;
}

/// What Micro and the kernel keep for an op as long as the model lives.
std::int64_t keptBytes(const Graph& graph, const Node& node)
{
    struct Settings {
        std::string_view names;
        std::int64_t bytes;
    };
    static const auto settings = byEachName<Settings>({
        {"ADD SUB MAX_POOL_2D AVERAGE_POOL_2D L2_POOL_2D FULLY_CONNECTED", 80},
        {"CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV SVDF SQUARED_DIFFERENCE SOFTMAX STRIDED_SLICE CONCATENATION", 128},
        {"BATCH_MATMUL ELU TFLite_Detection_PostProcess", 320},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM", 896},
        {"RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE SLICE", 48},
    });
    constexpr std::int64_t nodeBytes = 64;
    std::int64_t bytes = nodeBytes + (settings.contains(node.op) ? settings.at(node.op).bytes : 64);
    const ValueId weights = inputAt(node, 1);
    // A multiplier and a shift for each channel, even in float.
    if (contains(layerKinds, node.kind) && graph.has(weights) && graph.type(weights).rank() > 1 &&
        (node.kind != Kind::FullyConnected || graph.value(weights).quantization.isPerAxis()))
        bytes +=
            2 *
            aligned(4 * graph.value(weights)
                            .concreteShape()[node.kind == Kind::DepthwiseConv ? graph.type(weights).rank() - 1 : 0]);
    if (node.op == "BATCH_MATMUL")
        bytes += (node.attributes.integer("adj_x") != 0 ? storedBytes(graph, inputAt(node, 0)) : 0) +
                 (node.attributes.integer("adj_y") == 0 ? storedBytes(graph, weights) : 0);
    if (node.op == "SOFTMAX" && graph.has(inputAt(node, 0)) && graph.type(node.inputs[0]).dtype == DType::Int16)
        bytes += 2112;
    // A variable has one buffer, which counts for each op that reads it.
    return bytes + (node.op == "READ_VARIABLE" && !node.outputs.empty() ? storedBytes(graph, node.outputs.front()) : 0);
}

} // namespace

bool needsScratch(const Graph& graph, NodeId id)
{
    return scratchBytes(graph, graph.node(id)) > 0;
}

std::int64_t bytesInArena(const Graph& graph, ValueId id)
{
    const bool isPlanned = graph.has(id) && !graph.value(id).data && graph.value(id).storage != Storage::Variable;
    return isPlanned ? storedBytes(graph, id) : 0;
}

std::vector<Allocation> allocationsOf(const Graph& graph, const std::vector<NodeId>& order)
{
    std::map<ValueId, Allocation> tensors;
    const auto use = [&](const std::vector<ValueId>& ids, std::int64_t time) {
        for (const ValueId id : ids) {
            if (const std::int64_t bytes = bytesInArena(graph, id); bytes > 0)
                tensors.try_emplace(id, Allocation{id, bytes, time}).first->second.last = time;
        }
    };
    std::vector<Allocation> scratch;
    use(graph.inputs(), -1);
    for (std::int64_t time = 0; const NodeId id : order) {
        use(graph.node(id).inputs, time);
        use(graph.node(id).outputs, time);
        if (const std::int64_t bytes = scratchBytes(graph, graph.node(id)); bytes > 0)
            scratch.push_back({noValue, aligned(bytes), time, time});
        ++time;
    }
    use(graph.outputs(), std::ssize(order) - 1);
    std::vector<Allocation> all;
    append(all, tensors | std::views::values);
    append(all, scratch);
    return all;
}

std::int64_t plannedBytes(const Graph& graph, const std::vector<NodeId>& order)
{
    std::vector<Allocation> all = allocationsOf(graph, order);
    // Of two that are as large, Micro places the later one first.
    std::ranges::reverse(all);
    std::ranges::stable_sort(all, std::greater(), &Allocation::bytes);

    // For each stretch of ops, the offsets of what is placed and alive at some time in it.
    constexpr std::int64_t stretch = 64;
    std::vector<std::multimap<std::int64_t, const Allocation*>> placed(order.size() / stretch + 1);
    std::int64_t total = 0;
    for (const Allocation& next : all) {
        const std::span during(placed.begin() + (next.first + 1) / stretch,
                               placed.begin() + (next.last + 1) / stretch + 1);
        std::int64_t offset = 0;
        for (std::int64_t tried = -1; std::exchange(tried, offset) != offset;) {
            for (const auto& others : during) {
                for (auto other = others.begin(); other != others.end() && other->first < offset + next.bytes;
                     ++other) {
                    if (other->second->first <= next.last && next.first <= other->second->last)
                        offset = std::max(offset, other->first + other->second->bytes);
                }
            }
        }
        for (auto& others : during)
            others.emplace(offset, &next);
        total = std::max(total, offset + next.bytes);
    }
    return total;
}

Memory memoryOf(const Model& model)
{
    constexpr std::int64_t interpreterBytes = 1280;
    constexpr std::int64_t tensorBytes = 24;
    constexpr std::int64_t inputOrOutputBytes = 128;
    // While it plans, its lists of the tensors lie where the activations will.
    constexpr std::int64_t planningBytes = 80;
    const Model exported = tflite::withCurrentStoredShapes(model);
    const Graph& main = exported.graph(0);
    Memory memory{.allocations = allocationsOf(main, main.order()), .liveBytes = Ints(main.order().size() + 1)};
    std::int64_t kept =
        interpreterBytes + inputOrOutputBytes * (std::ssize(main.inputs()) + std::ssize(main.outputs()));
    std::int64_t planning = 0;
    for (const auto& graph : exported.graphs) {
        // A subgraph may run at the peak of its caller.
        memory.activationBytes += plannedBytes(*graph, graph->order());
        for (const NodeId id : graph->order())
            kept += keptBytes(*graph, graph->node(id));
        for (const ValueId id : graph->values()) {
            kept += tensorBytes + (graph->value(id).storage == Storage::Variable ? storedBytes(*graph, id) : 0);
            planning += planningBytes;
        }
    }
    memory.arenaBytes = aligned(std::max(memory.activationBytes, planning) + kept);

    for (const Allocation& each : memory.allocations) {
        memory.liveBytes[std::max<std::int64_t>(each.first, 0)] += each.bytes;
        memory.liveBytes[each.last + 1] -= each.bytes;
    }
    std::partial_sum(memory.liveBytes.begin(), memory.liveBytes.end(), memory.liveBytes.begin());
    memory.liveBytes.pop_back();
    return memory;
}

std::int64_t flashBytes(const Model& model)
{
    // A file that Graft cannot write still has a size.
    if (!model.source.empty() &&
        std::ranges::none_of(model.graphs, [](const auto& graph) { return graph->isEdited(); }))
        return std::ssize(model.source);
    std::int64_t bytes = 0;
    for (const Buffer& piece : tflite::write(model).pieces)
        bytes += std::ssize(piece);
    return bytes;
}

std::string memoryText(const Memory& memory, std::int64_t flashBytes)
{
    return fmt::format("On Micro it needs an arena of {}, with {} of activations, and {} of flash besides the code.",
                       byteText(memory.arenaBytes), byteText(memory.activationBytes), byteText(flashBytes));
}

} // namespace graft::micro
