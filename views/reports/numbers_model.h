#pragma once

#include "core/inspect/constant_view.h"

#include <memory>

class QAbstractItemModel;
class QObject;

namespace graft {

/// The numbers as a table.
QAbstractItemModel* makeNumbersModel(QObject* parent, std::shared_ptr<const ConstantView> numbers, bool dequantized);

} // namespace graft
