#include "core/runtime/npy.h"

#include "core/graph/error.h"
#include "core/graph/permutation.h"

#include <zip.h>

#include <charconv>

namespace graft {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::uint64_t largestUnpacked = std::uint64_t{8} << 30;

/// The text after a key of the header, which is a Python dictionary.
std::string_view valueOf(std::string_view header, std::string_view key)
{
    const std::size_t colon = header.find(':', header.find(key));
    const std::size_t start = colon == header.npos ? colon : header.find_first_not_of(' ', colon + 1);
    if (start == header.npos)
        fail("its header has no '{}'", key);
    return header.substr(start);
}

DType dtypeOf(std::string_view text)
{
    using enum DType;
    static const std::map<std::string_view, DType> codes{
        {"f2", Float16}, {"f4", Float32}, {"f8", Float64},  {"i1", Int8},   {"i2", Int16},
        {"i4", Int32},   {"i8", Int64},   {"u1", UInt8},    {"u2", UInt16}, {"u4", UInt32},
        {"u8", UInt64},  {"b1", Bool},    {"c8", Complex64}};
    const std::string_view code = text.substr(1, text.find(text.front(), 1) - 1);
    const auto found = code.empty() ? codes.end() : codes.find(code.substr(1));
    if (found == codes.end())
        fail("it holds objects, records or text, not numbers");
    if (code.front() == '>')
        fail("its numbers are big-endian; save it again with astype('<{}')", code.substr(1));
    return found->second;
}

Shape shapeOf(std::string_view text)
{
    Shape shape;
    text = text.substr(0, text.find(')'));
    for (std::size_t at = text.find_first_not_of("(, L"); at != text.npos; at = text.find_first_not_of("(, L", at)) {
        const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
        if (error != std::errc() || shape.back() < 0)
            fail("its header has a damaged shape");
        at = static_cast<std::size_t>(end - text.data());
    }
    return shape;
}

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
            fail("it is damaged");
        bytes.resize(done + static_cast<std::size_t>(count));
    }
    return Buffer::of(std::move(bytes));
}

} // namespace

Tensor readNpy(const Buffer& file)
{
    if (!file.text().starts_with(magic) || file.size() < 12)
        fail("this is not a .npy or .npz file");
    const bool isFirstVersion = file.load<std::uint8_t>(6) == 1;
    const std::size_t headerStart = isFirstVersion ? 10 : 12;
    const std::size_t headerSize = isFirstVersion ? file.load<std::uint16_t>(8) : file.load<std::uint32_t>(8);
    if (headerSize > file.size() - headerStart)
        fail("it is cut off");
    const std::string_view header = file.text().substr(headerStart, headerSize);
    Tensor tensor{dtypeOf(valueOf(header, "descr")), shapeOf(valueOf(header, "shape"))};
    const std::size_t start = headerStart + headerSize;
    const auto bytes = static_cast<std::size_t>(tensor.type().byteCount().value_or(-1));
    if (bytes > file.size() - start)
        fail("it is cut off: {} does not fit in it", typeText(tensor.type()));
    tensor.data = file.slice(start, bytes);
    if (valueOf(header, "fortran_order").starts_with("True")) {
        Ints backwards = identityPermutation(tensor.shape.size());
        std::ranges::reverse(backwards);
        tensor.data = permuted(tensor.data, permuted(tensor.shape, backwards),
                               static_cast<std::size_t>(bitWidth(tensor.dtype) / 8), backwards);
    }
    return tensor;
}

bool isNpz(const Buffer& file)
{
    return file.text().starts_with("PK");
}

std::map<std::string, Tensor> readNpz(const Buffer& file)
{
    zip_source_t* source = zip_source_buffer_create(file.data(), file.size(), 0, nullptr);
    const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open_from_source(source, ZIP_RDONLY, nullptr),
                                                           zip_discard);
    if (!archive) {
        zip_source_free(source);
        fail("the archive is cut off or damaged");
    }
    std::map<std::string, Tensor> arrays;
    std::uint64_t total = 0;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
        zip_stat_t entry{};
        if (zip_stat_index(archive.get(), static_cast<zip_uint64_t>(index), 0, &entry) != 0 ||
            !std::string_view(entry.name).ends_with(".npy"))
            continue;
        total += std::min(entry.size, largestUnpacked);
        if (total >= largestUnpacked)
            fail("it unpacks to over {} GiB; split it into a folder of files", largestUnpacked >> 30);
        const std::string name(entry.name, std::strlen(entry.name) - std::strlen(".npy"));
        try {
            arrays[name] = readNpy(unpack(archive.get(), entry));
        } catch (const Error& error) {
            fail("'{}' in it cannot be read: {}", name, error.what());
        }
    }
    return arrays;
}

} // namespace graft
