#include "tests/rules/suites.h"
#include "tests/support/random_graph.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

class UpsampleRulesTest : public QObject {
    Q_OBJECT

    static constexpr const char* pack = "upsample-to-pack";
    static constexpr const char* resize = "upsample-to-resize";
    inline static const Shape spread{1, 4, 1, 5, 1, 3};
    inline static const Shape ones{1, 1, 2, 1, 2, 1};

    static Graph product(const Shape& input, const Shape& factors, const char* activation = "NONE", float factor = 1)
    {
        Builder b;
        return b.finish({b.map("MUL", {b.filled(factors, factor), b.input(input)}, Builder::fused(activation))});
    }

    static Graph integerProduct(DType dtype, int stored, const Quantization& ofOnes, const Quantization& in,
                                const Quantization& out)
    {
        Builder b;
        const std::vector inputs{b.input(spread, dtype, in), storedConstant(b, ones, dtype, stored, ofOnes)};
        return b.finish(b.node("MUL", inputs, {{.type = {dtype, {1, 4, 2, 5, 2, 3}}, .quantization = out}}));
    }

    static Graph betweenReshapes(const Shape& input, const Shape& middle, const Shape& factors, const Shape& result)
    {
        Builder b;
        return b.finish({b.reshape(b.map("MUL", {b.reshape(b.input(input), middle), b.filled(factors, 1)}), result)});
    }

    static ValueId packed(Builder& b, ValueId x, std::int64_t copies, std::int64_t axis)
    {
        Shape shape = b.shape(x);
        shape.insert(shape.begin() + axis, copies);
        return b.op("PACK", std::vector(static_cast<std::size_t>(copies), x), shape,
                    {{"values_count", copies}, {"axis", axis}});
    }

    inline static const QString twoPacks =
        "%1 = RESHAPE(%0, [1, 4, 5, 3])\n%2 = PACK(%1, %1)\n%3 = PACK(%2, %2)\nreturn %3";

private Q_SLOTS:
    void packsGoInnermostFirst()
    {
        const Graph graph = product(spread, {1, 1, 3, 1, 2, 3});
        QCOMPARE(rewritten(graph, pack),
                 "%1 = RESHAPE(%0, [1, 4, 5, 3])\n%2 = PACK(%1, %1)\n%3 = PACK(%2, %2, %2)\nreturn %3");
        const Graph result = applyRules(Model::of(graph), {&ruleNamed(pack)}).result.graph(0);
        QCOMPARE(result.node(result.order().at(1)).attributes.integer("axis"), 3);
        QCOMPARE(result.node(result.order().at(2)).attributes.integer("axis"), 2);
    }

    void packsWorkAtAnyRankAndSize()
    {
        QCOMPARE(rewritten(product({4, 1}, {2}), pack), "%1 = RESHAPE(%0, [4])\n%2 = PACK(%1, %1)\nreturn %2");
        QCOMPARE(rewritten(product({4}, {2, 1}), pack), "%1 = PACK(%0, %0)\nreturn %1");
        QCOMPARE(rewritten(product(spread, {1, 1, 1, 1, 2, 1}), pack),
                 "%1 = RESHAPE(%0, [1, 4, 1, 5, 3])\n%2 = PACK(%1, %1)\nreturn %2");
        QCOMPARE(rewritten(product(spread, {2, 1, 2, 1, 2, 1}), pack).count("PACK"), 3);
        VERIFY_CONTAINS(rewritten(product({-1, 4, 1, 5, 1, 3}, ones), pack), "RESHAPE(%0, [-1, 4, 5, 3])");
    }

    void aFusedActivationRunsBeforeTheCopies()
    {
        VERIFY_CONTAINS(rewritten(product(spread, ones, "RELU6"), pack), "%2 = RELU6(%1)\n%3 = PACK(%2, %2)");
    }

    void oneIsTheDequantizedValue()
    {
        const Quantization data = scaled(0.1F, 3);
        QCOMPARE(rewritten(integerProduct(DType::Int32, 1, {}, {}, {}), pack), twoPacks);
        QCOMPARE(rewritten(integerProduct(DType::Int8, 127, scaled(1.0F / 255, -128), data, data), pack), twoPacks);
        QCOMPARE(rewritten(integerProduct(DType::UInt8, 255, scaled(1.0F / 255), data, data), pack), twoPacks);
        QCOMPARE(declined(integerProduct(DType::Int8, 127, scaled(0.5F / 127), data, data), pack),
                 "the constant is 0.5, not 1");
    }

