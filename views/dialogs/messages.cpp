#include "views/dialogs/messages.h"

#include <QPushButton>

namespace graft {

QMessageBox* showMessage(QWidget& parent, QMessageBox::Icon icon, const QString& text, const QString& details,
                         const std::vector<Answer>& answers)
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
    for (const Answer& answer : answers) {
        QPushButton* button = box->addButton(answer.button);
        button->setText(answer.text.isEmpty() ? button->text() : answer.text);
        box->setDefaultButton(answers.front().button);
    }
    // Queued, since what follows may open a dialog of its own, which must not come up under this one.
    QObject::connect(
        box, &QDialog::finished, &parent,
        [answers](int chosen) {
            const auto answer = std::ranges::find(answers, chosen, &Answer::button);
            if (answer != answers.end() && answer->then)
                answer->then();
        },
        Qt::QueuedConnection);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
    return box;
}

} // namespace graft
