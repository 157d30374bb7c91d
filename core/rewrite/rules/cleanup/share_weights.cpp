// OP(x, w), OP(y, a copy of w)  =>  OP(x, w), OP(y, w)

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/rewrite/rule.h"
#include <map>

namespace graft::rules {
namespace {

/// Smaller constants are not worth a step.
constexpr std::size_t leastSharedBytes = 1024;

std::map<NodeId, Outcome> matchShareWeights(const Model& model, std::size_t index, const RuleSettings& /*settings*/)
{
    const Graph& graph = model.graph(index);
    std::map<std::size_t, std::vector<ValueId>> bySize;
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        if (value.data && value.data->size() >= leastSharedBytes && value.storage == Storage::Plain &&
            value.controls.empty() && !graph.isPinned(id) && !graph.readers(id).empty())
            bySize[value.data->size()].push_back(id);
    }
    // For each op, the copies that it is the first to read, with their originals.
    std::map<NodeId, std::map<ValueId, ValueId>> copies;
    for (const auto& [size, ids] : bySize) {
        // Ordering stops at the first byte that differs, so weights that are mapped are hardly read.
        std::multimap<std::string_view, ValueId> originals;
        for (const ValueId id : ids) {
            const Value& value = graph.value(id);
            const auto [first, end] = originals.equal_range(value.data->text());
            const auto original = std::find_if(first, end, [&](const auto& other) {
                return graph.type(other.second) == value.type && sameEncoding(graph.value(other.second), value);
            });
            if (original == end)
                originals.emplace(value.data->text(), id);
            else if (original->first.data() != value.data->text().data())
                copies[graph.readers(id).front()][id] = original->second;
        }
    }
    std::map<NodeId, Outcome> matches;
    for (const auto& [root, some] : copies) {
        Match match;
        std::int64_t bytes = 0;
        for (const auto& [copy, original] : some) {
            append(match.nodes, graph.readers(copy));
            bytes += std::ssize(graph.value(copy).data.value());
        }
        match.summary = byteText(bytes) + " stored twice";
        match.apply = [some = some](Edit& edit) {
            for (const auto& [copy, original] : some)
                edit.replaceReads(copy, original);
        };
        matches[root] = std::move(match);
    }
    return matches;
}

} // namespace

Rule shareWeights()
{
    return {.name = "share-weights",
            .title = "Share equal weights",
            .family = RuleFamily::Cleanup,
            .description = "Equal weights are stored once.",
            .stage = RuleStage::Lower,
            .matchAll = matchShareWeights};
}

} // namespace graft::rules
