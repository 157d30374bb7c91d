#pragma once

#include <QActionGroup>

#include <filesystem>
#include <functional>
#include <string>

/// What the window keeps in its settings file.
namespace graft {

/// The list of recent files is nobody else's business.
void keepSettingsPrivate();

/// Keeps a menu's choice in the settings under one of `names`, and calls `apply` with its index, now and on change.
void bindChoice(QActionGroup* group, const char* key, const QStringList& names, const std::function<void(int)>& apply);
/// Likewise, for a menu item with a tick.
void bindFlag(QAction* action, const char* key, const std::function<void()>& apply);

QStringList recentFiles();
void rememberFile(const std::filesystem::path& file);
void forgetRecentFiles();

/// The oldest release of the runtime that models are for; empty for the newest.
std::string chosenRuntime();
void setChosenRuntime(const std::string& release);

/// Where the samples of this release are written when they are opened.
std::filesystem::path samplesFolder();

/// The index of the name that is stored under a key; 0 if there is none.
int storedChoice(const char* key, const QStringList& names);

} // namespace graft
