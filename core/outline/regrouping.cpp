#include "core/outline/regrouping.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/outline/wiring.h"

#include <numeric>
#include <ranges>

namespace graft {
namespace {

/// By node id, the place in the old outline that each op of the graph takes. No op's is before that of a source.
std::vector<Place> placesInOld(const Outline& old, const Wiring& wiring)
{
    const Graph& graph = wiring.graph();
    std::vector<Place> places(graph.nodeLimit(), noPlace);
    for (const NodeId id : wiring.order() | std::views::reverse) {
        Place& place = places[indexOf(id)];
        if (place = old.placeOf(id); place != noPlace)
            continue;
        for (const ValueId output : graph.node(id).outputs) {
            if (place == noPlace && old.graph->has(output))
                place = old.placeOf(old.graph->producer(output));
        }
        for (const ValueId output : place == noPlace ? graph.node(id).outputs : std::vector<ValueId>()) {
            for (const NodeId reader : graph.readers(output))
                place = std::min(place, places[indexOf(reader)]);
        }
    }
    std::vector<Place> settled(graph.nodeLimit());
    for (const NodeId id : wiring.order()) {
        Place& place = settled[indexOf(id)];
        place = places[indexOf(id)] == noPlace ? 0 : places[indexOf(id)];
        for (const Wiring::Read& read : wiring.readsOf(id))
            place = std::max(place, read.source == noNode ? 0 : settled[indexOf(read.source)]);
    }
    return settled;
}

void dissolve(Outline& outline, const std::vector<bool>& isDissolved)
{
    for (std::uint32_t index = 1; index < outline.groups.size(); ++index) {
        Group& group = outline.groups[index];
        for (; isDissolved[group.parent]; group.parent = outline.groups[group.parent].parent)
            group.isCopy = false;
        if (isDissolved[index])
            group.range = {};
    }
    outline.describeGroups(Wiring(*outline.graph));
}

enum class Side : std::uint8_t { Before, Inside, After };

/// Where each member of a group goes when the chosen ones are drawn together.
std::vector<Side> sidesOf(const Outline& outline, const std::vector<Outline::Member>& members,
                          const std::vector<bool>& isChosen)
{
    const Graph& graph = *outline.graph;
    std::vector<std::vector<std::size_t>> sources(members.size());
    std::vector<Side> sides;
    for (std::size_t index = 0; index < members.size(); ++index) {
        const auto addSource = [&](ValueId input) {
            const Place place = outline.placeOf(graph.producer(input));
            const auto found =
                std::ranges::upper_bound(members, place, {}, [](const auto& member) { return member.range.end; });
            if (found < members.begin() + static_cast<std::ptrdiff_t>(index) && found->range.holds(place))
                sources[index].push_back(static_cast<std::size_t>(found - members.begin()));
        };
        if (members[index].group)
            std::ranges::for_each(members[index].group->inputs, addSource);
        else
            graph.node(members[index].node).forEachAwaited(addSource);
        const bool follows =
            std::ranges::any_of(sources[index], [&](auto from) { return sides[from] != Side::Before; });
        const Side unchosen = follows ? Side::After : Side::Before;
        sides.push_back(isChosen[members[index].range.begin] ? Side::Inside : unchosen);
    }
    for (std::size_t index = members.size(); index-- > 0;) {
        for (const std::size_t source : sources[index]) {
            if (sides[index] == Side::Inside && sides[source] == Side::After)
                sides[source] = Side::Inside;
        }
    }
    return sides;
}

} // namespace

Outline carriedOver(const Outline& outline, std::shared_ptr<const Graph> graph)
{
    Outline next{.graph = std::move(graph), .groups = outline.groups};
    const Wiring wiring(*next.graph);
    next.order = wiring.order();
    const std::vector<Place> places = placesInOld(outline, wiring);
    const auto oldPlaceOf = [&](NodeId id) { return places[indexOf(id)]; };
    std::ranges::stable_sort(next.order, {}, oldPlaceOf);
    const auto moved = [&](Place old) {
        return static_cast<Place>(std::ranges::lower_bound(next.order, old, {}, oldPlaceOf) - next.order.begin());
    };
    for (Group& group : next.groups)
        group.range = {moved(group.range.begin), moved(group.range.end)};
    next.groups.front().range = {0, static_cast<Place>(next.order.size())};
    next.indexPlaces();
    next.describeGroups(wiring);
    return next;
}

Outline withGroup(Outline outline, const std::vector<NodeId>& ops, std::string name)
{
    std::vector<bool> isChosen(outline.order.size());
    for (const NodeId id : ops)
        isChosen.at(outline.placeOf(id)) = true;
    std::vector<Place> chosenBefore(isChosen.size() + 1);
    std::inclusive_scan(isChosen.begin(), isChosen.end(), chosenBefore.begin() + 1, std::plus(), Place{0});
    const Place count = chosenBefore.back();
    if (count < 2)
        failFully("A group needs at least two ops.");
    const auto chosenIn = [&](const Group& group) {
        return chosenBefore[group.range.end] - chosenBefore[group.range.begin];
    };
    std::uint32_t parent = 0;
    for (const Group* around : outline.groupsAround(outline.placeOf(ops.front()))) {
        if (chosenIn(*around) == count && around->range.size() > count)
            parent = outline.indexOf(*around);
    }
    std::vector<bool> isDissolved;
    isDissolved.reserve(outline.groups.size());
    for (const Group& group : outline.groups)
        isDissolved.push_back(chosenIn(group) > 0 && chosenIn(group) < std::min(count, group.range.size()));
    dissolve(outline, isDissolved);

    const std::vector<Outline::Member> members = outline.membersOf(outline.groups[parent]);
    const std::vector<Side> sides = sidesOf(outline, members, isChosen);
    std::vector<Place> newPlaces(outline.order.size());
    std::iota(newPlaces.begin(), newPlaces.end(), 0);
    const PlaceRange within = outline.groups[parent].range;
    std::array<Place, 3> ends{};
    Place next = within.begin;
    for (const Side side : {Side::Before, Side::Inside, Side::After}) {
        for (std::size_t index = 0; index < members.size(); ++index) {
            for (Place place = members[index].range.begin; place < members[index].range.end && sides[index] == side;)
                newPlaces[place++] = next++;
        }
        ends.at(static_cast<std::size_t>(side)) = next;
    }
    const std::vector<NodeId> old = outline.order;
    for (Place place = within.begin; place < within.end; ++place)
        outline.order[newPlaces[place]] = old[place];
    const PlaceRange range{ends[0], ends[1]};
    for (Group& group : outline.groups | std::views::drop(1)) {
        if (const Place size = group.range.size(); size > 0 && size < within.size() && within.holds(group.range.begin))
            group.range = {newPlaces[group.range.begin], newPlaces[group.range.begin] + size};
        if (group.parent == parent && group.range.size() > 0 && range.holds(group.range.begin))
            group.parent = static_cast<std::uint32_t>(outline.groups.size());
    }
    outline.add({.range = range, .parent = parent, .origin = Group::Origin::User, .name = std::move(name)});
    outline.indexPlaces();
    outline.describeGroups(Wiring(*outline.graph));
    return outline;
}

Outline withoutGroup(Outline outline, GroupId id)
{
    std::vector<bool> isDissolved;
    isDissolved.reserve(outline.groups.size());
    for (const Group& group : outline.groups)
        isDissolved.push_back(group.id == id && !isDissolved.empty());
    dissolve(outline, isDissolved);
    return outline;
}

} // namespace graft
