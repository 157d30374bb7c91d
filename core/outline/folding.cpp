#include "core/outline/folding.h"
#include "core/graph/constant.h"

#include <queue>
#include <ranges>

namespace graft {

bool isLarge(const Graph& graph)
{
    constexpr std::size_t mostBoxesUnfolded = 400;
    std::size_t boxes = 0;
    return std::ranges::any_of(graph.order(),
                               [&](NodeId id) { return !isPartOfReaders(graph, id) && ++boxes > mostBoxesUnfolded; });
}

bool Folding::foldsGraph(const Structure& structure, std::size_t graph) const
{
    return isFolded && (graph == structure.root || alsoFolded.contains(graph) ||
                        structure.outline(graph).order.size() > mostBoxesInLevel);
}

bool Folding::isOpen(const Caller& caller) const
{
    return std::ranges::count(bodies | std::views::values, caller) > 0;
}

void Folding::toggle(GroupId group)
{
    if (open.erase(group) == 0)
        open.insert(group);
}

void Folding::toggle(const Model& model, const Caller& caller)
{
    if (std::erase_if(bodies, [&](const auto& body) { return body.second == caller; }) > 0)
        return;
    for (const Call& call : callsOf(model, model.graph(caller.graph).node(caller.node)))
        bodies[call.graph] = caller;
}

void Folding::openAtFirst(const Structure& structure)
{
    constexpr std::size_t screenful = 10;
    const Outline& outline = structure.outline(structure.root);
    if (!open.insert(outline.whole().id).second)
        return;
    std::priority_queue<std::pair<Place, const Group*>> closed;
    const auto show = [&](const Group& group) {
        for (const std::uint32_t child : group.children)
            closed.emplace(outline.groups[child].range.size(), &outline.groups[child]);
    };
    show(outline.whole());
    for (std::size_t boxes = outline.membersOf(outline.whole()).size(); !closed.empty();) {
        const Group& largest = *closed.top().second;
        closed.pop();
        // A stack says more than its copies would, and a small group is not worth the room.
        const std::size_t members = outline.membersOf(largest).size();
        if (largest.origin == Group::Origin::Stack || boxes + members > screenful ||
            4 * largest.range.size() < outline.order.size())
            continue;
        boxes += members;
        open.insert(largest.id);
        show(largest);
    }
}

void Folding::openLevels(const Structure& structure, int levels)
{
    const Outline& outline = structure.outline(structure.root);
    for (const Group& group : outline.groups) {
        if (&group == &outline.whole() || std::ssize(outline.groupsAround(group)) + 1 < levels)
            open.insert(group.id);
    }
}

void Folding::openWayTo(const Structure& structure, std::size_t graph)
{
    if (graph == structure.root || !structure.parts.contains(graph))
        return;
    const auto chosen = bodies.find(graph);
    const bool isOpenInSight = chosen != bodies.end() && structure.parts.contains(chosen->second.graph) &&
                               structure.model.graph(chosen->second.graph).has(chosen->second.node) &&
                               structure.wayTo(chosen->second.graph).size() < structure.wayTo(graph).size();
    const Caller caller = isOpenInSight ? chosen->second : structure.wayTo(graph).back();
    for (const Call& call : callsOf(structure.model, structure.model.graph(caller.graph).node(caller.node)))
        bodies[call.graph] = caller;
    openWayTo(structure, caller.graph, caller.node);
}

void Folding::openWayTo(const Structure& structure, std::size_t graph, NodeId node)
{
    openWayTo(structure, graph);
    if (!structure.parts.contains(graph) || !foldsGraph(structure, graph))
        return;
    for (const Group* group : structure.outline(graph).groupsAround(structure.outline(graph).placeOf(node)))
        open.insert(group->id);
}

void Folding::openWayTo(const Structure& structure, std::size_t graph, const Group& group)
{
    openWayTo(structure, graph);
    for (const Group* outer : structure.outline(graph).groupsAround(group))
        open.insert(outer->id);
}

} // namespace graft
