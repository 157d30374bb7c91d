#include "core/edits/interface.h"

#include "core/graph/lists.h"
#include "core/graph/validate.h"

#include <fmt/ranges.h>
#include <map>
#include <ranges>

namespace graft::edits {
namespace {

std::string numberOf(const TensorRef& tensor)
{
    return tensor.graph == 0 ? fmt::format("#{}", indexOf(tensor.value))
                             : fmt::format("#{}.{}", tensor.graph, indexOf(tensor.value));
}

std::vector<ValueId> tensorsNamed(const Model& model, std::size_t index, std::string_view name)
{
    const Graph& graph = model.graph(index);
    // TensorFlow's own tools add the number of the first result.
    if (graph.dialect().traits().namesResultsByNode && name.ends_with(":0"))
        name.remove_suffix(2);
    std::vector<ValueId> found = graph.values();
    std::erase_if(found, [&](ValueId id) {
        return graph.value(id).name != name && (!name.starts_with('#') || name != numberOf({index, id}));
    });
    return found;
}

std::optional<TensorRef> tensorIn(const Model& model, std::size_t index, std::string_view name)
{
    const std::vector<ValueId> found = tensorsNamed(model, index, name);
    if (found.size() > 1)
        fail("{} tensors are named '{}'. Use a number instead, such as '{}' or '{}'", found.size(), name,
             numberOf({index, found[0]}), numberOf({index, found[1]}));
    return found.empty() ? std::nullopt : std::optional(TensorRef{index, found.front()});
}

std::optional<TensorRef> portIn(const Signature& signature, std::string_view key)
{
    for (const auto* ports : {&signature.inputs, &signature.outputs}) {
        if (const auto port = std::ranges::find(*ports, key, &Signature::Port::key); port != ports->end())
            return TensorRef{signature.graph, port->value};
    }
    return std::nullopt;
}

/// The one tensor that the signatures have under a name, if any has.
std::optional<TensorRef> agreedTensor(const Model& model, std::string_view name,
                                      const std::function<std::optional<TensorRef>(const Signature&)>& find)
{
    std::map<std::pair<std::size_t, ValueId>, std::string> owners;
    for (const Signature& signature : model.signatures) {
        if (const auto tensor = find(signature))
            owners.emplace(std::pair(tensor->graph, tensor->value), signature.key);
    }
    if (owners.size() > 1)
        fail("'{}' is ambiguous: the signatures '{}' each have one. Name it as '{}:{}'", name,
             fmt::join(owners | std::views::values, "', '"), owners.begin()->second, name);
    return owners.empty() ? std::nullopt
                          : std::optional(TensorRef{owners.begin()->first.first, owners.begin()->first.second});
}

std::vector<Signature::Port> portsFor(const Graph& graph, const std::vector<ValueId>& ioTensors,
                                      const std::vector<Signature::Port>& old, const std::vector<ValueId>& oldEnds)
{
    std::vector<Signature::Port> ports;
    for (const ValueId id : ioTensors) {
        const std::size_t count = ports.size();
        std::ranges::copy_if(old, std::back_inserter(ports),
                             [&](const Signature::Port& port) { return port.value == id; });
        if (ports.size() > count || contains(oldEnds, id))
            continue;
        std::string key = labelOf(graph, id);
        while (std::ranges::count(old, key, &Signature::Port::key) +
                   std::ranges::count(ports, key, &Signature::Port::key) >
               0)
            key += "_";
        ports.push_back({std::move(key), id});
    }
    return ports;
}

} // namespace

std::optional<TensorRef> findTensor(const Model& model, std::string_view name)
{
    auto found =
        agreedTensor(model, name, [&](const Signature& signature) { return tensorIn(model, signature.graph, name); });
    found = found ? tensorIn(model, 0, name).value_or(*found) : found;
    for (std::size_t index = 0; !found && index < model.graphs.size(); ++index)
        found = tensorIn(model, index, name);
    for (const Signature& signature : model.signatures) {
        if (!found && name.starts_with(signature.key + ':')) {
            const std::string_view rest = name.substr(signature.key.size() + 1);
            found = portIn(signature, rest);
            found = found ? found : tensorIn(model, signature.graph, rest);
        }
    }
    return found;
}

TensorRef tensorNamed(const Model& model, std::string_view name)
{
    auto found = findTensor(model, name);
    found =
        found ? found : agreedTensor(model, name, [&](const Signature& signature) { return portIn(signature, name); });
    if (!found)
        fail("no tensor is named '{}'", name);
    return *found;
}

std::string referenceTo(const Model& model, const TensorRef& tensor)
{
    const std::string& name = model.graph(tensor.graph).value(tensor.value).name;
    std::size_t count = 0;
    for (std::size_t index = 0; index < model.graphs.size(); ++index)
        count += tensorsNamed(model, index, name).size();
    // A recipe holds Unicode, which not every name is.
    const bool isPlain = !name.empty() && std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
    if (isPlain && count == 1)
        return name;
    const auto signature = std::ranges::find(model.signatures, tensor.graph, &Signature::graph);
    if (isPlain && signature != model.signatures.end() && tensorsNamed(model, tensor.graph, name).size() == 1 &&
        !portIn(*signature, name))
        return signature->key + ':' + name;
    const bool isOnlyInMain = tensor.graph == 0 && model.signatures.empty() && tensorsNamed(model, 0, name).size() == 1;
    return isPlain && isOnlyInMain ? name : numberOf(tensor);
}

Value reshapedValue(Value value, Shape shape)
{
    value.type = {value.type.dtype, std::move(shape)};
    value.nominalShape.clear();
    value.shapeIsGuess = false;
    value.native = nullptr;
    return value;
}

void requireOwnInterface(const Model& model, std::size_t graph)
{
    if (const auto defect = findDefect(model.graph(graph)))
        fail("{}", *defect);
    if (isCalled(model, graph))
        fail("another op runs subgraph {}, and needs its inputs and outputs as they are", graph);
}

std::unordered_set<NodeId> nodesNeededFor(const Graph& graph, const std::vector<ValueId>& outputs,
                                          const std::vector<ValueId>& given)
{
    std::unordered_set<ValueId> seen(given.begin(), given.end());
    std::unordered_set<NodeId> needed;
    std::vector<ValueId> pending = outputs;
    const auto need = [&](NodeId id) {
        if (id != noNode && needed.insert(id).second)
            graph.node(id).forEachAwaited([&](ValueId input) { pending.push_back(input); });
    };
    bool hasState = false;
    while (!pending.empty()) {
        const ValueId id = pending.back();
        pending.pop_back();
        if (!seen.insert(id).second)
            continue;
        need(graph.producer(id));
        append(pending, graph.value(id).controls);
        if (graph.type(id).dtype != DType::Resource)
            continue;
        // A variable that is read is also set up and written, by ops that have no results.
        for (const NodeId other : std::exchange(hasState, true) ? graph.readers(id) : graph.order()) {
            const Node& node = graph.node(other);
            if (node.outputs.empty() && (node.inputs.empty() || node.inputs.front() == id))
                need(other);
        }
    }
    return needed;
}

Model adapterOf(const Model& model, std::size_t graph, Edit edit, const std::vector<ValueId>& outputs)
{
    const auto needed = nodesNeededFor(edit.graph(), outputs, {});
    edit.setInterface(edit.graph().inputs(), outputs);
    for (const NodeId id : std::vector(edit.graph().order())) {
        if (edit.graph().has(id) && !needed.contains(id))
            edit.remove(id);
    }
    return Model{model.graphs, {}, {}, model.native}.withGraph(graph, std::move(edit).commit());
}

Model adapterOf(const Model& model, std::size_t graph, const Edit& wrapped)
{
    std::vector<ValueId> ioTensors = wrapped.graph().inputs();
    append(ioTensors, wrapped.graph().outputs());
    return adapterOf(model, graph, wrapped, ioTensors);
}

ValueId splitOffIoTensor(Edit& edit, ValueId ioTensor, std::string_view suffix)
{
    const Graph& graph = edit.graph();
    const bool isInput = contains(graph.inputs(), ioTensor);
    const NodeId producer = graph.producer(ioTensor);
    if (isInput == contains(graph.outputs(), ioTensor) || (!isInput && producer == noNode))
        fail("'{}' must be either an input or a computed output", labelOf(graph, ioTensor));
    Value copy = graph.value(ioTensor);
    copy.name = fmt::format("{}/{}", labelOf(graph, ioTensor), suffix);
    copy.native = nullptr;
    const ValueId inner = edit.addNamed(std::move(copy));
    edit.replaceReads(ioTensor, inner);
    edit.placeAt(isInput ? noNode : producer);
    if (!isInput) {
        Node node = graph.node(producer);
        std::ranges::replace(node.outputs, ioTensor, inner);
        edit.replace(producer, std::move(node));
    }
    return inner;
}

void moveSignature(Edit& edit, Signature& signature, const std::vector<ValueId>& inputs,
                   const std::vector<ValueId>& outputs)
{
    const Graph& graph = edit.graph();
    for (const auto& [ports, ioTensors, oldEnds] : {std::tuple(&signature.inputs, &inputs, &graph.inputs()),
                                                    std::tuple(&signature.outputs, &outputs, &graph.outputs())}) {
        for (const Signature::Port& port : *ports)
            edit.unpin(port.value);
        *ports = portsFor(graph, *ioTensors, *ports, *oldEnds);
        for (const Signature::Port& port : *ports)
            edit.pin(port.value);
    }
}

} // namespace graft::edits
