// The rules that remove, merge and fold ops.

#include "core/run/backend.h"
#include "tests/rules/suites.h"
#include "tests/support/random_graph.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

class CleanupRulesTest : public QObject {
    Q_OBJECT

    static ValueId shapeOf(Builder& b, ValueId x)
    {
        return b.node("SHAPE", {x}, {{.type = {DType::Int32, {std::ssize(b.shape(x))}}}}, {{"out_type", Enumerator{2}}})
            .front();
    }

    static ValueId entryOf(Builder& b, ValueId list, std::int64_t index)
    {
        return b.op("STRIDED_SLICE", {list, b.ints({index}), b.ints({index + 1}), b.ints({1})}, {1});
    }

    static Graph quantizationTrip(const Quantization& second)
    {
        Builder b;
        const ValueId floats = b.convert("DEQUANTIZE", b.input(image, DType::Int8, scaled(0.1F, 3)), DType::Float32);
        return b.finish({b.map("RELU", {b.convert("QUANTIZE", floats, DType::Int8, second)})});
    }

private Q_SLOTS:
    void reshapesMerge()
    {
        Builder b;
        const ValueId wide =
            b.op("EXPAND_DIMS", {b.reshape(b.input({-1, 6}), {-1, 1, 2, 3}), b.ints({4})}, {-1, 1, 2, 3, 1});
        QCOMPARE(rewritten(b.finish({b.op("SQUEEZE", {wide}, {-1, 2, 3, 1}, {{"squeeze_dims", Ints{1}}})}),
                           "merge-reshapes"),
                 "%1 = RESHAPE(%0, [-1, 2, 3, 1])\nreturn %1");
    }

    void opsThatDoNothingGo()
    {
        Builder b;
        ValueId x = b.map("TANH", {b.input({-1, 3})});
        x = b.pad(b.transpose(b.reshape(x, {-1, 3}), {0, 1}), {0, 0}, {0, 0});
        x = b.op("SLICE", {b.concat({x}, 1), b.ints({0, 0}), b.ints({-1, 3})}, {-1, 3});
        x = b.map("CAST", {b.op("TILE", {x, b.ints({1, 1})}, {-1, 3})});
        x = b.map("DIV", {b.map("ADD", {b.filled({3}, 0), x}), b.scalar(1)});
        QCOMPARE(rewritten(b.finish({x}), "remove-no-ops"), "%1 = TANH(%0)\nreturn %1");
    }

    void opsThatOnlyLookIdleStay()
    {
        Builder b;
        const ValueId x = b.map("TANH", {b.input({1, 3})});
        const std::vector outputs{b.map("SUB", {b.scalar(0), x}), b.map("ADD", {x, b.filled({2, 3}, 0)}),
                                  b.map("MUL", {x, b.scalar(1)}, Builder::fused("RELU")),
                                  b.op("STRIDED_SLICE", {x, b.ints({0, 2}), b.ints({1, 0}), b.ints({1, -1})}, {1, 3},
                                       {{"end_mask", std::int64_t{2}}})};
        QCOMPARE(declined(b.finish(outputs), "remove-no-ops"), "");
    }

    void deadOpsGoAndStatefulOnesStay()
    {
        Builder b;
        const ValueId x = b.input(image);
        b.map("EXP", {b.map("ADD", {x, b.weights({3})})});
        const ValueId result = b.map("NEG", {x});
        QCOMPARE(rewritten(b.finish({result}), "remove-dead-ops"), "%1 = NEG(%0)\nreturn %1");
        b.map("RANDOM_UNIFORM", {b.ints({1})});
        b.map("RANDOM_UNIFORM", {b.ints({1})});
        QCOMPARE(printed(applied(b.finish({result}), "").result.graph(0)).count("RANDOM_UNIFORM"), 2);
    }

    void duplicatesMergeByTheValueOfTheirConstants()
    {
        Builder b;
        const ValueId x = b.input(image);
        const auto branch = [&](float offset) { return b.map("TANH", {b.map("ADD", {x, b.scalar(offset)})}); };
        const std::vector branches{branch(2), branch(2), branch(3)};
        QCOMPARE(rewritten(b.finish({b.map("ADD_N", branches)}), "merge-duplicates"),
                 "%1 = ADD(%0, 2)\n%2 = TANH(%1)\n%3 = ADD(%0, 3)\n%4 = TANH(%3)\n%5 = ADD_N(%2, %2, %4)\nreturn %5");
        QCOMPARE(rewritten(b.finish(branches), "merge-duplicates").count("TANH"), 3);
    }

    void constantsFoldOnTheRuntime()
    {
        Builder b;
        const ValueId offset = b.map("MUL", {b.map("SQRT", {b.floats({3}, {1, 4, 9})}), b.halves({}, {2})});
        QCOMPARE(rewritten(b.finish({b.map("ADD", {b.input(image), offset})}), "fold-constants"),
                 "%1 = ADD(%0, [2, 4, 6])\nreturn %1");
    }

