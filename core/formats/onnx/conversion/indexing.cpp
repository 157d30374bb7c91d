// Ops that pick or place elements by their positions. ONNX counts negative ones from the end, and TFLite refuses them.

#include "core/formats/onnx/conversion/spelling.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

namespace graft::onnx {
namespace {

/// The indices in an input, as int32 that count from the start. `sizes` broadcasts along their last axis.
ValueId fromStart(const Source& source, std::size_t slot, ValueId sizes)
{
    Draft& draft = source.draft;
    if (isFloat(draft.type(source.tensor(slot)).dtype))
        fail("its indices must be integers");
    const auto stored = draft.constant(source.tensor(slot));
    const auto known = draft.knownInts(sizes);
    Ints numbers;
    for (std::size_t index = 0; stored && index < stored->size(); ++index) {
        const auto number = static_cast<std::int64_t>(std::clamp<double>(stored->stored(index), INT32_MIN, INT32_MAX));
        numbers.push_back(number < 0 && known ? number + known->at(index % known->size()) : number);
    }
    if (stored && std::ranges::min(numbers) >= 0)
        return draft.add(int32Constant("", stored->shape(), numbers));
    const ValueId size = shapeOf(draft, sizes) == Shape{1} ? draft.reshaped(sizes, {}) : sizes;
    return Spelling(source).with("a", source.indices(slot)).with("n", size)("SELECT_V2(LESS(a, 0), ADD(a, n), a)");
}

/// One of the bounds of a Slice, as a list of one int32.
ValueId boundOf(const Source& source, std::size_t slot, std::size_t entry, std::int64_t bound)
{
    Draft& draft = source.draft;
    if (Symbols::isNumber(bound))
        return draft.ints({std::clamp<std::int64_t>(bound, -INT32_MAX, INT32_MAX)});
    ValueId list = source.tensor(slot);
    if (draft.type(list).dtype == DType::Int64 && !draft.isNarrow(list))
        list = Spelling(source).with("a", list)("MINIMUM(MAXIMUM(a, -2147483647), 2147483647)");
    return sliced(draft, draft.cast(list, DType::Int32), 0, static_cast<std::int64_t>(entry), 1);
}

Tensors slicing(const Source& source)
{
    constexpr std::size_t mostAxes = 5;
    Draft& draft = source.draft;
    const Shape shape = shapeOf(draft, source.tensor());
    if (shape.size() > mostAxes)
        fail("TFLite slices tensors of up to {} dimensions", mostAxes);
    Tensors starts(shape.size(), draft.ints({0}));
    Tensors ends;
    Ints steps(shape.size(), 1);
    std::int64_t openEnds = 0;
    for (const std::int64_t size : shape) {
        openEnds |= std::int64_t{size < 0 ? 1 : 0} << ends.size();
        ends.push_back(draft.ints({std::max<std::int64_t>(size, 0)}));
    }
    for (std::size_t entry = 0; Cut cut : source.cuts()) {
        bool isOpen = cut.end >= INT32_MAX || (cut.step < 0 && Symbols::isNumber(cut.end) && cut.end <= -INT32_MAX);
        if (shape[cut.axis] >= 0 && Symbols::isNumber(cut.start) && Symbols::isNumber(cut.end)) {
            const auto [first, count] = cut.within(shape[cut.axis]);
            cut.start = first;
            cut.end = first + (count - 1) * cut.step + (cut.step > 0 ? 1 : -1);
            isOpen = cut.end < 0;
        } else if (cut.step < 0 && cut.start < -1) {
            fail("it goes backwards from a place that depends on a dynamic size");
        }
        starts[cut.axis] = boundOf(source, 1, entry, cut.start);
        ends[cut.axis] = boundOf(source, 2, entry++, isOpen ? 0 : cut.end);
        steps[cut.axis] = cut.step;
        openEnds = (openEnds & ~(std::int64_t{1} << cut.axis)) | (std::int64_t{isOpen ? 1 : 0} << cut.axis);
    }
    return {draft.op("STRIDED_SLICE",
                     {source.tensor(), joinedLists(draft, starts), joinedLists(draft, ends), draft.ints(steps)},
                     {{"end_mask", openEnds}})};
}

Tensors gathering(const Source& source)
{
    const std::size_t axis = source.axis(0);
    return {source.draft.op("GATHER",
                            {source.tensor(), fromStart(source, 1, sizesOf(source.draft, source.tensor(), axis))},
                            {{"axis", static_cast<std::int64_t>(axis)}})};
}

/// Each index becomes a position among all elements of the input.
Tensors gatheringElements(const Source& source)
{
    Draft& draft = source.draft;
    const std::size_t rank = source.rank();
    if (source.rank(1) != rank)
        fail("its indices do not fit its input");

    ValueId place = noValue;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const ValueId along = axis == source.axis(0)
                                  ? fromStart(source, 1, sizesOf(draft, source.tensor(), axis))
                                  : alongAxis(draft, positionsAlong(draft, source.tensor(1), axis), axis, rank);
        place = axis == 0 ? along
                          : draft.op("ADD", {draft.op("MUL", {place, sizesOf(draft, source.tensor(), axis)}), along});
    }
    return {draft.op("GATHER", {draft.reshaped(source.tensor(),
                                               {elementCount(shapeOf(draft, source.tensor())).value_or(dynamicSize)}),
                                place})};
}

ValueId coordinatesOf(const Source& source)
{
    const std::int64_t depth = source.shape(1, 1).back();
    if (source.integer("batch_dims") != 0 || depth < 1 || std::cmp_greater(depth, source.rank()))
        fail("it has batch dimensions, or the length of its indices is not known");
    return fromStart(source, 1, sizesOf(source.draft, source.tensor(), 0, static_cast<std::size_t>(depth)));
}

/// TFLite's op adds its updates to zeros.
Tensors scattering(const Source& source)
{
    Draft& draft = source.draft;
    const std::string reduction = source.node.attributes.text("reduction", "none");
    if (reduction != "none" && reduction != "add")
        fail("TFLite scatters only by adding");
    const ValueId coordinates = coordinatesOf(source);
    const auto scattered = [&](ValueId updates) {
        return draft.op("SCATTER_ND", {coordinates, updates, sizesOf(draft, source.tensor(), 0, source.rank())}, {},
                        draft.type(updates).dtype);
    };
    Spelling spell(source);
    spell.with("u", scattered(source.tensor(2))).with("m", scattered(spell("ADD(ZEROS_LIKE(c), 1)")));
    return {spell(reduction == "add" ? "ADD(a, u)" : "SELECT_V2(GREATER(m, 0), u, a)")};
}

Tensors encodingClasses(const Source& source)
{
    Draft& draft = source.draft;
    if (!contains(std::array{DType::Float32, DType::Int32, DType::Int64}, source.input(2).dtype))
        fail("TFLite has no {} kernel for it", nameOf(source.input(2).dtype));
    const ValueId depth = draft.reshaped(source.indices(1), {});
    const ValueId classes =
        Spelling(source).with("a", source.indices(0)).with("n", depth)("SELECT_V2(LESS(a, 0), ADD(a, n), a)");
    const auto number = [&](std::int64_t index) {
        return draft.reshaped(sliced(draft, source.tensor(2), 0, index, 1), {});
    };
    const auto axis = static_cast<std::int64_t>(axisIn(source.integer("axis", -1), source.rank() + 1));
    return {draft.op("ONE_HOT", {classes, depth, number(1), number(0)}, {{"axis", axis}}, source.input(2).dtype)};
}

Tensors findingNonZero(const Source& source)
{
    source.shape(0, 1);
    return {source.draft.transposed(source.draft.op("WHERE", {source.tensor()}, {}, DType::Int64), {1, 0})};
}

} // namespace

std::vector<Translation> indexingTranslations()
{
    using enum Takes;
    return {
        {"Slice", slicing, "", Anything},
        {"Gather", gathering, "", Anything},
        {"GatherElements", gatheringElements, "", Anything},
        {"GatherND",
         [](const Source& source) {
             return Tensors{source.draft.op("GATHER_ND", {source.tensor(), coordinatesOf(source)})};
         },
         "", Anything},
        {"ScatterND", scattering, "", Numbers},
        {"OneHot", encodingClasses, "", Numbers},
        {"NonZero", findingNonZero, "", Anything},
    };
}

} // namespace graft::onnx
