#pragma once

#include "core/graph/buffer.h"
#include "core/graph/tensor_type.h"

#include <tuple>

namespace graft {

/// Numbers that go into or come out of a run.
struct Tensor {
    DType dtype = DType::Float32;
    Shape shape;
    Buffer data;

    static auto fields(auto& self) { return std::tie(self.dtype, self.shape, self.data); }
    TensorType type() const { return {dtype, shape}; }
    bool operator==(const Tensor&) const = default;
};

/// One tensor for each input, or each output, of a graph.
using Sample = std::vector<Tensor>;

} // namespace graft
