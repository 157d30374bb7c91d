#include "core/io/model_file.h"

#include "core/graph/error.h"
#include "core/graph/names.h"
#include "core/graph/print.h"
#include "core/graphdef/dialect.h"
#include "core/graphdef/reader.h"
#include "core/graphdef/writer.h"
#include "core/io/bundle.h"
#include "core/io/external_weights.h"
#include "core/io/file.h"
#include "core/io/mapped_file.h"
#include "core/io/text.h"
#include "core/tflite/extras.h"
#include "core/tflite/reader.h"
#include "core/tflite/writer.h"

#include <array>

namespace graft {
namespace {

struct ForeignFormat {
    std::string_view start;
    std::string_view explanation;
};

constexpr std::string_view webPage = "this is a web page, not a model. Download the file itself, not the page about it";
constexpr std::array foreignFormats{
    ForeignFormat{"version https://git-lfs",
                  "this is a Git LFS pointer, not the model itself. Run 'git lfs pull' in its repository"},
    ForeignFormat{"<!doctype", webPage},
    ForeignFormat{"<html", webPage},
    ForeignFormat{"\x1f\x8b", "this is a gzip archive. Unpack it first"},
    ForeignFormat{"\x89hdf", "this is an HDF5 file, such as a Keras model. Convert it to .tflite first"},
    ForeignFormat{"gguf", "this is a GGUF file. Graft opens .tflite models and frozen TensorFlow graphs"},
    ForeignFormat{"\x89png", "this is a picture, not a model"},
    ForeignFormat{"\xff\xd8\xff", "this is a picture, not a model"},
};

void refuseForeign(const Buffer& file)
{
    if (file.empty())
        fail("the file is empty");
    const std::string_view text = file.text().substr(0, 256);
    const std::string start = lowerCase(text.substr(std::min(text.size(), text.find_first_not_of(" \t\r\n"))));
    for (const ForeignFormat& format : foreignFormats) {
        if (start.starts_with(format.start))
            fail("{}", format.explanation);
    }
}

/// The weights of a checkpoint have no mark of their own, and its index has one at its end.
bool isCheckpoint(const std::filesystem::path& path, const Buffer& file)
{
    return file.text().ends_with("\x57\xfb\x80\x8b\x24\x75\x47\xdb") || extensionOf(path).starts_with(".data-0");
}

Model readModel(const std::filesystem::path& path, const Buffer& file)
{
    if (tflite::hasIdentifier(file))
        return withWeightsIn(tflite::read(file), path.parent_path());
    if (isCheckpoint(path, file))
        fail("this is a part of a checkpoint, not a frozen graph. {}", graphdef::howToFreeze);
    const Buffer bytes = withoutByteOrderMark(file);
    // A graph starts with a line break, and the length of its first node may look like any letter.
    if (!bytes.text().starts_with('\n'))
        refuseForeign(bytes);
    if (auto graph = graphdef::read(bytes))
        return std::move(*graph);
    refuseForeign(bytes);
    fail("{}", file.size() < 8 ? "the file is cut off: it is too short to be a model"
                               : "this is not a .tflite model or a frozen TensorFlow graph");
}

} // namespace

Model loadModel(const std::filesystem::path& path)
{
    return openModelFile(path).model;
}

ModelFile openModelFile(const std::filesystem::path& path)
{
    return openModelFile(path, withFile("open", path, [&] {
                             std::error_code ignored;
                             if (exists(path / "saved_model.pb", ignored) ||
                                 exists(path / "saved_model.pbtxt", ignored))
                                 fail("this folder is a SavedModel, not a frozen graph. {}", graphdef::howToFreeze);
                             return readThroughBundles(path);
                         }));
}

ModelFile openModelFile(const std::filesystem::path& path, const Buffer& bytes)
{
    return {path, bytes, withFile("open", path, [&] { return readModel(path, bytes); })};
}

bool isSourceChanged(const Model& model)
{
    const auto* extra = dynamic_cast<const tflite::ModelExtra*>(model.native.get());
    return extra && hasChangedOnDisk(extra->file);
}

FileFormat formatFor(const std::filesystem::path& path)
{
    const std::string extension = extensionOf(path);
    if (extension == ".pb" || extension == ".pbtxt")
        return extension == ".pb" ? FileFormat::GraphDef : FileFormat::GraphDefText;
    if (extension != ".tflite" && extension != ".lite")
        failFully("Cannot write {}: the name of a model must end in .tflite, .pb or .pbtxt.", path.string());
    return FileFormat::Tflite;
}

bool needsConversion(const Model& model, const std::filesystem::path& path)
{
    const bool isFrozen = graphdef::isGraphDef(model.graph(0));
    if (!isFrozen && formatFor(path) != FileFormat::Tflite)
        failFully("Cannot write {}: a .tflite model cannot become a frozen graph, so its name must end in .tflite.",
                  path.string());
    return isFrozen && formatFor(path) == FileFormat::Tflite;
}

SavedModel saveModel(const Model& model, const std::filesystem::path& path, const std::stop_token& stop)
{
    auto staged = stageModel(model, path, stop);
    staged.second.commit();
    return std::move(staged.first);
}

std::pair<SavedModel, PendingFile> stageModel(const Model& model, const std::filesystem::path& path,
                                              const std::stop_token& stop)
{
    if (needsConversion(model, path))
        failFully("Cannot write {}: the graph has not been converted to TFLite.", path.string());
    const FileFormat format = formatFor(path);
    return withFile("write", path, [&] {
        requireWeightsIn(model, path.parent_path());
        const auto encoding = format == FileFormat::GraphDef ? graphdef::Encoding::Binary : graphdef::Encoding::Text;
        tflite::Written written =
            format == FileFormat::Tflite ? tflite::write(model) : tflite::Written{{graphdef::write(model, encoding)}};
        if (isSourceChanged(model))
            fail("the file that its weights come from has changed since it was opened. Open it again");
        SavedModel saved{.warnings = std::move(written.warnings)};
        for (const Buffer& piece : written.pieces)
            saved.fileBytes += std::ssize(piece);
        return std::pair(std::move(saved), PendingFile(path, written.pieces, stop));
    });
}

} // namespace graft
