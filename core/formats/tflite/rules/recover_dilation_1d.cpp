// BATCH_TO_SPACE_ND(RESHAPE(CONV_2D(RESHAPE(SPACE_TO_BATCH_ND(signal, block)))))
//     =>  RESHAPE(CONV_2D(RESHAPE(PAD(signal)), dilation = block))

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchRecoverDilation1d(const Graph& graph, NodeId id)
{
    const Node& gathered = graph.node(id);
    if (gathered.inputs.size() != 3 || gathered.outputs.size() != 1 || !keepsEncoding(graph, id) ||
        graph.type(graph.output(id)).rank() != 3)
        return NoMatch{};
    std::vector<NodeId> nodes;
    const ValueId convolved = beforeReshapes(graph, gathered.inputs[0], nodes);
    const bool isConv = graph.isProducedBy(convolved, Kind::Conv) || graph.isProducedBy(convolved, Kind::DepthwiseConv);
    const auto conv = isConv ? graph.fusedOp(graph.producer(convolved)) : std::nullopt;
    const ValueId blocks = conv ? beforeReshapes(graph, conv->operands.front(), nodes) : noValue;
    const Node* spread = producerNamed(graph, blocks, "SPACE_TO_BATCH_ND", 3);
    if (!spread || graph.type(blocks).rank() != 3 || !keepsEncoding(graph, graph.producer(blocks)))
        return NoMatch{};
    const auto block = intsOf(graph, spread->inputs[1]);
    const auto added = intsOf(graph, spread->inputs[2]);
    const auto cropped = intsOf(graph, gathered.inputs[2]);
    const Shape signal = graph.shape(spread->inputs[0]);
    if (!block || !added || !cropped || block->size() != 1 || added->size() != 2 || cropped->size() != 2 ||
        signal.size() != 3 || std::min(signal[1], signal[2]) <= 0)
        return NoMatch{};

    // The signal lies along the height or along the width of an image that is one wide.
    const std::size_t axis = conv->params.kernel[0] > 1 ? 1 : 2;
    const auto asImage = [&](Shape shape) {
        shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(3 - axis), 1);
        return shape;
    };
    if (graph.shape(conv->operands.front()) != asImage(graph.shape(blocks)) ||
        graph.type(gathered.inputs[0]).rank() != 3 ||
        graph.shape(convolved) != asImage(graph.shape(gathered.inputs[0])))
        return NoMatch{};
    const Ints ones{1, 1};
    const Ints border{(*added)[0] - (*cropped)[0], (*added)[1] - (*cropped)[1]};
    if (block != intsOf(graph, gathered.inputs[1]) || std::ranges::min(border) < 0)
        return Declined{"the two ops have different blocks, or it crops more than it pads"};
    if (conv->params.strides != ones || conv->params.dilations != ones || conv->params.samePadding ||
        isHybrid(graph, graph.producer(convolved)))
        return Declined{"the convolution is hybrid, or has a stride, a dilation or padding of its own"};
    if (graph.soleReader(convolved) == noNode || graph.soleReader(gathered.inputs[0]) != id)
        return Declined{"something else uses the result of the convolution"};

    append(nodes, std::array{graph.producer(blocks), graph.producer(convolved), id});
    return spelled(
        nodes, fmt::format("{} dilated {}", conv->origin->op, block->front()),
        [border, axis, layer = conv->origin, source = spread->inputs[0], dilation = block->front()](Speller& s) {
            const ValueId padded = s.pad(source, 1, border[0], border[1]);
            Shape image = s.shape(padded);
            image.insert(image.begin() + static_cast<std::ptrdiff_t>(3 - axis), 1);
            std::vector<ValueId> inputs = layer->inputs;
            inputs.front() = s.reshape(padded, image);
            Attributes options = layer->attributes;
            options.set(axis == 1 ? "dilation_h_factor" : "dilation_w_factor", dilation);
            return s.reshape(s.last(layer->op, inputs, options), s.resultShape());
        });
}

} // namespace

Rule recoverDilation1d()
{
    return {.name = "recover-dilation-1d",
            .title = "Recover a dilated 1-D convolution",
            .family = RuleFamily::Layers,
            .description = "A 1-D convolution between SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND becomes a dilated one.",
            .roots = {Kind::BatchToSpace},
            .match = matchRecoverDilation1d};
}

} // namespace graft::rules
