// NonMaxSuppression. TFLite's op takes one class of one picture.

#include "core/formats/onnx/conversion/spelling.h"
#include "core/formats/tflite/ops/op_table.h"

namespace graft::onnx {

Tensors translateSuppression(const Source& source)
{
    constexpr std::int64_t mostLists = 256;
    Draft& draft = source.draft;
    const Shape shape = shapeOf(draft, source.tensor(1));
    if (shape.size() != 3 || source.rank() != 3 || shape[0] < 1 || shape[1] < 1 || shape[0] * shape[1] > mostLists)
        fail("it needs a static number of pictures and classes, and at most {} of both together", mostLists);
    ValueId boxes = source.tensor();
    if (source.integer("center_point_box") != 0) {
        Spelling spell(source);
        spell.with("m", sliced(draft, boxes, 2, 0, 2)).with("s", sliced(draft, boxes, 2, 2, 2));
        boxes = joined(draft, {spell("SUB(m, MUL(s, 0.5))"), spell("ADD(m, MUL(s, 0.5))")}, 2);
    }
    const ValueId wanted = draft.op(
        "MINIMUM", {draft.reshaped(source.tensor(2), {1}), draft.cast(sizesOf(draft, boxes, 1), DType::Int64)});
    const ValueId most = draft.reshaped(settled(draft, draft.cast(wanted, DType::Int32)), {});
    const auto threshold = [&](std::size_t slot, float usual) {
        return source.has(slot) ? draft.reshaped(source.tensor(slot), {}) : draft.scalar(usual);
    };
    // TFLite drops a box whose overlap equals the threshold too.
    const ValueId overlap = Spelling(source).with("t", threshold(3, 0))("MINIMUM(ADD(MUL(t, 1.0000001), 1e-37), 1)");
    const auto entry = [&](ValueId id, std::int64_t index) {
        return withoutAxes(draft, sliced(draft, id, 0, index, 1), {0});
    };
    Tensors lists;
    for (std::int64_t picture = 0; picture < shape[0]; ++picture) {
        for (std::int64_t kind = 0; kind < shape[1]; ++kind) {
            Node node = tflite::makeNode("NON_MAX_SUPPRESSION_V4");
            node.inputs = {entry(boxes, picture), entry(entry(source.tensor(1), picture), kind), most, overlap,
                           threshold(4, -INFINITY)};
            const Tensors kept = draft.typedOp(
                std::move(node),
                {{DType::Int32, {draft.knownInts(most).value_or(Ints{dynamicSize}).front()}}, {DType::Int32}});
            const ValueId column = withAxes(draft, kept[0], {1});
            const ValueId rows = draft.op("ADD", {padded(draft, column, {0, 0, 2, 0}), draft.ints({picture, kind, 0})});
            lists.push_back(draft.op("SLICE", {rows, draft.ints({0, 0}),
                                               joinedLists(draft, {draft.reshaped(kept[1], {1}), draft.ints({3})})}));
        }
    }
    return {joined(draft, lists, 0)};
}

} // namespace graft::onnx
