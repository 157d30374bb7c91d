#pragma once

#include "core/rewrite/driver.h"

namespace graft {

bool startsAt(const Rule& rule, Kind kind);
/// The rule must start at the node's kind.
Outcome tryRule(const Rule& rule, const Graph& graph, NodeId id, const RuleSettings& settings);
/// The graphs that rules may look at.
std::vector<std::size_t> soundGraphs(const Model& model);

/// What was found in a model, with that model.
struct Analysis {
    Model model;
    Findings findings;
    /// For each graph and each block of node ids, what the rules read when they started there.
    std::vector<std::vector<Parts>> reads;
};

/// Finds what `findMatches` does. Matching is pure, so the rules look again only where they read something that has
/// changed since an `earlier` analysis, which must be one with the same rules and settings. No match of these rules
/// may refer to the graph in which it was found.
Analysis analysisOf(const Model& model, const RuleList& rules, const RuleSettings& settings,
                    const Analysis* earlier = nullptr, const std::stop_token& stop = {});

} // namespace graft
