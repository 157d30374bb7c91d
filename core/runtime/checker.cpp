#include "core/runtime/checker.h"

#include "core/graph/lists.h"
#include "core/graph/region.h"
#include "core/runtime/comparison.h"
#include "core/runtime/random_inputs.h"
#include "core/runtime/slices.h"
#include "core/runtime/step_regions.h"

#include <fmt/format.h>

#include <cmath>

namespace graft {

struct Checker::Side {
    const Model& model;
    Entry entry;

    const Graph& graph() const { return model.graph(entry.graph); }
    const Value& output(std::size_t slot) const { return graph().value(entry.outputs[slot].value); }

    std::vector<Sample> randomSamples(InputStyle style) const
    {
        std::vector<const Value*> inputs;
        inputs.reserve(entry.inputs.size());
        for (const Signature::Port& port : entry.inputs)
            inputs.push_back(&graph().value(port.value));
        return graft::randomSamples(inputs, style, boundsIn(graph()));
    }
};

struct Checker::Standard {
    /// What the optimized kernels must meet; none for a lossy change, whose error is only reported.
    std::optional<Tolerance> tolerance;
    /// Those kernels round by position in memory, so equal results on the reference kernels settle a doubt.
    bool trustsReference = false;
    bool isWholeModel = false;
    /// The models are unrelated files, so one that does not run says nothing about the other.
    bool areStrangers = false;
};

namespace {

constexpr const char* nothingToCompare = "nothing used what it removed, so there is nothing to compare";

struct Discrepancy {
    double largestError = 0;
    /// Describes the first output beyond the tolerance.
    std::string excess;
    bool isRoundingOnly = true;
};

Discrepancy compareResults(const auto& before, const std::vector<Sample>& was, const auto& after,
                           const std::vector<Sample>& is, const std::optional<Tolerance>& tolerance)
{
    Discrepancy found;
    for (std::size_t sample = 0; sample < was.size(); ++sample) {
        for (std::size_t slot = 0; slot < was[sample].size(); ++slot) {
            const Tensor& first = was[sample][slot];
            const Tensor& second = is[sample][slot];
            const Difference difference =
                differenceOf(first, before.output(slot).quantization, second, after.output(slot).quantization);
            found.largestError =
                std::max(found.largestError, std::isfinite(difference.largest) ? difference.largest : 0);
            found.isRoundingOnly = found.isRoundingOnly && difference.isWithin(stepRounding);
            if (!tolerance || difference.isWithin(*tolerance) || !found.excess.empty())
                continue;
            const std::string name = labelOf(before.graph(), before.entry.outputs[slot].value);
            if (first.type() != second.type())
                found.excess =
                    fmt::format("'{}' was {} and is {}", name, typeText(first.type()), typeText(second.type()));
            else if (!std::isfinite(difference.largest))
                found.excess = fmt::format("'{}' is infinite or NaN on one side only", name);
            else
                found.excess = fmt::format("'{}' differs by up to {:.3g}, among values up to {:.3g}", name,
                                           difference.largest, difference.magnitude);
        }
    }
    return found;
}

/// Why two entries cannot take the same inputs or give comparable outputs; empty if they can.
std::string interfaceMismatch(const auto& first, const auto& second)
{
    const Entry& one = first.entry;
    const Entry& other = second.entry;
    if (one.inputs.size() != other.inputs.size() || one.outputs.size() != other.outputs.size())
        return fmt::format("one has {} inputs and {} outputs, and the other {} and {}", one.inputs.size(),
                           one.outputs.size(), other.inputs.size(), other.outputs.size());
    for (std::size_t slot = 0; slot < one.inputs.size(); ++slot) {
        const Value& was = first.graph().value(one.inputs[slot].value);
        const Value& is = second.graph().value(other.inputs[slot].value);
        if (was.type.dtype != is.type.dtype || was.type.shape != is.type.shape)
            return fmt::format("the input '{}' is {} in one and {} in the other", was.name, typeText(was.type),
                               typeText(is.type));
        if (!sameEncoding(was, is))
            return fmt::format("the input '{}' has another scale or zero point", was.name);
    }
    return {};
}

std::vector<Entry> sortedEntries(const Model& model)
{
    std::vector<Entry> entries = entriesOf(model);
    for (Entry& entry : entries) {
        for (auto* ports : {&entry.inputs, &entry.outputs}) {
            if (!entry.key.empty())
                std::ranges::stable_sort(*ports, {}, &Signature::Port::key);
        }
    }
    std::ranges::stable_sort(entries, {}, &Entry::key);
    return entries;
}

Model afterPasses(Model model, std::span<const Pass> passes)
{
    for (const Pass& pass : passes) {
        if (pass.replacement)
            model = pass.replacement->after;
        model.graphs.at(pass.graph) = pass.after;
    }
    return model;
}

/// After such a pass, results are no longer expected to be those of the original.
bool breaksBaseline(const Pass& pass)
{
    return pass.fidelity >= Fidelity::Lossy || pass.feedsRounding;
}

double median(std::vector<double> numbers)
{
    std::ranges::sort(numbers);
    return numbers.at(numbers.size() / 2);
}

} // namespace

std::string latencyText(const Latency& latency)
{
    return fmt::format("{:.3g} ms → {:.3g} ms ({:.2f}× as fast)", 1000 * latency.before, 1000 * latency.after,
                       latency.before / latency.after);
}

Checker::Checker(Runtime& runtime, std::stop_token stop, std::optional<Dataset> data)
    : m_runtime(runtime), m_stop(std::move(stop)), m_data(std::move(data))
{
}

Verdict Checker::compareOn(const Side& before, const Side& after, const std::vector<Sample>& samples,
                           const Standard& standard) const
{
    const auto run = [&](const Side& side, Kernels kernels) {
        return runInSlices(m_runtime, side.model, side.entry, samples, kernels, m_stop);
    };
    const auto was = run(before, Kernels::Builtin);
    std::vector<Sample> is;
    try {
        is = run(after, Kernels::Builtin);
    } catch (const RuntimeUnavailable&) {
        throw;
    } catch (const Error& error) {
        if (standard.areStrangers)
            return Verdict::notChecked(fmt::format("the second model does not run: {}", error.what()));
        return Verdict::failed(fmt::format("it ran before, and now {}", error.what()));
    }
    const Discrepancy found = compareResults(before, was, after, is, standard.tolerance);
    if (found.excess.empty())
        return {.largestError = found.largestError};
    if (run(before, Kernels::Builtin) != was)
        return Verdict::notChecked("the original gives other results each time that it runs");

    // A region has no later op to magnify a last-place difference, so there a larger one is real.
    if (standard.trustsReference && (found.isRoundingOnly || standard.isWholeModel)) {
        try {
            if (compareResults(before, run(before, Kernels::Reference), after, run(after, Kernels::Reference),
                               noTolerance)
                    .excess.empty())
                return {.largestError = found.largestError};
        } catch (const Error& error) {
            if (found.isRoundingOnly)
                return Verdict::notChecked(
                    fmt::format("it differs by rounding, and on the reference kernels {}", error.what()));
        }
    }
    return Verdict::failed(found.excess, found.largestError);
}

Verdict Checker::compareOnData(const Side& before, const Side& after, const Standard& standard) const
{
    Verdict verdict;
    m_data.value().forEachBatch(before.model, before.entry, standard.tolerance ? 64 : 1,
                                [&](const std::vector<Sample>& batch) {
                                    verdict.merge(compareOn(before, after, batch, standard));
                                    // A lossy change need only run, which one sample shows.
                                    return verdict.status == Verdict::Status::Passed && standard.tolerance;
                                });
    return verdict;
}

Verdict Checker::compare(const Side& before, const Side& after, const Standard& standard) const
{
    if (before.entry.outputs.empty())
        return Verdict::notChecked("it has no outputs");
    if (!standard.isWholeModel || !m_data || !m_data->fits(before.model, before.entry))
        return onRandomInputs(before, [&](const auto& samples) { return compareOn(before, after, samples, standard); });
    try {
        return compareOnData(before, after, standard);
    } catch (const Error& error) {
        return Verdict::notChecked(error.what());
    }
}

Verdict Checker::onRandomInputs(const Side& side, const std::function<Verdict(const std::vector<Sample>&)>& check)
{
    std::string reason;
    for (const InputStyle style : inputStyles) {
        try {
            return check(side.randomSamples(style));
        } catch (const RuntimeUnavailable& error) {
            return Verdict::notChecked(error.what());
        } catch (const Error& error) {
            // The file's own sizes give the most telling reason.
            if (style <= InputStyle::Declared)
                reason = error.what();
        }
    }
    return Verdict::notChecked(reason);
}

Verdict Checker::compareThrough(const Side& adapter, const Side& after, const std::vector<Sample>& samples,
                                Fidelity fidelity) const
{
    std::vector<Sample> expected = m_runtime.run(adapter.model, adapter.entry, samples, Kernels::Builtin, m_stop);
    const auto inputCount = std::ssize(after.entry.inputs);
    std::vector<Sample> inputs;
    for (Sample& sample : expected) {
        inputs.emplace_back(sample.begin(), sample.begin() + inputCount);
        sample.erase(sample.begin(), sample.begin() + inputCount);
    }
    Side ends = adapter;
    ends.entry.outputs.erase(ends.entry.outputs.begin(), ends.entry.outputs.begin() + inputCount);
    try {
        const auto results = m_runtime.run(after.model, after.entry, inputs, Kernels::Builtin, m_stop);
        const Discrepancy found = compareResults(
            ends, expected, after, results, fidelity == Fidelity::Lossy ? std::nullopt : std::optional(modelRounding));
        return found.excess.empty() ? Verdict{.largestError = found.largestError}
                                    : Verdict::failed(found.excess, found.largestError);
    } catch (const RuntimeUnavailable&) {
        throw;
    } catch (const Error& error) {
        return Verdict::failed(fmt::format("it ran before, and now {}", error.what()));
    }
}

Verdict Checker::checkReplacement(const Replacement& replacement, Fidelity fidelity) const
{
    const Side after{replacement.after, entryOf(replacement.after, replacement.graph)};
    if (!replacement.whyNotCompared.empty()) {
        return onRandomInputs(after, [&](const std::vector<Sample>& samples) {
            m_runtime.run(after.model, after.entry, {samples.front()}, Kernels::Builtin, m_stop);
            return Verdict::notChecked("it runs, but " + replacement.whyNotCompared);
        });
    }
    if (replacement.adapter) {
        const Side adapter{*replacement.adapter, entryOf(*replacement.adapter, replacement.graph)};
        return onRandomInputs(adapter,
                              [&](const auto& samples) { return compareThrough(adapter, after, samples, fidelity); });
    }
    const auto tolerance = fidelity == Fidelity::Lossy ? std::nullopt : std::optional(modelRounding);
    return compareAll(replacement.before, replacement.after, {.tolerance = tolerance, .isWholeModel = true});
}

Verdict Checker::checkPass(const Pass& pass) const
{
    if (pass.replacement) {
        if (!m_replacements.contains(pass.replacement))
            m_replacements.emplace(pass.replacement, checkReplacement(*pass.replacement, pass.fidelity));
        return m_replacements.at(pass.replacement);
    }
    if (pass.fidelity == Fidelity::Interface)
        return Verdict::notChecked("it changes the inputs or outputs");
    Standard standard{.trustsReference = pass.fidelity == Fidelity::Exact};
    if (pass.fidelity != Fidelity::Lossy)
        standard.tolerance = pass.fidelity == Fidelity::Exact ? noTolerance : stepRounding;
    const auto regions = changedRegions(pass);
    Verdict verdict = regions.empty() ? Verdict::notChecked(nothingToCompare) : Verdict{};
    for (const RegionPair& region : regions) {
        const Model before = Model::of(compacted(region.before));
        const Model after = Model::of(compacted(region.after));
        verdict.merge(compare({before, entryOf(before)}, {after, entryOf(after)}, standard));
        if (verdict.status == Verdict::Status::Failed)
            break;
    }
    return verdict;
}

Verdict Checker::checkStep(std::span<const Pass> passes) const
{
    Verdict verdict;
    bool comparedAny = false;
    for (const Pass& pass : passes) {
        Verdict part = checkPass(pass);
        if (part.reason == nothingToCompare)
            continue;
        comparedAny = true;
        part.onlyHadToRun = pass.fidelity == Fidelity::Lossy;
        if (passes.size() > 1 || part.status == Verdict::Status::Failed)
            part.reason = fmt::format("after {}, {}", pass.rule->name, part.reason);
        verdict.merge(part);
    }
    return comparedAny ? verdict : Verdict::notChecked(nothingToCompare);
}

Verdict Checker::compareAll(const Model& before, const Model& after, const Standard& standard) const
{
    std::vector<Entry> first = sortedEntries(before);
    std::vector<Entry> second = sortedEntries(after);
    // Where only one file has signatures, the main graphs are what both have.
    if (before.signatures.empty() != after.signatures.empty() && first.size() + second.size() == 2) {
        first = {entryOf(before)};
        second = {entryOf(after)};
    }
    if (!std::ranges::equal(first, second, {}, &Entry::key, &Entry::key))
        return Verdict::failed("their signatures differ");
    Verdict verdict;
    for (std::size_t index = 0; index < first.size(); ++index) {
        const Side one{before, first[index]};
        const Side other{after, second[index]};
        const std::string mismatch = interfaceMismatch(one, other);
        Verdict part = mismatch.empty() ? compare(one, other, standard) : Verdict::failed(mismatch);
        if (first.size() > 1)
            part.reason += fmt::format(" (signature '{}')", one.entry.key);
        verdict.merge(part);
    }
    return verdict;
}

Verdict Checker::checkStretch(const Model& start, std::span<const Pass> passes) const
{
    const auto check = [&](std::size_t count) {
        const auto some = passes.first(count);
        const bool isExact =
            std::ranges::all_of(some, [](const Pass& pass) { return pass.fidelity == Fidelity::Exact; });
        Standard standard{modelRounding, isExact, true};
        standard.tolerance->steps = 0;
        if (std::ranges::any_of(some, breaksBaseline))
            standard.tolerance.reset();
        return compareAll(start, afterPasses(start, some), standard);
    };
    Verdict verdict = check(passes.size());
    verdict.onlyHadToRun = std::ranges::count(passes, Fidelity::Lossy, &Pass::fidelity) > 0;
    if (verdict.status != Verdict::Status::Failed || passes.empty())
        return verdict;
    std::size_t good = 0;
    for (std::size_t bad = passes.size(); bad - good > 1;) {
        const std::size_t middle = (good + bad) / 2;
        (check(middle).status == Verdict::Status::Failed ? bad : good) = middle;
    }
    verdict.reason = fmt::format("after {}, {}", passes[good].rule->name, verdict.reason);
    return verdict;
}

Verdict Checker::checkHistory(const Model& original, const std::vector<Pass>& passes) const
{
    Verdict verdict;
    Model baseline = original;
    std::span<const Pass> rest = passes;
    do {
        // A replacement that changes results or the interface says itself how it is to be compared.
        const auto standsAlone = [](const Pass& pass) {
            return pass.fidelity == Fidelity::Interface || (pass.replacement && pass.fidelity == Fidelity::Lossy);
        };
        const auto end = std::ranges::find_if(rest, [&](const Pass& pass) {
            return standsAlone(pass) || breaksBaseline(pass) != breaksBaseline(rest.front());
        });
        const bool isAlone = !rest.empty() && standsAlone(rest.front());
        const auto stretch = rest.first(isAlone ? 1 : static_cast<std::size_t>(end - rest.begin()));
        verdict.merge(isAlone ? checkStep(stretch) : checkStretch(baseline, stretch));
        baseline = afterPasses(baseline, stretch);
        rest = rest.subspan(stretch.size());
    } while (!rest.empty() && verdict.status != Verdict::Status::Failed);
    return verdict;
}

Verdict Checker::compareModels(const Model& first, const Model& second) const
{
    return compareAll(first, second, {.tolerance = modelRounding, .isWholeModel = true, .areStrangers = true});
}

Latency Checker::measureLatency(const Model& before, const Model& after) const
{
    constexpr double secondsPerRound = 0.15;
    constexpr int rounds = 3;
    const std::array<Side, 2> sides{{{before, entriesOf(before).front()}, {after, entriesOf(after).front()}}};
    Sample sample = sides[0].randomSamples(InputStyle::Declared).front();
    if (m_data && m_data->fits(before, sides[0].entry))
        sample = m_data->firstSamples(before, sides[0].entry, 1).front();
    if (const std::string mismatch = interfaceMismatch(sides[0], sides[1]); !mismatch.empty())
        fail("the two do not take the same inputs: {}", mismatch);
    const auto time = [&](const Side& side, std::uint32_t runs) {
        return m_runtime.time(side.model, side.entry, sample, runs, m_stop);
    };
    const auto runs = static_cast<std::uint32_t>(std::clamp(secondsPerRound / time(sides[0], 1).front(), 2.0, 2000.0));
    // Taking turns spreads any drift of the machine over both.
    std::array<std::vector<double>, 2> seconds;
    for (int turn = 0; turn < 2 * rounds; ++turn)
        append(seconds.at(turn % 2), time(sides.at(turn % 2), runs));
    return {median(seconds[0]), median(seconds[1])};
}

} // namespace graft
