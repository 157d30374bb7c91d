#include "core/formats/graphdef/op_table.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"

namespace graft::graphdef {
namespace {

const std::vector<OpInfo>& rows()
{
    using enum Kind;
    static const std::vector<OpInfo> table{
        {"Conv2D", Conv, Family::Layer, "input filter"},
        {"DepthwiseConv2dNative", DepthwiseConv, Family::Layer, "input filter"},
        {"Conv2DBackpropInput", TransposeConv, Family::Layer, "shape filter input", "- T"},
        {"MatMul", FullyConnected, Family::Layer, "input weights"},
        {"BatchMatMul BatchMatMulV2 BatchMatMulV3", Pure, Family::Layer, "a b"},
        {"Conv3D Einsum Dilation2D _FusedConv2D _FusedMatMul", Opaque, Family::Layer},
        {"BiasAdd", BiasAdd, Family::Arithmetic, "input bias"},
        {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", BatchNorm, Family::Normalization,
         "input scale offset mean variance"},
        {"LRN", Pure, Family::Normalization},

        {"Relu", Relu, Family::Activation},
        {"Relu6", Relu6, Family::Activation},
        {"LeakyRelu Sigmoid Tanh Elu Selu Softplus Softsign", Elementwise, Family::Activation},
        {"ClipByValue", Pure, Family::Activation, "input min max"},
        {"Softmax LogSoftmax", Pure, Family::Activation},

        {"MaxPool", MaxPool, Family::Pool},
        {"AvgPool", AveragePool, Family::Pool},
        {"Sum Mean Prod Max Min", Reduce, Family::Pool, "input axes", "T Tidx"},
        {"Any All", Reduce, Family::Pool, "input axes", "- Tidx"},
        {"ArgMax ArgMin Cumsum", Pure, Family::Pool, "input axis"},
        {"TopKV2", Pure, Family::Pool, "input k"},
        {"MaxPool3D AvgPool3D MaxPoolV2 MaxPoolWithArgmax NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 "
         "NonMaxSuppressionV4 NonMaxSuppressionV5",
         Opaque, Family::Pool},

        {"AddV2 Add", Add, Family::Arithmetic, "a b"},
        {"Sub", Sub, Family::Arithmetic, "a b"},
        {"Mul", Mul, Family::Arithmetic, "a b"},
        {"RealDiv Div", Div, Family::Arithmetic, "a b"},
        {"Minimum", Minimum, Family::Arithmetic, "a b"},
        {"Maximum", Maximum, Family::Arithmetic, "a b"},
        {"Pow SquaredDifference FloorDiv FloorMod Less LessEqual Greater GreaterEqual Equal NotEqual LogicalAnd "
         "LogicalOr",
         Elementwise, Family::Arithmetic, "a b"},
        {"Abs Neg Exp Log Sqrt Rsqrt Square Sin Cos Sign Reciprocal LogicalNot AddN", Elementwise, Family::Arithmetic},
        {"Round Rint Floor Ceil", Round, Family::Arithmetic},
        {"Erf Tan Atan Atan2 Log1p Expm1 AudioSpectrogram Mfcc", Opaque, Family::Arithmetic},

        {"Identity Snapshot StopGradient", Identity, Family::Shape},
        {"IdentityN CheckNumerics PlaceholderWithDefault", Opaque, Family::Shape},
        {"Reshape", Reshape, Family::Shape, "input shape", "T Tshape"},
        {"Squeeze", Squeeze, Family::Shape},
        {"ExpandDims", ExpandDims, Family::Shape, "input axis"},
        {"Transpose", Transpose, Family::Shape, "input perm", "T Tperm"},
        {"BroadcastTo", BroadcastTo, Family::Shape, "input shape", "T Tidx"},
        {"Shape", ShapeOf, Family::Shape},
        {"SpaceToBatchND", SpaceToBatch, Family::Shape, "input block paddings", "T Tblock_shape Tpaddings"},
        {"BatchToSpaceND", BatchToSpace, Family::Shape, "input block crops", "T Tblock_shape Tcrops"},
        {"SpaceToDepth DepthToSpace Rank Size", Pure, Family::Shape},

        {"Pack", Pack, Family::Data},
        {"ConcatV2", Concat, Family::Data},
        {"Concat", Concat, Family::Data, "axis", "- T"},
        {"Split", Split, Family::Data, "axis input", "- T"},
        {"SplitV", Split, Family::Data, "input sizes axis"},
        {"Slice", Slice, Family::Data, "input begin size", "T Index"},
        {"StridedSlice", StridedSlice, Family::Data, "input begin end strides", "T Index"},
        {"GatherV2 Gather", Gather, Family::Data, "input indices axis", "Tparams Tindices Taxis"},
        {"GatherNd", Pure, Family::Data, "input indices"},
        {"Pad PadV2 MirrorPad", Pad, Family::Data, "input paddings value", "T Tpaddings"},
        {"ResizeNearestNeighbor", ResizeNearest, Family::Data, "input size"},
        {"ResizeBilinear", Pure, Family::Data, "input size"},
        {"SelectV2", Elementwise, Family::Data, "condition then else", "- T"},
        {"Select", Pure, Family::Data, "condition then else"},
        {"Tile", Tile, Family::Data, "input multiples", "T Tmultiples"},
        {"Fill", Pure, Family::Data, "shape value"},
        {"Range", Pure, Family::Data, "start limit step"},
        {"OneHot", Pure, Family::Data, "indices depth on off"},
        {"ReverseV2", Pure, Family::Data, "input axes"},
        {"Unpack Where ZerosLike", Pure, Family::Data},
        {"CropAndResize ResizeBicubic ResizeArea DecodeWav DecodeJpeg DecodePng RandomUniform ScatterNd Unique", Opaque,
         Family::Data},

        {"FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars", FakeQuant, Family::Quantization, "input min max", "-"},
        {"FakeQuantWithMinMaxVarsPerChannel", FakeQuantPerChannel, Family::Quantization, "input min max", "-"},
        {"Cast", Cast, Family::Quantization, "", "SrcT"},
        {"Dequantize QuantizeV2 QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4", Opaque,
         Family::Quantization},

        {"TFLite_Detection_PostProcess", Opaque, Family::Custom, "boxes scores anchors"},
        {"Enter Exit Switch Merge NextIteration LoopCond RefEnter RefExit RefSwitch RefMerge RefNextIteration NoOp "
         "Assert If While StatelessIf StatelessWhile PartitionedCall StatefulPartitionedCall Variable VariableV2 "
         "VarHandleOp ReadVariableOp Assign AssignVariableOp TensorArrayV3 TensorArrayReadV3 TensorArrayWriteV3 "
         "TensorArraySizeV3 TensorArrayGatherV3 TensorArrayScatterV3 TensorArrayConcatV3",
         Opaque, Family::Control},
    };
    return table;
}

} // namespace

const OpInfo& opInfo(std::string_view name)
{
    static const auto byName = byEachName(rows());
    static const OpInfo unlisted;
    const auto found = byName.find(name);
    return found == byName.end() ? unlisted : found->second;
}

std::string_view opNameOf(Kind kind)
{
    const auto row = std::ranges::find(rows(), kind, &OpInfo::kind);
    if (kind <= Kind::Elementwise || row == rows().end())
        fail("TensorFlow has no op of this kind");
    return wordsOf(row->names).front();
}

std::string legalName(std::string name)
{
    const auto isPlain = [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.';
    };
    std::ranges::replace_if(
        name, [&](char c) { return !isPlain(c) && !contains(std::string_view("_/->"), c); }, '_');
    return !name.empty() && isPlain(name.front()) ? name : "node" + name;
}

bool isVariable(std::string_view op)
{
    return op == "Variable" || op == "VariableV2" || op == "VarHandleOp";
}

bool hasNoResult(std::string_view op)
{
    static const auto names = wordsOf("NoOp Assert ControlTrigger Abort PrintV2 AssignVariableOp AssignAddVariableOp "
                                      "AssignSubVariableOp Save SaveV2 SaveSlices MergeV2Checkpoints InitializeTableV2 "
                                      "LookupTableImportV2 TensorArrayCloseV3");
    return contains(names, op);
}

} // namespace graft::graphdef
