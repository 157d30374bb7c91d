#include "core/data/calibration.h"
#include "tests/support/frozen_graphs.h"
#include "tests/support/numpy_files.h"

#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;
using namespace graft::test::frozen;

class GraphdefRulesTest : public QObject {
    Q_OBJECT

    static constexpr const char* insert = "insert-fake-quant";
    static constexpr const char* fakeQuant = "FakeQuantWithMinMaxArgs";

    /// The result, written and read again. Throws if a match could not be applied.
    static Graph exported(const Rewrite& rewrite)
    {
        if (!rewrite.warnings.empty())
            fail("{}", rewrite.warnings.front().message);
        return parsed(written(rewrite.result)).graph(0);
    }

    static Graph after(const Graph& graph, const QString& rules) { return exported(applied(graph, rules)); }

    /// The same. Throws unless every step passes its check and the whole graph computes what it did.
    static Graph checked(const Graph& graph, const QString& rules)
    {
        const Rewrite rewrite = applied(graph, rules);
        if (const Verdict verdict = Checker(runtime()).checkStep(rewrite.passes);
            verdict.status != Verdict::Status::Passed)
            fail("{}", verdictText(verdict));
        Graph result = exported(rewrite);
        const Array input{image, wave(image)};
        const QString difference =
            mismatch(resultOf(converted(Model::of(result)), input), resultOf(converted(Model::of(graph)), input));
        if (!difference.isEmpty())
            fail("{}", difference.toStdString());
        if (labelOf(result, result.outputs().at(0)) != labelOf(graph, graph.outputs().at(0)))
            fail("the output was renamed");
        return result;
    }

    static std::string clamp(Text& t, const std::string& name, const std::string& from, const std::string& low,
                             const std::string& high)
    {
        return t.op(name, "Minimum", {t.op(name + "/raised", "Maximum", {from, low}), high});
    }

    /// Interface in "bn", which is 2 × conv + 1 in one channel and conv / 2 − 3 in the other.
    static Text normalized(bool isTraining = false)
    {
        Text t;
        t.op("conv", "Conv2D", {t.input(image), t.floats("w", {1, 1, 3, 2}, {1, 2, 3, 4, 5, 6})}, sliding());
        t.op("bn", "FusedBatchNormV3",
             {"conv", t.floats("gamma", {2}, {4, 1.5}), t.floats("beta", {2}, {3, -2}), t.floats("mean", {2}, {1, 2}),
              t.floats("variance", {2}, {3.5, 8.5})},
             attr("epsilon", "f: 0.5") + attr("is_training", isTraining ? "b: true" : "b: false"));
        return t;
    }

    /// Interface in "layer".
    static Text dense(const char* activation = "Relu6")
    {
        Text t;
        t.op("product", "MatMul", {t.input(Shape{1, 2}), t.floats("w", {2, 2}, {-0.5, 1, 2, 0.25})});
        t.op("layer", activation, {t.op("biased", "BiasAdd", {"product", t.floats("b", {2}, {1, -1})})});
        return t;
    }

    /// "min max bits" of each FakeQuant, from the lowest range up.
    static QString ranges(const Graph& graph, std::string_view op = fakeQuant)
    {
        QStringList lines;
        for (const Node& node : nodesOf(graph, op)) {
            const Attributes& a = node.attributes;
            lines.append(
                QString::fromStdString(fmt::format("{} {} {}{}", a.real("min"), a.real("max"), a.integer("num_bits"),
                                                   a.integer("narrow_range") != 0 ? " narrow" : "")));
        }
        lines.sort();
        return lines.join(", ");
    }

    static QString nearMisses(const Graph& graph, const RuleSettings& settings = {})
    {
        QStringList reasons;
        for (const NearMiss& miss : findMatches(Model::of(graph), {&ruleNamed(insert)}, settings).nearMisses)
            reasons.append(QString::fromStdString(miss.reason));
        return reasons.join('\n');
    }

private Q_SLOTS:
    void aMinMaxPairBecomesRelu6()
    {
        Text t;
        clamp(t, "y", t.input(image), t.floats("low", {}, {0}), t.floats("high", {3}, {6}));
        QCOMPARE(printed(checked(t.graph(), "clamp-to-relu")), "%1 = Relu6(%0)\nreturn %1");
    }

