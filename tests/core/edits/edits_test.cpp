#include "core/edits/edits.h"
#include "core/edits/follow_shapes.h"
#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/format.h"
#include "tests/support/raw_model.h"
#include "tests/support/support.h"

#include <QTest>
#include <flatbuffers/flatbuffers.h>

using namespace graft;
using namespace graft::edits;
using namespace graft::test;

class EditsTest : public QObject {
    Q_OBJECT

    using Verdicts = Verdict::Status;

    /// The result after an export. Throws unless its check on LiteRT ends as expected.
    static Model checked(const Rewrite& rewrite, Verdicts expected = Verdicts::Passed)
    {
        const Verdict verdict = Checker(runtime()).checkStep(rewrite.passes);
        if (rewrite.passes.empty() || verdict.status != expected)
            fail("{}\n{}", verdictText(verdict), print(rewrite.result.graph(0)));
        return reloaded(rewrite.result);
    }

    /// "input → tanh neg".
    static QString endsOf(const Model& model)
    {
        const Graph& graph = model.graph(0);
        std::string text;
        for (const ValueId id : graph.inputs())
            text += labelOf(graph, id) + " ";
        text += "→";
        for (const ValueId id : graph.outputs())
            text += " " + labelOf(graph, id);
        return QString::fromStdString(text);
    }

    static QString portsOf(const Model& model)
    {
        QStringList texts;
        for (const auto* ports : {&model.signatures.at(0).inputs, &model.signatures.at(0).outputs}) {
            for (const auto& [key, value] : *ports)
                texts.append(QString::fromStdString(key + "=" + labelOf(model.graph(0), value)));
        }
        texts.sort();
        return texts.join(' ');
    }

    static const Value& valueIn(const Model& model, std::string_view name)
    {
        return model.graph(0).value(tensorNamed(model, name).value);
    }

    static NodeRef opAt(const Model& model, std::string_view name)
    {
        return {0, model.graph(0).producer(tensorNamed(model, name).value)};
    }

    static Rewrite resized(const Model& model, const Shape& shape)
    {
        return withInputShapes(model, {{tensorNamed(model, "input"), shape}});
    }

    static Tensor floatTensor(const Shape& shape, const std::vector<float>& numbers)
    {
        return {DType::Float32, shape, Buffer::of(numbers)};
    }

    /// abs = ABS(input), neg = NEG(abs), tanh = TANH(neg), add = tanh + abs.
    static Model residual()
    {
        Builder b;
        const ValueId first = b.map("ABS", {b.input({1, 4})});
        return Model::of(b.finish({b.map("ADD", {b.map("TANH", {b.map("NEG", {first})}), first})}));
    }

    static Model fork()
    {
        Builder b;
        const ValueId x = b.input({1, 4});
        const ValueId first = b.map("TANH", {x});
        const ValueId second = b.map("NEG", {b.map("ABS", {x})});
        Model model = Model::of(b.finish({first, second}));
        model.signatures = {{"serve", 0, {{"in", x}}, {{"a", first}, {"b", second}}}};
        return reloaded(model);
    }

    static Model integerLogistic(DType ends, const Quantization& input, const Quantization& output)
    {
        Builder b;
        const ValueId x = b.convert("QUANTIZE", b.input({1, 8}, ends, input), DType::Int8, scaled(0.5F, -3));
        const ValueId y = b.convert("LOGISTIC", x, DType::Int8, scaled(1.0F / 256, -128));
        return Model::of(b.finish({b.convert(isFloat(ends) ? "DEQUANTIZE" : "QUANTIZE", y, ends, output)}));
    }

    /// TFLITE_METADATA with an author, and a name for the input and for each output of `fork`.
    static Buffer forkMetadata()
    {
        using Offset = flatbuffers::Offset<void>;
        flatbuffers::FlatBufferBuilder builder;
        const auto table = [&](const std::map<flatbuffers::voffset_t, Offset>& fields) {
            const auto start = builder.StartTable();
            for (const auto& [id, offset] : fields)
                builder.AddOffset(flatbuffers::FieldIndexToOffset(id), offset);
            return Offset(builder.EndTable(start));
        };
        const auto named = [&](const char* name) { return table({{0, builder.CreateString(name).Union()}}); };
        const auto list = [&](const std::vector<Offset>& items) { return builder.CreateVector(items).Union(); };
        const Offset main = table({{2, list({named("image")})}, {3, list({named("scores"), named("boxes")})}});
        builder.Finish(table({{3, list({main})}, {4, builder.CreateString("Ada").Union()}}), "M001");
        return Buffer::of(std::vector(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()));
    }

