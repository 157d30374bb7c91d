#include "core/graph/permutation.h"
#include "tests/rules/suites.h"
#include "tests/support/random_graph.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

class TransposeRulesTest : public QObject {
    Q_OBJECT

    static constexpr const char* sink = "sink-transposes";
    inline static const Ints first{0, 3, 1, 2};
    inline static const Ints last{0, 2, 3, 1};

    using Body = std::function<ValueId(Builder&, ValueId)>;

    static Graph between(const Body& body, DType dtype = DType::Float32, const Quantization& quantization = {})
    {
        Builder b;
        return b.finish({b.transpose(body(b, b.transpose(b.input({-1, 3, 5, 2}, dtype, quantization), first)), last)});
    }

    static qsizetype transposesLeft(const Graph& graph) { return rewritten(graph, sink).count("TRANSPOSE"); }

private Q_SLOTS:
    void neighboursMergeOrCancel()
    {
        Builder b;
        const ValueId x = b.map("NEG", {b.input(image)});
        const ValueId moved = b.transpose(x, first);
        Builder merging = b;
        QCOMPARE(rewritten(merging.finish({merging.transpose(moved, first)}), sink),
                 "%1 = NEG(%0)\n%2 = TRANSPOSE(%1, [0, 2, 3, 1])\nreturn %2");
        QCOMPARE(rewritten(b.finish({b.transpose(moved, last)}), sink), "%1 = NEG(%0)\nreturn %1");
    }

    void anInputStillReachesItsOutput()
    {
        QCOMPARE(rewritten(between([](Builder&, ValueId x) { return x; }), sink),
                 "%1 = RESHAPE(%0, [-1, 3, 5, 2])\nreturn %1");
    }

    void constantsFollowAndKeepTheirRank()
    {
        QCOMPARE(rewritten(between([](Builder& b, ValueId x) {
                               return b.map("PRELU", {x, b.weights({2, 3, 5})});
                           }),
                           sink),
                 "%1 = PRELU(%0, <3×5×2>)\nreturn %1");
        QCOMPARE(rewritten(between([](Builder& b, ValueId x) {
                               return b.map("SUB", {b.halves({2, 1, 1}, {1, 2}), x});
                           }),
                           sink),
                 "%1 = DEQUANTIZE([1, 2])\n%2 = SUB(%1, %0)\nreturn %2");
    }

    void opsWithAxesAreRewritten()
    {
        QCOMPARE(rewritten(between([](Builder& b, ValueId x) {
                               return b.pad(x, {0, 1, 2, 3}, {0, 4, 5, 6});
                           }),
                           sink),
                 "%1 = PAD(%0, [0, 0, 2, 5, 3, 6, 1, 4])\nreturn %1");
        QCOMPARE(rewritten(between([](Builder& b, ValueId x) {
                               return b.reduce("MEAN", x, {1, 3}, true);
                           }),
                           sink),
                 "%1 = MEAN(%0, [2, 3])\nreturn %1");
        QCOMPARE(transposesLeft(between([](Builder& b, ValueId x) {
                     return b.concat({x, b.map("TANH", {x})}, -3);
                 })),
                 0);
    }

    void theQuantizedAxisFollows()
    {
        const Quantization perChannel{{0.1F, 0.01F}, {0, 0}, 1};
        const auto trip = [&](Builder& b, ValueId x) {
            return b.convert("DEQUANTIZE", b.convert("QUANTIZE", x, DType::Int8, perChannel), DType::Float32);
        };
        QCOMPARE(transposesLeft(between(trip)), 0);
        const Graph result = applied(between(trip), sink).result.graph(0);
        QCOMPARE(result.value(result.output(result.order().front())).quantization.axis, 3);
    }

