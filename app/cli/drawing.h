#pragma once

#include "app/cli/commands.h"
#include "core/session/export.h"

#include <QGuiApplication>

#include <memory>

namespace graft::cli {

/// Fonts need a GUI application. This one needs no display.
std::unique_ptr<QGuiApplication> offscreenApplication();

/// Adds the `--report` to the files of an export, if there is one.
void addReportFile(Export& made, const Arguments& arguments);

} // namespace graft::cli
