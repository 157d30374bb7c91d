#include "tests/fuzz/exercise.h"

#include "core/formats/tflite/format.h"
#include "core/formats/tflite/micro/memory.h"
#include "core/formats/tflite/ops/builder.h"
#include "core/graph/lists.h"
#include "core/io/model_file.h"
#include "core/notation/typed_rule.h"
#include "core/outline/structure.h"
#include "core/rewrite/catalog.h"
#include "core/session/advice.h"
#include "core/session/recipe.h"
#include "core/session/session.h"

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
    if (!formatOf(model).conversion) {
        tflite::write(model);
        return;
    }
    attempt([&] { formatOf(model).write(model, "out.pb"); });
    tflite::write(formatOf(model).conversion->convert(model.graph(0), Conversion::Purpose::Export));
}

void exerciseModel(const Model& model)
{
    attempt([&] { Outliner().structureOf(model, 0); });
    attempt([&] { formatOf(model).attachments(model); });
    attempt([&] { findMatches(model, allRules()); });
    attempt([&] { exportInMemory(model); });
    attempt([&] { exportInMemory(applyRules(model, defaultRules()).result); });
    if (formatOf(model).conversion)
        return;
    for (const char* target : {"gpu", "micro"})
        attempt([&] { adviceFor(model, target, {}); });
    attempt([&] { micro::memoryOf(model); });
}

Model smallModel()
{
    tflite::Builder b;
    return Model::of(b.finish({b.map("RELU", {b.conv(b.input({1, 2, 2, 3}), {})})}));
}

void exerciseRecipe(const Recipe& recipe)
{
    Runtime absent(programFolder() / "absent.so");
    Session session({.model = smallModel()});
    for (const Command& step : recipe.steps) {
        // Such a step would read whatever file the fuzzer has come up with.
        if (const Recipe one{.steps = {step}}; !step.arguments.contains("path") &&
                                               !step.arguments["data"].toObject().contains("path") &&
                                               !step.arguments.contains("labels"))
            attempt([&] { session.replay(one, {absent}); });
    }
    exportInMemory(session.model());
}

void exerciseRules(const std::string& text)
{
    for (const notation::TypedRule& typed : notation::parseRules(text)) {
        const auto again = notation::parseRules(typed.text());
        if (again.at(0).pattern != typed.pattern || again.at(0).replacement != typed.replacement)
            throw std::logic_error("a rule does not read back as it was");
        const Rule rule{.name = typed.name,
                        .family = RuleFamily::Own,
                        .match = std::bind_front(&notation::TypedRule::match, &typed)};
        attempt([&] { exportInMemory(applyRules(smallModel(), {&rule}).result); });
    }
}

} // namespace

void exercise(const std::filesystem::path& file)
{
    const std::string extension = extensionOf(file);
    attempt([&] {
        if (extension == ".json")
            exerciseRecipe(loadRecipe(file));
        else if (extension == ".rules")
            exerciseRules(readRuleFile(file));
        else if (contains(Dataset::extensions(), extension))
            Dataset(file).checkFits(smallModel());
        else
            exerciseModel(loadModel(file));
    });
}

} // namespace graft::test
