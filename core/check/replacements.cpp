#include "core/check/special_checks.h"

#include "core/run/backend.h"
#include "core/run/slices.h"

namespace graft {
namespace {

/// Whether a refusal of random inputs is the model's fault, rather than that of a size or an index that was guessed.
bool takesAnyRandomInputs(const Side& side)
{
    return std::ranges::all_of(side.entry.inputs, [&](const Signature::Port& port) {
        const TensorType& type = side.graph().type(port.value);
        return type.ranked && dynamicCount(type.shape) <= (!type.shape.empty() && type.shape.front() < 0 ? 1 : 0) &&
               type.dtype != DType::Int32 && type.dtype != DType::Int64;
    });
}

class InterfaceCheck {
public:
    InterfaceCheck(const Replacement& replacement, Runtime& runtime, const std::stop_token& stop)
        : m_replacement(replacement),
          m_before{replacement.before, entryOf(replacement.before, replacement.graph)},
          m_after{replacement.after, entryOf(replacement.after, replacement.graph)},
          m_runtime(runtime),
          m_stop(stop)
    {
    }

    /// Only TensorFlow could run the source, so the result must run, and no more can be said.
    Verdict ofConversion() const
    {
        const Trial trial = tryToRun(m_after);
        if (trial.sizes.empty() && !trial.refusal.empty() && (trial.hasCrashed || takesAnyRandomInputs(m_after)))
            return Verdict::failed(trial.refusal);
        return trial.sizes.empty()
                   ? trial.verdict
                   : Verdict::notChecked(Verdict::Gap::NoReference,
                                         "it runs, but only TensorFlow could say what the frozen graph computes");
    }

    Verdict ofNewWork() const
    {
        const Trial trial = tryToRun(m_after);
        if (!trial.sizes.empty())
            return {.basis = Verdict::Basis::OnlyRan};
        // A model that was joined on may have ops that this runtime lacks.
        if (!trial.refusal.empty() && customOps(m_after.model).empty() && !tryToRun(m_before).sizes.empty())
            return Verdict::failed(fmt::format("it ran before, and now {}", trial.refusal));
        return trial.verdict;
    }

    Verdict throughAdapters(Fidelity fidelity) const
    {
        Verdict verdict;
        for (const Model& model : m_replacement.adapters) {
            const Side adapter{model, entryOf(model, m_replacement.graph)};
            verdict = onRandomInputs(adapter, [&](const auto& samples) { return through(adapter, samples, fidelity); });
            if (verdict.status != Verdict::Status::NotChecked)
                break;
        }
        return verdict;
    }

    /// For the sizes that only the model after takes.
    Verdict ofNewSizes() const
    {
        if (auto verdict = checkLargerBatch(m_before, m_after, m_runtime, m_stop))
            return *verdict;
        const Trial trial = tryToRun(m_after);
        const auto isNew = [&](const std::vector<Shape>& sizes) {
            return sizes != m_before.inputShapes(InputStyle::Declared);
        };
        if (std::ranges::any_of(trial.sizes, isNew))
            return m_replacement.adapters.empty()
                       ? Verdict::notChecked(Verdict::Gap::NoReference,
                                             "it runs, but the model before does not take inputs of this size")
                       : Verdict{};
        if (!trial.refusal.empty() && !tryToRun(m_before).sizes.empty())
            return Verdict::failed(fmt::format("it ran before, and at a new size {}", trial.refusal));
        return trial.sizes.empty() ? trial.verdict
                                   : Verdict::notChecked(Verdict::Gap::DoesNotRun, "it did not run at a new size");
    }

private:
    struct Trial {
        /// Of the inputs that it ran on.
        std::vector<std::vector<Shape>> sizes;
        std::string refusal;
        bool hasCrashed = false;
        Verdict verdict;
    };

    std::vector<Sample> run(const Side& side, const std::vector<Sample>& samples) const
    {
        return runInSlices(m_runtime, side.model, side.entry, samples, Kernels::Builtin, m_stop);
    }

    Trial tryToRun(const Side& side) const
    {
        Trial trial;
        trial.verdict = onRandomInputs(side, [&](const std::vector<Sample>& samples) {
            try {
                run(side, {samples.front()});
            } catch (const RuntimeRefused& refusal) {
                trial.refusal = refusal.what();
                trial.hasCrashed |= dynamic_cast<const RuntimeCrashed*>(&refusal) != nullptr;
                throw;
            }
            trial.sizes.push_back(shapesOf(samples.front()));
            return Verdict{};
        });
        return trial;
    }

    /// Throws `Error` if the adapter cannot run on the samples.
    Verdict through(const Side& adapter, const std::vector<Sample>& samples, Fidelity fidelity) const
    {
        std::vector<Sample> expected = run(adapter, samples);
        const auto inputCount = std::ssize(m_after.entry.inputs);
        std::vector<Sample> inputs;
        for (Sample& sample : expected) {
            inputs.emplace_back(sample.begin(), sample.begin() + inputCount);
            sample.erase(sample.begin(), sample.begin() + inputCount);
        }
        Side ioTensors = adapter;
        ioTensors.entry.outputs.erase(ioTensors.entry.outputs.begin(), ioTensors.entry.outputs.begin() + inputCount);
        const auto tolerance = fidelity == Fidelity::Lossy ? std::nullopt : std::optional(modelRounding);
        return mustStillRun(
            [&] { return compareResults(ioTensors, expected, m_after, run(m_after, inputs), tolerance).verdict; });
    }

    const Replacement& m_replacement;
    Side m_before;
    Side m_after;
    Runtime& m_runtime;
    const std::stop_token& m_stop;
};

} // namespace

Verdict checkNewInterface(const Replacement& replacement, Fidelity fidelity, Runtime& runtime,
                          const std::stop_token& stop)
{
    const InterfaceCheck check(replacement, runtime, stop);
    if (replacement.changesFormat())
        return check.ofConversion();
    if (replacement.check == Replacement::Check::OnlyRuns)
        return check.ofNewWork();
    Verdict verdict = check.throughAdapters(fidelity);
    if (replacement.takesNewSizes && verdict.status != Verdict::Status::Failed)
        verdict.merge(check.ofNewSizes());
    return verdict;
}

} // namespace graft
