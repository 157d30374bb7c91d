#include "core/edits/edits.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/quantize/quantizer.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/rewrite/catalog.h"
#include "core/session/session.h"
#include "core/session/steps/step_kind.h"

namespace graft {
namespace {

quantize::Options optionsIn(const Fields& fields)
{
    const auto numberIn = [&](const char* name) {
        return fields.json.contains(name) ? std::optional(fields.real(name)) : std::nullopt;
    };
    return {quantize::modeNamed(fields.text("mode")),
            fields.flag("strict"),
            fields.flag("per_tensor"),
            fields.flag("plain"),
            edits::interfaceTypeNamed(fields.text("input_type", "float32")),
            edits::interfaceTypeNamed(fields.text("output_type", "float32")),
            fields.texts("skip_ops"),
            fields.texts("skip_nodes"),
            fields.text("target", ""),
            fields.text("runtime", "").empty() ? "" : tflite::releaseNamed(fields.text("runtime")),
            fields.texts("skip"),
            fields.texts("wide_nodes"),
            fields.integer("block", 0),
            numberIn("min_db"),
            numberIn("max_drop"),
            Fields{fields.object("labels")}.path("path", "")};
}

/// Throws `Refused` unless the target then runs every op. With no target, it does nothing.
Rewrite loweredFor(const quantize::Options& asked, const Model& model, bool isQuantized, const StepContext& context)
{
    if (asked.target.empty())
        return {model};
    const targets::Target& target = targets::named(asked.target);
    RewriteOptions options{.defaultOnly = true, .evaluator = context.runtime.evaluator(), .stop = context.stop};
    target.restrict(options.settings, !isQuantized);
    targets::keepToRelease(options.settings, asked.runtime);
    RuleList rules = defaultRules(options.settings);
    // The others would undo the quantizer's work, or the ops that its report names.
    if (isQuantized)
        rules = rulesNamed({"order-for-memory"});
    std::erase_if(rules,
                  [skipped = rulesNamed(asked.skippedRules)](const Rule* rule) { return contains(skipped, rule); });
    Rewrite rewrite = applyRules(model, rules, options);
    if (const Diagnostics refused = target.refusedOps(rewrite.result); !refused.empty())
        throw Refused(
            fmt::format("{} would refuse {}{}. The first: {}", target.name, countText(std::ssize(refused), "op"),
                        isQuantized ? " in this mode or with these types" : " even in float", refused.front().message));
    return rewrite;
}

/// The conversions between types have versions too, and keeping ops in float does not avoid them.
void requireRelease(const std::string& release, const Model& before, const Model& after)
{
    for (std::size_t index = 0; index < after.graphs.size() && !release.empty(); ++index) {
        for (const NodeId id : after.graph(index).order()) {
            const std::string why = tflite::whyTooNew(after.graph(index), id, release);
            if (!why.empty() &&
                (!before.graph(index).has(id) || tflite::whyTooNew(before.graph(index), id, release).empty()))
                throw Refused(why);
        }
    }
}

Applied runQuantize(const Fields& fields, const Model& model, const StepContext& context)
{
    const DataChoice data = context.data.over(DataChoice::fromJson(fields.object("data"))).settledFor(model);
    const quantize::Options options = optionsIn(fields);
    Rewrite rewrite = loweredFor(options, model, false, context);
    auto [quantizing, notes, report] =
        quantize::quantizeModel(rewrite.result, options, data.open(), context.runtime, context.progress, context.stop);
    quantizing.warnings = report.warnings;
    rewrite.extend(std::move(quantizing));
    rewrite.extend(loweredFor(options, rewrite.result, true, context));
    requireRelease(options.runtime, model, rewrite.result);
    return {std::move(rewrite), std::move(notes), std::make_shared<const quantize::Report>(std::move(report)),
            data.empty() ? std::nullopt : std::optional(data)};
}

std::string quantizeTitle(const Fields& fields)
{
    return "Quantize to " + fields.text("mode") +
           (fields.json.contains("min_db") ? fmt::format(" at {:g} dB", fields.real("min_db")) : "") +
           (Fields{fields.object("data")}.flag("random") ? " on random data" : "");
}

} // namespace

quantize::Options quantizeOptionsOf(const Command& command)
{
    return optionsIn({command.arguments});
}

StepKind quantizeStep()
{
    return {"quantize",
            "mode strict per_tensor plain input_type output_type skip_ops skip_nodes target runtime skip data "
            "wide_nodes block min_db max_drop labels",
            quantizeTitle, runQuantize, true};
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
    if (!options.target.empty())
        command.arguments["target"] = jsonText(options.target);
    if (!options.wideNodes.empty())
        command.arguments["wide_nodes"] = jsonTexts(options.wideNodes);
    if (options.block != 0)
        command.arguments["block"] = qint64{options.block};
    for (const auto& [name, number] :
         {std::pair("min_db", options.minDecibels), std::pair("max_drop", options.maxDrop)}) {
        if (number)
            command.arguments[name] = *number;
    }
    if (!options.labels.empty())
        command.arguments["labels"] = QJsonObject{{"path", jsonPath(options.labels)}};
    if (!options.skippedRules.empty())
        command.arguments["skip"] = jsonTexts(options.skippedRules);
    if (!options.runtime.empty())
        command.arguments["runtime"] = jsonText(tflite::releaseNamed(options.runtime));
    if (!data.empty())
        command.arguments["data"] = data.toJson();
    return command;
}

Command commands::takeMix(const Step& step, const graft::quantize::TriedMix& mix)
{
    graft::quantize::Options options = step.report->options;
    options.skippedNodes = mix.floatOps;
    options.wideNodes = mix.wideOps;
    options.minDecibels = options.maxDrop = std::nullopt;
    options.labels.clear();
    return quantize(options, DataChoice::of(step.command));
}

Command commands::keepInFloat(const Step& step, const std::vector<std::string>& names)
{
    const auto& chosen = step.report->chosen;
    graft::quantize::Options options = chosen ? quantizeOptionsOf(takeMix(step, *chosen)) : step.report->options;
    append(options.skippedNodes, names);
    options.isStrict = false;
    return quantize(options, DataChoice::of(step.command));
}

} // namespace graft
