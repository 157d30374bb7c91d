#include "core/graph/lists.h"
#include "core/recipe/command_kinds.h"

namespace graft {
namespace {

const CommandKind& kindOf(const Command& command)
{
    static const auto kinds = [] {
        std::vector<CommandKind> all = ruleCommands();
        append(all, editCommands());
        all.push_back(quantizeCommand());
        return byEachName(all);
    }();
    const auto found = kinds.find(command.kind);
    if (found == kinds.end())
        fail("this version of Graft has no step named '{}'", command.kind);
    return found->second;
}

Shape resultShapeOf(const Graph& graph, NodeId id)
{
    const std::vector<ValueId>& results = graph.node(id).outputs;
    return !results.empty() && graph.has(results.front()) ? graph.shape(results.front()) : Shape{};
}

} // namespace

std::string titleOf(const Command& command)
{
    return kindOf(command).title({command.arguments});
}

Applied run(const Command& command, const Model& model, const Workbench& bench)
{
    return kindOf(command).run({command.arguments}, model, bench);
}

std::string failureText(const Command& command, std::string_view model, std::string_view reason)
{
    // An error about another file is a sentence already.
    if (reason.ends_with('.'))
        return std::string(reason);
    return fmt::format("“{}” is not possible on {}: {}.", titleOf(command), model, reason);
}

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

edits::TensorRef tensorIn(const Model& model, const Fields& fields)
{
    return edits::tensorNamed(model, fields.text("tensor"));
}

edits::NodeRef nodeIn(const Model& model, const Fields& fields)
{
    const auto index = static_cast<std::size_t>(fields.integer("subgraph", 0));
    if (index >= model.graphs.size())
        fail("the model has no subgraph {}", fields.integer("subgraph"));
    const Graph& graph = model.graph(index);
    const std::string op = fields.text("op");
    const std::string name = fields.text("at");
    std::vector<NodeId> named = graph.order();
    std::erase_if(named, [&](NodeId id) { return graph.node(id).op != op || labelOf(graph, id) != name; });
    const auto numbered = idAt<NodeId>(static_cast<std::size_t>(fields.integer("number", -1)));
    // Another model may well have the same op under that number.
    const bool numberFits = graph.has(numbered) && graph.node(numbered).op == op &&
                            (!fields.json.contains("shape") || fields.ints("shape") == resultShapeOf(graph, numbered));
    if (named.size() != 1 && !numberFits)
        fail("the model has no {} at '{}'", op, name);
    return {index, named.size() == 1 ? named.front() : numbered};
}

} // namespace graft
