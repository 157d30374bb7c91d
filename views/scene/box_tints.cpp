#include "views/scene/box_tints.h"

#include "core/graph/lists.h"
#include "views/scene/theme.h"

#include <cmath>
#include <ranges>
#include <unordered_map>

namespace graft {

std::shared_ptr<const BoxTints> BoxTints::of(std::shared_ptr<const Scene> scene,
                                             std::shared_ptr<const Highlight> highlight)
{
    const auto fits = [&](const ScenePart& part) {
        // In a diff, the ops that are gone are a second part of the same index.
        const auto first = std::ranges::find(scene->parts, part.index, &ScenePart::index);
        return part.index < highlight->model.graphs.size() && highlight->model.graphs[part.index] == first->graph;
    };
    return scene && highlight && std::ranges::all_of(scene->parts, fits)
               ? std::make_shared<const BoxTints>(std::move(scene), std::move(highlight))
               : nullptr;
}

BoxTints::BoxTints(std::shared_ptr<const Scene> scene, std::shared_ptr<const Highlight> highlight)
    : m_scene(std::move(scene)), m_highlight(std::move(highlight))
{
    if (m_scene->folding.isFolded || !m_scene->closedBodies.empty())
        gather();
}

void BoxTints::gather()
{
    const auto& sumText = m_highlight->sumText;
    struct Tally {
        const Tint* worst = nullptr;
        double sum = 0;
        int count = 0;
    };
    std::unordered_map<std::size_t, Tally> tallies;
    for (std::size_t graph = 0; graph < m_highlight->tints.size(); ++graph) {
        if (m_highlight->countsBodies && m_scene->closedBodies.contains(graph))
            continue;
        for (const auto& [node, tint] : m_highlight->tints[graph]) {
            for (const std::size_t box : m_scene->boxesOf(graph, node)) {
                Tally& tally = tallies[box];
                const auto rank = [](const Tint& each) { return std::pair(each.amount, each.tag); };
                tally.worst = !tally.worst || rank(tint) > rank(*tally.worst) ? &tint : tally.worst;
                tally.sum += tint.amount;
                tally.count += tint.tag.isEmpty() ? 0 : 1;
            }
        }
    }
    double largest = 0;
    for (const Tally& tally : tallies | std::views::values)
        largest = std::max(largest, tally.sum);
    for (const auto& [box, tally] : tallies) {
        Tint& tint = m_gathered[box] = *tally.worst;
        if (sumText)
            tint = {heatColor(std::sqrt(tally.sum / largest)), sumText(tally.sum)};
        else if (tally.count > 1)
            tint.tag = m_highlight->worstText.arg(QString::number(tally.count), tint.tag);
    }
}

const Tint* BoxTints::at(std::size_t box) const
{
    if (!m_gathered.empty()) {
        const auto found = m_gathered.find(box);
        return found == m_gathered.end() ? nullptr : &found->second;
    }
    const Tints& tints = m_highlight->tints[m_scene->parts[m_scene->boxes[box].part].index];
    const auto found = tints.find(m_scene->boxes[box].target.node);
    return found == tints.end() ? nullptr : &found->second;
}

} // namespace graft
