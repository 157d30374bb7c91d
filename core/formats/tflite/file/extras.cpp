#include "core/formats/tflite/file/extras.h"

#include "core/graph/error.h"
#include "core/graph/limits.h"

#include <flatbuffers/flexbuffers.h>
#include <fmt/format.h>

namespace graft::tflite {
namespace {

// In the order of the schema's TensorType.
constexpr std::array dtypes{
    DType::Float32,  DType::Float16,  DType::Int32,     DType::UInt8,      DType::Int64,      DType::String,
    DType::Bool,     DType::Int16,    DType::Complex64, DType::Int8,       DType::Float64,    DType::Complex128,
    DType::UInt64,   DType::Resource, DType::Variant,   DType::UInt32,     DType::UInt16,     DType::Int4,
    DType::BFloat16, DType::Int2,     DType::UInt4,     DType::Float8E4M3, DType::Float8E5M2,
};

/// Short entries of plain text, such as a version, read better as what they are.
Attributes::Value metadataValue(const Buffer& data)
{
    const std::string_view text = data.text().substr(0, data.text().find_last_not_of('\0') + 1);
    const bool isText = text.size() < 64 && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
    return isText ? Attributes::Value(std::string(text)) : Attributes::Value(data);
}

/// The parts of a FlexBuffer may be shared, or hold themselves, so its text may have no end.
bool isPrintable(const flexbuffers::Reference& value, std::int64_t& bytesLeft, int depth = 0)
{
    const auto areAll = [&](const auto& items) {
        for (std::size_t index = 0; index < items.size(); ++index) {
            if (!isPrintable(items[index], bytesLeft, depth + 1))
                return false;
        }
        return true;
    };
    constexpr std::int64_t longestNumber = 24;
    bytesLeft -= longestNumber;
    if (value.IsKey())
        bytesLeft -= std::ssize(std::string_view(value.AsKey()));
    else if (value.IsString() || value.IsBlob())
        bytesLeft -= static_cast<std::int64_t>(value.AsBlob().size());
    if (bytesLeft < 0 || depth > limits::nesting)
        return false;
    if (value.IsMap())
        return value.AsMap().Keys().size() == value.AsMap().size() && areAll(value.AsMap().Keys()) &&
               areAll(value.AsVector());
    return value.IsTypedVector() ? areAll(value.AsTypedVector()) : !value.IsVector() || areAll(value.AsVector());
}

} // namespace
Attributes flexBufferFields(const Buffer& data)
{
    constexpr std::size_t largest = 1 << 20;
    // A copy is aligned.
    const std::vector<std::uint8_t> bytes(data.data(), data.data() + (data.size() <= largest ? data.size() : 0));
    std::vector<std::uint8_t> visited;
    std::int64_t bytesLeft = limits::repeatedBytes;
    if (bytes.size() < 3 || !flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited) ||
        !flexbuffers::GetRoot(bytes).IsMap() || !isPrintable(flexbuffers::GetRoot(bytes), bytesLeft))
        return {};
    const flexbuffers::Map map = flexbuffers::GetRoot(bytes).AsMap();
    Attributes fields;
    for (std::size_t index = 0; index < map.size(); ++index) {
        const flexbuffers::Reference value = map.Values()[index];
        std::string text = value.IsFloat() ? numberText(value.AsDouble()) : value.ToString();
        fields.add(map.Keys()[index].AsKey(),
                   value.IsBlob() ? fmt::format("{} bytes", value.AsBlob().size()) : std::move(text));
    }
    return fields;
}

Attributes OperatorExtra::describe() const
{
    Attributes shown = code.custom.empty() ? options2 : flexBufferFields(customOptions);
    shown.set("op version", std::int64_t{code.version});
    if (!customOptions.empty())
        shown.set("custom options", customOptions);
    return shown;
}

const OperatorExtra& extraOf(const Node& node)
{
    return dynamic_cast<const OperatorExtra&>(*node.native);
}

Attributes TensorExtra::describe() const
{
    Attributes shown;
    if (isVariable)
        shown.set("variable", true);
    if (sparsity)
        shown.set("sparse", true);
    if (detailsTag != 0)
        shown.set("scheme", enumerator("QuantizationDetails", detailsTag));
    if (details.find("block_size"))
        shown.set("block size", details.integer("block_size"));
    if (externalBuffer != 0)
        shown.set("external buffer", std::int64_t{externalBuffer});
    return shown;
}

Attributes ModelExtra::describe() const
{
    Attributes shown;
    if (!description.empty())
        shown.set("description", description);
    for (const Metadata& entry : metadata)
        shown.set(entry.name, metadataValue(entry.data));
    if (const auto names = trailer.packedFiles(); !names.empty())
        shown.set("packed files", fmt::format("{}", fmt::join(names, ", ")));
    return shown;
}

std::shared_ptr<const TensorExtra> blockwiseExtra(const TensorType& type, std::int64_t block)
{
    constexpr std::uint8_t blockwiseTag = 2;
    auto extra = std::make_shared<TensorExtra>();
    extra->type = tensorTypeOf(type.dtype);
    extra->shape = type.shape;
    extra->hasRank = true;
    extra->detailsTag = blockwiseTag;
    extra->details = {{"scales", std::int64_t{-1}}, {"zero_points", std::int64_t{-1}}, {"block_size", block}};
    return extra;
}

bool isSparse(const Value& value)
{
    const auto* extra = dynamic_cast<const TensorExtra*>(value.native.get());
    return extra && extra->sparsity;
}

DType dtypeOf(std::int8_t tensorType)
{
    return tensorType >= 0 && tensorType < std::ssize(dtypes) ? dtypes.at(tensorType) : DType::Unknown;
}

std::int8_t tensorTypeOf(DType dtype)
{
    const auto* found = std::ranges::find(dtypes, dtype);
    if (found == dtypes.end())
        fail("a .tflite file cannot hold the type {}", nameOf(dtype));
    return static_cast<std::int8_t>(found - dtypes.begin());
}

} // namespace graft::tflite
