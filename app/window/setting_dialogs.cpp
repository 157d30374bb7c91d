#include "app/window/setting_dialogs.h"

#include "core/edits/edits.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/graph/lists.h"
#include "core/io/format.h"
#include "views/dialogs/form_dialog.h"
#include "views/dialogs/sample_format_fields.h"
#include "views/scene/text.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFile>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>
#include <fmt/format.h>

namespace graft {
namespace {

QString translated(const char* text)
{
    return FormDialog::tr(text);
}

/// A path, with buttons to choose a file or a folder.
QLineEdit* addDataPath(FormDialog& form, FileCommands& files, const DataChoice& data)
{
    auto* path = new QLineEdit(QFile::decodeName(data.path.c_str()));
    path->setObjectName("Data path");
    path->setAccessibleName(translated("Sample inputs"));
    path->setPlaceholderText(translated("Pictures, arrays, sound or tables"));
    QWidget* row = form.add(translated("&Data"), new QWidget);
    row->setFocusProxy(path);
    auto* parts = new QHBoxLayout(row);
    parts->setContentsMargins({});
    parts->addWidget(path, 1);
    for (const bool isFolder : {false, true}) {
        auto* button = new QPushButton(isFolder ? translated("Folder…") : translated("File…"));
        button->setAutoDefault(false);
        parts->addWidget(button);
        QObject::connect(button, &QPushButton::clicked, &form, [&form, &files, path, isFolder] {
            files.chooseData(form, isFolder, [path](const QString& chosen) { path->setText(chosen); });
        });
    }
    return path;
}

/// The precision that a mix must reach.
class GoalFields {
public:
    GoalFields(FormDialog& form, FileCommands& files, const quantize::Options& old)
    {
        m_kind->setObjectName("Goal");
        m_kind->addItems({translated("None"), translated("Outputs of at least"), translated("Top-1 falls by at most")});
        m_amount->setObjectName("Goal amount");
        m_amount->setAccessibleName(translated("Goal amount"));
        m_amount->setDecimals(1);
        m_amount->setRange(0, 100);
        m_labels->setObjectName("Labels path");
        m_labels->setText(QFile::decodeName(old.labels.c_str()));
        m_labels->setPlaceholderText(translated("Empty if folders name the classes"));
        auto* choose = new QPushButton(translated("File…"));
        choose->setAutoDefault(false);
        addRow(form, translated("&Goal"), m_kind, m_amount);
        QWidget* labelsRow = addRow(form, translated("&Labels"), m_labels, choose);
        QObject::connect(choose, &QPushButton::clicked, &form, [&files, labels = QPointer(m_labels)] {
            files.chooseLabels([labels](const QString& path) {
                if (labels)
                    labels->setText(path);
            });
        });
        const auto follow = [&form, amount = m_amount, labelsRow](int kind) {
            amount->setEnabled(kind != None);
            amount->setSuffix(kind == Drop ? translated(" points") : translated(" dB"));
            amount->setValue(kind == Drop ? 1 : 25);
            form.setRowEnabled(labelsRow, kind == Drop);
        };
        m_kind->setCurrentIndex(old.maxDrop ? Drop : (old.minDecibels ? Decibels : None));
        follow(m_kind->currentIndex());
        m_amount->setValue(old.maxDrop.value_or(old.minDecibels.value_or(m_amount->value())));
        QObject::connect(m_kind, &QComboBox::currentIndexChanged, &form, follow);
    }

    void fill(quantize::Options& options) const
    {
        if (m_kind->currentIndex() != None)
            (m_kind->currentIndex() == Drop ? options.maxDrop : options.minDecibels) = m_amount->value();
        if (options.maxDrop)
            options.labels = toPath(m_labels->text().trimmed());
    }

private:
    enum Kind : std::uint8_t { None, Decibels, Drop };

    static QWidget* addRow(FormDialog& form, const QString& label, QWidget* wide, QWidget* narrow)
    {
        QWidget* row = form.add(label, new QWidget);
        row->setFocusProxy(wide);
        auto* parts = new QHBoxLayout(row);
        parts->setContentsMargins({});
        parts->addWidget(wide, 1);
        parts->addWidget(narrow);
        return row;
    }

