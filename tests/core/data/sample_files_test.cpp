#include "core/data/dataset.h"
#include "core/graph/constant.h"
#include "tests/support/model_metadata.h"
#include "tests/support/numpy_files.h"

#include <QImage>
#include <QTemporaryDir>
#include <QTest>

#include <fmt/ranges.h>
#include <sndfile.h>

using namespace graft;
using namespace graft::test;

class SampleFilesTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;

    std::filesystem::path path(const QString& name) const { return m_folder->filePath(name).toStdString(); }

    static Model taking(const Shape& shape, DType dtype = DType::Float32, const Quantization& scale = {})
    {
        Builder b;
        return Model::of(b.finish({b.reshape(b.input(shape, dtype, scale), {-1})}));
    }

    void picture(const QString& name, const char* format = nullptr, QSize size = {4, 4}) const
    {
        QImage image(size, QImage::Format_RGB32);
        image.fill(qRgb(255, 51, 0));
        create_directories(path(name).parent_path());
        QVERIFY(image.save(m_folder->filePath(name), format));
    }

    void sound(const QString& name, const std::vector<short>& numbers, int channels) const
    {
        SF_INFO info{.samplerate = 16000, .channels = channels, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
        SNDFILE* file = sf_open(path(name).c_str(), SFM_WRITE, &info);
        sf_write_short(file, numbers.data(), std::ssize(numbers));
        sf_close(file);
    }

    /// The stored numbers of each sample, between bars; or the error.
    QString numbers(const QString& name, const Model& model, const SampleFormat& format = {}) const
    {
        QStringList samples;
        const QString error = errorOf([&] {
            for (const Sample& sample : Dataset(path(name), format).firstSamples(model, entryOf(model), 100))
                samples.append(fmt::format("{:.5g}", fmt::join(Constant::of(sample.at(0))->reals(), " ")).c_str());
        });
        return error.isEmpty() ? samples.join(" | ") : error;
    }

    QString warnings(const QString& name, const Model& model, const SampleFormat& format = {}) const
    {
        const Dataset data(path(name), format);
        data.checkFits(model);
        return textOf(data.warnings(model));
    }

private Q_SLOTS:
    void init() { m_folder = std::make_unique<QTemporaryDir>(); }

    void theRangeOfAFloatInputIsNeverGuessed()
    {
        picture("a.png");
        const Model model = taking({1, 1, 1, 3});
        QVERIFY_THROWS_EXCEPTION(NeedsChoice, Dataset(path("a.png")).settledFormat(model));
        QVERIFY_THROWS_EXCEPTION(NeedsChoice, Dataset(path("a.png"), {.means = {0.5F}}));
        VERIFY_CONTAINS(warnings("a.png", model), "the check took 0 and 1");
        QCOMPARE(numbers("a.png", model, {Range{-1, 1}}), "1 -0.6 -1");
        QCOMPARE(numbers("a.png", model, {Range{0, 1}, {0, 0.1F, 0.5F}, {0.5F}, true}), "0 0.2 1");
        // Integers say it themselves.
        QCOMPARE(numbers("a.png", taking({1, 1, 1, 3}, DType::UInt8), {Range{-1, 1}}), "255 51 0");
        QCOMPARE(numbers("a.png", taking({1, 1, 1, 3}, DType::Int8, scaled(1, -128))), "127 -77 -128");
    }

    void theMetadataGivesTheRange()
    {
        picture("a.png");
        const Model model = withMetadata(taking({1, 1, 1, 3}), {.inputs = {{"image", "", {127.5F}, {127.5F}}}});
        QCOMPARE(numbers("a.png", model), "1 -0.6 -1");
        QCOMPARE(Dataset(path("a.png")).description(model), "a.png, read as RGB from -1 to 1");
        QCOMPARE(warnings("a.png", model, {Range{-1, 1}}), "");
        VERIFY_CONTAINS(warnings("a.png", model, {Range{0, 1}}), "the model's metadata says from -1 to 1");
        QCOMPARE(
            numbers("a.png", withMetadata(taking({1, 1, 1, 3}), {.inputs = {{"image", "", {5, 1, 4}, {10, 5, 2}}}})),
            "25 10 -2");
    }

    void everyFileUnderAFolderIsUsedOrNamed()
    {
        for (const char* name : {"a.webp", "cats/b.TIF", "cats/kittens/c.bmp"})
            picture(name);
        picture("d.jfif", "JPEG");
        picture("cut.jpg", nullptr, {64, 64});
        std::filesystem::resize_file(path("cut.jpg"), file_size(path("cut.jpg")) - 20);
        writeText(path("empty.png"), "");
        writeText(path("notes.txt"), "words");
        writeText(path("labels.npy"), npyOf<std::int64_t>("<i8", "(2,)", {1, 2}));
        create_directory_symlink(path(""), path("cats/up"));
        const Model model = taking({1, 1, 1, 3}, DType::UInt8);
        QCOMPARE(numbers("", model).count('|'), 3);
        const QString said = warnings("", model);
        for (const char* part : {"1 file (cut.jpg): the picture is cut off", "(empty.png): the picture cannot be read",
                                 "(notes.txt): not a kind of file", "(labels.npy): it holds int64"})
            VERIFY_CONTAINS(said, part);
        VERIFY_CONTAINS(numbers("empty.png", model), "empty.png: the picture cannot be read");
    }

    void aDeepPictureKeepsItsDepth()
    {
        QImage image(4, 4, QImage::Format_Grayscale16);
        std::fill_n(reinterpret_cast<std::uint16_t*>(image.bits()), 16, 1000);
        QVERIFY(image.save(m_folder->filePath("deep.png")));
        QCOMPARE(numbers("deep.png", taking({1, 1, 1, 1}), {Range{0, 65535}}), "1000");
    }

    void anInputOfAnySizeGetsAModestOne()
    {
        picture("wide.bmp", nullptr, {2000, 900});
        const Model model = taking({1, -1, -1, 3}, DType::UInt8);
        QCOMPARE(Dataset(path("wide.bmp")).firstSamples(model, entryOf(model), 1).at(0).at(0).shape,
                 (Shape{1, 224, 512, 3}));
    }

    void soundIsCutIntoWindows()
    {
        sound("mono.wav", {16384, -8192, 0, 4096, -32768}, 1);
        QCOMPARE(numbers("mono.wav", taking({1, 3})), "0.5 -0.25 0 | 0.125 -1 0");
        QCOMPARE(numbers("mono.wav", taking({-1}, DType::Int16)), "16384 -8192 0 4096 -32768");
        sound("stereo.wav", {16384, 0, 8192, 8192, 0, -16384}, 2);
        QCOMPARE(numbers("stereo.wav", taking({3, 1})), "0.25 0.25 -0.25");
        QCOMPARE(numbers("stereo.wav", taking({1, 3, 2})), "0.5 0 0.25 0.25 0 -0.5");
        VERIFY_CONTAINS(numbers("mono.wav", taking({1, 49, 10, 1})), "not a waveform");
        VERIFY_CONTAINS(numbers("mono.wav", withMetadata(taking({3}), {.inputs = {{.sampleRate = 8000}}})),
                        "asks for 8000");
    }

    void tablesAsPeopleSaveThem_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::newRow("plain") << QByteArray("1.5,2,-3\n4,5,6\n");
        QTest::newRow("windows") << QByteArray("\xef\xbb\xbf\"1.5\", +2, -3,\r\n\r\n,,\r\n4,5,6");
        QTest::newRow("german") << QByteArray("Sensor log\nx;y;z\n1,5;2;-3\n4;5;6\n");
        QTest::newRow("tabs") << QByteArray("1.5\t2\t-3\r4\t5\t6\r");
        QTest::newRow("numpy") << QByteArray("# x y z\n  1.5e0  2 -3\n  4    5  6\n");
        QTest::newRow("pandas") << QByteArray("0,1,2\n1.5,2,-3\n4,5,6\n");
        QTest::newRow("column") << QByteArray("1.5\n2\n-3\n4\n5\n6\n");
    }

    void tablesAsPeopleSaveThem()
    {
        QFETCH(QByteArray, text);
        writeText(path("data.CSV"), text.toStdString());
        QCOMPARE(numbers("data.CSV", taking({1, 3})), "1.5 2 -3 | 4 5 6");
        QCOMPARE(numbers("data.CSV", taking({1, 2, 3})), "1.5 2 -3 4 5 6");
    }

    void aTableThatDoesNotFitIsRefusedWithItsLine()
    {
        const auto refusal = [&](const char* text) {
            writeText(path("data.csv"), text);
            return numbers("data.csv", taking({1, 2}));
        };
        VERIFY_CONTAINS(refusal("1,2\n3,n/a\n"), "line 2 has 'n/a'");
        VERIFY_CONTAINS(refusal("1,,2\n"), "line 1 has ''");
        VERIFY_CONTAINS(refusal("1,2\n\n3,4,5\n"), "line 3 has 3 numbers");
        VERIFY_CONTAINS(refusal("1,2,7\n3,4,8\n"), "2 rows of 3 numbers");
    }

    void aRawFileHasTheInputsTypeUnlessToldOtherwise()
    {
        writeText(path("a.bin"), Buffer::of(std::vector{1.0F, -2.0F}).text());
        QCOMPARE(numbers("a.bin", taking({1, 1})), "1 | -2");
        QCOMPARE(numbers("a.bin", taking({1, 2}, DType::Int8, scaled(0.5F, 3)), {.rawType = DType::Float32}), "5 -1");
        VERIFY_CONTAINS(numbers("a.bin", taking({1, 3})), "it has 8 bytes");
        writeText(path("b.bin"), std::string("\xff\x33\0", 3));
        const Model pictures = taking({1, 1, 1, 3}, DType::Int8, scaled(1.0F / 255, -128));
        VERIFY_CONTAINS(numbers("b.bin", pictures), "--raw-type");
        QCOMPARE(numbers("b.bin", pictures, {.rawType = DType::UInt8}), "127 -77 -128");
        QCOMPARE(numbers("b.bin", pictures, {.rawType = DType::Int8}), "-1 51 0");
    }

    void channelsAreMovedWhereThatIsNotAmbiguous()
    {
        writeText(path("a.npy"), npyOf<float>("<f4", "(1, 3, 1, 2)", {1, 2, 3, 4, 5, 6}));
        QCOMPARE(numbers("a.npy", taking({1, 1, 2, 3})), "1 3 5 2 4 6");
        QCOMPARE(numbers("a.npy", taking({1, 2, 3, 1})), "1 3 5 2 4 6");
        VERIFY_CONTAINS(warnings("a.npy", taking({1, 1, 2, 3})), "its channels were moved");
        writeText(path("b.npy"), npyOf("<f4", "(1, 2, 3, 2)", std::vector<float>(12, 1)));
        VERIFY_CONTAINS(numbers("b.npy", taking({1, -1, 2, -1})), "could be first or last");
    }

    void dataThatIsAllZeroIsRefused()
    {
        writeText(path("a.npy"), npyOf<float>("<f4", "(3, 1)", {0, -0.0F, 0}));
        VERIFY_CONTAINS(errorOf([&] { Dataset(path("a.npy")).checkFits(taking({1, 1})); }), "zero in every input");
        writeText(path("a.npy"), npyOf<float>("<f4", "(3, 1)", {0, 0, 1}));
        QCOMPARE(warnings("a.npy", taking({1, 1})), "");
    }

    void flagsThatChangeNothingAreKnown()
    {
        const SampleFormat all{Range{0, 1}, {}, {}, true, DType::Int8};
        const auto idle = [&](const char* name, const Model& model) {
            return fmt::format("{}", fmt::join(Dataset(path(name), all).unusedFlags(model), " "));
        };
        picture("a.png");
        writeText(path("a.npy"), npyOf<float>("<f4", "(1, 1, 1, 1)", {1}));
        QCOMPARE(idle("a.png", taking({1, 1, 1, 3})), "--raw-type");
        QCOMPARE(idle("a.png", taking({1, 1, 1, 1})), "--bgr --raw-type");
        QCOMPARE(idle("a.npy", taking({1, 1, 1, 1})), "--value-range --bgr --raw-type");
    }
};

QTEST_GUILESS_MAIN(SampleFilesTest)
#include "sample_files_test.moc"
