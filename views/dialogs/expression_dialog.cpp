#include "views/dialogs/expression_dialog.h"

#include "core/graph/print.h"
#include "views/dialogs/notation_edit.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPointer>

namespace graft {
namespace {

struct Preview {
    std::string result;
    std::string misfit;
    std::optional<std::size_t> position;
};

Preview previewOfText(const Model& model, edits::Insertion insertion, const std::string& text)
{
    Preview preview;
    try {
        insertion.expression = notation::parse(text);
        preview.result = encodingText(edits::previewOf(model, insertion));
        edits::inserted(model, insertion);
    } catch (const Error& error) {
        preview.misfit = error.what();
        if (const auto* placed = dynamic_cast<const notation::PlacedError*>(&error))
            preview.position = placed->position;
    }
    return preview;
}

} // namespace

ExpressionDialog::ExpressionDialog(QWidget& parent, const QString& title, const QString& explanation,
                                   const QString& verb, Model model, edits::Insertion insertion, JobLane& lane)
    : FormDialog(parent, title, explanation, verb),
      m_model(std::move(model)),
      m_insertion(std::move(insertion)),
      m_lane(lane),
      m_text(add(tr("&Expression"), new NotationEdit(true))),
      m_result(add(tr("Result"), plainLabel("muted")))
{
    m_result->setWordWrap(true);
    m_result->setAlignment(Qt::AlignTop);
    m_result->setFixedHeight(3 * m_result->fontMetrics().lineSpacing());
    m_result->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    addOpList();
    m_text->completeFrom(m_model.graphs.at(m_insertion.tensor.graph), true);
    connect(m_text, &NotationEdit::textChanged, this, &ExpressionDialog::tryOut);
    m_text->setPlainText(shown(notation::print(m_insertion.expression)));
    m_text->selectAll();
}

void ExpressionDialog::addOpList()
{
    const auto forms = m_model.graph(0).dialect().opForms();
    QLineEdit* filter = addText(tr("&Find an op"), {});
    auto* list = add({}, new QListWidget);
    list->setObjectName("Ops");
    list->setAccessibleName(tr("Ops"));
    list->setFixedHeight(150);
    list->setProperty("role", "code");
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    for (const OpForm& form : forms)
        list->addItem(shown(form.example));
    connect(list, &QListWidget::currentTextChanged, this, [this](const QString& example) {
        if (!example.isEmpty())
            m_text->setPlainText(example);
    });
    // Otherwise the focus would choose the first op, and replace what was typed.
    list->setFocusPolicy(Qt::ClickFocus);
    connect(filter, &QLineEdit::textChanged, list, [list](QString typed) {
        typed = typed.trimmed().replace(' ', '_');
        QListWidgetItem* best = nullptr;
        for (int row = 0; row < list->count(); ++row) {
            QListWidgetItem* item = list->item(row);
            const QString op = item->text().section('(', 0, 0);
            item->setHidden(!op.contains(typed, Qt::CaseInsensitive));
            if (!item->isHidden() && (!best || op.size() < best->text().indexOf('(')))
                best = item;
        }
        if (!typed.isEmpty())
            list->setCurrentItem(best);
    });
}

void ExpressionDialog::setReader(NodeId reader)
{
    m_insertion.reader = reader;
    tryOut();
}

void ExpressionDialog::tryOut()
{
    m_misfit.clear();
    m_lane.start(
        tr("Trying the expression"),
        [model = m_model, insertion = m_insertion, text = m_text->toPlainText().toStdString()](const std::stop_token&) {
            return previewOfText(model, insertion, text);
        },
        [this, alive = QPointer(this)](const Preview& preview) {
            if (!alive)
                return;
            m_misfit = preview.misfit;
            m_text->markError(preview.position);
            m_result->setText(m_misfit.empty() ? shown(preview.result) : sentence(m_misfit));
            m_result->setStyleSheet("color: " +
                                    (m_misfit.empty() ? currentTheme().text : currentTheme().changed).name());
        });
}

std::string ExpressionDialog::expression() const
{
    if (!m_misfit.empty())
        fail("{}", m_misfit);
    return notation::print(notation::parse(m_text->toPlainText().toStdString()));
}

} // namespace graft
