#pragma once

#include "app/window/checks.h"
#include "app/window/file_commands.h"

/// The dialogs that ask for options. Each opens at once, and acts when it is accepted.
class QComboBox;

namespace graft {

class FormDialog;

/// A choice among the types that an input or output can have.
QComboBox* addEndType(FormDialog& form, const QString& label, DType current);

void askToQuantize(QWidget& window, Document& document, FileCommands& files);
void askForFakeQuantSettings(QWidget& window, Document& document);
void askForPictureFormat(QWidget& window, Document& document);

} // namespace graft
