#pragma once

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/file/metadata.h"
#include "tests/support/support.h"

#include <metadata_generated.h>

namespace graft::test {

/// The model as a file whose TFLITE_METADATA says this of its inputs and outputs.
inline Model withMetadata(Model model, const tflite::Metadata& said)
{
    namespace schema = tflite::metadata;
    flatbuffers::FlatBufferBuilder b;
    const auto tensorsOf = [&](const std::vector<TensorMetadata>& ends) {
        std::vector<flatbuffers::Offset<schema::Tensor>> tensors;
        for (const TensorMetadata& end : ends) {
            const std::vector processes{
                schema::CreateProcess(b, schema::ProcessOptions::Normalization,
                                      schema::CreateNormalizationDirect(b, &end.means, &end.deviations).Union())};
            const auto content =
                schema::CreateContent(b, schema::Properties::Audio, schema::CreateAudio(b, end.sampleRate).Union());
            tensors.push_back(schema::CreateTensorDirect(b, end.name.c_str(), nullptr, nullptr, content, &processes));
        }
        return tensors;
    };
    std::vector<flatbuffers::Offset<schema::Group>> groups;
    groups.reserve(said.outputGroups.size());
    for (const auto& [name, tensors] : said.outputGroups)
        groups.push_back(schema::CreateGroup(b, b.CreateString(name), b.CreateVectorOfStrings(tensors)));
    const auto inputs = tensorsOf(said.inputs);
    const auto outputs = tensorsOf(said.outputs);
    const std::vector subgraphs{schema::CreateSubgraphDirect(b, nullptr, nullptr, &inputs, &outputs, nullptr, nullptr,
                                                             nullptr, nullptr, &groups)};
    schema::FinishRootBuffer(b, schema::CreateRootDirect(b, "Described", nullptr, nullptr, &subgraphs));
    auto extra = std::make_shared<tflite::ModelExtra>();
    extra->interface = {model.graph(0).inputs(), model.graph(0).outputs()};
    extra->metadata = {{std::string(tflite::metadataName),
                        Buffer::of(std::vector(b.GetBufferPointer(), b.GetBufferPointer() + b.GetSize()))}};
    model.native = std::move(extra);
    return reloaded(model);
}

} // namespace graft::test
