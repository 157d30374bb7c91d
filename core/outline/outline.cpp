#include "core/outline/outline.h"

#include "core/outline/contents.h"
#include "core/outline/scopes.h"

#include <algorithm>
#include <atomic>
#include <fmt/format.h>
#include <numeric>
#include <ranges>
#include <utility>

namespace graft {
namespace {

// An id is the number of the first outline of a history, and then the index of the group.
constexpr int indexBits = 32;

void linkChildren(std::vector<Group>& groups)
{
    for (Group& group : groups) {
        group.children.clear();
        group.inputs.clear();
        group.copies = 0;
        group.families = {};
    }
    for (std::uint32_t index = 1; index < groups.size(); ++index) {
        const Group& group = groups[index];
        if (group.exists())
            groups[group.parent].children.push_back(index);
        // A tall stack is a stack of stacks.
        for (Group* stack = &groups[group.parent];
             group.isCopy && group.range.size() > 0 && stack->origin == Group::Origin::Stack;
             stack = &groups[stack->parent]) {
            ++stack->copies;
            if (stack->isCopy)
                break;
        }
    }
    for (Group& group : groups)
        std::ranges::sort(group.children, {}, [&](std::uint32_t child) { return groups[child].range.begin; });
}

/// By place.
std::vector<std::uint32_t> innermostGroups(const Outline& outline)
{
    std::vector<std::uint32_t> innermost(outline.order.size());
    for (std::uint32_t index = 1; index < outline.groups.size(); ++index) {
        if (!outline.groups[index].exists())
            continue;
        for (const Outline::Member& member : outline.membersOf(outline.groups[index])) {
            if (!member.group)
                innermost[member.range.begin] = index;
        }
    }
    return innermost;
}

void collectInputsAndFamilies(Outline& outline, const Wiring& wiring)
{
    std::vector<Group>& groups = outline.groups;
    const std::vector<std::uint32_t> innermost = innermostGroups(outline);
    // By value id. A group that holds this place has the value already.
    std::vector<Place> lastRead(wiring.graph().valueLimit(), noPlace);
    for (Place place = 0; place < outline.order.size(); ++place) {
        const auto family = static_cast<std::size_t>(wiring.typeOf(outline.order[place]).family);
        for (std::uint32_t at = innermost[place]; at != 0; at = groups[at].parent)
            ++groups[at].families.at(family);
        for (const auto& [value, source] : wiring.readsOf(outline.order[place])) {
            const Place earlier = std::exchange(lastRead[indexOf(value)], place);
            const Place known = earlier == noPlace ? outline.placeOf(source) : earlier;
            for (std::uint32_t at = innermost[place]; at != 0 && !groups[at].range.holds(known); at = groups[at].parent)
                groups[at].inputs.push_back(value);
        }
    }
}

} // namespace

std::string Group::title() const
{
    const bool isList = name.empty() && contents.find(',') != std::string::npos;
    return copies > 1 ? fmt::format("{} × {}", isList ? '(' + contents + ')' : label(), copies) : label();
}

std::string titleOf(const std::vector<const Group*>& groups)
{
    const Group& first = *groups.at(0);
    return groups.size() == 1 ? first.title()
                              : fmt::format("{} copies of {}", groups.size(), withoutNumber(first.label()));
}

std::uint32_t Outline::add(Group group)
{
    static std::atomic<std::uint64_t> histories;
    const auto index = static_cast<std::uint32_t>(groups.size());
    group.id = GroupId{groups.empty() ? ++histories << indexBits : static_cast<std::uint64_t>(whole().id) + index};
    groups.push_back(std::move(group));
    return index;
}

const Group* Outline::find(GroupId id) const
{
    const std::uint64_t index = static_cast<std::uint64_t>(id) - static_cast<std::uint64_t>(whole().id);
    return index < groups.size() && groups[index].exists() ? &groups[index] : nullptr;
}

Place Outline::placeOf(NodeId node) const
{
    return graft::indexOf(node) < places.size() ? places[graft::indexOf(node)] : noPlace;
}

std::vector<Outline::Member> Outline::membersOf(const Group& group) const
{
    std::vector<Member> members;
    auto child = group.children.begin();
    for (Place place = group.range.begin; place < group.range.end; place = members.back().range.end) {
        if (child != group.children.end() && groups[*child].range.begin == place) {
            members.push_back({noNode, &groups[*child], groups[*child].range});
            ++child;
        } else {
            members.push_back({order[place], nullptr, {place, place + 1}});
        }
    }
    return members;
}

std::vector<const Group*> Outline::groupsAround(Place place) const
{
    std::vector<const Group*> path;
    for (const Group* group = &whole();;) {
        const auto child = std::ranges::upper_bound(group->children, place, {},
                                                    [&](std::uint32_t index) { return groups[index].range.end; });
        if (child == group->children.end() || !groups[*child].range.holds(place))
            return path;
        group = path.emplace_back(&groups[*child]);
    }
}

std::vector<const Group*> Outline::groupsAround(const Group& group) const
{
    std::vector<const Group*> path;
    for (std::uint32_t at = group.parent; at != 0; at = groups[at].parent)
        path.insert(path.begin(), &groups[at]);
    return path;
}

std::vector<std::vector<NodeId>> Outline::opsByGroup() const
{
    const std::vector<std::uint32_t> innermost = innermostGroups(*this);
    std::vector<std::vector<NodeId>> ops(groups.size());
    for (const NodeId id : graph->order())
        ops[innermost[placeOf(id)]].push_back(id);
    return ops;
}

std::vector<NodeId> Outline::opsIn(const std::vector<const Group*>& chosen) const
{
    std::vector<bool> isIn(order.size());
    for (const Group* group : chosen)
        std::fill(isIn.begin() + group->range.begin, isIn.begin() + group->range.end, true);
    std::vector<NodeId> ops = graph->order();
    std::erase_if(ops, [&](NodeId id) { return !isIn[placeOf(id)]; });
    return ops;
}

std::vector<const Group*> Outline::copiesOf(const Group& group) const
{
    std::vector<const Group*> copies;
    for (const Group& other : groups) {
        if (&other == &group || (group.block && other.block == group.block && other.exists()))
            copies.push_back(&other);
    }
    return copies;
}

void Outline::indexPlaces()
{
    places.assign(graph->nodeLimit(), noPlace);
    for (Place place = 0; place < order.size(); ++place)
        places[graft::indexOf(order[place])] = place;
    for (const NodeId id : graph->order() | std::views::reverse) {
        if (Place& place = places[graft::indexOf(id)]; place == noPlace) {
            for (const NodeId reader : graph->readers(graph->output(id)))
                place = std::min(place, placeOf(reader));
        }
    }
}

void Outline::describeGroups(const Wiring& wiring)
{
    linkChildren(groups);
    collectInputsAndFamilies(*this, wiring);
    std::vector<std::int64_t> opsBefore(order.size() + 1);
    for (const NodeId id : graph->order())
        ++opsBefore[placeOf(id) + 1];
    std::partial_sum(opsBefore.begin(), opsBefore.end(), opsBefore.begin());
    Contents contents(*this, wiring);
    for (Group& group : groups) {
        group.ops = opsBefore[group.range.end] - opsBefore[group.range.begin];
        const Group* told = &group;
        while (told->origin == Group::Origin::Stack && !told->children.empty() && (told == &group || !told->isCopy))
            told = &groups[told->children.front()];
        group.contents = contents.of(told->range);
    }
}

} // namespace graft
