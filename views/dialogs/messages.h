#pragma once

#include <QMessageBox>

namespace graft {

struct Answer {
    QMessageBox::StandardButton button;
    /// Empty for the button's usual text.
    QString text;
    std::function<void()> then;
};

/// Opens a message box that deletes itself. Its text is never taken for HTML. The first answer is the default.
QMessageBox* showMessage(QWidget& parent, QMessageBox::Icon icon, const QString& text, const QString& details = {},
                         const std::vector<Answer>& answers = {});

} // namespace graft
