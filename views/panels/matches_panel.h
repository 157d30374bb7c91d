#pragma once

#include "views/panels/matches_model.h"
#include "views/scene/overlay.h"

#include <QWidget>

#include <unordered_map>

class QCheckBox;
class QLabel;
class QPushButton;
class QTreeView;

namespace graft {

class Canvas;

/// Lists the rules that match, and previews the match that is chosen.
class MatchesPanel : public QWidget {
    Q_OBJECT

public:
    MatchesPanel();

    /// In another survey of the same model, what was chosen stays so.
    void setSurvey(std::shared_ptr<const Survey> survey, const RuleChoices& choices);
    const MatchesModel& model() const { return *m_model; }
    MatchesModel::Entry chosen() const;
    void choose(const Site& site);
    void setCanApply(bool canApply);

    /// What the chosen match would leave, and at what price.
    void showPreview(std::shared_ptr<const Scene> scene, Marks marks, const Price& price);
    void showPreviewMessage(const QString& message);

Q_SIGNALS:
    void choiceChanged();
    void applyMatchRequested();
    void applyRuleRequested();
    void skipToggled(const graft::Rule* rule);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QWidget* makeDetails();
    void showDetails();
    void showHint();
    void toggleOpen(const QModelIndex& index);

    MatchesModel* m_model;
    QTreeView* m_list;
    QLabel* m_hint;
    QCheckBox* m_listsAll;
    QWidget* m_details = nullptr;
    QLabel* m_title;
    QLabel* m_text;
    QLabel* m_runtime;
    Canvas* m_preview;
    QPushButton* m_applyMatch;
    QPushButton* m_applyRule;
    /// Rules that have been opened or closed stay so from step to step.
    std::unordered_map<const Rule*, bool> m_expanded;
    bool m_canApply = false;
    bool m_isRefilling = false;
};

} // namespace graft
