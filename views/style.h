#pragma once

#include "views/scene/theme.h"

#include <QIcon>

class QLabel;
class QTreeView;

/// How the widgets look.
namespace graft {

enum class ThemeChoice : std::uint8_t { System, Light, Dark };

void applyTheme(ThemeChoice choice);
const Theme& currentTheme();

/// An icon from the resources that takes the theme's text colour.
QIcon themedIcon(const QString& name);

/// A label that never takes its text for HTML. `role` picks its look in the style sheet.
QLabel* plainLabel(const char* role, const QString& text = {});

/// The settings that all lists in the window share.
void styleList(QTreeView& list, const QString& accessibleName);

} // namespace graft
