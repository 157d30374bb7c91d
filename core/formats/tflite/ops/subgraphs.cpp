#include "core/formats/tflite/ops/subgraphs.h"

#include "core/graph/error.h"

#include <map>
#include <set>

namespace graft::tflite {

bool namesSubgraphs(std::string_view option)
{
    return option.ends_with("subgraph_index") || option == "subgraph" || option == "branch_subgraph_indices" ||
           option == "called_computations";
}

std::vector<Call> callsIn(const Node& node)
{
    using enum Call::Role;
    // A branch does not get the input that chooses it.
    static const std::map<std::string_view, Call> known{{"cond_subgraph_index", {0, Condition, "condition", 0}},
                                                        {"body_subgraph_index", {0, LoopBody, "body", 0}},
                                                        {"then_subgraph_index", {0, Branch, "then", 1}},
                                                        {"else_subgraph_index", {0, Branch, "else", 1}},
                                                        {"branch_subgraph_indices", {0, Branch, "branch", 1}},
                                                        {"init_subgraph_index", {0, Once, "initializer"}},
                                                        {"decomposition_subgraph_index", {0, Once, "decomposition", 0}},
                                                        {"subgraph", {0, Once, "body", 0}}};
    const bool isLoop = node.op.ends_with("WHILE");
    std::vector<Call> calls;
    for (const auto& [name, value] : node.attributes.entries()) {
        if (!namesSubgraphs(name))
            continue;
        // The body of a reduction gets single numbers.
        const bool isKnown = known.contains(name) && (isLoop || known.at(name).role != LoopBody);
        const Ints* list = std::get_if<Ints>(&value);
        for (const std::int64_t index : list ? *list : Ints{node.attributes.integer(name)}) {
            Call& call = calls.emplace_back(isKnown ? known.at(name) : Call{0, Once, "body"});
            call.graph = static_cast<std::size_t>(index);
            call.title += list ? fmt::format(" {}", calls.size() - 1) : "";
        }
    }
    return calls;
}

Node withCallsRenumbered(Node node, const Renumbering& renumber)
{
    const auto change = [&](std::int64_t& index) {
        index = static_cast<std::int64_t>(renumber(static_cast<std::size_t>(index)));
    };
    for (const Attributes old = node.attributes; auto [name, value] : old.entries()) {
        if (auto* list = namesSubgraphs(name) ? std::get_if<Ints>(&value) : nullptr)
            std::ranges::for_each(*list, change);
        if (auto* index = namesSubgraphs(name) ? std::get_if<std::int64_t>(&value) : nullptr)
            change(*index);
        node.attributes.set(name, std::move(value));
    }
    return node;
}

std::vector<std::size_t> graphsRunFrom(const Model& model, std::size_t graph)
{
    std::vector indices{graph};
    std::set seen{graph};
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
    for (std::size_t next = 0; next < indices.size(); ++next) {
        const Graph& caller = model.graph(indices[next]);
        for (const NodeId id : caller.order()) {
            for (const Call& call :
                 caller.node(id).kind == Kind::Opaque ? callsIn(caller.node(id)) : std::vector<Call>{}) {
                if (call.graph >= model.graphs.size())
                    fail("an op runs subgraph {}, which the model does not have",
                         static_cast<std::int64_t>(call.graph));
                if (seen.insert(call.graph).second)
                    indices.push_back(call.graph);
            }
        }
    }
    return indices;
}

Model startingAt(const Model& model, std::size_t graph)
{
    Model part;
    std::map<std::size_t, std::size_t> newIndices;
    for (const std::size_t index : graphsRunFrom(model, graph)) {
        newIndices.emplace(index, part.graphs.size());
        part.graphs.push_back(model.graphs[index]);
    }
    for (auto& each : part.graphs)
        each = withCallsRenumbered(each, [&](std::size_t index) { return newIndices.at(index); });
    return part;
}

} // namespace graft::tflite
