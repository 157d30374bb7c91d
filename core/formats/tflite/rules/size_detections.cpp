// Converters store no shapes for the results of TFLite_Detection_PostProcess, and Micro would write past their ends.

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/rules/speller.h"

#include <flatbuffers/flexbuffers.h>
#include <map>

namespace graft::rules {
namespace {

Outcome matchSizeDetections(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const Buffer options = Buffer::ofText(tflite::extraOf(node).customOptions.text());
    if (node.outputs.size() != 4 || graph.type(node.outputs.front()).rank() == 3 ||
        !flexbuffers::VerifyBuffer(options.data(), options.size()))
        return NoMatch{};
    const flexbuffers::Map settings = flexbuffers::GetRoot(options.data(), options.size()).AsMap();
    const std::int64_t rows =
        std::int64_t{settings["max_detections"].AsInt32()} * settings["max_classes_per_detection"].AsInt32();
    if (rows < 1 || rows > INT32_MAX)
        return NoMatch{};
    return Match{{id}, fmt::format("room for {} detections", rows), [rows, results = node.outputs](Edit& edit) {
                     const std::array<Shape, 4> shapes{{{1, rows, 4}, {1, rows}, {1, rows}, {1}}};
                     for (std::size_t slot = 0; slot < shapes.size(); ++slot)
                         edit.replace(results[slot],
                                      {edit.graph().value(results[slot]).name, {DType::Float32, shapes.at(slot)}});
                 }};
}

} // namespace

Rule sizeDetections()
{
    return lowering("size-detections", "Size the detections",
                    "The results of TFLite_Detection_PostProcess get their shapes in the file.",
                    [](const Model& model, std::size_t index, const RuleSettings& settings) {
                        std::map<NodeId, Outcome> matches;
                        for (const NodeId id : model.graph(index).order()) {
                            const auto refusal = model.graph(index).node(id).op == "TFLite_Detection_PostProcess"
                                                     ? refusalFor(settings, model.graph(index), id)
                                                     : std::nullopt;
                            if (refusal && (refusal->code == "setting" || settings.target.empty()))
                                matches[id] = matchSizeDetections(model.graph(index), id);
                        }
                        return matches;
                    });
}

} // namespace graft::rules
