// MUL(RESHAPE(a), c), while a is still needed  =>  MUL(copy of RESHAPE(a), c)

#include "core/rewrite/rule.h"

#include <map>
#include <unordered_set>

namespace graft::rules {
namespace {

std::map<NodeId, Outcome> matchOverwrites(const Model& model, std::size_t index, const RuleSettings& /*settings*/)
{
    const Graph& graph = model.graph(index);
    std::map<NodeId, Outcome> matches;
    std::unordered_set<ValueId> spoiled;
    for (const Overwrite& overwrite : graph.dialect().overwrites(graph)) {
        // A copy before the first op of a chain takes the later ones along.
        const Node& writer = graph.node(overwrite.writer);
        const bool followsAnother =
            std::ranges::any_of(writer.inputs, [&](ValueId id) { return spoiled.contains(id); });
        spoiled.insert(writer.outputs.front());
        if (!followsAnother)
            matches[overwrite.writer] = Match{
                {overwrite.writer},
                fmt::format("LiteRT lets {} overwrite '{}' too early", writer.op, labelOf(graph, overwrite.victim)),
                [overwrite](Edit& edit) { edit.graph().dialect().preventOverwrite(edit, overwrite); }};
    }
    return matches;
}

} // namespace

Rule preventOverwrite()
{
    return {.name = "prevent-overwrite",
            .title = "Prevent an overwrite",
            .family = RuleFamily::Cleanup,
            .description = "An op that LiteRT would let overwrite a tensor that is still needed gets a copy instead.",
            .matchAll = matchOverwrites};
}

} // namespace graft::rules
