#include "app/window/actions.h"

#include "core/formats/tflite/targets/target.h"
#include "resources/sample.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QActionGroup>
#include <QMainWindow>
#include <QMenuBar>
#include <QToolBar>
#include <QToolButton>

namespace graft {
namespace {

QString tr(const char* text)
{
    return QMainWindow::tr(text);
}

QAction* add(QMenu* menu, const char* name, const QString& text, const QList<QKeySequence>& shortcuts = {})
{
    QAction* action = menu->addAction(text);
    action->setObjectName(name);
    action->setShortcuts(shortcuts);
    return action;
}

QList<QKeySequence> keysOf(const QString& sequences)
{
    return QKeySequence::listFromString(sequences);
}

QAction* addFlag(QMenu* menu, const char* name, const QString& text, const QList<QKeySequence>& shortcuts = {})
{
    QAction* action = add(menu, name, text, shortcuts);
    action->setCheckable(true);
    return action;
}

QList<QAction*> addPictureScopes(QMenu* menu, const QString& name)
{
    QList<QAction*> actions;
    for (const auto& [scope, text] :
         {std::pair("", "The &Whole Graph"), std::pair("OfView", "The &View"),
          std::pair("OfSelection", "The &Selection"), std::pair("OfChange", "&Both Sides of the Change")})
        actions.append(add(menu, qPrintable(name + scope), tr(text)));
    return actions;
}

QActionGroup* addChoices(QMenu* menu, const QStringList& texts)
{
    auto* group = new QActionGroup(menu);
    for (const QString& text : texts)
        group->addAction(menu->addAction(text))->setCheckable(true);
    return group;
}

void addTool(QToolBar* bar, QAction* action, const char* icon, const QString& tip, const QString& caption = {})
{
    action->setIcon(themedIcon(icon));
    action->setIconVisibleInMenu(false);
    action->setIconText(caption);
    action->setToolTip(QString("%1 (%2)").arg(tip, action->shortcut().toString(QKeySequence::NativeText)));
    bar->addAction(action);
    if (!caption.isEmpty())
        qobject_cast<QToolButton*>(bar->widgetForAction(action))->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
}

Actions::Edits addEdits(QMenu* menu)
{
    Actions::Edits edits{};
    edits.rename = add(menu, "rename", tr("Re&name…"), keysOf("F2"));
    edits.setShape = add(menu, "setShape", tr("Set &Shape…"));
    edits.channelsLast = add(menu, "channelsLast", tr("Make Channels &Last"));
    edits.changeType = add(menu, "changeType", tr("Change &Type…"));
    edits.setAttribute = add(menu, "setAttribute", tr("Change an &Attribute…"));
    edits.bypass = add(menu, "bypass", tr("&Bypass the Selection"), keysOf("Del"));
    edits.replaceConstant = add(menu, "replaceConstant", tr("Replace the &Constant from .npy…"));
    edits.keepInFloat = add(menu, "keepInFloat", tr("&Keep This Op in Float"));
    menu->addSeparator();
    edits.makeInput = add(menu, "makeInput", tr("Make It the &Input"));
    edits.makeOutput = add(menu, "makeOutput", tr("Make It the &Output"));
    edits.addOutput = add(menu, "addOutput", tr("Add It as an Out&put"));
    edits.chooseEnds = add(menu, "chooseEnds", tr("C&hoose Inputs and Outputs…"));
    edits.renameKey = add(menu, "renameKey", tr("Rename a Si&gnature or a Key…"));
    menu->addSeparator();
    edits.showValues = add(menu, "showValues", tr("Show &Values"));
    edits.upstream = add(menu, "upstream", tr("Show Upstrea&m"), keysOf("Ctrl+["));
    edits.downstream = add(menu, "downstream", tr("Show &Downstream"), keysOf("Ctrl+]"));
    return edits;
}

Actions::Surgery addSurgery(QMenu* menu)
{
    Actions::Surgery surgery{};
    surgery.insert = add(menu, "insert", tr("Ins&ert Ops…"), keysOf("Ctrl+I; Ins"));
    surgery.replace = add(menu, "replace", tr("&Replace With…"), keysOf("Ctrl+H"));
    surgery.computeOutput = add(menu, "computeOutput", tr("Compute an Output &from It…"));
    surgery.exportSelection = add(menu, "exportSelection", tr("E&xport the Selection…"));
    surgery.findSimilar = add(menu, "findSimilar", tr("Find Similar"), keysOf("Ctrl+Alt+F"));
    menu->addSeparator();
    surgery.doEverywhere = add(menu, "doEverywhere", tr("&Do This Everywhere"));
    menu->addSeparator();
    surgery.join = add(menu, "join", tr("&Join with a File…"));
    surgery.metadata = add(menu, "metadata", tr("&Labels and Normalization…"));
    surgery.signatures = add(menu, "signatures", tr("Choose &Signatures…"));
    return surgery;
}

Actions::Folds addFolds(QMenu* menu)
{
    Actions::Folds folds{};
    folds.fold = addFlag(menu, "fold", tr("&Fold into Groups"), keysOf("Ctrl+Shift+F"));
    folds.levelMore = add(menu, "levelMore", tr("A Level &More"), keysOf("Alt+Down"));
    folds.levelLess = add(menu, "levelLess", tr("A Level &Less"), keysOf("Alt+Up"));
    folds.foldAll = add(menu, "foldAll", tr("Close &All"), keysOf("Alt+Home"));
    menu->addSeparator();
    folds.open = add(menu, "openGroup", tr("&Open It in Place"), keysOf("Alt+Right"));
    folds.close = add(menu, "closeGroup", tr("&Close the Frame"), keysOf("Backspace; Alt+Left"));
    folds.group = add(menu, "group", tr("&Group the Selection…"), keysOf("Ctrl+G"));
    folds.ungroup = add(menu, "ungroup", tr("&Ungroup"), keysOf("Ctrl+Shift+G"));
    menu->addSeparator();
    folds.opensUnfolded = addFlag(menu, "opensUnfolded", tr("Open Large Models U&nfolded"));
    return folds;
}

QMenu* menuOfEnabled(QWidget& parent, const QList<QAction*>& actions)
{
    auto* menu = new QMenu(&parent);
    menu->setObjectName("selectionMenu");
    QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, actions] {
        menu->clear();
        for (QAction* action : actions) {
            if (action->isEnabled())
                menu->addAction(action);
        }
    });
    return menu;
}

} // namespace

