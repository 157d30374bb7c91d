#pragma once

#include "core/rewrite/rule.h"

namespace graft {

/// In the order in which they run best.
const RuleList& allRules();
/// With a target, they include the rules that replace what it refuses.
RuleList defaultRules(const RuleSettings& settings = {});
/// Throws `Error` for a name that no rule has.
const Rule& ruleNamed(std::string_view name);
/// The rule that computes constants, through which every other rule sees.
const Rule& constantsRule();
/// Each once.
RuleList rulesNamed(const std::vector<std::string>& names);

} // namespace graft
