// Writes the labels and the normalization that MediaPipe and the Task library read.

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/file/metadata.h"
#include "core/formats/tflite/file/metadata_patch.h"
#include "core/formats/tflite/format.h"
#include "core/graph/lists.h"
#include "core/io/zip.h"

#include <fmt/ranges.h>
#include <metadata_generated.h>

#include <set>

namespace graft::tflite {
namespace {

constexpr std::string_view damagedMetadata = "its metadata is damaged";

std::size_t normalizedInput(const Graph& graph, const MetadataChange& change)
{
    std::vector<ValueId> candidates = graph.inputs();
    if (change.input != noValue || candidates.size() > 1)
        std::erase_if(candidates, [&](ValueId id) {
            return change.input == noValue ? graph.type(id).rank() != 4 : id != change.input;
        });
    if (candidates.size() != 1)
        fail("a normalization is for one input, and it is not clear which");
    const Shape& shape = graph.shape(candidates.front());
    if (change.means.size() != 1 && (shape.empty() || shape.back() != std::ssize(change.means)))
        fail("the normalization has {} means, and the input is {}", change.means.size(), shapeText(shape));
    return static_cast<std::size_t>(std::ranges::find(graph.inputs(), candidates.front()) - graph.inputs().begin());
}

/// Scores lie along an axis, and a detector gives the numbers of classes.
std::pair<std::size_t, metadata::FileKind> labelledOutput(const Graph& graph, std::size_t count)
{
    std::vector<std::string> shapes;
    for (const ValueId id : graph.outputs()) {
        const Node* producer = graph.sharedNode(graph.producer(id)).get();
        if (producer && producer->op == "TFLite_Detection_PostProcess") {
            if (producer->outputs.size() == 4 && producer->outputs[1] == id)
                return {shapes.size(), metadata::FileKind::ValueLabels};
        } else if (!graph.shape(id).empty() && graph.shape(id).back() == static_cast<std::int64_t>(count)) {
            return {shapes.size(), metadata::FileKind::AxisLabels};
        }
        shapes.push_back(shapeText(graph.shape(id)));
    }
    fail("there are {} labels, and no output has so many classes: it gives {}", count, fmt::join(shapes, " and "));
}

template <typename Item>
std::vector<const Item*> itemsOf(const flatbuffers::Vector<flatbuffers::Offset<Item>>* list)
{
    return list ? std::vector<const Item*>(list->begin(), list->end()) : std::vector<const Item*>();
}

/// Null if the metadata does not describe it.
const metadata::Tensor* storedTensor(const Buffer& bytes, std::size_t side, std::size_t position)
{
    const auto subgraphs = itemsOf(metadata::GetRoot(bytes.data())->subgraphs());
    const auto tensors = itemsOf(
        subgraphs.empty() ? nullptr
                          : (side == MetadataPatch::inputsField ? subgraphs[0]->inputs() : subgraphs[0]->outputs()));
    return position < tensors.size() ? tensors[position] : nullptr;
}

/// The old bytes stay in the file, where a search would find numbers that no longer hold.
Buffer withoutNormalization(const Buffer& bytes, std::size_t position, std::size_t inputCount)
{
    std::map<const flatbuffers::Vector<float>*, bool> isShared;
    for (std::size_t each = 0; each < inputCount; ++each) {
        const auto* tensor = storedTensor(bytes, MetadataPatch::inputsField, each);
        for (const auto* process : itemsOf(tensor ? tensor->processes() : nullptr)) {
            if (const auto* old = process->options_as_Normalization()) {
                isShared[old->mean()] |= each != position;
                isShared[old->deviation()] |= each != position;
            }
        }
    }
    std::vector<std::uint8_t> copy(bytes.bytes().begin(), bytes.bytes().end());
    for (const auto& [numbers, isKept] : isShared) {
        if (numbers && !isKept)
            std::fill_n(copy.begin() + (numbers->Data() - bytes.data()), numbers->size() * sizeof(float), 0);
    }
    return Buffer::of(std::move(copy));
}

class MetadataWriter {
public:
    MetadataWriter(const Buffer& old, const Graph& graph) : m_old(old), m_patch(old)
    {
        // Readers want an entry for each tensor.
        for (const auto& [side, ioTensors] : {std::pair(MetadataPatch::inputsField, &graph.inputs()),
                                              std::pair(MetadataPatch::outputsField, &graph.outputs())}) {
            const auto stored = m_patch.listAt(m_patch.main()[side]);
            for (std::size_t position = 0; position < ioTensors->size(); ++position) {
                auto& fields = m_tensors[side].emplace_back(
                    m_patch.fieldsAt(position < stored.size() ? stored[position] : Offset()));
                fields.try_emplace(nameField, builder().CreateString(labelOf(graph, ioTensors->at(position))).Union());
            }
        }
    }

