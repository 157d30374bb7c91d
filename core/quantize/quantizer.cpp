#include "core/quantize/quantizer.h"

#include "core/edits/end_types.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graphdef/dialect.h"
#include "core/quantize/constraints.h"
#include "core/quantize/errors.h"
#include "core/quantize/numbers.h"
#include "core/quantize/preparation.h"
#include "core/quantize/weights_only.h"

#include <fmt/format.h>

namespace graft::quantize {
namespace {

void checkOptions(const Model& model, const Options& options, std::vector<std::string>& warnings)
{
    if (graphdef::isGraphDef(model.graph(0)))
        fail("it is a frozen graph. Convert it to TFLite first");
    if (!options.needsRanges() && (options.inputType != DType::Float32 || options.outputType != DType::Float32))
        fail("in the {} mode, inputs and outputs stay float", modeNames.at(static_cast<std::size_t>(options.mode)));
    const auto skipsAny = [&](const Options& some) {
        return std::ranges::any_of(model.graphs, [&](const auto& graph) {
            return std::ranges::any_of(graph->order(), [&](NodeId id) { return some.skips(*graph, id); });
        });
    };
    for (const std::string& name : options.skippedNodes) {
        if (!skipsAny({.skippedNodes = {name}}))
            fail("no op has a result named '{}'", name);
    }
    for (const std::string& op : options.skippedOps) {
        if (!skipsAny({.skippedOps = {op}}))
            warnings.push_back(fmt::format("The model has no {} to keep in float.", op));
    }
}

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
    if (!plan.missesRanges ||
        std::ranges::any_of(plan.graphs, [](const GraphPlan& part) { return !part.quantized.empty(); }))
        return;
    if (!calibration.gap.empty())
        fail("no range could be measured: {}. The dynamic and float16 modes need none", calibration.gap);
    fail("it stores no ranges for its tensors. Give it sample inputs (--data), or choose the dynamic or float16 mode, "
         "which need none");
}

/// Weights kept their former scales only for the quantizer. An end that is to change its type needs its range.
Graph withFloatRanges(Graph graph, const Graph& floats, std::size_t index, const Options& options,
                      const Calibration& calibration)
{
    Edit edit(std::move(graph));
    for (const ValueId id : edit.graph().values()) {
        if (isFloat32(edit.graph(), id) && edit.graph().value(id).data && !edit.graph().value(id).quantization.empty())
            edit.replace(id, withType(edit.graph().value(id), DType::Float32, {}));
    }
    const RangeSource ranges(floats, index, calibration);
    for (const auto& [ends, dtype] :
         {std::pair(&floats.inputs(), options.inputType), std::pair(&floats.outputs(), options.outputType)}) {
        for (const ValueId id : *ends) {
            const auto extent = dtype != DType::Float32 && isActivation(floats, id) ? ranges.of(id) : std::nullopt;
            if (!extent)
                continue;
            Value end = floats.value(id);
            end.quantization.min = {extent->range.min};
            end.quantization.max = {extent->range.max};
            edit.replace(id, std::move(end));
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

} // namespace

Quantized quantizeModel(const Model& model, const Options& options, const std::optional<Dataset>& data,
                        Runtime& runtime, const Progress& progress, const std::stop_token& stop)
{
    static const Rule change{.name = "quantize", .fidelity = Fidelity::Lossy};
    Report report{.options = options, .errorSource = "Errors were not measured, since there is no data."};
    checkOptions(model, options, report.warnings);
    const std::future<void> starting = data ? runtime.warmUp(stop) : std::future<void>();
    const Model floats = prepared(model, options, runtime.evaluator(), stop);
    Plan plan{std::vector<GraphPlan>(floats.graphs.size())};
    if (options.needsRanges()) {
        if (data)
            report.calibration = calibrate(runtime, floats, *data, progress, stop);
        report.rangeSource =
            data ? fmt::format("{} of {}", countText(report.calibration.sampleCount, "sample"), data->description())
                 : "the model itself";
        plan = planIntegers(floats, options, report.calibration);
        requireSomeRange(plan, report.calibration);
        append(report.warnings, plan.warnings);
        if (!report.calibration.gap.empty())
            report.warnings.push_back(fmt::format("The data did not reach every op: {}.", report.calibration.gap));
    }

    Model result = floats;
    result.warnings.clear();
    std::vector<QuantizedGraph> graphs;
    std::unordered_map<std::string_view, Buffer> buffers;
    for (std::size_t index = 0; index < floats.graphs.size(); ++index) {
        throwIfCancelled(stop);
        const Graph& graph = floats.graph(index);
        graphs.push_back(options.needsRanges()
                             ? integerGraph(graph, index, plan.graphs[index], options, report.calibration)
                             : smallWeightsGraph(graph, plan.graphs[index], options));
        result = result.withGraph(index, withFloatRanges(withWeightsShared(graphs.back().graph, graph, buffers), graph,
                                                         index, options, report.calibration));
    }
    listOps(report, floats, plan);
    if (options.isStrict)
        refuseFloatOps(report);
    if (data)
        measureErrors(report, floats, result, graphs, *data, runtime, stop);

    Quantized quantized{replacing(change, {model, result}), {}, std::move(report)};
    const auto wanted = [](DType dtype) { return dtype == DType::Float32 ? std::nullopt : std::optional(dtype); };
    edits::Retyped ends = edits::changeAllEndTypes(result, wanted(options.inputType), wanted(options.outputType));
    quantized.rewrite.extend(std::move(ends.rewrite));
    quantized.notes = std::move(ends.notes);
    return quantized;
}

} // namespace graft::quantize
