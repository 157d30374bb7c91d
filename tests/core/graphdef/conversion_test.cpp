#include "core/formats/graphdef/conversion/conversion.h"
#include "core/session/advice.h"
#include "tests/support/frozen_graphs.h"

#include <QTest>

#include <numeric>

using namespace graft;
using namespace graft::test;
using namespace graft::test::frozen;

class ConversionTest : public QObject {
    Q_OBJECT

    /// Converts, runs and compares. The file must also declare the shape that it gives, if it declares one.
    static QString differs(const Text& t, const Array& input, const Array& wanted)
    {
        const Model model = converted(t.model());
        const TensorType& declared = model.graph(0).type(model.graph(0).outputs().at(0));
        if (t.graph().type(t.graph().inputs().at(0)).isStatic() && declared.isStatic() &&
            declared.shape != wanted.shape)
            return "it declares " + QString::fromStdString(shapeText(declared.shape));
        return mismatch(resultOf(model, input), wanted);
    }

    static Array counting(const Shape& shape)
    {
        Array array{shape, wave(shape)};
        std::iota(array.numbers.begin(), array.numbers.end(), 0.0F);
        return array;
    }

    struct Window {
        Ints strides{1, 1};
        Ints dilations{1, 1};
        Ints before{0, 0};
    };

    /// By the definition, for one NHWC image and an HWIO filter, or an HWIM one if it is depthwise.
    static Array convolved(const Shape& filter, const Window& window, const Shape& shape, bool isDepthwise = false)
    {
        const Floats pixels = wave(image);
        const Floats weights = wave(filter);
        Array result{shape, Floats(wave(shape).size())};
        for (std::int64_t place = 0; place < shape[1] * shape[2]; ++place) {
            for (std::int64_t index = 0; index < std::ssize(weights); ++index) {
                const std::int64_t tap = index / filter[3] / filter[2];
                const std::int64_t from = index / filter[3] % filter[2];
                const std::int64_t to = index % filter[3] + (isDepthwise ? from * filter[3] : 0);
                const std::int64_t row =
                    place / shape[2] * window.strides[0] + tap / filter[1] * window.dilations[0] - window.before[0];
                const std::int64_t column =
                    place % shape[2] * window.strides[1] + tap % filter[1] * window.dilations[1] - window.before[1];
                if (row >= 0 && row < image[1] && column >= 0 && column < image[2])
                    result.numbers[place * shape[3] + to] +=
                        pixels[(row * image[2] + column) * image[3] + from] * weights[index];
            }
        }
        return result;
    }

    /// Subscripts as in Python: "1", "1:3", "::-2", "None" and "...".
    static Text sliced(const std::optional<Shape>& shape, const QString& subscripts, bool computesBegin = false)
    {
        std::array<Ints, 3> bounds;
        std::map<std::string, std::int64_t> masks;
        for (const QString& subscript : subscripts.split(',')) {
            const QStringList parts = subscript.split(':');
            const std::int64_t bit = std::int64_t{1} << bounds[0].size();
            if (parts.size() == 1)
                masks[subscript == "None" ? "new_axis" : (subscript == "..." ? "ellipsis" : "shrink_axis")] |= bit;
            masks["begin"] |= parts.size() > 1 && parts[0].isEmpty() ? bit : 0;
            masks["end"] |= parts.size() > 1 && parts[1].isEmpty() ? bit : 0;
            bounds[0].push_back(parts[0].toInt());
            bounds[1].push_back(parts.size() > 1 ? parts[1].toInt() : parts[0].toInt() + 1);
            bounds[2].push_back(parts.value(2, "1").toInt());
        }
        std::string fields;
        for (const auto& [name, bits] : masks)
            fields += intAttr(name + "_mask", bits);
        Text t;
        t.input(shape);
        std::string begin = t.ints("begin", bounds[0]);
        if (computesBegin) {
            t.op("least", "Min", {t.op("flat", "Reshape", {"x", t.ints("all", {-1})}), t.ints("axis", {0})});
            begin =
                t.node("moved", "AddV2", {begin, t.node("zero", "Cast", {"least"}, attr("DstT", "type: DT_INT32"))});
        }
        t.op("y", "StridedSlice", {"x", begin, t.ints("end", bounds[1]), t.ints("strides", bounds[2])}, fields);
        return t;
    }

