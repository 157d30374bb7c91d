// The rules that put together again what a converter took apart.

#include "tests/rules/suites.h"
#include "tests/support/random_graph.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

namespace {

ValueId tanhGelu(Builder& b, ValueId x, float cubic = 0.044715F)
{
    const ValueId inner = b.map("ADD", {x, b.map("MUL", {b.map("POW", {x, b.scalar(3)}), b.scalar(cubic)})});
    const ValueId gate = b.map("ADD", {b.map("TANH", {b.map("MUL", {b.scalar(0.7978846F), inner})}), b.scalar(1)});
    return b.map("MUL", {b.map("MUL", {x, b.scalar(0.5F)}), gate});
}

ValueId selectedSlopes(Builder& b, ValueId x, ValueId slopes, float threshold = 0)
{
    const ValueId test = b.node("GREATER", {x, b.scalar(threshold)}, {{.type = {DType::Bool, b.shape(x)}}}).front();
    return b.node("SELECT", {test, x, b.map("MUL", {slopes, x})}, {{.type = b.graph().type(x)}}).front();
}

ValueId enlarged(Builder& b, ValueId x, std::int64_t height, std::int64_t width, const Attributes& options = {})
{
    return b.op("RESIZE_NEAREST_NEIGHBOR", {x, b.ints({height, width})}, {b.shape(x)[0], height, width, b.shape(x)[3]},
                options);
}

/// Of a signal whose length is even.
ValueId dilatedSignal(Builder& b, ValueId x, std::int64_t crop = 0)
{
    const Shape in = b.shape(x);
    const auto table = [&](const Ints& amounts) { return b.tensor(int32Constant("amounts", {1, 2}, amounts)); };
    const std::int64_t half = in[1] / 2;
    const ValueId blocks = b.op("SPACE_TO_BATCH_ND", {x, b.ints({2}), table({2, 0})}, {in[0] * 2, half + 1, in[2]});
    const ValueId convolved = b.op(
        "CONV_2D", {b.reshape(blocks, {in[0] * 2, 1, half + 1, in[2]}), b.weights({3, 1, 2, in[2]}), b.weights({3})},
        {in[0] * 2, 1, half, 3},
        {{"padding", Enumerator{1}}, {"stride_h", std::int64_t{1}}, {"stride_w", std::int64_t{1}}});
    return b.op("BATCH_TO_SPACE_ND", {b.reshape(convolved, {in[0] * 2, half, 3}), b.ints({2}), table({0, crop})},
                {in[0], in[1] - crop, 3});
}

std::vector<ValueId> unpacked(Builder& b, ValueId x)
{
    const Shape shape = b.shape(x);
    const Value part{.type = {DType::Float32, {shape.begin() + 1, shape.end()}}};
    return b.node("UNPACK", {x}, std::vector(static_cast<std::size_t>(shape[0]), part), {{"num", shape[0]}});
}

ValueId packedProducts(Builder& b, const std::vector<ValueId>& rows, const std::vector<ValueId>& weights)
{
    std::vector<ValueId> products(rows.size());
    const Shape shape{b.shape(rows.front())[0], b.shape(weights.front())[0]};
    for (std::size_t index = 0; index < rows.size(); ++index)
        products[index] = b.op("FULLY_CONNECTED", {rows[index], weights[index % weights.size()], noValue}, shape);
    return b.op("PACK", products, {std::ssize(rows), shape[0], shape[1]}, {{"values_count", std::ssize(rows)}});
}

ValueId normalized(Builder& b, ValueId x)
{
    return b.map("ADD",
                 {b.map("MUL", {b.map("RELU", {x}), b.weights({b.shape(x).back()})}), b.weights({b.shape(x).back()})});
}

/// The channels are axis 1.
ValueId shuffledChannels(Builder& b, ValueId x)
{
    const Shape in = b.shape(x);
    return b.reshape(b.transpose(b.reshape(x, {in[0], 2, in[1] / 2, in[2], in[3]}), {0, 2, 1, 3, 4}), in);
}

} // namespace

class RecoveryRulesTest : public QObject {
    Q_OBJECT

    static Graph over(const Shape& shape, const std::function<ValueId(Builder&, ValueId)>& body)
    {
        Builder b;
        return b.finish({body(b, b.input(shape))});
    }

private Q_SLOTS:
    void aGeluIsKnownByItsValues()
    {
        QCOMPARE(rewritten(over(image,
                                [](Builder& b, ValueId x) {
                                    return tanhGelu(b, b.map("MUL", {x, b.scalar(2)}));
                                }),
                           "recover-gelu"),
                 "%1 = MUL(%0, 2)\n%2 = GELU(%1)\nreturn %2");
        QCOMPARE(declined(over(image, [](Builder& b, ValueId x) { return tanhGelu(b, x, 0.045F); }), "recover-gelu"),
                 "");
    }

