#include "core/edits/end_types.h"
#include "core/quantize/quantizer.h"
#include "core/recipe/command_kinds.h"

namespace graft {
namespace {

quantize::Options optionsIn(const Fields& fields)
{
    const auto* mode = std::ranges::find(quantize::modeNames, fields.text("mode"));
    if (mode == quantize::modeNames.end())
        fail("there is no mode named '{}'", fields.text("mode"));
    return {static_cast<quantize::Mode>(mode - quantize::modeNames.begin()),
            fields.flag("strict"),
            fields.flag("per_tensor"),
            fields.flag("plain"),
            edits::endTypeNamed(fields.text("input_type", "float32")),
            edits::endTypeNamed(fields.text("output_type", "float32")),
            fields.texts("skip_ops"),
            fields.texts("skip_nodes")};
}

Applied runQuantize(const Fields& fields, const Model& model, const Workbench& bench)
{
    const DataChoice data = bench.data.empty() ? DataChoice::fromJson(fields.object("data")) : bench.data;
    auto [rewrite, notes, report] =
        quantize::quantizeModel(model, optionsIn(fields), data.open(), bench.runtime, bench.progress, bench.stop);
    rewrite.warnings = report.warnings;
    return {std::move(rewrite), std::move(notes), std::make_shared<const quantize::Report>(std::move(report))};
}

std::string quantizeTitle(const Fields& fields)
{
    return "Quantize to " + fields.text("mode") +
           (Fields{fields.object("data")}.flag("random") ? " on random data" : "");
}

} // namespace

CommandKind quantizeCommand()
{
    return {"quantize", quantizeTitle, runQuantize};
}

Command commands::quantize(const quantize::Options& options, const DataChoice& data)
{
    Command command{"quantize",
                    {{"mode", jsonText(quantize::modeNames.at(static_cast<std::size_t>(options.mode)))},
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

} // namespace graft
