#pragma once

#include "views/scene/highlight.h"
#include "views/scene/scene.h"
#include <unordered_map>

namespace graft {

/// A highlight as the boxes of one scene show it. A folded box takes the sum of the tints inside, or the worst.
class BoxTints {
public:
    /// Null unless the highlight is of the scene's snapshot.
    static std::shared_ptr<const BoxTints> of(std::shared_ptr<const Scene> scene,
                                              std::shared_ptr<const Highlight> highlight);

    BoxTints(std::shared_ptr<const Scene> scene, std::shared_ptr<const Highlight> highlight);

    /// Null for a box that is greyed out.
    const Tint* at(std::size_t box) const;

private:
    void gather();

    std::shared_ptr<const Scene> m_scene;
    std::shared_ptr<const Highlight> m_highlight;
    /// Empty if every box is one op.
    std::unordered_map<std::size_t, Tint> m_gathered;
};

} // namespace graft
