#include "core/probe/divergence.h"

#include "core/graph/constant.h"
#include "core/graph/print.h"
#include "core/probe/tapping.h"

namespace graft {
namespace {

std::vector<ValueId> tensorsOfBoth(const Graph& before, const Graph& after)
{
    const auto isComputed = [](const Graph& graph, ValueId id) {
        return graph.has(id) && graph.producer(id) != noNode && !unpacksWeights(graph, graph.producer(id)) &&
               Constant::of(Tensor{graph.type(id).dtype, {0}});
    };
    const auto isEqualized = [](const Graph& graph, ValueId id) {
        return graph.value(id).name.ends_with(equalizedSuffix);
    };
    std::vector<ValueId> both;
    for (const NodeId id : after.order()) {
        std::ranges::copy_if(after.node(id).outputs, std::back_inserter(both), [&](ValueId output) {
            return isComputed(before, output) && isComputed(after, output) &&
                   isEqualized(before, output) == isEqualized(after, output);
        });
    }
    return both;
}

} // namespace

const Divergence::Pair* Divergence::start() const
{
    const auto found =
        std::ranges::find_if(pairs, [](const Pair& pair) { return pair.noise.decibels() < roundingDecibels; });
    return found == pairs.end() ? nullptr : &*found;
}

Divergence divergenceOf(Runtime& runtime, const Model& before, const Model& after, const Dataset& data,
                        const Progress& progress, const std::stop_token& stop)
{
    const Entry first = data.fittingEntries(before).front();
    const std::vector<Entry> entries = data.fittingEntries(after);
    const auto second = std::ranges::find(entries, first.graph, &Entry::graph);
    if (second == entries.end())
        failFully("The values cannot be compared, since the two models take the data in different subgraphs.");
    const Dataset::NamedSample sample = data.sampleAt(before, first, 0);
    Divergence found = divergenceOf(runtime, {before, first, sample.inputs},
                                    {after, *second, data.sampleAt(after, *second, 0).inputs}, progress, stop);
    found.sample = sample.name;
    return found;
}

Divergence divergenceOf(Runtime& runtime, const FedModel& before, const FedModel& after, const Progress& progress,
                        const std::stop_token& stop)
{
    const Graph& old = before.model.graph(before.entry.graph);
    const Graph& present = after.model.graph(after.entry.graph);
    Divergence found{before.entry.graph};
    const auto portions = portionsToTap(present, tensorsOfBoth(old, present), 2);
    for (std::int64_t done = 0; const std::vector<ValueId>& some : portions) {
        if (progress)
            progress(done++, std::ssize(portions));
        const Sample was = tap(runtime, before.model, before.entry, some, {before.inputs}, stop).at(0);
        const Sample is = tap(runtime, after.model, after.entry, some, {after.inputs}, stop).at(0);
        for (std::size_t slot = 0; slot < some.size(); ++slot) {
            const Value& first = old.value(some[slot]);
            const Value& second = present.value(some[slot]);
            // ONNX keeps the scale of integers in the ops around them.
            const bool lacksScale = first.type.dtype == second.type.dtype && first.quantization.empty();
            if (was[slot].shape == is[slot].shape)
                found.pairs.push_back({some[slot], noiseBetween(numbersOf(was[slot], lacksScale ? second : first),
                                                                numbersOf(is[slot], second))});
        }
    }
    return found;
}

std::string divergenceText(const Divergence& divergence, const Model& after)
{
    const std::string total = countText(std::ssize(divergence.pairs), "tensor");
    const Divergence::Pair* start = divergence.start();
    if (divergence.pairs.empty())
        return "The two have no tensor in common.";
    if (!start)
        return fmt::format("For {}, the {} in common differ by no more than rounding.", divergence.sample, total);
    const auto apart = std::ranges::count_if(divergence.pairs, [](const Divergence::Pair& pair) {
        return pair.noise.decibels() < Divergence::roundingDecibels;
    });
    const Graph& graph = after.graph(divergence.graph);
    return fmt::format("For {}, the values differ in {} of {}. They begin to part at {} '{}', with {}.",
                       divergence.sample, apart, total, graph.node(graph.producer(start->tensor)).op,
                       shortened(labelOf(graph, start->tensor)), decibelText(start->noise.decibels()));
}

} // namespace graft
