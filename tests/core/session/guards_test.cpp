#include "core/check/special_checks.h"
#include "core/edits/edits.h"
#include "core/session/session.h"
#include "tests/support/frozen_graphs.h"
#include "tests/support/model_metadata.h"

#include <QTest>

using namespace graft;
using namespace graft::test;
using namespace graft::test::frozen;

/// No step may leave a damaged model that is called passed.
class GuardsTest : public QObject {
    Q_OBJECT

    static Session after(const Model& model, const Command& command)
    {
        Session session({.model = model});
        session.add(command, {runtime()});
        return session;
    }

    static QString verdictOn(const Session& session)
    {
        return QString::fromStdString(verdictText(session.check({runtime()}).verdict));
    }

    static edits::NodeRef opNamed(const Model& model, std::string_view name)
    {
        return {0, model.graph(0).producer(edits::tensorNamed(model, name).value)};
    }

    enum class Shield : std::uint8_t { None, Output, Relu };

    /// Without a shield, LiteRT lets the MUL overwrite "add" before "abs" has read it.
    static Model inPlaceChain(Shield shield)
    {
        Builder b;
        const ValueId sum = b.map("ADD", {b.map("NEG", {b.input({1, 8})}), b.filled({1, 8}, 1)});
        const ValueId passed = shield == Shield::Relu ? b.map("RELU", {sum}) : sum;
        std::vector outputs{b.map("TANH", {b.map("MUL", {b.reshape(passed, {2, 4}), b.filled({2, 4}, 100)})}),
                            b.map("ABS", {sum})};
        if (shield == Shield::Output)
            outputs.push_back(sum);
        return Model::of(b.finish(outputs));
    }

    static float plainResult(const Model& model, std::size_t slot)
    {
        const Model file = reloaded(model);
        const Sample threes{{DType::Float32, {1, 8}, Buffer::of(std::vector(8, 3.0F))}};
        return runtime().runAsDeployed(file, entryOf(file), threes, Kernels::Builtin, {}).at(slot).data.load<float>(0);
    }

    static Model scaledBy(const Value& constant)
    {
        Builder b;
        Value named = constant;
        named.name = "factor";
        return Model::of(b.finish({b.map("MUL", {b.input({1, 2}, constant.type.dtype), b.tensor(named)})}));
    }

    template <typename Number>
    static Rewrite withFactor(const Model& model, DType dtype, std::vector<Number> numbers, const Shape& shape = {2})
    {
        return edits::withConstant(model, edits::tensorNamed(model, "factor"),
                                   {dtype, shape, Buffer::of(std::move(numbers))});
    }

private Q_SLOTS:
    void noEditCreatesAnOverwrite()
    {
        QCOMPARE(plainResult(inPlaceChain(Shield::None), 1), 200);
        const Model shielded = inPlaceChain(Shield::Relu);
        for (const Session& session : {after(inPlaceChain(Shield::Output), commands::cut({}, {"tanh", "abs"})),
                                       after(shielded, commands::bypass(shielded, opNamed(shielded, "relu")))}) {
            QCOMPARE(plainResult(session.model(), 1), 2);
            VERIFY_CONTAINS(verdictOn(session), "passed");
        }
    }

    void theDefaultSetRepairsAnOverwrite()
    {
        const Session session = after(inPlaceChain(Shield::None), commands::applyRules({}, {}));
        QCOMPARE(plainResult(session.model(), 1), 2);
        QCOMPARE(verdictOn(session), "passed, identical");
    }

    void theFinishedModelIsRunOnLiteRtsOwnMemoryPlan()
    {
        const auto deployed = [](Shield before) {
            return checkDeployment(inPlaceChain(before), inPlaceChain(Shield::None), {}, runtime(), {}).status;
        };
        QCOMPARE(deployed(Shield::Output), Verdict::Status::Failed);
        QCOMPARE(deployed(Shield::None), Verdict::Status::NotChecked);
        const Model flawed = inPlaceChain(Shield::None);
        QCOMPARE(Checker(runtime()).compareModels(Model::of(withoutOverwrites(flawed.graph(0))), flawed).status,
                 Verdict::Status::Failed);
    }

