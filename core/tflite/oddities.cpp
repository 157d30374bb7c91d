#include "core/tflite/oddities.h"

#include "core/graph/print.h"
#include "core/graph/validate.h"
#include "core/tflite/extras.h"
#include "core/tflite/overwrites.h"

#include <fmt/format.h>

namespace graft::tflite {
namespace {

void checkStructure(const Graph& graph, std::size_t index, std::vector<std::string>& warnings)
{
    if (const auto defect = findDefect(graph)) {
        warnings.push_back(fmt::format("Subgraph {} cannot be rewritten: {}.", index, *defect));
    } else if (const auto overwrites = findOverwrites(graph); !overwrites.empty()) {
        warnings.push_back(fmt::format(
            "Without XNNPACK, LiteRT lets {} overwrite '{}' before its last use, so its results may be wrong.",
            graph.node(overwrites.front().writer).op, labelOf(graph, overwrites.front().victim)));
    }
}

void checkQuantizedAxes(const Graph& graph, std::vector<std::string>& warnings)
{
    std::vector<ValueId> odd = graph.values();
    std::erase_if(odd, [&](ValueId id) {
        const Value& value = graph.value(id);
        return !value.quantization.isPerAxis() || !value.type.ranked ||
               static_cast<std::size_t>(value.quantization.axis) < value.type.rank();
    });
    if (!odd.empty())
        warnings.push_back(
            fmt::format("LiteRT refuses this model: the quantized axis is out of range in {}, such as '{}'.",
                        countText(std::ssize(odd), "tensor"), labelOf(graph, odd.front())));
}

} // namespace

std::vector<std::string> findOddities(const Model& model)
{
    std::vector<std::string> warnings;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        checkStructure(model.graph(index), index, warnings);
        checkQuantizedAxes(model.graph(index), warnings);
    }
    for (const std::string& field : dynamic_cast<const ModelExtra&>(*model.native).unknownFields)
        warnings.push_back(fmt::format("The file has {}, which is newer than Graft, so it cannot be exported.", field));
    return warnings;
}

} // namespace graft::tflite
