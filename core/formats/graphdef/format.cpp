#include "core/formats/graphdef/format.h"

#include "core/formats/graphdef/conversion/conversion.h"
#include "core/formats/tflite/format.h"
#include "core/io/file.h"
#include "core/io/text.h"

namespace graft::graphdef {

const Format& format()
{
    static const Format frozen{
        .title = "GraphDef",
        .noun = "a frozen graph",
        .fileTypes = {{"Frozen graph", {".pb"}}, {"Frozen graph as text", {".pbtxt"}}},
        .dialect = &dialect(),
        .backend = "LiteRT",
        .read = [](const Buffer& file, const std::filesystem::path&) { return read(withoutByteOrderMark(file)); },
        .write =
            [](const Model& model, const std::filesystem::path& path) {
                return Written{{write(model, extensionOf(path) == ".pb" ? Encoding::Binary : Encoding::Text)}};
            },
        .conversion = Conversion{&tflite::format(), toTflite, withTensorFlowInfinities}};
    return frozen;
}

} // namespace graft::graphdef
