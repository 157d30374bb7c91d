#include "app/cli/job.h"
#include "core/edits/edits.h"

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

/// Renaming comes last, so that every name is that of the input file.
std::vector<Command> editsIn(const Arguments& arguments)
{
    std::vector<Command> edits;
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
    if (edits.empty())
        failFully("No edit was asked for. 'graft-cli edit --help' lists them.");
    return edits;
}

} // namespace

Status edit(const Arguments& arguments)
{
    const std::vector<Command> edits = editsIn(arguments);
    Job job(arguments);
    for (const Command& command : edits)
        job.apply(command);
    return job.finish();
}

} // namespace graft::cli
