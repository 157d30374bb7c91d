#pragma once

#include "app/window/job_lane.h"
#include "core/recipe/recipe.h"
#include "views/matches_model.h"

#include <QUndoStack>

#include <filesystem>

namespace graft {

/// One point in the history: a snapshot, and how it came from the one before.
struct Step {
    QString title;
    Model model;
    ModelSize size;
    std::vector<Pass> passes;
    Command command;
    std::vector<std::string> notes;
    std::shared_ptr<const quantize::Report> report;
};

/// The open model and its history. Every change is made in the background, and arrives as a signal.
class Document : public QObject {
    Q_OBJECT

public:
    Document();
    ~Document() override;

    bool isOpen() const { return m_original != nullptr; }
    /// Empty for the sample.
    const QString& path() const { return m_path; }
    QString name() const;

    const Model& model() const { return m_current->model; }
    const Step& currentStep() const { return *m_current; }
    /// Step 0 is the model as it was opened.
    const std::shared_ptr<const Step>& step(int index) const;
    int stepCount() const { return m_history.count() + 1; }
    int currentIndex() const { return m_history.index(); }
    QUndoStack& history() { return m_history; }
    bool hasUnexportedSteps() const { return currentIndex() > 0 && m_current != m_exported; }

    /// The steps up to the current one.
    Recipe recipe() const;

    const RuleChoices& choices() const { return m_choices; }
    void setChoices(RuleChoices choices);

    /// What the rules find at the current step; null while they look.
    const std::shared_ptr<const Analysis>& analysis() const { return m_analysis; }
    bool canEdit() const { return isOpen() && !m_rewriting.isBusy() && !m_opening.isBusy(); }
    bool isExporting() const { return m_exporting.isBusy(); }
    bool canApply() const { return m_analysis && canEdit(); }
    std::vector<JobLane*> lanes() { return {&m_opening, &m_exporting, &m_rewriting, &m_matching}; }

    using Continuation = std::function<void()>;
    using Work = std::function<Applied(const Model&, const Workbench&)>;

    /// An empty path is the sample. If it fails, the open model stays. Here and below, `then` runs only on success.
    void open(const QString& path, Continuation then = {});
    void analyze();
    void apply(const Command& command, Continuation then = {});
    /// A step whose work is other than what its command does.
    void applyWork(const Command& command, Work work);
    void applyMatch(const FoundMatch& found);
    void applyRule(const Rule& rule);
    void applyDefaultRules();
    /// Puts another step in the place of the current one.
    void redoStep(const Command& command);
    /// Does the current step, a quantization, again with the ops of these results in float.
    void keepInFloat(const std::vector<std::string>& names);
    /// Adds a step for each of the recipe's, as far as they fit.
    void replay(const Recipe& recipe, Continuation then = {});
    void exportStep(const std::shared_ptr<const Step>& step, const QString& path);
    /// For the work of steps, on any thread.
    Runtime& runtime() { return m_runtime; }

Q_SIGNALS:
    /// Another model is open. `changed` follows.
    void opened();
    /// The current step is another.
    void changed();
    void stepAdded();
    void analysisChanged();
    void choicesChanged();
    void conversionRefused();
    void exported(const QString& path, const QStringList& warnings);
    void noticed(const QString& message);
    void failed(const QString& message);

private:
    class StepCommand;

    struct Outcome;

    /// Runs a job that adds steps after step `from`, in the place of any that are there.
    void addSteps(const QString& label, int from, std::function<void(Outcome&, Model, const Workbench&)> job,
                  Continuation then);
    void addStep(int from, const Command& command, Work work, Continuation then);
    void onStepChanged();

    QString m_path;
    std::shared_ptr<const Step> m_original;
    std::shared_ptr<const Step> m_current;
    std::shared_ptr<const Step> m_exported;
    std::shared_ptr<const Analysis> m_analysis;
    /// The latest analysis with these choices, of any step. The next one starts from it.
    std::shared_ptr<const Analysis> m_lastAnalysis;
    RuleChoices m_choices;
    QUndoStack m_history;
    bool m_isReplacing = false;
    /// Checks have a runtime of their own, so that a long one never holds a rewrite up.
    Runtime m_runtime;
    JobLane m_opening;
    JobLane m_exporting;
    JobLane m_rewriting;
    JobLane m_matching;
};

std::filesystem::path toPath(const QString& path);

} // namespace graft
