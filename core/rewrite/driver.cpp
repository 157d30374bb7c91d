#include "core/rewrite/driver.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/rewrite/matching.h"
#include "core/rewrite/opening.h"
#include "core/rewrite/pass_runner.h"
#include "core/rewrite/rounding.h"

#include <deque>
#include <fmt/ranges.h>
#include <map>
#include <set>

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

/// Micro prepares the ops of every subgraph, even of one that nothing runs.
void emptyUncalled(Model& model, const Graph& formerCaller)
{
    std::set<std::size_t> indices;
    for (const NodeId id : formerCaller.order()) {
        for (const std::int64_t called : formerCaller.dialect().calledGraphs(formerCaller.node(id)))
            indices.insert(static_cast<std::size_t>(called));
    }
    for (const std::size_t index : indices) {
        if (index == 0 || index >= model.graphs.size() || isCalled(model, index) ||
            std::ranges::count(model.signatures, index, &Signature::graph) > 0)
            continue;
        const auto callee = model.graphs[index];
        Edit empty{Graph(callee->dialect(), callee->name())};
        empty.continueIds(*callee);
        model.graphs[index] = std::make_shared<const Graph>(std::move(empty).commit());
        emptyUncalled(model, *callee);
    }
}

void addPass(Rewrite& rewrite, Pass pass)
{
    rewrite.result = afterPasses(std::move(rewrite.result), {&pass, 1});
    rewrite.passes.push_back(std::move(pass));
}

/// Runs one rule over one graph, as often as it is asked to.
class RuleRunner {
public:
    RuleRunner(const Rule& rule, const Model& model, std::size_t graph, const RewriteOptions& options)
        : m_rule(&rule), m_graph(graph), m_firstNewNode(model.graph(graph).nodeLimit()), m_options(&options)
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
                warnings.push_back(warning);
            }
        }
    }

private:
    bool isWithin(NodeId root) const { return indexOf(root) >= m_firstNewNode || m_options->allows(m_graph, root); }

    /// The lowerings see to this themselves, so that their highlights show the same.
    bool isWanted(const Graph& graph, NodeId root) const
    {
        if (!m_options->defaultOnly || !m_rule->servesTargets || m_rule->family == RuleFamily::Lowering)
            return true;
        // Another op on the same tensor would be refused for its shape too, and a default rule would change it back.
        const auto refusal = m_options->settings.refusal(graph, root);
        return refusal && refusal->code != "rank" && refusal->code != "dynamic";
    }

    void applyAll(const Model& model, PassRunner& runner)
    {
        const Graph& graph = runner.graph();
        const std::vector<NodeId>& order = model.graph(m_graph).order();
        if (m_rule->matchAll) {
            for (const auto& [root, outcome] : m_rule->matchAll(model, m_graph, m_options->settings)) {
                if (const auto* match = std::get_if<Match>(&outcome);
                    match && graph.has(root) && !m_unsafe.contains(root) && isWithin(root))
                    runner.apply(root, *match, false);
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
                                !m_impossible.contains(root) && !m_unsafe.contains(root) && isWithin(root) &&
                                isWanted(graph, root);
            const Outcome outcome = isOpen ? tryRule(*m_rule, graph, root, m_options->settings) : NoMatch{};
            const auto* match = std::get_if<Match>(&outcome);
            if (!match)
                continue;
            if (upstream.empty() && m_rule->fidelity != Fidelity::Exact)
                upstream = nodesFeedingRounding(model, m_graph);
            const bool isUpstream = !upstream.empty() && anyMarked(upstream, match->nodes);
            const bool feedsRounding = isUpstream && match->fidelity.value_or(m_rule->fidelity) != Fidelity::Exact;
            if (feedsRounding && m_options->defaultOnly && m_rule->family != RuleFamily::Lowering)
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
    std::size_t m_firstNewNode;
    const RewriteOptions* m_options;
    /// Roots that are not tried again, each with its warning.
    std::map<NodeId, Diagnostic> m_impossible;
    std::map<NodeId, Diagnostic> m_unsafe;
};

/// Gives each runner turns until none finds anything. False if they do not come to an end.
bool runToFixedPoint(Rewrite& rewrite, std::size_t index, const std::vector<RuleRunner*>& runners)
{
    std::int64_t applied = 0;
    std::int64_t largest = std::ssize(rewrite.result.graph(index).order());
    for (std::size_t turn = 0, idle = 0; idle < runners.size(); ++turn) {
        if (turn == mostRounds * runners.size() || applied > mostMatchesPerNode * largest)
            return false;
        auto pass = runners[turn % runners.size()]->run(rewrite.result);
        idle = pass ? 0 : idle + 1;
        if (!pass)
            continue;
        applied += pass->applied;
        if (pass->rule->family == RuleFamily::Lowering)
            largest = std::max(largest, std::ssize(pass->after->order()));
        addPass(rewrite, std::move(*pass));
    }
    return true;
}

/// What a user's rule has piled up by then is of no use, so that fails.
void reportEndless(Rewrite& rewrite, std::size_t ruleCount)
{
    std::set<std::string_view> names;
    for (const Pass& pass : std::span(rewrite.passes).last(std::min(ruleCount, rewrite.passes.size()))) {
        if (pass.rule->family == RuleFamily::Own)
            fail("the rule {} never ends, since it matches again after its own work or that of another rule",
                 pass.name);
        names.insert(pass.name);
    }
    warn(rewrite.warnings, "endless-rules", "The rules kept undoing each other's work, so they were stopped: {}.",
         fmt::join(names, ", "));
}

} // namespace

std::string_view nameOf(Fidelity fidelity)
{
    constexpr std::array names{"exact", "rounding", "lossy", "interface"};
    return names.at(static_cast<std::size_t>(fidelity));
}

bool renumbersGraphs(std::span<const Pass> passes)
{
    return std::ranges::any_of(passes, [](const Pass& pass) {
        return pass.replacement && pass.replacement->check == Replacement::Check::BySignature;
    });
}

Model afterPasses(Model model, std::span<const Pass> passes)
{
    for (const Pass& pass : passes) {
        if (pass.replacement)
            model = pass.replacement->after;
        model.graphs.at(pass.graph) = pass.after;
        if (!pass.callees.empty())
            emptyUncalled(model, *pass.before);
    }
    return model;
}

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
    for (auto& graph : replacement.after.graphs) {
        if (!contains(replacement.before.graphs, graph) && graph->isEdited() &&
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
    if (found.opening)
        return applyOpenedMatch(model, found, options);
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
        std::vector<RuleRunner> runners;
        for (const Rule* rule : rules)
            runners.emplace_back(*rule, model, index, options);
        for (const RuleStage stage : {RuleStage::Simplify, RuleStage::Lower, RuleStage::Order}) {
            // The new rules go first, and the others need another turn only if one of those has found something.
            std::vector<RuleRunner*> due;
            bool isStirred = stage == RuleStage::Simplify;
            for (std::size_t number = 0; number < rules.size(); ++number) {
                if (rules[number]->stage <= stage)
                    due.push_back(&runners[number]);
                if (auto pass = !isStirred && rules[number]->stage == stage ? runners[number].run(rewrite.result)
                                                                            : std::nullopt) {
                    addPass(rewrite, std::move(*pass));
                    isStirred = true;
                }
            }
            if (isStirred && !runToFixedPoint(rewrite, index, due)) {
                reportEndless(rewrite, due.size());
                break;
            }
        }
        for (const RuleRunner& runner : runners)
            runner.addWarnings(rewrite.warnings);
    }
    return rewrite;
}

} // namespace graft