Actions::Actions(QMainWindow& window)
{
    addFileMenu(window);
    addEditMenu(window);
    addRewriteMenu(window);
    addCheckMenu(window);
    addViewMenu(window);
    addHelpMenu(window);
    addToolBar(window);
}

void Actions::addFileMenu(QMainWindow& window)
{
    QMenu* file = window.menuBar()->addMenu(tr("&File"));
    open = add(file, "open", tr("&Open…"), {QKeySequence::Open});
    recent = file->addMenu(tr("Open &Recent"));
    recent->setObjectName("recent");
    QMenu* sampleMenu = file->addMenu(tr("Open &Sample"));
    for (const SampleModel& sample : sampleModels())
        samples.append(add(sampleMenu, sample.fileName.empty() ? "openSample" : "openStory", shown(sample.title)));
    file->addSeparator();
    compareWithTab = file->addMenu(tr("Compare with a &Tab"));
    compareWithTab->setObjectName("compareWithTab");
    compare = add(file, "compare", tr("&Compare with a File…"));
    file->addSeparator();
    openRecipe = add(file, "openRecipe", tr("Replay a Rec&ipe…"));
    saveRecipe = add(file, "saveRecipe", tr("S&ave the Steps as a Recipe…"));
    file->addSeparator();
    exportModel = add(file, "exportModel", tr("&Export Model…"), keysOf("Ctrl+S; Ctrl+E"));
    exportReport = add(file, "exportReport", tr("E&xport a Report…"), keysOf("Ctrl+Shift+R"));
    exportPictures = addPictureScopes(file->addMenu(tr("Export &Picture")), "exportPicture");
    exportPictures.front()->setShortcuts(keysOf("Ctrl+Shift+E"));
    file->addSeparator();
    closeTab = add(file, "closeTab", tr("C&lose Tab"), keysOf("Ctrl+W"));
    quit = add(file, "quit", tr("&Quit"), keysOf("Ctrl+Q"));
}

