#pragma once

#include "views/scene/overlay.h"

#include <vector>

namespace graft {

/// A small caption beside a box: of a mark, or of a tint.
struct Tag {
    QRectF rect;
    /// Empty where there was room only for a badge.
    QString text;
    std::size_t box = 0;
    /// Null for a tint. It points into the overlay.
    const Mark* mark = nullptr;
};

/// The tags in and around an area. None covers a box or another tag.
std::vector<Tag> tagsWithin(const Scene& scene, const Overlay& overlay, const QRectF& area);

} // namespace graft
