#pragma once

#include "core/session/session.h"
#include "core/session/survey.h"
#include "views/job_lane.h"

#include <QObject>

namespace graft {

using ModelReader = std::function<ModelFile(const std::filesystem::path&)>;

std::filesystem::path toPath(const QString& path);
/// The model at a path, or the sample for an empty one.
ModelFile openModelOrSample(const std::filesystem::path& path);

/// The open session. Every change is made in the background, on a copy of it, and arrives as a signal.
class Document : public QObject {
    Q_OBJECT

public:
    using Continuation = std::function<void()>;

    Document();

    bool isOpen() const { return m_session.has_value(); }
    const Session& session() const { return m_session.value(); }
    /// Empty for the sample.
    std::filesystem::path path() const { return isOpen() ? session().source().path : std::filesystem::path(); }
    QString name() const;
    const Model& model() const { return session().model(); }
    const Step& currentStep() const { return *step(currentIndex()); }
    /// Step 0 is the model as it was opened.
    const SharedStep& step(int index) const { return session().step(index); }
    int stepCount() const { return isOpen() ? session().stepCount() : 1; }
    int currentIndex() const { return isOpen() ? session().currentIndex() : 0; }
    /// Those that are undone count too.
    bool hasUnexportedSteps() const { return isOpen() && session().unexportedAfter(0) > 0; }

    bool hasWorkToLose() const { return hasUnexportedSteps() || !runningStep().isEmpty(); }
    bool isOpening() const { return m_opening.isBusy(); }
    const RuleChoices& choices() const { return m_choices; }
    void setChoices(RuleChoices choices);
    /// What the rules find at the current step; null while they look.
    const std::shared_ptr<const Survey>& survey() const { return m_survey; }
    bool canEdit() const { return isOpen() && !m_rewriting.isBusy() && !m_opening.isBusy(); }
    bool canApply() const { return m_survey && canEdit(); }
    /// Empty if no step is being made.
    const QString& runningStep() const { return m_rewriting.label(); }
    Jobs& jobs() { return m_jobs; }

    /// An empty path is the sample. `read` runs in the background.
    void open(const std::filesystem::path& path, const ModelReader& read = openModelOrSample);
    /// Makes a session in the background, and leaves it to `done` whether to adopt it. The failure is empty if the
    /// session is whole, and the session if not even its model opened.
    void rebuild(const QString& label, std::function<void(std::optional<Session>&, const StepContext&)> job,
                 std::function<void(std::optional<Session>, const QString& failure)> done);
    void adopt(Session session);

    void goTo(int index);
    /// Goes back a step, or puts back the one that was just taken out.
    void undo();
    bool canPutBack() const { return m_beforeTakingOut.has_value(); }
    /// The later steps are done again.
    void takeOut(int index);
    void findMatches();
    void apply(const Command& command) { addStep(currentIndex(), command); }
    /// A step whose work is other than running its command.
    void applyWork(const Command& command, const std::function<Applied(const Model&, const StepContext&)>& work);
    void applyMatch(const FoundMatch& found);
    /// Then, if there is a command, runs that.
    void optimizeAndConvert(const Command& next = {});
    /// Puts another step in the place of the current one.
    void redoStep(const Command& command) { addStep(currentIndex() - 1, command); }
    /// Adds a step for each of the recipe's, as far as they fit.
    void replay(const Recipe& recipe);
    void markExported(const SharedStep& step, const std::filesystem::path& path);

    /// For the work of steps, on any thread.
    Runtime& runtime() { return m_runtime; }

Q_SIGNALS:
    /// Another model is open. `changed` follows.
    void opened();
    /// The current step is another.
    void changed();
    void stepAdded();
    /// Earlier steps may be others too. It follows `changed`.
    void historyReplaced();
    void surveyChanged();
    void choicesChanged();
    void conversionRefused();
    /// A new step would replace so many that are undone and were never exported. It is made only if `proceed` is
    /// called.
    void wouldDiscard(int count, const graft::Document::Continuation& proceed);
    /// Taking a step out would cost these later ones, each a sentence. It is done only if `proceed` is called.
    void wouldLose(const QStringList& misfits, const graft::Document::Continuation& proceed);
    /// A step was not made, and can be once the user has answered.
    void choiceNeeded(const graft::Command& command, const QString& question);
    void bundleFound(const std::filesystem::path& path, const std::vector<std::string>& models);
    void exported(const std::filesystem::path& path);
    void noticed(const QString& message);
    void failed(const QString& message);

private:
    /// Returns the steps that it made, or that changed nothing.
    using StepJob = std::function<std::vector<SharedStep>(Session&, const StepContext&)>;

    /// Runs a job that adds steps after step `from`, in the place of any that are there.
    void addSteps(const QString& label, int from, const StepJob& job, const Command& command = {});
    void startSteps(const QString& label, int from, const StepJob& job, const Command& command);
    void addStep(int from, const Command& command);
    void report(const std::exception_ptr& error, const Command& command);
    void stopRunningStep();
    void onStepChanged();
    void replaceHistory(Session session);
    RewriteOptions surveyOptions();
    void tryRulesIfIdle();

    std::optional<Session> m_session;
    /// An export may end while a job has a copy of the session.
    std::vector<std::weak_ptr<const Step>> m_exported;
    std::optional<Session> m_beforeTakingOut;
    std::shared_ptr<const Survey> m_survey;
    /// The latest survey with these choices, of any step. The next one starts from it.
    std::shared_ptr<const Survey> m_lastSurvey;
    bool m_awaitsTrials = false;
    RuleChoices m_choices;
    /// Checks have a runtime of their own, so that a long one never holds a rewrite up.
    Runtime m_runtime;
    Jobs m_jobs;
    JobLane m_opening{m_jobs};
    JobLane m_rewriting{m_jobs};
    JobLane m_matching{m_jobs};
    JobLane m_trying{m_jobs, JobLane::Order::Background};
};

} // namespace graft