    void aResultThatCrashesTheRuntimeFails()
    {
        const auto reversed = [](const Ints& axes) {
            Builder b;
            return Model::of(b.finish({b.op("REVERSE_V2", {b.input({2, 3}), b.ints(axes)}, {2, 3})}));
        };
        const auto statusOf = [&](const Ints& before) {
            return Checker(runtime())
                .checkStep(replacing("change", Fidelity::Lossy, {reversed(before), reversed({})}).passes)
                .status;
        };
        QCOMPARE(statusOf({0}), Verdict::Status::Failed);
        QCOMPARE(statusOf({}), Verdict::Status::NotChecked);
        QCOMPARE(Checker(runtime()).compareModels(reversed({0}), reversed({})).status, Verdict::Status::Failed);
        QCOMPARE(Checker(runtime()).compareModels(reversed({}), reversed({0})).status, Verdict::Status::NotChecked);
    }

    void nanAndAnotherShapeAreDifferences()
    {
        const Model model = scaledBy(floatConstant("", {2}, {1, 2}));
        const auto verdictWith = [&](std::vector<float> numbers, const Shape& shape) {
            const Rewrite rewrite = withFactor(model, DType::Float32, std::move(numbers), shape);
            return QString::fromStdString(verdictText(Checker(runtime()).checkStep(rewrite.passes)));
        };
        VERIFY_CONTAINS(verdictWith({NAN, 2}, {2}), "failed");
        VERIFY_CONTAINS(verdictWith({INFINITY, 2}, {2}), "but 'mul' is infinite or NaN on one side only");
        VERIFY_CONTAINS(verdictWith({1, 2}, {2, 1}), "but 'mul' was float32 1×2 and is float32 2×2");
    }

    void nothingButNanIsNotChecked()
    {
        const auto root = [](float factor) {
            Builder b;
            const ValueId negative = b.map("SUB", {b.input({1, 4}), b.scalar(100)});
            return Model::of(b.finish({b.map("MUL", {b.map("SQRT", {negative}), b.scalar(factor)})}));
        };
        QCOMPARE(Checker(runtime()).compareModels(root(2), root(3)).status, Verdict::Status::NotChecked);
    }

    void outputsInAnotherOrderDiffer()
    {
        const auto model = [](bool isSwapped) {
            Builder b;
            const ValueId x = b.input({1, 4});
            const ValueId y = b.map("TANH", {x});
            const ValueId z = b.map("NEG", {x});
            Model made = Model::of(b.finish(isSwapped ? std::vector{z, y} : std::vector{y, z}));
            made.signatures = {{"main", 0, {{"x", x}}, {{"y", y}, {"z", z}}}};
            return made;
        };
        QCOMPARE(Checker(runtime()).compareModels(model(false), model(true)).reason,
                 "their outputs are in another order");
    }

    void aLargerBatchIsCheckedOnDifferentSamples()
    {
        const auto centred = [](const Ints& axes) {
            Builder b;
            const ValueId x = b.input({1, 6, 4});
            return Model::of(b.finish({b.map("SUB", {x, b.reduce("MEAN", x, axes, true)})}));
        };
        for (const std::int64_t batch : {std::int64_t{2}, std::int64_t{300}, dynamicSize}) {
            const Command command = commands::setShapes({{"input", {batch, 6, 4}}});
            VERIFY_CONTAINS(verdictOn(after(centred({1}), command)), "passed");
            VERIFY_CONTAINS(verdictOn(after(centred({0, 1}), command)), "failed");
        }
    }

    void aDynamicSizeIsCheckedAtMoreThanOneValue()
    {
        // A sum and twice a mean agree on two rows alone, which is what a doubled batch has.
        Builder b;
        const Model whole = Model::of(b.finish({b.reduce("SUM", b.input({-1, 2}), {0}, true)}));
        Builder other;
        const ValueId doubled =
            other.map("MUL", {other.reduce("MEAN", other.input({-1, 2}), {0}, true), other.scalar(2)});
        QCOMPARE(Checker(runtime()).compareModels(whole, Model::of(other.finish({doubled}))).status,
                 Verdict::Status::Failed);
    }

    void storedShapesFollowTheInputs()
    {
        Builder b;
        const ValueId rows = b.reshape(b.map("TANH", {b.input({1, 6, 4})}), {6, 4});
        const Model file = reloaded(
            after(Model::of(b.finish({b.map("NEG", {rows})})), commands::setShapes({{"input", {-1, 6, 4}}})).model());
        const Value& result = file.graph(0).value(file.graph(0).outputs().at(0));
        QCOMPARE(result.type.shape, (Shape{-1, 4}));
        QCOMPARE(result.concreteShape(), (Shape{6, 4}));
    }

