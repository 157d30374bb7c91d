#include "core/formats/tflite/micro/memory.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"
#include "core/io/model_file.h"
#include "core/session/advice.h"
#include "resources/sample.h"
#include "tests/support/support.h"

#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;

/// What it takes to get a model onto a device, besides the lowering rules.
class TargetsTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    std::filesystem::path path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    static Advice advice(const std::string& target, const Model& model)
    {
        return adviceFor(model, target, runtime().evaluator());
    }
    static Model after(const Command& command, const Model& model)
    {
        return run(command, model, {runtime()}).rewrite.result;
    }
    static Model optimized(const std::string& target, const Model& model)
    {
        return after(commands::applyRules({}, {.target = target}), model);
    }

    static Model tiled(const Shape& shape)
    {
        Builder b;
        return Model::of(
            b.finish({b.op("TILE", {b.input(shape), b.ints({1, 1, 2})}, {shape[0], shape[1], shape[2] * 2})}));
    }

    static Model branches()
    {
        Builder b;
        const ValueId x = b.input({1, 8, 8, 2});
        std::vector<ValueId> parts(4);
        for (ValueId& part : parts)
            part = b.conv(x, {.channels = 32});
        for (ValueId& part : parts)
            part = b.conv(part, {.channels = 1});
        return Model::of(b.finish({b.concat(parts, 3)}));
    }

