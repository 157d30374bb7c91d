#include "views/scene/overlaid.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

namespace graft {
namespace {

/// Inputs stay the first boxes and outputs the last. An op that is gone follows the last of its sources.
std::vector<std::size_t> readingOrder(const Scene& both, std::size_t firstGone)
{
    std::vector<std::size_t> anchors(both.boxes.size());
    std::iota(anchors.begin(), anchors.begin() + static_cast<std::ptrdiff_t>(firstGone), 0);
    for (const SceneEdge& edge : both.edges) {
        if (edge.to >= firstGone)
            anchors[edge.to] = std::max(anchors[edge.to], anchors[edge.from]);
    }
    std::vector<std::size_t> order(both.boxes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t box) {
        const SceneBox::Role role = both.boxes[box].role;
        return std::tuple(role != SceneBox::Role::Input, role == SceneBox::Role::Output, anchors[box]);
    });
    return order;
}

template <typename Renumber>
void renumberBoxes(ScenePart& part, Renumber renumber)
{
    std::ranges::for_each(part.boxes, renumber);
    std::ranges::for_each(part.ends, renumber);
    std::ranges::for_each(part.groups | std::views::values, renumber);
}

auto renumbering(const std::vector<std::size_t>& numbers)
{
    return [&numbers](std::size_t& box) { box = box == Scene::noBox ? box : numbers[box]; };
}

void reorder(Scene& scene, const std::vector<std::size_t>& order)
{
    std::vector<std::size_t> places(order.size());
    std::vector<SceneBox> boxes;
    boxes.reserve(order.size());
    for (const std::size_t box : order) {
        places[box] = boxes.size();
        boxes.push_back(std::move(scene.boxes[box]));
    }
    scene.boxes = std::move(boxes);
    for (SceneBox& box : scene.boxes)
        renumbering(places)(box.parent);
    for (ScenePart& part : scene.parts)
        renumberBoxes(part, renumbering(places));
    std::ranges::for_each(scene.closedBodies | std::views::values | std::views::join, renumbering(places));
    for (SceneEdge& edge : scene.edges)
        std::tie(edge.from, edge.to) = std::pair(places[edge.from], places[edge.to]);
}

} // namespace

Scene overlaid(const Scene& before, Scene after)
{
    std::vector<std::size_t> boxes;
    boxes.reserve(before.boxes.size());
    for (const SceneBox& box : before.boxes)
        boxes.push_back(after.counterpart(box));
    const std::size_t firstGone = after.boxes.size();
    for (std::size_t index = 0; index < boxes.size(); ++index) {
        if (boxes[index] != Scene::noBox)
            continue;
        boxes[index] = after.boxes.size();
        SceneBox& gone = after.boxes.emplace_back(before.boxes[index]);
        gone.isGone = true;
        gone.part = after.parts.size();
        renumbering(boxes)(gone.parent);
    }
    renumberBoxes(after.parts.emplace_back(before.parts.front()), renumbering(boxes));
    for (const auto& [graph, around] : before.closedBodies) {
        if (const auto [entry, isNew] = after.closedBodies.try_emplace(graph, around); isNew)
            std::ranges::for_each(entry->second, renumbering(boxes));
    }

    std::set<std::pair<std::size_t, std::size_t>> old;
    for (const SceneEdge& edge : before.edges)
        old.emplace(boxes[edge.from], boxes[edge.to]);
    std::set<std::pair<std::size_t, std::size_t>> present;
    for (SceneEdge& edge : after.edges) {
        present.emplace(edge.from, edge.to);
        if (!old.contains({edge.from, edge.to}))
            edge.change = ChangeKind::Added;
    }
    for (const SceneEdge& edge : before.edges) {
        if (!present.contains({boxes[edge.from], boxes[edge.to]}))
            after.edges.push_back({boxes[edge.from], boxes[edge.to], edge.value, edge.isControl, ChangeKind::Removed});
    }
    reorder(after, readingOrder(after, firstGone));
    // Where two ops have changed places, the old edge would close a ring.
    std::erase_if(after.edges,
                  [](const SceneEdge& edge) { return edge.change == ChangeKind::Removed && edge.from >= edge.to; });
    after.indexEdges();
    return after;
}

} // namespace graft
