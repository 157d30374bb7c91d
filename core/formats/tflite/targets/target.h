#pragma once

#include "core/rewrite/driver.h"

/// What each runtime accepts, as far as the graph alone tells. Nothing here runs a model.
namespace graft::targets {

struct KernelSupport {
    /// Ops that are treated alike, separated by spaces.
    std::string_view names;
    /// Zero if the runtime does not look.
    std::int32_t newestVersion = 0;
    /// The types that its data may have, separated by spaces; empty for those of the target.
    std::string_view types;
    /// Zero for that of the target.
    std::size_t largestRank = 0;
    /// Why its settings are refused, or nothing.
    std::string (*whyRefused)(const Graph&, const Node&) = nullptr;
};

struct Target {
    std::string_view name;
    /// What the table describes, with its version.
    std::string_view source;
    /// Empty for any.
    std::string_view types;
    std::size_t largestRank = SIZE_MAX;
    /// Whether a float op may have integer weights.
    bool hasHybridKernels = true;
    std::unordered_map<std::string_view, KernelSupport> kernels;

    /// Its code is "op", "type", "rank", "version" or "setting".
    std::optional<Diagnostic> refusalOf(const Graph& graph, NodeId id) const;
    /// Each with its op, and the rule after which that is gone or accepted.
    Diagnostics refusedOps(const Model& model, const std::stop_token& stop = {}) const;
    /// Sentences that say how many ops it refuses, and how that is known.
    std::string verdictText(std::int64_t refusedCount) const;
    /// Keeps rules from introducing what it refuses.
    void restrict(RuleSettings& settings) const;
    /// The default set, and the rules that replace ops which it lacks.
    RuleList defaultRules() const;
};

const Target& cpu();
const Target& gpu();
const Target& micro();

const std::vector<const Target*>& all();
/// Throws `Error` for a name that no target has.
const Target& named(std::string_view name);

} // namespace graft::targets
