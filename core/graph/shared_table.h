#pragma once

#include <array>
#include <memory>
#include <vector>

namespace graft {

/// An array whose copies share every chunk that neither has written to, so a snapshot costs what it changed.
template <typename Item>
class SharedTable {
public:
    std::size_t size() const { return m_size; }

    /// An index that was never written reads as a default item.
    const Item& operator[](std::size_t index) const
    {
        static const Item absent{};
        const std::size_t chunk = index / chunkSize;
        return chunk < m_chunks.size() && m_chunks[chunk] ? (*m_chunks[chunk])[index % chunkSize] : absent;
    }

    /// Calls `visit` with the index and the item, in order, skipping chunks that were never written.
    template <typename Visit>
    void forEach(Visit visit) const
    {
        for (std::size_t chunk = 0; chunk < m_chunks.size(); ++chunk) {
            for (std::size_t offset = 0; m_chunks[chunk] && offset < chunkSize; ++offset)
                visit(chunk * chunkSize + offset, (*m_chunks[chunk])[offset]);
        }
    }

    Item& write(std::size_t index)
    {
        if (index >= m_size) {
            m_size = index + 1;
            m_chunks.resize(index / chunkSize + 1);
        }
        auto& chunk = m_chunks[index / chunkSize];
        if (!chunk)
            chunk = std::make_shared<Chunk>();
        else if (chunk.use_count() > 1)
            chunk = std::make_shared<Chunk>(*chunk);
        return (*chunk)[index % chunkSize];
    }

private:
    static constexpr std::size_t chunkSize = 64;
    using Chunk = std::array<Item, chunkSize>;

    std::vector<std::shared_ptr<Chunk>> m_chunks;
    std::size_t m_size = 0;
};

} // namespace graft
