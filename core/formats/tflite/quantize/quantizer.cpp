#include "core/formats/tflite/quantize/quantizer.h"

#include "core/edits/edits.h"
#include "core/formats/tflite/quantize/errors.h"
#include "core/formats/tflite/quantize/listed_ops.h"
#include "core/formats/tflite/quantize/low_values.h"
#include "core/formats/tflite/quantize/preparation.h"
#include "core/formats/tflite/quantize/protection.h"
#include "core/formats/tflite/quantize/ranking.h"
#include "core/formats/tflite/quantize/recurrent_ranges.h"
#include "core/formats/tflite/quantize/rescue.h"
#include "core/formats/tflite/quantize/search.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "core/probe/evaluation.h"

#include <fmt/ranges.h>

namespace graft::quantize {
namespace {

void refuseFloatOps(const Report& report)
{
    std::vector<std::string> named;
    for (const OpReport& op : report.ops) {
        if (!op.whyFloat.empty())
            named.push_back(fmt::format("{} '{}' ({})", op.op, op.name, op.whyFloat));
    }
    if (!named.empty())
        throw Refused(
            fmt::format("{} would stay in float: {}", countText(std::ssize(named), "op"), fmt::join(named, ", ")));
}

void requireSomeRange(const Plan& plan, const Calibration& calibration)
{
    if (!plan.missesRanges || (calibration.sampleCount > 0 && calibration.gap.empty()) ||
        std::ranges::any_of(plan.graphs, [](const GraphPlan& part) { return !part.quantized.empty(); }))
        return;
    if (!calibration.gap.empty())
        fail("no range could be measured: {}. The dynamic and float16 modes need none", calibration.gap);
    fail("it stores no ranges for its tensors. Give it sample inputs (--data), or choose the dynamic or float16 mode, "
         "which need none");
}

/// One model, from its calibration to the mix that is taken.
class Quantizer {
public:
    Quantizer(const Model& original, Report& report, const std::optional<Dataset>& data, Runtime& runtime,
              const Progress& progress, const std::stop_token& stop)
        : m_original(original),
          m_report(report),
          m_options(report.options),
          m_data(data),
          m_runtime(runtime),
          m_progress(progress),
          m_stop(stop),
          m_floats(prepared(original, m_options, runtime.evaluator(), stop)),
          m_tuned(m_floats)
    {
    }

    const Model& floats() const { return m_floats; }

    /// Fills in the report.
    Model run()
    {
        if (m_options.hasGoal() && !m_data)
            fail("a precision can only be measured on data. Give it sample inputs (--data)");
        if (m_data)
            m_data->requireSignal(m_floats);
        // Noise says nothing of which channels are narrow, or of which inputs go together.
        const bool learns = m_data && !m_data->isRandom() && !m_options.isPlain;
        if (m_options.needsRanges())
            calibrateOnData(learns);
        m_attempts.emplace(
            m_tuned, m_options, m_report.calibration,
            smallLayersOf(m_floats, m_options, learns ? &*m_data : nullptr, m_runtime, part(0, 6), m_stop), m_stop);
        constexpr std::size_t samplesForGoal = 64;
        if (m_data)
            m_meter.emplace(ErrorMeter{m_floats,
                                       testSamplesOf(m_floats, *m_data, learns && m_options.mode != Mode::Float16,
                                                     m_options.minDecibels ? samplesForGoal : 4),
                                       m_runtime, m_stop});
        Mix mix{protectFragileOps(m_tuned, m_report), std::vector<std::set<NodeId>>(m_floats.graphs.size())};
        for (std::size_t index = 0; index < mix.wide.size(); ++index)
            std::ranges::copy_if(m_floats.graph(index).order(), std::inserter(mix.wide[index], mix.wide[index].end()),
                                 [&](NodeId id) { return m_options.widens(m_floats.graph(index), id); });
        const MixOutcome outcome = m_options.hasGoal() ? meetingGoal(mix) : withSignalKept(mix);
        Report found = outcome.report;
        found.rangeSource = m_report.rangeSource;
        found.warnings = std::move(m_report.warnings);
        found.calibration = std::move(m_report.calibration);
        found.calibration.patches.clear();
        m_report = std::move(found);
        return outcome.attempt.result;
    }

private:
    /// In tenths of the work for one mix. A search takes several times that.
    Progress part(std::int64_t first, std::int64_t last) const
    {
        return partOf(m_progress, first, last, m_options.hasGoal() ? 50 : 10);
    }

