#include "core/formats/graphdef/attributes.h"

#include "core/formats/graphdef/tensors.h"
#include "core/graph/error.h"

#include <graph.pb.h>

#include <map>

namespace graft::graphdef {
namespace {

using proto::AttrValue;

constexpr std::array<std::pair<proto::DataType, DType>, 20> dataTypes{{
    {proto::DT_FLOAT, DType::Float32},
    {proto::DT_DOUBLE, DType::Float64},
    {proto::DT_HALF, DType::Float16},
    {proto::DT_BFLOAT16, DType::BFloat16},
    {proto::DT_INT8, DType::Int8},
    {proto::DT_INT16, DType::Int16},
    {proto::DT_INT32, DType::Int32},
    {proto::DT_INT64, DType::Int64},
    {proto::DT_UINT8, DType::UInt8},
    {proto::DT_UINT16, DType::UInt16},
    {proto::DT_UINT32, DType::UInt32},
    {proto::DT_UINT64, DType::UInt64},
    {proto::DT_BOOL, DType::Bool},
    {proto::DT_STRING, DType::String},
    {proto::DT_COMPLEX64, DType::Complex64},
    {proto::DT_COMPLEX128, DType::Complex128},
    {proto::DT_RESOURCE, DType::Resource},
    {proto::DT_VARIANT, DType::Variant},
    {proto::DT_FLOAT8_E5M2, DType::Float8E5M2},
    {proto::DT_FLOAT8_E4M3FN, DType::Float8E4M3},
}};

Enumerator typeEnumerator(int type)
{
    return {type, proto::DataType_Name(static_cast<proto::DataType>(type))};
}

std::string shapeInText(const proto::TensorShapeProto& shape)
{
    return shape.unknown_rank() ? "unknown" : shapeText(typeOf(DType::Unknown, shape).shape);
}

template <typename Items, typename Describe>
std::string joined(const Items& items, Describe describe)
{
    std::string text;
    for (const auto& item : items)
        text += (text.empty() ? "" : ", ") + describe(item);
    return text;
}

Attributes::Value listOf(const proto::ListValue& list)
{
    if (list.f_size() > 0)
        return std::vector<double>(list.f().begin(), list.f().end());
    if (list.type_size() > 0) {
        std::vector<Enumerator> types;
        std::ranges::transform(list.type(), std::back_inserter(types), typeEnumerator);
        return types;
    }
    if (list.s_size() > 0)
        return joined(list.s(), std::identity());
    if (list.shape_size() > 0)
        return joined(list.shape(), shapeInText);
    if (list.b_size() + list.tensor_size() + list.func_size() > 0)
        return list.ShortDebugString();
    return Ints(list.i().begin(), list.i().end());
}

Attributes::Value valueOf(const AttrValue& value)
{
    switch (value.value_case()) {
    case AttrValue::kS:
        return value.s();
    case AttrValue::kI:
        return std::int64_t{value.i()};
    case AttrValue::kF:
        return double{value.f()};
    case AttrValue::kB:
        return value.b();
    case AttrValue::kType:
        return typeEnumerator(value.type());
    case AttrValue::kShape:
        return shapeInText(value.shape());
    case AttrValue::kList:
        return listOf(value.list());
    case AttrValue::kFunc:
        return value.func().name();
    case AttrValue::kTensor:
        return typeText(typeOf(dtypeOf(value.tensor().dtype()), value.tensor().tensor_shape()));
    default:
        return value.placeholder();
    }
}

struct ValueWriter {
    AttrValue& into;

    void operator()(bool value) const { into.set_b(value); }
    void operator()(std::int64_t value) const { into.set_i(value); }
    void operator()(double value) const { into.set_f(static_cast<float>(value)); }
    void operator()(const std::string& value) const { into.set_s(value); }
    void operator()(const Enumerator& value) const { into.set_type(static_cast<proto::DataType>(value.value)); }
    void operator()(const Ints& list) const { into.mutable_list()->mutable_i()->Assign(list.begin(), list.end()); }
    void operator()(const std::vector<double>& list) const
    {
        into.mutable_list()->mutable_f()->Assign(list.begin(), list.end());
    }
    void operator()(const auto& value) const { fail("the attribute {} cannot be stored", attributeText(value)); }
};

} // namespace

DType dtypeOf(std::int64_t dataType)
{
    // A reference to a variable has the number of its type plus this.
    constexpr std::int64_t referenceOffset = 100;
    const auto* found =
        std::ranges::find_if(dataTypes, [&](const auto& pair) { return pair.first == dataType % referenceOffset; });
    return found == dataTypes.end() ? DType::Unknown : found->second;
}

Enumerator dataTypeOf(DType dtype)
{
    const auto* found = std::ranges::find_if(dataTypes, [&](const auto& pair) { return pair.second == dtype; });
    if (found == dataTypes.end())
        fail("a GraphDef has no type {}", nameOf(dtype));
    return typeEnumerator(found->first);
}

DType dtypeIn(const Attributes& attributes, std::string_view name)
{
    const auto* type = std::get_if<Enumerator>(attributes.find(name));
    return type ? dtypeOf(type->value) : DType::Unknown;
}

Attributes attributesOf(const proto::NodeDef& node)
{
    std::map<std::string_view, const AttrValue*> sorted;
    for (const auto& entry : node.attr())
        sorted[entry.key()] = &entry.value();
    Attributes attributes;
    for (const auto& [name, value] : sorted)
        attributes.add(std::string(name), valueOf(*value));
    return attributes;
}

void writeAttributes(proto::NodeDef& node, const Attributes& attributes)
{
    const Attributes stored = attributesOf(node);
    const auto isKept = [&](const std::string& name) {
        const Attributes::Value* was = stored.find(name);
        const Attributes::Value* is = attributes.find(name);
        return was && is && *was == *is;
    };
    auto& entries = *node.mutable_attr();
    for (int index = entries.size(); index-- > 0;) {
        if (!isKept(entries[index].key()))
            entries.DeleteSubrange(index, 1);
    }
    for (const auto& [name, value] : attributes.entries()) {
        if (isKept(name))
            continue;
        proto::NamedAttrValue& entry = *entries.Add();
        entry.set_key(name);
        std::visit(ValueWriter{*entry.mutable_value()}, value);
    }
}

} // namespace graft::graphdef
