#include "core/edits/edits.h"

#include "core/graph/lists.h"
#include "core/graph/names.h"

#include <fmt/format.h>

namespace graft::edits {
namespace {

using Marks = std::vector<bool>;

/// Marks the tensors that are computed from any of `sources`, stopping at `barriers`.
Marks downstreamOf(const Graph& graph, std::vector<ValueId> sources, const std::vector<ValueId>& barriers)
{
    Marks marks(graph.valueLimit());
    while (!sources.empty()) {
        const ValueId id = sources.back();
        sources.pop_back();
        if (id == noValue || marks[indexOf(id)] || contains(barriers, id))
            continue;
        marks[indexOf(id)] = true;
        for (const NodeId reader : graph.readers(id)) {
            if (contains(graph.node(reader).inputs, id))
                append(sources, graph.node(reader).outputs);
        }
    }
    return marks;
}

/// A control edge from the part that is cut off only ordered that part.
void dropControlsFrom(Edit& edit, const Marks& cutOff)
{
    const Graph& graph = edit.graph();
    const auto isCutOff = [&](ValueId id) { return cutOff[indexOf(id)]; };
    for (const NodeId id : graph.order()) {
        if (Node node = graph.node(id); std::erase_if(node.controls, isCutOff) > 0)
            edit.replace(id, std::move(node));
    }
    for (const ValueId id : graph.values()) {
        if (Value value = graph.value(id); std::erase_if(value.controls, isCutOff) > 0)
            edit.replace(id, std::move(value));
    }
}

/// Names the tensors by which the part that is cut off still reaches the rest.
void requireNoSkipEdge(const Graph& graph, const std::unordered_set<NodeId>& needed, const std::vector<ValueId>& inputs,
                       std::vector<ValueId> crossing, const Marks& cutOff)
{
    const Marks kept = downstreamOf(graph, inputs, {});
    const auto isKept = [&](ValueId id) { return id != noValue && kept[indexOf(id)]; };
    for (const NodeId id : graph.order()) {
        if (needed.contains(id) && std::ranges::any_of(graph.node(id).inputs, isKept))
            append(crossing, graph.node(id).inputs);
    }
    std::erase_if(crossing, [&](ValueId id) { return id == noValue || !cutOff[indexOf(id)] || isKept(id); });
    sortUnique(crossing);
    std::vector<std::string> names(crossing.size());
    std::ranges::transform(crossing, names.begin(), [&](ValueId id) { return labelOf(graph, id); });
    if (!names.empty())
        fail("the outputs also need '{}'. Add {} to the inputs", fmt::join(names, "' and '"),
             names.size() == 1 ? "it" : "them");
}

void makeInput(Edit& edit, ValueId id)
{
    edit.releaseProducer(id);
    Value value = edit.graph().value(id);
    if (value.storage != Storage::Plain)
        fail("'{}' is state or packed weights, and cannot be an input", labelOf(edit.graph(), id));
    if (!value.data && !value.shapeIsGuess)
        return;
    edit.replace(id, {.name = value.name, .type = value.declaredType(), .quantization = value.quantization});
}

/// Other ops refer to subgraphs by position, so one that is no longer run stays, empty.
void emptyAbandonedGraphs(const Model& before, Model& after)
{
    for (bool changed = true; std::exchange(changed, false);) {
        for (std::size_t index = 1; index < after.graphs.size(); ++index) {
            const Graph& graph = after.graph(index);
            if (graph.valueLimit() == 0 || !isCalled(before, index) || isCalled(after, index) ||
                std::ranges::count(after.signatures, index, &Signature::graph) > 0)
                continue;
            after = after.withGraph(index, Graph(graph.dialect(), graph.name()));
            changed = true;
        }
    }
}

void requireDistinct(const Graph& graph, std::vector<ValueId> ioTensors)
{
    std::ranges::sort(ioTensors);
    if (const auto twice = std::ranges::adjacent_find(ioTensors); twice != ioTensors.end())
        fail("'{}' is listed twice", labelOf(graph, *twice));
    for (const ValueId id : ioTensors) {
        if (graph.type(id).dtype == DType::Control)
            fail("'{}' has no result", labelOf(graph, id));
    }
}

/// The command line splits its lists at commas, which names from JAX also hold.
std::vector<std::string> rejoinedNames(const Model& model, const std::vector<std::string>& pieces)
{
    std::vector<std::string> names;
    for (std::size_t first = 0; first < pieces.size();) {
        std::string joined = pieces[first];
        std::size_t ioTensor = first + 1;
        for (; ioTensor < pieces.size() && !findTensor(model, joined); ++ioTensor)
            joined += "," + pieces[ioTensor];
        const bool isKnown = findTensor(model, joined).has_value();
        names.emplace_back(isKnown ? joined : trimmed(pieces[first]));
        first = isKnown ? ioTensor : first + 1;
    }
    return names;
}

} // namespace

Rewrite cut(const Model& model, std::size_t graph, std::vector<ValueId> inputs, std::vector<ValueId> outputs)
{
    requireOwnInterface(model, graph);
    // Nothing relied on the sizes that the file stores for an inner tensor. An input or output needs true ones.
    const Graph before = model.graph(graph).dialect().withCurrentStoredShapes(model.graph(graph));
    requireDistinct(before, inputs);
    requireDistinct(before, outputs);
    const bool choosesInputs = !inputs.empty();
    inputs = choosesInputs ? inputs : before.inputs();
    outputs = outputs.empty() ? before.outputs() : outputs;

    Edit edit(before);
    const Marks cutOff = downstreamOf(before, before.inputs(), inputs);
    dropControlsFrom(edit, cutOff);
    const auto needed = nodesNeededFor(edit.graph(), outputs, inputs);
    requireNoSkipEdge(before, needed, inputs, outputs, cutOff);
    const bool keepsOutputs = std::ranges::all_of(before.outputs(), [&](ValueId id) { return contains(outputs, id); });
    for (const NodeId id : before.order()) {
        if (!needed.contains(id) && (choosesInputs || !keepsOutputs))
            edit.remove(id);
    }
    for (const ValueId input : inputs)
        makeInput(edit, input);
    if (!choosesInputs && !keepsOutputs)
        std::erase_if(inputs, [&](ValueId id) { return edit.graph().readers(id).empty() && !contains(outputs, id); });

    Model after = model;
    for (Signature& signature : after.signatures) {
        if (signature.graph == graph)
            moveSignature(edit, signature, inputs, outputs);
    }
    edit.setInterface(inputs, outputs);
    edit.sweepAll();
    after = after.withGraph(graph, std::move(edit).commit());
    emptyAbandonedGraphs(model, after);
    after.warnings.clear();
    std::vector<ValueId> ioTensors = inputs;
    append(ioTensors, outputs);
    std::vector adapters{adapterOf(model, graph, Edit(before), ioTensors)};
    // What is cut off may be just what cannot run, such as the decoding of a string.
    Edit rest(before);
    dropControlsFrom(rest, cutOff);
    for (const ValueId input : inputs)
        makeInput(rest, input);
    rest.setInterface(inputs, before.outputs());
    adapters.push_back(adapterOf(model, graph, std::move(rest), ioTensors));
    return replacing("cut", Fidelity::Interface, {model, std::move(after), graph, std::move(adapters)});
}

Rewrite cutAtNames(const Model& model, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs)
{
    std::optional<std::size_t> graph;
    const auto resolve = [&](const std::vector<std::string>& names) {
        std::vector<ValueId> ids;
        for (const std::string& name : rejoinedNames(model, names)) {
            const TensorRef tensor = tensorNamed(model, name);
            if (std::exchange(graph, tensor.graph).value_or(tensor.graph) != tensor.graph)
                fail("'{}' is in another subgraph than the tensors before it", name);
            ids.push_back(tensor.value);
        }
        return ids;
    };
    std::vector<ValueId> first = resolve(inputs);
    std::vector<ValueId> last = resolve(outputs);
    return cut(model, graph.value_or(0), std::move(first), std::move(last));
}

} // namespace graft::edits
