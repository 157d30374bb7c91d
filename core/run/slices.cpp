#include "core/run/slices.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/region.h"

#include <span>
#include <unordered_map>
#include <unordered_set>

namespace graft {
namespace {

constexpr std::size_t longestWholeGraph = 1024;
constexpr std::size_t opsPerSlice = 512;

/// The tensors that are on their way from one slice to a later one, for each sample.
class TensorsInFlight {
public:
    TensorsInFlight(const Graph& graph, std::size_t sampleCount) : m_graph(graph), m_sampleCount(sampleCount) {}

    void put(const std::vector<ValueId>& ids, const std::vector<Sample>& samples)
    {
        for (std::size_t slot = 0; slot < ids.size(); ++slot) {
            auto& tensors = m_tensors[ids[slot]];
            for (const Sample& sample : samples)
                tensors.push_back(sample.at(slot));
        }
    }

    std::vector<Sample> get(const std::vector<ValueId>& ids) const
    {
        std::vector<Sample> samples(m_sampleCount);
        for (const ValueId id : ids) {
            const auto found = m_tensors.find(id);
            if (found == m_tensors.end())
                fail("no slice computes '{}'", labelOf(m_graph, id));
            for (std::size_t sample = 0; sample < m_sampleCount; ++sample)
                samples[sample].push_back(found->second[sample]);
        }
        return samples;
    }

    /// Drops what a slice was the last to read.
    void release(const Graph& slice, const std::unordered_set<ValueId>& wanted)
    {
        for (const ValueId id : slice.values()) {
            if (!m_tensors.contains(id) || wanted.contains(id))
                continue;
            m_reads[id] += slice.readers(id).size();
            if (m_reads[id] == m_graph.readers(id).size())
                m_tensors.erase(id);
        }
    }

private:
    const Graph& m_graph;
    std::size_t m_sampleCount;
    std::unordered_map<ValueId, std::vector<Tensor>> m_tensors;
    std::unordered_map<ValueId, std::size_t> m_reads;
};

std::vector<Sample> runSlices(const Graph& graph, const Entry& entry, const std::vector<Sample>& samples,
                              const SliceRunner& run)
{
    // The ops that unpack weights come along with their readers.
    std::vector<NodeId> ops = graph.order();
    std::erase_if(ops, [&](NodeId id) { return unpacksWeights(graph, id); });
    const std::vector<ValueId> outputs = valuesOf(entry.outputs);
    const std::unordered_set<ValueId> wanted(outputs.begin(), outputs.end());
    TensorsInFlight tensors(graph, samples.size());
    tensors.put(valuesOf(entry.inputs), samples);
    for (std::size_t first = 0; first < ops.size(); first += opsPerSlice) {
        const auto some = std::span(ops).subspan(first, std::min(opsPerSlice, ops.size() - first));
        const Model slice = Model::of(extractRegion(graph, {some.begin(), some.end()}));
        const Graph& region = slice.graph(0);
        std::vector<ValueId> results = region.outputs();
        for (const NodeId id : some)
            std::ranges::copy_if(graph.node(id).outputs, std::back_inserter(results),
                                 [&](ValueId output) { return wanted.contains(output); });
        sortUnique(results);
        tensors.put(results, run(slice, {{}, 0, portsOf(region, region.inputs()), portsOf(region, results)},
                                 tensors.get(region.inputs())));
        tensors.release(region, wanted);
    }
    return tensors.get(outputs);
}

} // namespace

bool isWorthSlicing(const Graph& graph)
{
    return graph.order().size() > longestWholeGraph &&
           std::ranges::none_of(graph.order(), [&](NodeId id) { return graph.node(id).kind == Kind::Opaque; });
}

std::optional<std::vector<Sample>> sliceBySlice(const Graph& graph, const Entry& entry,
                                                const std::vector<Sample>& samples, const SliceRunner& run)
{
    try {
        if (isWorthSlicing(graph))
            return runSlices(graph, entry, samples, run);
    } catch (const RuntimeUnavailable&) {
        throw;
    } catch (const Error&) {
        // A cut may cross a tensor that cannot be passed in, so only the whole graph can tell.
    }
    return std::nullopt;
}

std::vector<Sample> runInSlices(Runtime& runtime, const Model& model, const Entry& entry,
                                const std::vector<Sample>& samples, Kernels kernels, const std::stop_token& stop)
{
    const auto run = [&](const Model& part, const Entry& ioTensors, const std::vector<Sample>& inputs) {
        return runtime.run(part, ioTensors, inputs, kernels, stop);
    };
    auto results = sliceBySlice(model.graph(entry.graph), entry, samples, run);
    return results ? std::move(*results) : run(model, entry, samples);
}

} // namespace graft
