#include "tests/support/frozen_graphs.h"
#include "tests/support/window_driver.h"

#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QTemporaryDir>

using namespace graft;
using namespace graft::test;

class WorkspaceTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    QString frozenLayer() const
    {
        frozen::Text text;
        const std::string layer = text.conv("conv", text.input(Shape{1, 6, 5, 3}), {3, 3, 3, 4});
        text.op("y", "Maximum", {layer, text.floats("zero", {}, {0})});
        writeText(toPath(m_folder.filePath("layer.pbtxt")), text.text());
        return m_folder.filePath("layer.pbtxt");
    }

    static QString titlesIn(const Document& document)
    {
        QStringList titles;
        for (int index = 1; index < document.stepCount(); ++index)
            titles.append(document.step(index)->title.c_str());
        return titles.join(", ");
    }

private Q_SLOTS:
    void initTestCase() { keepUserFilesIn(m_folder.path()); }

    void oneActionOptimizesConvertsAndOptimizesAgain()
    {
        WindowDriver user;
        user.open(frozenLayer());
        user.trigger("optimizeAndConvert");
        QCOMPARE(titlesIn(user.document()), "Optimize, Convert to TFLite, Optimize");
        QCOMPARE(printed(user.document().model().graph(0)).count("CONV_2D+RELU"), 1);
        QVERIFY(!user.find<QAction>("optimizeAndConvert").isVisible());
    }

    void problemsLeadFromRefusedToAccepted()
    {
        Builder b;
        saveModel(Model::of(b.finish({b.op("TILE", {b.input({-1, -1, 2}), b.ints({1, 1, 2})}, {-1, -1, 4})})),
                  toPath(m_folder.filePath("open.tflite")));
        WindowDriver user;
        user.open(m_folder.filePath("open.tflite"));
        user.document().setChoices({.target = "micro"});
        user.trigger("problemsReport");
        QVERIFY(!user.find<QPushButton>("Fix All").isVisible());
        user.find<QPushButton>("Pin the Sizes").click();
        user.field<QLineEdit>("input").setText("1, 5, 2");
        user.confirm();
        VERIFY_CONTAINS(user.rowsOf("Refused ops"), "lower-tile");
        user.find<QPushButton>("Fix All").click();
        user.settle();
        VERIFY_CONTAINS(user.find<QLabel>("Problems summary").text(), "micro accepts every op");

        user.trigger("memoryReport");
        VERIFY_CONTAINS(user.find<QLabel>("Memory summary").text(), "with 128 B of activations");
        VERIFY_CONTAINS(user.rowsOf("Live tensors"), "float32 1×5×4");
    }

    void quantizingAFrozenGraphConvertsItFirst()
    {
        WindowDriver user;
        user.open(frozenLayer());
        user.trigger("quantize");
        user.field<QAbstractButton>("Use random data (for size and speed only)").click();
        user.confirm();
        QCOMPARE(titlesIn(user.document()), "Optimize, Convert to TFLite, Optimize, Quantize to int8 on random data");
    }

    void aStepKeepsAllOfItsWarnings()
    {
        Builder b;
        const ValueId flat = b.reshape(b.input({1, 1, 4}), {1, 4});
        const Model model = Model::of(b.finish({b.map("TANH", {flat}), b.map("ABS", {flat})}));
        saveModel(model, toPath(m_folder.filePath("fork.tflite")));
        WindowDriver user;
        user.open(m_folder.filePath("fork.tflite"));
        user.select("RESHAPE");
        user.trigger("bypass");
        VERIFY_CONTAINS(user.rowsOf("History"), "2 warnings");
        user.trigger("undo");

        auto& history = user.find<HistoryPanel>();
        const QPoint row = history.visualItemRect(history.topLevelItem(1)).center();
        user.chooseFromMenu(*history.viewport(), row, "Show Its Warnings");
        VERIFY_CONTAINS(user.rowsOf("Refused ops"), "The output 'tanh' was float32 1×4");
        VERIFY_CONTAINS(user.rowsOf("Refused ops"), "The output 'abs' was float32 1×4");
    }

    void twoWorkspacesShareNoState()
    {
        WindowDriver first;
        WindowDriver second;
        first.trigger("openSample");
        second.open(frozenLayer());
        first.find<QAction>("optimize").trigger();
        QVERIFY(first.document().jobs().busyLane());
        QVERIFY(!second.document().jobs().busyLane());
        first.settle();
        QCOMPARE(first.document().stepCount(), 2);
        QCOMPARE(second.document().stepCount(), 1);
    }
};

QTEST_MAIN(WorkspaceTest)
#include "workspace_test.moc"
