#pragma once

#include "core/graph/model.h"
#include "core/rewrite/rewriter.h"

#include <functional>
#include <map>
#include <variant>

namespace graft {

enum class Fidelity : std::uint8_t {
    Exact,     ///< Every result keeps its value.
    Rounding,  ///< Float results may differ by rounding.
    Lossy,     ///< Results change by more than that.
    Interface, ///< Inputs or outputs change.
};

std::string_view nameOf(Fidelity fidelity);

/// Each has a folder under rules/, and a heading in the window.
enum class RuleFamily : std::uint8_t {
    Cleanup,
    Activations,
    Upsampling,
    Layout,
    Shapes,
    Layers,
    Quantization,
    Lowering,
    Own, ///< The user's, from text.
};

/// A set of rules runs until none matches, once for each of these, with the rules of that stage and of those before.
enum class RuleStage : std::uint8_t {
    Simplify,
    Lower, ///< It takes apart, or ties together, what an earlier rule may still recognize.
    Order, ///< It is about the ops that are left in the end.
};

struct NoMatch {};

/// The pattern is there, but rewriting it would be wrong or useless.
struct Declined {
    std::string reason;
};

struct Match {
    /// Every node that the rewrite changes, or whose meaning it relies on.
    std::vector<NodeId> nodes;
    /// What it does here, in a few words.
    std::string summary;
    /// Valid for an edit of the graph that was matched.
    std::function<void(Rewriter&)> apply;
    /// Set where this match is better than its rule promises.
    std::optional<Fidelity> fidelity;
    /// The kinds of op that it adds and that were not there, on the type of its root's result.
    std::vector<Kind> introduces;
};

/// What the user has chosen for the rules.
struct RuleSettings {
    std::int64_t fakeQuantBits = 8;
    /// FakeQuants on weights leave out their lowest step.
    bool narrowRange = false;
    /// There is data, so `Rewriter::rangeOf` has answers.
    bool canMeasure = false;
    /// With a target: why it cannot run a node, or nothing if it can.
    std::function<std::optional<Diagnostic>(const Graph&, NodeId)> refusal;
    /// Likewise, for a new op of a kind and type.
    std::function<std::string(Kind, DType)> refusalOfNew;
    /// With an oldest runtime to keep to: why it does not load a node, or nothing if it does.
    std::function<std::string(const Graph&, NodeId)> whyTooNew;
    /// Empty for none.
    std::string_view target;
    /// The rules were asked for by name. With no target, they then lower what any target refuses.
    bool areNamed = false;
    /// Folding also computes a large constant from small ones, for a rule that will do away with it.
    bool foldsFills = false;
};

/// How many bytes one fold may add to the model.
inline constexpr std::int64_t mostBytesAddedByFolding = 4096;

using Outcome = std::variant<NoMatch, Declined, Match>;

struct Rule {
    std::string_view name;
    /// What it does, in a few plain words.
    std::string_view title;
    RuleFamily family = RuleFamily::Cleanup;
    std::string_view description;
    /// The worst that any of its matches does.
    Fidelity fidelity = Fidelity::Exact;
    bool isDefault = true;
    /// With a target, the default set applies it to the ops that the target refuses.
    bool servesTargets = false;
    /// It takes the FakeQuant settings and the data.
    bool usesChoices = false;
    /// A match relies on facts from all over the graph, so no region of it can be checked alone.
    bool isCheckedWhole = false;
    RuleStage stage = RuleStage::Simplify;
    /// The kinds of node that a match can start from. Empty for all.
    std::vector<Kind> roots;
    /// Changes nothing, and depends on nothing but its arguments.
    std::function<Outcome(const Graph&, NodeId)> match;
    /// Instead of `match`, for a rule that has settings.
    std::function<Outcome(const Graph&, NodeId, const RuleSettings&)> matchWith;
    /// Instead of `match`, for a rule that must look at a whole graph of the model. Its matches, by root, must not
    /// overlap.
    std::function<std::map<NodeId, Outcome>(const Model&, std::size_t graph, const RuleSettings&)> matchAll;

    /// A lowering matches only where a target needs it, so it is not.
    bool isOptional() const { return !isDefault && family != RuleFamily::Lowering && family != RuleFamily::Own; }
};

using RuleList = std::vector<const Rule*>;

} // namespace graft
