#include "core/io/model_file.h"
#include "resources/sample.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/numpy_files.h"
#include "tests/support/onnx_models.h"
#include "tests/support/support.h"

#include <QImage>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

#include <sys/stat.h>

using namespace graft;
using namespace graft::test;

class CliTest : public QObject {
    Q_OBJECT

    struct Result {
        int status = -1;
        QString output;
        QString errors;

        QJsonObject json() const { return QJsonDocument::fromJson(output.toUtf8()).object(); }
        QJsonValue error() const { return json().value("error"); }
    };

    QTemporaryDir m_folder;

    std::filesystem::path path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    Result run(const QString& arguments, const QString& program = "graft-cli") const
    {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
            environment.remove(name);
        environment.insert("XDG_CONFIG_HOME", m_folder.path());
        environment.insert("VK_ICD_FILENAMES", m_folder.filePath("no-driver.json"));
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

    void infoHasCostsTheRuntimeAndIndices()
    {
        const QJsonObject report = run("info sample.tflite --json").json();
        QVERIFY(report["costs"]["multiply_adds"].toInteger() > 1'000'000);
        QCOMPARE(report["oldest_runtime"]["op"].toString(), "BROADCAST_TO");
        QVERIFY(report["outputs"][0]["tensor_index"].toInteger() > report["inputs"][0]["tensor_index"].toInteger(-1));
    }

    void theOutlineNamesGroupsForRulesAndPictures()
    {
        saveModel(Model::of(clampedLayers(30, 4)), path("layers.tflite"));
        const QJsonObject report = run("outline layers.tflite --json").json();
        const QJsonValue stack = report["subgraphs"][0]["groups"][0];
        QCOMPARE(stack["copies"].toInt(), 30);
        QCOMPARE(stack["groups"][1]["ops"].toArray(), (QJsonArray{3, 4, 5}));
        VERIFY_CONTAINS(run("outline layers.tflite").output, "(dense, maximum, minimum) × 30");
        const QString command = QString("optimize layers.tflite -o one.tflite --json --rules clamp-to-relu --group #%1")
                                    .arg(stack["groups"][1]["number"].toInt());
        const auto opsAfter = [&](const QString& arguments) {
            return run(arguments).json().value("after")["operators"];
        };
        QCOMPARE(opsAfter(command).toInt(), 89);
        QCOMPARE(opsAfter(command + " --all-copies").toInt(), 60);
        VERIFY_CONTAINS(run("optimize layers.tflite -o one.tflite --group nothing").errors, "has no group 'nothing'");
        QCOMPARE(run("render layers.tflite -o top.svg --depth 1 --json").json()["boxes"].toInt(), 3);
        QCOMPARE(run("render layers.tflite -o top.svg --depth 2 --json").json()["boxes"].toInt(), 33);
    }

    void costsAreSummedAndSaved()
    {
        saveModel(loopOverLayer(5), path("loop.tflite"));
        const QJsonObject report = run("costs loop.tflite --by type -o costs.csv --json").json();
        QCOMPARE(report["total"]["multiply_adds"].toInt(), 96);
        VERIFY_CONTAINS(QString::fromStdString(readText(path("costs.csv"))), "\"FULLY_CONNECTED\",2,96,1.000000,");
        QCOMPARE(run("costs loop.tflite -o loop.tflite").status, 2);
    }

    void errorsAreJsonToo()
    {
        for (const char* arguments :
             {"info absent.tflite", "info", "optimize sample.tflite -o out.tflite --runtime soon",
              "optimize sample.tflite -o out.tflite --skip-rule nothing",
              "optimize sample.tflite -o out.tflite --report sample.tflite"}) {
            const Result result = run(QString(arguments) + " --json");
            QCOMPARE(result.status, 2);
            QCOMPARE(result.error()["status"].toInt(), 2);
            VERIFY_CONTAINS(result.errors, result.error()["message"].toString("no message"));
        }
    }

    void strictWritesNothingUnlessAllIsWell()
    {
        const QString command = "optimize sample.tflite -o strict.tflite --report strict.html --strict ";
        QCOMPARE(run(command + "--no-verify").status, 3);
        QCOMPARE(run(command + "--runtime 1.9").status, 1);
        QVERIFY(!exists(path("strict.tflite")) && !exists(path("strict.html")));
        QCOMPARE(run(command).status, 0);
        QVERIFY(exists(path("strict.html")));
    }

    void everyCommandWithStepsWritesAReport()
    {
        for (const char* command :
             {"quantize --mode float16", "edit --rename image=<i>", "convert --outputs stem/maximum"}) {
            QCOMPARE(run(QString(command) + " sample.tflite -o out.tflite --report out.html").status, 0);
            const QString page = QString::fromStdString(readText(path("out.html")));
            QVERIFY2(page.contains("<h2>1. ") && page.contains("<svg") && !page.contains("<i>"), command);
        }
    }

    void checkSaysWhetherItFits()
    {
        QCOMPARE(run("optimize sample.tflite -o small.cc --target micro --no-verify").status, 0);
        const QJsonObject memory = run("check small.cc --target micro --json").json()["memory"].toObject();
        const qint64 arena = memory["arena_bytes"].toInteger();
        QCOMPARE(run(QString("check small.cc --target micro --ram %1 --flash 1M").arg(arena)).status, 0);
        QCOMPARE(run(QString("check small.cc --target micro --ram %1").arg(arena - 1)).status, 1);
        QCOMPARE(run("check small.cc --target micro --flash 1kB").status, 1);
        for (const char* flags : {"micro --ram lots", "micro --ram -1", "gpu --ram 1M", "micro --run"})
            QCOMPARE(run(QString("check small.cc --target ") + flags).status, 2);
    }

    void withoutADriverTheGpuIsNotAsked()
    {
        const Result result = run("check sample.tflite --target gpu --run --json");
        QCOMPARE(result.status, 3);
        QVERIFY(result.json()["ran"].isNull());
        VERIFY_CONTAINS(result.errors, "no Vulkan driver");
    }

    void namesIgnoreCaseAndSpaces()
    {
        const Result result = run(
            "optimize sample.tflite -o out.tflite --rules Clamp-To-Relu,\tFOLD-pad --target Micro --no-verify --json");
        QCOMPARE(result.json()["steps"][0]["rule"].toString(), "clamp-to-relu");
        QCOMPARE(run("quantize sample.tflite -o out.tflite --mode Float16 --input-type FLOAT --no-verify").status, 0);
    }

    void verdictsAndWarningsHaveCodes()
    {
        const auto report = [&](const QString& arguments) -> QJsonValue {
            return run(arguments + " sample.tflite -o out.tflite --json").json();
        };
        QCOMPARE(report("optimize --rules clamp-to-relu")["check"]["basis"].toString(), "equal");
        QCOMPARE(report("optimize --rules fold-scale")["check"]["basis"].toString(), "within-tolerance");
        QCOMPARE(report("quantize --mode float16")["steps"][0]["check"]["basis"].toString(), "only-ran");
        QCOMPARE(report("optimize --rules remove-dead-ops")["steps"][0]["check"]["gap"].toString(),
                 "nothing-to-compare");
        const QJsonValue skipped = report("optimize --no-verify --bits 4");
        QCOMPARE(skipped["check"]["gap"].toString(), "skipped");
        QCOMPARE(skipped["diagnostics"][0]["code"].toString(), "no-effect");
        QCOMPARE(skipped["diagnostics"][0]["message"], skipped["warnings"][0]);
    }

    void convertChecksItsSteps()
    {
        QVERIFY(!run("convert sample.tflite -o out.tflite --json").json().contains("check"));
        const QJsonObject report = run("convert sample.tflite -o out.tflite --outputs stem/maximum --json").json();
        QCOMPARE(report["check"]["verdict"].toString(), "passed");
    }

    void aFlagWithNoEffectIsNamed()
    {
        const QString errors = run("optimize sample.tflite -o out.tflite --bits 4 --bgr --no-verify").errors;
        VERIFY_CONTAINS(errors, "--bits has no effect");
        VERIFY_CONTAINS(errors, "no effect without --data");
    }

    void aRecipeStoresTheValueRangeThatWasNotGuessed()
    {
        QImage picture(8, 8, QImage::Format_RGB32);
        picture.fill(Qt::darkCyan);
        QVERIFY(picture.save(m_folder.filePath("photo.png")));
        Builder b;
        saveModel(Model::of(b.finish({b.conv(b.input(image), {})})), path("conv.tflite"));
        const QString command = "quantize conv.tflite -o first.tflite --data photo.png --save-recipe range.json";
        QCOMPARE(run(command).status, 2);
        QVERIFY(!exists(path("first.tflite")) && !exists(path("range.json")));
        QCOMPARE(run(command + " --value-range=0,255 --bgr").status, 0);
        QCOMPARE(run("optimize conv.tflite -o second.tflite --recipe range.json --data photo.png").status, 0);
        QVERIFY(readText(path("first.tflite")) == readText(path("second.tflite")));
    }

    void aFailureWritesNothingAndReplacesNoPipe()
    {
        QCOMPARE(mkfifo(path("pipe.tflite").c_str(), S_IRWXU), 0);
        const Result result = run("optimize sample.tflite -o pipe.tflite --save-recipe unwritten.json --no-verify");
        VERIFY_CONTAINS(result.errors, "not a regular file");
        QCOMPARE(run("optimize sample.tflite -o unwritten.tflite --save-recipe pipe.tflite --no-verify").status, 2);
        QVERIFY(is_fifo(path("pipe.tflite")));
        QVERIFY(QDir(m_folder.path()).entryList({"unwritten*", ".graft*"}, QDir::Files | QDir::Hidden).isEmpty());
    }

    void aLostReportIsAnError()
    {
        QProcess shell;
        shell.setWorkingDirectory(m_folder.path());
        shell.start("sh", {"-c", R"("$0" convert sample.tflite -o unreported.tflite 1<sample.tflite)",
                           QCoreApplication::applicationDirPath() + "/graft-cli"});
        shell.waitForFinished(-1);
        QCOMPARE(shell.exitCode(), 2);
        QVERIFY(!exists(path("unreported.tflite")));
    }

    void aBundleNamesItsModels()
    {
        const std::string model = readText(path("sample.tflite"));
        writeZip(path("inner.task"), {{"only.tflite", model}, {"labels.txt", "cat"}});
        writeZip(path("outer.task"), {{"first.tflite", model}, {"inner.task", readText(path("inner.task"))}});
        QCOMPARE(run("info inner.task --json").json()["format"].toString(), "tflite");
        QCOMPARE(run("info outer.task --json").json()["models"].toArray(),
                 (QJsonArray{"first.tflite", "inner.task/only.tflite"}));
        VERIFY_CONTAINS(run("convert outer.task -o out.tflite").errors, "such as outer.task/first.tflite");
        QCOMPARE(run("convert outer.task/inner.task/only.tflite -o out.tflite").status, 0);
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

    void optimizeChecksAndMeasures()
    {
        const QJsonObject report = run("optimize sample.tflite -o out.tflite --latency --json").json();
        QCOMPARE(report["check"]["verdict"].toString(), "passed");
        QCOMPARE(report["steps"][0]["check"]["verdict"].toString(), "passed");
        QVERIFY(report["latency"]["after_seconds"].toDouble() > 0);
        QCOMPARE(run("verify sample.tflite out.tflite").status, 0);
        const QJsonObject unchecked = run("optimize sample.tflite -o out.tflite --no-verify --json").json();
        QCOMPARE(unchecked["check"]["verdict"].toString(), "not checked");
    }

    void profileTimesEveryOpAndDiffComparesValues()
    {
        const QJsonObject report = run("profile sample.tflite --kernels Builtin --by type --json").json();
        QCOMPARE(report["ops"].toArray().size(), sizeOf(sampleModel()).ops);
        QCOMPARE(report["ops"][0]["kernels"].toString(), "builtin");
        QCOMPARE(report["sums"].toArray().size(), std::ssize(opCounts(sampleModel())));
        QCOMPARE(run("quantize sample.tflite -o half.tflite --mode float16").status, 0);
        QVERIFY(run("diff sample.tflite half.tflite --values --json").json()["first_apart"].isObject());
        QVERIFY(run("diff sample.tflite sample.tflite --values --json").json()["first_apart"].isNull());
    }

    void profileRefusesKernelsThatTheRuntimeLacks()
    {
        writeText(path("model.onnx"), OnnxText(13, "x: float32 1 4; y = Relu(x)").bytes().text());
        const Result plain = run("profile model.onnx");
        QCOMPARE(plain.status, 0);
        QVERIFY(!plain.output.contains("XNNPACK"));
        const Result chosen = run("profile model.onnx --kernels xnnpack");
        QCOMPARE(chosen.status, 2);
        VERIFY_CONTAINS(chosen.errors, "ONNX Runtime has one set of kernels");
    }

    void optimizeSaysWhatItsCheckLeavesOpenAndWhyARuleDidNothing()
    {
        const QString command = "optimize sample.tflite -o out.tflite --rules ";
        VERIFY_CONTAINS(run(command + "insert-fake-quant").output, "A lossy step passes if it runs");
        QVERIFY(!run(command + "clamp-to-relu").output.contains("lossy"));
        VERIFY_CONTAINS(run(command + "insert-fake-quant --narrow-range").output, "insert-fake-quant changed nothing");
    }

    void aFailedCheckStopsOptimize()
    {
        // The file declares a shape that the runtime does not arrive at, so folding SHAPE changes the result.
        Builder b;
        const ValueId misdeclared = b.op("NEG", {b.input({2, 3})}, {3, 2});
        const ValueId sizes =
            b.node("SHAPE", {misdeclared}, {{.type = {DType::Int32, {2}}}}, {{"out_type", Enumerator{2}}}).front();
        saveModel(Model::of(b.finish({b.map("NEG", {sizes})})), path("lying.tflite"));
        const Result result = run("optimize lying.tflite -o refused.tflite");
        QCOMPARE(result.status, 1);
        VERIFY_CONTAINS(result.errors, "Step 1 (fold-shapes) failed its check");
        QVERIFY(!std::filesystem::exists(path("refused.tflite")));
    }

    void verifyHasThreeVerdicts()
    {
        for (const char* op : {"TANH", "LOGISTIC", "STABLEHLO_CBRT"}) {
            Builder b;
            saveModel(Model::of(b.finish({b.map(op, {b.input(image)})})), path(op + QString(".tflite")));
        }
        QCOMPARE(run("verify TANH.tflite TANH.tflite").status, 0);
        QCOMPARE(run("verify TANH.tflite LOGISTIC.tflite").status, 1);
        QCOMPARE(run("verify TANH.tflite sample.tflite").status, 1);
        QCOMPARE(run("verify TANH.tflite STABLEHLO_CBRT.tflite").status, 1);
        QCOMPARE(run("verify STABLEHLO_CBRT.tflite TANH.tflite").status, 3);
        const Result unrunnable = run("optimize STABLEHLO_CBRT.tflite -o out.tflite");
        QCOMPARE(unrunnable.status, 0);
        VERIFY_CONTAINS(unrunnable.output, "Whole model: not checked");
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
        QTest::newRow("data") << "graft-cli"
                              << "optimize sample.tflite -o never.tflite --data absent.npy"
                              << "absent.npy";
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

#include <sys/stat.h>
