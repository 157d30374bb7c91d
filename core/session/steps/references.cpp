#include "core/session/steps/references.h"

#include "core/graph/lists.h"
#include "core/graph/names.h"

#include <QHash>
#include <QRegularExpression>
#include <QSet>

namespace graft {
namespace {

Shape resultShapeOf(const Graph& graph, NodeId id)
{
    const std::vector<ValueId>& results = graph.node(id).outputs;
    return !results.empty() && graph.has(results.front()) ? graph.shape(results.front()) : Shape{};
}

std::size_t subgraphIn(const Model& model, const Fields& fields)
{
    const auto index = static_cast<std::size_t>(fields.integer("subgraph", 0));
    if (index >= model.graphs.size())
        fail("the model has no subgraph {}", fields.integer("subgraph"));
    return index;
}

std::vector<NodeId> nodesNamed(const Graph& graph, const Fields& fields)
{
    const std::string op = fields.text("op");
    // A name that is not UTF-8 is mangled in JSON, so both are compared in that form.
    const QString name = jsonText(fields.text("at"));
    std::vector<NodeId> named = graph.order();
    std::erase_if(
        named, [&](NodeId id) { return !isSameName(op, graph.node(id).op) || jsonText(labelOf(graph, id)) != name; });
    return named;
}

} // namespace

QJsonObject jsonNode(const Model& model, const edits::NodeRef& op)
{
    const Graph& graph = model.graph(op.graph);
    QJsonObject json{{"op", jsonText(graph.node(op.node).op)},
                     {"at", jsonText(labelOf(graph, op.node))},
                     {"number", static_cast<qint64>(op.node)}};
    if (const Shape shape = resultShapeOf(graph, op.node); !shape.empty())
        json["shape"] = jsonInts(shape);
    if (op.graph != 0)
        json["subgraph"] = static_cast<qint64>(op.graph);
    return json;
}

QJsonArray jsonNodes(const Graph& graph, const std::vector<NodeId>& ops)
{
    QHash<QString, int> bearers;
    for (const NodeId id : graph.order())
        ++bearers[jsonText(labelOf(graph, id))];
    QJsonArray list;
    for (const NodeId id : ops) {
        const QString name = jsonText(labelOf(graph, id));
        list.append(bearers[name] == 1 ? QJsonValue(name) : QJsonValue(static_cast<qint64>(id)));
    }
    return list;
}

std::pair<std::size_t, std::vector<NodeId>> nodesWithin(const Model& model, const Fields& fields)
{
    const std::size_t index = subgraphIn(model, fields);
    const Graph& graph = model.graph(index);
    QSet<QString> names;
    QSet<qint64> numbers;
    for (const auto op : fields.json["within"].toArray())
        op.isString() ? void(names.insert(op.toString())) : void(numbers.insert(op.toInteger(-1)));
    std::vector<NodeId> ops = graph.order();
    std::erase_if(ops, [&](NodeId id) {
        return !numbers.contains(static_cast<qint64>(id)) && !names.contains(jsonText(labelOf(graph, id)));
    });
    if (ops.empty())
        fail("the model has none of the ops that \"within\" lists");
    return {index, ops};
}

edits::NodeRef nodeIn(const Model& model, const Fields& fields, Renamed renamed)
{
    const std::size_t index = subgraphIn(model, fields);
    const Graph& graph = model.graph(index);
    const std::vector<NodeId> named = nodesNamed(graph, fields);
    if (named.size() == 1)
        return {index, named.front()};
    const auto numbered = idAt<NodeId>(static_cast<std::size_t>(fields.integer("number", -1)));
    // Another model may well have the same op under that number.
    if (!graph.has(numbered) || !isSameName(fields.text("op"), graph.node(numbered).op) ||
        (fields.json.contains("shape") && fields.ints("shape") != resultShapeOf(graph, numbered)) ||
        (renamed == Renamed::IsRefused && !contains(named, numbered)))
        fail("the model has {} {} at '{}'", named.empty() ? "no" : "more than one", fields.text("op"),
             fields.text("at"));
    return {index, numbered};
}

std::string foundByPosition(const Command& command, const Model& model)
{
    const Fields fields{command.arguments};
    if (fields.json.contains("at")) {
        const bool isNamed = !fields.text("at").starts_with('#') &&
                             nodesNamed(model.graph(subgraphIn(model, fields)), fields).size() == 1;
        return isNamed ? "" : fmt::format("the {} at '{}'", fields.text("op"), fields.text("at"));
    }
    QStringList tensors{fields.json["tensor"].toString()};
    for (const char* name : {"inputs", "outputs", "skip_nodes"})
        tensors += fields.json[name].toVariant().toStringList();
    for (const char* name : {"shapes", "names"})
        tensors += fields.json[name].toObject().keys();
    const QStringList numbers = tensors.filter(QRegularExpression(R"(^#[\d.]+$)"));
    return numbers.isEmpty() ? "" : fmt::format("the tensor '{}'", numbers.front().toStdString());
}

} // namespace graft
