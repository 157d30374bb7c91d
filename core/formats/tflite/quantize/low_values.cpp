#include "core/formats/tflite/quantize/low_values.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/graph/lists.h"
#include "core/rewrite/patterns.h"

#include <cmath>
#include <ranges>

namespace graft::quantize {
namespace {

class LowValueRaiser {
public:
    LowValueRaiser(const Graph& graph, std::unordered_map<ValueId, Summary>& summaries, const Options& options)
        : m_graph(graph), m_summaries(summaries), m_options(options), m_edit(graph)
    {
    }

    /// Empty if there are none.
    std::optional<Graph> raise() &&
    {
        for (const NodeId id : m_graph.order() | std::views::reverse)
            findMargin(id);
        for (const NodeId id : m_graph.order()) {
            const auto op = m_graph.node(id).outputs.size() == 1 && m_margins.contains(m_graph.output(id)) &&
                                    m_summaries.contains(m_graph.output(id))
                                ? m_graph.op(id)
                                : std::nullopt;
            m_edit.placeAt(id);
            if (op && !raiseIn(id, *op))
                follow(id, *op);
        }
        return m_raised.empty() ? std::nullopt : std::optional(std::move(m_edit).commit());
    }

private:
    static bool fills(const Node& node) { return contains(wordsOf("PADV2 SELECT SELECT_V2"), node.op); }

    /// By how much the op multiplies the distance between the numbers in this input; empty if it does more than that.
    std::optional<double> gainOf(NodeId id, ValueId input) const
    {
        const auto op = m_graph.op(id);
        if (!op)
            return std::nullopt;
        if (keepsElements(op->kind) || op->kind == Kind::Transpose || op->kind == Kind::Add || fills(*op->origin))
            return 1;
        const auto factor = op->kind == Kind::Mul
                                ? scalarBeside(m_graph, op->operands[op->operands[0] == input ? 1 : 0], input)
                                : std::nullopt;
        return factor > 0 ? factor : std::nullopt;
    }

    /// How far below the real numbers in a tensor another must lie, for this reader to take no notice of it.
    std::optional<double> marginFor(NodeId reader, ValueId tensor) const
    {
        const Node& node = m_graph.node(reader);
        const auto result = node.outputs.size() == 1 ? m_summaries.find(node.outputs.front()) : m_summaries.end();
        if (result == m_summaries.end())
            return std::nullopt;
        if (node.op == "SOFTMAX" && node.attributes.real("beta") > 0) {
            const Shape shape = m_graph.value(tensor).concreteShape();
            const double terms = shape.empty() ? 1 : static_cast<double>(std::max<std::int64_t>(shape.back(), 1));
            return (std::log(terms) + (m_options.mode == Mode::Int16 ? 9 : 3)) / node.attributes.real("beta");
        }
        // Where a window holds nothing else, the low value is the result.
        if (node.kind == Kind::MaxPool || node.op == "REDUCE_MAX") {
            const auto input = m_summaries.find(tensor);
            const bool isHidden = input != m_summaries.end() && !result->second.hasInfinity &&
                                  (input->second.hasInfinity || result->second.min > input->second.min);
            return isHidden ? std::optional(0.0) : std::nullopt;
        }
        const auto gain = m_margins.contains(result->first) ? gainOf(reader, tensor) : std::nullopt;
        return gain ? std::optional(m_margins.at(result->first) / *gain) : std::nullopt;
    }

    void findMargin(NodeId id)
    {
        const Node& node = m_graph.node(id);
        if (node.outputs.size() != 1 || !isActivation(m_graph, node.outputs.front()) ||
            m_graph.isPinned(node.outputs.front()))
            return;
        double margin = 0;
        for (const NodeId reader : m_graph.readers(node.outputs.front())) {
            const auto needed = marginFor(reader, node.outputs.front());
            if (!needed)
                return;
            margin = std::max(margin, *needed);
        }
        m_margins[node.outputs.front()] = margin;
    }

    /// With minus infinity if it holds that.
    std::optional<Range> rangeAt(ValueId id) const
    {
        if (const auto constant = isFloat32(m_graph, id) ? constantOf(m_graph, id) : std::nullopt;
            constant && constant->size() > 0) {
            const auto [min, max] = std::ranges::minmax(floatsOf(*constant));
            return Range{min, max};
        }
        const auto found = m_summaries.find(id);
        if (found == m_summaries.end() || found->second.empty())
            return std::nullopt;
        return Range{found->second.hasInfinity ? -INFINITY : found->second.min, found->second.max};
    }

