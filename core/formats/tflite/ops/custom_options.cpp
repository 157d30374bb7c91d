#include "core/formats/tflite/ops/custom_options.h"

#include "core/formats/tflite/file/extras.h"
#include "core/graph/error.h"

#include <flatbuffers/flexbuffers.h>

namespace graft::tflite {
namespace {

/// Empty unless they are a sound map. A copy is aligned.
std::vector<std::uint8_t> optionBytesOf(const Node& node)
{
    const OperatorExtra& extra = extraOf(node);
    if (extra.code.custom.empty() || flexBufferFields(extra.customOptions).entries().empty())
        return {};
    return {extra.customOptions.bytes().begin(), extra.customOptions.bytes().end()};
}

template <typename List>
void copyItems(flexbuffers::Builder& builder, const List& list, bool isTyped);

void copyOption(flexbuffers::Builder& builder, const flexbuffers::Reference& value)
{
    if (value.IsMap()) {
        builder.Map([&] {
            for (std::size_t index = 0; index < value.AsMap().size(); ++index) {
                builder.Key(value.AsMap().Keys()[index].AsKey());
                copyOption(builder, value.AsMap().Values()[index]);
            }
        });
    } else if (value.IsVector()) {
        copyItems(builder, value.AsVector(), false);
    } else if (value.IsTypedVector()) {
        copyItems(builder, value.AsTypedVector(), true);
    } else if (value.IsBool()) {
        builder.Bool(value.AsBool());
    } else if (value.IsNumeric()) {
        value.IsFloat() ? builder.Double(value.AsDouble())
                        : (value.IsUInt() ? builder.UInt(value.AsUInt64()) : builder.Int(value.AsInt64()));
    } else if (value.IsString()) {
        builder.String(value.AsString().str());
    } else if (value.IsBlob()) {
        builder.Blob(value.AsBlob().data(), value.AsBlob().size());
    } else {
        fail("another of its options is of a kind that Graft cannot write again");
    }
}

template <typename List>
void copyItems(flexbuffers::Builder& builder, const List& list, bool isTyped)
{
    const std::size_t start = builder.StartVector();
    for (std::size_t index = 0; index < list.size(); ++index)
        copyOption(builder, list[index]);
    builder.EndVector(start, isTyped, false);
}

} // namespace

Attributes packedOptionsOf(const Node& node)
{
    const std::vector<std::uint8_t> bytes = optionBytesOf(node);
    const flexbuffers::Map map = bytes.empty() ? flexbuffers::Map::EmptyMap() : flexbuffers::GetRoot(bytes).AsMap();
    Attributes options;
    for (std::size_t index = 0; index < map.size(); ++index) {
        const flexbuffers::Reference value = map.Values()[index];
        const std::string name = map.Keys()[index].AsKey();
        if (value.IsBool())
            options.add(name, value.AsBool());
        else if (value.IsNumeric())
            options.add(name, value.IsFloat() ? Attributes::Value(value.AsDouble()) : value.AsInt64());
    }
    return options;
}

void setPackedOption(Edit& edit, NodeId id, const NamedAttribute& option)
{
    Node node = edit.graph().node(id);
    const std::vector<std::uint8_t> bytes = optionBytesOf(node);
    const flexbuffers::Map map = flexbuffers::GetRoot(bytes).AsMap();
    flexbuffers::Builder builder;
    builder.Map([&] {
        for (std::size_t index = 0; index < map.size(); ++index) {
            builder.Key(map.Keys()[index].AsKey());
            if (map.Keys()[index].AsKey() != option.name)
                copyOption(builder, map.Values()[index]);
            else if (const auto* flag = std::get_if<bool>(&option.value))
                builder.Bool(*flag);
            else if (const auto* real = std::get_if<double>(&option.value))
                builder.Double(*real);
            else
                builder.Int(std::get<std::int64_t>(option.value));
        }
    });
    builder.Finish();
    auto extra = std::make_shared<OperatorExtra>(extraOf(node));
    extra->customOptions = Buffer::of(builder.GetBuffer());
    node.native = std::move(extra);
    for (std::size_t slot = 0; const Shape& shape : detectionShapes(node)) {
        const ValueId result = node.outputs[slot++];
        if (const Value& old = edit.graph().value(result);
            old.concreteShape().size() == shape.size() && old.concreteShape() != shape)
            edit.replace(result, {old.name, {old.type.dtype, shape}});
    }
    edit.replace(id, std::move(node));
}

std::vector<Shape> detectionShapes(const Node& node)
{
    if (node.op != "TFLite_Detection_PostProcess" || node.outputs.size() != 4)
        return {};
    const Attributes options = packedOptionsOf(node);
    const std::int64_t rows =
        elementCount({options.integer("max_detections"), options.integer("max_classes_per_detection")}).value_or(0);
    return rows < 1 || rows > INT32_MAX ? std::vector<Shape>()
                                        : std::vector<Shape>{{1, rows, 4}, {1, rows}, {1, rows}, {1}};
}

} // namespace graft::tflite
