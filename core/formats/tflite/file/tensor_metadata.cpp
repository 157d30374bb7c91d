// The three tables that change hold only offsets. So new ones are written in front of the old bytes, and point into
// those, and whatever else the metadata has stays as it is.

#include "core/formats/tflite/file/tensor_metadata.h"

#include "core/formats/tflite/file/metadata.h"
#include "core/graph/lists.h"

#include <flatbuffers/flatbuffers.h>

#include <map>
#include <set>

namespace graft::tflite {
namespace {

using AnyOffset = flatbuffers::Offset<void>;
/// By the id of a field.
using Fields = std::map<std::size_t, AnyOffset>;

constexpr std::size_t subgraphsField = 3;
constexpr std::size_t inputsField = 2;
constexpr std::size_t outputsField = 3;
constexpr std::size_t inputGroupsField = 7;
constexpr std::size_t outputGroupsField = 8;

class Damaged : public std::exception {};

class Rebuilder {
public:
    explicit Rebuilder(const Buffer& old) : m_old(old)
    {
        constexpr std::size_t alignment = 16;
        m_builder.PreAlign(old.size(), alignment);
        m_builder.PushBytes(old.data(), old.size());
        m_start = m_builder.GetSize();
    }

    Buffer rebuild(const Interface& before, const Interface& after) &&
    {
        Fields root = fieldsAt(follow(0));
        std::vector<AnyOffset> subgraphs = listAt(root[subgraphsField]);
        if (subgraphs.empty())
            return m_old;
        Fields main = fieldsAt(positionOf(subgraphs.front()));
        main[inputsField] = reordered(main[inputsField], before.inputs, after.inputs);
        main[outputsField] = reordered(main[outputsField], before.outputs, after.outputs);
        if (const auto decoded = decodeMetadata(m_old)) {
            main[inputGroupsField] = groupsOf(decoded->inputGroups, decoded->inputs, before.inputs, after.inputs);
            main[outputGroupsField] = groupsOf(decoded->outputGroups, decoded->outputs, before.outputs, after.outputs);
        }
        subgraphs.front() = addTable(main);
        root[subgraphsField] = m_builder.CreateVector(subgraphs).Union();
        m_builder.Finish(addTable(root), "M001");
        return Buffer::of(
            std::vector(m_builder.GetBufferPointer(), m_builder.GetBufferPointer() + m_builder.GetSize()));
    }

private:
    template <typename Number>
    Number load(std::size_t position) const
    {
        if (position > m_old.size() || m_old.size() - position < sizeof(Number))
            throw Damaged();
        return m_old.load<Number>(position);
    }

    std::size_t follow(std::size_t position) const
    {
        const std::size_t target = position + load<std::uint32_t>(position);
        load<std::uint32_t>(target);
        return target;
    }

    // A builder counts from the end.
    AnyOffset offsetOf(std::size_t position) const { return static_cast<flatbuffers::uoffset_t>(m_start - position); }
    std::size_t positionOf(AnyOffset offset) const { return m_start - offset.o; }

    Fields fieldsAt(std::size_t table) const
    {
        const std::size_t vtable = table - static_cast<std::size_t>(load<std::int32_t>(table));
        Fields fields;
        for (std::size_t entry = 4; entry < load<std::uint16_t>(vtable); entry += 2) {
            if (const std::size_t field = load<std::uint16_t>(vtable + entry); field != 0)
                fields[entry / 2 - 2] = offsetOf(follow(table + field));
        }
        return fields;
    }

    std::vector<AnyOffset> listAt(AnyOffset list) const
    {
        std::vector<AnyOffset> items;
        while (!list.IsNull() && items.size() < load<std::uint32_t>(positionOf(list)))
            items.push_back(offsetOf(follow(positionOf(list) + 4 * (items.size() + 1))));
        return items;
    }

    AnyOffset addTable(const Fields& fields)
    {
        const auto start = m_builder.StartTable();
        for (const auto& [id, offset] : fields)
            m_builder.AddOffset(flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(id)), offset);
        return m_builder.EndTable(start);
    }

    AnyOffset reordered(AnyOffset list, const std::vector<ValueId>& before, const std::vector<ValueId>& after)
    {
        const std::vector<AnyOffset> old = listAt(list);
        if (old.empty())
            return list;
        std::vector<AnyOffset> items;
        for (const ValueId ioTensor : after) {
            const auto position = static_cast<std::size_t>(std::ranges::find(before, ioTensor) - before.begin());
            items.push_back(position < std::min(old.size(), before.size()) ? old[position] : addTable({}));
        }
        return m_builder.CreateVector(items).Union();
    }

    /// A group names its tensors, so it must not name one that is gone. A group with none left goes too.
    AnyOffset groupsOf(const std::vector<TensorGroup>& groups, const std::vector<TensorMetadata>& described,
                       const std::vector<ValueId>& before, const std::vector<ValueId>& after)
    {
        std::set<std::string> kept;
        for (std::size_t position = 0; position < std::min(described.size(), before.size()); ++position) {
            if (contains(after, before[position]))
                kept.insert(described[position].name);
        }
        std::vector<AnyOffset> items;
        for (auto [name, tensors] : groups) {
            std::erase_if(tensors, [&](const std::string& tensor) { return !kept.contains(tensor); });
            if (!tensors.empty())
                items.push_back(addTable({{0, m_builder.CreateString(name).Union()},
                                          {1, m_builder.CreateVectorOfStrings(tensors).Union()}}));
        }
        return items.empty() ? AnyOffset() : m_builder.CreateVector(items).Union();
    }

    const Buffer& m_old;
    flatbuffers::FlatBufferBuilder m_builder;
    std::size_t m_start = 0;
};

} // namespace

std::optional<Buffer> metadataForInterface(const Buffer& metadata, const Interface& before, const Interface& after)
{
    try {
        return before == after ? metadata : Rebuilder(metadata).rebuild(before, after);
    } catch (const Damaged&) {
        return std::nullopt;
    }
}

} // namespace graft::tflite
