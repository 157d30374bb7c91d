// Reading, writing, rewriting and running ONNX models.

#include "core/formats/onnx/file/messages.h"
#include "core/graph/limits.h"
#include "core/io/model_file.h"
#include "core/session/session.h"
#include "tests/fuzz/exercise.h"
#include "tests/support/onnx_models.h"
#include "tests/support/support.h"

#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;

class OnnxTest : public QObject {
    Q_OBJECT

    using Message = onnx::MessageWriter;

    QTemporaryDir m_folder;

    std::filesystem::path pathOf(const std::string& name) const
    {
        return std::filesystem::path(m_folder.path().toStdString()) / name;
    }

    Model opened(const OnnxText& text, const std::string& name = "in.onnx") const
    {
        writeText(pathOf(name), text.bytes().text());
        return loadModel(pathOf(name));
    }

    static Message pairOf(std::string_view key, std::string_view value)
    {
        Message pair;
        pair.addText(onnx::PairField::Key, key);
        pair.addText(onnx::PairField::Value, value);
        return pair;
    }

    static OnnxText withExternalWeights(std::string_view location)
    {
        OnnxText text(13, "x: float32 400; y = Identity(Add(x, w))");
        Message tensor;
        tensor.addInteger(onnx::TensorField::Dims, 400);
        tensor.addInteger(onnx::TensorField::Type, 1);
        tensor.addText(onnx::TensorField::Name, "w");
        tensor.addMessage(onnx::TensorField::External, pairOf("location", location));
        tensor.addInteger(onnx::TensorField::Location, 1);
        text.graph.addMessage(onnx::GraphField::Initializer, tensor);
        return text;
    }

    /// y = If(flag), whose branches read `a` from outside.
    static OnnxText withBranches()
    {
        OnnxText text(13, "x: float32 3; flag: bool; a = Identity(Neg(x)); z = Abs(y)");
        Message node;
        node.addText(onnx::NodeField::Input, "flag");
        node.addText(onnx::NodeField::Output, "y");
        node.addText(onnx::NodeField::Op, "If");
        for (const auto& [name, lines] :
             {std::pair("then_branch", "up = Exp(a)"), std::pair("else_branch", "down = Sin(a)")}) {
            Message attribute;
            attribute.addText(onnx::AttributeField::Name, name);
            attribute.addMessage(onnx::AttributeField::Graph, OnnxText(13, lines).graph);
            attribute.addInteger(onnx::AttributeField::Type, onnx::AttributeType::Graph);
            node.addMessage(onnx::NodeField::Attribute, attribute);
        }
        text.graph.addMessage(onnx::GraphField::Node, node);
        return text;
    }

    /// Throws unless it passes its checks, also once it is written and read again.
    Model after(const Model& model, const Command& command) const
    {
        Session session({.model = model});
        session.add(command, {runtime()});
        saveModel(session.model(), pathOf("out.onnx"));
        Model again = loadModel(pathOf("out.onnx"));
        for (const Verdict& verdict :
             {session.check({runtime()}).verdict, Checker(runtime()).compareModels(session.model(), again)}) {
            if (verdict.status != Verdict::Status::Passed)
                fail("{}", verdictText(verdict));
        }
        return again;
    }

    Model optimized(const Model& model) const { return after(model, commands::applyRules({}, {})); }

private Q_SLOTS:
    void anUneditedModelIsWrittenAsItWas()
    {
        const OnnxText text = withBranches();
        saveModel(opened(text), pathOf("same.onnx"));
        QCOMPARE(readText(pathOf("same.onnx")), text.bytes().text());
    }

    void anEditKeepsWhatGraftDoesNotKnow()
    {
        constexpr int futureField = 900;
        OnnxText text(13, "x: float32 batch 4; y = Identity(Relu(x))");
        text.model.addMessage(onnx::ModelField::Property, pairOf("license", "the terms"));
        text.model.addText(futureField, "of the model");
        text.graph.addText(futureField, "of the graph");
        QCOMPARE(opsOf(optimized(opened(text))), "Relu");
        for (const char* part : {"the terms", "of the model", "of the graph", "batch"})
            QVERIFY2(readText(pathOf("out.onnx")).find(part) != std::string::npos, part);
    }

