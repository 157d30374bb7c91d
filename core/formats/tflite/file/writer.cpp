#include "core/formats/tflite/format.h"

#include "core/formats/tflite/file/checks.h"
#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/file/metadata.h"
#include "core/formats/tflite/file/stored_shapes.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/graph/error.h"

#include <fmt/format.h>
#include <model_generated.h>

#include <map>

namespace graft::tflite {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;
using flatbuffers::Vector;

constexpr std::size_t dataAlignment = 16;
/// A FlatBuffer ends at 2 GB, and this leaves room for its tables.
constexpr std::int64_t mostInlineBytes = 1'900'000'000;
/// Below this, copying weights for a run costs less than keeping track of them.
constexpr std::int64_t mostCopiedBytes = 32 << 20;
constexpr std::size_t largestPage = 1 << 16;

enum class Destination : std::uint8_t { File, Runtime };

/// These list tensors or ops by position, and describe a schedule that no longer holds once the graph changes.
bool dependsOnPositions(std::string_view metadata)
{
    return metadata == "OfflineMemoryAllocation" || metadata == "model_control_dependencies";
}

std::size_t aligned(std::size_t size)
{
    return (size + dataAlignment - 1) / dataAlignment * dataAlignment;
}

template <typename Extra>
const Extra& extraOr(const Native* native)
{
    static const Extra none;
    const auto* extra = dynamic_cast<const Extra*>(native);
    return extra ? *extra : none;
}

class Writer {
public:
    /// `appendAt` is where data after the FlatBuffer will start.
    Writer(const Model& model, Destination destination, std::size_t appendAt)
        : m_model(model),
          m_extra(extraOr<ModelExtra>(model.native.get())),
          m_destination(destination),
          m_appendEnd(appendAt),
          m_isTooLarge(sizeOf(model).weightBytes >
                       (destination == Destination::Runtime ? mostCopiedBytes : mostInlineBytes)),
          // Growing would hold the weights three times over.
          m_builder((1 << 20) + (m_isTooLarge ? 0 : static_cast<std::size_t>(sizeOf(model).weightBytes) / 16 * 17))
    {
    }

    Written write()
    {
        m_buffers.push_back(schema::CreateBuffer(m_builder));
        std::vector<Offset<schema::SubGraph>> subgraphs;
        subgraphs.reserve(m_model.graphs.size());
        for (const auto& graph : m_model.graphs)
            subgraphs.push_back(writeGraph(*graph));
        std::vector<Offset<schema::SignatureDef>> signatures;
        signatures.reserve(m_model.signatures.size());
        for (const Signature& signature : m_model.signatures)
            signatures.push_back(writeSignature(signature));
        const auto metadata = writeMetadata();
        std::vector<std::int32_t> unnamed;
        unnamed.reserve(m_extra.unnamedMetadata.size());
        for (const Buffer& data : m_extra.unnamedMetadata)
            unnamed.push_back(static_cast<std::int32_t>(bufferIndex(data, false)));
        for (const Buffer& data : m_extra.unreferencedBuffers)
            bufferIndex(data, m_isTooLarge);

        const auto groups = tables<schema::ExternalBufferGroup>("ExternalBufferGroup", m_extra.externalBufferGroups);
        const auto externals = tables<schema::ExternalBuffer>("ExternalBuffer", m_extra.externalBuffers);
        const auto codes = m_builder.CreateVector(m_codes);
        const auto graphs = m_builder.CreateVector(subgraphs);
        const auto description = text(m_extra.description);
        const auto buffers = m_builder.CreateVector(m_buffers);
        const auto unnamedList = list(unnamed);
        const auto metadataList = list(metadata);
        const auto signatureList = list(signatures);
        schema::FinishModelBuffer(m_builder,
                                  schema::CreateModel(m_builder, m_extra.version, codes, graphs, description, buffers,
                                                      unnamedList, metadataList, signatureList, groups, externals));
        const auto owner = std::make_shared<const flatbuffers::DetachedBuffer>(m_builder.Release());
        m_written.pieces.insert(m_written.pieces.begin(), Buffer(owner, {owner->data(), owner->size()}));
        return std::move(m_written);
    }

private:
    Offset<flatbuffers::String> text(const std::string& string)
    {
        return string.empty() ? 0 : m_builder.CreateString(string);
    }

    template <typename Item>
    Offset<Vector<Item>> list(const std::vector<Item>& items)
    {
        return items.empty() ? 0 : m_builder.CreateVector(items);
    }

