#include "core/inspect/file_diff.h"

#include "core/graph/print.h"
#include "core/inspect/alignment.h"
#include "core/io/format.h"

#include <fmt/format.h>

namespace graft {
namespace {

std::string tensorText(const Graph& graph, ValueId id)
{
    return labelOf(graph, id) + ": " + encodingText(graph.value(id));
}

Attributes surroundingsOf(const Model& model, bool withAttachments)
{
    Attributes facts = model.native && withAttachments ? model.native->describe() : Attributes{};
    facts.set("format", std::string(model.graph(0).dialect().formatName()));
    facts.set("subgraphs", std::ssize(model.graphs));
    const Graph& main = model.graph(0);
    for (const auto& [role, ioTensors] : {std::pair("input", &main.inputs()), std::pair("output", &main.outputs())}) {
        for (std::size_t slot = 0; slot < ioTensors->size(); ++slot)
            facts.set(fmt::format("{} {}", role, slot), tensorText(main, (*ioTensors)[slot]));
    }
    for (const Signature& signature : model.signatures) {
        for (const auto& [role, ports] :
             {std::pair("input", &signature.inputs), std::pair("output", &signature.outputs)}) {
            for (const auto& [key, value] : *ports)
                facts.set(fmt::format("signature '{}', {} '{}'", signature.key, role, key),
                          tensorText(model.graph(signature.graph), value));
        }
    }
    for (const Attachment& attachment :
         withAttachments ? formatOf(model).attachments(model) : std::vector<Attachment>{}) {
        if (attachment.isPackedFile)
            facts.set(fmt::format("packed file '{}'", attachment.name), attachment.data);
    }
    return facts;
}

} // namespace

std::vector<FieldChange> surroundingChanges(const Model& before, const Model& after)
{
    const bool mayDiffer = before.native != after.native;
    return changedAttributes(surroundingsOf(before, mayDiffer), surroundingsOf(after, mayDiffer));
}

FileDiff diffFiles(const Model& first, const Model& second)
{
    FileDiff result{alignedTo(first, second)};
    result.surroundings = surroundingChanges(first, second);
    result.changes = diff(first, result.aligned, Names::Ignored);
    for (std::size_t index = 0; index < std::min(first.graphs.size(), second.graphs.size()); ++index) {
        if (first.graph(index).outputs() != result.aligned.graph(index).outputs() && result.empty())
            result.surroundings.push_back({fmt::format("outputs of subgraph {}", index), "", "come from other ops"});
    }
    return result;
}

} // namespace graft