    void aBodyFollowsTheTensorsThatItCaptures()
    {
        const Model model = optimized(opened(withBranches()));
        QCOMPARE(opsOf(model), "Neg If Abs");
        QCOMPARE(model.graphs.size(), 3U);
    }

    void externalWeightsAreWrittenBesideTheOutput()
    {
        const Buffer weights = Buffer::of(std::vector<float>(400, 2));
        writeText(pathOf("weights.bin"), weights.text());
        const Model model = optimized(opened(withExternalWeights("weights.bin")));
        QCOMPARE(opsOf(model), "Add");
        QCOMPARE(readText(pathOf("out.onnx.data")), weights.text());
    }

    void externalWeightsMustLieInTheFolder()
    {
        std::filesystem::create_directory(pathOf("inner"));
        writeText(pathOf("secret.bin"), std::string(1600, 'x'));
        std::filesystem::create_symlink(pathOf("secret.bin"), pathOf("inner/link.bin"));
        for (const std::string& location :
             {std::string("../secret.bin"), pathOf("secret.bin").string(), std::string("link.bin")})
            VERIFY_CONTAINS(errorOf([&] { opened(withExternalWeights(location), "inner/in.onnx"); }),
                            "outside its folder");
        VERIFY_CONTAINS(errorOf([&] { opened(withExternalWeights("absent.bin")); }),
                        "'absent.bin', which is not beside it");
        writeText(pathOf("short.bin"), "1234");
        VERIFY_CONTAINS(errorOf([&] { opened(withExternalWeights("short.bin")); }), "has 4 bytes");
    }

    void aFilePastALimitIsRefused()
    {
        OnnxText many(13, "x: float32 1; y = Relu(x)");
        for (std::int64_t count = 0; count < limits::ops; ++count)
            many.graph.addText(onnx::GraphField::Node, "");
        VERIFY_CONTAINS(errorOf([&] { opened(many); }), "more nodes than Graft's limit");
        OnnxText deep(13, "x: float32 1; y = Relu(x)");
        for (int depth = 0; depth < limits::nesting; ++depth) {
            Message attribute;
            Message node;
            attribute.addMessage(onnx::AttributeField::Graph, std::exchange(deep.graph, {}));
            node.addMessage(onnx::NodeField::Attribute, attribute);
            deep.graph.addMessage(onnx::GraphField::Node, node);
        }
        VERIFY_CONTAINS(errorOf([&] { opened(deep); }), "nested deeper");
    }

    void aDamagedFileOpensOrIsRefused()
    {
        const Buffer whole = OnnxText(13, "x: float32 n 2 3 3; w ~ 1 2 1 1; y = Reshape(Pad(Conv(x, w, strides=[1, "
                                          "2]), [0, 0, 1, 0, 0, 0, 0, 1]), Shape(x))")
                                 .bytes();
        int refused = 0;
        for (std::size_t at = 0; at < whole.size(); ++at) {
            std::string bytes(whole.text());
            bytes[at] = static_cast<char>(bytes[at] ^ (at % 2 == 0 ? 0x81 : 0x02));
            writeText(pathOf("damaged.onnx"), bytes);
            exercise(pathOf("damaged.onnx"));
            refused += errorOf([&] { loadModel(pathOf("damaged.onnx")); }).contains("damaged.onnx") ? 1 : 0;
        }
        QVERIFY(refused > 0 && std::cmp_less(refused, whole.size()));
    }

