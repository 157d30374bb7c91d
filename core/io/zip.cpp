#include "core/io/zip.h"

#include "core/graph/error.h"

#include <zip.h>

namespace graft {
namespace {

Buffer unpack(zip_t* archive, const zip_stat_t& entry)
{
    // The size in the directory is only a claim, so memory grows with what really comes out.
    constexpr std::size_t chunk = std::size_t{1} << 22;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive, entry.index, 0), zip_fclose);
    std::vector<std::uint8_t> bytes;
    for (zip_int64_t count = 1; count > 0;) {
        const std::size_t done = bytes.size();
        bytes.resize(done + std::min<std::size_t>(chunk, entry.size - std::min<std::size_t>(done, entry.size) + 1));
        count = file ? zip_fread(file.get(), &bytes[done], bytes.size() - done) : -1;
        if (count < 0 || done > entry.size)
            fail("'{}' in it cannot be read: it is damaged", entry.name);
        bytes.resize(done + static_cast<std::size_t>(count));
    }
    return Buffer::of(std::move(bytes));
}

} // namespace

std::map<std::string, Buffer> unzip(const Buffer& archive, std::uint64_t mostBytes,
                                    const std::function<bool(std::string_view)>& isWanted)
{
    zip_source_t* source = zip_source_buffer_create(archive.data(), archive.size(), 0, nullptr);
    const std::unique_ptr<zip_t, void (*)(zip_t*)> opened(zip_open_from_source(source, ZIP_RDONLY, nullptr),
                                                          zip_discard);
    if (!opened) {
        zip_source_free(source);
        fail("the archive is cut off or damaged");
    }
    std::map<std::string, Buffer> files;
    std::uint64_t total = 0;
    for (zip_int64_t index = 0; index < zip_get_num_entries(opened.get(), 0); ++index) {
        zip_stat_t entry{};
        if (zip_stat_index(opened.get(), static_cast<zip_uint64_t>(index), 0, &entry) != 0 || !isWanted(entry.name))
            continue;
        total += std::min(entry.size, mostBytes);
        if (total >= mostBytes)
            fail("it unpacks to over {} GiB; split it into a folder of files", mostBytes >> 30);
        files[entry.name] = unpack(opened.get(), entry);
    }
    return files;
}

} // namespace graft
