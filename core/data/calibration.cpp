#include "core/data/calibration.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/region.h"
#include "core/run/backend.h"
#include "core/run/slices.h"

#include <future>
#include <set>

namespace graft {
namespace {

/// Bounds the memory, and the time between two reports of progress.
constexpr std::size_t samplesPerBatch = 32;
constexpr int deepestCall = 8;
constexpr int mostTurns = 10'000;

bool isTrue(const Tensor& condition)
{
    return std::ranges::any_of(condition.data.bytes(), [](std::uint8_t byte) { return byte != 0; });
}

class Calibrator {
public:
    Calibrator(Runtime& runtime, const Model& model, const std::stop_token& stop)
        : m_runtime(runtime),
          m_model(model),
          m_stop(stop),
          m_result{std::vector<std::unordered_map<ValueId, Summary>>(model.graphs.size())}
    {
    }

    void runEntry(const Entry& entry, const std::vector<Sample>& samples)
    {
        m_result.sampleCount += std::ssize(samples);
        try {
            if (!m_isPartial.contains(entry.graph)) {
                if (!runInSlices(entry, samples))
                    runGraph(entry, samples, 0);
                return;
            }
        } catch (const RuntimeUnavailable&) {
            throw;
        } catch (const Error& error) {
            m_result.gap = error.what();
            m_isPartial.insert(entry.graph);
        }
        Entry part = entry;
        part.graph = 0;
        part.outputs.clear();
        try {
            survey(runnablePart(m_model, entry), part, entry.graph, samples);
        } catch (const RuntimeRefused& refusal) {
            if (entry.inputs.empty() || m_model.graph(entry.graph).type(entry.inputs.front().value).isStatic())
                throw;
            fail("{}. It may not take samples such as {}: give its input a shape that it does take", refusal.what(),
                 shapeText(samples.front().front().shape));
        }
    }

    Calibration finish() && { return std::move(m_result); }

private:
    bool runInSlices(Entry entry, const std::vector<Sample>& samples)
    {
        entry.outputs.clear();
        const auto runSlice = [&](const Model& slice, const Entry& ends, const std::vector<Sample>& inputs) {
            return survey(slice, ends, entry.graph, inputs, true);
        };
        return sliceBySlice(m_model.graph(entry.graph), entry, samples, runSlice).has_value();
    }

    /// Runs an entry with its float tensors as further outputs, which are summed up under `graphIndex`.
    std::vector<Sample> survey(const Model& model, Entry entry, std::size_t graphIndex,
                               const std::vector<Sample>& samples, bool isSlice = false)
    {
        const Graph& graph = model.graph(entry.graph);
        std::vector<ValueId> tensors = valuesOf(entry.inputs);
        // What an earlier slice computed, it has also summed up.
        if (isSlice)
            std::erase_if(tensors, [&](ValueId id) { return m_model.graph(graphIndex).producer(id) != noNode; });
        for (const NodeId id : graph.order()) {
            if (!unpacksWeights(graph, id))
                append(tensors, graph.node(id).outputs);
        }
        std::erase_if(tensors, [&](ValueId id) { return id == noValue || graph.type(id).dtype != DType::Float32; });
        append(entry.outputs, portsOf(graph, tensors));
        if (entry.outputs.empty() || samples.empty())
            return std::vector<Sample>(samples.size());
        RunReply reply = m_runtime.survey(model, entry, tensors.size(), samples, m_stop);
        for (std::size_t index = 0; index < tensors.size(); ++index)
            m_result.summaries[graphIndex][tensors[index]].merge(std::move(reply.summaries.at(index)));
        return std::move(reply.results);
    }

    /// Returns the outputs for each sample, but none for the outermost graph.
    std::vector<Sample> runGraph(Entry entry, const std::vector<Sample>& samples, int depth)
    {
        const Graph& graph = m_model.graph(entry.graph);
        if (depth == 0)
            entry.outputs.clear();
        const std::size_t outputCount = entry.outputs.size();
        // LiteRT shows nothing of a subgraph as it runs, so the calls are made again here with the same arguments.
        std::vector<std::pair<NodeId, std::size_t>> calls;
        for (const NodeId id : graph.order()) {
            const Node& node = graph.node(id);
            const bool hasPlainInputs = std::ranges::all_of(
                node.inputs, [&](ValueId input) { return graph.has(input) && bitWidth(graph.type(input).dtype) >= 8; });
            if (depth < deepestCall && !node.inputs.empty() && hasPlainInputs &&
                !graph.dialect().calledGraphs(node).empty()) {
                calls.emplace_back(id, entry.outputs.size());
                append(entry.outputs, portsOf(graph, node.inputs));
            }
        }
        std::vector<Sample> results = survey(m_model, entry, entry.graph, samples);
        for (const auto& [id, first] : calls) {
            std::vector<Sample> arguments;
            for (const Sample& result : results)
                append(arguments.emplace_back(), std::span(result).subspan(first, graph.node(id).inputs.size()));
            repeatCall(graph.node(id), graph.dialect().calledGraphs(graph.node(id)), std::move(arguments), depth + 1);
        }
        for (Sample& result : results)
            result.resize(outputCount);
        return results;
    }

