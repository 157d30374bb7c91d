#include "core/formats/tflite/format.h"
#include "core/notation/expression.h"
#include "core/session/fields.h"
#include "core/session/session.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/model_metadata.h"

#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;

class SurgeryTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    std::filesystem::path path(const char* name) const { return m_folder.filePath(name).toStdString(); }

    /// add = neg(tanh(input)) + input
    static Model residual()
    {
        Builder b;
        const ValueId x = b.input({1, 4});
        return Model::of(b.finish({b.map("ADD", {b.map("NEG", {b.map("TANH", {x})}), x})}));
    }

    static Command typed(const char* kind, const QString& tensor, const QString& expression)
    {
        return {kind, {{QString(kind) == "add-output" ? "name" : "tensor", tensor}, {"expression", expression}}};
    }

    /// Throws unless it passes, and a recipe makes the same file.
    static Session checked(const Model& model, const Command& command)
    {
        Session session({.model = model});
        session.add(command, {runtime()});
        if (const Verdict verdict = session.check({runtime()}).verdict; verdict.status != Verdict::Status::Passed)
            fail("{}", verdictText(verdict));
        Session again({.model = model});
        again.replay(parseRecipe(recipeText(session.recipe(1), "/"), "/"), {runtime()});
        if (bytesOf(again.model()) != bytesOf(session.model()))
            fail("the recipe makes another file");
        return session;
    }

    static std::vector<float> outputFor(const Model& model, const std::vector<float>& numbers, std::size_t slot = 0)
    {
        const Model file = reloaded(model);
        const Tensor input{DType::Float32, file.graph(0).shape(file.graph(0).inputs().front()), Buffer::of(numbers)};
        return Constant::of(runtime().runAsDeployed(file, entryOf(file), {input}, Kernels::Builtin, {}).at(slot))
            ->reals();
    }

    static QString attachmentText(const Model& model)
    {
        QString text;
        for (const Attachment& each : formatOf(model).attachments(model))
            text += QString::fromStdString(each.name + ":" +
                                           (each.isPackedFile ? std::string(each.data.text()) : each.decoded));
        return text;
    }