    void aCutBehindAStringInputIsChecked()
    {
        Text text;
        text.node("file", "Placeholder", {}, attr("dtype", "type: DT_STRING"));
        text.node("sound", "DecodeWav", {"file"});
        text.op("y", "Tanh", {text.op("features", "Reshape", {"sound", text.ints("sizes", {1, 4})})});
        QCOMPARE(verdictOn(after(text.model(), commands::cut({"features"}, {}))), "passed, identical");
    }

    void aStepThatChangesAnOutputSaysSo()
    {
        Builder b;
        const Model model = Model::of(b.finish({b.map("TANH", {b.reshape(b.input({1, 1, 4}), {1, 4})})}));
        QCOMPARE(messagesOf(after(model, commands::bypass(model, opNamed(model, "reshape"))).step(1)->warnings),
                 std::vector<std::string>{"The output 'tanh' was float32 1×4, and is now float32 1×1×4."});
    }

    void aBypassLeavesNoOpThatWouldReopenAsAnOutput()
    {
        Text text;
        text.node("noise", "RandomUniform", {text.ints("sizes", {4})}, attr("dtype", "type: DT_FLOAT"));
        text.op("y", "Tanh", {text.op("dropped", "Mul", {text.input(Shape{4}), "noise"})});
        const Model model = text.model();
        const Model result = parsed(written(after(model, commands::bypass(model, opNamed(model, "dropped"))).model()));
        QCOMPARE(opNames(result.graph(0)), "Tanh");
    }

    void aNameInTwoSignaturesIsAmbiguous()
    {
        Builder b;
        const ValueId x = b.input({2});
        const ValueId y = b.map("TANH", {x});
        Model model = Model::of(b.finish({y}));
        model.graphs.push_back(model.graphs.front());
        model.signatures = {{"encode", 0, {{"in", x}}, {{"out", y}}}, {"decode", 1, {{"in", x}}, {{"out", y}}}};
        for (const std::string name : {"out", "tanh"}) {
            VERIFY_CONTAINS(errorOf([&] { edits::tensorNamed(model, name); }), "the signatures 'encode', 'decode'");
            QCOMPARE(edits::tensorNamed(model, "decode:" + name).graph, 1);
        }
        QCOMPARE(edits::referenceTo(model, {0, y}), "encode:tanh");
    }

    void numbersGoIntoAConstantExactlyOrNotAtAll()
    {
        const auto stored = [](const Rewrite& rewrite) {
            return *rewrite.result.graph(0).value(edits::tensorNamed(rewrite.result, "factor").value).data;
        };
        const Model ints = scaledBy(int32Constant("", {2}, {1, 2}));
        QVERIFY(stored(withFactor<std::int64_t>(ints, DType::Int64, {INT32_MAX, 16777217})) ==
                Buffer::of(std::vector{INT32_MAX, 16777217}));
        QVERIFY(stored(withFactor<double>(ints, DType::Float64, {-3, 123456789})) ==
                Buffer::of(std::vector{-3, 123456789}));
        VERIFY_CONTAINS(errorOf([&] { withFactor<std::int64_t>(ints, DType::Int64, {1LL << 31, 0}); }), "does not fit");
        VERIFY_CONTAINS(errorOf([&] { withFactor<double>(ints, DType::Float64, {0.5, 0}); }), "0.5 does not fit int32");
        const Model floats = scaledBy(floatConstant("", {2}, {1, 2}));
        VERIFY_CONTAINS(errorOf([&] { withFactor<double>(floats, DType::Float64, {1e39, 0}); }), "does not fit");
        VERIFY_CONTAINS(errorOf([&] { withFactor<int>(floats, DType::Int32, {16777217, 0}); }), "does not fit");
        const Model channels =
            scaledBy({.type = {DType::Int8, {2}}, .quantization = {{0.001F, 1}, {0, 0}}, .data = Buffer::ofText("ab")});
        for (const float number : {0.9F, NAN})
            VERIFY_CONTAINS(errorOf([&] { withFactor<float>(channels, DType::Float32, {number, 5}); }), "at its scale");
    }

