// x × RELU6(x + 3) × 1/6, multiplied in any order or divided by 6  =>  HARD_SWISH(x)

#include "core/graph/lists.h"
#include "core/rewrite/clamp.h"
#include "core/rewrite/patterns.h"

#include <fmt/format.h>

#include <cmath>

namespace graft::rules {
namespace {

/// Lets 0.16667 pass for a sixth, and stays inside the tolerance of a rounding step.
constexpr double factorTolerance = 3e-5;

/// Some tensors and a number, multiplied.
struct Product {
    std::vector<ValueId> factors;
    double number = 1;
    std::vector<NodeId> nodes;

    bool absorb(const Graph& graph, NodeId id)
    {
        const auto op = graph.op(id);
        if (!op || (op->kind != Kind::Mul && op->kind != Kind::Div))
            return false;
        const auto [first, second] = std::pair(op->operands[0], op->operands[1]);
        if (const auto right = scalarBeside(graph, second, first)) {
            number *= op->kind == Kind::Mul ? *right : 1 / *right;
            factors.push_back(first);
        } else if (op->kind == Kind::Div) {
            return false;
        } else if (const auto left = scalarBeside(graph, first, second)) {
            number *= *left;
            factors.push_back(second);
        } else {
            append(factors, op->operands);
        }
        nodes.push_back(id);
        return true;
    }
};

/// The nodes that make `gate`, if it is RELU6(x + 3).
std::vector<NodeId> gateNodes(const Graph& graph, ValueId gate, ValueId x)
{
    std::vector nodes{graph.producer(gate)};
    const auto clamp = clampOf(graph, nodes.front());
    const bool relu = clamp && clamp->bounds == Bounds{0, 6};
    if (relu)
        nodes.push_back(graph.producer(clamp->input));
    const auto sum = graph.fusedOp(nodes.back());
    if (!sum || sum->kind != Kind::Add || !contains(sum->operands, x))
        return {};
    const bool isClamped = sum->activation == Activation::Relu6 ||
                           (relu && (sum->activation == Activation::None || sum->activation == Activation::Relu));
    return isClamped && scalarBeside(graph, sum->operands[sum->operands[0] == x ? 1 : 0], x) == 3
               ? nodes
               : std::vector<NodeId>{};
}

Outcome matchProduct(const Graph& graph, const Product& product, ValueId result)
{
    for (std::size_t side = 0; product.factors.size() == 2 && side < 2; ++side) {
        const ValueId x = product.factors[side];
        std::vector<NodeId> nodes = gateNodes(graph, product.factors[1 - side], x);
        if (nodes.empty() || !graph.dialect().hasKernel(Kind::HardSwish, DType::Float32) ||
            graph.type(x).dtype != DType::Float32)
            continue;
        if (!(std::abs(product.number * 6 - 1) <= factorTolerance))
            return Declined{fmt::format("the factor is {:.5g}, not 1/6", product.number)};
        append(nodes, product.nodes);
        return Match{nodes,
                     "x · RELU6(x + 3) / 6 → HARD_SWISH",
                     [=](Edit& edit) {
                         edit.redefine(result, {Kind::HardSwish, {x}});
                     },
                     {},
                     {Kind::HardSwish}};
    }
    return NoMatch{};
}

Outcome matchRecoverHardSwish(const Graph& graph, NodeId id)
{
    Product outer;
    if (!outer.absorb(graph, id))
        return NoMatch{};
    for (std::size_t index = 0; index < outer.factors.size(); ++index) {
        Product whole = outer;
        whole.factors.erase(whole.factors.begin() + static_cast<std::ptrdiff_t>(index));
        if (!whole.absorb(graph, graph.producer(outer.factors[index])))
            continue;
        if (Outcome outcome = matchProduct(graph, whole, graph.output(id)); !std::holds_alternative<NoMatch>(outcome))
            return outcome;
    }
    return NoMatch{};
}

} // namespace

Rule recoverHardSwish()
{
    return {.name = "recover-hard-swish",
            .title = "Recover a hard swish",
            .family = RuleFamily::Activations,
            .description = "A float x · RELU6(x + 3) / 6 becomes one HARD_SWISH.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Mul, Kind::Div},
            .match = matchRecoverHardSwish};
}

} // namespace graft::rules
