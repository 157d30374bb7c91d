// The steps that add to a model: expressions, another model, metadata; and the choice of signatures.

#include "core/edits/surgery.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/file.h"
#include "core/io/format.h"
#include "core/io/model_file.h"
#include "core/io/text.h"
#include "core/notation/reading.h"
#include "core/session/session.h"
#include "core/session/steps/references.h"
#include "core/session/steps/step_kind.h"

namespace graft {
namespace {

using Place = edits::Insertion::Place;

/// All means, and then as many deviations.
void readNormalization(const Fields& fields, MetadataChange& change)
{
    const std::vector<float> numbers = fields.floats("normalization");
    if (numbers.size() % 2 != 0)
        fail("a normalization is a mean and a deviation, or as many of each as there are channels");
    const auto middle = numbers.begin() + std::ssize(numbers) / 2;
    change.means = {numbers.begin(), middle};
    change.deviations = {middle, numbers.end()};
    if (!std::ranges::all_of(change.deviations, [](float deviation) { return deviation > 0; }))
        fail("a deviation must be above zero");
}

Rewrite withMetadataChanged(const Model& model, const MetadataChange& change)
{
    return replacing("metadata", Fidelity::Exact, {model, formatOf(model).withMetadata(model, change)});
}

Applied runInsertion(Place place, const Fields& fields, const Model& model, const StepContext& context)
{
    edits::Insertion insertion{place, {}, notation::parse(fields.text("expression"))};
    if (place == Place::Output)
        insertion.outputName = fields.text("name");
    insertion.tensor = place == Place::Output && !fields.json.contains("tensor")
                           ? edits::TensorRef{edits::graphOf(model, insertion.expression)}
                           : edits::tensorNamed(model, fields.text("tensor"));
    if (fields.json.contains("op"))
        insertion.reader = nodeIn(model, fields).node;
    MetadataChange change{.input = insertion.tensor.value};
    readNormalization(fields, change);
    const TensorMetadata stated = formatOf(model).inputMetadata(model, insertion.tensor.graph, insertion.tensor.value);
    if (place == Place::After && insertion.reader == noNode && !stated.means.empty() && change.means.empty())
        fail("the metadata tells apps to normalize '{}' with {}, and they would go on doing so. Give the new one with "
             "--normalization, which is 0,1 for none",
             fields.text("tensor"), stated.normalizationText());
    Applied applied = unlessItFails(edits::inserted(model, insertion), context);
    if (!change.means.empty())
        applied.rewrite.extend(withMetadataChanged(applied.rewrite.result, change));
    return applied;
}

template <Place Where>
Applied runAt(const Fields& fields, const Model& model, const StepContext& context)
{
    return runInsertion(Where, fields, model, context);
}

Applied runJoin(const Fields& fields, const Model& model, const StepContext& context)
{
    const Fields named{fields.object("connect")};
    std::vector<edits::Connection> connections;
    for (const QString& input : named.json.keys())
        connections.push_back({named.text(input.toUtf8().constData()), input.toStdString()});
    return unlessItFails(edits::joined(model, loadModel(fields.path("path")), connections), context);
}

/// A line for each class. An empty one within counts, since the lines go by their position.
std::vector<std::string> labelsIn(const std::filesystem::path& path)
{
    const Buffer file = withoutByteOrderMark(withFile("use", path, [&] { return readFile(path); }));
    QString text = QString::fromUtf8(file.text().data(), std::ssize(file)).replace("\r\n", "\n").replace('\r', '\n');
    if (text.contains(QChar::Null) || text.contains(QChar::ReplacementCharacter))
        failFully("Cannot use {}: it is not text in UTF-8.", path.string());
    std::vector<std::string> labels;
    for (const QString& line : text.split('\n'))
        labels.push_back(line.trimmed().toStdString());
    while (!labels.empty() && labels.back().empty())
        labels.pop_back();
    if (labels.empty())
        failFully("Cannot use {}: it has no labels.", path.string());
    return labels;
}

Applied runMetadata(const Fields& fields, const Model& model, const StepContext& /*context*/)
{
    MetadataChange change;
    readNormalization(fields, change);
    if (const auto path = Fields{fields.object("labels")}.path("path", ""); !path.empty()) {
        change.labels = labelsIn(path);
        change.labelsName = path.filename().string();
    }
    if (change.labels.empty() && change.means.empty())
        fail("it has neither labels nor a normalization");
    return {withMetadataChanged(model, change)};
}

} // namespace

StepKind afterStep()
{
    return {"after", "tensor expression normalization op at number shape subgraph",
            +[](const Fields& fields) {
                return fields.json.contains("op") ? "Rewire " + fields.text("op")
                                                  : "Insert " + shortened(fields.text("expression"));
            },
            runAt<Place::After>, true};
}

StepKind defineStep()
{
    return {"define", "tensor expression",
            +[](const Fields& fields) { return "Replace with " + shortened(fields.text("expression")); },
            runAt<Place::Define>, true};
}

StepKind addOutputStep()
{
    return {"add-output", "name expression tensor",
            +[](const Fields& fields) { return "Add the output " + fields.text("name"); }, runAt<Place::Output>, true};
}

StepKind joinStep()
{
    return {"join", "path connect",
            +[](const Fields& fields) { return "Join " + fields.path("path").filename().string(); }, runJoin, true};
}

StepKind metadataStep()
{
    return {"metadata", "labels normalization", "Set metadata", runMetadata};
}

StepKind signaturesStep()
{
    return {"signatures", "", "Choose signatures",
            [](const Fields& fields, const Model& model, const StepContext&) {
                return Applied{edits::withSignatures(model, fields.texts("keys"))};
            },
            true};
}

bool canGeneralize(const Command& command)
{
    return contains(wordsOf("after define bypass attribute"), std::string_view(command.kind)) &&
           !command.arguments.contains("within") && !(command.kind == "after" && command.arguments.contains("op"));
}

std::string ruleForStep(const Model& before, const Step& step)
{
    const Fields fields{step.command.arguments};
    edits::TensorRef tensor;
    if (fields.json.contains("tensor")) {
        tensor = edits::tensorNamed(before, fields.text("tensor"));
    } else {
        const edits::NodeRef op = nodeIn(before, fields);
        tensor = {op.graph, before.graph(op.graph).output(op.node)};
    }
    return notation::ruleForEdit(before.graph(tensor.graph), step.model.graph(tensor.graph), tensor.value).text();
}

namespace commands {

Command rewire(const Model& model, const edits::NodeRef& reader, ValueId from, ValueId to)
{
    Command command = reader.node == noNode ? Command{"define"} : Command{"after", jsonNode(model, reader)};
    command.arguments["tensor"] = jsonText(edits::referenceTo(model, {reader.graph, from}));
    command.arguments["expression"] = jsonText(notation::printName(edits::referenceTo(model, {reader.graph, to})));
    return command;
}

Command setMetadata(const std::filesystem::path& labels, const std::vector<float>& normalization)
{
    Command command{"metadata"};
    if (!labels.empty())
        command.arguments["labels"] = QJsonObject{{"path", jsonPath(labels)}};
    if (!normalization.empty())
        command.arguments["normalization"] = jsonFloats(normalization);
    return command;
}

} // namespace commands
} // namespace graft
