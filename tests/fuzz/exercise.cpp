#include "tests/fuzz/exercise.h"

#include "core/graph/lists.h"
#include "core/graphdef/conversion/conversion.h"
#include "core/graphdef/dialect.h"
#include "core/graphdef/writer.h"
#include "core/inspect/attachments.h"
#include "core/inspect/costs.h"
#include "core/io/model_file.h"
#include "core/rewrite/catalog.h"
#include "core/session/recipe.h"
#include "core/session/session.h"
#include "core/targets/target.h"
#include "core/tflite/builder.h"
#include "core/tflite/writer.h"

namespace graft::test {
namespace {

void attempt(const std::function<void()>& work)
{
    try {
        work();
    } catch (const Error&) {
        // The next piece of work may still get further.
    }
}

void exportInMemory(const Model& model)
{
    if (!graphdef::isGraphDef(model.graph(0))) {
        tflite::write(model);
        return;
    }
    attempt([&] { graphdef::write(model, graphdef::Encoding::Binary); });
    tflite::write(graphdef::toTflite(model.graph(0), graphdef::Purpose::Export));
}

void exerciseModel(const Model& model)
{
    attempt([&] { costsOf(model.graph(0)); });
    attempt([&] { attachmentsOf(model); });
    attempt([&] { findMatches(model, allRules()); });
    attempt([&] { exportInMemory(model); });
    attempt([&] { exportInMemory(applyRules(model, defaultRules()).result); });
    if (!graphdef::isGraphDef(model.graph(0)))
        attempt([&] { targets::gpu().refusedOps(model); });
}

Model smallModel()
{
    tflite::Builder b;
    return Model::of(b.finish({b.map("RELU", {b.conv(b.input({1, 2, 2, 3}), {})})}));
}

void exerciseRecipe(const Recipe& recipe)
{
    Runtime absent("");
    Session session({.model = smallModel()});
    for (const Command& step : recipe.steps) {
        // Such a step would read whatever file the fuzzer has come up with.
        if (const Recipe one{.steps = {step}};
            !step.arguments.contains("path") && !step.arguments["data"].toObject().contains("path"))
            attempt([&] { session.replay(one, {absent}); });
    }
    exportInMemory(session.model());
}

} // namespace

void exercise(const std::filesystem::path& file)
{
    const std::string extension = extensionOf(file);
    attempt([&] {
        if (extension == ".json")
            exerciseRecipe(loadRecipe(file));
        else if (contains(Dataset::extensions(), extension))
            Dataset(file).checkFits(smallModel());
        else
            exerciseModel(loadModel(file));
    });
}

} // namespace graft::test
