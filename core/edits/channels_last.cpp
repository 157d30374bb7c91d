#include "core/edits/channels_last.h"

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/rewrite/catalog.h"

namespace graft::edits {

Rewrite channelsLast(const Model& model, const TensorRef& end)
{
    static const Rule change{.name = "channels-last", .fidelity = Fidelity::Interface};
    requireOwnInterface(model, end.graph);
    Edit edit(model.graph(end.graph));
    const Graph& graph = edit.graph();
    Value value = graph.value(end.value);
    value.type = value.declaredType();
    if (value.type.rank() < 3 ||
        !graph.dialect().hasKernel(Kind::Transpose,
                                   value.type.dtype == DType::Float16 ? DType::Float32 : value.type.dtype))
        fail("'{}' is {}, which has no channels to move", labelOf(graph, end.value), typeText(value.type));
    Ints order = identityPermutation(value.type.rank());
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());

    const ValueId inner = splitOffEnd(edit, end.value, "channels_first");
    Value moved = reshapedValue(value, permuted(value.type.shape, order));
    moved.nominalShape = permuted(value.concreteShape(), order);
    moved.quantization = permuted(value.quantization, order);
    edit.replace(end.value, std::move(moved));
    const NodeId added = contains(graph.inputs(), end.value)
                             ? edit.redefine(inner, {Kind::Transpose, {end.value}, {.axes = inverse(order)}})
                             : edit.redefine(end.value, {Kind::Transpose, {inner}, {.axes = order}});
    Model adapter = adapterOf(model, end.graph, edit);
    Model after = model.withGraph(end.graph, std::move(edit).commit());
    for (const FoundMatch& found : findMatches(after, {&ruleNamed("sink-transposes")}).matches) {
        if (found.site.graph == end.graph && contains(found.match.nodes, added) && !found.feedsRounding) {
            after = applyMatch(after, found).result;
            break;
        }
    }
    return replacing(change, {model, std::move(after), end.graph, std::move(adapter)});
}

} // namespace graft::edits
