#include "core/check/step_regions.h"
#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/format.h"
#include "core/graph/diff.h"
#include "tests/support/random_graph.h"
#include "tests/support/raw_model.h"
#include "tests/support/support.h"

#include <QTest>

using namespace graft;
using namespace graft::test;
using namespace std::string_literals;

class TfliteTest : public QObject {
    Q_OBJECT

    static constexpr std::int64_t number(std::int64_t value) { return value; }

    static QString text(const Attributes& record) { return QString::fromStdString(attributeText(Records{record})); }

    /// The raw model lists its buffers and codes in the order of first use, as the writer does.
    static void verifyRoundTrip(const RawModel& raw)
    {
        const Attributes before = fieldsOf(raw.bytes());
        const Attributes after = fieldsOf(bytesOf(tflite::read(raw.bytes())));
        QVERIFY2(before == after, qPrintable(text(before) + "\n" + text(after)));
    }

    static Buffer followedBy(const Buffer& file, std::string_view more)
    {
        return Buffer::ofText(std::string(file.text()) += more);
    }

    static Model edited(const Model& model, Kind kind = Kind::Relu)
    {
        const Graph& graph = model.graph(0);
        Edit edit(graph);
        edit.redefine(graph.outputs().front(), {kind, {graph.inputs().front()}});
        return model.withGraph(0, std::move(edit).commit());
    }

    /// The same fields with other values than their defaults.
    static Attributes disturbed(Attributes options)
    {
        for (const auto& [name, value] : std::vector(options.entries())) {
            if (std::holds_alternative<double>(value))
                options.set(name, 0.25);
            else if (!name.ends_with("subgraph_index") && name != "subgraph")
                options.set(name, options.integer(name) == 1 ? number(0) : number(1));
        }
        return options;
    }

private Q_SLOTS:
    void everyOptionTableSurvives()
    {
        int tables = 0;
        for (const auto& [name, field] :
             {std::pair("BuiltinOptions", "builtin_options"s), std::pair("BuiltinOptions2", "builtin_options_2"s)}) {
            for (std::int64_t tag = 1; const auto type = tflite::unionMember(name, tag); ++tag, ++tables) {
                tflite::UnknownFields unknown;
                RawModel raw;
                raw.operators[0].set(field + "_type", tag);
                raw.operators[0].set(field, Records{disturbed(tflite::readTable(*type, nullptr, unknown))});
                verifyRoundTrip(raw);
            }
        }
        QCOMPARE(tables, 126 + 23);
    }

    void unusualFieldsSurvive()
    {
        RawModel raw;
        raw.codes[0] = {{"deprecated_builtin_code", number(32)}, {"custom_code", "Mystery"s}, {"version", number(7)}};
        raw.operators[0] = {{"inputs", Ints{0, -1, 1}},
                            {"outputs", Ints{2}},
                            {"intermediates", Ints{3}},
                            {"custom_options", Buffer::ofText("blob")},
                            {"mutating_variable_inputs", Ints{1, 0, 0}},
                            {"debug_metadata_index", number(4)},
                            {"builtin_options_2_type", number(4)},
                            {"builtin_options_2", Records{{{"window_strides", Ints{1, std::int64_t{1} << 40}},
                                                           {"precision_config", std::vector<Enumerator>{{2}}}}}}};
        raw.tensors[0].set("shape_signature", Ints{-1, 4});
        raw.tensors[0].set("is_variable", true);
        const Attributes dimension{{"format", number(1)},
                                   {"array_indices_type", number(2)},
                                   {"array_indices", Records{{{"values", Ints{0, 3}}}}}};
        raw.tensors[1].set("shape", Ints{400});
        raw.tensors[1].set("sparsity", Records{{{"traversal_order", Ints{0}}, {"dim_metadata", Records{dimension}}}});
        raw.tensors[2].set(
            "quantization",
            Records{{{"min", std::vector<double>{-1}}, {"scale", std::vector<double>{0.5}}, {"zero_point", Ints{3}}}});
        raw.tensors.push_back(
            {{"type", number(14)}, {"variant_tensors", Records{{{"shape", Ints{2}}, {"has_rank", true}}}}});
        raw.tensors.push_back({{"type", number(17)}, {"shape", Ints{32}}, {"buffer", number(1)}});
        raw.tensors.push_back({{"external_buffer", number(9)}});
        raw.buffers.insert(raw.buffers.end(), {{{"data", Buffer::ofText("named")}},
                                               {{"data", Buffer::ofText("unnamed")}},
                                               {{"data", Buffer::ofText("orphan")}}});
        raw.graph.set("name", "body"s);
        raw.model.set("description", "made up"s);
        raw.model.set("metadata", Records{{{"name", "note"s}, {"buffer", number(2)}}});
        raw.model.set("metadata_buffer", Ints{3});
        raw.model.set("signature_defs",
                      Records{{{"signature_key", "serve"s},
                               {"inputs", Records{{{"name", "in"s}}}},
                               {"outputs", Records{{{"name", "out"s}, {"tensor_index", number(2)}}}}}});
        raw.model.set("external_buffer_groups", Records{{{"name", "weights.bin"s}}});
        raw.model.set("external_buffers", Records{{{"id", number(9)}, {"length", number(4)}}});
        verifyRoundTrip(raw);
    }

