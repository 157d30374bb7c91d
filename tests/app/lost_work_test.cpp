#include "core/edits/edits.h"
#include "tests/support/numpy_files.h"
#include "tests/support/support.h"
#include "tests/support/window_driver.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QStandardPaths>
#include <QStatusBar>
#include <QTemporaryDir>

#include <csignal>

using namespace graft;
using namespace graft::test;

/// Work that the user asked for finishes, or says that it did not. No step is thrown away unasked.
class LostWorkTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;
    std::unique_ptr<WindowDriver> m_user;

    QString path(const QString& name) const { return m_folder->filePath(name); }
    Document& document() const { return m_user->document(); }
    QString status() const { return m_user->window.statusBar()->currentMessage(); }
    QString opsIn(const QString& name) const { return printed(loadModel(toPath(path(name))).graph(0)); }

    /// A row of ops of one kind, so that a position alone would always find one. The first is another if it is given.
    static Model row(const char* first = "TANH")
    {
        Builder b;
        ValueId x = b.map(first, {b.input({1, 4, 4, 3})});
        for (int count = 0; count < 4; ++count)
            x = b.map("TANH", {x});
        return Model::of(b.finish({b.map("ABS", {x})}));
    }

    void bypassFirstOp() const
    {
        document().apply(commands::bypass(document().model(), {0, document().model().graph(0).order().front()}));
        m_user->settle();
    }

    void bypassOps(int count) const
    {
        while (count-- > 0)
            bypassFirstOp();
    }

    /// Leaves the export waiting in its check until `resume`.
    void startStalledExport(const QString& name) const
    {
        QCOMPARE(kill(m_user->window.workspace().checks().context().runtime.workerId(), SIGSTOP), 0);
        m_user->window.workspace().files().exporter().start(toPath(path(name)));
    }

    void resume() const
    {
        kill(m_user->window.workspace().checks().context().runtime.workerId(), SIGCONT);
        m_user->settle();
    }

    /// The window goes without being closed, and the next one restores what it can.
    void crashAndRestore()
    {
        m_user->settle();
        m_user = std::make_unique<WindowDriver>();
        m_user->window.offerRecovery();
        m_user->answer(QMessageBox::Open);
    }

