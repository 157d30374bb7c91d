#include "core/io/model_file.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/support.h"
#include "tests/support/window_driver.h"
#include "views/canvas/edge_drag.h"
#include "views/dialogs/notation_edit.h"

#include <QLabel>
#include <QListWidget>
#include <QTableView>
#include <QTemporaryDir>

using namespace graft;
using namespace graft::test;

class SurgeryWindowTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;
    std::unique_ptr<WindowDriver> m_user;

    QString path(const QString& name) const { return m_folder->filePath(name); }

    QString opNames() const
    {
        const Graph& graph = m_user->document().model().graph(0);
        QStringList names;
        for (const NodeId id : graph.order())
            names.append(graph.node(id).op.c_str());
        return names.join(' ');
    }

    void openWindow()
    {
        m_user.reset();
        m_user = std::make_unique<WindowDriver>();
        m_user->open(path("model.tflite"));
    }

    void type(QWidget& field, const QString& text)
    {
        QTest::keyClicks(&field, text);
        m_user->settle();
    }

    void selectAlso(const QString& title)
    {
        QTest::mouseClick(&m_user->canvas(), Qt::LeftButton, Qt::ShiftModifier, m_user->placeOf(title));
    }

    /// Drags the end of the edge into a box, and does not let go yet.
    void dragEdgeOf(const QString& reader, const QPoint& to)
    {
        Canvas& canvas = m_user->canvas();
        const Scene& scene = *canvas.scene();
        const auto edge =
            std::ranges::find(scene.edges, reader, [&](const SceneEdge& each) { return scene.boxes[each.to].title; });
        QTest::mousePress(&canvas, Qt::LeftButton, {}, canvas.toView(pointOf(edge->curve.back())).toPoint());
        QTest::mouseMove(&canvas, to);
    }

