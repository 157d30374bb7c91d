// The rules that move work into a convolution or another layer.

#include "tests/rules/suites.h"
#include "tests/support/random_graph.h"

#include <QRegularExpression>
#include <QTest>

using namespace graft;
using namespace graft::test;

class LayerRulesTest : public QObject {
    Q_OBJECT

    static constexpr const char* hoistAndFuse = "hoist-activation,fuse-activation";

    static QString opsOf(const Graph& graph, const QString& rules)
    {
        return rewritten(graph, rules)
            .replace(QRegularExpression(R"(%[^=\n]* = ([^(]*)\(.*\n)"), "\\1 ")
            .section(" return", 0, 0);
    }

    static Graph paddedConvolution(std::int64_t size, std::int64_t stride, std::int64_t before, std::int64_t after)
    {
        Builder b;
        const ValueId padded = b.pad(b.input({-1, size, size, 3}), {0, before, before, 0}, {0, after, after, 0});
        return b.finish({b.conv(padded, {.stride = stride, .valid = true})});
    }

    static Graph dilation(const Ints& paddings, const Ints& crops, std::int64_t channels = 4)
    {
        Builder b;
        const auto amounts = [&](const Ints& pairs) {
            return b.tensor(int32Constant("amounts", {2, 2}, {pairs[0], pairs[1], pairs[0], pairs[1]}));
        };
        const std::int64_t side = (9 + paddings[0] + paddings[1]) / 2;
        const ValueId blocks =
            b.op("SPACE_TO_BATCH_ND", {b.input({1, 9, 9, 4}), b.ints({2, 2}), amounts(paddings)}, {4, side, side, 4});
        const std::int64_t result = 2 * (side - 2) - crops[0] - crops[1];
        const ValueId convolved = b.conv(blocks, {.channels = channels, .valid = true, .activation = "RELU"});
        return b.finish(
            {b.op("BATCH_TO_SPACE_ND", {convolved, b.ints({2, 2}), amounts(crops)}, {1, result, result, 4})});
    }

private Q_SLOTS:
    void activationsFuse()
    {
        Builder b;
        const ValueId x = b.input(image);
        const ValueId sum = b.map("RELU_N1_TO_1", {b.map("ADD", {x, x})});
        QCOMPARE(opsOf(b.finish({b.map("RELU6", {b.conv(sum, {.activation = "RELU"})})}), "fuse-activation"),
                 "ADD+RELU_N1_TO_1 CONV_2D+RELU6");
    }

    void quantizedActivationsFuseOnlyAtOneScale()
    {
        Builder b;
        const ValueId x = b.input(image, DType::Int8, scaled(0.1F, -20));
        const ValueId sum = b.map("ADD", {x, x});
        Builder other = b;
        QCOMPARE(declined(other.finish({other.convert("RELU6", sum, DType::Int8, scaled(0.05F))}), "fuse-activation"),
                 "the scale or zero point changes on the way");
        QCOMPARE(opsOf(b.finish({b.map("RELU6", {sum})}), "fuse-activation"), "ADD+RELU6");
    }

    void nestedActivationsMerge()
    {
        Builder b;
        QCOMPARE(opsOf(b.finish({b.map("RELU6", {b.map("RELU", {b.input(image)})})}), "fuse-activation"), "RELU6");
    }

    void nothingFusesWhereTheKernelWouldIgnoreIt()
    {
        Builder b;
        const ValueId x = b.input(image);
        QCOMPARE(opsOf(b.finish({b.map("RELU", {b.concat({x, x}, 3)})}), hoistAndFuse), "CONCATENATION RELU");
        Builder c;
        QCOMPARE(declined(c.finish({c.map("RELU_N1_TO_1", {c.conv(c.input(image), {.activation = "RELU6"})})}),
                          "fuse-activation"),
                 "with the RELU6 in CONV_2D, it makes no fused activation");
    }

    void activationsRiseToTheirLayer()
    {
        Builder b;
        const ValueId flat = b.reshape(b.transpose(b.conv(b.input(image), {}), {0, 3, 1, 2}), {4, 30});
        const ValueId picked = b.op("GATHER", {flat, b.ints({3, 1})}, {2, 30});
        const ValueId result = b.map("RELU6", {picked});
        QCOMPARE(opsOf(b.finish({result}), hoistAndFuse), "CONV_2D+RELU6 TRANSPOSE RESHAPE GATHER");
        QCOMPARE(declined(b.finish({result, flat}), "hoist-activation"), "something else uses a tensor on the way");
    }

