#include "core/edits/edits.h"
#include "core/formats/tflite/quantize/quantizer.h"
#include "core/graph/lists.h"
#include "core/session/session.h"
#include "core/session/steps/step_kind.h"

namespace graft {
namespace {

quantize::Options optionsIn(const Fields& fields)
{
    return {quantize::modeNamed(fields.text("mode")),
            fields.flag("strict"),
            fields.flag("per_tensor"),
            fields.flag("plain"),
            edits::interfaceTypeNamed(fields.text("input_type", "float32")),
            edits::interfaceTypeNamed(fields.text("output_type", "float32")),
            fields.texts("skip_ops"),
            fields.texts("skip_nodes")};
}

Applied runQuantize(const Fields& fields, const Model& model, const StepContext& context)
{
    const DataChoice data = context.data.over(DataChoice::fromJson(fields.object("data"))).settledFor(model);
    auto [rewrite, notes, report] =
        quantize::quantizeModel(model, optionsIn(fields), data.open(), context.runtime, context.progress, context.stop);
    rewrite.warnings = report.warnings;
    return {std::move(rewrite), std::move(notes), std::make_shared<const quantize::Report>(std::move(report)),
            data.empty() ? std::nullopt : std::optional(data)};
}

std::string quantizeTitle(const Fields& fields)
{
    return "Quantize to " + fields.text("mode") +
           (Fields{fields.object("data")}.flag("random") ? " on random data" : "");
}

} // namespace

quantize::Options quantizeOptionsOf(const Command& command)
{
    return optionsIn({command.arguments});
}

StepKind quantizeStep()
{
    return {"quantize", "mode strict per_tensor plain input_type output_type skip_ops skip_nodes data", quantizeTitle,
            runQuantize, true};
}

Command commands::quantize(const quantize::Options& options, const DataChoice& data)
{
    Command command{"quantize",
                    {{"mode", jsonText(options.modeName())},
                     {"strict", options.isStrict},
                     {"per_tensor", options.isPerTensor},
                     {"plain", options.isPlain},
                     {"input_type", jsonText(nameOf(options.inputType))},
                     {"output_type", jsonText(nameOf(options.outputType))},
                     {"skip_ops", jsonTexts(options.skippedOps)},
                     {"skip_nodes", jsonTexts(options.skippedNodes)}}};
    if (!data.empty())
        command.arguments["data"] = data.toJson();
    return command;
}

Command commands::keepInFloat(const Step& step, const std::vector<std::string>& names)
{
    graft::quantize::Options options = step.report->options;
    append(options.skippedNodes, names);
    options.isStrict = false;
    return quantize(options, DataChoice::of(step.command));
}

} // namespace graft
