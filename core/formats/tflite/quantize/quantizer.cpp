#include "core/formats/tflite/quantize/quantizer.h"

#include "core/edits/edits.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/quantize/constraints.h"
#include "core/formats/tflite/quantize/errors.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/formats/tflite/quantize/preparation.h"
#include "core/formats/tflite/quantize/rescue.h"
#include "core/formats/tflite/quantize/weights_only.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/format.h"

#include <fmt/format.h>

namespace graft::quantize {
namespace {

void listOps(Report& report, const Model& floats, const Plan& plan)
{
    for (std::size_t index = 0; index < floats.graphs.size(); ++index) {
        const Graph& graph = floats.graph(index);
        const GraphPlan& part = plan.graphs[index];
        for (const NodeId id : graph.order()) {
            const auto reason = part.leftInFloat.find(id);
            if (reason == part.leftInFloat.end() &&
                (!part.quantized.contains(id) || graph.node(id).kind == Kind::FakeQuant))
                continue;
            OpReport& op = report.ops.emplace_back(OpReport{index, id, graph.node(id).op, labelOf(graph, id),
                                                            reason == part.leftInFloat.end() ? "" : reason->second});
            const auto& results = graph.node(id).outputs;
            if (const auto result =
                    std::ranges::find_if(results, [&](ValueId each) { return isActivation(graph, each); });
                result != results.end())
                op.result = *result;
            if (const auto scale = part.scales.find(op.result); scale != part.scales.end())
                op.range = representedBy(scale->second, report.options.activationType());
        }
    }
}

void refuseFloatOps(const Report& report)
{
    std::vector<std::string> named;
    for (const OpReport& op : report.ops) {
        if (!op.whyFloat.empty())
            named.push_back(fmt::format("{} '{}' ({})", op.op, op.name, op.whyFloat));
    }
    if (!named.empty())
        throw Refused(
            fmt::format("{} would stay in float: {}", countText(std::ssize(named), "op"), fmt::join(named, ", ")));
}

void requireSomeRange(const Plan& plan, const Calibration& calibration)
{
    if (!plan.missesRanges || (calibration.sampleCount > 0 && calibration.gap.empty()) ||
        std::ranges::any_of(plan.graphs, [](const GraphPlan& part) { return !part.quantized.empty(); }))
        return;
    if (!calibration.gap.empty())
        fail("no range could be measured: {}. The dynamic and float16 modes need none", calibration.gap);
    fail("it stores no ranges for its tensors. Give it sample inputs (--data), or choose the dynamic or float16 mode, "
         "which need none");
}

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
            return graph.type(other) == value.type && sameEncoding(graph.value(other), value);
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

/// The model in fewer bits, with float inputs and outputs.
struct Attempt {
    Plan plan;
    std::vector<QuantizedGraph> graphs;
    Model result;
};

Attempt attempt(const Model& floats, const Report& report, const std::vector<KeptOps>& kept,
                const std::stop_token& stop)
{
    const Options& options = report.options;
    Attempt made{options.needsRanges() ? planIntegers(floats, options, report.calibration, kept)
                                       : Plan{std::vector<GraphPlan>(floats.graphs.size())},
                 {},
                 floats};
    made.result.warnings.clear();
    std::unordered_map<std::string_view, Buffer> buffers;
    for (std::size_t index = 0; index < floats.graphs.size(); ++index) {
        throwIfCancelled(stop);
        const Graph& graph = floats.graph(index);
        GraphPlan& plan = made.plan.graphs[index];
        made.graphs.push_back(options.needsRanges() ? integerGraph(graph, index, plan, options, report.calibration)
                                                    : smallWeightsGraph(graph, plan, options, kept[index]));
        made.result.graphs[index] = std::make_shared<const Graph>(withFloatRanges(
            withWeightsShared(made.graphs.back().graph, graph, buffers), graph, index, options, report.calibration));
    }
    return made;
}

/// Adds the ops whose integer form the target refuses. Each may move a conversion to where another is refused.
std::vector<KeptOps> alsoKeptForTarget(const Model& floats, const Report& report, std::vector<KeptOps> kept,
                                       const std::stop_token& stop)
{
    for (bool grew = !report.options.target.empty() && report.options.needsRanges(); std::exchange(grew, false);) {
        const Attempt made = attempt(floats, report, kept, stop);
        for (const Diagnostic& refused : targets::named(report.options.target).refusedOps(made.result)) {
            if (made.plan.graphs[refused.graph].quantized.contains(refused.node))
                grew |= kept[refused.graph].emplace(refused.node, refused.message).second;
        }
    }
    return kept;
}

/// Adds the ops whose quantized form is newer than the chosen runtime.
std::vector<KeptOps> alsoKeptForRuntime(const Model& floats, const Report& report, std::vector<KeptOps> kept,
                                        const std::stop_token& stop)
{
    if (report.options.runtime.empty())
        return kept;
    const Attempt made = attempt(floats, report, kept, stop);
    for (std::size_t index = 0; index < kept.size(); ++index) {
        const Graph& graph = made.result.graph(index);
        for (const NodeId id : made.plan.graphs[index].quantized) {
            const std::string why = graph.has(id) ? tflite::whyTooNew(graph, id, report.options.runtime) : "";
            if (!why.empty() && why != tflite::whyTooNew(floats.graph(index), id, report.options.runtime))
                kept[index].emplace(id, why);
        }
    }
    return kept;
}

std::string_view waivingFlag(const Options& options)
{
    return options.isStrict ? "--strict" : "--plain";
}

/// The ops to keep in float for the signal's sake. Options that forgo that get warnings instead.
std::vector<KeptOps> protectFragileOps(const Model& floats, Report& report)
{
    const Options& options = report.options;
    std::vector<KeptOps> kept(floats.graphs.size());
    for (std::size_t index = 0; options.needsRanges() && index < floats.graphs.size(); ++index) {
        const Graph& graph = floats.graph(index);
        Fragile fragile = fragileIn(graph, RangeSource(graph, index, report.calibration), options);
        for (const auto& [ioTensor, why] : fragile.ioTensors) {
            const bool isInput = contains(graph.inputs(), ioTensor);
            const DType dtype = isInput ? options.inputType : options.outputType;
            if (dtype == DType::Float32 || (dtype == DType::Int16 && why.fitsInt16) || isCalled(floats, index))
                continue;
            const std::string harm = fmt::format("{} would ruin the {} '{}': {}", nameOf(dtype),
                                                 isInput ? "input" : "output", labelOf(graph, ioTensor), why.reason);
            if (options.protectsSignal())
                throw Refused(harm + (isInput ? ". Leave it in float"
                                              : ". Leave it in float, or make its parts separate outputs"));
            warn(report.warnings, "lost-signal", "{}. {} allows that.", harm, waivingFlag(options));
        }
        for (const NodeId id : options.protectsSignal() ? std::vector<NodeId>() : fragile.causes)
            report.warnings.push_back(
                {"lost-signal",
                 fmt::format(
                     "The signal may not survive {} '{}': {}. Without {}, Graft would keep what it needs in float.",
                     graph.node(id).op, labelOf(graph, id), fragile.ops.at(id), waivingFlag(options)),
                 index, id});
        if (options.protectsSignal())
            kept[index] = std::move(fragile.ops);
    }
    return kept;
}

/// Fills in the report, and returns the attempt that it is about: the first, unless that ruins an output.
Attempt withSignalKept(const Model& floats, std::vector<KeptOps> kept, Report& report,
                       const std::optional<Dataset>& data, Runtime& runtime, const std::stop_token& stop)
{
    const auto reported = [&] {
        Attempt made = attempt(floats, report, kept, stop);
        requireSomeRange(made.plan, report.calibration);
        report.ops.clear();
        report.outputs.clear();
        report.deciders.clear();
        listOps(report, floats, made.plan);
        if (report.options.isStrict)
            refuseFloatOps(report);
        if (data)
            measureErrors(report, floats, made.result, made.graphs, *data, runtime, stop);
        return made;
    };
    const auto alsoKeeping = [&](std::vector<KeptOps> more) {
        for (std::size_t index = 0; index < kept.size(); ++index)
            more[index].insert(kept[index].begin(), kept[index].end());
        return more;
    };
    const auto trial = [&](const std::vector<KeptOps>& more) {
        const Attempt made = attempt(floats, report, alsoKeeping(more), stop);
        Report measured;
        measureErrors(measured, floats, made.result, made.graphs, *data, runtime, stop);
        return measured;
    };
    Attempt first = reported();
    const std::vector<OutputReport> ruined = ruinedOutputs(report);
    // Results on random data say little about real accuracy.
    if (ruined.empty() || data->isRandom())
        return first;
    const std::string harm = fmt::format("'{}' has {}", ruined.front().name, decibelText(ruined.front().decibels));
    if (!report.options.protectsSignal()) {
        warn(report.warnings, "lost-signal",
             "{}, so it is mostly noise. Without {}, Graft would keep the ops to blame in float.", harm,
             waivingFlag(report.options));
        return first;
    }
    const std::vector<KeptOps> blamed = opsToBlame(floats, report, trial);
    if (blamed.empty())
        throw Refused(harm + ", and keeping ops in float does not help. --plain writes it anyway");
    std::vector<std::string> names;
    for (std::size_t index = 0; index < blamed.size(); ++index) {
        for (const auto& [id, reason] : blamed[index])
            names.push_back(fmt::format("{} '{}'", floats.graph(index).node(id).op, labelOf(floats.graph(index), id)));
    }
    constexpr std::size_t mostNamed = 10;
    warn(report.warnings, "kept-in-float", "Fully quantized, {}. So the ops to blame stay in float: {}{}.", harm,
         fmt::join(std::span(names).first(std::min(names.size(), mostNamed)), ", "),
         names.size() > mostNamed ? fmt::format(" and {} more", names.size() - mostNamed) : "");
    kept = alsoKeeping(blamed);
    return reported();
}

} // namespace

Quantized quantizeModel(const Model& model, const Options& asked, const std::optional<Dataset>& data, Runtime& runtime,
                        const Progress& progress, const std::stop_token& stop)
{
    if (!formatOf(model).offersQuantizing)
        fail("it is {}. Convert it to TFLite first", formatOf(model).noun);
    Report report{.errorSource = "Errors were not measured, since there is no data."};
    const Options options = report.options = asked.fittedTo(model, report.warnings);
    const std::future<void> starting = data ? runtime.warmUp(backendOf(model), stop) : std::future<void>();
    const Model floats = prepared(model, options, runtime.evaluator(), stop);
    const std::string source = data ? data->description(floats) : "";
    if (data)
        data->requireSignal(floats);
    if (options.needsRanges()) {
        if (data)
            report.calibration = calibrate(runtime, floats, *data, progress, stop);
        report.rangeSource = data ? fmt::format("{} of {}", countText(report.calibration.sampleCount, "sample"), source)
                                  : "the model itself";
        if (!report.calibration.gap.empty())
            warn(report.warnings, "not-reached", "The data did not reach every op: {}.", report.calibration.gap);
    }
    std::vector<KeptOps> kept = alsoKeptForRuntime(floats, report, protectFragileOps(floats, report), stop);
    kept = alsoKeptForTarget(floats, report, std::move(kept), stop);
    const Model result = withSignalKept(floats, std::move(kept), report, data, runtime, stop).result;
    const auto isQuantized = [](const OpReport& op) { return op.whyFloat.empty(); };
    if (const std::string purpose =
            options.target.empty() && !options.runtime.empty() ? "runtime " + options.runtime : options.target;
        !purpose.empty() && !report.ops.empty() && std::ranges::none_of(report.ops, isQuantized))
        throw Refused(fmt::format("no op would be quantized for {}: {}", purpose, report.ops.front().whyFloat));
    for (const OutputReport& output : report.outputs) {
        if (output.isPicked && output.hasSignal && output.decibels < ruinedBelow)
            warn(report.warnings, "picked-output",
                 "'{}' has {}, but its rows are picked by scores, and near ties reorder them. Graft judged "
                 "the tensors that it is picked from instead.",
                 output.name, decibelText(output.decibels));
    }
    if (data)
        append(report.warnings, data->warnings(floats));
    Quantized quantized{replacing("quantize", Fidelity::Lossy, {model, result}), {}, std::move(report)};
    const auto wanted = [](DType dtype) { return dtype == DType::Float32 ? std::nullopt : std::optional(dtype); };
    edits::Retyped ioTensors =
        edits::changeInterfaceTypes(quantized.rewrite.result, wanted(options.inputType), wanted(options.outputType));
    quantized.rewrite.extend(std::move(ioTensors.rewrite));
    quantized.notes = std::move(ioTensors.notes);
    return quantized;
}

} // namespace graft::quantize