    Offset<Vector<std::int32_t>> shape(const std::optional<Ints>& sizes)
    {
        return sizes ? m_builder.CreateVector(std::vector<std::int32_t>(sizes->begin(), sizes->end())) : 0;
    }

    template <typename Table>
    Offset<Vector<Offset<Table>>> tables(std::string_view type, const std::vector<Attributes>& records)
    {
        std::vector<Offset<Table>> offsets;
        offsets.reserve(records.size());
        for (const Attributes& record : records)
            offsets.emplace_back(writeTable(m_builder, tableType(type), record));
        return list(offsets);
    }

    Offset<void> unionTable(std::string_view name, std::uint8_t tag, const Attributes& attributes)
    {
        const auto type = tag == 0 ? std::nullopt : unionMember(name, tag);
        return type ? writeTable(m_builder, *type, attributes) : 0;
    }

    Offset<Vector<std::uint8_t>> inlineBytes(const Buffer& data)
    {
        if (data.empty())
            return 0;
        m_builder.ForceVectorAlignment(data.size(), 1, dataAlignment);
        return m_builder.CreateVector(data.data(), data.size());
    }

    /// Bytes other than weights can fill a FlatBuffer too.
    bool fitsInline(const Buffer& data) const
    {
        return data.empty() || m_builder.GetSize() + data.size() <= mostInlineBytes;
    }

    /// Queues bytes to follow the FlatBuffer, and returns their offset in the file.
    std::uint64_t appendBytes(const Buffer& data)
    {
        std::size_t offset = aligned(m_appendEnd);
        if (const auto address = reinterpret_cast<std::uintptr_t>(data.data());
            m_destination == Destination::Runtime && data.size() > largestPage && address % dataAlignment == 0)
            offset += (address - offset) % largestPage;
        m_written.pieces.push_back(Buffer::of(std::vector<std::uint8_t>(offset - m_appendEnd)));
        m_written.pieces.push_back(data);
        m_appendEnd = offset + data.size();
        return offset;
    }

    std::uint32_t bufferIndex(const Buffer& data, bool mustAppend)
    {
        if (data.empty())
            return 0;
        const auto [entry, isNew] = m_bufferIndices.try_emplace({data.data(), data.size()}, m_buffers.size());
        if (isNew && (mustAppend || !fitsInline(data) || m_extra.appendedBuffers.contains(data.data())))
            m_buffers.push_back(schema::CreateBuffer(m_builder, 0, appendBytes(data), data.size()));
        else if (isNew)
            m_buffers.push_back(schema::CreateBuffer(m_builder, inlineBytes(data)));
        return entry->second;
    }

    std::uint32_t codeIndex(const OperatorCode& code)
    {
        const auto [entry, isNew] = m_codeIndices.try_emplace(code, m_codes.size());
        if (isNew)
            m_codes.push_back(schema::CreateOperatorCode(m_builder, code.legacyBuiltin, text(code.custom), code.version,
                                                         static_cast<schema::BuiltinOperator>(code.builtin)));
        return entry->second;
    }

    std::int32_t tensorIndex(ValueId id) const { return id == noValue ? -1 : m_tensorIndices.back()[indexOf(id)]; }

    std::vector<std::int32_t> tensorIndices(const std::vector<ValueId>& ids) const
    {
        std::vector<std::int32_t> indices(ids.size());
        std::ranges::transform(ids, indices.begin(), [&](ValueId id) { return tensorIndex(id); });
        return indices;
    }

    Offset<schema::QuantizationParameters> writeQuantization(const Value& value, const TensorExtra& extra)
    {
        const Quantization& source = value.quantization;
        if (source.empty() && source.zeroPoints.empty() && source.min.empty() && source.max.empty() &&
            source.axis == 0 && extra.detailsTag == 0)
            return 0;
        Attributes fields = extra.details;
        for (std::size_t index = 0; index < value.companions.size(); ++index)
            fields.set(companionFields.at(index), std::int64_t{tensorIndex(value.companions[index])});
        const auto details = unionTable("QuantizationDetails", extra.detailsTag, fields);
        const auto min = list(source.min);
        const auto max = list(source.max);
        const auto scales = list(source.scales);
        const auto zeroPoints = list(source.zeroPoints);
        return schema::CreateQuantizationParameters(m_builder, min, max, scales, zeroPoints,
                                                    static_cast<schema::QuantizationDetails>(extra.detailsTag), details,
                                                    static_cast<std::int32_t>(source.axis));
    }

