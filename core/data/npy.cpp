#include "core/data/npy.h"

#include "core/graph/error.h"
#include "core/graph/permutation.h"

#include <fmt/format.h>

#include <charconv>
#include <map>

namespace graft {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t largestHeader = 1 << 16;
/// NumPy allows no more.
constexpr std::size_t mostAxes = 64;
constexpr std::size_t largestPiece = std::size_t{1} << 30;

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
    if (shape.size() > mostAxes)
        fail("it has over {} axes", mostAxes);
    return shape;
}

Buffer exactly(const ByteStream& stream, std::size_t count)
{
    if (count > largestPiece)
        fail("over {} GiB of it would be needed at once: one sample is so large, or it is in column-major order",
             largestPiece >> 30);
    Buffer bytes = stream.next(count);
    if (bytes.size() < count)
        fail("it is cut off");
    return bytes;
}

Buffer inRowOrder(const Buffer& columns, const TensorType& type)
{
    Ints backwards = identityPermutation(type.rank());
    std::ranges::reverse(backwards);
    return permuted(columns, permuted(type.shape, backwards), static_cast<std::size_t>(bitWidth(type.dtype) / 8),
                    backwards);
}

} // namespace

ArrayStream openNpy(const ByteStream& file)
{
    const Buffer opening = file.next(magic.size() + 2);
    if (!opening.text().starts_with(magic) || opening.size() < magic.size() + 2)
        fail("this is not a .npy or .npz file");
    const bool isFirstVersion = opening.load<std::uint8_t>(magic.size()) == 1;
    const Buffer length = exactly(file, isFirstVersion ? 2 : 4);
    const std::size_t headerSize = isFirstVersion ? length.load<std::uint16_t>(0) : length.load<std::uint32_t>(0);
    if (headerSize > largestHeader)
        fail("its header is damaged");
    const Buffer header = exactly(file, headerSize);
    const TensorType type{dtypeOf(valueOf(header.text(), "descr")), shapeOf(valueOf(header.text(), "shape"))};
    const auto bytes = static_cast<std::size_t>(type.byteCount().value_or(-1));
    if (bytes > file.size - std::min(file.size, opening.size() + length.size() + headerSize))
        fail("it is cut off: {} does not fit in it", typeText(type));
    if (!valueOf(header.text(), "fortran_order").starts_with("True") || bytes == 0)
        return {type, [file](std::size_t count) { return exactly(file, count); }};
    return {type, [file, type, bytes, rows = std::make_shared<ByteStream>()](std::size_t count) {
                if (!rows->next)
                    *rows = streamOf(inRowOrder(exactly(file, bytes), type));
                return exactly(*rows, count);
            }};
}

Tensor readNpy(const Buffer& file)
{
    const auto [type, next] = openNpy(streamOf(file));
    return {type.dtype, type.shape, next(static_cast<std::size_t>(type.byteCount().value()))};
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
