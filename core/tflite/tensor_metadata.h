#pragma once

#include "core/graph/buffer.h"
#include "core/graph/ids.h"

#include <optional>

namespace graft::tflite {

struct Ends {
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;

    bool operator==(const Ends&) const = default;
};

/// TFLITE_METADATA describes inputs and outputs by position. This gives it the new order, with a blank entry for a
/// new end, and takes the ends that are gone out of their groups. Empty if it is damaged.
std::optional<Buffer> metadataForEnds(const Buffer& metadata, const Ends& before, const Ends& after);

} // namespace graft::tflite
