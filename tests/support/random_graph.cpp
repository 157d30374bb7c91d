#include "tests/support/random_graph.h"

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "tests/support/support.h"

namespace graft::test {
namespace {

class RandomGraph {
public:
    explicit RandomGraph(unsigned seed) : m_random(seed), m_isQuantized(seed % 4 == 3), m_isDynamic(seed % 4 == 2) {}

    Graph make()
    {
        const Shape shape{m_isDynamic ? -1 : 1 + below(2), 2 + below(4), 2 + below(4), 2 + below(3)};
        m_tensors = {m_isQuantized ? b.input(shape, DType::Int8, m_scale) : b.input(shape)};
        for (std::int64_t steps = 3 + below(14); steps > 0; --steps) {
            const ValueId x = below(4) == 0 ? any(m_tensors) : m_tensors.back();
            if (const ValueId y = grow(x); y != noValue && elementCount(b.graph().value(y).concreteShape()) < 4000)
                m_tensors.push_back(y);
        }
        std::vector outputs{m_tensors.back()};
        while (below(3) == 0)
            outputs.push_back(any(m_tensors));
        if (const ValueId x = any(m_tensors);
            below(8) == 0 && b.graph().type(x).isStatic() && isFloat(b.graph().type(x).dtype))
            append(outputs, readAfterItsMemoryIsReused(x));
        sortUnique(outputs);
        return b.finish(outputs);
    }

private:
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
        const std::vector<Growth> anyType{
            &R::transposed, &R::transposed, &R::betweenTransposes, &R::betweenTransposes, &R::activated,
            &R::joined,     &R::joined,     &R::withConstant,      &R::reshaped,          &R::padded,
            &R::sliced,     &R::splitUp,    &R::reduced,           &R::clamped,           &R::requantized,
            &R::upsampled,  &R::gathered};
        const std::vector<Growth> floatOnly{&R::convolved, &R::convolved,    &R::dense,  &R::hardSwish,
                                            &R::broadcast, &R::throughRank5, &R::dilated};
        return (this->*any(m_isQuantized || below(4) > 0 ? anyType : floatOnly))(x);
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
        if (m_isQuantized)
            return storedConstant(b, {}, DType::Int8, m_scale.zeroPoint() + static_cast<std::int64_t>(number * 16),
                                  m_scale);
        return below(4) == 0 ? b.halves({1}, {number}) : b.scalar(number);
    }

