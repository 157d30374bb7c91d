#include "core/io/model_file.h"

#include "core/graph/error.h"
#include "core/io/file.h"
#include "core/tflite/reader.h"
#include "core/tflite/writer.h"

#include <array>

namespace graft {
namespace {

using namespace std::string_view_literals;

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
    ForeignFormat{"pk\3\4"sv, "this is a ZIP archive, such as a .task, .keras or PyTorch file. If it holds a .tflite "
                              "model, unpack that first"},
    ForeignFormat{"\x1f\x8b", "this is a gzip archive. Unpack it first"},
    ForeignFormat{"\x89hdf", "this is an HDF5 file, such as a Keras model. Convert it to .tflite first"},
    ForeignFormat{"gguf", "this is a GGUF file. Graft opens .tflite models"},
    ForeignFormat{"\x89png", "this is a picture, not a model"},
    ForeignFormat{"\xff\xd8\xff", "this is a picture, not a model"},
};

std::string lowerCase(std::string_view text)
{
    std::string lower(text);
    for (char& c : lower)
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return lower;
}

std::string_view explainForeign(const Buffer& file)
{
    if (file.empty())
        return "the file is empty";
    std::string_view text = file.text().substr(0, 256);
    if (text.starts_with("\xef\xbb\xbf"))
        text.remove_prefix(3);
    const std::string start = lowerCase(text.substr(std::min(text.size(), text.find_first_not_of(" \t\r\n"))));
    for (const ForeignFormat& format : foreignFormats) {
        if (start.starts_with(format.start))
            return format.explanation;
    }
    return file.size() < 8 ? "the file is cut off: it is too short to be a model"
                           : "this is not a .tflite model: it lacks the TFL3 identifier";
}

} // namespace

Model loadModel(const std::filesystem::path& path)
{
    try {
        const Buffer file = readFile(path);
        if (!tflite::hasIdentifier(file))
            fail("{}", explainForeign(file));
        return tflite::read(file);
    } catch (const Error& error) {
        fail("Cannot open {}: {}.", path.string(), error.what());
    }
}

void checkModelExtension(const std::filesystem::path& path)
{
    if (const std::string extension = extensionOf(path); extension != ".tflite" && extension != ".lite")
        fail("Cannot write {}: the name of a model must end in .tflite.", path.string());
}

SavedModel saveModel(const Model& model, const std::filesystem::path& path, const std::stop_token& stop)
{
    checkModelExtension(path);
    try {
        tflite::Written written = tflite::write(model);
        writeFile(path, written.pieces, stop);
        SavedModel saved{.warnings = std::move(written.warnings)};
        for (const Buffer& piece : written.pieces)
            saved.fileBytes += std::ssize(piece);
        return saved;
    } catch (const Error& error) {
        fail("Cannot write {}: {}.", path.string(), error.what());
    }
}

std::string extensionOf(const std::filesystem::path& path)
{
    return lowerCase(path.extension().string());
}

} // namespace graft
