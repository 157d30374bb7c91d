#pragma once

#include "core/formats/graphdef/extras.h"
#include "core/graph/limits.h"
#include "core/graph/value.h"

/// Moves shapes and constants between the file and `Value`.
namespace graft::graphdef {

TensorType typeOf(DType dtype, const proto::TensorShapeProto& shape);
void writeShape(proto::TensorShapeProto& into, const TensorType& type);

/// Reads the constants of one file. A short list stands for a long tensor, so what they may add up to is bounded.
class ConstantReader {
public:
    /// One that is not plain numbers, or that would go over the bound, is `Storage::Encoded`.
    Value read(const std::shared_ptr<const proto::TensorProto>& tensor);
    /// How many would have gone over the bound.
    std::int64_t unexpanded() const { return m_unexpanded; }

private:
    std::int64_t m_bytesLeft = limits::splatBytes;
    std::int64_t m_unexpanded = 0;
};

void writeConstant(proto::TensorProto& into, const Value& constant);

} // namespace graft::graphdef
