// Element-wise ops and activations.

#include "core/formats/onnx/conversion/spelling.h"
#include "core/graph/lists.h"
#include "core/rewrite/gelu.h"
#include "core/rewrite/patterns.h"

#include <cmath>

namespace graft::onnx {
namespace {

/// x × HardSigmoid(x), as exporters write a hard swish before opset 14. Returns x.
ValueId hardSwishInput(const Source& source)
{
    const Graph& graph = source.analysis.graph();
    for (const std::size_t side : {0, 1}) {
        const Node* gate = graph.sharedNode(graph.producer(source.node.inputs.at(side))).get();
        if (gate && gate->op == "HardSigmoid" && gate->inputs == std::vector{source.node.inputs.at(1 - side)} &&
            std::abs(gate->attributes.real("alpha") * 6 - 1) < 1e-6 && gate->attributes.real("beta", 0.5) == 0.5)
            return source.tensor(1 - side);
    }
    return noValue;
}

/// It may end an activation that TFLite has as one op.
Tensors productOrQuotient(const Source& source)
{
    Draft& draft = source.draft;
    const ValueId plain = spelled(source).front();
    if (const auto gelu = geluEndingAt(source.analysis.graph(), source.id);
        gelu && draft.tensorOf(gelu->input) != noValue)
        return {draft.op("GELU", {draft.tensorOf(gelu->input)}, {{"approximate", gelu->isApproximate}})};
    const ValueId swished = source.node.op == "Mul" ? hardSwishInput(source) : noValue;
    return {swished == noValue ? plain : draft.op("HARD_SWISH", {swished})};
}

Tensors gelu(const Source& source)
{
    return {source.draft.op("GELU", {source.tensor()},
                            {{"approximate", source.node.attributes.text("approximate") == "tanh"}})};
}

/// Formula 7.1.26 of Abramowitz and Stegun.
Tensors errorFunction(const Source& source)
{
    warn(source.warnings, "approximated", "TFLite has no Erf, so it became a formula that is right to within 1e-6.")
        .node = source.id;
    Spelling spell(source);
    spell.with("t", spell("DIV(1, ADD(MUL(ABS(a), 0.3275911), 1))"));
    spell.with("p", spell("MUL(ADD(MUL(ADD(MUL(ADD(MUL(ADD(MUL(t, 1.061405429), -1.453152027), t), 1.421413741), t), "
                          "-0.284496736), t), 0.254829592), t)"));
    return {spell("MUL(SIGN(a), SUB(1, MUL(p, EXP(NEG(SQUARE(a))))))")};
}

/// A small t is lost in the sum with 1, and there t - t²/2 takes over.
Tensors softplus(const Source& source)
{
    Spelling spell(source);
    spell.with("t", spell("EXP(NEG(ABS(a)))"));
    spell.with("s", spell("ADD(RELU(a), MAXIMUM(SUB(LOG(ADD(t, 1)), 5.9604645e-8), MUL(t, ADD(MUL(t, -0.5), 1))))"));
    return {spell(source.translation.form)};
}

Tensors power(const Source& source)
{
    const Graph& graph = source.analysis.graph();
    if (source.has(1) && scalarBeside(graph, source.node.inputs[1], source.node.inputs[0]) == 2)
        return {source.draft.op("SQUARE", {source.tensor()})};
    return {source.draft.op("POW", {source.tensor(), source.draft.cast(source.tensor(1), DType::Float32)})};
}

Tensors modulo(const Source& source)
{
    return {
        Spelling(source)(source.integer("fmod") != 0 ? "MUL(SIGN(a), FLOOR_MOD(ABS(a), ABS(b)))" : "FLOOR_MOD(a, b)")};
}

Tensors ofAllInputs(const Source& source)
{
    ValueId result = source.tensor();
    for (std::size_t slot = 1; slot < source.tensors.size(); ++slot)
        result = source.draft.op(source.translation.form, {result, source.tensor(slot)});
    if (source.node.op == "Mean")
        result = source.draft.op("DIV", {result, source.draft.scalar(static_cast<float>(source.tensors.size()))});
    return {result};
}

Tensors clip(const Source& source)
{
    ValueId result = source.tensor();
    for (const auto& [slot, name, op] : {std::tuple(1U, "min", "MAXIMUM"), std::tuple(2U, "max", "MINIMUM")}) {
        if (source.has(slot))
            result = source.draft.op(op, {result, source.tensor(slot)});
        else if (source.node.attributes.find(name))
            result = source.draft.op(
                op, {result, scalarOf(source.draft, source.input(0).dtype, source.node.attributes.real(name))});
    }
    return {result};
}

/// LiteRT's arithmetic may give the largest float for infinity, so the test must take either.
Tensors isInfinite(const Source& source)
{
    const bool positive = source.integer("detect_positive", 1) != 0;
    const bool negative = source.integer("detect_negative", 1) != 0;
    if (!positive && !negative)
        return {Spelling(source)("LESS(a, a)")};
    return {Spelling(source)(
        fmt::format("GREATER_EQUAL({}, 3.4028234e38)", positive && negative ? "ABS(a)" : (positive ? "a" : "NEG(a)")))};
}

Tensors castTo(const Source& source)
{
    using enum DType;
    const DType dtype = source.result().dtype;
    for (const DType each : {source.input(0).dtype, dtype}) {
        if (!contains(std::array{Float32, Float16, Float64, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, Bool},
                      each))
            fail("TFLite's CAST has no {} kernel", nameOf(each));
    }
    if (const auto weights = dtype == Float32 ? source.draft.foldable(source.tensor()) : std::nullopt) {
        return {weights->value().type.dtype == Float16
                    ? source.draft.dequantized(weights->value())
                    : source.draft.add(floatConstant("", weights->shape(), weights->reals()))};
    }
    return {source.draft.cast(source.tensor(), dtype)};
}

Tensors dropout(const Source& source)
{
    if (source.has(2) && source.reals("", 2) != std::vector{0.0})
        fail("it is in training mode. Export the model for inference");
    return {source.tensor()};
}

} // namespace

std::vector<Translation> arithmeticTranslations()
{
    using enum Takes;
    return {
        {"Relu", spelled, "RELU(a)"},
        {"Sigmoid", spelled, "LOGISTIC(a)"},
        {"Tanh", spelled, "TANH(a)"},
        {"HardSwish", spelled, "HARD_SWISH(a)"},
        {"PRelu", spelled, "PRELU(a, b)"},
        {"LeakyRelu", spelled, "LEAKY_RELU(a)", Floats, {{"alpha", 0.01}}},
        {"Elu", spelled, "LEAKY_RELU(ELU(a))", Floats, {{"alpha", 1.0}}},
        {"Selu",
         spelled,
         "MUL(LEAKY_RELU(ELU(a)), gamma)",
         Floats,
         {{"alpha", 1.6732632423543772}, {"gamma", 1.0507009873554805}}},
        {"Celu", spelled, "ADD(RELU(a), MINIMUM(MUL(SUB(EXP(DIV(a, alpha)), 1), alpha), 0))", Floats, {{"alpha", 1.0}}},
        {"HardSigmoid", spelled, "MINIMUM(RELU(ADD(MUL(a, alpha), beta)), 1)", Floats, {{"alpha", 0.2}, {"beta", 0.5}}},
        {"Swish", spelled, "MUL(a, LOGISTIC(MUL(a, alpha)))", Floats, {{"alpha", 1.0}}},
        {"ThresholdedRelu", spelled, "SELECT_V2(GREATER(a, alpha), a, 0)", Floats, {{"alpha", 1.0}}},
        {"Shrink",
         spelled,
         "SELECT_V2(GREATER(ABS(a), lambd), SUB(a, MUL(SIGN(a), bias)), 0)",
         Floats,
         {{"lambd", 0.5}}},
        {"Softsign", spelled, "DIV(a, ADD(ABS(a), 1))"},
        {"Softplus", softplus, "s"},
        {"Mish", softplus, "MUL(a, TANH(s))"},
        {"Gelu", gelu},
        {"Erf", errorFunction},
        {"Clip", clip, "", Numbers},

        {"Exp", spelled, "EXP(a)"},
        {"Log", spelled, "LOG(a)"},
        {"Sqrt", spelled, "SQRT(a)"},
        {"Reciprocal", spelled, "DIV(1, a)"},
        {"Round", spelled, "ROUND(a)"},
        {"Floor", spelled, "FLOOR(a)"},
        {"Ceil", spelled, "CEIL(a)"},
        {"Sin", spelled, "SIN(a)"},
        {"Cos", spelled, "COS(a)"},
        {"Tan", spelled, "DIV(SIN(a), COS(a))"},
        {"Atan", spelled, "ATAN2(a, ADD(ZEROS_LIKE(a), 1))"},
        {"Asin", spelled, "ATAN2(a, SQRT(MUL(SUB(1, a), ADD(a, 1))))"},
        {"Acos", spelled, "ATAN2(SQRT(MUL(SUB(1, a), ADD(a, 1))), a)"},
        {"Cosh", spelled, "MUL(ADD(EXP(a), EXP(NEG(a))), 0.5)"},
        {"Sinh", spelled, "MUL(TANH(a), MUL(ADD(EXP(a), EXP(NEG(a))), 0.5))"},
        {"Asinh", spelled, "MUL(SIGN(a), LOG(ADD(ABS(a), SQRT(ADD(SQUARE(a), 1)))))"},
        {"Acosh", spelled, "LOG(ADD(a, SQRT(MUL(SUB(a, 1), ADD(a, 1)))))"},
        {"Atanh", spelled, "MUL(LOG(DIV(ADD(a, 1), SUB(1, a))), 0.5)"},
        {"Abs", spelled, "ABS(a)", Numbers},
        {"Neg", spelled, "NEG(a)", Numbers},
        {"Sign", spelled, "SIGN(a)", Numbers},

        {"Add", spelled, "ADD(a, b)", Numbers},
        {"Sub", spelled, "SUB(a, b)", Numbers},
        {"Mul", productOrQuotient, "MUL(a, b)", Numbers},
        {"Div", productOrQuotient, "DIV(a, b)", Numbers},
        {"Pow", power},
        {"Mod", modulo, "", Numbers},
        {"Min", ofAllInputs, "MINIMUM", Numbers},
        {"Max", ofAllInputs, "MAXIMUM", Numbers},
        {"Sum Mean", ofAllInputs, "ADD"},

        {"Equal", spelled, "EQUAL(a, b)", Anything},
        {"Less", spelled, "LESS(a, b)", Anything},
        {"LessOrEqual", spelled, "LESS_EQUAL(a, b)", Anything},
        {"Greater", spelled, "GREATER(a, b)", Anything},
        {"GreaterOrEqual", spelled, "GREATER_EQUAL(a, b)", Anything},
        {"And", spelled, "LOGICAL_AND(a, b)", Anything},
        {"Or", spelled, "LOGICAL_OR(a, b)", Anything},
        {"Xor", spelled, "NOT_EQUAL(a, b)", Anything},
        {"Not", spelled, "LOGICAL_NOT(a)", Anything},
        {"IsNaN", spelled, "NOT_EQUAL(a, a)"},
        {"IsInf", isInfinite},
        {"Where", spelled, "SELECT_V2(a, b, c)", Anything},

        {"Identity", spelled, "a", Anything},
        {"Dropout", dropout},
        {"Cast CastLike", castTo, "", Anything},
        {"QuantizeLinear", translateQuantize},
        {"DynamicQuantizeLinear", translateDynamicQuantize},
        {"MatMulInteger", translateIntegerProduct, "", Anything},
        {"DequantizeLinear", translateDequantize, "", Anything},
    };
}

} // namespace graft::onnx
