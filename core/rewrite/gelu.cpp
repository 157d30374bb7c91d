#include "core/rewrite/gelu.h"

#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/rewrite/patterns.h"

#include <cmath>
#include <numbers>

namespace graft {
namespace {

constexpr int deepestFormula = 10;

bool isSigmoid(const Node& node)
{
    return isSameName(node.op, "tanh") || node.op.ends_with("Erf");
}

const Node* arithmeticOf(const Graph& graph, ValueId id)
{
    static const auto ops = wordsOf("add sub mul div pow square tanh erf flexerf");
    const Node* node = graph.sharedNode(graph.producer(id)).get();
    const bool fits = node && contains(ops, lowerCase(node->op)) &&
                      node->attributes.integer("fused_activation_function") == 0 && node->outputs.size() == 1 &&
                      node->inputs.size() == (isSigmoid(*node) || isSameName(node->op, "square") ? 1U : 2U) &&
                      !contains(node->inputs, noValue) && graph.type(node->inputs.front()).dtype == DType::Float32;
    return fits ? node : nullptr;
}

/// The tensors that arithmetic within some steps makes this one from.
void collectSources(const Graph& graph, ValueId id, int depth, std::vector<ValueId>& sources)
{
    const Node* node = depth > 0 ? arithmeticOf(graph, id) : nullptr;
    for (const ValueId input : node ? node->inputs : std::vector<ValueId>()) {
        if (!contains(sources, input) && storedWeights(graph, input) == noValue) {
            sources.push_back(input);
            collectSources(graph, input, depth - 1, sources);
        }
    }
}

/// A tensor as a function of one other.
struct Formula {
    const Graph& graph;
    ValueId x;
    std::vector<NodeId> nodes;

    /// NaN if it depends on anything else.
    double at(ValueId id, double number, int depth = deepestFormula)
    {
        if (id == x)
            return number;
        const Node* node = depth > 0 ? arithmeticOf(graph, id) : nullptr;
        if (!node)
            return scalarBeside(graph, id, x).value_or(NAN);
        if (!contains(nodes, graph.producer(id)))
            nodes.push_back(graph.producer(id));
        const double first = at(node->inputs.front(), number, depth - 1);
        if (node->inputs.size() == 1 || std::isnan(first))
            return !isSigmoid(*node) ? first * first : (node->op.ends_with("Erf") ? std::erf(first) : std::tanh(first));
        const double second = at(node->inputs.back(), number, depth - 1);
        if (node->kind == Kind::Add || node->kind == Kind::Sub)
            return node->kind == Kind::Add ? first + second : first - second;
        if (node->kind == Kind::Elementwise)
            return std::isnan(second) ? second : std::pow(first, second);
        return node->kind == Kind::Mul ? first * second : first / second;
    }

    bool isGelu(ValueId result, bool isApproximate)
    {
        return std::ranges::all_of(
            std::array{1.0, -1.0, 0.3, -0.6, 2.0, -2.7, 2.7, -4.0, 6.0, -40.0, 40.0}, [&](double number) {
                const double sigmoid =
                    isApproximate
                        ? std::tanh(std::sqrt(2 / std::numbers::pi) * (number + 0.044715 * std::pow(number, 3)))
                        : std::erf(number / std::numbers::sqrt2);
                return std::abs(at(result, number) - number * (1 + sigmoid) / 2) < 5e-6 * std::max(1.0, number);
            });
    }
};

} // namespace

std::optional<SpelledGelu> geluEndingAt(const Graph& graph, NodeId id)
{
    const ValueId result = graph.node(id).outputs.empty() ? noValue : graph.output(id);
    std::vector<ValueId> sources;
    collectSources(graph, result, 4, sources);
    const auto sigmoid = std::ranges::find_if(
        sources, [&](ValueId each) { return arithmeticOf(graph, each) && isSigmoid(*arithmeticOf(graph, each)); });
    if (sigmoid == sources.end())
        return std::nullopt;
    const bool isApproximate = isSameName(arithmeticOf(graph, *sigmoid)->op, "tanh");
    std::vector<ValueId> candidates;
    collectSources(graph, *sigmoid, 6, candidates);
    for (const ValueId x : candidates) {
        if (Formula formula{graph, x}; formula.isGelu(result, isApproximate))
            return SpelledGelu{x, isApproximate, {formula.nodes.rbegin(), formula.nodes.rend()}};
    }
    return std::nullopt;
}

} // namespace graft
