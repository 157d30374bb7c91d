#include "core/probe/recording.h"

#include "core/data/npy.h"
#include "core/graph/lists.h"
#include "core/graph/order.h"
#include "core/io/zip.h"
#include "core/run/backend.h"

#include <cmath>
#include <map>
#include <ranges>

namespace graft {
namespace {

void addStatistics(Recording::Track& track, const Statistics& more, std::size_t count)
{
    Statistics& sum = track.statistics;
    const auto before = static_cast<double>(track.count - sum.notFinite);
    const auto added = static_cast<double>(count - more.notFinite);
    track.count += count;
    sum.zeros += more.zeros;
    sum.notFinite += more.notFinite;
    if (added == 0)
        return;
    const double share = added / (before + added);
    const double apart = more.mean - sum.mean;
    sum.min = before == 0 ? more.min : std::min(sum.min, more.min);
    sum.max = before == 0 ? more.max : std::max(sum.max, more.max);
    sum.mean += share * apart;
    sum.deviation = std::sqrt((1 - share) * sum.deviation * sum.deviation + share * more.deviation * more.deviation +
                              share * (1 - share) * apart * apart);
}

void addShape(Recording::Track& track, Shape shape, bool isFirst)
{
    if (shape.empty())
        shape = {1};
    if (isFirst)
        track.shape = shape;
    else if (track.shape && std::ranges::equal(*track.shape | std::views::drop(1), shape | std::views::drop(1)))
        track.shape->front() += shape.front();
    else
        track.shape.reset();
}

} // namespace

Recording record(Runtime& runtime, const Model& model, const Entry& entry, const TensorsByGraph& tensors,
                 const Dataset& data, bool keepsNumbers, const std::stop_token& stop)
{
    const Graph& graph = model.graph(entry.graph);
    const std::vector<std::size_t> positions = positionsOf(graph);
    Recording recording;
    for (const auto& [index, ids] : tensors) {
        for (const ValueId id : ids)
            recording.tracks.push_back({index, id});
    }
    const auto add = [&](Recording::Track& track, const Tensor& held, bool isFirst) {
        const ConstantView numbers = numbersOf(held, model.graph(track.graph).value(track.tensor));
        addStatistics(track, numbers.statistics(true, stop), numbers.size());
        addShape(track, numbers.value().type.shape, isFirst);
        if (isFirst && track.graph == entry.graph && contains(graph.outputs(), track.tensor))
            track.classes = bestClasses(numbers, model);
        if (keepsNumbers)
            track.samples.push_back(numbers.tensor(true));
    };
    const auto run = [&](const std::vector<Sample>& samples) {
        for (std::size_t firstTrack = 0; const auto& [index, ids] : tensors) {
            for (std::int64_t number = recording.samples;
                 const Sample& result : tapIn(runtime, model, entry, index, ids, samples, stop)) {
                for (std::size_t slot = 0; slot < ids.size(); ++slot)
                    add(recording.tracks[firstTrack + slot], result.at(slot), number == 0);
                ++number;
            }
            firstTrack += ids.size();
        }
        recording.samples += std::ssize(samples);
        NodeId& first = recording.firstNotFinite;
        const NodeId found = firstNotFinite(runtime, model, entry, samples, stop);
        if (found != noNode && (first == noNode || positions[indexOf(found)] < positions[indexOf(first)]))
            first = found;
    };
    std::vector<Sample> waiting;
    const bool waits = hasState(model);
    data.forEachBatch(model, entry, data.isRandom() ? 1 : samplesPerRun(graph, graph.values()), [&](const auto& batch) {
        waits ? append(waiting, batch) : run(batch);
        return !data.isRandom();
    });
    if (!waiting.empty())
        run(waiting);
    return recording;
}

Buffer npzOf(const Recording& recording, const Model& model)
{
    std::map<std::string, std::vector<Buffer>> files;
    for (const Recording::Track& track : recording.tracks) {
        std::string name = labelOf(model.graph(track.graph), track.tensor);
        if (!track.shape)
            fail("'{}' has another shape for each sample, so they cannot be stacked. Give one sample at a time", name);
        if (files.contains(name + ".npy"))
            name += fmt::format("#{}", indexOf(track.tensor));
        std::vector<Buffer>& pieces = files[name + ".npy"];
        pieces = {writeNpy({track.samples.at(0).dtype, *track.shape}).front()};
        append(pieces, track.samples | std::views::transform(&Tensor::data));
    }
    return zipOf(files);
}

} // namespace graft
