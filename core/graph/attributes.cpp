#include "core/graph/attributes.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

namespace graft {
namespace {

struct Printer {
    std::string operator()(bool value) const { return value ? "true" : "false"; }
    std::string operator()(std::int64_t value) const { return std::to_string(value); }
    std::string operator()(double value) const { return numberText(value); }
    std::string operator()(const std::string& value) const { return value; }
    std::string operator()(const Buffer& value) const { return fmt::format("{} bytes", value.size()); }

    std::string operator()(const Enumerator& value) const
    {
        return value.name.empty() ? std::to_string(value.value) : value.name;
    }

    std::string operator()(const Attributes& record) const
    {
        std::string text;
        for (const auto& [name, value] : record.entries())
            text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", name, attributeText(value));
        return "{" + text + "}";
    }

    template <typename Item>
    std::string operator()(const std::vector<Item>& items) const
    {
        constexpr std::size_t shown = 16;
        std::string text = "[";
        for (std::size_t i = 0; i < std::min(items.size(), shown); ++i)
            text += (i > 0 ? ", " : "") + (*this)(items[i]);
        return text + (items.size() > shown ? fmt::format(", … {} in all]", items.size()) : "]");
    }
};

} // namespace

Attributes::Attributes() = default;

Attributes::Attributes(std::initializer_list<NamedAttribute> entries) : m_entries(entries) {}

const Attributes::Value* Attributes::find(std::string_view name) const
{
    const auto found = std::ranges::find(m_entries, name, &NamedAttribute::name);
    return found == m_entries.end() ? nullptr : &found->value;
}

void Attributes::set(std::string_view name, Value value)
{
    const auto found = std::ranges::find(m_entries, name, &NamedAttribute::name);
    if (found == m_entries.end())
        m_entries.push_back({std::string(name), std::move(value)});
    else
        found->value = std::move(value);
}

double Attributes::real(std::string_view name, double fallback) const
{
    const auto* number = std::get_if<double>(find(name));
    return number ? *number : fallback;
}

std::string Attributes::text(std::string_view name, std::string_view fallback) const
{
    const auto* found = std::get_if<std::string>(find(name));
    return found ? *found : std::string(fallback);
}

void Attributes::add(std::string name, Value value)
{
    m_entries.push_back({std::move(name), std::move(value)});
}

void Attributes::erase(std::string_view name)
{
    std::erase_if(m_entries, [&](const NamedAttribute& entry) { return entry.name == name; });
}

std::int64_t Attributes::integer(std::string_view name, std::int64_t fallback) const
{
    const Value* value = find(name);
    if (const auto* number = std::get_if<std::int64_t>(value))
        return *number;
    if (const auto* flag = std::get_if<bool>(value))
        return *flag ? 1 : 0;
    if (const auto* enumerator = std::get_if<Enumerator>(value))
        return enumerator->value;
    return fallback;
}

Ints Attributes::ints(std::string_view name) const
{
    const auto* list = std::get_if<Ints>(find(name));
    return list ? *list : Ints{};
}

bool Attributes::operator==(const Attributes& other) const
{
    return m_entries == other.m_entries;
}

std::string numberText(double number)
{
    const bool isSingle = std::abs(number) <= std::numeric_limits<float>::max() && static_cast<float>(number) == number;
    return isSingle ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
}

std::string attributeText(const Attributes::Value& value)
{
    return std::visit(Printer{}, value);
}

} // namespace graft
