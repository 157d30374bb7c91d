#pragma once

#include "core/graph/lists.h"

#include <QRectF>

#include <cmath>
#include <unordered_map>

namespace graft {

/// Finds the rectangles that meet another. Graphs are tall and narrow, so it files them by horizontal band.
class BandIndex {
public:
    /// Items are numbered in the order in which they are added. A null rectangle is never found.
    void add(const QRectF& rect)
    {
        for (int band = bandOf(rect.top()); !rect.isNull() && band <= bandOf(rect.bottom()); ++band) {
            m_bands[band].push_back(m_rects.size());
            m_first = std::min(m_first, band);
            m_last = std::max(m_last, band);
        }
        m_rects.push_back(rect);
    }

    std::vector<std::size_t> within(const QRectF& area) const
    {
        std::vector<std::size_t> found;
        const int first = std::max(m_first, bandOf(area.top()));
        for (int band = first; band <= std::min(m_last, bandOf(area.bottom())); ++band) {
            const auto items = m_bands.find(band);
            if (items == m_bands.end())
                continue;
            for (const std::size_t item : items->second) {
                const bool isFirstMeeting = band == first || bandOf(m_rects[item].top()) == band;
                if (isFirstMeeting && m_rects[item].intersects(area))
                    found.push_back(item);
            }
        }
        return found;
    }

private:
    static int bandOf(double y) { return static_cast<int>(std::floor(std::clamp(y / 256, -1e9, 1e9))); }

    std::vector<QRectF> m_rects;
    std::unordered_map<int, std::vector<std::size_t>> m_bands;
    int m_first = 0;
    int m_last = 0;
};

} // namespace graft
