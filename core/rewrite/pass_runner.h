#pragma once

#include "core/rewrite/driver.h"

namespace graft {

/// Applies matches of one rule in one edit, so that the graph is sorted and validated once.
class PassRunner {
public:
    PassRunner(const Model& model, std::size_t graph, const Rule& rule, const RewriteOptions& options);

    const Graph& graph() const { return m_edit.graph(); }
    std::int64_t applied() const { return m_pass.applied; }

    /// Returns the nodes around the change. Throws `CannotApply`, having changed nothing.
    const std::vector<NodeId>& apply(NodeId root, const Match& match, bool feedsRounding);

    struct Result {
        /// Empty if no match was applied, or if there are culprits.
        std::optional<Pass> pass;
        /// The roots of the matches after which the runtime would overwrite a tensor that is still needed, or the
        /// target or the oldest runtime would refuse an op.
        std::vector<NodeId> culprits;
        Diagnostic reason;
    };

    /// Throws `Error` if the rule broke the graph.
    Result finish() &&;

private:
    Result blameOverwrites(const Graph& after) const;
    Result blameRefusals(const Graph& after) const;
    Result blameTooNew(const Graph& after) const;
    Result blame(const std::unordered_set<NodeId>& involved, Diagnostic reason) const;

    const Model& m_model;
    const RuleSettings& m_settings;
    Rewriter m_edit;
    Pass m_pass;
};

} // namespace graft
