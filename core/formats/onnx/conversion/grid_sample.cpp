// GridSample over an image, as GATHERs of the neighbouring pixels.

#include "core/formats/onnx/conversion/spelling.h"

namespace graft::onnx {
namespace {

/// Along one axis: the pixels that each point of the grid reads, as whole floats, with their weights.
std::vector<std::pair<ValueId, ValueId>> neighboursAlong(const Source& source, std::size_t axis)
{
    Draft& draft = source.draft;
    const Attributes& settings = source.node.attributes;
    Spelling spell(source);
    // The grid has x before y.
    spell.with("g", sliced(draft, source.tensor(1), 3, axis == 2 ? 1 : 0, 1))
        .with("n", draft.cast(sizesOf(draft, source.tensor(), axis), DType::Float32));
    spell.with("p", spell(source.integer("align_corners") != 0 ? "MUL(MUL(ADD(g, 1), 0.5), SUB(n, 1))"
                                                               : "MUL(SUB(MUL(ADD(g, 1), n), 1), 0.5)"));
    using Forms = std::vector<std::pair<std::string_view, std::string_view>>;
    std::vector<std::pair<ValueId, ValueId>> neighbours;
    for (const auto& [place, weight] :
         settings.text("mode") == "nearest"
             ? Forms{{"ROUND(p)", "1"}}
             : Forms{{"FLOOR(p)", "SUB(1, SUB(p, FLOOR(p)))"}, {"ADD(FLOOR(p), 1)", "SUB(p, FLOOR(p))"}}) {
        const std::string inside = fmt::format("MINIMUM(MAXIMUM({}, 0), SUB(n, 1))", place);
        neighbours.emplace_back(spell(inside),
                                settings.text("padding_mode") == "border"
                                    ? spell(weight)
                                    : spell(fmt::format("SELECT_V2(EQUAL({}, {}), {}, 0)", place, inside, weight)));
    }
    return neighbours;
}

} // namespace

Tensors translateGridSample(const Source& source)
{
    Draft& draft = source.draft;
    if (source.rank() != 4 || source.rank(1) != 4 || source.node.attributes.text("mode").ends_with("cubic") ||
        source.node.attributes.text("padding_mode") == "reflection")
        fail("only images are converted, and neither cubic sampling nor reflection");
    const auto columns = neighboursAlong(source, 3);
    return {withAxisLast(draft, source.tensor(), 1, [&](ValueId image) {
        const ValueId pixels = reshapedTo(
            draft, image, joinedLists(draft, {sizesOf(draft, image, 0), draft.ints({-1}), sizesOf(draft, image, 3)}));
        ValueId sum = noValue;
        for (const auto& [row, rowWeight] : neighboursAlong(source, 2)) {
            for (const auto& [column, columnWeight] : columns) {
                const ValueId place =
                    draft.op("ADD", {draft.op("MUL", {draft.cast(row, DType::Int32), sizesOf(draft, image, 2)}),
                                     draft.cast(column, DType::Int32)});
                const ValueId read = draft.op("GATHER", {pixels, withoutAxes(draft, place, {3})},
                                              {{"axis", std::int64_t{1}}, {"batch_dims", std::int64_t{1}}});
                const ValueId term = draft.op("MUL", {read, draft.op("MUL", {rowWeight, columnWeight})});
                sum = sum == noValue ? term : draft.op("ADD", {sum, term});
            }
        }
        return sum;
    })};
}

} // namespace graft::onnx
