#pragma once

#include <QActionGroup>

#include <functional>

/// What the window keeps in its settings file.
namespace graft {

/// The list of recent files is nobody else's business.
void keepSettingsPrivate();

/// Keeps a menu's choice in the settings under one of `names`, and calls `apply` with its index, now and on change.
void bindChoice(QActionGroup* group, const char* key, const QStringList& names, const std::function<void(int)>& apply);

} // namespace graft
