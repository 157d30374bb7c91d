#include "core/inspect/costs.h"

#include "core/graph/constant.h"
#include "core/graph/limits.h"
#include "core/graph/lists.h"
#include "core/graph/order.h"

#include <cmath>
#include <numeric>
#include <ranges>
#include <unordered_set>

namespace graft {
namespace {

/// Keeps sums over any graph within 64 bits.
constexpr std::int64_t largestAmount = std::int64_t{1} << 42;

Shape shapeOf(const Graph& graph, ValueId id)
{
    return graph.has(id) ? graph.value(id).concreteShape() : Shape{0};
}

std::int64_t countOf(const Shape& shape)
{
    return std::min(elementCount(shape).value_or(largestAmount), largestAmount);
}

/// Indices, shapes and axes are not parameters.
bool holdsParameters(const Value& constant)
{
    return isFloat(constant.type.dtype) || !constant.quantization.empty() || constant.storage == Storage::Encoded;
}

std::int64_t layerProducts(const Graph& graph, const Op& layer, ValueId result)
{
    const Shape weights = shapeOf(graph, layer.operands[1]);
    // Each weight is used once for each position of the result, or of the input if the layer is transposed.
    Shape positions = shapeOf(graph, layer.kind == Kind::TransposeConv ? layer.operands[0] : result);
    if (positions.size() < 2)
        return countOf(weights);
    positions[layer.params.channelsFirst ? 1 : positions.size() - 1] = 1;
    return countOf({countOf(positions), countOf(weights)});
}

std::int64_t productsOf(const Graph& graph, NodeId id, std::int64_t parameters)
{
    const Node& node = graph.node(id);
    if (const auto layer = contains(layerKinds, node.kind) ? graph.guardedOp(id) : std::nullopt)
        return layerProducts(graph, *layer, graph.output(id));
    if (graph.dialect().family(node) != Family::Layer || node.inputs.size() < 2 || node.outputs.empty() ||
        node.op == "EMBEDDING_LOOKUP")
        return 0;
    Shape input = shapeOf(graph, node.inputs.front());
    Shape result = shapeOf(graph, node.outputs.front());
    if (input.size() < 2 || result.empty())
        return 0;
    if (node.op == "BATCH_MATMUL" || node.op.find("MatMul") != std::string::npos)
        return countOf({countOf(result), input[input.size() - (node.attributes.integer("adj_x") != 0 ? 2 : 1)]});
    // Recurrent and 3-D layers use each weight once a step.
    result.pop_back();
    return countOf({countOf(result), parameters});
}

/// By position in the order, the bytes of the activations that are alive.
Ints liveBytesOf(const Graph& graph)
{
    const std::vector<std::size_t> positions = positionsOf(graph);
    Ints changes(graph.order().size() + 1);
    for (const ValueId id : graph.values()) {
        const NodeId producer = graph.producer(id);
        if (storedWeights(graph, id) != noValue || graph.order().empty())
            continue;
        const std::size_t first = producer == noNode ? 0 : positions[indexOf(producer)];
        const bool outlasts = contains(graph.outputs(), id) || graph.value(id).storage == Storage::Variable;
        std::size_t last = outlasts ? graph.order().size() - 1 : first;
        for (const NodeId reader : graph.readers(id))
            last = std::max(last, positions[indexOf(reader)]);
        const std::int64_t bytes = countOf(shapeOf(graph, id)) * bitWidth(graph.type(id).dtype) / 8;
        changes[first] += bytes;
        changes[last + 1] -= bytes;
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return changes;
}

class Counter {
public:
    explicit Counter(const Model& model) : m_model(model) {}

    ModelCosts count(std::size_t entry) &&
    {
        m_costs.total = visit(entry, {0, noNode}, 0);
        m_costs.graphs.at(entry).runs = 1;
        // A graph is finished after all that it runs, so backwards its own count is known before theirs.
        for (const auto& [caller, callee, times] : m_runs | std::views::reverse)
            m_costs.graphs.at(callee).runs += m_costs.graphs.at(caller).runs * times;
        return std::move(m_costs);
    }

private:
    struct Run {
        std::size_t caller;
        std::size_t callee;
        double times;
    };

    /// Its weights count only the first time.
    Cost visit(std::size_t index, std::pair<std::size_t, NodeId> caller, int depth)
    {
        const auto [entry, isNew] = m_costs.graphs.try_emplace(index, GraphCosts{.firstCaller = caller});
        GraphCosts& costs = entry->second;
        if (!isNew)
            return {0, 0, costs.total.multiplyAccumulates, costs.total.liveBytes};
        const Graph& graph = m_model.graph(index);
        const Ints live = liveBytesOf(graph);
        std::vector<bool> isCounted(graph.valueLimit());
        std::vector<Run> runs;
        Cost total;
        for (std::size_t position = 0; position < graph.order().size(); ++position) {
            const NodeId id = graph.order()[position];
            if (unpacksWeights(graph, id))
                continue;
            Cost own = costOfOp(graph, id, isCounted);
            own.liveBytes = live[position];
            Cost whole = depth < limits::nesting ? costOfBodies(index, id, depth, runs) : Cost{};
            const std::int64_t liveInside = whole.liveBytes;
            whole.add(own);
            whole.liveBytes = own.liveBytes + liveInside;
            costs.peak = whole.liveBytes > total.liveBytes ? id : costs.peak;
            total.add(whole);
            costs.ops.push_back({id, own, whole});
        }
        for (const ValueId id : graph.values())
            total.weightBytes += newBytesOf(graph.value(id));
        append(m_runs, runs);
        return costs.total = total;
    }

    std::int64_t newBytesOf(const Value& value)
    {
        return value.data && !value.data->empty() && m_stored.insert(value.data->data()).second
                   ? std::ssize(*value.data)
                   : 0;
    }

    Cost costOfOp(const Graph& graph, NodeId id, std::vector<bool>& isCounted)
    {
        Cost cost;
        std::int64_t allParameters = 0;
        for (const ValueId input : graph.node(id).inputs) {
            const ValueId stored = storedWeights(graph, input);
            if (stored == noValue)
                continue;
            const Value& constant = graph.value(stored);
            const std::int64_t parameters = holdsParameters(constant) ? countOf(constant.concreteShape()) : 0;
            allParameters += parameters;
            cost.parameters += isCounted[indexOf(stored)] ? 0 : parameters;
            cost.weightBytes += newBytesOf(constant);
            for (const ValueId scales : constant.companions)
                cost.weightBytes += graph.has(scales) ? newBytesOf(graph.value(scales)) : 0;
            isCounted[indexOf(stored)] = true;
        }
        cost.multiplyAccumulates = productsOf(graph, id, allParameters);
        return cost;
    }

    Cost costOfBodies(std::size_t index, NodeId id, int depth, std::vector<Run>& runs)
    {
        const Graph& graph = m_model.graph(index);
        const std::vector<Call> calls = callsOf(m_model, graph.node(id));
        const bool isLoop = contains(calls | std::views::transform(&Call::role), Call::Role::LoopBody);
        const auto turns = isLoop ? graph.dialect().turnsOf(m_model, graph, id) : 1;
        m_costs.openLoops += turns ? 0 : 1;
        Cost sum;
        std::optional<std::pair<Cost, std::size_t>> costliest;
        for (const Call& call : calls) {
            const Cost body = visit(call.graph, {index, id}, depth + 1);
            const bool isBranch = call.role == Call::Role::Branch;
            const auto times = static_cast<double>(turns.value_or(1) + (call.role == Call::Role::Condition ? 1 : 0));
            sum.add(body, isBranch ? 0 : times);
            if (!isBranch)
                runs.push_back({index, call.graph, times});
            else if (!costliest || body.multiplyAccumulates > costliest->first.multiplyAccumulates)
                costliest = {body, call.graph};
        }
        if (costliest) {
            sum.add({.multiplyAccumulates = costliest->first.multiplyAccumulates});
            runs.push_back({index, costliest->second, 1});
        }
        return sum;
    }

    const Model& m_model;
    ModelCosts m_costs;
    std::unordered_set<const std::uint8_t*> m_stored;
    std::vector<Run> m_runs;
};

} // namespace

void Cost::add(const Cost& other, double runs)
{
    // Loops in loops can pass any limit.
    constexpr std::int64_t most = std::int64_t{1} << 61;
    const double more = std::fmin(runs * static_cast<double>(other.multiplyAccumulates), most);
    parameters += other.parameters;
    weightBytes += other.weightBytes;
    multiplyAccumulates = std::min(multiplyAccumulates + static_cast<std::int64_t>(more), most);
    liveBytes = std::max(liveBytes, other.liveBytes);
}

ModelCosts costsOf(const Model& model, std::size_t entry)
{
    return Counter(model).count(entry);
}

} // namespace graft
