#include "app/window/checks.h"

#include "core/graph/lists.h"
#include "views/scene/text.h"

namespace graft {

Checks::Checks(Document& document) : m_document(document)
{
    connect(&document, &Document::stepAdded, this, &Checks::checkNextStep);
    connect(&document, &Document::historyReplaced, this, &Checks::checkNextStep);
    connect(&document, &Document::opened, this, [this] {
        m_steps.drop();
        if (m_onRequest.isBusy())
            Q_EMIT m_document.failed(tr("“%1” was stopped, since another model is open.").arg(m_onRequest.label()));
        m_onRequest.drop();
    });
    connect(&m_steps, &JobLane::cancelled, this,
            [this] { settle(Verdict::notChecked(Verdict::Gap::Skipped, "it was cancelled")); });
    connect(&m_steps, &JobLane::failed, this, [this](const QString& message) {
        settle(Verdict::notChecked(Verdict::Gap::DoesNotRun, message.toStdString()));
    });
    connect(&m_onRequest, &JobLane::failed, &document, &Document::failed);
}

std::optional<Verdict> Checks::verdictOf(const std::shared_ptr<const Step>& step) const
{
    const auto found = m_verdicts.find(step);
    return found == m_verdicts.end() ? std::nullopt : std::optional(found->second);
}

void Checks::retry()
{
    std::erase_if(m_verdicts, [](const auto& entry) { return entry.second.status == Verdict::Status::NotChecked; });
    checkNextStep();
    Q_EMIT verdictsChanged();
}

void Checks::checkNextStep()
{
    std::erase_if(m_verdicts, [](const auto& entry) { return entry.first.expired(); });
    for (int index = 1; index < m_document.stepCount() && !m_steps.isBusy(); ++index) {
        const std::shared_ptr<const Step>& step = m_document.step(index);
        if (m_verdicts.contains(step))
            continue;
        m_running = step;
        m_steps.start(
            tr("Checking step %1").arg(index),
            [&runtime = m_runtime, step](const std::stop_token& stop) {
                // On noise, the error of a quantized model says nothing.
                return Checker(runtime, stop, DataChoice::of(step->command).open()).checkStep(step->passes);
            },
            [this](const Verdict& verdict) { settle(verdict); });
    }
}

void Checks::settle(const Verdict& verdict)
{
    m_verdicts[m_running] = verdict;
    checkNextStep();
    Q_EMIT verdictsChanged();
}

void Checks::useData(const QString& path, const std::function<void()>& then)
{
    m_onRequest.start(
        tr("Reading the data"),
        [data = DataChoice{toPath(path), m_document.choices().data.format},
         session = m_document.session()](const std::stop_token&) {
            Diagnostics warnings;
            session.checkData(data, warnings);
            return std::pair(data, allShown(messagesOf(warnings)));
        },
        [this, then, original = m_document.step(0)](const auto& read) {
            if (original != m_document.step(0))
                return;
            RuleChoices choices = m_document.choices();
            choices.data = read.first;
            m_document.setChoices(choices);
            then ? then() : Q_EMIT dataChanged(read.second);
        });
}

void Checks::checkModel(std::function<void(const ModelCheck&)> done)
{
    m_onRequest.start(
        tr("Checking the whole model"),
        [session = m_document.session(), context = context(), known = m_verdicts](const std::stop_token& stop) {
            return session.check(context.stoppedBy(stop), {known});
        },
        std::move(done));
}

} // namespace graft
