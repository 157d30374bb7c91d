#include "core/outline/structure.h"

#include "core/graph/error.h"
#include "core/outline/regrouping.h"

#include <functional>
#include <numeric>

namespace graft {
namespace {

/// Enough for undo, redo, and both sides of a diff.
constexpr std::size_t structuresRemembered = 6;

using Recent = std::list<std::shared_ptr<const Structure>>;

/// The keys of signatures are drawn too, and a step may change nothing else.
bool haveSameKeys(const Signature& one, const Signature& other)
{
    const auto keyOf = &Signature::Port::key;
    return std::ranges::equal(one.inputs, other.inputs, {}, keyOf, keyOf) &&
           std::ranges::equal(one.outputs, other.outputs, {}, keyOf, keyOf);
}

std::shared_ptr<const Structure> recall(Recent& recent, const Model& model, std::size_t root)
{
    const auto known = std::ranges::find_if(recent, [&](const auto& each) {
        return each->root == root && each->model.graphs == model.graphs &&
               std::ranges::equal(each->model.signatures, model.signatures, haveSameKeys);
    });
    if (known == recent.end())
        return nullptr;
    recent.splice(recent.begin(), recent, known);
    return recent.front();
}

std::shared_ptr<const Structure> remember(Recent& recent, Structure structure)
{
    recent.push_front(std::make_shared<const Structure>(std::move(structure)));
    if (recent.size() > structuresRemembered)
        recent.pop_back();
    return recent.front();
}

/// A step such as the unrolling of a loop leaves too many boxes in one group for the old outline to serve.
bool isOvergrown(const Outline& carried, const Outline& original)
{
    return std::ranges::any_of(carried.groups, [&](const Group& group) {
        return group.range.size() > mostBoxesInLevel &&
               carried.membersOf(group).size() >
                   std::max(mostBoxesInLevel, original.membersOf(original.groups[carried.indexOf(group)]).size());
    });
}

/// Two conversions of one frozen graph number their ops differently, and nothing else tells them apart.
bool sharesHistory(const Graph& one, const Graph& other)
{
    std::int64_t lead = 0;
    for (const NodeId id : one.order()) {
        if (other.has(id))
            lead += one.node(id).outputs == other.node(id).outputs || one.node(id).op == other.node(id).op ? 1 : -3;
    }
    return &one.dialect() == &other.dialect() && lead > 0;
}

std::vector<double> workBeforeEach(const Outline& outline, const GraphCosts& costs)
{
    std::vector<double> work(outline.order.size() + 1);
    for (const OpCost& op : costs.ops)
        work[outline.placeOf(op.node) + 1] += static_cast<double>(op.withBodies.multiplyAccumulates) * costs.runs;
    std::partial_sum(work.begin(), work.end(), work.begin());
    return work;
}

Structure structureWith(const Model& model, std::size_t root,
                        const std::function<std::shared_ptr<const Outline>(std::size_t)>& outlineAt)
{
    Structure structure{model, root, costsOf(model, root)};
    for (const auto& [index, costs] : structure.costs.graphs) {
        const auto outline = outlineAt(index);
        structure.parts[index] = {outline, workBeforeEach(*outline, costs)};
    }
    for (std::size_t index = 0; index < model.graphs.size() && model.graphs.size() > 1; ++index) {
        const Graph& graph = model.graph(index);
        for (const NodeId id : graph.order()) {
            for (const Call& call : callsOf(model, graph.node(id)))
                structure.callers[call.graph].push_back({index, id});
        }
    }
    return structure;
}

} // namespace

Structure carriedOver(const Structure& structure, const Model& model)
{
    return structureWith(model, structure.root, [&](std::size_t index) {
        const auto& graph = model.graphs[index];
        return std::make_shared<const Outline>(index == structure.root ? carriedOver(structure.outline(index), graph)
                                                                       : outlineOf(graph));
    });
}

std::optional<double> Structure::shareOf(std::size_t graph, const Group& group) const
{
    const std::vector<double>& work = parts.at(graph).workBefore;
    const double all = parts.at(root).workBefore.back();
    return all > 0 ? std::optional((work[group.range.end] - work[group.range.begin]) / all) : std::nullopt;
}

std::vector<Caller> Structure::wayTo(std::size_t graph) const
{
    std::vector<Caller> way;
    while (graph != root && parts.contains(graph)) {
        const auto [callerGraph, node] = costs.graphs.at(graph).firstCaller;
        way.insert(way.begin(), {callerGraph, node});
        graph = callerGraph;
    }
    return way;
}

std::shared_ptr<const Outline> Outliner::outlineFor(const std::shared_ptr<const Graph>& graph)
{
    auto& originals = m_originals[graph->native()];
    for (const auto& original : originals) {
        if (original->graph == graph)
            return original;
    }
    for (const auto& original : originals) {
        if (!sharesHistory(*graph, *original->graph))
            continue;
        if (Outline carried = carriedOver(*original, graph); !isOvergrown(carried, *original))
            return std::make_shared<const Outline>(std::move(carried));
    }
    return originals.emplace_back(std::make_shared<const Outline>(outlineOf(graph)));
}

std::shared_ptr<const Structure> Outliner::structureOf(const Model& model, std::size_t root,
                                                       const std::stop_token& stop)
{
    const std::scoped_lock lock(m_mutex);
    if (auto known = recall(m_recent, model, root))
        return known;
    const Structure* last = m_recent.empty() ? nullptr : m_recent.front().get();
    return remember(m_recent, structureWith(model, root, [&](std::size_t index) {
                        throwIfCancelled(stop);
                        const bool isSame =
                            last && last->parts.contains(index) && last->outline(index).graph == model.graphs[index];
                        return isSame ? last->parts.at(index).outline : outlineFor(model.graphs[index]);
                    }));
}

std::shared_ptr<const Structure> Outliner::bareStructureOf(const Model& model)
{
    const std::scoped_lock lock(m_mutex);
    if (auto known = recall(m_recentBare, model, 0))
        return known;
    Outline outline{model.graphs.front()};
    outline.add({});
    Structure structure{model};
    structure.parts[0] = {std::make_shared<const Outline>(std::move(outline)), {0}};
    return remember(m_recentBare, std::move(structure));
}

std::shared_ptr<const Outline> Outliner::adopt(Outline outline)
{
    const std::scoped_lock lock(m_mutex);
    auto& originals = m_originals[outline.graph->native()];
    std::erase_if(originals, [&](const auto& original) { return original->whole().id == outline.whole().id; });
    m_recent.clear();
    return *originals.insert(originals.begin(), std::make_shared<const Outline>(std::move(outline)));
}

} // namespace graft
