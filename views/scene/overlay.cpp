#include "views/scene/overlay.h"

#include "core/rewrite/rule.h"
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

void markInside(std::vector<Mark>& marks, const Mark& mark, int count)
{
    const auto known = std::ranges::find_if(marks, [](const Mark& other) { return other.inside > 0; });
    Mark& sum = known == marks.end() ? marks.emplace_back(mark) : *known;
    sum.inside += count;
    sum.isChosen |= mark.isChosen;
    sum.isLatent &= mark.isLatent;
    sum.isMixed |= sum.rule != mark.rule || sum.change != mark.change;
    sum.change = sum.isMixed ? ChangeKind::Changed : sum.change;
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
