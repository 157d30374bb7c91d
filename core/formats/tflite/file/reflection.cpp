#include "core/formats/tflite/file/reflection.h"

#include "core/graph/error.h"

#include <flatbuffers/reflection.h>
#include <fmt/format.h>
#include <model_bfbs_generated.h>

namespace graft::tflite {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Table;
using reflection::BaseType;
using reflection::Field;
using Records = std::vector<Attributes>;

constexpr std::string_view schemaNamespace = "graft.tflite.schema.";

const reflection::Schema& binarySchema()
{
    // FlatBuffers reads 8-byte numbers in place, and the embedded array promises no alignment.
    static const std::vector<std::uint8_t> bytes(schema::ModelBinarySchema::data(),
                                                 schema::ModelBinarySchema::data() + schema::ModelBinarySchema::size());
    return *reflection::GetSchema(bytes.data());
}

const reflection::Enum& enumNamed(std::string_view name)
{
    return *binarySchema().enums()->LookupByKey(fmt::format("{}{}", schemaNamespace, name).c_str());
}

const reflection::Enum& enumOf(const Field& field)
{
    return *binarySchema().enums()->Get(field.type()->index());
}

const std::vector<const Field*>& fieldsOf(TableType type)
{
    static const auto all = [] {
        std::vector<std::vector<const Field*>> tables;
        for (const reflection::Object* object : *binarySchema().objects()) {
            auto& fields = tables.emplace_back(object->fields()->size());
            for (const Field* field : *object->fields())
                fields.at(field->id()) = field;
        }
        return tables;
    }();
    return all.at(static_cast<std::size_t>(type));
}

std::string_view shortName(const flatbuffers::String* name)
{
    return name->string_view().substr(schemaNamespace.size());
}

Enumerator enumeratorOf(const reflection::Enum& definition, std::int64_t value)
{
    const auto* found = definition.values()->LookupByKey(value);
    return {value, found ? found->name()->str() : std::string()};
}

std::optional<TableType> memberOf(const reflection::Enum& definition, std::int64_t tag)
{
    const auto* found = definition.values()->LookupByKey(tag);
    return found && tag != 0 ? std::optional(TableType{found->union_type()->index()}) : std::nullopt;
}

/// Calls `visit` with a zero of the C++ type of a scalar.
template <typename Visit>
decltype(auto) withScalar(BaseType type, Visit visit)
{
    switch (type) {
    case reflection::Byte:
        return visit(std::int8_t{});
    case reflection::Short:
        return visit(std::int16_t{});
    case reflection::UShort:
        return visit(std::uint16_t{});
    case reflection::Int:
        return visit(std::int32_t{});
    case reflection::UInt:
        return visit(std::uint32_t{});
    case reflection::Long:
    case reflection::ULong:
        return visit(std::int64_t{});
    case reflection::Float:
        return visit(float{});
    default:
        return visit(std::uint8_t{});
    }
}

template <typename Scalar>
Scalar defaultOf(const Field& field)
{
    return std::is_floating_point_v<Scalar> ? static_cast<Scalar>(field.default_real())
                                            : static_cast<Scalar>(field.default_integer());
}

Attributes::Value readScalar(const Table* table, const Field& field)
{
    return withScalar(field.type()->base_type(), [&]<typename Scalar>(Scalar) -> Attributes::Value {
        const auto fallback = defaultOf<Scalar>(field);
        const Scalar number = table ? table->GetField<Scalar>(field.offset(), fallback) : fallback;
        if (std::is_floating_point_v<Scalar>)
            return static_cast<double>(number);
        if (field.type()->base_type() == reflection::Bool)
            return number != 0;
        if (field.type()->index() >= 0)
            return enumeratorOf(enumOf(field), static_cast<std::int64_t>(number));
        return static_cast<std::int64_t>(number);
    });
}

Attributes::Value readScalars(const flatbuffers::VectorOfAny& vector, const Field& field)
{
    return withScalar(field.type()->element(), [&]<typename Scalar>(Scalar) -> Attributes::Value {
        std::vector<Scalar> items(vector.size());
        std::copy_n(vector.Data(), items.size() * sizeof(Scalar), reinterpret_cast<std::uint8_t*>(items.data()));
        if (field.type()->element() == reflection::UByte)
            return Buffer::of(std::move(items));
        if (std::is_floating_point_v<Scalar>)
            return std::vector<double>(items.begin(), items.end());
        if (field.type()->index() < 0)
            return Ints(items.begin(), items.end());
        std::vector<Enumerator> named;
        named.reserve(items.size());
        for (const Scalar item : items)
            named.push_back(enumeratorOf(enumOf(field), static_cast<std::int64_t>(item)));
        return named;
    });
}

std::uint32_t writeScalars(FlatBufferBuilder& builder, const Field& field, const Attributes::Value& value)
{
    if (const auto* bytes = std::get_if<Buffer>(&value)) {
        // The widest alignment that the format asks of bytes.
        builder.ForceVectorAlignment(bytes->size(), 1, 16);
        return builder.CreateVector(bytes->data(), bytes->size()).o;
    }
    return withScalar(field.type()->element(), [&]<typename Scalar>(Scalar) {
        std::vector<Scalar> items;
        if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
            items.assign(reals->begin(), reals->end());
        } else if (const auto* named = std::get_if<std::vector<Enumerator>>(&value)) {
            for (const Enumerator& item : *named)
                items.push_back(static_cast<Scalar>(item.value));
        } else {
            items.assign(std::get<Ints>(value).begin(), std::get<Ints>(value).end());
        }
        return builder.CreateVector(items).o;
    });
}

