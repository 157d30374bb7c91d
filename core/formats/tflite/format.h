#pragma once

#include "core/io/format.h"

/// LiteRT models.
namespace graft::tflite {

const Format& format();
const Dialect& dialect();
bool hasIdentifier(const Buffer& file);

/// The model's weights point into `file`. Throws `Error` with the cause if it is damaged.
Model read(const Buffer& file);
/// Throws `Error` if the model has fields that are newer than the schema.
void checkWritable(const Model& model);

/// Throws `Error` rather than lose a part of the model.
Written write(const Model& model);

/// The same, laid out for a runtime on this machine: large weights are not copied, and keep their place within a page
/// of memory, so that another process can map them from the source. Also throws unless `checkRunnable` passes.
std::vector<Buffer> writeForRunning(const Model& model);

} // namespace graft::tflite
