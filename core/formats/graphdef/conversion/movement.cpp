// Ops that move, pick or make elements.

#include "core/formats/graphdef/conversion/source.h"
#include "core/formats/tflite/file/extras.h"
#include "core/graph/lists.h"

namespace graft::graphdef {
namespace {

Tensors passedOn(const Source& source)
{
    return source.inputs;
}

/// One tensor, and then sizes, axes or bounds.
Tensors withIndices(const Source& source)
{
    Tensors inputs{source.input(0)};
    while (inputs.size() < source.inputs.size())
        inputs.push_back(source.indices(inputs.size()));
    return {source.draft.op(source.target, inputs,
                            source.copied("begin_mask end_mask shrink_axis_mask align_corners half_pixel_centers"))};
}

/// The subscripts of a StridedSlice, by their place in its bounds and masks.
struct Subscripts {
    /// Those that take an axis of the input, before and after the ellipsis.
    Ints leading;
    Ints trailing;
    /// Axes of the result, in the order in which to add them. Those after the ellipsis count from the end.
    Ints newAxes;
};

bool hasMaskBit(const Source& source, std::string_view mask, std::int64_t entry)
{
    return ((source.node.attributes.integer(mask) >> entry) & 1) != 0;
}

Subscripts subscriptsOf(const Source& source, std::int64_t count)
{
    Subscripts subscripts;
    const auto take = [&](std::int64_t entry, Ints& side, std::int64_t& axis, std::int64_t step) {
        const bool isNew = hasMaskBit(source, "new_axis_mask", entry);
        (isNew ? subscripts.newAxes : side).push_back(isNew ? axis : entry);
        if (isNew || !hasMaskBit(source, "shrink_axis_mask", entry))
            axis += step;
    };
    std::int64_t ellipsis = 0;
    for (std::int64_t axis = 0; ellipsis < count && !hasMaskBit(source, "ellipsis_mask", ellipsis); ++ellipsis)
        take(ellipsis, subscripts.leading, axis, 1);
    for (std::int64_t axis = -1, entry = count - 1; entry > ellipsis; --entry)
        take(entry, subscripts.trailing, axis, -1);
    std::ranges::reverse(subscripts.trailing);
    return subscripts;
}

/// Some entries of a list of bounds. The one past its end is 1, which is the stride of a whole axis.
ValueId pickedBounds(Draft& draft, ValueId list, const Ints& entries)
{
    if (auto numbers = draft.knownInts(list)) {
        numbers->push_back(1);
        Ints picked(entries.size());
        std::ranges::transform(entries, picked.begin(), [&](std::int64_t entry) { return (*numbers)[entry]; });
        return draft.ints(picked);
    }
    return draft.op("GATHER", {draft.op("CONCATENATION", {list, draft.ints({1})}), draft.ints(entries)});
}

ValueId slicedAt(const Source& source, const Subscripts& subscripts, std::int64_t count)
{
    Draft& draft = source.draft;
    const TensorType& type = draft.type(source.input(0));
    const std::int64_t before = std::ssize(subscripts.leading);
    const std::int64_t between = type.ranked ? std::ssize(type.shape) - before - std::ssize(subscripts.trailing) : 1;
    if (between < 0 || type.rank() > 31)
        fail("its subscripts do not fit the rank of its input");
    // Without a rank the ellipsis has to stay, so it gets a spare axis and is never empty.
    const bool keepsEllipsis = !type.ranked && !subscripts.trailing.empty();
    Ints entries = subscripts.leading;
    entries.resize(entries.size() + static_cast<std::size_t>(type.ranked || keepsEllipsis ? between : 0), count);
    append(entries, subscripts.trailing);

    Attributes options{{"ellipsis_mask", std::int64_t{keepsEllipsis} << before}};
    for (const std::string_view mask : {"begin_mask", "end_mask", "shrink_axis_mask"}) {
        std::int64_t bits = 0;
        for (std::size_t axis = 0; axis < entries.size(); ++axis) {
            const bool isSet =
                entries[axis] == count ? mask != "shrink_axis_mask" : hasMaskBit(source, mask, entries[axis]);
            bits |= std::int64_t{isSet} << axis;
        }
        options.set(mask, bits);
    }
    // TensorFlow picks a single element by its index whatever the mask says, and LiteRT obeys the mask.
    options.set("begin_mask", options.integer("begin_mask") & ~options.integer("shrink_axis_mask"));
    Tensors inputs{keepsEllipsis ? draft.op("EXPAND_DIMS", {source.input(0), draft.ints({before})}) : source.input(0)};
    while (inputs.size() < 4)
        inputs.push_back(pickedBounds(draft, source.indices(inputs.size()), entries));
    const ValueId sliced = draft.op("STRIDED_SLICE", inputs, options);
    const std::int64_t spareAxis = std::ranges::count_if(
        subscripts.leading, [&](std::int64_t entry) { return !hasMaskBit(source, "shrink_axis_mask", entry); });
    return keepsEllipsis ? draft.op("SQUEEZE", {sliced}, {{"squeeze_dims", Ints{spareAxis}}}) : sliced;
}

/// LiteRT takes an empty ellipsis for one axis, and counts new axes against its limit of five, so both are spelled out.
Tensors stridedSlice(const Source& source)
{
    const Attributes& masks = source.node.attributes;
    if (masks.integer("ellipsis_mask") == 0 && masks.integer("new_axis_mask") == 0 &&
        (masks.integer("begin_mask") & masks.integer("shrink_axis_mask")) == 0)
        return withIndices(source);
    Draft& draft = source.draft;
    const Shape& bounds = draft.type(source.input(3)).shape;
    if (bounds.size() != 1 || bounds.front() < 0 || bounds.front() > 31)
        fail("the number of its subscripts is not known");
    for (const std::size_t slot : {1, 2}) {
        if (const auto numbers = draft.knownInts(source.input(slot)); numbers && std::ssize(*numbers) != bounds.front())
            fail("its bounds and strides differ in length");
    }
    const Subscripts subscripts = subscriptsOf(source, bounds.front());
    ValueId result = subscripts.leading.empty() && subscripts.trailing.empty()
                         ? source.input(0)
                         : slicedAt(source, subscripts, bounds.front());
    for (const std::int64_t axis : subscripts.newAxes)
        result = draft.op("EXPAND_DIMS", {result, draft.ints({axis})});
    return {result};
}

Tensors resizeBilinear(const Source& source)
{
    Source inFloat = source;
    inFloat.inputs.at(0) = source.draft.cast(source.input(0), DType::Float32);
    return withIndices(inFloat);
}

Tensors squeeze(const Source& source)
{
    return {
        source.draft.op("SQUEEZE", {source.input(0)}, {{"squeeze_dims", source.node.attributes.ints("squeeze_dims")}})};
}

Tensors padWithValue(const Source& source)
{
    return {source.draft.op("PADV2", {source.input(0), source.indices(1), source.input(2)})};
}

Tensors mirrorPad(const Source& source)
{
    const bool reflects = source.node.attributes.text("mode") == "REFLECT";
    return {source.draft.op("MIRROR_PAD", {source.input(0), source.indices(1)},
                            {{"mode", tflite::enumerator("MirrorPadMode", reflects ? "REFLECT" : "SYMMETRIC")}})};
}

Tensors concatenation(const Source& source)
{
    const std::size_t slot = source.node.op == "Concat" ? 0 : source.inputs.size() - 1;
    const std::int64_t axis = source.axis(slot);
    Tensors parts = source.inputs;
    parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(slot));
    return {source.draft.op("CONCATENATION", parts, {{"axis", axis}})};
}

Tensors pack(const Source& source)
{
    return {source.draft.op(
        "PACK", source.inputs,
        {{"values_count", std::ssize(source.inputs)}, {"axis", source.node.attributes.integer("axis")}})};
}

Tensors inParts(const Source& source)
{
    const bool hasAxisFirst = source.target == "SPLIT";
    const ValueId whole = source.input(hasAxisFirst ? 1 : 0);
    const std::vector dtypes(source.node.outputs.size(), source.draft.type(whole).dtype);
    if (source.target == "UNPACK")
        return source.draft.ops(
            "UNPACK", {whole}, {{"num", std::ssize(dtypes)}, {"axis", source.node.attributes.integer("axis")}}, dtypes);
    const Tensors inputs =
        hasAxisFirst ? Tensors{source.indices(0), whole} : Tensors{whole, source.indices(1), source.indices(2)};
    return source.draft.ops(source.target, inputs, {{"num_splits", std::ssize(dtypes)}}, dtypes);
}

Tensors gather(const Source& source)
{
    Attributes options = source.copied("batch_dims");
    if (source.node.op == "GatherV2")
        options.set("axis", source.axis(2));
    return {source.draft.op(source.target, {source.input(0), source.input(1)}, options)};
}

Tensors byBlocks(const Source& source)
{
    return {inChannelsLast(source, source.input(0), [&](ValueId image) {
        return source.draft.op(source.target, {image}, source.copied("block_size"));
    })};
}

Tensors measured(const Source& source)
{
    Draft& draft = source.draft;
    const Attributes options{{"out_type", tflite::enumerator("TensorType", "INT32")}};
    ValueId result = draft.op("SHAPE", {source.input(0)}, options, DType::Int32);
    if (source.node.op == "Size")
        result = draft.op("REDUCE_PROD", {result, draft.ints({0})});
    return {draft.cast(result, source.dtype("out_type", DType::Int32))};
}

Tensors fill(const Source& source)
{
    return {
        source.draft.op("FILL", {source.indices(0), source.input(1)}, {}, source.draft.type(source.input(1)).dtype)};
}

/// The kernel crashes on no axis, and refuses axes that are not neighbours.
Tensors reversed(const Source& source)
{
    const auto axes = source.draft.knownInts(source.input(1));
    if (!axes)
        return {source.draft.op("REVERSE_V2", {source.input(0), source.indices(1)})};
    ValueId result = source.input(0);
    for (const std::int64_t axis : *axes)
        result = source.draft.op("REVERSE_V2", {result, source.draft.ints({axis})});
    return {result};
}

Tensors oneHot(const Source& source)
{
    Tensors inputs = source.inputs;
    if (bitWidth(source.draft.type(source.input(0)).dtype) < 32)
        inputs.front() = source.indices(0);
    return {source.draft.op("ONE_HOT", inputs, {{"axis", source.node.attributes.integer("axis", -1)}},
                            source.draft.type(source.input(2)).dtype)};
}

template <DType Result>
Tensors giving(const Source& source)
{
    return {source.draft.op(source.target, source.inputs, {}, Result)};
}

} // namespace