    static TensorExtra extraForNew(const Value& value)
    {
        TensorExtra extra;
        extra.type = tensorTypeOf(value.type.dtype);
        extra.shape = value.concreteShape();
        if (dynamicCount(value.type.shape) > 0 && !value.shapeIsGuess)
            extra.shapeSignature = value.type.shape;
        extra.hasRank = value.type.ranked;
        extra.isVariable = value.storage == Storage::Variable;
        return extra;
    }

    Offset<schema::Tensor> writeTensor(const Value& value, const TensorExtra& extra)
    {
        const std::uint32_t buffer = bufferIndex(value.data.value_or(Buffer()), m_isTooLarge);
        const auto sizes = shape(extra.shape);
        const auto name = extra.hasName ? m_builder.CreateString(value.name) : text(value.name);
        const auto quantization = writeQuantization(value, extra);
        const Offset<schema::SparsityParameters> sparsity =
            extra.sparsity ? writeTable(m_builder, tableType("SparsityParameters"), *extra.sparsity) : 0;
        const auto signature = shape(extra.shapeSignature);
        const auto variants = tables<schema::VariantSubType>("VariantSubType", extra.variants);
        return schema::CreateTensor(m_builder, sizes, static_cast<schema::TensorType>(extra.type), buffer, name,
                                    quantization, extra.isVariable, sparsity, signature, extra.hasRank, variants,
                                    extra.externalBuffer);
    }

    Offset<schema::Operator> writeOperator(const Node& node)
    {
        const OperatorExtra& extra = extraOf(node);
        if (extra.code.custom == "DISPATCH_OP")
            fail("it is compiled for an NPU, and its DISPATCH_OP holds file offsets that Graft cannot update");
        const std::uint32_t code = codeIndex(extra.code);
        const auto inputs = m_builder.CreateVector(tensorIndices(node.inputs));
        const auto outputs = m_builder.CreateVector(tensorIndices(node.outputs));
        const auto options = unionTable("BuiltinOptions", extra.optionsTag, node.attributes);
        const auto options2 =
            unionTable("BuiltinOptions2", extra.options2Tag, extra.optionsTag == 0 ? node.attributes : extra.options2);
        const bool isAppended = extra.customOptionsAreAppended || !fitsInline(extra.customOptions);
        const auto custom = isAppended ? 0 : inlineBytes(extra.customOptions);
        const auto mutating = list(extra.mutatingInputs);
        const auto intermediates = list(tensorIndices(node.intermediates));
        return schema::CreateOperator(
            m_builder, code, inputs, outputs, static_cast<schema::BuiltinOptions>(extra.optionsTag), options, custom,
            static_cast<schema::CustomOptionsFormat>(extra.customOptionsFormat), mutating, intermediates,
            isAppended ? appendBytes(extra.customOptions) : 0, isAppended ? extra.customOptions.size() : 0,
            static_cast<schema::BuiltinOptions2>(extra.options2Tag), options2, extra.debugMetadata);
    }

    Offset<schema::SubGraph> writeGraph(const Graph& graph)
    {
        const auto values = graph.values();
        auto& indices = m_tensorIndices.emplace_back(graph.valueLimit());
        for (std::size_t index = 0; index < values.size(); ++index)
            indices[indexOf(values[index])] = static_cast<std::int32_t>(index);

        std::vector<Offset<schema::Tensor>> tensors;
        for (const ValueId id : values) {
            const Value& value = graph.value(id);
            const auto* extra = dynamic_cast<const TensorExtra*>(value.native.get());
            tensors.push_back(extra ? writeTensor(value, *extra) : writeTensor(value, extraForNew(value)));
        }
        std::vector<Offset<schema::Operator>> operators;
        for (const NodeId id : graph.order())
            operators.push_back(writeOperator(graph.node(id)));
        const auto inputs = tensorIndices(graph.inputs());
        const auto outputs = tensorIndices(graph.outputs());
        const auto tensorList = m_builder.CreateVector(tensors);
        const auto inputList = m_builder.CreateVector(inputs);
        const auto outputList = m_builder.CreateVector(outputs);
        const auto operatorList = m_builder.CreateVector(operators);
        return schema::CreateSubGraph(m_builder, tensorList, inputList, outputList, operatorList, text(graph.name()),
                                      extraOr<GraphExtra>(graph.native()).debugMetadata);
    }

