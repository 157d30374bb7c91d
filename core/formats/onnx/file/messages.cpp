#include "core/formats/onnx/file/messages.h"

#include "core/graph/error.h"
#include "core/graph/limits.h"
#include "core/graph/lists.h"

#include <bit>

namespace graft::onnx {
namespace {

void requireRank(const Shape& shape)
{
    if (std::ssize(shape) > limits::rank)
        fail("a tensor has more dimensions than Graft's limit of {}", limits::rank);
}

/// The lists of integers hold narrow types, and the bits of small floats, one to an entry.
Buffer narrowedTo(const Ints& numbers, std::size_t width)
{
    std::vector<char> bytes(numbers.size() * width);
    for (std::size_t index = 0; index < numbers.size(); ++index)
        std::memcpy(&bytes[index * width], &numbers[index], std::min(width, sizeof numbers[index]));
    return Buffer::of(std::move(bytes));
}

MessageWriter withName(const Buffer& tensor, const std::string& name, WeightWriter& weights)
{
    // Of two fields with one number, the last counts.
    MessageWriter written = weights.moved(MessageType::Tensor, tensor);
    if (fieldOf(tensor, TensorField::Name).text() != name)
        written.addText(TensorField::Name, name);
    return written;
}

} // namespace

Value readTensor(const Buffer& tensor, const WeightFiles& files)
{
    Value value{.type = {DType::Unknown}, .data = files.dataOf(tensor)};
    Ints integers;
    std::string floats;
    forEachField(tensor, [&](const Field& field) {
        const bool isFloats = field.number == TensorField::Floats || field.number == TensorField::Doubles;
        if (field.number == TensorField::Dims)
            field.appendTo(value.type.shape);
        else if (field.number == TensorField::Type)
            value.type.dtype = dtypeOf(field.integer());
        else if (field.number == TensorField::Name)
            value.name = field.text();
        else if (!value.data && floats.empty() && (field.number == TensorField::Raw || (isFloats && field.isDelimited)))
            value.data = field.payload;
        else if (isFloats)
            floats += field.fixedBytes(field.number == TensorField::Floats ? 4 : 8);
        else if (contains(std::array{TensorField::Int32s, TensorField::Int64s, TensorField::UInt64s}, field.number))
            field.appendTo(integers);
    });
    requireRank(value.type.shape);
    const auto count = elementCount(value.type.shape);
    if (!count)
        fail("the tensor '{}' has the impossible shape {}", value.name, attributeText(value.type.shape));
    const int bits = bitWidth(value.type.dtype);
    if (bits < 8) {
        value.storage = Storage::Encoded;
        value.data = value.data.value_or(tensor);
        return value;
    }
    if (!floats.empty())
        value.data = Buffer::ofText(std::string(value.data.value_or(Buffer()).text()) + floats);
    if (!value.data)
        value.data = narrowedTo(integers, static_cast<std::size_t>(bits / 8));
    const auto wanted = value.type.byteCount();
    // External data with no length runs on to the end of its file.
    if (!wanted || (files.dataOf(tensor) ? std::ssize(*value.data) < *wanted : std::ssize(*value.data) != *wanted))
        fail("the tensor '{}' is {}, and has {} bytes", value.name, typeText(value.type), value.data->size());
    value.data = value.data->slice(0, static_cast<std::size_t>(*wanted));
    return value;
}

Value readSparseTensor(const Buffer& sparse, const WeightFiles& files)
{
    Value value = readTensor(fieldOf(sparse, SparseField::Values).payload, files);
    value.type.shape.clear();
    forEachField(sparse, [&](const Field& field) {
        if (field.number == SparseField::Dims)
            field.appendTo(value.type.shape);
    });
    requireRank(value.type.shape);
    if (value.type.byteCount().value_or(INT64_MAX) > limits::sparseBytes)
        fail("the sparse tensor '{}' is impossible, or larger than Graft's limit", value.name);
    value.storage = Storage::Encoded;
    value.data = sparse;
    return value;
}

MessageWriter writeTensor(const Value& value, const std::string& name, WeightWriter& weights)
{
    const ValueExtra& extra = extraOf(value);
    MessageWriter tensor;
    if (value.storage == Storage::Encoded && extra.tensor.empty())
        fail("the constant '{}' has lost its form", name);
    if (value.storage == Storage::Encoded && !extra.isSparse)
        return withName(extra.tensor, name, weights);
    if (value.storage == Storage::Encoded) {
        forEachField(extra.tensor, [&](const Field& field) {
            field.number == SparseField::Values
                ? tensor.addMessage(field.number, withName(field.payload, name, weights))
                : weights.copy(tensor, MessageType::Sparse, field);
        });
        return tensor;
    }
    for (const std::int64_t size : value.type.shape)
        tensor.addInteger(TensorField::Dims, size);
    tensor.addInteger(TensorField::Type, codeOf(value.type.dtype));
    tensor.addText(TensorField::Name, name);
    weights.addData(tensor, value.data.value());
    using F = TensorField;
    tensor.copyExcept(extra.tensor, {F::Dims, F::Type, F::Floats, F::Int32s, F::Int64s, F::Name, F::Raw, F::Doubles,
                                     F::UInt64s, F::External, F::Location});
    return tensor;
}

Declared readValueInfo(const Buffer& info)
{
    Declared declared;
    const Buffer type = fieldOf(info, InfoField::Type).payload;
    const Field tensor = fieldOf(type, TypeField::Tensor);
    if (tensor.number == 0) {
        declared.type.dtype = type.empty() ? DType::Unknown : DType::Variant;
        return declared;
    }
    const Field shape = fieldOf(tensor.payload, TypeField::Shape);
    declared.type = {dtypeOf(fieldOf(tensor.payload, TypeField::Element).integer()), {}, shape.number != 0};
    forEachField(shape.payload, [&](const Field& dimension) {
        if (dimension.number != TypeField::Dim)
            return;
        const Field size = fieldOf(dimension.payload, TypeField::Size);
        declared.type.shape.push_back(size.number != 0 && size.scalar <= INT32_MAX ? size.integer() : dynamicSize);
        declared.sizeNames.push_back(fieldOf(dimension.payload, TypeField::Symbol).text());
        requireRank(declared.type.shape);
    });
    return declared;
}

MessageWriter writeValueInfo(const Value& value, const std::string& name)
{
    const ValueExtra& extra = extraOf(value);
    MessageWriter info;
    info.addText(InfoField::Name, name);
    if (!extra.info.empty() && extra.typeAsRead == value.type) {
        info.copyExcept(extra.info, {InfoField::Name});
        return info;
    }
    const Declared old = readValueInfo(extra.info);
    MessageWriter shape;
    for (std::size_t axis = 0; axis < value.type.rank(); ++axis) {
        MessageWriter dimension;
        if (value.type.shape[axis] >= 0)
            dimension.addInteger(TypeField::Size, value.type.shape[axis]);
        else if (old.sizeNames.size() == value.type.rank() && !old.sizeNames[axis].empty())
            dimension.addText(TypeField::Symbol, old.sizeNames[axis]);
        shape.addMessage(TypeField::Dim, dimension);
    }
    MessageWriter tensor;
    tensor.addInteger(TypeField::Element, codeOf(value.type.dtype));
    if (value.type.ranked)
        tensor.addMessage(TypeField::Shape, shape);
    MessageWriter type;
    type.addMessage(TypeField::Tensor, tensor);
    if (codeOf(value.type.dtype) != 0)
        info.addMessage(InfoField::Type, type);
    info.copyExcept(extra.info, {InfoField::Name, InfoField::Type});
    return info;
}

NamedAttribute readAttribute(const Buffer& attribute)
{
    std::string name;
    std::int64_t type = 0;
    // The first release of the format had no field for the type.
    std::int64_t implied = 0;
    Field scalar;
    Ints integers;
    std::vector<double> reals;
    forEachField(attribute, [&](const Field& field) {
        if (field.number == AttributeField::Name)
            name = field.text();
        else if (field.number == AttributeField::Type)
            type = field.integer();
        else if (field.number <= AttributeField::Texts)
            implied = field.number - 1;
        if (field.number == AttributeField::Ints)
            field.appendTo(integers);
        else if (field.number >= AttributeField::Float && field.number <= AttributeField::Text)
            scalar = field;
        const Buffer floats = field.number == AttributeField::Floats ? Buffer::ofText(field.fixedBytes(4)) : Buffer();
        for (std::size_t offset = 0; offset < floats.size(); offset += 4)
            reals.push_back(floats.load<float>(offset));
    });
    switch (type != 0 ? type : implied) {
    case AttributeType::Float:
        return {name, double{std::bit_cast<float>(static_cast<std::uint32_t>(scalar.scalar))}};
    case AttributeType::Int:
        return {name, scalar.integer()};
    case AttributeType::Text:
        return {name, scalar.text()};
    case AttributeType::Floats:
        return {name, reals};
    case AttributeType::Ints:
        return {name, integers};
    default:
        return {name, attribute};
    }
}

MessageWriter writeAttribute(const NamedAttribute& attribute, WeightWriter& weights)
{
    const auto& [name, value] = attribute;
    if (const auto* stored = std::get_if<Buffer>(&value))
        return weights.moved(MessageType::Attribute, *stored);
    MessageWriter written;
    written.addText(AttributeField::Name, name);
    int type = AttributeType::Int;
    if (const auto* real = std::get_if<double>(&value)) {
        written.addFloat(AttributeField::Float, static_cast<float>(*real));
        type = AttributeType::Float;
    } else if (const auto* text = std::get_if<std::string>(&value)) {
        written.addText(AttributeField::Text, *text);
        type = AttributeType::Text;
    } else if (const auto* integers = std::get_if<Ints>(&value)) {
        for (const std::int64_t number : *integers)
            written.addInteger(AttributeField::Ints, number);
        type = AttributeType::Ints;
    } else if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
        for (const double number : *reals)
            written.addFloat(AttributeField::Floats, static_cast<float>(number));
        type = AttributeType::Floats;
    } else {
        written.addInteger(AttributeField::Int, Attributes{attribute}.integer(name));
    }
    written.addInteger(AttributeField::Type, type);
    return written;
}

std::optional<Value> tensorIn(const Node& node, std::string_view name)
{
    const auto* stored = std::get_if<Buffer>(node.attributes.find(name));
    const Field tensor = stored ? fieldOf(*stored, AttributeField::Tensor) : Field();
    const auto& model = extraOf(node).model;
    return tensor.number != 0 && model ? std::optional(readTensor(tensor.payload, model->weightFiles)) : std::nullopt;
}

std::vector<std::string> textsIn(const Node& node, std::string_view name)
{
    const auto* stored = std::get_if<Buffer>(node.attributes.find(name));
    std::vector<std::string> texts;
    forEachField(stored ? *stored : Buffer(), [&](const Field& field) {
        if (field.number == AttributeField::Texts)
            texts.push_back(field.text());
    });
    return texts;
}

} // namespace graft::onnx
