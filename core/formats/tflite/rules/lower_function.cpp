// Float functions that a target lacks, by their definitions.

#include "core/formats/tflite/file/reflection.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/notation/typed_rule.h"

#include <cfloat>
#include <cmath>
#include <map>
#include <numeric>

namespace graft::rules {
namespace {

const std::vector<notation::TypedRule>& typedDefinitions()
{
    // Half of 1 + tanh(u) is the logistic of 2u. In GELU, 2u is 2√(2/π) × (x + 0.044715 x³).
    static const auto rules = notation::parseRules(
        "gelu: GELU(x, approximate=true) -> MUL(x, LOGISTIC(MUL(ADD(MUL(MUL(x, x), 0.0713548163), 1.5957691216), x)))\n"
        "prelu: PRELU(x, slopes) -> ADD(RELU(x), MUL(MINIMUM(x, 0), slopes))\n"
        "l2: L2_NORMALIZATION(x) -> DIV(x, MAXIMUM(SQRT(SUM(MUL(x, x), [-1], keep_dims=true)), 1e-6))\n"
        "log-softmax: LOG_SOFTMAX(x) -> SUB(SUB(x, REDUCE_MAX(x, [-1], keep_dims=true)), "
        "LOG(SUM(EXP(SUB(x, REDUCE_MAX(x, [-1], keep_dims=true))), [-1], keep_dims=true)))");
    return rules;
}

ValueId timesConstant(Speller& s, ValueId x, double factor)
{
    return s.op("MUL", {x, s.scalar(factor)});
}

ValueId plusConstant(Speller& s, ValueId x, double term)
{
    return s.op("ADD", {x, s.scalar(term)});
}

/// `factor` × erfc(`scale` × `size`) for a size that is not negative. It is formula 7.1.26 of Abramowitz and Stegun,
/// which errs by 1.5e-7 at most.
ValueId scaledErfc(Speller& s, ValueId size, double scale, double factor)
{
    const ValueId t = s.op("DIV", {s.scalar(1), plusConstant(s, timesConstant(s, size, 0.3275911 * scale), 1)});
    ValueId series = timesConstant(s, t, 1.061405429 * factor);
    for (const double coefficient : {-1.453152027, 1.421413741, -0.284496736, 0.254829592})
        series = s.op("MUL", {plusConstant(s, series, coefficient * factor), t});
    return s.op("MUL", {series, s.op("EXP", {timesConstant(s, s.op("MUL", {size, size}), -scale * scale)})});
}

ValueId spelledGelu(Speller& s)
{
    const ValueId size = s.op("ABS", {s.input()});
    return s.op("SUB", {s.op("RELU", {s.input()}), s.op("MUL", {size, scaledErfc(s, size, std::sqrt(0.5), 0.5)})});
}

/// Numbers too close to zero to reach ±1 here do not occur as results of a network.
ValueId spelledSign(Speller& s)
{
    return s.op("MINIMUM", {s.op("MAXIMUM", {timesConstant(s, s.input(), 1e38), s.scalar(-1)}), s.scalar(1)});
}

ValueId spelledErf(Speller& s)
{
    return s.op("MUL", {spelledSign(s), plusConstant(s, scaledErfc(s, s.op("ABS", {s.input()}), 1, -1), 1)});
}

ValueId spelledSoftmax(Speller& s)
{
    return s.again({timesConstant(s, s.input(), s.old().attributes.real("beta"))}, {{"beta", 1.0}});
}

ValueId spelledLeakyRelu(Speller& s)
{
    const ValueId below = s.op("MINIMUM", {s.input(), s.scalar(0)});
    return s.op("ADD", {s.op("RELU", {s.input()}), timesConstant(s, below, s.old().attributes.real("alpha"))});
}

ValueId spelledSum(Speller& s)
{
    ValueId sum = s.input();
    for (const ValueId term : std::span(s.old().inputs).subspan(1))
        sum = s.op("ADD", {sum, term});
    return sum;
}

ValueId spelledArgMin(Speller& s)
{
    const DType dtype = s.graph().type(s.old().outputs.front()).dtype;
    // The GPU fills the last axis up with zeros, which would beat every negated number.
    const auto axis = axisIn(s.graph(), s.input(1), s.shape(s.input()).size());
    const bool moves = axis && s.graph().type(s.input()).isStatic();
    const ValueId negated =
        s.op("NEG", {moves ? s.reshape(s.input(), aroundAxis(s.shape(s.input()), *axis)) : s.input()});
    return s.last("ARG_MAX", {negated, moves ? s.ints({1}) : s.input(1)},
                  {{"output_type", tflite::enumerator("TensorType", dtype == DType::Int64 ? "INT64" : "INT32")}});
}

/// A whole number is 1 away from any other, so 1 − |index − position| is positive only where they meet.
ValueId spelledOneHot(Speller& s)
{
    const Shape result = s.resultShape();
    const Shape view = aroundAxis(result, axisOf(s.old().attributes.integer("axis"), result.size()).value());
    std::vector<float> positions(static_cast<std::size_t>(view[1]));
    std::iota(positions.begin(), positions.end(), 0.0F);
    const ValueId indices = s.reshape(s.cast(s.input(), DType::Float32), {1, view[0], view[2], 1});
    const ValueId distance = s.op("ABS", {s.op("SUB", {indices, s.floats({view[1]}, positions)})});
    ValueId hot = s.op("RELU", {s.op("SUB", {s.scalar(1), distance})});
    const double on = constantOf(s.graph(), s.input(2)).value().real(0);
    const double off = constantOf(s.graph(), s.input(3)).value().real(0);
    if (on != 1 || off != 0)
        hot = s.op("ADD", {timesConstant(s, hot, on), timesConstant(s, s.op("SUB", {s.scalar(1), hot}), off)});
    return s.cast(view[2] == 1 ? hot : s.transpose(hot, {0, 1, 3, 2}), s.graph().type(s.input(2)).dtype);
}

Outcome matchOneHot(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const auto isModest = [&](ValueId each) {
        const auto number = constantOf(graph, each);
        return number && number->size() == 1 && graph.value(each).quantization.empty() &&
               std::abs(number->real(0)) <= (isFloat(graph.type(each).dtype) ? FLT_MAX : 1 << 24);
    };
    if (node.inputs.size() != 4 || !std::ranges::all_of(std::span(node.inputs).subspan(1), isModest) ||
        !axisOf(node.attributes.integer("axis"), graph.type(graph.output(id)).rank()))
        return NoMatch{};
    if (!hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    return spelled({id}, "ONE_HOT → arithmetic", spelledOneHot);
}

Outcome matchLowerFunction(const Graph& graph, NodeId id)
{
    struct Definition {
        ValueId (*spell)(Speller&);
        /// Zero for any number.
        std::size_t inputCount = 1;
    };
    static const std::map<std::string_view, Definition> definitions{
        {"GELU", {spelledGelu}},        {"FlexErf", {spelledErf}},          {"SIGN", {spelledSign}},
        {"SOFTMAX", {spelledSoftmax}},  {"LEAKY_RELU", {spelledLeakyRelu}}, {"ADD_N", {spelledSum, 0}},
        {"ARG_MIN", {spelledArgMin, 2}}};
    const Node& node = graph.node(id);
    if (node.op == "ONE_HOT")
        return matchOneHot(graph, id);
    Outcome typed =
        isFloatOp(graph, id, node.inputs.size()) ? notation::firstMatch(typedDefinitions(), graph, id) : NoMatch{};
    if (auto* match = std::get_if<Match>(&typed))
        match->summary = node.op + " by its definition";
    if (std::holds_alternative<Match>(typed) || !definitions.contains(node.op))
        return typed;
    const auto [spell, inputCount] = definitions.at(node.op);
    if (!isFloatOp(graph, id, inputCount == 0 ? node.inputs.size() : inputCount) ||
        (node.op == "SOFTMAX" && node.attributes.real("beta") == 1))
        return NoMatch{};
    return spelled({id}, node.op + " by its definition", spell);
}

} // namespace

Rule lowerFunction()
{
    return lowering("lower-function", "Spell out a function",
                    "GELU, L2_NORMALIZATION, ARG_MIN, ONE_HOT and their like become plain arithmetic.",
                    Fidelity::Rounding,
                    "GELU FlexErf SIGN L2_NORMALIZATION LOG_SOFTMAX SOFTMAX PRELU LEAKY_RELU ADD_N ARG_MIN ONE_HOT",
                    matchLowerFunction);
}

} // namespace graft::rules
