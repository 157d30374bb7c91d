#include "tests/core/quantize/op_cases.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

/// Every op of the table of constraints, on LiteRT's own integer kernels.
class IntegerOpsTest : public QObject {
    Q_OBJECT

    using Results = ops::Results;
    using Sketch = ops::Sketch;

    static bool hasKernel(std::string_view op, quantize::Mode mode)
    {
        static const auto int8Only = wordsOf(
            "SQUARED_DIFFERENCE HARD_SWISH ELU RELU_N1_TO_1 RELU_0_TO_1 ARG_MAX ARG_MIN EQUAL NOT_EQUAL GREATER "
            "GREATER_EQUAL LESS LESS_EQUAL SPACE_TO_DEPTH DEPTH_TO_SPACE SPARSE_TO_DENSE EMBEDDING_LOOKUP "
            "SCATTER_ND L2_NORMALIZATION LOG_SOFTMAX WHERE ONE_HOT");
        return mode == quantize::Mode::Int8 || !contains(int8Only, op);
    }

    static Model modelOf(std::string_view op, const std::function<Results(Sketch&)>& build)
    {
        Sketch sketch;
        sketch.name = op;
        return Model::of(sketch.finish(build(sketch)));
    }

    static bool touchesFloat(const Graph& graph, const Node& node)
    {
        std::vector<ValueId> tensors = node.inputs;
        append(tensors, node.outputs);
        return std::ranges::any_of(tensors, [&](ValueId id) { return id != noValue && isFloat(graph.type(id).dtype); });
    }

private Q_SLOTS:
    void matchesFloat_data()
    {
        QTest::addColumn<int>("index");
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("isWide");
        for (int index = 0; const ops::Case& each : ops::cases()) {
            for (const std::string_view word : wordsOf(each.names)) {
                const QString name = QString::fromUtf8(word.data(), std::ssize(word));
                QTest::addRow("%s int8", qPrintable(name)) << index << name << false;
                QTest::addRow("%s int16", qPrintable(name)) << index << name << true;
            }
            ++index;
        }
    }

    void matchesFloat()
    {
        QFETCH(int, index);
        QFETCH(QString, name);
        QFETCH(bool, isWide);
        const ops::Case& chosen = ops::cases().at(static_cast<std::size_t>(index));
        const std::string op = name.section('/', 0, 0).toStdString();
        const quantize::Mode mode = isWide ? quantize::Mode::Int16 : quantize::Mode::Int8;
        const bool isInteger = hasKernel(op, mode);
        // Comparisons stay in float in int16, but their inputs are rounded all the same.
        const double least = isWide && chosen.int8Decibels >= 30 ? chosen.int16Decibels : chosen.int8Decibels;
        const auto check = [&] {
            const Model floats = modelOf(op, chosen.build);
            const auto quantized = quantizedOnNoise(floats, {.mode = mode}, chosen.range);
            const Graph& graph = quantized.rewrite.result.graph(0);
            QCOMPARE(touchesFloat(graph, firstNode(graph, op)), !isInteger);
            QCOMPARE(shortfallOf(floats, quantized.rewrite.result, least, chosen.range), "");
            VERIFY_CONTAINS(QString::fromStdString(quantized.report.errorSource), "Errors are measured");
        };
        QCOMPARE(errorOf(check), "");
    }

    void spellsAsProduct_data()
    {
        QTest::addColumn<QString>("name");
        QTest::newRow("NEG") << "NEG";
        QTest::newRow("SQUARE") << "SQUARE";
        QTest::newRow("DIV by a constant") << "DIV";
    }

    void spellsAsProduct()
    {
        QFETCH(QString, name);
        const Model floats = modelOf(name.toStdString(), [](Sketch& s) {
            return s.name == "DIV" ? s.one({s.x, s.scalar(-4)}) : s.one({s.x});
        });
        const Model result = quantizedOnNoise(floats, {}, ops::positive).rewrite.result;
        QCOMPARE(opsOf(result.graph(0)), "QUANTIZE MUL DEQUANTIZE");
        QCOMPARE(shortfallOf(floats, result, 40, ops::positive), "");
    }

    void readsShapeOfIntegers()
    {
        const Model floats = modelOf("SHAPE", [](Sketch& s) {
            const ValueId sum = s.shifted();
            const ValueId shape =
                s.one({sum}, {4}, {{"out_type", tflite::enumerator("TensorType", "INT32")}}, DType::Int32).front();
            return Results{s.op("RESHAPE", {sum, shape}, ops::cube)};
        });
        const Model result = quantizedOnNoise(floats).rewrite.result;
        QCOMPARE(opsOf(result.graph(0)), "QUANTIZE ADD SHAPE RESHAPE DEQUANTIZE");
        QCOMPARE(shortfallOf(floats, result, 40), "");
    }

