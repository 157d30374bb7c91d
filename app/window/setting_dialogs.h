#pragma once

#include "app/window/checks.h"
#include "app/window/file_commands.h"

/// The dialogs that ask for options. Each opens at once, and acts when it is accepted.
namespace graft {

void askToQuantize(QWidget& window, Document& document, FileCommands& files);
void askForFakeQuantSettings(QWidget& window, Document& document);
void askForPictureFormat(QWidget& window, Document& document);

} // namespace graft
