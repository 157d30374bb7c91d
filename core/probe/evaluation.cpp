#include "core/probe/evaluation.h"

#include "core/probe/classes.h"
#include "core/probe/labels.h"
#include "core/probe/tapping.h"
#include "core/run/backend.h"

#include <cmath>
#include <future>
#include <ranges>

namespace graft {
namespace {

constexpr std::size_t mostSamplesInBatch = 1024;
constexpr std::size_t mostBytesInBatch = std::size_t{32} << 20;

/// The slot of the first output that is one row of scores.
std::optional<std::size_t> scoresSlotOf(const Model& model, const Entry& entry)
{
    for (std::size_t slot = 0; slot < entry.outputs.size(); ++slot) {
        const Value& output = model.graph(entry.graph).value(entry.outputs[slot].value);
        if (const Shape shape = output.concreteShape(); !shape.empty() && shape.back() > 1 &&
                                                        elementCount(shape) == shape.back() &&
                                                        (isFloat(output.type.dtype) || !output.quantization.empty()))
            return slot;
    }
    return std::nullopt;
}

/// NaN ranks last, and of equal scores the earlier class wins.
std::int64_t rankOf(const std::vector<double>& scores, std::int64_t label)
{
    const double own = scores.at(static_cast<std::size_t>(label));
    if (std::isnan(own))
        return INT64_MAX;
    return std::count_if(scores.begin(), scores.begin() + label, [&](double score) { return score >= own; }) +
           std::count_if(scores.begin() + label, scores.end(), [&](double score) { return score > own; });
}

std::int64_t bestOf(const std::vector<double>& scores)
{
    return std::ranges::max_element(scores, {}, [](double score) { return std::fmax(score, -HUGE_VAL); }) -
           scores.begin();
}

struct Batch {
    std::vector<std::pair<std::int64_t, std::string>> origins;
    /// For each model.
    std::vector<std::vector<Sample>> samples;
    std::size_t bytes = 0;
};

class Tally {
public:
    Tally(const std::vector<Dataset::Taker>& takers, const Dataset& data, const std::filesystem::path& labels)
        : m_takers(takers)
    {
        std::vector<std::int64_t> counts;
        for (const auto& [model, entry] : takers) {
            if (const auto slot = scoresSlotOf(model, entry)) {
                m_slots.push_back(*slot);
                counts.push_back(model.graph(entry.graph).value(entry.outputs[*slot].value).concreteShape().back());
            }
        }
        if (m_slots.size() < takers.size() || counts.front() != counts.back())
            m_slots.clear();
        if (m_slots.empty() && !labels.empty())
            failFully("Cannot use {}: labels need an output that is one row of scores, as long in each model.",
                      labels.string());
        const auto& [model, entry] = takers.front();
        if (!m_slots.empty()) {
            m_result.classNames = packedLabels(model, static_cast<std::size_t>(counts.front()));
            m_labels = labelsOf(labels, data.filesFor(model, entry), m_result.classNames, m_result.warnings);
        }
        m_result.accuracies.resize(m_labels.empty() ? 0 : takers.size());
        if (takers.size() < 2)
            return;
        if (entry.outputs.size() != takers.back().entry.outputs.size())
            failFully("The two models cannot be compared, since they have {} and {} outputs.", entry.outputs.size(),
                      takers.back().entry.outputs.size());
        for (const ValueId id : valuesOf(entry.outputs))
            m_result.outputs.push_back({labelOf(model.graph(entry.graph), id)});
    }

    void run(const Batch& batch, Runtime& runtime, const std::stop_token& stop)
    {
        std::vector<std::vector<Sample>> outputs;
        outputs.reserve(m_takers.size());
        for (const auto& [model, entry] : m_takers)
            outputs.push_back(runtime.survey(model, entry, 0, batch.samples[outputs.size()], stop).results);
        for (std::size_t index = 0; index < batch.origins.size(); ++index) {
            for (std::size_t slot = 0; slot < m_result.outputs.size(); ++slot)
                m_result.outputs[slot].noise =
                    m_result.outputs[slot].noise +
                    noiseBetween(viewOf(0, slot, outputs[0][index]), viewOf(1, slot, outputs[1][index]));
            std::vector<std::vector<double>> scores;
            for (std::size_t which = 0; which < m_slots.size(); ++which)
                scores.push_back(realsOf(which, m_slots[which], outputs[which][index]));
            addAnswers(scores, batch.origins[index].first, batch.origins[index].second);
            ++m_result.samples;
        }
    }