    void keepsRiskyOpsInFloat()
    {
        const auto check = [](std::string_view op, const std::function<Results(Sketch&)>& build, const Range& range,
                              const QString& reason) {
            const Model floats = modelOf(op, build);
            const auto quantized = quantizedOnNoise(floats, {}, range);
            VERIFY_CONTAINS(QString::fromStdString(quantized.report.ops.back().whyFloat), reason);
            QCOMPARE(shortfallOf(floats, quantized.rewrite.result, 35, range), "");
        };
        check(
            "DIV",
            [](Sketch& s) {
                return s.one({s.x, s.y});
            },
            {0.001F, 1}, "divisor that rounds to zero");
        check(
            "DIV",
            [](Sketch& s) {
                return s.one({s.x, s.shifted()});
            },
            {0, 1}, "dividend near zero");
        check(
            "LESS",
            [](Sketch& s) {
                return s.one({s.x, s.y}, ops::cube, {}, DType::Bool);
            },
            {0, 0.001F}, "1/256");
        check(
            "SCATTER_ND",
            [](Sketch& s) {
                return s.one({s.indices({4, 1}, {1, 1, 1, 0}), s.reshape(s.x, {4, 16}), s.ints({2, 16})}, {2, 16});
            },
            {-1, 1}, "sums updates");
        check(
            "LOGISTIC",
            [](Sketch& s) {
                return s.one({s.map("ADD", {s.x, s.floats({4}, {0, 0, -1e9F, 0})})});
            },
            {-1, 1}, "beyond 1e8");
        check(
            "STABLEHLO_MULTIPLY",
            [](Sketch& s) {
                return s.one({s.x, s.shifted()});
            },
            {-1, 1}, "ignores scales");
    }

    void keepsEpsilonOfNormalization_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("isWide");
        for (const char* name : {"DIV", "RSQRT", "LOG"}) {
            QTest::addRow("%s int8", name) << name << false;
            QTest::addRow("%s int16", name) << name << true;
        }
    }

    /// Half of the numbers are the epsilon alone, which is far below one step.
    void keepsEpsilonOfNormalization()
    {
        QFETCH(QString, name);
        QFETCH(bool, isWide);
        const Model floats = modelOf(name.toStdString(), [&](Sketch& s) {
            const ValueId part = s.map("RELU", {s.x});
            const ValueId sum = s.map("ADD", {part, s.scalar(1e-6F)});
            return name == "DIV" ? s.one({part, s.map("SQRT", {sum})}) : s.one({sum});
        });
        const auto quantized = quantizedOnNoise(
            floats, {.mode = isWide ? quantize::Mode::Int16 : quantize::Mode::Int8, .skippedOps = {"RSQRT", "LOG"}});
        QCOMPARE(shortfallOf(floats, quantized.rewrite.result, 15), "");
    }

    void keepsSumOfSquaresBeforeDivision()
    {
        const Model floats = modelOf("DIV", [](Sketch& s) {
            const ValueId part = s.reshape(s.x, {64, 1});
            const ValueId sum = s.reduce("SUM", s.map("SQUARE", {part}), {1}, true);
            return s.one({part, s.map("SQRT", {s.map("ADD", {sum, s.scalar(1e-12F)})})}, {64, 1});
        });
        const auto quantized = quantizedOnNoise(floats);
        QCOMPARE(opsOf(quantized.rewrite.result.graph(0)), "QUANTIZE RESHAPE DEQUANTIZE MUL SUM ADD SQRT DIV");
        QCOMPARE(shortfallOf(floats, quantized.rewrite.result, 18), "");
    }

    void anLstmWithoutRangesIsCalibratedButHasNoInt16Kernel()
    {
        const Model floats = ops::sequenceLstm(false);
        const Model narrow = quantizedOnNoise(floats).rewrite.result;
        QCOMPARE(opsOf(narrow.graph(0)), "QUANTIZE UNIDIRECTIONAL_SEQUENCE_LSTM FULLY_CONNECTED DEQUANTIZE");
        QCOMPARE(shortfallOf(floats, narrow, 28), "");
        const auto wide = quantizedOnNoise(floats, {.mode = quantize::Mode::Int16});
        VERIFY_CONTAINS(QString::fromStdString(wide.report.ops.at(0).whyFloat), "no int16 kernel");
        QCOMPARE(shortfallOf(floats, wide.rewrite.result, 33), "");
    }

    void quantizesRecurrentOpsWithStoredRanges()
    {
        for (const Model& floats : {ops::sequenceLstm(true), ops::svdf()}) {
            for (const auto mode : {quantize::Mode::Int8, quantize::Mode::Dynamic, quantize::Mode::Float16}) {
                const bool isStrict = mode == quantize::Mode::Int8;
                const Model result = quantizedOnNoise(floats, {.mode = mode, .isStrict = isStrict}).rewrite.result;
                QCOMPARE(shortfallOf(floats, result, 28), "");
            }
        }
    }

    void keepsRecurrentOpsWithOtherActivationsInFloat()
    {
        for (const Model& floats : {ops::sequenceLstm(true, "RELU"), ops::svdf("NONE")}) {
            const auto quantized = quantizedOnNoise(floats);
            VERIFY_CONTAINS(QString::fromStdString(quantized.report.ops.at(0).whyFloat), "no other activation");
            QCOMPARE(shortfallOf(floats, quantized.rewrite.result, 30), "");
        }
    }

    void sharesScaleOfVariable()
    {
        const Model floats = modelOf("VAR_HANDLE", [](Sketch& s) {
            const ValueId handle = s.one({}, {}, {{"shared_name", std::string("kept")}}, DType::Resource).front();
            s.node("ASSIGN_VARIABLE", {handle, s.shifted()}, {});
            return s.node("READ_VARIABLE", {handle}, {{.type = {DType::Float32, ops::cube}}});
        });
        for (const quantize::Mode mode : {quantize::Mode::Int8, quantize::Mode::Int16}) {
            const Model result = quantizedOnNoise(floats, {.mode = mode, .isStrict = true}).rewrite.result;
            QCOMPARE(shortfallOf(floats, result, 40), "");
        }
    }
};

QTEST_GUILESS_MAIN(IntegerOpsTest)
#include "integer_ops_test.moc"
