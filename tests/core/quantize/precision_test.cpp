// What the quantizer learns from data, and the precision that can be asked of it.

#include "core/data/npy.h"
#include "core/formats/tflite/quantize/compensation.h"
#include "core/inspect/constant_view.h"
#include "core/inspect/costs.h"
#include "core/io/file.h"
#include "tests/core/quantize/quantizing.h"
#include "tests/support/random_graph.h"

#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;
using quantize::Mode;

class PrecisionTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    /// Smooth along the last axis, so that neighbouring inputs go together as real ones do.
    Dataset dataFor(const Model& model, std::int64_t count, unsigned seed = 1) const
    {
        Shape shape = model.graph(0).value(model.graph(0).inputs().front()).concreteShape();
        shape.front() *= count;
        std::vector<float> numbers(static_cast<std::size_t>(staticCount(shape)));
        std::mt19937 random(seed);
        std::ranges::generate(numbers, [&, last = 0.0F]() mutable {
            return last = 0.9F * last + std::uniform_real_distribution<float>(-0.5F, 0.5F)(random);
        });
        const std::filesystem::path path = m_folder.filePath(QString("%1.npy").arg(seed)).toStdString();
        writeFile(path, writeNpy({DType::Float32, shape, Buffer::of(numbers)}));
        return Dataset(path);
    }

    quantize::Quantized quantized(const Model& model, const quantize::Options& options = {},
                                  const Progress& progress = {}) const
    {
        return quantize::quantizeModel(model, options, dataFor(model, 96), runtime(), progress);
    }

    /// Of the exported file, on samples that it has not seen, with the worse of the two kinds of kernel.
    double decibelsOf(const Model& model, const quantize::Quantized& made) const
    {
        const auto samples = dataFor(model, 24, 2).firstSamples(model, entryOf(model), 24);
        const auto outputsOf = [&](const Model& which, Kernels kernels) {
            return runtime().run(which, entryOf(which), samples, kernels, {});
        };
        const Model exported = reloaded(made.rewrite.result);
        return std::min(decibelsBetween(outputsOf(model, Kernels::Builtin), outputsOf(exported, Kernels::Builtin)),
                        decibelsBetween(outputsOf(model, Kernels::Builtin), outputsOf(exported, Kernels::Xnnpack)));
    }

    static ValueId dense(Builder& b, ValueId x, std::int64_t width, ValueId weights = noValue)
    {
        Shape shape = b.shape(x);
        const std::int64_t depth = std::exchange(shape.back(), width);
        return b.op("FULLY_CONNECTED", {x, weights == noValue ? b.weights({width, depth}) : weights, noValue}, shape,
                    {{"keep_num_dims", true}});
    }

    /// The channels between its layers differ a hundredfold in size, and all matter alike.
    static ValueId lopsidedLayers(Builder& b, ValueId x, std::string_view between)
    {
        std::vector<float> first = constantOf(b.graph(), b.weights({8, 8})).value().reals();
        std::vector<float> second = constantOf(b.graph(), b.weights({8, 8})).value().reals();
        for (std::size_t index = 0; index < first.size(); ++index) {
            first[index] *= index / 8 == 0 ? 1 : 0.02F;
            second[index] *= index % 8 == 0 ? 1 : 50;
        }
        x = dense(b, x, 8, b.floats({8, 8}, first));
        return dense(b, between.empty() ? x : b.map(between, {x}), 8, b.floats({8, 8}, second));
    }

    /// Nothing is equalized through its ABS, so its noise comes from there.
    static Model withOneWeakSpot()
    {
        Builder b;
        return Model::of(b.finish({dense(b, lopsidedLayers(b, dense(b, b.input({1, 4, 8}), 8), "ABS"), 64)}));
    }

    static Model maskedSoftmax(const std::function<ValueId(Builder&, ValueId, ValueId)>& mask)
    {
        Builder b;
        const ValueId scores = dense(b, b.input({1, 6, 6}), 6);
        std::vector<float> hidden(36);
        for (std::size_t index = 0; index < hidden.size(); ++index)
            hidden[index] = index % 6 > index / 6 ? 1 : 0;
        return Model::of(b.finish({b.map("SOFTMAX", {mask(b, scores, b.floats({6, 6}, hidden))}, {{"beta", 1.0}})}));
    }

