#include "core/formats/tflite/quantize/recurrent.h"

#include "core/formats/tflite/file/reflection.h"
#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/graph/lists.h"

#include <fmt/format.h>

#include <cmath>

namespace graft::quantize {
namespace {

bool hasInput(const Node& node, std::size_t slot)
{
    return slot < node.inputs.size() && node.inputs[slot] != noValue;
}

bool hasNorms(const Node& node)
{
    return hasInput(node, Norms + 1);
}

std::vector<std::size_t> stateSlotsOf(const Node& node)
{
    return node.op == "SVDF" ? std::vector<std::size_t>{State} : std::vector<std::size_t>{OutputState, CellState};
}

class RecurrentQuantizer {
public:
    RecurrentQuantizer(Edit& edit, Node& node, const Graph& floats)
        : m_edit(edit), m_node(node), m_floats(floats), m_inputs(node.inputs)
    {
    }

    void quantizeSvdf()
    {
        // Ten bits leave room for the sum over time.
        constexpr float timeSteps = 512;
        storeWeights(Features, DType::Int8, INT8_MAX);
        const float time = storeWeights(Time, DType::Int16, timeSteps);
        const float state = retype(m_inputs[State], DType::Int16, symmetricOver(rangeAt(m_inputs[State]), INT16_MAX));
        storeBias(Bias, time * state);
    }

    void quantizeLstm(float inputScale, const Quantization& resultScale)
    {
        std::array<float, Peepholes> weights{};
        for (std::size_t slot = InputWeights; slot < GateBiases; ++slot) {
            if (slot < Peepholes)
                weights.at(slot) = storeWeights(slot, DType::Int8, INT8_MAX);
            else
                storeWeights(slot, DType::Int16, INT16_MAX);
        }
        const bool isNormalized = hasNorms(m_node);
        for (std::size_t gate = 0; gate < gateCount; ++gate) {
            const float norm = storeWeights(Norms + gate, DType::Int16, INT16_MAX);
            storeBias(GateBiases + gate, isNormalized ? norm * 0x1p-10F : inputScale * weights.at(InputWeights + gate));
            // Without normalization, the kernel has a scale of its own for the gates.
            if (const ValueId sum = m_node.intermediates[gate]; storedRange(m_floats.value(sum)))
                retypeActivation(sum, isNormalized ? DType::Int16 : DType::Int8);
        }
        // Without a projection, the kernel copies the hidden state to the result as it is.
        const ValueId state = m_node.intermediates[hidden];
        const float hiddenScale = hasInput(m_node, Projection) ? retypeActivation(state, DType::Int8)
                                                               : retype(state, DType::Int8, resultScale);
        storeBias(ProjectionBias, storeWeights(Projection, DType::Int8, INT8_MAX) * hiddenScale);
        retype(m_inputs[OutputState], DType::Int8, resultScale);

        // The kernel shifts the cell state, so its range is a power of two, of at most 6 bits.
        const auto [min, max] = rangeAt(m_inputs[CellState]);
        const float bits = std::clamp(std::ceil(std::log2(std::max(-min, max))), 0.0F, 6.0F);
        retype(m_inputs[CellState], DType::Int16, {{std::exp2(bits - 15)}, {0}});
    }

private:
    Range rangeAt(ValueId id) const { return united(storedRange(m_floats.value(id)).value(), {}); }

    float retype(ValueId id, DType dtype, const Quantization& scale)
    {
        m_edit.replace(id, withType(m_floats.value(id), dtype, scale));
        return scale.scales.front();
    }

    float retypeActivation(ValueId id, DType dtype) { return retype(id, dtype, activationOver(rangeAt(id), dtype)); }

    /// Returns the scale, or zero for an input that is absent.
    float storeWeights(std::size_t slot, DType dtype, float steps)
    {
        if (!hasInput(m_node, slot))
            return 0;
        const Constant weights = constantOf(m_floats, m_inputs[slot]).value();
        const Quantization scale = symmetricOver(rangeOf(weights), steps);
        replaceConstant(m_edit, m_node, slot, stored(weights, dtype, scale));
        return scale.scales.front();
    }

