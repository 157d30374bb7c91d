#include "core/formats/tflite/quantize/attempt.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/quantize/equalization.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/formats/tflite/quantize/weights_only.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"

namespace graft::quantize {
namespace {

/// Weights kept their former scales only for the quantizer. An input or output whose type will change needs its range.
Graph withFloatRanges(Graph graph, const Graph& floats, std::size_t index, const Options& options,
                      const Calibration& calibration)
{
    Edit edit(std::move(graph));
    for (const ValueId id : edit.graph().values()) {
        if (isFloat32(edit.graph(), id) && edit.graph().value(id).data && !edit.graph().value(id).quantization.empty())
            edit.replace(id, withType(edit.graph().value(id), DType::Float32, {}));
    }
    const RangeSource ranges(floats, index, calibration);
    for (const auto& [ioTensors, dtype] :
         {std::pair(&floats.inputs(), options.inputType), std::pair(&floats.outputs(), options.outputType)}) {
        for (const ValueId id : *ioTensors) {
            const auto extent = dtype != DType::Float32 && isActivation(floats, id) ? ranges.of(id) : std::nullopt;
            if (!extent)
                continue;
            Value ioTensor = floats.value(id);
            ioTensor.quantization.min = {extent->range.min};
            ioTensor.quantization.max = {extent->range.max};
            edit.replace(id, std::move(ioTensor));
        }
    }
    return std::move(edit).commit();
}

/// Each reader of shared weights gets its own integers, as in an unrolled loop. Equal ones become one again, and
/// `buffers` shares their bytes with other graphs.
Graph withWeightsShared(const Graph& graph, const Graph& floats, std::unordered_map<std::string_view, Buffer>& buffers)
{
    Edit edit(graph);
    std::unordered_map<const std::uint8_t*, std::vector<ValueId>> kept;
    for (const ValueId id : graph.values()) {
        Value value = graph.value(id);
        const bool isNew = indexOf(id) >= floats.valueLimit() || !floats.has(id) || floats.type(id) != value.type;
        if (!isNew || !value.isConstant() || graph.isPinned(id))
            continue;
        value.data = buffers.try_emplace(value.data->text(), *value.data).first->second;
        std::vector<ValueId>& alike = kept[value.data->data()];
        const auto twin = std::ranges::find_if(alike, [&](ValueId other) {
            return graph.type(other) == value.type && sameEncoding(graph.value(other), value) &&
                   graph.value(other).companions == value.companions;
        });
        if (twin != alike.end()) {
            edit.replaceReads(id, *twin);
            continue;
        }
        alike.push_back(id);
        edit.replace(id, std::move(value));
    }
    return std::move(edit).commit();
}

/// They hold other numbers than the float model's tensors do, so they must not pass for those.
Graph withEqualizedRenamed(const Graph& graph, const std::unordered_map<ValueId, Stretch>& stretches)
{
    Edit edit(graph);
    for (const auto& [id, stretch] : stretches) {
        if (!graph.has(id))
            continue;
        Value value = graph.value(id);
        value.name = labelOf(graph, id).append(equalizedSuffix);
        edit.replace(id, std::move(value));
    }
    return stretches.empty() ? graph : std::move(edit).commit();
}

} // namespace

Attempts::Attempts(const Model& floats, const Options& options, const Calibration& calibration, SmallLayers smallLayers,
                   const std::stop_token& stop)
    : m_floats(floats),
      m_options(options),
      m_calibration(calibration),
      m_smallLayers(std::move(smallLayers)),
      m_stop(stop),
      m_owners(floats),
      m_rounded(floats.graphs.size())
{
}

Attempt Attempts::make(Mix mix, const Progress& progress)
{
    // Each op that goes back to float may move a conversion to where another is refused.
    for (Attempt made = build(mix, progress);; made = build(mix, {})) {
        if (!addRefusals(made, mix))
            return made;
    }
}

bool Attempts::addRefusals(const Attempt& made, Mix& mix) const
{
    bool grew = false;
    const auto refuse = [&](std::size_t index, NodeId id, const std::string& why) {
        if (made.plan.wide[index].quantized.contains(id))
            grew |= mix.wide[index].erase(id) > 0;
        else if (made.plan.graphs[index].quantized.contains(id))
            grew |= mix.inFloat[index].emplace(id, why).second;
    };
    for (std::size_t index = 0; index < m_floats.graphs.size() && !m_options.runtime.empty(); ++index) {
        const Graph& graph = made.result.graph(index);
        for (const NodeId id : m_floats.graph(index).order()) {
            const std::string why = graph.has(id) ? tflite::whyTooNew(graph, id, m_options.runtime) : "";
            if (!why.empty() && why != tflite::whyTooNew(m_floats.graph(index), id, m_options.runtime))
                refuse(index, id, why);
        }
    }
    if (!grew && !m_options.target.empty() && m_options.needsRanges()) {
        for (const Diagnostic& refused : targets::named(m_options.target).refusedOps(made.result))
            refuse(refused.graph, refused.node, refused.message);
    }
    return grew;
}

Plan Attempts::planFor(const Mix& mix) const
{
    const std::vector<GraphPlan> none(m_floats.graphs.size());
    if (!m_options.needsRanges())
        return {none, none};
    std::vector<GraphPlan> wide = none;
    std::vector<KeptOps> notNarrow = mix.inFloat;
    if (m_options.mode == Mode::Int8 && !std::ranges::all_of(mix.wide, &std::set<NodeId>::empty)) {
        const Options wider = m_options.inMode(Mode::Int16);
        std::vector<KeptOps> notWide = mix.inFloat;
        for (std::size_t index = 0; index < notWide.size(); ++index) {
            const Graph& graph = m_floats.graph(index);
            notWide[index].merge(fragileIn(graph, RangeSource(graph, index, m_calibration), wider).ops);
            for (const NodeId id : graph.order()) {
                if (!mix.wide[index].contains(id))
                    notWide[index].emplace(id, "it is in int8");
            }
        }
        wide = planIntegers(m_floats, wider, m_calibration, notWide).graphs;
        for (std::size_t index = 0; index < wide.size(); ++index) {
            for (const NodeId id : wide[index].quantized)
                notNarrow[index].emplace(id, "it is in int16");
        }
    }
    Plan plan = planIntegers(m_floats, m_options, m_calibration, notNarrow);
    for (std::size_t index = 0; index < wide.size(); ++index) {
        for (const NodeId id : wide[index].quantized)
            plan.graphs[index].leftInFloat.erase(id);
    }
    plan.wide = std::move(wide);
    return plan;
}

QuantizedGraph Attempts::inIntegers(std::size_t index, Attempt& made, const Progress& progress)
{
    constexpr std::int64_t fewestSamples = 8;
    const Graph& floats = m_floats.graph(index);
    const GraphPlan& plan = made.plan.graphs[index];
    const GraphPlan& wide = made.plan.wide[index];
    // There are patches only where the data is real, and refining is allowed.
    const bool equalizes = m_options.mode == Mode::Int8 && !m_options.isPerTensor &&
                           m_calibration.sampleCount >= fewestSamples && !m_calibration.patches.at(index).empty();
    const auto [graph, stretches] =
        equalizes ? equalized(floats, plan, wide, RangeSource(floats, index, m_calibration), m_calibration.sampleCount,
                              [&](NodeId id) { return m_owners.hasOwnWeights(floats, id); })
                  : Equalized{floats};
    if (!stretches.empty())
        made.reference.graphs[index] = std::make_shared<const Graph>(graph);

    std::vector<NodeId> layers;
    std::unordered_map<NodeId, LayerAid> aids;
    for (const NodeId id : graph.order()) {
        if (!m_options.isPlain && contains(layerKinds, graph.node(id).kind) &&
            (plan.quantized.contains(id) || wide.quantized.contains(id))) {
            aids[layers.emplace_back(id)];
            m_rounded[index][id];
        }
    }
    inParallel(layers.size(), progress, [&, &graph = graph, &stretches = stretches](std::size_t number) {
        const NodeId id = layers[number];
        const Op layer = graph.fusedOp(id).value();
        LayerAid& aid = aids.at(id);
        const auto stretch = stretches.find(layer.operands[0]);
        const auto stretched = [&](std::vector<float> numbers) {
            if (stretch != stretches.end())
                stretch->second.applyTo(numbers);
            return numbers;
        };
        if (const Summary* input = m_calibration.find(index, layer.operands[0]))
            aid.inputMeans = stretched(input->channelMeans());
        const std::span<const float> patches = m_calibration.patchesOf(index, id);
        if (patches.empty())
            return;
        aid.scales =
            layerWeightScales(graph, layer, wide.quantized.contains(id) ? m_options.inMode(Mode::Int16) : m_options);
        const Value nearest = stored(constantOf(graph, layer.operands[1]).value(), DType::Int8, aid.scales);
        const std::size_t hash = std::hash<std::string_view>()(nearest.data->text());
        Rounded& rounded = m_rounded[index].at(id);
        if (rounded.first != hash || rounded.second.empty())
            rounded = {hash, Buffer::of(layerSteps(graph, layer, aid.scales,
                                                   stretched({patches.begin(), patches.end()}), true, m_stop))};
        aid.steps = rounded.second;
    });
    QuantizedGraph quantized = integerGraph(graph, plan, wide, m_options, aids);
    quantized.graph = withEqualizedRenamed(quantized.graph, stretches);
    return quantized;
}

Attempt Attempts::build(const Mix& mix, const Progress& progress)
{
    Attempt made{planFor(mix), m_floats, {}, m_floats};
    made.result.warnings.clear();
    std::unordered_map<std::string_view, Buffer> buffers;
    for (std::size_t index = 0; index < m_floats.graphs.size(); ++index) {
        throwIfCancelled(m_stop);
        const Graph& graph = m_floats.graph(index);
        const auto number = static_cast<std::int64_t>(index);
        made.graphs.push_back(
            m_options.needsRanges()
                ? inIntegers(index, made, partOf(progress, number, number + 1, std::ssize(m_floats.graphs)))
                : smallWeightsGraph(graph, made.plan.graphs[index], made.plan.wide[index], m_options,
                                    {mix.inFloat[index], mix.wide[index], m_smallLayers}));
        made.result.graphs[index] = std::make_shared<const Graph>(withFloatRanges(
            withWeightsShared(made.graphs.back().graph, graph, buffers), graph, index, m_options, m_calibration));
    }
    return made;
}

} // namespace graft::quantize