private Q_SLOTS:
    void expressionsComputeWhatTheySay()
    {
        const std::vector<float> x{-2, 0, 1, 3};
        const auto result = [&](const Command& command, std::size_t slot = 0) {
            return outputFor(checked(residual(), command).model(), x, slot);
        };
        QCOMPARE(result(typed("define", "tanh", "MUL(input, [1, 2, 3, 4])")), (std::vector<float>{0, 0, -2, -9}));
        QCOMPARE(result(typed("define", "neg", "input")), (std::vector<float>{-4, 0, 2, 6}));
        QCOMPARE(result(typed("after", "input", "MUL(_, 0)")), std::vector<float>(4));
        QCOMPARE(result(typed("after", "add", "ARG_MIN(_, -1)")), std::vector<float>{0});
        QCOMPARE(result(typed("add-output", "best", "ARG_MAX(add, 1)"), 1), std::vector<float>{3});
        const Model renamed = checked(residual(), typed("after", "add", "RELU(_)")).model();
        QCOMPARE(labelOf(renamed.graph(0), renamed.graph(0).outputs().front()), "add");
    }

    void everyOfferedOpCanBeTyped()
    {
        const std::vector<std::pair<Shape, DType>> inputs{{{1, 4, 4, 3}, DType::Float32},
                                                          {{4, 4, 4, 4}, DType::Float32},
                                                          {{1, 2}, DType::Float32},
                                                          {{1, 8}, DType::Float32},
                                                          {{2}, DType::Bool},
                                                          {{2}, DType::Int32},
                                                          {{2}, DType::Int8},
                                                          {{1, 1}, DType::Float32},
                                                          {{1, 4, 4, 1}, DType::Float32}};
        QStringList unusable;
        for (const OpForm& form : tflite::dialect().opForms()) {
            const auto runsOn = [&](const std::pair<Shape, DType>& type) {
                Builder b;
                const ValueId x =
                    b.input(type.first, type.second, type.second == DType::Int8 ? scaled(0.1F) : Quantization{});
                Session session({.model = Model::of(b.finish({b.reshape(x, type.first)}))});
                return errorOf([&] {
                           session.add(
                               typed("add-output", "y",
                                     QString(form.example.c_str()).replace("(_", "(input").replace(" _", " input")),
                               {runtime()});
                       })
                    .isEmpty();
            };
            // Its example names tensors.
            if (form.op != "TRANSPOSE_CONV" && std::ranges::none_of(inputs, runsOn))
                unusable.append(form.op.c_str());
        }
        QCOMPARE(unusable.join(' '), "");
    }

    void whatDoesNotFitIsRefused()
    {
        const auto error = [](const char* text) {
            return errorOf([&] { checked(residual(), typed("define", "tanh", text)); });
        };
        VERIFY_CONTAINS(error("TANH(add)"), "cycle");
        VERIFY_CONTAINS(error("TANH(nowhere)"), "nowhere");
        VERIFY_CONTAINS(error("ADD(input, [1, 2, 3])"), "ADD does not fit");
        VERIFY_CONTAINS(error("CONCATENATION(input, input, axis=1)"), "ADD 'add' cannot follow");
        VERIFY_CONTAINS(error("SOFTMAX(input, betta=1)"), "betta");
        VERIFY_CONTAINS(error("ARG_MAX(input, 1)"), "it gives int32");
    }

    void quantizedTensorsGetIntegerKernelsOrAReason()
    {
        Builder b;
        const Model model = Model::of(b.finish({b.map("ABS", {b.input({1, 4}, DType::Int8, scaled(0.1F, 3))})}));
        const Model scores = checked(model, typed("after", "abs", "SOFTMAX(_)")).model();
        QCOMPARE(encodingText(scores.graph(0).value(scores.graph(0).outputs().front())),
                 "int8 1×4, scale 0.00390625, zero point -128");
        VERIFY_CONTAINS(errorOf([&] { checked(model, typed("add-output", "y", "EXP(abs)")); }), "needs the scale");
        VERIFY_CONTAINS(errorOf([&] { checked(model, typed("after", "input", "SIN(_)")); }), "DEQUANTIZE");
        VERIFY_CONTAINS(printed(checked(model, typed("after", "input", "SIN(DEQUANTIZE(_))")).model().graph(0)),
                        "= QUANTIZE(");
    }

    void anEditBecomesARule()
    {
        const auto ruleFor = [](const Command& command) {
            return ruleForStep(residual(), *checked(residual(), command).step(1));
        };
        const Model model = residual();
        Session session({.model = model});
        session.add(typed("define", "neg", "MUL(LOGISTIC(input), 2)"), {runtime()});
        QCOMPARE(ruleForStep(model, *session.step(1)), "change-neg (lossy): NEG(TANH(x)) -> MUL(LOGISTIC(x), 2)");
        VERIFY_CONTAINS(errorOf([&] { ruleFor(typed("after", "input", "ABS(_)")); }), "needs an op");
    }

    void severalOpsAreBypassedAndOneNumberIsChanged()
    {
        const Model model = residual();
        const std::vector<NodeId>& order = model.graph(0).order();
        QCOMPARE(outputFor(checked(model, commands::bypass(model, 0, {order[0], order[1]})).model(), {1, 2, 3, 4}),
                 (std::vector<float>{2, 4, 6, 8}));
        Builder b;
        const ValueId x = b.input({1, 3});
        const ValueId gains = b.floats({3}, {1, 2, 3});
        const Model gained = Model::of(b.finish({b.map("MUL", {x, gains})}));
        QCOMPARE(outputFor(checked(gained, commands::setElement(gained, {0, gains}, 1, -5)).model(), {1, 1, 1}),
                 (std::vector<float>{1, -5, 3}));
        VERIFY_CONTAINS(errorOf([&] {
                            checked(gained, commands::setElement(gained, {0, gains}, 3, 0));
                        }),
                        "no number 3");
    }

    void joinedModelsComputeOneAfterTheOther()
    {
        const Model loop = loopOverLayer(3);
        saveModel(loop, path("loop.tflite"));
        const std::vector<float> x(
            static_cast<std::size_t>(staticCount(loop.graph(0).shape(loop.graph(0).inputs().front()))), 0.5F);
        const Model twice = checked(loop, {"join", {{"path", jsonPath(path("loop.tflite"))}}}).model();
        QCOMPARE(twice.graphs.size(), 2 * loop.graphs.size() - 1);
        QCOMPARE(outputFor(twice, x), outputFor(loop, outputFor(loop, x)));
        Builder b;
        VERIFY_CONTAINS(errorOf([&] {
                            checked(Model::of(b.finish({b.map("ABS", {b.input({1, 77})})})),
                                    {"join", {{"path", jsonPath(path("loop.tflite"))}}});
                        }),
                        "1×77");
    }

    void signaturesAreKeptInTheirNewOrder()
    {
        const Model kept =
            reloaded(checked(manySignatures(3), {"signatures", {{"keys", QJsonArray{"run_2", "run_1"}}}}).model());
        QCOMPARE(kept.graphs.size(), 2);
        QCOMPARE(kept.signatures.front().key, "run_2");
        QCOMPARE(kept.signatures.front().graph, 0);
        VERIFY_CONTAINS(errorOf([] {
                            checked(manySignatures(2), {"signatures", {{"keys", QJsonArray{"run"}}}});
                        }),
                        "but 'run_0', 'run_1'");
    }

    void labelsArePackedAndReplaced()
    {
        writeText(path("first.txt"), "\xef\xbb\xbf"
                                     "a\r\nb\r\n\r\nd\r\n\r\n");
        const Model first = reloaded(checked(residual(), commands::setMetadata(path("first.txt"), {1, 2})).model());
        VERIFY_CONTAINS(attachmentText(first), "first.txt:a\nb\n\nd\n");
        writeText(path("second.txt"), "e\nf\ng\nh");
        const QString second =
            attachmentText(reloaded(checked(first, commands::setMetadata(path("second.txt"), {})).model()));
        VERIFY_CONTAINS(second, "mean 1, deviation 2");
        VERIFY_CONTAINS(second, "files: second.txt\n");
        QVERIFY(!second.contains("first.txt"));
        writeText(path("few.txt"), "a\nb\n");
        VERIFY_CONTAINS(errorOf([&] { checked(first, commands::setMetadata(path("few.txt"), {})); }), "2 labels");
    }

    void appsAreNotLeftToNormalizeTwice()
    {
        const Model model =
            test::withMetadata(residual(), {.inputs = {{.name = "pixels", .means = {127.5F}, .deviations = {127.5F}}}});
        Command command = typed("after", "input", "SUB(DIV(_, 127.5), 1)");
        VERIFY_CONTAINS(errorOf([&] { checked(model, command); }), "--normalization");
        command.arguments["normalization"] = QJsonArray{0, 1};
        const QString text = attachmentText(reloaded(checked(model, command).model()));
        VERIFY_CONTAINS(text, "input 1: pixels\n  normalization: mean 0, deviation 1");
        VERIFY_CONTAINS(text, "name: Described");
    }
};

QTEST_GUILESS_MAIN(SurgeryTest)
#include "surgery_test.moc"
