#pragma once

#include "core/formats/graphdef/encoding.h"
#include "core/io/format.h"

/// Frozen TensorFlow graphs.
namespace graft::graphdef {

const Format& format();
const Dialect& dialect();
/// Empty if the file is not a GraphDef, binary or text. Throws `Error` with the cause if it is a damaged one, or a
/// relative such as a SavedModel.
std::optional<Model> read(const Buffer& file);
/// What no step changed is written as it was read. Throws `Error` rather than lose a part of the model.
Buffer write(const Model& model, Encoding encoding);

} // namespace graft::graphdef
