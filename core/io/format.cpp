#include "core/formats/graphdef/format.h"
#include "core/formats/onnx/format.h"
#include "core/formats/tflite/format.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/file.h"

namespace graft {

const std::vector<const Format*>& formats()
{
    // In the order in which they try to read a file, so those with a magic number come first.
    static const std::vector<const Format*> registry{&tflite::format(), &onnx::format(), &graphdef::format()};
    return registry;
}

const Format& formatOf(const Model& model)
{
    return **std::ranges::find(formats(), model.graph(0).dialect().formatName(),
                               [](const Format* format) { return format->dialect->formatName(); });
}

const Format& formatFor(const std::filesystem::path& path)
{
    std::vector<std::string_view> usual;
    for (const Format* format : formats()) {
        for (const FileType& type : format->fileTypes) {
            if (contains(type.extensions, extensionOf(path)))
                return *format;
            usual.push_back(type.extensions.front());
        }
    }
    failFully("Cannot write {}: the name of a model must end in {}.", path.string(), alternativesText(usual));
}

bool needsConversion(const Model& model, const std::filesystem::path& path)
{
    const Format& own = formatOf(model);
    const Format& wanted = formatFor(path);
    if (&wanted != &own && (!own.conversion || own.conversion->target != &wanted))
        failFully("Cannot write {}: {} cannot become {}, so its name must end in {}.", path.string(), own.noun,
                  wanted.noun, own.fileTypes.front().extensions.front());
    return &wanted != &own;
}

} // namespace graft