void Actions::addEditMenu(QMainWindow& window)
{

    QMenu* edit = window.menuBar()->addMenu(tr("&Edit"));
    undo = add(edit, "undo", tr("&Undo"), {QKeySequence::Undo});
    redo = add(edit, "redo", tr("&Redo"), keysOf("Ctrl+Shift+Z; Ctrl+Y"));
    takeOut = add(edit, "takeOut", tr("Tak&e the Current Step Out"));
    edit->addSeparator();
    copyPictures = addPictureScopes(edit->addMenu(tr("Cop&y Picture")), "copyPicture");
    copyPictures[1]->setShortcuts(keysOf("Ctrl+Shift+C"));
    find = add(edit, "find", tr("&Find…"), {QKeySequence::Find});
    edit->addSeparator();
    const qsizetype firstEdit = edit->actions().size();
    edits = addEdits(edit);
    const QList<QAction*> editActions = edit->actions().mid(firstEdit);
    surgery = addSurgery(window.menuBar()->addMenu(tr("&Surgery")));
    folds = addFolds(window.menuBar()->addMenu(tr("&Groups")));
    selectionMenu = menuOfEnabled(window, QList{folds.open, folds.close, folds.group, folds.ungroup, surgery.insert,
                                                surgery.replace, surgery.computeOutput, surgery.exportSelection,
                                                surgery.findSimilar} +
                                              editActions);
}

void Actions::addRewriteMenu(QMainWindow& window)
{
    QMenu* rewrite = window.menuBar()->addMenu(tr("&Rewrite"));
    nextMatch = add(rewrite, "nextMatch", tr("&Next Match"), keysOf("F8"));
    previousMatch = add(rewrite, "previousMatch", tr("&Previous Match"), keysOf("Shift+F8"));
    rewrite->addSeparator();
    applyMatch = add(rewrite, "applyMatch", tr("&Apply Chosen Match"), keysOf("Ctrl+Return"));
    applyRule = add(rewrite, "applyRule", tr("Apply Its Rule &Everywhere"), keysOf("Ctrl+Shift+Return"));
    applyNext = add(rewrite, "applyNext", tr("Apply Ne&xt Match"), keysOf("F10"));
    optimize = add(rewrite, "optimize", tr("&Optimize with the Default Rules"), keysOf("Ctrl+R"));
    rewrite->addSeparator();
    convert = add(rewrite, "convert", tr("Convert to &TFLite"), keysOf("Ctrl+T"));
    optimizeAndConvert = add(rewrite, "optimizeAndConvert", tr("Optimize and Con&vert"), keysOf("Ctrl+Shift+T"));
    quantize = add(rewrite, "quantize", tr("&Quantize…"), keysOf("Ctrl+U"));
    rewrite->addSeparator();
    runtime = add(rewrite, "runtime", tr("Oldest &Runtime…"));
    fakeQuantSettings = add(rewrite, "fakeQuantSettings", tr("&FakeQuant Settings…"));
}

void Actions::addCheckMenu(QMainWindow& window)
{
    QMenu* check = window.menuBar()->addMenu(tr("&Check"));
    checkModel = add(check, "checkModel", tr("Check the &Whole Model"), keysOf("Ctrl+K"));
    measureLatency = add(check, "measureLatency", tr("Measure &Latency"), keysOf("Ctrl+L"));
    targets = addChoices(check->addMenu(tr("&Target")), {tr("&None")});
    for (const targets::Target* target : targets::all()) {
        QAction* action =
            targets->addAction(qobject_cast<QMenu*>(targets->parent())->addAction("&" + shown(target->name)));
        action->setCheckable(true);
        action->setData(shown(target->name));
    }
    targets->setObjectName("targets");
    check->addSeparator();
    dataFile = add(check, "dataFile", tr("Use Inputs from a &File…"));
    dataFolder = add(check, "dataFolder", tr("Use Inputs from a F&older…"));
    randomData = add(check, "randomData", tr("Use &Random Inputs"));
    sampleFormat = add(check, "sampleFormat", tr("&Sample Format…"));
}

