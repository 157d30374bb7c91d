#include "core/formats/tflite/quantize/integer_graph.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/formats/tflite/quantize/groups.h"
#include "core/formats/tflite/quantize/layers.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/formats/tflite/quantize/recurrent.h"
#include "core/graph/lists.h"

namespace graft::quantize {
namespace {

class IntegerGraphBuilder {
public:
    IntegerGraphBuilder(const Graph& graph, const std::unordered_map<NodeId, LayerAid>& aids)
        : m_floats(graph), m_aids(aids), m_edit(graph)
    {
    }

    QuantizedGraph build(const GraphPlan& plan, const GraphPlan& wide, const Options& options) &&
    {
        const Options wideOptions = options.inMode(Mode::Int16);
        for (const NodeId id : m_floats.order()) {
            m_edit.placeAt(id);
            m_plan = wide.quantized.contains(id) ? &wide : &plan;
            m_options = m_plan == &wide ? &wideOptions : &options;
            m_dtype = m_options->activationType();
            m_plan->quantized.contains(id) ? quantizeNode(id) : keepInFloat(id);
        }
        for (const NodeId id : m_requantizers)
            dropIfNeedless(id);
        Ranges relevant = plan.relevant;
        relevant.insert(wide.relevant.begin(), wide.relevant.end());
        return {withoutOverwrites(std::move(m_edit).commit()), std::move(m_origins), std::move(relevant)};
    }

private:
    ValueId addTwin(ValueId id, DType dtype, const Quantization& scale)
    {
        Value twin = withType(m_floats.value(id), dtype, scale);
        twin.name = fmt::format("{}/{}", labelOf(m_floats, id), nameOf(dtype));
        const ValueId added = m_edit.addNamed(std::move(twin));
        m_origins[added] = id;
        return added;
    }

    bool isRetyped(ValueId id) const { return isFloat32(m_floats, id) && !isFloat32(m_edit.graph(), id); }

    static bool requantizesDirectly(DType from, DType to)
    {
        return from == DType::Int8 || to == DType::Int8 || from == to;
    }

    ValueId integerForm(ValueId id)
    {
        if (m_edit.graph().type(id).dtype == m_dtype)
            return id;
        const auto [form, isNew] = m_otherForms.try_emplace({id, m_dtype}, noValue);
        if (!isNew)
            return form->second;
        const NodeId producer = m_floats.producer(id);
        const auto edge = producer == noNode ? std::nullopt : islandEdgeOf(m_floats, producer);
        const ValueId source =
            edge && requantizesDirectly(m_floats.type(edge->integers).dtype, m_dtype) ? edge->integers : id;
        if (sameEncoding(m_edit.graph().value(source), {.type = {m_dtype}, .quantization = m_plan->scales.at(id)}))
            m_origins.try_emplace(form->second = source, id);
        else
            addConversion(m_edit, source, form->second = addTwin(id, m_dtype, m_plan->scales.at(id)));
        return form->second;
    }

    ValueId floatForm(ValueId id)
    {
        const auto [form, isNew] = m_otherForms.try_emplace({id, DType::Float32}, noValue);
        if (isNew)
            addConversion(m_edit, id, form->second = addTwin(id, DType::Float32, {}));
        return form->second;
    }

    void keepInFloat(NodeId id)
    {
        if (const auto edge = islandEdgeOf(m_floats, id);
            edge && isRetyped(edge->floats) &&
            requantizesDirectly(m_edit.graph().type(edge->floats).dtype, m_floats.type(edge->integers).dtype)) {
            m_requantizers.push_back(id);
            return m_edit.replace(id, tflite::withExactVersion(m_edit.graph(), m_floats.node(id)));
        }
        const Constraint* constraint = constraintOf(m_floats, id);
        Node node = m_floats.node(id);
        for (ValueId& input : node.inputs) {
            if (isRetyped(input) && !(constraint && constraint->scales == Scales::Any))
                input = floatForm(input);
        }
        if (node.inputs != m_floats.node(id).inputs)
            m_edit.replace(id, std::move(node));
    }

    Quantization constantScale(NodeId id, std::size_t slot, const Constant& constant) const
    {
        const Scales scales = constraintOf(m_floats, id)->scales;
        const std::vector<ValueId> tensors = scaledTensorsOf(m_floats, id);
        if ((sharesScales(scales) || scales == Scales::Variable) && !tensors.empty())
            return m_plan->scales.at(tensors.front());
        const bool isWeights = scales == Scales::SharedAtZero || (m_floats.node(id).op == "BATCH_MATMUL" && slot == 1);
        return isWeights && m_dtype == DType::Int8 ? weightScales(constant, {})
                                                   : activationOver(rangeOf(constant), m_dtype);
    }

