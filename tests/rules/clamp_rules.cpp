#include "tests/rules/suites.h"
#include "tests/support/random_graph.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

class ClampRulesTest : public QObject {
    Q_OBJECT

    static constexpr const char* rule = "clamp-to-relu";

    static Graph floatPair(const char* first, float low, const char* second, float high)
    {
        Builder b;
        return b.finish({b.map(second, {b.scalar(high), b.map(first, {b.input(image), b.scalar(low)})})});
    }

    static Graph integerPair(DType dtype, const Quantization& quantization, int low, int high)
    {
        Builder b;
        const ValueId raised =
            b.map("MAXIMUM", {b.input(image, dtype, quantization), storedConstant(b, {}, dtype, low, quantization)});
        return b.finish({b.map("MINIMUM", {raised, storedConstant(b, {}, dtype, high, quantization)})});
    }

    static QString only(const QString& op) { return "%1 = " + op + "(%0)\nreturn %1"; }

private Q_SLOTS:
    void pairsBecomeOneActivation()
    {
        QCOMPARE(rewritten(floatPair("MAXIMUM", -1, "MINIMUM", 1), rule), only("RELU_N1_TO_1"));
        QCOMPARE(rewritten(floatPair("MINIMUM", 1, "MAXIMUM", -1), rule), only("RELU_N1_TO_1"));
        QCOMPARE(rewritten(floatPair("MAXIMUM", 0, "MINIMUM", 6), rule), only("RELU6"));
        QCOMPARE(rewritten(floatPair("MINIMUM", 1, "MAXIMUM", 0), rule), only("RELU_0_TO_1"));
        QCOMPARE(rewritten(floatPair("MAXIMUM", 0, "MINIMUM", INFINITY), rule), only("RELU"));
    }

    void aPairIsOneMatch()
    {
        QCOMPARE(findMatches(Model::of(floatPair("MAXIMUM", 0, "MINIMUM", 6)), {&ruleNamed(rule)}).matches.size(), 1U);
    }

    void aLoneMaximumIsRelu()
    {
        QCOMPARE(rewritten(floatPair("MAXIMUM", 0, "MINIMUM", 5), rule),
                 "%1 = RELU(%0)\n%2 = MINIMUM(5, %1)\nreturn %2");
    }

    void aReluIsHalfAPair()
    {
        Builder b;
        QCOMPARE(rewritten(b.finish({b.map("RELU", {b.map("MINIMUM", {b.input(image), b.scalar(1)})})}), rule),
                 only("RELU_0_TO_1"));
    }

    void float16BoundsGoWithTheirOps()
    {
        Builder b;
        const ValueId raised = b.map("MAXIMUM", {b.input(image), b.halves({1}, {-1})});
        QCOMPARE(rewritten(b.finish({b.map("MINIMUM", {raised, b.halves({3}, {1, 1, 1})})}), rule),
                 only("RELU_N1_TO_1"));
    }

    void whatOthersUseSurvives()
    {
        Builder b;
        const ValueId one = b.scalar(1);
        const ValueId middle = b.map("MAXIMUM", {b.input(image), b.scalar(-1)});
        const ValueId clamped = b.map("MINIMUM", {middle, one});
        QCOMPARE(rewritten(b.finish({clamped, b.map("ADD", {middle, one})}), rule),
                 "%1 = MAXIMUM(%0, -1)\n%2 = RELU_N1_TO_1(%0)\n%3 = ADD(%1, 1)\nreturn %2, %3");
    }

    void quantizedBoundsCountByTheirRealValue()
    {
        QCOMPARE(rewritten(integerPair(DType::Int8, scaled(1.0F / 64, 10), -54, 74), rule), only("RELU_N1_TO_1"));
        QCOMPARE(rewritten(integerPair(DType::UInt8, scaled(0.07F, 20), 20, 106), rule), only("RELU6"));
        QCOMPARE(rewritten(integerPair(DType::Int8, scaled(1.0F / 255, -128), -128, 127), rule), only("RELU_0_TO_1"));
        QCOMPARE(declined(integerPair(DType::Int8, scaled(1.0F / 64), -1, 1), rule),
                 "no activation has the bounds [-0.015625, 0.015625]");
    }

    void nearMissesGiveTheirReason()
    {
        QCOMPARE(declined(floatPair("MAXIMUM", -1, "MINIMUM", 2), rule), "no activation has the bounds [-1, 2]");
        QCOMPARE(declined(floatPair("MINIMUM", -1, "MAXIMUM", 1), rule), "the lower bound is not below the upper one");
        QCOMPARE(declined(integerPair(DType::Int32, {}, -1, 1), rule), "RELU_N1_TO_1 has no int32 kernel");
        QCOMPARE(declined(integerPair(DType::Int16, scaled(1.0F / 64), -64, 64), rule),
                 "RELU_N1_TO_1 has no int16 kernel");
        QCOMPARE(declined(integerPair(DType::Int8, {}, -1, 1), rule),
                 "RELU_N1_TO_1 needs a scale, and the input has none");
    }

    void boundsThatDoMoreAreDeclined()
    {
        const auto withLow = [](const Shape& input, const Shape& shape, const std::vector<float>& low) {
            Builder b;
            return declined(
                b.finish({b.map("MINIMUM", {b.map("MAXIMUM", {b.input(input), b.floats(shape, low)}), b.scalar(1)})}),
                rule);
        };
        QCOMPARE(withLow(image, {3}, {-1, -1, -2}), "a bound is not the same number everywhere");
        QCOMPARE(withLow(image, {1, 1, 1, 1, 1}, {-1}), "a bound broadcasts the input");
        QCOMPARE(withLow({-1, 1}, {2, 1}, {-1, -1}), "a bound broadcasts the input");
    }
};

namespace {

const RuleSuite clampRulesTest(std::type_identity<ClampRulesTest>{});

const RuleSample clampedSample("clamp-to-relu", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
    const ValueId low = g.scalar(g.any<float>({0, -1, -2}));
    const ValueId high = g.scalar(g.any<float>({1, 6}));
    return g.below(2) == 0 ? b.map("MINIMUM", {b.map("MAXIMUM", {x, low}), high})
                           : b.map("MAXIMUM", {low, b.map("MINIMUM", {high, x})});
});

} // namespace

#include "clamp_rules.moc"
