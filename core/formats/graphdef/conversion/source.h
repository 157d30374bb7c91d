#pragma once

#include "core/formats/graphdef/conversion/conversion.h"
#include "core/formats/tflite/conversion/draft.h"

namespace graft::graphdef {

using tflite::Draft;
using tflite::Takes;
using tflite::Tensors;

/// One node on its way into the draft.
struct Source {
    Draft& draft;
    const Node& node;
    std::vector<ValueId> inputs;
    /// The name of its TFLite op, where the translation serves several.
    std::string_view target;

    ValueId input(std::size_t slot) const;
    /// An input as int32, which is all that most kernels take for sizes and axes.
    ValueId indices(std::size_t slot) const { return draft.cast(input(slot), DType::Int32); }
    /// An input that holds one known integer.
    std::int64_t axis(std::size_t slot) const;
    /// Those of its attributes that TFLite has under the same names.
    Attributes copied(std::string_view names) const;
    DType dtype(std::string_view attribute, DType fallback) const;
};

struct Translation {
    /// TensorFlow's names, each followed by "=" and TFLite's where the function needs that.
    std::string_view names;
    Tensors (*translate)(const Source&);
    Takes takes = Takes::Floats;
};

/// Throws `Error` with the reason if the node has no TFLite form.
void translate(Draft& draft, const Node& node, const Draft::Lookup& lookup);
/// Null if there is none.
const Translation* translationOf(std::string_view op);

std::vector<Translation> arithmeticTranslations();
std::vector<Translation> layerTranslations();
std::vector<Translation> movementTranslations();
Tensors translateFakeQuant(const Source& source);
Tensors translateDetection(const Source& source);

/// Runs something that needs the channels last, between transposes if the node has them first.
ValueId inChannelsLast(const Source& source, ValueId image, const std::function<ValueId(ValueId)>& run);

} // namespace graft::graphdef
