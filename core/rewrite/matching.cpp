#include "core/rewrite/matching.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/order.h"
#include "core/graph/validate.h"
#include "core/rewrite/rounding.h"

#include <map>

namespace graft {
namespace {

constexpr std::size_t rootsPerBlock = 64;

std::size_t blockOf(NodeId root)
{
    return indexOf(root) / rootsPerBlock;
}

/// Every rule sees a node while it is in the cache, and their findings are put in order afterwards.
class FindingsCollector {
public:
    FindingsCollector(const RuleList& rules, const RuleSettings& settings)
        : m_rules(rules), m_settings(settings), m_byRule(rules.size())
    {
    }

    void lookAt(const Graph& graph, std::size_t index, NodeId root)
    {
        for (const std::size_t number : rulesStartingAt(graph.node(root).kind))
            add(number, index, root, tryRule(*m_rules[number], graph, root, m_settings));
    }

    void lookAtWhole(const Model& model, std::size_t index)
    {
        for (std::size_t number = 0; number < m_rules.size(); ++number) {
            const auto& matchAll = m_rules[number]->matchAll;
            for (auto& [root, outcome] : matchAll ? matchAll(model, index, m_settings) : std::map<NodeId, Outcome>())
                add(number, index, root, std::move(outcome));
        }
    }

    template <typename StillHolds>
    void keep(const Findings& earlier, StillHolds stillHolds)
    {
        const auto keepFrom = [&](auto list) {
            for (const auto& found : earlier.*list) {
                const auto number = std::ranges::find(m_rules, found.site.rule) - m_rules.begin();
                if (!found.site.rule->matchAll && stillHolds(found.site))
                    (m_byRule.at(static_cast<std::size_t>(number)).*list).push_back(found);
            }
        };
        keepFrom(&Findings::matches);
        keepFrom(&Findings::nearMisses);
    }

    Findings finish(const Model& model) &&
    {
        std::vector<std::vector<std::size_t>> positions;
        positions.reserve(model.graphs.size());
        for (const auto& graph : model.graphs)
            positions.push_back(positionsOf(*graph));
        const auto placeOf = [&](const auto& found) {
            return std::pair(found.site.graph, positions[found.site.graph][indexOf(found.site.root)]);
        };
        Findings findings;
        const auto gather = [&](auto list) {
            for (Findings& some : m_byRule) {
                std::ranges::stable_sort(some.*list, {}, placeOf);
                std::ranges::move(some.*list, std::back_inserter(findings.*list));
            }
        };
        gather(&Findings::matches);
        gather(&Findings::nearMisses);

        std::vector<std::vector<bool>> feedsRounding(model.graphs.size());
        for (FoundMatch& found : findings.matches) {
            std::vector<bool>& marks = feedsRounding[found.site.graph];
            if (found.fidelity != Fidelity::Exact && marks.empty())
                marks = nodesFeedingRounding(model, found.site.graph);
            found.feedsRounding = found.fidelity != Fidelity::Exact && anyMarked(marks, found.match.nodes);
        }
        return findings;
    }

private:
    void add(std::size_t number, std::size_t index, NodeId root, Outcome outcome)
    {
        const Site site{m_rules[number], index, root};
        if (auto* declined = std::get_if<Declined>(&outcome)) {
            m_byRule[number].nearMisses.push_back({site, std::move(declined->reason)});
        } else if (auto* match = std::get_if<Match>(&outcome)) {
            const Fidelity fidelity = match->fidelity.value_or(site.rule->fidelity);
            m_byRule[number].matches.push_back({site, std::move(*match), fidelity});
        }
    }

    const std::vector<std::size_t>& rulesStartingAt(Kind kind)
    {
        const auto [entry, isNew] = m_numbers.try_emplace(kind);
        for (std::size_t number = 0; isNew && number < m_rules.size(); ++number) {
            if (startsAt(*m_rules[number], kind))
                entry->second.push_back(number);
        }
        return entry->second;
    }

