#include "core/runtime/slices.h"

#include "core/graph/constant.h"
#include "core/graph/region.h"

#include <span>
#include <unordered_map>

namespace graft {
namespace {

constexpr std::size_t longestWholeGraph = 4096;
constexpr std::size_t opsPerSlice = 512;

bool isWorthSlicing(const Graph& graph)
{
    return graph.order().size() > longestWholeGraph &&
           std::ranges::none_of(graph.order(), [&](NodeId id) { return graph.node(id).kind == Kind::Opaque; });
}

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
    void release(const Graph& slice)
    {
        for (const ValueId id : slice.values()) {
            if (!m_tensors.contains(id) || m_graph.isPinned(id))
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

std::vector<Sample> runSlices(Runtime& runtime, const Graph& graph, const Entry& entry,
                              const std::vector<Sample>& samples, Kernels kernels, const std::stop_token& stop)
{
    // The ops that unpack weights come along with their readers.
    std::vector<NodeId> ops = graph.order();
    std::erase_if(ops, [&](NodeId id) { return unpacksWeights(graph, id); });
    TensorsInFlight tensors(graph, samples.size());
    tensors.put(valuesOf(entry.inputs), samples);
    for (std::size_t first = 0; first < ops.size(); first += opsPerSlice) {
        const auto some = std::span(ops).subspan(first, std::min(opsPerSlice, ops.size() - first));
        const Model slice = Model::of(extractRegion(graph, {some.begin(), some.end()}));
        const Graph& region = slice.graph(0);
        tensors.put(region.outputs(), runtime.run(slice, entryOf(slice), tensors.get(region.inputs()), kernels, stop));
        tensors.release(region);
    }
    return tensors.get(valuesOf(entry.outputs));
}

} // namespace

std::vector<Sample> runInSlices(Runtime& runtime, const Model& model, const Entry& entry,
                                const std::vector<Sample>& samples, Kernels kernels, const std::stop_token& stop)
{
    try {
        if (const Graph& graph = model.graph(entry.graph); isWorthSlicing(graph))
            return runSlices(runtime, graph, entry, samples, kernels, stop);
    } catch (const RuntimeUnavailable&) {
        throw;
    } catch (const Error&) {
        // A cut may cross a tensor that cannot be passed in, so only the whole graph can tell.
    }
    return runtime.run(model, entry, samples, kernels, stop);
}

} // namespace graft
