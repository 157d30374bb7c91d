#include "core/io/model_file.h"
#include "tests/support/classifier.h"
#include "tests/support/window_driver.h"
#include "views/reports/mix_chart.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QDropEvent>
#include <QListWidget>
#include <QMimeData>
#include <QSpinBox>
#include <QTemporaryDir>

using namespace graft;
using namespace graft::test;

/// Values, time and accuracy, through the real window.
class RunningTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::unique_ptr<WindowDriver> m_user;

    void open(const Model& model)
    {
        saveModel(model, toPath(m_folder.filePath("model.tflite")));
        m_user = std::make_unique<WindowDriver>();
        m_user->window.resize(1400, 900);
        m_user->open(m_folder.filePath("model.tflite"));
    }

    void drop(const QString& name)
    {
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(m_folder.filePath(name))});
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent release({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QCoreApplication::sendEvent(&m_user->window, &enter);
        QCoreApplication::sendEvent(&m_user->window, &release);
        m_user->settle();
        m_user->settle();
    }

    void dropSamples(const Ints& best)
    {
        saveSamples(toPath(m_folder.filePath("data.npy")), best);
        drop("data.npy");
    }

    QString summaryOf(const QString& report) { return m_user->find<QLabel>(report + " summary").text(); }

private Q_SLOTS:
    void initTestCase() { keepUserFilesIn(m_folder.path()); }
    void cleanup() { m_user.reset(); }

    void droppedSamplesShowAnyTensor()
    {
        open(classifier(std::vector<float>(8, 2)));
        dropSamples({3, 6});
        VERIFY_CONTAINS(summaryOf("Values"), "Best: #3: 16, #4: 14");
        m_user->find<QSpinBox>("Sample").stepUp();
        m_user->settle();
        VERIFY_CONTAINS(summaryOf("Values"), "Best: #6: 16");
        m_user->select("ABS");
        VERIFY_CONTAINS(summaryOf("Values"), "for data.npy[1] · float32 1×8 · from 1 to 8");
    }

    void aMaskIsShownOverItsPicture()
    {
        Builder b;
        open(Model::of(b.finish({b.reduce("MEAN", b.input({1, 6, 9, 3}), {3}, true)})));
        QImage picture(9, 6, QImage::Format_RGB32);
        picture.fill(Qt::black);
        picture.setPixelColor(0, 0, Qt::white);
        QVERIFY(picture.save(m_folder.filePath("dot.png")));
        drop("dot.png");
        const auto& images = m_user->find<QListWidget>("Channels");
        QCOMPARE(images.count(), 2);
        QCOMPARE(images.item(0)->text(), "over the input");
        const QImage channel = images.item(1)->icon().pixmap(160).toImage();
        QCOMPARE(channel.pixelColor(2, 2), QColor(Qt::white));
        QCOMPARE(channel.pixelColor(80, 50), QColor(Qt::black));
    }

    void theFirstNaNIsMarked()
    {
        Builder b;
        open(Model::of(b.finish({b.map("SIN", {b.map("SQRT", {b.map("NEG", {b.input({1, 8})})})})})));
        dropSamples({0});
        VERIFY_CONTAINS(summaryOf("Values"), "8 infinite or NaN");
        m_user->find<QPushButton>("First NaN").click();
        m_user->settle();
        QCOMPARE(m_user->selectedTitle(), "SQRT");
        const Canvas& canvas = m_user->canvas();
        QCOMPARE(canvas.overlay().tints->at(canvas.selectedBoxes().at(0))->tag, "first NaN or infinity");
    }

    void oneKeyGoesToWhereTheValuesOfADiffPart()
    {
        Builder b;
        open(Model::of(b.finish({b.map("SIN", {b.map("TANH", {b.map("NEG", {b.input({1, 8})})})})})));
        m_user->select("NEG");
        m_user->trigger("bypass");
        m_user->trigger("showDiff");
        m_user->trigger("whereValuesPart");
        m_user->settle();
        VERIFY_CONTAINS(m_user->find<QLabel>("Divergence").text(), "They begin to part at TANH");
    }

    void timeColoursTheGraphAndMarksWhatXnnpackLeaves()
    {
        Builder b;
        const ValueId first = b.conv(b.input({1, 32, 32, 8}), {});
        const ValueId sums = b.op("CUMSUM", {first, b.tensor(int32Constant("axis", {}, {1}))}, b.shape(first));
        open(Model::of(b.finish({b.conv(sums, {})})));
        m_user->trigger("timeReport");
        VERIFY_CONTAINS(summaryOf("Time"), "XNNPACK leaves 1 op");
        m_user->select("CUMSUM");
        const Canvas& canvas = m_user->canvas();
        VERIFY_CONTAINS(canvas.overlay().tints->at(canvas.selectedBoxes().at(0))->tag, "builtin");
        m_user->find<QComboBox>("Sum times by").setCurrentText("By type");
        m_user->settle();
        VERIFY_CONTAINS(m_user->rowsOf("Op times"), "CONV_2D||XNNPACK|2|");

        m_user->trigger("bypass");
        m_user->trigger("measureLatency");
        VERIFY_CONTAINS(summaryOf("Time"), "× as fast");
        VERIFY_CONTAINS(m_user->rowsOf("Op times"), "CUMSUM|||0|");
    }

    void aGoalPlotsItsMixesAndAClickTakesOne()
    {
        Builder b;
        ValueId x = b.input({1, 8});
        for (const std::int64_t width : {32, 16, 24, 8})
            x = b.map("TANH", {b.op("FULLY_CONNECTED", {x, b.weights({width, b.shape(x)[1]}), noValue}, {1, width})});
        open(Model::of(b.finish({x})));
        dropSamples({0, 1, 2, 3, 4, 5, 6, 7});
        m_user->trigger("quantize");
        m_user->field<QComboBox>("Goal").setCurrentIndex(1);
        m_user->field<QDoubleSpinBox>("Goal amount").setValue(42);
        m_user->confirm();
        m_user->settle();
        QVERIFY(m_user->document().currentStep().report->precision() >= 42);
        auto& chart = m_user->find<MixChart>();
        QVERIFY(chart.isVisible());
        const quantize::TriedMix smallest = chart.mixes().front();
        QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.placeOf(smallest).toPoint());
        m_user->settle();
        QCOMPARE(m_user->document().stepCount(), 2);
        QCOMPARE(sizeOf(m_user->document().model()).weightBytes, smallest.weightBytes);
        QVERIFY(m_user->document().currentStep().report->precision() < 42);
        QVERIFY(chart.isVisible());
    }

    void measuringCanBeCancelled()
    {
        open(classifier());
        m_user->find<QAction>("timeReport").trigger();
        WindowDriver::waitFor([&] {
            const JobLane* lane = m_user->document().jobs().busyLane();
            return lane && lane->progress();
        });
        m_user->find<QAbstractButton>("Cancel work").click();
        m_user->settle();
        VERIFY_CONTAINS(summaryOf("Time"), "ancelled");
        m_user->find<QPushButton>("Measure again").click();
        m_user->settle();
        VERIFY_CONTAINS(summaryOf("Time"), "for one run");
    }

    void eachStepHasItsAccuracyAndItsChangedAnswers()
    {
        open(classifier({1, 0.5, 1, 1, 1, 1, 1, 1}));
        m_user->select("MUL");
        m_user->trigger("bypass");
        dropSamples({0, 2, 1, 3});
        const auto accuracyOf = [&](int step) {
            return m_user->find<HistoryPanel>().topLevelItem(step)->data(0, TwoLineDelegate::SecondCount).toString();
        };
        QCOMPARE(accuracyOf(1), "75.0% agree");
        m_user->trigger("accuracyReport");
        writeFile(toPath(m_folder.filePath("labels.txt")), {Buffer::ofText("0\n2\n1\n3\n")});
        m_user->find<QPushButton>("Choose labels").click();
        m_user->chooseFile(m_folder.filePath("labels.txt"));
        QCOMPARE(accuracyOf(0) + ", " + accuracyOf(1), "top-1 75.0%, top-1 100.0%");
        QCOMPARE(m_user->rowsOf("Changed answers"), "data.npy[2]|1|2|1\n");
        auto& changes = m_user->find<QTreeWidget>("Changed answers");
        Q_EMIT changes.itemActivated(changes.topLevelItem(0), 0);
        m_user->settle();
        VERIFY_CONTAINS(summaryOf("Values"), "for data.npy[2]");
    }
};

QTEST_MAIN(RunningTest)
#include "running_test.moc"
