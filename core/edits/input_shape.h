#pragma once

#include "core/edits/interface.h"

namespace graft::edits {

struct NewShape {
    TensorRef input;
    Shape shape;
};

/// Gives inputs of one graph other shapes, all at once. Throws `Error` naming the op that cannot follow.
Rewrite withInputShapes(const Model& model, const std::vector<NewShape>& shapes);

/// From "2,440" or "1×?×8". Throws `Error`.
Shape parseShape(std::string_view text);

} // namespace graft::edits
