#pragma once

#include "core/graph/model.h"
#include "core/rewrite/rule.h"

#include <stop_token>

namespace graft {

struct Site {
    const Rule* rule = nullptr;
    std::size_t graph = 0;
    NodeId root = noNode;

    bool operator==(const Site&) const = default;
};

struct FoundMatch {
    Site site;
    Match match;
    Fidelity fidelity = Fidelity::Exact;
    /// It rounds, and a later op would magnify that, so the default set leaves it for the user to pick.
    bool feedsRounding = false;

    bool isDefault() const { return site.rule->isDefault && !feedsRounding; }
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

Findings findMatches(const Model& model, const RuleList& rules, const std::stop_token& stop = {});

/// One rule's work on one graph.
struct Pass {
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
};

struct Rewrite {
    Model result;
    std::vector<Pass> passes;
    /// Matches that could not be applied, and why the rules stopped short of a fixed point if they did.
    std::vector<std::string> warnings;

    std::int64_t applied() const;
};

struct RewriteOptions {
    /// Skips the matches that the default set leaves to the user.
    bool defaultOnly = false;
    /// Without one, constants are not folded.
    Evaluator evaluator;
    std::stop_token stop;
};

/// The match must have been found in this model.
Rewrite applyMatch(const Model& model, const FoundMatch& found, const RewriteOptions& options = {});
/// Runs the rules in turn until none matches.
Rewrite applyRules(const Model& model, const RuleList& rules, const RewriteOptions& options = {});

} // namespace graft
