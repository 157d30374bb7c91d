#pragma once

#include "core/graph/attributes.h"

#include <set>

namespace flatbuffers {
class FlatBufferBuilder;
}

/// Moves whole tables between a file and `Attributes` through the schema, so no code exists for any one of them.
namespace graft::tflite {

/// A table type of the schema.
enum class TableType : int {};

TableType tableType(std::string_view name);
/// The table that a tag of a union stands for; empty if the tag is newer than the schema.
std::optional<TableType> unionMember(std::string_view unionName, std::int64_t tag);
/// The value and name of an enumerator or union tag; either may be looked up by the other.
Enumerator enumerator(std::string_view enumName, std::int64_t value);
Enumerator enumerator(std::string_view enumName, std::string_view name);

/// Descriptions of the fields that a file has and the schema lacks.
using UnknownFields = std::set<std::string>;

void findUnknownFields(TableType type, const void* table, UnknownFields& unknown);
/// Reads a verified table. Scalars that are absent, as all are in a null table, get their defaults.
Attributes readTable(TableType type, const void* table, UnknownFields& unknown);
/// The bytes of the strings and lists under a verified table, each as often as it is pointed at.
std::uint64_t listedBytes(TableType type, const void* table, TableType leftOut);
/// Returns the offset of the table in the builder.
std::uint32_t writeTable(flatbuffers::FlatBufferBuilder& builder, TableType type, const Attributes& attributes);

} // namespace graft::tflite