    void tensorIndicesFollowARemovedTensor()
    {
        RawModel raw;
        raw.tensors.push_back({{"name", "scales"s}});
        raw.tensors.push_back(
            {{"quantization", Records{{{"details_type", number(2)},
                                       {"details", Records{{{"scales", number(3)}, {"zero_points", number(-1)}}}}}}}});
        raw.model.set("signature_defs",
                      Records{{{"outputs", Records{{{"name", "out"s}, {"tensor_index", number(2)}}}}}});
        const Model model = reloaded(edited(tflite::read(raw.bytes())));
        const Graph& graph = model.graph(0);
        QCOMPARE(graph.values().size(), 4U);
        QCOMPARE(graph.value(model.signatures.at(0).outputs.at(0).value).name, "y");
        QCOMPARE(graph.value(graph.value(graph.values().back()).companions.at(0)).name, "scales");
    }

    void zipOffsetsAreRewritten()
    {
        for (const bool isAbsolute : {true, false}) {
            const Buffer plain = RawModel().bytes();
            const Model model =
                tflite::read(followedBy(plain, zipOf("labels.txt", "cat", isAbsolute ? plain.size() : 0)));
            const Buffer file = bytesOf(edited(model));
            const std::size_t start = file.text().find("PK\3\4");
            QVERIFY(start != plain.size());
            QVERIFY(file.text().substr(start) == zipOf("labels.txt", "cat", start));
        }
    }

    void weightsAfterTheFlatBufferStayThere()
    {
        RawModel raw;
        raw.buffers[1] = {{"offset", number(1024)}, {"size", number(16)}};
        const Buffer head = raw.bytes();
        const Buffer file =
            bytesOf(tflite::read(followedBy(head, std::string(1024 - head.size(), '\0') + "sixteen bytes ok")));
        const std::int64_t offset = recordsIn(fieldsOf(file), "buffers").at(1).integer("offset");
        QCOMPARE(offset % 16, 0);
        QVERIFY(file.text().substr(static_cast<std::size_t>(offset)) == "sixteen bytes ok");
        VERIFY_CONTAINS(errorOf([&] { tflite::read(head); }), "cut off");
    }

    void plansOfTheOldGraphAreDroppedWithAWarning()
    {
        RawModel raw;
        raw.buffers.push_back({{"data", Buffer::ofText("plan")}});
        raw.model.set("metadata", Records{{{"name", "OfflineMemoryAllocation"s}, {"buffer", number(2)}}});
        verifyRoundTrip(raw);
        const Written written = tflite::write(edited(tflite::read(raw.bytes())));
        VERIFY_CONTAINS(written.warnings.at(0).message.c_str(), "OfflineMemoryAllocation");
        QVERIFY(recordsIn(fieldsOf(joined(written.pieces)), "metadata").empty());
    }

