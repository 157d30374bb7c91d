#pragma once

#include "app/window/job_lane.h"
#include "core/runtime/runtime.h"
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
    /// Step 0 is the model as it was opened.
    const std::shared_ptr<const Step>& step(int index) const;
    int stepCount() const { return m_history.count() + 1; }
    int currentIndex() const { return m_history.index(); }
    QUndoStack& history() { return m_history; }
    bool hasUnexportedSteps() const { return currentIndex() > 0 && m_current != m_exported; }

    /// What the rules find at the current step; null while they look.
    const std::shared_ptr<const Analysis>& analysis() const { return m_analysis; }
    bool canApply() const { return m_analysis && !m_rewriting.isBusy() && !m_opening.isBusy(); }
    std::vector<JobLane*> lanes() { return {&m_opening, &m_exporting, &m_rewriting, &m_matching}; }

    /// If it fails, the open model stays.
    void open(const QString& path);
    void openSample();
    void analyze();
    void applyMatch(const FoundMatch& found);
    void applyRule(const Rule& rule);
    void applyDefaultRules();
    void exportStep(const std::shared_ptr<const Step>& step, const QString& path);
    /// For folding constants, on any thread.
    Evaluator evaluator() { return m_folding.evaluator(); }

Q_SIGNALS:
    /// Another model is open. `changed` follows.
    void opened();
    /// The current step is another.
    void changed();
    void stepAdded();
    void analysisChanged();
    void exported(const QString& path, const QStringList& warnings);
    void noticed(const QString& message);
    void failed(const QString& message);

private:
    class StepCommand;

    void load(const QString& path, std::function<Model()> read);
    void rewrite(const QString& title, std::function<Rewrite(const Model&, RewriteOptions)> work);
    void onStepChanged();

    QString m_path;
    std::shared_ptr<const Step> m_original;
    std::shared_ptr<const Step> m_current;
    std::shared_ptr<const Step> m_exported;
    std::shared_ptr<const Analysis> m_analysis;
    QUndoStack m_history;
    bool m_isReplacing = false;
    /// Checks have a runtime of their own, so that a long one never holds a rewrite up.
    Runtime m_folding;
    JobLane m_opening;
    JobLane m_exporting;
    JobLane m_rewriting;
    JobLane m_matching;
};

std::filesystem::path toPath(const QString& path);

} // namespace graft