    void onlySamesOwnPaddingFolds()
    {
        QCOMPARE(opsOf(paddedConvolution(6, 1, 1, 1), "fold-pad"), "CONV_2D");
        QCOMPARE(opsOf(paddedConvolution(6, 2, 0, 1), "fold-pad"), "CONV_2D");
        QCOMPARE(opsOf(paddedConvolution(7, 2, 1, 1), "fold-pad"), "CONV_2D");
        QCOMPARE(declined(paddedConvolution(6, 2, 1, 1), "fold-pad"),
                 "it adds 1 and 1 to the height, where SAME adds 0 and 1");
        QCOMPARE(declined(paddedConvolution(-1, 2, 1, 1), "fold-pad"), "what SAME adds depends on a dynamic size");
    }

    void aPadFoldsAcrossATranspose()
    {
        Builder b;
        const ValueId padded = b.pad(b.input({1, 3, 6, 5}), {0, 0, 1, 1}, {0, 0, 1, 1});
        QCOMPARE(opsOf(b.finish({b.conv(b.transpose(padded, {0, 2, 3, 1}), {.valid = true})}), "fold-pad"),
                 "TRANSPOSE CONV_2D");
    }

    void constantsFoldIntoWeightsAndBias()
    {
        for (const std::int64_t channels : {0, 3}) {
            Builder b;
            const ValueId scaledUp = b.map("MUL", {b.weights({3}), b.conv(b.input(image), {.channels = channels})});
            const ValueId shifted =
                b.map("SUB", {b.weights({1, 1, 3}), b.map("DIV", {scaledUp, b.scalar(4)})}, Builder::fused("RELU"));
            QCOMPARE(opsOf(b.finish({shifted}), "fold-scale"),
                     channels == 0 ? "DEPTHWISE_CONV_2D+RELU" : "CONV_2D+RELU");
        }
    }

    void onlyWeightsThatChangeAreWidened()
    {
        const auto folded = [](const char* op) {
            Builder b;
            const ValueId y =
                b.op("FULLY_CONNECTED", {b.input({1, 2}), b.halves({2, 2}, {1, 2, 3, 4}), noValue}, {1, 2});
            return rewritten(b.finish({b.map(op, {y, b.floats({2}, {2, 3})})}), "fold-scale");
        };
        QCOMPARE(folded("MUL"), "%1 = FULLY_CONNECTED(%0, [2, 4, 9, 12], none)\nreturn %1");
        QCOMPARE(folded("ADD"), "%1 = DEQUANTIZE([1, 2, 3, 4])\n%2 = FULLY_CONNECTED(%0, %1, [2, 3])\nreturn %2");
    }

    void sharedWeightsStayIntact()
    {
        Builder b;
        const std::vector inputs{b.input({1, 1}), b.floats({1, 1}, {5}), b.floats({1}, {1})};
        const ValueId first = b.map("MUL", {b.op("FULLY_CONNECTED", inputs, {1, 1}), b.scalar(2)});
        QCOMPARE(rewritten(b.finish({first, b.op("FULLY_CONNECTED", inputs, {1, 1})}), "fold-scale"),
                 "%1 = FULLY_CONNECTED(%0, [10], [2])\n%2 = FULLY_CONNECTED(%0, [5], [1])\nreturn %1, %2");
    }

    void scalesDecline()
    {
        const auto reason = [](const char* activation, const char* op, const Shape& shape, float spread) {
            Builder b;
            return declined(b.finish({b.map(op, {b.conv(b.input(image), {.activation = activation}),
                                                 spread == 0 ? b.filled(shape, 0) : b.weights(shape)})}),
                            "fold-scale");
        };
        QCOMPARE(reason("RELU", "MUL", {4}, 1), "an activation comes between it and CONV_2D");
        QCOMPARE(reason("NONE", "ADD", {5, 1}, 1), "the constant varies along more than the channels");
        QCOMPARE(reason("NONE", "DIV", {4}, 0), "the constant would make weights infinite");
    }

    void roundingRulesWaitForTheUserAheadOfAQuantize()
    {
        Builder b;
        const ValueId product = b.map("MUL", {b.conv(b.input(image), {}), b.weights({4})});
        const Graph graph = b.finish({b.convert("QUANTIZE", product, DType::Int8, scaled(0.01F))});
        QVERIFY(findMatches(Model::of(graph), defaultRules()).matches.at(0).feedsRounding);
        QCOMPARE(opsOf(graph, ""), "CONV_2D MUL QUANTIZE");
        QCOMPARE(opsOf(graph, "fold-scale"), "CONV_2D QUANTIZE");
    }

    void aRestoringReshapeBecomesKeepNumDims()
    {
        const auto ops = [](bool flattensFirst, const Shape& target) {
            Builder b;
            const ValueId x = b.input({-1, 5, 3});
            const ValueId flat = b.op("FULLY_CONNECTED",
                                      {flattensFirst ? b.reshape(x, {-1, 3}) : x, b.weights({4, 3}), noValue}, {-1, 4});
            return opsOf(b.finish({b.reshape(flat, target)}), "keep-num-dims");
        };
        QCOMPARE(ops(false, {-1, 5, 4}), "FULLY_CONNECTED");
        QCOMPARE(ops(true, {-1, 5, 4}), "FULLY_CONNECTED");
        QCOMPARE(ops(false, {5, -1, 4}), "FULLY_CONNECTED RESHAPE");
    }

