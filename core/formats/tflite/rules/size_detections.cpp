// Converters store no shapes for the results of TFLite_Detection_PostProcess, and Micro would write past their ends.

#include "core/formats/tflite/ops/custom_options.h"
#include "core/formats/tflite/rules/speller.h"

#include <map>

namespace graft::rules {
namespace {

Outcome matchSizeDetections(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const std::vector<Shape> shapes = tflite::detectionShapes(node);
    if (shapes.empty() || graph.type(node.outputs.front()).rank() == 3)
        return NoMatch{};
    return Match{
        {id}, fmt::format("room for {} detections", shapes[0][1]), [shapes, results = node.outputs](Edit& edit) {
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