    void float16ThatOnlyMovesStaysSmall()
    {
        Builder b;
        const ValueId moved = b.concat({b.halves({1}, {1}), b.halves({2}, {2, 3})}, 0);
        QCOMPARE(rewritten(b.finish({b.map("ADD", {b.input(image), moved})}), "fold-constants"),
                 "%1 = DEQUANTIZE([1, 2, 3])\n%2 = ADD(%0, %1)\nreturn %2");
    }

    void theQuantizedAxisFollowsTheData()
    {
        Builder b;
        const ValueId stored = b.tensor({.type = {DType::Int8, {2, 3}},
                                         .quantization = {{1, 10}, {0, 0}, 0},
                                         .data = Buffer::of(std::vector<std::int8_t>{1, 2, 3, 4, 5, 6})});
        const ValueId moved =
            b.reshape(b.transpose(b.convert("DEQUANTIZE", stored, DType::Float32), {1, 0}), {1, 3, 2});
        QCOMPARE(rewritten(b.finish({b.map("ADD", {b.input({1, 3, 2}), moved})}), "fold-constants"),
                 "%1 = DEQUANTIZE([1, 40, 2, 50, 3, 60])\n%2 = ADD(%0, %1)\nreturn %2");
    }

    void foldingStops()
    {
        Builder b;
        const ValueId tiled = b.op("TILE", {b.weights({3}), b.ints({1000})}, {3000});
        const ValueId faked = b.map("FAKE_QUANT", {b.weights({3})});
        QCOMPARE(declined(b.finish({b.map("ADD", {b.input({3000}), tiled}), b.map("ADD", {b.input({3}), faked})}),
                          "fold-constants"),
                 "it would add 12.0 kB of weights\nfolding stops at a FakeQuant, whose range a quantizer needs");
    }

    void withoutTheRuntimeNothingIsFolded()
    {
        Builder b;
        const Model model = Model::of(b.finish({b.map("ADD", {b.input(image), b.map("EXP", {b.weights({3})})})}));
        Runtime missing(programFolder() / "absent.so");
        const Rewrite rewrite = applyRules(model, defaultRules(), {.evaluator = missing.evaluator()});
        QVERIFY(rewrite.passes.empty());
        VERIFY_CONTAINS(rewrite.warnings.at(0).message.c_str(),
                        "fold-constants left EXP as it is: the LiteRT library is missing");
    }

    void staticSizesFoldAndDynamicOnesStay()
    {
        Builder b;
        const ValueId x = b.input({-1, 4, 3});
        const ValueId sizes = shapeOf(b, x);
        const ValueId counts = b.map("MUL", {entryOf(b, sizes, 0), entryOf(b, sizes, 2)});
        QCOMPARE(rewritten(b.finish({counts}), "fold-shapes"),
                 "%1 = SHAPE(%0)\n%2 = STRIDED_SLICE(%1, [0], [1], [1])\n%3 = MUL(%2, [3])\nreturn %3");
    }

    void aMaskedSingleIndexIsNotFolded()
    {
        // LiteRT takes the dynamic batch here, not the 3 that the index names.
        Builder b;
        const ValueId size =
            b.op("STRIDED_SLICE", {shapeOf(b, b.input({-1, 4, 3})), b.ints({2}), b.ints({3}), b.ints({1})}, {},
                 {{"begin_mask", std::int64_t{1}}, {"shrink_axis_mask", std::int64_t{1}}});
        QCOMPARE(declined(b.finish({b.map("ADD", {size, size})}), "fold-shapes"), "");
    }

    void anEllipsisOfNoAxesGivesNoCertainShape()
    {
        const auto shapes = [](const Shape& input, const Shape& result) {
            Builder b;
            const Model model = Model::of(
                b.finish({b.op("STRIDED_SLICE", {b.input(input), b.ints({0, 0}), b.ints({0, 2}), b.ints({1, 1})},
                               result, {{"ellipsis_mask", std::int64_t{1}}})}));
            return litert::backend().certainShapes(model, graft::entryOf(model), {input});
        };
        QCOMPARE(shapes({3, 5}, {3, 2}), (std::vector<Shape>{{3, 2}}));
        QCOMPARE(shapes({5}, {2}), std::vector<Shape>{});
    }

    void aComputedTargetBecomesOneMinusOne()
    {
        Builder b;
        const ValueId x = b.input({-1, 4, 3});
        const ValueId target = b.concat({entryOf(b, shapeOf(b, x), 0), b.ints({12})}, 0);
        QCOMPARE(rewritten(b.finish({b.op("RESHAPE", {x, target}, {-1, 12})}), "fold-shapes"),
                 "%1 = RESHAPE(%0, [-1, 12])\nreturn %1");
    }