    void calibrateOnData(bool learns)
    {
        m_report.rangeSource = "the model itself";
        Calibration& calibration = m_report.calibration;
        calibration.patches.resize(m_floats.graphs.size());
        if (!m_data)
            return;
        calibration = calibrate(m_runtime, m_floats, *m_data, part(0, 6), m_stop,
                                {learns ? patchCountsFor(m_floats, m_options) : ByOp<std::size_t>(), false, learns});
        m_report.rangeSource =
            fmt::format("{} of {}", countText(calibration.sampleCount, "sample"), m_data->description(m_floats));
        if (!calibration.gap.empty())
            warn(m_report.warnings, "not-reached", "The data did not reach every op: {}.", calibration.gap);
        m_tuned = withRecurrentRanges(m_floats, calibration, m_options, *m_data, m_runtime, m_stop);
        if (!m_options.isPlain)
            m_tuned = withLowValuesRaised(m_tuned, calibration, m_options);
    }

    std::string errorSource(const std::string& failure) const
    {
        if (!m_meter)
            return "Errors were not measured, since there is no data.";
        if (!failure.empty())
            return fmt::format("Errors were not measured: {}.", failure);
        const TestSamples& test = m_meter->tests.back();
        const std::string count = countText(static_cast<std::int64_t>(ErrorMeter::usualCount(test)), "sample");
        return test.heldOut > 0 ? fmt::format("Errors are measured on {} that were held out of the calibration.", count)
                                : fmt::format("Errors are measured on {} of {}.", count, m_data->description(m_floats));
    }

    MixOutcome reported(const Mix& mix)
    {
        const bool isFirst = !std::exchange(m_hasTried, true);
        MixOutcome outcome{m_attempts->make(mix, isFirst ? part(6, 8) : Progress()), {m_options}};
        Report& report = outcome.report;
        requireSomeRange(outcome.attempt.plan, m_report.calibration);
        report.ops = listedOps(m_original, m_tuned, outcome.attempt.plan, m_options);
        if (m_options.isStrict)
            refuseFloatOps(report);
        std::string failure;
        for (std::int64_t done = 0; m_meter && done < 2; ++done) {
            if (isFirst)
                part(8, 10)(done, 2);
            failure = std::max(failure, done == 0 ? m_meter->measureOutputs(report, outcome.attempt)
                                                  : m_meter->measureOps(report, outcome.attempt));
        }
        report.errorSource = errorSource(failure);
        rankOps(report, m_tuned);
        return outcome;
    }

    double topOneOf(const Model& model) const
    {
        const Evaluation found = evaluate(m_runtime, {model}, *m_data, m_options.labels, {}, m_stop);
        if (found.accuracies.empty())
            fail("a drop in accuracy needs labels: give --labels, or a folder for each class");
        return 100 * found.accuracies.front().top1;
    }

    MixOutcome judgedByGoal(const Mix& mix, double topOne)
    {
        // Accuracy says little of how much noise must go.
        constexpr double decibelsForAccuracy = 3;
        MixOutcome outcome = reported(mix);
        TriedMix& figures = outcome.figures;
        figures = {sizeOf(outcome.attempt.result).weightBytes, outcome.report.precision()};
        for (const OpReport& op : outcome.report.ops) {
            if (op.isWide || mix.inFloat[op.graph].contains(op.node) || contains(m_options.skippedNodes, op.name))
                (op.isWide ? figures.wideOps : figures.floatOps).push_back(op.name);
        }
        // A few samples can be far off, so a mix must pass on many too.
        if (Report onAll; m_options.minDecibels && m_meter->measureOutputs(onAll, outcome.attempt, true).empty())
            figures.decibels = std::min(figures.decibels, onAll.precision());
        outcome.shortfall = std::clamp(m_options.minDecibels.value_or(-999) - figures.decibels, -999.0, 999.0);
        if (m_options.maxDrop) {
            figures.drop = topOne - topOneOf(outcome.attempt.result);
            if (*figures.drop > *m_options.maxDrop + 1e-9)
                outcome.shortfall =
                    std::max(outcome.shortfall, decibelsForAccuracy + (*figures.drop - *m_options.maxDrop) / 100);
        }
        return outcome;
    }

    MixOutcome meetingGoal(const Mix& start)
    {
        const double topOne = m_options.maxDrop ? topOneOf(m_floats) : 0;
        MixOutcome best = cheapestMix(
            m_tuned, start, [&](const Mix& mix) { return judgedByGoal(mix, topOne); }, part(10, 50));
        const bool isAllFloat =
            !best.report.ops.empty() &&
            std::ranges::none_of(best.report.ops, [](const OpReport& op) { return op.whyFloat.empty(); });
        if (best.shortfall <= 0 && !isAllFloat) {
            best.report.chosen = best.figures;
            return best;
        }
        std::vector<TriedMix>& tried = best.report.mixes;
        if (isAllFloat && tried.size() > 1)
            std::erase(tried, best.figures);
        const TriedMix nearest = std::ranges::max(
            tried, {}, [](const TriedMix& mix) { return std::pair(-mix.drop.value_or(0), mix.decibels); });
        throw Refused(fmt::format("no mix {} is precise enough. The best of {} reaches {}{}",
                                  m_options.isStrict ? "of integers" : "with an op in integers", tried.size(),
                                  decibelText(nearest.decibels),
                                  nearest.drop ? fmt::format(", and loses {:.3g} points", *nearest.drop) : ""));
    }

