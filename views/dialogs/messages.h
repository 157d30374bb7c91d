#pragma once

#include <QMessageBox>

namespace graft {

/// A message box that deletes itself, ready to open. Its text is never taken for HTML.
inline QMessageBox* makeMessage(QWidget& parent, QMessageBox::Icon icon, const QString& text,
                                const QString& details = {})
{
    // Qt's own icons look out of place, so only a warning has one.
    auto* box = new QMessageBox(icon == QMessageBox::Warning ? icon : QMessageBox::NoIcon, "Graft", {},
                                QMessageBox::NoButton, &parent);
    // Only the main text can be held to plain text, so the details go there too.
    box->setTextFormat(Qt::PlainText);
    const QString whole = details.isEmpty() ? text : text + "\n\n" + details;
    // A list of hundreds of ops would push the buttons off the screen.
    constexpr qsizetype longest = 900;
    box->setText(whole.size() > longest ? whole.left(longest) + "…" : whole);
    if (whole.size() > longest)
        box->setDetailedText(whole);
    box->setAttribute(Qt::WA_DeleteOnClose);
    return box;
}

} // namespace graft
