#include "core/graph/edit.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/order.h"
#include "core/graph/validate.h"

#include <fmt/format.h>
#include <ranges>

namespace graft {
namespace {

/// The table is as long as the largest id, which a small region cannot afford, so it is made when it is first needed.
/// Until then, every new node has the place after the old ones.
void fillPlaces(std::vector<std::size_t>& places, const Graph& graph, std::size_t placeOfNew)
{
    if (!places.empty())
        return;
    places = positionsOf(graph);
    for (std::size_t& place : places)
        place = std::min(place, placeOfNew);
}

/// An op that may have effects stays, unless its result would then become an output of the file.
bool mayGoUnread(const Graph& graph, const Node& node)
{
    return node.kind != Kind::Opaque ||
           (graph.dialect().traits().impliesOutputs && graph.type(node.outputs.front()).dtype != DType::Control);
}

} // namespace

Edit::Edit(Graph base) : m_graph(std::move(base)), m_nextPlace(m_graph.order().size()) {}

ValueId Edit::addValue(Value value)
{
    const auto id = idAt<ValueId>(m_graph.valueLimit());
    adopt(id, std::make_shared<const Value>(std::move(value)));
    m_maybeUnused.push_back(id);
    return id;
}

NodeId Edit::addNode(Node node)
{
    const auto id = idAt<NodeId>(m_graph.nodeLimit());
    adopt(id, std::make_shared<const Node>(std::move(node)));
    return id;
}

void Edit::adopt(ValueId id, std::shared_ptr<const Value> value)
{
    for (const auto* held : {&value->companions, &value->controls}) {
        for (const ValueId other : *held)
            pin(other);
    }
    slot(id).value = std::move(value);
}

void Edit::adopt(NodeId id, std::shared_ptr<const Node> node)
{
    if (!m_places.empty()) {
        m_places.resize(std::max(m_places.size(), indexOf(id) + 1));
        m_places[indexOf(id)] = m_nextPlace;
    }
    m_graph.m_order.push_back(id);
    for (const ValueId intermediate : node->intermediates)
        pin(intermediate);
    link(id, std::move(node));
}

void Edit::continueIds(const Graph& other)
{
    if (other.valueLimit() > m_graph.valueLimit())
        slot(idAt<ValueId>(other.valueLimit() - 1));
    if (other.nodeLimit() > m_graph.nodeLimit())
        m_graph.m_nodes.write(other.nodeLimit() - 1);
}

void Edit::unpin(ValueId id)
{
    if (id == noValue)
        return;
    --slot(id).pins;
    m_maybeUnused.push_back(id);
}

void Edit::pin(ValueId id)
{
    if (id != noValue)
        ++slot(id).pins;
}

void Edit::setInterface(std::vector<ValueId> inputs, std::vector<ValueId> outputs)
{
    for (auto [ends, next] : {std::pair(&m_graph.m_inputs, &inputs), std::pair(&m_graph.m_outputs, &outputs)}) {
        for (const ValueId id : *ends)
            unpin(id);
        *ends = std::move(*next);
        for (const ValueId id : *ends)
            pin(id);
    }
}

Graph Edit::assembled() &&
{
    return std::move(m_graph);
}

ValueId Edit::addLike(ValueId model, Shape shape, std::string_view suffix)
{
    const Value& source = m_graph.value(model);
    // Where the shape stays, so does the file's guess at its dynamic sizes.
    Shape nominal = shape == source.type.shape ? source.nominalShape : Shape{};
    const bool ranked = source.type.ranked || !shape.empty();
    return addNamed({.name = fmt::format("{}/{}", labelOf(m_graph, model), suffix),
                     .type = {source.type.dtype, std::move(shape), ranked},
                     .nominalShape = std::move(nominal),
                     .quantization = source.quantization});
}

ValueId Edit::addNamed(Value value)
{
    if (m_names.empty()) {
        for (const ValueId id : m_graph.values())
            m_names.insert(m_graph.value(id).name);
    }
    // A name that is derived again and again would grow without end.
    constexpr std::size_t longest = 200;
    if (value.name.size() > longest)
        value.name.erase(0, value.name.find_first_of("/;", value.name.size() - longest) + 1);
    while (!m_names.insert(value.name).second)
        value.name += fmt::format("_{}", m_graph.valueLimit());
    return addValue(std::move(value));
}

ValueId Edit::add(const Op& op, Shape shape, std::string_view suffix)
{
    const ValueId result = addLike(op.operands.front(), std::move(shape), suffix);
    redefine(result, op);
    return result;
}

NodeId Edit::redefine(ValueId id, const Op& op)
{
    Node node = m_graph.dialect().lower(*this, op, {id});
    releaseProducer(id);
    return addNode(std::move(node));
}

void Edit::modify(NodeId id, const Op& op, const std::vector<ValueId>& outputs)
{
    replace(id, m_graph.dialect().lower(*this, op, outputs));
}

void Edit::replace(NodeId id, Node node)
{
    for (const ValueId intermediate : m_graph.node(id).intermediates)
        unpin(intermediate);
    for (const ValueId intermediate : node.intermediates)
        pin(intermediate);
    unlink(id);
    for (const ValueId output : node.outputs)
        releaseProducer(output);
    link(id, std::make_shared<const Node>(std::move(node)));
}

void Edit::replace(ValueId id, Value value)
{
    releaseHeld(m_graph.value(id));
    if (!m_names.empty())
        m_names.insert(value.name);
    adopt(id, std::make_shared<const Value>(std::move(value)));
}

void Edit::releaseHeld(const Value& value)
{
    for (const auto* held : {&value.companions, &value.controls}) {
        for (const ValueId other : *held)
            unpin(other);
    }
}

void Edit::modify(NodeId id, const Op& op)
{
    // A copy, since the node is about to go.
    modify(id, op, std::vector(m_graph.node(id).outputs));
}

void Edit::setConstant(ValueId id, Buffer data)
{
    releaseProducer(id);
    Value constant = m_graph.value(id);
    constant.data = std::move(data);
    constant.type.ranked = true;
    slot(id).value = std::make_shared<const Value>(std::move(constant));
    append(m_touched, m_graph.readers(id));
}

bool Edit::canMerge(const Graph& graph, ValueId redundant, ValueId original)
{
    if (!graph.isPinned(redundant))
        return true;
    const NodeId producer = graph.producer(original);
    if (graph.isPinned(original) || !graph.has(producer))
        return false;
    // The producer would have to take the name, and with it rename its other results or its state.
    const Node& node = graph.node(producer);
    return !graph.dialect().traits().namesResultsByNode || (node.outputs.size() == 1 && node.kind != Kind::Opaque);
}

void Edit::merge(ValueId redundant, ValueId original)
{
    if (!m_graph.isPinned(redundant)) {
        replaceReads(redundant, original);
        return;
    }
    releaseProducer(redundant);
    const NodeId producer = m_graph.producer(original);
    Node node = m_graph.node(producer);
    std::ranges::replace(node.outputs, original, redundant);
    unlink(producer);
    link(producer, std::make_shared<const Node>(std::move(node)));
    replaceReads(original, redundant);
}

void Edit::remove(NodeId id)
{
    for (const ValueId intermediate : m_graph.node(id).intermediates)
        unpin(intermediate);
    unlink(id);
}

void Edit::placeAt(NodeId anchor)
{
    fillPlaces(m_places, m_graph, m_nextPlace);
    m_nextPlace = anchor == noNode ? 0 : m_places.at(indexOf(anchor));
}

void Edit::setOrder(const std::vector<NodeId>& order)
{
    fillPlaces(m_places, m_graph, m_nextPlace);
    for (std::size_t place = 0; place < order.size(); ++place)
        m_places.at(indexOf(order[place])) = place;
}

std::vector<NodeId> Edit::sweep()
{
    while (!m_maybeUnused.empty()) {
        const ValueId id = m_maybeUnused.back();
        m_maybeUnused.pop_back();
        sweepValue(id);
    }
    std::vector<NodeId> touched = std::exchange(m_touched, {});
    sortUnique(touched);
    std::erase_if(touched, [&](NodeId id) { return !m_graph.has(id); });
    return touched;
}

void Edit::sweepAll()
{
    append(m_maybeUnused, m_graph.values());
    sweep();
}

Graph Edit::commit() &&
{
    sweep();
    fillPlaces(m_places, m_graph, m_nextPlace);
    m_graph.m_order = executionOrder(m_graph, m_places);
    m_graph.m_edited = true;
    if (const auto defect = findDefect(m_graph))
        fail("the change would break the graph: {}", *defect);
    return std::move(m_graph);
}

void Edit::link(NodeId id, std::shared_ptr<const Node> node)
{
    node->forEachAwaited([&](ValueId input) { slot(input).readers.push_back(id); });
    for (const ValueId output : node->outputs) {
        if (output != noValue)
            slot(output).producer = id;
    }
    m_graph.m_nodes.write(indexOf(id)) = std::move(node);
    m_touched.push_back(id);
}

void Edit::unlink(NodeId id)
{
    const auto node = std::exchange(m_graph.m_nodes.write(indexOf(id)), nullptr);
    m_unlinked.push_back(id);
    node->forEachAwaited([&](ValueId input) {
        auto& readers = slot(input).readers;
        readers.erase(std::find(readers.rbegin(), readers.rend(), id).base() - 1);
        m_maybeUnused.push_back(input);
    });
    for (const ValueId output : node->outputs) {
        if (output == noValue)
            continue;
        slot(output).producer = noNode;
        m_maybeUnused.push_back(output);
    }
}

void Edit::releaseProducer(ValueId id)
{
    const NodeId producer = m_graph.producer(id);
    if (producer == noNode)
        return;
    Node node = m_graph.node(producer);
    unlink(producer);
    if (node.outputs.size() == 1)
        return;
    // Its other results may still be in use, so this one goes to a tensor that nothing reads.
    std::ranges::replace(node.outputs, id, addLike(id, "unused"));
    link(producer, std::make_shared<const Node>(std::move(node)));
}

void Edit::replaceReads(ValueId from, ValueId to)
{
    // A reader's other inputs are left alone, since it may have thousands.
    const std::vector<NodeId> readers = std::exchange(slot(from).readers, {});
    for (const NodeId reader : readers | std::views::reverse) {
        slot(to).readers.push_back(reader);
        if (!contains(m_graph.node(reader).inputs, from) && !contains(m_graph.node(reader).controls, from))
            continue;
        Node node = m_graph.node(reader);
        std::ranges::replace(node.inputs, from, to);
        std::ranges::replace(node.controls, from, to);
        m_graph.m_nodes.write(indexOf(reader)) = std::make_shared<const Node>(std::move(node));
        m_touched.push_back(reader);
    }
    m_maybeUnused.push_back(to);
    m_maybeUnused.push_back(from);
}

void Edit::sweepValue(ValueId id)
{
    if (!m_graph.has(id))
        return;
    const NodeId producer = m_graph.producer(id);
    if (m_graph.isUsed(id)) {
        // Losing a reader may be what a rule on the producer or on the last reader was waiting for.
        m_touched.push_back(producer);
        m_touched.push_back(m_graph.readers(id).size() == 1 ? m_graph.readers(id).front() : noNode);
    } else if (producer == noNode) {
        releaseHeld(*std::exchange(slot(id).value, nullptr));
    } else if (const Node& node = m_graph.node(producer);
               mayGoUnread(m_graph, node) &&
               std::ranges::none_of(node.outputs, [&](ValueId output) { return m_graph.isUsed(output); })) {
        unlink(producer);
    }
}

Graph withoutOverwrites(Graph graph)
{
    const Dialect& dialect = graph.dialect();
    for (auto found = dialect.overwrites(graph); !found.empty(); found = dialect.overwrites(graph)) {
        Edit edit(std::move(graph));
        for (const Overwrite& overwrite : found)
            dialect.preventOverwrite(edit, overwrite);
        graph = std::move(edit).commit();
    }
    return graph;
}

} // namespace graft
