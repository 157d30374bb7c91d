#include "core/formats/tflite/quantize/errors.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graph/region.h"
#include "core/run/backend.h"
#include "core/run/slices.h"

#include <deque>

namespace graft::quantize {
namespace {

/// Two threads share them.
constexpr std::size_t measuredSamples = 4;

/// By id, the tensors at or after an op that picks elements by their size, such as sorted detections. A near tie puts
/// other rows there, so their decibels say little.
std::vector<bool> pickedTensors(const Graph& graph)
{
    static const auto pickers = wordsOf(
        "TOPK_V2 NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 ARG_MAX ARG_MIN WHERE TFLite_Detection_PostProcess");
    std::vector<bool> picked(graph.valueLimit());
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        const bool isPicked = contains(pickers, node.op) || std::ranges::any_of(node.inputs, [&](ValueId input) {
                                  return input != noValue && picked[indexOf(input)];
                              });
        for (const ValueId output : node.outputs) {
            if (output != noValue)
                picked[indexOf(output)] = isPicked;
        }
    }
    return picked;
}

/// The float outputs. For each output that is not float or is picked, also the last results that decide it.
std::vector<ValueId> measuredResultsOf(const Graph& graph, const std::vector<ValueId>& outputs)
{
    const std::vector<bool> picked = pickedTensors(graph);
    const std::unordered_set<ValueId> isOutput(outputs.begin(), outputs.end());
    std::vector<ValueId> watched;
    std::unordered_set<ValueId> seen;
    for (std::deque pending(outputs.begin(), outputs.end()); !pending.empty(); pending.pop_front()) {
        const ValueId id = pending.front();
        if (!graph.has(id) || !seen.insert(id).second)
            continue;
        const Node* producer = graph.sharedNode(graph.producer(id)).get();
        const Constraint* constraint = producer ? constraintOf(graph, graph.producer(id)) : nullptr;
        const bool isOnlyMoved = constraint && sharesScales(constraint->scales);
        const bool decides = isFloat32(graph, id) && !picked[indexOf(id)] &&
                             (isOutput.contains(id) || (isActivation(graph, id) && !isOnlyMoved));
        if (decides || (isOutput.contains(id) && isFloat32(graph, id)))
            watched.push_back(id);
        if (!decides && producer && producer->kind != Kind::ShapeOf)
            pending.insert(pending.end(), producer->inputs.begin(), producer->inputs.end());
    }
    return watched;
}

class Measurement {
public:
    /// `floats` and `quantized` are whole models, or the parts of one graph of each that can run.
    Measurement(const Model& floats, const Model& quantized, Entry entry, const QuantizedGraph& made)
        : m_floats(floats), m_quantized(quantized), m_entry(std::move(entry)), m_made(made)
    {
    }

    void measureOps(std::vector<OpReport*> ops, const std::vector<Sample>& samples, Runtime& runtime,
                    const std::stop_token& stop) const
    {
        std::erase_if(ops, [&](const OpReport* op) { return resultOf(*op) == noValue; });
        std::vector<OpReport*> alone = ops;
        std::erase_if(alone, [&](const OpReport* op) {
            return !op->whyFloat.empty() || graph().node(op->node).kind == Kind::Opaque;
        });
        try {
            measure(ops, alone, samples, runtime, stop);
        } catch (const Error&) {
            // An op whose sizes depend on the data may not run apart from the ops that decide them.
            if (std::erase_if(alone, [&](const OpReport* op) { return !hasStaticShapes(op->node); }) == 0)
                throw;
            measure(ops, alone, samples, runtime, stop);
        }
    }

    std::vector<OutputReport> measureOutputs(const std::vector<Sample>& samples, bool triesBoth, Runtime& runtime,
                                             const std::stop_token& stop) const
    {
        std::vector<ValueId> watched = measuredResultsOf(reference(), valuesOf(m_entry.outputs));
        std::erase_if(watched, [&](ValueId id) { return !graph().has(id); });
        if (watched.empty())
            return {};
        std::vector candidates{whole(watched)};
        // The two kinds of kernel may differ by much more than rounding, and an application may have either.
        if (triesBoth && !isWorthSlicing(reference()))
            candidates.emplace_back(whole(watched)).avoidsXnnpack = true;
        const auto noise = runtime.noiseOf(m_floats, m_entry, candidates, samples, stop);
        const std::vector<bool> picked = pickedTensors(reference());
        std::vector<OutputReport> outputs;
        for (const ValueId id : watched) {
            const Noise& first = noise.front().at(outputs.size());
            const double decibels = std::min(first.decibels(), noise.back().at(outputs.size()).decibels());
            outputs.push_back({labelOf(reference(), id), decibels, 0, id, first.signal > 0, picked[indexOf(id)]});
        }
        return outputs;
    }

private:
    bool hasStaticShapes(NodeId id) const
    {
        const auto isStatic = [&](ValueId tensor) { return tensor == noValue || graph().type(tensor).isStatic(); };
        return std::ranges::all_of(graph().node(id).inputs, isStatic) &&
               std::ranges::all_of(graph().node(id).outputs, isStatic);
    }

    void measure(const std::vector<OpReport*>& ops, const std::vector<OpReport*>& alone,
                 const std::vector<Sample>& samples, Runtime& runtime, const std::stop_token& stop) const
    {
        if (ops.empty())
            return;
        std::vector<ValueId> results(ops.size());
        std::ranges::transform(ops, results.begin(), [&](const OpReport* op) { return resultOf(*op); });
        std::vector candidates{whole(results)};
        if (!alone.empty())
            candidates.push_back(isolated(alone));
        const auto noise = runtime.noiseOf(m_floats, m_entry, candidates, samples, stop);
        for (std::size_t index = 0; index < ops.size(); ++index)
            ops[index]->accumulated = noise.front().at(index).decibels();
        for (std::size_t index = 0; index < alone.size(); ++index)
            alone[index]->own = noise.back().at(index).decibels();
    }

