#include "core/formats/onnx/ops/formulas.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

namespace graft::onnx {
namespace {

Ints windowList(const Node& node, std::string_view name, std::size_t count, std::int64_t usual)
{
    constexpr std::int64_t largest = 1 << 24;
    Ints list = node.attributes.ints(name);
    if (list.empty())
        list.assign(count, usual);
    if (list.size() != count ||
        std::ranges::any_of(list, [&](std::int64_t number) { return number < usual || number > largest; }))
        fail("its {} does not fit its input", name);
    return list;
}

/// What SAME adds along an axis, or takes off a transposed convolution's result.
std::int64_t totalPadding(const Use& use, const Window& window, std::size_t axis)
{
    const std::int64_t size = use.shape(0)[axis + 2];
    const std::int64_t stride = window.strides[axis];
    if (use.node.op != "ConvTranspose") {
        if (stride > 1 && !Symbols::isNumber(size))
            return Symbols::unknown;
        return std::max<std::int64_t>(window.reach(axis) - (stride == 1 || size % stride == 0 ? stride : size % stride),
                                      0);
    }
    const std::int64_t beyond =
        window.reach(axis) + windowList(use.node, "output_padding", window.kernel.size(), 0)[axis] - stride;
    if (use.node.attributes.ints("output_shape").empty())
        return std::max<std::int64_t>(beyond, 0);
    if (!Symbols::isNumber(size))
        throw RankUnknown();
    return size * stride + beyond - windowList(use.node, "output_shape", window.kernel.size(), 1)[axis];
}

} // namespace

std::size_t axisIn(std::int64_t axis, std::size_t rank)
{
    const auto count = static_cast<std::int64_t>(rank);
    if (axis < -count || axis >= count)
        fail("a tensor of rank {} has no axis {}", rank, axis);
    return static_cast<std::size_t>((axis + count) % count);
}

Ints broadcastShapes(Symbols& symbols, const Ints& first, const Ints& second)
{
    Ints result = withRank(first, second.size());
    std::ranges::transform(result, withRank(second, result.size()), result.begin(),
                           std::bind_front(&Symbols::broadcast, &symbols));
    return result;
}

std::pair<std::int64_t, std::int64_t> Cut::within(std::int64_t size) const
{
    const auto place = [&](std::int64_t bound, std::int64_t lowest) {
        return std::max(std::min(bound < 0 ? bound + size : bound, step > 0 ? size : size - 1), lowest);
    };
    const std::int64_t first = place(start, 0);
    // ONNX Runtime takes the largest end for "all the way", backwards too.
    const std::int64_t last = step < 0 && (end == INT32_MAX || end == INT64_MAX) ? -1 : place(end, step > 0 ? 0 : -1);
    const std::int64_t span = step > 0 ? last - first : first - last;
    return {first, span <= 0 || size == 0 ? 0 : (span - 1) / std::abs(step) + 1};
}

const Known& Use::input(std::size_t slot) const
{
    if (!has(slot))
        fail("it has too few inputs");
    return analysis.of(node.inputs[slot]);
}

const Ints& Use::shape(std::size_t slot, std::size_t leastRank) const
{
    const auto& sizes = input(slot).shape;
    if (!sizes)
        throw RankUnknown();
    if (sizes->size() < leastRank)
        fail("its input {} needs {} dimensions or more", slot + 1, leastRank);
    return *sizes;
}

std::int64_t Use::integer(std::string_view name, std::int64_t fallback) const
{
    const std::int64_t number = node.attributes.integer(name, fallback);
    if (number < INT32_MIN || number > INT32_MAX)
        fail("its {} is out of range", name);
    return number;
}

Ints Use::numbers(std::size_t slot) const
{
    if (const auto& known = input(slot).numbers)
        return *known;
    if (auto stored = shape(slot).size() == 1 ? intsOf(analysis.graph(), node.inputs[slot]) : std::nullopt)
        return std::move(*stored);
    const auto count = elementCount(shape(slot));
    if (!count || *count > mostNumbers)
        throw RankUnknown();
    return Ints(static_cast<std::size_t>(*count), Symbols::unknown); // NOLINT(modernize-return-braced-init-list)
}

Ints Use::listed(std::string_view attribute, std::size_t slot) const
{
    Ints list = has(slot) ? numbers(slot) : node.attributes.ints(attribute);
    if (!has(slot))
        std::ranges::replace_if(list, Symbols::isSymbol, Symbols::unknown);
    return list;
}

Ints Use::constants(std::string_view attribute, std::size_t slot) const
{
    Ints list = listed(attribute, slot);
    if (!std::ranges::all_of(list, Symbols::isNumber))
        throw RankUnknown();
    return list;
}

std::vector<double> Use::reals(std::string_view attribute, std::size_t slot) const
{
    if (!has(slot)) {
        const auto* list = std::get_if<std::vector<double>>(node.attributes.find(attribute));
        const auto* one = std::get_if<double>(node.attributes.find(attribute));
        return list ? *list : std::vector<double>(one ? 1 : 0, one ? *one : 0);
    }
    const auto constant = constantOf(analysis.graph(), node.inputs[slot]);
    if (!constant)
        throw RankUnknown();
    std::vector<double> list;
    while (list.size() < constant->size())
        list.push_back(constant->real(list.size()));
    return list;
}

std::size_t Use::axis(std::int64_t fallback) const
{
    return axisIn(integer("axis", fallback), shape(0).size());
}

Ints Use::reducedAxes() const
{
    Ints axes = constants("axes", 1);
    if (axes.empty() && integer("noop_with_empty_axes") == 0)
        return identityPermutation(shape(0).size());
    for (std::int64_t& each : axes)
        each = static_cast<std::int64_t>(axisIn(each, shape(0).size()));
    sortUnique(axes);
    return axes;
}

std::vector<Cut> Use::cuts() const
{
    const Ints starts = listed("starts", 1);
    const Ints ends = listed("ends", 2);
    Ints axes = constants("axes", 3);
    Ints steps = constants("", 4);
    axes = axes.empty() ? identityPermutation(starts.size()) : axes;
    steps.resize(steps.empty() ? starts.size() : steps.size(), 1);
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size() ||
        contains(steps, 0))
        fail("its starts, ends, axes and steps do not fit together");
    std::vector<Cut> all;
    for (std::size_t index = 0; index < starts.size(); ++index) {
        const std::size_t along = axisIn(axes[index], shape(0).size());
        if (std::ranges::count(all, along, &Cut::axis) > 0)
            fail("it names an axis twice");
        all.push_back(
            {along, starts[index], ends[index], std::clamp<std::int64_t>(steps[index], -INT32_MAX, INT32_MAX)});
    }
    return all;
}

