#include "core/data/npy.h"
#include "core/io/file.h"
#include "tests/support/numpy_files.h"
#include "tests/support/support.h"

#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;

class DatasetTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;

    std::filesystem::path path(const QString& name) const { return m_folder->filePath(name).toStdString(); }

    static Model adding(const std::vector<Shape>& shapes)
    {
        Builder b;
        std::vector<ValueId> inputs;
        inputs.reserve(shapes.size());
        for (const Shape& shape : shapes)
            inputs.push_back(b.input(shape, DType::Float32, {}, inputs.empty() ? "left" : "right"));
        return Model::of(b.finish({b.map("ADD", {inputs.front(), inputs.back()})}));
    }

    /// Each sample as its shapes and first numbers.
    QString samples(const QString& name, const Model& model) const
    {
        QStringList lines;
        const QString error = errorOf([&] {
            for (const Sample& sample : Dataset(path(name)).firstSamples(model, entryOf(model), 100)) {
                for (const Tensor& tensor : sample)
                    lines.append(
                        QString("%1: %2").arg(shapeText(tensor.shape).c_str()).arg(tensor.data.load<float>(0)));
            }
        });
        return error.isEmpty() ? lines.join(", ") : error;
    }

private Q_SLOTS:
    void init() { m_folder = std::make_unique<QTemporaryDir>(); }

    void samplesAreStackedOnTheBatchAxis()
    {
        writeText(path("data.npy"), npyOf<float>("<f4", "(4, 2)", {1, 2, 3, 4, 5, 6, 7, 8}));
        QCOMPARE(samples("data.npy", adding({{2, 2}})), "2×2: 1, 2×2: 5");
        QCOMPARE(samples("data.npy", adding({{-1, 2}})), "1×2: 1, 1×2: 3, 1×2: 5, 1×2: 7");
        QCOMPARE(samples("data.npy", adding({{1, 4, 2}})), "1×4×2: 1");
        QCOMPARE(samples("data.npy", adding({{2}})), "2: 1, 2: 3, 2: 5, 2: 7");
    }

    void doublesAndColumnOrderAreConverted()
    {
        writeText(path("data.npy"), npyOf<double>("<f8", "(2, 3)", {1, 4, 2, 5, 3, 6}, true));
        QCOMPARE(samples("data.npy", adding({{1, 3}})), "1×3: 1, 1×3: 4");
    }

    void archivesAreKeyedByInputName()
    {
        writeNpz(path("data.npz"),
                 {{"right", npyOf<float>("<f4", "(2,)", {3, 4})}, {"left", npyOf<float>("<f4", "(2,)", {1, 2})}});
        QCOMPARE(samples("data.npz", adding({{1}, {1}})), "1: 1, 1: 3, 1: 2, 1: 4");
        VERIFY_CONTAINS(samples("data.npz", adding({{1}, {2}})), "2 samples for 'left' and 1 for 'right'");
        writeNpz(path("other.npz"), {{"left", npyOf<float>("<f4", "(1,)", {1})}});
        VERIFY_CONTAINS(samples("other.npz", adding({{1}, {1}})),
                        "other.npz: it has no array named 'right'. It has 'left'");
    }

    void aFolderIsReadInOrder()
    {
        VERIFY_CONTAINS(samples("", adding({{1}})), "has no pictures, and no .npy");
        writeText(path("b.NPY"), npyOf<float>("<f4", "(1,)", {2}));
        writeNpz(path("a.npz"), {{"arr_0", npyOf<float>("<f4", "(1,)", {1})}});
        writeText(path("._a.npy"), "notes of another system");
        writeText(path("README.txt"), "words");
        QCOMPARE(samples("", adding({{1}})), "1: 1, 1: 2");
    }

    void wrongDataIsNamedWithWhatWasExpected()
    {
        const auto refusal = [&](const std::string& contents) {
            writeText(path("bad.npy"), contents);
            return samples("bad.npy", adding({{1, 2}}));
        };
        VERIFY_CONTAINS(refusal(npyOf<float>("<f4", "(1, 3)", {1, 2, 3})),
                        "bad.npy: it holds float32 1×3, and the input 'left' needs samples of float32 1×2");
        VERIFY_CONTAINS(refusal(npyOf<std::int32_t>("<i4", "(1, 2)", {1, 2})), "it holds int32 1×2");
        VERIFY_CONTAINS(refusal(npyOf<float>("<f4", "(2, 2)", {1, 2, 3, NAN})),
                        "in sample 1, the input 'left' gets NaN");
        VERIFY_CONTAINS(refusal(npyOf<float>("<f4", "(0, 2)", {})), "no samples");
        VERIFY_CONTAINS(refusal(npyOf<float>("<f4", "(9, 2)", {1, 2})), "cut off");
        VERIFY_CONTAINS(refusal(npyOf<float>(">f4", "(1, 2)", {1, 2})), "big-endian");
        VERIFY_CONTAINS(refusal(npyOf<float>("|O", "(1, 2)", {1, 2})), "objects");
        VERIFY_CONTAINS(refusal("1, 2\n3, 4\n5, 6\n"), "not a .npy or .npz file");
        VERIFY_CONTAINS(refusal("PK\3\4 and no more"), "cut off or damaged");
    }

    void onlyTheSamplesInUseAreRead()
    {
        // A terabyte, of which the file system stores nothing.
        writeText(path("huge.npy"), npyOf<float>("<f4", "(274877906944,)", {1, 2}));
        std::filesystem::resize_file(path("huge.npy"), (std::uintmax_t{1} << 40) + 1000);
        const Model model = adding({{1}});
        QCOMPARE(Dataset(path("huge.npy")).firstSamples(model, entryOf(model), 2).at(1).at(0).data.load<float>(0), 2);

        // Its checksum is wrong, which shows only at its end.
        writeNpz(path("data.npz"), {{"left", npyOf("<f4", "(100000,)", std::vector<float>(100'000, 3))}});
        std::string archive(readFile(path("data.npz")).text());
        archive[archive.rfind("PK\1\2") + 16] ^= 1;
        writeText(path("data.npz"), archive);
        QCOMPARE(samples("data.npz", model).count("1: 3"), 100);
        VERIFY_CONTAINS(errorOf([&] { Dataset(path("data.npz")).checkFits(model); }), "'left.npy' in it is damaged");
    }

    void aFileThatIsCutShortWhileItIsReadIsNamed()
    {
        writeText(path("data.npy"), npyOf("<f4", "(1000000,)", std::vector<float>(1'000'000, 3)));
        const Model model = adding({{1}});
        const auto cutShort = [&](const std::vector<Sample>&) {
            std::filesystem::resize_file(path("data.npy"), 100);
            return true;
        };
        VERIFY_CONTAINS(errorOf([&] { Dataset(path("data.npy")).forEachBatch(model, entryOf(model), 8, cutShort); }),
                        "data.npy: in sample 8, it changed while it was read");
    }

    void endlessArraysAreRefused()
    {
        writeText(path("empty.npy"), npyOf<float>("<f4", "(1000000000000, 0)", {}));
        VERIFY_CONTAINS(samples("empty.npy", adding({{1, -1}})), "are empty");
        writeText(path("huge.npy"), npyOf<float>("<f4", "(1, 1073741824)", {}));
        std::filesystem::resize_file(path("huge.npy"), std::uintmax_t{5} << 30);
        VERIFY_CONTAINS(samples("huge.npy", adding({{1, -1}})), "over 1 GiB of it would be needed at once");
    }

    void damagedHeadersNeverCrash()
    {
        const std::string file = npyOf<float>("<f4", "(2, 1)", {1, 2}, true);
        int refused = 0;
        for (std::size_t at = 0; at < file.size(); ++at) {
            for (const char byte : {'\0', '9', '\'', '\xff'}) {
                std::string damaged = file;
                damaged[at] = byte;
                refused += errorOf([&] { readNpy(Buffer::ofText(damaged)); }).isEmpty() ? 0 : 1;
            }
            QVERIFY(!errorOf([&] { readNpy(Buffer::ofText(file.substr(0, at))); }).isEmpty());
        }
        QVERIFY(refused > 40);
    }

    void theWholeModelIsCheckedOnTheData()
    {
        // The two differ only above 100, where no random input lies.
        const auto bent = [](float slope) {
            Builder b;
            return Model::of(b.finish({b.map(
                "MUL", {b.map("ADD", {b.input({1, 1}), b.scalar(-100)}, Builder::fused("RELU")), b.scalar(slope)})}));
        };
        writeText(path("data.npy"), npyOf<float>("<f4", "(2, 1)", {1, 101}));
        QCOMPARE(Checker(runtime()).compareModels(bent(1), bent(2)).status, Verdict::Status::Passed);
        QCOMPARE(Checker(runtime(), {}, Dataset(path("data.npy"))).compareModels(bent(1), bent(2)).largestError, 1);
    }
};

QTEST_GUILESS_MAIN(DatasetTest)
#include "dataset_test.moc"
