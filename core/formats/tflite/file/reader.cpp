#include "core/formats/tflite/format.h"

#include "core/formats/tflite/file/checks.h"
#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/file/shape_guesses.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/edit.h"
#include "core/graph/error.h"
#include "core/graph/lists.h"

#include <fmt/format.h>
#include <model_generated.h>

#include <map>

namespace graft::tflite {
namespace {

using flatbuffers::Offset;
using flatbuffers::Vector;

/// Copies, since old converters did not align their 64-bit vectors.
template <typename Item>
std::vector<Item> copyOf(const Vector<Item>* vector)
{
    std::vector<Item> items(vector ? vector->size() : 0);
    if (!items.empty())
        std::memcpy(items.data(), vector->Data(), items.size() * sizeof(Item));
    return items;
}

template <typename Table>
std::vector<const Table*> tablesOf(const Vector<Offset<Table>>* vector)
{
    return vector ? std::vector<const Table*>(vector->begin(), vector->end()) : std::vector<const Table*>();
}

std::optional<Ints> shapeOf(const Vector<std::int32_t>* vector)
{
    return vector ? std::optional(Ints(vector->begin(), vector->end())) : std::nullopt;
}

ValueId tensorAt(std::int64_t index, std::size_t count, std::string_view user)
{
    if (index < 0 || index >= static_cast<std::int64_t>(count))
        fail("{} uses tensor {}, but its subgraph has only {}", user, index, count);
    return idAt<ValueId>(static_cast<std::size_t>(index));
}

std::vector<ValueId> tensorsAt(const Vector<std::int32_t>* indices, std::size_t count, std::string_view user,
                               bool mayBeAbsent)
{
    std::vector<ValueId> ids;
    for (const std::int32_t index : copyOf(indices))
        ids.push_back(index == -1 && mayBeAbsent ? noValue : tensorAt(index, count, user));
    return ids;
}

void readShape(Value& value, const TensorExtra& extra)
{
    const Shape stored = extra.shape.value_or(Shape{});
    const bool isSigned = extra.shapeSignature && !extra.shapeSignature->empty() && !value.data;
    Shape& shape = value.type.shape;
    shape = isSigned ? *extra.shapeSignature : stored;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] < 0 || (stored.size() == shape.size() && stored[axis] != shape[axis]))
            shape[axis] = dynamicSize;
    }
    value.type.ranked = !shape.empty() || extra.hasRank || value.data.has_value();
    if (dynamicCount(shape) > 0)
        value.nominalShape = stored;
}

void checkWeights(const Value& value)
{
    if (!value.data || value.storage == Storage::Encoded || bitWidth(value.type.dtype) == 0)
        return;
    const auto needed = value.type.byteCount();
    if (!needed)
        fail("the constant '{}' has the impossible shape {}", value.name, shapeText(value.type.shape));
    if (std::ssize(*value.data) < *needed)
        fail("the weights of '{}' are too short: {} needs {} bytes, and the file has {}", value.name,
             typeText(value.type), *needed, value.data->size());
}

class Reader {
public:
    explicit Reader(const Buffer& file)
        : m_file(file), m_end(verifiedSize(file)), m_root(*schema::GetModel(file.data()))
    {
    }

    Model read()
    {
        noteUnknown("Model", &m_root);
        readBuffers();
        readCodes();
        const auto subgraphs = tablesOf(m_root.subgraphs());
        if (subgraphs.empty())
            fail("the model has no subgraph");
        for (const schema::SubGraph* subgraph : subgraphs) {
            for (const schema::Tensor* tensor : tablesOf(subgraph->tensors()))
                m_marksDynamicShapes = m_marksDynamicShapes || tensor->has_rank() || tensor->shape_signature();
        }
        for (const schema::SubGraph* subgraph : subgraphs)
            m_model.graphs.push_back(std::make_shared<const Graph>(readGraph(*subgraph)));
        for (const schema::SignatureDef* signature : tablesOf(m_root.signature_defs()))
            readSignature(*signature);
        for (auto& [index, edit] : m_signedGraphs)
            m_model.graphs[index] = std::make_shared<const Graph>(std::move(edit).assembled());
        readModelFields();
        m_extra->interface = {m_model.graph(0).inputs(), m_model.graph(0).outputs()};
        m_model.source = m_file;
        m_model.native = m_extra;
        m_model.warnings = warningsAbout(m_model);
        return std::move(m_model);
    }

private:
    void noteUnknown(std::string_view table, const void* record)
    {
        findUnknownFields(typeNamed(table), record, m_extra->unknownFields);
    }

    Attributes readWhole(std::string_view table, const void* record)
    {
        return readTable(typeNamed(table), record, m_extra->unknownFields);
    }

