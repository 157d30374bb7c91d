#include "core/rewrite/driver.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/validate.h"
#include "core/rewrite/rounding.h"

#include <deque>

namespace graft {
namespace {

/// Rules that undo each other must end too. No sound set comes near these.
constexpr int mostRounds = 100;
constexpr std::int64_t mostMatchesPerNode = 32;

Outcome tryRule(const Rule& rule, const Graph& graph, NodeId id)
{
    if (!rule.roots.empty() && !contains(rule.roots, graph.node(id).kind))
        return NoMatch{};
    return rule.match(graph, id);
}

class Worklist {
public:
    bool empty() const { return m_queue.empty(); }

    void push(NodeId id)
    {
        m_isQueued.resize(std::max(m_isQueued.size(), indexOf(id) + 1));
        if (!m_isQueued[indexOf(id)])
            m_queue.push_back(id);
        m_isQueued[indexOf(id)] = true;
    }

    NodeId pop()
    {
        const NodeId id = m_queue.front();
        m_queue.pop_front();
        m_isQueued[indexOf(id)] = false;
        return id;
    }

private:
    std::deque<NodeId> m_queue;
    std::vector<bool> m_isQueued;
};

/// Applies the matches of one rule in one edit, so that the graph is sorted and validated once.
class PassRunner {
public:
    PassRunner(const Model& model, std::size_t graph, const Rule& rule)
        : m_edit(model.graph(graph)), m_pass{.rule = &rule, .graph = graph, .before = model.graphs[graph]}
    {
    }

    const Graph& graph() const { return m_edit.graph(); }
    std::int64_t applied() const { return m_pass.applied; }

    /// Returns the nodes around the change.
    std::vector<NodeId> apply(NodeId root, const Match& match)
    {
        m_edit.placeAt(root);
        match.apply(m_edit);
        ++m_pass.applied;
        m_pass.fidelity = std::max(m_pass.fidelity, match.fidelity.value_or(m_pass.rule->fidelity));
        append(m_pass.matched, match.nodes);
        return m_edit.sweep();
    }

    void finish(Rewrite& rewrite) &&
    {
        if (m_pass.applied == 0)
            return;
        try {
            rewrite.result = rewrite.result.withGraph(m_pass.graph, std::move(m_edit).commit());
        } catch (const Error& error) {
            fail("The rule {} was not applied, because {}.", m_pass.rule->name, error.what());
        }
        m_pass.after = rewrite.result.graphs[m_pass.graph];
        sortUnique(m_pass.matched);
        rewrite.passes.push_back(std::move(m_pass));
    }

private:
    Edit m_edit;
    Pass m_pass;
};

void runPass(Rewrite& rewrite, std::size_t index, const Rule& rule, const RewriteOptions& options)
{
    const Model start = rewrite.result;
    PassRunner runner(start, index, rule);
    const Graph& graph = runner.graph();
    std::vector<bool> heldBack;
    if (options.defaultOnly && rule.fidelity != Fidelity::Exact)
        heldBack = nodesFeedingRounding(start, index);

    Worklist worklist;
    for (const NodeId id : start.graph(index).order())
        worklist.push(id);
    const std::int64_t budget = mostMatchesPerNode * std::ssize(start.graph(index).order());
    while (!worklist.empty() && runner.applied() < budget) {
        throwIfCancelled(options.stop);
        const NodeId root = worklist.pop();
        const Outcome outcome = graph.has(root) ? tryRule(rule, graph, root) : NoMatch{};
        const auto* match = std::get_if<Match>(&outcome);
        if (!match)
            continue;
        const bool feedsRounding = !heldBack.empty() && anyMarked(heldBack, match->nodes);
        if (feedsRounding && match->fidelity.value_or(rule.fidelity) != Fidelity::Exact)
            continue;
        for (const NodeId id : runner.apply(root, *match)) {
            worklist.push(id);
            for (const ValueId output : graph.node(id).outputs) {
                for (const NodeId reader : graph.readers(output))
                    worklist.push(reader);
            }
        }
        if (!heldBack.empty())
            heldBack.resize(graph.nodeLimit(), feedsRounding);
    }
    std::move(runner).finish(rewrite);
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

} // namespace

Findings findMatches(const Model& model, const RuleList& rules, const std::stop_token& stop)
{
    const auto indices = soundGraphs(model);
    std::vector<std::vector<bool>> feedsRounding(model.graphs.size());
    Findings findings;
    for (const Rule* rule : rules) {
        for (const std::size_t index : indices) {
            const Graph& graph = model.graph(index);
            for (const NodeId id : graph.order()) {
                throwIfCancelled(stop);
                Outcome outcome = tryRule(*rule, graph, id);
                if (auto* declined = std::get_if<Declined>(&outcome))
                    findings.nearMisses.push_back({{rule, index, id}, std::move(declined->reason)});
                auto* match = std::get_if<Match>(&outcome);
                if (!match)
                    continue;
                const Fidelity fidelity = match->fidelity.value_or(rule->fidelity);
                if (fidelity != Fidelity::Exact && feedsRounding[index].empty())
                    feedsRounding[index] = nodesFeedingRounding(model, index);
                const bool feeds = fidelity != Fidelity::Exact && anyMarked(feedsRounding[index], match->nodes);
                findings.matches.push_back({{rule, index, id}, std::move(*match), fidelity, feeds});
            }
        }
    }
    return findings;
}

std::int64_t Rewrite::applied() const
{
    std::int64_t count = 0;
    for (const Pass& pass : passes)
        count += pass.applied;
    return count;
}

Rewrite applyMatch(const Model& model, const FoundMatch& found, const RewriteOptions& options)
{
    throwIfCancelled(options.stop);
    Rewrite rewrite{model};
    PassRunner runner(model, found.site.graph, *found.site.rule);
    runner.apply(found.site.root, found.match);
    std::move(runner).finish(rewrite);
    return rewrite;
}

Rewrite applyRules(const Model& model, const RuleList& rules, const RewriteOptions& options)
{
    Rewrite rewrite{model};
    for (const std::size_t index : soundGraphs(model)) {
        const std::int64_t budget = rewrite.applied() + mostMatchesPerNode * std::ssize(model.graph(index).order());
        // A fixed point is reached once every rule in turn has found nothing.
        std::size_t idle = 0;
        for (std::size_t turn = 0; idle < rules.size(); ++turn) {
            if (turn == mostRounds * rules.size() || rewrite.applied() > budget) {
                rewrite.warnings.emplace_back("The rules kept undoing each other's work, so they were stopped.");
                break;
            }
            const std::size_t passes = rewrite.passes.size();
            runPass(rewrite, index, *rules[turn % rules.size()], options);
            idle = rewrite.passes.size() == passes ? idle + 1 : 0;
        }
    }
    return rewrite;
}

} // namespace graft
