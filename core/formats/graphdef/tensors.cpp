#include "core/formats/graphdef/tensors.h"

#include "core/formats/graphdef/attributes.h"

#include <graph.pb.h>

namespace graft::graphdef {
namespace {

/// A list that is shorter than its tensor repeats its last value, and an empty one stands for zeros.
template <typename Element, typename List>
Buffer expanded(const List& list, std::size_t count)
{
    std::vector<Element> elements(count, list.empty() ? Element{} : static_cast<Element>(list[list.size() - 1]));
    for (std::size_t index = 0; index < std::min(count, static_cast<std::size_t>(list.size())); ++index)
        elements[index] = static_cast<Element>(list[static_cast<int>(index)]);
    return Buffer::of(std::move(elements));
}

std::optional<Buffer> listedData(const proto::TensorProto& tensor, DType dtype, std::size_t count)
{
    switch (dtype) {
    case DType::Float32:
        return expanded<float>(tensor.float_val(), count);
    case DType::Float64:
        return expanded<double>(tensor.double_val(), count);
    case DType::Float16:
    case DType::BFloat16:
        return expanded<std::uint16_t>(tensor.half_val(), count);
    case DType::Int8:
    case DType::UInt8:
        return expanded<std::uint8_t>(tensor.int_val(), count);
    case DType::Int16:
    case DType::UInt16:
        return expanded<std::uint16_t>(tensor.int_val(), count);
    case DType::Int32:
        return expanded<std::int32_t>(tensor.int_val(), count);
    case DType::Int64:
        return expanded<std::int64_t>(tensor.int64_val(), count);
    case DType::UInt32:
        return expanded<std::uint32_t>(tensor.uint32_val(), count);
    case DType::UInt64:
        return expanded<std::uint64_t>(tensor.uint64_val(), count);
    case DType::Bool:
        return expanded<std::uint8_t>(tensor.bool_val(), count);
    default:
        return std::nullopt;
    }
}

} // namespace

TensorType typeOf(DType dtype, const proto::TensorShapeProto& shape)
{
    TensorType type{dtype};
    for (const proto::Dim& dimension : shape.dim())
        type.shape.push_back(std::max<std::int64_t>(dimension.size(), dynamicSize));
    return shape.unknown_rank() ? TensorType{dtype, {}, false} : type;
}

void writeShape(proto::TensorShapeProto& into, const TensorType& type)
{
    into.Clear();
    into.set_unknown_rank(!type.ranked);
    for (const std::int64_t size : type.shape)
        into.add_dim()->set_size(size);
}

Value ConstantReader::read(const std::shared_ptr<const proto::TensorProto>& tensor)
{
    const std::string& content = tensor->tensor_content();
    Value constant{.type = typeOf(dtypeOf(tensor->dtype()), tensor->tensor_shape()),
                   .data = Buffer(tensor, {reinterpret_cast<const std::uint8_t*>(content.data()), content.size()})};
    const auto bytes = constant.type.byteCount();
    if (bytes == std::ssize(content))
        return constant;
    const auto count = static_cast<std::size_t>(elementCount(constant.type.shape).value_or(0));
    if (auto data = bytes && *bytes <= m_bytesLeft && content.empty() ? listedData(*tensor, constant.type.dtype, count)
                                                                      : std::nullopt) {
        m_bytesLeft -= *bytes;
        constant.data = std::move(data);
    } else {
        constant.storage = Storage::Encoded;
        m_unexpanded += content.empty() && bytes > m_bytesLeft ? 1 : 0;
    }
    return constant;
}

void writeConstant(proto::TensorProto& into, const Value& constant)
{
    into.set_dtype(static_cast<proto::DataType>(dataTypeOf(constant.type.dtype).value));
    writeShape(*into.mutable_tensor_shape(), constant.type);
    into.set_tensor_content(std::string(constant.data.value().text()));
}

} // namespace graft::graphdef