    QComboBox* m_kind = new QComboBox;
    QDoubleSpinBox* m_amount = new QDoubleSpinBox;
    QLineEdit* m_labels = new QLineEdit;
};

} // namespace

QComboBox* addInterfaceType(FormDialog& form, const QString& label, DType current)
{
    const QStringList types{"float32", "int8", "uint8", "int16"};
    return form.addChoice(label, types, std::max(0, static_cast<int>(types.indexOf(shown(nameOf(current))))));
}

void askToQuantize(QWidget& window, Document& document, FileCommands& files, const std::optional<Command>& tried,
                   const QString& question)
{
    // From a quantized step, the dialog changes that step.
    const auto last = document.currentStep().report;
    const quantize::Options old = tried ? quantizeOptionsOf(*tried) : (last ? last->options : quantize::Options{});
    const DataChoice data =
        document.choices().data.over(last ? DataChoice::of(document.currentStep().command) : DataChoice{});
    auto* form = new FormDialog(window, translated("Quantize"),
                                translated("Activations need ranges, from the model itself or from samples like those "
                                           "that it will see. With data, every mode shows each op's noise."),
                                last ? translated("Quantize Again") : translated("Quantize"));
    const QComboBox* mode = form->addChoice(
        translated("&Mode"),
        {translated("int8: weights and activations"), translated("int16: 16-bit activations, 8-bit weights"),
         translated("dynamic: 8-bit weights, no data needed"), translated("float16: 16-bit weights, no data needed"),
         translated("int4: 4-bit weights, better with data")},
        static_cast<int>(old.mode));
    Ints blocks{0, 32, 64, 128, 256, old.block};
    sortUnique(blocks);
    QStringList blockTexts{translated("One scale for each channel")};
    for (const std::int64_t size : std::span(blocks).subspan(1))
        blockTexts << translated("One scale for %1 weights").arg(size);
    QComboBox* block = form->addChoice(translated("&Blocks"), blockTexts,
                                       static_cast<int>(std::ranges::find(blocks, old.block) - blocks.begin()));
    const QLineEdit* path = addDataPath(*form, files, data);
    const SampleFormatFields format(*form, data.format, document.model());
    QCheckBox* random = form->addCheck(translated("Use &random data (for size and speed only)"), data.isRandom);
    const GoalFields goal(*form, files, old);
    QComboBox* input = addInterfaceType(*form, translated("&Input type"), old.inputType);
    QComboBox* output = addInterfaceType(*form, translated("&Output type"), old.outputType);
    QLineEdit* skipped =
        form->addText(translated("&Keep in float"), shown(fmt::format("{}", fmt::join(old.skippedOps, ", "))));
    skipped->setPlaceholderText(translated("Op types, such as SOFTMAX, MEAN"));
    QCheckBox* refines = form->addCheck(translated("Re&fine ranges and weights, and protect the signal"), !old.isPlain);
    const QCheckBox* perTensor = form->addCheck(translated("One scale &per tensor of weights"), old.isPerTensor);
    const QCheckBox* strict = form->addCheck(translated("&Strict: refuse to leave an op in float"), old.isStrict);
    const std::string target = document.choices().target;
    const QCheckBox* keepsToTarget =
        target.empty() ? nullptr
                       : form->addCheck(translated("Write only what the &target %1 runs").arg(shown(target)), true);
    const auto enableFields = [=] {
        for (QWidget* field : std::initializer_list<QWidget*>{random, input, output})
            form->setRowEnabled(field,
                                quantize::Options{static_cast<quantize::Mode>(mode->currentIndex())}.needsRanges());
        form->setRowEnabled(block, mode->currentIndex() == static_cast<int>(quantize::Mode::Int4));
        form->setRowEnabled(path->parentWidget(), !random->isEnabled() || !random->isChecked());
    };
    enableFields();
    QObject::connect(mode, &QComboBox::currentIndexChanged, form, enableFields);
    QObject::connect(random, &QCheckBox::toggled, form, enableFields);

    form->ask([=, &document] {
        const auto typeIn = [](const QComboBox* field) {
            return field->isEnabled() ? edits::interfaceTypeNamed(field->currentText().toStdString()) : DType::Float32;
        };
        quantize::Options options{static_cast<quantize::Mode>(mode->currentIndex()),
                                  strict->isChecked(),
                                  perTensor->isChecked(),
                                  !refines->isChecked(),
                                  typeIn(input),
                                  typeIn(output),
                                  {},
                                  old.skippedNodes,
                                  keepsToTarget && keepsToTarget->isChecked() ? target : ""};
        for (const QString& op : skipped->text().replace(',', ' ').split(' ', Qt::SkipEmptyParts))
            options.skippedOps.push_back(op.toStdString());
        goal.fill(options);
        options.wideNodes = options.mode == old.mode ? old.wideNodes : std::vector<std::string>();
        options.block = block->isEnabled() ? blocks.at(static_cast<std::size_t>(block->currentIndex())) : 0;
        RuleChoices choices = document.choices();
        choices.data = {toPath(path->text().trimmed()), format.chosen()};
        document.setChoices(choices);
        options.runtime = choices.runtime;
        options.skippedRules = choices.skipped;
        const Command command =
            commands::quantize(options, path->isEnabled() ? choices.data : DataChoice{{}, choices.data.format, true});
        // What follows may ask a question, which must not come up under this dialog.
        QMetaObject::invokeMethod(
            &document,
            [&document, command, isAgain = last != nullptr] {
                if (!formatOf(document.model()).offersQuantizing)
                    return document.optimizeAndConvert(command);
                isAgain ? document.redoStep(command) : document.apply(command);
            },
            Qt::QueuedConnection);
    });
    format.ask(question);
}

void askForRuntime(QWidget& window, const std::string& current, const std::function<void(const std::string&)>& use)
{
    auto* form =
        new FormDialog(window, translated("Oldest Runtime"),
                       translated("The oldest release of TensorFlow Lite that your models must load in. The rules "
                                  "and the quantizer then add no op that came after it."),
                       translated("OK"));
    QLineEdit* release = form->addText(translated("&Release"), shown(current));
    release->setPlaceholderText(translated("Such as 2.4, or empty for the newest"));
    form->ask([release, use] {
        use(release->text().trimmed().isEmpty() ? "" : tflite::releaseNamed(release->text().toStdString()));
    });
}

void askForFakeQuantSettings(QWidget& window, Document& document)
{
    auto* form =
        new FormDialog(window, translated("FakeQuant Settings"),
                       translated("For the rule insert-fake-quant. It takes the ranges of results from the inputs that "
                                  "are chosen in the Check menu, or else from bounded activations."),
                       translated("OK"));
    constexpr int fewestBits = 2;
    QStringList counts;
    for (int count = fewestBits; count <= 16; ++count)
        counts.append(QString::number(count));
    const QComboBox* bits =
        form->addChoice(translated("&Bits"), counts, static_cast<int>(document.choices().fakeQuantBits) - fewestBits);
    const QCheckBox* narrow = form->addCheck(translated("&Narrow range on weights"), document.choices().narrowRange);
    form->ask([=, &document] {
        RuleChoices choices = document.choices();
        choices.fakeQuantBits = bits->currentIndex() + fewestBits;
        choices.narrowRange = narrow->isChecked();
        document.setChoices(choices);
    });
}

void askForSampleFormat(QWidget& window, Document& document, const QString& question,
                        const Document::Continuation& then)
{
    auto* form = new FormDialog(window, translated("Sample Format"),
                                translated("How pictures and raw files among the inputs become numbers. Pictures are "
                                           "stretched to the size that the model takes."),
                                translated("OK"));
    const SampleFormatFields format(*form, document.choices().data.format, document.model());
    form->ask([format, then, &document] {
        RuleChoices choices = document.choices();
        choices.data.format = format.chosen();
        document.setChoices(choices);
        if (then)
            then();
    });
    format.ask(question);
}

} // namespace graft
