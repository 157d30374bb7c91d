#include "app/window/document.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/bundle.h"
#include "core/io/model_file.h"
#include "core/rewrite/catalog.h"
#include "resources/sample.h"
#include "views/scene/text.h"

#include <QFile>

namespace graft {
namespace {

/// What a job that adds steps comes back with. The steps before a failure are kept.
struct StepsMade {
    std::optional<Session> session;
    std::vector<SharedStep> steps;
    std::exception_ptr error;
};

template <typename Job>
StepsMade attempted(Job job)
{
    StepsMade made;
    try {
        job(made);
    } catch (const Error&) {
        made.error = std::current_exception();
    }
    return made;
}

/// For the status bar. A step that joins the history keeps its warnings there.
QString noticeOf(const std::vector<SharedStep>& steps)
{
    const auto made = std::ranges::count_if(steps, [](const SharedStep& step) { return !step->passes.empty(); });
    QStringList notices;
    if (made != 1)
        notices.append(made == 0 ? Document::tr("Nothing was changed.") : Document::tr("Made %1 steps.").arg(made));
    for (const SharedStep& step : steps)
        notices << allShown(step->notes) << allShown(messagesOf(step->report ? Diagnostics() : step->warnings));
    return notices.join(' ');
}

} // namespace

std::filesystem::path toPath(const QString& path)
{
    return QFile::encodeName(path).toStdString();
}

ModelFile openModelOrSample(const std::filesystem::path& path)
{
    return path.empty() ? ModelFile{.model = sampleModel()} : openModelFile(absolute(path));
}

Document::Document()
{
    for (const JobLane* lane : {&m_opening, &m_rewriting, &m_matching})
        connect(lane, &JobLane::failed, this, &Document::failed);
    connect(&m_jobs, &Jobs::changed, this, &Document::tryRulesIfIdle);
    for (const auto signal : {&JobLane::failed, &JobLane::cancelled})
        connect(&m_trying, signal, this, [this] { m_awaitsTrials = false; });
}

QString Document::name() const
{
    return path().empty() ? tr("Sample") : shown(path().filename().string());
}

void Document::setChoices(RuleChoices choices)
{
    if (std::exchange(m_choices, std::move(choices)) == m_choices)
        return;
    m_lastSurvey.reset();
    if (isOpen())
        findMatches();
    Q_EMIT choicesChanged();
}

void Document::open(const std::filesystem::path& path, const ModelReader& read)
{
    stopRunningStep();
    m_opening.start(
        tr("Opening"),
        [path, read](const std::stop_token&) {
            return attempted([&](StepsMade& made) { made.session.emplace(read(path)); });
        },
        [this, path](StepsMade made) {
            try {
                if (made.error)
                    std::rethrow_exception(made.error);
                adopt(std::move(made.session.value()));
            } catch (const SeveralModels& bundle) {
                Q_EMIT bundleFound(path, bundle.names());
            } catch (const Error& error) {
                Q_EMIT failed(shown(error.what()));
            }
        });
}

void Document::rebuild(const QString& label, std::function<void(std::optional<Session>&, const StepContext&)> job,
                       std::function<void(std::optional<Session>, const QString&)> done)
{
    stopRunningStep();
    m_opening.start(
        label,
        [job = std::move(job), &runtime = m_runtime, progress = m_opening.reporter()](const std::stop_token& stop) {
            std::pair<std::optional<Session>, QString> made;
            try {
                job(made.first, {runtime, stop, progress});
            } catch (const Error& error) {
                made.second = shown(error.what());
            }
            return made;
        },
        [done = std::move(done)](auto made) { done(std::move(made.first), made.second); });
}

void Document::adopt(Session session)
{
    // Another model's value range would be a guess.
    if (session.source().path != path())
        m_choices.data = {};
    m_session = std::move(session);
    m_exported.clear();
    m_lastSurvey.reset();
    Q_EMIT opened();
    onStepChanged();
    if (stepCount() > 1)
        Q_EMIT stepAdded();
}

void Document::goTo(int index)
{
    if (!isOpen() || index < 0 || index >= stepCount() || index == currentIndex())
        return;
    m_session->goTo(index);
    onStepChanged();
}

void Document::undo()
{
    if (!m_beforeTakingOut)
        return goTo(currentIndex() - 1);
    replaceHistory(*m_beforeTakingOut);
}

void Document::replaceHistory(Session session)
{
    m_session = std::move(session);
    for (const auto& step : m_exported)
        m_session->markExported(step.lock());
    onStepChanged();
    Q_EMIT historyReplaced();
}

void Document::takeOut(int index)
{
    if (!canEdit() || index < 1 || index >= stepCount())
        return;
    const auto finish = [this, index, old = session()](const Session& shorter) {
        if (!canEdit() || stepCount() != old.stepCount() || step(stepCount() - 1) != old.step(old.stepCount() - 1))
            return Q_EMIT failed(tr("The step was not taken out, since other work on the model came first."));
        QString notice = tr("Took out step %1, “%2”. Undo puts it back.").arg(index).arg(shown(old.step(index)->title));
        // A rule that runs everywhere also takes the places that the step has given up.
        for (int later = index; later < shorter.stepCount() && shorter.stepCount() == old.stepCount() - 1; ++later) {
            if (shorter.step(later)->title != old.step(later + 1)->title)
                notice +=
                    tr(" “%1” is now “%2”.").arg(shown(old.step(later + 1)->title), shown(shorter.step(later)->title));
        }
        replaceHistory(shorter);
        m_beforeTakingOut = old;
        Q_EMIT noticed(notice);
        Q_EMIT m_jobs.changed();
    };
    m_rewriting.start(
        tr("Taking step %1 out").arg(index),
        [index, old = session(), &runtime = m_runtime, progress = m_rewriting.reporter(),
         target = m_choices.target](const std::stop_token& stop) {
            Session shorter = old;
            const QStringList misfits = allShown(shorter.takeOut(index, {runtime, stop, progress, {}, target}));
            return std::pair(shorter, misfits);
        },
        [this, finish](const std::pair<Session, QStringList>& made) {
            if (made.second.isEmpty())
                return finish(made.first);
            Q_EMIT wouldLose(made.second, [finish, shorter = made.first] { finish(shorter); });
        });
}

void Document::stopRunningStep()
{
    const QString label = runningStep();
    m_rewriting.drop();
    if (!label.isEmpty())
        Q_EMIT noticed(tr("“%1” was stopped before it was done.").arg(label));
}

void Document::onStepChanged()
{
    m_beforeTakingOut.reset();
    findMatches();
    Q_EMIT changed();
    stopRunningStep();
}

RewriteOptions Document::surveyOptions()
{
    return {.evaluator = m_runtime.evaluator(), .settings = m_choices.settings()};
}

void Document::findMatches()
{
    m_survey.reset();
    m_awaitsTrials = false;
    m_matching.start(
        tr("Finding matches"),
        [snapshot = model(), choices = m_choices, usual = surveyOptions(),
         earlier = m_lastSurvey](const std::stop_token& stop) {
            RewriteOptions options = usual;
            options.stop = stop;
            return std::make_shared<const Survey>(surveyOf(snapshot, choices.rules(), choices, options, earlier.get()));
        },
        [this](std::shared_ptr<const Survey> survey) {
            m_survey = m_lastSurvey = std::move(survey);
            Q_EMIT surveyChanged();
            m_awaitsTrials = true;
        });
    m_trying.drop();
}

void Document::tryRulesIfIdle()
{
    // A step needs the runtime that the trials use.
    if (m_rewriting.isBusy())
        m_trying.drop();
    if (!m_awaitsTrials || m_trying.isBusy() || m_jobs.isUserWaiting())
        return;
    m_trying.start(
        tr("Pricing the rules"),
        [survey = m_survey, choices = m_choices, usual = surveyOptions()](const std::stop_token& stop) {
            RewriteOptions options = usual;
            options.stop = stop;
            return std::make_shared<const Survey>(withTrials(*survey, choices.rules(), choices, options));
        },
        [this](std::shared_ptr<const Survey> survey) {
            m_awaitsTrials = false;
            m_survey = std::move(survey);
            Q_EMIT surveyChanged();
        });
}

void Document::applyWork(const Command& command, const std::function<Applied(const Model&, const StepContext&)>& work)
{
    const auto job = [command, work](Session& session, const StepContext& context) {
        return std::vector{session.add(command, context, [&] { return work(session.model(), context); })};
    };
    addSteps(shown(titleOf(command)), currentIndex(), job, command);
}

void Document::applyMatch(const FoundMatch& found)
{
    // The match is at hand, so the command need not look for it.
    const auto work = [found, choices = m_choices](const Model& model, const StepContext& context) {
        return applyFoundMatch(model, found, choices, context);
    };
    if (canApply())
        applyWork(commands::applyMatch(model(), found, m_choices), work);
}

void Document::optimizeAndConvert(const Command& next)
{
    const auto job = [next, choices = m_choices](Session& session, const StepContext& context) {
        std::vector<SharedStep> steps = session.optimizeAndConvert({}, choices, context);
        if (!next.kind.empty())
            steps.push_back(session.add(next, context));
        return steps;
    };
    addSteps(next.kind.empty() ? tr("Optimize and convert") : shown(titleOf(next)), currentIndex(), job, next);
}

void Document::replay(const Recipe& recipe)
{
    addSteps(tr("Replaying the recipe"), currentIndex(),
             [recipe](Session& session, const StepContext& context) { return session.replay(recipe, context); });
}

void Document::markExported(const SharedStep& step, const std::filesystem::path& path)
{
    m_exported.push_back(step);
    m_session->markExported(step);
    Q_EMIT exported(path);
}

void Document::addStep(int from, const Command& command)
{
    const auto job = [command](Session& session, const StepContext& context) {
        return std::vector{session.add(command, context)};
    };
    addSteps(shown(titleOf(command)), from, job, command);
}

void Document::addSteps(const QString& label, int from, const StepJob& job, const Command& command)
{
    if (!isOpen())
        return;
    const auto start = [=, this, base = step(currentIndex())] {
        if (canEdit() && base == step(currentIndex()))
            startSteps(label, from, job, command);
        else
            Q_EMIT failed(tr("“%1” was not done, since other work on the model came first.").arg(label));
    };
    if (const int count = session().unexportedAfter(currentIndex()); count > 0 && canEdit())
        Q_EMIT wouldDiscard(count, start);
    else
        start();
}

void Document::startSteps(const QString& label, int from, const StepJob& job, const Command& command)
{
    Session copy = session();
    copy.goTo(from);
    m_rewriting.start(
        label,
        [job, copy, &runtime = m_runtime, progress = m_rewriting.reporter(),
         target = m_choices.target](const std::stop_token& stop) {
            return attempted([&](StepsMade& made) {
                made.steps = job(made.session.emplace(copy), {runtime, stop, progress, {}, target});
            });
        },
        [this, from, command](const StepsMade& made) {
            if (made.session && made.session->currentIndex() > from) {
                m_session = made.session;
                for (const auto& step : m_exported)
                    m_session->markExported(step.lock());
                onStepChanged();
                Q_EMIT stepAdded();
            }
            if (const QString notice = made.error ? "" : noticeOf(made.steps); !notice.isEmpty())
                Q_EMIT noticed(notice);
            if (made.error)
                report(made.error, command);
        });
}

void Document::report(const std::exception_ptr& error, const Command& command)
{
    try {
        std::rethrow_exception(error);
    } catch (const ConversionRefused& refusal) {
        Q_EMIT conversionRefused();
        Q_EMIT failed(tr("%1 cannot be converted to TFLite. The graph and the list below it show which, and why.")
                          .arg(shown(countText(refusal.obstacles, "op"))));
    } catch (const NeedsChoice& question) {
        Q_EMIT choiceNeeded(command, shown(question.what()));
    } catch (const Error& other) {
        Q_EMIT failed(shown(other.what()));
    }
}

} // namespace graft
