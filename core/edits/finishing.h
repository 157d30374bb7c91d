#pragma once

#include "core/rewrite/driver.h"

/// How an edit by hand begins and ends.
namespace graft::edits {

/// Throws `Error` if the graph has a defect.
const Graph& soundGraph(const Model& model, std::size_t index);

/// Lets the shapes follow, and makes a lossy step of it. Throws `Error` if the graph is no longer valid.
Rewrite finished(std::string_view name, const Model& model, std::size_t index, Edit edit,
                 std::vector<Signature> signatures);
Rewrite finished(std::string_view name, const Model& model, std::size_t index, Edit edit);

} // namespace graft::edits
