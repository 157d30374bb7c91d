#include "core/formats/onnx/format.h"

#include "core/formats/onnx/file/extras.h"
#include "core/formats/tflite/format.h"

namespace graft::onnx {

const Format& format()
{
    static const Format onnx{.title = "ONNX",
                             .noun = "an ONNX model",
                             .fileTypes = {{"ONNX model", {".onnx"}}},
                             .dialect = &dialect(1),
                             .backend = "ONNX Runtime",
                             .read = read,
                             .write = write,
                             .conversion = Conversion{&tflite::format(), toTflite},
                             .attachments = [](const Model& model) {
                                 const auto* extra = dynamic_cast<const ModelExtra*>(model.native.get());
                                 return extra ? extra->properties() : std::vector<Attachment>();
                             }};
    return onnx;
}

} // namespace graft::onnx
