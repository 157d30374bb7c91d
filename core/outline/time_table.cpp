#include "core/outline/time_table.h"

#include "core/graph/print.h"

#include <fmt/format.h>

#include <functional>
#include <ranges>

namespace graft {
namespace {

void addTime(TimeRow& row, const OpTime& time)
{
    row.seconds += time.seconds;
    ++(time.kernels == Kernels::Builtin ? row.builtinOps : row.xnnpackOps);
}

std::vector<TimeRow> timesOfGroups(const Structure& structure, const OpTimes& times)
{
    std::map<std::pair<std::size_t, GroupId>, TimeRow> sums;
    for (const auto& [index, part] : structure.parts) {
        for (const auto& [id, time] : times.at(index)) {
            for (const Group* group : part.outline->groupsAround(part.outline->placeOf(id)))
                addTime(sums[{index, group->id}], time);
        }
    }
    std::vector<TimeRow> rows;
    for (const CostRow& group : costRows(structure, SummedBy::Group))
        rows.emplace_back(sums[{group.graph, group.group}]).what = group;
    return rows;
}

} // namespace

std::vector<TimeRow> timeRows(const Structure& structure, const OpTimes& times, SummedBy by)
{
    if (by == SummedBy::Group)
        return timesOfGroups(structure, withBodies(structure, times));
    std::vector<TimeRow> rows;
    std::map<std::string, std::size_t> rowsOfTypes;
    for (const std::size_t index : structure.costs.graphs | std::views::keys) {
        const Graph& graph = structure.model.graph(index);
        for (const NodeId id : graph.order()) {
            const std::string& op = graph.node(id).op;
            const std::size_t row =
                by == SummedBy::Op ? rows.size() : rowsOfTypes.try_emplace(op, rows.size()).first->second;
            if (row < rows.size())
                ++rows[row].what.ops;
            else
                rows.push_back({by == SummedBy::Op ? CostRow{op, labelOf(graph, id), index, id} : CostRow{op}});
            if (const auto found = times.at(index).find(id); found != times[index].end())
                addTime(rows[row], found->second);
        }
    }
    return rows;
}

OpTimes withBodies(const Structure& structure, const OpTimes& times)
{
    OpTimes sums = times;
    std::map<std::size_t, double> totals;
    const std::function<double(std::size_t)> totalOf = [&](std::size_t index) {
        if (!totals.try_emplace(index).second)
            return totals[index];
        double total = 0;
        for (auto& [id, time] : sums.at(index)) {
            const Node& node = structure.model.graph(index).node(id);
            for (const Call& call : node.kind == Kind::Opaque ? callsOf(structure.model, node) : std::vector<Call>{})
                time.seconds += totalOf(call.graph) / static_cast<double>(structure.callers.at(call.graph).size());
            total += time.seconds;
        }
        return totals[index] = total;
    };
    totalOf(structure.root);
    return sums;
}

std::string kernelsText(const TimeRow& row)
{
    if (row.builtinOps == 0)
        return row.xnnpackOps == 0 ? "" : "XNNPACK";
    return row.xnnpackOps == 0 ? "builtin"
                               : fmt::format("{} of {} builtin", row.builtinOps, row.builtinOps + row.xnnpackOps);
}

double totalSeconds(const OpTimes& times)
{
    double total = 0;
    for (const OpTime& time : times | std::views::join | std::views::values)
        total += time.seconds;
    return total;
}

std::string leftOutText(const OpTimes& times)
{
    TimeRow builtin;
    for (const OpTime& time : times | std::views::join | std::views::values) {
        if (time.kernels == Kernels::Builtin)
            addTime(builtin, time);
    }
    if (builtin.builtinOps == 0)
        return "XNNPACK runs every op";
    return fmt::format("XNNPACK leaves {} to the builtin kernels, with {} of the time",
                       countText(builtin.builtinOps, "op"),
                       shareText(builtin.seconds / std::max(totalSeconds(times), 1e-12)));
}

} // namespace graft
