// CONV_2D(PAD(x, what SAME would add), VALID)  =>  CONV_2D(x, SAME)

#include "core/rewrite/catalog.h"
#include "core/rewrite/patterns.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

Outcome match(const Graph& graph, NodeId id)
{
    auto conv = graph.fusedOp(id);
    const ValueId padded = conv ? conv->operands.front() : noValue;
    const auto pad = graph.producerOp(padded, Kind::Pad);
    if (!pad || conv->params.samePadding || pad->params.begin.size() != 4)
        return NoMatch{};
    const ValueId input = pad->operands.front();
    const Params& amounts = pad->params;
    if (!amounts.padsWithZero)
        return Declined{"the border is not zero"};
    if (amounts.begin[0] != 0 || amounts.end[0] != 0 || amounts.begin[3] != 0 || amounts.end[3] != 0)
        return Declined{"it also pads the batch or the channels"};
    if (!sameEncoding(graph.value(input), graph.value(padded)))
        return Declined{"the scale or zero point changes on the way"};
    for (const std::size_t axis : {0, 1}) {
        const Params& window = conv->params;
        const auto same = samePadding(graph.shape(input)[axis + 1], window.kernel[axis], window.strides[axis],
                                      window.dilations[axis]);
        if (!same)
            return Declined{"what SAME adds depends on a dynamic size"};
        if (*same != std::pair(amounts.begin[axis + 1], amounts.end[axis + 1]))
            return Declined{fmt::format("it adds {} and {} to the {}, where SAME adds {} and {}",
                                        amounts.begin[axis + 1], amounts.end[axis + 1], axis == 0 ? "height" : "width",
                                        same->first, same->second)};
    }
    conv->operands.front() = input;
    conv->params.samePadding = true;
    return Match{{graph.producer(padded), id}, "PAD into " + graph.node(id).op, [id, op = *conv](Edit& edit) {
                     edit.modify(id, op);
                 }};
}

} // namespace

Rule foldPad()
{
    return {.name = "fold-pad",
            .description = "A PAD becomes the SAME padding of the convolution after it, if the amounts are SAME's own.",
            .roots = {Kind::Conv, Kind::DepthwiseConv},
            .match = match};
}

} // namespace graft::rules