private Q_SLOTS:
    void aCureIsNamedOnlyIfItGoesAllTheWay()
    {
        Builder b;
        const ValueId x = b.input({1, 2, 3, 4, 5});
        const ValueId wide = b.op("SQUEEZE", {x}, {2, 3, 4, 5});
        const Advice found = advice("gpu", Model::of(b.finish({b.map("L2_NORMALIZATION", {wide})})));
        QCOMPARE(found.refused.size(), 2U);
        // The reshape that the first becomes still reads rank 5.
        QCOMPARE(found.refused[0].cure, "");
        QCOMPARE(found.refused[1].cure, "lower-function");
    }

    void pinningIsOffered()
    {
        const Offer offer = advice("micro", tiled({-1, 4, 2})).offers.at(0);
        QVERIFY(offer.isReady());
        QVERIFY(targets::micro().refusedOps(optimized("micro", after(offer.command, tiled({-1, 4, 2})))).empty());
        const Offer open = advice("micro", tiled({-1, -1, 2})).offers.at(0);
        QVERIFY(!open.isReady());
        QCOMPARE(open.words.back(), "input=1,SIZE,2");
        QVERIFY(advice("micro", tiled({1, 4, 2})).offers.empty());
    }

    void aCutIsOfferedOnlyAfterTheLastLayer()
    {
        const auto model = [](bool endsInLayer) {
            Builder b;
            const ValueId normalized = b.map("LOCAL_RESPONSE_NORMALIZATION", {b.conv(b.input(image), {})});
            return Model::of(b.finish({endsInLayer ? b.conv(normalized, {}) : b.map("TANH", {normalized})}));
        };
        const Offer offer = advice("gpu", model(false)).offers.at(0);
        QCOMPARE(offer.title, "Cut Before LOCAL_RESPONSE_NORMALIZATION");
        QCOMPARE(sizeOf(after(offer.command, model(false))).ops, 1);
        QVERIFY(advice("gpu", model(true)).offers.empty());
    }

    void uint8IsRequantizedOnRequest()
    {
        Builder b;
        const ValueId x = b.input({1, 4, 4, 3}, DType::UInt8, scaled(0.02F, 100));
        const std::vector inputs{x, storedConstant(b, {2, 1, 1, 3}, DType::UInt8, 90, scaled(0.01F, 120)),
                                 storedConstant(b, {2}, DType::Int32, 500, scaled(0.0002F))};
        const Value result{.type = {DType::UInt8, {1, 4, 4, 2}}, .quantization = scaled(0.03F, 150)};
        const ValueId layer =
            b.node("CONV_2D", inputs, {result}, {{"stride_h", std::int64_t{1}}, {"stride_w", std::int64_t{1}}}).front();
        const Model model = Model::of(b.finish({b.concat({layer, x}, 3)}));
        const Model requantized = after(advice("micro", model).offers.at(0).command, model);
        QVERIFY(targets::micro().refusedOps(requantized).empty());
        QCOMPARE(Checker(runtime()).compareModels(model, requantized).status, Verdict::Status::Passed);
        QVERIFY(applied(requantized.graph(0), "uint8-to-int8").passes.empty());
    }

    void quantizingKeepsToTheTarget()
    {
        Builder b;
        const ValueId rows = b.op("FULLY_CONNECTED", {b.input({1, 3, 6}), b.weights({8, 6}), noValue}, {3, 8});
        const Model model = Model::of(b.finish({b.map("EXP", {b.map("GELU", {rows})})}));
        const auto quantized = [&](const std::string& target, quantize::Mode mode) {
            return after(
                commands::quantize({.mode = mode, .target = target}, {.format = {Range{-1, 1}}, .isRandom = true}),
                model);
        };
        for (const targets::Target* target : targets::all()) {
            const Model result = quantized(std::string(target->name), quantize::Mode::Int8);
            QVERIFY(target->refusedOps(result).empty());
            VERIFY_CONTAINS(printed(result.graph(0)), "QUANTIZE");
            QVERIFY(target == &targets::cpu() || !target->refusedOps(quantized("", quantize::Mode::Int8)).empty());
        }
        VERIFY_CONTAINS(errorOf([&] { quantized("gpu", quantize::Mode::Int16); }), "no op would be quantized for gpu");
        VERIFY_CONTAINS(errorOf([&] { quantized("micro", quantize::Mode::Float16); }), "in this mode");
    }

    void topKTakesVersion3ForInt16Indices()
    {
        Builder b;
        const auto results = b.node("TOPK_V2", {b.input({1, 8}), b.ints({2})},
                                    {{.type = {DType::Float32, {1, 2}}}, {.type = {DType::Int16, {1, 2}}}});
        QCOMPARE(tflite::requiredVersion(b.graph(), b.graph().node(b.graph().producer(results[0]))), 3);
    }

    void theArenaHoldsWhatIsAliveAtOnce()
    {
        // The input, and four wide branches.
        QCOMPARE(micro::memoryOf(branches()).activationBytes, 4 * 64 * (2 + 4 * 32));
        const micro::Memory ordered = micro::memoryOf(optimized("micro", branches()));
        QCOMPARE(std::ranges::max(ordered.liveBytes), 4 * 64 * (2 + 32 + 3));
        QVERIFY(ordered.arenaBytes > ordered.activationBytes && ordered.activationBytes < 4 * 64 * 40);
        QVERIFY(optimized("gpu", branches()).graph(0).order() == branches().graph(0).order());
    }

    void anArrayCompilesAndOpensAgain()
    {
        saveModel(branches(), path("2 ways.cc"));
        const QString header = readText(path("2 ways.h")).c_str();
        QCOMPARE(header.count("resolver.Add"), 2);
        writeText(path("main.cc"),
                  "#include \"2 ways.cc\"\n"
                  "struct R { int AddConv2D() { return 0; } int AddConcatenation() { return 0; } } r;\n"
                  "static_assert(sizeof g_2_ways > 1000 && g_2_ways_arena_size > 1000 && g_2_ways_op_count == 2);\n"
                  "bool ok = g_2_ways_add_ops(r);\n");
        QCOMPARE(QProcess::execute("c++", {"-fsyntax-only", "-Wall", "-Werror", path("main.cc").c_str()}), 0);
        QVERIFY(bytesOf(loadModel(path("2 ways.cc"))) == bytesOf(branches()));
        saveModel(sampleModel(), path("2 ways.cc"));
    }

    void aHeaderOfTheUsersOwnIsNotReplaced()
    {
        writeText(path("own.h"), "int mine;\n");
        VERIFY_CONTAINS(errorOf([&] { saveModel(branches(), path("own.cc")); }), "which Graft did not write");
        QCOMPARE(readText(path("own.h")), "int mine;\n");
        QVERIFY(!exists(path("own.cc")));
    }

    void arraysOpenHoweverTheyAreWritten()
    {
        const Buffer bytes = bytesOf(branches());
        const auto opened = [&](const std::string& text) {
            writeText(path("array.h"), text);
            return errorOf([&] {
                if (bytesOf(loadModel(path("array.h"))) != bytes)
                    fail("it differs");
            });
        };
        const std::string hex = fmt::format("{:#04x}", fmt::join(bytes.bytes(), ", "));
        QCOMPARE(opened("unsigned char m[] = {" + hex + "};"), "");
        QCOMPARE(opened(fmt::format("\xef\xbb\xbf// {{ 1 }}\r\nnamespace a {{ int s[] = {{1, 2}};\r\nchar m[] = {{ /* "
                                    "x */\r\n{:#04X}u,\r\n}}; }}",
                                    fmt::join(bytes.bytes(), "u, // y\r\n"))),
                 "");
        QCOMPARE(opened(fmt::format("char m[]={{{}}};", fmt::join(bytes.bytes(), ","))), "");
        VERIFY_CONTAINS(opened("char m[] = {" + hex.substr(0, 600)), "cut off");
        VERIFY_CONTAINS(opened("char m[] = {" + hex + "}, n[] = {" + hex + "};"), "several models");
    }
};

QTEST_GUILESS_MAIN(TargetsTest)
#include "targets_test.moc"
