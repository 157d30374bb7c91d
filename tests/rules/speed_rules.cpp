// The rules that put ops into the forms that XNNPACK runs fastest.

#include "tests/rules/suites.h"
#include "tests/support/random_graph.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

namespace {

ValueId everyOther(Builder& b, ValueId x, std::size_t axis, std::int64_t first)
{
    Shape shape = b.shape(x);
    Ints begin(4);
    Ints strides(4, 1);
    begin[axis] = first;
    strides[axis] = 2;
    shape[axis] = (shape[axis] - first + 1) / 2;
    return b.op("STRIDED_SLICE", {x, b.ints(begin), b.ints(b.shape(x)), b.ints(strides)}, shape);
}

/// `rows` is the axis of the height.
ValueId focused(Builder& b, ValueId x, const Ints& positions, std::size_t rows = 1)
{
    std::vector<ValueId> parts;
    for (const std::int64_t position : positions)
        parts.push_back(everyOther(b, everyOther(b, x, rows, position / 2), rows + 1, position % 2));
    return rows == 1 ? b.concat(parts, 3) : b.transpose(b.concat(parts, 1), {0, 2, 3, 1});
}

ValueId withoutFirstAxis(Builder& b, ValueId x)
{
    const Shape shape = b.shape(x);
    return b.op("STRIDED_SLICE", {x, b.ints(Ints(shape.size())), b.ints(shape), b.ints(Ints(shape.size(), 1))},
                {shape.begin() + 1, shape.end()}, {{"shrink_axis_mask", std::int64_t{1}}});
}

ValueId productOf(Builder& b, ValueId rows, ValueId columns)
{
    return b.op("FULLY_CONNECTED", {rows, columns, noValue},
                {staticCount(b.shape(rows)) / b.shape(columns)[1], b.shape(columns)[0]});
}

/// As Keras writes a convolution with a dilation of 2, for an image of any size.
Graph dilationOfAnySize(bool cropsTheFill)
{
    Builder b;
    const ValueId x = b.input({1, -1, -1, 3});
    const auto sizes = [&](std::string_view op, std::vector<ValueId> inputs, Shape shape,
                           const Attributes& options = {}) {
        return b.node(op, std::move(inputs), {{.type = {DType::Int32, std::move(shape)}}}, options).front();
    };
    const ValueId shape = sizes("SHAPE", {x}, {4}, {{"out_type", Enumerator{2}}});
    const ValueId fill =
        sizes("FLOOR_MOD",
              {sizes("STRIDED_SLICE", {shape, b.ints({1}), b.ints({3}), b.ints({1})}, {2}), b.ints({2, 2})}, {2});
    const auto table = [&](std::int64_t before, ValueId after) {
        const Attributes pair{{"values_count", std::int64_t{2}}};
        std::vector<ValueId> rows;
        for (const std::int64_t axis : {0, 1}) {
            const ValueId end = sizes("STRIDED_SLICE", {after, b.ints({axis}), b.ints({axis + 1}), b.ints({1})}, {},
                                      {{"shrink_axis_mask", std::int64_t{1}}});
            rows.push_back(sizes("PACK", {b.tensor(int32Constant("before", {}, {before})), end}, {2}, pair));
        }
        return sizes("PACK", rows, {2, 2}, pair);
    };
    const ValueId blocks = b.op(
        "SPACE_TO_BATCH_ND", {x, b.ints({2, 2}), table(2, sizes("ADD", {fill, b.ints({2, 2})}, {2}))}, {4, -1, -1, 3});
    const ValueId convolved =
        b.op("CONV_2D", {blocks, b.weights({4, 3, 3, 3}), b.weights({4})}, {4, -1, -1, 4},
             {{"padding", Enumerator{1}}, {"stride_h", std::int64_t{1}}, {"stride_w", std::int64_t{1}}});
    const ValueId crop = table(0, cropsTheFill ? fill : b.ints({0, 0}));
    return b.finish({b.op("BATCH_TO_SPACE_ND", {convolved, b.ints({2, 2}), crop}, {1, -1, -1, 4})});
}

} // namespace

class SpeedRulesTest : public QObject {
    Q_OBJECT

