#include "core/formats/onnx/file/wire.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>
#include <bit>
#include <utility>

namespace graft::onnx {
namespace {

using google::protobuf::io::CodedInputStream;

enum WireType : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

void requireSound(bool isSound)
{
    if (!isSound)
        fail("it begins like an ONNX model, but it is cut off or damaged");
}

} // namespace

void Field::appendTo(Ints& numbers) const
{
    if (!isDelimited)
        return numbers.push_back(integer());
    CodedInputStream input(payload.data(), static_cast<int>(payload.size()));
    for (std::uint64_t value = 0; !input.ExpectAtEnd(); numbers.push_back(static_cast<std::int64_t>(value)))
        requireSound(input.ReadVarint64(&value));
}

std::string_view Field::fixedBytes(std::size_t width) const
{
    requireSound(isDelimited ? payload.size() % width == 0 : whole.size() > width);
    return isDelimited ? payload.text() : whole.substr(whole.size() - width);
}

void forEachField(const Buffer& message, const std::function<void(const Field&)>& visit)
{
    CodedInputStream input(message.data(), static_cast<int>(message.size()));
    const auto position = [&] { return static_cast<std::size_t>(input.CurrentPosition()); };
    while (position() < message.size()) {
        const std::size_t start = position();
        const std::uint32_t tag = input.ReadTag();
        Field field{.number = static_cast<int>(tag >> 3U), .isDelimited = (tag & 7U) == Delimited};
        std::uint32_t narrow = 0;
        if ((tag & 7U) == Fixed32) {
            requireSound(input.ReadLittleEndian32(&narrow));
            field.scalar = narrow;
        } else {
            requireSound((tag & 7U) == Fixed64 ? input.ReadLittleEndian64(&field.scalar)
                                               : (tag & 7U) <= Delimited && input.ReadVarint64(&field.scalar));
        }
        requireSound(field.number > 0 && (!field.isDelimited || field.scalar <= message.size() - position()));
        if (field.isDelimited) {
            field.payload = message.slice(position(), std::exchange(field.scalar, 0));
            input.Skip(static_cast<int>(field.payload.size()));
        }
        field.whole = message.text().substr(start, position() - start);
        visit(field);
    }
}

Field fieldOf(const Buffer& message, int number)
{
    Field found;
    forEachField(message, [&](const Field& field) {
        if (field.number == number)
            found = field;
    });
    return found;
}

void MessageWriter::addVarint(std::uint64_t value)
{
    std::array<std::uint8_t, 10> bytes{};
    m_text.append(bytes.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, bytes.data()));
}

void MessageWriter::addHeader(int number, std::size_t size)
{
    addVarint(static_cast<std::uint64_t>(number) << 3U | Delimited);
    addVarint(size);
}

void MessageWriter::addPiece(const Buffer& bytes)
{
    constexpr std::size_t largestCopy = 1 << 16;
    if (bytes.size() <= largestCopy) {
        m_text += bytes.text();
        return;
    }
    m_before = size() + bytes.size();
    m_pieces.push_back(Buffer::ofText(std::exchange(m_text, {})));
    m_pieces.push_back(bytes);
}

void MessageWriter::addInteger(int number, std::int64_t value)
{
    addVarint(static_cast<std::uint64_t>(number) << 3U | Varint);
    addVarint(static_cast<std::uint64_t>(value));
}

void MessageWriter::addFloat(int number, float value)
{
    addVarint(static_cast<std::uint64_t>(number) << 3U | Fixed32);
    const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
    m_text.append(bytes.data(), bytes.size());
}

void MessageWriter::addText(int number, std::string_view text)
{
    addHeader(number, text.size());
    m_text += text;
}

void MessageWriter::addBytes(int number, const Buffer& bytes)
{
    addHeader(number, bytes.size());
    addPiece(bytes);
}

void MessageWriter::addMessage(int number, const MessageWriter& message)
{
    addHeader(number, message.size());
    for (const Buffer& piece : message.m_pieces)
        addPiece(piece);
    m_text += message.m_text;
}

void MessageWriter::copy(const Field& field)
{
    if (field.isDelimited)
        addBytes(field.number, field.payload);
    else
        m_text += field.whole;
}

void MessageWriter::copyExcept(const Buffer& message, std::initializer_list<int> numbers)
{
    forEachField(message, [&](const Field& field) {
        if (!contains(numbers, field.number))
            copy(field);
    });
}

std::vector<Buffer> MessageWriter::pieces() &&
{
    m_pieces.push_back(Buffer::ofText(m_text));
    return std::move(m_pieces);
}

} // namespace graft::onnx
