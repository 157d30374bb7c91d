#include "core/formats/tflite/ops/loop_turns.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"

#include <functional>
#include <map>
#include <unordered_map>

namespace graft::tflite {
namespace {

/// For each tensor, the integer or truth value that it is sure to be.
using Counters = std::vector<std::optional<std::int64_t>>;

std::optional<std::int64_t> counterIn(const Graph& graph, ValueId id)
{
    const auto constant = constantOf(graph, id);
    const bool isCounter =
        constant && constant->size() == 1 && contains(std::array{DType::Int32, DType::Bool}, graph.type(id).dtype);
    return isCounter ? std::optional(static_cast<std::int64_t>(constant->stored(0))) : std::nullopt;
}

/// A loop's body may be large, but few of its ops count.
std::vector<NodeId> countingOps(const Graph& graph)
{
    std::vector<NodeId> ops = graph.order();
    std::erase_if(ops, [&](NodeId id) {
        const Node& node = graph.node(id);
        return node.inputs.empty() || node.outputs.size() != 1 || !graph.has(node.outputs.front()) ||
               isFloat(graph.type(node.outputs.front()).dtype);
    });
    return ops;
}

Counters countersAfter(const Graph& graph, const std::vector<NodeId>& ops, const Counters& inputs)
{
    using Operation = std::function<std::int64_t(std::int64_t, std::int64_t)>;
    static const std::map<std::string_view, Operation> operations{{"ADD", std::plus()},
                                                                  {"SUB", std::minus()},
                                                                  {"MUL", std::multiplies()},
                                                                  {"LESS", std::less()},
                                                                  {"LESS_EQUAL", std::less_equal()},
                                                                  {"GREATER", std::greater()},
                                                                  {"GREATER_EQUAL", std::greater_equal()},
                                                                  {"NOT_EQUAL", std::not_equal_to()},
                                                                  {"LOGICAL_AND", std::logical_and()}};
    std::unordered_map<ValueId, std::optional<std::int64_t>> known;
    for (std::size_t slot = 0; slot < inputs.size(); ++slot)
        known[graph.inputs()[slot]] = inputs[slot];
    const auto of = [&](ValueId id) { return known.contains(id) ? known[id] : counterIn(graph, id); };
    for (const NodeId id : ops) {
        const Node& node = graph.node(id);
        if (!of(node.inputs.front()))
            continue;
        const bool isCopy = node.kind == Kind::Cast && graph.type(node.outputs.front()).dtype == DType::Int32;
        if (isCopy || node.kind == Kind::Identity || contains(reshapeKinds, node.kind))
            known[node.outputs.front()] = of(node.inputs.front());
        else if (operations.contains(node.op) && graph.op(id) && of(node.inputs.back()))
            known[node.outputs.front()] =
                static_cast<std::int32_t>(operations.at(node.op)(*of(node.inputs.front()), *of(node.inputs.back())));
    }
    Counters results;
    for (const ValueId output : graph.outputs())
        results.push_back(of(output));
    return results;
}

} // namespace

std::optional<std::int64_t> turnsOf(const Graph& caller, const Node& loop, const Graph& condition, const Graph& body,
                                    std::int64_t most)
{
    const std::size_t count = loop.inputs.size();
    if (condition.inputs().size() != count || condition.outputs().size() != 1 || body.inputs().size() != count ||
        body.outputs().size() != count)
        return std::nullopt;
    Counters counters;
    for (const ValueId input : loop.inputs)
        counters.push_back(counterIn(caller, input));
    const std::vector<NodeId> testing = countingOps(condition);
    const std::vector<NodeId> counting = countingOps(body);
    for (std::int64_t turns = 0; turns <= most; ++turns) {
        const auto goesOn = countersAfter(condition, testing, counters).front();
        if (!goesOn)
            return std::nullopt;
        if (*goesOn == 0)
            return turns;
        counters = countersAfter(body, counting, counters);
    }
    return most + 1;
}

} // namespace graft::tflite
