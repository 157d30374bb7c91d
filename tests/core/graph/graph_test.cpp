#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/diff.h"
#include "core/graph/region.h"
#include "core/graph/validate.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>

using namespace graft;
using namespace graft::test;

class GraphTest : public QObject {
    Q_OBJECT

    struct Chain {
        ValueId x;
        ValueId first;
        ValueId second;
        ValueId y;
        Graph graph;
    };

    static Chain chain()
    {
        Builder b;
        const ValueId x = b.input(image);
        const ValueId first = b.map("ADD", {x, b.scalar(2)});
        const ValueId second = b.map("TANH", {first});
        const ValueId y = b.map("NEG", {second});
        return {x, first, second, y, b.finish({y})};
    }

private Q_SLOTS:
    void editLeavesTheSnapshotAndSharesWhatItDidNotTouch()
    {
        const auto [x, first, second, y, before] = chain();
        const QString original = printed(before);
        Edit edit(before);
        edit.redefine(second, {Kind::Relu, {x}});
        const Graph after = std::move(edit).commit();
        QCOMPARE(printed(before), original);
        QCOMPARE(printed(after), "%1 = RELU(%0)\n%2 = NEG(%1)\nreturn %2");
        QVERIFY(after.sharedNode(after.producer(y)) == before.sharedNode(before.producer(y)));
        QVERIFY(after.sharedValue(second) == before.sharedValue(second));
        QCOMPARE(after.values().size(), 3U);
    }

    void editRemovesOnlyWhatItMadeDead()
    {
        Builder b;
        const ValueId x = b.input(image);
        b.map("ABS", {x});
        const ValueId y = b.map("NEG", {x});
        Edit edit(b.finish({y}));
        edit.redefine(y, {Kind::Relu, {x}});
        QCOMPARE(printed(std::move(edit).commit()), "%1 = ABS(%0)\n%2 = RELU(%0)\nreturn %2");
    }

    void mergingIntoAnOutputKeepsTheOutput()
    {
        const auto [x, first, second, y, before] = chain();
        QVERIFY(!Edit::canMerge(before, y, x));
        QVERIFY(Edit::canMerge(before, y, second));
        Edit edit(before);
        edit.merge(y, second);
        const Graph after = std::move(edit).commit();
        QCOMPARE(printed(after), "%1 = ADD(%0, 2)\n%2 = TANH(%1)\nreturn %2");
        QVERIFY(after.outputs() == before.outputs());
    }

    void aCycleIsRefused()
    {
        const auto [x, first, second, y, before] = chain();
        Edit edit(before);
        edit.redefine(first, {Kind::Relu, {y}});
        VERIFY_CONTAINS(errorOf([&] { std::move(edit).commit(); }), "cycle");
    }

    void opsWithStateKeepTheirOrder()
    {
        Builder b;
        const ValueId x = b.input(image);
        const ValueId early = b.map("NEG", {x});
        b.node("ASSIGN_VARIABLE", {early}, {});
        const ValueId read = b.map("READ_VARIABLE", {x});
        const ValueId late = b.map("ABS", {x});
        Edit edit(b.finish({read, late}));
        edit.redefine(early, {Kind::Relu, {late}});
        const QString text = printed(std::move(edit).commit());
        QVERIFY2(text.indexOf("ASSIGN_VARIABLE") < text.indexOf("READ_VARIABLE"), qPrintable(text));
    }

    void validationNamesTheFlaw()
    {
        Builder b;
        const ValueId unwritten = b.tensor({.name = "ghost", .type = {DType::Float32, image}});
        QVERIFY(findDefect(b.finish({b.map("NEG", {unwritten})})) == "NEG reads 'ghost' before anything writes it");
        QVERIFY(!findDefect(chain().graph));
    }

    void diffListsOldBesideNew()
    {
        const auto [x, first, second, y, before] = chain();
        Edit edit(before);
        const NodeId add = before.producer(first);
        Op fused = before.op(add).value();
        fused.activation = Activation::Relu6;
        edit.modify(add, fused);
        edit.placeAt(before.producer(y));
        edit.redefine(y, {Kind::Relu, {second}});
        const auto changes = diff(Model::of(before), Model::of(std::move(edit).commit()));
        QCOMPARE(changes.size(), 3U);
        QCOMPARE(changes[0].kind, ChangeKind::Changed);
        QVERIFY((changes[0].fields == std::vector<FieldChange>{{"fused_activation_function", "NONE", "RELU6"}}));
        QCOMPARE(changes[1].kind, ChangeKind::Removed);
        QCOMPARE(changes[2].kind, ChangeKind::Added);
        QVERIFY(diff(Model::of(before), Model::of(before)).empty());
    }

    void regionBringsItsWeights()
    {
        Builder b;
        const ValueId inner = b.map("MUL", {b.map("TANH", {b.input(image)}), b.halves({}, {0.5})});
        const Graph graph = b.finish({b.map("NEG", {inner})});
        QCOMPARE(printed(extractRegion(graph, {graph.producer(inner)})),
                 "%1 = DEQUANTIZE(0.5)\n%2 = MUL(%0, %1)\nreturn %2");
    }

    void aCompactedRegionIsTheSameUnderSmallIds()
    {
        Builder b;
        const ValueId inner = b.map("MUL", {b.map("TANH", {b.input(image)}), b.halves({}, {0.5})});
        const Graph region = extractRegion(b.finish({b.map("NEG", {inner})}), {idAt<NodeId>(2)});
        const Graph compact = compacted(region);
        QCOMPARE(printed(compact), printed(region));
        QCOMPARE(compact.nodeLimit(), 2U);
        QCOMPARE(compact.valueLimit(), 4U);
    }

    void constantsReadPackedUnalignedAndPerAxis()
    {
        const auto reals = [](Value value) {
            return Constant::of(std::make_shared<const Value>(std::move(value))).value().reals();
        };
        const Buffer bytes = Buffer::of(std::vector<std::uint8_t>{0xf1, 0x08, 0x01, 0x02, 0x00});
        QVERIFY((reals({.type = {DType::Int4, {3}}, .data = bytes}) == std::vector<float>{1, -1, -8}));
        QVERIFY((reals({.type = {DType::Int16, {2}}, .data = bytes.slice(1, 4)}) == std::vector<float>{264, 2}));
        QVERIFY((reals({.type = {DType::Int8, {2, 2}}, .quantization = {{1, 0.5}, {0, 2}, 1}, .data = bytes}) ==
                 std::vector<float>{-15, 3, 1, 0}));
    }
};

QTEST_GUILESS_MAIN(GraphTest)
#include "graph_test.moc"
