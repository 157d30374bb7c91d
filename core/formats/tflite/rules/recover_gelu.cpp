// x × 0.5 × (1 + erf(x / √2)), or its form with TANH, in any order of the arithmetic  =>  GELU(x)

#include "core/formats/tflite/rules/speller.h"

#include <cmath>
#include <numbers>

namespace graft::rules {
namespace {

constexpr int deepestFormula = 10;

bool isSigmoid(const Node& node)
{
    return node.op == "TANH" || node.op == "FlexErf";
}

const Node* arithmeticOf(const Graph& graph, ValueId id)
{
    static const auto ops = wordsOf("ADD SUB MUL DIV POW SQUARE TANH FlexErf");
    const Node* node = graph.sharedNode(graph.producer(id)).get();
    const bool fits = node && contains(ops, node->op) && node->attributes.integer("fused_activation_function") == 0 &&
                      isFloatOp(graph, graph.producer(id), isSigmoid(*node) || node->op == "SQUARE" ? 1 : 2);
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
            return node->op == "SQUARE" ? first * first : (node->op == "TANH" ? std::tanh(first) : std::erf(first));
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

Outcome matchRecoverGelu(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    const ValueId result = graph.node(id).outputs.empty() ? noValue : graph.output(id);
    std::vector<ValueId> sources;
    collectSources(graph, result, 4, sources);
    const auto sigmoid = std::ranges::find_if(
        sources, [&](ValueId each) { return arithmeticOf(graph, each) && isSigmoid(*arithmeticOf(graph, each)); });
    if (sigmoid == sources.end())
        return NoMatch{};
    const bool isApproximate = arithmeticOf(graph, *sigmoid)->op == "TANH";
    std::vector<ValueId> candidates;
    collectSources(graph, *sigmoid, 6, candidates);
    for (const ValueId x : candidates) {
        Formula formula{graph, x};
        if (!formula.isGelu(result, isApproximate))
            continue;
        const auto isInside = [&](NodeId reader) { return contains(formula.nodes, reader); };
        if (std::ranges::any_of(std::span(formula.nodes).subspan(1), [&](NodeId inner) {
                return graph.isPinned(graph.output(inner)) ||
                       !std::ranges::all_of(graph.readers(graph.output(inner)), isInside);
            }))
            return Declined{"something else uses a part of the GELU"};
        if (std::string reason = whyRefusedIfNew(settings, "GELU", DType::Float32); !reason.empty())
            return Declined{std::move(reason)};
        std::ranges::reverse(formula.nodes);
        return spelled(formula.nodes, opNames(graph, formula.nodes) + " → GELU",
                       [x, isApproximate, nodes = formula.nodes](Speller& s) {
                           // A custom op would not go on its own.
                           for (const NodeId inner : std::span(nodes).first(nodes.size() - 1))
                               s.edit().remove(inner);
                           return s.op("GELU", {x}, {{"approximate", isApproximate}});
                       });
    }
    return NoMatch{};
}

} // namespace

Rule recoverGelu()
{
    return {.name = "recover-gelu",
            .title = "Recover a GELU",
            .family = RuleFamily::Activations,
            .description = "The arithmetic of a GELU, with TANH or with TensorFlow's Erf, becomes one GELU.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Mul, Kind::Div},
            .matchWith = matchRecoverGelu};
}

} // namespace graft::rules
