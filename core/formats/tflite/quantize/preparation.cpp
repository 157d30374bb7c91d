#include "core/formats/tflite/quantize/preparation.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/graph/fake_quant.h"
#include "core/graph/lists.h"
#include "core/graph/validate.h"
#include "core/rewrite/catalog.h"

#include <cmath>

namespace graft::quantize {
namespace {

void setFloats(Edit& edit, ValueId id, std::vector<float> numbers, const Quantization& grid)
{
    edit.setConstant(id, Buffer::of(std::move(numbers)));
    if (grid.empty() || std::ranges::count(grid.zeroPoints, 0) != std::ssize(grid.zeroPoints))
        return;
    Value weights = edit.graph().value(id);
    weights.quantization = {grid.scales, grid.zeroPoints, grid.axis};
    edit.replace(id, std::move(weights));
}

void widen(Rewriter& edit, NodeId id)
{
    const Graph& graph = edit.graph();
    const ValueId result = graph.output(id);
    if (const auto weights = isFloat32(graph, result) ? constantOf(graph, result) : std::nullopt)
        return setFloats(edit, result, weights->reals(),
                         weights->value().type.dtype == DType::Int8 ? weights->value().quantization : Quantization{});
    try {
        edit.setConstant(result, edit.evaluate(id).front().data);
    } catch (const CannotApply& error) {
        fail("the weights '{}' cannot be widened: {}", labelOf(graph, result), error.what());
    }
}

/// Whether it was one on weights.
bool foldFakeQuant(Edit& edit, NodeId id)
{
    const auto op = edit.graph().op(id);
    const auto weights = op ? constantOf(edit.graph(), op->operands.front()) : std::nullopt;
    const auto grid = weights ? gridOf(op->params.range) : std::nullopt;
    if (!grid)
        return false;
    std::vector<float> numbers = weights->reals();
    for (float& number : numbers)
        number = static_cast<float>(grid->stepsOf(number)) * grid->scale;
    setFloats(edit, edit.graph().output(id), std::move(numbers), Quantization{{grid->scale}, {0}});
    return true;
}

/// The tensor beside the constant of an op of this kind that makes a value, or `noValue`.
ValueId besideConstant(const Graph& graph, ValueId id, Kind kind)
{
    const auto op = graph.producerOp(id, kind);
    return op && constantOf(graph, op->operands[1]) ? op->operands[0] : noValue;
}

/// The conversion spells a narrow or per-channel FakeQuant as floor(x / scale + 0.5) × scale, and records its range.
void restoreFakeQuant(Edit& edit, NodeId id)
{
    const Graph& graph = edit.graph();
    const ValueId result = graph.op(id) ? graph.output(id) : noValue;
    const auto floor = graph.producerOp(besideConstant(graph, result, Kind::Mul), Kind::Round);
    const ValueId input =
        floor ? besideConstant(graph, besideConstant(graph, floor->operands[0], Kind::Add), Kind::Mul) : noValue;
    auto range = input == noValue || floor->origin->op != "FLOOR" ? std::nullopt : storedRange(graph.value(result));
    if (!range)
        return;
    // With its lowest step back, a narrow range has the steps of int8. The clamp before it still keeps that step out.
    if (const auto scale = constantOf(graph, graph.node(id).inputs[1]).value().uniform();
        scale && std::lround((range->max - range->min) / *scale) == 254)
        range->min -= static_cast<float>(*scale);
    edit.modify(id, {Kind::FakeQuant, {input}, {.range = {{range->min}, {range->max}}}});
}

/// NEG's int8 kernel ignores the zero point, and SQUARE has none.
void spellAsProduct(Edit& edit, NodeId id)
{
    const auto op = edit.graph().op(id);
    if (!op || !isActivation(edit.graph(), op->operands.front()))
        return;
    const ValueId input = op->operands.front();
    const bool negates = op->origin->op == "NEG";
    edit.modify(
        id, {Kind::Mul,
             {input, negates ? edit.addNamed(floatConstant(labelOf(edit.graph(), id) + "/sign", {}, {-1})) : input}});
}

/// MUL's integer kernel is right for every input, and DIV's is not.
void multiplyByReciprocal(Edit& edit, NodeId id)
{
    const auto op = edit.graph().fusedOp(id);
    const auto divisor =
        op && isActivation(edit.graph(), op->operands[0]) ? constantOf(edit.graph(), op->operands[1]) : std::nullopt;
    if (!divisor)
        return;
    std::vector<float> factors = divisor->reals();
    for (float& factor : factors)
        factor = 1 / factor;
    if (!std::ranges::all_of(factors, [](float factor) { return std::isnormal(factor); }))
        return;
    Node product = tflite::makeNode("MUL");
    product.attributes = op->origin->attributes;
    product.outputs = op->origin->outputs;
    product.inputs = {op->operands[0], edit.addNamed(floatConstant(labelOf(edit.graph(), id) + "/reciprocal",
                                                                   divisor->shape(), std::move(factors)))};
    edit.replace(id, std::move(product));
}

/// A float layer with integer weights, as the dynamic mode makes, gets the same integers back later.
void widenHybridWeights(Edit& edit, NodeId id)
{
    const Graph& graph = edit.graph();
    const auto layer = graph.fusedOp(id);
    const auto weights =
        layer && isActivation(graph, layer->operands[0]) ? constantOf(graph, layer->operands[1]) : std::nullopt;
    if (!weights || graph.type(layer->operands[1]).dtype != DType::Int8)
        return;
    const Quantization& grid = weights->value().quantization;
    if (grid.empty() || std::ranges::count(grid.zeroPoints, 0) != std::ssize(grid.zeroPoints))
        return;
    Value floats = floatConstant(weights->value().name, weights->shape(), weights->reals());
    floats.quantization = {grid.scales, grid.zeroPoints, grid.axis};
    Node node = graph.node(id);
    replaceConstant(edit, node, 1, std::move(floats));
    edit.replace(id, std::move(node));
}

void spellForIntegers(Edit& edit, const Graph& before, NodeId id, const Options& options)
{
    const Node& node = before.node(id);
    if (node.kind == Kind::Mul)
        restoreFakeQuant(edit, id);
    else if ((node.op == "NEG" || node.op == "SQUARE") && !options.skips(before, id))
        spellAsProduct(edit, id);
    else if (node.kind == Kind::Div && !options.skips(before, id))
        multiplyByReciprocal(edit, id);
    else if (contains(layerKinds, node.kind) && !options.skips(before, id))
        widenHybridWeights(edit, id);
}

/// Spells out the ops that have no integer kernel, or that LiteRT cannot run to calibrate those after them.
Model withOpsLowered(const Model& model, const Options& options, const Evaluator& evaluator,
                     const std::stop_token& stop)
{
    RewriteOptions lowering{.evaluator = evaluator, .settings = {.areNamed = true}, .stop = stop};
    lowering.settings.refusal = [&](const Graph& graph, NodeId id) -> std::optional<Diagnostic> {
        const Node& node = graph.node(id);
        // The definition of SIGN multiplies by 1e38.
        if (constraintOf(graph, id) || options.skips(graph, id) || node.op == "SIGN" ||
            std::ranges::none_of(node.inputs, [&](ValueId input) { return isActivation(graph, input); }))
            return std::nullopt;
        return Diagnostic{"op", node.op + " has no integer kernel"};
    };
    RuleList rules = rulesNamed({"lower-custom-op", "lower-flex-op", "lower-conv-3d", "lower-power", "lower-function"});
    if (options.mode == Mode::Int8)
        rules.push_back(&ruleNamed("uint8-to-int8"));
    std::erase_if(rules,
                  [skipped = rulesNamed(options.skippedRules)](const Rule* rule) { return contains(skipped, rule); });
    return applyRules(model, rules, lowering).result;
}

} // namespace

Model prepared(const Model& original, const Options& options, const Evaluator& evaluator, const std::stop_token& stop)
{
    const Model model = options.needsRanges() ? withOpsLowered(original, options, evaluator, stop) : original;
    Model result = model;
    bool foldedAny = false;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        const Graph& before = model.graph(index);
        if (const auto defect = findDefect(before))
            fail("{}", *defect);
        Rewriter edit(before, evaluator, {}, stop);
        for (const NodeId id : before.order()) {
            throwIfCancelled(stop);
            const Node& node = before.node(id);
            edit.placeAt(id);
            if (unpacksWeights(before, id) && isFloat(before.type(before.output(id)).dtype) &&
                !before.isPinned(before.output(id)))
                widen(edit, id);
            else if (node.kind == Kind::FakeQuant && !before.isPinned(before.output(id)))
                foldedAny |= foldFakeQuant(edit, id);
            else if (options.needsRanges())
                spellForIntegers(edit, before, id, options);
        }
        result = result.withGraph(index, std::move(edit).commit());
    }
    // Weights may still be transposed or reshaped after their FakeQuant.
    return foldedAny ? applyRules(result, {&ruleNamed("fold-constants")}, {.evaluator = evaluator, .stop = stop}).result
                     : result;
}

} // namespace graft::quantize
