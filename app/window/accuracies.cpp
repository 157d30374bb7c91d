#include "app/window/accuracies.h"

#include "core/graph/print.h"
#include "views/scene/text.h"

namespace graft {

Accuracies::Accuracies(Document& document) : m_document(document)
{
    connect(&document, &Document::opened, this, &Accuracies::restart);
    connect(&document, &Document::changed, this, &Accuracies::evaluateNext);
    connect(&document, &Document::choicesChanged, this, [this] {
        if (m_data.path != m_document.choices().data.path)
            m_labels.clear();
        if (m_data != m_document.choices().data)
            restart();
    });
    connect(&m_lane, &JobLane::failed, this, [this](const QString& message) { settle({nullptr, message}); });
    connect(&m_lane, &JobLane::cancelled, this, [this] {
        // The user wants no more of it, not just no more of this step.
        for (int index = 0; index < m_document.stepCount(); ++index)
            m_known.try_emplace(m_document.step(index),
                                StepAccuracy{nullptr, tr("It was cancelled. Press F5 to go on.")});
        Q_EMIT changed();
    });
}

std::optional<StepAccuracy> Accuracies::of(const SharedStep& step) const
{
    const auto found = m_known.find(step);
    return found == m_known.end() ? std::nullopt : std::optional(found->second);
}

QString Accuracies::textFor(const SharedStep& step) const
{
    const auto found = of(step).value_or(StepAccuracy{}).evaluation;
    if (!found)
        return {};
    if (!found->accuracies.empty())
        return tr("top-1 %1").arg(shown(percentText(found->accuracies.back().top1)));
    if (found->agreement)
        return tr("%1 agree").arg(shown(percentText(*found->agreement)));
    const auto decibelsOf = [](const Evaluation::Output& output) { return output.noise.decibels(); };
    const auto worst = std::ranges::min_element(found->outputs, {}, decibelsOf);
    return worst == found->outputs.end() ? QString() : shown(decibelText(decibelsOf(*worst)));
}

void Accuracies::setLabels(const QString& path)
{
    m_labels = path;
    restart();
}

void Accuracies::retry()
{
    std::erase_if(m_known, [](const auto& entry) { return !entry.second.evaluation; });
    evaluateNext();
    Q_EMIT changed();
}

void Accuracies::restart()
{
    m_lane.drop();
    m_known.clear();
    m_data = m_document.choices().data;
    retry();
}

void Accuracies::evaluateNext()
{
    std::erase_if(m_known, [](const auto& entry) { return entry.first.expired(); });
    // The current step is the one that the user is waiting for.
    for (int turn = -1;
         turn < m_document.stepCount() && !m_data.path.empty() && m_document.isOpen() && !m_lane.isBusy(); ++turn) {
        const int index = turn < 0 ? m_document.currentIndex() : turn;
        const SharedStep& step = m_document.step(index);
        if (m_known.contains(step))
            continue;
        m_running = step;
        std::vector models{m_document.step(0)->model};
        if (index > 0)
            models.push_back(step->model);
        m_lane.start(
            index == 0 ? tr("Evaluating the original") : tr("Evaluating step %1").arg(index),
            [&runtime = m_runtime, models, data = m_data, labels = toPath(m_labels),
             progress = m_lane.reporter()](const std::stop_token& stop) {
                return std::make_shared<const Evaluation>(
                    evaluate(runtime, models, data.open().value(), labels, progress, stop));
            },
            [this](std::shared_ptr<const Evaluation> evaluation) { settle({std::move(evaluation)}); });
    }
}

void Accuracies::settle(const StepAccuracy& accuracy)
{
    m_known[m_running] = accuracy;
    evaluateNext();
    Q_EMIT changed();
}

} // namespace graft
