#include "core/formats/tflite/file/checks.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/overwrites.h"
#include "core/graph/print.h"
#include "core/graph/validate.h"

#include <fmt/format.h>

namespace graft::tflite {
namespace {

void checkStructure(const Graph& graph, std::size_t index, Diagnostics& warnings)
{
    if (const auto defect = findDefect(graph)) {
        warn(warnings, "malformed", "Subgraph {} cannot be rewritten: {}.", index, *defect);
    } else if (const auto overwrites = findOverwrites(graph); !overwrites.empty()) {
        const Overwrite& first = overwrites.front();
        warnings.push_back(
            {"overwrite",
             fmt::format(
                 "Without XNNPACK, LiteRT lets {} overwrite '{}' before its last use, so its results may be wrong.",
                 graph.node(first.writer).op, labelOf(graph, first.victim)),
             index, first.writer, "prevent-overwrite"});
    }
}

void checkQuantizedAxes(const Graph& graph, Diagnostics& warnings)
{
    std::vector<ValueId> odd = graph.values();
    std::erase_if(odd, [&](ValueId id) {
        const Value& value = graph.value(id);
        return !value.quantization.isPerAxis() || !value.type.ranked ||
               static_cast<std::size_t>(value.quantization.axis) < value.type.rank();
    });
    if (!odd.empty())
        warn(warnings, "malformed",
             "LiteRT refuses this model: the quantized axis is out of range in {}, such as '{}'.",
             countText(std::ssize(odd), "tensor"), labelOf(graph, odd.front()));
}

} // namespace

Diagnostics warningsAbout(const Model& model)
{
    Diagnostics warnings;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        checkStructure(model.graph(index), index, warnings);
        checkQuantizedAxes(model.graph(index), warnings);
    }
    for (const std::string& field : dynamic_cast<const ModelExtra&>(*model.native).unknownFields)
        warn(warnings, "unknown-field", "The file has {}, which is newer than Graft, so it cannot be exported.", field);
    return warnings;
}

} // namespace graft::tflite