    static Model withMetadata(Model model, const Buffer& data)
    {
        auto extra = std::make_shared<tflite::ModelExtra>(dynamic_cast<const tflite::ModelExtra&>(*model.native));
        extra->metadata = {{"TFLITE_METADATA", data}};
        model.native = extra;
        return reloaded(model);
    }

    /// The author, and the name in the entry of each input and output; "-" for a blank one.
    static QString metadataNames(const Model& model)
    {
        using flatbuffers::Table;
        using List = flatbuffers::Vector<flatbuffers::Offset<Table>>;
        const Buffer data = dynamic_cast<const tflite::ModelExtra&>(*model.native).metadata.at(0).data;
        const auto text = [](const Table* table, flatbuffers::voffset_t id) {
            const auto* found = table->GetPointer<const flatbuffers::String*>(flatbuffers::FieldIndexToOffset(id));
            return QString(found ? found->c_str() : "-");
        };
        const auto* root = flatbuffers::GetRoot<Table>(data.data());
        const Table* main = root->GetPointer<const List*>(flatbuffers::FieldIndexToOffset(3))->Get(0);
        QString names = text(root, 4);
        for (const flatbuffers::voffset_t id : {2, 3}) {
            names += " |";
            for (const Table* entry : *main->GetPointer<const List*>(flatbuffers::FieldIndexToOffset(id)))
                names += " " + text(entry, 0);
        }
        return names;
    }

private Q_SLOTS:
    void aCutKeepsOnlyTheMiddleAndItsWeights()
    {
        Builder b;
        const ValueId first = b.conv(b.input(image), {.channels = 2});
        const ValueId second = b.conv(first, {.channels = 5, .kernel = 1});
        const Model part = checked(cut(Model::of(b.finish({b.conv(second, {})})), 0, {first}, {second}));
        QCOMPARE(sizeOf(part), (ModelSize{1, (5 * 2 + 5) * 4}));
        QCOMPARE(part.graph(0).shape(part.graph(0).inputs().at(0)), (Shape{1, 6, 5, 2}));
        QCOMPARE(part.graph(0).values().size(), 4U);
    }

    void aCutAcrossASkipEdgeNamesWhatItNeeds()
    {
        QCOMPARE(errorOf([] { cutAtNames(residual(), {"neg"}, {}); }),
                 "the outputs also need 'abs'. Add it to the inputs");
        const Model part = checked(cutAtNames(residual(), {"neg", "abs"}, {}));
        QCOMPARE(endsOf(part), "neg abs → add");
        QCOMPARE(printed(part.graph(0)), "%2 = TANH(%0)\n%3 = ADD(%2, %1)\nreturn %3");
    }

    void aCutRefusesWrongNames()
    {
        QCOMPARE(errorOf([] { cutAtNames(residual(), {}, {"nothing"}); }), "no tensor is named 'nothing'");
        QCOMPARE(errorOf([] { cutAtNames(residual(), {}, {"neg", "neg"}); }), "'neg' is listed twice");
    }

    void aNameMayHoldCommas()
    {
        const Model model = renamed(fork(), {{"abs", "ij,jk,kl"}}).result;
        QCOMPARE(endsOf(checked(cutAtNames(model, {}, {"a", "ij", "jk", "kl", "neg"}))), "input → tanh ij,jk,kl neg");
    }

    void signaturesFollowTheirTensors()
    {
        const Model wider = checked(cutAtNames(fork(), {}, {"neg", "abs", "tanh"}));
        QCOMPARE(endsOf(wider), "input → neg abs tanh");
        QCOMPARE(portsOf(wider), "a=tanh abs=abs b=neg in=input");
        const Model narrower = checked(cutAtNames(fork(), {"abs"}, {"b"}));
        QCOMPARE(portsOf(narrower), "abs=abs b=neg");
        QCOMPARE(sizeOf(narrower).ops, 1);
    }

    void metadataFollowsItsTensors()
    {
        const Model model = withMetadata(fork(), forkMetadata());
        QCOMPARE(metadataNames(model), "Ada | image | scores boxes");
        const Model swapped = checked(cutAtNames(model, {}, {"neg", "abs", "tanh"}));
        QCOMPARE(metadataNames(swapped), "Ada | image | boxes - scores");
        QCOMPARE(metadataNames(checked(cutAtNames(swapped, {"abs"}, {"neg"}))), "Ada | - | boxes");
        QCOMPARE(metadataNames(checked(renamed(model, {{"tanh", "other"}}))), "Ada | image | scores boxes");
    }

