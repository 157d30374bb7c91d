// Weights after the FlatBuffer and in other files. The large files here are mostly holes, and cost no disk.

#include "core/edits/edits.h"
#include "core/formats/tflite/file/trailer.h"
#include "core/formats/tflite/format.h"
#include "core/io/file.h"
#include "core/io/model_file.h"
#include "core/io/zip.h"
#include "tests/support/frozen_graphs.h"
#include "tests/support/memory_cap.h"
#include "tests/support/raw_model.h"

#include <QTemporaryDir>
#include <QTest>

#include <sys/inotify.h>

#include <fstream>

using namespace graft;
using namespace graft::test;
using namespace std::string_literals;

class LargeModelTest : public QObject {
    Q_OBJECT

    static constexpr std::int64_t rowBytes = 1024;
    /// Not at the start of a page, as the converter leaves it.
    static constexpr std::int64_t weightsStart = 4096 + 48;

    QTemporaryDir m_folder;

    std::filesystem::path path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    static constexpr std::int64_t number(std::int64_t value) { return value; }

    /// `y = MAXIMUM(GATHER(weights, x), 0)`, which a rule turns into a RELU.
    static RawModel lookup(std::int64_t rows)
    {
        RawModel raw;
        const Ints row{1, rowBytes / 4};
        raw.codes = {{{"deprecated_builtin_code", number(36)}}, {{"deprecated_builtin_code", number(55)}}};
        raw.buffers = {
            {}, {{"offset", weightsStart}, {"size", rows * rowBytes}}, {{"data", Buffer::of(std::vector<float>{0})}}};
        raw.tensors = {{{"name", "x"s}, {"shape", Ints{1}}, {"type", number(2)}},
                       {{"name", "weights"s}, {"shape", Ints{rows, row[1]}}, {"buffer", number(1)}},
                       {{"name", "y"s}, {"shape", row}},
                       {{"name", "row"s}, {"shape", row}},
                       {{"name", "zero"s}, {"shape", Ints{}}, {"buffer", number(2)}}};
        raw.operators = {{{"inputs", Ints{1, 0}}, {"outputs", Ints{3}}},
                         {{"opcode_index", number(1)}, {"inputs", Ints{3, 4}}, {"outputs", Ints{2}}}};
        return raw;
    }

    static std::array<std::int64_t, 3> markedRows(std::int64_t rows) { return {0, rows / 2, rows - 1}; }

    /// The marked rows hold their own index plus one.
    Model lookupFile(std::int64_t rows) const
    {
        std::ofstream file(path("large.tflite"));
        file << lookup(rows).bytes().text();
        for (const std::int64_t row : markedRows(rows))
            file.seekp(weightsStart + row * rowBytes)
                << Buffer::of(std::vector(rowBytes / 4, static_cast<float>(row + 1))).text();
        file << zipOf("labels.txt", "cat", 0) << std::flush;
        return loadModel(path("large.tflite"));
    }

    /// Leaves holes for all but the marked rows of a large piece.
    Model exportedWithHoles(const Model& model) const
    {
        std::ofstream file(path("export.tflite"));
        std::int64_t position = 0;
        for (const Buffer& piece : tflite::write(model).pieces) {
            if (piece.size() < 1 << 20) {
                file.seekp(position) << piece.text();
            } else {
                for (const std::int64_t row : markedRows(std::ssize(piece) / rowBytes))
                    file.seekp(position + row * rowBytes) << piece.text().substr(row * rowBytes, rowBytes);
            }
            position += std::ssize(piece);
        }
        file.close();
        return loadModel(path("export.tflite"));
    }

    static std::string labelsIn(const Buffer& file)
    {
        return std::string(ZipArchive(file).open("labels.txt").next(100).text());
    }

private Q_SLOTS:
    void aLargeModelIsRewrittenCheckedExportedAndRun_data()
    {
        QTest::addColumn<qint64>("rows");
        QTest::newRow("over 2 GB") << qint64{3'000'000};
        QTest::newRow("over 4 GB") << qint64{5'000'000};
    }

