#pragma once

#include <QList>

class QAction;
class QActionGroup;
class QMainWindow;
class QMenu;
class QToolBar;
class QUndoStack;

namespace graft {

/// Every command of the window, with its place in the menus and the tool bar. The window connects them.
struct Actions {
    Actions(QMainWindow& window, QUndoStack& history);

    QAction* open;
    QMenu* recent;
    QAction* openSample;
    QAction* exportModel;
    QAction* exportPicture;
    QAction* quit;
    QAction* find;
    QAction* nextMatch;
    QAction* previousMatch;
    QAction* applyMatch;
    QAction* applyRule;
    QAction* applyNext;
    QAction* optimize;
    QAction* checkModel;
    QAction* measureLatency;
    QAction* dataFile;
    QAction* dataFolder;
    QAction* randomData;
    QAction* showDiff;
    QAction* nextChange;
    QAction* previousChange;
    QAction* zoomIn;
    QAction* zoomOut;
    QAction* actualSize;
    QAction* fit;
    QAction* redraw;
    /// In the order of `layout::LongEdges` and `ThemeChoice`.
    QActionGroup* longEdges;
    QActionGroup* themes;
    QMenu* panels;
    QAction* about;
    QToolBar* toolBar;
};

} // namespace graft
