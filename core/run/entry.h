#pragma once

#include "core/graph/model.h"

namespace graft {

/// A way into a model: a signature, or a graph's own inputs and outputs.
struct Entry {
    /// Empty unless it is a signature.
    std::string key;
    std::size_t graph = 0;
    std::vector<Signature::Port> inputs;
    std::vector<Signature::Port> outputs;
};

/// Ports that are named after their tensors.
std::vector<Signature::Port> portsOf(const Graph& graph, const std::vector<ValueId>& ids);
std::vector<ValueId> valuesOf(const std::vector<Signature::Port>& ports);

Entry entryOf(const Model& model, std::size_t graph = 0);
/// Every signature, and the main graph too unless a signature covers it whole.
std::vector<Entry> entriesOf(const Model& model);

} // namespace graft
