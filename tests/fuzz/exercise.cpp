#include "tests/fuzz/exercise.h"

#include "core/graphdef/conversion/conversion.h"
#include "core/graphdef/dialect.h"
#include "core/graphdef/writer.h"
#include "core/inspect/attachments.h"
#include "core/inspect/costs.h"
#include "core/io/model_file.h"
#include "core/recipe/recipe.h"
#include "core/rewrite/catalog.h"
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
    Model model = smallModel();
    for (std::size_t step = 0; step < recipe.steps.size(); ++step) {
        // Such a step would read whatever file the fuzzer has come up with.
        if (recipeText({{}, {recipe.steps[step]}}).text().find("\"path\"") == std::string_view::npos)
            attempt([&] { model = replay(recipe, step, model, {absent}).rewrite.result; });
    }
    exportInMemory(model);
}

} // namespace

void exercise(const std::filesystem::path& file)
{
    const std::string extension = extensionOf(file);
    attempt([&] {
        if (extension == ".json")
            exerciseRecipe(loadRecipe(file));
        else if (extension == ".npy" || extension == ".npz")
            Dataset(file).checkFits(smallModel());
        else
            exerciseModel(loadModel(file));
    });
}

} // namespace graft::test
