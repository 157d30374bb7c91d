#include "core/io/zip.h"

#include "core/graph/error.h"

#include <map>
#include <zip.h>

namespace graft {

ZipArchive::ZipArchive(const Buffer& bytes)
{
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    zip_t* opened = zip_open_from_source(source, ZIP_RDONLY, nullptr);
    if (!opened)
        zip_source_free(source);
    adopt(opened, bytes);
}

ZipArchive::ZipArchive(const std::filesystem::path& path)
{
    adopt(zip_open(path.c_str(), ZIP_RDONLY, nullptr), {});
}

bool ZipArchive::isArchive(const Buffer& bytes)
{
    // MediaPipe puts zeros in front, to align the first model.
    const std::string_view start = bytes.text().substr(0, 8);
    return start.substr(std::min(start.size(), start.find_first_not_of('\0'))).starts_with("PK\3\4");
}

void ZipArchive::adopt(zip* opened, const Buffer& bytes)
{
    if (!opened)
        fail("the ZIP archive is cut off or damaged");
    m_archive = {opened, [bytes](zip_t* archive) { zip_discard(archive); }};
    for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index) {
        if (const char* name = zip_get_name(opened, static_cast<zip_uint64_t>(index), 0))
            m_names.emplace_back(name);
    }
}

ByteStream ZipArchive::open(const std::string& name) const
{
    zip_stat_t entry{};
    zip_file_t* opened = zip_stat(m_archive.get(), name.c_str(), 0, &entry) == 0
                             ? zip_fopen_index(m_archive.get(), entry.index, 0)
                             : nullptr;
    if (!opened)
        fail("'{}' in it is damaged or encrypted", name);
    const std::shared_ptr<zip_file_t> member(opened, [archive = m_archive](zip_file_t* file) { zip_fclose(file); });
    const auto left = std::make_shared<std::size_t>(entry.size);
    return streamOf(entry.size, [member, left, name](std::span<std::uint8_t> room) {
        const zip_int64_t filled = zip_fread(member.get(), room.data(), std::min(room.size(), *left));
        *left -= static_cast<std::size_t>(std::max<zip_int64_t>(filled, 0));
        // The checksum is compared by the read that finds the end.
        if (std::uint8_t beyond = 0; filled < 0 || (*left == 0 && zip_fread(member.get(), &beyond, 1) != 0))
            fail("'{}' in it is damaged", name);
        return static_cast<std::size_t>(filled);
    });
}

Buffer zipOf(const std::map<std::string, std::vector<Buffer>>& files)
{
    const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> target(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open_from_source(target.get(), ZIP_TRUNCATE, nullptr),
                                                           zip_discard);
    if (!archive)
        fail("there is not enough memory for the archive");
    zip_source_keep(target.get());
    for (const auto& [name, pieces] : files) {
        std::vector<zip_buffer_fragment_t> fragments;
        for (const Buffer& piece : pieces) {
            // libzip only reads them.
            if (!piece.empty())
                fragments.push_back({const_cast<std::uint8_t*>(piece.data()), piece.size()});
        }
        zip_source_t* source = zip_source_buffer_fragment(archive.get(), fragments.data(), fragments.size(), 0);
        const zip_int64_t index = zip_file_add(archive.get(), name.c_str(), source, ZIP_FL_ENC_GUESS);
        if (index < 0) {
            zip_source_free(source);
            fail("'{}' cannot go into an archive: {}", name, zip_strerror(archive.get()));
        }
        zip_set_file_compression(archive.get(), static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
    }
    if (zip_close(archive.get()) != 0)
        fail("the archive cannot be made: {}", zip_strerror(archive.get()));
    std::ignore = archive.release();
    zip_stat_t written{};
    zip_source_stat(target.get(), &written);
    std::vector<std::uint8_t> bytes(written.size);
    if (zip_source_open(target.get()) != 0 ||
        zip_source_read(target.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
        fail("the archive cannot be made");
    return Buffer::of(std::move(bytes));
}

} // namespace graft