    void droppedAxesNeedTheRestInOrder()
    {
        const auto left = [](const Ints& axes, bool squeezes) {
            Builder b;
            const ValueId sums = b.reduce("SUM", b.transpose(b.input({2, 3, 5, 4}), first), axes, squeezes);
            return transposesLeft(
                b.finish({squeezes ? b.op("SQUEEZE", {sums}, axes.size() == 3 ? Shape{4} : Shape{2, 4}) : sums}));
        };
        QCOMPARE(left({2, 3}, false), 0);
        QCOMPARE(left({2, 3}, true), 0);
        QCOMPARE(left({0, 2, 3}, true), 0);
        QCOMPARE(left({2}, false), 1);
    }

    void onlyAFloatSumChangesRounding()
    {
        const auto fidelity = [](const char* op) {
            const Graph graph = between([&](Builder& b, ValueId x) { return b.reduce(op, x, {1}, true); });
            return findMatches(Model::of(graph), {&ruleNamed(sink)}).matches.at(0).fidelity;
        };
        QCOMPARE(fidelity("SUM"), Fidelity::Rounding);
        QCOMPARE(fidelity("REDUCE_MAX"), Fidelity::Exact);
    }

    void aQuantizedMeanKeepsItsKernel()
    {
        const auto mean = [](const Ints& axes) {
            return between([&](Builder& b, ValueId x) { return b.reduce("MEAN", x, axes, true); }, DType::Int8,
                           scaled(0.1F));
        };
        QCOMPARE(transposesLeft(mean({1})), 0);
        QCOMPARE(declined(mean({2, 3}), sink), "the MEAN before its inverse depends on the layout");
    }

    void onlyTheOpsThatPayAreMoved()
    {
        // Moving all three ops would need a transpose for each of the two plain outputs.
        Builder b;
        const ValueId shared = b.map("RELU", {b.transpose(b.input(image), first)});
        QCOMPARE(transposesLeft(b.finish({b.transpose(shared, last), b.map("TANH", {shared}), b.map("NEG", {shared})})),
                 1);
    }

    void aResidualChainKeepsTwoAtItsEnds()
    {
        Builder b;
        ValueId x = b.input({1, 4, 6, 5});
        for (int block = 0; block < 5; ++block)
            x = b.map("RELU", {b.map("ADD", {x, b.transpose(b.conv(b.transpose(x, last), {}), first)})});
        const Graph graph = b.finish({x});
        QCOMPARE(findMatches(Model::of(graph), {&ruleNamed(sink)}).matches.size(), 1U);
        QCOMPARE(transposesLeft(graph), 2);
    }

    void aTensorAddedToItsOwnTransposeIsLeftAlone()
    {
        Builder b;
        const ValueId x = b.input({3, 3});
        QCOMPARE(transposesLeft(b.finish({b.map("ADD", {x, b.transpose(x, {1, 0})})})), 1);
    }

    void axesOfSizeOneNeedOnlyAReshape()
    {
        Builder b;
        QCOMPARE(rewritten(b.finish({b.transpose(b.input({-1, 1, 1, 8}), first)}), "transpose-to-reshape"),
                 "%1 = RESHAPE(%0, [-1, 8, 1, 1])\nreturn %1");
        Builder c;
        QCOMPARE(declined(c.finish({c.transpose(c.input({1, 2, 1, 8}), first)}), "transpose-to-reshape"), "");
    }
};

namespace {

const RuleSuite transposeRulesTest(std::type_identity<TransposeRulesTest>{});

const RuleSample
    betweenTransposesSample("sink-transposes", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
        const Ints order = g.permutation(g.rank(x));
        x = g.tensors.emplace_back(b.transpose(x, order));
        for (std::int64_t steps = g.below(4); steps > 0; --steps) {
            using R = RandomGraph;
            const ValueId y = (g.*g.any<R::Growth>({&R::activated, &R::joined, &R::withConstant, &R::padded, &R::sliced,
                                                    &R::splitUp, &R::reduced, &R::requantized}))(x);
            x = y == noValue ? x : g.tensors.emplace_back(y);
        }
        return g.rank(x) == std::ssize(order) ? b.transpose(x, inverse(order)) : x;
    });

} // namespace

#include "transpose_rules.moc"
