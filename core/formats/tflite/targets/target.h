#pragma once

#include "core/rewrite/rule.h"

/// What each runtime accepts, as far as the graph alone tells. Nothing here runs a model.
namespace graft::targets {

/// One node, for the conditions of a table. A tensor that it lacks counts as a scalar of no type.
struct OpUse {
    const Graph& graph;
    const Node& node;
    /// It is in float, and about to be quantized.
    bool willBeQuantized = false;

    ValueId id(std::size_t slot) const { return slot < node.inputs.size() ? node.inputs[slot] : noValue; }
    const Value& input(std::size_t slot) const { return valueOrBlank(id(slot)); }
    const Value& result() const { return valueOrBlank(node.outputs.empty() ? noValue : node.outputs.front()); }
    /// With the sizes that the file stores for dynamic dimensions, as both runtimes take them.
    Shape shape(std::size_t slot) const { return input(slot).concreteShape(); }
    std::size_t rank(std::size_t slot) const { return input(slot).type.rank(); }
    DType dtype(std::size_t slot) const { return input(slot).type.dtype; }
    bool isComputed(std::size_t slot) const;
    std::int64_t option(std::string_view name) const { return node.attributes.integer(name); }
    const Value& valueOrBlank(ValueId id) const;
};

struct KernelSupport {
    /// Ops that are treated alike, separated by spaces.
    std::string_view names;
    /// Zero if the runtime does not look.
    std::int32_t newestVersion = 0;
    /// The types that its data may have, separated by spaces; empty for those of the target.
    std::string_view types;
    /// Zero for that of the target.
    std::size_t largestRank = 0;
    /// Why its settings are refused or give wrong results; or nothing.
    std::string_view (*whyRefused)(const OpUse&) = nullptr;
};

struct Target {
    std::string_view name;
    /// What the table describes, with its version.
    std::string_view source;
    /// Empty for any.
    std::string_view types;
    std::size_t largestRank = SIZE_MAX;
    std::unordered_map<std::string_view, KernelSupport> kernels;
    /// What it refuses in any op. The message follows the op's name.
    std::optional<Diagnostic> (*refusalOfAny)(const OpUse&) = nullptr;
    /// The ops of one graph that it refuses for what is around them. The message follows the op's name.
    Diagnostics (*refusalsInContext)(const Model&, std::size_t graph) = nullptr;

    /// Its code is "op", "type", "rank", "version", "setting", "weights", "dynamic" or "state".
    std::optional<Diagnostic> refusalOf(const Graph& graph, NodeId id, bool willBeQuantized = false) const;
    std::optional<Diagnostic> refusalOfType(std::string_view op, DType dtype) const;
    /// Also those that are refused in their context, with the code "dynamic" or "signature".
    Diagnostics refusedOps(const Model& model) const;
    /// Sentences that say how many ops it refuses, and how that is known.
    std::string verdictText(std::int64_t refusedCount) const;
    /// Makes rules lower what it refuses, and keeps them from introducing more.
    void restrict(RuleSettings& settings, bool willBeQuantized = false) const;
};

/// Keeps rules from adding an op that this release of the runtime does not load. It comes after `restrict`.
void keepToRelease(RuleSettings& settings, const std::string& release);

/// LiteRT's loader refuses scales along an axis that the tensor does not have.
std::optional<Diagnostic> refusalOfScales(const OpUse& use);

const Target& cpu();
const Target& gpu();
const Target& micro();
const std::vector<const Target*>& all();
/// Throws `Error` for a name that no target has.
const Target& named(std::string_view name);

} // namespace graft::targets
