#include "core/check/comparison.h"
#include "core/check/step_regions.h"
#include "core/check/timing.h"
#include "core/data/random_inputs.h"
#include "core/run/slices.h"
#include "resources/sample.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/support.h"
#include "tests/support/wrong_rules.h"

#include <QTemporaryDir>
#include <QTest>

#include <csignal>
#include <thread>

using namespace graft;
using namespace graft::test;

class CheckerTest : public QObject {
    Q_OBJECT

    static QString text(const Verdict& verdict) { return QString::fromStdString(verdictText(verdict)); }
    static Checker checker() { return Checker(runtime()); }

    static Model relu(DType dtype = DType::Float32, const Quantization& quantization = {})
    {
        Builder b;
        return Model::of(b.finish({b.map("RELU", {b.input(image, dtype, quantization)})}));
    }

    static Model scaledBy(float factor)
    {
        Builder b;
        return Model::of(b.finish({b.map("MUL", {b.input(image), b.scalar(factor)})}));
    }

    /// Multiplies by a little more than the graph does.
    static Rule nudging(float factor, Fidelity fidelity)
    {
        return {.name = "nudge",
                .fidelity = fidelity,
                .roots = {Kind::Mul},
                .match = [factor](const Graph& graph, NodeId id) -> Outcome {
                    return Match{{id}, "nudge", [=, op = graph.op(id).value()](Edit& edit) mutable {
                                     op.operands[1] = edit.addNamed(floatConstant("factor", {}, {factor}));
                                     edit.modify(id, op);
                                 }};
                }};
    }

    static std::vector<Pass> once(const Model& model, const Rule& rule)
    {
        return applyMatch(model, findMatches(model, {&rule}).matches.at(0)).passes;
    }

private Q_SLOTS:
    void anOutputThatIsResizedAsItRunsIsTimed()
    {
        Builder b;
        const ValueId x = b.input({-1, 4});
        const ValueId sizes =
            b.node("SHAPE", {x}, {{.type = {DType::Int32, {2}}}}, {{"out_type", Enumerator{2}}}).front();
        const ValueId larger = b.map("MAXIMUM", {sizes, b.ints({1, 1})});
        const Model model = Model::of(b.finish({b.op("SLICE", {b.map("TANH", {x}), b.ints({0, 0}), larger}, {-1, 4})}));
        QVERIFY(Stopwatch{runtime()}.compare(model, model).after > 0);
    }
    void theRuntimeComputes()
    {
        const Model model = scaledBy(2);
        std::vector<float> numbers(90, 1.5F);
        const Sample results =
            runtime()
                .run(model, entryOf(model), {{{DType::Float32, image, Buffer::of(numbers)}}}, Kernels::Builtin, {})
                .at(0);
        QVERIFY(results.at(0).shape == image);
        QVERIFY(results.at(0).data == Buffer::of(std::vector<float>(90, 3)));
    }

    void outputsThatTheDataSizesAreRead()
    {
        Builder b;
        const Model model =
            Model::of(b.finish(b.node("WHERE", {b.input({40}, DType::Bool)}, {{.type = {DType::Int64, {-1, 1}}}})));
        const auto flags = [](std::size_t count) {
            std::vector<std::uint8_t> bytes(40);
            std::fill_n(bytes.rbegin(), count, 1);
            return Sample{{DType::Bool, {40}, Buffer::of(bytes)}};
        };
        const auto results =
            runtime().run(model, entryOf(model), {flags(2), flags(30), flags(0)}, Kernels::Builtin, {});
        QVERIFY(results.at(0).at(0).data == Buffer::of(Ints{38, 39}));
        QVERIFY((results.at(1).at(0).shape == Shape{30, 1}));
        QVERIFY(results.at(2).at(0).data.empty());
    }

    void aPlantedWrongRuleIsCaught()
    {
        // The two differ only above 6.
        const Rule wrong = swapping(Kind::Relu, Kind::Relu6);
        for (const Model& model : {relu(), relu(DType::Int8, scaled(0.05F))}) {
            const auto passes = applyRules(model, {&wrong}).passes;
            VERIFY_CONTAINS(text(checker().checkPass(passes.at(0))), "failed: 'relu' differs by up to");
            VERIFY_CONTAINS(text(checker().checkHistory(model, passes)), "failed: after swap");
        }
    }

