#include "core/probe/tapping.h"

#include "core/graph/constant.h"

#include <cmath>
#include <span>

namespace graft {
namespace {

constexpr std::int64_t mostBytesTapped = 64 << 20;

/// A dynamic size counts as the file suggests.
std::int64_t likelyBytesOf(const Value& value)
{
    return std::clamp<std::int64_t>(TensorType{value.type.dtype, value.concreteShape()}.byteCount().value_or(0), 1,
                                    mostBytesTapped);
}

bool isAllFinite(const Tensor& tensor)
{
    const auto numbers = Constant::of(tensor);
    for (std::size_t index = 0; numbers && index < numbers->size(); ++index) {
        if (!std::isfinite(numbers->stored(index)))
            return false;
    }
    return true;
}

} // namespace

std::vector<Sample> tap(Runtime& runtime, const Model& model, Entry entry, const std::vector<ValueId>& tensors,
                        const std::vector<Sample>& samples, const std::stop_token& stop)
{
    entry.outputs = portsOf(model.graph(entry.graph), tensors);
    return runtime.run(model, entry, samples, Kernels::Builtin, stop);
}

ConstantView numbersOf(const Tensor& held, const Value& value)
{
    const auto numbers = Constant::of(held, isFloat(held.dtype) ? Quantization() : value.quantization);
    if (!numbers)
        fail("Graft cannot read the {} data of '{}' as numbers", nameOf(held.dtype), value.name);
    return ConstantView(*numbers);
}

NodeId firstNotFinite(Runtime& runtime, const Model& model, const Entry& entry, const std::vector<Sample>& samples,
                      const std::stop_token& stop)
{
    const Graph& graph = model.graph(entry.graph);
    std::vector<ValueId> floats;
    for (const NodeId id : graph.order()) {
        std::ranges::copy_if(graph.node(id).outputs, std::back_inserter(floats), [&](ValueId output) {
            return graph.has(output) && isFloat(graph.type(output).dtype) && !unpacksWeights(graph, id);
        });
    }
    for (std::size_t next = 0; next < floats.size();) {
        std::vector<ValueId> some;
        for (std::int64_t bytes = 0; next < floats.size() && bytes < mostBytesTapped; ++next)
            bytes += likelyBytesOf(graph.value(some.emplace_back(floats[next]))) * std::ssize(samples);
        const std::vector<Sample> results = tap(runtime, model, entry, some, samples, stop);
        for (std::size_t slot = 0; slot < some.size(); ++slot) {
            if (!std::ranges::all_of(results, [&](const Sample& result) { return isAllFinite(result.at(slot)); }))
                return graph.producer(some[slot]);
        }
    }
    return noNode;
}

std::size_t samplesPerRun(const Graph& graph, const std::vector<ValueId>& tensors)
{
    constexpr std::int64_t most = 256;
    std::int64_t bytes = 1;
    for (const ValueId id : tensors)
        bytes += likelyBytesOf(graph.value(id));
    return static_cast<std::size_t>(std::clamp<std::int64_t>(mostBytesTapped / bytes, 1, most));
}

} // namespace graft
