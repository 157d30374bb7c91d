#pragma once

#include "core/graph/error.h"
#include "core/graph/new_op.h"

#include <functional>

/// The one notation for edits, patterns and rules:
///
///     expression := _ | name | "any name" | number | [numbers, nested] | OP(expression, ..., attribute=value, ...)
namespace graft::notation {

inline constexpr int deepestNesting = 64;

struct Expression {
    enum class Form : std::uint8_t {
        AtHand, ///< In an edit, the tensor that it is about. In a pattern, any tensor.
        Name,
        Numbers,
        Op,
    };

    Form form = Form::AtHand;
    /// Of a tensor, a variable or an op.
    std::string name;
    Literal literal;
    std::vector<Expression> inputs;
    std::vector<Setting> settings;
    /// Where it starts in the text, in bytes.
    std::size_t position = 0;

    /// Positions do not count.
    bool operator==(const Expression& other) const;
    /// Calls `visit` with itself and with all that is in it.
    void forEach(const std::function<void(const Expression&)>& visit) const;
};

/// Its message ends with the column.
class PlacedError : public Error {
public:
    PlacedError(const std::string& why, std::size_t at);

    std::string_view cause() const { return {what(), std::string_view(what()).rfind(", at column")}; }

    std::size_t position;
};

/// The text from `start` on. Throws `PlacedError`.
Expression parse(std::string_view text, std::size_t start = 0);
/// Likewise, but it stops at the end of one expression, and moves `position` there.
Expression parsePart(std::string_view text, std::size_t& position);
std::string print(const Expression& expression);
/// In quotes if it needs them.
std::string printName(std::string_view name);
bool isNameCharacter(char character);

} // namespace graft::notation
