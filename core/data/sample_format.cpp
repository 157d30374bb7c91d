#include "core/data/sample_format.h"

#include "core/graph/error.h"
#include "core/graph/names.h"
#include "core/io/format.h"

#include <cmath>
#include <fmt/ranges.h>

namespace graft {
namespace {

constexpr float white = 255;
constexpr std::size_t mostChannels = 3;

float ofChannel(const std::vector<float>& numbers, std::size_t channel, float absent)
{
    return numbers.empty() ? absent : numbers[std::min(channel, numbers.size() - 1)];
}

} // namespace

void SampleFormat::validate() const
{
    if (range && (!(range->min < range->max) || !std::isfinite(range->max - range->min)))
        failFully("The value range must go from a lower number to a higher one, not from {} to {}.", range->min,
                  range->max);
    for (const auto* numbers : {&means, &deviations}) {
        if ((numbers->size() > 1 && numbers->size() != mostChannels) ||
            !std::ranges::all_of(*numbers, [](float number) { return std::isfinite(number); }))
            failFully("A mean or a deviation is one number or three, not {}.", fmt::join(*numbers, ", "));
    }
    if (std::ranges::any_of(deviations, [](float deviation) { return deviation <= 0; }))
        failFully("A deviation must be above zero.");
    if (!range && !(means.empty() && deviations.empty()))
        throw NeedsChoice("Means and deviations need the value range (--value-range) that they apply to: 0,1 for a "
                          "mean such as 0.485, or 0,255 for one such as 123.7.");
}

float SampleFormat::numberFor(float level, std::size_t channel) const
{
    const auto [low, high] = range.value();
    return (low + (high - low) * level / white - ofChannel(means, channel, 0)) / ofChannel(deviations, channel, 1);
}

bool SampleFormat::scalesLike(const SampleFormat& other) const
{
    for (std::size_t channel = 0; channel < mostChannels; ++channel) {
        // People round a mean of 127.5 to 127 or 128.
        const float slack = 2 * (numberFor(1, channel) - numberFor(0, channel));
        for (const float level : {0.0F, white}) {
            if (std::abs(numberFor(level, channel) - other.numberFor(level, channel)) > slack)
                return false;
        }
    }
    return true;
}

std::string SampleFormat::scalingText() const
{
    std::string text = fmt::format("from {:g} to {:g}", range.value().min, range.value().max);
    if (!means.empty())
        text += fmt::format(", less {:g}", fmt::join(means, "/"));
    if (!deviations.empty())
        text += fmt::format(", divided by {:g}", fmt::join(deviations, "/"));
    return text;
}

SampleFormat SampleFormat::over(SampleFormat fallback) const
{
    if (range)
        std::tie(fallback.range, fallback.means, fallback.deviations) = std::tie(range, means, deviations);
    fallback.isBgr |= isBgr;
    fallback.rawType = rawType ? rawType : fallback.rawType;
    return fallback;
}

SampleFormat statedFormat(const Model& model, std::size_t graph, ValueId input)
{
    const TensorMetadata stated = formatOf(model).inputMetadata(model, graph, input);
    if (stated.means.empty())
        return {};
    const SampleFormat format{Range{0, white}, stated.means, stated.deviations};
    try {
        format.validate();
    } catch (const Error&) {
        return {};
    }
    const auto isUniform = [](const std::vector<float>& numbers) {
        return std::ranges::count(numbers, numbers.front()) == std::ssize(numbers);
    };
    return isUniform(format.means) && isUniform(format.deviations)
               ? SampleFormat{Range{format.numberFor(0, 0), format.numberFor(white, 0)}}
               : format;
}

DType rawTypeNamed(std::string_view name)
{
    const auto* found = findNamed(rawTypes, name, [](DType dtype) { return nameOf(dtype); });
    if (!found)
        failFully("A raw file holds uint8, int8, int16, uint16, int32, int64, float16, float32 or float64, not '{}'.",
                  name);
    return *found;
}

} // namespace graft
