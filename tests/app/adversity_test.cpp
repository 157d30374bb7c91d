// The programs under what a user or a file does to them at a bad moment: interrupted jobs, names that are markup or
// paths, and a locale with a decimal comma.

#include "core/io/file.h"
#include "core/io/model_file.h"
#include "resources/sample.h"
#include "tests/support/frozen_graphs.h"
#include "tests/support/raw_model.h"
#include "tests/support/window_driver.h"

#include <QComboBox>
#include <QLabel>
#include <QProcess>
#include <QScopeGuard>
#include <QSemaphore>
#include <QTemporaryDir>
#include <QXmlStreamReader>

#include <sys/ioctl.h>
#include <unistd.h>

#include <clocale>
#include <csignal>

using namespace graft;
using namespace graft::test;

class AdversityTest : public QObject {
    Q_OBJECT

    static constexpr auto german = "de_DE.UTF-8";

    QTemporaryDir m_folder;
    std::unique_ptr<WindowDriver> m_user;

    QString path(const QString& name) const { return m_folder.filePath(name); }
    std::string contentsOf(const QString& name) const { return readText(toPath(path(name))); }

    QString saved(const Model& model, const QString& name)
    {
        saveModel(model, toPath(path(name)));
        return path(name);
    }

    /// Starts a step that ends only once it is told to stop, and then still comes up with a result.
    void startStubbornStep()
    {
        const auto started = std::make_shared<QSemaphore>();
        m_user->document().applyWork(commands::applyRules({}, {}), [=](const Model& model, const StepContext& context) {
            QSemaphore stopped;
            const std::stop_callback wake(context.stop, [&] { stopped.release(); });
            started->release();
            stopped.acquire();
            return Applied{applyRules(model, {&ruleNamed("clamp-to-relu")})};
        });
        started->acquire();
    }

    void waitForEveryThread()
    {
        m_user->settle();
        m_user->document().jobs().finishAll();
        m_user->settle();
    }

    static bool hasUnreadRequest()
    {
        return std::ranges::any_of(QDir("/proc/self/fd").entryList(QDir::System), [](const QString& name) {
            int unread = 0;
            return name.toInt() > STDERR_FILENO && ioctl(name.toInt(), TIOCOUTQ, &unread) == 0 && unread > 0;
        });
    }

    /// Leaves the second step's check waiting for a worker that does not answer.
    pid_t hangInACheck()
    {
        m_user->trigger("applyNext");
        const pid_t worker = m_user->window.workspace().checks().context().runtime.workerId();
        if (worker <= 0)
            fail("no worker is running");
        kill(worker, SIGSTOP);
        m_user->find<QAction>("applyNext").trigger();
        // Cancel ends the work that the status bar names, and quicker work may come first there.
        const auto namesTheCheck = [](const QLabel* label) { return label->text() == "Checking step 2…"; };
        WindowDriver::waitFor([&] {
            return std::ranges::any_of(m_user->window.findChildren<QLabel*>(), namesTheCheck) &&
                   m_user->document().canApply() &&
                   m_user->canvas().scene()->graph == m_user->document().model().graphs.front() && hasUnreadRequest();
        });
        return worker;
    }

    static bool isGone(pid_t process) { return kill(process, 0) != 0; }

    QString fractionalGraph()
    {
        frozen::Text graph;
        const std::string gain = graph.floats("gain", {2}, {0.5F, 1234.25F});
        graph.op("y", "LeakyRelu", {graph.op("scaled", "Mul", {graph.input(Shape{1000, 2}), gain})},
                 frozen::attr("alpha", "f: 0.125"));
        writeText(toPath(path("fractions.pbtxt")), graph.text());
        return path("fractions.pbtxt");
    }

    /// What a command prints, followed by the files that it writes.
    QString outputOf(const QString& command, const char* locale)
    {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("LC_ALL", locale);
        QProcess process;
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(m_folder.path());
        process.start(QCoreApplication::applicationDirPath() + "/graft-cli", command.split(' '));
        process.waitForFinished(-1);
        if (process.exitCode() != 0)
            fail("{}", process.readAllStandardError().toStdString());
        QString output = process.readAllStandardOutput();
        for (const QString& word : command.split(' ').filter("out."))
            output += QLatin1String(QByteArray::fromStdString(contentsOf(word)));
        return output;
    }

private Q_SLOTS:
    void initTestCase()
    {
        keepUserFilesIn(m_folder.path());
        QVERIFY2(QProcess::execute("localedef", {"--no-archive", "-i", "de_DE", "-f", "UTF-8", path(german)}) == 0,
                 "This needs Debian's package 'locales'.");
        qputenv("LOCPATH", QFile::encodeName(m_folder.path()) + ":/usr/lib/locale");
    }