    void aWrongBoundIsCaughtWhereverItLies()
    {
        Builder b;
        const Model model = Model::of(b.finish({b.map("MINIMUM", {b.map("RELU", {b.input(image)}), b.scalar(5000)})}));
        const Rule wrong{
            .name = "unbound", .roots = {Kind::Minimum}, .match = [](const Graph& graph, NodeId id) -> Outcome {
                return Match{
                    {id}, "", [y = graph.output(id), x = graph.node(id).inputs[0]](Edit& edit) { edit.merge(y, x); }};
            }};
        QCOMPARE(checker().checkPass(once(model, wrong).at(0)).status, Verdict::Status::Failed);
    }

    void eachFidelityHasItsStandard()
    {
        const auto verdict = [](float factor, Fidelity fidelity) {
            const Rule rule = nudging(factor, fidelity);
            return checker().checkPass(once(scaledBy(2), rule).at(0));
        };
        QCOMPARE(text(verdict(2, Fidelity::Exact)), "passed, identical");
        QCOMPARE(verdict(std::nextafter(2.0F, 3.0F), Fidelity::Exact).status, Verdict::Status::Failed);
        VERIFY_CONTAINS(text(verdict(2.00001F, Fidelity::Rounding)), "passed, largest error");
        QCOMPARE(verdict(2.01F, Fidelity::Rounding).status, Verdict::Status::Failed);
        QCOMPARE(text(verdict(3, Fidelity::Lossy)), "passed, largest error 12");
    }

    void aResultThatCannotRunFails()
    {
        const Rule wrong = swapping(Kind::Relu, Kind::ReluN1To1, Fidelity::Lossy);
        VERIFY_CONTAINS(text(checker().checkPass(once(relu(DType::Int16, scaled(0.01F)), wrong).at(0))),
                        "failed: it ran before, and now LiteRT cannot run it: Only float32");
    }

    void theBaselineStartsAgainAfterALossyStep()
    {
        const Rule lossy = nudging(3, Fidelity::Lossy);
        const Rule wrong = nudging(4, Fidelity::Exact);
        const Rule right = nudging(3, Fidelity::Exact);
        const Model model = scaledBy(2);
        for (const Rule* next : {&right, &wrong}) {
            auto passes = once(model, lossy);
            passes.push_back(once(Model{{passes[0].after}}, *next).at(0));
            QCOMPARE(checker().checkHistory(model, passes).status,
                     next == &right ? Verdict::Status::Passed : Verdict::Status::Failed);
        }
    }

    void aStepIsCheckedWhereTheModelCannotRun()
    {
        Builder b;
        const ValueId mystery = b.map("STABLEHLO_CBRT", {b.input(image)});
        const Model model = Model::of(
            b.finish({b.map("STABLEHLO_CBRT", {b.reshape(b.map("MAXIMUM", {mystery, b.scalar(0)}), image)})}));
        const auto passes = applyRules(model, defaultRules()).passes;
        QCOMPARE(passes.size(), 2U);
        QCOMPARE(text(checker().checkStep(passes)), "passed, identical");
        VERIFY_CONTAINS(text(checker().checkHistory(model, passes)), "not checked: LiteRT cannot");
    }

    void separateChangesAreSeparateRegions()
    {
        const auto regions = changedRegions(applyRules(sampleModel(), {&ruleNamed("clamp-to-relu")}).passes.at(0));
        QCOMPARE(regions.size(), 2U);
        QCOMPARE(printed(regions[0].before), "%1 = MINIMUM(%0, 6)\n%2 = MAXIMUM(%1, 0)\nreturn %2");
        QCOMPARE(printed(regions[0].after), "%1 = RELU6(%0)\nreturn %1");
    }

    void slicesComputeWhatTheWholeGraphDoes()
    {
        const Model model = Model::of(transformer(4200, 1));
        const Graph& graph = model.graph(0);
        const auto samples = randomSamples({&graph.value(graph.inputs()[0]), &graph.value(graph.inputs()[1])},
                                           InputStyle::Declared, boundsIn(graph));
        QVERIFY(runInSlices(runtime(), model, entryOf(model), samples, Kernels::Builtin, {}) ==
                runtime().run(model, entryOf(model), samples, Kernels::Builtin, {}));
        const Rule wrong = nudging(1.01F, Fidelity::Exact);
        QCOMPARE(checker().checkHistory(model, once(model, wrong)).status, Verdict::Status::Failed);
    }