    /// Readers of pictures need to be told that it is one.
    void describePicture(std::size_t position, const Shape& shape)
    {
        using namespace metadata;
        if (shape.size() == 4 && (shape[3] == 3 || shape[3] == 1)) {
            const auto image = CreateImage(builder(), shape[3] == 3 ? Colors::Rgb : Colors::Gray);
            input(position).try_emplace(contentField,
                                        CreateContent(builder(), Properties::Image, image.Union()).Union());
        }
    }

    void setNormalization(std::size_t position, const MetadataChange& change, DType dtype)
    {
        using namespace metadata;
        const auto numbers = CreateNormalizationDirect(builder(), &change.means, &change.deviations);
        const Tensor* stored = storedTensor(m_old, MetadataPatch::inputsField, position);
        replaceIn(input(position)[processesField], itemsOf(stored ? stored->processes() : nullptr),
                  CreateProcess(builder(), ProcessOptions::Normalization, numbers.Union()).Union(),
                  [](const Process* process) { return process->options_as_Normalization() != nullptr; });
        if (!isFloat(dtype))
            return;
        std::vector<float> lowest;
        std::vector<float> highest;
        for (std::size_t channel = 0; channel < change.means.size(); ++channel) {
            lowest.push_back(-change.means[channel] / change.deviations[channel]);
            highest.push_back((255 - change.means[channel]) / change.deviations[channel]);
        }
        input(position)[extremesField] = CreateExtremesDirect(builder(), &highest, &lowest).Union();
    }

    /// Labels in a named language stay.
    void setLabels(std::size_t position, const std::string& name, metadata::FileKind kind)
    {
        using namespace metadata;
        auto& fields = m_tensors[MetadataPatch::outputsField][position];
        fields.try_emplace(contentField,
                           CreateContent(builder(), Properties::Feature, CreateUnread(builder()).Union()).Union());
        const Tensor* stored = storedTensor(m_old, MetadataPatch::outputsField, position);
        replaceIn(fields[filesField], itemsOf(stored ? stored->files() : nullptr),
                  CreatePackedFileDirect(builder(), name.c_str(), nullptr, kind).Union(), [&](const PackedFile* file) {
                      return flatbuffers::GetString(file->name()) == name || (file->kind() == kind && !file->locale());
                  });
    }

    Buffer finish() &&
    {
        for (const auto& [side, tensors] : m_tensors) {
            std::vector<Offset> tables(tensors.size());
            std::ranges::transform(tensors, tables.begin(), std::bind_front(&MetadataPatch::addTable, &m_patch));
            m_patch.main()[side] = m_patch.addList(tables);
        }
        return std::move(m_patch).finish();
    }

private:
    using Offset = MetadataPatch::Offset;

    static constexpr std::size_t nameField = 0;
    static constexpr std::size_t contentField = 3;
    static constexpr std::size_t processesField = 4;
    static constexpr std::size_t extremesField = 5;
    static constexpr std::size_t filesField = 6;

    flatbuffers::FlatBufferBuilder& builder() { return m_patch.builder(); }
    MetadataPatch::Fields& input(std::size_t position) { return m_tensors[MetadataPatch::inputsField][position]; }

    /// Readers take the first that suits them.
    template <typename Item, typename Test>
    void replaceIn(Offset& list, const std::vector<const Item*>& stored, Offset added, Test isReplaced)
    {
        const std::vector<Offset> old = m_patch.listAt(list);
        std::vector items{added};
        for (std::size_t index = 0; index < old.size(); ++index) {
            if (!isReplaced(stored.at(index)))
                items.push_back(old[index]);
        }
        list = m_patch.addList(items);
    }

