#pragma once

#include "core/graph/buffer.h"
#include "core/graph/tensor_type.h"

#include <string>
#include <variant>
#include <vector>

namespace graft {

struct Enumerator {
    std::int64_t value = 0;
    std::string name; ///< Empty for a value that the schema does not know.

    bool operator==(const Enumerator& other) const { return value == other.value; }
};

struct NamedAttribute;

/// The fields of a native record by name, in the order of its schema.
class Attributes {
public:
    /// A nested record is a list of one.
    using Value = std::variant<bool, std::int64_t, double, std::string, Enumerator, Ints, std::vector<double>, Buffer,
                               std::vector<Enumerator>, std::vector<Attributes>>;

    Attributes();
    Attributes(std::initializer_list<NamedAttribute> entries);

    const std::vector<NamedAttribute>& entries() const { return m_entries; }
    const Value* find(std::string_view name) const;
    void set(std::string_view name, Value value);
    /// Like `set` for a name that it does not have, and quicker.
    void add(std::string name, Value value);
    void erase(std::string_view name);

    /// A boolean, integer or enumerator as a number.
    std::int64_t integer(std::string_view name, std::int64_t fallback = 0) const;
    Ints ints(std::string_view name) const;
    double real(std::string_view name, double fallback = 0) const;
    std::string text(std::string_view name, std::string_view fallback = {}) const;

    bool operator==(const Attributes& other) const;

private:
    std::vector<NamedAttribute> m_entries;
};

struct NamedAttribute {
    std::string name;
    Attributes::Value value;

    bool operator==(const NamedAttribute&) const = default;
};

/// The shortest text that reads back as the same number.
std::string numberText(double number);
/// One line for people; long lists are cut short.
std::string attributeText(const Attributes::Value& value);

} // namespace graft
