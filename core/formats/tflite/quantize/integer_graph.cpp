#include "core/formats/tflite/quantize/integer_graph.h"

#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/formats/tflite/quantize/constraints.h"
#include "core/formats/tflite/quantize/groups.h"
#include "core/formats/tflite/quantize/layers.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/formats/tflite/quantize/recurrent.h"
#include "core/graph/lists.h"

namespace graft::quantize {
namespace {

class IntegerGraphBuilder {
public:
    IntegerGraphBuilder(const Graph& graph, std::size_t index, const GraphPlan& plan, const Options& options,
                        const Calibration& calibration)
        : m_floats(graph),
          m_index(index),
          m_plan(plan),
          m_options(options),
          m_calibration(calibration),
          m_edit(graph),
          m_dtype(options.activationType())
    {
    }

    QuantizedGraph build() &&
    {
        for (const NodeId id : m_floats.order()) {
            m_edit.placeAt(id);
            if (m_plan.quantized.contains(id))
                quantizeNode(id);
            else
                keepInFloat(id);
        }
        for (const NodeId id : m_floats.order())
            dropNeedlessRequantization(id);
        return {withoutOverwrites(std::move(m_edit).commit()), std::move(m_origins), m_plan.relevant};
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

    ValueId integerForm(ValueId id)
    {
        const auto [form, isNew] = m_otherForms.try_emplace(id, noValue);
        if (isRetyped(id))
            return id;
        if (form->second == noValue)
            addConversion(m_edit, id, form->second = addTwin(id, m_dtype, m_plan.scales.at(id)));
        return form->second;
    }

    ValueId floatForm(ValueId id)
    {
        const auto [form, isNew] = m_otherForms.try_emplace(id, noValue);
        if (form->second == noValue)
            addConversion(m_edit, id, form->second = addTwin(id, DType::Float32, {}));
        return form->second;
    }

    void keepInFloat(NodeId id)
    {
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
            return m_plan.scales.at(tensors.front());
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
            quantizeRecurrent(m_edit, node, m_floats, scaleAt(0), m_plan.prescribed.at(node.outputs.front()));
        if (!layer)
            return;
        const Summary* input = m_options.isPlain ? nullptr : m_calibration.find(m_index, layer->operands[0]);
        quantizeLayer(m_edit, node, m_floats, *layer,
                      {scaleAt(dataSlot), scaleAt(1), m_plan.scales.at(node.outputs.front()).scales.front(), input},
                      m_options);
    }

    void quantizeNode(NodeId id)
    {
        Node node = m_floats.node(id);
        quantizeInputs(id, node);
        if (node.kind == Kind::FakeQuant) {
            const Node rounding = std::exchange(node, tflite::makeNode("QUANTIZE"));
            node.inputs = rounding.inputs;
            node.outputs = rounding.outputs;
        }
        // The other int16 kernels need scales that are powers of two.
        if (m_dtype == DType::Int16 && (node.kind == Kind::Add || node.kind == Kind::Sub))
            node.attributes.set("pot_scale_int16", false);

        std::vector<std::pair<ValueId, ValueId>> conversions;
        for (ValueId& output : node.outputs) {
            if (!isActivation(m_floats, output))
                continue;
            const ValueId result = output;
            const Quantization& scale = m_plan.scales.at(result);
            if (m_floats.isPinned(result))
                conversions.emplace_back(output = m_otherForms[result] = addTwin(result, m_dtype, scale), result);
            else
                m_edit.replace(result, withType(m_floats.value(result), m_dtype, scale));
            if (const auto fixed = m_plan.prescribed.find(result);
                fixed != m_plan.prescribed.end() && !fixed->second.mapsLike(scale)) {
                const ValueId shared = std::exchange(output, addTwin(result, m_dtype, fixed->second));
                conversions.emplace_back(output, shared);
            }
        }
        m_edit.replace(id, tflite::withExactVersion(m_edit.graph(), std::move(node)));
        for (const auto& [from, to] : conversions)
            addConversion(m_edit, from, to);
    }

    /// A FAKE_QUANT is done with once its input has its range.
    void dropNeedlessRequantization(NodeId id)
    {
        const Graph& graph = m_edit.graph();
        if (m_floats.node(id).kind != Kind::FakeQuant || !m_plan.quantized.contains(id))
            return;
        const ValueId input = graph.node(id).inputs.front();
        if (sameEncoding(graph.value(input), graph.value(graph.output(id))))
            m_edit.merge(graph.output(id), input);
    }

    const Graph& m_floats;
    std::size_t m_index;
    const GraphPlan& m_plan;
    const Options& m_options;
    const Calibration& m_calibration;
    Edit m_edit;
    DType m_dtype;
    /// For a tensor that is needed both in float and in integers, the form that does not have its id.
    std::unordered_map<ValueId, ValueId> m_otherForms;
    std::unordered_map<ValueId, ValueId> m_origins;
};

} // namespace

QuantizedGraph integerGraph(const Graph& graph, std::size_t index, const GraphPlan& plan, const Options& options,
                            const Calibration& calibration)
{
    return IntegerGraphBuilder(graph, index, plan, options, calibration).build();
}

} // namespace graft::quantize
