// The commands that give a verdict without running anything: diff and check.

#include "app/cli/output.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/inspect/file_diff.h"
#include "core/io/format.h"

namespace graft::cli {
namespace {

constexpr std::array changeNames{"removed", "added", "changed"};

QJsonArray jsonFields(const std::vector<FieldChange>& fields)
{
    QJsonArray list;
    for (const auto& [field, before, after] : fields)
        list.append(QJsonObject{{"field", jsonText(field)}, {"before", jsonText(before)}, {"after", jsonText(after)}});
    return list;
}

void sayFields(const std::vector<FieldChange>& fields)
{
    for (const auto& [field, before, after] : fields) {
        if (before.empty() || after.empty())
            say("    {}: {}", field, before.empty() ? after : "was " + before);
        else
            say("    {}: {} → {}", field, before, after);
    }
}

std::string opText(const Model& model, std::size_t index, NodeId id)
{
    const Graph& graph = model.graph(index);
    return fmt::format("{} '{}'{}", graph.node(id).op, labelOf(graph, id),
                       index == 0 ? "" : fmt::format(" in subgraph {}", index));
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
    std::array<std::int64_t, changeNames.size()> counts{};
    for (const NodeChange& change : found.changes) {
        const Model& owner = change.kind == ChangeKind::Removed ? first : found.aligned;
        const auto kind = static_cast<std::size_t>(change.kind);
        ++counts.at(kind);
        QJsonObject entry = jsonOp(owner, change.graph, change.node);
        entry["change"] = changeNames.at(kind);
        entry["fields"] = jsonFields(change.fields);
        if (change.largestDifference > 0)
            entry["largest_weight_difference"] = change.largestDifference;
        changes.append(entry);
        if (!arguments.json)
            say("{:<8} {}", changeNames.at(kind), opText(owner, change.graph, change.node));
        if (!arguments.json && change.kind == ChangeKind::Changed)
            sayFields(change.fields);
    }
    if (arguments.json)
        printJson({{"same", found.empty()}, {"model", jsonFields(found.surroundings)}, {"changes", changes}});
    else
        say("{}", found.empty()
                      ? "No differences."
                      : fmt::format("Ops: {} removed, {} added, {} changed.", counts[0], counts[1], counts[2]));
    return found.empty() ? Status::Done : Status::Negative;
}

Status check(const Arguments& arguments)
{
    const targets::Target& target = targets::named(arguments.choices.target);
    Runtime runtime;
    Session session = chosenSession(arguments);
    printWarnings(session.model().warnings);
    if (!formatOf(session.model()).offersTargets)
        session.add({"convert"}, {runtime}, [&] { return Applied{conversionOf(session.model())}; });
    const Model& model = session.model();
    const auto refused = target.refusedOps(model);
    const auto oldest = tflite::oldestRuntime(model);
    if (arguments.json) {
        QJsonArray ops;
        for (const Diagnostic& op : refused) {
            QJsonObject entry = jsonOp(model, op.graph, op.node);
            entry["cause"] = jsonText(op.code);
            entry["reason"] = jsonText(op.message);
            entry["fixed_by"] = !op.cure.empty() ? QJsonValue(jsonText(op.cure)) : QJsonValue();
            ops.append(entry);
        }
        QJsonObject report{{"target", jsonText(target.name)},
                           {"describes", jsonText(target.source)},
                           {"static", true},
                           {"refused", ops}};
        if (oldest) {
            QJsonObject entry = jsonOp(model, oldest->graph, oldest->node);
            entry["release"] = jsonText(oldest->release);
            entry["version"] = oldest->opVersion;
            report["oldest_runtime"] = entry;
        }
        printJson(report);
    } else {
        for (const Diagnostic& op : refused)
            say("{}: {}{}", opText(model, op.graph, op.node), op.message,
                !op.cure.empty() ? fmt::format(". The rule {} fixes it", op.cure) : "");
        say("{}", target.verdictText(std::ssize(refused)));
        if (oldest)
            say("{}", tflite::oldestRuntimeText(model, *oldest));
    }
    return refused.empty() ? Status::Done : Status::Negative;
}

} // namespace graft::cli
