#include "core/formats/tflite/file/trailer.h"

#include "core/graph/error.h"

namespace graft::tflite {
namespace {

using namespace std::string_view_literals;

constexpr auto fileMark = "PK\3\4"sv;
constexpr auto entryMark = "PK\1\2"sv;
constexpr auto endMark = "PK\5\6"sv;
constexpr auto zip64EndMark = "PK\6\6"sv;
constexpr auto zip64LocatorMark = "PK\6\7"sv;
constexpr std::size_t entrySize = 46;
constexpr std::size_t endSize = 22;
constexpr std::size_t zip64EndSize = 56;
constexpr std::size_t zip64LocatorSize = 20;
constexpr std::uint16_t zip64FieldId = 1;
constexpr std::uint16_t zip64Version = 45;

[[noreturn]] void failDamaged()
{
    fail("the ZIP of files packed after the model is cut off or damaged");
}

std::string_view takeText(std::string_view& rest, std::size_t count)
{
    if (count > rest.size())
        failDamaged();
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
}

template <typename Number>
Number fieldAt(std::string_view record, std::size_t offset)
{
    takeText(record, offset);
    Number number;
    std::memcpy(&number, takeText(record, sizeof number).data(), sizeof number);
    return number;
}

/// A number that is too large becomes all ones, which sends a reader to the records of ZIP64.
template <typename Number>
void setField(std::string& record, std::size_t offset, std::uint64_t number)
{
    const auto stored = static_cast<Number>(std::min<std::uint64_t>(number, static_cast<Number>(-1)));
    std::memcpy(&record[offset], &stored, sizeof stored);
}

std::string zip64Ending(std::uint64_t entries, std::uint64_t directory, std::uint64_t directorySize)
{
    std::string end(zip64EndMark);
    end.resize(zip64EndSize);
    setField<std::uint64_t>(end, 4, zip64EndSize - 12);
    setField<std::uint16_t>(end, 12, zip64Version);
    setField<std::uint16_t>(end, 14, zip64Version);
    setField<std::uint64_t>(end, 24, entries);
    setField<std::uint64_t>(end, 32, entries);
    setField<std::uint64_t>(end, 40, directorySize);
    setField<std::uint64_t>(end, 48, directory);
    std::string locator(zip64LocatorMark);
    locator.resize(zip64LocatorSize);
    setField<std::uint64_t>(locator, 8, directory + directorySize);
    setField<std::uint32_t>(locator, 16, 1);
    return end + locator;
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
    m_endRecord = text.size() < endSize ? text.npos : text.rfind(endMark, text.size() - endSize);
    if (m_endRecord != text.npos)
        readDirectory();
    else if (text.substr(content).starts_with(fileMark))
        failDamaged();
}

void Trailer::readDirectory()
{
    const std::string_view text = m_bytes.text();
    std::size_t end = m_endRecord;
    std::uint64_t size = fieldAt<std::uint32_t>(text, end + 12);
    std::uint64_t statedStart = fieldAt<std::uint32_t>(text, end + 16);
    if (end >= zip64LocatorSize && text.substr(end - zip64LocatorSize).starts_with(zip64LocatorMark)) {
        end = end < zip64LocatorSize + zip64EndSize ? text.npos
                                                    : text.rfind(zip64EndMark, end - zip64LocatorSize - zip64EndSize);
        if (end == text.npos)
            failDamaged();
        size = fieldAt<std::uint64_t>(text, end + 40);
        statedStart = fieldAt<std::uint64_t>(text, end + 48);
    }
    if (size > end)
        failDamaged();
    m_directory = end - size;
    for (std::string_view rest = text.substr(m_directory, size); !rest.empty();) {
        Entry& entry = m_entries.emplace_back(takeEntry(rest));
        // The offsets may be stale, or count from the start of the ZIP. The directory's own shows by how much.
        entry.offset += m_directory - statedStart;
        if (entry.offset >= m_directory || !text.substr(entry.offset).starts_with(fileMark))
            failDamaged();
    }
}

Trailer::Entry Trailer::takeEntry(std::string_view& directory)
{
    Entry entry{.header = takeText(directory, entrySize)};
    if (!entry.header.starts_with(entryMark))
        failDamaged();
    entry.name = takeText(directory, fieldAt<std::uint16_t>(entry.header, 28));
    std::string_view extra = takeText(directory, fieldAt<std::uint16_t>(entry.header, 30));
    entry.comment = takeText(directory, fieldAt<std::uint16_t>(entry.header, 32));

    std::string_view wide;
    while (extra.size() >= 4 && fieldAt<std::uint16_t>(extra, 2) <= extra.size() - 4) {
        const std::string_view field = takeText(extra, 4 + fieldAt<std::uint16_t>(extra, 2));
        if (fieldAt<std::uint16_t>(field, 0) == zip64FieldId)
            wide = field.substr(4);
        else
            entry.extra += field;
    }
    entry.extra += extra;

    // That field holds the numbers that are all ones in the header, in this order.
    std::size_t used = 0;
    const auto numberAt = [&](std::size_t offset) -> std::uint64_t {
        const auto narrow = fieldAt<std::uint32_t>(entry.header, offset);
        return narrow == UINT32_MAX ? fieldAt<std::uint64_t>(wide, std::exchange(used, used + 8)) : narrow;
    };
    entry.unpackedSize = numberAt(24);
    numberAt(20);
    entry.wideSizes = wide.substr(0, used);
    entry.offset = numberAt(42);
    return entry;
}

std::string Trailer::entryAt(const Entry& entry, std::uint64_t position)
{
    const std::uint64_t offset = position + entry.offset;
    std::string header(entry.header);
    std::string wide(entry.wideSizes);
    if (offset >= UINT32_MAX) {
        wide.resize(wide.size() + 8);
        setField<std::uint64_t>(wide, wide.size() - 8, offset);
        setField<std::uint16_t>(header, 6, std::max(zip64Version, fieldAt<std::uint16_t>(header, 6)));
    }
    if (!wide.empty()) {
        wide.insert(0, 4, '\0');
        setField<std::uint16_t>(wide, 0, zip64FieldId);
        setField<std::uint16_t>(wide, 2, wide.size() - 4);
    }
    if (wide.size() + entry.extra.size() > UINT16_MAX)
        fail("its packed file '{}' has no room for the offset that it needs", entry.name);
    setField<std::uint16_t>(header, 30, wide.size() + entry.extra.size());
    setField<std::uint32_t>(header, 42, offset);
    return header.append(entry.name).append(wide).append(entry.extra).append(entry.comment);
}

std::vector<std::string> Trailer::packedFiles() const
{
    std::vector<std::string> names;
    names.reserve(m_entries.size());
    for (const Entry& entry : m_entries)
        names.emplace_back(entry.name);
    return names;
}

std::uint64_t Trailer::unpackedSize() const
{
    std::uint64_t total = 0;
    for (const Entry& entry : m_entries)
        total += std::min(entry.unpackedSize, UINT64_MAX - total);
    return total;
}

Buffer Trailer::movedTo(std::uint64_t position) const
{
    if (m_endRecord == std::string_view::npos)
        return m_bytes;
    std::string bytes(m_bytes.text().substr(0, m_directory));
    for (const Entry& entry : m_entries)
        bytes += entryAt(entry, position);
    const std::uint64_t directory = position + m_directory;
    const std::uint64_t directorySize = bytes.size() - m_directory;
    if (directory + directorySize >= UINT32_MAX || m_entries.size() >= UINT16_MAX)
        bytes += zip64Ending(m_entries.size(), directory, directorySize);

    std::string end(m_bytes.text().substr(m_endRecord));
    // The numbers of its disks, which a ZIP64 may have left to its own record.
    setField<std::uint32_t>(end, 4, 0);
    setField<std::uint16_t>(end, 8, m_entries.size());
    setField<std::uint16_t>(end, 10, m_entries.size());
    setField<std::uint32_t>(end, 12, directorySize);
    setField<std::uint32_t>(end, 16, directory);
    return Buffer::ofText(bytes += end);
}

} // namespace graft::tflite
