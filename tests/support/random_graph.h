#pragma once

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "tests/support/support.h"

#include <random>

namespace graft::test {

class RandomGraph;

/// The pattern of one rule, which random graphs plant. It is defined beside the rule's tests, in tests/rules.
struct RuleSample {
    enum Types : std::uint8_t { AnyType, FloatOnly };
    /// Adds the pattern after a tensor, and returns its result, or `noValue` if it does not fit there.
    using Plant = ValueId (*)(RandomGraph&, Builder&, ValueId);

    RuleSample(std::string_view ruleName, Types allowed, Plant add) noexcept
        : rule(ruleName), types(allowed), plant(add)
    {
        // By name, so that a seed means the same graph whatever the order of linking.
        all().insert(std::ranges::upper_bound(all(), rule, {}, &RuleSample::rule), this);
    }

    static std::vector<const RuleSample*>& all()
    {
        static std::vector<const RuleSample*> samples;
        return samples;
    }

    std::string_view rule;
    Types types;
    Plant plant;
};

/// A small graph that runs, made of common ops and the rules' samples, with fan-out, joins, dead ends and several
/// outputs. By its seed it is float, float with a dynamic batch, or int8.
class RandomGraph {
public:
    explicit RandomGraph(unsigned seed) : isQuantized(seed % 4 == 3), m_random(seed), m_isDynamic(seed % 4 == 2) {}

    Graph make()
    {
        const Shape shape{m_isDynamic ? -1 : 1 + below(2), 2 + below(4), 2 + below(4), 2 + below(3)};
        tensors = {isQuantized ? b.input(shape, DType::Int8, m_scale) : b.input(shape)};
        for (std::int64_t steps = 3 + below(14); steps > 0; --steps) {
            const ValueId x = below(4) == 0 ? any(tensors) : tensors.back();
            if (const ValueId y = grow(x); y != noValue && elementCount(b.graph().value(y).concreteShape()) < 4000)
                tensors.push_back(y);
        }
        std::vector outputs{tensors.back()};
        while (below(3) == 0)
            outputs.push_back(any(tensors));
        if (const ValueId x = any(tensors);
            below(8) == 0 && b.graph().type(x).isStatic() && isFloat(b.graph().type(x).dtype))
            append(outputs, readAfterItsMemoryIsReused(x));
        sortUnique(outputs);
        return b.finish(outputs);
    }

    using Growth = ValueId (RandomGraph::*)(ValueId);

    std::int64_t below(std::int64_t count)
    {
        return static_cast<std::int64_t>(m_random() % static_cast<unsigned>(count));
    }

    template <typename Item>
    Item any(const std::vector<Item>& items)
    {
        return items[static_cast<std::size_t>(below(std::ssize(items)))];
    }

    std::int64_t rank(ValueId x) const { return std::ssize(b.shape(x)); }
    bool isImage(ValueId x) const
    {
        return rank(x) == 4 && std::ranges::min(std::span(b.graph().shape(x)).subspan(1)) > 0;
    }

    /// A static axis, or -1.
    std::int64_t staticAxis(ValueId x)
    {
        const std::int64_t axis = below(rank(x));
        return b.shape(x)[axis] > 0 ? axis : -1;
    }

    ValueId grow(ValueId x)
    {
        using R = RandomGraph;
        if (below(2) == 0)
            return (this->*any<Growth>({&R::transposed, &R::transposed, &R::activated, &R::joined, &R::joined,
                                        &R::withConstant, &R::reshaped, &R::padded, &R::sliced, &R::splitUp,
                                        &R::reduced, &R::requantized, &R::gathered}))(x);
        const RuleSample& sample = *any(RuleSample::all());
        return isQuantized && sample.types == RuleSample::FloatOnly ? noValue : sample.plant(*this, b, x);
    }

