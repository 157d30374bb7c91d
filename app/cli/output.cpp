#include "app/cli/output.h"

#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/graph/lists.h"
#include "core/graph/order.h"
#include "core/graph/print.h"
#include "views/scene/text.h"

#include <QJsonDocument>

namespace graft::cli {

namespace {

bool& hasPrintedJson()
{
    static bool hasPrinted = false;
    return hasPrinted;
}

QJsonObject jsonError(std::string_view message, Status status)
{
    return {{"message", jsonText(message)}, {"status", static_cast<int>(status)}};
}

} // namespace

Session chosenSession(const Arguments& arguments)
{
    Runtime runtime;
    Session session(openModelFile(arguments.model));
    if (arguments.cuts())
        session.add(commands::cut(arguments.inputs, arguments.outputs), {runtime});
    return session;
}

Diagnostics unusedDataFlags(const DataChoice& choice, const Model& edited, const Model& original)
{
    if (choice.format == SampleFormat{})
        return {};
    const auto data = choice.open();
    if (!data)
        return {{"no-effect", "The flags that say how to read samples have no effect without --data."}};
    Diagnostics warnings;
    for (const std::string_view flag : data->unusedFlags(data->whicheverFits(edited, original)))
        warn(warnings, "no-effect", "{} has no effect on this data and this model.", flag);
    return warnings;
}

std::string opText(const Model& model, std::size_t index, NodeId id)
{
    const Graph& graph = model.graph(index);
    return fmt::format("{} '{}'{}", graph.node(id).op, shortened(labelOf(graph, id)),
                       index == 0 ? "" : fmt::format(" in subgraph {}", index));
}

OpsInJson::OpsInJson(const Model& model) : m_model(model)
{
    for (const auto& graph : model.graphs)
        m_positions.push_back(positionsOf(*graph));
}

QJsonObject OpsInJson::operator()(std::size_t index, NodeId id) const
{
    const Graph& graph = m_model.graph(index);
    return {{"op", jsonText(graph.node(id).op)},
            {"tensor", jsonText(labelOf(graph, id))},
            {"subgraph", static_cast<qint64>(index)},
            {"op_index", static_cast<qint64>(m_positions[index][indexOf(id)])}};
}

QJsonValue jsonDecibels(const std::optional<double>& decibels)
{
    return decibels ? QJsonValue(std::clamp(*decibels, -999.0, 999.0)) : QJsonValue();
}

QJsonValue jsonOldestRuntime(const Model& model)
{
    const auto oldest = tflite::oldestRuntime(model);
    if (!oldest)
        return {};
    QJsonObject entry = OpsInJson(model)(oldest->graph, oldest->node);
    entry["release"] = jsonText(oldest->release);
    entry["version"] = oldest->opVersion;
    return entry;
}

QJsonObject jsonVerdict(const Verdict& verdict)
{
    QJsonObject check{{"verdict", jsonText(nameOf(verdict.status))}};
    constexpr std::array bases{"equal", "within-tolerance", "only-ran"};
    constexpr std::array gaps{
        "", "skipped", "no-runtime", "does-not-run", "no-reference", "nothing-to-compare", "inconclusive"};
    if (verdict.status == Verdict::Status::Passed)
        check["basis"] = bases.at(static_cast<std::size_t>(verdict.basis));
    if (verdict.status == Verdict::Status::NotChecked)
        check["gap"] = gaps.at(static_cast<std::size_t>(verdict.gap));
    // JSON has no infinity.
    if (verdict.status != Verdict::Status::NotChecked)
        check["largest_error"] = std::min(verdict.largestError, std::numeric_limits<double>::max());
    if (!verdict.difference.empty())
        check["difference"] = jsonText(verdict.difference);
    if (verdict.status != Verdict::Status::Passed)
        check["reason"] = jsonText(verdict.reason);
    return check;
}

QJsonObject jsonSize(const ModelSize& size)
{
    return {{"operators", qint64{size.ops}}, {"weight_bytes", qint64{size.weightBytes}}};
}

void printJson(const QJsonObject& report)
{
    hasPrintedJson() = true;
    std::fputs(QJsonDocument(report).toJson().constData(), stdout);
}

void printErrorAsJson(std::string_view message, Status status, bool isWanted)
{
    if (isWanted && !hasPrintedJson())
        printJson({{"error", jsonError(message, status)}});
}

void printLine(std::FILE* stream, std::string_view line)
{
    std::fputs((shown(line) + '\n').toUtf8().constData(), stream);
}

void addWarnings(QJsonObject& report, const Diagnostics& warnings)
{
    QJsonArray list;
    for (const Diagnostic& warning : warnings)
        list.append(QJsonObject{{"code", jsonText(warning.code)},
                                {"message", jsonText(warning.message)},
                                {"fixed_by", warning.cure.empty() ? QJsonValue() : jsonText(warning.cure)}});
    report["warnings"] = jsonTexts(messagesOf(warnings));
    report["diagnostics"] = list;
}

Status refuseToWrite(const Arguments& arguments, QJsonObject report, const std::string& failure, Status status)
{
    report["error"] = jsonError(failure, status);
    if (arguments.json)
        printJson(report);
    printLine(stderr, fmt::format("graft-cli: {} Nothing was written to {}.", failure, arguments.output));
    return status;
}

void printWarnings(const Diagnostics& warnings)
{
    // Where both streams go to one place, a warning must not land in the middle of a line.
    if (!warnings.empty())
        std::fflush(stdout);
    for (const Diagnostic& warning : warnings)
        printLine(stderr, "warning: " + warning.message);
}

void flushReport()
{
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        failFully("Cannot write the report to standard output: {}.", std::generic_category().message(errno));
}

void reportAndCommit(const Arguments& arguments, QJsonObject report, const SavedModel& saved,
                     std::vector<PendingFile> files)
{
    printWarnings(saved.warnings);
    report["output"] = jsonText(arguments.output);
    report["file_bytes"] = qint64{saved.fileBytes};
    addWarnings(report, saved.warnings);
    if (arguments.json)
        printJson(report);
    else
        say("Wrote {} ({})", arguments.output, byteText(saved.fileBytes));
    flushReport();
    std::ranges::for_each(files, &PendingFile::commit);
}

} // namespace graft::cli