    void theStatedRuntimeVersionRisesWithNewOps()
    {
        RawModel raw;
        raw.buffers.push_back({{"data", Buffer::ofText("2.4.0\0\0\0\0\0\0\0\0\0\0\0"s)}});
        raw.model.set("metadata", Records{{{"name", "min_runtime_version"s}, {"buffer", number(2)}}});
        const auto stated = [&](Kind kind) {
            return attributeText(
                *reloaded(edited(tflite::read(raw.bytes()), kind)).native->describe().find("min_runtime_version"));
        };
        QCOMPARE(stated(Kind::Relu), "2.4.0");
        QCOMPARE(stated(Kind::Relu0To1), "2.10.0");
    }

    void aNewerOptionTableOpensButIsNotExported()
    {
        RawModel raw;
        raw.operators[0].set("builtin_options_type", number(200));
        const Model model = tflite::read(raw.bytes());
        QCOMPARE(model.warnings.size(), 1U);
        VERIFY_CONTAINS(errorOf([&] { tflite::write(model); }), "member 200 of BuiltinOptions");
    }

    void aNewerFieldOpensButIsNotExported()
    {
        // Tagged as PackOptions, which has two fields, the third field of BatchMatMulOptions is unknown.
        RawModel raw;
        raw.operators[0].set("builtin_options_type", number(101));
        raw.operators[0].set("builtin_options", Records{{{"asymmetric_quantize_inputs", true}}});
        std::string retagged(raw.bytes().text());
        retagged[retagged.find(std::string("\0\0\0\x65", 4)) + 3] = 59;
        const Model model = tflite::read(Buffer::ofText(retagged));
        VERIFY_CONTAINS(errorOf([&] { tflite::write(model); }), "field 2 of PackOptions");
    }

    void damageIsNamed()
    {
        const auto refusal = [](auto damage) {
            RawModel raw;
            damage(raw);
            return errorOf([&] { tflite::read(raw.bytes()); });
        };
        VERIFY_CONTAINS(refusal([](RawModel& raw) { raw.operators[0].set("inputs", Ints{0, 9}); }), "uses tensor 9");
        VERIFY_CONTAINS(refusal([](RawModel& raw) { raw.graph.set("outputs", Ints{-1}); }), "uses tensor -1");
        VERIFY_CONTAINS(refusal([](RawModel& raw) { raw.operators[0].set("opcode_index", number(4)); }),
                        "operator code 4");
        VERIFY_CONTAINS(refusal([](RawModel& raw) { raw.tensors[1].set("buffer", number(5)); }), "uses buffer 5");
        VERIFY_CONTAINS(refusal([](RawModel& raw) { raw.tensors[1].set("shape", Ints{5}); }),
                        "needs 20 bytes, and the file has 16");
        VERIFY_CONTAINS(refusal([](RawModel& raw) { raw.tensors[1].set("shape", Ints(4, 1 << 30)); }),
                        "impossible shape");
        VERIFY_CONTAINS(refusal([](RawModel& raw) {
                            raw.model.set("signature_defs", Records{{{"subgraph_index", number(1)}}});
                        }),
                        "runs subgraph 1");
        VERIFY_CONTAINS(refusal([](RawModel& raw) {
                            raw.operators[0].set("builtin_options_type", number(93));
                            raw.operators[0].set("builtin_options", Records{{{"body_subgraph_index", number(3)}}});
                        }),
                        "runs subgraph 3");
    }

    void noCutOffFileOpens()
    {
        const Buffer plain = RawModel().bytes();
        const Buffer file = followedBy(plain, zipOf("labels.txt", "cat", plain.size()));
        for (std::size_t size = 0; size < file.size(); ++size) {
            // A cut between the model and its ZIP leaves a whole model.
            if (size + 4 <= plain.size() || size >= plain.size() + 4)
                QVERIFY2(!errorOf([&] { tflite::read(Buffer::ofText(file.text().substr(0, size))); }).isEmpty(),
                         qPrintable(QString::number(size)));
        }
    }

