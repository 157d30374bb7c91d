#pragma once

#include "core/graph/model.h"

#include <QColor>
#include <QString>

#include <functional>
#include <unordered_map>

namespace graft {

struct Tint {
    /// Invalid to keep the op's own.
    QColor color;
    /// Shown beside the box.
    QString tag;
    /// What is summed over a group; or else how bad it is.
    double amount = 0;
};

using Tints = std::unordered_map<NodeId, Tint>;

/// Colours some ops of a model by something other than their family, and greys out the rest.
struct Highlight {
    Model model;
    /// For each graph.
    std::vector<Tints> tints;

    /// If set, a group shows the sum of its amounts.
    std::function<QString(double)> sumText;
    /// The amount of an op that runs subgraphs has theirs in it.
    bool countsBodies = false;
    /// With no sum, a group shows how many tags it has, and the worst.
    QString worstText = "worst of %1: %2";

    explicit Highlight(Model of) : model(std::move(of)), tints(model.graphs.size()) {}
};

} // namespace graft
