#include "core/graph/print.h"

#include "core/graph/constant.h"

#include <cmath>
#include <fmt/format.h>

namespace graft {
namespace {

std::string withPrefix(std::int64_t amount)
{
    std::string_view prefixes = "kMGT";
    double scaled = static_cast<double>(amount) / 1000;
    for (; scaled >= 999.95 && prefixes.size() > 1; prefixes.remove_prefix(1))
        scaled /= 1000;
    return fmt::format("{:.1f} {}", scaled, prefixes.front());
}

} // namespace

std::string quantizationText(const Quantization& quantization)
{
    if (quantization.empty())
        return "none";
    if (!quantization.isPerAxis())
        return fmt::format("scale {}, zero point {}", quantization.scales.front(), quantization.zeroPoint());
    const auto [lowest, highest] = std::ranges::minmax(quantization.scales);
    return fmt::format("{} scales along axis {}, from {} to {}", quantization.scales.size(), quantization.axis, lowest,
                       highest);
}

std::optional<std::string> constantText(const Graph& graph, ValueId id, std::size_t limit)
{
    const auto constant = constantOf(graph, id);
    if (!constant || constant->size() > limit)
        return std::nullopt;
    const bool isInteger = !isFloat(constant->value().type.dtype) && constant->value().quantization.empty();
    std::vector<std::string> numbers;
    for (std::size_t index = 0; index < constant->size(); ++index) {
        const double number = constant->real(index);
        numbers.push_back(isInteger ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number));
    }
    return constant->shape().empty() ? numbers.front() : fmt::format("[{}]", fmt::join(numbers, ", "));
}

std::string inputRole(const Graph& graph, const Node& node, std::size_t slot)
{
    if (const std::string_view name = graph.dialect().inputName(node, slot); !name.empty())
        return std::string(name);
    return node.inputs.size() == 1 ? "input" : fmt::format("input {}", slot);
}

std::string outputRole(const Node& node, std::size_t slot)
{
    return node.outputs.size() == 1 ? "output" : fmt::format("output {}", slot);
}

std::string encodingText(const Value& value)
{
    return typeText(value.declaredType()) +
           (value.quantization.empty() ? "" : ", " + quantizationText(value.quantization));
}

std::string amountText(std::int64_t amount)
{
    return amount < 10'000 ? std::to_string(amount) : withPrefix(amount);
}

std::string byteText(std::int64_t bytes)
{
    return bytes < 1000 ? fmt::format("{} B", bytes) : withPrefix(bytes) + "B";
}

std::string decibelText(double decibels)
{
    // Only a float result of nothing but zeros gets so low, or a quantized one with NaN or infinity.
    constexpr double noSignal = -200;
    if (decibels < noSignal)
        return "no signal";
    return std::isinf(decibels) ? "exact" : fmt::format("{:.1f} dB", decibels);
}

std::string countText(std::int64_t count, std::string_view one, std::string_view many)
{
    if (count == 1)
        return fmt::format("1 {}", one);
    return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::string shortened(std::string_view name)
{
    constexpr std::size_t keptAtStart = 28;
    constexpr std::size_t keptAtEnd = 48;
    if (name.size() <= keptAtStart + keptAtEnd + 4)
        return std::string(name);
    // No cut falls inside a character of UTF-8.
    const auto boundary = [&](std::size_t at) {
        while (at > 0 && (static_cast<unsigned char>(name[at]) & 0xc0U) == 0x80)
            --at;
        return at;
    };
    const std::size_t head = boundary(keptAtStart);
    return fmt::format("{}…{}", name.substr(0, head), name.substr(std::max(head, boundary(name.size() - keptAtEnd))));
}

std::string alternativesText(std::span<const std::string_view> names)
{
    return fmt::format("{} or {}", fmt::join(names.first(names.size() - 1), ", "), names.back());
}

} // namespace graft
