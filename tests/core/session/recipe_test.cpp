#include "core/data/npy.h"
#include "core/formats/graphdef/format.h"
#include "core/formats/tflite/file/reflection.h"
#include "core/formats/tflite/format.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/io/file.h"
#include "core/session/advice.h"
#include "core/session/fields.h"
#include "core/session/session.h"
#include "tests/support/random_graph.h"
#include "tests/support/raw_model.h"
#include "tests/support/support.h"

#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;

class RecipeTest : public QObject {
    Q_OBJECT

    /// A model, and the steps that made it.
    struct Work {
        Model model;
        Recipe recipe;

        void apply(const Command& command)
        {
            const Applied applied = run(command, model, {runtime()});
            if (applied.rewrite.passes.empty())
                fail("'{}' changes nothing", command.kind);
            model = applied.rewrite.result;
            recipe.steps.push_back(command);
        }

        edits::NodeRef opAt(std::string_view name) const
        {
            return {0, model.graph(0).producer(edits::tensorNamed(model, name).value)};
        }
    };

    std::filesystem::path pathOf(const char* name) const { return m_folder.filePath(name).toStdString(); }

    static Model replayed(const Recipe& recipe, Model model)
    {
        Session session({.model = std::move(model)});
        session.replay(recipe, {runtime()});
        return session.model();
    }

    static Recipe withSteps(const std::string& steps)
    {
        return parseRecipe(Buffer::ofText(R"({"graft_recipe": 1, "steps": [)" + steps + "]}"), {});
    }

    /// A channels-first input, a convolution, a clamp to 0…6, a bias and two more ops.
    static Model network(float weight = 0.5F, std::int64_t height = 4)
    {
        Builder b;
        const ValueId x = b.transpose(b.input({1, 2, height, 6}), {0, 2, 3, 1});
        const ValueId features =
            b.op("CONV_2D", {x, b.filled({3, 1, 1, 2}, weight), b.filled({3}, 0)}, {1, height, 6, 3},
                 {{"stride_h", std::int64_t{1}}, {"stride_w", std::int64_t{1}}});
        const ValueId clamped = b.map("MINIMUM", {b.map("MAXIMUM", {features, b.scalar(0)}), b.scalar(6)});
        const ValueId shifted = b.map("ADD", {clamped, b.tensor(floatConstant("shift", {3}, {1, 2, 3}))});
        return reloaded(Model::of(b.finish({b.map("TANH", {b.map("NEG", {shifted})})})));
    }

    static Model single(const char* op, DType dtype = DType::Float32, const Quantization& quantization = {},
                        const Shape& shape = image)
    {
        Builder b;
        return Model::of(b.finish({b.map(op, {b.input(shape, dtype, quantization)})}));
    }

    /// One line for each op: "cause: reason [rule]".
    static QString refusals(const targets::Target& target, const Model& model)
    {
        QStringList lines;
        for (const Diagnostic& op : adviceFor(model, std::string(target.name), runtime().evaluator()).refused)
            lines.append(QString::fromStdString(fmt::format("{}: {} [{}]", op.code, op.message, op.cure)));
        return lines.join('\n');
    }

    static Model optimizedFor(const std::string& target, const Model& model)
    {
        return run(commands::applyRules({}, {.target = target}), model, {runtime()}).rewrite.result;
    }

    QTemporaryDir m_folder;

private Q_SLOTS:
    void aSavedRecipeGivesTheSameBytes()
    {
        writeFile(pathOf("shift.npy"), writeNpy({DType::Float32, {3}, Buffer::of(std::vector{-1.0F, 0.0F, 1.0F})}));
        Work work{network(), {"network.tflite"}};
        work.apply(commands::cut({}, {"neg"}));
        work.apply(commands::bypass(work.model, work.opAt("neg")));
        work.apply(replacingConstant("shift", pathOf("shift.npy").string()));
        work.apply(commands::setAttribute(work.model, work.opAt("conv_2d"), "stride_w", "2"));
        work.apply(commands::setShapes({{"input", {2, 2, 4, 6}}}));
        work.apply({"channels-last", {{"tensor", "input"}}});
        const Site clamp = findMatches(work.model, {&ruleNamed("clamp-to-relu")}).matches.at(0).site;
        work.apply(commands::applyMatch(work.model, {clamp}, {}));
        work.apply(commands::applyRules({"fuse-activation"}, {.target = "micro"}));
        work.apply(commands::rename({{"neg", "größe"}}, false));
        QCOMPARE(printed(work.model.graph(0)), "%1 = CONV_2D+RELU6(%0, [0.5, 0.5, 0.5, 0.5, 0.5, 0.5], [0, 0, 0])\n"
                                               "%2 = ADD(%1, [-1, 0, 1])\nreturn %2");
        work.apply(commands::quantize({}, {.format = {Range{-1, 1}}, .isRandom = true}));
        work.apply({"type", {{"tensor", "input"}, {"type", "uint8"}}});
        work.apply(commands::changeAllTypes("", "int8"));

        stageRecipe(work.recipe, pathOf("recipe.json")).commit();
        const Recipe loaded = loadRecipe(pathOf("recipe.json"));
        QCOMPARE(loaded.model, "network.tflite");
        QVERIFY(loaded.steps == work.recipe.steps);
        const Model again = replayed(loaded, network());
        QVERIFY(bytesOf(again) == bytesOf(work.model));
        const Graph& graph = again.graph(0);
        QCOMPARE(typeText(graph.type(graph.inputs().at(0))), "uint8 2×4×6×2");
        QCOMPARE(typeText(graph.type(graph.outputs().at(0))), "int8 2×4×3×3");
        QCOMPARE(labelOf(graph, graph.outputs().at(0)), "größe");
    }

