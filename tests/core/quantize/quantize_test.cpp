#include "core/graph/lists.h"
#include "tests/core/quantize/quantizing.h"
#include "tests/support/numpy_files.h"

#include <QImage>
#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;
using quantize::Mode;

class QuantizeTest : public QObject {
    Q_OBJECT

    static Model network()
    {
        Builder b;
        const ValueId first = b.conv(b.input(image), {.channels = 8, .activation = "RELU"});
        const ValueId sum = b.map("ADD", {first, b.conv(first, {.channels = 0})});
        return Model::of(
            b.finish({b.op("FULLY_CONNECTED", {sum, b.weights({10, 240}, 0.1F), b.weights({10})}, {1, 10})}));
    }

    /// One layer of two channels, each with one weight throughout.
    static Model twoChannels(float first, float second, float bias)
    {
        Builder b;
        const ValueId weights = b.floats({2, 2}, {first, first, second, second});
        return Model::of(b.finish({b.op("FULLY_CONNECTED", {b.input({1, 2}), weights, b.filled({2}, bias)}, {1, 2})}));
    }

    static Model unary(std::string_view op, const Shape& shape)
    {
        Builder b;
        return Model::of(b.finish({b.map(op, {b.input(shape)})}));
    }

    static quantize::Quantized withoutData(const Model& model, const quantize::Options& options = {})
    {
        return quantize::quantizeModel(model, options, std::nullopt, runtime());
    }

    static const Value& operand(const Model& model, std::string_view op, std::size_t slot)
    {
        return model.graph(0).value(firstNode(model.graph(0), op).inputs.at(slot));
    }

    static const Quantization& resultScale(const Model& model, std::string_view op)
    {
        return model.graph(0).value(firstNode(model.graph(0), op).outputs.front()).quantization;
    }

    static Value ranged(Shape shape, float min, float max)
    {
        return {.type = {DType::Float32, std::move(shape)}, .quantization = {.min = {min}, .max = {max}}};
    }

    static QString text(const std::string& words) { return QString::fromStdString(words); }

private Q_SLOTS:
    void runsEachMode_data()
    {
        QTest::addColumn<int>("mode");
        QTest::addColumn<bool>("isPerTensor");
        QTest::addColumn<QString>("types");
        QTest::addColumn<double>("decibels");
        for (const bool isPerTensor : {false, true}) {
            const auto row = [&](Mode mode, const char* types, double decibels) {
                QTest::addRow("%s%s", types, isPerTensor ? ", per tensor" : "")
                    << static_cast<int>(mode) << isPerTensor << types << decibels;
            };
            row(Mode::Int8, "int8 int8 int32", 30);
            row(Mode::Int16, "int16 int8 int64", 36);
            row(Mode::Dynamic, "float32 int8 float32", 30);
            row(Mode::Float16, "float32 float16 float16", 60);
        }
    }

