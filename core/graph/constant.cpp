#include "core/graph/constant.h"
#include "core/graph/lists.h"

#include <bit>

namespace graft {
namespace {

/// Elements of under a byte are packed from the low bits up.
double packedNumber(const Buffer& data, std::size_t index, unsigned bits, bool isSigned)
{
    const std::size_t bit = index * bits;
    const unsigned field = (data.load<std::uint8_t>(bit / 8) >> (bit % 8)) & ((1U << bits) - 1);
    return isSigned && field >= (1U << (bits - 1)) ? static_cast<double>(field) - (1U << bits) : field;
}

template <typename Number>
double numberAt(const Buffer& data, std::size_t index)
{
    return static_cast<double>(data.load<Number>(index * sizeof(Number)));
}

bool isReadable(DType dtype)
{
    return bitWidth(dtype) > 0 && dtype != DType::Complex64 && dtype != DType::Complex128 &&
           dtype != DType::Float8E4M3 && dtype != DType::Float8E5M2;
}

bool hasUsableScales(const Value& value)
{
    const Quantization& quantization = value.quantization;
    if (!quantization.isPerAxis())
        return true;
    const auto axis = static_cast<std::size_t>(quantization.axis);
    return axis < value.type.rank() && value.type.shape[axis] == std::ssize(quantization.scales);
}

/// The one input of a node of this kind that makes the value, or `noValue`.
ValueId sourceThrough(const Graph& graph, ValueId id, Kind kind)
{
    if (!graph.isProducedBy(id, kind))
        return noValue;
    const Node& node = graph.node(graph.producer(id));
    return node.inputs.size() == 1 && node.outputs.size() == 1 && !graph.isGuarded(graph.producer(id))
               ? node.inputs.front()
               : noValue;
}

ValueId beforeIdentities(const Graph& graph, ValueId id)
{
    // A damaged file may have a ring of them.
    constexpr int longestChain = 16;
    for (int count = 0; count < longestChain; ++count) {
        const ValueId source = sourceThrough(graph, id, Kind::Identity);
        if (source == noValue)
            break;
        id = source;
    }
    return id;
}

} // namespace

Constant::Constant(std::shared_ptr<const Value> value, Buffer data, std::size_t size)
    : m_value(std::move(value)), m_data(std::move(data)), m_size(size)
{
    if (!m_value->quantization.isPerAxis())
        return;
    for (auto axis = static_cast<std::size_t>(m_value->quantization.axis) + 1; axis < shape().size(); ++axis)
        m_channelStride *= static_cast<std::size_t>(shape()[axis]);
}

std::optional<Constant> Constant::of(std::shared_ptr<const Value> value)
{
    if (!value || value->storage != Storage::Plain || !isReadable(value->type.dtype) || !hasUsableScales(*value))
        return std::nullopt;
    const auto data = value->data;
    const auto count = elementCount(value->type.shape);
    const auto bytes = value->type.byteCount();
    if (!data || !count || !bytes || std::ssize(*data) < *bytes)
        return std::nullopt;
    return Constant(std::move(value), *data, static_cast<std::size_t>(*count));
}

std::optional<Constant> Constant::of(const Tensor& tensor, Quantization quantization)
{
    return of(std::make_shared<const Value>(
        Value{.type = tensor.type(), .quantization = std::move(quantization), .data = tensor.data}));
}

double Constant::stored(std::size_t index) const
{
    switch (m_value->type.dtype) {
    case DType::Float32:
        return numberAt<float>(m_data, index);
    case DType::Float64:
        return numberAt<double>(m_data, index);
    case DType::Float16:
        return static_cast<float>(m_data.load<_Float16>(index * 2));
    case DType::BFloat16:
        return std::bit_cast<float>(std::uint32_t{m_data.load<std::uint16_t>(index * 2)} << 16);
    case DType::Int2:
        return packedNumber(m_data, index, 2, true);
    case DType::Int4:
        return packedNumber(m_data, index, 4, true);
    case DType::UInt4:
        return packedNumber(m_data, index, 4, false);
    case DType::Int8:
        return numberAt<std::int8_t>(m_data, index);
    case DType::Int16:
        return numberAt<std::int16_t>(m_data, index);
    case DType::Int32:
        return numberAt<std::int32_t>(m_data, index);
    case DType::Int64:
        return numberAt<std::int64_t>(m_data, index);
    case DType::UInt16:
        return numberAt<std::uint16_t>(m_data, index);
    case DType::UInt32:
        return numberAt<std::uint32_t>(m_data, index);
    case DType::UInt64:
        return numberAt<std::uint64_t>(m_data, index);
    default:
        return numberAt<std::uint8_t>(m_data, index);
    }
}

double Constant::real(std::size_t index) const
{
    const Quantization& quantization = m_value->quantization;
    if (quantization.empty() || isFloat(m_value->type.dtype))
        return stored(index);
    const std::size_t channel = index / m_channelStride % quantization.scales.size();
    const double steps = stored(index) - static_cast<double>(quantization.zeroPoint(channel));
    // The runtime dequantizes to float32.
    return static_cast<float>(quantization.scales[channel] * steps);
}

std::vector<float> Constant::reals() const
{
    std::vector<float> numbers(m_size);
    for (std::size_t index = 0; index < m_size; ++index)
        numbers[index] = static_cast<float>(real(index));
    return numbers;
}

std::optional<double> Constant::uniform() const
{
    if (m_size == 0)
        return std::nullopt;
    const double first = real(0);
    for (std::size_t index = 0; index < m_size; ++index) {
        if (real(index) != first)
            return std::nullopt;
    }
    return first;
}

std::optional<Constant> constantOf(const Graph& graph, ValueId id)
{
    const ValueId source = sourceThrough(graph, id, Kind::Dequantize);
    return Constant::of(graph.sharedValue(source == noValue ? beforeIdentities(graph, id) : source));
}

std::optional<Ints> intsOf(const Graph& graph, ValueId id)
{
    constexpr std::size_t longest = 4096;
    const auto constant = Constant::of(graph.sharedValue(beforeIdentities(graph, id)));
    if (!constant || constant->size() > longest ||
        (graph.type(id).dtype != DType::Int32 && graph.type(id).dtype != DType::Int64))
        return std::nullopt;
    Ints numbers;
    for (std::size_t index = 0; index < constant->size(); ++index) {
        const double number = constant->stored(index);
        if (number < INT32_MIN || number > INT32_MAX)
            return std::nullopt;
        numbers.push_back(static_cast<std::int64_t>(number));
    }
    return numbers;
}

ValueId storedWeights(const Graph& graph, ValueId id)
{
    id = beforeIdentities(graph, id);
    for (const Kind kind : {Kind::Densify, Kind::Dequantize, Kind::Densify}) {
        if (const ValueId source = sourceThrough(graph, id, kind); source != noValue)
            id = source;
    }
    return graph.has(id) && graph.value(id).isConstant() ? id : noValue;
}

bool unpacksWeights(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    return (node.kind == Kind::Dequantize || node.kind == Kind::Densify || node.kind == Kind::Identity) &&
           node.outputs.size() == 1 && storedWeights(graph, node.outputs.front()) != noValue;
}

bool isPartOfReaders(const Graph& graph, NodeId id)
{
    if (!unpacksWeights(graph, id) || graph.isPinned(graph.output(id)))
        return false;
    const auto& readers = graph.readers(graph.output(id));
    return !readers.empty() && std::ranges::none_of(readers, [&](NodeId reader) {
        return contains(graph.node(reader).controls, graph.output(id));
    });
}

Value floatConstant(std::string name, Shape shape, std::vector<float> numbers)
{
    return {
        .name = std::move(name), .type = {DType::Float32, std::move(shape)}, .data = Buffer::of(std::move(numbers))};
}

Value int32Constant(std::string name, Shape shape, const Ints& numbers)
{
    return {.name = std::move(name),
            .type = {DType::Int32, std::move(shape)},
            .data = Buffer::of(std::vector<std::int32_t>(numbers.begin(), numbers.end()))};
}

bool isHybrid(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const auto isFloating = [&](ValueId value) { return graph.has(value) && isFloat(graph.type(value).dtype); };
    const auto isQuantized = [&](ValueId value) {
        return graph.has(value) && bitWidth(graph.type(value).dtype) <= 8 && graph.type(value).dtype != DType::Bool &&
               (!graph.value(value).quantization.empty() || graph.value(value).storage == Storage::Encoded);
    };
    return std::ranges::any_of(node.inputs, isQuantized) && std::ranges::any_of(node.inputs, isFloating);
}

} // namespace graft
