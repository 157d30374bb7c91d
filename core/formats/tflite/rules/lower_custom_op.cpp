// MediaPipe's Convolution2DTransposeBias(x, w, b)  =>  TRANSPOSE_CONV(shape, w, x, b)

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchLowerCustomOp(const Graph& graph, NodeId id)
{
    // Its options are three fields of the runtime's own struct.
    enum Field : std::uint8_t { Padding, StrideW, StrideH, FieldCount };
    constexpr std::int32_t samePaddingCode = 1;
    const Node& node = graph.node(id);
    const Buffer& options = tflite::extraOf(node).customOptions;
    if (!isFloatOp(graph, id, 3) || options.size() < FieldCount * sizeof(std::int32_t))
        return NoMatch{};
    const auto field = [&](Field which) -> std::int64_t {
        return options.load<std::int32_t>(which * sizeof(std::int32_t));
    };
    const Shape& input = graph.shape(node.inputs[0]);
    const Shape& filter = graph.shape(node.inputs[1]);
    const Shape result = graph.value(graph.output(id)).concreteShape();
    if (input.size() != 4 || filter.size() != 4 || result.size() != 4 || std::min(field(StrideH), field(StrideW)) < 1)
        return NoMatch{};
    if (dynamicCount(input) > 0)
        return Declined{needsStaticShapes};

    const bool isSame = field(Padding) == samePaddingCode;
    for (const auto& [axis, stride] : {std::pair(1, field(StrideH)), std::pair(2, field(StrideW))}) {
        if ((result[axis] - (isSame ? 1 : filter[axis])) / stride + 1 != input[axis])
            return Declined{"the size of its result does not follow from its strides"};
    }
    const Attributes settings{{"padding", tflite::enumerator("Padding", isSame ? "SAME" : "VALID")},
                              {"stride_h", field(StrideH)},
                              {"stride_w", field(StrideW)}};
    return spelled({id}, node.op + " → TRANSPOSE_CONV", [=](Speller& s) {
        return s.last("TRANSPOSE_CONV",
                      {s.ints({input[0], result[1], result[2], filter[0]}), s.input(1), s.input(0), s.input(2)},
                      settings);
    });
}

} // namespace

Rule lowerCustomOp()
{
    return lowering("lower-custom-op", "Replace a custom op",
                    "MediaPipe's transposed convolution becomes the builtin one.", Fidelity::Rounding,
                    "Convolution2DTransposeBias", matchLowerCustomOp);
}

} // namespace graft::rules