    void anAttributeThatTheKernelIgnoresIsRefused()
    {
        Builder b;
        const ValueId features = b.conv(b.input(image), {.channels = 0});
        const Model model = Model::of(b.finish({b.concat({features, features}, 3)}));
        const auto refusal = [&](const char* op, const char* name, const char* value) {
            return errorOf([&] { after(model, commands::setAttribute(model, opNamed(model, op), name, value)); });
        };
        QCOMPARE(refusal("depthwise_conv_2d", "Fused_Activation_Function", " relu6"), "");
        VERIFY_CONTAINS(refusal("depthwise_conv_2d", "fused_activation_function", "TANH"), "would ignore it");
        VERIFY_CONTAINS(refusal("depthwise_conv_2d", "depth_multiplier", "2"), "would ignore it");
        VERIFY_CONTAINS(refusal("concatenation", "fused_activation_function", "RELU"), "would ignore it");
    }

    void aCutKeepsItsTensorGroupsTrue()
    {
        Builder b;
        const ValueId x = b.input({2});
        const Model model =
            withMetadata(Model::of(b.finish({b.map("TANH", {x}), b.map("NEG", {x}), b.map("ABS", {x})})),
                         {.inputs = {{"image"}},
                          .outputs = {{"boxes"}, {"scores"}, {"count"}},
                          .outputGroups = {{"detections", {"boxes", "scores"}}, {"rest", {"count"}}}});
        const Model cut = reloaded(after(model, commands::cut({}, {"neg"})).model());
        const auto& entries = dynamic_cast<const tflite::ModelExtra&>(*cut.native).metadata;
        QCOMPARE(tflite::decodeMetadata(entries.at(0).data).value().text(),
                 "name: Described\n\ninput 1: image\n\noutput 1: scores\n\noutput group detections: scores\n");
    }

    void foldingAndConvertingKeepTensorFlowsEdges()
    {
        Text ratio;
        const std::string quotient =
            ratio.op("q", "RealDiv", {ratio.floats("a", {2}, {1, -1}), ratio.floats("b", {}, {0})});
        ratio.op("y", "Maximum", {ratio.input(Shape{2}), quotient});
        const Graph folded = applied(ratio.graph(), "fold-constants").result.graph(0);
        QCOMPARE(constantOf(folded, valueNamed(folded, "q"))->reals(), (Floats{INFINITY, -INFINITY}));

        Text test;
        test.op("is", "Equal",
                {test.op("r", "Reciprocal", {test.input(Shape{2})}), test.floats("inf", {}, {INFINITY})});
        test.node("y", "Cast", {"is"}, attr("SrcT", "type: DT_BOOL") + attr("DstT", "type: DT_FLOAT"));
        QCOMPARE(resultOf(converted(test.model()), {{2}, {0, 2}}).numbers, (Floats{1, 0}));

        Text tail;
        tail.op("y", "Softplus", {tail.input(Shape{5})});
        const Floats inputs{-60, -20, -9, -5, 3};
        const Floats results = resultOf(converted(tail.model()), {{5}, inputs}).numbers;
        for (std::size_t index = 0; index < inputs.size(); ++index)
            QVERIFY(std::abs(results[index] / std::log1p(std::exp(double{inputs[index]})) - 1) < 1e-4);
    }

    void aConversionThatCannotRunIsRefused()
    {
        const auto refusal = [](const char* type, const char* op) {
            Text text;
            text.node("n", "Cast", {text.input(Shape{-1, -1})}, attr("SrcT", "type: DT_FLOAT") + attr("DstT", type));
            text.node("y", op, {"n", "n"}, attr("T", type));
            return errorOf([&] { after(text.model(), Command{"convert"}); });
        };
        VERIFY_CONTAINS(refusal("type: DT_INT64", "FloorDiv"), "no int64 kernel");
        QCOMPARE(refusal("type: DT_UINT8", "Equal"), "");
        Text text;
        text.op("y", "Gather", {text.input(Shape{4}), text.ints("far", {9})});
        VERIFY_CONTAINS(errorOf([&] { after(text.model(), Command{"convert"}); }), "LiteRT cannot run it");
    }
};

QTEST_GUILESS_MAIN(GuardsTest)
#include "guards_test.moc"