    const Buffer& m_old;
    MetadataPatch m_patch;
    /// By the field of their list.
    std::map<std::size_t, std::vector<MetadataPatch::Fields>> m_tensors;
};

std::set<std::string> filesNamedIn(const Buffer& bytes)
{
    std::set<std::string> names;
    const Metadata decoded = decodeMetadata(bytes).value_or(Metadata{});
    for (const auto* side : {&decoded.inputs, &decoded.outputs}) {
        for (const TensorMetadata& tensor : *side)
            names.insert(tensor.files.begin(), tensor.files.end());
    }
    return names;
}

Buffer blankMetadata()
{
    flatbuffers::FlatBufferBuilder builder;
    metadata::FinishRootBuffer(builder, metadata::CreateRoot(builder));
    return Buffer::of(std::vector(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()));
}

Buffer changedMetadata(Buffer bytes, const Graph& graph, const MetadataChange& change)
{
    const bool normalizes = !change.means.empty();
    const std::size_t input = normalizes ? normalizedInput(graph, change) : 0;
    // A copy is aligned.
    bytes = normalizes ? withoutNormalization(Buffer::ofText(bytes.text()), input, graph.inputs().size())
                       : Buffer::ofText(bytes.text());
    MetadataWriter writer(bytes, graph);
    for (std::size_t position = 0; position < graph.inputs().size(); ++position)
        writer.describePicture(position, graph.shape(graph.inputs()[position]));
    if (normalizes)
        writer.setNormalization(input, change, graph.type(graph.inputs()[input]).dtype);
    if (!change.labels.empty()) {
        const auto [output, kind] = labelledOutput(graph, change.labels.size());
        writer.setLabels(output, change.labelsName, kind);
    }
    return std::move(writer).finish();
}

/// Labels that the metadata no longer names go.
Trailer trailerWithLabels(const Model& model, const Trailer& old, const MetadataChange& change, const Buffer& before,
                          const Buffer& after)
{
    if (old.packedFiles().empty() && !old.movedTo(0).empty())
        fail("it ends in bytes that are not a ZIP, which packed labels would replace");
    const auto wasNamed = filesNamedIn(before);
    const auto isNamed = filesNamedIn(after);
    std::map<std::string, std::vector<Buffer>> files;
    for (const Attachment& attachment : format().attachments(model)) {
        if (attachment.isPackedFile && (isNamed.contains(attachment.name) || !wasNamed.contains(attachment.name)))
            files[attachment.name] = {attachment.data};
    }
    files[change.labelsName] = {Buffer::ofText(fmt::format("{}\n", fmt::join(change.labels, "\n")))};
    return {zipOf(files), 0};
}

} // namespace

Model withMetadata(const Model& model, const MetadataChange& change)
{
    const auto* old = dynamic_cast<const ModelExtra*>(model.native.get());
    const auto extra = old ? std::make_shared<ModelExtra>(*old) : std::make_shared<ModelExtra>();
    const Graph& graph = model.graph(0);
    const Interface current{graph.inputs(), graph.outputs()};
    const bool adds = !change.means.empty() || !change.labels.empty();
    auto entry = std::ranges::find(extra->metadata, metadataName, &ModelExtra::Metadata::name);
    if (entry == extra->metadata.end() && !adds)
        return model;
    if (entry == extra->metadata.end())
        entry = extra->metadata.insert(entry, {std::string(metadataName), blankMetadata()});
    const auto before =
        metadataForInterface(entry->data, change.forgetsTensors ? Interface{} : extra->interface, current);
    if (!before || !decodeMetadata(*before))
        fail("{}", damagedMetadata);
    try {
        entry->data = adds ? changedMetadata(*before, graph, change) : *before;
    } catch (const MetadataPatch::Damaged&) {
        fail("{}", damagedMetadata);
    }
    extra->interface = current;
    if (!change.labels.empty())
        extra->trailer = trailerWithLabels(model, extra->trailer, change, *before, entry->data);
    Model after = model;
    after.native = extra;
    return after;
}

} // namespace graft::tflite
