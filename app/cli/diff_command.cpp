#include "app/cli/output.h"
#include "core/inspect/file_diff.h"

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

} // namespace graft::cli
