#include "app/cli/job.h"
#include "app/cli/output.h"
#include "core/edits/edits.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "core/outline/cost_table.h"
#include <cmath>

namespace graft::cli {
namespace {

QJsonObject jsonReport(const quantize::Report& report)
{
    const double totalHarm = report.totalHarm();
    QJsonArray ops;
    for (const quantize::OpReport& op : report.ops) {
        QJsonObject entry{{"op", jsonText(op.op)},
                          {"tensor", jsonText(op.name)},
                          {"subgraph", static_cast<qint64>(op.graph)},
                          {"quantized", op.whyFloat.empty()},
                          {"precision", jsonText(report.precisionOf(op))},
                          {"harm", op.outputNoise ? QJsonValue(op.harm() / totalHarm) : QJsonValue()},
                          {"own_db", jsonDecibels(op.own)},
                          {"accumulated_db", jsonDecibels(op.accumulated)}};
        if (!op.whyFloat.empty())
            entry["reason"] = jsonText(op.whyFloat);
        ops.append(entry);
    }
    QJsonArray outputs;
    for (const quantize::OutputReport& output : report.outputs)
        outputs.append(QJsonObject{{"tensor", jsonText(output.name)}, {"db", jsonDecibels(output.decibels)}});
    QJsonObject json{{"mode", jsonText(report.options.modeName())},
                     {"ranges_from", jsonText(report.rangeSource)},
                     {"ops", ops},
                     {"outputs", outputs}};
    QJsonArray mixes;
    for (const quantize::TriedMix& mix : report.mixes)
        mixes.append(QJsonObject{{"weight_bytes", qint64{mix.weightBytes}},
                                 {"db", jsonDecibels(mix.decibels)},
                                 {"drop", mix.drop ? QJsonValue(*mix.drop) : QJsonValue()},
                                 {"chosen", mix == report.chosen}});
    if (!mixes.empty())
        json["mixes"] = mixes;
    return json;
}

void sayReport(const quantize::Report& report, std::size_t worstCount)
{
    say("{}{}", report.headline(), report.rangeSource.empty() ? "" : " Ranges come from " + report.rangeSource + ".");
    for (const quantize::OpReport& op : report.ops) {
        if (!op.whyFloat.empty())
            say("  float: {} '{}': {}", op.op, op.name, op.whyFloat);
    }
    say("{}", report.errorSource);
    for (const quantize::OutputReport& output : report.outputs)
        say("  output '{}': {}", output.name, decibelText(output.decibels));
    if (const auto& chosen = report.chosen)
        say("It is the cheapest mix that was found among {}: {}.", report.mixes.size(), chosen->text());
    const auto worst = report.worst(worstCount);
    const double totalHarm = report.totalHarm();
    if (!worst.empty())
        say("{:>10} {:>12} {:>6}  {}", "own", "accumulated", "harm",
            "the ops that cost the outputs most for their size");
    for (const quantize::OpReport* op : worst)
        say("{:>10} {:>12} {:>6}  {} '{}'", decibelText(op->own.value()), decibelText(op->accumulated.value()),
            shareText(op->harm() / totalHarm), op->op, op->name);
}

} // namespace

Status quantizeFile(const Arguments& arguments)
{
    if (!formatFor(arguments.output).offersQuantizing)
        failFully("Cannot write {}: the name of a quantized model must end in .tflite.", arguments.output);
    quantize::Options options = arguments.quantizing;
    options.target = arguments.choices.target;
    options.runtime = arguments.choices.runtime;
    options.skippedRules = arguments.choices.skipped;
    options.labels = arguments.labels;
    if (options.hasGoal() && !std::isfinite(options.minDecibels.value_or(0) + options.maxDrop.value_or(0)))
        failFully("--min-db and --max-drop take a finite number.");
    for (const auto& [name, dtype] :
         {std::pair(&arguments.inputType, &options.inputType), std::pair(&arguments.outputType, &options.outputType)})
        *dtype = name->empty() ? DType::Float32 : edits::interfaceTypeNamed(*name);
    Job job(arguments);
    if (arguments.cuts())
        job.apply(commands::cut(arguments.inputs, arguments.outputs));
    // Every op of a frozen graph would round on its own, unless biases and activations are in their layers.
    if (needsConversion(job.model(), arguments.output))
        job.optimizeAndConvert({});
    const auto report = job.apply(commands::quantize(options, arguments.choices.data))->report;
    const bool hasData = !arguments.choices.data.empty();
    if (arguments.worstCount && (arguments.json || !hasData))
        job.warnOfNoEffect(
            fmt::format("--worst has no effect {}.", hasData ? "on JSON, which lists every op" : "without data"));
    if (options.isPlain && !options.needsRanges() && options.mode != quantize::Mode::Int4 && !hasData)
        job.warnOfNoEffect(fmt::format("--plain has no effect in the {} mode without data.", options.modeName()));
    job.report()["quantization"] = jsonReport(*report);
    if (!arguments.json)
        sayReport(*report, arguments.worstCount.value_or(10));
    return job.finish();
}

} // namespace graft::cli
