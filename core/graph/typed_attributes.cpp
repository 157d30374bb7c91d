#include "core/graph/typed_attributes.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

namespace graft {
namespace {

template <typename Number>
std::vector<Number> parseNumbers(const std::string& given, std::optional<std::size_t> count)
{
    std::string text = given;
    std::ranges::replace_if(
        text, [](char c) { return contains(std::string_view(",[]"), c); }, ' ');
    std::vector<Number> numbers;
    bool isValid = true;
    for (const std::string_view word : wordsOf(text)) {
        if (!word.empty()) {
            const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
            isValid = isValid && error == std::errc() && end == word.end() && std::isfinite(numbers.back());
        }
    }
    if (!isValid || numbers.size() != count.value_or(numbers.size()))
        fail("'{}' is not {} {}number{}", given, count ? "a" : "a list of", std::is_integral_v<Number> ? "whole " : "",
             count ? "" : "s");
    return numbers;
}

std::vector<std::string> choicesFor(const Dialect& dialect, const NamedAttribute& attribute)
{
    if (std::holds_alternative<bool>(attribute.value))
        return {"false", "true"};
    std::vector<std::string> choices;
    for (const Attributes::Value& choice : dialect.choicesOf(attribute.name))
        choices.push_back(attributeText(choice));
    return contains(choices, attributeText(attribute.value)) ? choices : std::vector<std::string>();
}

} // namespace

Attributes typedAttributesOf(const Dialect& dialect, const Node& node)
{
    Attributes attributes = node.attributes;
    for (const Attributes packed = dialect.packedOptionsOf(node); const auto& [name, value] : packed.entries())
        attributes.set(name, value);
    return attributes;
}

std::vector<EditableAttribute> editableAttributes(const Graph& graph, NodeId id)
{
    std::vector<EditableAttribute> editable;
    const Attributes attributes = typedAttributesOf(graph.dialect(), graph.node(id));
    // The others are types, or count the op's tensors or name its subgraphs.
    for (const NamedAttribute& attribute : attributes.entries()) {
        const auto& [name, value] = attribute;
        if (name.starts_with('_') || name.find("subgraph") != std::string::npos ||
            contains(wordsOf("N num num_split num_splits values_count"), name))
            continue;
        std::vector<std::string> choices = choicesFor(graph.dialect(), attribute);
        if (const auto* list = std::get_if<Ints>(&value))
            editable.push_back({name, fmt::format("{}", fmt::join(*list, ", "))});
        else if (!choices.empty() || std::holds_alternative<std::int64_t>(value) ||
                 std::holds_alternative<double>(value))
            editable.push_back({name, attributeText(value), std::move(choices)});
    }
    return editable;
}

Attributes::Value parsedLike(const Dialect& dialect, const NamedAttribute& old, const std::string& typed)
{
    if (std::holds_alternative<std::int64_t>(old.value))
        return std::int64_t{parseNumbers<std::int32_t>(typed, 1).front()};
    if (std::holds_alternative<double>(old.value))
        return double{parseNumbers<float>(typed, 1).front()};
    if (std::holds_alternative<Ints>(old.value)) {
        const auto numbers = parseNumbers<std::int32_t>(typed, {});
        return Ints(numbers.begin(), numbers.end());
    }
    const std::vector<std::string> choices = choicesFor(dialect, old);
    const std::string* choice = findNamed(choices, typed);
    if (choices.empty())
        fail("{} cannot be typed", old.name);
    if (!choice)
        fail("{} must be one of {}", old.name, fmt::join(choices, ", "));
    if (std::holds_alternative<bool>(old.value))
        return *choice == "true";
    return dialect.choicesOf(old.name).at(static_cast<std::size_t>(choice - choices.data()));
}

} // namespace graft
