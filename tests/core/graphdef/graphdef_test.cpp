#include "core/io/model_file.h"
#include "tests/support/frozen_graphs.h"

#include <QStringEncoder>
#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;
using namespace graft::test::frozen;

class GraphdefTest : public QObject {
    Q_OBJECT

    static constexpr auto binary = graphdef::Encoding::Binary;

    /// Out of order, and laid out as TensorFlow prints it.
    static constexpr std::string_view untidy = R"(node {
  name: "y"
  op: "AddV2"
  input: "x:0"
  input: "halves:1"
  input: "^first"
  device: "/device:GPU:1"
  attr {
    key: "_note"
    value {
      s: "kept"
    }
  }
  attr {
    key: "T"
    value {
      type: DT_FLOAT
    }
  }
}
node {
  name: "first"
  op: "NoOp"
}
node {
  name: "halves"
  op: "Halve"
  input: "x"
}
node {
  name: "x"
  op: "Placeholder"
  device: "/cpu:0"
}
library {
  function {
    signature {
      name: "Halve"
    }
  }
}
versions {
  producer: 27
  min_consumer: 12
  bad_consumers: 3
}
)";

    /// A field of under 128 bytes in the wire format, with a number under 16.
    static std::string field(int number, const std::string& bytes)
    {
        return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(bytes.size())} + bytes;
    }

    static std::string binaryNode(const std::string& name, const std::string& op, const std::string& rest = {})
    {
        return field(1, field(1, name) + field(2, op) + rest);
    }

    static QString typeNamed(const Graph& graph, std::string_view name)
    {
        return QString::fromStdString(typeText(graph.type(valueNamed(graph, name))));
    }

    std::filesystem::path pathOf(const std::string& name) const { return m_folder.path().toStdString() + "/" + name; }

    Model opened(std::string_view content, const std::string& name = "graph.pbtxt") const
    {
        writeText(pathOf(name), content);
        return loadModel(pathOf(name));
    }

    QString refusal(std::string_view content, const std::string& name = "graph.pb") const
    {
        return errorOf([&] { opened(content, name); });
    }

    QTemporaryDir m_folder;

