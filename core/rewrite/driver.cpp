#include "core/rewrite/driver.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/rewrite/matching.h"
#include "core/rewrite/pass_runner.h"
#include "core/rewrite/rounding.h"

#include <deque>
#include <map>

namespace graft {
namespace {

/// Rules that undo each other must end too. No sound set comes near these.
constexpr int mostRounds = 100;
constexpr std::int64_t mostMatchesPerNode = 32;

class Worklist {
public:
    /// Whether there is more to do. Readers are queued only here, as many changes may touch one op that has thousands.
    bool refill(const Graph& graph)
    {
        if (!m_queue.empty())
            return true;
        sortUnique(m_touched);
        for (const NodeId id : std::exchange(m_touched, {})) {
            if (graph.has(id))
                pushReaders(graph, id);
        }
        return !m_queue.empty();
    }

    void push(NodeId id)
    {
        m_isQueued.resize(std::max(m_isQueued.size(), indexOf(id) + 1));
        if (!m_isQueued[indexOf(id)])
            m_queue.push_back(id);
        m_isQueued[indexOf(id)] = true;
    }

    void pushWithReaders(const std::vector<NodeId>& nodes)
    {
        for (const NodeId id : nodes)
            push(id);
        append(m_touched, nodes);
    }

    NodeId pop()
    {
        const NodeId id = m_queue.front();
        m_queue.pop_front();
        m_isQueued[indexOf(id)] = false;
        return id;
    }

private:
    void pushReaders(const Graph& graph, NodeId id)
    {
        for (const ValueId output : graph.node(id).outputs) {
            for (const NodeId reader : graph.readers(output))
                push(reader);
        }
    }

    std::deque<NodeId> m_queue;
    std::vector<NodeId> m_touched;
    std::vector<bool> m_isQueued;
};

Diagnostic leftAsItIs(const Site& site, const Graph& graph, const Diagnostic& reason)
{
    return {reason.code,
            fmt::format("{} left {} as it is: {}.", site.rule->name, graph.node(site.root).op, reason.message),
            site.graph, site.root};
}

void addPass(Rewrite& rewrite, Pass pass)
{
    rewrite.result.graphs.at(pass.graph) = pass.after;
    rewrite.passes.push_back(std::move(pass));
}

/// Runs one rule over one graph, as often as it is asked to.
class RuleRunner {
public:
    RuleRunner(const Rule& rule, std::size_t graph, const RewriteOptions& options)
        : m_rule(&rule), m_graph(graph), m_options(&options)
    {
    }

    /// Empty if nothing was rewritten.
    std::optional<Pass> run(const Model& model)
    {
        // A match that is unsafe now may be safe once other rules have run, so these are not remembered.
        m_unsafe.clear();
        for (;;) {
            PassRunner runner(model, m_graph, *m_rule, *m_options);
            applyAll(model, runner);
            auto [pass, culprits, reason] = std::move(runner).finish();
            if (culprits.empty())
                return std::move(pass);
            const Graph& graph = model.graph(m_graph);
            for (const NodeId root : culprits) {
                if (graph.has(root))
                    m_unsafe.emplace(root, leftAsItIs({m_rule, m_graph, root}, graph, reason));
            }
        }
    }

    void addWarnings(Diagnostics& warnings) const
    {
        for (const auto* refusals : {&m_impossible, &m_unsafe}) {
            for (const auto& [root, warning] : *refusals) {
                if (std::ranges::count(warnings, warning.message, &Diagnostic::message) == 0)
                    warnings.push_back(warning);
            }
        }
    }

private:
    void applyAll(const Model& model, PassRunner& runner)
    {
        const Graph& graph = runner.graph();
        const std::vector<NodeId>& order = model.graph(m_graph).order();
        if (m_rule->matchAll) {
            for (const auto& [root, match] : m_rule->matchAll(model.graph(m_graph))) {
                if (!m_unsafe.contains(root))
                    runner.apply(root, match, false);
            }
            return;
        }
        std::vector<bool> upstream;
        Worklist worklist;
        for (const NodeId id : order)
            worklist.push(id);
        while (worklist.refill(graph) && runner.applied() < mostMatchesPerNode * std::ssize(order)) {
            throwIfCancelled(m_options->stop);
            const NodeId root = worklist.pop();
            const bool isOpen = graph.has(root) && startsAt(*m_rule, graph.node(root).kind) &&
                                !m_impossible.contains(root) && !m_unsafe.contains(root);
            const Outcome outcome = isOpen ? tryRule(*m_rule, graph, root, m_options->settings) : NoMatch{};
            const auto* match = std::get_if<Match>(&outcome);
            if (!match)
                continue;
            if (upstream.empty() && m_rule->fidelity != Fidelity::Exact)
                upstream = nodesFeedingRounding(model, m_graph);
            const bool isUpstream = !upstream.empty() && anyMarked(upstream, match->nodes);
            const bool feedsRounding = isUpstream && match->fidelity.value_or(m_rule->fidelity) != Fidelity::Exact;
            if (feedsRounding && m_options->defaultOnly)
                continue;
            try {
                worklist.pushWithReaders(runner.apply(root, *match, feedsRounding));
            } catch (const CannotApply& error) {
                m_impossible.emplace(root, leftAsItIs({m_rule, m_graph, root}, graph, {error.code, error.what()}));
            }
            if (!upstream.empty())
                upstream.resize(graph.nodeLimit(), isUpstream);
        }
    }

