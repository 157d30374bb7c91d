#include "core/outline/cost_table.h"

#include "core/graph/print.h"

#include <fmt/format.h>

#include <map>
#include <ranges>

namespace graft {
namespace {

void addGroupRows(std::vector<CostRow>& rows, const Outline& outline, std::size_t graph, const GraphCosts& costs)
{
    std::vector<Cost> sums(outline.groups.size());
    for (const OpCost& op : costs.ops) {
        for (const Group* group : outline.groupsAround(outline.placeOf(op.node)))
            sums[outline.indexOf(*group)].add(op.withBodies, costs.runs);
    }
    for (const Group& group : outline.groups | std::views::drop(1)) {
        if (!group.exists())
            continue;
        std::string path;
        for (const Group* outer : outline.groupsAround(group))
            path += (path.empty() ? "" : " › ") + outer->title();
        rows.push_back({group.title(), path, graph, noNode, group.id, group.ops, sums[outline.indexOf(group)]});
    }
}

std::vector<CostRow> summedByType(const std::vector<CostRow>& ops)
{
    std::map<std::string, CostRow> types;
    for (const CostRow& op : ops) {
        CostRow& sum = types.try_emplace(op.title, CostRow{.title = op.title, .ops = 0}).first->second;
        ++sum.ops;
        sum.cost.add(op.cost);
    }
    const auto rows = types | std::views::values;
    return {rows.begin(), rows.end()};
}

std::string csvText(std::string_view text)
{
    const bool looksLikeFormula = !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
    std::string quoted = looksLikeFormula ? "\"'" : "\"";
    for (const char character : text)
        quoted.append(character == '"' ? 2 : 1, character);
    return quoted + '"';
}

} // namespace

std::vector<CostRow> costRows(const Structure& structure, SummedBy by)
{
    std::vector<CostRow> rows;
    for (const auto& [index, costs] : structure.costs.graphs) {
        const Graph& graph = structure.model.graph(index);
        if (by == SummedBy::Group) {
            addGroupRows(rows, structure.outline(index), index, costs);
            continue;
        }
        for (const OpCost& op : costs.ops)
            rows.emplace_back(CostRow{graph.node(op.node).op, labelOf(graph, op.node), index, op.node})
                .cost.add(op.own, costs.runs);
    }
    return by == SummedBy::Type ? summedByType(rows) : rows;
}

std::string csvOf(const std::vector<CostRow>& rows, SummedBy by, const Cost& total)
{
    constexpr std::array titles{"op,tensor,subgraph", "op", "group,inside,subgraph"};
    std::string csv = fmt::format("{},ops,multiply_adds,multiply_adds_share,parameters,parameters_share,weight_bytes,"
                                  "weight_bytes_share,live_bytes\r\n",
                                  titles.at(static_cast<std::size_t>(by)));
    for (const CostRow& row : rows) {
        csv += csvText(row.title);
        csv += by == SummedBy::Type ? "" : fmt::format(",{},{}", csvText(row.place), row.graph);
        csv += fmt::format(",{}", row.ops);
        for (const auto amount : {&Cost::multiplyAccumulates, &Cost::parameters, &Cost::weightBytes})
            csv += fmt::format(",{},{:.6f}", row.cost.*amount, shareOf(row.cost.*amount, total.*amount));
        csv += fmt::format(",{}\r\n", row.cost.liveBytes);
    }
    return csv;
}

double shareOf(std::int64_t amount, std::int64_t total)
{
    return total > 0 ? static_cast<double>(amount) / static_cast<double>(total) : 0;
}

std::string shareText(double share)
{
    if (share > 0 && share < 0.001)
        return "<0.1%";
    return fmt::format("{:.{}f}%", 100 * share, share > 0 && share < 0.0995 ? 1 : 0);
}

std::string totalsText(const Structure& structure)
{
    const ModelCosts& costs = structure.costs;
    const NodeId peak = costs.graphs.at(structure.root).peak;
    return fmt::format("{} multiply-adds{} · {} parameters in {} · {} of activations at the peak{}",
                       amountText(costs.total.multiplyAccumulates),
                       costs.openLoops == 0
                           ? ""
                           : fmt::format(", with one turn of {} of unknown length", countText(costs.openLoops, "loop")),
                       amountText(costs.total.parameters), byteText(costs.total.weightBytes),
                       byteText(costs.total.liveBytes),
                       peak == noNode ? "" : ", in " + structure.model.graph(structure.root).node(peak).op);
}

} // namespace graft