    void damagedMetadataStopsOnlyAnEditThatMovesIt()
    {
        const Model model = withMetadata(fork(), Buffer::ofText("not a table"));
        VERIFY_CONTAINS(errorOf([&] { bytesOf(cutAtNames(model, {}, {"neg"}).result); }), "TFLITE_METADATA is damaged");
    }

    void tensorsAndKeysAreRenamed()
    {
        const Model model = checked(renamed(fork(), {{"tanh", "neg"}, {"neg", "tanh"}, {"a", "scores"}}));
        QCOMPARE(endsOf(model), "input → neg tanh");
        QCOMPARE(portsOf(model), "b=tanh in=input scores=neg");
        QCOMPARE(checked(renamed(fork(), {{"serve", "detect"}}, true)).signatures.at(0).key, "detect");
    }

    void takenNamesAreRefused()
    {
        QCOMPARE(errorOf([] { renamed(fork(), {{"tanh", "abs"}}); }), "another tensor is named 'abs'");
        QCOMPARE(errorOf([] { renamed(fork(), {{"a", "b"}}); }), "the signature 'serve' has the key 'b' already");
        QCOMPARE(errorOf([] { renamed(fork(), {{"c", "d"}}); }), "nothing is named 'c'");
        QCOMPARE(errorOf([] { renamed(fork(), {{"a", ""}}); }), "the new name of 'a' is empty");
    }

    void aNewBatchReachesReshapeConstants()
    {
        Builder b;
        const Model model = Model::of(b.finish({b.conv(b.reshape(b.input({1, 440}), {1, 11, 40, 1}), {})}));
        const Model larger = checked(resized(model, {2, 440}));
        VERIFY_CONTAINS(printed(larger.graph(0)), "RESHAPE(%0, [2, 11, 40, 1])");
        QCOMPARE(valueIn(larger, "conv_2d").type.shape, (Shape{2, 11, 40, 4}));
    }

    void aBatchThatWasFoldedIntoRowsIsUnfolded()
    {
        Builder b;
        const ValueId rows = b.op("FULLY_CONNECTED", {b.input({1, 5, 4}), b.weights({3, 4}), b.weights({3})}, {5, 3});
        const Model model = Model::of(b.finish({b.reshape(rows, {1, 5, 3})}));
        QCOMPARE(valueIn(checked(resized(model, {2, 5, 4})), "reshape").type.shape, (Shape{2, 5, 3}));
        QCOMPARE(valueIn(resized(model, {1, 10, 4}).result, "reshape").type.shape, (Shape{1, 10, 3}));
    }

    void aDynamicSizeIsPinned()
    {
        Builder b;
        const Model model = Model::of(b.finish({b.map("TANH", {b.input({dynamicSize, dynamicSize})})}));
        QCOMPARE(valueIn(checked(resized(model, {3, 4})), "tanh").type.shape, (Shape{3, 4}));
    }

    void aLargerImageKeepsTheRatioOfAResize()
    {
        Builder b;
        const ValueId small = b.conv(b.input({1, 8, 8, 3}), {.stride = 2});
        const Model model = Model::of(b.finish({b.op("RESIZE_BILINEAR", {small, b.ints({8, 8})}, {1, 8, 8, 4})}));
        const Model larger = checked(resized(model, {1, 16, 12, 3}), Verdicts::NotChecked);
        VERIFY_CONTAINS(printed(larger.graph(0)), "RESIZE_BILINEAR(%1, [16, 12])");
        QCOMPARE(valueIn(larger, "resize_bilinear").type.shape, (Shape{1, 16, 12, 4}));
    }

    void anOpThatCannotFollowIsNamed()
    {
        Builder b;
        const Model model = Model::of(b.finish({b.map("ADD", {b.map("ABS", {b.input({1, 4})}), b.weights({4})})}));
        VERIFY_CONTAINS(errorOf([&] { resized(model, {1, 5}); }), "ADD 'add' cannot follow");
        VERIFY_CONTAINS(errorOf([&] { resized(model, {4}); }), "needs 2 sizes");
        VERIFY_CONTAINS(errorOf([&] { resized(model, {0, 4}); }), "no input can have the shape");
        QCOMPARE(errorOf([&] {
                     withInputShapes(model, {{tensorNamed(model, "abs"), {2, 4}}});
                 }),
                 "'abs' is not an input");
    }

