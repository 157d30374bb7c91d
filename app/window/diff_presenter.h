#pragma once

#include "app/window/graph_presenter.h"
#include "views/canvas/diff_view.h"
#include "views/panels/change_list.h"

#include <optional>

namespace graft {

/// Feeds the diff with two points of the history. While it is shown, it follows the current step.
class DiffPresenter : public QObject {
    Q_OBJECT

public:
    struct Widgets {
        DiffView& view;
        ChangeList& list;
        Inspector& inspector;
        PagePresenter& pages;
    };

    DiffPresenter(Document& document, SceneSource& scenes, const GraphPresenter& graph, const Widgets& widgets);

    bool hasOtherModel() const { return m_other.has_value(); }
    /// Null until it is made.
    const std::shared_ptr<const Comparison>& comparison() const { return m_comparison; }

    void show(int from, int to);
    void showCurrentStep();
    /// Shows what leads from the current step to another model, which stays in the lists of steps.
    void compareWith(Model other, const QString& name);
    void compareWithFile(const QString& path);
    /// Runs both sides first, if that is not done.
    void goToWhereValuesPart();
    /// After a change of how graphs are drawn.
    void redraw();
    void hide();

Q_SIGNALS:
    /// There is another model to compare with, so the diff should be in sight.
    void needed();

private:
    void setComparison(std::shared_ptr<const Comparison> comparison);
    /// With an `anchor`, it is the same graph, folded another way.
    void draw(std::size_t graph, const std::optional<Target>& anchor = {}, bool reveals = true);
    void showChoice(bool reveals = true);
    void compareValues();
    void showDivergence();
    void toggle(const Target& target);
    void showCaller(const Location& caller);
    void inspect(const Target& target, bool isBefore);

    Document& m_document;
    SceneSource& m_scenes;
    const GraphPresenter& m_graph;
    Widgets m_widgets;
    bool m_isShown = false;
    std::optional<Model> m_other;
    QString m_otherName;
    std::shared_ptr<const Comparison> m_comparison;
    std::optional<std::size_t> m_drawnGraph;
    /// Of what is drawn.
    std::shared_ptr<const Structure> m_before;
    std::shared_ptr<const Structure> m_after;
    Folding m_folding;
    std::optional<Divergence> m_divergence;
    bool m_goesToDivergence = false;
    JobLane m_running{m_document.jobs()};
    JobLane m_reading{m_document.jobs()};
    JobLane m_comparing{m_document.jobs()};
};

} // namespace graft
