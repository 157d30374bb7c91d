// Attention, as opset 23 has it, without a cache.

#include "core/formats/onnx/conversion/spelling.h"

#include <cmath>

namespace graft::onnx {
namespace {

/// Batch, heads, tokens, features.
ValueId inHeads(const Source& source, std::size_t slot, std::int64_t heads)
{
    Draft& draft = source.draft;
    const ValueId id = source.tensor(slot);
    if (source.shape(slot, 3).size() == 4)
        return id;
    const std::int64_t features = staticShapeOf(draft, id, 2).back();
    if (heads < 1 || features % heads != 0)
        fail("its number of heads does not fit its inputs");
    return draft.transposed(
        reshapedTo(draft, id, joinedLists(draft, {sizesOf(draft, id, 0, 2), draft.ints({heads, features / heads})})),
        {0, 2, 1, 3});
}

/// Several heads of the query may share one of the keys and values.
ValueId withHeadsRepeated(Draft& draft, ValueId id, std::int64_t heads)
{
    constexpr std::int64_t mostHeads = 4096;
    const std::int64_t own = shapeOf(draft, id)[1];
    if (own < 1 || heads < 1 || heads > mostHeads || heads % own != 0)
        fail("its number of heads does not fit its inputs");
    Ints sources;
    for (std::int64_t head = 0; head < heads; ++head)
        sources.push_back(head / (heads / own));
    return gathered(draft, id, 1, sources);
}

} // namespace

Tensors translateAttention(const Source& source)
{
    Draft& draft = source.draft;
    const Attributes& settings = source.node.attributes;
    if (source.tensors.size() > 4 || source.integer("left_window_size", -1) >= 0 ||
        source.integer("right_window_size", -1) >= 0)
        fail("it has a cache, lengths or a window");
    const ValueId query = inHeads(source, 0, source.integer("q_num_heads"));
    const auto shared = [&](std::size_t slot) {
        return withHeadsRepeated(draft, inHeads(source, slot, source.integer("kv_num_heads")),
                                 shapeOf(draft, query)[1]);
    };
    const double scale = settings.real("scale", 1 / std::sqrt(staticShapeOf(draft, query, 3).back()));
    ValueId scores =
        draft.op("BATCH_MATMUL", {draft.op("MUL", {query, draft.scalar(static_cast<float>(scale))}), shared(1)},
                 {{"adj_y", true}});
    if (settings.real("softcap") > 0)
        scores = Spelling(source).with("a", scores)("MUL(TANH(DIV(a, softcap)), softcap)");
    if (source.has(3)) {
        if (source.shape(3, 1).back() > 0 && source.shape(3).back() < shapeOf(draft, scores).back())
            fail("its mask is shorter than its keys");
        scores = Spelling(source).with("a", scores)(
            source.input(3).dtype == DType::Bool ? "SELECT_V2(d, a, -3.4028234e38)" : "ADD(a, d)");
    }
    if (source.integer("is_causal") != 0)
        scores = Spelling(source)
                     .with("a", scores)
                     .with("k", diagonalsOf(draft, scores))
                     .with("z", scalarOf(draft, DType::Int32, 0))("SELECT_V2(LESS_EQUAL(k, z), a, -3.4028234e38)");
    ValueId weights = draft.op("SOFTMAX", {scores}, {{"beta", 1.0}});
    // A token that may see no other gets zeros.
    if (source.has(3))
        weights = Spelling(source)
                      .with("a", scores)
                      .with("w", weights)
                      .over({3})("SELECT_V2(GREATER(REDUCE_MAX(a), -3.4028234e38), w, 0)");
    const ValueId result = draft.op("BATCH_MATMUL", {weights, shared(2)});
    if (source.rank() == 4)
        return {result};
    return {reshapedTo(draft, draft.transposed(result, {0, 2, 1, 3}),
                       joinedLists(draft, {sizesOf(draft, source.tensor(), 0, 2), draft.ints({-1})}))};
}

} // namespace graft::onnx
