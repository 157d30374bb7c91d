#pragma once

#include "core/graph/model.h"
#include "core/rewrite/rule.h"

#include <map>
#include <stop_token>
#include <unordered_set>

namespace graft {

struct Site {
    const Rule* rule = nullptr;
    std::size_t graph = 0;
    NodeId root = noNode;

    bool operator==(const Site&) const = default;
};

/// The work of another rule that a match needs first.
struct Opening {
    const Rule* rule = nullptr;
    std::vector<NodeId> roots;
};

struct FoundMatch {
    Site site;
    Match match;
    Fidelity fidelity = Fidelity::Exact;
    /// It rounds, and a later op would magnify that, so the default set leaves it for the user to pick.
    bool feedsRounding = false;
    /// With one, the match can be applied only through `applyMatch`.
    std::optional<Opening> opening;

    /// A lowering matches only where a target needs it, so it is not optional.
    bool isDefault() const
    {
        return site.rule->family == RuleFamily::Lowering || (site.rule->isDefault && !feedsRounding);
    }
};

struct NearMiss {
    Site site;
    std::string reason;
};

/// Both lists go rule by rule, and within a rule from the top of each graph down.
struct Findings {
    std::vector<FoundMatch> matches;
    std::vector<NearMiss> nearMisses;
};

Findings findMatches(const Model& model, const RuleList& rules, const RuleSettings& settings = {},
                     const std::stop_token& stop = {});

/// A change that is not a rule's: it makes a whole new model.
struct Replacement {
    enum class Check : std::uint8_t {
        Compare,
        OnlyRuns,    ///< Nothing says what its new inputs and outputs should do.
        BySignature, ///< It has fewer signatures, and its graphs have other numbers.
    };

    Model before;
    Model after;
    /// The graph that it is about.
    std::size_t graph = 0;
    /// For a change of the interface: the model before, where that graph gives the inputs of the model after and then
    /// the outputs that are expected of it. The first that runs is used.
    std::vector<Model> adapters;
    /// The model after takes inputs of sizes that the one before does not.
    bool takesNewSizes = false;
    Check check = Check::Compare;

    bool changesFormat() const { return &before.graph(0).dialect() != &after.graph(0).dialect(); }
};

/// One match that was applied.
struct Application {
    NodeId root = noNode;
    /// The name of the root's result.
    std::string place;
    std::string summary;
    /// The nodes that it removed, added or rewrote.
    std::vector<NodeId> changed;
    /// The nodes that it left in and around the change.
    std::vector<NodeId> touched;
};

/// One rule's work on one graph, or one replacement.
struct Pass {
    std::string_view name;
    /// Null for a replacement.
    const Rule* rule = nullptr;
    std::size_t graph = 0;
    std::shared_ptr<const Graph> before;
    std::shared_ptr<const Graph> after;
    std::int64_t applied = 0;
    Fidelity fidelity = Fidelity::Exact;
    /// It rounds differently ahead of an op that magnifies that.
    bool feedsRounding = false;
    /// The nodes of all its matches.
    std::vector<NodeId> matched;
    std::shared_ptr<const Replacement> replacement;
    /// If it replaced an op that runs a subgraph, all graphs of the model before.
    std::vector<std::shared_ptr<const Graph>> callees;
    std::vector<Application> applications;
    /// It only prepares matches of a later pass.
    bool isOpener = false;
};

/// Whether the graphs after them are not those of the same numbers before.
bool renumbersGraphs(std::span<const Pass> passes);

/// The model that these passes lead to. A subgraph whose last call they replace is emptied, and keeps its number.
Model afterPasses(Model model, std::span<const Pass> passes);

struct Rewrite {
    Model result;
    std::vector<Pass> passes;
    /// Matches that could not be applied, and why the rules stopped short of a fixed point if they did.
    Diagnostics warnings;

    std::int64_t applied() const;
    /// Goes on with work that started from this result.
    void extend(Rewrite next);
};

/// The graphs that it changes get copies wherever the runtime would overwrite a tensor too early.
Rewrite replacing(std::string_view name, Fidelity fidelity, Replacement replacement);

/// By the index of their graph.
using NodeSets = std::map<std::size_t, std::unordered_set<NodeId>>;

struct RewriteOptions {
    /// Skips the matches that the default set leaves to the user.
    bool defaultOnly = false;
    /// Without one, constants are not folded.
    Evaluator evaluator;
    RuleSettings settings;
    /// Runs one graph of a model on the user's data.
    std::function<Ranges(const Model&, std::size_t, const std::stop_token&)> measure;
    std::stop_token stop;
    /// If set, matches start only at these nodes, and at those that the rules add.
    std::shared_ptr<const NodeSets> within;
    /// Nodes from this id on count as added, for work that goes on over several passes.
    std::size_t firstAddedNode = SIZE_MAX;

    bool allows(std::size_t graph, NodeId root) const
    {
        return !within ||
               (within->contains(graph) && (indexOf(root) >= firstAddedNode || within->at(graph).contains(root)));
    }
};

/// The match must have been found in this model.
Rewrite applyMatch(const Model& model, const FoundMatch& found, const RewriteOptions& options = {});
/// Runs the rules in turn until none matches.
Rewrite applyRules(const Model& model, const RuleList& rules, const RewriteOptions& options = {});

} // namespace graft
