// The edits of whole graphs: joining two models, and choosing signatures.

#include "core/edits/surgery.h"

#include "core/graph/lists.h"
#include "core/io/format.h"

#include <fmt/ranges.h>

namespace graft::edits {
namespace {

bool hasValue(const Model& model, const std::function<bool(const Graph&, const Value&)>& isMeant)
{
    return std::ranges::any_of(model.graphs, [&](const auto& graph) {
        return std::ranges::any_of(graph->values(), [&](ValueId id) { return isMeant(*graph, graph->value(id)); });
    });
}

void requireJoinable(const Model& first, const Model& second)
{
    for (const auto& [model, which] : {std::pair(&first, "first"), std::pair(&second, "second")}) {
        if (formatOf(*model).conversion)
            fail("the {} model is {}. Convert it first", which, formatOf(*model).noun);
        if (std::ranges::any_of(model->signatures, [](const Signature& signature) { return signature.graph != 0; }))
            fail("the {} model has signatures for other graphs than its main one. Keep one with --signature first",
                 which);
        requireOwnInterface(*model, 0);
    }
    if (hasValue(second, [](const Graph& graph, const Value& value) {
            return value.storage == Storage::Encoded && !graph.dialect().packingOf(value).isInFile;
        }))
        fail("the second model keeps weights in other files");
    const auto isVariable = [](const Graph& /*graph*/, const Value& value) {
        return value.type.dtype == DType::Resource;
    };
    if (hasValue(first, isVariable) && hasValue(second, isVariable))
        fail("both models have variables, which they would share by their names");
}

/// By the input of the second, the output of the first.
std::map<ValueId, ValueId> feedsOf(const Model& first, const Model& second, const std::vector<Connection>& connections)
{
    const std::vector<ValueId>& outputs = first.graph(0).outputs();
    const std::vector<ValueId>& inputs = second.graph(0).inputs();
    std::map<ValueId, ValueId> feeds;
    for (std::size_t slot = 0; connections.empty() && slot < std::min(outputs.size(), inputs.size()); ++slot)
        feeds[inputs[slot]] = outputs[slot];
    for (const auto& [from, to] : connections) {
        const TensorRef output = tensorNamed(first, from);
        const TensorRef input = tensorNamed(second, to);
        if (output.graph != 0 || input.graph != 0 || !contains(inputs, input.value))
            fail("'{}' must be in the first model's main graph, and '{}' an input of the second", from, to);
        if (!feeds.emplace(input.value, output.value).second)
            fail("'{}' is connected twice", to);
    }
    if (feeds.empty())
        fail("there is no output and input to connect");
    return feeds;
}

/// The tensor in the type and the shape that an input wants. Only axes of size 1 may come or go.
ValueId fittedTo(Edit& edit, ValueId id, const Value& wanted)
{
    const Graph& graph = edit.graph();
    const Value given = graph.value(id);
    const auto admits = [](std::int64_t one, std::int64_t other) { return one == other || std::min(one, other) < 0; };
    if (given.type.ranked && wanted.type.ranked && !std::ranges::equal(given.type.shape, wanted.type.shape, admits)) {
        std::array sizes{given.concreteShape(), wanted.concreteShape()};
        for (Shape& shape : sizes)
            std::erase(shape, 1);
        if (sizes[0] != sizes[1])
            fail("'{}' is {}, and '{}' takes {}", given.name, shapeText(given.type.shape), wanted.name,
                 shapeText(wanted.type.shape));
        id = edit.add({Kind::Reshape, {id}, {.sizes = wanted.concreteShape()}}, wanted.concreteShape(), "reshaped");
    }
    if (sameEncoding(given, wanted))
        return id;
    if (given.quantization.empty() && wanted.quantization.empty())
        return graph.dialect().addOp(edit,
                                     {"CAST", {id}, {{"type", std::string(nameOf(wanted.type.dtype))}}, wanted.name});
    if (!holdsRealNumbers(given) || !holdsRealNumbers(wanted))
        fail("'{}' is {}, and '{}' takes {}, and only one of them has a scale", given.name, nameOf(given.type.dtype),
             wanted.name, nameOf(wanted.type.dtype));
    Value converted = withType(graph.value(id), wanted.type.dtype, wanted.quantization);
    converted.name = wanted.name;
    const ValueId result = edit.addNamed(std::move(converted));
    addConversions(edit, id, result);
    return result;
}

class GraphCopier {
public:
    GraphCopier(Edit& edit, const Graph& source) : m_edit(edit), m_source(source) {}