    void reshapeTargetsAdaptOnlyWhereItIsClearHow()
    {
        QCOMPARE(adaptedTarget({1, 7, 7, 8}, {1, 392}, {3, 7, 7, 8}).value(), (Shape{3, 392}));
        QCOMPARE(adaptedTarget({1, 4, 4, 12}, {1, 48, 4}, {1, 8, 6, 12}).value(), (Shape{1, 144, 4}));
        QCOMPARE(adaptedTarget({1, 1, 1, 10}, {1, 10}, {dynamicSize, 1, 1, 10}).value(), (Shape{dynamicSize, 10}));
        QVERIFY(!adaptedTarget({1, 440}, {1, 11, 40, 1}, {1, 880}));
    }

    void shapesAreParsed()
    {
        QCOMPARE(parseShape("2,440"), (Shape{2, 440}));
        QCOMPARE(parseShape("[1, -1, 8]"), (Shape{1, dynamicSize, 8}));
        QCOMPARE(parseShape("1×?x8"), (Shape{1, dynamicSize, 8}));
        VERIFY_CONTAINS(errorOf([] { parseShape("1,2.5"); }), "is not a shape");
    }

    void channelsLastRemovesTheTransposesAtBothEnds()
    {
        Builder b;
        const ValueId x = b.input({1, 3, 8, 6});
        const ValueId y = b.transpose(b.conv(b.transpose(x, {0, 2, 3, 1}), {}), {0, 3, 1, 2});
        const Model model = Model::of(b.finish({y}));
        const Model half = checked(channelsLast(model, {0, x}));
        QCOMPARE(valueIn(half, "input").type.shape, (Shape{1, 8, 6, 3}));
        const Model both = checked(channelsLast(half, {0, half.graph(0).outputs().at(0)}));
        QCOMPARE(sizeOf(both).ops, 1);
        QCOMPARE(both.graph(0).shape(both.graph(0).outputs().at(0)), (Shape{1, 8, 6, 4}));
        QCOMPARE(endsOf(both), endsOf(model));
        for (const ValueId end : {both.graph(0).inputs().at(0), both.graph(0).outputs().at(0)})
            VERIFY_CONTAINS(errorOf([&] { channelsLast(both, {0, end}); }), "has its channels last already");
        VERIFY_CONTAINS(errorOf([] { channelsLast(fork(), tensorNamed(fork(), "input")); }), "no channels to move");
    }

    void floatEndsTakeTheScalesOfTheGraph()
    {
        const Retyped retyped =
            changeInterfaceTypes(integerLogistic(DType::Float32, {}, {}), DType::Int8, DType::UInt8);
        QCOMPARE(printed(checked(retyped.rewrite).graph(0)), "%1 = LOGISTIC(%0)\n%2 = QUANTIZE(%1)\nreturn %2");
        QCOMPARE(retyped.notes.size(), 2U);
        QCOMPARE(retyped.notes[0], "The input 'input' is now int8, with scale 0.5, zero point -3.");
        QCOMPARE(retyped.notes[1], "The output 'dequantize' is now uint8, with scale 0.00390625, zero point 0.");
    }

    void integerEndsBecomeFloat()
    {
        const Model model = integerLogistic(DType::UInt8, scaled(0.5F, 125), scaled(1.0F / 256));
        const Model result = checked(changeInterfaceTypes(model, DType::Float32, DType::Float32).rewrite);
        QCOMPARE(printed(result.graph(0)), "%1 = QUANTIZE(%0)\n%2 = LOGISTIC(%1)\n%3 = DEQUANTIZE(%2)\nreturn %3");
        QCOMPARE(valueIn(result, "input").type.dtype, DType::Float32);
        QVERIFY(changeInterfaceTypes(model, DType::UInt8, DType::UInt8).rewrite.passes.empty());
    }

    void aFloatModelHasNoScaleToOffer()
    {
        VERIFY_CONTAINS(errorOf([] { changeInterfaceTypes(fork(), DType::Int8, {}); }), "Quantize the model first");
        VERIFY_CONTAINS(errorOf([] { interfaceTypeNamed("int4"); }), "not 'int4'");
    }

    void aRecordedRangeCountsOnlyInACalibratedModel()
    {
        const auto notesWith = [](const Quantization& inner) {
            Builder b;
            const ValueId x = b.input({1, 4}, DType::Float32, {.min = {0}, .max = {255}});
            const Model model = Model::of(b.finish({b.convert("ABS", x, DType::Float32, inner)}));
            return changeInterfaceTypes(model, DType::UInt8, {}).notes;
        };
        QCOMPARE(notesWith({.min = {0}, .max = {255}}).at(0),
                 "The input 'input' is now uint8, with scale 1, zero point 0.");
        VERIFY_CONTAINS(errorOf([&] { notesWith({}); }), "Quantize the model first");
    }