private Q_SLOTS:
    void init()
    {
        m_folder = std::make_unique<QTemporaryDir>();
        keepUserFilesIn(m_folder->path());
        Builder b;
        ValueId x = b.input({1, 4});
        for (const char* op : {"TANH", "NEG", "EXP", "TANH", "NEG"})
            x = b.map(op, {x});
        saveModel(Model::of(b.finish({b.reduce("SUM", b.map("MUL", {x, b.floats({4}, {1, 2, 3, 4})}), {1}, true)})),
                  toPath(path("model.tflite")));
        openWindow();
    }

    void cleanup() { m_user.reset(); }

    void anEdgeIsDraggedToAnotherSource()
    {
        const QPoint target = m_user->placeOf("TANH");
        dragEdgeOf("EXP", target);
        QStringList lit;
        for (const std::size_t box : m_user->find<EdgeDrag>().litBoxes())
            lit.append(m_user->canvas().scene()->boxes[box].title);
        lit.sort();
        QCOMPARE(lit, (QStringList{"TANH", "input"}));
        QTest::mouseRelease(&m_user->canvas(), Qt::LeftButton, {}, target);
        m_user->settle();
        QCOMPARE(opNames(), "TANH EXP TANH NEG MUL SUM");
        m_user->trigger("undo");
        QCOMPARE(opNames(), "TANH NEG EXP TANH NEG MUL SUM");
    }

    void aDragThatCannotWorkChangesNothing()
    {
        const QPoint target = m_user->placeOf("MUL");
        dragEdgeOf("EXP", target);
        QTest::keyClick(&m_user->canvas(), Qt::Key_Escape);
        QTest::mouseRelease(&m_user->canvas(), Qt::LeftButton, {}, target);
        dragEdgeOf("EXP", target);
        QTest::mouseRelease(&m_user->canvas(), Qt::LeftButton, {}, target);
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Ok), "cycle");
        QCOMPARE(m_user->document().stepCount(), 1);
    }

    void anOpIsInsertedFromTheList()
    {
        m_user->select("EXP");
        m_user->trigger("insert");
        type(m_user->field<QLineEdit>("Find an op"), "hard sw");
        QCOMPARE(m_user->field<NotationEdit>("Expression").toPlainText(), "HARD_SWISH(_)");
        QCOMPARE(m_user->field<QLabel>("Result").text(), "float32 1×4");
        QTest::keyClick(&m_user->field<QLineEdit>("Find an op"), Qt::Key_Return);
        m_user->settle();
        QCOMPARE(opNames(), "TANH NEG EXP HARD_SWISH TANH NEG MUL SUM");
    }

    void theBoxCompletesNamesAndMarksErrors()
    {
        m_user->select("EXP");
        m_user->trigger("insert");
        auto& text = m_user->field<NotationEdit>("Expression");
        type(text, "ADD(_, inp");
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Return);
        type(text, ", 7)");
        QCOMPARE(text.toPlainText(), "ADD(_, input, 7)");
        VERIFY_CONTAINS(m_user->field<QLabel>("Result").text(), "takes 2 inputs");
        QCOMPARE(text.extraSelections().front().cursor.selectedText(), "ADD");
        m_user->confirm();
        QCOMPARE(m_user->document().stepCount(), 1);
    }

    void severalOpsAreFoundExportedReplacedAndBypassed()
    {
        m_user->select("TANH");
        selectAlso("NEG");
        m_user->trigger("findSimilar");
        QCOMPARE(m_user->find<QLineEdit>("Query").text(), "NEG(TANH(x))");
        QCOMPARE(m_user->canvas().overlay().found.size(), 4);
        m_user->trigger("exportSelection");
        m_user->chooseFile(path("part.tflite"));
        QCOMPARE(printed(loadModel(toPath(path("part.tflite"))).graph(0)), "%1 = TANH(%0)\n%2 = NEG(%1)\nreturn %2");
        QCOMPARE(m_user->document().stepCount(), 1);
        m_user->trigger("bypass");
        QCOMPARE(opNames(), "EXP TANH NEG MUL SUM");
        m_user->select("EXP");
        selectAlso("TANH");
        m_user->trigger("replace");
        QCOMPARE(m_user->field<NotationEdit>("Expression").toPlainText(), "TANH(EXP(input))");
        type(m_user->field<NotationEdit>("Expression"), "ABS(input)");
        m_user->confirm();
        QCOMPARE(opNames(), "ABS NEG MUL SUM");
    }

    void aTypedRuleIsHighlightedAppliedAndRemembered()
    {
        m_user->trigger("rulesReport");
        type(m_user->find<NotationEdit>("Rule text"), "flip: NEG(TANH(x)) -> TANH(NEG(y))");
        VERIFY_CONTAINS(m_user->find<QLabel>("Rules warnings").text(), "does not say what y is");
        for (int count = 0; count < 3; ++count)
            QTest::keyClick(&m_user->find<NotationEdit>("Rule text"), Qt::Key_Backspace);
        type(m_user->find<NotationEdit>("Rule text"), "x))");
        VERIFY_CONTAINS(m_user->find<QLabel>("Rules summary").text(), "2 matches");
        QVERIFY(m_user->canvas().overlay().tints);
        VERIFY_CONTAINS(m_user->rowsOf("Matches"), "Your rules");
        m_user->find<QAbstractButton>("Save rules").click();
        m_user->chooseFile(path("mine.rules"));
        WindowDriver::waitFor([&] { return m_user->find<QAbstractButton>("Forget rules").isVisible(); });
        QCOMPARE(readText(toPath(path("mine.rules"))), "flip: NEG(TANH(x)) -> TANH(NEG(x))");
        m_user->settle();
        m_user->find<QAbstractButton>("Apply Everywhere rules").click();
        m_user->settle();
        QCOMPARE(opNames(), "NEG TANH EXP NEG TANH MUL SUM");
        openWindow();
        WindowDriver::waitFor([&] { return m_user->document().choices().own.size() == 1; });
    }

    void anEditIsDoneEverywhere()
    {
        m_user->select("TANH");
        m_user->trigger("replace");
        type(m_user->field<NotationEdit>("Expression"), "LOGISTIC(input)");
        m_user->confirm();
        m_user->trigger("doEverywhere");
        QCOMPARE(m_user->find<NotationEdit>("Rule text").toPlainText(),
                 "change-tanh (lossy): TANH(x) -> LOGISTIC(x)\n");
        m_user->find<QAbstractButton>("Apply Everywhere rules").click();
        m_user->settle();
        QCOMPARE(opNames(), "LOGISTIC NEG EXP LOGISTIC NEG MUL SUM");
    }

    void aConstantIsTypedInItsTable()
    {
        m_user->select("MUL");
        m_user->trigger("showValues");
        auto& table = m_user->find<QTableView>("Numbers");
        table.edit(table.model()->index(0, 2));
        auto* cell = table.findChild<QLineEdit*>();
        type(*cell, "-0.5");
        QTest::keyClick(cell, Qt::Key_Return);
        WindowDriver::waitFor([&] { return m_user->document().stepCount() == 2; });
        m_user->settle();
        QCOMPARE(table.model()->index(0, 2).data().toString(), "-0.5");
    }

    void modelsAreJoinedLabelledAndNarrowedToASignature()
    {
        Builder b;
        saveModel(Model::of(b.finish({b.map("ADD", {b.input({1, 1}), b.floats({1, 2}, {1, 2})})})),
                  toPath(path("second.tflite")));
        m_user->trigger("join");
        m_user->chooseFile(path("second.tflite"));
        m_user->confirm();
        QCOMPARE(opNames(), "TANH NEG EXP TANH NEG MUL SUM ADD");
        writeText(toPath(path("labels.txt")), "cat\ndog\n");
        m_user->trigger("metadata");
        m_user->field<QLineEdit>("Labels").setText(path("labels.txt"));
        m_user->confirm();
        m_user->trigger("showDiff");
        QCOMPARE(formatOf(m_user->document().model()).attachments(m_user->document().model()).back().name,
                 "labels.txt");

        saveModel(manySignatures(3), toPath(path("many.tflite")));
        m_user->open(path("many.tflite"));
        m_user->trigger("signatures");
        m_user->field<QListWidget>("Keep").item(0)->setCheckState(Qt::Unchecked);
        m_user->confirm();
        QCOMPARE(m_user->document().model().signatures.front().key, "run_1");
        m_user->trigger("showDiff");
        VERIFY_CONTAINS(m_user->rowsOf("Changes"), "changed the model");
    }
};

QTEST_MAIN(SurgeryWindowTest)
#include "surgery_window_test.moc"