private Q_SLOTS:
    void init()
    {
        m_folder = std::make_unique<QTemporaryDir>();
        keepUserFilesIn(m_folder->path());
        saveModel(row(), toPath(path("row.tflite")));
        m_user = std::make_unique<WindowDriver>();
        m_user->open(path("row.tflite"));
    }

    void cleanup() { m_user.reset(); }

    void otherWorkDoesNotDropAnExport()
    {
        bypassOps(1);
        startStalledExport("first.tflite");
        m_user->find<QAction>("checkModel").trigger();
        m_user->find<QAction>("checkModel").trigger();
        m_user->window.workspace().files().exporter().start(toPath(path("second.tflite")));
        resume();
        for (const char* name : {"first.tflite", "second.tflite"})
            QCOMPARE(opsIn(name), printed(document().model().graph(0)));
        const QString answers = m_user->answer(QMessageBox::Ok) + m_user->answer(QMessageBox::Ok);
        QCOMPARE(answers.count("Whole model"), 2);
    }

    void quittingWaitsForTheExport()
    {
        bypassOps(1);
        startStalledExport("out.tflite");
        QVERIFY(!m_user->window.close());
        resume();
        WindowDriver::waitFor([&] { return !m_user->window.isVisible(); });
        QCOMPARE(opsIn("out.tflite"), printed(document().model().graph(0)));
    }

    void aCancelledExportSaysSo()
    {
        bypassOps(1);
        startStalledExport("out.tflite");
        QVERIFY(!m_user->window.close());
        m_user->find<QAbstractButton>("Cancel work").click();
        m_user->settle();
        QCOMPARE(status(), "“Exporting out.tflite” was cancelled.");
        QVERIFY(m_user->window.isVisible() && m_user->window.isWindowModified() && !QFile::exists(path("out.tflite")));
    }

    void lookingAtTheHistoryChangesNothing()
    {
        bypassOps(3);
        auto& history = m_user->find<HistoryPanel>();
        const QPoint first = history.visualItemRect(history.topLevelItem(1)).center();
        QTest::mouseClick(history.viewport(), Qt::RightButton, {}, first);
        QCOMPARE(document().currentIndex(), 3);
        QTest::mouseClick(history.viewport(), Qt::LeftButton, {}, first);
        QCOMPARE(document().currentIndex(), 1);
        QTest::mouseDClick(history.viewport(), Qt::LeftButton, {}, first);
        m_user->settle();
        QCOMPARE(document().currentIndex(), 3);
        QVERIFY(m_user->find<QAction>("showDiff").isChecked());
    }

    void anExportNamesAnEarlierStep()
    {
        bypassOps(3);
        m_user->trigger("undo");
        m_user->trigger("exportModel");
        VERIFY_CONTAINS(m_user->dialog<QFileDialog>().windowTitle(), "step 2 of 3");
        m_user->chooseFile(path("out.tflite"));
        VERIFY_CONTAINS(status(), "Exported out.tflite, which is step 2 of 3.");
        QVERIFY(m_user->window.isWindowModified());
    }

    void aNewStepAsksBeforeItReplacesOthers()
    {
        bypassOps(3);
        document().goTo(1);
        bypassFirstOp();
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Cancel), "Replace 2 steps");
        QCOMPARE(document().stepCount(), 4);
        bypassFirstOp();
        m_user->answer(QMessageBox::Discard);
        QCOMPARE(document().stepCount(), 3);
    }

    void quittingAsksAboutStepsThatAreUndone()
    {
        bypassOps(2);
        document().goTo(0);
        QVERIFY(!m_user->window.close());
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Cancel), "2 steps that you have undone");
    }

    void aReloadThatFailsKeepsTheSteps()
    {
        bypassOps(2);
        saveModel(row("NEG"), toPath(path("row.tflite")));
        m_user->answer(QMessageBox::Open);
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Cancel), "discard 1 step");
        const QString result = printed(document().model().graph(0));
        QCOMPARE(document().stepCount(), 3);
        // The file that they were made on is gone, so recovery has its own copy.
        crashAndRestore();
        QCOMPARE(printed(document().model().graph(0)), result);
    }

    void recoveryKeepsStepsThatAreUndone()
    {
        bypassOps(3);
        document().goTo(1);
        crashAndRestore();
        QCOMPARE(document().stepCount(), 4);
        QCOMPARE(document().currentIndex(), 1);
    }

    void recoveryOutlivesAnExportOverTheSource()
    {
        bypassOps(1);
        m_user->window.workspace().files().exporter().start(document().path());
        m_user->settle();
        bypassOps(1);
        const QString result = printed(document().model().graph(0));
        for (int crash = 0; crash < 2; ++crash) {
            crashAndRestore();
            QCOMPARE(printed(document().model().graph(0)), result);
            QCOMPARE(document().path(), toPath(path("row.tflite")));
        }
    }

    void recoveryNoticesAnotherFileAndFollowsAMovedOne()
    {
        bypassOps(1);
        const QString result = printed(document().model().graph(0));
        m_user = std::make_unique<WindowDriver>();
        QVERIFY(QFile::rename(path("row.tflite"), path("moved.tflite")));
        saveModel(edits::renamed(row(), {{"abs", "other"}}).result, toPath(path("row.tflite")));
        crashAndRestore();
        QVERIFY(!document().isOpen());
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Open), "is not the file that the steps were made on");
        m_user->chooseFile(path("moved.tflite"));
        QCOMPARE(printed(document().model().graph(0)), result);
    }

    void aRecoveryFileOfVersionOneIsRestored()
    {
        const std::filesystem::path folder =
            toPath(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)) / "recovery";
        create_directories(folder);
        writeText(
            folder / "old.json",
            fmt::format(R"({{"graft_recipe": 1, "model": "{}", "steps": [{{"step": "cut", "outputs": ["tanh"]}}]}})",
                        path("row.tflite").toStdString()));
        crashAndRestore();
        QCOMPARE(printed(document().model().graph(0)), "%1 = TANH(%0)\nreturn %1");
        QVERIFY(!exists(folder / "old.json"));
    }

    void ownFilesArePrivate()
    {
        bypassOps(1);
        QSettings settings;
        settings.sync();
        const QDir recovery(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery");
        for (const QFileInfo& file :
             {recovery.entryInfoList({"*.json"}).at(0), QFileInfo(recovery.path()), QFileInfo(settings.fileName())})
            QVERIFY2(file.exists() && !file.permission(QFile::ReadGroup) && !file.permission(QFile::ReadOther),
                     qPrintable(file.filePath()));
    }

    void theQuantizeDialogAsksForTheValueRange()
    {
        QImage picture(4, 4, QImage::Format_RGB32);
        picture.fill(Qt::darkCyan);
        QVERIFY(picture.save(path("photo.png")));
        m_user->trigger("quantize");
        QCOMPARE(m_user->field<QComboBox>("Value range").currentText(), "");
        m_user->field<QLineEdit>("Data path").setText(path("photo.png"));
        m_user->field<QCheckBox>("One scale per tensor of weights").setChecked(true);
        m_user->confirm();
        VERIFY_CONTAINS(m_user->field<QLabel>("Problem").text(), "does not say what black and white are");
        QCOMPARE(document().stepCount(), 1);
        m_user->field<QComboBox>("Value range").setCurrentText("0 to 1");
        m_user->confirm();
        QVERIFY(document().currentStep().report->options.isPerTensor);
        QCOMPARE(document().currentStep().command.arguments["data"]["high"].toInt(), 1);
    }

    void aBundleOffersItsModels()
    {
        writeZip(toPath(path("both.task")), {{"a.tflite", std::string(bytesOf(row()).text())},
                                             {"b.tflite", std::string(bytesOf(row("NEG")).text())}});
        m_user->open(path("both.task"));
        m_user->field<QComboBox>("Model").setCurrentText("b.tflite");
        m_user->confirm();
        bypassOps(1);
        crashAndRestore();
        QCOMPARE(printed(document().step(0)->model.graph(0)), printed(row("NEG").graph(0)));
    }
};

QTEST_MAIN(LostWorkTest)
#include "lost_work_test.moc"