    void aSelectOfSlopesIsAPrelu()
    {
        const auto with = [](const std::vector<float>& slopes, float threshold) {
            return over(image,
                        [&](Builder& b, ValueId x) { return selectedSlopes(b, x, b.floats({3}, slopes), threshold); });
        };
        QCOMPARE(rewritten(with({1, 2, 3}, 0), "recover-prelu"), "%1 = PRELU(%0, [1, 2, 3])\nreturn %1");
        QCOMPARE(rewritten(with({2, 2, 2}, 0), "recover-prelu"), "%1 = LEAKY_RELU(%0)\nreturn %1");
        QCOMPARE(declined(with({1, 2, 3}, 1), "recover-prelu"), "");
    }

    void aSumByItsCountIsAMean()
    {
        const auto by = [](float count) {
            return over(image, [&](Builder& b, ValueId x) {
                return b.map("DIV", {b.reduce("SUM", x, {1, 2}, false), b.scalar(count)});
            });
        };
        QCOMPARE(rewritten(by(30), "recover-mean"), "%1 = MEAN(%0, [1, 2])\nreturn %1");
        QCOMPARE(declined(by(29), "recover-mean"), "");
    }

    void resizesMergeOnlyWhereTheyRepeatPixels()
    {
        const auto through = [](std::int64_t height, bool alignsCorners) {
            return over(image, [&](Builder& b, ValueId x) {
                return enlarged(b, enlarged(b, x, height, 5, {{"align_corners", alignsCorners}}), height, 10);
            });
        };
        QCOMPARE(rewritten(through(12, false), "merge-resizes"),
                 "%1 = RESIZE_NEAREST_NEIGHBOR(%0, [12, 10])\nreturn %1");
        for (const Graph& graph : {through(9, false), through(12, true)})
            QCOMPARE(declined(graph, "merge-resizes"), "one of the two does more than repeat each pixel");
    }

    void aSignalGetsItsDilationBack()
    {
        const QString result = rewritten(over({1, 8, 2}, [](Builder& b, ValueId x) { return dilatedSignal(b, x); }),
                                         "recover-dilation-1d");
        QVERIFY2(result.contains("PAD") && !result.contains("BATCH"), qPrintable(result));
        VERIFY_CONTAINS(declined(over({1, 8, 2}, [](Builder& b, ValueId x) { return dilatedSignal(b, x, 1); }),
                                 "recover-dilation-1d"),
                        "crops more");
    }

    void unrolledProductsBecomeOne()
    {
        const Graph shared = over({3, 2, 4}, [](Builder& b, ValueId x) {
            return packedProducts(b, unpacked(b, x), {b.weights({5, 4})});
        });
        QCOMPARE(rewritten(shared, "recover-batch"), "%1 = FULLY_CONNECTED(%0, <5×4>, none)\nreturn %1");
        for (const bool transposes : {false, true}) {
            const Graph pairs = over({3, 4, 4}, [&](Builder& b, ValueId x) {
                std::vector<ValueId> others = unpacked(b, b.map("TANH", {x}));
                for (ValueId& other : others)
                    other = transposes ? b.transpose(other, {1, 0}) : other;
                return packedProducts(b, unpacked(b, x), others);
            });
            QCOMPARE(rewritten(pairs, "recover-batch"), "%1 = TANH(%0)\n%2 = BATCH_MATMUL(%0, %1)\nreturn %2");
        }
        const Graph swapped = over({2, 2, 4}, [](Builder& b, ValueId x) {
            const auto rows = unpacked(b, x);
            return packedProducts(b, {rows[1], rows[0]}, {b.weights({5, 4})});
        });
        QCOMPARE(declined(swapped, "recover-batch"), "");
    }

    void aShiftFoldsForwardUnlessItMeetsPadding()
    {
        const auto before = [](const Builder::Convolution& layer) {
            return over(image, [&](Builder& b, ValueId x) { return b.conv(normalized(b, x), layer); });
        };
        for (const std::int64_t channels : {0, 4})
            QCOMPARE(rewritten(before({.channels = channels, .valid = true}), "fold-scale-forward").count('='), 2);
        QCOMPARE(declined(before({}), "fold-scale-forward"), "CONV_2D pads with zeros, which the shift does not reach");
        const Graph flattened = over(image, [](Builder& b, ValueId x) {
            return b.op("FULLY_CONNECTED", {b.reshape(normalized(b, x), {1, 90}), b.weights({2, 90}), noValue}, {1, 2});
        });
        QCOMPARE(rewritten(flattened, "fold-scale-forward").count('='), 3);
    }

    void equalWeightsAreStoredOnce()
    {
        const Graph graph = over({1, 300}, [](Builder& b, ValueId x) {
            for (const float number : {2.0F, 3.0F, 2.0F})
                x = b.map("TANH", {b.map("MUL", {x, b.filled({300}, number)})});
            return x;
        });
        rewritten(graph, "share-weights");
        QCOMPARE(sizeOf(applied(graph, "share-weights").result).weightBytes, 2400);
    }