    Evaluation finish() &&
    {
        const auto count = static_cast<double>(std::max<std::int64_t>(m_result.samples, 1));
        for (Evaluation::Accuracy& accuracy : m_result.accuracies)
            accuracy = {accuracy.top1 / count, accuracy.top5 / count};
        if (m_slots.size() == 2)
            m_result.agreement = 1 - static_cast<double>(m_changed) / count;
        return std::move(m_result);
    }

private:
    ConstantView viewOf(std::size_t which, std::size_t slot, const Sample& outputs) const
    {
        const auto& [model, entry] = m_takers[which];
        return numbersOf(outputs.at(slot), model.graph(entry.graph).value(entry.outputs[slot].value));
    }

    std::vector<double> realsOf(std::size_t which, std::size_t slot, const Sample& outputs) const
    {
        const ConstantView numbers = viewOf(which, slot, outputs);
        std::vector<double> reals(numbers.size());
        for (std::size_t index = 0; index < reals.size(); ++index)
            reals[index] = numbers.at(index, true);
        return reals;
    }

    void addAnswers(const std::vector<std::vector<double>>& scores, std::int64_t sample, const std::string& name)
    {
        const auto label =
            m_labels.empty() ? std::nullopt : std::optional(m_labels.at(static_cast<std::size_t>(sample)));
        for (std::size_t which = 0; which < scores.size(); ++which) {
            if (scores[which].size() != m_result.classNames.size())
                fail("for {} it gives {} scores, and the file says {}", name, scores[which].size(),
                     m_result.classNames.size());
            if (!label)
                continue;
            const std::int64_t rank = rankOf(scores[which], *label);
            m_result.accuracies[which].top1 += rank == 0 ? 1 : 0;
            m_result.accuracies[which].top5 += rank < 5 ? 1 : 0;
        }
        if (scores.size() < 2 || bestOf(scores[0]) == bestOf(scores[1]))
            return;
        if (++m_changed <= Evaluation::mostChanges)
            m_result.changes.push_back({sample, name, label, bestOf(scores[0]), bestOf(scores[1])});
    }

    const std::vector<Dataset::Taker>& m_takers;
    /// For each model, its output of scores; or none at all.
    std::vector<std::size_t> m_slots;
    Ints m_labels;
    std::size_t m_changed = 0;
    Evaluation m_result;
};

} // namespace

Evaluation evaluate(Runtime& runtime, const std::vector<Model>& models, const Dataset& data,
                    const std::filesystem::path& labels, const Progress& progress, const std::stop_token& stop)
{
    std::vector<Dataset::Taker> takers;
    for (const Model& model : models) {
        // An accuracy that rests on a guess of the pictures' range would mislead.
        data.settledFormat(model);
        takers.push_back({model, data.fittingEntries(model).front()});
    }
    const std::int64_t total = data.sampleCount(models.front(), takers.front().entry);
    std::size_t most = std::ranges::any_of(models, hasState) ? 1 : mostSamplesInBatch;
    for (const auto& [model, entry] : takers)
        most = std::min(most, samplesPerRun(model.graph(entry.graph), valuesOf(entry.outputs)));
    Tally tally(takers, data, labels);
    Batch batch;
    // One batch runs while the next is read.
    std::future<void> running;
    const auto startBatch = [&] {
        if (running.valid())
            running.get();
        if (progress && !batch.origins.empty())
            progress(batch.origins.front().first, total);
        if (!batch.origins.empty())
            running = std::async(std::launch::async,
                                 [&, full = std::exchange(batch, {})] { tally.run(full, runtime, stop); });
    };
    data.forEachTogether(takers, [&](std::int64_t index, std::string name, std::vector<Sample> samples) {
        throwIfCancelled(stop);
        batch.origins.emplace_back(index, std::move(name));
        batch.samples.resize(samples.size());
        for (std::size_t which = 0; which < samples.size(); ++which) {
            for (const Tensor& input : batch.samples[which].emplace_back(std::move(samples[which])))
                batch.bytes += input.data.size();
        }
        if (batch.origins.size() >= most || batch.bytes >= mostBytesInBatch)
            startBatch();
    });
    startBatch();
    startBatch();
    Evaluation evaluation = std::move(tally).finish();
    std::ranges::move(data.warnings(models.front()), std::back_inserter(evaluation.warnings));
    return evaluation;
}

std::string percentText(double share)
{
    return fmt::format("{:.1f}%", 100 * share);
}

} // namespace graft