    void shapesFollowAnAttribute()
    {
        Builder b;
        const Model model = Model::of(b.finish({b.map("TANH", {b.conv(b.input(image), {})})}));
        const auto with = [&](const char* name, const char* text) {
            return reloaded(withAttribute(model, opAt(model, "conv_2d"), name, text).result);
        };
        QCOMPARE(valueIn(with("stride_h", "2"), "tanh").type.shape, (Shape{1, 3, 5, 4}));
        QCOMPARE(valueIn(with("padding", "VALID"), "tanh").type.shape, (Shape{1, 4, 3, 4}));
        VERIFY_CONTAINS(printed(with("fused_activation_function", "RELU6").graph(0)), "CONV_2D+RELU6");
        QCOMPARE(errorOf([&] { with("padding", "FULL"); }), "padding must be one of SAME, VALID");
        QCOMPARE(errorOf([&] { with("stride_h", "1.5"); }), "'1.5' is not a whole number");
        VERIFY_CONTAINS(errorOf([&] { with("stride_h", "0"); }), "CONV_2D 'conv_2d'");
        VERIFY_CONTAINS(errorOf([&] { with("colour", "1"); }), "no attribute 'colour'");
    }

    void anOpIsBypassed()
    {
        const Model model = residual();
        QCOMPARE(printed(reloaded(bypassed(model, 0, {opAt(model, "neg").node}).result).graph(0)),
                 "%1 = ABS(%0)\n%2 = TANH(%1)\n%3 = ADD(%2, %1)\nreturn %3");
        QCOMPARE(endsOf(reloaded(bypassed(model, 0, {opAt(model, "add").node}).result)), "input → add");
    }

    void aBypassThatBreaksTheGraphIsRefused()
    {
        Builder b;
        const Model model = Model::of(b.finish({b.map("ADD", {b.conv(b.input(image), {}), b.weights({4})})}));
        VERIFY_CONTAINS(errorOf([&] { bypassed(model, 0, {opAt(model, "conv_2d").node}); }), "ADD 'add' cannot follow");
        const Model integers = integerLogistic(DType::Float32, {}, {});
        VERIFY_CONTAINS(errorOf([&] { bypassed(integers, 0, {opAt(integers, "quantize").node}); }), "it turns float32");
        VERIFY_CONTAINS(errorOf([] { bypassed(fork(), 0, {opAt(fork(), "tanh").node}); }), "all that lies between");
    }

    void aConstantIsReplaced()
    {
        const Model model = tflite::read(RawModel().bytes());
        const auto with = [&](const Tensor& tensor) {
            return printed(reloaded(withConstant(model, tensorNamed(model, "weights"), tensor).result).graph(0));
        };
        QCOMPARE(with(floatTensor({4}, {5, 6, 7, 8})), "%1 = ADD(%0, [5, 6, 7, 8])\nreturn %1");
        QCOMPARE(with({DType::Float64, {1}, Buffer::of(std::vector{0.25})}), "%1 = ADD(%0, [0.25])\nreturn %1");
        VERIFY_CONTAINS(errorOf([&] { with(floatTensor({3}, {1, 2, 3})); }), "ADD 'y' cannot follow");
        QCOMPARE(errorOf([&] { withConstant(model, tensorNamed(model, "x"), floatTensor({1}, {1})); }),
                 "'x' is not a dense constant");
    }

    void floatsTakeTheScaleOfAQuantizedConstant()
    {
        Builder b;
        const ValueId weights = storedConstant(b, {2}, DType::Int8, 0, scaled(0.5F, 1));
        const Model model = Model::of(b.finish({b.map("ADD", {b.input({1, 2}, DType::Int8, scaled(1)), weights})}));
        const Model result = withConstant(model, {0, weights}, floatTensor({2}, {-2, 3.1F})).result;
        QCOMPARE(result.graph(0).value(weights).data.value(), Buffer::of(std::vector<std::int8_t>{-3, 7}));
        QCOMPARE(errorOf([&] {
                     withConstant(model, {0, weights}, floatTensor({2}, {0, 100}));
                 }),
                 "100 does not fit int8 at its scale");
    }
};

QTEST_GUILESS_MAIN(EditsTest)
#include "edits_test.moc"
