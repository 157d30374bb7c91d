#pragma once

#include "core/formats/graphdef/extras.h"

/// The two forms of the file.
namespace graft::graphdef {

enum class Encoding : std::uint8_t { Binary, Text };

/// Null if the bytes are not a GraphDef of either form. Throws `Error` for a damaged one, and for another file in
/// Protocol Buffers, such as a SavedModel or an ONNX model.
std::shared_ptr<const proto::GraphDef> decode(const Buffer& file);

/// Throws `Error` rather than lose a part of it.
Buffer encode(const proto::GraphDef& graph, Encoding encoding);

/// What to do with a model that still has variables.
inline constexpr std::string_view howToFreeze =
    "Freeze it with TensorFlow's convert_variables_to_constants, or convert it to .tflite, and open the result";

} // namespace graft::graphdef
