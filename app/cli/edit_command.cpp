#include "app/cli/job.h"
#include "core/edits/edits.h"
#include "core/graph/lists.h"
#include "core/session/fields.h"

namespace graft::cli {
namespace {

/// Tensor names may hold "=" themselves, and shapes never do.
std::pair<std::string, std::string> splitPair(const std::string& text, std::string_view option, std::string_view form)
{
    const std::size_t sign = text.rfind('=');
    if (sign == std::string::npos || sign == 0)
        failFully("{} takes {}, not '{}'.", option, form, text);
    return {text.substr(0, sign), text.substr(sign + 1)};
}

edits::TensorRef targetOf(const TypedEdit& typed, const Model& model)
{
    try {
        return edits::tensorNamed(model, typed.target);
    } catch (const Error& error) {
        failFully("--{} is not possible: {}.", typed.kind, error.what());
    }
}

/// An edit of an input takes the normalization along.
Command commandFor(const TypedEdit& typed, const Model& model, std::vector<float>& normalization)
{
    if (typed.kind == "add-output")
        return {typed.kind, {{"name", jsonText(typed.target)}, {"expression", jsonText(typed.text)}}};
    const auto [index, tensor] = targetOf(typed, model);
    Command command{typed.kind, {{"tensor", jsonText(typed.target)}}};
    if (typed.kind == "after" && !normalization.empty() && index == 0 && contains(model.graph(0).inputs(), tensor))
        command.arguments["normalization"] = jsonFloats(std::exchange(normalization, {}));
    if (typed.kind == "constant")
        command.arguments["path"] = jsonPath(typed.text);
    else
        command.arguments["expression"] = jsonText(typed.text);
    if (typed.kind != "bypass" && typed.kind != "attribute")
        return command;
    const NodeId op = model.graph(index).producer(tensor);
    if (op == noNode)
        failFully("--{} takes the result of an op, and '{}' is none.", typed.kind, typed.target);
    if (typed.kind == "bypass")
        return commands::bypass(model, index, {op});
    const auto [name, value] = splitPair(typed.text, "--attribute", "TENSOR NAME=VALUE");
    return commands::setAttribute(model, {index, op}, name, value);
}

/// Those that say which part of the model the others are about.
std::vector<Command> firstEditsIn(const Arguments& arguments)
{
    std::vector<Command> edits;
    if (!arguments.signatures.empty())
        edits.push_back({"signatures", {{"keys", jsonTexts(arguments.signatures)}}});
    if (arguments.cuts())
        edits.push_back(commands::cut(arguments.inputs, arguments.outputs));
    std::vector<std::pair<std::string, Shape>> shapes;
    for (const std::string& text : arguments.shapes) {
        const auto [name, sizes] = splitPair(text, "--shape", "NAME=2,440");
        if (std::ranges::count(shapes, name, &decltype(shapes)::value_type::first) > 0)
            failFully("--shape names '{}' twice.", name);
        shapes.emplace_back(name, edits::parseShape(sizes));
    }
    if (!shapes.empty())
        edits.push_back(commands::setShapes(shapes));
    return edits;
}

/// Renaming comes last, so that every name is that of the input file.
std::vector<Command> lastEditsIn(const Arguments& arguments)
{
    std::vector<Command> edits;
    edits.reserve(arguments.channelsLast.size());
    for (const std::string& ioTensor : arguments.channelsLast)
        edits.push_back({"channels-last", {{"tensor", jsonText(ioTensor)}}});
    if (!arguments.inputType.empty() || !arguments.outputType.empty())
        edits.push_back(commands::changeAllTypes(arguments.inputType, arguments.outputType));
    std::vector<edits::Renaming> renamings;
    for (const std::string& text : arguments.renamings) {
        const auto [from, to] = splitPair(text, "--rename", "OLD=NEW");
        if (std::ranges::count(renamings, from, &edits::Renaming::from) > 0)
            failFully("--rename names '{}' twice.", from);
        renamings.push_back({from, to});
    }
    if (!renamings.empty())
        edits.push_back(commands::rename(renamings, false));

    return edits;
}

} // namespace

Status edit(const Arguments& arguments)
{
    const std::vector<Command> first = firstEditsIn(arguments);
    const std::vector<Command> last = lastEditsIn(arguments);
    std::vector<float> normalization = arguments.normalization;
    if (first.empty() && last.empty() && arguments.typedEdits.empty() && arguments.labels.empty() &&
        normalization.empty())
        failFully("No edit was asked for. 'graft-cli edit --help' lists them.");
    Job job(arguments);
    for (const Command& command : first)
        job.apply(command);
    for (const TypedEdit& typed : arguments.typedEdits)
        job.apply(commandFor(typed, job.model(), normalization));
    for (const Command& command : last)
        job.apply(command);
    if (!arguments.labels.empty() || !normalization.empty())
        job.apply(commands::setMetadata(arguments.labels, normalization));
    return job.finish();
}

Status join(const Arguments& arguments)
{
    QJsonObject feeds;
    for (const std::string& text : arguments.connections) {
        const auto [output, input] = splitPair(text, "--connect", "OUTPUT=INPUT");
        if (feeds.contains(jsonText(input)))
            failFully("--connect feeds '{}' twice.", input);
        feeds[jsonText(input)] = jsonText(output);
    }
    Job job(arguments);
    job.apply({"join", {{"path", jsonPath(arguments.otherModel)}, {"connect", feeds}}});
    return job.finish();
}

} // namespace graft::cli
