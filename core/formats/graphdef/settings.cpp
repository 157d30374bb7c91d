#include "core/formats/graphdef/settings.h"

#include "core/graph/lists.h"

namespace graft::graphdef {
namespace {

/// The entries for height and width of a list with one an axis. Empty unless the other two are `neutral`.
std::optional<Ints> spatialPart(const Ints& list, bool channelsFirst, std::int64_t neutral)
{
    if (list.size() != 4 || list[0] != neutral || list[channelsFirst ? 1 : 3] != neutral ||
        std::ranges::min(list) < neutral || std::ranges::max(list) > INT32_MAX)
        return std::nullopt;
    return channelsFirst ? Ints{list[2], list[3]} : Ints{list[1], list[2]};
}

Ints onAllAxes(const Ints& spatial, bool channelsFirst, std::int64_t neutral)
{
    return channelsFirst ? Ints{neutral, neutral, spatial.at(0), spatial.at(1)}
                         : Ints{neutral, spatial.at(0), spatial.at(1), neutral};
}

} // namespace

bool isChannelsFirst(const Node& node)
{
    return node.attributes.text("data_format").starts_with("NC");
}

std::optional<Params> windowOf(const Node& node)
{
    const Attributes& attributes = node.attributes;
    const std::string padding = attributes.text("padding");
    Params params{.samePadding = padding == "SAME", .channelsFirst = isChannelsFirst(node)};
    bool isValid = contains(wordsOf("SAME VALID EXPLICIT"), padding) &&
                   contains(wordsOf("NHWC NCHW"), attributes.text("data_format", "NHWC"));
    const auto read = [&](const Ints& list, std::int64_t neutral) {
        const auto part = spatialPart(list, params.channelsFirst, neutral);
        isValid = isValid && part;
        return part.value_or(Ints{});
    };
    params.strides = read(attributes.ints("strides"), 1);
    params.dilations = attributes.find("dilations") ? read(attributes.ints("dilations"), 1) : Ints{1, 1};
    if (attributes.find("ksize"))
        params.kernel = read(attributes.ints("ksize"), 1);
    if (padding == "EXPLICIT") {
        std::array<Ints, 2> sides;
        for (std::size_t index = 0; const std::int64_t amount : attributes.ints("explicit_paddings"))
            sides.at(index++ % 2).push_back(amount);
        params.begin = read(sides[0], 0);
        params.end = read(sides[1], 0);
    }
    return isValid ? std::optional(params) : std::nullopt;
}

void writeWindow(Node& node, const Params& params)
{
    Attributes& attributes = node.attributes;
    const bool first = params.channelsFirst;
    attributes.set("strides", onAllAxes(params.strides, first, 1));
    // Old versions of TensorFlow refuse an attribute that they do not know.
    if (attributes.find("dilations") || params.dilations != Ints{1, 1})
        attributes.set("dilations", onAllAxes(params.dilations, first, 1));
    if (attributes.find("ksize"))
        attributes.set("ksize", onAllAxes(params.kernel, first, 1));
    if (params.begin.empty())
        return attributes.set("padding", std::string(params.samePadding ? "SAME" : "VALID"));
    Ints pairs;
    for (std::size_t axis = 0; axis < 4; ++axis)
        append(pairs, std::array{onAllAxes(params.begin, first, 0)[axis], onAllAxes(params.end, first, 0)[axis]});
    attributes.set("explicit_paddings", pairs);
}

std::optional<double> epsilonOf(const Node& batchNorm)
{
    if (batchNorm.attributes.integer("is_training", 1) != 0)
        return std::nullopt;
    return batchNorm.attributes.real("epsilon", 1e-4F);
}

FakeQuantRange rangeOf(const Node& fakeQuant, const std::optional<Constant>& min, const std::optional<Constant>& max)
{
    const Attributes& attributes = fakeQuant.attributes;
    FakeQuantRange range{.bits = attributes.integer("num_bits", 8),
                         .isNarrow = attributes.integer("narrow_range") != 0};
    if (fakeQuant.op == "FakeQuantWithMinMaxArgs") {
        range.min = {static_cast<float>(attributes.real("min", -6))};
        range.max = {static_cast<float>(attributes.real("max", 6))};
    } else if (min && max && min->size() == max->size()) {
        range.min = min->reals();
        range.max = max->reals();
    }
    return range;
}

} // namespace graft::graphdef
