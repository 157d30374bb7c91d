#include "core/formats/tflite/ops/versions.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/lists.h"

namespace graft::tflite {
namespace {

struct Use {
    const Graph& graph;
    const Node& node;

    const Value& at(const std::vector<ValueId>& ids, std::size_t slot) const
    {
        static const Value absent{.type = {DType::Unknown}};
        return slot < ids.size() && graph.has(ids[slot]) ? graph.value(ids[slot]) : absent;
    }
    const Value& input(std::size_t slot) const { return at(node.inputs, slot); }
    const Value& output() const { return at(node.outputs, 0); }
};

using Condition = std::function<bool(const Use&)>;

Condition operator&&(Condition first, Condition second)
{
    return [first = std::move(first), second = std::move(second)](const Use& use) { return first(use) && second(use); };
}

Condition takes(DType dtype, std::size_t slot = 0)
{
    return [=](const Use& use) { return use.input(slot).type.dtype == dtype; };
}

Condition gives(DType dtype)
{
    return [=](const Use& use) { return use.output().type.dtype == dtype; };
}

Condition touches(DType dtype)
{
    return [=](const Use& use) { return use.input(0).type.dtype == dtype || use.output().type.dtype == dtype; };
}

Condition rankAbove(std::size_t rank)
{
    return [=](const Use& use) { return use.input(0).type.rank() > rank; };
}

Condition sets(std::string_view option, std::int64_t unset = 0)
{
    return [=](const Use& use) { return use.node.attributes.integer(option, unset) != unset; };
}

Condition perAxis(std::size_t slot)
{
    return [=](const Use& use) { return use.input(slot).quantization.isPerAxis(); };
}

/// A float op with int8 weights.
Condition hybrid(std::size_t weights = 1)
{
    return takes(DType::Int8, weights) && gives(DType::Float32);
}

bool broadcastsAboveRank4(const Use& use)
{
    const TensorType& first = use.input(0).type;
    const TensorType& second = use.input(1).type;
    return first.shape != second.shape && std::max(first.rank(), second.rank()) > 4;
}

bool isGrouped(const Use& use)
{
    const Shape& image = use.input(0).type.shape;
    const Shape& filter = use.input(1).type.shape;
    return image.size() == 4 && filter.size() == 4 && image[3] > 0 && image[3] != filter[3];
}

bool magnifies(const Use& use)
{
    const auto scale = [](const Value& value) { return value.quantization.empty() ? 0 : value.quantization.scales[0]; };
    return scale(use.output()) != 0 && scale(use.input(0)) * scale(use.input(1)) / scale(use.output()) >= 1;
}

bool isPlainInt16(const Use& use)
{
    return use.input(0).type.dtype == DType::Int16 && use.input(0).quantization.empty();
}

struct Ladder {
    std::string_view names;
    /// The first condition that holds gives the version.
    std::vector<std::pair<Condition, std::int32_t>> rungs;
};

// The facts are those of op_version.cc in LiteRT 2.2.0, without the 8-bit float types.

std::vector<Ladder> layerLadders()
{
    using enum DType;
    const Condition asymmetric = sets("asymmetric_quantize_inputs");
    const Condition namesBias = gives(Int16) && sets("quantized_bias_type");
    // The converter tests for int16 weights where it means int8 ones. These are the versions that runtimes document.
    const Condition wide = takes(Int16);
    return {
        {"CONV_2D",
         {{namesBias, 8},
          {isGrouped, 6},
          {wide, 4},
          {takes(Int8) && takes(Int4, 1), 7},
          {takes(Int8), 3},
          {hybrid() && perAxis(1), 5},
          {hybrid(), 2}}},
        {"DEPTHWISE_CONV_2D",
         {{wide, 5},
          {hybrid() && perAxis(1), 6},
          {hybrid(), 4},
          {takes(Int8) && takes(Int4, 1), 7},
          {takes(Int8), 3},
          {sets("dilation_h_factor", 1), 2},
          {sets("dilation_w_factor", 1), 2}}},
        {"TRANSPOSE_CONV",
         {{namesBias, 5},
          {sets("fused_activation_function"), 4},
          {[](const Use& use) { return use.input(3).type.dtype != Unknown; }, 3},
          {takes(Int8, 1), 2}}},
        {"FULLY_CONNECTED",
         {{takes(Int2, 1), 14},
          {wide && takes(Int4, 1), 13},
          {hybrid() && perAxis(1), 12},
          {namesBias, 11},
          {[](const Use& use) { return isSparse(use.input(1)); }, 8},
          {wide, 7},
          {[](const Use& use) { return use.node.inputs.size() == 2; }, 6},
          {sets("keep_num_dims"), 5},
          {takes(Int8) && takes(Int4, 1), 10},
          {takes(Int8), 4},
          {hybrid() && asymmetric, 9},
          {hybrid(), 3},
          {sets("weights_format"), 2}}},
        {"BATCH_MATMUL", {{takes(Int16), 3}, {takes(Int8), 2}, {hybrid() && asymmetric, 4}}},
        {"EMBEDDING_LOOKUP", {{takes(Int4, 1), 4}, {perAxis(1), 4}, {takes(Int2, 1), 5}}},
        {"SVDF", {{takes(Int8), 3}, {hybrid() && asymmetric, 4}, {hybrid(), 2}}},
        {"LSTM", {{wide, 5}, {hybrid(2) && asymmetric, 4}, {hybrid(2), 3}, {sets("kernel_type"), 2}}},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM",
         {{wide, 5}, {sets("diagonal_recurrent_tensors"), 4}, {hybrid(2) && asymmetric, 3}, {hybrid(2), 2}}},
        {"RNN UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_LSTM",
         {{hybrid() && asymmetric, 3}, {hybrid(), 2}}},
    };
}

std::vector<Ladder> arithmeticLadders()
{
    using enum DType;
    const Condition anyScale = takes(Int16) && sets("pot_scale_int16", 1);
    return {
        {"ADD", {{takes(Float16), 6}, {isPlainInt16, 5}, {takes(Int64), 4}, {anyScale, 3}, {takes(Int8), 2}}},
        {"SUB", {{anyScale, 5}, {takes(Int64), 4}, {broadcastsAboveRank4, 3}, {takes(Int8), 2}}},
        {"MUL",
         {{takes(Float16), 8},
          {isPlainInt16, 7},
          {takes(UInt32), 7},
          {takes(Complex64), 6},
          {takes(Int64), 5},
          {takes(Int16), 4},
          {magnifies, 3},
          {takes(Int8), 2}}},
        {"DIV", {{broadcastsAboveRank4, 2}}},
        {"MINIMUM MAXIMUM", {{takes(Int16), 4}, {broadcastsAboveRank4, 3}, {takes(Int8), 2}}},
        {"MAX_POOL_2D AVERAGE_POOL_2D TANH LOGISTIC MEAN MIRROR_PAD REDUCE_MAX REDUCE_MIN RELU6 RSQRT LESS "
         "GREATER_EQUAL",
         {{takes(Int16), 3}, {takes(Int8), 2}}},
        {"TOPK_V2",
         {{takes(Int16), 3},
          {takes(Int16, 1), 3},
          {[](const Use& use) { return use.at(use.node.outputs, 1).type.dtype == Int16; }, 3},
          {takes(Int8), 2}}},
        {"SPACE_TO_DEPTH DEPTH_TO_SPACE SUM LOG_SOFTMAX GREATER LESS_EQUAL SQUARED_DIFFERENCE SPLIT_V L2_NORMALIZATION",
         {{takes(Int8), 2}}},
        {"EXP LOG REDUCE_PROD SQRT FLOOR_MOD", {{takes(Int8), 2}, {takes(Int16), 2}}},
        {"FLOOR_DIV", {{takes(Int8), 3}, {takes(Int16), 3}, {takes(Float32), 2}}},
        {"RELU", {{takes(Int16), 3}, {takes(Int8), 2}, {takes(UInt8), 2}}},
        {"ABS", {{takes(Int32), 5}, {isPlainInt16, 4}, {takes(Int16), 3}, {takes(Int8), 2}, {takes(UInt8), 2}}},
        {"GELU", {{takes(Float16), 3}, {takes(Int8), 2}, {takes(UInt8), 2}}},
        {"LEAKY_RELU", {{takes(Int16), 2}}},
        {"SOFTMAX", {{takes(Float16), 4}, {takes(Int16), 3}, {takes(Int8), 2}}},
        {"SIGN", {{takes(Int32), 2}}},
        {"SIN COS", {{takes(Float16), 2}}},
        {"EQUAL", {{takes(Int16), 5}, {takes(String), 3}, {takes(Int8), 2}}},
        {"NOT_EQUAL", {{takes(Int16), 4}, {takes(String), 3}, {takes(Int8), 2}}},
        {"ARG_MAX ARG_MIN", {{takes(Bool), 3}, {takes(Int8), 2}}},
        {"FAKE_QUANT", {{sets("narrow_range"), 2}}},
        {"DEQUANTIZE",
         {{takes(UInt4), 8},
          {takes(Int2), 7},
          {takes(Int4), 6},
          {takes(Int16), 3},
          {takes(Float16), 3},
          {takes(Int8) && perAxis(0), 5},
          {takes(Int8), 2}}},
        {"QUANTIZE",
         {{touches(UInt4), 5},
          {touches(Int4), 4},
          {[](const Use& use) { return use.output().quantization.isPerAxis(); }, 3},
          {gives(Int16), 2}}},
        {"CAST",
         {{touches(Int2), 8},
          {touches(UInt4), 8},
          {touches(BFloat16), 7},
          {takes(Int4), 6},
          {touches(Float64), 5},
          {touches(Float16), 5},
          {touches(UInt16), 4},
          {touches(Int8), 3},
          {touches(UInt32), 2}}},
    };
}

std::vector<Ladder> dataLadders()
{
    using enum DType;
    return {
        {"PACK", {{takes(Int8), 2}, {takes(Int16), 3}, {takes(UInt32), 4}}},
        {"UNPACK",
         {{takes(Int8), 2},
          {takes(UInt8), 2},
          {takes(Bool), 3},
          {takes(Int16), 4},
          {takes(Float16), 5},
          {takes(BFloat16), 5}}},
        {"CONCATENATION",
         {{takes(Float16), 6}, {takes(Int4), 5}, {takes(UInt32), 4}, {takes(Int16), 3}, {takes(Int8), 2}}},
        {"SPLIT", {{takes(Int16, 1), 4}, {takes(Int32, 1), 3}, {takes(Int8, 1), 2}}},
        {"RESIZE_NEAREST_NEIGHBOR",
         {{takes(Int16), 4}, {sets("half_pixel_centers"), 3}, {sets("align_corners"), 3}, {takes(Int8), 2}}},
        {"RESIZE_BILINEAR", {{takes(Int16), 4}, {sets("half_pixel_centers"), 3}, {takes(Int8), 2}}},
        {"TRANSPOSE",
         {{takes(Float16), 9},
          {rankAbove(6), 8},
          {takes(BFloat16), 8},
          {takes(Int4), 7},
          {rankAbove(5), 6},
          {takes(Int16), 5},
          {rankAbove(4), 4},
          {takes(Bool), 3},
          {takes(Int8), 2}}},
        {"BROADCAST_TO", {{takes(Int8), 3}, {takes(Int16), 3}, {[](const Use&) { return true; }, 2}}},
        {"GATHER",
         {{takes(Int4), 7},
          {takes(Int16, 1), 6},
          {sets("batch_dims"), 5},
          {takes(Int16), 4},
          {takes(Bool), 3},
          {takes(Int8), 2}}},
        {"GATHER_ND", {{takes(Bool), 5}, {takes(Int16, 1), 4}, {takes(Int16), 3}, {takes(String), 2}}},
        {"SLICE",
         {{takes(Float16), 8},
          {takes(Int4), 7},
          {takes(UInt32), 6},
          {rankAbove(4), 5},
          {takes(Int16), 4},
          {takes(String), 3},
          {takes(Int8), 2}}},
        {"STRIDED_SLICE",
         {{sets("offset"), 8},
          {takes(UInt32), 7},
          {sets("ellipsis_mask"), 6},
          {sets("new_axis_mask"), 6},
          {takes(String), 5},
          {rankAbove(4), 4},
          {takes(Bool), 3},
          {takes(Int8), 2}}},
        {"PAD PADV2", {{takes(Bool), 5}, {rankAbove(4), 4}, {takes(Int16), 3}, {takes(Int8), 2}}},
        {"SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND",
         {{takes(Int16), 4}, {[](const Use& use) { return use.input(0).type.rank() == 3; }, 3}, {takes(Int8), 2}}},
        {"SPARSE_TO_DENSE", {{takes(Int8, 2), 3}, {takes(UInt8, 2), 3}, {takes(Int64, 2), 2}}},
        {"REVERSE_V2", {{takes(Int8), 3}, {takes(Bool), 2}}},
        {"TILE", {{takes(Int8), 3}, {takes(String), 2}}},
        {"SQUEEZE", {{takes(String), 2}}},
        {"FILL",
         {{takes(Float16, 1), 4},
          {takes(Int8, 1), 3},
          {takes(Int16, 1), 3},
          {takes(Bool, 1), 2},
          {takes(String, 1), 2}}},
        {"RANGE", {{takes(Int64), 2}}},
        {"SELECT", {{takes(UInt32, 1), 4}, {rankAbove(4), 3}, {takes(Int8, 1), 2}}},
        {"SELECT_V2", {{takes(UInt32, 1), 2}}},
        {"WHERE", {{[](const Use& use) { return use.input(0).type.dtype != Bool; }, 2}}},
        {"DYNAMIC_UPDATE_SLICE",
         {{takes(BFloat16), 6}, {takes(Int4), 5}, {takes(Int16), 4}, {takes(Float16), 3}, {takes(Int64, 2), 2}}},
    };
}

} // namespace

