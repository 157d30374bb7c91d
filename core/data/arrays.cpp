#include "core/data/npy.h"
#include "core/data/sample_stream.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/io/zip.h"

#include <fmt/ranges.h>

namespace graft {
namespace {

constexpr std::string_view arrayExtension = ".npy";
/// A tiny file could claim any number of them.
constexpr std::int64_t mostEmptySamples = 100'000;

/// How the samples of one input lie in an array.
struct Stacking {
    Shape sampleShape;
    std::int64_t count = 0;
    /// The transpose that gives a sample the input's order of axes; empty if it has that.
    Ints order;
};

/// Samples are stacked on the batch axis. An extra axis in front does too, as does one sample without its batch of 1.
std::optional<Stacking> stackingIn(const Shape& shape, const Shape& wanted)
{
    const auto fits = [&](const Shape& sizes) {
        return std::ranges::equal(sizes, wanted,
                                  [](std::int64_t size, std::int64_t of) { return size == of || of < 0; });
    };
    if (!shape.empty() && shape.size() == wanted.size()) {
        Shape one = shape;
        one.front() = std::max<std::int64_t>(wanted.front(), 1);
        if (fits(one) && shape.front() % one.front() == 0)
            return Stacking{one, shape.front() / one.front()};
    }
    if (!shape.empty() && fits({shape.begin() + 1, shape.end()}))
        return Stacking{{shape.begin() + 1, shape.end()}, shape.front()};
    if (wanted.size() <= shape.size() + 1 && fits(withRank(shape, wanted.size())))
        return Stacking{withRank(shape, wanted.size()), 1};
    return std::nullopt;
}

/// For an array that has its channels first where the input has them last, or the other way round.
std::optional<Stacking> stackingWithChannelsMoved(const Shape& shape, const Value& input)
{
    if (input.type.rank() < 3)
        return std::nullopt;
    Ints toLast = identityPermutation(input.type.rank());
    std::rotate(toLast.begin() + 1, toLast.begin() + 2, toLast.end());
    std::optional<Stacking> found;
    for (const Ints& order : {toLast, inverse(toLast)}) {
        auto stacking = stackingIn(shape, permuted(input.type.shape, inverse(order)));
        if (!stacking)
            continue;
        if (found && found->order != order)
            fail("it holds {}, whose channels could be first or last for the input '{}' of {}", shapeText(shape),
                 input.name, shapeText(input.type.shape));
        stacking->order = order;
        found = stacking;
    }
    return found;
}

/// Integers for a quantized input would be ambiguous, and so would pixels for a float one.
bool canStandFor(DType stored, const Value& input)
{
    const auto isInteger = [](DType dtype) { return dtype == DType::Int64 || rangeOf(dtype).has_value(); };
    const DType wanted = input.type.dtype;
    return stored == wanted || (isFloat(stored) && isFloat(wanted)) ||
           (isInteger(stored) && isInteger(wanted) && input.quantization.empty());
}

struct Stack {
    ArrayStream array;
    Stacking stacking;

    Stack(ArrayStream stream, const Value& input) : array(std::move(stream))
    {
        auto found = stackingIn(array.type.shape, input.type.shape);
        found = found ? found : stackingWithChannelsMoved(array.type.shape, input);
        if (!found || !canStandFor(array.type.dtype, input))
            fail("it holds {}, and the input '{}' needs samples of {}", typeText(array.type), input.name,
                 typeText(input.type));
        stacking = *found;
        if (stacking.count == 0)
            fail("it holds no samples");
        if (stacking.count > std::max(array.type.byteCount().value(), mostEmptySamples))
            fail("its samples for '{}' are empty", input.name);
    }

    Tensor next() const
    {
        const auto& [shape, count, order] = stacking;
        const DType dtype = array.type.dtype;
        const Buffer data = array.next(static_cast<std::size_t>(array.type.byteCount().value() / count));
        if (order.empty())
            return {dtype, shape, data};
        return {dtype, permuted(shape, order),
                permuted(data, shape, static_cast<std::size_t>(bitWidth(dtype) / 8), order)};
    }
};

/// Takes the arrays that it uses out of `names`.
std::vector<Stack> stacksIn(const ZipArchive& archive, std::vector<std::string>& names, const SampleTarget& target)
{
    const std::vector<std::string> all = names;
    std::vector<Stack> stacks;
    for (const auto& [key, id] : target.entry.inputs) {
        const Value& input = target.input(stacks.size());
        const bool isOnlyPair = target.entry.inputs.size() == 1 && all.size() == 1;
        const std::string name = isOnlyPair ? all.front() : (contains(all, key) ? key : input.name);
        if (!contains(all, name))
            fail("it has no array named '{}'. It has {}", key,
                 all.empty() ? "none" : fmt::format("'{}'", fmt::join(all, "', '")));
        std::erase(names, name);
        const ByteStream member = archive.open(name + std::string(arrayExtension));
        ArrayStream array;
        try {
            array = openNpy(member);
        } catch (const Error& error) {
            fail("'{}' in it cannot be read: {}", name, error.what());
        }
        stacks.emplace_back(std::move(array), input);
        if (stacks.back().stacking.count != stacks.front().stacking.count)
            fail("it has {} samples for '{}' and {} for '{}'", stacks.front().stacking.count,
                 target.entry.inputs.front().key, stacks.back().stacking.count, key);
    }
    return stacks;
}

} // namespace

SampleStream openArrays(const std::filesystem::path& path, const SampleTarget& target)
{
    if (target.entry.inputs.empty())
        fail("the model has no inputs");
    std::vector<Stack> stacks;
    std::vector<std::string> unused;
    if (streamOfFile(path).next(2).text() == "PK") {
        const ZipArchive archive(path);
        for (const std::string& name : archive.names()) {
            if (name.ends_with(arrayExtension))
                unused.push_back(name.substr(0, name.size() - arrayExtension.size()));
        }
        stacks = stacksIn(archive, unused, target);
    } else {
        stacks.emplace_back(openNpy(streamOfFile(path)), target.soleInput());
    }
    SampleStream stream{stacks.front().stacking.count, [stacks, &target](std::int64_t) {
                            Sample sample;
                            for (const Stack& stack : stacks)
                                sample.push_back(sampleOf(stack.next(), target.input(sample.size())));
                            return sample;
                        }};
    if (!unused.empty())
        stream.remark = fmt::format("no input is named '{}', so that was left out", fmt::join(unused, "' or '"));
    else if (std::ranges::any_of(stacks, [](const Stack& stack) { return !stack.stacking.order.empty(); }))
        stream.remark = "its channels were moved to where the input has them";
    return stream;
}

} // namespace graft
