// Resize and Upsample: as TFLite's own op where that samples the same places, and otherwise as weighted GATHERs.

#include "core/formats/onnx/conversion/source.h"
#include "core/graph/lists.h"

#include <cmath>

namespace graft::onnx {
namespace {

/// The ways in which TFLite's resizes lay the result over the input.
enum class Alignment : std::uint8_t { Start, Centers, Corners };

class Resampler {
public:
    explicit Resampler(const Source& source)
        : m_source(source),
          m_draft(source.draft),
          m_input(shapeOf(m_draft, source.tensor())),
          m_result(source.resultShape()),
          m_mode(source.node.attributes.text("mode", "nearest")),
          m_coordinates(source.opset < 11
                            ? "asymmetric"
                            : source.node.attributes.text("coordinate_transformation_mode", "half_pixel")),
          m_rounding(source.opset < 11 ? "" : source.node.attributes.text("nearest_mode", "round_prefer_floor"))
    {
        if (source.integer("antialias") != 0 || m_coordinates == "tf_crop_and_resize" ||
            source.node.attributes.text("keep_aspect_ratio_policy", "stretch") != "stretch")
            fail("TFLite's resizes neither filter, nor crop, nor keep the aspect ratio");
        std::tie(m_scales, m_sizes) = source.scalesOrSizes();
        for (std::size_t axis = 0; axis < m_input.size(); ++axis) {
            if (m_sizes.empty() ? m_scales[axis] != 1 : m_sizes[axis] != source.shape(0)[axis])
                m_axes.push_back(axis);
            requireListable(m_result[axis]);
        }
    }

    ValueId translate() const
    {
        const bool isStatic =
            std::ranges::all_of(m_axes, [&](std::size_t axis) { return m_input[axis] > 0 && m_result[axis] > 0; });
        for (const std::size_t height : {2, 1}) {
            const auto isInPlane = [&](std::size_t axis) { return axis == height || axis == height + 1; };
            if (m_input.size() != 4 || m_axes.empty() || m_mode == "cubic" || !std::ranges::all_of(m_axes, isInPlane))
                continue;
            for (const Alignment alignment : {Alignment::Start, Alignment::Centers, Alignment::Corners}) {
                if (std::ranges::all_of(m_axes, [&](std::size_t axis) {
                        return isStatic ? samplesAlike(axis, alignment) : isAlikeAtAnySize(axis, alignment);
                    }))
                    return native(height, alignment);
            }
        }
        if (!isStatic)
            fail("TFLite has no resize that samples like it at every size. Pin the sizes of the inputs first");
        ValueId result = m_source.tensor();
        for (const std::size_t axis : m_axes)
            result = resampled(result, axis);
        return result;
    }

private:
    float scaleOf(std::size_t axis) const
    {
        return m_scales.empty() ? static_cast<float>(m_result[axis]) / static_cast<float>(m_input[axis])
                                : static_cast<float>(m_scales[axis]);
    }

    /// Where an element of the result lies in the input. Like ONNX Runtime, it works in float32.
    float placeOf(std::size_t axis, std::int64_t element) const
    {
        const auto [index, from, to] = std::array{static_cast<float>(element), static_cast<float>(m_input[axis]),
                                                  static_cast<float>(m_result[axis])};
        const float scale = scaleOf(axis);
        if (m_coordinates == "asymmetric" || m_coordinates == "tf_half_pixel_for_nn")
            return (index + (m_coordinates == "asymmetric" ? 0 : 0.5F)) / scale;
        if (to == 1 && (m_coordinates == "align_corners" || m_coordinates == "pytorch_half_pixel"))
            return 0;
        if (m_coordinates == "align_corners")
            return index * (from - 1) / (to - 1);
        const float offset = m_coordinates == "half_pixel_symmetric" ? from / 2 * (1 - to / (scale * from)) : 0;
        return offset + (index + 0.5F) / scale - 0.5F;
    }

    std::int64_t inside(std::size_t axis, float index) const
    {
        return std::clamp<std::int64_t>(std::llround(index), 0, m_input[axis] - 1);
    }

    std::int64_t nearestTo(std::size_t axis, std::int64_t element) const
    {
        const float place = placeOf(axis, element);
        if (m_rounding.starts_with("round"))
            return inside(axis, m_rounding == "round_prefer_ceil" ? std::floor(place + 0.5F) : std::ceil(place - 0.5F));
        return inside(axis, m_rounding == "ceil" || (m_rounding.empty() && scaleOf(axis) < 1) ? std::ceil(place)
                                                                                              : std::floor(place));
    }

    bool samplesAlike(std::size_t axis, Alignment alignment) const
    {
        const float spare = alignment == Alignment::Corners && m_result[axis] > 1 ? 1 : 0;
        const float step = (static_cast<float>(m_input[axis]) - spare) / (static_cast<float>(m_result[axis]) - spare);
        const float half = alignment == Alignment::Centers ? 0.5F : 0;
        const auto cut = [&](float place) { return std::clamp(place, 0.0F, static_cast<float>(m_input[axis] - 1)); };
        for (std::int64_t element = 0; element < m_result[axis]; ++element) {
            const float place = (static_cast<float>(element) + half) * step;
            if (m_mode == "nearest"
                    ? nearestTo(axis, element) !=
                          inside(axis, alignment == Alignment::Corners ? place : std::floor(place))
                    : std::abs(cut(place - half) - cut(placeOf(axis, element))) > 1e-6F * std::max(place, 1.0F))
                return false;
        }
        return true;
    }