    void init()
    {
        m_user = std::make_unique<WindowDriver>();
        m_user->window.resize(1400, 900);
        m_user->trigger("openSample");
    }

    void cleanup() { m_user.reset(); }

    void closingTheTabDropsTheStep()
    {
        startStubbornStep();
        m_user->find<QAction>("closeTab").trigger();
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Discard), "“Optimize” is still running");
        m_user->open(fractionalGraph());
        QCOMPARE(m_user->window.tabs().all().size(), 1);
        QCOMPARE(frozen::opNames(*m_user->canvas().scene()->graph), "Mul LeakyRelu");
    }

    void undoingDropsTheStep()
    {
        m_user->trigger("applyNext");
        const auto first = m_user->document().step(1);
        startStubbornStep();
        m_user->trigger("undo");
        waitForEveryThread();
        QCOMPARE(m_user->document().currentIndex(), 0);
        QCOMPARE(m_user->document().stepCount(), 2);
        QVERIFY(m_user->document().step(1) == first);
    }

    void closingStopsTheStep()
    {
        startStubbornStep();
        const std::weak_ptr<const Step> original = m_user->document().step(0);
        QVERIFY(!m_user->window.close());
        m_user->dialog<QMessageBox>().button(QMessageBox::Discard)->click();
        WindowDriver::waitFor([&] { return !m_user->window.isVisible(); });
        m_user.reset();
        QCoreApplication::processEvents();
        QVERIFY(original.expired());
    }

    void theWindowStaysUntilItsExportEnds()
    {
        WindowDriver& user = *m_user;
        user.window.workspace().files().exporter().start(toPath(path("copy.tflite")));
        QVERIFY(!user.window.close());
        user.settle();
        QVERIFY(QFile::exists(path("copy.tflite")));
        QVERIFY(user.window.close());
    }

    void undoingDuringAnExportWritesTheStepThatWasChosen()
    {
        WindowDriver& user = *m_user;
        user.trigger("optimize");
        const ModelSize optimized = user.document().currentStep().size;
        user.window.workspace().files().exporter().start(toPath(path("chosen.tflite")));
        user.trigger("undo");
        QCOMPARE(sizeOf(loadModel(toPath(path("chosen.tflite")))).ops, optimized.ops);
        user.trigger("redo");
        QVERIFY(!user.window.isWindowModified());
    }

    void aHungCheckCanBeCancelledAndTriedAgain()
    {
        const pid_t worker = hangInACheck();
        m_user->find<QAbstractButton>("Cancel work").click();
        m_user->settle();
        VERIFY_CONTAINS(m_user->rowsOf("History"), "not checked: it was cancelled");
        m_user->trigger("redraw");
        QCOMPARE(m_user->rowsOf("History").count("passed"), 2);
        QVERIFY(isGone(worker));
    }

    void aHungCheckDoesNotHoldUpTheNextModel()
    {
        hangInACheck();
        m_user->find<QAction>("closeTab").trigger();
        m_user->answer(QMessageBox::Discard);
        m_user->trigger("openSample");
        m_user->trigger("applyNext");
        QCOMPARE(m_user->rowsOf("History").count("passed"), 1);
    }

    void aHungCheckEndsWithTheWindow()
    {
        const pid_t worker = hangInACheck();
        m_user.reset();
        QVERIFY(isGone(worker));
    }

    void namesAreNeverMarkup()
    {
        const QString markup = "<img src=a></text><image href='a'/>";
        Builder b(markup.toStdString());
        const ValueId input = b.input(image, DType::Float32, {}, markup.toStdString());
        WindowDriver& user = *m_user;
        user.open(saved(Model::of(b.finish({b.map("NEG", {input})})), "markup.tflite"));
        user.select(user.canvas().scene()->boxes.front().title);
        user.trigger("setShape");
        int labels = 0;
        for (const QWidget* widget : user.window.findChildren<QWidget*>()) {
            QVERIFY2(!widget->toolTip().contains("<img"), qPrintable(widget->toolTip()));
            if (const auto* label = qobject_cast<const QLabel*>(widget); label && label->text().contains("<img")) {
                QCOMPARE(label->textFormat(), Qt::PlainText);
                ++labels;
            }
        }
        QVERIFY(labels > 0);
        user.dialog<FormDialog>().reject();

        user.trigger("exportPicture");
        user.chooseFile(path("markup.svg"));
        QXmlStreamReader svg(QByteArray::fromStdString(contentsOf("markup.svg")));
        QString text;
        while (svg.readNext() != QXmlStreamReader::EndDocument) {
            QVERIFY(!svg.hasError() && svg.name() != u"image" && svg.name() != u"img");
            text += svg.text();
        }
        VERIFY_CONTAINS(text, "<img src=a>");
    }

    void aPackedFileIsOfferedBesideTheModel_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("offered");
        QTest::newRow("plain") << "labels.txt"
                               << "labels.txt";
        QTest::newRow("parent") << "../escaped"
                                << "_._escaped";
        QTest::newRow("hidden") << ".profile"
                                << "_profile";
        QTest::newRow("home") << "~"
                              << "_";
        QTest::newRow("list") << "a\" \"<b>"
                              << "a_ __b_";
    }

    void aPackedFileIsOfferedBesideTheModel()
    {
        QFETCH(const QString, name);
        QFETCH(const QString, offered);
        QDir().mkpath(path("inner"));
        writeFile(toPath(path("inner/packed.tflite")),
                  {RawModel().bytes(), Buffer::ofText(zipOf(name.toStdString(), "cat", 0))});
        WindowDriver& user = *m_user;
        user.open(path("inner/packed.tflite"));
        user.trigger("filesReport");
        user.find<QAbstractButton>("Save attachment").click();
        auto& chooser = user.dialog<QFileDialog>();
        QCOMPARE(chooser.selectedFiles(), QStringList{path("inner/" + offered)});
        static_cast<QDialog&>(chooser).accept();
        user.settle();
        QCOMPARE(contentsOf("inner/" + offered), "cat");
    }

    void theCommandLineIgnoresADecimalComma_data()
    {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("number");
        QTest::newRow("text graph") << "optimize fractions.pbtxt -o out.pbtxt"
                                    << "f: 0.125";
        QTest::newRow("picture") << "render sample.tflite --matches -o out.svg"
                                 << "font-size";
        QTest::newRow("recipe") << "quantize fractions.pbtxt -o out.tflite --random-data --value-range=-0.5,1.5 "
                                   "--save-recipe out.json --json"
                                << "-0.5";
    }

    void theCommandLineIgnoresADecimalComma()
    {
        QFETCH(const QString, command);
        QFETCH(const QString, number);
        fractionalGraph();
        saved(sampleModel(), "sample.tflite");
        const QString output = outputOf(command, german);
        VERIFY_CONTAINS(output, number);
        QVERIFY(output == outputOf(command, "C.UTF-8"));
    }

    void theWindowIgnoresADecimalComma()
    {
        const auto restore = qScopeGuard([before = std::string(std::setlocale(LC_ALL, nullptr))] {
            std::setlocale(LC_ALL, before.c_str());
            QLocale::setDefault(QLocale::c());
            qunsetenv("LC_ALL");
        });
        QVERIFY(std::setlocale(LC_ALL, german));
        QCOMPARE(std::to_string(0.5), "0,500000");
        QLocale::setDefault(QLocale::German);
        // For the workers.
        qputenv("LC_ALL", german);
        m_user = std::make_unique<WindowDriver>();
        WindowDriver& user = *m_user;
        user.window.resize(1400, 900);
        user.open(fractionalGraph());

        user.select("LeakyRelu");
        user.trigger("setAttribute");
        user.field<QComboBox>("Attribute").setCurrentText("alpha");
        QCOMPARE(user.field<QComboBox>("Value").currentText(), "0.125");
        user.field<QComboBox>("Value").setCurrentText("0,75");
        user.confirm();
        VERIFY_CONTAINS(user.answer(QMessageBox::Ok), "'0,75' is not a number");
        user.trigger("setAttribute");
        user.field<QComboBox>("Attribute").setCurrentText("alpha");
        user.field<QComboBox>("Value").setCurrentText("0.75");
        user.confirm();
        user.trigger("sampleFormat");
        user.field<QComboBox>("Value range").setCurrentText("-0.5 to 1.5");
        user.confirm();
        QCOMPARE(user.document().choices().data.format.range->min, -0.5F);

        for (const auto& [action, name] :
             {std::pair("saveRecipe", "window.json"), std::pair("exportModel", "window.pbtxt")}) {
            user.trigger(action);
            user.chooseFile(path(name));
        }
        VERIFY_CONTAINS(contentsOf("window.pbtxt").c_str(), "f: 0.75");
        VERIFY_CONTAINS(contentsOf("window.pbtxt").c_str(), "1234.25");
        outputOf("optimize fractions.pbtxt --recipe window.json -o out.pbtxt", "C.UTF-8");
        QCOMPARE(contentsOf("out.pbtxt"), contentsOf("window.pbtxt"));
    }
};

QTEST_MAIN(AdversityTest)
#include "adversity_test.moc"