    Ints permutation(std::int64_t count)
    {
        if (count == 4 && below(3) > 0)
            return below(2) == 0 ? Ints{0, 3, 1, 2} : Ints{0, 2, 3, 1};
        Ints order = identityPermutation(static_cast<std::size_t>(count));
        for (std::int64_t index = count - 1; index > 0; --index)
            std::swap(order[index], order[below(index + 1)]);
        return order;
    }

    ValueId scalar(float number)
    {
        if (isQuantized)
            return storedConstant(b, {}, DType::Int8, m_scale.zeroPoint() + static_cast<std::int64_t>(number * 16),
                                  m_scale);
        return below(4) == 0 ? b.halves({1}, {number}) : b.scalar(number);
    }

    ValueId constant(const Shape& shape)
    {
        Ints steps(static_cast<std::size_t>(elementCount(shape).value()));
        std::ranges::generate(steps, [&] { return below(41) - 20; });
        if (isQuantized)
            return b.tensor({.name = "constant",
                             .type = {DType::Int8, shape},
                             .quantization = m_scale,
                             .data = Buffer::of(std::vector<std::int8_t>(steps.begin(), steps.end()))});
        std::vector<float> numbers(steps.size());
        std::ranges::transform(steps, numbers.begin(), [](std::int64_t step) { return static_cast<float>(step) / 16; });
        const ValueId weights = below(3) == 0 ? b.halves(shape, numbers) : b.floats(shape, numbers);
        return below(6) == 0 ? b.map("NEG", {weights}) : weights;
    }

    Attributes someActivation()
    {
        return Builder::fused(below(3) > 0 ? "NONE" : any<const char*>({"RELU", "RELU6", "RELU_N1_TO_1"}));
    }

    ValueId transposed(ValueId x) { return b.transpose(x, permutation(rank(x))); }

    ValueId activated(ValueId x)
    {
        const bool isSmooth = !isQuantized && below(2) == 0;
        return b.map(isSmooth ? any<const char*>({"TANH", "LOGISTIC", "ABS", "NEG"})
                              : any<const char*>({"RELU", "RELU6", "RELU_N1_TO_1"}),
                     {x});
    }

    ValueId joined(ValueId x)
    {
        std::vector<ValueId> alike = tensors;
        std::erase_if(alike, [&](ValueId other) { return b.shape(other) != b.shape(x); });
        const ValueId other = alike.empty() ? x : any(alike);
        if (const std::int64_t axis = staticAxis(x); axis >= 0 && below(3) == 0)
            return b.concat({x, other}, axis - below(2) * rank(x));
        return b.map(any<const char*>({"ADD", "SUB", "MAXIMUM"}), {x, other});
    }

    ValueId withConstant(ValueId x)
    {
        Shape shape = b.shape(x);
        shape.erase(shape.begin(), shape.begin() + below(rank(x) + 1));
        for (std::int64_t& size : shape)
            size = size < 0 || below(2) == 0 ? 1 : size;
        const ValueId weights = below(8) == 0 ? scalar(static_cast<float>(below(2))) : constant(shape);
        if (!isQuantized && rank(x) <= 4 && below(5) == 0)
            return b.map("PRELU", {x, weights});
        return b.map(any<const char*>({"ADD", "SUB", "MUL"}),
                     below(3) == 0 ? std::vector{weights, x} : std::vector{x, weights}, someActivation());
    }

    ValueId reshaped(ValueId x)
    {
        Shape shape = b.shape(x);
        const std::int64_t axis = below(rank(x));
        if (rank(x) > 1 && shape[axis] == 1) {
            shape.erase(shape.begin() + axis);
            return b.op("SQUEEZE", {x}, shape, {{"squeeze_dims", Ints{axis}}});
        }
        if (rank(x) < 4 && below(2) == 0) {
            shape.insert(shape.begin() + axis, 1);
            return b.op("EXPAND_DIMS", {x, b.ints({axis})}, shape);
        }
        if (axis > 0) {
            shape[axis - 1] = elementCount({shape[axis - 1], shape[axis]}).value_or(-1);
            shape.erase(shape.begin() + axis);
        }
        if (shape != b.shape(x) || below(2) == 0)
            return b.reshape(x, shape);
        const auto sizes = b.node("SHAPE", {x}, {{.type = {DType::Int32, {rank(x)}}}}, {{"out_type", Enumerator{2}}});
        return b.op("RESHAPE", {x, sizes.front()}, shape);
    }

