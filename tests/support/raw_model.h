#pragma once

#include "core/graph/attributes.h"

namespace graft::test {

/// A .tflite file as plain records, so that a test can write any field, right or wrong, without the writer.
/// It starts as `y = ADD(x, weights)`.
struct RawModel {
    RawModel();

    Buffer bytes() const;

    Attributes model;
    Attributes graph;
    std::vector<Attributes> codes;
    std::vector<Attributes> buffers;
    std::vector<Attributes> tensors;
    std::vector<Attributes> operators;
};

using Records = std::vector<Attributes>;

/// Every field of a file, defaults included.
Attributes fieldsOf(const Buffer& file);
const Records& recordsIn(const Attributes& record, std::string_view name);
/// A ZIP of one stored file, whose offsets count from `start`.
std::string zipOf(std::string_view name, std::string_view contents, std::uint32_t start);

} // namespace graft::test
