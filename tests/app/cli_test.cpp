#include "core/io/model_file.h"
#include "resources/sample.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;

class CliTest : public QObject {
    Q_OBJECT

    struct Result {
        int status = -1;
        QString output;
        QString errors;

        QJsonObject json() const { return QJsonDocument::fromJson(output.toUtf8()).object(); }
    };

    QTemporaryDir m_folder;

    std::filesystem::path path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    Result run(const QString& arguments, const QString& program = "graft-cli") const
    {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
            environment.remove(name);
        environment.insert("XDG_CONFIG_HOME", m_folder.path());
        QProcess process;
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(m_folder.path());
        process.start(QCoreApplication::applicationDirPath() + "/" + program, arguments.split(' ', Qt::SkipEmptyParts));
        process.waitForFinished(-1);
        return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1, process.readAllStandardOutput(),
                process.readAllStandardError()};
    }

private Q_SLOTS:
    void initTestCase() { saveModel(sampleModel(), path("sample.tflite")); }

    void infoDescribesTheModel()
    {
        const QJsonObject report = run("info sample.tflite --json").json();
        QCOMPARE(report["operators"].toInteger(), sizeOf(sampleModel()).ops);
        QCOMPARE(report["inputs"][0]["name"].toString(), "image");
        QCOMPARE(report["inputs"][0]["shape"].toArray().size(), 4);
        VERIFY_CONTAINS(run("info sample.tflite").output, "image: float32 1×");
    }

    void rulesAndMatchesAreListed()
    {
        QCOMPARE(run("rules --json").json().value("rules").toArray().size(), std::ssize(allRules()));
        const QJsonObject report = run("matches --rules clamp-to-relu sample.tflite --json").json();
        QCOMPARE(report["matches"].toArray().size(), 2);
        QCOMPARE(report["near_misses"][0]["reason"].toString(), "no activation has the bounds [-2, 2]");
    }

    void optimizeWritesWhatItReports()
    {
        const Result result =
            run("optimize sample.tflite -o out.tflite --rules clamp-to-relu,upsample-to-resize --no-verify --json");
        QCOMPARE(result.status, 0);
        const QJsonObject report = result.json();
        QCOMPARE(report["after"]["operators"].toInteger(), report["before"]["operators"].toInteger() - 4);
        QCOMPARE(report["after"]["operators"].toInteger(), sizeOf(loadModel(path("out.tflite"))).ops);
    }

    void convertChangesNothing()
    {
        QCOMPARE(run("convert sample.tflite -o copy.tflite").status, 0);
        QVERIFY(readText(path("copy.tflite")) == readText(path("sample.tflite")));
    }

    void picturesNeedNoDisplay()
    {
        for (const auto& [name, start] :
             {std::pair("graph.svg", "<?xml"), std::pair("graph.png", "\x89PNG"), std::pair("graph.pdf", "%PDF")}) {
            const Result result = run(QString("render sample.tflite --matches -o ") + name);
            QCOMPARE(result.errors, "");
            QVERIFY(readText(path(name)).starts_with(start));
        }
        QCOMPARE(run("sample.tflite --screenshot window.png", "graft").status, 0);
        QVERIFY(readText(path("window.png")).starts_with("\x89PNG"));
    }

    void badUseIsStatusTwoAndWritesNothing_data()
    {
        QTest::addColumn<QString>("program");
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("message");
        QTest::newRow("no command") << "graft-cli"
                                    << ""
                                    << "subcommand";
        QTest::newRow("no output") << "graft-cli"
                                   << "optimize sample.tflite"
                                   << "--output";
        QTest::newRow("rule") << "graft-cli"
                              << "optimize sample.tflite -o never.tflite --rules magic"
                              << "no rule named 'magic'";
        QTest::newRow("missing") << "graft-cli"
                                 << "convert absent.tflite -o never.tflite"
                                 << "absent.tflite";
        QTest::newRow("folder") << "graft-cli"
                                << "convert sample.tflite -o never/out.tflite"
                                << "never/out.tflite";
        QTest::newRow("format") << "graft-cli"
                                << "render sample.tflite -o never.gif"
                                << ".svg, .png or .pdf";
        QTest::newRow("subgraph") << "graft-cli"
                                  << "render sample.tflite -o never.svg --subgraph 1"
                                  << "has only 1";
        QTest::newRow("screenshot") << "graft"
                                    << "absent.tflite --screenshot never.png"
                                    << "absent.tflite";
        QTest::newRow("no display") << "graft"
                                    << "sample.tflite"
                                    << "no display";
    }

    void badUseIsStatusTwoAndWritesNothing()
    {
        QFETCH(const QString, program);
        QFETCH(const QString, arguments);
        QFETCH(const QString, message);
        const Result result = run(arguments, program);
        QCOMPARE(result.status, 2);
        QCOMPARE(result.output, "");
        VERIFY_CONTAINS(result.errors, message);
        QVERIFY(QDir(m_folder.path()).entryList({"never*"}).isEmpty());
    }

    void namesCannotControlTheTerminal()
    {
        Builder b;
        saveModel(Model::of(b.finish({b.map("NEG", {b.input(image, DType::Float32, {}, "a\x1b[2J\xff\"")})})),
                  path("odd.tflite"));
        VERIFY_CONTAINS(run("info odd.tflite").output, "a�[2J�\"");
        QCOMPARE(run("info odd.tflite --json").json().value("inputs")[0]["name"].toString(), "a\x1b[2J�\"");
    }
};

QTEST_GUILESS_MAIN(CliTest)
#include "cli_test.moc"