    /// Whether it had a low value.
    bool raiseIn(NodeId id, const Op& op)
    {
        const Node& node = *op.origin;
        const bool adds = op.kind == Kind::Add;
        if (!adds && !(fills(node) && node.inputs.size() == 3))
            return false;
        const std::array<std::size_t, 2> slots{adds || op.kind == Kind::Pad ? 0U : 1U, adds ? 1U : 2U};
        for (const auto& [dataSlot, lowSlot] : {slots, std::array{slots[1], slots[0]}}) {
            if (!isActivation(m_graph, node.inputs[dataSlot]))
                continue;
            const auto data = rangeAt(node.inputs[dataSlot]);
            const auto low = rangeAt(node.inputs[lowSlot]);
            if (!data || !low || !std::isfinite(data->max - data->min) || (adds && !std::isfinite(low->max)))
                continue;
            const auto floor = static_cast<float>(data->min + (adds ? low->max : 0) - m_margins.at(m_graph.output(id)));
            const float enough = adds ? floor - data->max : floor;
            const bool isOnlyLow = adds ? low->max > enough / 2 : low->max < floor;
            if (!isOnlyLow || !(low->min < enough - (data->max - floor) / 4))
                continue;
            raiseInput(id, lowSlot, enough);
            setFloor(m_graph.output(id), floor);
            return true;
        }
        return false;
    }

    void raiseInput(NodeId id, std::size_t slot, float floor)
    {
        Node node = m_edit.graph().node(id);
        const ValueId old = node.inputs[slot];
        if (const auto constant = constantOf(m_graph, old)) {
            std::vector<float> numbers = floatsOf(*constant);
            for (float& number : numbers)
                number = std::max(number, floor);
            replaceConstant(m_edit, node, slot,
                            floatConstant(constant->value().name, constant->shape(), std::move(numbers)));
        } else {
            // A power of two, so that the layers of a transformer can share it.
            floor = floor < 0 ? -std::exp2(std::ceil(std::log2(-floor))) : floor;
            const auto [entry, isNew] = m_clamped.try_emplace({old, floor});
            if (isNew) {
                const ValueId bound = m_edit.addNamed(floatConstant(labelOf(m_graph, old) + "/floor", {}, {floor}));
                entry->second = m_edit.addLike(old, "raised");
                m_edit.redefine(entry->second, {Kind::Maximum, {old, bound}});
                m_summaries[entry->second].max = m_summaries.at(old).max;
                setFloor(entry->second, floor);
            }
            node.inputs[slot] = entry->second;
        }
        m_edit.replace(id, std::move(node));
    }

    /// For an op between a low value and its reader.
    void follow(NodeId id, const Op& op)
    {
        const auto input =
            std::ranges::find_if(op.origin->inputs, [&](ValueId each) { return m_raised.contains(each); });
        const auto gain = input == op.origin->inputs.end() ? std::nullopt : gainOf(id, *input);
        if (!gain)
            return;
        double floor = m_summaries.at(*input).min * *gain;
        for (const ValueId other : op.origin->inputs) {
            const auto range = other == *input || op.kind == Kind::Mul ? std::nullopt : rangeAt(other);
            if (range)
                floor = op.kind == Kind::Add ? floor + range->min : std::min<double>(floor, range->min);
        }
        if (std::isfinite(floor))
            setFloor(m_graph.output(id), static_cast<float>(floor));
    }

    void setFloor(ValueId id, float floor)
    {
        Summary& summary = m_summaries.at(id);
        summary = {.min = floor, .max = std::max(summary.max, floor)};
        m_raised.insert(id);
    }

    const Graph& m_graph;
    std::unordered_map<ValueId, Summary>& m_summaries;
    const Options& m_options;
    Edit m_edit;
    /// For the tensors whose readers all ignore low values.
    std::unordered_map<ValueId, double> m_margins;
    std::unordered_set<ValueId> m_raised;
    std::map<std::pair<ValueId, float>, ValueId> m_clamped;
};

} // namespace

Model withLowValuesRaised(Model model, Calibration& calibration, const Options& options)
{
    for (std::size_t index = 0; index < calibration.summaries.size(); ++index) {
        if (auto raised = LowValueRaiser(model.graph(index), calibration.summaries[index], options).raise())
            model = model.withGraph(index, std::move(*raised));
    }
    return model;
}

} // namespace graft::quantize