    ValueId padded(ValueId x)
    {
        std::array<Ints, 2> amounts;
        for (Ints& side : amounts) {
            for (const std::int64_t size : b.shape(x))
                side.push_back(size < 0 ? 0 : below(3) / 2);
        }
        return b.pad(x, amounts[0], amounts[1]);
    }

    ValueId sliced(ValueId x)
    {
        const std::int64_t axis = staticAxis(x);
        if (axis < 0)
            return noValue;
        Shape shape = b.shape(x);
        Ints begin(shape.size(), 0);
        begin[axis] = below(shape[axis]);
        shape[axis] -= begin[axis];
        if (below(2) == 0)
            return b.op("SLICE", {x, b.ints(begin), b.ints(Ints(shape.size(), -1))}, shape);
        const std::int64_t all = (1 << rank(x)) - 1;
        const std::int64_t shrunk = rank(x) > 1 && below(2) == 0 ? 1 << axis : 0;
        const Ints ones(shape.size(), 1);
        if (shrunk != 0)
            shape.erase(shape.begin() + axis);
        return b.op("STRIDED_SLICE", {x, b.ints(begin), b.ints(ones), b.ints(ones)}, shape,
                    {{"begin_mask", all - (1 << axis)}, {"end_mask", all}, {"shrink_axis_mask", shrunk}});
    }

    ValueId gathered(ValueId x)
    {
        const std::int64_t axis = staticAxis(x);
        if (axis < 0)
            return noValue;
        Shape shape = b.shape(x);
        const Ints picks{std::exchange(shape[axis], 2) - 1, 0};
        return b.op("GATHER", {x, b.ints(picks)}, shape, {{"axis", axis}});
    }

    ValueId splitUp(ValueId x)
    {
        const std::int64_t axis = staticAxis(x);
        Value half{.type = b.graph().type(x), .quantization = b.graph().value(x).quantization};
        if (axis < 0 || half.type.shape[axis] % 2 != 0)
            return noValue;
        half.type.shape[axis] /= 2;
        const auto halves = b.node("SPLIT", {b.ints({axis}), x}, {half, half}, {{"num_splits", std::int64_t{2}}});
        tensors.push_back(halves[0]);
        return halves[1];
    }

    ValueId reduced(ValueId x)
    {
        Ints axes{below(rank(x)), below(rank(x))};
        sortUnique(axes);
        return b.reduce(any<const char*>({"MEAN", "SUM", "REDUCE_MAX"}), x, axes, rank(x) <= 2 || below(3) > 0);
    }

    ValueId requantized(ValueId x)
    {
        if (isQuantized)
            return b.convert("QUANTIZE", b.convert("DEQUANTIZE", x, DType::Float32), DType::Int8, m_scale);
        return below(3) > 0 ? noValue
                            : b.convert("DEQUANTIZE", b.convert("QUANTIZE", x, DType::Int8, m_scale), DType::Float32);
    }

    std::array<ValueId, 2> readAfterItsMemoryIsReused(ValueId x)
    {
        const ValueId sum = b.map("ADD", {b.map("TANH", {x}), b.scalar(2)});
        const ValueId flat = b.reshape(sum, {1, staticCount(b.shape(x))});
        return {b.map("ABS", {b.map("MUL", {flat, b.weights(b.shape(flat))})}), b.map("NEG", {sum})};
    }

    Builder b;
    bool isQuantized;
    std::vector<ValueId> tensors;

private:
    std::mt19937 m_random;
    bool m_isDynamic;
    Quantization m_scale = scaled(1.0F / 16, -5);
};

inline Graph randomGraph(unsigned seed)
{
    return RandomGraph(seed).make();
}

} // namespace graft::test
