#include "views/scene/overlay.h"

#include "core/graph/lists.h"
#include "core/rewrite/driver.h"
#include "core/session/survey.h"
#include "views/scene/text.h"

namespace graft {
namespace {

/// A folded box has one mark for all that is inside.
void markInside(std::vector<Mark>& marks, Mark mark)
{
    const auto known = std::ranges::find_if(marks, [](const Mark& other) { return other.inside > 0; });
    Mark& sum = known == marks.end() ? marks.emplace_back(mark) : *known;
    ++sum.inside;
    sum.isChosen |= mark.isChosen;
    sum.isLatent &= mark.isLatent;
    sum.isMixed |= sum.rule != mark.rule || sum.change != mark.change;
    sum.change = sum.isMixed ? ChangeKind::Changed : sum.change;
}

/// `boxes` are those of the match, in the order of execution.
void markOps(Marks& marks, const std::vector<std::size_t>& boxes, Mark mark)
{
    for (const std::size_t box : boxes) {
        auto& onBox = marks[box];
        if (onBox.empty() || onBox.back().rule != mark.rule || onBox.back().inside > 0) {
            onBox.push_back(mark);
            onBox.back().hasTag = false;
        }
        if (mark.hasTag && box == boxes.front()) {
            onBox.back().hasTag = true;
            onBox.back().root = mark.root;
        }
        onBox.back().isDot &= mark.isDot;
        onBox.back().isChosen |= mark.isChosen;
    }
}

} // namespace

QColor Mark::color(const Theme& theme) const
{
    if (rule)
        return ruleColor(*rule);
    return std::array{theme.removed, theme.added, theme.changed}.at(static_cast<std::size_t>(change));
}

QString Mark::tag() const
{
    if (isMixed)
        return QString(rule ? "%1 matches" : "≠ %1 changes").arg(inside);
    const QString name =
        rule ? shown(rule->name) : std::array{"− removed", "+ added", "≠ changed"}.at(static_cast<std::size_t>(change));
    if (inside > 0 && !rule)
        return QString("%1 %2 %3 inside").arg(name.left(1)).arg(inside).arg(name.mid(2));
    return inside > 1 ? QString("%1 × %2").arg(name).arg(inside) : name;
}

QColor boxColor(const Scene& scene, std::size_t box, const BoxTints* tints, const Theme& theme)
{
    const Tint* tint = tints ? tints->at(box) : nullptr;
    if (tints && !tint)
        return theme.isDark ? QColor(0x3a404c) : QColor(0xb4bac6);
    return tint && tint->color.isValid() ? tint->color : familyColor(scene.boxes[box].family);
}

Marks matchMarks(const Scene& scene, const Findings& findings, const Site* chosen, const Rule* chosenRule,
                 const std::vector<const Rule*>& skipped)
{
    // Following each of the matches in such a group to see whether it sticks out would hold up every unfolding.
    constexpr Place largeGroup = 1000;
    Marks marks;
    const Rule* lastRule = nullptr;
    for (const FoundMatch& found : findings.matches) {
        const auto& [rule, graph, root] = found.site;
        if (rule != chosenRule && (rule->isOptional() || contains(skipped, rule)))
            continue;
        Mark mark{.rule = rule,
                  .isChosen = chosen && *chosen == found.site,
                  .root = root,
                  .isLatent = otherOpener(found) != nullptr,
                  .graph = graph};
        // A match that reaches into several groups counts where it starts.
        bool isBuried = false;
        for (const std::size_t box : scene.boxesOf(graph, root)) {
            if (scene.hides(box, graph))
                markInside(marks[box], mark);
            isBuried = isBuried || (scene.boxes[box].group && scene.boxes[box].group->range.size() > largeGroup);
        }
        if (isBuried && !mark.isChosen)
            continue;
        std::vector<std::size_t> boxes;
        mark.isDot = !mark.isChosen;
        for (const NodeId node : found.match.nodes) {
            if (const std::size_t box = scene.boxOf(scene.targetOf({graph, {.node = node}}));
                box != Scene::noBox && !scene.hides(box, graph)) {
                boxes.push_back(box);
                mark.isDot = mark.isDot && scene.boxes[box].target.node != node;
            }
        }
        // Dots come by the hundred, so only the first of a rule is named.
        mark.hasTag = boxes.empty() || std::exchange(lastRule, rule) != rule || !mark.isDot;
        sortUnique(boxes);
        markOps(marks, boxes, mark);
    }
    return marks;
}

Marks changeMarks(const Scene& scene, const std::vector<NodeChange>& changes, const std::vector<std::size_t>& chosen)
{
    Marks marks;
    for (std::size_t index = 0; const NodeChange& change : changes) {
        const Mark mark{.change = change.kind, .isChosen = std::ranges::binary_search(chosen, index++)};
        for (const std::size_t box : scene.boxesOf(change.graph, change.node)) {
            if (scene.hides(box, change.graph))
                markInside(marks[box], mark);
            else if (scene.boxes[box].target.node == change.node)
                marks[box].insert(marks[box].begin(), mark);
        }
    }
    return marks;
}

} // namespace graft
