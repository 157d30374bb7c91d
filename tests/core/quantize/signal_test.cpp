#include "core/data/npy.h"
#include "core/data/random_inputs.h"
#include "core/formats/tflite/quantize/rescue.h"
#include "core/io/file.h"
#include "tests/core/quantize/quantizing.h"

#include <QTemporaryDir>
#include <QTest>

#include <fmt/ranges.h>

using namespace graft;
using namespace graft::test;

/// What integers would destroy survives by default.
class SignalTest : public QObject {
    Q_OBJECT

    using Body = std::function<ValueId(Builder&, ValueId)>;

    struct Trial {
        Model floats;
        quantize::Quantized quantized;
        std::vector<Sample> samples;

        const Graph& graph() const { return quantized.rewrite.result.graph(0); }
        QString warnings() const { return textOf(quantized.report.warnings); }

        double decibels(Kernels kernels = Kernels::Builtin) const
        {
            const Model file = reloaded(quantized.rewrite.result);
            return decibelsBetween(runtime().run(floats, entryOf(floats), samples, Kernels::Builtin, {}),
                                   runtime().run(file, entryOf(file), samples, kernels, {}));
        }
    };

    QTemporaryDir m_folder;

    /// `number` gives the elements of four samples from evenly spread noise between -1 and 1, and from their index.
    Trial tried(
        const Shape& shape, const Body& body, const quantize::Options& options = {},
        const std::function<float(float, std::size_t)>& number = [](float noise, std::size_t) { return noise; })
    {
        Builder b;
        const Model model = Model::of(b.finish({body(b, b.input(shape))}));
        Shape stacked = shape;
        stacked.front() = 4;
        std::vector<float> numbers = Constant::of(uniformNoise({.type = {DType::Float32, stacked}}, -1, 1, 1))->reals();
        for (std::size_t index = 0; index < numbers.size(); ++index)
            numbers[index] = number(numbers[index], index);
        const std::filesystem::path path = m_folder.filePath("data.npy").toStdString();
        writeFile(path, writeNpy({DType::Float32, stacked, Buffer::of(std::move(numbers))}));
        const Dataset data(path);
        return {model, quantize::quantizeModel(model, options, data, runtime()),
                data.firstSamples(model, entryOf(model), 4)};
    }

    static ValueId logOfPower(Builder& b, ValueId x)
    {
        return b.map("LOG", {b.map("ADD", {b.map("SQUARE", {x}), b.scalar(1e-9F)})});
    }

    static ValueId boxesAndScores(Builder& b, ValueId x)
    {
        const ValueId joined = b.concat({b.map("MUL", {b.map("TANH", {x}), b.scalar(640)}), b.map("LOGISTIC", {x})}, 1);
        return b.reshape(joined, {2, 16});
    }

    /// The difference of two large numbers, which no table of ops foresees.
    static ValueId cancellation(Builder& b, ValueId x)
    {
        const ValueId small = b.map("TANH", {x});
        const ValueId large = b.map("MUL", {b.map("LOGISTIC", {x}), b.scalar(3000)});
        return b.map("RELU_N1_TO_1", {b.map("SUB", {b.map("ADD", {small, large}), large})});
    }

private Q_SLOTS:
    void aLogarithmNearZeroStaysInFloat()
    {
        QVERIFY(tried({1, 256}, logOfPower).decibels() > 60);
        VERIFY_CONTAINS(tried({1, 256}, logOfPower, {.isStrict = true}).warnings(), "Without --strict");
        const auto shifted = [](Builder& b, ValueId x) { return b.map("LOG", {b.map("ADD", {x, b.scalar(2)})}); };
        QCOMPARE(opsOf(tried({1, 256}, shifted).graph()), "QUANTIZE ADD LOG DEQUANTIZE");
    }

    void indicesHeldAsFloatsStayExact()
    {
        const auto lookUp = [](Builder& b, ValueId x) {
            const ValueId ids = b.convert("CAST", b.reshape(x, {16}), DType::Int32);
            return b.op("GATHER", {b.weights({1000, 8}), ids}, {16, 8});
        };
        const auto ids = [](float, std::size_t index) { return static_cast<float>(index * 371 % 1000); };
        QVERIFY(tried({1, 16}, lookUp, {}, ids).decibels() > 30);
        VERIFY_CONTAINS(errorOf([&] {
                            tried({1, 16}, lookUp, {.inputType = DType::Int8}, ids);
                        }),
                        "would ruin the input");
    }

    void aLongSumDoesNotOverflow()
    {
        constexpr std::int64_t depth = 150'528;
        const auto dense = [](Builder& b, ValueId x) {
            return b.op("FULLY_CONNECTED", {x, b.filled({2, depth}, 1), noValue}, {1, 2});
        };
        const auto mean = [](Builder& b, ValueId x) { return b.reduce("MEAN", x, {1}, true); };
        const auto nearOne = [](float noise, std::size_t) { return 1 + noise / 50; };
        for (const quantize::Mode mode : {quantize::Mode::Int8, quantize::Mode::Int16, quantize::Mode::Dynamic}) {
            const Trial trial = tried({1, depth}, dense, {.mode = mode, .isStrict = true}, nearOne);
            QVERIFY(std::min(trial.decibels(), trial.decibels(Kernels::Xnnpack)) > 30);
        }
        QVERIFY(tried({1, depth}, mean, {.mode = quantize::Mode::Int16}, nearOne).decibels() > 30);
    }

