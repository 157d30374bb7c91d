#pragma once

#include <QRectF>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace graft {

/// Finds the rectangles that meet another. Graphs are tall and narrow, so it files them by horizontal band,
/// or by vertical band for one that runs from left to right.
class BandIndex {
public:
    BandIndex() = default;
    explicit BandIndex(bool isLeftToRight) : m_isLeftToRight(isLeftToRight) {}
    void reserve(std::size_t count)
    {
        m_rects.reserve(count);
        m_entries.reserve(count + count / 2);
    }

    /// Items are numbered in the order in which they are added. A null rectangle is never found.
    void add(const QRectF& rect)
    {
        const auto item = static_cast<std::uint32_t>(m_rects.size());
        m_rects.push_back(rect);
        if (rect.isNull())
            return;
        const std::size_t last = lastBand(rect);
        m_newest.resize(std::max(m_newest.size(), last + 1), noEntry);
        for (std::size_t band = firstBand(rect); band <= last; ++band) {
            m_entries.push_back({item, m_newest[band]});
            m_newest[band] = static_cast<std::uint32_t>(m_entries.size() - 1);
        }
    }

    const QRectF& rectOf(std::size_t item) const { return m_rects[item]; }

    /// Whether `test` holds for an item that meets the area. It sees each at most once.
    template <typename Test>
    bool anyWithin(const QRectF& area, Test test) const
    {
        const std::size_t first = firstBand(area);
        const std::size_t end = std::min(m_newest.size(), lastBand(area) + 1);
        for (std::size_t band = first; band < end; ++band) {
            for (std::uint32_t at = m_newest[band]; at != noEntry; at = m_entries[at].older) {
                const std::size_t item = m_entries[at].item;
                if (meet(m_rects[item], area) && (band == first || firstBand(m_rects[item]) == band) && test(item))
                    return true;
            }
        }
        return false;
    }

    bool anyWithin(const QRectF& area) const
    {
        return anyWithin(area, [](std::size_t) { return true; });
    }

    /// Calls `visit` for each item that meets the area, from the top band down.
    template <typename Visit>
    void forEachWithin(const QRectF& area, Visit visit) const
    {
        anyWithin(area, [&](std::size_t item) {
            visit(item);
            return false;
        });
    }

    /// In ascending order.
    std::vector<std::size_t> within(const QRectF& area) const
    {
        std::vector<std::size_t> found;
        forEachWithin(area, [&](std::size_t item) { found.push_back(item); });
        std::ranges::sort(found);
        return found;
    }

private:
    static constexpr std::uint32_t noEntry = UINT32_MAX;

    /// Each band is a linked list, so that adding allocates nothing of its own.
    struct Entry {
        std::uint32_t item;
        std::uint32_t older;
    };

    /// Drawings begin near zero, so all above it is one band.
    static std::size_t bandOf(double y) { return y > 0 ? static_cast<std::uint32_t>(std::min(y / 256, 1e9)) : 0; }

    std::size_t firstBand(const QRectF& rect) const { return bandOf(m_isLeftToRight ? rect.left() : rect.top()); }
    std::size_t lastBand(const QRectF& rect) const { return bandOf(m_isLeftToRight ? rect.right() : rect.bottom()); }

    static bool meet(const QRectF& one, const QRectF& other)
    {
        // One branch instead of four, which the processor would mispredict.
        return std::min(std::min(other.bottom() - one.top(), one.bottom() - other.top()),
                        std::min(other.right() - one.left(), one.right() - other.left())) > 0;
    }

    bool m_isLeftToRight = false;
    std::vector<QRectF> m_rects;
    std::vector<Entry> m_entries;
    std::vector<std::uint32_t> m_newest;
};

} // namespace graft
