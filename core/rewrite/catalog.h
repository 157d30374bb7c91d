#pragma once

#include "core/rewrite/rule.h"

namespace graft {

/// In the order in which they run best.
const RuleList& allRules();
/// With a target, they include the rules that replace what it refuses.
RuleList defaultRules(const RuleSettings& settings = {});
/// Among those and the user's `own`. Throws `Error` for a name that no rule has.
const Rule& ruleNamed(std::string_view name, const RuleList& own = {});
/// The rule that computes constants, through which every other rule sees.
const Rule& constantsRule();
/// Each once.
RuleList rulesNamed(const std::vector<std::string>& names, const RuleList& own = {});
/// Adds the rules of a text to the user's own. Throws `Error` with the line, or for a name that is taken.
void addOwnRules(RuleList& own, std::string_view text);

} // namespace graft