    const RuleList& m_rules;
    const RuleSettings& m_settings;
    std::vector<Findings> m_byRule;
    std::map<Kind, std::vector<std::size_t>> m_numbers;
};

/// Fills in what was read for the blocks whose findings still hold, and returns which those are.
std::vector<bool> carryOver(const Analysis& earlier, const Graph& graph, std::size_t index, std::vector<Parts>& reads)
{
    std::vector<bool> holds(reads.size());
    if (index >= earlier.reads.size())
        return holds;
    const Parts changed = graph.changesSince(earlier.model.graph(index));
    for (std::size_t block = 0; block < std::min(reads.size(), earlier.reads[index].size()); ++block) {
        holds[block] = !earlier.reads[index][block].meets(changed);
        if (holds[block])
            reads[block] = earlier.reads[index][block];
    }
    return holds;
}

} // namespace

bool startsAt(const Rule& rule, Kind kind)
{
    return !rule.matchAll && (rule.roots.empty() || contains(rule.roots, kind));
}

Outcome tryRule(const Rule& rule, const Graph& graph, NodeId id, const RuleSettings& settings)
{
    Outcome outcome = rule.match ? rule.match(graph, id) : rule.matchWith(graph, id, settings);
    const auto* match = settings.refusalOfNew ? std::get_if<Match>(&outcome) : nullptr;
    for (const Kind kind : match ? match->introduces : std::vector<Kind>{}) {
        if (std::string reason = settings.refusalOfNew(kind, graph.type(graph.output(id)).dtype); !reason.empty())
            return Declined{std::move(reason)};
    }
    return outcome;
}

std::vector<std::size_t> soundGraphs(const Model& model)
{
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        if (model.graph(index).isEdited() || !findDefect(model.graph(index)))
            indices.push_back(index);
    }
    return indices;
}

Findings findMatches(const Model& model, const RuleList& rules, const RuleSettings& settings,
                     const std::stop_token& stop)
{
    FindingsCollector collector(rules, settings);
    for (const std::size_t index : soundGraphs(model)) {
        collector.lookAtWhole(model, index);
        for (const NodeId id : model.graph(index).order()) {
            throwIfCancelled(stop);
            collector.lookAt(model.graph(index), index, id);
        }
    }
    return std::move(collector).finish(model);
}

Analysis analysisOf(const Model& model, const RuleList& rules, const RuleSettings& settings, const Analysis* earlier,
                    const std::stop_token& stop)
{
    FindingsCollector collector(rules, settings);
    std::vector<std::vector<Parts>> reads(model.graphs.size());
    std::vector<std::vector<bool>> holds(model.graphs.size());
    for (const std::size_t index : soundGraphs(model)) {
        const Graph& graph = model.graph(index);
        reads[index].resize(graph.nodeLimit() / rootsPerBlock + 1);
        // A block without nodes reads nothing, and must still notice its first.
        for (std::size_t id = 0; id < reads[index].size() * rootsPerBlock; ++id)
            reads[index][id / rootsPerBlock].add(idAt<NodeId>(id));
        holds[index] =
            earlier ? carryOver(*earlier, graph, index, reads[index]) : std::vector<bool>(reads[index].size());
        collector.lookAtWhole(model, index);
        Graph watched = graph;
        for (const NodeId id : graph.order()) {
            if (holds[index][blockOf(id)])
                continue;
            throwIfCancelled(stop);
            watched.noteReadsIn(&reads[index][blockOf(id)]);
            collector.lookAt(watched, index, id);
        }
    }
    if (earlier) {
        collector.keep(earlier->findings, [&](const Site& site) {
            return site.graph < holds.size() && blockOf(site.root) < holds[site.graph].size() &&
                   holds[site.graph][blockOf(site.root)];
        });
    }
    return {model, std::move(collector).finish(model), std::move(reads)};
}

} // namespace graft
