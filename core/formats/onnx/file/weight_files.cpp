#include "core/formats/onnx/file/weight_files.h"

#include "core/graph/limits.h"
#include "core/io/file.h"

#include <charconv>

namespace graft::onnx {
namespace {

/// Only the messages that may hold a tensor count.
MessageType typeIn(MessageType owner, const Field& field)
{
    using enum MessageType;
    static const std::map<std::pair<MessageType, int>, MessageType> children{
        {{Model, ModelField::Graph}, Graph},
        {{Model, ModelField::Training}, Training},
        {{Model, ModelField::Function}, Function},
        {{Graph, GraphField::Node}, Node},
        {{Graph, GraphField::Initializer}, Tensor},
        {{Graph, GraphField::Sparse}, Sparse},
        {{Node, NodeField::Attribute}, Attribute},
        {{Attribute, AttributeField::Tensor}, Tensor},
        {{Attribute, AttributeField::Tensors}, Tensor},
        {{Attribute, AttributeField::Graph}, Graph},
        {{Attribute, AttributeField::Graphs}, Graph},
        {{Attribute, AttributeField::Sparse}, Sparse},
        {{Attribute, AttributeField::Sparses}, Sparse},
        {{Sparse, SparseField::Values}, Tensor},
        {{Sparse, SparseField::Indices}, Tensor},
        {{Function, FunctionField::Node}, Node},
        {{Function, FunctionField::Attribute}, Attribute},
        {{Training, TrainingField::Initialization}, Graph},
        {{Training, TrainingField::Algorithm}, Graph}};
    const auto found = field.isDelimited ? children.find({owner, field.number}) : children.end();
    return found == children.end() ? Other : found->second;
}

/// Empty unless the tensor is external.
std::map<std::string, std::string> externalEntriesOf(const Buffer& tensor)
{
    std::map<std::string, std::string> entries;
    bool isExternal = false;
    forEachField(tensor, [&](const Field& field) {
        if (field.number == TensorField::Location)
            isExternal = field.scalar == 1;
        if (field.number == TensorField::External)
            entries[fieldOf(field.payload, PairField::Key).text()] = fieldOf(field.payload, PairField::Value).text();
    });
    if (!isExternal)
        return {};
    entries.try_emplace("location");
    return entries;
}

bool liesIn(const std::filesystem::path& folder, const std::filesystem::path& file)
{
    return std::ranges::mismatch(folder, file).in1 == folder.end();
}

} // namespace

WeightFiles::WeightFiles(const Buffer& model, std::filesystem::path path) : m_model(std::move(path))
{
    Counts counts;
    visit(MessageType::Model, model, 0, counts);
}

void WeightFiles::visit(MessageType type, const Buffer& message, int depth, Counts& counts)
{
    if (depth > limits::nesting)
        fail("its messages are nested deeper than Graft's limit of {}", limits::nesting);
    if (type == MessageType::Node && ++counts.nodes > limits::ops)
        fail("it has more nodes than Graft's limit of {}", limits::ops);
    if (type == MessageType::Graph && ++counts.graphs > limits::subgraphs)
        fail("it has more subgraphs than Graft's limit of {}", limits::subgraphs);
    if (type == MessageType::Tensor) {
        if (const auto entries = externalEntriesOf(message); !entries.empty())
            open(entries.at("location"));
        return;
    }
    forEachField(message, [&](const Field& field) {
        if (field.isDelimited && ++counts.messages > limits::records)
            fail("it has more messages than Graft's limit of {}", limits::records);
        if (const MessageType inner = typeIn(type, field); inner != MessageType::Other)
            visit(inner, field.payload, depth + 1, counts);
    });
}

void WeightFiles::open(const std::string& location)
{
    if (m_files.contains(location))
        return;
    std::error_code error;
    const auto folder = weakly_canonical(absolute(m_model).parent_path(), error);
    const auto named = (folder / location).lexically_normal();
    const auto real = weakly_canonical(folder / location, error);
    // A download cache links the model and its weights into one other folder.
    if (location.find('\0') != std::string::npos || !liesIn(folder, named) ||
        !(liesIn(folder, real) || real.parent_path() == weakly_canonical(absolute(m_model), error).parent_path()))
        fail("it keeps weights in '{}', which is outside its folder", location);
    if (!is_regular_file(real, error))
        fail("it keeps weights in '{}', which is not beside it", location);
    m_files[location] = readFile(real);
}

std::optional<Buffer> WeightFiles::dataOf(const Buffer& tensor) const
{
    const auto entries = empty() ? std::map<std::string, std::string>() : externalEntriesOf(tensor);
    if (entries.empty())
        return std::nullopt;
    const std::string& location = entries.at("location");
    const Buffer& file = m_files.at(location);
    const auto numberAt = [&](const char* key, std::size_t fallback, std::size_t most) {
        std::size_t number = fallback;
        if (const auto found = entries.find(key); found != entries.end()) {
            const std::string_view text = found->second;
            if (std::from_chars(text.begin(), text.end(), number).ec != std::errc() || number > most)
                fail("'{}' is too short for the weights that it should hold", location);
        }
        return number;
    };
    const std::size_t offset = numberAt("offset", 0, file.size());
    return file.slice(offset, numberAt("length", file.size() - offset, file.size() - offset));
}

bool WeightFiles::wouldBeLostTo(const std::filesystem::path& model, const std::filesystem::path& weights) const
{
    std::error_code error;
    return !equivalent(model, m_model, error) && std::ranges::any_of(m_files, [&](const auto& file) {
        return equivalent(m_model.parent_path() / file.first, weights, error);
    });
}

void WeightWriter::addData(MessageWriter& tensor, const Buffer& data)
{
    // Shape inference reads sizes and axes only from the model itself.
    constexpr std::size_t smallestExternal = 1024;
    if (data.size() >= smallestExternal)
        addExternal(tensor, data);
    else
        tensor.addBytes(TensorField::Raw, data);
}

void WeightWriter::addExternal(MessageWriter& tensor, const Buffer& data)
{
    if (m_location.empty())
        return tensor.addBytes(TensorField::Raw, data);
    // A runtime can map what starts at a page.
    const std::size_t alignment = data.size() >= (1U << 20U) ? 1U << 16U : 64;
    m_size += m_pieces.emplace_back(Buffer::of(std::vector<char>((0 - m_size) % alignment))).size();
    for (const auto& [key, text] : {std::pair("location", m_location), std::pair("offset", std::to_string(m_size)),
                                    std::pair("length", std::to_string(data.size()))}) {
        MessageWriter entry;
        entry.addText(PairField::Key, key);
        entry.addText(PairField::Value, text);
        tensor.addMessage(TensorField::External, entry);
    }
    tensor.addInteger(TensorField::Location, 1);
    m_size += m_pieces.emplace_back(data).size();
}

MessageWriter WeightWriter::moved(MessageType type, const Buffer& message)
{
    MessageWriter written;
    if (const auto data = type == MessageType::Tensor ? m_source.dataOf(message) : std::nullopt) {
        written.copyExcept(message, {TensorField::Raw, TensorField::External, TensorField::Location});
        addExternal(written, *data);
    } else {
        forEachField(message, [&](const Field& field) { copy(written, type, field); });
    }
    return written;
}

void WeightWriter::copy(MessageWriter& into, MessageType owner, const Field& field)
{
    if (const MessageType type = m_source.empty() ? MessageType::Other : typeIn(owner, field);
        type != MessageType::Other)
        into.addMessage(field.number, moved(type, field.payload));
    else
        into.copy(field);
}

} // namespace graft::onnx