    void damagedBytesNeverCrash()
    {
        const unsigned attempts = qEnvironmentVariable("GRAFT_TEST_GRAPHS", "4000").toUInt();
        unsigned opened = 0;
        for (unsigned seed = 0; seed < attempts; ++seed) {
            std::mt19937 random(seed);
            std::string file(bytesOf(Model::of(randomGraph(seed / 8))).text());
            for (unsigned count = 1 + random() % 3; count > 0; --count)
                file[random() % (file.size() / 4) * 4 + (random() % 4 == 0 ? 3 : 0)] =
                    static_cast<char>(random() % 10 - 2);
            const QString error = errorOf([&] {
                const Model model = tflite::read(Buffer::ofText(file));
                ++opened;
                const Rewrite rewrite = applyRules(model, allRules());
                std::ranges::for_each(rewrite.passes, changedRegions);
                diff(model, rewrite.result);
                reloaded(rewrite.result);
            });
            QVERIFY2(!error.contains("The rule"), qPrintable(QString("seed %1: %2").arg(seed).arg(error)));
        }
        QVERIFY(opened > attempts / 10 && opened < attempts);
    }

    void anOddGraphOpensAndIsLeftAlone()
    {
        RawModel raw;
        raw.codes[0].set("deprecated_builtin_code", number(55));
        raw.buffers[1].set("data", Buffer::of(std::vector<float>(4)));
        QVERIFY(!findMatches(tflite::read(raw.bytes()), allRules()).matches.empty());
        raw.operators.push_back(raw.operators[0]);
        const Model model = tflite::read(raw.bytes());
        VERIFY_CONTAINS(model.warnings.at(0).message.c_str(), "writes 'y', which already has a value");
        QVERIFY(findMatches(model, allRules()).matches.empty());
        verifyRoundTrip(raw);
    }

    void shapesAfterACustomOpOfAnOldFileAreGuesses()
    {
        RawModel raw;
        raw.codes[0] = {{"deprecated_builtin_code", number(32)}, {"custom_code", "Mystery"s}};
        const Graph graph = tflite::read(raw.bytes()).graph(0);
        const Value& result = graph.value(graph.outputs().front());
        QVERIFY((result.type.shape == Shape{-1, -1}));
        QVERIFY((result.declaredType().shape == Shape{1, 4}));
        verifyRoundTrip(raw);
    }

    void newOpsGetTheVersionThatTheRuntimeRequires()
    {
        const auto versionOf = [](Kind kind, DType dtype, const Params& params = {}) {
            Builder b;
            const ValueId x = b.input(image, dtype, scaled(0.1F));
            const ValueId y = b.map("NEG", {x});
            Edit edit(b.finish({y}));
            edit.redefine(y, {kind, {x}, params});
            const Graph graph = reloaded(Model::of(std::move(edit).commit())).graph(0);
            return tflite::extraOf(graph.node(graph.order().front())).code.version;
        };
        QCOMPARE(versionOf(Kind::Relu, DType::Float32), 1);
        QCOMPARE(versionOf(Kind::Relu, DType::UInt8), 2);
        QCOMPARE(versionOf(Kind::Relu6, DType::UInt8), 1);
        QCOMPARE(versionOf(Kind::Relu6, DType::Int16), 3);
        QCOMPARE(versionOf(Kind::Pack, DType::Int8, {.axes = {0}}), 2);
        QCOMPARE(versionOf(Kind::ResizeNearest, DType::Int8, {.sizes = {6, 5}}), 2);
        QCOMPARE(versionOf(Kind::ResizeNearest, DType::Int8, {.sizes = {6, 5}, .halfPixelCenters = true}), 3);
    }
};

QTEST_GUILESS_MAIN(TfliteTest)
#include "tflite_test.moc"
