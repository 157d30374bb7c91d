#include "core/formats/tflite/file/metadata.h"

#include "core/formats/tflite/file/extras.h"
#include "core/graph/error.h"
#include "core/graph/limits.h"

#include <fmt/ranges.h>
#include <metadata_generated.h>

namespace graft::tflite {
namespace {

class MetadataDecoder {
public:
    Metadata decode(const metadata::Root& root)
    {
        Metadata decoded;
        for (const auto& [label, fact] : {std::pair("name", root.name()), std::pair("description", root.description()),
                                          std::pair("version", root.version()), std::pair("author", root.author()),
                                          std::pair("licence", root.license())}) {
            if (fact && fact->size() > 0)
                decoded.facts.emplace_back(label, text(fact));
        }
        if (flatbuffers::VectorLength(root.subgraphs()) == 0)
            return decoded;
        const metadata::Subgraph& main = *root.subgraphs()->Get(0);
        const auto tensor = std::bind_front(&MetadataDecoder::tensorOf, this);
        const auto group = [&](const metadata::Group* stored) {
            return TensorGroup{text(stored->name()),
                               listOf(stored->tensor_names(), std::bind_front(&MetadataDecoder::text, this))};
        };
        decoded.inputs = listOf(main.inputs(), tensor);
        decoded.outputs = listOf(main.outputs(), tensor);
        decoded.inputGroups = listOf(main.input_groups(), group);
        decoded.outputGroups = listOf(main.output_groups(), group);
        return decoded;
    }

private:
    /// Many entries may point at one long text or list.
    void spend(std::size_t bytes)
    {
        m_bytesLeft -= static_cast<std::int64_t>(bytes);
        if (m_bytesLeft < 0)
            fail("it stands for far more than its size");
    }

    std::string text(const flatbuffers::String* stored)
    {
        spend(flatbuffers::VectorLength<char>(stored));
        return flatbuffers::GetString(stored);
    }

    template <typename Stored, typename Read>
    auto listOf(const flatbuffers::Vector<Stored>* stored, Read read) -> std::vector<decltype(read(stored->Get(0)))>
    {
        std::vector<decltype(read(stored->Get(0)))> items;
        // NOLINTNEXTLINE(bugprone-sizeof-expression): some of these lists do hold pointers.
        spend(flatbuffers::VectorLength(stored) * sizeof(typename decltype(items)::value_type));
        for (std::size_t index = 0; index < flatbuffers::VectorLength(stored); ++index)
            items.push_back(read(stored->Get(index)));
        return items;
    }

    TensorMetadata tensorOf(const metadata::Tensor* stored)
    {
        TensorMetadata tensor{text(stored->name()), text(stored->description())};
        tensor.files = listOf(stored->files(), [&](const metadata::PackedFile* file) { return text(file->name()); });
        if (const auto* audio = stored->content() ? stored->content()->properties_as_Audio() : nullptr)
            tensor.sampleRate = audio->sample_rate();
        const auto copy = [](float number) { return number; };
        for (const auto* normalization :
             listOf(stored->processes(), std::mem_fn(&metadata::Process::options_as_Normalization))) {
            if (normalization && flatbuffers::VectorLength(normalization->mean()) > 0 &&
                flatbuffers::VectorLength(normalization->deviation()) > 0) {
                tensor.means = listOf(normalization->mean(), copy);
                tensor.deviations = listOf(normalization->deviation(), copy);
            }
        }
        return tensor;
    }

    std::int64_t m_bytesLeft = limits::repeatedBytes;
};

std::string tensorsText(std::string_view side, const std::vector<TensorMetadata>& ioTensors,
                        const std::vector<TensorGroup>& groups)
{
    std::string text;
    for (std::size_t number = 0; const TensorMetadata& ioTensor : ioTensors) {
        text += fmt::format("\n{} {}: {}\n", side, ++number, ioTensor.name);
        if (!ioTensor.description.empty())
            text += fmt::format("  {}\n", ioTensor.description);
        if (!ioTensor.means.empty())
            text += fmt::format("  normalization: {}\n", ioTensor.normalizationText());
        if (!ioTensor.rangeText().empty())
            text += fmt::format("  {}\n", ioTensor.rangeText());
        if (ioTensor.sampleRate > 0)
            text += fmt::format("  sample rate: {} Hz\n", ioTensor.sampleRate);
        if (!ioTensor.files.empty())
            text += fmt::format("  files: {}\n", fmt::join(ioTensor.files, ", "));
    }
    for (const auto& [name, tensors] : groups)
        text += fmt::format("\n{} group {}: {}\n", side, name, fmt::join(tensors, ", "));
    return text;
}

} // namespace

std::string Metadata::text() const
{
    std::string text;
    for (const auto& [label, fact] : facts)
        text += fmt::format("{}: {}\n", label, fact);
    return text + tensorsText("input", inputs, inputGroups) + tensorsText("output", outputs, outputGroups);
}

std::optional<Metadata> decodeMetadata(const Buffer& bytes)
{
    if (std::ssize(bytes) > limits::repeatedBytes)
        return std::nullopt;
    // A copy is aligned.
    const Buffer copy = Buffer::ofText(bytes.text());
    flatbuffers::Verifier verifier(copy.data(), copy.size());
    try {
        if (metadata::VerifyRootBuffer(verifier))
            return MetadataDecoder().decode(*metadata::GetRoot(copy.data()));
    } catch (const Error&) {
        // No real metadata is so large.
    }
    return std::nullopt;
}

TensorMetadata metadataOfInput(const Model& model, std::size_t graph, ValueId input)
{
    const auto* extra = dynamic_cast<const ModelExtra*>(model.native.get());
    if (!extra || graph != 0)
        return {};
    const auto entry = std::ranges::find(extra->metadata, metadataName, &ModelExtra::Metadata::name);
    const auto decoded = entry == extra->metadata.end() ? std::nullopt : decodeMetadata(entry->data);
    const std::vector<ValueId>& inputs = extra->interface.inputs;
    const auto position = static_cast<std::size_t>(std::ranges::find(inputs, input) - inputs.begin());
    return decoded && position < std::min(inputs.size(), decoded->inputs.size()) ? decoded->inputs[position]
                                                                                 : TensorMetadata{};
}

} // namespace graft::tflite
