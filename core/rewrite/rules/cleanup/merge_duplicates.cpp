// a = OP(x, c), b = OP(x, c)  =>  a = OP(x, c), b = a

#include "core/rewrite/rule.h"

namespace graft::rules {
namespace {

/// Bounds the work at a tensor with very many readers.
constexpr std::size_t mostCompared = 128;

bool holdTheSame(const Graph& graph, ValueId first, ValueId second)
{
    if (first == second || first == noValue || second == noValue)
        return first == second;
    const Value& one = graph.value(first);
    const Value& other = graph.value(second);
    return one.isConstant() && one.storage == Storage::Plain && other.storage == Storage::Plain &&
           one.type == other.type && one.quantization.mapsLike(other.quantization) && one.data == other.data;
}

bool areDuplicates(const Graph& graph, const Node& first, const Node& second)
{
    const auto areAlike = [&](ValueId one, ValueId other) {
        return one != noValue && other != noValue && sameEncoding(graph.value(one), graph.value(other)) &&
               graph.type(one).rank() == graph.type(other).rank();
    };
    return first.kind == second.kind && first.op == second.op &&
           std::ranges::equal(first.inputs, second.inputs,
                              [&](ValueId one, ValueId other) { return holdTheSame(graph, one, other); }) &&
           first.attributes == second.attributes && std::ranges::equal(first.outputs, second.outputs, areAlike);
}

/// A twin reads every computed input of the node, so the one with the fewest readers is the place to look.
ValueId rarestInput(const Graph& graph, const Node& node)
{
    return std::ranges::min(node.inputs, {}, [&](ValueId id) {
        return std::tuple(id == noValue, id != noValue && graph.value(id).isConstant(), graph.readers(id).size());
    });
}

Outcome matchMergeDuplicates(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const auto isItsAlone = [&](ValueId input) {
        return graph.producer(input) != noNode && graph.readers(input).size() == 1;
    };
    if (node.kind == Kind::Opaque || node.inputs.empty() || std::ranges::any_of(node.inputs, isItsAlone) ||
        graph.isGuarded(id))
        return NoMatch{};
    const auto& readers = graph.readers(rarestInput(graph, node));
    for (const NodeId twin : std::span(readers).first(std::min(readers.size(), mostCompared))) {
        if (twin >= id || graph.isGuarded(twin) || !areDuplicates(graph, node, graph.node(twin)))
            continue;
        const std::vector<ValueId>& kept = graph.node(twin).outputs;
        if (!std::ranges::equal(node.outputs, kept,
                                [&](ValueId one, ValueId other) { return Edit::canMerge(graph, one, other); }))
            continue;
        return Match{{twin, id}, node.op + " is computed twice", [results = node.outputs, kept](Edit& edit) {
                         for (std::size_t slot = 0; slot < kept.size(); ++slot)
                             edit.merge(results[slot], kept[slot]);
                     }};
    }
    return NoMatch{};
}

} // namespace

Rule mergeDuplicates()
{
    return {.name = "merge-duplicates",
            .title = "Merge duplicate ops",
            .family = RuleFamily::Cleanup,
            .description = "Two ops that compute the same from the same inputs become one.",
            .match = matchMergeDuplicates};
}

} // namespace graft::rules