private Q_SLOTS:
    void narrowChannelsAreStretched()
    {
        for (const std::string_view between : {"", "RELU", "RELU6"}) {
            Builder b;
            const Model model = Model::of(b.finish({lopsidedLayers(b, b.input({1, 16, 8}), between)}));
            const auto made = quantized(model, {.isStrict = true});
            QVERIFY(decibelsOf(model, made) > decibelsOf(model, quantized(model, {.isPlain = true})) + 12);
            const Graph& graph = made.rewrite.result.graph(0);
            QVERIFY(graph.value(firstNode(graph, "FULLY_CONNECTED").outputs.front()).name.ends_with(equalizedSuffix));
            VERIFY_CONTAINS(made.report.errorSource.c_str(), "12 samples that were held out");
        }
    }

    void learningNeverRuinsARandomGraph()
    {
        int compared = 0;
        for (unsigned seed = 0; seed < 200; seed += 4) {
            const Model model = Model::of(withoutOverwrites(randomGraph(seed)));
            // With so few, none is held out, and both see the same extremes.
            const auto decibelsWith = [&](const quantize::Options& options) {
                return decibelsOf(model, quantize::quantizeModel(model, options, dataFor(model, 31), runtime()));
            };
            double plain = 0;
            if (!errorOf([&] { plain = decibelsWith({.isPlain = true}); }).isEmpty() || !(plain > 25))
                continue;
            ++compared;
            const double learnt = decibelsWith({});
            QVERIFY2(learnt > std::min(plain, 35.0) - 8,
                     qPrintable(QString("%1 dB:\n%2").arg(learnt).arg(printed(model.graph(0)))));
        }
        QVERIFY(compared > 15);
    }

    void roundingErrorsCancelOnInputsThatGoTogether()
    {
        // The two inputs are always equal, so 0.4 + 0.4 is best rounded to 0 + 1.
        const std::vector<float> weights{0.4F, 0.4F};
        const std::vector<float> inputs{1, 1, -2, -2, 3, 3, 1, 1, -1, -1, 2, 2};
        const std::vector<float> scales{1};
        const auto steps = quantize::compensatedSteps({weights, inputs, 2, scales}, {});
        QCOMPARE(steps[0] + steps[1], 1);
        QCOMPARE(quantize::compensatedSteps({weights, {}, 2, scales}, {}), (std::vector<std::int8_t>{0, 0}));
    }

    void theRankingFindsTheWeakSpot()
    {
        const Model model = withOneWeakSpot();
        const auto report = quantized(model, {.isStrict = true}).report;
        QCOMPARE(report.ops.at(2).op, "ABS");
        QCOMPARE_GT(report.ops.at(1).harm() + report.ops.at(2).harm() + report.ops.at(3).harm(),
                    0.5 * report.totalHarm());
        QCOMPARE_LT(report.ops.back().harm(), 0.02 * report.totalHarm());
    }

    void aGoalIsMetWithFewOpsAndSteadyProgress()
    {
        const Model model = withOneWeakSpot();
        for (const char* target : {"", "micro"}) {
            std::vector<double> shares;
            const auto made =
                quantized(model, {.target = target, .minDecibels = 28}, [&](std::int64_t done, std::int64_t total) {
                    shares.push_back(static_cast<double>(done) / static_cast<double>(total));
                });
            QVERIFY(decibelsOf(model, made) > 26);
            QCOMPARE(std::string(made.report.precisionOf(made.report.ops.back())), "int8");
            QVERIFY(made.report.mixes.size() > 1 && made.report.chosen);
            QVERIFY(shares.size() > 8 && std::ranges::is_sorted(shares) && shares.back() <= 1);
        }
    }

    void aGoalOutOfReachSaysWhatWasReached()
    {
        VERIFY_CONTAINS(errorOf([&] { quantized(withOneWeakSpot(), {.isStrict = true, .minDecibels = 90}); }),
                        "no mix of integers is precise enough");
        VERIFY_CONTAINS(errorOf([&] { quantized(withOneWeakSpot(), {.minDecibels = 200}); }), "reaches");
        VERIFY_CONTAINS(errorOf([&] { quantize::quantizeModel(withOneWeakSpot(), {.minDecibels = 9}, {}, runtime()); }),
                        "--data");
    }

    void accuracyCanBeTheGoal()
    {
        Builder b;
        const Model model = Model::of(b.finish({lopsidedLayers(b, dense(b, b.input({1, 8}), 8), "ABS")}));
        const auto bestClasses = [&](const Model& which) {
            Ints classes;
            for (const Sample& scores :
                 runtime().run(which, entryOf(which), dataFor(model, 96).firstSamples(model, entryOf(model), 96),
                               Kernels::Xnnpack, {})) {
                const std::vector<float> numbers = numbersIn(scores.front());
                classes.push_back(std::ranges::max_element(numbers) - numbers.begin());
            }
            return classes;
        };
        const std::filesystem::path labels = m_folder.filePath("labels.npy").toStdString();
        writeFile(labels, writeNpy({DType::Int64, {96}, Buffer::of(bestClasses(model))}));
        const auto made = quantized(model, {.maxDrop = 3, .labels = labels});
        QVERIFY(made.report.mixes.front().drop > 3);
        const Ints wanted = bestClasses(model);
        const Ints got = bestClasses(made.rewrite.result);
        QVERIFY(std::inner_product(wanted.begin(), wanted.end(), got.begin(), 0, std::plus(), std::not_equal_to()) <=
                2);
        VERIFY_CONTAINS(errorOf([&] { quantized(model, {.maxDrop = 3}); }), "needs labels");
    }

    void aMaskOnlyHasToBeLowEnough()
    {
        const auto isHidden = [](Builder& b, ValueId hidden) {
            return b.node("GREATER", {hidden, b.scalar(0.5F)}, {{.type = {DType::Bool, {6, 6}}}}).front();
        };
        for (const Model& model : {maskedSoftmax([](Builder& b, ValueId scores, ValueId hidden) {
                                       return b.map("ADD", {scores, b.map("MUL", {hidden, b.scalar(-1e4F)})});
                                   }),
                                   maskedSoftmax([&](Builder& b, ValueId scores, ValueId hidden) {
                                       const ValueId filled =
                                           b.node("SELECT_V2", {isHidden(b, hidden), b.scalar(-INFINITY), scores},
                                                  {{.type = b.graph().type(scores)}})
                                               .front();
                                       return b.map("MUL", {b.reshape(filled, {6, 6}), b.scalar(0.5F)});
                                   })})
            QCOMPARE_GT(decibelsOf(model, quantized(model, {.isStrict = true})), 28);
    }

    void lowPaddingThatIsSeenStays()
    {
        const auto pooled = [](std::int64_t border) {
            Builder b;
            const ValueId amounts = b.tensor(int32Constant("amounts", {4, 2}, {0, 0, border, 0, 0, 0, 0, 0}));
            const ValueId padded =
                b.op("PADV2", {b.input({1, 4, 4, 2}), amounts, b.scalar(-1000)}, {1, 4 + border, 4, 2});
            const std::int64_t one = 1;
            return Model::of(b.finish({b.op("MAX_POOL_2D", {padded}, {1, 3 + border, 4, 2},
                                            {{"padding", Enumerator{1}},
                                             {"stride_h", one},
                                             {"stride_w", one},
                                             {"filter_height", 2 * one},
                                             {"filter_width", one}})}));
        };
        for (const Model& model : {pooled(1), pooled(2)})
            QVERIFY(decibelsOf(model, quantized(model, {.isStrict = true})) > 35);
    }

    void aFloatIslandCloses()
    {
        Builder b;
        const ValueId x = b.convert("DEQUANTIZE", b.input({1, 8}, DType::Int8, scaled(0.02F, 3)), DType::Float32);
        const Model model =
            Model::of(b.finish({b.convert("QUANTIZE", b.map("MUL", {x, x}), DType::Int8, scaled(0.03F, -128))}));
        const Model closed = quantize::quantizeModel(model, {.isStrict = true}, {}, runtime()).rewrite.result;
        QCOMPARE(opsOf(closed.graph(0)), "MUL");
        QCOMPARE(closed.graph(0).outputs(), model.graph(0).outputs());
    }

    void anLstmIsCalibrated()
    {
        for (const bool isFull : {false, true}) {
            Builder b;
            std::vector<ValueId> inputs(24, noValue);
            const std::int64_t width = isFull ? 6 : 8;
            inputs[0] = b.input({1, 5, 4});
            for (std::size_t gate = 0; gate < 4; ++gate) {
                inputs[1 + gate] = b.weights({8, 4});
                inputs[5 + gate] = b.weights({8, width});
                inputs[12 + gate] = b.weights({8});
                inputs[20 + gate] = isFull ? b.filled({8}, 0.8F) : noValue;
            }
            inputs[16] = isFull ? b.weights({width, 8}) : noValue;
            for (const auto& [slot, size] : {std::pair(18, width), std::pair(19, std::int64_t{8})})
                inputs[slot] =
                    b.tensor({.name = "state", .type = {DType::Float32, {1, size}}, .storage = Storage::Variable});
            const Model model = Model::of(
                b.finish({b.op("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, {1, 5, width}, Builder::fused("TANH"))}));
            QVERIFY(decibelsOf(model, quantized(model, {.isStrict = true})) > 24);
        }
    }

    void anOpWithoutAKernelIsLowered()
    {
        Builder b;
        const ValueId x = b.input({1, 8});
        const Model model = Model::of(b.finish({b.map("ADD_N", {x, b.map("POW", {x, b.scalar(2)}), x})}));
        QVERIFY(decibelsOf(model, quantized(model, {.isStrict = true})) > 25);
    }

    void fourBitsGainFromDataAndBlocksReadAsNumbers()
    {
        Builder b;
        const ValueId weights = b.weights({16, 64});
        const Model model = Model::of(b.finish({dense(b, b.input({1, 16, 64}), 16, weights)}));
        for (const std::int64_t block : {0, 32}) {
            const auto made = quantized(model, {.mode = Mode::Int4, .block = block});
            QVERIFY(decibelsOf(model, made) >
                    decibelsOf(model, quantized(model, {.mode = Mode::Int4, .isPlain = true, .block = block})) + 4);
            const Model file = reloaded(made.rewrite.result);
            const ConstantView numbers(file.graph(0), firstNode(file.graph(0), "FULLY_CONNECTED").inputs[1], {}, {});
            QVERIFY(std::abs(numbers.at(700, true) - constantOf(model.graph(0), weights)->real(700)) < 0.15);
            QCOMPARE(costsOf(file).total.weightBytes, 512 + (block == 0 ? 0 : 64));
            QCOMPARE(costsOf(file).total.parameters, 1024);
        }
        VERIFY_CONTAINS(errorOf([&] { quantized(model, {.mode = Mode::Int4, .block = 20}); }), "a multiple of 32");
    }

    void aTableWithRowsOfOddLengthKeepsEightBits()
    {
        for (const std::int64_t width : {32, 31}) {
            Builder b;
            const ValueId rows = b.node("EMBEDDING_LOOKUP", {b.ints({2, 0, 5}), b.weights({6, width})},
                                        {{.type = {DType::Float32, {3, width}}}})
                                     .front();
            const Model model = Model::of(b.finish({b.map("MUL", {b.input({1, 3, width}), rows})}));
            const auto made = quantized(model, {.mode = Mode::Int4, .block = 32});
            QCOMPARE(made.report.precisionOf(made.report.ops.front()), width == 32 ? "int4" : "dynamic");
            QVERIFY(decibelsOf(model, made) > 17);
        }
    }
};

QTEST_GUILESS_MAIN(PrecisionTest)
#include "precision_test.moc"
