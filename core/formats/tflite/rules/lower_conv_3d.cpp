// CONV_3D(x, w)  =>  CONV_2D(for each depth of the kernel, the frames that it meets, side by side as channels; w)

#include "core/formats/tflite/rules/speller.h"
#include "core/graph/permutation.h"

namespace graft::rules {
namespace {

ValueId asConv2d(Speller& s)
{
    const Attributes& options = s.old().attributes;
    const Shape input = s.shape(s.input());
    const Shape filter = s.shape(s.input(1));
    const std::int64_t frames = s.resultShape()[1];
    const std::int64_t stride = options.integer("stride_d");
    const std::int64_t dilation = options.integer("dilation_d_factor", 1);

    ValueId video = s.reshape(s.input(), {input[0], input[1], input[2] * input[3], input[4]});
    if (options.integer("padding") == 0) {
        const auto [before, after] = samePadding(input[1], filter[0], stride, dilation).value();
        video = s.pad(video, 1, before, after);
    }
    std::vector<ValueId> taps;
    for (std::int64_t tap = 0; tap < filter[0]; ++tap)
        taps.push_back(s.slice(video, 1, tap * dilation, frames, stride));
    const ValueId images = s.reshape(s.concat(taps, 3), {input[0] * frames, input[2], input[3], filter[0] * input[4]});

    const ValueId weights =
        s.reshape(s.transpose(s.input(1), {4, 1, 2, 0, 3}), {filter[4], filter[1], filter[2], filter[0] * filter[3]});
    const ValueId bias = s.input(2) != noValue
                             ? s.input(2)
                             : s.floats({filter[4]}, std::vector<float>(static_cast<std::size_t>(filter[4])));
    Attributes kept = options;
    kept.erase("stride_d");
    kept.erase("dilation_d_factor");
    return s.op("CONV_2D", {images, weights, bias}, kept);
}

Outcome matchLowerConv3d(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const auto isVolume = [&](ValueId each) {
        return graph.has(each) && graph.type(each).dtype == DType::Float32 && graph.type(each).rank() == 5;
    };
    if (node.inputs.size() < 2 ||
        !std::ranges::all_of(std::array{node.inputs[0], node.inputs[1], graph.output(id)}, isVolume) ||
        node.attributes.integer("stride_d") < 1 || node.attributes.integer("dilation_d_factor", 1) < 1)
        return NoMatch{};
    if (!hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    return spelled({id}, "CONV_3D → CONV_2D", asConv2d);
}

} // namespace

Rule lowerConv3d()
{
    return lowering("lower-conv-3d", "A 3-D convolution becomes 2-D",
                    "CONV_3D becomes one CONV_2D over frames that lie side by side.", Fidelity::Rounding, "CONV_3D",
                    matchLowerConv3d);
}

} // namespace graft::rules
