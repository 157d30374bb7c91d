#include "core/edits/edits.h"

#include <map>

namespace graft::edits {
namespace {

/// Whether any signature had the name or the key.
bool renameKey(const Model& before, Model& after, const Renaming& renaming)
{
    bool found = false;
    const auto rename = [&](const std::string& was, std::string& is) {
        found = found || was == renaming.from;
        is = was == renaming.from ? renaming.to : is;
    };
    for (std::size_t index = 0; index < before.signatures.size(); ++index) {
        const Signature& was = before.signatures[index];
        Signature& is = after.signatures[index];
        rename(was.key, is.key);
        for (const auto ports : {&Signature::inputs, &Signature::outputs}) {
            for (std::size_t slot = 0; slot < (was.*ports).size(); ++slot)
                rename((was.*ports)[slot].key, (is.*ports)[slot].key);
        }
    }
    return found;
}

void requireUniqueKey(const Model& model, const std::string& key)
{
    if (std::ranges::count(model.signatures, key, &Signature::key) > 1)
        fail("another signature is named '{}'", key);
    for (const Signature& signature : model.signatures) {
        for (const auto* ports : {&signature.inputs, &signature.outputs}) {
            if (std::ranges::count(*ports, key, &Signature::Port::key) > 1)
                fail("the signature '{}' has the key '{}' already", signature.key, key);
        }
    }
}

void requireFirstResult(const Graph& graph, ValueId id)
{
    if (graph.producer(id) != noNode && graph.output(graph.producer(id)) != id)
        fail("'{}' is named after its op, so rename the op's first result", labelOf(graph, id));
}

} // namespace

Rewrite renamed(const Model& model, const std::vector<Renaming>& renamings, bool keysOnly)
{
    Model after = model;
    std::map<std::size_t, Edit> edits;
    std::vector<std::pair<std::size_t, std::string>> tensorNames;
    std::vector<std::string> keys;
    for (const Renaming& renaming : renamings) {
        if (renaming.to.empty())
            fail("the new name of '{}' is empty", renaming.from);
        const auto tensor = keysOnly ? std::nullopt : findTensor(model, renaming.from);
        if (!tensor && !renameKey(model, after, renaming))
            fail("nothing is named '{}'", renaming.from);
        if (!tensor) {
            keys.push_back(renaming.to);
            continue;
        }
        const Graph& graph = model.graph(tensor->graph);
        if (graph.dialect().traits().namesResultsByNode)
            requireFirstResult(graph, tensor->value);
        graph.dialect().requireLegalName(renaming.to);
        Value value = graph.value(tensor->value);
        value.name = renaming.to;
        edits.try_emplace(tensor->graph, graph).first->second.replace(tensor->value, std::move(value));
        tensorNames.emplace_back(tensor->graph, renaming.to);
    }
    // No op moves, so metadata that counts on their positions still holds.
    for (auto& [index, edit] : edits)
        after = after.withGraph(index, std::move(edit).assembled());
    for (const auto& [index, name] : tensorNames) {
        const Graph& graph = after.graph(index);
        if (std::ranges::count(graph.values(), name, [&](ValueId id) { return graph.value(id).name; }) > 1)
            fail("another tensor is named '{}'", name);
    }
    for (const std::string& key : keys)
        requireUniqueKey(after, key);
    requireOwnInterface(model, 0);
    return replacing("rename", Fidelity::Interface,
                     {model, std::move(after), 0, {adapterOf(model, 0, Edit(model.graph(0)))}});
}

} // namespace graft::edits
