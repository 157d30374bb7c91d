#include "core/io/bundle.h"

#include "core/graph/limits.h"
#include "core/graph/print.h"
#include "core/io/file.h"
#include "core/io/format.h"
#include "core/io/zip.h"

#include <fmt/ranges.h>
#include <map>

namespace graft {
namespace {

class BundleReader {
public:
    /// By their paths within the outermost bundle.
    std::map<std::string, Buffer> models;

    void read(const Buffer& bundle, const std::string& prefix, int depth)
    {
        constexpr int deepestBundle = 3;
        const ZipArchive archive(bundle);
        for (const std::string& name : archive.names()) {
            const Buffer start = archive.open(name).next(8);
            if (std::ranges::any_of(formats(), [&](const Format* format) { return format->hasMagic(start); }))
                models[prefix + name] = unpacked(archive.open(name));
            else if (depth < deepestBundle && ZipArchive::isArchive(start))
                read(unpacked(archive.open(name)), prefix + name + "/", depth + 1);
        }
    }

private:
    Buffer unpacked(const ByteStream& member)
    {
        if (member.size > m_bytesLeft)
            fail("its models come to over Graft's limit of {}. Unpack it first", byteText(limits::unpackedBytes));
        m_bytesLeft -= member.size;
        return member.next(member.size);
    }

    std::size_t m_bytesLeft = limits::unpackedBytes;
};

} // namespace

SeveralModels::SeveralModels(const std::filesystem::path& bundle, std::vector<std::string> names)
    : FullError(fmt::format("{} holds {} models: {}. Name one, such as {}.", bundle.string(), names.size(),
                            fmt::join(names, ", "), (bundle / names.front()).string())),
      m_names(std::make_shared<const std::vector<std::string>>(std::move(names)))
{
}

std::filesystem::path fileHolding(const std::filesystem::path& path)
{
    std::error_code ignored;
    for (std::filesystem::path outer = path; outer.has_relative_path(); outer = outer.parent_path()) {
        if (exists(outer, ignored))
            return is_regular_file(outer, ignored) ? outer : path;
    }
    return path;
}

Buffer readThroughBundles(const std::filesystem::path& path)
{
    const std::filesystem::path file = fileHolding(path);
    Buffer bytes = readFile(file);
    if (!ZipArchive::isArchive(bytes))
        return file == path ? bytes : readFile(path);
    BundleReader bundle;
    bundle.read(bytes, "", 0);
    if (bundle.models.empty())
        fail("this is a ZIP archive, such as a .keras or PyTorch file, with no .tflite model in it. Convert it first");
    std::vector<std::string> names;
    for (const auto& [name, model] : bundle.models) {
        if (file / name == path || (file == path && bundle.models.size() == 1))
            return model;
        names.push_back(name);
    }
    if (file == path)
        throw SeveralModels(file, std::move(names));
    fail("the bundle has no such model. It has {}", fmt::join(names, ", "));
}

} // namespace graft