    void hardSwishIsRecoveredInAnyOrder()
    {
        for (int order = 0; order < 3; ++order) {
            Builder b;
            const ValueId x = b.input(image);
            std::vector factors{x, b.map("ADD", {b.scalar(3), x}, Builder::fused("RELU6")), b.scalar(1.0F / 6)};
            std::ranges::rotate(factors, factors.begin() + order);
            QCOMPARE(opsOf(b.finish({b.map("MUL", {b.map("MUL", {factors[0], factors[1]}), factors[2]})}),
                           "recover-hard-swish"),
                     "HARD_SWISH");
        }
        Builder b;
        const ValueId x = b.input(image);
        const ValueId gated = b.map("MUL", {x, b.map("RELU6", {b.map("ADD", {x, b.scalar(3)})})});
        QCOMPARE(declined(b.finish({b.map("DIV", {gated, b.scalar(5)})}), "recover-hard-swish"),
                 "the factor is 0.2, not 1/6");
    }

    void dilationIsRecovered()
    {
        QCOMPARE(opsOf(dilation({2, 3}, {0, 1}), "recover-dilation"), "CONV_2D+RELU");
        QCOMPARE(opsOf(dilation({0, 1}, {0, 1}, 0), "recover-dilation"), "DEPTHWISE_CONV_2D+RELU");
        QCOMPARE(opsOf(dilation({1, 0}, {0, 0}), "recover-dilation"), "PAD CONV_2D+RELU");
        QCOMPARE(declined(dilation({0, 1}, {1, 1}), "recover-dilation"), "it crops more than it pads");
    }
};

namespace {

const RuleSuite layerRulesTest(std::type_identity<LayerRulesTest>{});

const RuleSample hardSwishSample("recover-hard-swish", RuleSample::FloatOnly,
                                 [](RandomGraph& g, Builder& b, ValueId x) {
                                     const ValueId gate = b.map("RELU6", {b.map("ADD", {x, g.scalar(3)})});
                                     if (g.below(2) == 0)
                                         return b.map("DIV", {b.map("MUL", {gate, x}), g.scalar(6)});
                                     return b.map("MUL", {x, b.map("MUL", {gate, b.scalar(1.0F / 6)})});
                                 });

const RuleSample dilatedSample("recover-dilation", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    const Shape in = b.shape(x);
    if (!g.isImage(x) || in[0] < 0)
        return noValue;
    const auto amounts = [&](const Ints& pairs) { return b.tensor(int32Constant("amounts", {2, 2}, pairs)); };
    const std::int64_t border = 2 + g.below(2);
    const Shape blocks{4 * in[0], (in[1] + 1) / 2 + border, (in[2] + 1) / 2 + border, in[3]};
    x = b.op("SPACE_TO_BATCH_ND",
             {x, b.ints({2, 2}), amounts({border, border + in[1] % 2, border, border + in[2] % 2})}, blocks);
    x = b.conv(x, {.channels = g.below(3), .valid = true});
    return b.op("BATCH_TO_SPACE_ND", {x, b.ints({2, 2}), amounts({0, in[1] % 2, 0, in[2] % 2})},
                {in[0], in[1] + 2 * border - 4, in[2] + 2 * border - 4, b.shape(x)[3]});
});

const RuleSample denseSample("keep-num-dims", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    Shape shape = b.shape(x);
    const std::int64_t depth = std::exchange(shape.back(), 3);
    if (depth < 0)
        return noValue;
    const Shape flat{elementCount({shape.begin(), shape.end() - 1}).value_or(-1), 3};
    x = g.below(2) == 0 ? x : b.reshape(x, {flat[0], depth});
    const ValueId y = b.op("FULLY_CONNECTED", {x, g.constant({3, depth}), g.below(2) == 0 ? noValue : g.constant({3})},
                           flat, g.someActivation());
    return b.reshape(y, shape);
});

const RuleSample convolvedSample("fold-pad", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    if (!g.isImage(x))
        return noValue;
    const bool isPadded = g.below(2) == 0 && std::min(b.shape(x)[1], b.shape(x)[2]) > 1;
    const std::int64_t before = g.below(2);
    x = isPadded ? b.pad(x, {0, before, before, 0}, {0, 1, 1, 0}) : x;
    return b.conv(x, {.channels = g.below(4),
                      .stride = 1 + g.below(2),
                      .valid = isPadded,
                      .activation = g.below(4) == 0 ? "RELU" : "NONE"});
});

} // namespace

#include "layer_rules.moc"
