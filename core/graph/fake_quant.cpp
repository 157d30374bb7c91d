#include "core/graph/fake_quant.h"

#include <cmath>

namespace graft {

std::int64_t FakeQuantGrid::stepsOf(float number) const
{
    if (std::isnan(number))
        return 0;
    return lowest +
           static_cast<std::int64_t>(std::floor((std::clamp(number, min(), max()) - min()) * inverseScale + 0.5F));
}

std::optional<FakeQuantGrid> gridOf(const FakeQuantRange& range, std::size_t channel)
{
    if (channel >= range.min.size() || channel >= range.max.size() || range.bits < 2 || range.bits > 16)
        return std::nullopt;
    const float width = range.max[channel] - range.min[channel];
    const float first = range.isNarrow ? 1 : 0;
    const auto last = static_cast<float>((1 << range.bits) - 1);
    FakeQuantGrid grid{width / (last - first), (last - first) / width};
    if (!(width > 0) || !std::isnormal(grid.scale) || !std::isfinite(grid.inverseScale))
        return std::nullopt;
    const float zero = std::round(std::clamp(first - range.min[channel] / grid.scale, first, last));
    grid.lowest = static_cast<std::int64_t>(first - zero);
    grid.highest = static_cast<std::int64_t>(last - zero);
    return grid;
}

} // namespace graft
