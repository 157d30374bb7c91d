#pragma once

#include "core/notation/expression.h"
#include "core/rewrite/rule.h"

/// Rules that are written as text, one a line:
///
///     name (lossy): PATTERN -> EXPRESSION    # a comment
namespace graft::notation {

struct TypedRule {
    std::string name;
    Fidelity fidelity = Fidelity::Rounding;
    Expression pattern;
    Expression replacement;

    /// As one line, which reads back as the same.
    std::string text() const;
    Outcome match(const Graph& graph, NodeId root) const;
};

/// Throws `Error` with the line and the cause.
std::vector<TypedRule> parseRules(std::string_view text);

/// The first that matches, for a built-in rule that has several forms.
Outcome firstMatch(const std::vector<TypedRule>& forms, const Graph& graph, NodeId root);

/// For the driver. Equal rules give one object, which lasts as long as the program, since a history points to its
/// rules.
const Rule& ruleOf(const TypedRule& typed);

} // namespace graft::notation
