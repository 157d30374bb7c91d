// MUL([N,H,1,W,1,C], ones[1,1,a,1,b,1])  =>  PACK(a × PACK(b × RESHAPE([N,H,W,C]), axis 3), axis 2)

#include "core/rewrite/patterns.h"
#include "core/rewrite/repetition.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

/// A PACK lists its input once for each copy.
constexpr std::int64_t mostCopies = 256;

void packCopies(Edit& edit, const Repetition& repetition, Shape shape, ValueId result)
{
    ValueId current = repetition.input;
    if (edit.graph().shape(current) != shape)
        current = edit.add({Kind::Reshape, {current}, {.sizes = shape}}, shape, "squeezed");
    if (repetition.relu)
        current = edit.add({repetition.relu->kind, {current}}, shape, "activated");

    auto remaining = std::ranges::count(repetition.repeats, true);
    for (std::size_t axis = repetition.shape.size(); axis-- > 0;) {
        if (!repetition.repeats[axis])
            continue;
        // The copied axes further out are not there yet.
        const std::int64_t position = static_cast<std::int64_t>(axis) - --remaining;
        const std::int64_t copies = repetition.shape[axis];
        shape.insert(shape.begin() + position, copies);
        const Op pack{Kind::Pack, std::vector(static_cast<std::size_t>(copies), current), {.axes = {position}}};
        if (remaining == 0)
            edit.redefine(result, pack);
        else
            current = edit.add(pack, shape, "packed");
    }
}

Outcome matchUpsampleToPack(const Graph& graph, NodeId id)
{
    const auto repetition = repetitionOf(graph, id);
    if (!repetition)
        return NoMatch{};
    if (!repetition->obstacle.empty())
        return Declined{repetition->obstacle};
    const DType dtype = graph.type(repetition->input).dtype;
    if (!graph.dialect().hasKernel(Kind::Pack, dtype))
        return Declined{fmt::format("PACK has no {} kernel", nameOf(dtype))};

    Shape kept;
    Shape copies;
    for (std::size_t axis = 0; axis < repetition->shape.size(); ++axis)
        (repetition->repeats[axis] ? copies : kept).push_back(repetition->shape[axis]);
    if (std::ranges::max(copies) > mostCopies)
        return Declined{fmt::format("a PACK would need over {} inputs", mostCopies)};
    if (dynamicCount(kept) > 1)
        return Declined{tooDynamicToReshape};
    const ValueId result = graph.output(id);
    return Match{{id},
                 fmt::format("MUL by ones → PACK {}", shapeText(copies)),
                 [=, found = *repetition](Edit& edit) { packCopies(edit, found, kept, result); },
                 {},
                 {Kind::Pack}};
}

} // namespace

Rule upsampleToPack()
{
    return {.name = "upsample-to-pack",
            .title = "Upsampling becomes packs",
            .family = RuleFamily::Upsampling,
            .description = "A broadcast MUL by ones becomes a RESHAPE and one PACK an axis. It adds ops.",
            .isDefault = false,
            .roots = {Kind::Mul},
            .match = matchUpsampleToPack};
}

} // namespace graft::rules
