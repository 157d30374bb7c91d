#pragma once

#include "core/graph/attributes.h"

namespace graft {

/// What a file format stores beyond the shared model. The core carries it along for the format's writer.
class Native {
public:
    virtual ~Native() = default;

    /// The parts that are worth showing, and that tell two otherwise equal ops or tensors apart.
    virtual Attributes describe() const = 0;
};

} // namespace graft
