#include "core/io/mapped_file.h"
#include "core/io/model_file.h"
#include "resources/sample.h"
#include "tests/support/support.h"

#include <QTemporaryDir>
#include <QTest>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

using namespace graft;
using namespace graft::test;

class ModelFileTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    std::filesystem::path path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    /// How a copy of this process ends, as `waitpid` tells it. It exits with 0 if the work says yes.
    static int statusOfChild(const std::function<bool()>& work)
    {
        const pid_t child = fork();
        if (child == 0)
            _exit(work() ? 0 : 1);
        int status = -1;
        waitpid(child, &status, 0);
        return status;
    }

private Q_SLOTS:
    void refusalsNameTheFileAndTheCause_data()
    {
        QTest::addColumn<QByteArray>("contents");
        QTest::addColumn<QString>("cause");
        QTest::newRow("empty") << QByteArray() << "is empty";
        QTest::newRow("tiny") << QByteArray("\x1c") << "cut off";
        QTest::newRow("half") << QByteArray::fromStdString(std::string(bytesOf(sampleModel()).text())).left(3000)
                              << "cut off";
        QTest::newRow("LFS") << QByteArray("version https://git-lfs.github.com/spec/v1\r\n") << "git lfs pull";
        QTest::newRow("LFS with a mark") << QByteArray("\xef\xbb\xbfversion https://git-lfs.github.com/spec/v1\n")
                                         << "LFS";
        QTest::newRow("page") << QByteArray("\n\n<!DOCTYPE html>") << "web page";
        QTest::newRow("archive") << QByteArray("PK\3\4 and so on") << "ZIP";
        QTest::newRow("other") << QByteArray("something else entirely") << "not a .tflite model";
    }

    void refusalsNameTheFileAndTheCause()
    {
        QFETCH(const QByteArray, contents);
        QFETCH(const QString, cause);
        writeText(path("bad.tflite"), contents.toStdString());
        const QString message = errorOf([&] { loadModel(path("bad.tflite")); });
        VERIFY_CONTAINS(message, "bad.tflite");
        VERIFY_CONTAINS(message, cause);
    }

    void whatIsNotAFileIsNamed()
    {
        VERIFY_CONTAINS(errorOf([&] { loadModel(path("missing.tflite")); }), "missing.tflite: No such file");
        VERIFY_CONTAINS(errorOf([&] { loadModel(path(".")); }), "folder");
        VERIFY_CONTAINS(errorOf([&] { saveModel(sampleModel(), path("out.h5")); }), "must end in .tflite");
    }

    void aMappedModelCanReplaceItsOwnFile()
    {
        Builder b;
        const Shape large{17 << 20};
        saveModel(Model::of(b.finish({b.map("ADD", {b.input(large), b.filled(large, 3)})})), path("modèle.TFLITE"));
        const Model mapped = loadModel(path("modèle.TFLITE"));
        saveModel(mapped, path("modèle.TFLITE"));
        QVERIFY(bytesOf(loadModel(path("modèle.TFLITE"))) == bytesOf(mapped));
    }

    void aMappedFileThatIsCutShortIsNotExported()
    {
        Builder b;
        const Shape large{17 << 20};
        saveModel(Model::of(b.finish({b.map("ADD", {b.input(large), b.filled(large, 3)})})), path("cut.tflite"));
        const Model mapped = loadModel(path("cut.tflite"));
        const Graph& graph = mapped.graph(0);
        const Buffer weights = *graph.value(graph.node(graph.order().front()).inputs.back()).data;
        QVERIFY(!isSourceChanged(mapped));
        QCOMPARE(weights.load<float>(weights.size() / 2), 3);

        // Loading has left the signal to whoever had it, so it takes this call to read on.
        const auto handler = [] {
            struct sigaction action {};
            sigaction(SIGBUS, nullptr, &action);
            return action.sa_sigaction;
        };
        const auto before = handler();
        surviveTruncatedFiles();
        QVERIFY(handler() != before);
        std::filesystem::resize_file(path("cut.tflite"), 100);
        QCOMPARE(weights.load<float>(weights.size() / 2), 0);
        writeText(path("kept.tflite"), "earlier");
        VERIFY_CONTAINS(errorOf([&] { saveModel(mapped, path("kept.tflite")); }), "has changed since it was opened");
        QCOMPARE(readText(path("kept.tflite")), "earlier");
    }

    void aFailedExportLeavesTheOldFile()
    {
        writeText(path("old.tflite"), "earlier");
        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, saveModel(sampleModel(), path("old.tflite"), stop.get_token()));

        // A limit on the size of files stands in for a full disk.
        rlimit limit{};
        getrlimit(RLIMIT_FSIZE, &limit);
        const rlimit small{100, limit.rlim_max};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &small);
        Builder b;
        const QString largeModel = errorOf([&] { saveModel(sampleModel(), path("old.tflite")); });
        const QString smallModel =
            errorOf([&] { saveModel(Model::of(b.finish({b.map("NEG", {b.input(image)})})), path("old.tflite")); });
        setrlimit(RLIMIT_FSIZE, &limit);

        VERIFY_CONTAINS(largeModel, "old.tflite");
        VERIFY_CONTAINS(smallModel, "old.tflite");
        QCOMPARE(readText(path("old.tflite")), "earlier");
        QCOMPARE(QDir(m_folder.path()).entryList({"old*"}).size(), 1);
    }

    void aReadOnlyFolderIsNamedAndItsFileStays()
    {
        using enum std::filesystem::perms;
        const QTemporaryDir folder;
        const std::filesystem::path old = folder.filePath("old.tflite").toStdString();
        writeText(old, "earlier");
        permissions(old, all);
        permissions(old.parent_path(), all & ~(owner_write | group_write | others_write));
        const int status = statusOfChild([&] {
            // Root may write anywhere.
            constexpr uid_t nobody = 65534;
            return (geteuid() != 0 || setuid(nobody) == 0) &&
                   std::ranges::all_of(std::array{old, old.parent_path() / "new.tflite"}, [](const auto& file) {
                       return errorOf([&] { saveModel(sampleModel(), file); }) ==
                              QString("Cannot write %1: Permission denied.").arg(file.c_str());
                   });
        });
        permissions(old.parent_path(), owner_all);
        QCOMPARE(status, 0);
        QCOMPARE(readText(old), "earlier");
    }

    void beingKilledDuringExportLeavesTheOldFileAlone()
    {
        const QTemporaryDir folder;
        const std::filesystem::path old = folder.filePath("old.tflite").toStdString();
        writeText(old, "earlier");
        const int status = statusOfChild([&] {
            // The signal comes once a part of the file is written.
            const rlimit small{1000, 1000};
            setrlimit(RLIMIT_FSIZE, &small);
            std::signal(SIGXFSZ, [](int) { raise(SIGKILL); });
            return errorOf([&] { saveModel(sampleModel(), old); }).isEmpty();
        });
        QVERIFY(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        QCOMPARE(readText(old), "earlier");
        QCOMPARE(QDir(folder.path()).entryList(QDir::Files | QDir::Hidden), QStringList{"old.tflite"});
    }
};

QTEST_GUILESS_MAIN(ModelFileTest)
#include "model_file_test.moc"
