// From ONNX to TFLite, judged by ONNX Runtime against LiteRT.

#include "core/formats/onnx/format.h"
#include "core/graph/edit.h"
#include "core/session/session.h"
#include "tests/support/onnx_models.h"
#include "tests/support/support.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

class OnnxConversionTest : public QObject {
    Q_OBJECT

    static Model converted(int opset, std::string_view lines)
    {
        return onnx::toTflite(OnnxText(opset, lines).read().graph(0), Conversion::Purpose::Export);
    }

    static void addRows(int opset, const std::string& inputs, std::initializer_list<const char*> lines)
    {
        for (const char* line : lines)
            QTest::addRow("%d %s; %s", opset, inputs.c_str(), line)
                << opset << QString::fromStdString(inputs + ";" + line);
    }

    static void addImageRows(const std::string& x)
    {
        addRows(16, x,
                {"w ~ 6 4 3 3; b ~ 6; y = Conv(x, w, b, pads=[1, 1, 1, 1], strides=[2, 2])",
                 "w ~ 8 1 3 2; y = Conv(x, w, group=4, pads=[2, 0, 1, 1], dilations=[2, 1])",
                 "w ~ 6 2 3 3; y = Conv(x, w, group=2, auto_pad=SAME_UPPER, strides=[2, 2])",
                 "w ~ 4 3 4 4; b ~ 3; y = ConvTranspose(x, w, b, strides=[2, 2], pads=[1, 1, 1, 1])",
                 "w ~ 4 3 3 3; b ~ 6; y = ConvTranspose(x, w, b, group=2, pads=[1, 0, 1, 0])",
                 "w ~ 4 3 3 3; y = ConvTranspose(x, w, strides=[2, 3], pads=[1, 0, 1, 0], output_padding=[1, 2])",
                 "y = MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])",
                 "y = AveragePool(x, kernel_shape=[3, 3], pads=[1, 1, 1, 1], count_include_pad=1)",
                 "y = AveragePool(x, kernel_shape=[3, 3], pads=[1, 1, 1, 1])",
                 ("y = Resize(x, _, Float([1, 1, 3, 2]), mode=nearest, coordinate_transformation_mode=asymmetric, "
                  "nearest_mode=floor)"),
                 "y = Resize(x, _, Float([1, 1, 2, 2]), mode=linear)",
                 ("y = Resize(x, _, _, Concat(Slice(Shape(x), [0], [2]), [5, 9], axis=0), mode=linear, "
                  "coordinate_transformation_mode=align_corners)"),
                 "s ~ 4; b ~ 4; y = InstanceNormalization(x, s, b)",
                 "s ~ 4; y = BatchNormalization(x, s, s, s, Abs(s))",
                 "s ~ 4 1 1; y = PRelu(x, s)",
                 "y = Flatten(GlobalAveragePool(x))",
                 "y = Flatten(x, axis=2)",
                 "y = Softmax(x, axis=1)",
                 ("g ~ 1 3 5 2; y = GridSample(x, Tile(Mul(g, Float(3)), Concat(Slice(Shape(x), [0], [1]), [1, 1, 1], "
                  "axis=0)))"),
                 "y = DepthToSpace(Concat(x, Neg(x), axis=1), blocksize=2, mode=CRD)",
                 "y = Pad(x, [0, 0, 1, 2, 0, 0, 3, 0], Float(2))",
                 "y = Slice(x, [1, -1], [9223372036854775000, -9223372036854775000], [1, 3], [2, -1])",
                 "y z = Split(x, [1, 3], axis=1)"});
        addRows(11, x, {"y = Softmax(x, axis=2)"});
        addRows(21, x, {"s ~ 4; b ~ 4; y = GroupNormalization(x, s, b, num_groups=2)"});
    }

    static void addSequenceRows(const std::string& x)
    {
        addRows(14, x,
                {"w ~ 1 20 6; r ~ 1 20 5; b ~ 1 40; y h c = LSTM(x, w, r, b, hidden_size=5)",
                 ("w ~ 2 20 6; r ~ 2 20 5; p ~ 2 15; y h c = LSTM(x, w, r, _, _, _, _, p, hidden_size=5, "
                  "direction=bidirectional, clip=0.8)"),
                 ("w ~ 2 15 6; r ~ 2 15 5; b ~ 2 30; y h = GRU(x, w, r, b, hidden_size=5, direction=bidirectional, "
                  "linear_before_reset=1)"),
                 "w ~ 1 18 6; r ~ 1 18 6; b ~ 1 36; y h = GRU(x, w, r, b, _, Slice(x, [0], [1]), hidden_size=6)",
                 ("w ~ 1 5 6; r ~ 1 5 5; y h = RNN(x, w, r, _, Expand(Int32(1), Slice(Shape(x), [1], [2])), "
                  "hidden_size=5, direction=reverse)")});
    }

