#include "core/probe/tapping.h"

#include "core/graph/constant.h"

#include <cmath>
#include <map>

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

struct Feeder {
    std::size_t graph = 0;
    std::vector<ValueId> arguments;
};

/// For each graph that the entry runs, the tensors that its first caller gives it.
std::map<std::size_t, Feeder> feedersFrom(const Model& model, const Entry& entry)
{
    std::map<std::size_t, Feeder> feeders{{entry.graph, {}}};
    for (std::vector open{entry.graph}; !open.empty();) {
        const std::size_t index = open.back();
        open.pop_back();
        for (const NodeId id : model.graph(index).order()) {
            const Node& node = model.graph(index).node(id);
            for (const Call& call : callsOf(model, node)) {
                if (!call.firstArgument ||
                    *call.firstArgument + model.graph(call.graph).inputs().size() != node.inputs.size())
                    continue;
                const auto arguments = std::span(node.inputs).subspan(*call.firstArgument);
                if (feeders.try_emplace(call.graph, Feeder{index, {arguments.begin(), arguments.end()}}).second)
                    open.push_back(call.graph);
            }
        }
    }
    return feeders;
}

} // namespace

std::vector<Sample> tap(Runtime& runtime, const Model& model, Entry entry, const std::vector<ValueId>& tensors,
                        const std::vector<Sample>& samples, const std::stop_token& stop)
{
    entry.outputs = portsOf(model.graph(entry.graph), tensors);
    return runtime.run(model, entry, samples, Kernels::Builtin, stop);
}

std::vector<Sample> tapIn(Runtime& runtime, const Model& model, const Entry& entry, std::size_t graph,
                          const std::vector<ValueId>& tensors, const std::vector<Sample>& samples,
                          const std::stop_token& stop)
{
    if (graph == entry.graph)
        return tap(runtime, model, entry, tensors, samples, stop);
    const auto feeders = feedersFrom(model, entry);
    if (!feeders.contains(graph))
        fail("no op that takes the data gives subgraph {} its inputs", graph);
    const auto& [caller, arguments] = feeders.at(graph);
    return tap(runtime, model, entryOf(model, graph), tensors,
               arguments.empty() ? std::vector<Sample>(samples.size())
                                 : tapIn(runtime, model, entry, caller, arguments, samples, stop),
               stop);
}

bool feeds(const Model& model, const Entry& entry, std::size_t graph)
{
    return graph == entry.graph || feedersFrom(model, entry).contains(graph);
}

std::vector<std::vector<ValueId>> portionsToTap(const Graph& graph, const std::vector<ValueId>& tensors,
                                                std::int64_t copies)
{
    std::vector<std::vector<ValueId>> portions;
    for (std::int64_t bytes = mostBytesTapped; const ValueId id : tensors) {
        if (bytes >= mostBytesTapped) {
            portions.emplace_back();
            bytes = 0;
        }
        portions.back().push_back(id);
        bytes += likelyBytesOf(graph.value(id)) * copies;
    }
    return portions;
}

Noise noiseBetween(const ConstantView& wanted, const ConstantView& got)
{
    Noise noise{0, wanted.size() == got.size() ? 0 : HUGE_VAL};
    for (std::size_t index = 0; index < std::min(wanted.size(), got.size()); ++index) {
        const double want = wanted.at(index, true);
        const double have = got.at(index, true);
        const bool isSame = have == want || (std::isnan(have) && std::isnan(want));
        noise.signal += std::isfinite(want) ? want * want : 0;
        noise.error += isSame ? 0 : std::fmin((have - want) * (have - want), HUGE_VAL);
    }
    return noise;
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
    for (const std::vector<ValueId>& some : portionsToTap(graph, floats, std::ssize(samples))) {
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
