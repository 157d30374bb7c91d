#pragma once

#include <QDialog>

#include <functional>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace graft {

/// A small dialog of labelled fields, which deletes itself. Each field is named after its label.
class FormDialog : public QDialog {
    Q_OBJECT

public:
    FormDialog(QWidget& parent, const QString& title, const QString& explanation, const QString& verb);

    template <typename Field>
    Field* add(const QString& label, Field* field)
    {
        addRow(label, field);
        return field;
    }
    QLineEdit* addText(const QString& label, const QString& text);
    QComboBox* addChoice(const QString& label, const QStringList& choices, int current = 0);
    QCheckBox* addCheck(const QString& text, bool isChecked);
    void setRowEnabled(QWidget* field, bool isEnabled);

    /// `accept` may throw `Error`. The dialog then stays open and shows the reason.
    void ask(std::function<void()> accept);
    void showProblem(const QString& text);

private:
    void addRow(const QString& label, QWidget* field);

    QFormLayout* m_form;
    QLabel* m_problem;
    std::function<void()> m_accept;
};

} // namespace graft