    static void addTokenRows(const std::string& x)
    {
        addRows(17, x,
                {"w ~ 8 5; b ~ 5; y = Add(MatMul(x, w), b)", "w ~ 8; y = MatMul(x, w)",
                 "y = MatMul(x, Transpose(x, perm=[0, 2, 1]))", "y = Einsum(x, Tanh(x), equation=\"bid,bjd->bji\")",
                 "s ~ 8; b ~ 8; y = LayerNormalization(x, s, b)",
                 "y = Reshape(x, Concat(Slice(Shape(x), [0], [2]), [2, 4], axis=0))", "y = Reshape(x, [0, 0, -1, 2])",
                 "p ~ 200 8; y = Add(x, Slice(p, [0], Unsqueeze(Gather(Shape(x), 1), [0])))",
                 "y = Expand(ReduceMax(x, axes=[1]), Shape(x))", "y = Cast(Range(0, Gather(Shape(x), 1), 1), to=1)",
                 "y = Trilu(MatMul(x, Transpose(x, perm=[0, 2, 1])), upper=0)", "y = Gather(x, -1, axis=1)",
                 "y = GatherElements(x, ArgMax(x, axis=1), axis=1)", "y = Squeeze(Unsqueeze(x, [1, -1]), [1])",
                 "y = Erf(x)",

                 "y = Softplus(x)", "w ~ 3 8 3; y = Conv(Transpose(x, perm=[0, 2, 1]), w, pads=[2, 0])",
                 "y = ConstantOfShape(Shape(x))"});
        addRows(
            23, x,
            {"k = Slice(x, [0], [4], [2]); y = Attention(x, k, Tanh(k), q_num_heads=4, kv_num_heads=2, is_causal=1)"});
    }

private Q_SLOTS:
    void everyTranslationComputesTheSame_data()
    {
        QTest::addColumn<int>("opset");
        QTest::addColumn<QString>("lines");
        addImageRows("x: float32 2 4 8 7");
        addImageRows("x: float32 batch 4 height width");
        addSequenceRows("x: float32 3 2 6");
        addSequenceRows("x: float32 20 2 6");
        addSequenceRows("x: float32 time batch 6");
        addTokenRows("x: float32 2 5 8");
        addTokenRows("x: float32 batch tokens 8");
        addRows(13, "x: float32 1 2 7 6",
                {"y = MaxPool(x, kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1)",
                 "y = AveragePool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1)",
                 "y = Resize(x, _, Float([1, 1, 1.5, 0.7]), mode=cubic)",
                 "y = Pad(x, [0, 0, 2, 1, 0, 0, 1, 2], mode=edge)", "y = Pad(x, [0, 0, -2, 1, 0, 0, 1, -2])",
                 "y = ScatterND(x, [[0, 1], [0, 0]], Squeeze(Neg(x), [0]))"});
        addRows(17, "x: float32 batch samples 1", {"w ~ 12; y = STFT(x, 5, w)"});
        addRows(
            13, "x: float32 1 30 4; s: float32 1 2 30",
            {"b ~ 1 30 4; u ~ 1 2 30; y = NonMaxSuppression(Add(x, b), Add(s, u), [100], Float([0.3]), Float([0.2]))"});
        addRows(13, "x: float32 batch 3",
                {"q s z = DynamicQuantizeLinear(x); y = MatMulInteger(q, Int8([[1, -2], [3, 4], [5, 60]]), z, Int8([0, "
                 "3]))"});
        addRows(13, "ids: int64 batch tokens",
                {"e ~ 20 4; y = Gather(e, ids)", "y = Where(Greater(ids, 0), ids, Neg(ids))"});
    }

    void everyTranslationComputesTheSame()
    {
        QFETCH(int, opset);
        QFETCH(QString, lines);
        Session session({.model = OnnxText(opset, lines.toStdString()).read()});
        const StepContext context{runtime()};
        session.add({"convert"}, context);
        session.add(commands::applyRules({}, {}), context);
        const Verdict verdict = session.check(context).verdict;
        QVERIFY2(verdict.status == Verdict::Status::Passed && verdict.basis != Verdict::Basis::OnlyRan,
                 verdictText(verdict).c_str());
    }

    void activationsThatOldOpsetsSpellOutBecomeOneOp()
    {
        const Model gelu =
            converted(11, "x: float32 4; y = Mul(Mul(x, Add(Erf(Div(x, Float(1.4142135))), Float(1))), Float(0.5))");
        QCOMPARE(opsOf(gelu), "GELU");
        QCOMPARE(textOf(gelu.warnings), "");
        VERIFY_CONTAINS(textOf(converted(11, "x: float32 4; y = Erf(x)").warnings), "TFLite has no Erf");
        QCOMPARE(opsOf(converted(11, "x: float32 4; y = Mul(x, HardSigmoid(x, alpha=0.16666667))")), "HARD_SWISH");
    }

