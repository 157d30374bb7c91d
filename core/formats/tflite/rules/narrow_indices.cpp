// PAD(x, int64 constant)                 =>  PAD(x, the same in int32)
// ARG_MAX(x), in int64                   =>  CAST(ARG_MAX(x), in int32)
// RESHAPE(CAST(i, to int64))             =>  CAST(RESHAPE(i), to int64), until a CAST or an index takes the int32

#include "core/formats/tflite/file/reflection.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

bool isWide(const Graph& graph, ValueId id)
{
    return graph.has(id) && graph.type(id).dtype == DType::Int64 && graph.value(id).quantization.empty();
}

/// The int32 tensor that a CAST widens to this one, or `noValue`.
ValueId widenedFrom(const Graph& graph, ValueId id)
{
    const Node* cast = isWide(graph, id) ? producerNamed(graph, id, "CAST", 1) : nullptr;
    return cast && graph.type(cast->inputs[0]).dtype == DType::Int32 ? cast->inputs[0] : noValue;
}

bool fitsInt32(const Graph& graph, ValueId id)
{
    const auto constant = graph.value(id).isConstant() ? constantOf(graph, id) : std::nullopt;
    for (std::size_t index = 0; constant && index < constant->size(); ++index) {
        if (std::abs(constant->stored(index)) > INT32_MAX)
            return false;
    }
    return constant || widenedFrom(graph, id) != noValue;
}

ValueId inInt32(Edit& edit, ValueId id)
{
    const auto constant = constantOf(edit.graph(), id);
    if (!constant)
        return widenedFrom(edit.graph(), id);
    Ints numbers;
    while (numbers.size() < constant->size())
        numbers.push_back(static_cast<std::int64_t>(constant->stored(numbers.size())));
    return edit.addNamed(int32Constant(labelOf(edit.graph(), id) + "/int32", constant->shape(), numbers));
}

void narrow(Rewriter& edit, NodeId id)
{
    const Graph& graph = edit.graph();
    Node node = graph.node(id);
    for (ValueId& input : node.inputs)
        input = isWide(graph, input) ? inInt32(edit, input) : input;
    const ValueId result = node.outputs.front();
    if (!isWide(graph, result))
        return edit.replace(id, tflite::withExactVersion(graph, std::move(node)));
    for (const char* option : {"output_type", "out_type"}) {
        if (node.attributes.find(option))
            node.attributes.set(option, tflite::enumerator("TensorType", "INT32"));
    }
    const Value& wide = graph.value(result);
    node.outputs = {edit.addNamed(
        {labelOf(graph, result) + "/int32", {DType::Int32, wide.type.shape, wide.type.ranked}, wide.nominalShape})};
    edit.replace(id, tflite::withExactVersion(graph, node));
    edit.redefine(result, {Kind::Cast, node.outputs});
}

Outcome matchNarrowIndices(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    // None of these makes a number larger than those that it reads.
    static const auto ops = wordsOf(
        "ARG_MAX ARG_MIN SHAPE CAST PAD PADV2 MIRROR_PAD SLICE STRIDED_SLICE GATHER GATHER_ND TILE BROADCAST_TO "
        "ONE_HOT "
        "DYNAMIC_UPDATE_SLICE RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE CONCATENATION PACK MAXIMUM MINIMUM REDUCE_MAX "
        "REDUCE_MIN SELECT SELECT_V2 EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL");
    const Node& node = graph.node(id);
    if ((settings.target.empty() && !settings.areNamed) || node.outputs.size() != 1 || !contains(ops, node.op))
        return NoMatch{};
    std::vector<NodeId> nodes;
    bool readsWide = false;
    for (const ValueId input : node.inputs) {
        if (!isWide(graph, input))
            continue;
        if (!fitsInt32(graph, input))
            return NoMatch{};
        readsWide = true;
        if (graph.producer(input) != noNode)
            nodes.push_back(graph.producer(input));
    }
    nodes.push_back(id);
    const bool findsPositions = node.op.starts_with("ARG_") || node.kind == Kind::ShapeOf;
    if (!(readsWide || (findsPositions && isWide(graph, graph.output(id)))) ||
        std::ranges::none_of(nodes, [&](NodeId each) { return refusalFor(settings, graph, each).has_value(); }))
        return NoMatch{};
    return Match{nodes, node.op + " in int32", [id](Rewriter& edit) { narrow(edit, id); }};
}

} // namespace

Rule narrowIndices()
{
    Rule rule =
        lowering("narrow-indices", "Narrow indices to int32",
                 "Indices, sizes and paddings in int64 become int32, where they fit.", Fidelity::Exact, "", nullptr);
    rule.matchWith = matchNarrowIndices;
    return rule;
}

} // namespace graft::rules
