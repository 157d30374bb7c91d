#include "app/window/checks.h"

#include "core/graph/lists.h"
#include "core/recipe/provisos.h"

namespace graft {
namespace {

struct ModelCheck {
    Verdict verdict;
    QString provisos;
};

} // namespace

Checks::Checks(Document& document) : m_document(document)
{
    connect(&document, &Document::stepAdded, this, &Checks::checkNextStep);
    connect(&document, &Document::opened, this, [this] {
        m_steps.drop();
        m_onRequest.drop();
    });
    connect(&m_steps, &JobLane::cancelled, this, [this] { settle(Verdict::notChecked("it was cancelled")); });
    connect(&m_steps, &JobLane::failed, this,
            [this](const QString& message) { settle(Verdict::notChecked(message.toStdString())); });
    connect(&m_onRequest, &JobLane::failed, this, &Checks::failed);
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
                return Checker(runtime, stop).checkStep(step->passes);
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

void Checks::useData(const QString& path)
{
    m_onRequest.start(
        tr("Reading the data"),
        [data = DataChoice{toPath(path).string(), m_document.choices().data.images},
         model = m_document.model()](const std::stop_token&) {
            if (const auto files = data.open())
                files->checkFits(model);
            return data;
        },
        [this](const DataChoice& fitting) {
            RuleChoices choices = m_document.choices();
            choices.data = fitting;
            m_document.setChoices(choices);
            Q_EMIT dataChanged();
        });
}

std::function<Checker(const std::stop_token&)> Checks::checkerMaker()
{
    return [&runtime = m_runtime, choice = m_document.choices().data, current = m_document.model(),
            original = m_document.step(0)->model](const std::stop_token& stop) {
        const auto data = choice.open();
        // The files may have changed since they were chosen.
        if (data)
            data->checkFitsEither(current, original);
        return Checker(runtime, stop, data);
    };
}

void Checks::checkModel(std::function<void(const Verdict&, const QString&)> done)
{
    std::vector<std::pair<std::shared_ptr<const Step>, std::optional<Verdict>>> steps;
    for (int index = 1; index <= m_document.currentIndex(); ++index)
        steps.emplace_back(m_document.step(index), verdictOf(m_document.step(index)));
    m_onRequest.start(
        tr("Checking the whole model"),
        [makeChecker = checkerMaker(), original = m_document.step(0)->model, steps](const std::stop_token& stop) {
            const Checker checker = makeChecker(stop);
            std::vector<Pass> passes;
            for (std::size_t number = 1; const auto& [step, known] : steps) {
                const Verdict verdict = known ? *known : checker.checkStep(step->passes);
                if (verdict.status == Verdict::Status::Failed)
                    return ModelCheck{
                        Verdict::failed(fmt::format("in step {}, {}", number, verdict.reason), verdict.largestError)};
                append(passes, step->passes);
                ++number;
            }
            ModelCheck check{checker.checkHistory(original, passes)};
            for (const std::string& proviso : provisosOf(check.verdict, passes))
                check.provisos += ' ' + QString::fromStdString(proviso);
            return check;
        },
        [done = std::move(done)](const ModelCheck& check) { done(check.verdict, check.provisos); });
}

void Checks::measureLatency(std::function<void(const Latency&)> done)
{
    m_onRequest.start(
        tr("Measuring the latency"),
        [makeChecker = checkerMaker(), original = m_document.step(0)->model,
         current = m_document.model()](const std::stop_token& stop) {
            try {
                return makeChecker(stop).measureLatency(original, current);
            } catch (const Error& error) {
                fail("The latency was not measured: {}.", error.what());
            }
        },
        std::move(done));
}

} // namespace graft