    void sizesAreComputedInInt32()
    {
        const Model model =
            converted(13, "x: float32 a b 4; y = Reshape(x, Concat(Mul(Gather(Shape(x), [0]), [2]), [-1], axis=0))");
        for (const ValueId id : model.graph(0).values())
            QVERIFY(model.graph(0).type(id).dtype != DType::Int64);
    }

    void aPairOfQuantizeAndDequantizeGivesItsScale()
    {
        const Model model = converted(13, "x: float32 1 2; q = QuantizeLinear(x, Float(0.25), Int8(-3));"
                                          "y = MatMul(DequantizeLinear(q, Float(0.25), Int8(-3)), "
                                          "DequantizeLinear(Int8([[1, 2], [3, 4]]), Float([0.5, 2])))");
        QCOMPARE(opsOf(model), "QUANTIZE DEQUANTIZE DEQUANTIZE FULLY_CONNECTED");
        const Graph& graph = model.graph(0);
        QVERIFY(graph.value(graph.output(graph.order().front())).quantization.mapsLike(scaled(0.25F, -3)));
        QCOMPARE(constantOf(graph, graph.node(graph.order().back()).inputs[1]).value().reals(),
                 (std::vector<float>{0.5F, 1.5F, 4, 8}));
    }

    void whatCannotConvertIsListedWithItsReason()
    {
        const QString refusal = errorOf([] {
            converted(
                13,
                "x: float32 1 1 4 4; y = Add(RandomNormalLike(x), MaxPool(x, kernel_shape=[1, 1], dilations=[2, 2]))");
        });
        VERIFY_CONTAINS(refusal, "2 ops cannot be converted");
        VERIFY_CONTAINS(refusal, "it is random");
        VERIFY_CONTAINS(refusal, "no dilation");
        VERIFY_CONTAINS(errorOf([] { converted(13, "x: float64 4; y = Exp(x)"); }), "no float64 kernel");
        VERIFY_CONTAINS(
            errorOf([] { converted(13, "x: float32 1 1 h w; y = Resize(x, _, Float([1, 1, 2, 2]), mode=cubic)"); }),
            "Pin the sizes");
        VERIFY_CONTAINS(errorOf([] { converted(13, "x: float32 4; y = Pad(x, [0, -9000000000000000000])"); }),
                        "out of range");
        VERIFY_CONTAINS(
            errorOf([] { converted(14, "x: float32 2 3 3; w ~ 1 15 3; r ~ 1 15 5; b ~ 1; y h = GRU(x, w, r, b)"); }),
            "too few dimensions");
        VERIFY_CONTAINS(
            errorOf([] { converted(13, "x: float32 1 1000000000 1 1; y = DepthToSpace(x, blocksize=2, mode=CRD)"); }),
            "Graft's limit");
        VERIFY_CONTAINS(errorOf([] { converted(13, "x: float32 4; y = Gather(x, Float([1]))"); }), "must be integers");
        // The ops after one that is in the way are not to blame.
        VERIFY_CONTAINS(errorOf([] { converted(13, "x: float32 2 2; y = Softmax(Relu(Det(x)))"); }), "1 op cannot");
    }

    void aModelThatRunsAtOneSizeOnlyAsksForIt()
    {
        Session session({.model = OnnxText(13, "x: float32 1 length; w ~ 77 3; y = MatMul(x, w)").read()});
        session.add({"convert"}, {runtime()});
        const Verdict verdict = session.check({runtime()}).verdict;
        QCOMPARE(verdict.status, Verdict::Status::NotChecked);
        VERIFY_CONTAINS(QString::fromStdString(verdict.reason), "only at certain sizes");
    }

    void aWrongConversionFailsAndIsTracedToItsOp()
    {
        const Model source = OnnxText(13, "x: float32 2 3; middle = Tanh(Neg(x)); y = Abs(middle)").read();
        const Model wrong = converted(13, "x: float32 2 3; middle = Sigmoid(Neg(x)); y = Abs(middle)");
        const Verdict verdict =
            Checker(runtime()).checkStep(replacing("convert", Fidelity::Rounding, {source, wrong}).passes);
        QCOMPARE(verdict.status, Verdict::Status::Failed);
        VERIFY_CONTAINS(QString::fromStdString(verdict.reason), "begins at Tanh 'middle'");
    }
};

QTEST_GUILESS_MAIN(OnnxConversionTest)
#include "onnx_conversion_test.moc"
