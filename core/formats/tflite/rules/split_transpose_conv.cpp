// TRANSPOSE_CONV(x, a window of b×b, stride b)  =>  DEPTH_TO_SPACE(CONV_2D(x, 1×1), b)
// XNNPACK computes 8 or 16 channels at once, so one with few channels wastes most of its work.

#include "core/formats/tflite/ops/translation.h"
#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchSplitTransposeConv(const Graph& graph, NodeId id)
{
    constexpr std::int64_t mostChannels = 4;
    const auto layer = isTflite(graph) && hasStaticShapes(graph, id) ? graph.fusedOp(id) : std::nullopt;
    if (!layer || !isMovableConstant(graph, layer->operands[1]) || isHybrid(graph, id))
        return NoMatch{};
    const Shape& input = graph.shape(layer->operands[0]);
    const Shape& filter = graph.shape(layer->operands[1]);
    const Attributes& settings = graph.node(id).attributes;
    const std::int64_t block = settings.integer("stride_h");
    const auto bias = constantOf(graph, layer->operands[2]);
    if (input.size() != 4 || filter.size() != 4 || block < 2 || settings.integer("stride_w") != block ||
        filter != Shape{filter[0], block, block, input[3]} || filter[0] > mostChannels ||
        graph.type(graph.output(id)) !=
            TensorType{DType::Float32, {input[0], input[1] * block, input[2] * block, filter[0]}} ||
        (layer->operands[2] != noValue && (!bias || static_cast<std::int64_t>(bias->size()) != filter[0])))
        return NoMatch{};

    const std::int64_t channels = block * block * filter[0];
    std::vector<float> biases(static_cast<std::size_t>(channels));
    for (std::size_t channel = 0; bias && channel < biases.size(); ++channel)
        biases[channel] = static_cast<float>(bias->real(channel % bias->size()));
    Attributes options{{"stride_h", std::int64_t{1}}, {"stride_w", std::int64_t{1}}};
    if (const Attributes::Value* activation = settings.find(tflite::activationField))
        options.set(tflite::activationField, *activation);
    return spelled({id}, "TRANSPOSE_CONV → CONV_2D and DEPTH_TO_SPACE", [=](Speller& s) {
        // XNNPACK wants the weights and the bias in one type.
        const ValueId weights = s.floats(filter, constantOf(s.graph(), s.input(1)).value().reals());
        const ValueId pointwise = s.reshape(s.transpose(weights, {1, 2, 0, 3}), {channels, 1, 1, input[3]});
        const ValueId deep = s.op("CONV_2D", {s.input(2), pointwise, s.floats({channels}, biases)}, options);
        return s.last("DEPTH_TO_SPACE", {deep}, {{"block_size", block}});
    });
}

} // namespace

Rule splitTransposeConv()
{
    return {.name = "split-transpose-conv",
            .title = "Speed up a narrow upsampling layer",
            .family = RuleFamily::Upsampling,
            .description =
                "A TRANSPOSE_CONV with few channels becomes a CONV_2D and a DEPTH_TO_SPACE, which are faster.",
            .fidelity = Fidelity::Rounding,
            .isDefault = false,
            .roots = {Kind::TransposeConv},
            .match = matchSplitTransposeConv};
}

} // namespace graft::rules
