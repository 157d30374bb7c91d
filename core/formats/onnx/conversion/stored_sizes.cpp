#include "core/formats/onnx/conversion/stored_sizes.h"

#include "core/formats/tflite/ops/inference/graph_shapes.h"
#include "core/graph/edit.h"
#include "core/graph/lists.h"

namespace graft::onnx {
namespace {

/// The first axis is the batch, and stays 1 unless no other is dynamic.
Shape shapeAt(Shape shape, std::int64_t size, bool growsFirst)
{
    if (!shape.empty() && shape.front() < 0 && !growsFirst)
        shape.front() = 1;
    std::ranges::replace(shape, dynamicSize, size);
    return shape;
}

bool fits(const Graph& graph, std::int64_t size, bool growsFirst)
{
    tflite::GraphShapes shapes(graph);
    for (const ValueId id : graph.inputs())
        shapes.setShape(id, shapeAt(graph.shape(id), size, growsFirst));
    try {
        for (const NodeId id : graph.order()) {
            shapes.infer(graph.node(id));
            if (contains(shapes.of(graph.output(id)).shape.value_or(Shape()), 0))
                return false;
        }
    } catch (const Error&) {
        return false;
    }
    return true;
}

} // namespace

Graph withSizesThatFit(const Graph& converted)
{
    const bool growsFirst = std::ranges::all_of(converted.inputs(), [&](ValueId id) {
        return dynamicCount(shapeAt(converted.shape(id), dynamicSize, false)) == 0;
    });
    constexpr std::array sizes{1, 32, 64, 256, 1024, 16384};
    const auto* size =
        std::ranges::find_if(sizes, [&](std::int64_t each) { return fits(converted, each, growsFirst); });
    if (size == sizes.begin() || size == sizes.end())
        return converted;
    Edit edit(converted);
    for (const ValueId id : converted.inputs()) {
        Value input = converted.value(id);
        input.nominalShape = input.type.isStatic() ? Shape() : shapeAt(input.type.shape, *size, growsFirst);
        edit.replace(id, std::move(input));
    }
    return std::move(edit).commit();
}

} // namespace graft::onnx
