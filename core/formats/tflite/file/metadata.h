#pragma once

#include "core/graph/model.h"
#include "core/io/metadata.h"

/// What TFLITE_METADATA says about a model and the inputs and outputs of its main graph.
namespace graft::tflite {

inline constexpr std::string_view metadataName = "TFLITE_METADATA";

struct TensorGroup {
    std::string name;
    /// The names that the metadata gives them.
    std::vector<std::string> tensors;
};

struct Metadata {
    /// Its name, description, version, author and licence.
    std::vector<std::pair<std::string_view, std::string>> facts;
    std::vector<TensorMetadata> inputs;
    std::vector<TensorMetadata> outputs;
    std::vector<TensorGroup> inputGroups;
    std::vector<TensorGroup> outputGroups;

    std::string text() const;
};

/// Empty if it is damaged.
std::optional<Metadata> decodeMetadata(const Buffer& bytes);

/// Blank unless the tensor was an input of the file, and the metadata describes it.
TensorMetadata metadataOfInput(const Model& model, std::size_t graph, ValueId input);

Model withMetadata(const Model& model, const MetadataChange& change);

} // namespace graft::tflite