    ValueId constant(const Shape& shape)
    {
        Ints steps(static_cast<std::size_t>(elementCount(shape).value()));
        std::ranges::generate(steps, [&] { return below(41) - 20; });
        if (m_isQuantized)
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

    ValueId betweenTransposes(ValueId x)
    {
        const Ints order = permutation(rank(x));
        x = m_tensors.emplace_back(b.transpose(x, order));
        for (std::int64_t steps = below(4); steps > 0; --steps) {
            using R = RandomGraph;
            const ValueId y = (this->*any<Growth>({&R::activated, &R::joined, &R::withConstant, &R::padded, &R::sliced,
                                                   &R::splitUp, &R::reduced, &R::requantized}))(x);
            x = y == noValue ? x : m_tensors.emplace_back(y);
        }
        return rank(x) == std::ssize(order) ? b.transpose(x, inverse(order)) : x;
    }

    ValueId activated(ValueId x)
    {
        const bool isSmooth = !m_isQuantized && below(2) == 0;
        return b.map(isSmooth ? any<const char*>({"TANH", "LOGISTIC", "ABS", "NEG"})
                              : any<const char*>({"RELU", "RELU6", "RELU_N1_TO_1"}),
                     {x});
    }

    ValueId clamped(ValueId x)
    {
        const ValueId low = scalar(any<float>({0, -1, -2}));
        const ValueId high = scalar(any<float>({1, 6}));
        return below(2) == 0 ? b.map("MINIMUM", {b.map("MAXIMUM", {x, low}), high})
                             : b.map("MAXIMUM", {low, b.map("MINIMUM", {high, x})});
    }

    ValueId joined(ValueId x)
    {
        std::vector<ValueId> alike = m_tensors;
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
        if (!m_isQuantized && rank(x) <= 4 && below(5) == 0)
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
        m_tensors.push_back(halves[0]);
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
        if (m_isQuantized)
            return b.convert("QUANTIZE", b.convert("DEQUANTIZE", x, DType::Float32), DType::Int8, m_scale);
        return below(3) > 0 ? noValue
                            : b.convert("DEQUANTIZE", b.convert("QUANTIZE", x, DType::Int8, m_scale), DType::Float32);
    }

    ValueId upsampled(ValueId x)
    {
        if (!isImage(x))
            return noValue;
        const Shape in = b.shape(x);
        const Shape factors{1 + below(3), 1, 1 + below(2), 1};
        const ValueId ones =
            m_isQuantized ? storedConstant(b, factors, DType::Int8, 127, scaled(1.0F / 127)) : b.filled(factors, 1);
        const ValueId copies = b.map("MUL", {b.reshape(x, {in[0], in[1], 1, in[2], 1, in[3]}), ones}, someActivation());
        return b.reshape(copies, {in[0], in[1] * factors[0], in[2] * factors[2], in[3]});
    }

    ValueId convolved(ValueId x)
    {
        if (!isImage(x))
            return noValue;
        const bool isPadded = below(2) == 0 && std::min(b.shape(x)[1], b.shape(x)[2]) > 1;
        const std::int64_t before = below(2);
        x = isPadded ? b.pad(x, {0, before, before, 0}, {0, 1, 1, 0}) : x;
        return b.conv(x, {.channels = below(4),
                          .stride = 1 + below(2),
                          .valid = isPadded,
                          .activation = below(4) == 0 ? "RELU" : "NONE"});
    }

    ValueId dilated(ValueId x)
    {
        const Shape in = b.shape(x);
        if (!isImage(x) || in[0] < 0)
            return noValue;
        const auto amounts = [&](const Ints& pairs) { return b.tensor(int32Constant("amounts", {2, 2}, pairs)); };
        const std::int64_t border = 2 + below(2);
        const Shape blocks{4 * in[0], (in[1] + 1) / 2 + border, (in[2] + 1) / 2 + border, in[3]};
        x = b.op("SPACE_TO_BATCH_ND",
                 {x, b.ints({2, 2}), amounts({border, border + in[1] % 2, border, border + in[2] % 2})}, blocks);
        x = b.conv(x, {.channels = below(3), .valid = true});
        return b.op("BATCH_TO_SPACE_ND", {x, b.ints({2, 2}), amounts({0, in[1] % 2, 0, in[2] % 2})},
                    {in[0], in[1] + 2 * border - 4, in[2] + 2 * border - 4, b.shape(x)[3]});
    }

    ValueId dense(ValueId x)
    {
        Shape shape = b.shape(x);
        const std::int64_t depth = std::exchange(shape.back(), 3);
        if (depth < 0)
            return noValue;
        const Shape flat{elementCount({shape.begin(), shape.end() - 1}).value_or(-1), 3};
        x = below(2) == 0 ? x : b.reshape(x, {flat[0], depth});
        const ValueId y = b.op("FULLY_CONNECTED", {x, constant({3, depth}), below(2) == 0 ? noValue : constant({3})},
                               flat, someActivation());
        return b.reshape(y, shape);
    }

    std::array<ValueId, 2> readAfterItsMemoryIsReused(ValueId x)
    {
        const ValueId sum = b.map("ADD", {b.map("TANH", {x}), b.scalar(2)});
        const ValueId flat = b.reshape(sum, {1, staticCount(b.shape(x))});
        return {b.map("ABS", {b.map("MUL", {flat, b.weights(b.shape(flat))})}), b.map("NEG", {sum})};
    }

    ValueId hardSwish(ValueId x)
    {
        const ValueId gate = b.map("RELU6", {b.map("ADD", {x, scalar(3)})});
        if (below(2) == 0)
            return b.map("DIV", {b.map("MUL", {gate, x}), scalar(6)});
        return b.map("MUL", {x, b.map("MUL", {gate, b.scalar(1.0F / 6)})});
    }

    ValueId broadcast(ValueId x)
    {
        const Shape shape = b.shape(x);
        if (dynamicCount(shape) > 0)
            return noValue;
        return b.map("SUB", {x, b.op("BROADCAST_TO", {b.reduce("REDUCE_MAX", x, {below(rank(x))}, true), b.ints(shape)},
                                     shape)});
    }

    ValueId throughRank5(ValueId x)
    {
        Shape high = withRank(b.shape(x), 4);
        high.insert(high.begin() + below(5), 1);
        const ValueId y = below(2) == 0 ? activated(b.reshape(x, high)) : withConstant(b.reshape(x, high));
        return b.reshape(y, b.shape(x));
    }

    Builder b;
    std::mt19937 m_random;
    bool m_isQuantized;
    bool m_isDynamic;
    Quantization m_scale = scaled(1.0F / 16, -5);
    std::vector<ValueId> m_tensors;
};

} // namespace

Graph randomGraph(unsigned seed)
{
    return RandomGraph(seed).make();
}

} // namespace graft::test