    void aLargeModelIsRewrittenCheckedExportedAndRun()
    {
        QFETCH(const qint64, rows);
        const Model model = lookupFile(rows);
        QCOMPARE(sizeOf(model).weightBytes, rows * rowBytes + 4);
        const Rewrite rewrite = applyRules(model, defaultRules());
        const Model exported = exportedWithHoles(rewrite.result);
        QCOMPARE(frozen::opNames(exported.graph(0)), "GATHER RELU");
        // libzip follows the offsets from the start of the whole file.
        QCOMPARE(labelsIn(readFile(path("export.tflite"))), "cat");
        QCOMPARE(tflite::format().attachments(exported).at(0).data.text(), "cat");

        std::vector<Sample> samples;
        for (const std::int64_t row : markedRows(rows))
            samples.push_back({{DType::Int32, {1}, Buffer::of(std::vector{static_cast<std::int32_t>(row)})}});
        const auto results = runtime().run(exported, entryOf(exported), samples, Kernels::Builtin, {});
        for (std::size_t sample = 0; const std::int64_t row : markedRows(rows))
            QVERIFY(results.at(sample++).at(0).data == Buffer::of(std::vector(256, static_cast<float>(row + 1))));

        const MemoryCap noRoomForACopy(200 << 20);
        QCOMPARE(verdictText(Checker(runtime()).checkHistory(model, rewrite.passes)), "passed, identical");
        rusage self{};
        getrusage(RUSAGE_SELF, &self);
        QVERIFY2(self.ru_maxrss < 1'000'000, "the weights were read");
    }

    void aZip64BecomesPlainWhereItCan()
    {
        const std::string zip = zipOf("labels.txt", "cat", 0);
        const Buffer plain = RawModel().bytes();
        const Buffer wide = tflite::Trailer(Buffer::ofText(zip), 0).movedTo(std::uint64_t{5} << 30);
        QVERIFY(wide.text().find("PK\6\6") != std::string_view::npos);
        const std::string file = std::string(plain.text()) += wide.text();
        const Buffer again = bytesOf(tflite::read(Buffer::ofText(file)));
        const std::size_t start = again.text().find("PK\3\4");
        QCOMPARE(again.size() - start, zip.size());
        QCOMPARE(labelsIn(again), "cat");

        for (std::size_t size = plain.size() + 4; size < file.size(); ++size)
            VERIFY_CONTAINS(errorOf([&] { tflite::read(Buffer::ofText(file.substr(0, size))); }), "cut off");
        for (std::size_t position = plain.size(); position < file.size(); ++position) {
            std::string damaged = file;
            damaged[position] = static_cast<char>(~damaged[position]);
            std::optional<Model> model;
            if (errorOf([&] { model = tflite::read(Buffer::ofText(damaged)); }).isEmpty())
                QCOMPARE(errorOf([&] { reloaded(*model); }), "");
        }
    }

    void aModelIsNotExportedAwayFromItsExternalWeights()
    {
        RawModel raw;
        raw.model.set("external_buffer_groups", Records{{{"name", std::string("weights.bin")}}});
        writeFile(path("light.tflite"), {raw.bytes()});
        writeText(path("weights.bin"), "1234");
        create_directory(path("other"));
        const auto refusal = [&] {
            return errorOf([&] { saveModel(loadModel(path("light.tflite")), path("other/light.tflite")); });
        };
        VERIFY_CONTAINS(refusal(), "Copy 'weights.bin' into that folder");
        writeText(path("other/weights.bin"), "another model's");
        VERIFY_CONTAINS(refusal(), "Copy 'weights.bin' into that folder");
        QVERIFY(!exists(path("other/light.tflite")));
        writeText(path("other/weights.bin"), "1234");
        QCOMPARE(refusal(), "");
    }