    static QString opsAfter(const Graph& graph, const QString& rules)
    {
        return rewritten(graph, rules)
            .replace(QRegularExpression(R"(%[^=\n]* = ([^(]*)\(.*\n)"), "\\1 ")
            .section(" return", 0, 0);
    }

private Q_SLOTS:
    void slicesOfPixelsBecomeOneOp()
    {
        const auto focus = [](const Shape& shape, const Ints& positions, std::size_t rows, bool hasConv) {
            Builder b;
            const ValueId joined = focused(b, b.input(shape), positions, rows);
            return b.finish({hasConv ? b.conv(joined, {}) : joined});
        };
        const char* rule = "recover-space-to-depth";
        QCOMPARE(opsAfter(focus({1, 4, 6, 3}, {0, 1, 2, 3}, 1, false), rule), "SPACE_TO_DEPTH");
        QCOMPARE(opsAfter(focus({2, 3, 4, 6}, {1, 3, 0, 2}, 2, true), rule), "TRANSPOSE SPACE_TO_DEPTH CONV_2D");
        VERIFY_CONTAINS(declined(focus({1, 4, 6, 3}, {0, 2, 1, 3}, 1, false), rule), "in another order");
        QCOMPARE(declined(focus({1, 4, 6, 3}, {0, 1, 2, 2}, 1, true), rule), "");
    }

    void aSliceThatKeepsEverythingIsAReshape()
    {
        const auto sliced = [](std::int64_t batch) {
            Builder b;
            return b.finish({withoutFirstAxis(b, b.input({batch, 3, 4}))});
        };
        QCOMPARE(opsAfter(sliced(1), "slice-to-reshape"), "RESHAPE");
        QCOMPARE(declined(sliced(2), "slice-to-reshape"), "");
    }

    void computedWeightsMakeAMatrixProduct()
    {
        Builder b;
        const ValueId scores = productOf(b, b.input({1, 5, 3}), b.transpose(b.input({3, 4}), {1, 0}));
        QCOMPARE(opsAfter(b.finish({productOf(b, scores, b.weights({2, 4}))}), "recover-matmul"),
                 "BATCH_MATMUL FULLY_CONNECTED");
        Builder flat;
        QCOMPARE(declined(flat.finish({productOf(flat, flat.input({1, 5, 3}), flat.input({4, 3}))}), "recover-matmul"),
                 "its result would need a reshape");
        Builder layer;
        const ValueId weights = layer.map("TANH", {layer.weights({4, 3})});
        QCOMPARE(declined(layer.finish({productOf(layer, layer.input({5, 3}), weights)}), "recover-matmul"), "");
    }

    void aDilationIsRecoveredAtAnySize()
    {
        QCOMPARE(opsAfter(dilationOfAnySize(true), "recover-dilation"), "CONV_2D");
        QCOMPARE(declined(dilationOfAnySize(false), "recover-dilation"), "");
    }

    void aNarrowUpsamplingLayerIsSplit()
    {
        const auto layer = [](std::int64_t window) {
            Builder b;
            const Shape result{1, 6, 10, 2};
            return b.finish(b.node(
                "TRANSPOSE_CONV",
                {b.ints(result), b.weights({2, window, window, 4}), b.input({1, 3, 5, 4}), b.weights({2})},
                {{.type = {DType::Float32, result}}}, {{"stride_h", std::int64_t{2}}, {"stride_w", std::int64_t{2}}}));
        };
        QCOMPARE(opsAfter(layer(2), "split-transpose-conv"), "CONV_2D DEPTH_TO_SPACE");
        QCOMPARE(declined(layer(3), "split-transpose-conv"), "");
    }
};

namespace {

const RuleSuite speedRulesTest(std::type_identity<SpeedRulesTest>{});

const RuleSample
    focusSample("recover-space-to-depth", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
        if (!g.isImage(x) || !b.graph().type(x).isStatic())
            return noValue;
        const ValueId even = b.pad(x, {0, 0, 0, 0}, {0, b.shape(x)[1] % 2, b.shape(x)[2] % 2, 0});
        return b.conv(focused(b, even, g.permutation(4)), {});
    });

const RuleSample droppedAxisSample("slice-to-reshape", RuleSample::AnyType, [](RandomGraph& g, Builder& b, ValueId x) {
    return g.rank(x) < 2 || g.rank(x) > 4 || !b.graph().type(x).isStatic() ? noValue : withoutFirstAxis(b, x);
});

const RuleSample gramSample("recover-matmul", RuleSample::FloatOnly, [](RandomGraph& g, Builder& b, ValueId x) {
    if (g.rank(x) < 2 || !b.graph().type(x).isStatic() || staticCount(b.shape(x)) > 40 * b.shape(x).back())
        return noValue;
    const ValueId rows = b.reshape(x, {staticCount(b.shape(x)) / b.shape(x).back(), b.shape(x).back()});
    return productOf(b, rows, b.map("TANH", {rows}));
});

} // namespace

#include "speed_rules.moc"
