#pragma once

#include "core/formats/onnx/conversion/shaping.h"
#include "core/formats/onnx/ops/formulas.h"

namespace graft::onnx {

using tflite::Takes;

struct Translation;

/// One node on its way into the draft.
struct Source : Use {
    Draft& draft;
    NodeId id;
    const Translation& translation;
    /// For each input; `noValue` where it is absent.
    Tensors tensors;
    Diagnostics& warnings;

    /// Throws `Error` if it is absent or empty.
    ValueId tensor(std::size_t slot = 0) const;
    /// As int32, which is all that most kernels take for sizes and indices.
    ValueId indices(std::size_t slot) const { return draft.cast(tensor(slot), DType::Int32); }
    std::size_t rank(std::size_t slot = 0) const { return shape(slot).size(); }
    TensorType result(std::size_t slot = 0) const { return analysis.of(node.outputs.at(slot)).type(); }
    /// Throws `Error` if its rank is not known.
    Shape resultShape(std::size_t slot = 0) const;
};

struct Translation {
    /// Ops that are translated alike, separated by spaces.
    std::string_view names;
    Tensors (*translate)(const Source&);
    /// A TFLite op, or a formula of them, where the function serves several.
    std::string_view form;
    Takes takes = Takes::Floats;
    /// What the attributes that the formula names are if the node leaves them out.
    Attributes defaults;
};

std::vector<Translation> arithmeticTranslations();
std::vector<Translation> reductionTranslations();
std::vector<Translation> layerTranslations();
std::vector<Translation> movementTranslations();
std::vector<Translation> indexingTranslations();

Tensors translateAttention(const Source& source);
Tensors translateEinsum(const Source& source);
Tensors translateGridSample(const Source& source);
Tensors translateSpectrum(const Source& source);
Tensors translateSuppression(const Source& source);
Tensors translateRecurrent(const Source& source);
Tensors translateResize(const Source& source);
Tensors translateQuantize(const Source& source);
Tensors translateDequantize(const Source& source);
Tensors translateDynamicQuantize(const Source& source);
Tensors translateIntegerProduct(const Source& source);

} // namespace graft::onnx
