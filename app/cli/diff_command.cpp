#include "app/cli/output.h"
#include "core/graph/print.h"
#include "core/inspect/file_diff.h"
#include "core/inspect/rewrite_diff.h"
#include "core/probe/divergence.h"
#include <cmath>

namespace graft::cli {
namespace {

QJsonArray jsonFields(const std::vector<FieldChange>& fields)
{
    QJsonArray list;
    for (const auto& [field, before, after] : fields)
        list.append(QJsonObject{{"field", jsonText(field)}, {"before", jsonText(before)}, {"after", jsonText(after)}});
    return list;
}

void sayFields(const std::vector<FieldChange>& fields)
{
    for (const FieldChange& field : fields)
        say("    {}: {}", shortened(field.field), fieldText(field));
}

/// Adds `tensors` and `first_apart`.
void reportValues(QJsonObject& report, const Arguments& arguments, const Model& first, const Model& second)
{
    const Dataset data = arguments.choices.data.open().value_or(Dataset::random(arguments.choices.data.format));
    Runtime runtime;
    const Divergence found = withFile("compare the values of", arguments.model,
                                      [&] { return divergenceOf(runtime, first, second, data, {}, {}); });
    const Graph& graph = second.graph(found.graph);
    const auto jsonPair = [&](const Divergence::Pair& pair) {
        return QJsonObject{{"op", jsonText(graph.node(graph.producer(pair.tensor)).op)},
                           {"tensor", jsonText(labelOf(graph, pair.tensor))},
                           {"db", jsonDecibels(pair.noise.decibels())}};
    };
    QJsonArray tensors;
    for (const Divergence::Pair& pair : found.pairs)
        tensors.append(jsonPair(pair));
    report["tensors"] = tensors;
    report["first_apart"] = found.start() ? jsonPair(*found.start()) : QJsonValue();
    printWarnings(data.warnings(first));
    addWarnings(report, data.warnings(first));
    if (!arguments.json)
        say("{}", divergenceText(found, second));
}

} // namespace

Status diffFiles(const Arguments& arguments)
{
    const Model first = loadModel(arguments.model);
    const FileDiff found = graft::diffFiles(first, loadModel(arguments.otherModel));
    if (!arguments.json && !found.surroundings.empty()) {
        say("changed  the model");
        sayFields(found.surroundings);
    }
    QJsonArray changes;
    const OpsInJson inFirst(first);
    const OpsInJson inSecond(found.aligned);
    for (const NodeChange& change : found.changes) {
        const Model& owner = change.kind == ChangeKind::Removed ? first : found.aligned;
        QJsonObject entry = (change.kind == ChangeKind::Removed ? inFirst : inSecond)(change.graph, change.node);
        entry["change"] = jsonText(nameOf(change.kind));
        entry["fields"] = jsonFields(change.fields);
        if (change.largestDifference > 0)
            entry["largest_weight_difference"] = change.largestDifference;
        changes.append(entry);
        if (!arguments.json)
            say("{:<8} {}", nameOf(change.kind), opText(owner, change.graph, change.node));
        if (!arguments.json && change.kind == ChangeKind::Changed)
            sayFields(change.fields);
    }
    QJsonObject report{{"same", found.empty()}, {"model", jsonFields(found.surroundings)}, {"changes", changes}};
    if (!arguments.json)
        say("{}", found.empty() ? "No differences." : totalsText(found.changes));
    if (arguments.comparesValues || !arguments.choices.data.empty())
        reportValues(report, arguments, first, found.aligned);
    if (arguments.json)
        printJson(report);
    return found.empty() ? Status::Done : Status::Negative;
}

} // namespace graft::cli
