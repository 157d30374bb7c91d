#include "core/tflite/trailer.h"

#include "core/graph/error.h"

namespace graft::tflite {
namespace {

using namespace std::string_view_literals;

constexpr auto fileMark = "PK\3\4"sv;
constexpr auto entryMark = "PK\1\2"sv;
constexpr auto endMark = "PK\5\6"sv;
constexpr auto zip64LocatorMark = "PK\6\7"sv;
constexpr std::size_t entrySize = 46;
constexpr std::size_t endSize = 22;
constexpr std::size_t zip64LocatorSize = 20;

[[noreturn]] void failDamaged()
{
    fail("the ZIP of files packed after the model is cut off or damaged");
}

} // namespace

Trailer::Trailer(const Buffer& file, std::size_t start) : m_bytes(file.slice(start, file.size() - start))
{
    const std::string_view text = m_bytes.text();
    const std::size_t content = text.find_first_not_of('\0');
    if (content == std::string_view::npos) {
        m_bytes = {};
        return;
    }
    const std::size_t endRecord = text.size() < endSize ? text.npos : text.rfind(endMark, text.size() - endSize);
    if (endRecord == text.npos) {
        if (text.substr(content).starts_with(fileMark))
            failDamaged();
    } else if (endRecord >= zip64LocatorSize &&
               text.substr(endRecord - zip64LocatorSize).starts_with(zip64LocatorMark)) {
        m_isZip64 = true;
    } else {
        readDirectory(endRecord);
    }
}

void Trailer::readDirectory(std::size_t endRecord)
{
    const std::size_t directorySize = m_bytes.load<std::uint32_t>(endRecord + 12);
    if (directorySize > endRecord)
        failDamaged();
    const std::size_t directory = endRecord - directorySize;
    // The offsets may be stale, or count from the start of the ZIP. The directory's own shows by how much.
    const std::size_t shift = directory - m_bytes.load<std::uint32_t>(endRecord + 16);
    m_pointers.push_back({endRecord + 16, directory});

    const std::string_view text = m_bytes.text();
    for (std::size_t entry = directory; entry < endRecord;) {
        if (entry + entrySize > endRecord || !text.substr(entry).starts_with(entryMark))
            failDamaged();
        const std::size_t target = m_bytes.load<std::uint32_t>(entry + 42) + shift;
        if (target >= directory || !text.substr(target).starts_with(fileMark))
            failDamaged();
        m_pointers.push_back({entry + 42, target});
        const std::size_t nameSize = m_bytes.load<std::uint16_t>(entry + 28);
        m_names.emplace_back(text.substr(entry + entrySize, nameSize));
        entry +=
            entrySize + nameSize + m_bytes.load<std::uint16_t>(entry + 30) + m_bytes.load<std::uint16_t>(entry + 32);
    }
}

Buffer Trailer::movedTo(std::uint64_t position) const
{
    if (m_isZip64 || (!m_pointers.empty() && position + m_bytes.size() >= UINT32_MAX))
        fail("its packed files need ZIP64, which Graft cannot write");
    if (m_pointers.empty())
        return m_bytes;
    std::vector<std::uint8_t> bytes(m_bytes.bytes().begin(), m_bytes.bytes().end());
    for (const Pointer& pointer : m_pointers) {
        const auto offset = static_cast<std::uint32_t>(position + pointer.target);
        std::memcpy(&bytes[pointer.field], &offset, sizeof offset);
    }
    return Buffer::of(std::move(bytes));
}

} // namespace graft::tflite
