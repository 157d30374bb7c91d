#pragma once

#include "core/graph/dialect.h"

namespace graft::graphdef {

/// What Graft knows of a TensorFlow op.
struct OpInfo {
    /// Ops that differ in name alone, separated by spaces.
    std::string_view names;
    Kind kind = Kind::Opaque;
    Family family = Family::Custom;
    /// The names of its inputs, separated by spaces.
    std::string_view inputs;
    /// For each input that a rule may write, the attribute that holds its type, or "-".
    std::string_view typeAttributes = "T";
};

/// An op that is not listed is opaque.
const OpInfo& opInfo(std::string_view name);
/// The op that a rule gets when it asks for a new one of this kind.
std::string_view opNameOf(Kind kind);

/// The nearest name that TensorFlow accepts for a node.
std::string legalName(std::string name);

bool isVariable(std::string_view op);
bool hasNoResult(std::string_view op);

} // namespace graft::graphdef