void Actions::addViewMenu(QMainWindow& window)
{
    QMenu* view = window.menuBar()->addMenu(tr("&View"));
    showDiff = addFlag(view, "showDiff", tr("&Diff"), keysOf("Ctrl+D"));
    sideBySide = addFlag(view, "sideBySide", tr("Diff &Side by Side"), keysOf("Ctrl+Shift+D"));
    nextChange = add(view, "nextChange", tr("&Next Change"), keysOf("F7"));
    previousChange = add(view, "previousChange", tr("&Previous Change"), keysOf("Shift+F7"));
    whereValuesPart = add(view, "whereValuesPart", tr("Where Values Part"), keysOf("F9"));
    view->addSeparator();
    // Ctrl+9 fits the graph.
    const auto keys = keysOf("Ctrl+1; Ctrl+2; Ctrl+3; Ctrl+4; Ctrl+5; Ctrl+6; Ctrl+7; Ctrl+8; Ctrl+Shift+U");
    for (const ReportKind& kind : reportKinds())
        reports.append(add(view, kind.actionName, tr(kind.menuText), keys.mid(reports.size(), 1)));
    view->addSeparator();
    zoomIn = add(view, "zoomIn", tr("Zoom &In"), keysOf("Ctrl++; Ctrl+="));
    zoomOut = add(view, "zoomOut", tr("Zoom &Out"), {QKeySequence::ZoomOut});
    actualSize = add(view, "actualSize", tr("&Actual Size"), keysOf("Ctrl+0"));
    fit = add(view, "fit", tr("&Fit Whole Graph"), keysOf("Ctrl+9"));
    redraw = add(view, "redraw", tr("&Refresh"), keysOf("F5"));
    view->addSeparator();
    QMenu* boxes = view->addMenu(tr("Bo&xes"));
    showNames = addFlag(boxes, "showNames", tr("Show &Names"), keysOf("Ctrl+Shift+N"));
    showAttributes = addFlag(boxes, "showAttributes", tr("Show &Attributes"), keysOf("Ctrl+Shift+A"));
    leftToRight = addFlag(view, "leftToRight", tr("Left to Ri&ght"), keysOf("Ctrl+Shift+L"));
    longEdges =
        addChoices(view->addMenu(tr("&Long Edges")), {tr("&Automatic"), tr("&Draw All Edges"), tr("Show as &Stubs")});
    themes = addChoices(view->addMenu(tr("&Theme")), {tr("&System"), tr("&Light"), tr("&Dark")});
    longEdges->setObjectName("longEdges");
    themes->setObjectName("themes");
    panels = view->addMenu(tr("Pan&els"));

    nextTab = add(view, "nextTab", tr("Next Tab"), keysOf("Ctrl+Tab; Ctrl+PgDown"));
    previousTab = add(view, "previousTab", tr("Previous Tab"), keysOf("Ctrl+Shift+Tab; Ctrl+PgUp"));
}

void Actions::addHelpMenu(QMainWindow& window)
{
    QMenu* help = window.menuBar()->addMenu(tr("&Help"));
    palette = add(help, "palette", tr("Find a &Command…"), keysOf("Ctrl+Shift+P; Ctrl+P"));
    welcome = add(help, "welcome", tr("&Welcome Page"), keysOf("Ctrl+N"));
    manual = add(help, "manual", tr("&Manual"), keysOf("F1"));
    keys = add(help, "keys", tr("&Keys"), keysOf("Ctrl+/"));
    help->addSeparator();
    about = add(help, "about", tr("&About Graft"));
}

void Actions::addToolBar(QMainWindow& window)
{

    toolBar = window.addToolBar(tr("Tool Bar"));
    toolBar->setObjectName("toolBar");
    toolBar->setMovable(false);
    toolBar->setIconSize({18, 18});
    addTool(toolBar, open, "open", tr("Open a model"), tr("Open"));
    addTool(toolBar, exportModel, "export", tr("Export the model at the current step"), tr("Export"));
    toolBar->addSeparator();
    addTool(toolBar, undo, "undo", tr("Undo"));
    addTool(toolBar, redo, "redo", tr("Redo"));
    toolBar->addSeparator();
    addTool(toolBar, applyNext, "step", tr("Apply the next match of the default rules"), tr("Apply Next"));
    addTool(toolBar, optimize, "optimize", tr("Apply the default rules everywhere"), tr("Optimize"));
    addTool(toolBar, optimizeAndConvert, "convert", tr("Optimize, convert to TFLite, and optimize again"),
            tr("Convert"));
    addTool(toolBar, quantize, "quantize", tr("Store the model in fewer bits"), tr("Quantize"));
    toolBar->addSeparator();
    addTool(toolBar, folds.fold, "fold", tr("Fold the graph into groups"), tr("Fold"));
    addTool(toolBar, showDiff, "diff", tr("Show before and after"), tr("Diff"));
    addTool(toolBar, window.findChild<QAction*>("costsReport"), "costs",
            tr("Show what each op costs, and the other reports"), tr("Costs"));
    addTool(toolBar, find, "search", tr("Find an op or a tensor"), tr("Find"));
}

} // namespace graft