    void packsDecline()
    {
        QCOMPARE(declined(product(spread, ones, "NONE", 2), pack), "the constant is 2, not 1");
        QCOMPARE(declined(integerProduct(DType::Int8, 127, scaled(1.0F / 127), scaled(0.1F), scaled(0.2F)), pack),
                 "the MUL also changes the scale or zero point");
        QCOMPARE(declined(product({-1, 4, 1}, {2, 1, 2}), pack), "a dynamic dimension may or may not be broadcast");
        QCOMPARE(declined(product({-1, -1, 1}, {2}), pack), "a reshape would need more than one dynamic dimension");
        QCOMPARE(declined(product(image, {3}), pack), "");
    }

    void aMulBetweenReshapesBecomesAResize()
    {
        QCOMPARE(rewritten(betweenReshapes({1, 4, 5, 3}, spread, ones, {1, 8, 10, 3}), resize),
                 "%1 = RESIZE_NEAREST_NEIGHBOR(%0, [8, 10])\nreturn %1");
        QCOMPARE(rewritten(betweenReshapes({-1, 4, 5, 3}, {-1, 4, 1, 5, 1, 3}, {3, 1, 1, 1}, {-1, 12, 5, 3}), resize),
                 "%1 = RESIZE_NEAREST_NEIGHBOR(%0, [12, 5])\nreturn %1");
        QCOMPARE(rewritten(betweenReshapes({2, 1, 1, 3}, {2, 1, 1, 1, 1, 3}, {41, 1, 7, 1}, {2, 41, 7, 3}), resize),
                 "%1 = RESIZE_NEAREST_NEIGHBOR(%0, [41, 7])\nreturn %1");
        QCOMPARE(rewritten(betweenReshapes({60}, spread, ones, {1, 8, 10, 3}), resize),
                 "%1 = RESHAPE(%0, [1, 4, 5, 3])\n%2 = RESIZE_NEAREST_NEIGHBOR(%1, [8, 10])\nreturn %2");
    }

    void factorsThatRoundBadlySampleAtPixelCenters()
    {
        const auto usesCenters = [](std::int64_t factor) {
            const Graph graph = betweenReshapes({1, 4, 5, 3}, spread, {factor, 1, 1, 1}, {1, 4 * factor, 5, 3});
            const Graph result = applyRules(Model::of(graph), {&ruleNamed(resize)}).result.graph(0);
            return result.node(result.order().front()).attributes.integer("half_pixel_centers") != 0;
        };
        QVERIFY(!usesCenters(4));
        QVERIFY(usesCenters(41));
    }

    void packsWithThemselvesBecomeAResize()
    {
        for (const bool columnsFirst : {true, false}) {
            Builder b;
            const ValueId x = b.input({1, 4, 5, 3}, DType::Int8, scaled(0.1F));
            const ValueId copies =
                columnsFirst ? packed(b, packed(b, x, 2, 3), 3, 2) : packed(b, packed(b, x, 3, 2), 2, 4);
            QCOMPARE(rewritten(b.finish({b.reshape(copies, {1, 12, 10, 3})}), resize),
                     "%1 = RESIZE_NEAREST_NEIGHBOR(%0, [12, 10])\nreturn %1");
        }
    }

    void resizesDecline()
    {
        QCOMPARE(declined(betweenReshapes({1, 4, 5, 3}, {1, 1, 4, 1, 5, 3}, {1, 2, 1, 2, 1, 1}, {1, 8, 10, 3}), resize),
                 "the copies are not neighbouring rows and columns");
        Builder b;
        const ValueId copies = packed(b, b.input({1, 4, 5, 3}, DType::Int32), 2, 2);
        const ValueId result = b.reshape(copies, {1, 8, 5, 3});
        QCOMPARE(declined(b.finish({result}), resize), "RESIZE_NEAREST_NEIGHBOR has no int32 kernel");
        QCOMPARE(declined(b.finish({result, copies}), resize), "something else uses the repeated tensor");
    }
};

namespace {

const RuleSuite upsampleRulesTest(std::type_identity<UpsampleRulesTest>{});

const RuleSample upsampledSample("upsample-to-resize", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
    if (!g.isImage(x))
        return noValue;
    const Shape in = b.shape(x);
    const Shape factors{1 + g.below(3), 1, 1 + g.below(2), 1};
    const ValueId ones =
        g.isQuantized ? storedConstant(b, factors, DType::Int8, 127, scaled(1.0F / 127)) : b.filled(factors, 1);
    const ValueId copies = b.map("MUL", {b.reshape(x, {in[0], in[1], 1, in[2], 1, in[3]}), ones}, g.someActivation());
    return b.reshape(copies, {in[0], in[1] * factors[0], in[2] * factors[2], in[3]});
});

} // namespace

#include "upsample_rules.moc"
