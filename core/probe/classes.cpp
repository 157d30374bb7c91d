#include "core/probe/classes.h"

#include "core/graph/names.h"
#include "core/io/format.h"
#include "core/io/text.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <sstream>

namespace graft {
std::vector<std::string> packedLabels(const Model& model, std::size_t count)
{
    for (const Attachment& attachment : formatOf(model).attachments(model)) {
        if (!attachment.isPackedFile)
            continue;
        std::istringstream text{std::string(withoutByteOrderMark(attachment.data).text())};
        std::vector<std::string> lines;
        for (std::string line; std::getline(text, line);)
            lines.emplace_back(trimmed(line));
        while (lines.size() > count && lines.back().empty())
            lines.pop_back();
        if (lines.size() == count)
            return lines;
    }
    return std::vector<std::string>(count);
}

std::vector<ClassScore> bestClasses(const ConstantView& scores, const Model& model)
{
    constexpr std::size_t most = 5;
    const TensorType& type = scores.value().type;
    if (scores.size() < 2 || type.shape.back() != std::ssize(scores) || !(isFloat(type.dtype) || scores.isQuantized()))
        return {};
    std::vector<std::size_t> order(scores.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t index) { return std::fmax(scores.at(index, true), -HUGE_VAL); });
    order.resize(std::min(order.size(), most));
    const std::vector<std::string> labels = packedLabels(model, scores.size());
    std::vector<ClassScore> best;
    best.reserve(order.size());
    for (const std::size_t index : order)
        best.push_back({index, scores.at(index, true), labels[index]});
    return best;
}

std::string classesText(const std::vector<ClassScore>& classes)
{
    std::string text;
    for (const auto& [index, score, label] : classes)
        text += fmt::format("{}{} {:.3g}", text.empty() ? "" : ", ", label.empty() ? fmt::format("#{}:", index) : label,
                            score);
    return text;
}

} // namespace graft
