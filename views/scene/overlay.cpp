#include "views/scene/overlay.h"

#include "core/rewrite/driver.h"
#include "views/scene/text.h"

namespace graft {

QColor Mark::color(const Theme& theme) const
{
    if (rule)
        return ruleColor(*rule);
    return std::array{theme.removed, theme.added, theme.changed}.at(static_cast<std::size_t>(change));
}

QString Mark::tag() const
{
    return rule ? shown(rule->name)
                : std::array{"− removed", "+ added", "≠ changed"}.at(static_cast<std::size_t>(change));
}

Marks matchMarks(const Scene& scene, std::size_t graph, const Findings& findings, const Site* chosen)
{
    Marks marks;
    for (const FoundMatch& found : findings.matches) {
        if (found.site.graph != graph)
            continue;
        std::vector<std::size_t> boxes;
        for (const NodeId node : found.match.nodes) {
            if (scene.boxOf(node) != Scene::noBox)
                boxes.push_back(scene.boxOf(node));
        }
        // Boxes are in the order of execution, so the tag goes on the first.
        sortUnique(boxes);
        for (const std::size_t box : boxes) {
            auto& onBox = marks[box];
            if (onBox.empty() || onBox.back().rule != found.site.rule)
                onBox.push_back({.rule = found.site.rule, .hasTag = false});
            onBox.back().hasTag |= box == boxes.front();
            onBox.back().isChosen |= chosen && *chosen == found.site;
        }
    }
    return marks;
}

Marks changeMarks(const Scene& scene, std::size_t graph, const std::vector<NodeChange>& changes, NodeId chosen)
{
    Marks marks;
    for (const NodeChange& change : changes) {
        const std::size_t box = change.graph == graph ? scene.boxOf(change.node) : Scene::noBox;
        if (box != Scene::noBox && scene.boxes[box].target.node == change.node)
            marks[box].push_back({.change = change.kind, .isChosen = change.node == chosen});
    }
    return marks;
}

} // namespace graft