    Value integerConstant(NodeId id, std::size_t slot, const Constant& constant) const
    {
        // Its slopes have 8 bits, whatever its input has.
        if (m_floats.node(id).kind == Kind::Prelu && slot == 1 && m_dtype == DType::Int16)
            return stored(constant, DType::Int8, weightScales(constant, {}));
        return stored(constant, m_dtype, constantScale(id, slot, constant));
    }

    void quantizeInputs(NodeId id, Node& node)
    {
        const Scales scales = constraintOf(m_floats, id)->scales;
        const auto layer = scales == Scales::Layer ? m_floats.fusedOp(id) : std::nullopt;
        const std::size_t dataSlot = node.kind == Kind::TransposeConv ? 2 : 0;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId input = node.inputs[slot];
            const bool isParameter = (layer || scales == Scales::Recurrent) && slot != dataSlot;
            if (isActivation(m_floats, input))
                node.inputs[slot] = integerForm(input);
            else if (const auto constant =
                         isFloat32(m_floats, input) && !isParameter ? constantOf(m_floats, input) : std::nullopt)
                replaceConstant(m_edit, node, slot, integerConstant(id, slot, *constant));
        }
        const auto scaleAt = [&](std::size_t slot) {
            const Quantization& scale = m_edit.graph().value(node.inputs[slot]).quantization;
            return scale.empty() ? 1 : scale.scales.front();
        };
        if (scales == Scales::Recurrent)
            quantizeRecurrent(m_edit, node, m_floats, scaleAt(0), m_plan->prescribed.at(node.outputs.front()));
        if (!layer)
            return;
        const LayerAid* aid = m_aids.contains(id) ? &m_aids.at(id) : nullptr;
        quantizeLayer(m_edit, node, m_floats, *layer,
                      {scaleAt(dataSlot), scaleAt(1), m_plan->scales.at(node.outputs.front()).scales.front(), aid},
                      *m_options);
    }

    void quantizeNode(NodeId id)
    {
        Node node = m_floats.node(id);
        quantizeInputs(id, node);
        if (node.kind == Kind::FakeQuant) {
            const Node rounding = std::exchange(node, tflite::makeNode("QUANTIZE"));
            node.inputs = rounding.inputs;
            node.outputs = rounding.outputs;
            m_requantizers.push_back(id);
        }
        // The other int16 kernels need scales that are powers of two.
        if (m_dtype == DType::Int16 && (node.kind == Kind::Add || node.kind == Kind::Sub))
            node.attributes.set("pot_scale_int16", false);

        std::vector<std::pair<ValueId, ValueId>> conversions;
        for (ValueId& output : node.outputs) {
            if (!isActivation(m_floats, output))
                continue;
            const ValueId result = output;
            const Quantization& scale = m_plan->scales.at(result);
            if (m_floats.isPinned(result))
                conversions.emplace_back(output = m_otherForms[{result, m_dtype}] = addTwin(result, m_dtype, scale),
                                         result);
            else
                m_edit.replace(result, withType(m_floats.value(result), m_dtype, scale));
            if (const auto fixed = m_plan->prescribed.find(result);
                fixed != m_plan->prescribed.end() && !fixed->second.mapsLike(scale)) {
                const ValueId shared = std::exchange(output, addTwin(result, m_dtype, fixed->second));
                conversions.emplace_back(output, shared);
            }
        }
        m_edit.replace(id, tflite::withExactVersion(m_edit.graph(), std::move(node)));
        for (const auto& [from, to] : conversions)
            addConversion(m_edit, from, to);
    }

    /// A FAKE_QUANT or a QUANTIZE is done with once its input has its steps.
    void dropIfNeedless(NodeId id)
    {
        const Graph& graph = m_edit.graph();
        const ValueId input = graph.node(id).inputs.front();
        const ValueId result = graph.output(id);
        if (!sameEncoding(graph.value(input), graph.value(result)) || !Edit::canMerge(graph, result, input))
            return;
        if (graph.isPinned(result))
            m_origins.try_emplace(result, input);
        m_edit.merge(result, input);
    }

    const Graph& m_floats;
    const std::unordered_map<NodeId, LayerAid>& m_aids;
    Edit m_edit;
    // These are for the op at hand.
    const GraphPlan* m_plan = nullptr;
    const Options* m_options = nullptr;
    DType m_dtype = DType::Int8;
    std::vector<NodeId> m_requantizers;
    /// For a tensor that is needed in several types, the forms that do not have its id.
    std::map<std::pair<ValueId, DType>, ValueId> m_otherForms;
    std::unordered_map<ValueId, ValueId> m_origins;
};

} // namespace

QuantizedGraph integerGraph(const Graph& graph, const GraphPlan& plan, const GraphPlan& wide, const Options& options,
                            const std::unordered_map<NodeId, LayerAid>& aids)
{
    return IntegerGraphBuilder(graph, aids).build(plan, wide, options);
}

} // namespace graft::quantize
