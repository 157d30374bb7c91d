#include "views/dialogs/sample_format_fields.h"

#include "core/data/pictures.h"
#include "views/dialogs/form_dialog.h"
#include "views/scene/text.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QRegularExpression>

#include <fmt/ranges.h>

namespace graft {
namespace {

std::vector<float> numbersIn(const QString& text, std::string_view example)
{
    std::vector<float> numbers;
    for (const QString& word : text.toLower().split(QRegularExpression(R"(\s|,|;|to)"), Qt::SkipEmptyParts)) {
        bool isNumber = false;
        numbers.push_back(word.toFloat(&isNumber));
        if (!isNumber)
            fail("give {}", example);
    }
    return numbers;
}

QLineEdit* addNumbers(QWidget& row, const QString& name, const std::vector<float>& numbers, const QString& example)
{
    auto* field = new QLineEdit(shown(fmt::format("{}", fmt::join(numbers, ", "))));
    field->setObjectName(name);
    field->setAccessibleName(name);
    field->setPlaceholderText(FormDialog::tr("No %1").arg(name.toLower()));
    field->setToolTip(FormDialog::tr("Applied after the value range: one number, or three such as %1").arg(example));
    row.layout()->addWidget(field);
    return field;
}

} // namespace

SampleFormatFields::SampleFormatFields(FormDialog& form, const SampleFormat& format, const Model& model)
    : m_form(form), m_range(form.addChoice(FormDialog::tr("&Value range"), {"0 to 1", "-1 to 1", "0 to 255"}, -1))
{
    const Graph& main = model.graph(0);
    const auto picture = std::ranges::find_if(main.inputs(), [&](ValueId id) { return takesPictures(main.value(id)); });
    const SampleFormat stated = picture == main.inputs().end() ? SampleFormat{} : statedFormat(model, 0, *picture);
    m_range->setEditable(true);
    m_range->setCurrentText(format.range ? shown(fmt::format("{} to {}", format.range->min, format.range->max)) : "");
    m_range->setToolTip(FormDialog::tr("What black and white in a picture become"));
    m_range->lineEdit()->setPlaceholderText(
        stated.range ? FormDialog::tr("As the model's metadata says: %1").arg(shown(stated.scalingText()))
                     : FormDialog::tr("For pictures: what the model was trained on"));
    if (picture != main.inputs().end()) {
        QWidget* row = form.add(FormDialog::tr("M&ean, deviation"), new QWidget);
        (new QHBoxLayout(row))->setContentsMargins({});
        m_means = addNumbers(*row, FormDialog::tr("Mean"), format.means, "0.485, 0.456, 0.406");
        m_deviations = addNumbers(*row, FormDialog::tr("Deviation"), format.deviations, "0.229, 0.224, 0.225");
        row->setFocusProxy(m_means);
        m_order = form.addChoice(FormDialog::tr("&Channel order"), {"RGB", "BGR"}, format.isBgr ? 1 : 0);
    }
    m_rawType = form.addChoice(FormDialog::tr("Ra&w type"), {FormDialog::tr("For .bin files: the input's own")});
    for (const DType dtype : rawTypes)
        m_rawType->addItem(shown(nameOf(dtype)));
    if (format.rawType)
        m_rawType->setCurrentText(shown(nameOf(*format.rawType)));
}

SampleFormat SampleFormatFields::chosen() const
{
    constexpr std::string_view rangeExample = "the value range as two numbers, such as -1 to 1";
    SampleFormat format;
    if (const std::vector<float> ends = numbersIn(m_range->currentText(), rangeExample); ends.size() == 2)
        format.range = Range{ends[0], ends[1]};
    else if (!ends.empty())
        fail("give {}", rangeExample);
    if (m_order) {
        format.means = numbersIn(m_means->text(), "the mean as one number or three");
        format.deviations = numbersIn(m_deviations->text(), "the deviation as one number or three");
        format.isBgr = m_order->currentIndex() == 1;
    }
    if (m_rawType->currentIndex() > 0)
        format.rawType = rawTypes.at(static_cast<std::size_t>(m_rawType->currentIndex() - 1));
    format.validate();
    return format;
}

void SampleFormatFields::ask(const QString& question) const
{
    if (question.isEmpty())
        return;
    m_form.showProblem(question);
    (m_range->currentText().isEmpty() ? m_range : m_rawType)->setFocus();
}

} // namespace graft
