#include "core/io/model_file.h"

#include "core/graph/error.h"
#include "core/graph/names.h"
#include "core/graph/print.h"
#include "core/io/bundle.h"
#include "core/io/file.h"
#include "core/io/format.h"
#include "core/io/mapped_file.h"
#include "core/io/text.h"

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
    ForeignFormat{"gguf", "this is a GGUF file, which Graft does not open"},
    ForeignFormat{"\x89png", "this is a picture, not a model"},
    ForeignFormat{"\xff\xd8\xff", "this is a picture, not a model"},
};

constexpr std::string_view freezeIt = "not a frozen graph. Freeze it with TensorFlow's convert_variables_to_constants, "
                                      "or convert it to .tflite, and open the result";

/// Names the files that people mistake for models.
void refuseForeign(const std::filesystem::path& path, const Buffer& file)
{
    // The weights of a checkpoint have no mark of their own, and its index has one at its end.
    if (file.text().ends_with("\x57\xfb\x80\x8b\x24\x75\x47\xdb") || extensionOf(path).starts_with(".data-0"))
        fail("this is a part of a checkpoint, {}", freezeIt);
    const Buffer head = withoutByteOrderMark(file.slice(0, std::min<std::size_t>(file.size(), 512)));
    if (head.empty())
        fail("the file is empty");
    for (const ForeignFormat& format : foreignFormats) {
        if (lowerCase(trimmed(head.text())).starts_with(format.start))
            fail("{}", format.explanation);
    }
}

Model readModel(const std::filesystem::path& path, const Buffer& file)
{
    std::vector<std::string_view> nouns;
    try {
        for (const Format* format : formats()) {
            if (auto model = format->read(file, path))
                return std::move(*model);
            nouns.push_back(format->noun);
        }
        if (file.size() < 8)
            fail("the file is cut off: it is too short to be a model");
        fail("this is not {}", alternativesText(nouns));
    } catch (const Error&) {
        refuseForeign(path, file);
        throw;
    }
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
                                 fail("this folder is a SavedModel, {}", freezeIt);
                             return readThroughBundles(path);
                         }));
}

ModelFile openModelFile(const std::filesystem::path& path, const Buffer& bytes)
{
    return {path, bytes, withFile("open", path, [&] { return readModel(path, bytes); })};
}

bool isSourceChanged(const Model& model)
{
    return hasChangedOnDisk(model.source);
}

SavedModel saveModel(const Model& model, const std::filesystem::path& path, const std::stop_token& stop)
{
    auto staged = stageModel(model, path, stop);
    std::ranges::for_each(staged.second, &PendingFile::commit);
    return std::move(staged.first);
}

std::pair<SavedModel, std::vector<PendingFile>> stageModel(const Model& model, const std::filesystem::path& path,
                                                           const std::stop_token& stop)
{
    if (needsConversion(model, path))
        failFully("Cannot write {}: the graph has not been converted to {}.", path.string(), formatFor(path).title);
    return withFile("write", path, [&] {
        Written written = formatOf(model).write(model, path);
        if (isSourceChanged(model))
            fail("the file that its weights come from has changed since it was opened. Open it again");
        SavedModel saved{.warnings = std::move(written.warnings)};
        for (const Buffer& piece : written.pieces)
            saved.fileBytes += std::ssize(piece);
        std::vector files{PendingFile(path, written.pieces, stop)};
        for (const auto& [companion, pieces] : written.companions)
            files.emplace_back(companion, pieces, stop);
        return std::pair(std::move(saved), std::move(files));
    });
}

} // namespace graft