    void externalWeightsKeepTheirReferenceAndAreNeverOpened()
    {
        writeText(path("private.bin"), std::string(4 * rowBytes, '\1'));
        RawModel raw = lookup(4);
        raw.buffers[1] = {};
        raw.tensors[1].set("external_buffer", number(7));
        raw.model.set("external_buffer_groups", Records{{{"name", path("private.bin").string()}}});
        raw.model.set("external_buffers", Records{{{"id", number(7)}, {"length", 4 * rowBytes}}});
        writeFile(path("external.tflite"), {raw.bytes()});
        const int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        QVERIFY(inotify_add_watch(watch, path("private.bin").c_str(), IN_OPEN) >= 0);
        const auto wasOpened = [&] {
            std::array<char, 256> events{};
            return read(watch, events.data(), events.size()) > 0;
        };

        const Model model = loadModel(path("external.tflite"));
        const Rewrite rewrite = applyRules(model, defaultRules(), {.evaluator = runtime().evaluator()});
        const Checker checker(runtime());
        QCOMPARE(verdictText(checker.checkStep(rewrite.passes)), "passed, identical");
        VERIFY_CONTAINS(verdictText(checker.checkHistory(model, rewrite.passes)).c_str(),
                        "not checked: the weights of 'weights' are in another file");
        const Model renamed = edits::renamed(rewrite.result, {{"weights", "table"}}).result;
        saveModel(renamed, path("kept.tflite"));

        const Attributes fields = fieldsOf(readFile(path("kept.tflite")));
        for (const char* list : {"external_buffer_groups", "external_buffers"})
            QVERIFY(recordsIn(fields, list) == recordsIn(fieldsOf(raw.bytes()), list));
        QCOMPARE(recordsIn(recordsIn(fields, "subgraphs").at(0), "tensors").at(1).integer("external_buffer"), 7);
        QVERIFY(!wasOpened());
        readText(path("private.bin"));
        QVERIFY(wasOpened());
        close(watch);
    }

    void externalWeightsAreNotFolded()
    {
        RawModel raw;
        raw.codes.push_back({{"deprecated_builtin_code", number(59)}});
        raw.tensors.push_back({{"name", "outside"s}, {"shape", Ints{4}}, {"external_buffer", number(1)}});
        raw.tensors[1].set("buffer", number(0));
        raw.operators.insert(raw.operators.begin(),
                             {{"opcode_index", number(1)}, {"inputs", Ints{3}}, {"outputs", Ints{1}}});
        const Rewrite rewrite = applied(tflite::read(raw.bytes()).graph(0), "fold-constants");
        QCOMPARE(frozen::opNames(rewrite.result.graph(0)), "NEG ADD");
    }

    void opsOfTensorFlowThatUseFilesNeverRun()
    {
        RawModel raw;
        raw.codes[0] = {{"deprecated_builtin_code", number(32)}, {"custom_code", "FlexWriteFile"s}};
        const Model flex = tflite::read(raw.bytes());
        VERIFY_CONTAINS(Checker(runtime()).compareModels(flex, flex).reason.c_str(), "Graft does not load");

        frozen::Text graph;
        const auto text = [&](const std::string& name, const std::string& contents) {
            return graph.node(name, "Const", {},
                              frozen::attr("value", "tensor { dtype: DT_STRING string_val: '" + contents + "' }"));
        };
        graph.node("write", "WriteFile", {text("name", path("written").string()), text("contents", "x")});
        graph.op("y", "Relu", {graph.input(Shape{2}), "^write"});
        applied(graph.graph(), "");
        QCOMPARE(Checker(runtime()).compareModels(graph.model(), graph.model()).status, Verdict::Status::Passed);
        QVERIFY(!exists(path("written")));
    }
};

QTEST_GUILESS_MAIN(LargeModelTest)
#include "large_model_test.moc"
