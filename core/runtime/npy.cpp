#include "core/runtime/npy.h"

#include "core/graph/error.h"
#include "core/graph/permutation.h"
#include "core/io/zip.h"

#include <fmt/format.h>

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

const std::map<std::string_view, DType>& typeCodes()
{
    using enum DType;
    static const std::map<std::string_view, DType> codes{
        {"f2", Float16}, {"f4", Float32}, {"f8", Float64},  {"i1", Int8},   {"i2", Int16},
        {"i4", Int32},   {"i8", Int64},   {"u1", UInt8},    {"u2", UInt16}, {"u4", UInt32},
        {"u8", UInt64},  {"b1", Bool},    {"c8", Complex64}};
    return codes;
}

DType dtypeOf(std::string_view text)
{
    const auto& codes = typeCodes();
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
    constexpr std::string_view extension = ".npy";
    std::map<std::string, Tensor> arrays;
    for (const auto& [path, data] :
         unzip(file, largestUnpacked, [&](std::string_view name) { return name.ends_with(extension); })) {
        const std::string name = path.substr(0, path.size() - extension.size());
        try {
            arrays[name] = readNpy(data);
        } catch (const Error& error) {
            fail("'{}' in it cannot be read: {}", name, error.what());
        }
    }
    return arrays;
}

std::vector<Buffer> writeNpy(const Tensor& tensor)
{
    constexpr std::size_t alignment = 64;
    const auto code =
        std::ranges::find_if(typeCodes(), [&](const auto& entry) { return entry.second == tensor.dtype; });
    if (code == typeCodes().end())
        fail("NumPy has no type {}", nameOf(tensor.dtype));
    std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                     bitWidth(tensor.dtype) == 8 ? '|' : '<', code->first,
                                     fmt::join(tensor.shape, ", "), tensor.shape.size() == 1 ? "," : "");
    const std::size_t start = magic.size() + 4;
    header.resize((start + header.size()) / alignment * alignment + alignment - start - 1, ' ');
    header += '\n';
    const std::array<char, 4> versionAndSize{1, 0, static_cast<char>(header.size() % 256),
                                             static_cast<char>(header.size() / 256)};
    return {Buffer::ofText(std::string(magic) + std::string(versionAndSize.begin(), versionAndSize.end()) + header),
            tensor.data};
}

} // namespace graft
