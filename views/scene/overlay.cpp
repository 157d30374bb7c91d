#include "views/scene/overlay.h"

#include "core/graph/lists.h"
#include "core/rewrite/driver.h"
#include "core/session/survey.h"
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

QColor boxColor(const SceneBox& box, const Tints* tints, const Theme& theme)
{
    if (!tints)
        return familyColor(box.family);
    const auto tint = tints->find(box.target.node);
    if (tint == tints->end())
        return theme.isDark ? QColor(0x3a404c) : QColor(0xb4bac6);
    return tint->second.color.isValid() ? tint->second.color : familyColor(box.family);
}

Marks matchMarks(const Scene& scene, std::size_t graph, const Findings& findings, const Site* chosen,
                 const Rule* chosenRule, const std::vector<const Rule*>& skipped)
{
    Marks marks;
    const Rule* lastRule = nullptr;
    for (const FoundMatch& found : findings.matches) {
        const bool isQuiet = found.site.rule->isOptional() || contains(skipped, found.site.rule);
        if (found.site.graph != graph || (found.site.rule != chosenRule && isQuiet))
            continue;
        std::vector<std::size_t> boxes;
        bool isDot = true;
        for (const NodeId node : found.match.nodes) {
            if (const std::size_t box = scene.boxOf(node); box != Scene::noBox) {
                boxes.push_back(box);
                isDot = isDot && scene.boxes[box].target.node != node;
            }
        }
        const bool isChosen = chosen && *chosen == found.site;
        const bool isLatent = otherOpener(found) != nullptr;
        // Dots come by the hundred, so only the first of a rule is named.
        const bool hasTag = std::exchange(lastRule, found.site.rule) != found.site.rule || !isDot || isChosen;
        // Boxes are in the order of execution, so the tag goes on the first.
        sortUnique(boxes);
        for (const std::size_t box : boxes) {
            auto& onBox = marks[box];
            if (onBox.empty() || onBox.back().rule != found.site.rule)
                onBox.push_back({.rule = found.site.rule,
                                 .hasTag = false,
                                 .isDot = true,
                                 .root = found.site.root,
                                 .isLatent = isLatent});
            if (hasTag && box == boxes.front()) {
                onBox.back().hasTag = true;
                onBox.back().root = found.site.root;
            }
            onBox.back().isDot &= isDot && !isChosen;
            onBox.back().isChosen |= isChosen;
        }
    }
    return marks;
}

Marks changeMarks(const Scene& scene, std::size_t graph, const std::vector<NodeChange>& changes,
                  const std::unordered_set<NodeId>& chosen)
{
    Marks marks;
    for (const NodeChange& change : changes) {
        const std::size_t box = change.graph == graph ? scene.boxOf(change.node) : Scene::noBox;
        if (box != Scene::noBox && scene.boxes[box].target.node == change.node)
            marks[box].push_back({.change = change.kind, .isChosen = chosen.contains(change.node)});
    }
    return marks;
}

} // namespace graft