bool isScalar(const Field& field)
{
    return field.type()->base_type() <= reflection::Double;
}

/// The type of a field that holds one table or a list of them.
std::optional<TableType> recordType(const Field& field, const Attributes& siblings)
{
    if (field.type()->base_type() == reflection::Union)
        return memberOf(enumOf(field), siblings.integer(field.name()->str() + "_type"));
    return TableType{field.type()->index()};
}

bool holdsRecords(const Field& field)
{
    const BaseType type = field.type()->base_type();
    return type == reflection::Union || type == reflection::Obj || field.type()->element() == reflection::Obj;
}

} // namespace

TableType tableType(std::string_view name)
{
    const auto& objects = *binarySchema().objects();
    for (flatbuffers::uoffset_t index = 0; index < objects.size(); ++index) {
        if (shortName(objects.Get(index)->name()) == name)
            return TableType{static_cast<int>(index)};
    }
    fail("the schema has no table {}", name);
}

std::optional<TableType> unionMember(std::string_view unionName, std::int64_t tag)
{
    return memberOf(enumNamed(unionName), tag);
}

Enumerator enumerator(std::string_view enumName, std::int64_t value)
{
    return enumeratorOf(enumNamed(enumName), value);
}

Enumerator enumerator(std::string_view enumName, std::string_view name)
{
    for (const reflection::EnumVal* candidate : *enumNamed(enumName).values()) {
        if (candidate->name()->string_view() == name)
            return {candidate->value(), std::string(name)};
    }
    fail("{} has no member {}", enumName, name);
}

void findUnknownFields(TableType type, const void* table, UnknownFields& unknown)
{
    const auto* record = static_cast<const Table*>(table);
    const std::size_t vtableSize = flatbuffers::ReadScalar<flatbuffers::voffset_t>(record->GetVTable());
    for (std::size_t id = fieldsOf(type).size(); 4 + 2 * id < vtableSize; ++id) {
        if (record->CheckField(static_cast<flatbuffers::voffset_t>(4 + 2 * id))) {
            const auto* name = binarySchema().objects()->Get(static_cast<flatbuffers::uoffset_t>(type))->name();
            unknown.insert(fmt::format("field {} of {}", id, shortName(name)));
        }
    }
}