    void aLongGraphRunsWholeWhereItCannotBeCut()
    {
        // LiteRT takes no input of rank 9.
        Builder b;
        ValueId x = b.reshape(b.input({2}), {1, 1, 1, 1, 1, 1, 1, 1, 2});
        for (int op = 0; op < 4200; ++op)
            x = b.map("NEG", {x});
        const Model model = Model::of(b.finish({b.reshape(x, {2})}));
        QCOMPARE(text(checker().compareModels(model, model)), "passed, identical");
    }

    void everySignatureIsCompared()
    {
        const auto withSecond = [](float factor) {
            Model model = scaledBy(2);
            model.graphs.push_back(scaledBy(factor).graphs[0]);
            for (const std::size_t index : {0, 1})
                model.signatures.push_back({index == 0 ? "first" : "second",
                                            index,
                                            {{"x", model.graph(index).inputs()[0]}},
                                            {{"y", model.graph(index).outputs()[0]}}});
            return model;
        };
        QCOMPARE(text(checker().compareModels(withSecond(3), withSecond(3))), "passed, identical");
        VERIFY_CONTAINS(text(checker().compareModels(withSecond(3), withSecond(4))), "(signature 'second')");
        QCOMPARE(text(checker().compareModels(withSecond(3), scaledBy(2))), "failed: their signatures differ");
    }

    void aNanOnOneSideNeverPasses()
    {
        const auto tensor = [](float number) {
            return Tensor{DType::Float32, {2}, Buffer::of(std::vector{1e9F, number})};
        };
        QVERIFY(!differenceOf(tensor(1), {}, tensor(NAN), {}).isWithin(modelRounding));
        QVERIFY(!differenceOf(tensor(INFINITY), {}, tensor(1), {}).isWithin(modelRounding));
        QVERIFY(differenceOf(tensor(NAN), {}, tensor(-NAN), {}).isWithin(noTolerance));
    }

    void aKilledWorkerMeansNotChecked()
    {
        Runtime own;
        const Checker checking(own);
        QCOMPARE(checking.compareModels(relu(), relu()).status, Verdict::Status::Passed);
        kill(own.workerId(), SIGSTOP);
        const std::jthread killer([worker = own.workerId()] {
            std::this_thread::sleep_for(std::chrono::milliseconds(300));
            kill(worker, SIGKILL);
        });
        QCOMPARE(text(checking.compareModels(relu(), relu())), "not checked: the worker crashed (Killed)");
        QCOMPARE(checking.compareModels(relu(), relu()).status, Verdict::Status::Passed);
    }

    void aMissingOrForeignLibraryMeansNotChecked()
    {
        const QTemporaryDir folder;
        const std::filesystem::path library = folder.filePath("libLiteRt.so").toStdString();
        Runtime own(library);
        VERIFY_CONTAINS(text(Checker(own).compareModels(relu(), relu())), "not checked: the LiteRT library is missing");
        std::filesystem::create_symlink(litert::backend().library(), library);
        writeText(library.parent_path() / "RELEASE", "9.9.9\n");
        VERIFY_CONTAINS(text(Checker(own).compareModels(relu(), relu())), "is LiteRT 9.9.9, and Graft needs");
    }

    void anOutputLargerThanDeclaredCanBeTimed()
    {
        Builder b;
        const ValueId x = b.map("LOGISTIC", {b.input({-1, 500'000})});
        const Model model =
            Model::of(b.finish({b.map("ABS", {b.op("RESHAPE", {x, b.ints({1, -1, 2})}, {-1, -1, 2})})}));
        QVERIFY(Stopwatch{runtime()}.compare(model, model).after > 0);
    }

    void theSamplePassesEveryCheck() { QVERIFY(!rewritten(sampleModel().graph(0), "").contains("TRANSPOSE")); }
};

QTEST_GUILESS_MAIN(CheckerTest)
#include "checker_test.moc"
