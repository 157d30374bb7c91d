#include "tests/fuzz/exercise.h"

#include <QDir>
#include <QTest>

/// Each file in inputs/ once crashed, hung or threw something other than an `Error`.
class FoundInputsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void areHandled_data()
    {
        QTest::addColumn<QString>("path");
        const QFileInfoList files = QDir(QFINDTESTDATA("inputs")).entryInfoList(QDir::Files);
        QVERIFY(!files.isEmpty());
        for (const QFileInfo& file : files)
            QTest::newRow(qPrintable(file.fileName())) << file.filePath();
    }

    void areHandled()
    {
        QFETCH(QString, path);
        QVERIFY_THROWS_NO_EXCEPTION(graft::test::exercise(path.toStdString()));
    }
};

QTEST_GUILESS_MAIN(FoundInputsTest)
#include "found_inputs_test.moc"
