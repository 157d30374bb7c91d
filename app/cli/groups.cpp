// The commands about a model's structure: outline and costs.

#include "app/cli/groups.h"

#include "app/cli/output.h"
#include "core/graph/names.h"
#include "core/graph/order.h"
#include "core/graph/print.h"
#include "core/outline/cost_table.h"

#include <fmt/format.h>

#include <ranges>

namespace graft::cli {
namespace {

/// The outlines of all subgraphs. Their groups are numbered in one run, from the first subgraph on.
struct NumberedOutlines {
    std::vector<Outline> outlines;
    std::vector<std::int64_t> firstNumbers;

    explicit NumberedOutlines(const Model& model)
    {
        for (std::int64_t next = 0; const auto& graph : model.graphs)
            firstNumbers.push_back(
                std::exchange(next, next + std::ssize(outlines.emplace_back(outlineOf(graph)).groups)));
    }

    std::int64_t numberOf(std::size_t graph, const Group& group) const
    {
        return firstNumbers[graph] + outlines[graph].indexOf(group);
    }
};

QJsonObject jsonOutline(const NumberedOutlines& all, std::size_t index, std::int64_t firstBlock)
{
    const Outline& outline = all.outlines[index];
    const std::vector<std::size_t> positions = positionsOf(*outline.graph);
    const auto ops = outline.opsByGroup();
    const std::function<QJsonObject(const Group&)> jsonGroup = [&](const Group& group) {
        QJsonArray own;
        for (const NodeId id : ops[outline.indexOf(group)])
            own.append(static_cast<qint64>(positions[indexOf(id)]));
        QJsonArray inner;
        for (const std::uint32_t child : group.children)
            inner.append(jsonGroup(outline.groups[child]));
        const bool isNamedGraph = &group == &outline.whole() && !outline.graph->name().empty();
        return QJsonObject{{"label", jsonText(isNamedGraph ? outline.graph->name() : group.label())},
                           {"number", qint64{all.numberOf(index, group)}},
                           {"contents", jsonText(group.contents)},
                           {"block", group.block ? QJsonValue(qint64{firstBlock + *group.block}) : QJsonValue()},
                           {"copies", group.copies > 0 ? QJsonValue(qint64{group.copies}) : QJsonValue()},
                           {"ops", own},
                           {"groups", inner}};
    };
    return jsonGroup(outline.whole());
}

/// Of a stack, only the first copy is spelled out.
void sayGroups(const NumberedOutlines& all, std::size_t index, const Group& outer, int level, int levels)
{
    const Outline& outline = all.outlines[index];
    for (const std::uint32_t child : outer.children | std::views::take(outer.copies > 0 ? 1 : outer.children.size())) {
        const Group& group = outline.groups[child];
        say("{:{}}{}  ({}{})  #{}", "", 2 * level, shortened(group.title()), countText(group.ops, "op"),
            group.name.empty() ? "" : ": " + group.contents, all.numberOf(index, group));
        if (level < levels)
            sayGroups(all, index, group, level + 1, levels);
    }
}

QJsonObject jsonCost(const Cost& cost)
{
    return {{"multiply_adds", qint64{cost.multiplyAccumulates}},
            {"parameters", qint64{cost.parameters}},
            {"weight_bytes", qint64{cost.weightBytes}},
            {"live_bytes", qint64{cost.liveBytes}}};
}

QJsonArray jsonCostRows(const std::vector<CostRow>& rows, SummedBy by, const Cost& total)
{
    QJsonArray list;
    for (const CostRow& row : rows) {
        QJsonObject json = jsonCost(row.cost);
        json[by == SummedBy::Group ? "group" : "op"] = jsonText(row.title);
        if (by != SummedBy::Type) {
            json[by == SummedBy::Group ? "inside" : "tensor"] = jsonText(row.place);
            json["subgraph"] = static_cast<qint64>(row.graph);
        }
        json["ops"] = qint64{row.ops};
        json["share"] = shareOf(row.cost.multiplyAccumulates, total.multiplyAccumulates);
        list.append(json);
    }
    return list;
}

void sayCostRows(std::vector<CostRow> rows, const Cost& total)
{
    std::ranges::stable_sort(rows, std::greater(), [](const CostRow& row) { return row.cost.multiplyAccumulates; });
    say("{:>13} {:>6} {:>10} {:>9} {:>5}", "Multiply-adds", "Share", "Parameters", "Weights", "Ops");
    for (const CostRow& row : rows)
        say("{:>13} {:>6} {:>10} {:>9} {:>5}  {}  {}", amountText(row.cost.multiplyAccumulates),
            shareText(shareOf(row.cost.multiplyAccumulates, total.multiplyAccumulates)),
            amountText(row.cost.parameters), byteText(row.cost.weightBytes), row.ops, shortened(row.title),
            shortened(row.place));
}

} // namespace

std::size_t Arguments::subgraphIn(const Model& opened) const
{
    if (subgraph >= opened.graphs.size())
        failFully("There is no subgraph {}: {} has only {}.", subgraph, model, opened.graphs.size());
    return subgraph;
}

Command withinChosenGroup(const Command& rules, const Model& model, const Arguments& arguments)
{
    const NumberedOutlines all(model);
    std::vector<std::pair<std::size_t, const Group*>> named;
    std::vector<std::string> numbers;
    for (std::size_t index = 0; index < all.outlines.size(); ++index) {
        for (const Group& group : all.outlines[index].groups | std::views::drop(1)) {
            const std::string number = fmt::format("#{}", all.numberOf(index, group));
            if (trimmed(arguments.group) == number || isSameName(arguments.group, group.label())) {
                named.emplace_back(index, &group);
                numbers.push_back(number);
            }
        }
    }
    if (named.empty())
        failFully("{} has no group '{}'. graft-cli outline lists them.", arguments.model, arguments.group);
    if (named.size() > 1)
        failFully("{} groups of {} are called '{}'. Give a number instead: {}.", named.size(), arguments.model,
                  arguments.group, fmt::join(numbers | std::views::take(10), ", "));
    const auto [index, group] = named.front();
    const Outline& outline = all.outlines[index];
    const std::vector<const Group*> chosen = arguments.allCopies ? outline.copiesOf(*group) : std::vector{group};
    return commands::within(rules, model, index, outline.opsIn(chosen), titleOf(chosen));
}

Status outline(const Arguments& arguments)
{
    const Model model = chosenSession(arguments).model();
    printWarnings(model.warnings);
    const NumberedOutlines all(model);
    QJsonArray subgraphs;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        const Group& whole = all.outlines[index].whole();
        if (arguments.json) {
            // A subgraph has fewer blocks than groups, so its blocks get numbers of their own.
            subgraphs.append(jsonOutline(all, index, all.firstNumbers[index]));
            continue;
        }
        const std::string& name = model.graph(index).name();
        say("Subgraph {}{}  ({}{})", index, name.empty() ? "" : ", " + name, countText(whole.ops, "op"),
            whole.ops == 0 ? "" : ": " + whole.contents);
        sayGroups(all, index, whole, 1, arguments.depth.value_or(mostLevels));
    }
    if (arguments.json)
        printJson({{"subgraphs", subgraphs}});
    return Status::Done;
}

Status costs(const Arguments& arguments)
{
    if (!arguments.output.empty() && extensionOf(arguments.output) != ".csv")
        failFully("Cannot write {}: the name of a table must end in .csv.", arguments.output);
    const Model model = chosenSession(arguments).model();
    const auto structure = Outliner().structureOf(model, arguments.subgraphIn(model));
    const SummedBy by = arguments.summedBy;
    const std::vector<CostRow> rows = costRows(*structure, by);
    const Cost& total = structure->costs.total;
    QJsonObject report{{"total", jsonCost(total)}, {"open_loops", qint64{structure->costs.openLoops}}};
    if (arguments.json)
        report["rows"] = jsonCostRows(rows, by, total);
    else
        say("{}", totalsText(*structure));
    if (!arguments.output.empty()) {
        const Buffer csv = Buffer::ofText(csvOf(rows, by, total));
        reportAndCommit(arguments, report, {std::ssize(csv)},
                        {withFile("write", arguments.output, [&] { return PendingFile(arguments.output, {csv}); })});
    } else {
        arguments.json ? printJson(report) : sayCostRows(rows, total);
    }
    return Status::Done;
}

} // namespace graft::cli
