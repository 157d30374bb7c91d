// Ops that reshape, join, cut or make tensors.

#include "core/formats/onnx/file/messages.h"
#include "core/formats/onnx/ops/formulas.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

#include <cmath>

namespace graft::onnx {
namespace {

Results withSameElements(const Use& use, Ints shape)
{
    return {{use.input(0).dtype, std::move(shape), use.input(0).numbers}};
}

Results reshape(const Use& use)
{
    Symbols& symbols = use.analysis.symbols();
    Ints target = use.listed("shape", 1);
    const Ints input = use.input(0).shape.value_or(Ints(std::max<std::size_t>(target.size(), 1), Symbols::unknown));
    for (std::size_t axis = 0; axis < target.size() && use.integer("allowzero") == 0; ++axis) {
        if (target[axis] == 0)
            target[axis] = input[axisIn(static_cast<std::int64_t>(axis), input.size())];
    }
    const auto isOpen = [](std::int64_t size) { return size == -1 || size == Symbols::unknown; };
    Ints given = target;
    const std::size_t open = std::erase_if(given, isOpen);
    const std::int64_t rest = symbols.exactQuotient(symbols.product(input), symbols.product(given));
    if (symbols.product(input) > 0 && symbols.product(given) > 0 && (open == 0 ? rest != 1 : rest == Symbols::unknown))
        fail("{} cannot be reshaped to {}", shapeText(input), shapeText(Known{{}, target}.type().shape));
    std::ranges::replace_if(target, isOpen, open == 1 ? rest : Symbols::unknown);
    return withSameElements(use, target);
}

Results flatten(const Use& use)
{
    const Ints& input = use.shape(0);
    const auto middle = use.integer("axis", 1) == std::ssize(input)
                            ? input.end()
                            : input.begin() + static_cast<std::ptrdiff_t>(use.axis(1));
    Symbols& symbols = use.analysis.symbols();
    return withSameElements(use,
                            {symbols.product(Ints(input.begin(), middle)), symbols.product(Ints(middle, input.end()))});
}

Results squeeze(const Use& use)
{
    constexpr std::int64_t gone = -1;
    Ints shape = use.shape(0);
    const Ints axes = use.constants("axes", 1);
    if (axes.empty() && !std::ranges::all_of(shape, Symbols::isNumber))
        throw RankUnknown();
    for (const std::int64_t axis : axes) {
        if (std::exchange(shape[axisIn(axis, shape.size())], gone) > 1)
            fail("its axis {} is longer than 1", axis);
    }
    std::erase(shape, axes.empty() ? 1 : gone);
    return withSameElements(use, shape);
}

Results unsqueeze(const Use& use)
{
    Ints shape = use.shape(0);
    Ints axes = use.constants("axes", 1);
    for (std::int64_t& axis : axes)
        axis = static_cast<std::int64_t>(axisIn(axis, shape.size() + axes.size()));
    std::ranges::sort(axes);
    if (std::ranges::adjacent_find(axes) != axes.end() || std::ssize(axes) > mostNumbers)
        fail("it names an axis twice, or too many");
    for (const std::int64_t axis : axes)
        shape.insert(shape.begin() + axis, 1);
    return withSameElements(use, shape);
}

Results transpose(const Use& use)
{
    Ints shape = use.shape(0);
    const Ints order = use.node.attributes.ints("perm");
    if (order.empty())
        std::ranges::reverse(shape);
    else if (!std::ranges::is_permutation(order, identityPermutation(shape.size())))
        fail("{} is not an order of {} axes", attributeText(order), shape.size());
    return withSameElements(use, order.empty() ? shape : permuted(shape, order));
}

Results concat(const Use& use)
{
    Known result{use.input(0).dtype, use.shape(0)};
    Ints& shape = *result.shape;
    const std::size_t axis = use.axis(1);
    for (std::size_t slot = 1; slot < use.node.inputs.size(); ++slot) {
        const Ints& part = use.shape(slot);
        // Exporters join an empty list to tensors of any rank.
        if (part.size() != shape.size())
            throw RankUnknown();
        for (std::size_t each = 0; each < shape.size(); ++each) {
            if (each != axis && part[each] >= 0 && shape[each] >= 0 && part[each] != shape[each])
                fail("its inputs differ along axis {}", each);
            shape[each] = each == axis ? use.analysis.symbols().sum(shape[each], part[each])
                                       : (part[each] >= 0 ? part[each] : shape[each]);
        }
    }
    if (shape.size() == 1 && shape[0] >= 0 && shape[0] <= mostNumbers && !isFloat(result.dtype)) {
        result.numbers.emplace();
        for (std::size_t slot = 0; slot < use.node.inputs.size(); ++slot)
            append(*result.numbers, use.numbers(slot));
    }
    return {result};
}

Results split(const Use& use)
{
    const std::size_t axis = use.axis(0);
    const std::int64_t whole = use.shape(0)[axis];
    const auto count = std::ssize(use.node.outputs);
    Ints sizes = use.listed("split", 1);
    for (std::int64_t part = sizes.empty() ? 0 : count; part < count; ++part) {
        const std::int64_t usual =
            whole >= 0 ? (whole + count - 1) / count : use.analysis.symbols().exactQuotient(whole, count);
        sizes.push_back(whole >= 0 ? std::clamp<std::int64_t>(whole - part * usual, 0, usual) : usual);
    }
    if (std::ssize(sizes) != count)
        fail("it has {} sizes for {} results", sizes.size(), count);
    Results results;
    for (const std::int64_t size : sizes)
        results.emplace_back(Known{use.input(0).dtype, use.shape(0)}).shape.value()[axis] = size;
    return results;
}

Results slice(const Use& use)
{
    Known result{use.input(0).dtype, use.shape(0)};
    for (const Cut& cut : use.cuts()) {
        std::int64_t& size = result.shape.value()[cut.axis];
        if (!Symbols::isNumber(size) || !Symbols::isNumber(cut.start) || !Symbols::isNumber(cut.end)) {
            const bool isWhole = cut.start == 0 && cut.step == 1 && (cut.end >= INT32_MAX || cut.end == size);
            size = isWhole ? size : Symbols::unknown;
            continue;
        }
        const auto [first, count] = cut.within(size);
        size = count;
        for (std::int64_t index = 0; use.input(0).numbers && index < count; ++index)
            (result.numbers ? *result.numbers : result.numbers.emplace())
                .push_back(use.numbers(0).at(static_cast<std::size_t>(first + index * cut.step)));
    }
    return {result};
}

Results gather(const Use& use)
{
    Known result{use.input(0).dtype, use.shape(0)};
    Ints& shape = *result.shape;
    shape.insert(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(use.axis(0))), use.shape(1).begin(),
                 use.shape(1).end());
    if (const auto indices = use.input(0).numbers ? use.input(1).constant() : std::nullopt) {
        result.numbers.emplace();
        for (const std::int64_t index : *indices)
            result.numbers->push_back(use.numbers(0)[axisIn(index, use.numbers(0).size())]);
    }
    return {result};
}

Results gatherNd(const Use& use)
{
    Ints shape = use.shape(1, 1);
    const std::int64_t depth = shape.back() + use.integer("batch_dims");
    if (!Symbols::isNumber(shape.back()) || depth < 0 || depth > std::ssize(use.shape(0)))
        throw RankUnknown();
    shape.pop_back();
    shape.insert(shape.end(), use.shape(0).begin() + depth, use.shape(0).end());
    return {{use.input(0).dtype, shape}};
}

Results shapeOf(const Use& use)
{
    if (!use.input(0).shape)
        return {{DType::Int64, Ints{Symbols::unknown}}};
    const Ints& shape = use.shape(0);
    const auto [first, count] =
        Cut{0, use.node.attributes.integer("start"), use.node.attributes.integer("end", INT32_MAX)}.within(
            std::ssize(shape));
    return {{DType::Int64, Ints{count}, Ints(shape.begin() + first, shape.begin() + first + count)}};
}

Results pad(const Use& use)
{
    Symbols& symbols = use.analysis.symbols();
    Ints shape = use.shape(0);
    const Ints amounts = use.pads();
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = symbols.sum(shape[axis], symbols.sum(amounts[axis], amounts[axis + shape.size()]));
    return {{use.input(0).dtype, shape}};
}

Results tile(const Use& use)
{
    Ints shape = use.shape(0);
    const Ints copies = use.numbers(1);
    if (copies.size() != shape.size())
        fail("its repeats do not fit its input");
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = use.analysis.symbols().product(shape[axis], copies[axis]);
    return {{use.input(0).dtype, shape}};
}

Results fill(const Use& use)
{
    const auto value = tensorIn(use.node, "value");
    Known result{value ? value->type.dtype : DType::Float32};
    try {
        result.shape = use.numbers(0);
    } catch (const RankUnknown&) {
        return {result};
    }
    const Ints number = value ? integersOf(*value).value_or(Ints{}) : Ints{};
    if (const auto count = elementCount(*result.shape);
        number.size() == 1 && Symbols::isNumber(number[0]) && count && *count <= mostNumbers)
        result.numbers = Ints(static_cast<std::size_t>(*count), number.front());
    return {result};
}

Results range(const Use& use)
{
    std::int64_t count = Symbols::unknown;
    const auto one = [&](std::size_t slot) {
        return use.input(slot).numbers.value_or(Ints{}).size() == 1 ? use.numbers(slot)[0] : Symbols::unknown;
    };
    if (const std::int64_t length = use.analysis.symbols().sum(one(1), use.analysis.symbols().product(one(0), -1));
        one(2) == 1 && (length >= 0 || Symbols::isSymbol(length))) {
        Known result{use.input(0).dtype, Ints{length}};
        for (std::int64_t index = 0; length <= mostNumbers && index < length; ++index)
            (result.numbers ? *result.numbers : result.numbers.emplace()).push_back(one(0) + index);
        return {result};
    }
    try {
        const std::array bounds{use.reals("", 0), use.reals("", 1), use.reals("", 2)};
        if (std::ranges::all_of(bounds, [](const auto& bound) { return bound.size() == 1; })) {
            const double steps = std::ceil((bounds[1][0] - bounds[0][0]) / bounds[2][0]);
            count = std::abs(steps) < INT32_MAX ? static_cast<std::int64_t>(std::max(steps, 0.0)) : count;
        }
    } catch (const RankUnknown&) {
        // It is a list all the same.
    }
    return {{use.input(0).dtype, Ints{count}}};
}

Results oneHot(const Use& use)
{
    Ints shape = use.shape(0);
    const Ints depth = use.input(1).constant().value_or(Ints{});
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axisIn(use.integer("axis", -1), shape.size() + 1)),
                 depth.size() == 1 ? depth[0] : Symbols::unknown);
    return {{use.input(2).dtype, shape}};
}

} // namespace