    void aResizeThatDriftsStaysInFloat()
    {
        const auto resized = [](std::int64_t height) {
            return [height](Builder& b, ValueId x) {
                return b.op("RESIZE_BILINEAR", {x, b.ints({height, 4})}, {1, height, 4, 4},
                            {{"half_pixel_centers", true}});
            };
        };
        QCOMPARE(opsOf(tried({1, 512, 4, 4}, resized(1080)).graph()), "RESIZE_BILINEAR");
        QCOMPARE(opsOf(tried({1, 512, 4, 4}, resized(1024)).graph()), "QUANTIZE RESIZE_BILINEAR DEQUANTIZE");
        // The report gives what the worse of the two kinds of kernel delivers.
        const Trial forced = tried({1, 512, 4, 4}, resized(1080), {.isPlain = true});
        QVERIFY(forced.quantized.report.outputs.at(0).decibels < forced.decibels() + 2);
    }

    void scoresSurviveBesideBoxes()
    {
        VERIFY_CONTAINS(opsOf(tried({1, 16}, boxesAndScores).graph()), "DEQUANTIZE CONCATENATION RESHAPE");
        VERIFY_CONTAINS(errorOf([&] { tried({1, 16}, boxesAndScores, {.outputType = DType::Int8}); }), "would crush");
        VERIFY_CONTAINS(tried({1, 16}, boxesAndScores, {.isPlain = true, .outputType = DType::Int8}).warnings(),
                        "would crush");
    }

    void anOutputNearZeroDecibelsIsRescued()
    {
        const Trial rescued = tried({1, 256}, cancellation);
        QVERIFY(rescued.decibels() > 15);
        VERIFY_CONTAINS(rescued.warnings(), "ADD 'add'");
        QVERIFY(!rescued.warnings().contains("TANH"));
        const Trial plain = tried({1, 256}, cancellation, {.isPlain = true});
        QVERIFY(plain.decibels() < 6);
        VERIFY_CONTAINS(plain.warnings(), "mostly noise");
    }

    void aRescueDoesNotBuyItsLastDecibelsWithTheWeights()
    {
        Builder b;
        const ValueId features = b.conv(b.input(image), {});
        const ValueId score = b.map("LOGISTIC", {features});
        const Model model = Model::of(b.finish({score}));
        const NodeId layer = model.graph(0).producer(features);
        const NodeId last = model.graph(0).producer(score);
        const quantize::Report ruined{
            .ops = {{.node = layer, .own = 30, .accumulated = 30}, {.node = last, .own = 2, .accumulated = 2}},
            .outputs = {{.decibels = 2, .tensor = score}}};
        const auto keptIfTheLastGives = [&](double decibels) {
            return quantize::opsToBlame(model, ruined,
                                        [&](const std::vector<quantize::KeptOps>& kept) {
                                            quantize::Report report = ruined;
                                            if (kept.front().contains(last))
                                                report.outputs.front().decibels =
                                                    kept.front().contains(layer) ? 40 : decibels;
                                            return report;
                                        })
                .at(0);
        };
        QCOMPARE(keptIfTheLastGives(13).size(), 1U);
        QCOMPARE(keptIfTheLastGives(8).size(), 2U);
    }

    void theScoresBeforeAnIndexAreWatchedToo()
    {
        const auto best = [](Builder& b, ValueId x) {
            return b
                .node("ARG_MAX", {cancellation(b, x), b.ints({1})}, {{.type = {DType::Int32, {1}}}},
                      {{"output_type", Enumerator{2, "INT32"}}})
                .front();
        };
        VERIFY_CONTAINS(tried({1, 256}, best).warnings(), "the ops to blame stay in float");
    }

    void rowsThatANearTieReordersAreNoRuin()
    {
        const auto best = [](Builder& b, ValueId x) {
            const ValueId one = b.tensor(int32Constant("count", {}, {64}));
            const auto top = b.node("TOPK_V2", {b.map("TANH", {x}), one},
                                    {{.type = {DType::Float32, {1, 64}}}, {.type = {DType::Int32, {1, 64}}}});
            return b.op("GATHER", {b.weights({4096}), top[1]}, {1, 64});
        };
        const Trial trial = tried({1, 4096}, best);
        VERIFY_CONTAINS(trial.warnings(), "near ties reorder them");
        QVERIFY(trial.quantized.report.ops.front().whyFloat.empty());
    }

    void halfWeightsRunOnXnnpack()
    {
        const auto single = [](Builder& b, ValueId x) { return b.conv(x, {.channels = 1}); };
        QVERIFY(tried(image, single, {.mode = quantize::Mode::Float16}).decibels(Kernels::Xnnpack) > 50);
    }

    void infinityInAMaskSetsNoRange()
    {
        const auto attention = [](Builder& b, ValueId x) {
            return b.map("SOFTMAX", {b.map("ADD", {x, b.weights({1, 8})})}, {{"beta", 1.0}});
        };
        const auto masked = [](float noise, std::size_t index) { return index % 2 == 0 ? noise : -INFINITY; };
        QVERIFY(tried({1, 8}, attention, {}, masked).decibels() > 60);
    }

    void opsAreNamedAsPeopleTypeThem()
    {
        QCOMPARE(
            opsOf(tried({1, 4}, [](Builder& b, ValueId x) { return b.map("TANH", {x}); }, {.skippedOps = {" tanh"}})
                      .graph()),
            "TANH");
        VERIFY_CONTAINS(errorOf([&] {
                            tried({1, 16}, boxesAndScores, {.skippedOps = {"TAHN"}});
                        }),
                        "no op named 'TAHN'");
    }
};

QTEST_GUILESS_MAIN(SignalTest)
#include "signal_test.moc"
