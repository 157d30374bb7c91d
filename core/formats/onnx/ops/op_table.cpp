#include "core/formats/onnx/ops/op_table.h"

#include "core/formats/onnx/file/extras.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"

namespace graft::onnx {
namespace {

const std::vector<OpInfo>& opGroups()
{
    using enum Kind;
    constexpr std::string_view recurrent = "input weights recurrent bias lengths state cell peepholes";
    static const std::vector<OpInfo> table{
        {"Conv", Conv, Family::Layer, "input filter bias"},
        {"ConvTranspose", TransposeConv, Family::Layer, "input filter bias"},
        {"Gemm", FullyConnected, Family::Layer, "input weights bias"},
        {"MatMul", Pure, Family::Layer, "a b"},
        {"LSTM GRU RNN", Pure, Family::Layer, recurrent},
        {"Einsum Attention ConvInteger MatMulInteger QLinearConv QLinearMatMul DeformConv", Pure, Family::Layer},

        {"Relu", Relu, Family::Activation},
        {"Clip", Clip, Family::Activation, "input min max"},
        {"HardSwish", HardSwish, Family::Activation},
        {"PRelu", Prelu, Family::Activation, "input slope"},
        {"Sigmoid Tanh LeakyRelu Elu Selu Celu Gelu HardSigmoid Softplus Softsign Mish Swish ThresholdedRelu Shrink",
         Elementwise, Family::Activation},
        {"Softmax LogSoftmax Hardmax", Pure, Family::Activation},

        {"MaxPool AveragePool LpPool GlobalAveragePool GlobalMaxPool GlobalLpPool MaxUnpool MaxRoiPool RoiAlign ArgMax "
         "ArgMin NonMaxSuppression",
         Pure, Family::Pool},
        {"ReduceSum ReduceMean ReduceProd ReduceMax ReduceMin", Reduce, Family::Pool, "input axes"},
        {"ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum ReduceLogSumExp CumSum CumProd", Pure, Family::Pool,
         "input axes"},
        {"TopK", Pure, Family::Pool, "input k"},
        {"BatchNormalization", BatchNorm, Family::Normalization, "input scale bias mean variance"},
        {"LayerNormalization InstanceNormalization GroupNormalization RMSNormalization", Pure, Family::Normalization,
         "input scale bias"},
        {"LRN LpNormalization MeanVarianceNormalization", Pure, Family::Normalization},

        {"Add", Add, Family::Arithmetic, "a b"},
        {"Sub", Sub, Family::Arithmetic, "a b"},
        {"Mul", Mul, Family::Arithmetic, "a b"},
        {"Div", Div, Family::Arithmetic, "a b"},
        {"Min", Minimum, Family::Arithmetic, "a b"},
        {"Max", Maximum, Family::Arithmetic, "a b"},
        {"Pow Mod Sum Mean Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor BitShift BitwiseAnd BitwiseOr "
         "BitwiseXor",
         Elementwise, Family::Arithmetic, "a b"},
        {"Abs Neg Exp Log Sqrt Reciprocal Erf Sign Not Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh IsNaN "
         "IsInf BitwiseNot",
         Elementwise, Family::Arithmetic},
        {"Round Floor Ceil", Round, Family::Arithmetic},
        {"Det DFT STFT MelWeightMatrix HannWindow HammingWindow BlackmanWindow RotaryEmbedding "
         "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
         Pure, Family::Arithmetic},

        {"Reshape Flatten", Reshape, Family::Shape, "input shape"},
        {"Squeeze", Squeeze, Family::Shape, "input axes"},
        {"Unsqueeze", ExpandDims, Family::Shape, "input axes"},
        {"Transpose", Transpose, Family::Shape},
        {"Expand", BroadcastTo, Family::Shape, "input shape"},
        {"Shape", ShapeOf, Family::Shape},
        {"Size DepthToSpace SpaceToDepth Col2Im", Pure, Family::Shape},

        {"Identity Dropout", Identity, Family::Data, "input ratio training"},
        {"Concat", Concat, Family::Data},
        {"Split", Split, Family::Data, "input split"},
        {"Slice", StridedSlice, Family::Data, "input starts ends axes steps"},
        {"Gather", Gather, Family::Data, "input indices"},
        {"Pad", Pad, Family::Data, "input pads value axes"},
        {"Tile", Tile, Family::Data, "input repeats"},
        {"Where", Elementwise, Family::Data, "condition then else"},
        {"Resize", Pure, Family::Data, "input roi scales sizes"},
        {"Upsample", Pure, Family::Data, "input scales"},
        {"ConstantOfShape", Pure, Family::Data, "shape"},
        {"Range", Pure, Family::Data, "start limit step"},
        {"OneHot", Pure, Family::Data, "indices depth values"},
        {"GatherElements GatherND Scatter ScatterElements ScatterND", Pure, Family::Data, "input indices updates"},
        {"Constant Trilu EyeLike NonZero Compress Unique ReverseSequence GridSample AffineGrid CenterCropPad "
         "TensorScatter",
         Pure, Family::Data},
        {"RandomNormal RandomUniform RandomNormalLike RandomUniformLike Bernoulli Multinomial SequenceAt "
         "SequenceConstruct SequenceEmpty "
         "SequenceErase SequenceInsert SequenceLength SplitToSequence ConcatFromSequence Optional OptionalGetElement "
         "OptionalHasElement",
         Opaque, Family::Data},

        {"Cast", Cast, Family::Quantization},
        {"CastLike BitCast", Pure, Family::Quantization},
        // Like a FakeQuant, they round, and folding must leave their scales in the graph.
        {"QuantizeLinear DequantizeLinear DynamicQuantizeLinear", FakeQuantPerChannel, Family::Quantization,
         "input scale zero_point"},

        {"If Loop Scan SequenceMap", Opaque, Family::Control},
    };
    return table;
}

const std::unordered_map<std::string_view, OpInfo>& opsByName()
{
    static const auto table = byEachName(opGroups());
    return table;
}

} // namespace

const OpInfo& opInfo(const Node& node)
{
    static const OpInfo unlisted;
    const auto found = extraOf(node).domain.empty() ? opsByName().find(node.op) : opsByName().end();
    return found == opsByName().end() ? unlisted : found->second;
}

std::string_view opNamed(std::string_view typed)
{
    const auto* found = findNamed(opsByName(), typed, [](const auto& entry) { return entry.first; });
    return found ? found->first : "";
}

Kind kindOf(const Node& node, int opset)
{
    const OpInfo& info = opInfo(node);
    const bool isTraining =
        node.op == "Dropout" ? node.inputs.size() > 2 || opset < 7 : node.attributes.integer("training_mode") != 0;
    if (info.kind == Kind::Opaque || isTraining || node.outputs.empty() || !extraOf(node).bodies.empty())
        return Kind::Opaque;
    // Before version 7, broadcasting was not NumPy's.
    const bool isUsual = opset >= 7 && inputAt(node, 0) != noValue &&
                         (node.outputs.size() == 1 || info.kind == Kind::Split) &&
                         (info.inputs != "a b" || node.inputs.size() == 2) &&
                         (info.kind != Kind::ShapeOf || node.attributes.entries().empty());
    return isUsual || info.kind == Kind::FakeQuantPerChannel ? info.kind : Kind::Pure;
}

std::string_view opNameOf(Kind kind, int opset)
{
    if (kind == Kind::ResizeNearest)
        return opset < 10 ? "Upsample" : "Resize";
    const auto found = std::ranges::find(opGroups(), kind, &OpInfo::kind);
    return found == opGroups().end() ? "" : wordsOf(found->names).front();
}

Value int64Constant(std::string name, Shape shape, const Ints& numbers)
{
    return {.name = std::move(name), .type = {DType::Int64, std::move(shape)}, .data = Buffer::of(numbers)};
}

Buffer storedAs(DType dtype, const Ints& numbers)
{
    std::string bytes;
    for (const std::int64_t& number : numbers)
        bytes.append(reinterpret_cast<const char*>(&number), static_cast<std::size_t>(bitWidth(dtype) / 8));
    return Buffer::ofText(bytes);
}

std::optional<Ints> integersOf(const Value& value)
{
    const bool isWide = value.type.dtype == DType::Int64;
    if (!value.data || value.storage != Storage::Plain || (!isWide && value.type.dtype != DType::Int32))
        return std::nullopt;
    Ints numbers;
    for (std::size_t offset = 0; offset < value.data->size(); offset += isWide ? 8 : 4)
        numbers.push_back(isWide ? value.data->load<std::int64_t>(offset) : value.data->load<std::int32_t>(offset));
    return numbers;
}

} // namespace graft::onnx