    void aConversionIsReplayed()
    {
        const Model frozen = graphdef::read(Buffer::ofText(R"(
            node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
                   attr { key: "shape" value { shape { dim { size: 4 } } } } }
            node { name: "y" op: "Relu" input: "x" attr { key: "T" value { type: DT_FLOAT } } })"))
                                 .value();
        const Recipe recipe = parseRecipe(recipeText({.steps = {Command{"convert"}}}, {}), {});
        QCOMPARE(printed(reloaded(replayed(recipe, frozen)).graph(0)), "%1 = RELU(%0)\nreturn %1");
    }

    void versionOneStaysReadableAndFitsRetrainedWeights()
    {
        const Recipe recipe = parseRecipe(Buffer::ofText("\xef\xbb\xbf"
                                                         R"({
            "graft_recipe": 1,
            "model": "network.tflite",
            "steps": [
                {"step": "cut", "inputs": [], "outputs": ["neg"]},
                {"step": "bypass", "op": "ADD", "at": "add", "number": 4},
                {"step": "attribute", "op": "CONV_2D", "at": "conv_2d", "name": "stride_h", "value": "2"},
                {"step": "shape", "shapes": {"input": [3, 2, 4, 6]}},
                {"step": "channels-last", "tensor": "input"},
                {"step": "rules", "target": "micro"},
                {"step": "rename", "names": {"neg": "scores"}}
            ]})"),
                                          {});
        const Model result = replayed(recipe, network(2));
        QCOMPARE(printed(result.graph(0)),
                 "%1 = CONV_2D+RELU6(%0, [2, 2, 2, 2, 2, 2], [0, 0, 0])\n%2 = NEG(%1)\nreturn %2");
        QCOMPARE(result.graph(0).shape(edits::tensorNamed(result, "scores").value), (Shape{3, 2, 6, 3}));
        QCOMPARE(titleOf(recipe.steps.at(5)), "Optimize for micro");
    }

    void whatIsNoRecipeIsRefused()
    {
        const auto errorFor = [](const char* text) { return errorOf([&] { parseRecipe(Buffer::ofText(text), {}); }); };
        QCOMPARE(errorFor(R"({"graft_recipe": 3, "steps": []})"),
                 "it has version 3, and this Graft reads versions 1 to 2");
        QCOMPARE(errorFor(""), "it is empty");
        VERIFY_CONTAINS(errorFor("[]"), "this is not a recipe");
        VERIFY_CONTAINS(errorFor("{\n\"steps\": ]}"), "it is not JSON, at line 2");
        QCOMPARE(errorOf([] { withSteps(R"({"step": "convert"}, {"step": "prune"})"); }),
                 "step 2: this version of Graft has no step named 'prune'");
        QCOMPARE(errorOf([] { withSteps(R"({"step": "cut", "output": ["neg"]})"); }),
                 "step 1: 'cut' has no field 'output'. It takes inputs, outputs");
        VERIFY_CONTAINS(errorOf([&] { loadRecipe(pathOf("missing.json")); }), "missing.json");
    }

    void aStepThatNoLongerFitsIsNamed()
    {
        const Recipe recipe{.steps = {commands::rename({{"input", "image"}}, false), commands::cut({}, {"neg"})}};
        QCOMPARE(errorOf([&] { replayed(recipe, single("ABS")); }),
                 "Step 2 of the recipe, “Choose outputs”, no longer fits: no tensor is named 'neg'.");
        QCOMPARE(errorOf([] { replayed(withSteps(R"({"step": "rules"})"), single("ABS")); }),
                 "Step 1 of the recipe, “Optimize”, no longer fits: it finds nothing to change.");
    }

    void anEditNeverGoesByPositionAlone()
    {
        const Work work{network()};
        const Recipe recipe{.steps = {commands::bypass(work.model, work.opAt("neg"))}};
        const Model renamed = edits::renamed(network(), {{"neg", "other"}}).result;
        VERIFY_CONTAINS(errorOf([&] { replayed(recipe, renamed); }), "the model has no NEG at 'neg'");
    }

    void aMatchThatIsFoundByPositionSaysSo()
    {
        const Site clamp = findMatches(network(), {&ruleNamed("clamp-to-relu")}).matches.at(0).site;
        const Recipe recipe{.steps = {commands::applyMatch(network(), {clamp}, {})}};
        const auto warningsOn = [&](const Model& model, const char* newName) {
            Session session({.model = edits::renamed(model, {{labelOf(model.graph(0), clamp.root), newName}}).result});
            session.replay(recipe, {runtime()});
            return textOf(session.step(1)->warnings);
        };
        VERIFY_CONTAINS(warningsOn(network(), "other"), "by its position");
        QCOMPARE(warningsOn(network(), labelOf(network().graph(0), clamp.root).c_str()), "");
        VERIFY_CONTAINS(errorOf([&] { warningsOn(network(1, 8), "other"); }), "the model has no ");
    }

    void pathsStartAtTheRecipe()
    {
        for (const std::string name : {"100% größe #1?.npy", "caf\xe9.npy", "a%41:b.npy"}) {
            const Recipe recipe{.steps = {replacingConstant("shift", "/home/work/data/" + name)}};
            const Buffer text = recipeText(recipe, "/home/work/recipes");
            QVERIFY2(text.text().find("\"../data/") != std::string_view::npos, std::string(text.text()).c_str());
            QCOMPARE(Fields{parseRecipe(text, "/moved/recipes").steps.at(0).arguments}.path("path"),
                     "/moved/data/" + name);
        }
        QCOMPARE(jsonPath("my photos/größe.png"), "my photos/größe.png");
        QCOMPARE((Fields{{{"path", "50% off.npy"}}}.path("path")), "50% off.npy");
    }

    void versionOneKeepsItsPathsAndItsValueRange()
    {
        const auto dataOf = [](const char* step) {
            const std::string text = fmt::format(R"({{"graft_recipe": 1, "steps": [{}]}})", step);
            return DataChoice::of(parseRecipe(Buffer::ofText(text), "/elsewhere").steps.at(0));
        };
        QVERIFY((dataOf(R"({"step": "quantize", "mode": "int8", "data": {"path": "a%41"}})") ==
                 DataChoice{"a%41", {Range{0, 1}}}));
        QVERIFY((dataOf(R"({"step": "quantize", "mode": "int8", "data": {"path": "a", "high": 255}})").format.range ==
                 Range{0, 255}));
        QVERIFY((dataOf(R"({"step": "quantize", "mode": "int8"})").format.range == Range{0, 1}));
        QVERIFY((dataOf(R"({"step": "rules", "rules": ["insert-fake-quant"]})").format.range == Range{0, 1}));
        const Buffer newer = Buffer::ofText(R"({"graft_recipe": 2, "steps": [{"step": "quantize", "mode": "int8"}]})");
        QVERIFY(!DataChoice::of(parseRecipe(newer, {}).steps.at(0)).format.range);
    }

    void otherDataIsReadAsTheStepsOwnWas()
    {
        const DataChoice stored{"old", {Range{0, 255}, {1}, {2}, true}};
        QVERIFY((DataChoice{"new"}.over(stored) == DataChoice{"new", stored.format}));
        QVERIFY((DataChoice{{}, {Range{-1, 1}}}.over(stored) == DataChoice{"old", {Range{-1, 1}, {}, {}, true}}));
        QVERIFY(!DataChoice{"new"}.over({{}, {Range{0, 1}}, true}).format.range);
    }

    void aRecipeReplacesOnlyARecipe()
    {
        saveModel(network(), pathOf("model.tflite"));
        VERIFY_CONTAINS(errorOf([&] { stageRecipe({}, pathOf("model.tflite")).commit(); }), "not a recipe");
        QCOMPARE(sizeOf(loadModel(pathOf("model.tflite"))), sizeOf(network()));
        stageRecipe({}, pathOf("twice.json")).commit();
        stageRecipe({"/private/folder/second.tflite"}, pathOf("twice.json")).commit();
        QCOMPARE(loadRecipe(pathOf("twice.json")).model, "second.tflite");
    }

    void eachCauseOfARefusalIsNamed()
    {
        QCOMPARE(refusals(targets::cpu(), network()), "");
        QCOMPARE(refusals(targets::gpu(), single("ZEROS_LIKE")), "op: gpu has no ZEROS_LIKE []");
        QCOMPARE(refusals(targets::micro(), single("TANH", DType::UInt8, scaled(1))),
                 "type: micro has no TANH for uint8 []");
        QCOMPARE(refusals(targets::gpu(), single("ABS", DType::Float32, {}, {2, 2, 2, 2, 2})),
                 "rank: gpu takes ABS up to rank 4, and this has rank 5 []");
        QCOMPARE(refusals(targets::gpu(), single("SOFTMAX")),
                 "setting: on gpu, SOFTMAX needs a beta of 1, and rank 2 at least [lower-function]");
        RawModel raw;
        raw.codes[0].set("version", std::int64_t{3});
        raw.codes[0].set("builtin_code", tflite::enumerator("BuiltinOperator", "SUB"));
        QCOMPARE(refusals(targets::gpu(), tflite::read(raw.bytes())),
                 "version: gpu takes SUB up to version 2, and this is version 3 [lower-version]");
        VERIFY_CONTAINS(errorOf([] { targets::named("tpu"); }), "cpu, gpu and micro");
    }

    void theRuleThatFixesARefusalIsNamedAndRuns()
    {
        Builder b;
        const Model model =
            Model::of(b.finish({b.map("MUL", {b.map("RELU_0_TO_1", {b.input({2})}), b.halves({2}, {2, 3})})}));
        QCOMPARE(refusals(targets::micro(), model), "op: micro has no RELU_0_TO_1 [relu-to-clamp]\n"
                                                    "type: micro has no DEQUANTIZE for float16 [widen-weights]");
        QCOMPARE(refusals(targets::micro(), optimizedFor("micro", model)), "");
        VERIFY_CONTAINS(printed(optimizedFor("gpu", model).graph(0)), "DEQUANTIZE");
        QCOMPARE(printed(optimizedFor("cpu", model).graph(0)), printed(model.graph(0)));
    }

    void theOldestRuntimeComesFromTheNewestOp()
    {
        Builder b;
        const ValueId newest = b.map("RELU_0_TO_1", {b.map("RELU", {b.input(image)})});
        const Model model = Model::of(b.finish({b.map("TANH", {newest})}));
        QCOMPARE(tflite::oldestRuntimeText(model, tflite::oldestRuntime(model).value()),
                 "The oldest runtime that loads it is 2.10.0, for version 1 of RELU_0_TO_1 at 'relu_0_to_1'.");
    }

    void microGetsAClampOnlyAsAFusedActivation()
    {
        const auto clamped = [](bool afterLayer) {
            Builder b;
            const ValueId x = afterLayer ? b.conv(b.input(image), {}) : b.input(image);
            return Model::of(b.finish({b.map("MINIMUM", {b.map("MAXIMUM", {x, b.scalar(-1)}), b.scalar(1)})}));
        };
        QCOMPARE(printed(optimizedFor("cpu", clamped(false)).graph(0)), "%1 = RELU_N1_TO_1(%0)\nreturn %1");
        QCOMPARE(printed(optimizedFor("micro", clamped(false)).graph(0)), printed(clamped(false).graph(0)));
        const Model fused = optimizedFor("micro", clamped(true));
        VERIFY_CONTAINS(printed(fused.graph(0)), "CONV_2D+RELU_N1_TO_1");
        QCOMPARE(sizeOf(fused).ops, 1);
    }

    void noRuleIntroducesWhatATargetRefuses()
    {
        for (unsigned seed = 0; seed < 120; ++seed) {
            const Model model = Model::of(randomGraph(seed));
            for (const targets::Target* target : targets::all()) {
                const Diagnostics refused = target->refusedOps(optimizedFor(std::string(target->name), model));
                QVERIFY2(refused.empty() || !target->refusedOps(model).empty(),
                         fmt::format("seed {}: {}", seed, textOf(refused).toStdString()).c_str());
            }
        }
    }

    void aReluIsSpelledOut()
    {
        QCOMPARE(rewritten(single("RELU_N1_TO_1").graph(0), "relu-to-clamp"),
                 "%1 = MAXIMUM(%0, -1)\n%2 = MINIMUM(%1, 1)\nreturn %2");
        QCOMPARE(rewritten(single("RELU_0_TO_1", DType::Int8, scaled(0.125F, -5)).graph(0), "relu-to-clamp"),
                 "%1 = MAXIMUM(%0, 0)\n%2 = MINIMUM(%1, 1)\nreturn %2");
    }
};

QTEST_GUILESS_MAIN(RecipeTest)
#include "recipe_test.moc"
