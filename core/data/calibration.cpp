#include "core/data/calibration.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/region.h"
#include "core/run/backend.h"
#include "core/run/slices.h"

#include <cmath>
#include <future>
#include <numeric>
#include <ranges>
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

/// Every how many samples one is kept back; zero for none. State runs from each sample to the next, so it allows no
/// gap.
std::int64_t holdOutPeriod(const Model& model, std::int64_t count)
{
    constexpr std::int64_t fewestSamples = 32;
    constexpr std::int64_t mostHeldOut = 16;
    return count < fewestSamples || hasState(model) ? 0 : std::max<std::int64_t>(8, count / mostHeldOut);
}

class Calibrator {
public:
    Calibrator(Runtime& runtime, const Model& model, const CalibrationPlan& plan, const std::stop_token& stop)
        : m_runtime(runtime), m_model(model), m_plan(plan), m_stop(stop)
    {
        m_result.summaries.resize(model.graphs.size());
        m_result.patches.resize(model.graphs.size());
    }

    /// `share` is how much of the entry's data the samples are.
    void runEntry(const Entry& entry, const std::vector<Sample>& samples, double share)
    {
        m_share = share;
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

    /// For the layers that read these tensors, and still need some.
    std::map<NodeId, PatchRequest> patchRequests(std::size_t graphIndex, const std::vector<ValueId>& tensors)
    {
        std::map<NodeId, PatchRequest> requests;
        const Graph& graph = m_model.graph(graphIndex);
        for (std::size_t slot = 0; slot < tensors.size() && graphIndex < m_plan.patchCounts.size(); ++slot) {
            for (const NodeId reader : graph.readers(tensors[slot])) {
                const auto wanted = m_plan.patchCounts[graphIndex].find(reader);
                const auto layer =
                    wanted == m_plan.patchCounts[graphIndex].end() ? std::nullopt : graph.fusedOp(reader);
                if (!layer || layer->operands.front() != tensors[slot])
                    continue;
                const bool isDepthwise = layer->kind == Kind::DepthwiseConv;
                PatchRequest request{
                    slot, static_cast<std::size_t>(graph.shape(layer->operands[isDepthwise ? 0 : 1]).back())};
                if (const Params& params = layer->params; !params.kernel.empty())
                    request = {slot, request.channels, params.kernel, params.dilations, params.samePadding};
                request.count = static_cast<std::size_t>(std::ceil(m_share * static_cast<double>(wanted->second)));
                // The body of a loop comes here in every turn.
                const std::size_t size = request.channels * static_cast<std::size_t>(staticCount(request.window));
                if (m_result.patches[graphIndex][reader].size() < wanted->second * size)
                    requests[reader] = std::move(request);
            }
        }
        return requests;
    }

    bool feedsWantedLayer(std::size_t graphIndex, ValueId id) const
    {
        return std::ranges::any_of(m_model.graph(graphIndex).readers(id),
                                   [&](NodeId reader) { return m_plan.patchCounts.at(graphIndex).contains(reader); });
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
        std::erase_if(tensors, [&](ValueId id) {
            return id == noValue || graph.type(id).dtype != DType::Float32 ||
                   (m_plan.isForPatchesAlone && !feedsWantedLayer(graphIndex, id));
        });
        append(entry.outputs, portsOf(graph, tensors));
        if (entry.outputs.empty() || samples.empty())
            return std::vector<Sample>(samples.size());
        const auto requests = patchRequests(graphIndex, tensors);
        std::vector<PatchRequest> patches;
        std::ranges::copy(requests | std::views::values, std::back_inserter(patches));
        RunReply reply = m_runtime.survey(model, entry, tensors.size(), samples, m_stop, patches);
        for (std::size_t index = 0; const NodeId layer : requests | std::views::keys) {
            std::vector<float>& all = m_result.patches[graphIndex][layer];
            const std::vector<float> more = std::move(reply.patches.at(index++));
            all.insert(all.end(), more.begin(), more.end());
        }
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
    const CalibrationPlan& m_plan;
    const std::stop_token& m_stop;
    double m_share = 1;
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

std::span<const float> Calibration::patchesOf(std::size_t graph, NodeId layer) const
{
    return graph < patches.size() && patches[graph].contains(layer) ? patches[graph].at(layer)
                                                                    : std::span<const float>();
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
                      const std::stop_token& stop, const CalibrationPlan& plan)
{
    data.settledFormat(model);
    const std::vector<Entry> entries = data.fittingEntries(model);
    Ints counts;
    for (const Entry& entry : entries)
        counts.push_back(data.sampleCount(model, entry));
    const std::int64_t total = std::reduce(counts.begin(), counts.end());
    Calibrator calibrator(runtime, model, plan, stop);
    std::int64_t done = 0;
    for (std::size_t number = 0; const Entry& entry : entries) {
        const std::int64_t count = counts[number++];
        const std::int64_t period = plan.holdsOut ? holdOutPeriod(model, count) : 0;
        std::int64_t seen = 0;
        // One batch runs while the next is read.
        std::future<void> running;
        data.forEachBatch(model, entry, samplesPerBatch, [&](const std::vector<Sample>& batch) {
            if (running.valid())
                running.get();
            if (progress)
                progress(done, total);
            std::vector<Sample> used;
            std::ranges::copy_if(batch, std::back_inserter(used),
                                 [&](const Sample&) { return period == 0 || ++seen % period != 0; });
            done += std::ssize(batch);
            const double share = static_cast<double>(batch.size()) / static_cast<double>(count);
            if (!used.empty())
                running = std::async(std::launch::async, [&, used, share] { calibrator.runEntry(entry, used, share); });
            return true;
        });
        if (running.valid())
            running.get();
    }
    if (progress)
        progress(total, total);
    Calibration calibration = std::move(calibrator).finish();
    calibration.sampleCount = done;
    return calibration;
}

std::vector<TestSamples> testSamplesOf(const Model& model, const Dataset& data, bool holdsOut, std::size_t count)
{
    std::vector<TestSamples> found;
    for (const Entry& entry : data.fittingEntries(model)) {
        const std::int64_t total = data.sampleCount(model, entry);
        const std::int64_t period = holdsOut ? holdOutPeriod(model, total) : 0;
        if (period == 0) {
            found.push_back({entry, data.firstSamples(model, entry, count)});
            continue;
        }
        const auto wanted = std::max<std::int64_t>(static_cast<std::int64_t>(count) - total / period, 0);
        std::vector<Sample>& kept = found.emplace_back(entry).samples;
        std::vector<Sample> others;
        std::int64_t seen = 0;
        data.forEachBatch(model, entry, 1, [&](const std::vector<Sample>& one) {
            if (++seen % period == 0)
                kept.push_back(one.front());
            else if (std::ssize(others) * total < wanted * seen)
                others.push_back(one.front());
            return true;
        });
        found.back().heldOut = kept.size();
        append(kept, others);
    }
    return found;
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