    void storeBias(std::size_t slot, float scale)
    {
        if (hasInput(m_node, slot))
            replaceConstant(
                m_edit, m_node, slot,
                stored(constantOf(m_floats, m_inputs[slot]).value(), DType::Int32, {{scale > 0 ? scale : 1}, {0}}));
    }

    Edit& m_edit;
    Node& m_node;
    const Graph& m_floats;
    /// As they were in float.
    std::vector<ValueId> m_inputs;
};

std::string whyFormHasNoKernel(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const std::vector<std::size_t> states = stateSlotsOf(node);
    if (node.outputs.size() != 1 || node.inputs.size() <= states.back() || !isActivation(graph, node.inputs.front()) ||
        node.attributes.integer("diagonal_recurrent_tensors") != 0)
        return "this form of it has no integer kernel";
    // SVDF's kernel stops the model at any other, and LSTM's silently takes its own.
    if (const std::string_view only = node.op == "SVDF" ? "RELU" : "TANH";
        node.attributes.integer("fused_activation_function") !=
        tflite::enumerator("ActivationFunctionType", only).value)
        return fmt::format("its integer kernel has no other activation than {}", only);

    for (std::size_t slot = 1; slot < node.inputs.size(); ++slot) {
        const ValueId input = node.inputs[slot];
        const bool isState = contains(states, slot);
        if (isState &&
            (input == noValue || graph.value(input).storage != Storage::Variable || graph.readers(input).size() != 1))
            return "its state is not its own";
        if (!isState && input != noValue && (!isFloat32(graph, input) || !constantOf(graph, input)))
            return "its weights are computed, or quantized already";
    }
    return {};
}

bool storesInnerRanges(const Graph& graph, const Node& node)
{
    std::vector<ValueId> inner;
    for (const std::size_t slot : stateSlotsOf(node))
        inner.push_back(node.inputs[slot]);
    if (node.op != "SVDF") {
        if (node.intermediates.size() != gateCount + 1 || contains(node.intermediates, noValue))
            return false;
        // Without an input gate, its intermediate is not used.
        const std::size_t first = hasNorms(node) ? (hasInput(node, InputWeights) ? 0 : 1) : hidden;
        append(inner, std::span(node.intermediates).subspan(first));
    }
    return std::ranges::all_of(inner, [&](ValueId tensor) { return storedRange(graph.value(tensor)).has_value(); });
}

} // namespace

bool lacksOnlyInnerRanges(const Graph& graph, NodeId id)
{
    return whyFormHasNoKernel(graph, id).empty() && !storesInnerRanges(graph, graph.node(id));
}

std::string whyRecurrentStaysFloat(const Graph& graph, NodeId id, const RangeSource& ranges)
{
    if (std::string reason = whyFormHasNoKernel(graph, id); !reason.empty())
        return reason;
    return storesInnerRanges(graph, graph.node(id)) && ranges.of(graph.output(id))
               ? ""
               : "the ranges inside it are neither stored in the model nor measured";
}

Quantization recurrentResultScale(const Graph& graph, NodeId id, const RangeSource& ranges)
{
    const Node& node = graph.node(id);
    const Range result = ranges.of(node.outputs.front()).value().range;
    return activationOver(
        node.op == "SVDF" ? result : united(result, storedRange(graph.value(node.inputs[OutputState])).value()),
        DType::Int8);
}

void quantizeRecurrent(Edit& edit, Node& node, const Graph& floats, float inputScale, const Quantization& resultScale)
{
    RecurrentQuantizer quantizer(edit, node, floats);
    if (node.op == "SVDF")
        quantizer.quantizeSvdf();
    else
        quantizer.quantizeLstm(inputScale, resultScale);
}

} // namespace graft::quantize