std::vector<Translation> movementTranslations()
{
    using enum Takes;
    return {
        {"Identity IdentityN Snapshot StopGradient CheckNumerics PlaceholderWithDefault", passedOn, Anything},
        {"Reshape=RESHAPE ExpandDims=EXPAND_DIMS Transpose=TRANSPOSE BroadcastTo=BROADCAST_TO Tile=TILE Pad=PAD "
         "Slice=SLICE SpaceToBatchND=SPACE_TO_BATCH_ND "
         "BatchToSpaceND=BATCH_TO_SPACE_ND ZerosLike=ZEROS_LIKE ResizeNearestNeighbor=RESIZE_NEAREST_NEIGHBOR",
         withIndices, Anything},
        {"StridedSlice=STRIDED_SLICE", stridedSlice, Anything},
        {"ResizeBilinear=RESIZE_BILINEAR", resizeBilinear, Anything},
        {"ReverseV2", reversed, Anything},
        {"Squeeze", squeeze, Anything},
        {"PadV2", padWithValue, Anything},
        {"MirrorPad", mirrorPad, Anything},
        {"ConcatV2 Concat", concatenation, Anything},
        {"Pack", pack, Anything},
        {"Split=SPLIT SplitV=SPLIT_V Unpack=UNPACK", inParts, Anything},
        {"Gather=GATHER GatherV2=GATHER GatherNd=GATHER_ND", gather, Anything},
        {"SpaceToDepth=SPACE_TO_DEPTH DepthToSpace=DEPTH_TO_SPACE", byBlocks, Anything},
        {"Shape Size", measured, Anything},
        {"Rank=RANK", giving<DType::Int32>, Anything},
        {"Where=WHERE", giving<DType::Int64>, Anything},
        {"Fill", fill, Anything},
        {"OneHot", oneHot, Anything},
        {"Range", [](const Source& source) { return Tensors{source.draft.op("RANGE", source.inputs)}; }, Numbers},
    };
}

} // namespace graft::graphdef
