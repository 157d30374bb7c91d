#pragma once

#include "core/graph/model.h"
#include "views/scene/scene.h"

namespace graft {

struct InspectorPage {
    struct Row {
        QString label;
        QString text;
        std::optional<Location> link;
        /// Further lines.
        QString detail;
    };

    struct Section {
        QString title;
        std::vector<Row> rows;
    };

    QString title;
    QString subtitle;
    QStringList warnings;
    std::vector<Section> sections;
    /// It stands in for one that is still being made.
    bool isPending = false;
};

/// The page of an op or a tensor, or else the summary of the model.
InspectorPage describe(const Model& model, const QString& modelName, const Location& location);

InspectorPage describe(const Structure& structure, std::size_t index, const Group& group);

/// The constant that is pointed at, or the largest that the op reads; or `noValue`.
ValueId constantAt(const Graph& graph, const Target& target);

QString graphTitle(const Model& model, std::size_t graph);

} // namespace graft