    void aClampThatTensorFlowLacksWaitsForTheConversion()
    {
        Text t;
        clamp(t, "y", t.input(image), t.floats("low", {}, {-1}), t.floats("high", {}, {1}));
        QCOMPARE(opNames(after(t.graph(), "clamp-to-relu")), "Maximum Minimum");
        QCOMPARE(rewritten(converted(t.model()).graph(0), "clamp-to-relu"), "%1 = RELU_N1_TO_1(%0)\nreturn %1");
    }

    void rulesStayOutOfLoops()
    {
        Text t;
        t.floats("low", {}, {0});
        t.floats("high", {}, {6});
        const std::string frame = textAttr("frame_name", "loop");
        t.op("enter", "Enter", {clamp(t, "before", t.input(image), "low", "high")}, frame);
        t.op("merge", "Merge", {"enter", "next"});
        t.op("switch", "Switch", {"merge", t.node("again", "LoopCond", {t.op("test", "Undecided", {"merge"})})});
        t.op("body", "Identity", {"switch:1"});
        t.op("next", "NextIteration", {clamp(t, "inside", "body", "low", "high")});
        clamp(t, "y", t.op("exit", "Exit", {"switch"}), "low", "high");

        const Graph result = after(t.graph(), "");
        const auto opOf = [&](std::string_view name) {
            return result.node(result.producer(valueNamed(result, name))).op;
        };
        QCOMPARE(opOf("before"), "Relu6");
        QCOMPARE(opOf("y"), "Relu6");
        QCOMPARE(opOf("body"), "Identity");
        QCOMPARE(opOf("inside/raised"), "Maximum");
        QCOMPARE(opOf("inside"), "Minimum");
        QCOMPARE(nodesOf(result, "Merge").at(0).inputs.at(1), valueNamed(result, "next"));
    }

    void identitiesAndConstantSubgraphsFold()
    {
        Text t;
        t.op("root", "Sqrt", {t.op("read", "Identity", {t.floats("squares", {3}, {4, 9, 16})})});
        t.op("y", "Mul", {t.op("copy", "Identity", {t.input(image)}), "root"});
        QCOMPARE(printed(checked(t.graph(), "")), "%1 = Mul(%0, [2, 3, 4])\nreturn %1");
    }

    void aFusedBatchNormFolds()
    {
        const Graph result = checked(normalized().graph(), "fold-scale");
        QCOMPARE(printed(result), "%1 = Conv2D(%0, [2, 1, 6, 2, 10, 3])\n%2 = BiasAdd(%1, [1, -3])\nreturn %2");
        QCOMPARE(declined(normalized(true).graph(), "fold-scale"), "it is in training mode");
    }

    void aSpelledOutBatchNormFolds()
    {
        Text t;
        t.op("conv", "DepthwiseConv2dNative", {t.input(image), t.floats("w", {1, 1, 3, 2}, {1, 2, 3, 4, 5, 6})},
             sliding());
        t.op("spread", "Rsqrt", {t.op("padded", "AddV2", {t.floats("variance", {6}, {3}), t.floats("eps", {}, {1})})});
        t.op("factor", "Mul", {"spread", t.floats("gamma", {6}, {2, 4, 6, 8, 1, -2})});
        t.op("moved", "Mul", {t.floats("mean", {6}, {2}), "factor"});
        t.op("shift", "Sub", {t.floats("beta", {6}, {1}), "moved"});
        t.op("y", "AddV2", {t.op("scaled", "Mul", {"conv", "factor"}), "shift"});
        QCOMPARE(printed(checked(t.graph(), "")), "%1 = DepthwiseConv2dNative(%0, [1, 4, 9, 16, 2.5, -6])\n"
                                                  "%2 = BiasAdd(%1, [-1, -3, -5, -7, 0, 3])\nreturn %2");
    }

    void nchwPermutesEverySetting()
    {
        Text t;
        t.conv("y", t.input(image), {2, 2, 3, 4},
               sliding({1, 2, 1, 1}, "EXPLICIT") + listAttr("dilations", {1, 1, 2, 1}) +
                   listAttr("explicit_paddings", {0, 0, 1, 2, 3, 4, 0, 0}));
        const Graph result = checked(t.graph(), "layout-nchw");
        QCOMPARE(printed(result), "%1 = Transpose(%0, [0, 3, 1, 2])\n%2 = Conv2D(%1, <2×2×3×4>)\n"
                                  "%3 = Transpose(%2, [0, 2, 3, 1])\nreturn %3");
        const Attributes settings = nodesOf(result, "Conv2D").at(0).attributes;
        QCOMPARE(settings.text("data_format"), "NCHW");
        QCOMPARE(settings.ints("strides"), (Ints{1, 1, 2, 1}));
        QCOMPARE(settings.ints("dilations"), (Ints{1, 1, 1, 2}));
        QCOMPARE(settings.ints("explicit_paddings"), (Ints{0, 0, 0, 0, 1, 2, 3, 4}));
    }

