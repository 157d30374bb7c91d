// Ops that reshape, join, pad or make tensors.

#include "core/formats/onnx/conversion/spelling.h"
#include "core/formats/onnx/file/messages.h"
#include "core/formats/tflite/file/reflection.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

namespace graft::onnx {
namespace {

/// The sizes of the result, with constants for those that are static.
ValueId targetOf(const Source& source, const std::function<ValueId(std::size_t axis)>& dynamicOne)
{
    Tensors sizes;
    for (const std::int64_t size : source.resultShape())
        sizes.push_back(size >= 0 ? source.draft.ints({size}) : dynamicOne(sizes.size()));
    return joinedLists(source.draft, sizes);
}

Tensors reshaping(const Source& source)
{
    Draft& draft = source.draft;
    if (dynamicCount(source.resultShape()) <= 1)
        return {draft.reshaped(source.tensor(), source.resultShape())};
    if (source.node.op == "Flatten") {
        const ValueId leading = sizesOf(draft, source.tensor(), 0, source.axis(1));
        return {
            reshapedTo(draft, source.tensor(),
                       joinedLists(draft, {draft.op("REDUCE_PROD", {leading, draft.ints({0})}, {{"keep_dims", true}}),
                                           draft.ints({-1})}))};
    }
    const Ints given = source.listed("shape", 1);
    const ValueId target = targetOf(source, [&](std::size_t axis) {
        if (given[axis] == 0)
            return sizesOf(draft, source.tensor(), axis);
        return given[axis] == -1 ? draft.ints({-1})
                                 : sliced(draft, source.indices(1), 0, static_cast<std::int64_t>(axis), 1);
    });
    return {reshapedTo(draft, source.tensor(), contains(given, 0) ? target : source.indices(1))};
}

Tensors squeezing(const Source& source)
{
    Ints axes = source.constants("axes", 1);
    const std::size_t rank = std::max(source.rank(), source.resultShape().size());
    if (axes.empty())
        return {source.draft.reshaped(source.tensor(), source.resultShape())};
    for (std::int64_t& axis : axes)
        axis = static_cast<std::int64_t>(axisIn(axis, rank));
    sortUnique(axes);
    return {(source.node.op == "Squeeze" ? withoutAxes : withAxes)(source.draft, source.tensor(), axes)};
}

Tensors transposing(const Source& source)
{
    Ints order = source.node.attributes.ints("perm");
    for (std::size_t axis = order.empty() ? source.rank() : 0; axis-- > 0;)
        order.push_back(static_cast<std::int64_t>(axis));
    return {isIdentity(order) ? source.tensor() : source.draft.transposed(source.tensor(), order)};
}

Tensors joining(const Source& source)
{
    Tensors parts = source.tensors;
    std::erase_if(parts, [&](ValueId id) { return id == noValue || contains(source.draft.type(id).shape, 0); });
    return {parts.empty() ? source.tensor()
                          : joined(source.draft, parts,
                                   axisIn(source.integer("axis", 1), shapeOf(source.draft, parts.front()).size()))};
}

Tensors splitting(const Source& source)
{
    Draft& draft = source.draft;
    const std::size_t axis = source.axis(0);
    Ints sizes;
    while (sizes.size() < source.node.outputs.size())
        sizes.push_back(source.resultShape(sizes.size())[axis]);
    const ValueId along = scalarOf(draft, DType::Int32, static_cast<double>(axis));
    const Attributes options{{"num_splits", std::ssize(sizes)}};
    const std::vector dtypes(sizes.size(), draft.type(source.tensor()).dtype);
    const bool isKnown = dynamicCount(sizes) == 0;
    if (isKnown ? std::ranges::count(sizes, sizes.front()) == std::ssize(sizes) : !source.has(1))
        return draft.ops("SPLIT", {along, source.tensor()}, options, dtypes);
    return draft.ops("SPLIT_V", {source.tensor(), isKnown ? draft.ints(sizes) : source.indices(1), along}, options,
                     dtypes);
}

ValueId borderOf(const Source& source)
{
    if (!source.has(2) && source.node.attributes.real("value") != 0)
        return scalarOf(source.draft, source.input(0).dtype, source.node.attributes.real("value"));
    const auto known = source.has(2) ? source.draft.constant(source.tensors[2]) : std::nullopt;
    return !source.has(2) || (known && (known->size() == 0 || known->uniform() == 0))
               ? noValue
               : source.draft.reshaped(source.tensor(2), {});
}

ValueId paddedFromInside(const Source& source, const Ints& amounts, bool wraps)
{

    ValueId result = source.tensor();
    for (std::size_t axis = 0; axis < source.rank(); ++axis) {
        const std::int64_t size = source.shape(0)[axis];
        if (amounts[2 * axis] == 0 && amounts[2 * axis + 1] == 0)
            continue;
        requireListable(source.resultShape()[axis]);
        if (!Symbols::isNumber(size))
            fail("its TFLite form needs static sizes. Pin the sizes of the inputs first");
        Ints indices;
        for (std::int64_t index = -amounts[2 * axis]; index < size + amounts[2 * axis + 1]; ++index)
            indices.push_back(wraps ? (index % size + size) % size : std::clamp<std::int64_t>(index, 0, size - 1));
        result = gathered(source.draft, result, axis, indices);
    }
    return result;
}

Tensors padding(const Source& source)
{
    Draft& draft = source.draft;
    const std::string mode = source.node.attributes.text("mode", "constant");
    const auto rank = static_cast<std::int64_t>(source.rank());
    const Ints given = source.pads();
    Ints amounts;
    for (std::size_t axis = 0; axis < source.rank(); ++axis)
        append(amounts, std::array{given[axis], given[axis + source.rank()]});
    const bool areKnown = std::ranges::all_of(amounts, Symbols::isNumber);
    if (areKnown && mode == "constant")
        return {padded(draft, source.tensor(), amounts, borderOf(source))};
    if (areKnown ? std::ranges::any_of(amounts, [](std::int64_t amount) { return amount < 0; })
                 : source.has(3) || mode == "edge" || mode == "wrap")
        fail("in this mode, its amounts must be constants and not negative");
    if (mode == "edge" || mode == "wrap")
        return {paddedFromInside(source, amounts, mode == "wrap")};
    const ValueId pairs = areKnown ? draft.add(int32Constant("", {rank, 2}, amounts))
                                   : draft.transposed(draft.reshaped(source.indices(1), {2, rank}), {1, 0});
    if (mode == "reflect")
        return {draft.op("MIRROR_PAD", {source.tensor(), pairs},
                         {{"mode", tflite::enumerator("MirrorPadMode", "REFLECT")}})};
    const ValueId border = borderOf(source);
    return {border == noValue ? draft.op("PAD", {source.tensor(), pairs})
                              : draft.op("PADV2", {source.tensor(), pairs, border})};
}

Tensors expanding(const Source& source)
{
    Draft& draft = source.draft;
    const Ints wanted = source.numbers(1);
    const std::size_t rank = source.resultShape().size();
    const ValueId target = targetOf(source, [&](std::size_t axis) {
        const ValueId own = axis + source.rank() < rank ? draft.ints({1})
                                                        : sizesOf(draft, source.tensor(), axis + source.rank() - rank);
        if (axis + wanted.size() < rank || wanted[axis + wanted.size() - rank] == 1)
            return own;
        const ValueId other =
            sliced(draft, source.indices(1), 0, static_cast<std::int64_t>(axis + wanted.size() - rank), 1);
        return draft.knownInts(own) == Ints{1} ? other : draft.op("MAXIMUM", {own, other});
    });
    return {broadcastTo(draft, source.tensor(), target)};
}

Tensors measuring(const Source& source)
{
    Draft& draft = source.draft;
    const auto rank = static_cast<std::int64_t>(source.rank());
    const auto [first, count] =
        Cut{0, source.node.attributes.integer("start"), source.node.attributes.integer("end", INT32_MAX)}.within(rank);
    const ValueId sizes =
        sizesOf(draft, source.tensor(), static_cast<std::size_t>(first), static_cast<std::size_t>(count));
    return {source.node.op == "Size" ? draft.op("REDUCE_PROD", {sizes, draft.ints({0})}) : sizes};
}

Tensors filling(const Source& source)
{
    Draft& draft = source.draft;
    const auto given = tensorIn(source.node, "value");
    const DType dtype = source.result().dtype;
    if (given && (given->storage != Storage::Plain || elementCount(given->type.shape) != 1 ||
                  !contains(std::array{DType::Float32, DType::Int32, DType::Int64, DType::Bool}, dtype)))
        fail("TFLite has no {} kernel for it", nameOf(dtype));
    if (contains(source.analysis.graph().inputs(), source.node.inputs.front()))
        fail(
            "the caller would choose its size, and TFLite cannot hand out an empty tensor. Make that input a constant");
    const ValueId number = given ? draft.add({.type = {dtype}, .data = given->data}) : draft.scalar(0);
    return {source.resultShape().empty() ? number
                                         : draft.op("FILL", {settled(draft, source.indices(0)), number}, {}, dtype)};
}

Tensors counting(const Source& source)
{
    Tensors bounds;
    for (const std::size_t slot : {0, 1, 2})
        bounds.push_back(source.rank(slot) == 0 ? source.tensor(slot) : source.draft.reshaped(source.tensor(slot), {}));
    return {source.draft.op("RANGE", bounds)};
}

Tensors triangle(const Source& source)
{
    Draft& draft = source.draft;
    source.shape(0, 2);
    Spelling spell(source);
    spell.with("d", diagonalsOf(draft, source.tensor()));
    spell.with("k", source.has(1) ? draft.reshaped(source.indices(1), {}) : scalarOf(draft, DType::Int32, 0));
    return {spell(source.integer("upper", 1) != 0 ? "SELECT_V2(GREATER_EQUAL(d, k), a, 0)"
                                                  : "SELECT_V2(LESS_EQUAL(d, k), a, 0)")};
}

Tensors byBlocks(const Source& source)
{
    Draft& draft = source.draft;
    const std::int64_t block = source.integer("blocksize");
    const bool isByChannel = source.node.attributes.text("mode") == "CRD";
    const bool widens = source.node.op == "DepthToSpace";
    const std::int64_t depth = (widens ? shapeOf(draft, source.tensor()) : source.resultShape()).at(1);
    if (block < 1 || (isByChannel && (depth < 0 || depth % (block * block) != 0)))
        fail("its channels are dynamic, or do not fit its blocks");
    requireListable(depth);
    // TFLite keeps together the channels of one position of a block, and CRD the positions of one channel.
    Ints order;
    for (std::int64_t index = 0, channels = depth / (block * block); isByChannel && index < depth; ++index)
        order.push_back(index % channels * block * block + index / channels);
    return {withAxisLast(draft, source.tensor(), 1, [&](ValueId image) {
        const ValueId result =
            draft.op(source.translation.form, {isByChannel && widens ? gathered(draft, image, 3, order) : image},
                     {{"block_size", block}});
        return isByChannel && !widens ? gathered(draft, result, 3, inverse(order)) : result;
    })};
}

} // namespace

std::vector<Translation> movementTranslations()
{
    using enum Takes;
    return {
        {"Reshape Flatten", reshaping, "", Anything},
        {"Squeeze Unsqueeze", squeezing, "", Anything},
        {"Transpose", transposing, "", Anything},
        {"Concat", joining, "", Anything},
        {"Split", splitting, "", Anything},
        {"Pad", padding, "", Anything},
        {"Expand", expanding, "", Anything},
        {"Tile",
         [](const Source& source) {
             return Tensors{source.draft.op("TILE", {source.tensor(), settled(source.draft, source.indices(1))})};
         },
         "", Anything},
        {"Shape Size", measuring, "", Anything},
        {"ConstantOfShape", filling, "", Numbers},
        {"Range", counting, "", Numbers},
        {"Trilu", triangle, "", Anything},
        {"DepthToSpace", byBlocks, "DEPTH_TO_SPACE", Numbers},
        {"SpaceToDepth", byBlocks, "SPACE_TO_DEPTH", Numbers},
    };
}

} // namespace graft::onnx
