#include "views/canvas/walking.h"

#include "core/graph/lists.h"

namespace graft {
namespace {

/// The boxes one edge above or below a box.
std::vector<std::size_t> neighbours(const Scene& scene, std::size_t box, bool below)
{
    std::vector<std::size_t> found;
    for (const std::size_t edge : below ? scene.outgoing[box] : scene.incoming[box])
        found.push_back(below ? scene.edges[edge].to : scene.edges[edge].from);
    return found;
}

} // namespace

std::size_t boxToward(const Scene& scene, std::size_t box, int key)
{
    const QPointF here = scene.boxes[box].rect.center();
    const bool isAcross = scene.options.isLeftToRight;
    const auto offset = [&](std::size_t other) {
        const QPointF apart = scene.boxes[other].rect.center() - here;
        return isAcross ? apart.transposed() : apart;
    };
    // Left, Up, Right and Down are numbered in a row.
    key = isAcross ? Qt::Key_Left + ((key - Qt::Key_Left) ^ 1) : key;
    std::vector<std::size_t> choices;
    if (key == Qt::Key_Down && scene.boxes[box].isOpen) {
        for (std::size_t inner = 0; inner < scene.boxes.size(); ++inner) {
            if (scene.boxes[inner].parent == box)
                choices.push_back(inner);
        }
        const auto top = std::ranges::min_element(choices, {}, [&](std::size_t other) { return offset(other).y(); });
        return top == choices.end() ? box : *top;
    }
    if (key == Qt::Key_Up && scene.incoming[box].empty() && scene.boxes[box].parent != Scene::noBox)
        return scene.boxes[box].parent;
    if (key == Qt::Key_Up || key == Qt::Key_Down) {
        choices = neighbours(scene, box, key == Qt::Key_Down);
    } else {
        for (const bool below : {false, true}) {
            for (const std::size_t shared : neighbours(scene, box, below))
                append(choices, neighbours(scene, shared, !below));
        }
        std::erase_if(choices,
                      [&](std::size_t other) { return offset(other).x() * (key == Qt::Key_Left ? -1 : 1) <= 0; });
    }
    return choices.empty()
               ? box
               : std::ranges::min(choices, {}, [&](std::size_t other) { return offset(other).manhattanLength(); });
}

} // namespace graft
