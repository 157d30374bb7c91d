// What the window's actions do in the workspace that is in front, and when they make sense.
#include "app/window/setting_dialogs.h"
#include "app/window/workspace.h"
#include "core/io/format.h"
#include "views/dialogs/messages.h"
#include "views/scene/text.h"

#include <QAction>
#include <QActionGroup>
#include <QMenu>

namespace graft {

void Workspace::bindFileActions()
{
    on(m_actions.exportModel, [this] { m_files.chooseAndExportModel(); });
    on(m_actions.exportReport, [this] { m_handover.exportReport(); });
    for (qsizetype index = 0; index < m_actions.exportPictures.size(); ++index) {
        const auto scope = static_cast<PictureScope>(index);
        on(m_actions.exportPictures[index], [this, scope] { m_handover.exportPicture(scope, frontCanvas()); });
        on(m_actions.copyPictures[index], [this, scope] { m_handover.copyPicture(scope, frontCanvas()); });
    }
    on(m_actions.compare, [this] {
        m_files.chooseModel(tr("Compare with a File"), [this](const QString& path) { m_diff.compareWithFile(path); });
    });
    on(m_actions.openRecipe, [this] { m_files.chooseAndReplayRecipe(); });
    on(m_actions.saveRecipe, [this] { m_files.chooseAndSaveRecipe(); });
}

void Workspace::bindStepActions()
{
    on(m_actions.convert, [this] { m_document.apply({"convert"}); });
    on(m_actions.optimizeAndConvert, [this] { m_document.optimizeAndConvert(); });
    on(m_actions.quantize, [this] { askToQuantize(m_window, m_document, m_files); });
    on(m_actions.undo, [this] { m_document.undo(); });
    on(m_actions.redo, [this] { m_document.goTo(m_document.currentIndex() + 1); });
    on(m_actions.takeOut, [this] { m_document.takeOut(m_document.currentIndex()); });
    on(m_actions.fakeQuantSettings, [this] { askForFakeQuantSettings(m_window, m_document); });
    for (const auto& [action, offset] : {std::pair(m_actions.nextMatch, 1), std::pair(m_actions.previousMatch, -1)}) {
        on(action, [this, by = offset] {
            m_matches.chooseMatch(by);
            showList(m_views.matches);
        });
    }
    on(m_actions.applyMatch, [this] { m_matches.applyChosenMatch(); });
    on(m_actions.applyRule, [this] { m_matches.applyChosenRule(); });
    on(m_actions.applyNext, [this] { m_matches.applyNextMatch(); });
    on(m_actions.optimize, [this] { m_document.apply(commands::applyRules({}, m_document.choices())); });
    connect(m_actions.selectionMenu, &QMenu::aboutToShow, m_bindings.get(),
            [this] { m_matches.addOffersTo(*m_actions.selectionMenu); });
}

void Workspace::bindCheckActions()
{
    on(m_actions.checkModel, [this] {
        m_checks.checkModel([this, source = inputsText(), step = m_document.currentIndex()](const ModelCheck& found) {
            showMessage(m_window,
                        found.verdict.status == Verdict::Status::Passed ? QMessageBox::Information
                                                                        : QMessageBox::Warning,
                        tr("Whole model: %1.").arg(shown(verdictText(found.verdict))),
                        (QStringList{tr("Step %1 against the original, on %2.").arg(step).arg(source) +
                                     afterSpaces(found.caveats)} +
                         allShown(messagesOf(found.warnings)))
                            .join("\n\n"));
        });
    });
    on(m_actions.measureLatency, [this] { m_reports.timeAgainstOriginal(); });
    const auto useData = [this](const QString& path) { m_checks.useData(path); };
    on(m_actions.dataFile, [this, useData] { m_files.chooseData(m_window, false, useData); });
    on(m_actions.dataFolder, [this, useData] { m_files.chooseData(m_window, true, useData); });
    on(m_actions.randomData, [this] { m_checks.useData({}); });
    on(m_actions.sampleFormat, [this] { askForSampleFormat(m_window, m_document); });
    connect(m_actions.targets, &QActionGroup::triggered, m_bindings.get(), [this](const QAction* action) {
        RuleChoices choices = m_document.choices();
        choices.target = action->data().toString().toStdString();
        m_document.setChoices(choices);
        m_reports.open("Problems");
    });
}

void Workspace::bindViewActions()
{
    on(m_actions.edits.showValues, [this] { m_reports.open("Values"); });
    for (int tab = 0; const QAction* action : m_actions.reports)
        on(action, [this, index = tab++] { m_reports.open(index); });
    on(m_actions.find, [this] {
        setDiffShown(false);
        showList(m_views.search);
        m_views.search->open();
    });
    on(m_actions.showDiff, [this](bool isChecked) { setDiffShown(isChecked); });
    on(m_actions.nextChange, [this] { m_views.changes->goToChange(1); });
    on(m_actions.previousChange, [this] { m_views.changes->goToChange(-1); });
    on(m_actions.whereValuesPart, [this] {
        setDiffShown(true);
        m_diff.goToWhereValuesPart();
    });
    on(m_actions.zoomIn, [this] { frontCanvas().zoomBy(Canvas::zoomStep); });
    on(m_actions.zoomOut, [this] { frontCanvas().zoomBy(1 / Canvas::zoomStep); });
    on(m_actions.actualSize, [this] { frontCanvas().zoomBy(1 / frontCanvas().camera().zoom); });
    on(m_actions.fit, [this] { frontCanvas().fit(Canvas::Motion::Glide); });
    on(m_actions.redraw, [this] {
        m_document.findMatches();
        m_checks.retry();
        m_accuracies.retry();
        m_graph.redraw();
        m_diff.redraw();
    });
}

void Workspace::refreshActions()
{
    if (!m_bindings)
        return;
    const bool isOpen = m_document.isOpen();
    const bool canApply = m_document.canApply();
    const MatchesModel::Entry chosen = m_views.matches->chosen();
    const auto enable = [](bool isEnabled, const QList<QAction*>& actions) {
        for (QAction* action : actions)
            action->setEnabled(isEnabled);
    };
    enable(isOpen,
           {m_actions.exportModel, m_actions.find, m_actions.redraw, m_actions.measureLatency, m_actions.dataFile,
            m_actions.dataFolder, m_actions.sampleFormat, m_actions.compare, m_actions.fakeQuantSettings});
    enable(isOpen, m_actions.reports + m_actions.targets->actions());
    enable(m_document.canEdit(),
           {m_actions.openRecipe, m_actions.convert, m_actions.optimizeAndConvert, m_actions.quantize});
    const int current = m_document.currentIndex();
    for (const auto& [action, verb, step] :
         {std::tuple(m_actions.undo, tr("&Undo"), current), std::tuple(m_actions.redo, tr("&Redo"), current + 1)}) {
        action->setEnabled(step > 0 && step < m_document.stepCount());
        action->setText(action->isEnabled() ? verb + ' ' + shown(m_document.step(step)->title).replace('&', "&&")
                                            : verb);
    }
    if (m_document.canPutBack()) {
        m_actions.undo->setEnabled(true);
        m_actions.undo->setText(tr("&Undo Taking the Step Out"));
    }
    const bool converts = isOpen && formatOf(m_document.model()).conversion;
    m_actions.convert->setVisible(converts);
    m_actions.optimizeAndConvert->setVisible(converts);
    for (QAction* target : m_actions.targets->actions())
        target->setChecked(target->data().toString().toStdString() == m_document.choices().target);
    m_edits.refreshActions(!isDiffShown());
    m_surgery.refreshActions(!isDiffShown());
    m_folding.refreshActions(!isDiffShown());
    enable(current > 0, {m_actions.checkModel, m_actions.saveRecipe, m_actions.exportReport});
    enable(current > 0 && m_document.canEdit(), {m_actions.takeOut});
    enable(!m_document.choices().data.empty(), {m_actions.randomData});
    enable(frontCanvas().scene() != nullptr,
           {m_actions.zoomIn, m_actions.zoomOut, m_actions.actualSize, m_actions.fit});
    for (qsizetype index = 0; index < m_actions.exportPictures.size(); ++index)
        enable(m_handover.canPicture(static_cast<PictureScope>(index), frontCanvas()),
               {m_actions.exportPictures[index], m_actions.copyPictures[index]});
    enable(canApply && !m_document.survey()->findings.matches.empty(), {m_actions.nextMatch, m_actions.previousMatch});
    enable(m_matches.nextDefault() != nullptr, {m_actions.applyNext, m_actions.optimize});
    enable(canApply && chosen.match, {m_actions.applyMatch});
    enable(canApply && chosen.rule && m_views.matches->model().matchCount(*chosen.rule) > 0, {m_actions.applyRule});
    enable(isOpen && (isDiffShown() || m_document.stepCount() > 1 || m_diff.hasOtherModel()),
           {m_actions.showDiff, m_actions.whereValuesPart});
    m_actions.showDiff->setChecked(isDiffShown());
    enable(isDiffShown(), {m_actions.nextChange, m_actions.previousChange});
}

} // namespace graft
