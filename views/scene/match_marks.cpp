#include "views/scene/match_marks.h"

#include "core/graph/lists.h"

namespace graft {
namespace {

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

Mark markOf(const Site& site, bool isChosen, bool isLatent)
{
    return {.rule = site.rule, .isChosen = isChosen, .root = site.root, .isLatent = isLatent, .graph = site.graph};
}

/// `lastShown` is the rule of the last match that had an op in sight.
void markMatch(Marks& marks, const Scene& scene, const FoundMatch& found, bool isChosen, const Rule*& lastShown)
{
    const auto& [rule, graph, root] = found.site;
    Mark mark = markOf(found.site, isChosen, otherOpener(found) != nullptr);
    // A match that reaches into several groups counts where it starts.
    for (const std::size_t box : scene.boxesOf(graph, root)) {
        if (scene.hides(box, graph))
            markInside(marks[box], mark);
    }
    std::vector<std::size_t> boxes;
    mark.isDot = !isChosen;
    for (const NodeId node : found.match.nodes) {
        if (const std::size_t box = scene.boxOf(scene.targetOf({graph, {.node = node}}));
            box != Scene::noBox && !scene.hides(box, graph)) {
            boxes.push_back(box);
            mark.isDot = mark.isDot && scene.boxes[box].target.node != node;
        }
    }
    // Dots come by the hundred, so only the first of a rule is named.
    mark.hasTag = boxes.empty() || std::exchange(lastShown, rule) != rule || !mark.isDot;
    sortUnique(boxes);
    markOps(marks, boxes, mark);
}

} // namespace

MatchMarker::MatchMarker(std::shared_ptr<const Survey> survey) : m_survey(std::move(survey))
{
    constexpr std::size_t longestRun = 64;
    for (std::span rest(m_survey->findings.matches); !rest.empty(); rest = rest.subspan(m_runs.back().matches.size())) {
        const Site& first = rest.front().site;
        const auto end =
            std::ranges::partition_point(rest.first(std::min(rest.size(), longestRun)), [&](const FoundMatch& found) {
                return found.site.rule == first.rule && found.site.graph == first.graph;
            });
        m_runs.push_back({{rest.begin(), end}});
    }
}

std::size_t MatchMarker::groupAround(Run& run, const Scene& scene)
{
    const auto part = std::ranges::find(scene.parts, run.matches.front().site.graph, &ScenePart::index);
    if (part == scene.parts.end() || !part->outline)
        return Scene::noBox;
    if (run.outline != part->outline) {
        std::vector<NodeId> nodes;
        for (const FoundMatch& found : run.matches) {
            nodes.push_back(found.site.root);
            append(nodes, found.match.nodes);
        }
        const auto [first, last] =
            std::ranges::minmax(nodes, {}, [&](NodeId id) { return part->outline->placeOf(id); });
        run = {run.matches, part->outline, first, last, std::ranges::all_of(run.matches, otherOpener)};
    }
    const std::size_t box = part->boxOf(run.first);
    return box != Scene::noBox && box == part->boxOf(run.last) && scene.boxes[box].group ? box : Scene::noBox;
}

Marks MatchMarker::marksOn(const Scene& scene, const Site* chosen, const Rule* chosenRule, const RuleList& skipped)
{
    Marks marks;
    const Rule* lastShown = nullptr;
    for (Run& run : m_runs) {
        const Site& first = run.matches.front().site;
        if (first.rule != chosenRule && (first.rule->isOptional() || contains(skipped, first.rule)))
            continue;
        const auto isChosen = [&](const FoundMatch& found) { return chosen && *chosen == found.site; };
        if (const std::size_t group = groupAround(run, scene); group != Scene::noBox) {
            const bool hasChosen = chosen && chosen->rule == first.rule && std::ranges::any_of(run.matches, isChosen);
            markInside(marks[group], markOf(first, hasChosen, run.isLatent), static_cast<int>(run.matches.size()));
            continue;
        }
        for (const FoundMatch& found : run.matches)
            markMatch(marks, scene, found, isChosen(found), lastShown);
    }
    return marks;
}

} // namespace graft
