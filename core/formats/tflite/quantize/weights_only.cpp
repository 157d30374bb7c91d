#include "core/formats/tflite/quantize/weights_only.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/formats/tflite/quantize/layers.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/graph/lists.h"

#include <cmath>

namespace graft::quantize {
namespace {

struct HybridKernel {
    std::string_view names;
    /// The inputs that it takes in int8. All that are present must be.
    std::vector<std::size_t> slots;
};

const HybridKernel* hybridKernelOf(const Node& node)
{
    static const auto table = byEachName<HybridKernel>({
        {"CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED BATCH_MATMUL EMBEDDING_LOOKUP", {1}},
        {"SVDF RNN UNIDIRECTIONAL_SEQUENCE_RNN", {1, 2}},
        {"LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 16}},
    });
    const auto found = table.find(node.op);
    const bool isUsual =
        node.attributes.integer("kernel_type") == 0 && node.attributes.integer("diagonal_recurrent_tensors") == 0;
    return found == table.end() || !isUsual ? nullptr : &found->second;
}

std::optional<Constant> floatWeights(const Graph& graph, ValueId id)
{
    auto weights = isFloat32(graph, id) ? constantOf(graph, id) : std::nullopt;
    return weights && weights->size() > 1 ? weights : std::nullopt;
}

/// Empty where float16 would overflow, or would lose the whole tensor, as it does an epsilon.
std::optional<Value> halved(const Constant& weights)
{
    constexpr float smallestNormal = 0x1p-14F;
    constexpr float largestHalf = 65504;
    const std::vector<float> numbers = weights.reals();
    const auto [min, max] = rangeOf(weights);
    const float largest = std::max(-min, max);
    if ((largest > 0 && largest < smallestNormal) ||
        !std::ranges::all_of(numbers, [](float number) { return std::abs(number) <= largestHalf; }))
        return std::nullopt;
    return storedNumbers(weights.value(), numbers, DType::Float16, {});
}

/// For inputs with a zero point, the x86 kernels sum each row of weights in eight lanes of 16 bits.
bool rowSumsOverflow(const Value& weights)
{
    const std::size_t width = strideOf(weights.type.shape, 0);
    const std::string_view numbers = weights.data->text();
    for (std::size_t start = 0; start < numbers.size(); start += width) {
        std::array<std::int64_t, 8> lanes{};
        for (std::size_t column = 0; column < width; ++column)
            lanes[column / 2 % lanes.size()] += static_cast<std::int8_t>(numbers[start + column]);
        if (std::ranges::any_of(lanes, [](std::int64_t sum) { return std::abs(sum) > INT16_MAX; }))
            return true;
    }
    return false;
}

class WeightShrinker {
public:
    WeightShrinker(const Graph& graph, const Options& options, const SmallLayers& rounded)
        : m_floats(graph), m_options(options), m_rounded(rounded), m_edit(graph)
    {
    }

    /// Whether it has a kernel for that.
    bool shrinkToFourBits(NodeId id)
    {
        Node node = m_floats.node(id);
        const SmallWeights* small = takesFourBits(m_floats, id) ? roundedFor(node.inputs[1], DType::Int4) : nullptr;
        if (!small)
            return false;
        const auto [entry, isNew] = m_fourBits.try_emplace(node.inputs[1], noValue);
        if (isNew) {
            Value weights = small->weights;
            if (small->blockScales)
                weights.companions = {m_edit.addNamed(*small->blockScales), noValue};
            weights.name = labelOf(m_floats, node.inputs[1]) + "/int4";
            entry->second = m_edit.addNamed(std::move(weights));
        }
        node.inputs[1] = entry->second;
        if (node.kind == Kind::FullyConnected)
            node.attributes.set("asymmetric_quantize_inputs", true);
        m_edit.replace(id, tflite::withExactVersion(m_edit.graph(), std::move(node)));
        return true;
    }

    /// Whether it had weights to shrink.
    bool shrink(NodeId id)
    {
        m_edit.placeAt(id);
        const Node& before = m_floats.node(id);
        if (const HybridKernel* kernel = m_options.mode != Mode::Float16 ? hybridKernelOf(before) : nullptr)
            return makeHybrid(id, *kernel);
        if (const auto layer = m_options.mode == Mode::Float16 && contains(layerKinds, before.kind)
                                   ? m_floats.fusedOp(id)
                                   : std::nullopt)
            return halveLayer(id, *layer);
        Node node = before;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const bool isLarge =
                (node.kind == Kind::TransposeConv && slot == 1) || (node.kind == Kind::Gather && slot == 0);
            if ((m_options.mode == Mode::Float16 || isLarge) && floatWeights(m_floats, node.inputs[slot]))
                node.inputs[slot] = packed(node.inputs[slot]);
        }
        if (node.inputs == before.inputs)
            return false;
        m_edit.replace(id, std::move(node));
        return true;
    }

    Graph finish() && { return std::move(m_edit).commit(); }

private:
    const SmallWeights* roundedFor(ValueId weights, DType dtype) const
    {
        const auto found = m_rounded.find(keyOf(m_floats.value(weights)));
        return found != m_rounded.end() && found->second.weights.type.dtype == dtype ? &found->second : nullptr;
    }

    /// Small weights behind a DEQUANTIZE, which all their readers share.
    ValueId packed(ValueId id)
    {
        const auto [entry, isNew] = m_packed.try_emplace(id, id);
        const auto weights = isNew ? constantOf(m_floats, id) : std::nullopt;
        if (!weights)
            return entry->second;
        auto small = m_options.mode == Mode::Float16
                         ? halved(*weights)
                         : stored(*weights, DType::Int8,
                                  weightScales(*weights, m_options.isPerTensor || weights->shape().size() < 2
                                                             ? std::nullopt
                                                             : std::optional<std::size_t>(0)));
        if (!small)
            return id;
        small->name += fmt::format("/{}", nameOf(small->type.dtype));
        entry->second = m_edit.addNamed({.name = weights->value().name + "/widened", .type = weights->value().type});
        addConversion(m_edit, m_edit.addNamed(std::move(*small)), entry->second);
        return entry->second;
    }

    /// XNNPACK refuses a layer whose weights are float16 and whose bias is not, so both are halved or neither.
    bool halveLayer(NodeId id, const Op& layer)
    {
        std::vector<ValueId> parameters(layer.operands.begin() + 1, layer.operands.end());
        std::erase(parameters, noValue);
        const auto canHalve = [&](ValueId parameter) {
            const auto numbers = isFloat32(m_floats, parameter) ? constantOf(m_floats, parameter) : std::nullopt;
            return numbers && halved(*numbers);
        };
        if (!std::ranges::all_of(parameters, canHalve))
            return false;
        Node node = m_floats.node(id);
        for (ValueId& input : node.inputs)
            input = contains(parameters, input) ? packed(input) : input;
        m_edit.replace(id, std::move(node));
        return true;
    }

    bool makeHybrid(NodeId id, const HybridKernel& kernel)
    {
        Node node = m_floats.node(id);
        std::vector<std::size_t> slots = kernel.slots;
        std::erase_if(slots,
                      [&](std::size_t slot) { return slot >= node.inputs.size() || node.inputs[slot] == noValue; });
        const bool isLayer = contains(layerKinds, node.kind);
        if (slots.empty() || (isLayer && !whyLayerStaysFloat(m_floats, id, m_options).empty()) ||
            !std::ranges::all_of(
                slots, [&](std::size_t slot) { return floatWeights(m_floats, node.inputs[slot]).has_value(); }))
            return false;
        std::map<std::size_t, Value> integers;
        for (const std::size_t slot : slots) {
            const Constant weights = floatWeights(m_floats, m_floats.node(id).inputs[slot]).value();
            const Quantization scales = isLayer ? hybridWeightScales(m_floats, m_floats.fusedOp(id).value(), m_options)
                                                : weightScales(weights, {});
            const SmallWeights* rounded = roundedFor(node.inputs[slot], DType::Int8);
            integers[slot] = withType(weights.value(), DType::Int8, scales);
            integers[slot].data = rounded && rounded->weights.quantization.mapsLike(scales)
                                      ? rounded->weights.data
                                      : stored(weights, DType::Int8, scales).data;
        }
        const bool needsSymmetry =
            node.kind != Kind::DepthwiseConv && node.op != "EMBEDDING_LOOKUP" &&
            std::ranges::any_of(integers, [](const auto& entry) { return rowSumsOverflow(entry.second); });
        if (needsSymmetry && node.kind == Kind::Conv)
            return false;
        for (auto& [slot, weights] : integers)
            replaceConstant(m_edit, node, slot, std::move(weights));
        if (node.attributes.find("asymmetric_quantize_inputs"))
            node.attributes.set("asymmetric_quantize_inputs", !needsSymmetry);
        m_edit.replace(id, tflite::withExactVersion(m_edit.graph(), std::move(node)));
        return true;
    }

    const Graph& m_floats;
    const Options& m_options;
    const SmallLayers& m_rounded;
    Edit m_edit;
    std::unordered_map<ValueId, ValueId> m_fourBits;
    std::unordered_map<ValueId, ValueId> m_packed;
};

} // namespace

QuantizedGraph smallWeightsGraph(const Graph& graph, GraphPlan& plan, GraphPlan& wide, const Options& options,
                                 const WeightChoices& choices)
{
    const KeptOps& kept = choices.inFloat;
    const bool hasFourBits = options.mode == Mode::Int4;
    WeightShrinker shrinker(graph, options, choices.rounded);
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        if (std::ranges::none_of(node.inputs, [&](ValueId input) { return floatWeights(graph, input).has_value(); }))
            continue;
        if (options.skips(graph, id))
            plan.leftInFloat[id] = "it is kept in float";
        else if (kept.contains(id))
            plan.leftInFloat[id] = kept.at(id);
        else if (graph.dialect().family(node) == Family::Custom)
            plan.leftInFloat[id] = "it is a custom op";
        else if (hasFourBits && !choices.wide.contains(id) && shrinker.shrinkToFourBits(id))
            plan.quantized.insert(id);
        else if (shrinker.shrink(id))
            (hasFourBits ? wide : plan).quantized.insert(id);
    }
    return {std::move(shrinker).finish()};
}

} // namespace graft::quantize
