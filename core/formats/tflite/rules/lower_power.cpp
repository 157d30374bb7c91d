// POW(x, 3)  =>  MUL(MUL(x, x), x)        POW(x, -0.5)  =>  RSQRT(x)
// POW(x, p)  =>  EXP(MUL(LOG(x), p))      POW(b, x)     =>  EXP(MUL(x, ln b))

#include "core/formats/tflite/rules/speller.h"
#include <cmath>

namespace graft::rules {
namespace {

ValueId wholePower(Speller& s, std::uint64_t exponent)
{
    ValueId product = noValue;
    for (ValueId square = s.input();; square = s.op("MUL", {square, square})) {
        if ((exponent & 1U) != 0)
            product = product == noValue ? square : s.op("MUL", {product, square});
        exponent >>= 1U;
        if (exponent == 0)
            return product;
    }
}

ValueId raised(Speller& s, double exponent)
{
    if (exponent == 0)
        return s.op("ADD", {s.op("MUL", {s.input(), s.scalar(0)}), s.scalar(1)});
    if (std::abs(exponent) == 0.5)
        return s.op(exponent > 0 ? "SQRT" : "RSQRT", {s.input()});
    if (exponent != std::round(exponent))
        return s.op("EXP", {s.op("MUL", {s.op("LOG", {s.input()}), s.scalar(exponent)})});
    const ValueId power = wholePower(s, static_cast<std::uint64_t>(std::abs(exponent)));
    return exponent > 0 ? power : s.op("DIV", {s.scalar(1), power});
}

Outcome matchLowerPower(const Graph& graph, NodeId id)
{
    if (!isFloatOp(graph, id, 2))
        return NoMatch{};
    const auto& inputs = graph.node(id).inputs;
    if (const auto exponent = scalarBeside(graph, inputs[1], inputs[0]); exponent && std::abs(*exponent) <= 1024)
        return spelled({id}, "POW by " + numberText(static_cast<float>(*exponent)),
                       [=](Speller& s) { return raised(s, *exponent); });
    if (const auto base = scalarBeside(graph, inputs[0], inputs[1]); base > 0)
        return spelled({id}, "POW → EXP", [=](Speller& s) {
            return s.op("EXP", {s.op("MUL", {s.input(1), s.scalar(std::log(*base))})});
        });
    return Declined{"neither its exponent nor its base is one constant number"};
}

} // namespace

Rule lowerPower()
{
    return lowering("lower-power", "Spell out a power",
                    "POW with a constant becomes products, a root or an exponential.", Fidelity::Rounding, "POW",
                    matchLowerPower);
}

} // namespace graft::rules
