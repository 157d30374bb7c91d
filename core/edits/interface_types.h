#pragma once

#include "core/edits/interface.h"

/// Changes the type of inputs and outputs among float32, int8, uint8 and int16.
namespace graft::edits {

struct Retyped {
    /// It has no pass if every type is as wanted already.
    Rewrite rewrite;
    /// The scale and zero point that the caller now needs for each.
    std::vector<std::string> notes;
};

/// Throws `Error` if nothing in the model says which range the tensor has.
Retyped changeInterfaceType(const Model& model, const TensorRef& end, DType dtype);
/// Every input or output that holds real numbers, in every graph that the caller runs.
Retyped changeInterfaceTypes(const Model& model, std::optional<DType> inputs, std::optional<DType> outputs);

/// Throws `Error` for a name that is not one of the four types, or "float".
DType interfaceTypeNamed(std::string_view name);

} // namespace graft::edits
