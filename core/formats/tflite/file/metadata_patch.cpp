#include "core/formats/tflite/file/metadata_patch.h"

namespace graft::tflite {
namespace {

constexpr std::size_t subgraphsField = 3;

} // namespace

MetadataPatch::MetadataPatch(Buffer old) : m_old(std::move(old))
{
    constexpr std::size_t alignment = 16;
    m_builder.PreAlign(m_old.size(), alignment);
    m_builder.PushBytes(m_old.data(), m_old.size());
    m_start = m_builder.GetSize(); // NOLINT(cppcoreguidelines-prefer-member-initializer): it follows from the above.
    m_root = fieldsAt(follow(0));
    m_subgraphs = listAt(m_root[subgraphsField]);
    if (hasMain())
        m_main = fieldsAt(m_subgraphs.front());
}

template <typename Number>
Number MetadataPatch::load(std::size_t position) const
{
    if (position > m_old.size() || m_old.size() - position < sizeof(Number))
        throw Damaged();
    return m_old.load<Number>(position);
}

MetadataPatch::Offset MetadataPatch::follow(std::size_t position) const
{
    const std::size_t target = position + load<std::uint32_t>(position);
    load<std::uint32_t>(target);
    return static_cast<flatbuffers::uoffset_t>(m_start - target);
}

MetadataPatch::Fields MetadataPatch::fieldsAt(Offset table) const
{
    if (table.IsNull())
        return {};
    const std::size_t start = positionOf(table);
    const std::size_t vtable = start - static_cast<std::size_t>(load<std::int32_t>(start));
    Fields fields;
    for (std::size_t entry = 4; entry < load<std::uint16_t>(vtable); entry += 2) {
        if (const std::size_t field = load<std::uint16_t>(vtable + entry); field != 0)
            fields[entry / 2 - 2] = follow(start + field);
    }
    return fields;
}

std::vector<MetadataPatch::Offset> MetadataPatch::listAt(Offset list) const
{
    std::vector<Offset> items;
    while (!list.IsNull() && items.size() < load<std::uint32_t>(positionOf(list)))
        items.push_back(follow(positionOf(list) + 4 * (items.size() + 1)));
    return items;
}

MetadataPatch::Offset MetadataPatch::addTable(const Fields& fields)
{
    const auto start = m_builder.StartTable();
    for (const auto& [id, offset] : fields)
        m_builder.AddOffset(flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(id)), offset);
    return m_builder.EndTable(start);
}

Buffer MetadataPatch::finish() &&
{
    m_subgraphs.resize(std::max<std::size_t>(m_subgraphs.size(), 1));
    m_subgraphs.front() = addTable(m_main);
    m_root[subgraphsField] = addList(m_subgraphs);
    m_builder.Finish(addTable(m_root), "M001");
    return Buffer::of(std::vector(m_builder.GetBufferPointer(), m_builder.GetBufferPointer() + m_builder.GetSize()));
}

} // namespace graft::tflite
