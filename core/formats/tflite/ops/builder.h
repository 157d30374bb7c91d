#pragma once

#include "core/graph/edit.h"
#include "core/graph/model.h"

#include <random>

namespace graft::tflite {

/// Puts a .tflite graph together op by op. Results are stored like the first input unless they say otherwise.
class Builder {
public:
    explicit Builder(std::string name = "main");

    const Graph& graph() const { return m_edit.graph(); }
    Shape shape(ValueId id) const { return graph().shape(id); }
    /// Later tensors are named "scope/…".
    void setScope(std::string scope) { m_scope = std::move(scope); }

    ValueId tensor(Value value);
    ValueId input(Shape shape, DType dtype = DType::Float32, Quantization quantization = {},
                  std::string name = "input");
    ValueId floats(Shape shape, std::vector<float> numbers);
    ValueId scalar(float number) { return floats({}, {number}); }
    ValueId filled(const Shape& shape, float number);
    /// Seeded random weights.
    ValueId weights(const Shape& shape, float spread = 0.4F);
    /// Float16 weights behind a DEQUANTIZE. The type must hold the numbers exactly.
    ValueId halves(const Shape& shape, const std::vector<float>& numbers);
    ValueId ints(const Ints& numbers);

    /// Adds a builtin op. `options` holds the fields that differ from their defaults.
    std::vector<ValueId> node(std::string_view name, std::vector<ValueId> inputs, std::vector<Value> results,
                              const Attributes& options = {});
    ValueId op(std::string_view name, std::vector<ValueId> inputs, Shape shape, const Attributes& options = {});
    /// An element-wise op, whose result has the broadcast shape of its inputs.
    ValueId map(std::string_view name, std::vector<ValueId> inputs, const Attributes& options = {});
    /// An op of one input whose result is stored in another way.
    ValueId convert(std::string_view name, ValueId x, DType dtype, Quantization quantization = {});
    ValueId reshape(ValueId x, const Shape& shape);
    ValueId transpose(ValueId x, const Ints& permutation);
    ValueId pad(ValueId x, const Ints& before, const Ints& after);
    ValueId concat(const std::vector<ValueId>& parts, std::int64_t axis);
    ValueId reduce(std::string_view name, ValueId x, const Ints& axes, bool keepDims);

    struct Convolution {
        std::int64_t channels = 4; ///< Zero makes it depthwise.
        std::int64_t kernel = 3;
        std::int64_t stride = 1;
        bool valid = false;
        std::string_view activation = "NONE";
    };
    ValueId conv(ValueId x, const Convolution& settings);

    static Attributes fused(std::string_view activation);

    Graph finish(std::vector<ValueId> outputs);

private:
    Edit m_edit;
    std::vector<ValueId> m_inputs;
    std::string m_scope;
    std::mt19937 m_random{1};
};

} // namespace graft::tflite