std::int32_t requiredVersion(const Graph& graph, const Node& node)
{
    static const auto ladders = [] {
        std::vector<Ladder> all = layerLadders();
        append(all, arithmeticLadders());
        append(all, dataLadders());
        return byEachName(all);
    }();
    const auto found = ladders.find(node.op);
    if (found == ladders.end() || !extraOf(node).code.custom.empty())
        return 1;
    for (const auto& [holds, version] : found->second.rungs) {
        if (holds({graph, node}))
            return version;
    }
    return 1;
}

Node withRequiredVersion(const Graph& graph, Node node)
{
    auto extra = std::make_shared<OperatorExtra>(extraOf(node));
    // A file may leave out an option table that holds only defaults.
    if (extra->optionsTag == 0 && extra->options2Tag == 0 && !node.attributes.entries().empty())
        extra->optionsTag = extraOf(makeNode(node.op)).optionsTag;
    extra->code.version = std::max(extra->code.version, requiredVersion(graph, node));
    node.native = std::move(extra);
    return node;
}

Node withExactVersion(const Graph& graph, Node node)
{
    auto extra = std::make_shared<OperatorExtra>(extraOf(node));
    extra->code.version = 1;
    node.native = std::move(extra);
    return withRequiredVersion(graph, std::move(node));
}

} // namespace graft::tflite
