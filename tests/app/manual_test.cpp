// Holds the manual against the program.

#include "core/io/model_file.h"
#include "resources/sample.h"
#include "tests/support/onnx_models.h"
#include "tests/support/support.h"

#include <QDir>
#include <QImage>
#include <QProcess>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTest>

using namespace graft;
using namespace graft::test;

class ManualTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    static QString pathOfPage(const QString& name) { return GRAFT_SOURCE_DIR "/docs/" + name; }
    static QString page(const QString& name)
    {
        return QString::fromStdString(readText(pathOfPage(name).toStdString()));
    }

    /// Throws unless every command succeeds.
    QString shell(const QString& script) const
    {
        QProcess process;
        process.setWorkingDirectory(m_folder.path());
        process.start("bash", {"-ec", "PATH=$0:$PATH\n" + script, QCoreApplication::applicationDirPath()});
        process.waitForFinished(-1);
        QString output = process.readAllStandardOutput();
        if (process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0)
            fail("{}{}", output.toStdString(), process.readAllStandardError().toStdString());
        return output;
    }

private Q_SLOTS:
    void initTestCase()
    {
        saveModel(sampleModel(), m_folder.filePath("model.tflite").toStdString());
        const OnnxText exported(
            13,
            "input: float32 batch 3 224 224; w ~ 8 3 3 3; b ~ 8; dense ~ 8 10;"
            "y = Gemm(Flatten(GlobalAveragePool(Relu(Conv(input, w, b, strides=[2, 2], pads=[1, 1, 1, 1])))), dense)");
        writeText(m_folder.filePath("model.onnx").toStdString(), exported.bytes().text());
        QDir(m_folder.path()).mkdir("photos");
        for (int number = 0; number < 8; ++number) {
            QImage picture(64, 64, QImage::Format_RGB32);
            for (int pixel = 0; pixel < 64 * 64; ++pixel)
                picture.setPixel(pixel % 64, pixel / 64, qRgb(pixel * (number + 1), pixel / 16, 30 * number));
            QVERIFY(picture.save(m_folder.filePath(QString("photos/%1.png").arg(number))));
        }
    }

    void everyJobRunsAsWritten_data()
    {
        QTest::addColumn<QString>("script");
        const QRegularExpression job("\n## (.*?)\n.*?```sh\n(.*?)```", QRegularExpression::DotMatchesEverythingOption);
        QCOMPARE(page("jobs.md").count("\n## "), 4);
        for (const QRegularExpressionMatch& found : job.globalMatch(page("jobs.md")))
            QTest::newRow(qPrintable(found.captured(1))) << found.captured(2);
    }

    void everyJobRunsAsWritten()
    {
        QFETCH(QString, script);
        QString output;
        QCOMPARE(errorOf([&] { output = shell(script); }), "");
        VERIFY_CONTAINS(output, "Whole model: passed");
    }

    /// `packaging/dev docs` writes them again.
    void theGeneratedTablesAreCurrent()
    {
        for (const auto& [name, topic] : {std::pair("command-line.md", "commands"),
                                          std::pair("command-line.md", "flags"), std::pair("rules.md", "rules")}) {
            const QString opening = QString("<!-- graft-cli manual %1 -->\n\n").arg(topic);
            QString text = page(name);
            QVERIFY(text.contains(opening));
            const qsizetype start = text.indexOf(opening) + opening.size();
            text.replace(start, text.indexOf("\n<!-- end -->", start) - start,
                         shell(QString("graft-cli manual ") + topic));
            if (qEnvironmentVariableIsSet("GRAFT_REWRITE_DOCS"))
                writeText(pathOfPage(name).toStdString(), text.toStdString());
            QVERIFY2(text == page(name), "Run packaging/dev docs");
        }
    }

    void everyLinkLeadsSomewhere()
    {
        const QRegularExpression link(R"(\]\(([^)#:]*)(?:#([^)]+))?\))");
        for (const QString& name : QDir(pathOfPage("")).entryList({"*.md"}) +
                                       QStringList{"../README.md", "../DEVELOPERS.md", "../CHANGELOG.md"}) {
            for (const QRegularExpressionMatch& found : link.globalMatch(page(name))) {
                const QString target =
                    found.captured(1).isEmpty() ? name : QFileInfo(name).path() + "/" + found.captured(1);
                QVERIFY2(QFileInfo::exists(pathOfPage(target)), qPrintable(name + ": " + target));
                if (found.captured(2).isEmpty())
                    continue;
                const QString headings =
                    page(target).toLower().remove(QRegularExpression("[^-#a-z0-9 \n]")).replace(' ', '-');
                QVERIFY2(headings.contains("#-" + found.captured(2) + "\n"),
                         qPrintable(name + ": " + found.captured()));
            }
        }
    }

    void bashCompletesCommandsFlagsAndValues()
    {
        const auto completed = [&](const QString& words) {
            return shell("source <(graft-cli completion bash); COMP_WORDS=(graft-cli " + words + "); COMP_CWORD=" +
                         QString::number(words.count(' ') + 1) + "; _graft_cli || true; echo ${COMPREPLY[*]}")
                .trimmed();
        };
        QCOMPARE(completed("quan"), "quantize");
        QCOMPARE(completed("quantize model.tflite --min"), "--min-db");
        QCOMPARE(completed("check model.tflite --target m"), "micro");
        QCOMPARE(completed("optimize model.tflite --rules fold-p"), "fold-pad");
        QCOMPARE(completed("optimize model.tflite --rules clamp-to-relu,fold-p"), "clamp-to-relu,fold-pad");
        QCOMPARE(completed("info mod"), "");
    }

    void theManualPageHasEveryCommandWithItsFlags()
    {
        const QString manual = shell("graft-cli manual");
        VERIFY_CONTAINS(manual, R"(join MODEL OTHER \-o FILE)");
        VERIFY_CONTAINS(manual, R"(\-\-mode int8|int16)");
    }
};

QTEST_GUILESS_MAIN(ManualTest)
#include "manual_test.moc"