std::vector<Formula> movementFormulas()
{
    constexpr bool ownType = false;
    return {
        {"Reshape", reshape},
        {"Flatten", flatten},
        {"Squeeze", squeeze},
        {"Unsqueeze", unsqueeze},
        {"Transpose", transpose},
        {"Concat", concat},
        {"Split", split},
        {"Slice", slice},
        {"Gather", gather},
        {"GatherND", gatherNd},
        {"GatherElements",
         [](const Use& use) {
             return Results{{use.input(0).dtype, use.input(1).shape}};
         }},
        {"Shape", shapeOf},
        {"Size",
         [](const Use& use) {
             return Results{
                 {DType::Int64, Ints{},
                  Ints{use.analysis.symbols().product(use.input(0).shape.value_or(Ints{Symbols::unknown}))}}};
         }},
        {"Pad", pad},
        {"Tile", tile},
        {"Expand",
         [](const Use& use) {
             return Results{
                 {use.input(0).dtype, broadcastShapes(use.analysis.symbols(), use.shape(0), use.numbers(1))}};
         }},
        {"ConstantOfShape", fill},
        {"Range", range},
        {"OneHot", oneHot, ownType},
        {"NonZero",
         [](const Use& use) {
             return Results{
                 {DType::Int64, Ints{std::max<std::int64_t>(std::ssize(use.shape(0)), 1), Symbols::unknown}}};
         },
         ownType},
        {"NonMaxSuppression",
         [](const Use&) {
             return Results{{DType::Int64, Ints{Symbols::unknown, 3}}};
         }},
    };
}

} // namespace graft::onnx