    TableType typeNamed(std::string_view table)
    {
        const auto found = m_types.find(table);
        return found != m_types.end() ? found->second : m_types[table] = tableType(table);
    }

    Attributes readUnion(std::string_view name, std::uint8_t tag, const void* record)
    {
        if (tag == 0)
            return {};
        if (const auto type = unionMember(name, tag))
            return readTable(*type, record, m_extra->unknownFields);
        m_extra->unknownFields.insert(fmt::format("member {} of {}", tag, name));
        return {};
    }

    Buffer bytesOf(const Vector<std::uint8_t>* vector) const
    {
        return vector ? m_file.slice(static_cast<std::size_t>(vector->data() - m_file.data()), vector->size())
                      : Buffer();
    }

    Buffer appendedBytes(std::uint64_t offset, std::uint64_t size)
    {
        if (offset > m_file.size() || size > m_file.size() - offset)
            fail("the model is cut off: it has {} bytes, and needs {} more from byte {} on", m_file.size(), size,
                 offset);
        m_end = std::max(m_end, offset + size);
        return m_file.slice(offset, size);
    }

    void readBuffers()
    {
        for (const schema::Buffer* buffer : tablesOf(m_root.buffers())) {
            noteUnknown("Buffer", buffer);
            // The converter writes an offset of 1 for a buffer that it did not append after all.
            const bool isAppended = buffer->offset() > 1;
            m_buffers.push_back(isAppended ? appendedBytes(buffer->offset(), buffer->size()) : bytesOf(buffer->data()));
            if (isAppended)
                m_extra->appendedBuffers.insert(m_buffers.back().data());
        }
        m_bufferIsUsed.resize(m_buffers.size());
    }

    Buffer bufferAt(std::int64_t index, std::string_view user, std::string_view name)
    {
        if (index == 0 && m_buffers.empty())
            return {};
        if (index < 0 || index >= std::ssize(m_buffers))
            fail("{} '{}' uses buffer {}, but the model has only {}", user, name, index, m_buffers.size());
        m_bufferIsUsed[static_cast<std::size_t>(index)] = true;
        return m_buffers[static_cast<std::size_t>(index)];
    }

    void readCodes()
    {
        for (const schema::OperatorCode* entry : tablesOf(m_root.operator_codes())) {
            noteUnknown("OperatorCode", entry);
            OperatorCode code{static_cast<std::int32_t>(entry->builtin_code()), entry->deprecated_builtin_code(),
                              flatbuffers::GetString(entry->custom_code()), entry->version()};
            std::string name = enumerator("BuiltinOperator", code.code()).name;
            const Kind kind = opInfo(name).kind;
            if (name == "CUSTOM" && !code.custom.empty())
                name = code.custom;
            m_codes.push_back({name.empty() ? fmt::format("BUILTIN_{}", code.code()) : name, kind, std::move(code)});
        }
    }

    void readQuantization(const schema::QuantizationParameters& source, Value& value, TensorExtra& extra,
                          std::size_t tensorCount)
    {
        noteUnknown("QuantizationParameters", &source);
        value.quantization = {copyOf(source.scale()), copyOf(source.zero_point()), source.quantized_dimension(),
                              copyOf(source.min()), copyOf(source.max())};
        extra.detailsTag = static_cast<std::uint8_t>(source.details_type());
        extra.details = readUnion("QuantizationDetails", extra.detailsTag, source.details());
        for (const std::string_view field : companionFields) {
            const std::int64_t index = extra.details.integer(field, -1);
            if (extra.details.find(field))
                value.companions.push_back(index == -1 ? noValue : tensorAt(index, tensorCount, value.name));
        }
    }

    Value readTensor(const schema::Tensor& tensor, std::size_t index, std::size_t tensorCount)
    {
        noteUnknown("Tensor", &tensor);
        auto extra = std::make_shared<TensorExtra>();
        extra->type = static_cast<std::int8_t>(tensor.type());
        extra->shape = shapeOf(tensor.shape());
        extra->shapeSignature = shapeOf(tensor.shape_signature());
        extra->hasName = tensor.name() != nullptr;
        extra->hasRank = tensor.has_rank();
        extra->isVariable = tensor.is_variable();
        extra->tensorIndex = index;
        extra->bufferIndex = tensor.buffer();
        extra->externalBuffer = tensor.external_buffer();
        if (tensor.sparsity())
            extra->sparsity = readWhole("SparsityParameters", tensor.sparsity());
        for (const schema::VariantSubType* variant : tablesOf(tensor.variant_tensors()))
            extra->variants.push_back(readWhole("VariantSubType", variant));

        Value value{.name = flatbuffers::GetString(tensor.name()), .type = {dtypeOf(extra->type)}};
        if (Buffer data = bufferAt(tensor.buffer(), "tensor", value.name);
            !data.empty() || extra->externalBuffer != 0 || extra->sparsity)
            value.data = std::move(data);
        readShape(value, *extra);
        if (tensor.quantization())
            readQuantization(*tensor.quantization(), value, *extra, tensorCount);
        if (extra->sparsity || extra->externalBuffer != 0 || extra->detailsTag != 0)
            value.storage = Storage::Encoded;
        checkWeights(value);
        if (extra->isVariable)
            value.storage = Storage::Variable;
        value.native = std::move(extra);
        return value;
    }

