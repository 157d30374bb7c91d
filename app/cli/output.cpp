#include "app/cli/output.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/rewrite/catalog.h"
#include "views/scene/text.h"

#include <QJsonDocument>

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
    const Model model = loadModel(arguments.model);
    return arguments.choosesEnds()
               ? afterCommand(arguments, model, commands::cut(arguments.inputs, arguments.outputs)).result
               : model;
}

Rewrite afterCommand(const Arguments& arguments, const Model& model, const Command& command)
{
    try {
        Runtime runtime;
        return run(command, model, {runtime}).rewrite;
    } catch (const Error& error) {
        fail("{}", failureText(command, arguments.model, error.what()));
    }
}

QJsonObject jsonVerdict(const Verdict& verdict)
{
    QJsonObject check{{"verdict", jsonText(nameOf(verdict.status))}};
    if (verdict.status != Verdict::Status::NotChecked)
        check["largest_error"] = verdict.largestError;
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
    fmt::print("{}", QJsonDocument(report).toJson().toStdString());
}

void printLine(std::FILE* stream, std::string_view line)
{
    fmt::print(stream, "{}\n", shown(line).toStdString());
}

void warn(const std::vector<std::string>& warnings)
{
    for (const std::string& warning : warnings)
        printLine(stderr, "warning: " + warning);
}

void reportSaved(const Arguments& arguments, QJsonObject report, const SavedModel& saved)
{
    warn(saved.warnings);
    report["output"] = jsonText(arguments.output);
    report["file_bytes"] = qint64{saved.fileBytes};
    report["warnings"] = jsonTexts(saved.warnings);
    if (arguments.json)
        printJson(report);
    else
        say("Wrote {} ({})", arguments.output, byteText(saved.fileBytes));
}

} // namespace graft::cli
