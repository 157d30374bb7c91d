#pragma once

#include "core/graph/model.h"

#include <QColor>
#include <QString>

#include <unordered_map>

namespace graft {

struct Tint {
    /// Invalid to keep the op's own.
    QColor color;
    /// Shown beside the box.
    QString tag;
};

using Tints = std::unordered_map<NodeId, Tint>;

/// Colours some ops of a model by something other than their family, and greys out the rest.
struct Highlight {
    Model model;
    /// For each graph.
    std::vector<Tints> tints;

    explicit Highlight(Model of) : model(std::move(of)), tints(model.graphs.size()) {}

    /// Null for a graph of another snapshot.
    const Tints* tintsOf(const std::shared_ptr<const Graph>& graph) const
    {
        const auto found = std::ranges::find(model.graphs, graph);
        return found == model.graphs.end() ? nullptr : &tints[static_cast<std::size_t>(found - model.graphs.begin())];
    }
};

} // namespace graft