    void aMinusOneBesideTheBatchIsResolved()
    {
        const auto graph = [](const Shape& input) {
            Builder b;
            const ValueId x = b.input(input);
            const ValueId target = b.concat({entryOf(b, shapeOf(b, x), 0), b.ints({-1, 2})}, 0);
            return b.finish({b.op("RESHAPE", {x, target}, {-1, -1, 2})});
        };
        QCOMPARE(rewritten(graph({-1, 4, 3}), "fold-shapes"), "%1 = RESHAPE(%0, [-1, 6, 2])\nreturn %1");
        QCOMPARE(declined(graph({-1, -1, 2}), "fold-shapes"), "a reshape would need more than one dynamic dimension");
    }

    void aBroadcastGoesOnlyIfTheOpRepeatsIt()
    {
        const auto graph = [](const Shape& other) {
            Builder b;
            const ValueId spread = b.op("BROADCAST_TO", {b.input({3}), b.ints({5, 3})}, {5, 3});
            return b.finish({b.map("SUB", {spread, b.input(other)})});
        };
        QCOMPARE(rewritten(graph({5, 1}), "drop-broadcast"), "%2 = SUB(%0, %1)\nreturn %2");
        QCOMPARE(declined(graph({1, 3}), "drop-broadcast"), "without it, the result of SUB would be smaller");
    }

    void highRanksComeDown()
    {
        const auto graph = [](const Shape& factors) {
            Builder b;
            const ValueId high = b.map("MUL", {b.reshape(b.input({-1, 48}), {-1, 2, 3, 4, 2}), b.weights(factors)});
            return b.finish({b.reshape(high, {-1, 6, 8})});
        };
        QCOMPARE(rewritten(graph({}), "lower-rank").section('\n', 1), "%2 = RESHAPE(%1, [-1, 6, 8])\nreturn %2");
        QCOMPARE(rewritten(graph({3, 4, 1}), "lower-rank"),
                 "%1 = RESHAPE(%0, [-1, 2, 12, 2])\n%2 = MUL(%1, <1×1×12×1>)\n%3 = RESHAPE(%2, [-1, 6, 8])\nreturn %3");
        QCOMPARE(declined(graph({2, 1, 4, 1}), "lower-rank"), "its operands broadcast along too many separate axes");
    }

    void aScalarThatItsConstantSpreadsKeepsItsSize()
    {
        Builder b;
        const ValueId high = b.map("MUL", {b.reshape(b.input({1}), {1, 1, 1, 1, 1}), b.floats({3}, {1, 2, 3})});
        VERIFY_CONTAINS(rewritten(b.finish({b.reshape(high, {3})}), "lower-rank"),
                        "%1 = RESHAPE(%0, [1, 1, 1, 1])\n%2 = MUL(%1, [1, 2, 3])");
    }

    void onlyAnEqualQuantizationCancelsByDefault()
    {
        QCOMPARE(rewritten(quantizationTrip(scaled(0.1F, 3)), ""), "%1 = RELU(%0)\nreturn %1");
        QCOMPARE(rewritten(quantizationTrip(scaled(0.3F, 3)), "").count("QUANTIZE"), 2);
        QCOMPARE(rewritten(quantizationTrip(scaled(0.3F, 3)), "merge-quantization"),
                 "%1 = QUANTIZE(%0)\n%2 = RELU(%1)\nreturn %2");
    }

    void weightsAreWidenedOnlyOnRequest()
    {
        Builder b;
        const Graph graph = b.finish({b.map("ADD", {b.input(image), b.halves({3}, {1, 2, 3})})});
        VERIFY_CONTAINS(rewritten(graph, ""), "DEQUANTIZE");
        QCOMPARE(rewritten(graph, "widen-weights"), "%1 = ADD(%0, [1, 2, 3])\nreturn %1");
    }
};

namespace {

const RuleSuite cleanupRulesTest(std::type_identity<CleanupRulesTest>{});

const RuleSample twiceSample("merge-duplicates", RuleSample::AnyType, [](RandomGraph& /*g*/, Builder& b, ValueId x) {
    return b.map("MAXIMUM", {b.map("RELU6", {x}), b.map("RELU6", {x})});
});

const RuleSample broadcastSample("drop-broadcast", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    const Shape shape = b.shape(x);
    if (dynamicCount(shape) > 0)
        return noValue;
    return b.map("SUB", {x, b.op("BROADCAST_TO", {b.reduce("REDUCE_MAX", x, {g.below(g.rank(x))}, true), b.ints(shape)},
                                 shape)});
});

const RuleSample throughRank5Sample("lower-rank", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    Shape high = withRank(b.shape(x), 4);
    high.insert(high.begin() + g.below(5), 1);
    const ValueId y = g.below(2) == 0 ? g.activated(b.reshape(x, high)) : g.withConstant(b.reshape(x, high));
    return b.reshape(y, b.shape(x));
});

} // namespace

#include "cleanup_rules.moc"