private Q_SLOTS:
    void textComesBackAsItWas() { QCOMPARE(written(parsed(untidy)), std::string(untidy)); }

    void textSurvivesABinaryFile()
    {
        saveModel(parsed(untidy), pathOf("copy.pb"));
        QVERIFY(readText(pathOf("copy.pb")).starts_with('\n'));
        saveModel(loadModel(pathOf("copy.pb")), pathOf("copy.pbtxt"));
        QCOMPARE(readText(pathOf("copy.pbtxt")), std::string(untidy));
    }

    void inputsAndControlEdgesAreResolved()
    {
        QCOMPARE(printed(parsed(untidy).graph(0)),
                 "%1 = NoOp()\n%2, %3 = Halve(%0)\n%4 = AddV2(%0, %3) after %1\nreturn %4");
    }

    void unknownFieldsStayInBinaryAndAreNotLostToText()
    {
        const std::string file = binaryNode("x", "Placeholder", field(14, "of a value")) +
                                 binaryNode("y", "Relu", field(3, "x:0") + field(15, "of an op")) +
                                 field(13, "of the graph");
        QCOMPARE(written(parsed(file), binary), file);
        VERIFY_CONTAINS(errorOf([&] { written(parsed(file)); }), "Write a .pb file instead");
    }

    void aShortListRepeatsItsLastValue()
    {
        Text t;
        t.op("y", "AddN", {t.floats("short", {2, 2}, {1, 2}), t.floats("none", {2, 2}, {})});
        const Graph graph = t.graph();
        QCOMPARE(constantOf(graph, valueNamed(graph, "short"))->reals(), (Floats{1, 2, 2, 2}));
        QCOMPARE(constantOf(graph, valueNamed(graph, "none"))->reals(), (Floats{0, 0, 0, 0}));
        QCOMPARE(QString::fromStdString(written(t.model())).count("float_val"), 2);
    }

    void typesAndShapesAreInferred()
    {
        Text t;
        t.conv("conv", t.input(Shape{-1, 9, 7, 3}), {3, 3, 3, 4}, sliding({1, 2, 1, 1}));
        t.op("pool", "MaxPool", {"conv"}, sliding({1, 2, 2, 1}, "VALID") + listAttr("ksize", {1, 2, 3, 1}));
        t.op("mean", "Mean", {"pool", t.ints("axes", {1, 2})});
        t.op("best", "ArgMax", {"mean", t.ints("last", {1}, Shape{})});
        const Graph graph = t.graph();
        QCOMPARE(typeNamed(graph, "conv"), "float32 ?×5×7×4");
        QCOMPARE(typeNamed(graph, "pool"), "float32 ?×2×3×4");
        QCOMPARE(typeNamed(graph, "mean"), "float32 ?×4");
        QCOMPARE(typeNamed(graph, "best"), "int64 ?");
    }

    void outputsAreWhatNothingReads()
    {
        Text t;
        t.op("left", "Relu", {t.op("shared", "Tanh", {t.input(image)})});
        t.op("right", "Neg", {"shared"});
        t.floats("unused", {}, {1});
        t.node("init", "NoOp");
        const Graph graph = t.graph();
        QCOMPARE(graph.inputs(), std::vector{valueNamed(graph, "x")});
        QCOMPARE(graph.outputs(), (std::vector{valueNamed(graph, "left"), valueNamed(graph, "right")}));
    }

    void textFromWindowsOpens()
    {
        const QString text = "# saved by Notepad\r\n" + QString::fromLatin1(untidy.data()).replace('\n', "\r\n");
        QCOMPARE(written(opened(text.toStdString())), std::string(untidy));
        for (const auto encoding : {QStringEncoder::Utf8, QStringEncoder::Utf16LE, QStringEncoder::Utf16BE}) {
            const QByteArray bytes = QStringEncoder(encoding, QStringEncoder::Flag::WriteBom).encode(text);
            QCOMPARE(written(opened(bytes.toStdString())), std::string(untidy));
        }
    }

    void aSyntaxErrorGivesItsLine()
    {
        VERIFY_CONTAINS(refusal("node {\n  name: \"x\"\n  op Placeholder\n}\n"), "line 3, column 6");
        VERIFY_CONTAINS(refusal("\xef\xbb\xbfnode {\r\n  nmae: \"x\"\r\n}\r\n"), "line 2");
        VERIFY_CONTAINS(refusal("\n \nnode {\n  name: 7\n}\n"), "line 4");
    }

    void brokenGraphsNameTheCause()
    {
        const std::string input = binaryNode("x", "Placeholder");
        VERIFY_CONTAINS(refusal(input + input), "two nodes are named 'x'");
        VERIFY_CONTAINS(refusal(input + binaryNode("y", "Relu", field(3, "z"))), "'y' reads 'z', which is not in");
        VERIFY_CONTAINS(refusal(input.substr(0, 12)), "cut off or damaged");
        VERIFY_CONTAINS(refusal("versions { producer: 27 }"), "the graph has no nodes");
    }

    void otherFilesAreNamedForWhatTheyAre()
    {
        const std::string metaGraph = field(2, binaryNode("x", "Placeholder"));
        const std::string savedModel = "\x08\x01" + field(2, metaGraph);
        VERIFY_CONTAINS(refusal(savedModel), "a SavedModel, not a frozen graph. Freeze it");
        VERIFY_CONTAINS(refusal("saved_model_schema_version: 1\nmeta_graphs {}"), "a SavedModel");
        VERIFY_CONTAINS(refusal(metaGraph, "model.ckpt.meta"), "the graph of a checkpoint");
        VERIFY_CONTAINS(refusal("model_checkpoint_path: \"model.ckpt\"", "checkpoint"), "a part of a checkpoint");
        VERIFY_CONTAINS(refusal("any weights", "model.ckpt.data-00000-of-00001"), "a part of a checkpoint");
        VERIFY_CONTAINS(refusal("ir_version: 7", "model.txt"), "an ONNX model as text");
        VERIFY_CONTAINS(refusal("\x89HDF\r\n\x1a\n", "model.h5"), "Keras");
        VERIFY_CONTAINS(refusal("PK\3\4 config.json", "model.keras"), ".keras");

        std::filesystem::create_directory(pathOf("exported"));
        writeText(pathOf("exported/saved_model.pb"), savedModel);
        VERIFY_CONTAINS(errorOf([&] { loadModel(pathOf("exported")); }), "this folder is a SavedModel");
    }

    void variablesOpenWithAWarningAndDoNotConvert()
    {
        Text t;
        t.node("w", "VariableV2", {}, attr("dtype", "type: DT_FLOAT"));
        t.op("y", "MatMul", {t.input(Shape{1, 3}), t.op("w/read", "Identity", {"w"})});
        const Model model = t.model();
        QCOMPARE(model.warnings.size(), 1U);
        VERIFY_CONTAINS(QString::fromStdString(model.warnings.front().message), "not frozen: it has 1 variable");
        VERIFY_CONTAINS(errorOf([&] { converted(model); }),
                        "VariableV2 'w' (its weights are not in the file. Freeze it");
    }

    void aFileIsOnlyWrittenInItsOwnFormat()
    {
        Builder b;
        const Model lite = Model::of(b.finish({b.map("RELU", {b.input(image)})}));
        VERIFY_CONTAINS(errorOf([&] { saveModel(lite, pathOf("lite.pb")); }), "cannot become a frozen graph");
        QVERIFY(needsConversion(parsed(untidy), "model.TFLITE"));
        QVERIFY(!needsConversion(parsed(untidy), "model.pbtxt"));
    }
};

QTEST_GUILESS_MAIN(GraphdefTest)
#include "graphdef_test.moc"
