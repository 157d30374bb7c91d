#pragma once

#include "core/rewrite/matching.h"
#include "core/session/choices.h"

#include <map>
#include <memory>
#include <string>

namespace graft {

/// What a change of a model saves or costs.
struct Price {
    ModelSize before;
    ModelSize after;
    /// The oldest releases of the runtime that load it; both empty unless the change moves that.
    std::string runtimeBefore;
    std::string runtimeAfter;

    static Price of(const Model& before, const Model& after);
    bool raisesRuntime() const;
    /// "needs runtime 2.10, not 2.4"; or nothing.
    std::string runtimeText() const;
};

class ComputedConstants;

/// What the rules would do to a model.
struct Survey {
    Model model;
    /// The rules see through ops that only compute a constant, so some matches have an opening.
    Findings findings;
    /// For each rule of the default set that matches, the price of applying it everywhere.
    std::map<const Rule*, Price> prices;

    /// These make the next survey quick.
    std::shared_ptr<const Analysis> plain;
    std::shared_ptr<ComputedConstants> constants;
};

/// An `earlier` survey must be one with the same rules and choices. Without an evaluator, no constant is computed.
Survey surveyOf(const Model& model, const RuleList& rules, const RuleChoices& choices, const RewriteOptions& options,
                const Survey* earlier = nullptr);

/// Tries each rule that matches on a copy. That gives the prices and the matches that other rules open up, and turns
/// the matches that the chosen runtime rules out into near misses. A very large model is not tried.
Survey withTrials(Survey survey, const RuleList& rules, const RuleChoices& choices, RewriteOptions options);

/// The rule that must run before a match, unless there is none or it only computes constants.
const Rule* otherOpener(const FoundMatch& found);
/// The names of the rules, other than that for constants, that open up a match of this one.
std::vector<std::string> openersOf(const Findings& findings, const Rule& rule);

} // namespace graft