    const Graph& graph() const { return m_quantized.graph(m_entry.graph); }
    const Graph& reference() const { return m_floats.graph(m_entry.graph); }

    ValueId originOf(ValueId id) const
    {
        const auto origin = m_made.origins.find(id);
        return origin == m_made.origins.end() ? id : origin->second;
    }

    /// The op's result in the quantized graph, or `noValue` if it cannot be compared.
    ValueId resultOf(const OpReport& op) const
    {
        if (!graph().has(op.node) || !reference().has(op.node))
            return noValue;
        const auto& results = graph().node(op.node).outputs;
        const auto result = std::ranges::find(results, op.result, [&](ValueId id) { return originOf(id); });
        return result == results.end() ? noValue : *result;
    }

    Candidate whole(const std::vector<ValueId>& results) const
    {
        Candidate candidate{
            m_quantized, {{}, m_entry.graph, m_entry.inputs, portsOf(graph(), results)}, valuesOf(m_entry.inputs)};
        std::ranges::transform(results, std::back_inserter(candidate.references),
                               [&](ValueId id) { return originOf(id); });
        candidate.relevant = m_made.relevant;
        return candidate;
    }

    /// Every op on its own, fed with the float model's tensors.
    Candidate isolated(const std::vector<OpReport*>& ops) const
    {
        std::vector<NodeId> nodes(ops.size());
        std::ranges::transform(ops, nodes.begin(), &OpReport::node);
        Edit edit(extractRegion(graph(), nodes));
        edit.continueIds(graph());
        Candidate candidate;
        std::vector<ValueId> inputs;
        std::vector<ValueId> results;
        std::unordered_map<ValueId, ValueId> fresh;
        for (const OpReport* op : ops) {
            Node node = graph().node(op->node);
            for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
                const ValueId input = node.inputs[slot];
                if (input == noValue || storedWeights(graph(), input) != noValue)
                    continue;
                const auto [entry, isNew] = fresh.try_emplace(input);
                if (isNew) {
                    const ValueId feed = candidate.feeds.emplace_back(reference().node(op->node).inputs.at(slot));
                    entry->second = inputs.emplace_back(edit.addValue(reference().value(feed)));
                    if (!sameEncoding(reference().value(feed), graph().value(input)))
                        addConversion(edit, inputs.back(), entry->second = edit.addValue(graph().value(input)));
                }
                node.inputs[slot] = entry->second;
            }
            edit.replace(op->node, std::move(node));
            results.push_back(resultOf(*op));
            candidate.references.push_back(op->result);
        }
        edit.setInterface(inputs, results);
        candidate.model = Model::of(std::move(edit).commit());
        candidate.entry = entryOf(candidate.model);
        candidate.relevant = m_made.relevant;
        return candidate;
    }

    const Model& m_floats;
    const Model& m_quantized;
    Entry m_entry;
    const QuantizedGraph& m_made;
};

/// Tries the whole models, and then the parts of them that can run. Returns why it failed, if it did.
std::string withMeasurement(const Model& floats, const Attempt& made, const TestSamples& test, std::size_t count,
                            const std::function<void(const Measurement&, const std::vector<Sample>&)>& measure)
{
    const Entry& entry = test.entry;
    std::vector<Sample> samples = test.samples;
    samples.resize(std::min(samples.size(), count));
    try {
        try {
            const auto withSizesFixed = backendOf(floats).withSizesFixed;
            measure({withSizesFixed(floats, entry, samples), withSizesFixed(made.result, entry, samples), entry,
                     made.graphs[entry.graph]},
                    samples);
        } catch (const Error&) {
            Entry part = entry;
            part.graph = 0;
            measure({runnablePart(floats, entry), runnablePart(made.result, entry), part, made.graphs[entry.graph]},
                    samples);
        }
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

} // namespace

std::size_t ErrorMeter::usualCount(const TestSamples& test)
{
    return std::min(test.samples.size(), std::max(test.heldOut, measuredSamples));
}

std::string ErrorMeter::measureOutputs(Report& report, const Attempt& made, bool onAll) const
{
    std::string failure;
    for (const TestSamples& test : tests) {
        const std::vector<ValueId> outputs = valuesOf(test.entry.outputs);
        const auto measure = [&](const Measurement& measurement, const std::vector<Sample>& samples) {
            for (OutputReport& result : measurement.measureOutputs(samples, !onAll, runtime, stop)) {
                result.graph = test.entry.graph;
                (contains(outputs, result.tensor) ? report.outputs : report.deciders).push_back(result);
            }
        };
        failure = std::max(failure, withMeasurement(floats, made, test, onAll ? SIZE_MAX : usualCount(test), measure));
    }
    return failure;
}

std::string ErrorMeter::measureOps(Report& report, const Attempt& made) const
{
    std::vector<std::vector<OpReport*>> opsByGraph(floats.graphs.size());
    for (OpReport& op : report.ops) {
        if (op.result != noValue)
            opsByGraph[op.graph].push_back(&op);
    }
    std::string failure;
    for (const TestSamples& test : tests) {
        const auto measure = [&](const Measurement& measurement, const std::vector<Sample>& samples) {
            measurement.measureOps(opsByGraph[test.entry.graph], samples, runtime, stop);
        };
        // Each op gives thousands of numbers, and holding them all is what takes the time.
        failure = std::max(failure, withMeasurement(made.reference, made, test,
                                                    report.options.hasGoal() ? measuredSamples : 2, measure));
    }
    return failure;
}

} // namespace graft::quantize
