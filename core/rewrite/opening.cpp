#include "core/rewrite/opening.h"

#include "core/graph/lists.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

namespace graft {
namespace {

using RuleAtNode = std::tuple<const Rule*, std::size_t, NodeId>;

/// The opener's work on one graph, by the nodes that each piece of it touched.
class OpenerWork {
public:
    OpenerWork(const Rewrite& ahead, std::size_t graph)
    {
        for (const Pass& pass : ahead.passes) {
            if (pass.graph != graph)
                continue;
            for (const Application& application : pass.applications) {
                for (const NodeId id : application.touched)
                    m_byNode[id].push_back(&application);
            }
        }
    }

    /// The pieces that touched these nodes, and those that prepared them in turn.
    std::set<const Application*> leadingTo(std::vector<NodeId> pending) const
    {
        std::set<const Application*> found;
        while (!pending.empty()) {
            const auto entry = m_byNode.find(pending.back());
            pending.pop_back();
            if (entry == m_byNode.end())
                continue;
            for (const Application* application : entry->second) {
                if (found.insert(application).second)
                    pending.push_back(application->root);
            }
        }
        return found;
    }

private:
    std::unordered_map<NodeId, std::vector<const Application*>> m_byNode;
};

/// The node itself, or else the one that makes its result in the other snapshot; or `noNode`.
NodeId counterpartOf(NodeId id, const Graph& own, const Graph& other)
{
    if (other.has(id) || !own.has(id))
        return other.has(id) ? id : noNode;
    return own.node(id).outputs.empty() ? noNode : other.producer(own.output(id));
}

/// A match that was found in `ahead`, with the nodes that stand for its own in `now`.
FoundMatch takenBack(FoundMatch found, const Graph& ahead, const Graph& now, const Rule* opener, const OpenerWork& work)
{
    Opening opening{opener};
    for (const Application* application : work.leadingTo(found.match.nodes)) {
        if (now.has(application->root))
            opening.roots.push_back(application->root);
    }
    sortUnique(opening.roots);
    found.site.root = counterpartOf(found.site.root, ahead, now);
    for (NodeId& id : found.match.nodes)
        id = counterpartOf(id, ahead, now);
    std::erase(found.match.nodes, noNode);
    found.match.apply = nullptr;
    found.opening = std::move(opening);
    return found;
}

RewriteOptions forOpener(RewriteOptions options)
{
    options.defaultOnly = true;
    options.settings.foldsFills = true;
    return options;
}

Rewrite opened(const Model& model, const Rule& opener, const NodeSets& roots, const RewriteOptions& options)
{
    RewriteOptions narrowed = forOpener(options);
    narrowed.within = std::make_shared<const NodeSets>(roots);
    narrowed.firstAddedNode = SIZE_MAX;
    Rewrite rewrite = applyRules(model, {&opener}, narrowed);
    for (Pass& pass : rewrite.passes)
        pass.isOpener = true;
    return rewrite;
}

/// A large constant is computed only for a match that does away with it.
bool leavesLargeFill(const Model& model, const FoundMatch& found, const RewriteOptions& options)
{
    const Graph& graph = model.graph(found.site.graph);
    const auto makesLarge = [&](NodeId id) {
        return std::ranges::any_of(graph.node(id).outputs, [&](ValueId output) {
            return graph.has(output) && graph.type(output).byteCount().value_or(0) > mostBytesAddedByFolding;
        });
    };
    const auto startsSmall = [&](NodeId id) {
        return std::ranges::all_of(graph.node(id).inputs, [&](ValueId input) {
            return !graph.has(input) || graph.type(input).byteCount().value_or(0) <= mostBytesAddedByFolding;
        });
    };
    if (std::ranges::none_of(found.opening->roots, [&](NodeId id) { return makesLarge(id) && startsSmall(id); }))
        return false;
    const Rewrite trial = applyOpenedMatch(model, found, options);
    return trial.passes.empty() ||
           sizeOf(trial.result).weightBytes > sizeOf(model).weightBytes + mostBytesAddedByFolding;
}

/// The roots at which the opener prepares a match of the rules.
NodeSets rootsToOpen(const Model& model, const RuleList& rules, const Rule& opener, const RewriteOptions& options)
{
    NodeSets roots;
    const Rewrite ahead = lookAhead(model, opener, options);
    if (ahead.passes.empty())
        return roots;
    const Analysis now = analysisOf(model, rules, options.settings, nullptr, options.stop);
    for (const FoundMatch& found : openedMatches(now, ahead, rules, options)) {
        if ((!options.defaultOnly || found.isDefault()) && options.allows(found.site.graph, found.site.root))
            roots[found.site.graph].insert(found.opening->roots.begin(), found.opening->roots.end());
    }
    return roots;
}

} // namespace

Rewrite lookAhead(const Model& model, const Rule& opener, RewriteOptions options)
{
    options.within.reset();
    return applyRules(model, {&opener}, forOpener(std::move(options)));
}

std::vector<FoundMatch> openedMatches(const Analysis& now, const Rewrite& ahead, const RuleList& rules,
                                      const RewriteOptions& options)
{
    if (ahead.passes.empty())
        return {};
    std::map<RuleAtNode, std::size_t> plainSizes;
    for (const FoundMatch& found : now.findings.matches) {
        for (const NodeId id : found.match.nodes) {
            std::size_t& size = plainSizes[{found.site.rule, found.site.graph, id}];
            size = std::max(size, found.match.nodes.size());
        }
    }
    const auto isKnown = [&](const FoundMatch& found) {
        return std::ranges::any_of(found.match.nodes, [&](NodeId id) {
            const auto plain = plainSizes.find({found.site.rule, found.site.graph, id});
            return plain != plainSizes.end() && plain->second >= found.match.nodes.size();
        });
    };
    const Rule* opener = ahead.passes.front().rule;
    std::map<std::size_t, OpenerWork> work;
    std::vector<FoundMatch> matches;
    for (FoundMatch& later : analysisOf(ahead.result, rules, options.settings, &now, options.stop).findings.matches) {
        const std::size_t index = later.site.graph;
        if (later.site.rule == opener || isKnown(later))
            continue;
        FoundMatch found = takenBack(std::move(later), ahead.result.graph(index), now.model.graph(index), opener,
                                     work.try_emplace(index, ahead, index).first->second);
        if (found.site.root != noNode && !found.opening->roots.empty() && !isKnown(found) &&
            !leavesLargeFill(now.model, found, options))
            matches.push_back(std::move(found));
    }
    return matches;
}

Rewrite applyOpenedMatch(const Model& model, const FoundMatch& found, const RewriteOptions& options)
{
    const auto& [rule, index, root] = found.site;
    const Opening& opening = found.opening.value();
    Rewrite rewrite = opened(model, *opening.rule, {{index, {opening.roots.begin(), opening.roots.end()}}}, options);
    const Site site{rule, index, counterpartOf(root, model.graph(index), rewrite.result.graph(index))};
    const Findings findings = findMatches(rewrite.result, {rule}, options.settings, options.stop);
    const auto plain = std::ranges::find(findings.matches, site, &FoundMatch::site);
    Rewrite second = plain == findings.matches.end() ? Rewrite{model} : applyMatch(rewrite.result, *plain, options);
    if (!second.passes.empty()) {
        rewrite.extend(std::move(second));
        return rewrite;
    }
    Diagnostics warnings = second.warnings.empty() ? rewrite.warnings : second.warnings;
    if (warnings.empty())
        warn(warnings, "not-applied", "{} does not match there, even after {}.", rule->name, opening.rule->name);
    return {model, {}, std::move(warnings)};
}

Rewrite applyRulesAfter(const Model& model, const RuleList& rules, const RuleList& openers,
                        const RewriteOptions& options)
{
    // Each round goes one match further down a chain, such as the product and the sum of a batch normalization.
    constexpr int mostRounds = 8;
    // An opener that is among the rules gets its turns from the driver, and only large constants are left to it here.
    const bool opensFirst = std::ranges::any_of(openers, [&](const Rule* opener) { return !contains(rules, opener); });
    Rewrite rewrite = opensFirst ? Rewrite{model} : applyRules(model, rules, options);
    bool hasRun = !opensFirst;
    for (int round = 0; round < mostRounds; ++round) {
        Rewrite next{rewrite.result};
        for (const Rule* opener : openers) {
            if (const NodeSets roots = rootsToOpen(next.result, rules, *opener, options); !roots.empty())
                next.extend(opened(next.result, *opener, roots, options));
        }
        if (next.passes.empty())
            break;
        Rewrite own = applyRules(next.result, rules, options);
        if (own.passes.empty())
            break;
        next.extend(std::move(own));
        // The rules have tried the same places again.
        rewrite.warnings.clear();
        rewrite.extend(std::move(next));
        hasRun = true;
    }
    return hasRun ? rewrite : applyRules(model, rules, options);
}

} // namespace graft