// This, `readTable` and `writeTable` recurse as deep as the schema, whatever the file holds.
std::uint64_t listedBytes(TableType type, const void* table, TableType leftOut)
{
    const auto* record = static_cast<const Table*>(table);
    std::uint64_t bytes = 0;
    for (const Field* field : fieldsOf(type)) {
        if (type == leftOut || !record->CheckField(field->offset()) || isScalar(*field))
            continue;
        const void* target = record->GetPointer<const void*>(field->offset());
        const BaseType base = field->type()->base_type();
        const TableType inner{field->type()->index()};
        if (base == reflection::Union) {
            const auto tag = record->GetField<std::uint8_t>(field->offset() - sizeof(flatbuffers::voffset_t), 0);
            const auto member = memberOf(enumOf(*field), tag);
            bytes += member ? listedBytes(*member, target, leftOut) : 0;
        } else if (base == reflection::Obj) {
            bytes += listedBytes(inner, target, leftOut);
        } else if (holdsRecords(*field)) {
            for (const Table* item : *static_cast<const flatbuffers::Vector<flatbuffers::Offset<Table>>*>(target))
                bytes += listedBytes(inner, item, leftOut);
        } else {
            const std::size_t width =
                base == reflection::String ? 1 : flatbuffers::GetTypeSize(field->type()->element());
            bytes += width * static_cast<const flatbuffers::VectorOfAny*>(target)->size();
        }
    }
    return bytes;
}

Attributes readTable(TableType type, const void* table, UnknownFields& unknown)
{
    const auto* record = static_cast<const Table*>(table);
    if (record)
        findUnknownFields(type, record, unknown);
    Attributes attributes;
    for (const Field* field : fieldsOf(type)) {
        const std::string_view name = field->name()->string_view();
        if (isScalar(*field)) {
            attributes.set(name, readScalar(record, *field));
            continue;
        }
        const void* target = record ? record->GetPointer<const void*>(field->offset()) : nullptr;
        if (!target)
            continue;
        if (field->type()->base_type() == reflection::String) {
            attributes.set(name, static_cast<const flatbuffers::String*>(target)->str());
        } else if (!holdsRecords(*field)) {
            attributes.set(name, readScalars(*static_cast<const flatbuffers::VectorOfAny*>(target), *field));
        } else if (const auto inner = recordType(*field, attributes); !inner) {
            unknown.insert(fmt::format("a new kind of {}", name));
        } else if (field->type()->base_type() != reflection::Vector) {
            attributes.set(name, Records{readTable(*inner, target, unknown)});
        } else {
            Records records;
            for (const Table* item : *static_cast<const flatbuffers::Vector<flatbuffers::Offset<Table>>*>(target))
                records.push_back(readTable(*inner, item, unknown));
            attributes.set(name, std::move(records));
        }
    }
    return attributes;
}

std::uint32_t writeTable(FlatBufferBuilder& builder, TableType type, const Attributes& attributes)
{
    const auto& fields = fieldsOf(type);
    std::vector<std::uint32_t> offsets(fields.size());
    for (const Field* field : fields) {
        const Attributes::Value* value = attributes.find(field->name()->string_view());
        if (!value || isScalar(*field))
            continue;
        std::uint32_t& offset = offsets[field->id()];
        if (field->type()->base_type() == reflection::String) {
            offset = builder.CreateString(std::get<std::string>(*value)).o;
        } else if (!holdsRecords(*field)) {
            offset = writeScalars(builder, *field, *value);
        } else if (const auto inner = recordType(*field, attributes)) {
            std::vector<flatbuffers::Offset<void>> records;
            for (const Attributes& record : std::get<Records>(*value))
                records.emplace_back(writeTable(builder, *inner, record));
            offset =
                field->type()->base_type() == reflection::Vector ? builder.CreateVector(records).o : records.at(0).o;
        }
    }

    const auto start = builder.StartTable();
    for (const Field* field : fields) {
        const std::string_view name = field->name()->string_view();
        if (!isScalar(*field)) {
            builder.AddOffset(field->offset(), flatbuffers::Offset<void>(offsets[field->id()]));
        } else if (const Attributes::Value* value = attributes.find(name)) {
            withScalar(field->type()->base_type(), [&]<typename Scalar>(Scalar) {
                const auto* real = std::get_if<double>(value);
                const auto number = real ? static_cast<Scalar>(*real) : static_cast<Scalar>(attributes.integer(name));
                builder.AddElement<Scalar>(field->offset(), number, defaultOf<Scalar>(*field));
            });
        }
    }
    return builder.EndTable(start);
}

} // namespace graft::tflite