    Node readOperator(const schema::Operator& op, std::size_t position, const std::vector<Value>& values)
    {
        noteUnknown("Operator", &op);
        if (op.opcode_index() >= m_codes.size())
            fail("operator {} uses operator code {}, but the model has only {}", position, op.opcode_index(),
                 m_codes.size());
        const KnownCode& known = m_codes[op.opcode_index()];
        const std::string user = fmt::format("operator {} ({})", position, known.name);
        Node node{known.name, known.kind, tensorsAt(op.inputs(), values.size(), user, true),
                  tensorsAt(op.outputs(), values.size(), user, true),
                  tensorsAt(op.intermediates(), values.size(), user, true)};

        auto extra = std::make_shared<OperatorExtra>();
        extra->code = known.code;
        extra->optionsTag = static_cast<std::uint8_t>(op.builtin_options_type());
        extra->options2Tag = static_cast<std::uint8_t>(op.builtin_options_2_type());
        node.attributes = readUnion("BuiltinOptions", extra->optionsTag, op.builtin_options());
        (extra->optionsTag == 0 ? node.attributes : extra->options2) =
            readUnion("BuiltinOptions2", extra->options2Tag, op.builtin_options_2());
        extra->customOptionsAreAppended = op.large_custom_options_offset() > 1;
        extra->customOptions = extra->customOptionsAreAppended
                                   ? appendedBytes(op.large_custom_options_offset(), op.large_custom_options_size())
                                   : bytesOf(op.custom_options());
        extra->customOptionsFormat = static_cast<std::int8_t>(op.custom_options_format());
        extra->mutatingInputs = copyOf(op.mutating_variable_inputs());
        extra->debugMetadata = op.debug_metadata_index();

        const auto holdsState = [&](ValueId id) {
            return id != noValue && (values[indexOf(id)].storage == Storage::Variable ||
                                     values[indexOf(id)].type.dtype == DType::Resource);
        };
        if (node.outputs.empty() || contains(node.outputs, noValue) || !node.intermediates.empty() ||
            std::ranges::any_of(node.inputs, holdsState) || std::ranges::any_of(node.outputs, holdsState) ||
            std::ranges::count(extra->mutatingInputs, 1) > 0)
            node.kind = Kind::Opaque;
        node.native = std::move(extra);
        for (const std::int64_t called : dialect().calledGraphs(node)) {
            if (called < 0 || called >= m_root.subgraphs()->size())
                fail("{} runs subgraph {}, but the model has only {}", user, called, m_root.subgraphs()->size());
        }
        return node;
    }

    /// A constant with no elements has no bytes to tell it from a computed tensor.
    static void markEmptyConstants(std::vector<Value>& values, const std::vector<Node>& nodes,
                                   const std::vector<ValueId>& inputs)
    {
        std::vector<bool> isWritten(values.size());
        for (const ValueId id : inputs)
            isWritten[indexOf(id)] = true;
        for (const Node& node : nodes) {
            for (const ValueId id : node.outputs) {
                if (id != noValue)
                    isWritten[indexOf(id)] = true;
            }
        }
        for (std::size_t index = 0; index < values.size(); ++index) {
            if (!isWritten[index] && !values[index].data && elementCount(values[index].type.shape) == 0)
                values[index].data = Buffer();
        }
    }

