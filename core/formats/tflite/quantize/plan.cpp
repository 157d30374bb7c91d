#include "core/formats/tflite/quantize/plan.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/groups.h"
#include "core/formats/tflite/quantize/hazards.h"
#include "core/formats/tflite/quantize/layers.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/formats/tflite/quantize/recurrent.h"
#include "core/graph/lists.h"

#include <set>

namespace graft::quantize {
namespace {

bool touchesFloat(const Graph& graph, const Node& node)
{
    const auto isFloating = [&](ValueId id) { return isFloat32(graph, id); };
    return std::ranges::any_of(node.inputs, isFloating) || std::ranges::any_of(node.outputs, isFloating);
}

/// Decides op by op, from the top of one graph down.
class Chooser {
public:
    Chooser(const Graph& graph, const RangeSource& ranges, const Options& options, const KeptOps& kept, GraphPlan& plan)
        : m_graph(graph), m_ranges(ranges), m_options(options), m_kept(kept), m_plan(plan)
    {
    }

    /// Whether a range was missing.
    bool choose()
    {
        for (const NodeId id : m_graph.order()) {
            const Constraint* constraint = constraintOf(m_graph, id);
            continueIsland(id);
            if (!touchesFloat(m_graph, m_graph.node(id)) || (constraint && constraint->scales >= Scales::Any))
                continue;
            if (std::string reason = whyFloat(id, constraint); !reason.empty()) {
                m_plan.leftInFloat[id] = std::move(reason);
                continue;
            }
            m_plan.quantized.insert(id);
            if (sharesScales(constraint->scales))
                m_derived.insert(m_graph.node(id).outputs.begin(), m_graph.node(id).outputs.end());
            if (constraint->scales == Scales::FixedResult)
                m_plan.prescribed[m_graph.output(id)] =
                    m_options.mode == Mode::Int16 ? Quantization{{1.0F / 32768}, {0}}
                                                  : Quantization{{constraint->scale}, {constraint->zeroPoint}};
            if (constraint->scales == Scales::Recurrent)
                m_plan.prescribed[m_graph.output(id)] = recurrentResultScale(m_graph, id, m_ranges);
        }
        keepEpsilons();
        return m_missesRanges;
    }

private:
    /// Float ops between integer ones take the scales of those, so that no conversion is left at their edges.
    void continueIsland(NodeId id)
    {
        const auto edge = islandEdgeOf(m_graph, id);
        const NodeId producer = edge ? m_graph.producer(edge->floats) : noNode;
        const bool isFree = producer == id || (m_plan.quantized.contains(producer) &&
                                               !sharesScales(constraintOf(m_graph, producer)->scales));
        if (edge && isFree && m_graph.type(edge->integers).dtype == m_options.activationType())
            m_plan.prescribed.try_emplace(edge->floats,
                                          Quantization{m_graph.value(edge->integers).quantization.scales,
                                                       {m_graph.value(edge->integers).quantization.zeroPoint()}});
    }

    void keepEpsilons()
    {
        for (const NodeId id : m_graph.order()) {
            if (!m_plan.leftInFloat.contains(id))
                continue;
            for (const NodeId guard : epsilonOpsBefore(m_graph, id, m_ranges, m_options)) {
                if (m_plan.quantized.erase(guard) > 0)
                    m_plan.leftInFloat[guard] = fmt::format("it keeps zero away from '{}'", labelOf(m_graph, id));
            }
        }
    }

    bool hasRange(ValueId id) const
    {
        return m_derived.contains(id) || m_plan.prescribed.contains(id) || m_ranges.of(id);
    }

    std::string whyUnsupported(NodeId id, const Constraint* constraint) const
    {
        const Node& node = m_graph.node(id);
        if (m_options.skips(m_graph, id))
            return "it is kept in float";
        if (m_graph.dialect().family(node) == Family::Custom)
            return "it is a custom op";
        if (!constraint && ignoresScales(node))
            return "its integer kernel ignores scales and zero points";
        if (!constraint || (m_options.mode == Mode::Int16 && !constraint->hasInt16))
            return fmt::format("it has no {} kernel", nameOf(m_options.activationType()));
        if (constraint->scales == Scales::Recurrent)
            return whyRecurrentStaysFloat(m_graph, id, m_ranges);
        const auto isOdd = [&](ValueId input) {
            return isFloat32(m_graph, input) && !isActivation(m_graph, input) && !constantOf(m_graph, input);
        };
        if (std::ranges::any_of(node.inputs, isOdd))
            return "it reads state or packed weights";
        if (node.outputs.size() != (node.op == "ASSIGN_VARIABLE" ? 0 : 1) && !sharesScales(constraint->scales))
            return "it has an unexpected number of results";
        if (node.attributes.integer("fused_activation_function") > 3 ||
            (node.kind == Kind::FakeQuant && !m_graph.op(id)))
            return "its settings have no integer form";
        if (std::string hazard = hazardOf(m_graph, id, m_ranges, m_options); !hazard.empty())
            return hazard;
        if (node.op == "EMBEDDING_LOOKUP" && !isFloat32(m_graph, node.inputs.back()))
            return "its table is quantized already";
        return constraint->scales == Scales::Layer ? whyLayerStaysFloat(m_graph, id, m_options) : "";
    }

