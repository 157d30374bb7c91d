#pragma once

#include "core/edits/interface.h"

namespace graft::edits {

/// Makes tensors the inputs and the outputs of a graph, in order, and removes what is no longer needed. A list that is
/// empty stands for the present ends. Throws `Error`, naming the tensors, if the outputs need more than the inputs.
Rewrite cut(const Model& model, std::size_t graph, std::vector<ValueId> inputs, std::vector<ValueId> outputs);

/// The same with names, as the command line gives them.
Rewrite cutAtNames(const Model& model, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

} // namespace graft::edits