    Graph readGraph(const schema::SubGraph& subgraph)
    {
        noteUnknown("SubGraph", &subgraph);
        const auto tensors = tablesOf(subgraph.tensors());
        std::vector<Value> values;
        values.reserve(tensors.size());
        for (const schema::Tensor* tensor : tensors)
            values.push_back(readTensor(*tensor, values.size(), tensors.size()));
        auto inputs = tensorsAt(subgraph.inputs(), values.size(), "the list of inputs", false);
        auto outputs = tensorsAt(subgraph.outputs(), values.size(), "the list of outputs", false);
        for (const ValueId id : inputs) {
            // An input that comes with data is still the caller's to set.
            if (values[indexOf(id)].data)
                values[indexOf(id)].storage = Storage::Variable;
        }
        std::vector<Node> nodes;
        for (const schema::Operator* op : tablesOf(subgraph.operators()))
            nodes.push_back(readOperator(*op, nodes.size(), values));
        markEmptyConstants(values, nodes, inputs);
        if (!m_marksDynamicShapes)
            distrustGuessedShapes(nodes, values);

        auto extra = std::make_shared<GraphExtra>();
        extra->debugMetadata = subgraph.debug_metadata_index();
        Edit edit{Graph(dialect(), flatbuffers::GetString(subgraph.name()), std::move(extra))};
        // By index, since a tensor that names later ones as its scales has made room for those.
        for (std::size_t index = 0; index < values.size(); ++index)
            edit.adopt(idAt<ValueId>(index), std::make_shared<const Value>(std::move(values[index])));
        for (Node& node : nodes)
            edit.addNode(std::move(node));
        edit.setInterface(std::move(inputs), std::move(outputs));
        return std::move(edit).assembled();
    }

    void readSignature(const schema::SignatureDef& source)
    {
        noteUnknown("SignatureDef", &source);
        auto extra = std::make_shared<SignatureExtra>();
        extra->hasKey = source.signature_key() != nullptr;
        extra->legacyTag = flatbuffers::GetString(source.deprecated_tag());
        Signature signature{.key = flatbuffers::GetString(source.signature_key()),
                            .graph = source.subgraph_index(),
                            .native = std::move(extra)};
        const std::string user = fmt::format("the signature '{}'", signature.key);
        if (signature.graph >= m_model.graphs.size())
            fail("{} runs subgraph {}, but the model has only {}", user, signature.graph, m_model.graphs.size());
        Edit& edit = m_signedGraphs.try_emplace(signature.graph, m_model.graph(signature.graph)).first->second;
        for (auto [ports, maps] :
             {std::pair(&signature.inputs, source.inputs()), std::pair(&signature.outputs, source.outputs())}) {
            for (const schema::TensorMap* map : tablesOf(maps)) {
                noteUnknown("TensorMap", map);
                ports->push_back({flatbuffers::GetString(map->name()),
                                  tensorAt(map->tensor_index(), edit.graph().valueLimit(), user)});
                edit.pin(ports->back().value);
            }
        }
        m_model.signatures.push_back(std::move(signature));
    }

    void readModelFields()
    {
        m_extra->version = m_root.version();
        m_extra->description = flatbuffers::GetString(m_root.description());
        for (const schema::Metadata* entry : tablesOf(m_root.metadata())) {
            noteUnknown("Metadata", entry);
            const std::string name = flatbuffers::GetString(entry->name());
            m_extra->metadata.push_back({name, bufferAt(entry->buffer(), "the metadata", name)});
        }
        for (const std::int32_t index : copyOf(m_root.metadata_buffer()))
            m_extra->unnamedMetadata.push_back(bufferAt(index, "the list", "metadata_buffer"));
        for (std::size_t index = 0; index < m_buffers.size(); ++index) {
            if (!m_bufferIsUsed[index] && !m_buffers[index].empty())
                m_extra->unreferencedBuffers.push_back(m_buffers[index]);
        }
        for (const auto* group : tablesOf(m_root.external_buffer_groups()))
            m_extra->externalBufferGroups.push_back(readWhole("ExternalBufferGroup", group));
        for (const auto* buffer : tablesOf(m_root.external_buffers()))
            m_extra->externalBuffers.push_back(readWhole("ExternalBuffer", buffer));
        m_extra->trailer = Trailer(m_file, m_end);
    }

    struct KnownCode {
        std::string name;
        Kind kind;
        OperatorCode code;
    };

    const Buffer& m_file;
    /// Where the last thing that the model points at ends.
    std::size_t m_end;
    const schema::Model& m_root;
    Model m_model;
    std::shared_ptr<ModelExtra> m_extra = std::make_shared<ModelExtra>();
    std::unordered_map<std::string_view, TableType> m_types;
    std::vector<Buffer> m_buffers;
    std::vector<bool> m_bufferIsUsed;
    std::vector<KnownCode> m_codes;
    /// One edit for all the signatures of a subgraph.
    std::map<std::size_t, Edit> m_signedGraphs;
    bool m_marksDynamicShapes = false;
};

} // namespace

bool hasIdentifier(const Buffer& file)
{
    return file.size() >= 8 && schema::ModelBufferHasIdentifier(file.data());
}

Model read(const Buffer& file)
{
    if (!hasIdentifier(file))
        fail("this is not a .tflite model");
    return Reader(file).read();
}

} // namespace graft::tflite
