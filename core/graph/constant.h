#pragma once

#include "core/graph/graph.h"
#include "core/graph/tensor.h"

namespace graft {

/// Reads the numbers of a dense constant in place.
class Constant {
public:
    /// Empty if the value is not a dense constant of a readable type.
    static std::optional<Constant> of(std::shared_ptr<const Value> value);
    static std::optional<Constant> of(const Tensor& tensor, Quantization quantization = {});

    const Value& value() const { return *m_value; }
    const Shape& shape() const { return m_value->type.shape; }
    std::size_t size() const { return m_size; }

    /// The number as stored.
    double stored(std::size_t index) const;
    /// The number that it stands for, after dequantizing.
    double real(std::size_t index) const;
    std::vector<float> reals() const;
    /// The real number that every element equals, if there is one.
    std::optional<double> uniform() const;

private:
    Constant(std::shared_ptr<const Value> value, Buffer data, std::size_t size);

    std::shared_ptr<const Value> m_value;
    Buffer m_data;
    std::size_t m_size;
    std::size_t m_channelStride = 1;
};

/// The constant in a value, or the one behind the Dequantize or the Identity ops that make it.
std::optional<Constant> constantOf(const Graph& graph, ValueId id);
/// The numbers of a small int32 or int64 constant, such as a shape or a list of axes.
std::optional<Ints> intsOf(const Graph& graph, ValueId id);

/// The stored constant behind a value that is a constant, or one that is only unpacked or passed on; or `noValue`.
ValueId storedWeights(const Graph& graph, ValueId id);
/// Whether the node only unpacks stored weights.
bool unpacksWeights(const Graph& graph, NodeId id);
/// Whether it only unpacks weights for other ops, and so is shown as a part of those.
bool isPartOfReaders(const Graph& graph, NodeId id);

Value floatConstant(std::string name, Shape shape, std::vector<float> numbers);
Value int32Constant(std::string name, Shape shape, const Ints& numbers);

/// Whether the node is a float layer with integer weights, which quantizes its input as it runs.
bool isHybrid(const Graph& graph, NodeId id);

} // namespace graft
