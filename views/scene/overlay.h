#pragma once

#include "core/graph/diff.h"
#include "views/scene/box_tints.h"
#include "views/scene/theme.h"
#include <unordered_set>

namespace graft {

/// A ring around a box: of a rule that matches there, or of a change.
struct Mark {
    const Rule* rule = nullptr;
    ChangeKind change = ChangeKind::Changed;
    bool hasTag = true;
    /// It is about weights inside the box, not about its op, so it is a dot instead of a ring.
    bool isDot = false;
    /// It belongs to the match or change that the user has chosen.
    bool isChosen = false;
    /// Of a match with a tag here, the node at which it starts.
    NodeId root = noNode;
    /// The match needs another rule first.
    bool isLatent = false;
    /// Of the root.
    std::size_t graph = 0;
    /// On a folded box, how many matches or changes are inside; the fields above are those of the first.
    int inside = 0;
    /// They are of more than one rule, or of more than one kind.
    bool isMixed = false;

    QColor color(const Theme& theme) const;
    QString tag() const;
};

/// By box.
using Marks = std::unordered_map<std::size_t, std::vector<Mark>>;

/// A folded box has one mark for all that is inside.
void markInside(std::vector<Mark>& marks, const Mark& mark, int count = 1);
Marks changeMarks(const Scene& scene, const std::vector<NodeChange>& changes,
                  const std::vector<std::size_t>& chosen = {});

/// All that is painted over a scene.
struct Overlay {
    Marks marks;
    Target selected;
    Target hovered;
    /// Boxes that are selected together.
    std::unordered_set<std::size_t> picked;
    /// Boxes that hold a result of Find.
    std::unordered_set<std::size_t> found;
    std::shared_ptr<const BoxTints> tints;
};

/// The colour of a box: of its family, or of its tint.
QColor boxColor(const Scene& scene, std::size_t box, const BoxTints* tints, const Theme& theme);

} // namespace graft
