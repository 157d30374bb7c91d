#pragma once

#include "app/window/graph_presenter.h"
#include "views/panels/inspector.h"
#include "views/scene/match_marks.h"

#include <optional>

class QMenu;

namespace graft {

class MatchesPanel;

/// Shows the matches in their panel, on the canvas and beside the selected op, and applies them.
class MatchPresenter : public QObject {
    Q_OBJECT

public:
    struct Widgets {
        MatchesPanel& panel;
        Canvas& canvas;
        Inspector& inspector;
    };

    MatchPresenter(Document& document, SceneSource& scenes, GraphPresenter& graph, const Widgets& widgets);

    /// The first match of the default set, or null.
    const FoundMatch* nextDefault() const;

    void chooseMatch(int offset);
    /// Then goes on to the next match of that rule.
    void applyChosenMatch();
    void applyChosenRule();
    void applyNextMatch();
    /// Puts the matches of the selected op at the top of its menu.
    void addOffersTo(QMenu& menu);

private:
    /// Where to go on in a rule's list once a step has come.
    struct Sequel {
        const Rule* rule = nullptr;
        int row = 0;
        int step = 0;
    };

    /// They take a look at every match, so they are kept while the group opens and closes.
    struct GroupOffers {
        std::shared_ptr<const Outline> outline;
        GroupId group = noGroup;
        const Rule* chosenRule = nullptr;
        std::vector<Inspector::Offer> offers;
    };

    void onSurveyChanged();
    void onChoiceChanged();
    void toggleSkip(const Rule* rule);
    void mark();
    void preview(const FoundMatch& found);
    std::vector<const FoundMatch*> matchesAtSelection() const;
    /// For the selected op, or for the selected group and its copies.
    std::vector<Inspector::Offer> offers();
    std::vector<Inspector::Offer> offersIn(const std::vector<const Group*>& groups, const QString& where);
    void showOffers();
    Command everywhere(const Rule& rule) const;
    void apply(const Site& site);

    Document& m_document;
    SceneSource& m_scenes;
    GraphPresenter& m_graph;
    Widgets m_widgets;
    std::optional<Sequel> m_sequel;
    std::optional<MatchMarker> m_marker;
    std::optional<GroupOffers> m_groupOffers;
    JobLane m_previewing{m_document.jobs()};
};

} // namespace graft
