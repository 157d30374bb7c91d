#pragma once

#include "core/formats/onnx/conversion/source.h"
#include "core/notation/expression.h"

#include <map>

namespace graft::onnx {

/// Writes formulas of TFLite ops in Graft's notation. In them, `a`, `b`, `c`… are the node's inputs, and other names
/// are its attributes. Numbers have the type of `a`. A part that occurs twice is written once.
class Spelling {
public:
    explicit Spelling(const Source& source) : m_source(source) {}

    /// Reductions in the formulas go over these axes.
    Spelling& over(Ints axes, bool keepsThem = true);
    Spelling& with(const std::string& name, ValueId tensor);
    ValueId operator()(std::string_view formula);

private:
    ValueId written(const notation::Expression& part);
    ValueId opOf(const notation::Expression& part);
    double attribute(const std::string& name) const;

    const Source& m_source;
    Ints m_axes;
    bool m_keepsAxes = true;
    std::map<std::string, ValueId> m_written;
};

/// The translation for an op that is just its `form`.
Tensors spelled(const Source& source);

} // namespace graft::onnx
