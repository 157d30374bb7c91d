#include "core/check/timing.h"
#include "core/io/zip.h"
#include "core/probe/divergence.h"
#include "core/probe/evaluation.h"
#include "core/probe/labels.h"
#include "core/probe/recording.h"
#include "core/probe/tapping.h"
#include "core/run/litert/xnnpack_events.h"
#include "tests/support/classifier.h"
#include "tests/support/generated_graphs.h"

#include <QTemporaryDir>
#include <QTest>
#include <cmath>

using namespace graft;
using namespace graft::test;

class ProbeTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;

    std::filesystem::path path(const QString& name) const { return m_folder->filePath(name).toStdString(); }

    /// The labels of a.png, b.png and dogs/c.png, or else the error.
    QString labelsFrom(const std::string& table)
    {
        writeFile(path("labels.csv"), {Buffer::ofText(table)});
        Diagnostics warnings;
        try {
            const Ints labels = labelsOf(path("labels.csv"), {{"a.png", 1}, {"b.png", 1}, {"dogs/c.png", 1}},
                                         {"cat", "sea lion", "dog"}, warnings);
            return QString::fromStdString(fmt::format("{}", fmt::join(labels, " ")));
        } catch (const Error& error) {
            return error.what();
        }
    }

private Q_SLOTS:
    void init() { m_folder = std::make_unique<QTemporaryDir>(); }

    void aTableReadsAlikeHoweverItWasSaved()
    {
        for (const char* table :
             {"a.png,1\nb.png,0\nc.png,2\n", "file;label\r\nc.png;2\r\n\r\nA.PNG;1\r\nb.png;0",
              "\xef\xbb\xbfMy labels\nname\tsize\tclass\nb\t7\tCat\ndogs\\c.png\t8\tdog\na\t9\tsea lion\n",
              "\"data/a.png\",\"1.0\"\rb.png, 0\rc.png,2,\r,,\r", "sea lion\ncat\n2\n", "a.png 1\nb.png 0\nc.png 2"})
            QCOMPARE(labelsFrom(table), "1 0 2");
    }

    void aTableThatDoesNotFitSaysWhy()
    {
        VERIFY_CONTAINS(labelsFrom("a.png,1\nb.png,0\n"), "it has 2 labels, and the data has 3 samples");
        VERIFY_CONTAINS(labelsFrom("a.png,1\nb.png,0\nd.png,2\n"), "'d.png', and the data has no such file");
        VERIFY_CONTAINS(labelsFrom("a.png,1\nb.png,0\na.png,2\n"), "'a.png' twice");
        VERIFY_CONTAINS(labelsFrom("a.png,1\nb.png,horse\nc.png,2\n"), "line 2 has 'horse'");
        VERIFY_CONTAINS(labelsFrom("file,class\na.png,N/A\nb.png,0\nc.png,2\n"), "line 2 has 'N/A'");
        VERIFY_CONTAINS(labelsFrom("a.png,1\nb.png,3\nc.png,2\n"), "run from 0 to 2");
    }

    void accuracyCountsRanksAndChangedAnswers()
    {
        saveSamples(path("data.npy"), {0, 1, 2, 3});
        // The labels rank first, first, third and eighth.
        writeFile(path("labels.npy"), writeNpy({DType::Int64, {4}, Buffer::of(Ints{0, 1, 4, 2})}));
        const Evaluation found = evaluate(runtime(), {classifier(), classifier({1, 0.5, 1, 1, 1, 1, 1, 1})},
                                          Dataset(path("data.npy")), path("labels.npy"));
        QCOMPARE(found.accuracies.at(0).top1, 0.5);
        QCOMPARE(found.accuracies.at(0).top5, 0.75);
        QCOMPARE(found.accuracies.at(1).top1, 0.25);
        QCOMPARE(found.agreement, 0.75);
        QCOMPARE(found.changes.at(0).name, "data.npy[1]");
        QCOMPARE(found.changes.at(0).after, 2);
        QCOMPARE(found.outputs.at(0).noise.error, (49 + 64 + 1 + 4) / 4.0);
    }

    void foldersNameTheClassesAndBatchesKeepTheirOrder()
    {
        saveSamples(path("data/3/many.npy"), Ints(700, 3));
        saveSamples(path("data/5/few.npy"), {5, 5, 0});
        const Evaluation found = evaluate(runtime(), {classifier()}, Dataset(path("data")), {});
        QCOMPARE(found.samples, 703);
        QCOMPARE(found.accuracies.at(0).top1, 702.0 / 703);
        saveSamples(path("data/2024/other.npy"), {1});
        QVERIFY(evaluate(runtime(), {classifier()}, Dataset(path("data")), {}).accuracies.empty());
    }

    void aRecordingStacksSamplesAndFindsTheFirstNaN()
    {
        Builder b;
        const ValueId shifted = b.map("SUB", {b.input({1, 8}), b.scalar(2)});
        const ValueId logarithm = b.map("LOG", {shifted});
        const Model model = Model::of(b.finish({b.map("SIN", {logarithm})}));
        saveSamples(path("data.npy"), Ints(300, 0));
        const Recording found =
            record(runtime(), model, entryOf(model), {{0, {shifted}}}, Dataset(path("data.npy")), true);
        QCOMPARE(found.firstNotFinite, model.graph(0).producer(logarithm));
        QCOMPARE(found.tracks.at(0).statistics.mean, 2.5);
        QCOMPARE(found.tracks.at(0).statistics.deviation, std::sqrt(5.25));
        const ZipArchive archive(npzOf(found, model));
        const ArrayStream array = openNpy(archive.open(archive.names().at(0)));
        QCOMPARE(array.type.shape, (Shape{300, 8}));
        QCOMPARE(array.next(32), Buffer::of(std::vector<float>{6, 5, 4, 3, 2, 1, 0, -1}));
    }

    void aLoopShowsItsFirstTurn()
    {
        const Model model = loopOverLayer(3);
        const Graph& graph = model.graph(0);
        const auto loop = std::ranges::find(graph.order(), "WHILE", [&](NodeId id) { return graph.node(id).op; });
        const std::size_t body = callsOf(model, graph.node(*loop)).back().graph;
        const auto samples = Dataset::random().firstSamples(model, entryOf(model), 1);
        const Sample inside =
            tapIn(runtime(), model, entryOf(model), body, model.graph(body).inputs(), samples, {}).at(0);
        const Sample given = tap(runtime(), model, entryOf(model), graph.node(*loop).inputs, samples, {}).at(0);
        QCOMPARE(inside.size(), given.size());
        QVERIFY(std::ranges::equal(inside, given, {}, &Tensor::data, &Tensor::data));
    }

    void valuesPartWhereAConstantDiffers()
    {
        const auto chain = [](float factor) {
            Builder b;
            return Model::of(
                b.finish({b.map("NEG", {b.map("MUL", {b.map("ABS", {b.input({1, 8})}), b.scalar(factor)})})}));
        };
        const Model after = chain(1.1F);
        const Divergence found = divergenceOf(runtime(), chain(1), after, Dataset::random(), {}, {});
        VERIFY_CONTAINS(QString::fromStdString(divergenceText(found, after)),
                        "2 of 3 tensors. They begin to part at MUL");
        QCOMPARE(std::lround(found.start()->noise.decibels()), 20);
        QVERIFY(!divergenceOf(runtime(), after, after, Dataset::random(), {}, {}).start());
    }

    void eventsGoToTheirOpsThoughSomeAreFusedOrSplit()
    {
        Builder b;
        const ValueId padded = b.pad(b.input(image), {0, 1, 1, 0}, {0, 1, 1, 0});
        const ValueId first = b.map("RELU", {b.conv(padded, {.valid = true})});
        const Graph graph = b.finish({b.map("ADD", {b.conv(first, {.channels = 0}), first})});
        const std::vector<Event> events{
            {"Convolution (NHWC, F32) IGEMM"}, {"Convolution (NHWC, F32) DWConv"}, {"Binary Elementwise (ND)"}};
        QCOMPARE(litert::alignXnnpackEvents(events, graph, graph.order()), (std::vector<std::size_t>{1, 3, 4}));
    }

    void aProfileNamesTheKernelsOfEachOp()
    {
        Builder b;
        const ValueId first = b.conv(b.input({1, 32, 32, 8}), {});
        const ValueId sums = b.op("CUMSUM", {first, b.tensor(int32Constant("axis", {}, {1}))}, b.shape(first));
        const ValueId fused = b.map("RELU", {b.conv(sums, {})});
        const Model model = Model::of(b.finish({b.conv(fused, {})}));
        const auto timeOf = [&](const Profile& profile, ValueId id) {
            return profile.ops.at(0).at(model.graph(0).producer(id));
        };
        const Profile fast = Stopwatch{runtime()}.profile(model);
        QCOMPARE(timeOf(fast, first).kernels, Kernels::Xnnpack);
        QCOMPARE(timeOf(fast, first).operators, 1);
        QCOMPARE(timeOf(fast, sums).kernels, Kernels::Builtin);
        QCOMPARE(timeOf(fast, fused).seconds, 0.0);
        QCOMPARE(timeOf(Stopwatch{runtime(), {Kernels::Builtin}}.profile(model), first).kernels, Kernels::Builtin);
    }

    void modelsWithOtherInputsAreTimedTogether()
    {
        Builder b;
        std::int64_t reports = 0;
        const Stopwatch watch{.runtime = runtime(), .progress = [&](auto...) { ++reports; }};
        QVERIFY(watch.compare(classifier(), Model::of(b.finish({b.conv(b.input(image), {})}))).after > 0);
        QVERIFY(reports > 2);
    }
};

QTEST_GUILESS_MAIN(ProbeTest)
#include "probe_test.moc"
