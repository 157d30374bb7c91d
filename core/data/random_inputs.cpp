#include "core/data/random_inputs.h"

#include "core/graph/constant.h"
#include "core/graph/error.h"
#include "core/graph/limits.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"

#include <cmath>
#include <random>

namespace graft {
namespace {

constexpr std::int64_t largestInput = std::int64_t{1} << 29;

enum class Spread : std::uint8_t { Unit, Wide, AtBounds };

class Generator {
public:
    Generator(InputStyle style, const std::vector<float>& bounds, std::size_t seed = 1)
        : m_style(style), m_bounds(bounds), m_engine(seed)
    {
    }

    Tensor tensorFor(const Value& input, Spread spread)
    {
        const TensorType type{input.type.dtype, shapeFor(input, m_style)};
        const std::int64_t bytes = type.byteCount().value_or(-1);
        const int bits = bitWidth(type.dtype);
        if (bits < 8 || bytes < 0 || bytes > largestInput)
            fail("there are no test inputs for '{}', which is {}", input.name, typeText(type));
        std::vector<std::uint8_t> data(static_cast<std::size_t>(bytes));
        const auto width = static_cast<std::size_t>(type.dtype == DType::Complex64 ? 4 : std::min(bits, 64) / 8);
        for (std::size_t offset = 0; offset < data.size(); offset += width) {
            const std::uint64_t element = elementFor(input, spread);
            std::memcpy(&data[offset], &element, width);
        }
        return {type.dtype, type.shape, Buffer::of(std::move(data))};
    }

private:
    /// Between 0 and 1. The standard distributions differ between libraries, and the engine does not.
    float unit() { return static_cast<float>(m_engine() >> 8) / (1 << 24); }

    float real(Spread spread)
    {
        if (spread == Spread::Unit)
            return unit() + (m_style == InputStyle::Larger ? 1.0F : 0.0F);
        if (spread == Spread::Wide || m_bounds.empty())
            return 8 * (unit() + unit() - 1);
        constexpr std::array factors{1.0F, 0.999F, 1.001F, 0.5F, 2.0F};
        const float bound = m_bounds[m_engine() % m_bounds.size()];
        const float factor = factors.at(m_engine() % factors.size());
        return bound == 0 ? factor - 1 : bound * factor * (m_engine() % 4 == 0 ? -1.0F : 1.0F);
    }

    std::uint64_t elementFor(const Value& input, Spread spread)
    {
        switch (input.type.dtype) {
        case DType::Float32:
        case DType::Complex64:
            return std::bit_cast<std::uint32_t>(real(spread));
        case DType::Float64:
        case DType::Complex128:
            return std::bit_cast<std::uint64_t>(double{real(spread)});
        case DType::Float16:
            return std::bit_cast<std::uint16_t>(static_cast<_Float16>(std::round(real(spread) * 64) / 64));
        case DType::BFloat16:
            return std::bit_cast<std::uint32_t>(real(spread)) >> 16;
        case DType::Bool:
            return m_engine() % 2;
        default:
            break;
        }
        // Plain bytes are pixels far more often than indices.
        if (!input.quantization.empty() || (input.type.dtype == DType::UInt8 && m_style < InputStyle::Large))
            return m_engine();
        if (m_style == InputStyle::Varied)
            return m_engine() % 17 - 8;
        return m_style == InputStyle::Declared ? m_engine() % 2 : 1;
    }

    InputStyle m_style;
    const std::vector<float>& m_bounds;
    std::mt19937 m_engine;
};

} // namespace

Shape shapeFor(const Value& input, InputStyle style)
{
    Shape shape = input.concreteShape();
    for (std::size_t axis = 0; axis < shape.size() && style != InputStyle::Declared && !input.shapeIsGuess; ++axis) {
        if (input.type.shape[axis] >= 0)
            continue;
        if (style == InputStyle::Larger && axis > 0)
            shape[axis] = shape[axis] < 64 ? 96 : 2 * shape[axis];
        else if (style >= InputStyle::Large)
            shape[axis] = std::max<std::int64_t>(shape[axis], axis == 0 ? 1 : 64);
        else
            shape[axis] = axis == 0 || dynamicCount(input.type.shape) == 1 ? 2 * shape[axis]
                                                                           : std::max<std::int64_t>(shape[axis], 3);
    }
    return shape;
}

std::vector<float> boundsIn(const Graph& graph)
{
    constexpr std::size_t smallConstant = 4;
    std::vector<float> bounds{-3, -1, 0, 1, 3, 6};
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        for (const ValueId input :
             node.kind == Kind::Minimum || node.kind == Kind::Maximum ? node.inputs : std::vector<ValueId>{}) {
            if (const auto constant = constantOf(graph, input);
                constant && (constant->size() <= smallConstant || constant->uniform()))
                append(bounds, constant->reals());
        }
    }
    std::erase_if(bounds, [](float bound) { return !(std::abs(bound) < 1e30F); });
    sortUnique(bounds);
    return bounds;
}

std::vector<Sample> randomSamples(const std::vector<const Value*>& inputs, InputStyle style,
                                  const std::vector<float>& bounds)
{
    std::int64_t bytes = 0;
    for (const Value* input : inputs) {
        // One that is too large on its own is named further on.
        const std::int64_t size = TensorType{input->type.dtype, shapeFor(*input, style)}.byteCount().value_or(0);
        bytes += size > largestInput ? 0 : size;
    }
    if (bytes > limits::randomInputBytes)
        fail("its inputs come to over Graft's limit of {} for random ones", byteText(limits::randomInputBytes));
    Generator generator(style, bounds);
    std::vector<Sample> samples;
    for (const Spread spread : {Spread::Unit, Spread::Wide, Spread::AtBounds}) {
        Sample& sample = samples.emplace_back();
        for (const Value* input : inputs)
            sample.push_back(generator.tensorFor(*input, spread));
    }
    return samples;
}

Tensor uniformNoise(const Value& input, float low, float high, std::size_t seed)
{
    const std::vector<float> noBounds;
    Tensor tensor = Generator(InputStyle::Declared, noBounds, seed).tensorFor(input, Spread::Unit);
    if (tensor.dtype != DType::Float32)
        return tensor;
    std::vector<float> numbers(tensor.data.size() / sizeof(float));
    for (std::size_t index = 0; index < numbers.size(); ++index)
        numbers[index] = low + (high - low) * tensor.data.load<float>(index * sizeof(float));
    return {tensor.dtype, tensor.shape, Buffer::of(std::move(numbers))};
}

} // namespace graft
