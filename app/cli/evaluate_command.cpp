// The command that measures accuracy: evaluate.

#include "app/cli/output.h"
#include "core/formats/tflite/quantize/report.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/probe/evaluation.h"

#include <cmath>

namespace graft::cli {
namespace {

QJsonObject jsonEvaluation(const Evaluation& found, const std::vector<std::string>& paths)
{
    QJsonArray models;
    for (std::size_t which = 0; which < paths.size(); ++which) {
        const bool isKnown = !found.accuracies.empty();
        models.append(QJsonObject{{"model", jsonText(paths[which])},
                                  {"top1", isKnown ? QJsonValue(found.accuracies[which].top1) : QJsonValue()},
                                  {"top5", isKnown ? QJsonValue(found.accuracies[which].top5) : QJsonValue()}});
    }
    QJsonObject report{{"samples", qint64{found.samples}}, {"models", models}};
    if (paths.size() < 2)
        return report;
    QJsonArray outputs;
    for (const auto& [name, noise] : found.outputs)
        outputs.append(QJsonObject{{"tensor", jsonText(name)}, {"db", jsonDecibels(noise.decibels())}});
    QJsonArray changed;
    for (const Evaluation::Change& change : found.changes)
        changed.append(QJsonObject{{"sample", jsonText(change.name)},
                                   {"label", change.label ? QJsonValue(qint64{*change.label}) : QJsonValue()},
                                   {"before", qint64{change.before}},
                                   {"after", qint64{change.after}}});
    report["agreement"] = found.agreement ? QJsonValue(*found.agreement) : QJsonValue();
    report["outputs"] = outputs;
    report["changed"] = changed;
    return report;
}

} // namespace

Status evaluate(const Arguments& arguments)
{
    std::vector paths{arguments.model};
    if (!arguments.otherModel.empty())
        paths.push_back(arguments.otherModel);
    std::vector<Model> models;
    for (const std::string& path : paths)
        printWarnings(models.emplace_back(loadModel(path)).warnings);
    const Dataset data = arguments.choices.data.open().value();
    Runtime runtime;
    Evaluation found =
        withFile("evaluate", arguments.model, [&] { return graft::evaluate(runtime, models, data, arguments.labels); });
    append(found.warnings, unusedDataFlags(arguments.choices.data, models.front(), models.back()));
    printWarnings(found.warnings);
    if (models.size() == 1 && found.accuracies.empty())
        failFully("There is nothing to measure {} by. Give --labels, a folder for each class, or a second model.",
                  arguments.model);
    if (arguments.json) {
        QJsonObject report = jsonEvaluation(found, paths);
        addWarnings(report, found.warnings);
        printJson(report);
        return Status::Done;
    }
    say("{} of {}", countText(found.samples, "sample"), data.description(models.front()));
    for (std::size_t which = 0; const auto& [top1, top5] : found.accuracies)
        say("{}: top-1 {}, top-5 {}", paths[which++], percentText(top1), percentText(top5));
    if (found.agreement)
        say("The best class is the same for {}.", percentText(*found.agreement));
    for (const auto& [name, noise] : found.outputs)
        say("{}: {}", shortened(name), decibelText(noise.decibels()));
    return Status::Done;
}

} // namespace graft::cli
