#include "core/formats/tflite/format.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/file/metadata.h"
#include "core/formats/tflite/micro/c_source.h"
#include "core/graph/limits.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/file.h"
#include "core/io/zip.h"

namespace graft::tflite {
namespace {

std::vector<Attachment> attachmentsOf(const Model& model)
{
    const auto* extra = dynamic_cast<const ModelExtra*>(model.native.get());
    if (!extra)
        return {};
    std::vector<Attachment> attachments;
    for (const auto& [name, data] : extra->metadata) {
        const auto decoded = name == metadataName ? decodeMetadata(data) : std::nullopt;
        attachments.push_back({name, data, false, decoded ? decoded->text() : ""});
    }
    if (extra->trailer.packedFiles().empty())
        return attachments;
    if (extra->trailer.unpackedSize() >= limits::unpackedBytes)
        fail("its packed files would unpack to over Graft's limit of {}", byteText(limits::unpackedBytes));
    const ZipArchive archive(extra->trailer.movedTo(0));
    for (const std::string& name : std::set(archive.names().begin(), archive.names().end())) {
        const ByteStream file = archive.open(name);
        attachments.push_back({name, file.next(file.size), true});
    }
    return attachments;
}

/// A model may name files of weights, relative to its own folder. Graft never opens those.
const ModelExtra* extraWithWeightFiles(const Model& model)
{
    const auto* extra = dynamic_cast<const ModelExtra*>(model.native.get());
    return extra && !extra->externalBufferGroups.empty() ? extra : nullptr;
}

Model withWeightsIn(Model model, const std::filesystem::path& folder)
{
    if (const auto* extra = extraWithWeightFiles(model)) {
        auto located = std::make_shared<ModelExtra>(*extra);
        located->weightFolder = absolute(folder / ".");
        model.native = std::move(located);
    }
    return model;
}

void requireWeightsIn(const Model& model, const std::filesystem::path& folder)
{
    const auto* extra = extraWithWeightFiles(model);
    std::error_code error;
    if (!extra || equivalent(extra->weightFolder, folder / ".", error))
        return;
    std::vector<std::string> missing;
    for (const Attributes& group : extra->externalBufferGroups) {
        const std::string name = group.text("name");
        const std::filesystem::path own = extra->weightFolder / name;
        // A file of that name may well be another model's.
        if (!name.empty() && (!is_regular_file(folder / name, error) ||
                              (exists(own, error) && file_size(own, error) != file_size(folder / name, error))))
            missing.push_back(name);
    }
    if (!missing.empty())
        fail("it would not load there without its weights. Copy '{}' into that folder first",
             fmt::join(missing, "', '"));
}

const FileType& cSource()
{
    static const FileType type{"C++ array for Micro", {".cc", ".cpp"}};
    return type;
}

std::optional<Model> readAnyForm(const Buffer& file, const std::filesystem::path& path)
{
    // Looking through a large file of another format would only take time.
    const bool mayBeSource = !hasIdentifier(file) && file.text().substr(0, 4096).find('\0') == std::string_view::npos &&
                             !extensionOf(path).starts_with(".pb") && extensionOf(path) != ".onnx";
    const Buffer bytes = (mayBeSource ? micro::modelInCSource(file.text()) : std::nullopt).value_or(file);
    return hasIdentifier(bytes) ? std::optional(withWeightsIn(read(bytes), path.parent_path())) : std::nullopt;
}

Written writeAnyForm(const Model& model, const std::filesystem::path& path)
{
    requireWeightsIn(model, path.parent_path());
    return contains(cSource().extensions, extensionOf(path)) ? micro::asCSource(model, write(model), path)
                                                             : write(model);
}

} // namespace

const Format& format()
{
    static const Format tflite{.title = "TFLite",
                               .noun = "a .tflite model",
                               .fileTypes = {{"LiteRT model", {".tflite", ".lite"}}, cSource()},
                               .dialect = &dialect(),
                               .backend = "LiteRT",
                               .read = readAnyForm,
                               .write = writeAnyForm,
                               .hasMagic = hasIdentifier,
                               .offersQuantizing = true,
                               .offersTargets = true,
                               .attachments = attachmentsOf,
                               .inputMetadata = metadataOfInput,
                               .withMetadata = withMetadata};
    return tflite;
}

} // namespace graft::tflite
