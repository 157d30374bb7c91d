#pragma once

#include <QList>

class QAction;
class QActionGroup;
class QMainWindow;
class QMenu;
class QToolBar;

namespace graft {

/// Every command of the window, with its place in the menus and the tool bar. The window connects them.
struct Actions {
    explicit Actions(QMainWindow& window);

    /// Those that depend on the selection.
    struct Edits {
        QAction* rename;
        QAction* setShape;
        QAction* channelsLast;
        QAction* changeType;
        QAction* setAttribute;
        QAction* bypass;
        QAction* replaceConstant;
        QAction* keepInFloat;
        QAction* makeInput;
        QAction* makeOutput;
        QAction* addOutput;
        QAction* chooseEnds;
        QAction* renameKey;
        QAction* showValues;
        QAction* upstream;
        QAction* downstream;
    };

    struct Surgery {
        QAction* insert;
        QAction* replace;
        QAction* computeOutput;
        QAction* exportSelection;
        QAction* findSimilar;
        QAction* doEverywhere;
        QAction* join;
        QAction* metadata;
        QAction* signatures;
    };

    struct Folds {
        QAction* fold;
        QAction* levelMore;
        QAction* levelLess;
        QAction* foldAll;
        QAction* open;
        QAction* close;
        QAction* group;
        QAction* ungroup;
        QAction* opensUnfolded;
    };

    QAction* open;
    QMenu* recent;
    /// In the order of `sampleModels()`.
    QList<QAction*> samples;
    QMenu* compareWithTab;
    QAction* closeTab;
    QAction* nextTab;
    QAction* previousTab;
    QAction* exportModel;
    QAction* exportReport;
    /// Both in the order of `PictureScope`.
    QList<QAction*> exportPictures;
    QList<QAction*> copyPictures;
    QAction* compare;
    QAction* openRecipe;
    QAction* saveRecipe;
    QAction* quit;
    Folds folds;
    Edits edits;
    Surgery surgery;
    /// For the canvas and the inspector. It lists the edits that are possible when it opens.
    QMenu* selectionMenu;
    QAction* undo;
    QAction* redo;
    QAction* takeOut;
    QAction* find;
    QAction* nextMatch;
    QAction* previousMatch;
    QAction* applyMatch;
    QAction* applyRule;
    QAction* applyNext;
    QAction* optimize;
    QAction* runtime;
    QAction* fakeQuantSettings;
    QAction* convert;
    QAction* optimizeAndConvert;
    QAction* quantize;
    QAction* checkModel;
    /// The data of each is its target's name.
    QActionGroup* targets;
    QAction* measureLatency;
    QAction* dataFile;
    QAction* dataFolder;
    QAction* randomData;
    QAction* sampleFormat;
    /// In the order of `reportKinds()`.
    QList<QAction*> reports;
    QAction* showDiff;
    QAction* sideBySide;
    QAction* nextChange;
    QAction* previousChange;
    QAction* whereValuesPart;
    QAction* zoomIn;
    QAction* zoomOut;
    QAction* actualSize;
    QAction* fit;
    QAction* redraw;
    QAction* showNames;
    QAction* showAttributes;
    QAction* leftToRight;
    /// In the order of `layout::LongEdges` and `ThemeChoice`.
    QActionGroup* longEdges;
    QActionGroup* themes;
    QMenu* panels;
    QAction* palette;
    QAction* welcome;
    QAction* manual;
    QAction* keys;
    QAction* about;
    QToolBar* toolBar;

private:
    void addFileMenu(QMainWindow& window);
    void addEditMenu(QMainWindow& window);
    void addRewriteMenu(QMainWindow& window);
    void addCheckMenu(QMainWindow& window);
    void addViewMenu(QMainWindow& window);
    void addHelpMenu(QMainWindow& window);
    void addToolBar(QMainWindow& window);
};

} // namespace graft
