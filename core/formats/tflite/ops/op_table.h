#pragma once

#include "core/graph/dialect.h"

namespace graft::tflite {

/// What Graft knows of a builtin op.
struct OpInfo {
    /// Ops that differ in name alone, separated by spaces.
    std::string_view names;
    Kind kind = Kind::Pure;
    Family family = Family::Data;
    /// Its option table without the word "Options", for ops that Graft makes and that need one.
    std::string_view options;
    /// The names of its inputs, separated by spaces.
    std::string_view inputs;
};

/// An op that is not listed is opaque.
const OpInfo& opInfo(std::string_view name);
/// The op that a rule gets when it asks for a new one of this kind.
std::string_view opNameOf(Kind kind);

/// The builtin op whose name was typed; empty if there is none.
std::string builtinNamed(std::string_view typed);

/// A node of a builtin op with default options and no tensors.
Node makeNode(std::string_view name);

} // namespace graft::tflite
