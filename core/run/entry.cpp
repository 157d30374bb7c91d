#include "core/run/entry.h"

namespace graft {

std::vector<Signature::Port> portsOf(const Graph& graph, const std::vector<ValueId>& ids)
{
    std::vector<Signature::Port> ports;
    ports.reserve(ids.size());
    for (const ValueId id : ids)
        ports.push_back({graph.value(id).name, id});
    return ports;
}

std::vector<ValueId> valuesOf(const std::vector<Signature::Port>& ports)
{
    std::vector<ValueId> ids(ports.size());
    std::ranges::transform(ports, ids.begin(), &Signature::Port::value);
    return ids;
}

Entry entryOf(const Model& model, std::size_t graph)
{
    const Graph& own = model.graph(graph);
    return {{}, graph, portsOf(own, own.inputs()), portsOf(own, own.outputs())};
}

std::vector<Entry> entriesOf(const Model& model)
{
    std::vector<Entry> entries;
    bool coversMain = false;
    for (const Signature& signature : model.signatures) {
        const Graph& graph = model.graph(signature.graph);
        if (signature.inputs.size() != graph.inputs().size() || signature.outputs.empty())
            continue;
        entries.push_back({signature.key, signature.graph, signature.inputs, signature.outputs});
        coversMain = coversMain || (signature.graph == 0 && signature.outputs.size() >= graph.outputs().size());
    }
    if (!coversMain)
        entries.insert(entries.begin(), entryOf(model));
    return entries;
}

} // namespace graft
