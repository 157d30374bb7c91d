#include "core/check/special_checks.h"

#include "core/io/format.h"
#include "core/rewrite/rounding.h"
#include "core/run/slices.h"

namespace graft {
namespace {

/// XNNPACK adds up in another order, and has approximations of its own.
constexpr Tolerance otherKernels{.relative = 0.02, .absolute = 1e-4, .steps = 2, .strays = 0.02};

bool takesTooLongToLoad(const Graph& graph)
{
    constexpr std::size_t longestDeployed = 4096;
    return graph.order().size() > longestDeployed && isWorthSlicing(graph);
}

class DeployedRuns {
public:
    DeployedRuns(const Side& side, const std::optional<Dataset>& data, Runtime& runtime, const std::stop_token& stop)
        : m_side(side), m_runtime(runtime), m_stop(stop)
    {
        constexpr std::size_t mostSamples = 3;
        for (const InputStyle style : {InputStyle::Declared, InputStyle::Large, InputStyle::Larger}) {
            try {
                m_samples = data && data->fits(side.model, side.entry)
                                ? data->firstSamples(side.model, side.entry, mostSamples)
                                : side.randomSamples(style);
                m_meant.push_back(meantBy(m_samples.front()));
                return;
            } catch (const RuntimeUnavailable&) {
                throw;
            } catch (const Error&) {
                // The other checks say why.
                m_samples.clear();
            }
        }
    }

    bool runsAtAll() const { return !m_samples.empty(); }

    /// Empty if nothing goes wrong, or if the model does not run at all.
    std::string flawOn(Kernels kernels)
    {
        if (!runsAtAll())
            return {};
        // Slices have memory plans of their own, so Graft's account of the planner has to do.
        if (const Graph& graph = m_side.graph(); kernels == Kernels::Builtin && takesTooLongToLoad(graph)) {
            const auto found = graph.dialect().overwrites(graph);
            return found.empty() ? "" : fmt::format("'{}' is overwritten", labelOf(graph, found.front().victim));
        }
        // Two kinds of kernel may settle a near tie differently, but not on every sample.
        std::string flaw;
        for (std::size_t index = 0; index < m_samples.size(); ++index) {
            try {
                flaw = flawOn(kernels, index);
            } catch (const RuntimeRefused& refusal) {
                return index == 0 ? refusal.what() : flaw;
            }
            if (flaw.empty())
                break;
        }
        return flaw;
    }

private:
    Sample meantBy(const Sample& sample) const
    {
        return runInSlices(m_runtime, m_side.model, m_side.entry, {sample}, Kernels::Builtin, m_stop).front();
    }

    std::string flawOn(Kernels kernels, std::size_t index)
    {
        const Sample& sample = m_samples[index];
        if (index == m_meant.size())
            m_meant.push_back(meantBy(sample));
        const Sample got = takesTooLongToLoad(m_side.graph())
                               ? runInSlices(m_runtime, m_side.model, m_side.entry, {sample}, kernels, m_stop).front()
                               : m_runtime.runAsDeployed(m_side.model, m_side.entry, sample, kernels, m_stop);
        std::optional tolerance = kernels == Kernels::Xnnpack ? otherKernels : modelRounding;
        // A step that XNNPACK rounds the other way may grow without bound in a deep model.
        if (kernels == Kernels::Xnnpack && hasIntegerSteps(m_side.graph()))
            tolerance.reset();
        const Verdict verdict = compareResults(m_side, {m_meant[index]}, m_side, {got}, tolerance).verdict;
        return verdict.status == Verdict::Status::Failed ? verdict.reason : "";
    }

    const Side& m_side;
    Runtime& m_runtime;
    const std::stop_token& m_stop;
    std::vector<Sample> m_samples;
    /// What the graph means, for the samples that were needed so far.
    std::vector<Sample> m_meant;
};

Verdict checkEntry(const Model& original, const Side& result, const std::optional<Dataset>& data, Runtime& runtime,
                   const std::stop_token& stop)
{
    Verdict verdict;
    DeployedRuns runs(result, data, runtime, stop);
    for (const Kernels kernels : {Kernels::Builtin, Kernels::Xnnpack}) {
        const std::string flaw = runs.flawOn(kernels);
        if (flaw.empty())
            continue;
        const std::string text = fmt::format("run as an application would, {} XNNPACK, {}",
                                             kernels == Kernels::Xnnpack ? "with" : "without", flaw);
        // A step may rename a signature, and another file may have it in another subgraph.
        const std::vector<Entry> entries = entriesOf(original);
        const auto same = std::ranges::find(entries, result.entry.key, &Entry::key);
        const Side source{original, same != entries.end()
                                        ? *same
                                        : entryOf(original, std::min(result.entry.graph, original.graphs.size() - 1))};
        // TFLite's dense layer takes sizes that its source refuses, and then goes wrong later.
        const bool hasWrongSizes = differInRuntime(original, result.model) && source.mayNeedCertainSizes() &&
                                   !(data && data->fits(result.model, result.entry)) && result.mayNeedCertainSizes() &&
                                   !DeployedRuns(source, data, runtime, stop).runsAtAll();
        if (!hasWrongSizes &&
            (formatOf(original).conversion || DeployedRuns(source, data, runtime, stop).flawOn(kernels).empty()))
            return Verdict::failed(text);
        verdict.merge(Verdict::notChecked(Verdict::Gap::Inconclusive, text + "; the original goes wrong there too"));
    }
    return verdict;
}

} // namespace

Verdict checkDeployment(const Model& original, const Model& result, const std::optional<Dataset>& data,
                        Runtime& runtime, const std::stop_token& stop)
{
    Verdict verdict;
    try {
        // A model that must be converted first is never deployed as it is.
        for (const Entry& entry : formatOf(result).conversion ? std::vector<Entry>() : entriesOf(result)) {
            if (!entry.outputs.empty() && verdict.status != Verdict::Status::Failed)
                verdict.merge(checkEntry(original, {result, entry}, data, runtime, stop));
        }
    } catch (const Error& error) {
        verdict.merge(Verdict::notRun(error));
    }
    return verdict;
}

} // namespace graft
