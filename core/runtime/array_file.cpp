#include "core/runtime/array_file.h"

#include "core/graph/error.h"
#include "core/io/mapped_file.h"

#include <QFile>
#include <sys/mman.h>
#include <zip.h>

namespace graft {
namespace {

constexpr std::string_view arrayExtension = ".npy";

/// A size in a header is only a claim, so memory grows with what really comes out.
Buffer readUpTo(std::size_t count, const std::function<std::size_t(std::span<std::uint8_t>)>& fill)
{
    constexpr std::size_t chunk = std::size_t{1} << 24;
    std::vector<std::uint8_t> bytes;
    for (std::size_t filled = 1; filled > 0 && bytes.size() < count;) {
        const std::size_t done = bytes.size();
        bytes.resize(done + std::min(chunk, count - done));
        filled = fill(std::span(bytes).subspan(done));
        bytes.resize(done + filled);
    }
    return Buffer::of(std::move(bytes));
}

std::shared_ptr<QFile> openedFile(const std::filesystem::path& path)
{
    auto file = std::make_shared<QFile>(path);
    if (!file->open(QIODevice::ReadOnly | QIODevice::Unbuffered))
        fail("{}", file->errorString().toStdString());
    return file;
}

/// Saves a copy of each piece. Its pages are given back once it is done with.
ByteStream bytesOfMapping(const Buffer& mapping)
{
    // The system maps the neighbours of a page along with it, up to a huge page.
    constexpr std::size_t mappedAtOnce = 2 << 20;
    return {mapping.size(), [mapping, done = std::make_shared<std::size_t>()](std::size_t count) {
                if (hasChangedOnDisk(mapping))
                    fail("it changed while it was read");
                const Buffer piece = mapping.slice(*done, std::min(count, mapping.size() - *done));
                const std::size_t before = *done % mappedAtOnce;
                const Buffer pages = mapping.slice(*done - before, before + piece.size());
                *done += piece.size();
                const auto giveBack = [pages](const void* /*start*/) {
                    madvise(const_cast<std::uint8_t*>(pages.data()), pages.size(), MADV_DONTNEED);
                };
                return Buffer(std::shared_ptr<const void>(piece.data(), giveBack), piece.bytes());
            }};
}

ByteStream bytesOfFile(const std::filesystem::path& path)
{
    constexpr qint64 smallestMapped = 1 << 20;
    const auto file = openedFile(path);
    if (const auto mapping = file->size() >= smallestMapped ? mapFile(file->handle()) : std::nullopt)
        return bytesOfMapping(*mapping);
    const auto fill = [file](std::span<std::uint8_t> room) {
        const qint64 filled = file->read(reinterpret_cast<char*>(room.data()), std::ssize(room));
        if (filled < 0)
            fail("{}", file->errorString().toStdString());
        return static_cast<std::size_t>(filled);
    };
    return {static_cast<std::size_t>(file->size()), [fill](std::size_t count) { return readUpTo(count, fill); }};
}

ByteStream bytesOfMember(const std::shared_ptr<zip_t>& archive, const std::string& name)
{
    zip_stat_t entry{};
    zip_file_t* opened = zip_stat(archive.get(), name.c_str(), 0, &entry) == 0
                             ? zip_fopen_index(archive.get(), entry.index, 0)
                             : nullptr;
    if (!opened)
        fail("it is damaged or encrypted");
    const std::shared_ptr<zip_file_t> member(opened, [archive](zip_file_t* file) { zip_fclose(file); });
    const auto left = std::make_shared<std::size_t>(entry.size);
    const auto fill = [member, left, name](std::span<std::uint8_t> room) {
        const zip_int64_t filled = zip_fread(member.get(), room.data(), std::min(room.size(), *left));
        *left -= static_cast<std::size_t>(std::max<zip_int64_t>(filled, 0));
        // The checksum is compared by the read that finds the end.
        if (std::uint8_t beyond = 0; filled < 0 || (*left == 0 && zip_fread(member.get(), &beyond, 1) != 0))
            fail("'{}' in it is damaged", name);
        return static_cast<std::size_t>(filled);
    };
    return {entry.size, [fill](std::size_t count) { return readUpTo(count, fill); }};
}

} // namespace

ArrayFile::ArrayFile(std::filesystem::path path) : m_path(std::move(path))
{
    if (openedFile(m_path)->read(2) != "PK") {
        m_names.emplace_back();
        return;
    }
    zip_t* opened = zip_open(m_path.c_str(), ZIP_RDONLY, nullptr);
    if (!opened)
        fail("the archive is cut off or damaged");
    m_archive = {opened, zip_discard};
    for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index) {
        const char* stored = zip_get_name(opened, static_cast<zip_uint64_t>(index), 0);
        if (const std::string_view name = stored ? stored : ""; name.ends_with(arrayExtension))
            m_names.emplace_back(name.substr(0, name.size() - arrayExtension.size()));
    }
}

ArrayStream ArrayFile::open(const std::string& name) const
{
    if (!isArchive())
        return openNpy(bytesOfFile(m_path));
    try {
        return openNpy(bytesOfMember(m_archive, name + std::string(arrayExtension)));
    } catch (const Error& error) {
        fail("'{}' in it cannot be read: {}", name, error.what());
    }
}

} // namespace graft
