#pragma once

#include "core/graph/buffer.h"

#include <flatbuffers/flatbuffers.h>

#include <map>

namespace graft::tflite {

/// The tables of TFLITE_METADATA that change hold only offsets. So new ones are written in front of the old bytes, and
/// point into those, and whatever else the metadata has stays as it is. All here throws `Damaged`.
class MetadataPatch {
public:
    class Damaged : public std::exception {};

    using Offset = flatbuffers::Offset<void>;
    /// By the id of a field.
    using Fields = std::map<std::size_t, Offset>;

    static constexpr std::size_t inputsField = 2;
    static constexpr std::size_t outputsField = 3;

    explicit MetadataPatch(Buffer old);

    flatbuffers::FlatBufferBuilder& builder() { return m_builder; }
    /// Those of the main subgraph, for changing.
    Fields& main() { return m_main; }
    bool hasMain() const { return !m_subgraphs.empty(); }

    /// Of a table or a list in the old bytes; empty for a null offset.
    Fields fieldsAt(Offset table) const;
    std::vector<Offset> listAt(Offset list) const;
    Offset addTable(const Fields& fields);
    Offset addList(const std::vector<Offset>& items) { return m_builder.CreateVector(items).Union(); }

    Buffer finish() &&;

private:
    template <typename Number>
    Number load(std::size_t position) const;
    Offset follow(std::size_t position) const;
    // A builder counts from the end.
    std::size_t positionOf(Offset offset) const { return m_start - offset.o; }

    Buffer m_old;
    flatbuffers::FlatBufferBuilder m_builder;
    std::size_t m_start = 0;
    Fields m_root;
    std::vector<Offset> m_subgraphs;
    Fields m_main;
};

} // namespace graft::tflite