    Offset<schema::SignatureDef> writeSignature(const Signature& signature)
    {
        const auto ports = [&](const std::vector<Signature::Port>& list) {
            std::vector<Offset<schema::TensorMap>> maps;
            for (const auto& [key, value] : list) {
                const auto index = static_cast<std::uint32_t>(m_tensorIndices.at(signature.graph)[indexOf(value)]);
                maps.push_back(schema::CreateTensorMap(m_builder, m_builder.CreateString(key), index));
            }
            return m_builder.CreateVector(maps);
        };
        const auto inputs = ports(signature.inputs);
        const auto outputs = ports(signature.outputs);
        const auto& extra = extraOr<SignatureExtra>(signature.native.get());
        const auto key = extra.hasKey ? m_builder.CreateString(signature.key) : text(signature.key);
        const auto tag = text(extra.legacyTag);
        return schema::CreateSignatureDef(m_builder, inputs, outputs, key, tag,
                                          static_cast<std::uint32_t>(signature.graph));
    }

    Buffer runtimeVersion(const Buffer& stated)
    {
        constexpr std::size_t fieldSize = 16;
        const std::string_view was = stated.text().substr(0, stated.text().find('\0'));
        auto needed = was.empty() ? std::nullopt : oldestRuntime(m_model);
        if (!needed || !isOlderRelease(was, needed->release))
            return stated;
        warn(m_written.warnings, "newer-runtime", "The model needs runtime {} or newer, and now says so; it said {}.",
             needed->release, was);
        needed->release.resize(fieldSize);
        return Buffer::ofText(needed->release);
    }

    std::vector<Offset<schema::Metadata>> writeMetadata()
    {
        const bool isEdited = std::ranges::any_of(m_model.graphs, &Graph::isEdited);
        std::vector<Offset<schema::Metadata>> entries;
        for (const auto& [name, data] : m_extra.metadata) {
            if (isEdited && dependsOnPositions(name)) {
                warn(m_written.warnings, "stale-metadata",
                     "The metadata '{}' was left out: it plans the graph as it was before the rewrites.", name);
                continue;
            }
            auto current = std::optional(isEdited && name == "min_runtime_version" ? runtimeVersion(data) : data);
            if (name == metadataName)
                current = metadataForInterface(data, m_extra.interface,
                                               {m_model.graph(0).inputs(), m_model.graph(0).outputs()});
            if (!current)
                fail("its TFLITE_METADATA is damaged, and cannot follow the new inputs and outputs");
            // Buffers are told apart by address, so each must outlive the table of them.
            const std::uint32_t buffer = bufferIndex(m_madeBuffers.emplace_back(*current), false);
            entries.push_back(schema::CreateMetadata(m_builder, m_builder.CreateString(name), buffer));
        }
        return entries;
    }

    const Model& m_model;
    const ModelExtra& m_extra;
    Destination m_destination;
    std::size_t m_appendEnd;
    bool m_isTooLarge;
    FlatBufferBuilder m_builder;
    Written m_written;
    std::vector<Buffer> m_madeBuffers;
    std::vector<Offset<schema::Buffer>> m_buffers;
    std::map<std::pair<const std::uint8_t*, std::size_t>, std::uint32_t> m_bufferIndices;
    std::vector<Offset<schema::OperatorCode>> m_codes;
    std::map<OperatorCode, std::uint32_t> m_codeIndices;
    /// For each graph written so far, the position of each value.
    std::vector<std::vector<std::int32_t>> m_tensorIndices;
};

std::size_t totalSize(const std::vector<Buffer>& pieces)
{
    std::size_t size = 0;
    for (const Buffer& piece : pieces)
        size += piece.size();
    return size;
}

Written writeFor(Destination destination, const Model& model)
{
    checkWritable(model);
    Written written = Writer(model, destination, dataAlignment).write();
    // Appended data starts where the FlatBuffer ends, and that does not depend on the offsets in it.
    if (written.pieces.size() == 1)
        return written;
    const std::size_t appendAt = std::exchange(written, {}).pieces.front().size();
    return Writer(model, destination, appendAt).write();
}

} // namespace

void checkWritable(const Model& model)
{
    const auto& extra = extraOr<ModelExtra>(model.native.get());
    if (!extra.unknownFields.empty())
        fail("it has {}, which is newer than this version of Graft and would be lost",
             fmt::join(extra.unknownFields, " and "));
}

Written write(const Model& model)
{
    const auto& extra = extraOr<ModelExtra>(model.native.get());
    Written written = writeFor(Destination::File, withCurrentStoredShapes(model));
    if (Buffer trailer = extra.trailer.movedTo(totalSize(written.pieces)); !trailer.empty())
        written.pieces.push_back(std::move(trailer));
    return written;
}

std::vector<Buffer> writeForRunning(const Model& model)
{
    checkRunnable(model);
    return writeFor(Destination::Runtime, model).pieces;
}

} // namespace graft::tflite
