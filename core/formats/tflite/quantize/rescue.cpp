#include "core/formats/tflite/quantize/rescue.h"

#include "core/edits/interface.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"

#include <set>

namespace graft::quantize {
namespace {

constexpr double rescuedFrom = 15;
/// The goal instead, where the higher one would keep many weights in float.
constexpr double tolerableFrom = 12;

using Suspects = std::vector<const OpReport*>;

/// For each op of a graph by id, how many ops lie between it and the nearest place below it where the signal breaks
/// down. An op often magnifies noise from earlier ops, so those are tried next.
std::vector<std::size_t> distancesToBreaks(const Graph& graph, const Suspects& ops)
{
    constexpr double healthy = 30;
    constexpr double steepDrop = 10;
    std::vector<double> decibels(graph.nodeLimit(), healthy);
    for (const OpReport* op : ops)
        decibels[indexOf(op->node)] = std::min(op->accumulated.value_or(healthy), healthy);
    std::vector<std::size_t> distances(graph.nodeLimit(), SIZE_MAX);
    std::vector<NodeId> queue;
    const auto forEachSource = [&](NodeId id, auto visit) {
        graph.node(id).forEachAwaited([&](ValueId input) {
            if (graph.producer(input) != noNode)
                visit(graph.producer(input));
        });
    };
    for (const OpReport* op : ops) {
        double incoming = healthy;
        forEachSource(op->node, [&](NodeId source) { incoming = std::min(incoming, decibels[indexOf(source)]); });
        if (incoming - decibels[indexOf(op->node)] > steepDrop || op->own.value_or(healthy) < rescuedFrom) {
            distances[indexOf(op->node)] = 0;
            queue.push_back(op->node);
        }
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const std::size_t distance = distances[indexOf(queue[next])] + 1;
        forEachSource(queue[next], [&](NodeId source) {
            if (distances[indexOf(source)] == SIZE_MAX) {
                distances[indexOf(source)] = distance;
                queue.push_back(source);
            }
        });
    }
    return distances;
}

/// The quantized ops that the ruined outputs may depend on, the likeliest first.
Suspects suspectsFor(const Model& floats, const Report& report, const std::vector<OutputReport>& ruined)
{
    std::vector<Suspects> byGraph(floats.graphs.size());
    for (const OpReport& op : report.ops)
        byGraph[op.graph].push_back(&op);
    std::vector<std::vector<ValueId>> ends(floats.graphs.size());
    for (const OutputReport& output : ruined)
        ends[output.graph].push_back(output.tensor);
    std::multimap<std::size_t, const OpReport*> ranked;
    for (std::size_t index = 0; index < floats.graphs.size(); ++index) {
        const Graph& graph = floats.graph(index);
        const auto needed = edits::nodesNeededFor(graph, isCalled(floats, index) ? graph.outputs() : ends[index], {});
        std::erase_if(byGraph[index], [&](const OpReport* op) { return !needed.contains(op->node); });
        const auto distances = distancesToBreaks(graph, byGraph[index]);
        for (const OpReport* op : byGraph[index]) {
            if (op->whyFloat.empty())
                ranked.emplace(distances[indexOf(op->node)], op);
        }
    }
    Suspects suspects;
    for (const auto& [distance, op] : ranked)
        suspects.push_back(op);
    return suspects;
}

std::int64_t weightCountOf(const Model& floats, const Suspects& ops)
{
    std::int64_t count = 0;
    for (const OpReport* op : ops) {
        const Graph& graph = floats.graph(op->graph);
        for (const ValueId input : graph.node(op->node).inputs) {
            if (graph.has(input) && graph.value(input).isConstant())
                count += staticCount(graph.shape(input));
        }
    }
    return count;
}

/// Finds the shortest start of the list that is enough. Then it drops ever smaller runs of ops for as long as the rest
/// are enough, within a fixed number of trials.
Suspects withoutNeedless(Suspects kept, const std::function<bool(const Suspects&)>& areEnough)
{
    for (std::size_t tooFew = kept.size() / 4; kept.size() - tooFew > 1 + kept.size() / 16;) {
        Suspects start = kept;
        start.resize((tooFew + kept.size()) / 2);
        if (areEnough(start))
            kept = std::move(start);
        else
            tooFew = start.size();
    }
    int trialsLeft = 8;
    for (std::size_t length = kept.size() / 2; length > 0; length /= 2) {
        for (std::size_t end = kept.size(); end >= length && kept.size() > length && trialsLeft-- > 0; end -= length) {
            Suspects rest = kept;
            const auto last = rest.begin() + static_cast<std::ptrdiff_t>(end);
            rest.erase(last - static_cast<std::ptrdiff_t>(length), last);
            if (areEnough(rest))
                kept = std::move(rest);
        }
    }
    return kept;
}

} // namespace

std::vector<OutputReport> ruinedOutputs(const Report& report)
{
    std::vector<OutputReport> ruined = report.judged();
    std::erase_if(ruined, [](const OutputReport& output) { return output.decibels >= ruinedBelow; });
    return ruined;
}

std::vector<KeptOps> opsToBlame(const Model& floats, const Report& report, const Trial& trial)
{
    const std::vector<OutputReport> ruined = ruinedOutputs(report);
    std::set<std::pair<std::size_t, ValueId>> watched;
    for (const OutputReport& output : ruined)
        watched.emplace(output.graph, output.tensor);
    const std::string reason = fmt::format("in integers it helps to leave '{}' with {}", ruined.front().name,
                                           decibelText(ruined.front().decibels));
    const auto byGraph = [&](const Suspects& ops) {
        std::vector<KeptOps> kept(floats.graphs.size());
        for (const OpReport* op : ops)
            kept[op->graph][op->node] = reason;
        return kept;
    };
    const auto worstWith = [&](const Suspects& ops) {
        Report measured = trial(byGraph(ops));
        append(measured.outputs, measured.deciders);
        double worst = measured.outputs.empty() ? 0 : rescuedFrom;
        for (const OutputReport& output : measured.outputs) {
            if (watched.contains({output.graph, output.tensor}))
                worst = std::min(worst, output.decibels);
        }
        return worst;
    };
    const auto fewestOf = [&](const Suspects& ops, double goal) {
        return byGraph(withoutNeedless(ops, [&](const Suspects& some) { return worstWith(some) >= goal; }));
    };
    const Suspects suspects = suspectsFor(floats, report, ruined);
    // Where noise builds up with no one place to blame, the ranking tells where it comes from.
    Suspects ranked = suspects;
    std::ranges::stable_sort(ranked, std::greater(), &OpReport::harm);
    const std::int64_t affordable = weightCountOf(floats, suspects) / 10;
    Suspects tolerable;
    for (std::size_t count = 1; count < 4 * suspects.size(); count *= 4) {
        for (const Suspects* order : std::array<const Suspects*, 2>{&ranked, &suspects}) {
            const Suspects kept(order->begin(), order->begin() + std::min<std::ptrdiff_t>(count, std::ssize(*order)));
            if (!tolerable.empty() && weightCountOf(floats, kept) > weightCountOf(floats, tolerable) + affordable)
                continue;
            const double worst = worstWith(kept);
            if (worst >= rescuedFrom)
                return fewestOf(kept, rescuedFrom);
            if (worst >= tolerableFrom && tolerable.empty())
                tolerable = kept;
        }
    }
    return tolerable.empty() ? std::vector<KeptOps>() : fewestOf(tolerable, tolerableFrom);
}

} // namespace graft::quantize
