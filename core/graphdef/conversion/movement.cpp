// Ops that move, pick or make elements.

#include "core/graphdef/conversion/draft.h"
#include "core/tflite/extras.h"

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
    return {source.draft.op(
        source.target, inputs,
        source.copied(
            "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask align_corners half_pixel_centers"))};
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

Tensors oneHot(const Source& source)
{
    return {source.draft.op("ONE_HOT", source.inputs, {{"axis", source.node.attributes.integer("axis", -1)}},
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
         "Slice=SLICE StridedSlice=STRIDED_SLICE ReverseV2=REVERSE_V2 SpaceToBatchND=SPACE_TO_BATCH_ND "
         "BatchToSpaceND=BATCH_TO_SPACE_ND ZerosLike=ZEROS_LIKE ResizeNearestNeighbor=RESIZE_NEAREST_NEIGHBOR",
         withIndices, Anything},
        {"ResizeBilinear=RESIZE_BILINEAR", resizeBilinear, Anything},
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