    void repeatCall(const Node& node, const Ints& called, std::vector<Sample> arguments, int depth)
    {
        const auto run = [&](std::size_t which, const std::vector<Sample>& inputs) {
            const Entry entry = entryOf(m_model, static_cast<std::size_t>(called.at(which)));
            if (!inputs.empty() && inputs.front().size() != entry.inputs.size())
                fail("{} passes another number of tensors than its subgraph takes", node.op);
            return runGraph(entry, inputs, depth);
        };
        try {
            if (called.size() == 1)
                run(0, arguments);
            for (std::size_t branch = 0; node.op == "IF" && branch < 2; ++branch) {
                std::vector<Sample> taken;
                for (const Sample& sample : arguments) {
                    if (isTrue(sample.front()) == (branch == 0))
                        taken.emplace_back(sample.begin() + 1, sample.end());
                }
                run(branch, taken);
            }
            for (int turn = 0; node.op == "WHILE" && !arguments.empty() && turn < mostTurns; ++turn) {
                std::vector<Sample> goingOn;
                for (std::size_t index = 0; const Sample& condition : run(0, arguments)) {
                    if (Sample& sample = arguments[index++]; !condition.empty() && isTrue(condition.front()))
                        goingOn.push_back(std::move(sample));
                }
                arguments = run(1, goingOn);
            }
        } catch (const Error& error) {
            m_result.gap = error.what();
        }
    }

    Runtime& m_runtime;
    const Model& m_model;
    const std::stop_token& m_stop;
    Calibration m_result;
    std::set<std::size_t> m_isPartial;
};

} // namespace

const Summary* Calibration::find(std::size_t graph, ValueId id) const
{
    if (graph >= summaries.size())
        return nullptr;
    const auto found = summaries[graph].find(id);
    return found == summaries[graph].end() || found->second.empty() ? nullptr : &found->second;
}

Ranges Calibration::rangesOf(std::size_t graph) const
{
    Ranges ranges;
    for (const auto& [id, summary] : summaries.at(graph)) {
        if (!summary.empty() && !summary.hasInfinity)
            ranges[id] = {summary.min, summary.max};
    }
    return ranges;
}

Calibration calibrate(Runtime& runtime, const Model& model, const Dataset& data, const Progress& progress,
                      const std::stop_token& stop)
{
    data.settledFormat(model);
    const std::vector<Entry> entries = data.fittingEntries(model);
    std::int64_t total = 0;
    for (const Entry& entry : entries)
        total += data.sampleCount(model, entry);
    Calibrator calibrator(runtime, model, stop);
    std::int64_t done = 0;
    for (const Entry& entry : entries) {
        // One batch runs while the next is read.
        std::future<void> running;
        data.forEachBatch(model, entry, samplesPerBatch, [&](const std::vector<Sample>& batch) {
            if (running.valid())
                running.get();
            if (progress)
                progress(done, total);
            running =
                std::async(std::launch::async, [&calibrator, &entry, batch] { calibrator.runEntry(entry, batch); });
            done += std::ssize(batch);
            return true;
        });
        if (running.valid())
            running.get();
    }
    if (progress)
        progress(total, total);
    return std::move(calibrator).finish();
}

void measureRangesOn(RewriteOptions& options, Runtime& runtime, Dataset data)
{
    options.settings.canMeasure = true;
    options.measure = [&runtime, data = std::move(data)](const Model& model, std::size_t graph,
                                                         const std::stop_token& stop) {
        return calibrate(runtime, model, data, {}, stop).rangesOf(graph);
    };
}

Model runnablePart(const Model& model, const Entry& entry)
{
    const Graph& graph = model.graph(entry.graph);
    const std::vector<ValueId> inputs = valuesOf(entry.inputs);
    std::unordered_set<ValueId> reached(inputs.begin(), inputs.end());
    std::vector<NodeId> nodes;
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        const auto isReached = [&](ValueId input) {
            return input == noValue || graph.value(input).isConstant() || reached.contains(input);
        };
        if (node.kind == Kind::Opaque || !std::ranges::all_of(node.inputs, isReached))
            continue;
        nodes.push_back(id);
        reached.insert(node.outputs.begin(), node.outputs.end());
    }
    Edit edit(extractRegion(graph, nodes));
    for (const ValueId input : inputs) {
        if (!edit.graph().has(input))
            edit.adopt(input, graph.sharedValue(input));
    }
    return Model::of(std::move(edit).assembled());
}

} // namespace graft