    const Rule* m_rule;
    std::size_t m_graph;
    const RewriteOptions* m_options;
    /// Roots that are not tried again, each with its warning.
    std::map<NodeId, Diagnostic> m_impossible;
    std::map<NodeId, Diagnostic> m_unsafe;
};

} // namespace

std::int64_t Rewrite::applied() const
{
    std::int64_t count = 0;
    for (const Pass& pass : passes)
        count += pass.applied;
    return count;
}

void Rewrite::extend(Rewrite next)
{
    result = std::move(next.result);
    append(passes, next.passes);
    append(warnings, next.warnings);
}

Rewrite replacing(std::string_view name, Fidelity fidelity, Replacement replacement)
{
    for (std::size_t index = 0; index < replacement.after.graphs.size(); ++index) {
        auto& graph = replacement.after.graphs[index];
        if (graph != replacement.before.graphs.at(index) && graph->isEdited() &&
            !graph->dialect().overwrites(*graph).empty())
            graph = std::make_shared<const Graph>(withoutOverwrites(*graph));
    }
    const auto shared = std::make_shared<const Replacement>(std::move(replacement));
    return {shared->after,
            {{.name = name,
              .graph = shared->graph,
              .before = shared->before.graphs.at(shared->graph),
              .after = shared->after.graphs.at(shared->graph),
              .applied = 1,
              .fidelity = fidelity,
              .replacement = shared}}};
}

Rewrite applyMatch(const Model& model, const FoundMatch& found, const RewriteOptions& options)
{
    throwIfCancelled(options.stop);
    Rewrite rewrite{model};
    const auto& [rule, graph, root] = found.site;
    try {
        PassRunner runner(model, graph, *rule, options);
        runner.apply(root, found.match, found.feedsRounding);
        auto [pass, culprits, reason] = std::move(runner).finish();
        if (!pass)
            throw CannotApply(reason.message, reason.code);
        addPass(rewrite, std::move(*pass));
    } catch (const CannotApply& error) {
        rewrite.warnings.push_back(leftAsItIs(found.site, model.graph(graph), {error.code, error.what()}));
    }
    return rewrite;
}

Rewrite applyRules(const Model& model, const RuleList& rules, const RewriteOptions& options)
{
    Rewrite rewrite{model};
    for (const std::size_t index : soundGraphs(model)) {
        std::int64_t budget = mostMatchesPerNode * std::ssize(model.graph(index).order());
        // A fixed point is reached once every rule in turn has found nothing.
        std::size_t idle = 0;
        std::vector<RuleRunner> runners;
        for (const Rule* rule : rules)
            runners.emplace_back(*rule, index, options);
        for (std::size_t turn = 0; idle < rules.size(); ++turn) {
            if (turn == mostRounds * rules.size() || budget < 0) {
                warn(rewrite.warnings, "endless-rules",
                     "The rules kept undoing each other's work, so they were stopped.");
                break;
            }
            auto pass = runners[turn % rules.size()].run(rewrite.result);
            idle = pass ? 0 : idle + 1;
            budget -= pass ? pass->applied : 0;
            if (pass)
                addPass(rewrite, std::move(*pass));
        }
        for (const RuleRunner& runner : runners)
            runner.addWarnings(rewrite.warnings);
    }
    return rewrite;
}

} // namespace graft