    bool isAlikeAtAnySize(std::size_t axis, Alignment alignment) const
    {
        const bool isWhole = !m_scales.empty() && m_scales[axis] == std::floor(m_scales[axis]);
        const bool isCentered = m_coordinates == "half_pixel" || m_coordinates == "pytorch_half_pixel";
        if (!isWhole && !m_scales.empty())
            return false;
        if (m_mode != "nearest")
            return alignment == Alignment::Centers
                       ? isCentered
                       : m_coordinates == (alignment == Alignment::Start ? "asymmetric" : "align_corners");
        const bool floors = m_coordinates == "asymmetric" && (m_rounding == "floor" || (m_rounding.empty() && isWhole));
        // By a whole factor both repeat each element, and centres keep that safe from rounding.
        return isWhole ? alignment == Alignment::Centers && (floors || (isCentered && m_rounding.starts_with("round")))
                       : alignment == Alignment::Start && floors;
    }

    ValueId sizeAlong(std::size_t axis) const
    {
        if (m_result[axis] > 0)
            return m_draft.ints({m_result[axis]});
        if (!m_scales.empty() || !contains(m_axes, axis))
            return m_draft.op("MUL", {sizesOf(m_draft, m_source.tensor(), axis),
                                      m_draft.ints({m_scales.empty() ? 1 : std::llround(m_scales[axis])})});
        const Ints listed = m_source.node.attributes.ints("axes");
        const auto place =
            std::ranges::find_if(listed, [&](std::int64_t each) { return axisIn(each, m_input.size()) == axis; });
        return sliced(m_draft, m_source.indices(3), 0,
                      listed.empty() ? static_cast<std::int64_t>(axis) : place - listed.begin(), 1);
    }

    ValueId native(std::size_t height, Alignment alignment) const
    {
        const ValueId sizes = joinedLists(m_draft, {sizeAlong(height), sizeAlong(height + 1)});
        const Attributes options{{"align_corners", alignment == Alignment::Corners},
                                 {"half_pixel_centers", alignment == Alignment::Centers}};
        return withAxisLast(m_draft, m_source.tensor(), height == 2 ? 1 : 3, [&](ValueId image) {
            return m_draft.op(m_mode == "nearest" ? "RESIZE_NEAREST_NEIGHBOR" : "RESIZE_BILINEAR", {image, sizes},
                              options);
        });
    }

    /// Of an element of the input at a distance from the place.
    double weightAt(double distance) const
    {
        if (m_mode != "cubic")
            return 1 - distance;
        const double a = m_source.node.attributes.real("cubic_coeff_a", -0.75);
        return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                             : ((distance - 5) * distance + 8) * distance * a - 4 * a;
    }

    ValueId resampled(ValueId id, std::size_t axis) const
    {

        const std::size_t count = m_mode == "nearest" ? 1 : (m_mode == "cubic" ? 4 : 2);
        std::vector<Ints> indices(count);
        std::vector<std::vector<float>> weights(count);
        for (std::int64_t element = 0; element < m_result[axis]; ++element) {
            const float place = placeOf(axis, element);
            float total = 0;
            for (std::size_t tap = 0; tap < count; ++tap) {
                const float index = std::floor(place) + static_cast<float>(tap) - (count == 4 ? 1.0F : 0.0F);
                indices[tap].push_back(count == 1 ? nearestTo(axis, element) : inside(axis, index));
                const bool isLeftOut =
                    m_source.integer("exclude_outside") != 0 && static_cast<float>(indices[tap].back()) != index;
                total += weights[tap].emplace_back(isLeftOut ? 0 : weightAt(std::abs(index - place)));
            }
            for (std::vector<float>& ofTap : weights)
                ofTap.back() /= total;
        }
        ValueId sum = noValue;
        for (std::size_t tap = 0; tap < count; ++tap) {
            ValueId term = gathered(m_draft, id, axis, indices[tap]);
            if (count > 1)
                term = m_draft.op(
                    "MUL", {term, alongAxis(m_draft, m_draft.add(floatConstant("", {m_result[axis]}, weights[tap])),
                                            axis, m_input.size())});
            sum = tap == 0 ? term : m_draft.op("ADD", {sum, term});
        }
        return sum;
    }

    const Source& m_source;
    Draft& m_draft;
    Shape m_input;
    Shape m_result;
    std::string m_mode;
    std::string m_coordinates;
    /// Empty for the opsets that rounded down to enlarge, and up to shrink.
    std::string m_rounding;
    std::vector<double> m_scales;
    Ints m_sizes;
    /// Those that change.
    std::vector<std::size_t> m_axes;
};

} // namespace

Tensors translateResize(const Source& source)
{
    return {Resampler(source).translate()};
}

} // namespace graft::onnx