Ints Use::pads() const
{
    const std::size_t rank = shape(0).size();
    const Ints given = listed(opset < 2 ? "paddings" : "pads", 1);
    const Ints axes = has(3) ? constants("", 3) : identityPermutation(rank);
    if (given.size() != 2 * axes.size())
        fail("its pads do not fit its input");
    if (std::ranges::any_of(given, [](std::int64_t amount) {
            return Symbols::isNumber(amount) && (amount < -INT32_MAX || amount > INT32_MAX);
        }))
        fail("its pads are out of range");
    Ints all(2 * rank);
    for (std::size_t index = 0; index < axes.size(); ++index) {
        all[axisIn(axes[index], rank)] = given[index];
        all[axisIn(axes[index], rank) + rank] = given[index + axes.size()];
    }
    return all;
}

Window Use::window() const
{
    const std::size_t count = shape(0, 3).size() - 2;
    Window made{windowList(node, "kernel_shape", count, 1), windowList(node, "strides", count, 1),
                windowList(node, "dilations", count, 1)};
    if (node.op.starts_with("Conv")) {
        if (shape(1).size() != count + 2 || contains(shape(1), 0))
            fail("its filter does not fit its input");
        made.kernel.assign(shape(1).begin() + 2, shape(1).end());
        if (!std::ranges::all_of(made.kernel, Symbols::isNumber))
            throw RankUnknown();
    }
    const std::string mode = node.attributes.text("auto_pad", "NOTSET");
    const bool isAutomatic = mode.starts_with("SAME") || !node.attributes.ints("output_shape").empty();
    const Ints given = mode == "VALID" ? Ints(2 * count) : windowList(node, "pads", 2 * count, 0);
    for (std::size_t along = 0; along < count; ++along) {
        const std::int64_t total = isAutomatic ? totalPadding(*this, made, along) : given[along] + given[along + count];
        // A result that is asked to be larger than it comes out grows at its end.
        const std::int64_t first = isAutomatic
                                       ? std::max<std::int64_t>(mode == "SAME_UPPER" ? total / 2 : total - total / 2, 0)
                                       : given[along];
        made.before.push_back(total == Symbols::unknown ? total : first);
        made.after.push_back(total == Symbols::unknown ? total : total - first);
    }
    return made;
}

std::pair<std::vector<double>, Ints> Use::scalesOrSizes() const
{
    const std::size_t rank = shape(0).size();
    Ints axes = node.attributes.ints("axes");
    axes = axes.empty() ? identityPermutation(rank) : axes;
    const auto spread = [&](const auto& given, auto all) {
        if (given.size() != axes.size())
            fail("its scales or sizes do not fit its input");
        for (std::size_t index = 0; index < axes.size(); ++index)
            all[axisIn(axes[index], rank)] = given[index];
        return all;
    };
    if (node.attributes.text("keep_aspect_ratio_policy", "stretch") != "stretch" ||
        node.attributes.text("coordinate_transformation_mode") == "tf_crop_and_resize")
        throw RankUnknown();
    if (has(3) && !numbers(3).empty())
        return {{}, spread(numbers(3), shape(0))};
    return {spread(reals("scales", opset < 11 ? 1 : 2), std::vector<double>(rank, 1)), {}};
}

} // namespace graft::onnx
