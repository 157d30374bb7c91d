#pragma once

#include <QList>
#include <QString>

class QAction;
class QMenuBar;
class QWidget;

namespace graft {

struct MenuEntry {
    QAction* action = nullptr;
    /// "View › Theme".
    QString menu;
    QString text;
};

/// Every item of every menu, as it would be if it were opened now.
QList<MenuEntry> entriesOf(const QMenuBar& menus);

/// Asks for some words, and triggers the item of the menus that has them.
void showCommandPalette(QWidget& window, const QMenuBar& menus);

} // namespace graft
