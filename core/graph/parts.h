#pragma once

#include "core/graph/ids.h"

#include <bitset>

namespace graft {

/// A set of nodes and values of a graph. It is coarse: it may hold more than was added, but never less.
class Parts {
public:
    void add(NodeId id) { m_bits[1 + 2 * groupOf(indexOf(id))] = true; }
    void add(ValueId id) { m_bits[2 + 2 * groupOf(indexOf(id))] = true; }
    /// Stands for the rest of a graph, such as its order and its interface.
    void addRest() { m_bits[0] = true; }

    bool meets(const Parts& other) const { return (m_bits & other.m_bits).any(); }

private:
    static constexpr std::size_t groups = 1024;

    static std::size_t groupOf(std::size_t index) { return index / 64 % groups; }

    std::bitset<1 + 2 * groups> m_bits;
};

/// Where a graph notes what is read of it, if anywhere. A copy of the graph may outlive that place, so it notes
/// nothing, and making it counts as reading everything.
class ReadLog {
public:
    ReadLog() = default;
    ReadLog(const ReadLog& other) noexcept { other.noteRest(); }
    ReadLog& operator=(const ReadLog& other) noexcept // NOLINT(bugprone-unhandled-self-assignment)
    {
        other.noteRest();
        return *this;
    }

    void writeTo(Parts* parts) { m_parts = parts; }

    template <typename Id>
    std::size_t note(Id id) const
    {
        if (m_parts) [[unlikely]]
            m_parts->add(id);
        return indexOf(id);
    }

    void noteRest() const
    {
        if (m_parts) [[unlikely]]
            m_parts->addRest();
    }

private:
    Parts* m_parts = nullptr;
};

} // namespace graft