    const Array m_picture{image, wave(image)};
    const Array m_row{{1, 4}, {-2, -0.5, 0.25, 8}};

private Q_SLOTS:
    void convolutionsKeepTheirWindows()
    {
        const Shape filter{3, 2, 3, 4};
        const auto with = [&](const std::string& window) {
            Text t;
            t.conv("y", t.input(image), filter, window);
            return t;
        };
        QCOMPARE(differs(with(sliding({1, 2, 1, 1})), m_picture, convolved(filter, {.strides = {2, 1}}, {1, 3, 5, 4})),
                 "");
        QCOMPARE(differs(with(sliding() + listAttr("dilations", {1, 2, 1, 1})), m_picture,
                         convolved(filter, {.dilations = {2, 1}, .before = {2, 0}}, {1, 6, 5, 4})),
                 "");
        QCOMPARE(
            differs(with(sliding({1, 1, 2, 1}, "EXPLICIT") + listAttr("explicit_paddings", {0, 0, 1, 2, 3, 0, 0, 0})),
                    m_picture, convolved(filter, {.strides = {1, 2}, .before = {1, 3}}, {1, 7, 4, 4})),
            "");
    }

    void aDepthwiseFilterKeepsItsMultiplier()
    {
        Text t;
        t.op("y", "DepthwiseConv2dNative", {t.input(image), t.weights("w", {2, 3, 3, 2})},
             sliding({1, 1, 1, 1}, "VALID"));
        QCOMPARE(differs(t, m_picture, convolved({2, 3, 3, 2}, {}, {1, 5, 3, 6}, true)), "");
    }

    void nchwGraphsConvert()
    {
        const std::string nchw = textAttr("data_format", "NCHW");
        Text t;
        t.op("planes", "Transpose", {t.input(image), t.ints("first", {0, 3, 1, 2})});
        t.conv("conv", "planes", {2, 2, 3, 2}, sliding({1, 1, 2, 1}, "VALID") + nchw);
        t.op("biased", "BiasAdd", {"conv", t.floats("b", {2}, {10, 20})}, nchw);
        t.op("y", "Transpose", {"biased", t.ints("last", {0, 2, 3, 1})});
        Array wanted = convolved({2, 2, 3, 2}, {.strides = {2, 1}}, {1, 3, 4, 2});
        for (std::size_t index = 0; index < wanted.numbers.size(); ++index)
            wanted.numbers[index] += index % 2 == 0 ? 10 : 20;
        QCOMPARE(differs(t, m_picture, wanted), "");
        QCOMPARE(opNames(applied(converted(t.model()).graph(0), "").result.graph(0)), "CONV_2D");
    }

    void aTransposedConvolutionSpreadsEachPixel()
    {
        Text t;
        t.op("y", "Conv2DBackpropInput",
             {t.ints("shape", {1, 1, 4, 2}), t.floats("w", {1, 2, 2, 1}, {1, 2, 3, 4}), t.input(Shape{1, 1, 2, 1})},
             sliding({1, 1, 2, 1}, "VALID"));
        QCOMPARE(differs(t, {{1, 1, 2, 1}, {1, 10}}, {{1, 1, 4, 2}, {1, 2, 3, 4, 10, 20, 30, 40}}), "");
    }

    void poolsIgnoreTheirPadding()
    {
        const auto pool = [](const char* op, const std::string& window) {
            Text t;
            t.op("y", op, {t.input(Shape{1, 1, 3, 1})}, window + listAttr("ksize", {1, 1, 2, 1}));
            return t;
        };
        const Array input{{1, 1, 3, 1}, {-1, -5, -3}};
        QCOMPARE(differs(pool("AvgPool", sliding()), input, {input.shape, {-3, -4, -3}}), "");
        QCOMPARE(differs(pool("MaxPool", sliding({1, 1, 1, 1}, "EXPLICIT") +
                                             listAttr("explicit_paddings", {0, 0, 0, 0, 1, 0, 0, 0})),
                         input, {input.shape, {-1, -1, -3}}),
                 "");
    }

