#include "app/cli/output.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/rewrite/catalog.h"
#include "views/scene/text.h"

#include <QJsonDocument>

#include <cmath>

namespace graft::cli {

RuleList chosenRules(const Arguments& arguments, const RuleList& fallback)
{
    RuleList rules;
    for (const std::string& name : arguments.rules) {
        if (const Rule* rule = &ruleNamed(name); !contains(rules, rule))
            rules.push_back(rule);
    }
    return rules.empty() ? fallback : rules;
}

Model chosenModel(const Arguments& arguments)
{
    Runtime runtime;
    return chosenSession(arguments, runtime).model();
}

Session chosenSession(const Arguments& arguments, Runtime& runtime)
{
    Session session(openModelFile(arguments.model));
    if (arguments.choosesEnds())
        session.add(commands::cut(arguments.inputs, arguments.outputs), {runtime});
    return session;
}

std::vector<std::string> idleDataFlags(const DataChoice& choice, const Model& edited, const Model& original)
{
    if (choice.format == SampleFormat{})
        return {};
    const auto data = choice.open();
    if (!data)
        return {"The flags that say how to read samples have no effect without --data."};
    std::vector<std::string> warnings;
    for (const std::string_view flag : data->idleFlags(data->whicheverFits(edited, original)))
        warnings.push_back(fmt::format("{} has no effect on this data and this model.", flag));
    return warnings;
}

QJsonObject jsonVerdict(const Verdict& verdict)
{
    QJsonObject check{{"verdict", jsonText(nameOf(verdict.status))}};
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
    std::fputs(QJsonDocument(report).toJson().constData(), stdout);
}

void printLine(std::FILE* stream, std::string_view line)
{
    std::fputs((shown(line) + '\n').toUtf8().constData(), stream);
}

void warn(const std::vector<std::string>& warnings)
{
    // Where both streams go to one place, a warning must not land in the middle of a line.
    if (!warnings.empty())
        std::fflush(stdout);
    for (const std::string& warning : warnings)
        printLine(stderr, "warning: " + warning);
}

void flushReport()
{
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        failFully("Cannot write the report to standard output: {}.", std::generic_category().message(errno));
}

void reportAndCommit(const Arguments& arguments, QJsonObject report, const SavedModel& saved,
                     std::vector<PendingFile> files)
{
    warn(saved.warnings);
    report["output"] = jsonText(arguments.output);
    report["file_bytes"] = qint64{saved.fileBytes};
    report["warnings"] = jsonTexts(saved.warnings);
    if (arguments.json)
        printJson(report);
    else
        say("Wrote {} ({})", arguments.output, byteText(saved.fileBytes));
    flushReport();
    std::ranges::for_each(files, &PendingFile::commit);
}

} // namespace graft::cli