    void substitute(ValueId id, ValueId copy) { m_copies[id] = copy; }

    std::vector<ValueId> copied(std::vector<ValueId> ids)
    {
        for (ValueId& id : ids) {
            if (!m_copies.contains(id)) {
                Value value = m_source.value(id);
                value.name = labelOf(m_source, id);
                value.companions = copied(value.companions);
                m_copies[id] = m_edit.addNamed(std::move(value));
            }
            id = m_copies.at(id);
        }
        return ids;
    }

    void copyNodes()
    {
        for (const NodeId id : m_source.order()) {
            Node node = m_source.node(id);
            for (auto* list : {&node.inputs, &node.outputs, &node.intermediates})
                *list = copied(*list);
            m_edit.addNode(std::move(node));
        }
    }

private:
    Edit& m_edit;
    const Graph& m_source;
    std::unordered_map<ValueId, ValueId> m_copies{{noValue, noValue}};
};

} // namespace

Rewrite joined(const Model& first, const Model& second, const std::vector<Connection>& connections)
{
    requireJoinable(first, second);
    const auto feeds = feedsOf(first, second, connections);
    const Renumbering renumber = [&](std::size_t index) { return first.graphs.size() - 1 + index; };
    const auto tail = withCallsRenumbered(second.graphs.front(), renumber);
    Edit edit(first.graph(0));
    GraphCopier copier(edit, *tail);
    std::vector<ValueId> inputs = first.graph(0).inputs();
    std::vector<ValueId> outputs = first.graph(0).outputs();
    for (const auto& [input, output] : feeds) {
        copier.substitute(input, fittedTo(edit, output, tail->value(input)));
        std::erase(outputs, output);
    }
    for (const ValueId input : tail->inputs()) {
        if (!feeds.contains(input))
            append(inputs, copier.copied({input}));
    }
    append(outputs, copier.copied(tail->outputs()));
    copier.copyNodes();
    Model after = first;
    for (Signature& signature : after.signatures)
        moveSignature(edit, signature, inputs, outputs);
    edit.setInterface(inputs, outputs);
    after = after.withGraph(0, std::move(edit).commit());
    for (const auto& graph : std::span(second.graphs).subspan(1))
        after.graphs.push_back(withCallsRenumbered(graph, renumber));
    after.warnings.clear();
    Rewrite rewrite = replacing("join", Fidelity::Lossy,
                                {.before = first, .after = std::move(after), .check = Replacement::Check::OnlyRuns});
    const auto attachments = formatOf(second).attachments(second);
    if (std::ranges::any_of(attachments,
                            [](const Attachment& each) { return each.isPackedFile || !each.decoded.empty(); }))
        warn(rewrite.warnings, "lost-metadata",
             "The second model's metadata and packed files were left out. --labels packs labels again.");
    return rewrite;
}

Rewrite withSignatures(const Model& model, const std::vector<std::string>& keys)
{
    Model after = model;
    after.signatures.clear();
    std::vector<std::size_t> kept;
    const auto keep = [&](std::size_t index) {
        if (index >= model.graphs.size())
            fail("an op runs subgraph {}, which the model does not have", index);
        if (!contains(kept, index))
            kept.push_back(index);
        return static_cast<std::size_t>(std::ranges::find(kept, index) - kept.begin());
    };
    std::vector<std::string> known(model.signatures.size());
    std::ranges::transform(model.signatures, known.begin(), &Signature::key);
    for (const std::string& key : keys) {
        const auto found = std::ranges::find(model.signatures, key, &Signature::key);
        if (found == model.signatures.end())
            fail("it has no signature '{}'{}", key,
                 known.empty() ? "" : fmt::format(", but '{}'", fmt::join(known, "', '")));
        if (std::ranges::count(keys, key) > 1)
            fail("the signature '{}' is named twice", key);
        after.signatures.emplace_back(*found).graph = keep(found->graph);
    }
    if (keys.empty())
        fail("a model needs a signature to keep");
    after.graphs.clear();
    while (after.graphs.size() < kept.size())
        after.graphs.push_back(withCallsRenumbered(model.graphs[kept[after.graphs.size()]], keep));
    if (keys == known && std::ranges::is_sorted(kept) && kept.size() == model.graphs.size())
        return {model};
    if (kept.front() != 0)
        after = formatOf(model).withMetadata(after, {.forgetsTensors = true});
    after.warnings.clear();
    return replacing("signatures", Fidelity::Interface,
                     {.before = model, .after = std::move(after), .check = Replacement::Check::BySignature});
}

} // namespace graft::edits
