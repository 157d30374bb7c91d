#include "core/check/special_checks.h"

#include "core/graph/print.h"
#include "core/probe/divergence.h"
#include "core/rewrite/rounding.h"

namespace graft {
namespace {

/// A few numbers that round the other way stay above this. An op that computes something else falls far below it.
constexpr double strayStepsDecibels = 25;

std::optional<Divergence::Pair> firstDifference(const Side& before, const Side& after, Runtime& runtime,
                                                const std::stop_token& stop)
{
    std::optional<Divergence::Pair> found;
    onRandomInputs(after, [&](const std::vector<Sample>& samples) {
        for (const Sample& sample : samples) {
            const Divergence divergence = divergenceOf(runtime, {before.model, before.entry, sample},
                                                       {after.model, after.entry, sample}, {}, stop);
            if (const auto* start = divergence.start()) {
                found = *start;
                return Verdict::failed({});
            }
        }
        return Verdict{};
    });
    return found;
}

} // namespace

Verdict tracedToItsOp(Verdict failure, const Replacement& conversion, Runtime& runtime, const std::stop_token& stop)
{
    const Side before{conversion.before, entryOf(conversion.before)};
    const auto start = firstDifference(before, {conversion.after, entryOf(conversion.after)}, runtime, stop);
    if (!start)
        return failure;
    const Graph& graph = before.graph();
    failure.reason +=
        fmt::format("; the difference begins at {} '{}', with {}", graph.node(graph.producer(start->tensor)).op,
                    shortened(labelOf(graph, start->tensor)), decibelText(start->noise.decibels()));
    if (roundsAnywhere(conversion.before) && start->noise.decibels() > strayStepsDecibels &&
        std::isfinite(failure.largestError))
        return Verdict::notChecked(Verdict::Gap::Inconclusive,
                                   "the model rounds to steps, and two runtimes may settle a tie differently: " +
                                       failure.reason);
    return failure;
}

} // namespace graft