    void transposesMeetThroughReshapesAndShuffles()
    {
        const auto transposesLeft = [](const std::function<ValueId(Builder&, ValueId)>& body) {
            return rewritten(over({1, 4, 5, 8},
                                  [&](Builder& b, ValueId x) { return body(b, b.transpose(x, toChannelsFirst)); }),
                             "")
                .count("TRANSPOSE");
        };
        QCOMPARE(transposesLeft([](Builder& b, ValueId x) {
                     return b.transpose(b.map("TANH", {b.reshape(x, {1, 8, 20})}), {0, 2, 1});
                 }),
                 0);
        QCOMPARE(transposesLeft([](Builder& b, ValueId x) {
                     return b.transpose(b.map("TANH", {shuffledChannels(b, x)}), toChannelsLast);
                 }),
                 1);
        QCOMPARE(transposesLeft([](Builder& b, ValueId x) {
                     const ValueId pixels = b.transpose(b.reshape(x, {1, 2, 2, 2, 4, 5}), {0, 1, 4, 2, 5, 3});
                     return b.transpose(b.reshape(pixels, {1, 2, 8, 10}), toChannelsLast);
                 }),
                 1);
        // Channels and rows are not neighbours before the transpose.
        QCOMPARE(transposesLeft([](Builder& b, ValueId x) {
                     return b.transpose(b.map("TANH", {b.reshape(x, {1, 32, 5})}), {0, 2, 1});
                 }),
                 2);
    }
};

namespace {

const RuleSuite recoveryRulesTest(std::type_identity<RecoveryRulesTest>{});

bool isStaticAt(Builder& b, ValueId x, std::size_t rank)
{
    return b.graph().type(x).isStatic() && b.shape(x).size() == rank;
}

const RuleSample geluSample("recover-gelu", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    return g.rank(x) > 4 ? noValue : tanhGelu(b, x);
});

const RuleSample slopesSample("recover-prelu", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    return g.isImage(x) ? selectedSlopes(b, x, b.weights({g.below(2) == 0 ? 1 : b.shape(x).back()})) : noValue;
});

const RuleSample meanSample("recover-mean", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    const std::int64_t axis = g.staticAxis(x);
    return axis < 0
               ? noValue
               : b.map("MUL", {b.reduce("SUM", x, {axis}, true), b.scalar(1 / static_cast<float>(b.shape(x)[axis]))});
});

const RuleSample resizesSample("merge-resizes", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
    if (!g.isImage(x))
        return noValue;
    const std::int64_t height = b.shape(x)[1] * (1 + g.below(3));
    const ValueId taller = enlarged(b, x, height, b.shape(x)[2], {{"half_pixel_centers", g.below(2) == 0}});
    return enlarged(b, taller, height, b.shape(x)[2] * 2 + g.below(3) / 2);
});

const RuleSample signalSample("recover-dilation-1d", RuleSample::FloatOnly,
                              [](RandomGraph& /*g*/, Builder& b, ValueId x) {
                                  const Shape in = b.shape(x);
                                  return isStaticAt(b, x, 4) && in[1] * in[2] % 2 == 0
                                             ? dilatedSignal(b, b.reshape(x, {in[0], in[1] * in[2], in[3]}))
                                             : noValue;
                              });

const RuleSample productsSample("recover-batch", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    const Shape in = b.shape(x);
    if (!isStaticAt(b, x, 4) || in[1] > 6)
        return noValue;
    const auto rows = unpacked(b, b.reshape(x, {in[1], in[0] * in[2], in[3]}));
    return packedProducts(b, rows, g.below(2) == 0 ? rows : std::vector{b.weights({2, in[3]})});
});

const RuleSample
    normalizedSample("fold-scale-forward", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
        return g.isImage(x) ? b.conv(normalized(b, x), {.channels = g.below(3), .kernel = 1 + 2 * g.below(2)})
                            : noValue;
    });

const RuleSample copiesSample("share-weights", RuleSample::FloatOnly, [](RandomGraph& /*g*/, Builder& b, ValueId x) {
    if (!b.graph().type(x).isStatic())
        return noValue;
    const Shape weights{1 + 256 / staticCount(b.shape(x)), staticCount(b.shape(x))};
    const auto layer = [&](ValueId input) {
        return b.op("FULLY_CONNECTED", {b.reshape(input, {1, weights[1]}), b.filled(weights, 0.125F), noValue},
                    {1, weights[0]});
    };
    const ValueId first = layer(x);
    return b.map("SUB", {first, layer(b.map("TANH", {x}))});
});

const RuleSample passedSample("pass-transposes", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
    if (!g.isImage(x))
        return noValue;
    x = g.transposed(x);
    const Shape in = b.shape(x);
    if (dynamicCount(in) == 0 && in[1] % 2 == 0 && g.below(2) == 0)
        return g.transposed(g.activated(shuffledChannels(b, x)));
    return g.transposed(b.reshape(x, {in[0], in[1], elementCount({in[2], in[3]}).value_or(-1)}));
});

} // namespace

#include "recovery_rules.moc"
