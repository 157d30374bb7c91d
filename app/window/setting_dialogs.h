#pragma once

#include "app/window/checks.h"
#include "app/window/file_commands.h"

/// The dialogs that ask for options. Each opens at once, and acts when it is accepted.
class QComboBox;

namespace graft {

class FormDialog;

/// A choice among the types that an input or output can have.
QComboBox* addInterfaceType(FormDialog& form, const QString& label, DType current);

/// With a command, the dialog starts from that, and shows the question that it raised.
void askToQuantize(QWidget& window, Document& document, FileCommands& files, const std::optional<Command>& tried = {},
                   const QString& question = {});
/// `use` gets the release, or nothing for the newest.
void askForRuntime(QWidget& window, const std::string& current, const std::function<void(const std::string&)>& use);
void askForFakeQuantSettings(QWidget& window, Document& document);
void askForSampleFormat(QWidget& window, Document& document, const QString& question = {},
                        const Document::Continuation& then = {});

} // namespace graft
