#include "core/io/format.h"
#include "core/rewrite/rounding.h"
#include "core/session/steps/step_kind.h"

namespace graft {

Rewrite conversionOf(const Model& model)
{
    const Format& format = formatOf(model);
    if (!format.conversion)
        fail("it is {} already", format.noun);
    Model result = format.conversion->convert(model.graph(0), Conversion::Purpose::Export);
    Diagnostics warnings = std::exchange(result.warnings, {});
    Rewrite rewrite = replacing("convert-to-tflite", Fidelity::Rounding, {model, std::move(result)});
    rewrite.passes.front().feedsRounding = roundsAnywhere(model);
    rewrite.warnings = std::move(warnings);
    return rewrite;
}

StepKind convertStep()
{
    return {"convert", "", "Convert to TFLite", [](const Fields&, const Model& model, const StepContext& context) {
                Rewrite rewrite = conversionOf(model);
                // With a runtime on either side, it is checked like any other step, and on the user's data.
                return differInRuntime(model, rewrite.result) ? Applied{std::move(rewrite)}
                                                              : unlessItFails(std::move(rewrite), context);
            }};
}

} // namespace graft