    void transposesSinkToTheEndsAndNhwcUndoesThem()
    {
        Text t = normalized();
        t.op("biased", "BiasAdd", {t.op("relu", "Relu", {"bn"}), t.weights("b", {2})});
        t.op("y", "MaxPool", {"biased"}, sliding() + listAttr("ksize", {1, 2, 3, 1}));
        const Graph wrapped = checked(t.graph(), "layout-nchw");
        QCOMPARE(nodesOf(wrapped, "Transpose").size(), 8U);

        const Graph sunk = checked(wrapped, "sink-transposes");
        QCOMPARE(opNames(sunk), "Transpose Conv2D FusedBatchNormV3 Relu BiasAdd MaxPool Transpose");
        QCOMPARE(nodesOf(sunk, "MaxPool").at(0).attributes.ints("ksize"), (Ints{1, 1, 2, 3}));

        const Graph back = checked(sunk, "layout-nhwc,sink-transposes");
        QCOMPARE(printed(back), printed(t.graph()));
        QCOMPARE(nodesOf(back, "MaxPool").at(0).attributes.ints("ksize"), (Ints{1, 2, 3, 1}));
    }

    void reductionsAndSqueezesFollowTheLayout()
    {
        Text t;
        t.op("mean", "Mean", {t.conv("conv", t.input(image), {1, 1, 3, 4}), t.ints("axes", {1, 2})},
             attr("keep_dims", "b: true"));
        t.op("y", "Squeeze", {"mean"}, listAttr("squeeze_dims", {1, 2}));
        const Graph result = checked(t.graph(), "layout-nchw,sink-transposes");
        QCOMPARE(opNames(result), "Transpose Conv2D Mean Squeeze");
        QCOMPARE(intsOf(result, nodesOf(result, "Mean").at(0).inputs.at(1)).value(), (Ints{2, 3}));
        QCOMPARE(nodesOf(result, "Squeeze").at(0).attributes.ints("squeeze_dims"), (Ints{2, 3}));
    }

    void controlEdgesAndDevicesSurviveTheLayout()
    {
        Text t;
        t.node("first", "NoOp");
        t.op("y", "Conv2D", {t.input(image), t.weights("w", {1, 1, 3, 4}), "^first"},
             sliding() + R"( device: "/gpu:0")");
        const Graph result = checked(t.graph(), "layout-nchw,sink-transposes");
        QCOMPARE(nodesOf(result, "Conv2D").at(0).controls, std::vector{valueNamed(result, "first")});
        VERIFY_CONTAINS(QString::fromStdString(written(Model::of(result))), "input: \"^first\"\n  device: \"/gpu:0\"");
    }

    void theDefaultSetKeepsTheLayoutAndAddsNoFakeQuant()
    {
        Text t;
        t.op("y", "Relu6", {t.conv("conv", t.input(image), {1, 1, 3, 4})});
        QCOMPARE(opNames(after(t.graph(), "")), "Conv2D Relu6");
    }

    void fakeQuantsGoOnTheWeightsAndTheResultOnce()
    {
        const Graph result = after(dense().graph(), insert);
        QCOMPARE(printed(result), "%1 = FakeQuantWithMinMaxArgs([-0.5, 1, 2, 0.25])\n%2 = MatMul(%0, %1)\n"
                                  "%3 = BiasAdd(%2, [1, -1])\n%4 = Relu6(%3)\n%5 = FakeQuantWithMinMaxArgs(%4)\n"
                                  "return %5");
        QCOMPARE(ranges(result), "-0.5 2 8, 0 6 8");
        QCOMPARE(labelOf(result, result.outputs().at(0)), "layer");
        QCOMPARE(declined(result, insert), "a FakeQuant already follows the result of MatMul");
    }