    std::string whyFloat(NodeId id, const Constraint* constraint)
    {
        if (std::string reason = whyUnsupported(id, constraint); !reason.empty())
            return reason;
        if (const auto kept = m_kept.find(id); kept != m_kept.end())
            return kept->second;
        std::vector<ValueId> tensors = m_graph.node(id).inputs;
        if (!sharesScales(constraint->scales) && constraint->scales != Scales::FixedResult)
            append(tensors, m_graph.node(id).outputs);
        const auto unknown = std::ranges::find_if(
            tensors, [&](ValueId tensor) { return isActivation(m_graph, tensor) && !hasRange(tensor); });
        if (unknown == tensors.end())
            return {};
        m_missesRanges = true;
        return fmt::format("the range of '{}' is not known", labelOf(m_graph, *unknown));
    }

    const Graph& m_graph;
    const RangeSource& m_ranges;
    const Options& m_options;
    const KeptOps& m_kept;
    GraphPlan& m_plan;
    /// The results of ops that share scales, which take their range from the inputs.
    std::unordered_set<ValueId> m_derived;
    bool m_missesRanges = false;
};

/// A variable has one type, so either all of its reads and writes are quantized or none is.
void settleVariables(const Model& model, Plan& plan)
{
    std::set<std::string> inFloat;
    for (const bool isMarking : {true, false}) {
        for (std::size_t index = 0; index < model.graphs.size(); ++index) {
            const Graph& graph = model.graph(index);
            GraphPlan& part = plan.graphs[index];
            for (const NodeId id : graph.order()) {
                const auto name = variableOf(graph, id);
                if (name && isMarking &&
                    (name->empty() || !part.quantized.contains(id) || graph.isPinned(graph.node(id).inputs.front())))
                    inFloat.insert(*name);
                if (name && !isMarking && (inFloat.contains(*name) || inFloat.contains("")) &&
                    part.quantized.erase(id) > 0)
                    part.leftInFloat[id] = "another use of its variable stays in float";
            }
        }
    }
}

/// Kernels and XNNPACK refuse a result whose steps are far finer than those of what it is computed from.
void coarsenTinyScales(const Graph& graph, NodeId id, const Options& options, Groups& groups, std::size_t index)
{
    const Node& node = graph.node(id);
    const auto scaleOf = [&](ValueId tensor) {
        const auto constant = constantOf(graph, tensor);
        return (constant ? activationOver(rangeOf(*constant), options.activationType()) : groups.scaleOf(index, tensor))
            .scales.front();
    };
    float least = 0;
    if (node.kind == Kind::Add || node.kind == Kind::Sub)
        least = std::max(scaleOf(node.inputs.at(0)), scaleOf(node.inputs.at(1))) / 8192;
    if (const auto layer = contains(layerKinds, node.kind) ? graph.fusedOp(id) : std::nullopt) {
        const auto weights = constantOf(graph, layer->operands[1]);
        least = scaleOf(layer->operands[0]) *
                (weights ? weightScales(*weights, {}).scales.front() : scaleOf(layer->operands[1])) / 64;
    }
    if (least > 0) {
        float& scale = groups.scaleOf(index, graph.output(id)).scales.front();
        scale = std::max(scale, least);
    }
}

} // namespace

Plan planIntegers(const Model& model, const Options& options, const Calibration& calibration,
                  const std::vector<KeptOps>& kept)
{
    Plan plan{std::vector<GraphPlan>(model.graphs.size())};
    std::vector<RangeSource> ranges;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        ranges.emplace_back(model.graph(index), index, calibration);
        plan.missesRanges |=
            Chooser(model.graph(index), ranges.back(), options, kept[index], plan.graphs[index]).choose();
    }
    settleVariables(model, plan);

    Groups groups(model, plan, ranges, options);
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        for (const NodeId id : model.graph(index).order()) {
            if (plan.graphs[index].quantized.contains(id))
                coarsenTinyScales(model.graph(index), id, options, groups, index);
        }
    }
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        const Graph& graph = model.graph(index);
        GraphPlan& part = plan.graphs[index];
        for (const NodeId id : graph.order()) {
            if (!part.quantized.contains(id))
                continue;
            for (const ValueId tensor : scaledTensorsOf(graph, id)) {
                const auto [low, high] = groups.usefulOf(index, tensor);
                part.scales[tensor] = groups.scaleOf(index, tensor);
                part.relevant[tensor] = {static_cast<float>(low), static_cast<float>(std::max(low, high))};
                if (const Summary* summary = calibration.find(index, tensor); summary && summary->bins.empty())
                    part.relevant[tensor].min = summary->min;
            }
        }
    }
    return plan;
}

} // namespace graft::quantize