    void theRulesWorkThroughTheDialect_data()
    {
        QTest::addColumn<int>("opset");
        QTest::addColumn<QString>("lines");
        QTest::addColumn<QString>("ops");
        const auto add = [](int opset, const QString& lines, const char* ops) {
            QTest::addRow("%d %s", opset, qPrintable(lines)) << opset << lines << ops;
        };
        const QString picture = "x: float32 1 2 4 4; w ~ 3 2 3 3; s ~ 3;";
        const QString tokens = "x: float32 batch tokens 8; s ~ 8; b ~ 8;";
        const QString norm = tokens + "d = Sub(x, ReduceMean(x, axes=[-1])); y = Add(Mul(Div(d, "
                                      "Sqrt(Add(ReduceMean(Pow(d, Float(2)), axes=[-1]), Float(0.001)))), s), b)";
        const QString gelu = tokens + "y = Mul(Mul(x, Add(Erf(Div(x, Float(1.4142135))), Float(1))), Float(0.5))";
        for (const int opset : {9, 11, 13}) {
            add(opset, picture + "y = Min(Max(x, Float(-2)), Float(3))", "Clip");
            add(opset,
                picture + "y = Reshape(Expand(Reshape(x, [1, 2, 4, 1, 4, 1]), [1, 2, 4, 2, 4, 3]), [1, 2, 8, 12])",
                opset == 9 ? "Upsample" : "Resize");
        }
        add(13, picture + "y = BatchNormalization(Conv(Pad(x, [0, 0, 1, 2, 0, 0, 0, 1]), w), s, s, s, Abs(s))", "Conv");
        add(13, picture + "y = Transpose(Relu(Transpose(x, perm=[0, 2, 3, 1])), perm=[0, 3, 1, 2])", "Relu");
        add(14, picture + "y = Div(Mul(x, Clip(Add(x, Float(3)), Float(0), Float(6))), Float(6))", "HardSwish");
        add(13, picture + "y = Slice(Slice(x, [1], [4], [2], [2]), [0], [3], [3])", "Slice");
        add(13, picture + "y = Slice(Slice(x, [1], [4], [2]), [1], [3], [2])", "Slice Slice");
        add(13,
            tokens + "y = Reshape(x, Concat(Slice(Shape(x), [0], [2]), [2], Div(Gather(Shape(x), [2]), [2]), axis=0))",
            "Reshape");
        add(13, tokens + "y = Add(ConstantOfShape(Shape(x)), Expand(s, Shape(Relu(x))))",
            "Shape ConstantOfShape Expand Add");
        add(13, picture + "y = Add(Identity(x), RandomNormalLike(Identity(Neg(x))))", "Neg RandomNormalLike Add");
        add(17, norm, "LayerNormalization");
        add(16, norm, "ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul Add");
        add(20, gelu, "Gelu");
        add(19, gelu, "Div Erf Add Mul Mul");
    }

    void theRulesWorkThroughTheDialect()
    {
        QFETCH(int, opset);
        QFETCH(QString, lines);
        QFETCH(QString, ops);
        QCOMPARE(QString::fromStdString(opsOf(optimized(OnnxText(opset, lines.toStdString()).read()))), ops);
    }

    void aWrongRuleFailsOnOnnxRuntime()
    {
        RuleChoices choices;
        addOwnRules(choices.own, "wrong: Tanh(x) -> Sigmoid(x)\nright: Neg(x) -> Mul(x, -1)");
        const Model model = OnnxText(13, "x: float32 4; y = Tanh(Neg(x))").read();
        QCOMPARE(opsOf(after(model, commands::applyRules({"right"}, choices))), "Mul Tanh");
        VERIFY_CONTAINS(errorOf([&] { after(model, commands::applyRules({"wrong"}, choices)); }), "failed");
    }

    void theProfileHasEachOpThatRan()
    {
        const Model model = OnnxText(13, "x: float32 128 128; y = Relu(MatMul(x, x))").read();
        const Sample sample{{DType::Float32, {128, 128}, Buffer::of(std::vector<float>(std::size_t{128} * 128))}};
        const OpTimes times = runtime().profile(model, entryOf(model), sample, {}, 1, {});
        QCOMPARE(times.at(0).size(), 2U);
        QVERIFY(times[0].contains(model.graph(0).order().front()));
    }

    void aRefusalOfTheRuntimeGivesItsReason()
    {
        const Model model = OnnxText(13, "x: float32 4; y = Unheard(x)").read();
        VERIFY_CONTAINS(QString::fromStdString(Checker(runtime()).compareModels(model, model).reason),
                        "No Op registered for Unheard");
    }
};

QTEST_GUILESS_MAIN(OnnxTest)
#include "onnx_test.moc"
