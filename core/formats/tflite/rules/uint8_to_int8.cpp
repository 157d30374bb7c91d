// A model in uint8, as the first converters made it  =>  the same in int8, which is all that Micro has kernels for.
// Activations keep their steps. Weights must become symmetric, so they are rounded again, with a scale for each
// channel.

#include "core/formats/tflite/ops/translation.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/graph/print.h"
#include "core/graph/stored_numbers.h"
#include <map>
#include <unordered_map>

namespace graft::rules {
namespace {

bool isScaledUint8(const Graph& graph, ValueId id)
{
    return graph.has(id) && graph.type(id).dtype == DType::UInt8 && graph.value(id).quantization.scales.size() == 1;
}

class Requantizer {
public:
    explicit Requantizer(Edit& edit) : m_edit(edit), m_graph(edit.graph()) {}

    void convert(NodeId id)
    {
        m_edit.placeAt(id);
        Node node = m_graph.node(id);
        const Node old = node;
        if (const auto layer = contains(layerKinds, node.kind) ? m_graph.fusedOp(id) : std::nullopt)
            requantizeWeights(node, *layer);
        for (ValueId& input : node.inputs)
            input = isScaledUint8(m_graph, input) ? signedInput(input) : input;
        for (ValueId& output : node.outputs)
            output = isScaledUint8(m_graph, output) ? m_twins[output] = addSigned(output) : output;
        // In uint8 it rescales its inputs, and in int8 it does not.
        for (ValueId& input : node.kind == Kind::Concat ? std::span(node.inputs) : std::span<ValueId>()) {
            if (!sameEncoding(m_graph.value(input), m_graph.value(node.outputs.front())))
                input =
                    converted(input, {.quantization = m_graph.value(node.outputs.front()).quantization}, DType::Int8);
        }
        m_edit.replace(id, tflite::withExactVersion(m_graph, node));
        for (const ValueId output : old.outputs) {
            if (isScaledUint8(m_graph, output))
                addConversion(m_edit, m_twins.at(output), output);
        }
    }

    /// It takes floats too, and on Micro nothing else.
    void feedFloats(NodeId id)
    {
        m_edit.placeAt(id);
        Node node = m_graph.node(id);
        for (ValueId& input : node.inputs) {
            const auto anchors = isScaledUint8(m_graph, input) ? constantOf(m_graph, input) : std::nullopt;
            if (anchors)
                input = m_edit.addNamed(
                    floatConstant(labelOf(m_graph, input) + "/float", anchors->shape(), anchors->reals()));
            else if (isScaledUint8(m_graph, input))
                input = converted(signedInput(input), {}, DType::Float32);
        }
        m_edit.replace(id, std::move(node));
    }

private:
    ValueId addSigned(ValueId id)
    {
        const Value& old = m_graph.value(id);
        const Quantization steps{old.quantization.scales, {old.quantization.zeroPoint() - 128}};
        const auto constant = constantOf(m_graph, id);
        Value twin =
            constant ? storedNumbers(old, constant->reals(), DType::Int8, steps) : withType(old, DType::Int8, steps);
        twin.name += "/int8";
        return m_edit.addNamed(std::move(twin));
    }

    ValueId signedInput(ValueId id)
    {
        if (!m_twins.contains(id)) {
            m_twins[id] = addSigned(id);
            if (!m_graph.value(id).isConstant())
                addConversion(m_edit, id, m_twins[id]);
        }
        return m_twins[id];
    }

    ValueId converted(ValueId id, const Value& like, DType dtype)
    {
        const ValueId result = m_edit.addNamed(withType(m_graph.value(id), dtype, like.quantization));
        addConversion(m_edit, id, result);
        return result;
    }

    void requantizeWeights(Node& node, const Op& layer)
    {
        const auto weights = constantOf(m_graph, layer.operands[1]);
        const auto bias = constantOf(m_graph, layer.operands[2]);
        if (!weights || !isScaledUint8(m_graph, layer.operands[0]) ||
            layer.params.weightAxis >= weights->shape().size())
            return;
        const auto axis = static_cast<std::int64_t>(layer.params.weightAxis);
        const std::size_t channels =
            layer.kind == Kind::FullyConnected ? 1 : static_cast<std::size_t>(weights->shape()[axis]);
        const std::size_t stride = strideOf(weights->shape(), axis);
        const std::vector<float> numbers = weights->reals();
        // No finer than an eighth of the old steps, so that the bias still fits.
        Quantization steps{std::vector(channels, weights->value().quantization.scales.at(0) / 8), Ints(channels), axis};
        for (std::size_t index = 0; index < numbers.size(); ++index) {
            float& scale = steps.scales[index / stride % channels];
            scale = std::max(scale, std::abs(numbers[index]) / 127);
        }
        const auto slots = tflite::operandSlots(node, 3);
        node.inputs[slots[1]] = m_edit.addNamed(storedNumbers(weights->value(), numbers, DType::Int8, steps));
        steps.axis = 0;
        for (float& scale : steps.scales)
            scale *= m_graph.value(layer.operands[0]).quantization.scales.front();
        if (bias && (channels == 1 || bias->size() == channels))
            node.inputs[slots[2]] = m_edit.addNamed(storedNumbers(bias->value(), bias->reals(), DType::Int32, steps));
    }

    Edit& m_edit;
    const Graph& m_graph;
    /// The int8 form of each uint8 tensor. Where the old one is still needed, a QUANTIZE makes it.
    std::unordered_map<ValueId, ValueId> m_twins;
};

std::map<NodeId, Outcome> matchUint8(const Model& model, std::size_t index, const RuleSettings& /*settings*/)
{
    const Graph& graph = model.graph(index);
    const auto isUint8 = [&](ValueId id) { return isScaledUint8(graph, id); };
    std::vector<NodeId> nodes;
    bool computes = false;
    for (const NodeId id : isTflite(graph) ? std::span(graph.order()) : std::span<const NodeId>()) {
        const Node& node = graph.node(id);
        // A CAST reads the stored numbers, which would change.
        const bool isKnown =
            (node.kind != Kind::Opaque && node.kind != Kind::Cast) || node.op == "TFLite_Detection_PostProcess";
        if (!isKnown || (std::ranges::none_of(node.inputs, isUint8) && std::ranges::none_of(node.outputs, isUint8)) ||
            (contains(layerKinds, node.kind) && isHybrid(graph, id)))
            continue;
        nodes.push_back(id);
        computes |= graph.dialect().family(node) != Family::Quantization;
    }
    if (!computes)
        return {};
    return {
        {nodes.front(), Match{nodes, countText(std::ssize(nodes), "op") + " from uint8 to int8", [nodes](Edit& edit) {
                                  Requantizer requantizer(edit);
                                  for (const NodeId id : nodes)
                                      edit.graph().node(id).kind == Kind::Opaque ? requantizer.feedFloats(id)
                                                                                 : requantizer.convert(id);
                              }}}};
}

} // namespace

Rule uint8ToInt8()
{
    return {.name = "uint8-to-int8",
            .title = "Requantize uint8 to int8",
            .family = RuleFamily::Quantization,
            .description =
                "A uint8 model computes in int8, with its weights rounded again. Its inputs and outputs stay.",
            .fidelity = Fidelity::Lossy,
            .isDefault = false,
            .matchAll = matchUint8};
}

} // namespace graft::rules
