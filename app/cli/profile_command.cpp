// The command that times each op: profile.

#include "app/cli/output.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/outline/time_table.h"

#include <ranges>

namespace graft::cli {
namespace {

QJsonArray jsonOpTimes(const Structure& structure, const OpTimes& times)
{
    QJsonArray list;
    const OpsInJson describe(structure.model);
    for (const TimeRow& row : timeRows(structure, times, SummedBy::Op)) {
        QJsonObject json = describe(row.what.graph, row.what.node);
        json["seconds"] = row.seconds;
        json["kernels"] = kernelsText(row).empty() ? QJsonValue() : QString::fromStdString(kernelsText(row)).toLower();
        list.append(json);
    }
    return list;
}

QJsonArray jsonTimeSums(const std::vector<TimeRow>& rows, SummedBy by)
{
    QJsonArray list;
    for (const TimeRow& row : rows) {
        QJsonObject json{{by == SummedBy::Group ? "group" : "op", jsonText(row.what.title)},
                         {"ops", qint64{row.what.ops}},
                         {"builtin_ops", qint64{row.builtinOps}},
                         {"seconds", row.seconds}};
        if (by == SummedBy::Group) {
            json["inside"] = jsonText(row.what.place);
            json["subgraph"] = static_cast<qint64>(row.what.graph);
        }
        list.append(json);
    }
    return list;
}

void sayTimeRows(std::vector<TimeRow> rows, double total)
{
    constexpr std::size_t most = 20;
    std::ranges::stable_sort(rows, std::greater(), &TimeRow::seconds);
    say("{:>9} {:>6} {:>5}  {:18}", "Time", "Share", "Ops", "Kernels");
    for (const TimeRow& row : rows | std::views::take(most))
        say("{:>9} {:>6} {:>5}  {:18} {}  {}", secondsText(row.seconds), shareText(total > 0 ? row.seconds / total : 0),
            row.what.ops, kernelsText(row), shortened(row.what.title), shortened(row.what.place));
    if (rows.size() > most)
        say("The JSON has {} more.", rows.size() - most);
}

} // namespace

Status profile(const Arguments& arguments)
{
    const Model model = chosenSession(arguments).model();
    Runtime runtime;
    if (const Backend& backend = backendOf(model); arguments.kernels && !backend.hasChoiceOfKernels)
        failFully("--kernels does not apply to {}, since {} has one set of kernels.", arguments.model, backend.name);
    const Stopwatch watch{
        runtime, {arguments.kernels.value_or(Kernels::Xnnpack), arguments.threads}, arguments.choices.data.open()};
    Diagnostics warnings = unusedDataFlags(arguments.choices.data, model, model);
    if (watch.data)
        append(warnings, watch.data->warnings(model));
    const Profile found = withFile("time", arguments.model, [&] { return watch.profile(model); });
    const auto structure = Outliner().structureOf(model, found.root);
    const std::vector<TimeRow> rows = timeRows(*structure, found.ops, arguments.summedBy);
    printWarnings(warnings);
    if (!arguments.json) {
        say("{} for one run on {}{}", secondsText(found.seconds), countText(arguments.threads, "thread"),
            found.usesXnnpack ? " · " + leftOutText(found.ops) : "");
        sayTimeRows(rows, totalSeconds(found.ops));
        return Status::Done;
    }
    QJsonObject report{{"seconds", found.seconds}, {"ops", jsonOpTimes(*structure, found.ops)}};
    if (arguments.summedBy != SummedBy::Op)
        report["sums"] = jsonTimeSums(rows, arguments.summedBy);
    addWarnings(report, warnings);
    printJson(report);
    return Status::Done;
}

} // namespace graft::cli
