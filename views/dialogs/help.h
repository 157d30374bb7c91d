#pragma once

class QMenuBar;
class QWidget;

namespace graft {

/// The pages under docs/, which the program carries as resources.
void showManual(QWidget& window);
/// The shortcuts of the menus, and what the mouse and the other keys do.
void showKeys(QWidget& window, const QMenuBar& menus);

} // namespace graft