    void runsEachMode()
    {
        QFETCH(int, mode);
        QFETCH(bool, isPerTensor);
        QFETCH(QString, types);
        QFETCH(double, decibels);
        const quantize::Options options{.mode = static_cast<Mode>(mode), .isStrict = true, .isPerTensor = isPerTensor};
        const Model floats = network();
        const Model result =
            (options.needsRanges() ? quantizedOnNoise(floats, options) : withoutData(floats, options)).rewrite.result;
        const Graph& graph = result.graph(0);
        for (const char* layer : {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"}) {
            const auto& inputs = firstNode(graph, layer).inputs;
            QCOMPARE(text(fmt::format("{} {} {}", nameOf(graph.type(inputs[0]).dtype),
                                      nameOf(graph.type(storedWeights(graph, inputs[1])).dtype),
                                      nameOf(graph.type(storedWeights(graph, inputs[2])).dtype))),
                     types);
        }
        QCOMPARE(shortfallOf(floats, result, decibels), "");
        QVERIFY(sizeOf(result).weightBytes <= sizeOf(floats).weightBytes / 2);
    }

    void scalesWeightsByChannelOrByTensor()
    {
        const Model floats = twoChannels(1.27F, -0.127F, 0.5F);
        const Model byChannel = quantizedOnNoise(floats).rewrite.result;
        const Quantization& weights = operand(byChannel, "FULLY_CONNECTED", 1).quantization;
        QCOMPARE(weights.scales.at(0), 0.01F);
        QCOMPARE(weights.scales.at(1), 0.001F);
        QCOMPARE(weights.zeroPoints, (Ints{0, 0}));
        QCOMPARE(operand(byChannel, "FULLY_CONNECTED", 2).quantization.scales.at(1),
                 0.001F * operand(byChannel, "FULLY_CONNECTED", 0).quantization.scales.at(0));

        const Model byTensor = quantizedOnNoise(floats, {.isPerTensor = true}).rewrite.result;
        const Value& shared = operand(byTensor, "FULLY_CONNECTED", 1);
        QCOMPARE(shared.quantization.scales.size(), 1U);
        QCOMPARE(numbersIn({DType::Int8, {4}, *shared.data}), (std::vector<float>{127, 127, -13, -13}));
    }

    void keepsBiasOfTinyWeights()
    {
        const Model floats = twoChannels(1e-12F, 0, 3);
        for (const Mode mode : {Mode::Int8, Mode::Int16}) {
            for (const bool isPerTensor : {false, true})
                QCOMPARE(shortfallOf(
                             floats,
                             quantizedOnNoise(floats, {.mode = mode, .isPerTensor = isPerTensor}).rewrite.result, 45),
                         "");
        }
    }

    void sharesOneScaleAcrossOpsThatMove()
    {
        Builder b;
        const ValueId x = b.input(image);
        const ValueId joined = b.concat({b.conv(x, {}), b.map("ABS", {x})}, 3);
        const Model floats = Model::of(b.finish({b.reshape(b.transpose(joined, {0, 3, 1, 2}), {7, 30})}));
        const Model result = quantizedOnNoise(floats).rewrite.result;
        QCOMPARE(opsOf(result.graph(0)), "QUANTIZE CONV_2D ABS CONCATENATION TRANSPOSE RESHAPE DEQUANTIZE");
        for (const char* op : {"ABS", "CONCATENATION", "TRANSPOSE", "RESHAPE"})
            QVERIFY2(resultScale(result, op).mapsLike(resultScale(result, "CONV_2D")), op);
        QCOMPARE(shortfallOf(floats, result, 33), "");
    }

    void givesFixedScales()
    {
        for (const auto& [op, scale] : {std::pair("LOGISTIC", scaled(1.0F / 256, -128)),
                                        {"SOFTMAX", scaled(1.0F / 256, -128)},
                                        {"TANH", scaled(1.0F / 128)},
                                        {"LOG_SOFTMAX", scaled(1.0F / 16, 127)}})
            QVERIFY2(resultScale(quantizedOnNoise(unary(op, image)).rewrite.result, op).mapsLike(scale), op);
        const Model wide = quantizedOnNoise(unary("TANH", image), {.mode = Mode::Int16}).rewrite.result;
        QVERIFY(resultScale(wide, "TANH").mapsLike(scaled(1.0F / 32768)));
    }

    void requantizesFixedScaleThatJoinsWiderOne()
    {
        Builder b;
        const ValueId x = b.input(image);
        const Model floats = Model::of(b.finish({b.concat({b.map("LOGISTIC", {x}), x}, 3)}));
        const Model result = quantizedOnNoise(floats).rewrite.result;
        QCOMPARE(opsOf(result.graph(0)), "QUANTIZE LOGISTIC QUANTIZE CONCATENATION DEQUANTIZE");
        QCOMPARE(shortfallOf(floats, result, 40), "");
    }

    void keepsSkippedOpsInFloat()
    {
        const Model floats = network();
        for (const quantize::Options& options :
             {quantize::Options{.skippedOps = {"FULLY_CONNECTED"}}, {.skippedNodes = {"fully_connected"}}}) {
            const auto quantized = quantizedOnNoise(floats, options);
            QCOMPARE(opsOf(quantized.rewrite.result.graph(0)),
                     "QUANTIZE CONV_2D DEPTHWISE_CONV_2D ADD DEQUANTIZE FULLY_CONNECTED");
            QCOMPARE(text(quantized.report.headline()), "3 ops in int8, 1 left in float.");
            QCOMPARE(shortfallOf(floats, quantized.rewrite.result, 30), "");
        }
        QCOMPARE(errorOf([&] { quantizedOnNoise(floats, {.skippedNodes = {"absent"}}); }),
                 "no op has a result named 'absent'");
        QCOMPARE(text(quantizedOnNoise(floats, {.skippedOps = {"TANH"}}).report.warnings.at(0).message),
                 "The model has no TANH to keep in float.");
    }

    void wrapsUnsupportedOpUnlessStrict()
    {
        Builder b;
        const Model floats = Model::of(b.finish({b.conv(b.map("SIN", {b.conv(b.input(image), {})}), {})}));
        const Model result = quantizedOnNoise(floats).rewrite.result;
        QCOMPARE(opsOf(result.graph(0)), "QUANTIZE CONV_2D DEQUANTIZE SIN QUANTIZE CONV_2D DEQUANTIZE");
        QCOMPARE(shortfallOf(floats, result, 30), "");
        QCOMPARE(errorOf([&] { quantizedOnNoise(floats, {.isStrict = true}); }),
                 "1 op would stay in float: SIN 'sin' (it has no int8 kernel)");
    }

    void changesEndTypesAndKeepsTheirNames()
    {
        const Model floats = unary("ABS", {1, 2});
        for (const DType dtype : {DType::Int8, DType::UInt8, DType::Int16}) {
            const Mode mode = dtype == DType::Int16 ? Mode::Int16 : Mode::Int8;
            const Model result = reloaded(
                quantizedOnNoise(floats, {.mode = mode, .inputType = dtype, .outputType = dtype}).rewrite.result);
            const Graph& graph = result.graph(0);
            const Value& input = graph.value(graph.inputs().at(0));
            Value output = graph.value(graph.outputs().at(0));
            QCOMPARE(text(input.name + " " + output.name), "input abs");
            QVERIFY(input.type.dtype == dtype && output.type.dtype == dtype);

            Builder b;
            const std::int64_t steps =
                input.quantization.zeroPoint() - std::lround(0.5 / input.quantization.scales.at(0));
            const ValueId minusHalf = storedConstant(b, {1, 2}, dtype, steps);
            const Sample sample{{dtype, {1, 2}, *b.graph().value(minusHalf).data}};
            output.data = runtime().run(result, entryOf(result), {sample}, Kernels::Builtin, {}).at(0).at(0).data;
            QVERIFY(std::abs(Constant::of(std::make_shared<const Value>(output)).value().real(0) - 0.5) < 0.01);
        }
        QCOMPARE(errorOf([&] { withoutData(floats, {.mode = Mode::Dynamic, .inputType = DType::Int8}); }),
                 "in the dynamic mode, inputs and outputs stay float");
    }

    void takesRangesOfFakeQuant()
    {
        Builder b;
        const auto trained = [&](ValueId x, double min, double max) {
            return b.map("FAKE_QUANT", {x}, {{"min", min}, {"max", max}, {"num_bits", std::int64_t{8}}});
        };
        const Model floats = Model::of(b.finish({trained(b.conv(trained(b.input(image), -1.28, 1.27), {}), -1, 4.1)}));
        const Model result = withoutData(floats).rewrite.result;
        QCOMPARE(opsOf(result.graph(0)), "QUANTIZE CONV_2D DEQUANTIZE");
        QCOMPARE(resultScale(result, "QUANTIZE").scales.at(0), 0.01F);
        QCOMPARE(resultScale(result, "QUANTIZE").zeroPoint(), 0);
        QCOMPARE(resultScale(result, "CONV_2D").scales.at(0), 0.02F);
        QCOMPARE(resultScale(result, "CONV_2D").zeroPoint(), -78);
        QCOMPARE(shortfallOf(floats, result, 33), "");
    }

    void usesStoredRangesAsTheyAre()
    {
        Builder b;
        const ValueId x = b.input(image, DType::Float32, {.min = {-1}, .max = {1.55F}});
        const auto quantized = withoutData(Model::of(b.finish(b.node("EXP", {x}, {ranged(image, 0.3F, 5.1F)}))));
        QCOMPARE(text(quantized.report.rangeSource), "the model itself");
        QCOMPARE(resultScale(quantized.rewrite.result, "QUANTIZE").zeroPoint(), -28);
        // The range grows to hold zero.
        QCOMPARE(resultScale(quantized.rewrite.result, "EXP").scales.at(0), 0.02F);
        QCOMPARE(resultScale(quantized.rewrite.result, "EXP").zeroPoint(), -128);
    }

    void quantizesSvdfOnlyWithRangeOfItsState()
    {
        const auto svdf = [](Value state) {
            Builder b;
            state.name = "state";
            state.storage = Storage::Variable;
            const ValueId x = b.input({1, 8}, DType::Float32, {.min = {-1}, .max = {1}});
            return Model::of(b.finish(b.node(
                "SVDF", {x, b.weights({4, 8}), b.filled({4, 3}, 0.5F), b.filled({4}, 2), b.tensor(std::move(state))},
                {ranged({1, 4}, -8, 8)},
                {{"rank", std::int64_t{1}},
                 {"fused_activation_function", tflite::enumerator("ActivationFunctionType", "RELU")}})));
        };
        QCOMPARE(text(withoutData(svdf({.type = {DType::Float32, {1, 12}}})).report.ops.at(0).whyFloat),
                 "the ranges inside it are neither stored in the model nor measured");
        const Model result = withoutData(svdf(ranged({1, 12}, -4, 4))).rewrite.result;
        QVERIFY(operand(result, "SVDF", 1).type.dtype == DType::Int8);
        QVERIFY(operand(result, "SVDF", 4).type.dtype == DType::Int16);
        QVERIFY(operand(result, "SVDF", 2).quantization.mapsLike(scaled(0.5F / 512)));
        QVERIFY(operand(result, "SVDF", 4).quantization.mapsLike(scaled(4.0F / 32767)));
        QVERIFY(operand(result, "SVDF", 3).quantization.mapsLike(scaled(4.0F / 32767 / 1024)));
    }

    void storesSharedWeightsOnce()
    {
        Builder b;
        const ValueId weights = b.weights({8, 8});
        ValueId state = b.input({1, 8});
        for (int turn = 0; turn < 3; ++turn)
            state = b.op("FULLY_CONNECTED", {state, weights, noValue}, {1, 8});
        const Model floats = Model::of(b.finish({state}));
        for (const Mode mode : {Mode::Int8, Mode::Dynamic}) {
            const Model result = quantizedOnNoise(floats, {.mode = mode}).rewrite.result;
            QCOMPARE(sizeOf(result).weightBytes, 64);
            QCOMPARE(shortfallOf(floats, result, 28), "");
        }
    }

    void widensFloat16Weights()
    {
        Builder b;
        const ValueId weights = b.halves({2, 2}, {1, 0.5F, -0.25F, 2});
        const Model floats =
            Model::of(b.finish({b.op("FULLY_CONNECTED", {b.input({1, 2}), weights, noValue}, {1, 2})}));
        const Model result = quantizedOnNoise(floats).rewrite.result;
        QCOMPARE(opsOf(result.graph(0)), "QUANTIZE FULLY_CONNECTED DEQUANTIZE");
        QCOMPARE(shortfallOf(floats, result, 35), "");
    }

    void givesDynamicModelIntegerActivationsAndKeepsItsWeights()
    {
        const Model dynamic = withoutData(network(), {.mode = Mode::Dynamic}).rewrite.result;
        const Value& before = operand(dynamic, "FULLY_CONNECTED", 1);
        QVERIFY(before.type.dtype == DType::Int8);
        const Model result = quantizedOnNoise(dynamic, {.isStrict = true}).rewrite.result;
        QVERIFY(operand(result, "FULLY_CONNECTED", 1).data.value().text() == before.data.value().text());
        QCOMPARE(shortfallOf(network(), result, 30), "");
        const Model kept = quantizedOnNoise(dynamic, {.skippedOps = {"FULLY_CONNECTED"}}).rewrite.result;
        QVERIFY(operand(kept, "FULLY_CONNECTED", 1).type.dtype == DType::Int8);
    }

    void saysWhereRangesComeFrom()
    {
        VERIFY_CONTAINS(errorOf([] { withoutData(network()); }),
                        "stores no ranges for its tensors. Give it sample inputs");
        QCOMPARE(text(quantizedOnNoise(network()).report.rangeSource), "32 samples of RANDOM data from -1 to 1");
    }

    void namesBadSamples()
    {
        const QTemporaryDir folder;
        const std::filesystem::path path = folder.filePath("samples.npy").toStdString();
        const auto errorFor = [&](const std::string& file) {
            writeText(path, file);
            return errorOf([&] { quantize::quantizeModel(unary("ABS", {1, 2}), {}, Dataset(path), runtime()); });
        };
        const QString wrongShape = errorFor(npyOf<float>("<f4", "(1, 3)", {1, 2, 3}));
        VERIFY_CONTAINS(wrongShape, "samples.npy: it holds " + text(typeText({DType::Float32, {1, 3}})));
        VERIFY_CONTAINS(wrongShape, "needs samples of " + text(typeText({DType::Float32, {1, 2}})));
        VERIFY_CONTAINS(errorFor(npyOf<std::int32_t>("<i4", "(1, 2)", {1, 2})), "it holds int32");
        VERIFY_CONTAINS(errorFor(npyOf<float>("<f4", "(2, 2)", {1, 2, 3, NAN})),
                        "in sample 1, the input 'input' gets NaN");
    }

    void calibratesOnFolderOfImages()
    {
        const QTemporaryDir folder;
        QImage picture(20, 10, QImage::Format_RGB32);
        for (const int red : {51, 204}) {
            picture.fill(qRgb(red, 0, 102));
            QVERIFY(picture.save(folder.filePath(QString("%1.png").arg(red))));
        }
        Builder b;
        const ValueId first = b.op("SLICE", {b.input(image), b.ints({0, 0, 0, 0}), b.ints({1, 6, 5, 1})}, {1, 6, 5, 1});
        const Model floats = Model::of(b.finish({first}));
        for (const bool isBgr : {false, true}) {
            const Dataset data(folder.path().toStdString(), {.range = Range{-5, 5}, .isBgr = isBgr});
            const quantize::Report report = quantize::quantizeModel(floats, {}, data, runtime()).report;
            VERIFY_CONTAINS(text(report.rangeSource), isBgr ? "read as BGR from -5 to 5" : "read as RGB from -5 to 5");
            QCOMPARE(report.calibration.sampleCount, 2);
            QCOMPARE(report.calibration.find(0, first)->min, isBgr ? -1.0F : -3.0F);
            QCOMPARE(report.calibration.find(0, first)->max, isBgr ? -1.0F : 3.0F);
        }
    }

    void calibratesModelThatComputesItsSizes()
    {
        Builder b;
        const ValueId x = b.input({-1, 4});
        const ValueId sizes = b.node("SHAPE", {x}, {{.type = {DType::Int32, {2}}}},
                                     {{"out_type", tflite::enumerator("TensorType", "INT32")}})
                                  .front();
        const ValueId result = b.op("RESHAPE", {b.map("MUL", {x, b.scalar(3)}), sizes}, {-1, 4});
        const Model floats = Model::of(b.finish({result}));
        std::vector<float> numbers;
        for (const Sample& sample : Dataset::random({Range{-1, 1}}).firstSamples(floats, entryOf(floats), 32))
            append(numbers, numbersIn(sample.front()));
        const auto quantized = quantizedOnNoise(floats);
        const Summary* summary = quantized.report.calibration.find(0, result);
        QCOMPARE(summary->min, 3 * std::ranges::min(numbers));
        QCOMPARE(summary->max, 3 * std::ranges::max(numbers));
        QCOMPARE(summary->rows, 32.0);
        QCOMPARE(opsOf(quantized.rewrite.result.graph(0)), "SHAPE QUANTIZE MUL RESHAPE DEQUANTIZE");
        QVERIFY(quantized.report.outputs.at(0).decibels > 40);
    }

    void showsProgressAndCancels()
    {
        std::pair<std::int64_t, std::int64_t> last;
        quantize::quantizeModel(network(), {}, Dataset::random(), runtime(),
                                [&](std::int64_t done, std::int64_t total) {
                                    last = {done, total};
                                });
        QVERIFY(last.first > 0 && last.first == last.second);
        std::stop_source stop;
        const Progress cancel = [&](std::int64_t, std::int64_t) { stop.request_stop(); };
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, quantize::quantizeModel(network(), {}, Dataset::random(), runtime(), cancel, stop.get_token()));
    }

