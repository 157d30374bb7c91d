#pragma once

#include "views/panels/inspector_pages.h"

namespace graft {

struct SearchResult {
    std::vector<Location> hits;
    /// What is wrong with a regular expression or a pattern.
    QString problem;
    /// The other ops of the places that a pattern has found.
    std::vector<Location> parts;
};

/// Ops by type and tensors by name. "/conv_\d+/" is a regular expression. A type such as "int8" also finds its tensors,
/// and so does a shape such as "1x*x*x3", where * is any size and ? a dynamic one. The two combine: "int8 1x8x8x3".
/// "Node number 5" and "tensor 7", alone or in a message of the runtime, find those by their index.
/// "MUL(x, LOGISTIC(x))" is a pattern.
SearchResult search(const Model& model, const QString& query);

} // namespace graft