    void aMatMulTakesInItsBiasAndKeepsItsEnds()
    {
        Text t;
        t.op("product", "MatMul", {t.input(Shape{-1, 2}), t.floats("w", {2, 3}, {1, 2, 3, 4, 5, 6})});
        t.op("y", "Identity", {t.op("biased", "BiasAdd", {"product", t.floats("b", {3}, {7, 8, 9})})});
        const Graph graph = converted(t.model()).graph(0);
        QCOMPARE(printed(graph), "%1 = FULLY_CONNECTED(%0, [1, 4, 2, 5, 3, 6], [7, 8, 9])\nreturn %1");
        QCOMPARE(graph.inputs(), std::vector{valueNamed(graph, "x")});
        QCOMPARE(graph.outputs(), std::vector{valueNamed(graph, "y")});
        QCOMPARE(differs(t, {{2, 2}, {1, 10, -1, 0}}, {{2, 3}, {48, 60, 72, 6, 6, 6}}), "");
    }

    void aMatMulMayTransposeBothSides()
    {
        Text t;
        t.op("y", "MatMul", {t.input(Shape{2, 1}), t.floats("w", {3, 2}, {1, 2, 3, 4, 5, 6})},
             attr("transpose_a", "b: true") + attr("transpose_b", "b: true"));
        QCOMPARE(differs(t, {{2, 1}, {1, 10}}, {{1, 3}, {21, 43, 65}}), "");
    }

    void aBatchNormScalesAndShifts()
    {
        Text t;
        t.op("y", "FusedBatchNorm",
             {t.input(Shape{1, 1, 2, 2}), t.floats("gamma", {2}, {4, 1.5}), t.floats("beta", {2}, {3, -2}),
              t.floats("mean", {2}, {1, 2}), t.floats("variance", {2}, {3.5, 8.5})},
             attr("epsilon", "f: 0.5") + attr("is_training", "b: false"));
        QCOMPARE(differs(t, counting({1, 1, 2, 2}), {{1, 1, 2, 2}, {1, -2.5, 5, -1.5}}), "");
    }