    void strictWarnsOfCrushedInput()
    {
        for (const float size : {640.0F, 2.0F}) {
            Builder b;
            const ValueId x = b.input(image);
            const Graph graph = b.finish({b.concat({b.map("MUL", {x, b.scalar(size)}), b.map("LOGISTIC", {x})}, 3)});
            const auto warnings = quantizedOnNoise(Model::of(graph), {.isStrict = true}).report.warnings;
            QCOMPARE(warnings.size(), size > 100 ? 1U : 0U);
            if (!warnings.empty())
                VERIFY_CONTAINS(text(warnings.front().message),
                                "CONCATENATION 'concatenation': one scale would crush 'logistic'");
        }
    }

    void countsNoNoiseWhereReadersAreFlat()
    {
        // The product reaches 100, and is cut where TANH gives 1 anyway.
        Builder b;
        const Model floats = Model::of(b.finish({b.map("TANH", {b.map("MUL", {b.input(image), b.scalar(100)})})}));
        const quantize::OpReport product = quantizedOnNoise(floats).report.ops.at(0);
        QVERIFY(product.range.value().max < 4);
        QVERIFY(product.own.value() > 25);
    }

    void findsWorstOpAndGainsByKeepingIt()
    {
        // The fixed scale of a softmax leaves each of 200 classes a step or two.
        Builder b;
        const ValueId logits = b.op("FULLY_CONNECTED", {b.input({1, 8}), b.weights({200, 8}), noValue}, {1, 200});
        const Model floats = Model::of(b.finish({b.map("SOFTMAX", {logits}, {{"beta", 1.0}})}));
        const auto whole = quantizedOnNoise(floats);
        const auto worst = whole.report.worst(1);
        QCOMPARE(worst.size(), 1U);
        QCOMPARE(text(worst.front()->op), "SOFTMAX");

        const auto samples = Dataset::random({Range{-1, 1}}).firstSamples(floats, entryOf(floats), 4);
        const auto run = [&](const Model& model) {
            return runtime().run(model, entryOf(model), samples, Kernels::Xnnpack, {});
        };
        const double measured = decibelsBetween(run(floats), run(whole.rewrite.result));
        QVERIFY(std::abs(whole.report.outputs.at(0).decibels - measured) < 0.1);
        QVERIFY(std::abs(worst.front()->accumulated.value() - measured) < 1.5);

        const auto kept = quantizedOnNoise(floats, {.skippedNodes = {worst.front()->name}});
        QCOMPARE(shortfallOf(floats, kept.rewrite.result, measured + 15), "");
    }
};

QTEST_GUILESS_MAIN(QuantizeTest)
#include "quantize_test.moc"
