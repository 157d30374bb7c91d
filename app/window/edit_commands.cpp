#include "app/window/edit_commands.h"

#include "app/window/setting_dialogs.h"
#include "core/edits/edits.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/session/fields.h"
#include "views/dialogs/form_dialog.h"
#include "views/dialogs/shape_fields.h"
#include "views/scene/text.h"

#include <QAction>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <fmt/format.h>

namespace graft {
namespace {

QPlainTextEdit* nameList(const std::vector<std::string>& names)
{
    auto* list = new QPlainTextEdit(QString::fromStdString(fmt::format("{}", fmt::join(names, "\n"))));
    list->setTabChangesFocus(true);
    list->setFixedHeight(96);
    return list;
}

std::vector<std::string> namesIn(const QPlainTextEdit& list)
{
    std::vector<std::string> names;
    for (const QString& line : list.toPlainText().split('\n')) {
        if (!line.trimmed().isEmpty())
            names.push_back(line.trimmed().toStdString());
    }
    return names;
}

} // namespace

EditCommands::EditCommands(QWidget& window, Document& document, GraphPresenter& graph, FileCommands& files,
                           const Actions::Edits& actions)
    : m_window(window), m_document(document), m_graph(graph), m_files(files), m_actions(actions)
{
}

void EditCommands::bind(const QObject& bindings)
{
    const Actions::Edits& actions = m_actions;
    const auto on = [&](const QAction* action, auto handler) {
        connect(action, &QAction::triggered, &bindings, handler);
    };
    on(actions.chooseEnds, [this] { askForInterface(); });
    on(actions.rename, [this] { askForName(); });
    on(actions.renameKey, [this] { askForKey(); });
    on(actions.setShape, [this] { askForShape(); });
    on(actions.changeType, [this] { askForType(); });
    on(actions.setAttribute, [this] { askForAttribute(); });
    on(actions.makeInput, [this] { m_document.apply(commands::cut({reference(tensor())}, {})); });
    on(actions.makeOutput, [this] { m_document.apply(commands::cut({}, {reference(tensor())})); });
    on(actions.addOutput, [this] {
        std::vector<ValueId> outputs = graph().outputs();
        outputs.push_back(tensor());
        m_document.apply(commands::cut({}, references(outputs)));
    });
    on(actions.channelsLast, [this] {
        m_document.apply({"channels-last", {{"tensor", jsonText(reference(tensor()))}}});
    });
    on(actions.bypass, [this] {
        try {
            std::vector<NodeId> ops = m_graph.selectedOps();
            if (ops.size() > 1)
                std::erase_if(ops, [&](NodeId id) { return unpacksWeights(graph(), id); });
            m_document.apply(commands::bypass(m_document.model(), op().graph, ops));
        } catch (const Error& error) {
            Q_EMIT m_document.failed(sentence(error));
        }
    });
    on(actions.keepInFloat, [this] {
        const Step& step = m_document.currentStep();
        m_document.redoStep(commands::keepInFloat(step, {step.report->on(op().graph, op().node)->name}));
    });
    on(actions.replaceConstant, [this] {
        m_files.chooseInput(
            tr("Replace the Constant"), tr("NumPy array (*.npy)"),
            [this, name = reference(constantAt(graph(), m_graph.selection().target))](const QString& path) {
                m_document.apply({"constant", {{"tensor", jsonText(name)}, {"path", jsonPath(toPath(path))}}});
            });
    });
    on(actions.upstream, [this] { m_graph.showReach(Direction::Upstream); });
    on(actions.downstream, [this] { m_graph.showReach(Direction::Downstream); });
}

const Graph& EditCommands::graph() const
{
    return m_document.model().graph(m_graph.selection().graph);
}

edits::NodeRef EditCommands::op() const
{
    return {m_graph.selection().graph, m_graph.selection().target.node};
}

std::string EditCommands::reference(ValueId id) const
{
    return edits::referenceTo(m_document.model(), {m_graph.selection().graph, id});
}

std::vector<std::string> EditCommands::references(const std::vector<ValueId>& ids) const
{
    std::vector<std::string> names(ids.size());
    std::ranges::transform(ids, names.begin(), [&](ValueId id) { return reference(id); });
    return names;
}

void EditCommands::refreshActions(bool isGraphShown)
{
    const bool isOpen =
        isGraphShown && m_document.isOpen() && m_graph.selection().graph < m_document.model().graphs.size();
    const bool canEdit = isOpen && m_document.canEdit();
    const bool isOp = isOpen && graph().has(op().node);
    const bool isTensor = isOpen && graph().has(tensor()) && graph().type(tensor()).dtype != DType::Control;
    const bool isInput = isTensor && contains(graph().inputs(), tensor());
    const bool isOutput = isTensor && contains(graph().outputs(), tensor());
    const bool isConstant = isOpen && constantAt(graph(), m_graph.selection().target) != noValue;
    const bool isComputed = isTensor && !isInput && storedWeights(graph(), tensor()) == noValue;
    const quantize::OpReport* quantized =
        isOp && m_document.currentStep().report ? m_document.currentStep().report->on(op().graph, op().node) : nullptr;

    m_actions.chooseEnds->setEnabled(canEdit);
    m_actions.renameKey->setEnabled(canEdit && !m_document.model().signatures.empty());
    m_actions.rename->setEnabled(canEdit && isTensor);
    m_actions.makeInput->setEnabled(canEdit && isComputed && !isOutput);
    m_actions.makeOutput->setEnabled(canEdit && isComputed && graph().outputs() != std::vector{tensor()});
    m_actions.addOutput->setEnabled(canEdit && isComputed && !isOutput);
    m_actions.setShape->setEnabled(canEdit && isInput);
    m_actions.channelsLast->setEnabled(canEdit && (isInput || isOutput) && graph().type(tensor()).rank() > 2);
    m_actions.changeType->setEnabled(canEdit && (isInput || isOutput) &&
                                     graph().dialect().hasKernel(Kind::Quantize, DType::Float32));
    m_actions.setAttribute->setEnabled(canEdit && isOp && !editableAttributes(graph(), op().node).empty());
    m_actions.bypass->setEnabled(canEdit && m_graph.hasSelectedOps());
    m_actions.keepInFloat->setEnabled(canEdit && quantized && quantized->whyFloat.empty());
    m_actions.replaceConstant->setEnabled(canEdit && isConstant);
    m_actions.showValues->setEnabled(isTensor || isConstant);
    m_actions.upstream->setEnabled(isOp || (isTensor && !isInput));
    m_actions.downstream->setEnabled(isOp || isTensor);
}

void EditCommands::askForInterface()
{
    auto* form = new FormDialog(
        m_window, tr("Inputs and Outputs"),
        tr("One tensor name a line, in the order that the caller is to see them. What is no longer needed goes."),
        tr("Cut"));
    const std::vector<std::string> present = references(graph().inputs());
    const auto* inputs = form->add(tr("&Inputs"), nameList(present));
    const auto* outputs = form->add(tr("&Outputs"), nameList(references(graph().outputs())));
    form->ask([=, this] {
        if (namesIn(*outputs).empty())
            fail("a model needs an output");
        for (const QPlainTextEdit* list : {inputs, outputs}) {
            for (const std::string& name : namesIn(*list))
                edits::tensorNamed(m_document.model(), name);
        }
        m_document.apply(commands::cut(namesIn(*inputs) == present ? std::vector<std::string>{} : namesIn(*inputs),
                                       namesIn(*outputs)));
    });
}

void EditCommands::askForName()
{
    auto* form = new FormDialog(m_window, tr("Rename"), tr("Signatures keep their keys, and stay tied to the tensor."),
                                tr("Rename"));
    const QLineEdit* name = form->addText(tr("&Name"), shown(graph().value(tensor()).name));
    form->ask([this, name, old = reference(tensor())] {
        m_document.apply(commands::rename({{old, name->text().toStdString()}}, false));
    });
}

void EditCommands::askForKey()
{
    std::vector<std::string> keys;
    for (const Signature& signature : m_document.model().signatures) {
        keys.push_back(signature.key);
        for (const auto* ports : {&signature.inputs, &signature.outputs})
            std::ranges::transform(*ports, std::back_inserter(keys), &Signature::Port::key);
    }
    sortUnique(keys);
    auto* form = new FormDialog(m_window, tr("Rename a Signature or a Key"),
                                tr("Programs that use the old name must change too."), tr("Rename"));
    const QComboBox* old = form->addChoice(tr("&Old name"), allShown(keys));
    const QLineEdit* name = form->addText(tr("&New name"), {});
    form->ask([=, this] {
        m_document.apply(commands::rename(
            {{keys.at(static_cast<std::size_t>(old->currentIndex())), name->text().toStdString()}}, true));
    });
}

void EditCommands::askForShape()
{
    auto* form = new FormDialog(
        m_window, tr("Set the Shape"),
        tr("The shapes after it follow, and so do the constants of reshapes. A ? is a size that stays open."),
        tr("Set Shape"));
    // Inputs that meet must change together.
    std::vector<std::pair<std::string, const QLineEdit*>> fields;
    std::vector<ValueId> inputs = graph().inputs();
    std::ranges::stable_partition(inputs, [&](ValueId id) { return id == tensor(); });
    constexpr std::size_t mostFields = 12;
    for (const ValueId id : std::span(inputs).first(std::min(inputs.size(), mostFields)))
        fields.emplace_back(reference(id), addShapeField(*form, labelOf(graph(), id), graph().shape(id)));
    form->ask([this, fields] {
        std::vector<std::pair<std::string, Shape>> shapes;
        for (const auto& [name, field] : fields) {
            if (!field->text().isEmpty() && field->text() != field->placeholderText())
                shapes.emplace_back(name, edits::parseShape(field->text().toStdString()));
        }
        if (!shapes.empty())
            m_document.apply(commands::setShapes(shapes));
    });
}

void EditCommands::askForType()
{
    auto* form = new FormDialog(
        m_window, tr("Change the Type"),
        tr("The scale and zero point that the caller then needs show in the inspector and in the history."),
        tr("Change Type"));
    const QComboBox* type = addInterfaceType(*form, tr("&Type"), graph().type(tensor()).dtype);
    form->ask([this, type, name = reference(tensor())] {
        m_document.apply({"type", {{"tensor", jsonText(name)}, {"type", type->currentText()}}});
    });
}

void EditCommands::askForAttribute()
{
    const auto attributes = editableAttributes(graph(), op().node);
    QStringList names;
    for (const EditableAttribute& attribute : attributes)
        names.append(shown(attribute.name));
    auto* form = new FormDialog(m_window, tr("Change an Attribute"),
                                tr("Of %1. The shapes after it follow. A change that would break the graph is refused.")
                                    .arg(shown(graph().node(op().node).op)),
                                tr("Change"));
    const QComboBox* name = form->addChoice(tr("&Attribute"), names);
    QComboBox* value = form->addChoice(tr("&Value"), {});
    const auto showValue = [attributes, value](int index) {
        const EditableAttribute& attribute = attributes.at(static_cast<std::size_t>(index));
        value->clear();
        value->setEditable(attribute.choices.empty());
        value->addItems(allShown(attribute.choices));
        value->setCurrentText(shown(attribute.text));
    };
    showValue(0);
    connect(name, &QComboBox::currentIndexChanged, form, showValue);
    form->ask([=, this, at = op()] {
        m_document.apply(commands::setAttribute(m_document.model(), at,
                                                attributes.at(static_cast<std::size_t>(name->currentIndex())).name,
                                                value->currentText().toStdString()));
    });
}

} // namespace graft
