#include "app/window/surgery_commands.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/notation/reading.h"
#include "core/session/fields.h"
#include "core/session/steps/references.h"
#include "views/canvas/edge_drag.h"
#include "views/dialogs/expression_dialog.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QAction>
#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QRegularExpression>
#include <fmt/ranges.h>

namespace graft {
namespace {

using Placing = edits::Insertion::Place;

constexpr auto normalizationLabel = QT_TR_NOOP("&Mean, deviation");

std::vector<float> numbersIn(const QLineEdit& field)
{
    std::vector<float> numbers;
    for (const QString& word : field.text().split(QRegularExpression("[,;\\s]+"), Qt::SkipEmptyParts)) {
        bool isNumber = false;
        numbers.push_back(word.toFloat(&isNumber));
        if (!isNumber)
            fail("'{}' is not a number", word.toStdString());
    }
    return numbers;
}

} // namespace

SurgeryCommands::SurgeryCommands(QWidget& window, Document& document, GraphPresenter& graph, Canvas& canvas,
                                 FileCommands& files, const Actions::Surgery& actions)
    : m_window(window), m_document(document), m_graph(graph), m_files(files), m_actions(actions)
{
    const auto* drag = new EdgeDrag(canvas, [this] { return m_document.canEdit() && m_graph.isSceneCurrent(); });
    connect(drag, &EdgeDrag::rewired, this, &SurgeryCommands::rewire);
    connect(&m_opening, &JobLane::failed, &document, &Document::failed);
}

void SurgeryCommands::bind(const QObject& bindings)
{
    const auto on = [&](const QAction* action, const std::function<void()>& handler) {
        connect(action, &QAction::triggered, &bindings, [this, handler] {
            try {
                handler();
            } catch (const Error& error) {
                Q_EMIT m_document.failed(sentence(error));
            }
        });
    };
    on(m_actions.insert, [this] { askToInsert(); });
    on(m_actions.replace, [this] { askToReplace(); });
    on(m_actions.computeOutput, [this] { askForOutput(); });
    on(m_actions.exportSelection, [this] { exportSelection(); });
    on(m_actions.findSimilar,
       [this] { Q_EMIT patternMade(shown(notation::print(notation::patternOf(graph(), m_graph.selectedOps())))); });
    on(m_actions.doEverywhere, [this] {
        Q_EMIT ruleMade(
            shown(ruleForStep(m_document.step(m_document.currentIndex() - 1)->model, m_document.currentStep())));
    });
    on(m_actions.join, [this] {
        m_files.chooseModel(tr("Join with a File"), [this](const QString& path) {
            m_opening.start(
                tr("Opening"), [path](const std::stop_token&) { return loadModel(toPath(path)); },
                std::bind_front(&SurgeryCommands::askToJoin, this, path));
        });
    });
    on(m_actions.metadata, [this] { askForMetadata(); });
    on(m_actions.signatures, [this] { askForSignatures(); });
}

void SurgeryCommands::refreshActions(bool isGraphShown)
{
    const bool isOpen =
        isGraphShown && m_document.isOpen() && m_graph.selection().graph < m_document.model().graphs.size();
    const bool canEdit = isOpen && m_document.canEdit();
    const bool canAdd = canEdit && !m_document.model().graph(0).dialect().opForms().empty();
    const bool isTensor = isOpen && graph().has(m_graph.selectedTensor());
    const bool hasOps = isOpen && m_graph.hasSelectedOps();
    m_actions.insert->setEnabled(canAdd && isTensor);
    m_actions.replace->setEnabled(canAdd && (isTensor || hasOps));
    m_actions.computeOutput->setEnabled(canAdd && isTensor);
    m_actions.exportSelection->setEnabled(hasOps);
    m_actions.findSimilar->setEnabled(hasOps);
    m_actions.doEverywhere->setEnabled(canAdd && canGeneralize(m_document.currentStep().command));
    const bool isFinalFormat = canEdit && !formatOf(m_document.model()).conversion;
    m_actions.join->setEnabled(isFinalFormat);
    m_actions.metadata->setEnabled(isFinalFormat);
    m_actions.signatures->setEnabled(canEdit && m_document.model().signatures.size() > 1);
}

QJsonValue SurgeryCommands::reference(ValueId id) const
{
    return jsonText(edits::referenceTo(m_document.model(), {m_graph.selection().graph, id}));
}

ExpressionDialog* SurgeryCommands::askForExpression(const QString& title, const QString& explanation,
                                                    const QString& verb, edits::Insertion insertion)
{
    insertion.tensor.graph = m_graph.selection().graph;
    const ValueId id = insertion.tensor.value;
    const QString hand = tr("_ stands for '%1', %2. ")
                             .arg(shown(shortened(labelOf(graph(), id))), shown(encodingText(graph().value(id))));
    return new ExpressionDialog(m_window, title, hand + explanation, verb, m_document.model(), std::move(insertion),
                                m_trying);
}

void SurgeryCommands::askToInsert()
{
    const ValueId id = m_graph.selectedTensor();
    const std::size_t index = m_graph.selection().graph;
    ExpressionDialog* form = askForExpression(tr("Insert Ops"), tr("Its readers get the result."), tr("Insert"),
                                              {Placing::After, {index, id}});
    std::vector<NodeId> readers = graph().readers(id);
    readers.push_back(noNode);
    sortUnique(readers);
    std::ranges::stable_partition(readers, [](NodeId reader) { return reader == noNode; });
    const QComboBox* reader = nullptr;
    if (readers.size() > (graph().isPinned(id) && graph().producer(id) != noNode ? 1 : 2)) {
        QStringList names{tr("All readers")};
        for (const NodeId each : std::span(readers).subspan(1))
            names.append(shown(fmt::format("{} '{}'", graph().node(each).op, shortened(labelOf(graph(), each)))));
        reader = form->addChoice(tr("F&or"), names);
        connect(reader, &QComboBox::currentIndexChanged, form,
                [=](int row) { form->setReader(readers.at(static_cast<std::size_t>(row))); });
    }
    const Model model = m_document.model();
    const bool isNormalized = !formatOf(model).inputMetadata(model, index, id).means.empty();
    QLineEdit* normalization = isNormalized ? form->addText(tr(normalizationLabel), "0, 1") : nullptr;
    if (normalization)
        normalization->setToolTip(tr("How apps are to normalize from now on. 0, 1 is not at all."));
    form->ask([=, this, name = reference(id)] {
        const NodeId only = readers.at(reader ? static_cast<std::size_t>(reader->currentIndex()) : 0);
        Command command{"after", only == noNode ? QJsonObject() : jsonNode(model, {index, only})};
        command.arguments["tensor"] = name;
        command.arguments["expression"] = jsonText(form->expression());
        if (normalization && only == noNode)
            command.arguments["normalization"] = jsonFloats(numbersIn(*normalization));
        m_document.apply(command);
    });
}

void SurgeryCommands::askToReplace()
{
    const std::vector<NodeId> ops = m_graph.selectedOps();
    edits::Insertion insertion{Placing::Define, {0, m_graph.selectedTensor()}};
    if (!ops.empty()) {
        insertion.expression =
            notation::expressionOf(graph(), ops, [&](ValueId id) { return reference(id).toString().toStdString(); });
        insertion.tensor.value = graph().output(ops.back());
    }
    ExpressionDialog* form = askForExpression(
        tr("Replace"), tr("It becomes the result, and what is no longer needed goes."), tr("Replace"), insertion);
    form->ask([=, this, name = reference(insertion.tensor.value)] {
        m_document.apply({"define", {{"tensor", name}, {"expression", jsonText(form->expression())}}});
    });
}

void SurgeryCommands::askForOutput()
{
    const ValueId id = m_graph.selectedTensor();
    ExpressionDialog* form = askForExpression(
        tr("Compute an Output"), tr("The result is one more output."), tr("Add"),
        {.place = Placing::Output, .tensor = {0, id}, .outputName = labelOf(graph(), id) + "/new output"});
    const QLineEdit* name = form->addText(tr("&Name"), "result");
    form->ask([=, this, tensor = reference(id)] {
        m_document.apply(
            {"add-output",
             {{"tensor", tensor}, {"name", name->text().trimmed()}, {"expression", jsonText(form->expression())}}});
    });
}

void SurgeryCommands::exportSelection()
{
    const std::vector<NodeId> ops = m_graph.selectedOps();
    const std::unordered_set chosen(ops.begin(), ops.end());
    const auto isOutside = [&](NodeId id) { return !chosen.contains(id); };
    std::unordered_set<ValueId> seen{noValue};
    QJsonArray inputs;
    QJsonArray outputs;
    for (const NodeId id : ops) {
        for (const ValueId input : graph().node(id).inputs) {
            if (seen.insert(input).second && isOutside(graph().producer(input)) &&
                storedWeights(graph(), input) == noValue && graph().value(input).storage == Storage::Plain)
                inputs.append(reference(input));
        }
        for (const ValueId output : graph().node(id).outputs) {
            if (graph().has(output) &&
                (graph().isPinned(output) || std::ranges::any_of(graph().readers(output), isOutside)))
                outputs.append(reference(output));
        }
    }
    if (outputs.isEmpty())
        fail("the selection has no result that is used");
    m_files.chooseAndExportPart({"cut", {{"inputs", inputs}, {"outputs", outputs}}});
}

void SurgeryCommands::askToJoin(const QString& path, const Model& second)
{
    constexpr std::size_t mostFields = 16;
    const Model& first = m_document.model();
    auto* form = new FormDialog(
        m_window, tr("Join"),
        tr("Choose what feeds each input of the other model. What is left over stays an input or an output."),
        tr("Join"));
    const std::vector<ValueId>& outputs = first.graph(0).outputs();
    QStringList choices{tr("Nothing")};
    QStringList names{{}};
    for (const ValueId id : outputs) {
        names.append(jsonText(edits::referenceTo(first, {0, id})));
        choices.append(
            shown(fmt::format("{}, {}", shortened(labelOf(first.graph(0), id)), typeText(first.graph(0).type(id)))));
    }
    std::vector<std::pair<QString, const QComboBox*>> fields;
    const std::vector<ValueId>& inputs = second.graph(0).inputs();
    if (inputs.size() > mostFields) {
        form->close();
        return m_document.apply({"join", {{"path", jsonPath(toPath(path))}}});
    }
    for (const ValueId id : inputs) {
        const QString label =
            shown(fmt::format("{}, {}", shortened(labelOf(second.graph(0), id)), typeText(second.graph(0).type(id))));
        const int usual = fields.size() < outputs.size() ? static_cast<int>(fields.size()) + 1 : 0;
        fields.emplace_back(jsonText(edits::referenceTo(second, {0, id})),
                            form->addChoice(QString(label).replace('&', "&&"), choices, usual));
    }
    form->ask([=, this] {
        QJsonObject feeds;
        for (const auto& [input, field] : fields) {
            if (field->currentIndex() > 0)
                feeds[input] = names.at(field->currentIndex());
        }
        if (feeds.isEmpty())
            fail("at least one input must be fed");
        m_document.apply({"join", {{"path", jsonPath(toPath(path))}, {"connect", feeds}}});
    });
}

void SurgeryCommands::askForMetadata()
{
    auto* form = new FormDialog(m_window, tr("Labels and Normalization"),
                                tr("For MediaPipe and the Task library. Apps give the model (pixel − mean) / "
                                   "deviation. What is left empty stays as it is."),
                                tr("Set"));
    QLineEdit* labels = form->addText(tr("&Labels"), {});
    labels->setPlaceholderText(tr("A text file, with one label a line"));
    const QAction* browse = labels->addAction(themedIcon("open"), QLineEdit::TrailingPosition);
    connect(browse, &QAction::triggered, form, [this, form, labels] {
        m_files.chooseInput(tr("Choose Labels"), tr("Text (*.txt);;All files (*)"),
                            std::bind_front(&QLineEdit::setText, labels), form);
    });
    QLineEdit* normalization = form->addText(tr(normalizationLabel), {});
    normalization->setPlaceholderText(tr("127.5, 127.5; or three means and three deviations"));
    form->ask([=, this] {
        if (labels->text().isEmpty() && numbersIn(*normalization).empty())
            fail("give labels, a normalization or both");
        m_document.apply(commands::setMetadata(toPath(labels->text()), numbersIn(*normalization)));
    });
}

void SurgeryCommands::askForSignatures()
{
    auto* form = new FormDialog(m_window, tr("Choose Signatures"),
                                tr("Those with a tick stay. Some runtimes run only the first."), tr("Keep"));
    std::vector<std::string> keys;
    auto* list = form->add(tr("&Keep"), new QListWidget);
    for (const Signature& signature : m_document.model().signatures)
        (new QListWidgetItem(shown(keys.emplace_back(signature.key)), list))->setCheckState(Qt::Checked);
    const QComboBox* first = form->addChoice(tr("&First"), allShown(keys));
    form->ask([=, this] {
        std::vector<std::string> kept;
        for (int row = 0; row < list->count(); ++row) {
            if (list->item(row)->checkState() == Qt::Checked)
                kept.insert(row == first->currentIndex() ? kept.begin() : kept.end(),
                            keys.at(static_cast<std::size_t>(row)));
        }
        if (kept.empty())
            fail("a model needs a signature to keep");
        m_document.apply({"signatures", {{"keys", jsonTexts(kept)}}});
    });
}

void SurgeryCommands::rewire(const Location& reader, ValueId from, ValueId to)
{
    m_document.apply(commands::rewire(m_document.model(), {reader.graph, reader.target.node}, from, to));
}

} // namespace graft
