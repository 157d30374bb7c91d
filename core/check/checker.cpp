#include "core/check/checker.h"

#include "core/check/comparison.h"
#include "core/check/special_checks.h"
#include "core/check/step_regions.h"
#include "core/graph/lists.h"
#include "core/graph/region.h"
#include "core/io/format.h"
#include "core/run/slices.h"

#include <fmt/format.h>

namespace graft {

struct Checker::Standard {
    /// What the optimized kernels must meet; none for a lossy change, whose error is only reported.
    std::optional<Tolerance> tolerance;
    /// Those kernels round by position in memory, so equal results on the reference kernels settle a doubt.
    bool trustsReference = false;
    bool isWholeModel = false;
    /// The models are unrelated files, so the second is not to blame for Graft's limits or for its custom ops.
    bool areUnrelated = false;
};

namespace {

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

/// After such a pass, results are no longer expected to be those of the original.
bool breaksBaseline(const Pass& pass)
{
    return pass.fidelity >= Fidelity::Lossy || pass.feedsRounding;
}

/// Runtimes treat NaN and infinity in ways of their own, so samples that stay clear of those decide, if there are any.
void dropUndefined(std::vector<Sample>& was, std::vector<Sample>& is)
{
    const auto isDefined = [](const Sample& results) { return std::ranges::all_of(results, isFinite); };
    for (std::size_t index = std::ranges::any_of(was, isDefined) ? was.size() : 0; index-- > 0;) {
        if (!isDefined(was[index])) {
            was.erase(was.begin() + static_cast<std::ptrdiff_t>(index));
            is.erase(is.begin() + static_cast<std::ptrdiff_t>(index));
        }
    }
}

} // namespace

Verdict Checker::compareOn(const Side& before, const Side& after, const std::vector<Sample>& samples,
                           const Standard& standard) const
{
    const auto run = [&](const Side& side, Kernels kernels) {
        return runInSlices(m_runtime, side.model, side.entry, samples, kernels, m_stop);
    };
    const auto all = run(before, Kernels::Builtin);
    std::vector<Sample> was = all;
    std::vector<Sample> is;
    try {
        is = run(after, Kernels::Builtin);
    } catch (const RuntimeUnavailable&) {
        throw;
    } catch (const Error& error) {
        if (standard.areUnrelated && (!dynamic_cast<const RuntimeRefused*>(&error) || !customOps(after.model).empty()))
            return Verdict::notChecked(Verdict::Gap::DoesNotRun,
                                       fmt::format("the second model does not run: {}", error.what()));
        return Verdict::failed(fmt::format("it ran before, and now {}", error.what()));
    }
    if (differInRuntime(before.model, after.model))
        dropUndefined(was, is);
    const auto [verdict, isRoundingOnly] = compareResults(before, was, after, is, standard.tolerance);
    if (verdict.status != Verdict::Status::Failed)
        return verdict;
    if (run(before, Kernels::Builtin) != all)
        return Verdict::notChecked(Verdict::Gap::Inconclusive,
                                   "the original gives other results each time that it runs");
    if (standard.trustsReference && isRoundingOnly && !backendOf(before.model).hasChoiceOfKernels)
        return {.basis = Verdict::Basis::WithinTolerance, .largestError = verdict.largestError};
    // A region has no later op to magnify a last-place difference, so there a larger one is real.
    if (standard.trustsReference && (isRoundingOnly || standard.isWholeModel)) {
        try {
            if (compareResults(before, run(before, Kernels::Reference), after, run(after, Kernels::Reference),
                               noTolerance)
                    .verdict.status == Verdict::Status::Passed)
                return {.basis = Verdict::Basis::WithinTolerance, .largestError = verdict.largestError};
        } catch (const Error& error) {
            if (isRoundingOnly)
                return Verdict::notChecked(
                    Verdict::Gap::Inconclusive,
                    fmt::format("it differs by rounding, and on the reference kernels {}", error.what()));
        }
    }
    return verdict;
}

Verdict Checker::compareOnData(const Side& before, const Side& after, const Standard& standard) const
{
    Verdict verdict;
    m_data.value().forEachBatch(before.model, before.entry, standard.tolerance ? 64 : 1,
                                [&](const std::vector<Sample>& batch) {
                                    verdict.merge(compareOn(before, after, batch, standard));
                                    // A lossy change need only run, which one sample shows.
                                    return verdict.status != Verdict::Status::Failed && standard.tolerance;
                                });
    return verdict;
}

Verdict Checker::compare(const Side& before, const Side& after, const Standard& standard) const
{
    if (before.entry.outputs.empty())
        return Verdict::notChecked(Verdict::Gap::DoesNotRun, "it has no outputs");
    // A converted model stores sizes that suit it, where its source has none.
    const Side& sized =
        differInRuntime(before.model, after.model) && !formatOf(after.model).conversion ? after : before;
    if (!standard.isWholeModel || !m_data || !m_data->fits(before.model, before.entry)) {
        Verdict verdict =
            onRandomInputs(sized, [&](const auto& samples) { return compareOn(before, after, samples, standard); });
        if (standard.isWholeModel && verdict.gap == Verdict::Gap::DoesNotRun && before.mayNeedCertainSizes())
            verdict.reason += ". If it runs only at certain sizes, pin those or give it data";
        return verdict;
    }
    try {
        return compareOnData(before, after, standard);
    } catch (const Error& error) {
        return Verdict::notRun(error);
    }
}

Verdict Checker::checkReplacement(const Replacement& replacement, Fidelity fidelity) const
{
    if (differInRuntime(replacement.before, replacement.after)) {
        const Verdict verdict =
            compareAll(replacement.before, replacement.after, {.tolerance = modelRounding, .isWholeModel = true});
        return verdict.status == Verdict::Status::Failed ? tracedToItsOp(verdict, replacement, m_runtime, m_stop)
                                                         : verdict;
    }
    if (!replacement.adapters.empty() || replacement.takesNewSizes || replacement.changesFormat() ||
        replacement.check == Replacement::Check::OnlyRuns)
        return checkNewInterface(replacement, fidelity, m_runtime, m_stop);
    const auto tolerance = fidelity == Fidelity::Lossy ? std::nullopt : std::optional(modelRounding);
    const Standard standard{.tolerance = tolerance, .isWholeModel = true};
    if (replacement.check != Replacement::Check::BySignature)
        return compareAll(replacement.before, replacement.after, standard);
    Verdict verdict;
    for (const Signature& kept : replacement.after.signatures) {
        const Signature& was = *std::ranges::find(replacement.before.signatures, kept.key, &Signature::key);
        verdict.merge(compare({replacement.before, entryOf(replacement.before, was.graph)},
                              {replacement.after, entryOf(replacement.after, kept.graph)}, standard));
    }
    return verdict;
}

Verdict Checker::checkPass(const Pass& pass) const
{
    if (pass.replacement) {
        if (!m_replacements.contains(pass.replacement))
            m_replacements.emplace(pass.replacement, checkReplacement(*pass.replacement, pass.fidelity));
        return m_replacements.at(pass.replacement);
    }
    if (pass.fidelity == Fidelity::Interface)
        return Verdict::notChecked(Verdict::Gap::NoReference, "it changes the inputs or outputs");
    Standard standard{.trustsReference = pass.fidelity == Fidelity::Exact};
    if (pass.fidelity != Fidelity::Lossy)
        standard.tolerance = pass.fidelity == Fidelity::Exact ? noTolerance : stepRounding;
    const auto regions = changedRegions(pass);
    Verdict verdict = regions.empty() ? Verdict::nothingToCompare() : Verdict{};
    for (const RegionPair& region : regions) {
        // A region comes last, so that its ops find the subgraphs that they run.
        std::array models{Model{pass.callees}, Model{pass.callees}};
        models[0].graphs.push_back(std::make_shared<const Graph>(compacted(region.before)));
        models[1].graphs.push_back(std::make_shared<const Graph>(compacted(region.after)));
        const std::size_t last = pass.callees.size();
        verdict.merge(compare({models[0], entryOf(models[0], last)}, {models[1], entryOf(models[1], last)}, standard));
        if (verdict.status == Verdict::Status::Failed)
            break;
    }
    return verdict;
}

Verdict Checker::checkStep(std::span<const Pass> passes, const PassObserver& observe) const
{
    Verdict verdict;
    bool comparedAny = false;
    for (const Pass& pass : passes) {
        if (verdict.status == Verdict::Status::Failed)
            break;
        Verdict part = checkPass(pass);
        if (observe)
            observe(pass, part);
        if (part.gap == Verdict::Gap::NothingToCompare)
            continue;
        comparedAny = true;
        if (passes.size() > 1 || part.status == Verdict::Status::Failed)
            part.reason = fmt::format("after {}, {}", pass.name, part.reason);
        verdict.merge(part);
    }
    return comparedAny ? verdict : Verdict::nothingToCompare();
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
    if (verdict.status != Verdict::Status::Failed || passes.empty())
        return verdict;
    std::size_t good = 0;
    for (std::size_t bad = passes.size(); bad - good > 1;) {
        const std::size_t middle = (good + bad) / 2;
        (check(middle).status == Verdict::Status::Failed ? bad : good) = middle;
    }
    verdict.reason = fmt::format("after {}, {}", passes[good].name, verdict.reason);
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
            return pass.fidelity == Fidelity::Interface ||
                   (pass.replacement &&
                    (pass.fidelity == Fidelity::Lossy ||
                     (pass.feedsRounding && differInRuntime(pass.replacement->before, pass.replacement->after))));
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
    if (verdict.status != Verdict::Status::Failed)
        verdict.merge(checkDeployment(original, baseline, m_data, m_runtime, m_stop));
    return verdict;
}

Verdict Checker::compareModels(const Model& first, const Model& second) const
{
    Verdict verdict =
        compareAll(first, second, {.tolerance = modelRounding, .isWholeModel = true, .areUnrelated = true});
    if (verdict.status == Verdict::Status::Passed)
        verdict.merge(checkDeployment(first, second, m_data, m_runtime, m_stop));
    return verdict;
}

} // namespace graft
