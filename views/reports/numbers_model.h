#pragma once

#include "core/inspect/constant_view.h"

#include <functional>
#include <memory>

class QAbstractItemModel;
class QObject;

namespace graft {

/// Gets the place of a number in the flat list of all, and what was typed there.
using NumberEditor = std::function<void(std::size_t, double)>;

/// The numbers as a table, which can be typed into if there is an editor.
QAbstractItemModel* makeNumbersModel(QObject* parent, std::shared_ptr<const ConstantView> numbers, bool dequantized,
                                     NumberEditor edit);

} // namespace graft
