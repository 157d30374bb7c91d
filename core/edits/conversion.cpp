#include "core/edits/conversion.h"

#include "core/graphdef/conversion/conversion.h"
#include "core/graphdef/dialect.h"
#include "core/rewrite/rounding.h"

namespace graft::edits {

Rewrite convertToTflite(const Model& model)
{
    static const Rule change{.name = "convert-to-tflite", .fidelity = Fidelity::Rounding};
    if (!graphdef::isGraphDef(model.graph(0)))
        fail("it is a .tflite model already");
    Model converted = graphdef::toTflite(model.graph(0), graphdef::Purpose::Export);
    std::vector<std::string> warnings = std::exchange(converted.warnings, {});
    Rewrite rewrite = replacing(change, {model, std::move(converted)});
    rewrite.passes.front().feedsRounding = roundsAnywhere(model);
    rewrite.warnings = std::move(warnings);
    return rewrite;
}

} // namespace graft::edits
