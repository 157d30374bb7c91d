// The steps that edit inputs, outputs, ops and constants.

#include "core/edits/edits.h"
#include "core/data/npy.h"
#include "core/graph/print.h"
#include "core/io/file.h"
#include "core/session/steps/references.h"
#include "core/session/steps/step_kind.h"

namespace graft {
namespace {

edits::TensorRef tensorIn(const Model& model, const Fields& fields)
{
    return edits::tensorNamed(model, fields.text("tensor"));
}

std::vector<edits::Renaming> renamingsIn(const Fields& fields)
{
    const Fields names{fields.object("names")};
    std::vector<edits::Renaming> renamings;
    for (const QString& key : names.json.keys())
        renamings.push_back({key.toStdString(), names.text(key.toUtf8().constData())});
    return renamings;
}

Applied runShapes(const Fields& fields, const Model& model, const StepContext& /*context*/)
{
    const Fields shapes{fields.object("shapes")};
    std::vector<edits::NewShape> wanted;
    for (const QString& key : shapes.json.keys())
        wanted.push_back({edits::tensorNamed(model, key.toStdString()), shapes.ints(key.toUtf8().constData())});
    if (wanted.empty())
        fail("it names no input");
    return {edits::withInputShapes(model, wanted)};
}

Applied runChannelsLast(const Fields& fields, const Model& model, const StepContext& /*context*/)
{
    const edits::TensorRef ioTensor = tensorIn(model, fields);
    Applied applied{edits::channelsLast(model, ioTensor)};
    const Value& value = applied.rewrite.result.graph(ioTensor.graph).value(ioTensor.value);
    applied.notes = {fmt::format("'{}' is now {}.", fields.text("tensor"), shapeText(value.type.shape))};
    return applied;
}

Applied runTypes(const Fields& fields, const Model& model, const StepContext& /*context*/)
{
    const auto typeIn = [&](const char* name) {
        return fields.json.contains(name) ? std::optional(edits::interfaceTypeNamed(fields.text(name))) : std::nullopt;
    };
    auto [rewrite, notes] =
        fields.json.contains("tensor")
            ? edits::changeInterfaceType(model, tensorIn(model, fields), edits::interfaceTypeNamed(fields.text("type")))
            : edits::changeInterfaceTypes(model, typeIn("inputs"), typeIn("outputs"));
    if (rewrite.passes.empty())
        notes.emplace_back("No type was changed: each is as wanted already, or is of integers with no scale.");
    return {std::move(rewrite), std::move(notes)};
}

Applied runConstant(const Fields& fields, const Model& model, const StepContext& context)
{
    if (fields.json.contains("numbers")) {
        const Fields given{fields.object("numbers")};
        std::map<std::size_t, double> numbers;
        for (const QString& key : given.json.keys()) {
            bool isIndex = false;
            numbers[key.toULongLong(&isIndex)] = given.real(key.toUtf8().constData());
            if (!isIndex)
                fail("'{}' is not the place of a number", key.toStdString());
        }
        return unlessItFails(edits::withElements(model, tensorIn(model, fields), numbers), context);
    }
    const std::filesystem::path path = fields.path("path");
    Tensor numbers = withFile("use", path, [&] { return readNpy(readFile(path)); });
    numbers.data = Buffer::ofText(numbers.data.text());
    return unlessItFails(edits::withConstant(model, tensorIn(model, fields), numbers), context);
}

Applied runBypass(const Fields& fields, const Model& model, const StepContext& context)
{
    if (!fields.json.contains("within")) {
        const edits::NodeRef op = nodeIn(model, fields);
        return unlessItFails(edits::bypassed(model, op.graph, {op.node}), context);
    }
    const auto [graph, ops] = nodesWithin(model, fields);
    if (std::ssize(ops) != fields.json["within"].toArray().size())
        fail("the model has only {} of the ops that \"within\" lists", ops.size());
    return unlessItFails(edits::bypassed(model, graph, ops), context);
}

} // namespace

StepKind cutStep()
{
    return {
        "cut", "inputs outputs",
        +[](const Fields& fields) { return std::string(fields.texts("inputs").empty() ? "Choose outputs" : "Cut"); },
        [](const Fields& fields, const Model& model, const StepContext&) {
            return Applied{edits::cutAtNames(model, fields.texts("inputs"), fields.texts("outputs"))};
        },
        true};
}

StepKind renameStep()
{
    return {"rename", "names keys", "Rename",
            [](const Fields& fields, const Model& model, const StepContext&) {
                return Applied{edits::renamed(model, renamingsIn(fields), fields.flag("keys"))};
            },
            true};
}

StepKind shapeStep()
{
    return {"shape", "", "Set shape", runShapes, true};
}

StepKind channelsLastStep()
{
    return {"channels-last", "", "Channels last", runChannelsLast, true};
}

StepKind typeStep()
{
    return {"type", "tensor type inputs outputs", "Change type", runTypes, true};
}

StepKind attributeStep()
{
    return {
        "attribute", "name value op at number shape subgraph",
        +[](const Fields& fields) { return fmt::format("Set {} to {}", fields.text("name"), fields.text("value")); },
        [](const Fields& fields, const Model& model, const StepContext& context) {
            return unlessItFails(
                edits::withAttribute(model, nodeIn(model, fields), fields.text("name"), fields.text("value")), context);
        }};
}

StepKind bypassStep()
{
    return {"bypass", "op at number shape subgraph within",
            +[](const Fields& fields) {
                return "Bypass " + (fields.json.contains("within")
                                        ? countText(fields.json["within"].toArray().size(), "op")
                                        : fields.text("op"));
            },
            runBypass};
}

StepKind constantStep()
{
    return {"constant", "tensor path numbers",
            +[](const Fields& fields) {
                return std::string(fields.json.contains("numbers") ? "Change constant" : "Replace constant");
            },
            runConstant};
}

namespace commands {

Command rename(const std::vector<edits::Renaming>& renamings, bool keysOnly)
{
    QJsonObject names;
    for (const auto& [from, to] : renamings)
        names[jsonText(from)] = jsonText(to);
    return {"rename", {{"names", names}, {"keys", keysOnly}}};
}

Command setShapes(const std::vector<std::pair<std::string, Shape>>& shapes)
{
    QJsonObject byName;
    for (const auto& [name, shape] : shapes)
        byName[jsonText(name)] = jsonInts(shape);
    return {"shape", {{"shapes", byName}}};
}

Command cut(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs)
{
    return {"cut", {{"inputs", jsonTexts(inputs)}, {"outputs", jsonTexts(outputs)}}};
}

Command changeAllTypes(const std::string& inputs, const std::string& outputs)
{
    Command command{"type"};
    for (const auto& [name, type] : {std::pair("inputs", &inputs), std::pair("outputs", &outputs)}) {
        if (!type->empty())
            command.arguments[name] = jsonText(*type);
    }
    return command;
}

Command setAttribute(const Model& model, const edits::NodeRef& op, const std::string& name, const std::string& value)
{
    Command command{"attribute", jsonNode(model, op)};
    command.arguments["name"] = jsonText(name);
    command.arguments["value"] = jsonText(value);
    return command;
}

Command bypass(const Model& model, const edits::NodeRef& op)
{
    return {"bypass", jsonNode(model, op)};
}

Command bypass(const Model& model, std::size_t graph, const std::vector<NodeId>& ops)
{
    if (ops.size() == 1)
        return bypass(model, {graph, ops.front()});
    return {"bypass", {{"within", jsonNodes(model.graph(graph), ops)}, {"subgraph", static_cast<qint64>(graph)}}};
}

Command setElement(const Model& model, const edits::TensorRef& constant, std::size_t index, double number)
{
    return {"constant",
            {{"tensor", jsonText(edits::referenceTo(model, constant))},
             {"numbers", QJsonObject{{QString::number(index), number}}}}};
}

} // namespace commands
} // namespace graft
