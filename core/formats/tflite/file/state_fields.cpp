#include "core/formats/tflite/file/state_fields.h"

#include <model_generated.h>

namespace graft::tflite {

std::vector<std::size_t> stateBytesOf(const Buffer& file)
{

    std::vector<std::size_t> offsets;
    const auto add = [&](const void* field, std::size_t size) {
        for (std::size_t byte = 0; field && byte < size; ++byte)
            offsets.push_back(static_cast<std::size_t>(static_cast<const std::uint8_t*>(field) - file.data()) + byte);
    };
    for (const schema::SubGraph* graph : *schema::GetModel(file.data())->subgraphs()) {
        for (std::size_t index = 0; index < flatbuffers::VectorLength(graph->tensors()); ++index) {
            const auto* tensor = reinterpret_cast<const flatbuffers::Table*>(graph->tensors()->Get(index));
            add(tensor->GetAddressOf(schema::Tensor::VT_IS_VARIABLE), 1);
        }
        for (std::size_t index = 0; index < flatbuffers::VectorLength(graph->operators()); ++index) {
            // A vector begins with its length.
            add(graph->operators()->Get(index)->intermediates(), sizeof(flatbuffers::uoffset_t));
            add(graph->operators()->Get(index)->mutating_variable_inputs(), sizeof(flatbuffers::uoffset_t));
        }
    }
    return offsets;
}

} // namespace graft::tflite
