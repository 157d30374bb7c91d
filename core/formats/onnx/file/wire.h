#pragma once

#include "core/graph/buffer.h"
#include "core/graph/tensor_type.h"

#include <functional>
#include <initializer_list>

/// Protocol Buffers field by field. Generated classes would copy the weights out of the mapped file.
namespace graft::onnx {

struct Field {
    int number = 0;
    /// Of a varint, or the bits of a fixed-size number.
    std::uint64_t scalar = 0;
    bool isDelimited = false;
    Buffer payload;
    /// With its tag.
    std::string_view whole;

    std::int64_t integer() const { return static_cast<std::int64_t>(scalar); }
    std::string text() const { return std::string(payload.text()); }
    /// Adds the numbers of a repeated field, whether it is packed or not.
    void appendTo(Ints& numbers) const;
    /// Likewise for numbers of a fixed size, as their bytes.
    std::string_view fixedBytes(std::size_t width) const;
};

/// Throws `Error` where the bytes stop making sense.
void forEachField(const Buffer& message, const std::function<void(const Field&)>& visit);
/// The last field of a number; with number 0 if there is none.
Field fieldOf(const Buffer& message, int number);

/// A message in pieces, which point at large payloads rather than copy them.
class MessageWriter {
public:
    void addInteger(int number, std::int64_t value);
    void addFloat(int number, float value);
    void addText(int number, std::string_view text);
    void addBytes(int number, const Buffer& bytes);
    void addMessage(int number, const MessageWriter& message);
    void copy(const Field& field);
    void copyExcept(const Buffer& message, std::initializer_list<int> numbers);

    std::size_t size() const { return m_before + m_text.size(); }
    std::vector<Buffer> pieces() &&;

private:
    void addVarint(std::uint64_t value);
    void addHeader(int number, std::size_t size);
    void addPiece(const Buffer& bytes);

    std::vector<Buffer> m_pieces;
    std::size_t m_before = 0;
    std::string m_text;
};

} // namespace graft::onnx
