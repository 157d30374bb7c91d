#pragma once

#include "core/graph/tensor_type.h"
#include "views/dialogs/form_dialog.h"

namespace graft {

/// A field for the sizes of one tensor. They are its placeholder too.
QLineEdit* addShapeField(FormDialog& form, const std::string& tensorName, const Shape& shape);

} // namespace graft
