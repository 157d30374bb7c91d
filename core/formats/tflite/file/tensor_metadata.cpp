#include "core/formats/tflite/file/tensor_metadata.h"

#include "core/formats/tflite/file/metadata.h"
#include "core/formats/tflite/file/metadata_patch.h"
#include "core/graph/lists.h"

#include <set>

namespace graft::tflite {
namespace {

MetadataPatch::Offset reordered(MetadataPatch& patch, MetadataPatch::Offset list, const std::vector<ValueId>& before,
                                const std::vector<ValueId>& after)
{
    const auto old = patch.listAt(list);
    if (old.empty())
        return list;
    std::vector<MetadataPatch::Offset> items;
    for (const ValueId ioTensor : after) {
        const auto position = static_cast<std::size_t>(std::ranges::find(before, ioTensor) - before.begin());
        items.push_back(position < std::min(old.size(), before.size()) ? old[position] : patch.addTable({}));
    }
    return patch.addList(items);
}

/// A group names its tensors, so it must not name one that is gone. A group with none left goes too.
MetadataPatch::Offset regrouped(MetadataPatch& patch, const std::vector<TensorGroup>& groups,
                                const std::vector<TensorMetadata>& described, const std::vector<ValueId>& before,
                                const std::vector<ValueId>& after)
{
    std::set<std::string> kept;
    for (std::size_t position = 0; position < std::min(described.size(), before.size()); ++position) {
        if (contains(after, before[position]))
            kept.insert(described[position].name);
    }
    std::vector<MetadataPatch::Offset> items;
    for (auto [name, tensors] : groups) {
        std::erase_if(tensors, [&](const std::string& tensor) { return !kept.contains(tensor); });
        if (!tensors.empty())
            items.push_back(patch.addTable({{0, patch.builder().CreateString(name).Union()},
                                            {1, patch.builder().CreateVectorOfStrings(tensors).Union()}}));
    }
    return items.empty() ? MetadataPatch::Offset() : patch.addList(items);
}

} // namespace

std::optional<Buffer> metadataForInterface(const Buffer& metadata, const Interface& before, const Interface& after)
{
    constexpr std::size_t inputGroupsField = 7;
    constexpr std::size_t outputGroupsField = 8;
    if (before == after)
        return metadata;
    try {
        MetadataPatch patch(metadata);
        if (!patch.hasMain())
            return metadata;
        auto& main = patch.main();
        main[MetadataPatch::inputsField] =
            reordered(patch, main[MetadataPatch::inputsField], before.inputs, after.inputs);
        main[MetadataPatch::outputsField] =
            reordered(patch, main[MetadataPatch::outputsField], before.outputs, after.outputs);
        if (const auto decoded = decodeMetadata(metadata)) {
            main[inputGroupsField] =
                regrouped(patch, decoded->inputGroups, decoded->inputs, before.inputs, after.inputs);
            main[outputGroupsField] =
                regrouped(patch, decoded->outputGroups, decoded->outputs, before.outputs, after.outputs);
        }
        return std::move(patch).finish();
    } catch (const MetadataPatch::Damaged&) {
        return std::nullopt;
    }
}

} // namespace graft::tflite
