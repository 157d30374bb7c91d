#pragma once

#include "core/graph/value.h"

#include <variant>

/// An op as a user types it, which a `Dialect` makes a node of.
namespace graft {

/// Numbers that have no type yet.
struct Literal {
    std::vector<double> numbers;
    Shape shape;

    bool operator==(const Literal&) const = default;
};

struct Setting {
    std::string name;
    std::string text;

    bool operator==(const Setting&) const = default;
};

inline constexpr std::string_view activationSetting = "fused_activation_function";

struct NewOp {
    struct Predecessor {
        std::optional<Value> value;
        /// The result will be converted to its type and scale, so it may as well have those.
        bool isBinding = false;
    };

    std::string op;
    std::vector<std::variant<ValueId, Literal>> inputs;
    std::vector<Setting> settings;
    /// For its result.
    std::string name;
    /// What its result takes the place of.
    Predecessor like;
};

/// An op that can be typed, for a list to choose from.
struct OpForm {
    std::string op;
    /// With `_` for its first input, and a guess at the others: "ARG_MAX(_, -1)".
    std::string example;
    std::vector<std::string> settings;
};

/// A constant of the type of another tensor, and with its scale if it has one. Throws `Error` if a number does not fit.
Value constantLike(const Value& like, const Literal& literal, std::string name);

} // namespace graft
