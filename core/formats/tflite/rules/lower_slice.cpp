// STRIDED_SLICE(x, with masks or backwards)  =>  RESHAPE(REVERSE_V2(a plain slice of x))

#include "core/formats/tflite/ops/inference/inference.h"
#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

ValueId plainSlice(Speller& s, const std::vector<tflite::Stride>& strides)
{
    Ints begin;
    Ints end;
    Ints steps;
    Shape sizes;
    for (const auto& [first, count, step] : strides) {
        const std::int64_t final = first + (count - 1) * step;
        begin.push_back(std::min(first, final));
        end.push_back(std::max(first, final) + 1);
        steps.push_back(count == 1 ? 1 : std::abs(step));
        sizes.push_back(count);
    }
    ValueId part = s.input();
    if (std::ranges::max(steps) > 1)
        part = s.op("STRIDED_SLICE", {part, s.ints(begin), s.ints(end), s.ints(steps)});
    else if (sizes != s.shape(part))
        part = s.op("SLICE", {part, s.ints(begin), s.ints(sizes)});
    for (std::int64_t axis = 0; const tflite::Stride& stride : strides) {
        if (stride.step < 0 && stride.count > 1)
            part = s.op("REVERSE_V2", {part, s.ints({axis})});
        ++axis;
    }
    return part;
}

Outcome matchLowerSlice(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.inputs.size() != 4 || !keepsEncoding(graph, id) || graph.shape(node.inputs[0]).empty())
        return NoMatch{};
    if (!hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    std::array<tflite::Inferred, 4> inputs;
    std::ranges::transform(node.inputs, inputs.begin(),
                           [&](ValueId input) { return tflite::inferredOf(graph.value(input)); });
    const auto strides = tflite::stridesOf(node, inputs);
    if (!strides)
        return Declined{"its bounds are computed"};

    const auto isSet = [](const NamedAttribute& mask) {
        return mask.value != Attributes::Value(std::int64_t{0}) && mask.name != "offset";
    };
    const Ints& steps = inputs[3].numbers.value();
    const bool isPlain = std::ranges::none_of(node.attributes.entries(), isSet) && steps.size() == strides->size() &&
                         std::ranges::min(steps) > 0 && std::ranges::max(steps) > 1;
    if (isPlain)
        return NoMatch{};
    return spelled({id}, "STRIDED_SLICE → a plain slice",
                   [strides = *strides](Speller& s) { return plainSlice(s, strides); });
}

} // namespace

Rule lowerSlice()
{
    return lowering("lower-slice", "Make a slice plain",
                    "A STRIDED_SLICE with masks, or backwards, becomes a plain slice.", Fidelity::Exact,
                    "STRIDED_SLICE", matchLowerSlice);
}

} // namespace graft::rules
