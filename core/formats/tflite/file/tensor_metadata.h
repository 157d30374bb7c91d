#pragma once

#include "core/graph/buffer.h"
#include "core/graph/ids.h"

#include <optional>

namespace graft::tflite {

struct Interface {
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;

    bool operator==(const Interface&) const = default;
};

/// TFLITE_METADATA describes inputs and outputs by position. This gives it the new order, with a blank entry for a
/// new tensor, and takes those that are gone out of their groups. Empty if it is damaged.
std::optional<Buffer> metadataForInterface(const Buffer& metadata, const Interface& before, const Interface& after);

} // namespace graft::tflite
