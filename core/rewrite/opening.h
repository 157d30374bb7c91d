#pragma once

#include "core/rewrite/matching.h"

/// Matches that show only once another rule, their opener, has done its work nearby.
namespace graft {

/// What the opener makes of the whole model, for a look at the result.
Rewrite lookAhead(const Model& model, const Rule& opener, RewriteOptions options);

/// The matches of `rules` in the result of `lookAhead` that `now` lacks, or has in a smaller form. Their sites and
/// nodes are those of `now`, which must be an analysis with the same rules and settings.
std::vector<FoundMatch> openedMatches(const Analysis& now, const Rewrite& ahead, const RuleList& rules,
                                      const RewriteOptions& options);

/// Does the opener's work that a match needs, and then applies the match.
Rewrite applyOpenedMatch(const Model& model, const FoundMatch& found, const RewriteOptions& options);

/// Like `applyRules`, but the openers also run, where they open up a match of those rules and nowhere else.
Rewrite applyRulesAfter(const Model& model, const RuleList& rules, const RuleList& openers,
                        const RewriteOptions& options);

} // namespace graft
