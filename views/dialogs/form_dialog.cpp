#include "views/dialogs/form_dialog.h"

#include "core/graph/error.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace graft {

FormDialog::FormDialog(QWidget& parent, const QString& title, const QString& explanation, const QString& verb)
    : QDialog(&parent), m_form(new QFormLayout), m_problem(plainLabel("warning"))
{
    constexpr int width = 500;
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    QLabel* text = plainLabel("muted", explanation);
    for (QLabel* label : {text, m_problem}) {
        label->setWordWrap(true);
        label->setFixedWidth(width);
    }
    m_problem->setObjectName("Problem");
    m_problem->hide();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(verb);
    buttons->button(QDialogButtonBox::Ok)->setProperty("role", "primary");
    m_form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    m_form->setHorizontalSpacing(14);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(18, 16, 18, 14);
    column->setSpacing(12);
    column->setSizeConstraint(QLayout::SetFixedSize);
    column->addWidget(text);
    column->addLayout(m_form);
    column->addWidget(m_problem);
    column->addWidget(buttons);

    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, [this] {
        try {
            m_accept();
            accept();
        } catch (const Error& error) {
            showProblem(sentence(error));
        }
    });
}

void FormDialog::showProblem(const QString& text)
{
    m_problem->setText(text);
    m_problem->show();
}

void FormDialog::addRow(const QString& label, QWidget* field)
{
    if (!label.isEmpty()) {
        field->setObjectName(QString(label).remove('&'));
        field->setAccessibleName(field->objectName());
    }
    // A label's key passes over a row of several fields unless the row itself can take the focus.
    if (field->focusPolicy() == Qt::NoFocus)
        field->setFocusPolicy(Qt::ClickFocus);
    m_form->addRow(label, field);
}

QLineEdit* FormDialog::addText(const QString& label, const QString& text)
{
    QLineEdit* field = add(label, new QLineEdit(text));
    field->selectAll();
    return field;
}

QComboBox* FormDialog::addChoice(const QString& label, const QStringList& choices, int current)
{
    QComboBox* field = add(label, new QComboBox);
    field->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    field->addItems(choices);
    field->setCurrentIndex(current);
    return field;
}

QCheckBox* FormDialog::addCheck(const QString& text, bool isChecked)
{
    QCheckBox* field = add({}, new QCheckBox(text));
    field->setObjectName(QString(text).remove('&'));
    field->setChecked(isChecked);
    return field;
}

void FormDialog::setRowEnabled(QWidget* field, bool isEnabled)
{
    field->setEnabled(isEnabled);
    if (QWidget* label = m_form->labelForField(field))
        label->setEnabled(isEnabled);
}

void FormDialog::ask(std::function<void()> accept)
{
    m_accept = std::move(accept);
    if (QLayoutItem* first = m_form->itemAt(0, QFormLayout::FieldRole))
        first->widget()->setFocus();
    open();
}

} // namespace graft
