#include "core/graph/print.h"

#include "core/graph/constant.h"

#include <fmt/format.h>

#include <array>
#include <unordered_map>

namespace graft {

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

std::string byteText(std::int64_t bytes)
{
    constexpr std::array units{"kB", "MB", "GB", "TB"};
    if (bytes < 1000)
        return fmt::format("{} B", bytes);
    double amount = static_cast<double>(bytes) / 1000;
    std::size_t unit = 0;
    for (; amount >= 999.95 && unit + 1 < units.size(); ++unit)
        amount /= 1000;
    return fmt::format("{:.1f} {}", amount, units.at(unit));
}

std::string countText(std::int64_t count, std::string_view one, std::string_view many)
{
    if (count == 1)
        return fmt::format("1 {}", one);
    return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::string print(const Graph& graph)
{
    std::unordered_map<ValueId, std::size_t> numbers;
    const auto listed = [&](const std::vector<ValueId>& ids, bool areRead) {
        std::vector<std::string> items;
        for (const ValueId id : ids) {
            if (id == noValue)
                items.emplace_back("none");
            else if (areRead && graph.value(id).isConstant())
                items.push_back(constantText(graph, id, 8).value_or("<" + shapeText(graph.shape(id)) + ">"));
            else
                items.push_back(fmt::format("%{}", numbers.try_emplace(id, numbers.size()).first->second));
        }
        return fmt::format("{}", fmt::join(items, ", "));
    };

    listed(graph.inputs(), false);
    std::string text;
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        const std::string activation = graph.dialect().activationName(node);
        const std::string inputs = listed(node.inputs, true);
        const std::string controls = node.controls.empty() ? "" : " after " + listed(node.controls, false);
        text += fmt::format("{} = {}{}({}){}\n", listed(node.outputs, false), node.op,
                            activation.empty() ? "" : "+" + activation, inputs, controls);
    }
    return text + "return " + listed(graph.outputs(), true);
}

std::string alternativesText(std::span<const std::string_view> names)
{
    return fmt::format("{} or {}", fmt::join(names.first(names.size() - 1), ", "), names.back());
}

} // namespace graft
