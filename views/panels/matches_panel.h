#pragma once

#include "views/panels/matches_model.h"
#include "views/scene/overlay.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTreeView;

namespace graft {

class Canvas;

/// Lists the rules and their matches, and previews the one that is chosen.
class MatchesPanel : public QWidget {
    Q_OBJECT

public:
    MatchesPanel();

    void setAnalysis(std::shared_ptr<const Analysis> analysis);
    MatchesModel::Entry chosen() const;
    void choose(const Site& site);
    void setCanApply(bool canApply);
    /// What the chosen match would leave, and what that gains.
    void showPreview(std::shared_ptr<const Scene> scene, Marks marks, const QString& gain);
    void showPreviewMessage(const QString& message);

Q_SIGNALS:
    void choiceChanged();
    void applyMatchRequested();
    void applyRuleRequested();

private:
    QWidget* makeDetails();
    void showDetails();

    MatchesModel* m_model;
    QTreeView* m_list;
    QWidget* m_details = nullptr;
    QLabel* m_title;
    QLabel* m_text;
    Canvas* m_preview;
    QPushButton* m_applyMatch;
    QPushButton* m_applyRule;
    /// Rules that the user has opened or closed stay so from step to step.
    std::unordered_map<const Rule*, bool> m_expanded;
    bool m_canApply = false;
};

} // namespace graft