    /// The mix as it is, unless that ruins an output.
    MixOutcome withSignalKept(const Mix& mix)
    {
        MixOutcome first = reported(mix);
        const std::vector<OutputReport> ruined = ruinedOutputs(first.report);
        if (ruined.empty() || m_data->isRandom())
            return first;
        const std::string harm = fmt::format("'{}' has {}", ruined.front().name, decibelText(ruined.front().decibels));
        if (!m_options.protectsSignal()) {
            warn(m_report.warnings, "lost-signal",
                 "{}, so it is mostly noise. Without {}, Graft would keep the ops to blame in float.", harm,
                 waivingFlag(m_options));
            return first;
        }
        const auto alsoKeeping = [&](std::vector<KeptOps> more) {
            for (std::size_t index = 0; index < more.size(); ++index)
                more[index].insert(mix.inFloat[index].begin(), mix.inFloat[index].end());
            return Mix{std::move(more), mix.wide};
        };
        const std::vector<KeptOps> blamed = opsToBlame(m_tuned, first.report, [&](const std::vector<KeptOps>& more) {
            Report measured;
            m_meter->measureOutputs(measured, m_attempts->make(alsoKeeping(more)));
            return measured;
        });
        if (blamed.empty())
            throw Refused(harm + ", and keeping ops in float does not help. --plain writes it anyway");
        std::vector<std::string> names;
        for (std::size_t index = 0; index < blamed.size(); ++index) {
            for (const auto& [id, reason] : blamed[index])
                names.push_back(
                    fmt::format("{} '{}'", m_tuned.graph(index).node(id).op, labelOf(m_tuned.graph(index), id)));
        }
        constexpr std::size_t mostNamed = 10;
        warn(m_report.warnings, "kept-in-float", "Fully quantized, {}. So the ops to blame stay in float: {}{}.", harm,
             fmt::join(std::span(names).first(std::min(names.size(), mostNamed)), ", "),
             names.size() > mostNamed ? fmt::format(" and {} more", names.size() - mostNamed) : "");
        return reported(alsoKeeping(blamed));
    }

    const Model& m_original;
    Report& m_report;
    const Options m_options;
    const std::optional<Dataset>& m_data;
    Runtime& m_runtime;
    const Progress& m_progress;
    const std::stop_token& m_stop;
    /// What the result is held against, and the same with what calibration has changed.
    Model m_floats;
    Model m_tuned;
    std::optional<Attempts> m_attempts;
    std::optional<ErrorMeter> m_meter;
    bool m_hasTried = false;
};

} // namespace

Quantized quantizeModel(const Model& model, const Options& asked, const std::optional<Dataset>& data, Runtime& runtime,
                        const Progress& progress, const std::stop_token& stop)
{
    if (!formatOf(model).offersQuantizing)
        fail("it is {}. Convert it to TFLite first", formatOf(model).noun);
    Report report;
    const Options options = report.options = asked.fittedTo(model, report.warnings);
    const std::future<void> starting = data ? runtime.warmUp(backendOf(model), stop) : std::future<void>();
    Quantizer quantizer(model, report, data, runtime, progress, stop);
    const Model result = quantizer.run();
    if (progress)
        progress(1, 1);
    const auto isQuantized = [](const OpReport& op) { return op.whyFloat.empty(); };
    if (const std::string purpose =
            options.target.empty() && !options.runtime.empty() ? "runtime " + options.runtime : options.target;
        !purpose.empty() && !report.ops.empty() && std::ranges::none_of(report.ops, isQuantized))
        throw Refused(fmt::format("no op would be quantized for {}: {}", purpose, report.ops.front().whyFloat));
    for (const OutputReport& output : report.outputs) {
        if (output.isPicked && output.hasSignal && output.decibels < ruinedBelow)
            warn(report.warnings, "picked-output",
                 "'{}' has {}, but its rows are picked by scores, and near ties reorder them. Graft judged "
                 "the tensors that it is picked from instead.",
                 output.name, decibelText(output.decibels));
    }
    if (data)
        append(report.warnings, data->warnings(quantizer.floats()));
    Quantized quantized{replacing("quantize", Fidelity::Lossy, {model, result}), {}, std::move(report)};
    const auto wanted = [](DType dtype) { return dtype == DType::Float32 ? std::nullopt : std::optional(dtype); };
    edits::Retyped ioTensors =
        edits::changeInterfaceTypes(quantized.rewrite.result, wanted(options.inputType), wanted(options.outputType));
    quantized.rewrite.extend(std::move(ioTensors.rewrite));
    quantized.notes = std::move(ioTensors.notes);
    return quantized;
}

} // namespace graft::quantize