    void activationsFollowTheirFormulas()
    {
        const double total = std::exp(-2) + std::exp(-0.5) + std::exp(0.25) + std::exp(8);
        const std::map<std::string, std::function<double(double)>> formulas{
            {"Identity", [](double x) { return x; }},
            {"Relu6", [](double x) { return std::clamp(x, 0.0, 6.0); }},
            {"LeakyRelu", [](double x) { return std::max(x, x / 5); }},
            {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
            {"Softplus", [](double x) { return std::log1p(std::exp(x)); }},
            {"Softsign", [](double x) { return x / (1 + std::abs(x)); }},
            {"Selu", [](double x) { return 1.050701 * (x > 0 ? x : 1.673263 * std::expm1(x)); }},
            {"Reciprocal", [](double x) { return 1 / x; }},
            {"Softmax", [&](double x) { return std::exp(x) / total; }},
        };
        for (const auto& [op, formula] : formulas) {
            Text t;
            t.op("y", op, {t.input(m_row.shape)});
            Array wanted = m_row;
            std::ranges::transform(m_row.numbers, wanted.numbers.begin(), formula);
            const QString difference = differs(t, m_row, wanted);
            QVERIFY2(difference.isEmpty(), (op + ": " + difference.toStdString()).c_str());
        }
    }

    void partsAreSplitAndJoined()
    {
        Text t;
        t.op("halves", "Split", {t.ints("one", {1}, Shape{}), t.input(Shape{2, 4})}, intAttr("num_split", 2));
        t.op("swapped", "ConcatV2", {"halves:1", "halves", "one"});
        t.op("rows", "Unpack", {"swapped"}, intAttr("num", 2));
        t.op("pairs", "Pack", {"rows:1", "rows"}, intAttr("axis", 1));
        t.op("picked", "GatherV2", {"pairs", t.ints("indices", {3, 0}), t.ints("zero", {0}, Shape{})});
        t.op("y", "Pad", {"picked", t.ints("amounts", {0, 0, 1, 0}, Shape{2, 2})});
        QCOMPARE(differs(t, counting({2, 4}), {{2, 3}, {0, 5, 1, 0, 6, 2}}), "");
    }

    void aComputedShapeFollowsTheBatch()
    {
        Text t;
        t.op("sizes", "Shape", {t.input(Shape{-1, 2, 2})});
        t.node("batch", "StridedSlice", {"sizes", t.ints("begin", {0}), t.ints("end", {1}), "end"},
               intAttr("shrink_axis_mask", 1));
        t.op("flat", "Reshape", {"x", t.node("shape", "Pack", {"batch", t.ints("rest", {-1}, Shape{})})});
        t.op("best", "ArgMax", {"flat", t.ints("axis", {1}, Shape{})});
        t.node("y", "Cast", {"best"}, attr("DstT", "type: DT_FLOAT"));
        QCOMPARE(differs(t, {{2, 2, 2}, {0, 1, 9, 2, 3, 8, 4, 5}}, {{2}, {2, 1}}), "");
    }

    void resizesKeepTheirAlignment()
    {
        const auto resized = [](const char* op, const char* flag, const Floats& wanted) {
            Text t;
            t.op("y", op, {t.input(Shape{1, 1, 2, 1}), t.ints("size", {1, 4})}, attr(flag, "b: true"));
            return differs(t, {{1, 1, 2, 1}, {0, 12}}, {{1, 1, 4, 1}, wanted});
        };
        QCOMPARE(resized("ResizeBilinear", "align_corners", {0, 4, 8, 12}), "");
        QCOMPARE(resized("ResizeBilinear", "half_pixel_centers", {0, 3, 9, 12}), "");
        QCOMPARE(resized("ResizeNearestNeighbor", "half_pixel_centers", {0, 0, 12, 12}), "");
    }

    void stridedSlicesTakeEverySubscript()
    {
        const Array input = counting({2, 3, 2});
        const std::map<QString, Array> cases{
            {"1,::-2", {{2, 2}, {10, 11, 6, 7}}},
            {"...,1", {{2, 3}, {1, 3, 5, 7, 9, 11}}},
            {"1,...", {{3, 2}, {6, 7, 8, 9, 10, 11}}},
            {"1,::-2,...,0", {{2}, {10, 6}}},
            {"...,:1,1:,1", {{1, 2}, {3, 5}}},
            {"1,None,::-2,...,0", {{1, 2}, {10, 6}}},
            {":1,...,None,-1,None", {{1, 3, 1, 1}, {1, 3, 5}}},
            {"None,...,None", counting({1, 2, 3, 2, 1})},
            {"None,None,0,None,1:-1", {{1, 1, 1, 1, 2}, {2, 3}}},
        };
        for (const auto& [subscripts, wanted] : cases) {
            const Graph graph = sliced(input.shape, subscripts).graph();
            QCOMPARE(graph.shape(graph.outputs().at(0)), wanted.shape);
            for (const Text& t : {sliced(input.shape, subscripts), sliced(input.shape, subscripts, true),
                                  sliced(Shape{-1, 3, -1}, subscripts), sliced(std::nullopt, subscripts)}) {
                const QString difference = differs(t, input, wanted);
                QVERIFY2(difference.isEmpty(), qPrintable(subscripts + ": " + difference));
            }
        }
        VERIFY_CONTAINS(errorOf([&] { converted(sliced(Shape{4}, "0,...,0").model()); }), "do not fit the rank");
    }

    void aSingleIndexOverridesItsMask()
    {
        Text t;
        t.op("y", "StridedSlice",
             {t.input(Shape{3, 2}), t.ints("begin", {2}), t.ints("end", {0}), t.ints("strides", {1})},
             intAttr("begin_mask", 1) + intAttr("shrink_axis_mask", 1));
        QCOMPARE(differs(t, counting({3, 2}), {{2}, {4, 5}}), "");
    }

    void blocksMovedToTheBatchAndBackDilateAFilter()
    {
        Text t;
        t.op("blocks", "SpaceToBatchND",
             {t.input(image), t.ints("size", {2, 2}), t.ints("pads", {0, 0, 0, 1}, Shape{2, 2})});
        t.conv("conv", "blocks", {2, 2, 3, 4}, sliding({1, 1, 1, 1}, "VALID"));
        t.op("y", "BatchToSpaceND", {"conv", "size", "pads"});
        QCOMPARE(differs(t, m_picture, convolved({2, 2, 3, 4}, {.dilations = {2, 2}}, {1, 4, 3, 4})), "");
    }

    void aPlainFakeQuantHasAKernel()
    {
        Text t;
        t.node("y", "FakeQuantWithMinMaxVars",
               {t.input(m_row.shape), t.floats("min", {}, {-1}), t.floats("max", {}, {2})}, intAttr("num_bits", 2));
        QCOMPARE(opNames(converted(t.model()).graph(0)), "FAKE_QUANT");
        QCOMPARE(differs(t, {m_row.shape, {-2, -0.4F, 0.6F, 8}}, {m_row.shape, {-1, 0, 1, 2}}), "");
    }

    void aNarrowFakeQuantIsSpelledOutAndKeepsItsRange()
    {
        Text t;
        t.node("y", "FakeQuantWithMinMaxArgs", {t.input(m_row.shape)},
               between(-3, 3) + intAttr("num_bits", 3) + attr("narrow_range", "b: true"));
        QCOMPARE(differs(t, {m_row.shape, {-4, -1.5, 0.5, 8}}, {m_row.shape, {-3, -1, 1, 3}}), "");
        const Graph graph = converted(t.model()).graph(0);
        QVERIFY(nodesOf(graph, "FAKE_QUANT").empty());
        QCOMPARE(graph.value(graph.outputs().at(0)).quantization.min, Floats{-3});
        QCOMPARE(graph.value(graph.outputs().at(0)).quantization.max, Floats{3});
    }

    void aPerChannelFakeQuantRoundsEachChannel()
    {
        const auto rounding = [](Text& t, const std::string& from) {
            return t.node("rounded", "FakeQuantWithMinMaxVarsPerChannel",
                          {from, t.floats("min", {2}, {-1, 0}), t.floats("max", {2}, {2, 30})}, intAttr("num_bits", 2));
        };
        const Array numbers{{2, 2}, {-0.8F, 14, 5, 26}};
        const Array wanted{{2, 2}, {-1, 10, 2, 30}};
        Text onResult;
        rounding(onResult, onResult.input(numbers.shape));
        QCOMPARE(differs(onResult, numbers, wanted), "");

        Text t;
        t.op("y", "MatMul", {t.input(numbers.shape), rounding(t, t.floats("w", numbers.shape, numbers.numbers))});
        QCOMPARE(differs(t, {{2, 2}, {1, 0, 0, 1}}, wanted), "");
        const Graph graph = converted(t.model()).graph(0);
        QCOMPARE(opNames(graph), "DEQUANTIZE FULLY_CONNECTED");
        QCOMPARE(graph.value(nodesOf(graph, "DEQUANTIZE").at(0).inputs.at(0)).quantization.scales, (Floats{1, 10}));
    }

    void onlyTheBranchOfAKnownFlagIsConverted()
    {
        for (const bool isTraining : {false, true}) {
            Text t;
            const std::string flag =
                t.node("flag", "Const", {},
                       attr("dtype", "type: DT_BOOL") +
                           attr("value", fmt::format("tensor {{ dtype: DT_BOOL bool_val: {} }}", isTraining)));
            t.op("switch", "Switch", {t.input(Shape{3}), t.node("training", "PlaceholderWithDefault", {flag})});
            t.op("y", "Merge", {t.op("off", "Neg", {"switch"}), t.op("on", "Square", {"switch:1"})});
            QCOMPARE(differs(t, counting({3}), {{3}, isTraining ? Floats{0, 1, 4} : Floats{0, -1, -2}}), "");
        }
        Text t;
        t.op("switch", "Switch",
             {t.input(Shape{3}), t.node("flag", "Placeholder", {}, attr("dtype", "type: DT_BOOL"))});
        t.op("y", "Merge", {t.op("off", "Neg", {"switch"}), "switch:1"});
        VERIFY_CONTAINS(errorOf([&] { converted(t.model()); }), "conditions and calls are not converted");
    }

    void dropoutIsOfferedToBeRemoved()
    {
        Text t;
        const std::string x = t.op("kept", "Neg", {t.input(Shape{3})});
        const std::string keep = t.floats("keep", {}, {0.5});
        const std::string noise =
            t.node("noise", "RandomUniform", {t.ints("shape", {3})}, attr("dtype", "type: DT_FLOAT"));
        t.op("y", "Mul",
             {t.op("scaled", "RealDiv", {x, keep}), t.op("mask", "Floor", {t.op("sum", "Add", {keep, noise})})});
        VERIFY_CONTAINS(errorOf([&] { converted(t.model()); }), "remove-dropout");
        const Model cleaned =
            run(adviceForConverting(t.model()).offers.at(0).command, t.model(), {runtime()}).rewrite.result;
        QCOMPARE(mismatch(resultOf(converted(cleaned), counting({3})), {{3}, {0, -1, -2}}), "");
    }

    void detectionKeepsItsOptionsAndFourResults()
    {
        Text t;
        std::string options =
            intAttr("max_detections", 2) + intAttr("max_classes_per_detection", 1) + intAttr("num_classes", 3);
        for (const char* name :
             {"nms_score_threshold", "nms_iou_threshold", "y_scale", "x_scale", "h_scale", "w_scale"})
            options += attr(name, "f: 0.5");
        const std::string x = t.input(Shape{1, 5, 4});
        t.node("found", "TFLite_Detection_PostProcess",
               {x, t.op("scores", "Sigmoid", {x}), t.floats("anchors", {5, 4}, {0.5})}, options);
        const Model model = converted(t.model());
        const Sample input{{DType::Float32, {1, 5, 4}, Buffer::of(wave({1, 5, 4}))}};
        QCOMPARE(shapesOf(runtime().run(model, entryOf(model), {input}, Kernels::Builtin, {}).at(0)),
                 (std::vector<Shape>{{1, 2, 4}, {1, 2}, {1, 2}, {1}}));
    }

    void everyObstacleIsListedAtOnce()
    {
        Text t;
        t.op("fine", "Relu", {t.op("odd", "Bessel", {t.input(image)})});
        t.conv("skips", "fine", {1, 1, 3, 3}, sliding({2, 1, 1, 1}));
        t.op("learns", "FusedBatchNorm", {"skips", t.weights("any", {3}), "any", "any", "any"});
        t.op("y", "Exp", {t.node("wide", "Cast", {"learns"}, attr("DstT", "type: DT_DOUBLE"))});
        const Model model = t.model();
        QStringList marked;
        try {
            conversionOf(model);
        } catch (const CannotConvert& error) {
            for (const Diagnostic& obstacle : *error.obstacles)
                marked.append(QString::fromStdString(labelOf(model.graph(0), obstacle.node)));
        }
        QCOMPARE(marked.join(' '), "odd skips learns y");
        const QString message = errorOf([&] { conversionOf(model); });
        for (const char* part : {"4 ops cannot be converted", "Bessel 'odd' (Graft has no TFLite form",
                                 "Conv2D 'skips' (TFLite slides", "training mode", "no float64 kernel"})
            VERIFY_CONTAINS(message, part);
    }

    void assertionsAreLeftOutWithAWarning()
    {
        Text t;
        t.node("check", "Assert", {t.op("positive", "Greater", {t.input(Shape{}), t.floats("zero", {}, {0})})});
        t.op("y", "Sqrt", {"x", "^check"});
        const Rewrite rewrite = conversionOf(t.model());
        QCOMPARE(opNames(rewrite.result.graph(0)), "SQRT");
        QCOMPARE(rewrite.warnings.at(0).message, "TFLite has no assertions, so the conversion left out 1 Assert op.");
        QCOMPARE(rewrite.passes.size(), 1U);
        QCOMPARE(errorOf([&] { conversionOf(rewrite.result); }), "it is a .tflite model already");
    }
};

QTEST_GUILESS_MAIN(ConversionTest)
#include "conversion_test.moc"