    void bitsAndNarrowRangeAreOptions()
    {
        const RewriteOptions options{.settings = {.fakeQuantBits = 4, .narrowRange = true}};
        QCOMPARE(ranges(exported(applyRules(dense().model(), {&ruleNamed(insert)}, options))),
                 "-0.5 2 4 narrow, 0 6 4");
    }

    void aFakeQuantBehindReshapesIsANearMiss()
    {
        for (const std::string form : {"Args", "Vars", "VarsPerChannel"}) {
            Text t = dense();
            t.op("flat", "Reshape", {t.op("copy", "Identity", {"layer"}), t.ints("shape", {2})});
            std::vector inputs{t.op("again", "Identity", {"flat"})};
            const Shape shape = form == "Vars" ? Shape{} : Shape{2};
            if (form != "Args")
                inputs.insert(inputs.end(), {t.floats("min", shape, {0}), t.floats("max", shape, {6})});
            t.node("y", "FakeQuantWithMinMax" + form, inputs);
            QCOMPARE(nearMisses(t.graph()), "a FakeQuant already follows the result of MatMul");
            QCOMPARE(opNames(after(t.graph(), insert)), "FakeQuantWithMinMaxArgs " + opNames(t.graph()));
        }
    }

    void aResidualSumIsAPartOfItsLayer()
    {
        Text t = dense("Identity");
        t.op("y", "Relu6", {t.op("sum", "AddV2", {"layer", "x"})});
        QCOMPARE(opNames(after(t.graph(), insert)),
                 "FakeQuantWithMinMaxArgs MatMul BiasAdd Identity AddV2 Relu6 FakeQuantWithMinMaxArgs");
    }

    void anUnboundedResultNeedsData()
    {
        const Model model = dense("Relu").model();
        QCOMPARE(declined(model.graph(0), insert), "its result has no bounded activation, so its range needs data");

        // The samples give (4.5, 0.5) and (0, 3).
        const QTemporaryDir folder;
        const std::filesystem::path file = folder.filePath("data.npy").toStdString();
        writeText(file, npyOf<float>("<f4", "(2, 1, 2)", {1, 2, 4, 0}));
        RewriteOptions options;
        measureRangesOn(options, runtime(), Dataset(file));
        QCOMPARE(ranges(exported(applyRules(model, {&ruleNamed(insert)}, options))), "-0.5 2 8, 0 4.5 8");
    }

    void variablesMustBeFrozenFirst()
    {
        Text t;
        t.node("w", "VariableV2", {}, attr("dtype", "type: DT_FLOAT"));
        t.op("y", "Relu6", {t.op("product", "MatMul", {t.input(Shape{1, 2}), t.op("read", "Identity", {"w"})})});
        QCOMPARE(declined(t.graph(), insert), "its weights are not in the file: freeze the variables first");
    }

    void aTfliteModelGetsFakeQuantsButNoNarrowOnes()
    {
        const Graph lite = applied(converted(dense().model()).graph(0), "").result.graph(0);
        const Model result = reloaded(applied(lite, insert).result);
        QCOMPARE(opNames(result.graph(0)), "FAKE_QUANT FULLY_CONNECTED FAKE_QUANT");
        QCOMPARE(ranges(result.graph(0), "FAKE_QUANT"), "-0.5 2 8, 0 6 8");
        QCOMPARE(applied(result.graph(0), insert).applied(), 0);
        QCOMPARE(nearMisses(lite, {.narrowRange = true}), "the FAKE_QUANT kernel refuses a narrow range");
        QCOMPARE(printed(applied(result.graph(0), "strip-fake-quant").result.graph(0)), printed(lite));
    }

    void stripUndoesInsert()
    {
        const Graph stripped = after(after(dense().graph(), insert), "strip-fake-quant");
        QCOMPARE(printed(stripped), printed(dense().graph()));
        QCOMPARE(labelOf(stripped, stripped.outputs().at(0)), "layer");
    }

    void stripTakesTheRangesAlongAndLeavesAnOutputItsName()
    {
        Text t;
        t.node("y", "FakeQuantWithMinMaxVarsPerChannel",
               {t.input(image), t.floats("min", {3}, {-1}), t.floats("max", {3}, {1})});
        const Graph stripped = after(t.graph(), "strip-fake-quant");
        QCOMPARE(printed(stripped), "%1 = Identity(%0)\nreturn %1");
        QCOMPARE(stripped.values().size(), 2U);
    }
};

QTEST_GUILESS_MAIN(GraphdefRulesTest)
#include "graphdef_rules_test.moc"
