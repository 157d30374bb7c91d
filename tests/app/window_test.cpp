#include "core/graph/lists.h"
#include "core/io/model_file.h"
#include "resources/sample.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/numpy_files.h"
#include "tests/support/support.h"
#include "tests/support/window_driver.h"
#include "tests/support/wrong_rules.h"
#include "views/style.h"

#include <QActionGroup>
#include <QComboBox>
#include <QDockWidget>
#include <QMenu>
#include <QMimeData>
#include <QSettings>
#include <QTemporaryDir>

#include <csignal>

#include <ranges>

using namespace graft;
using namespace graft::test;

class WindowTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::unique_ptr<WindowDriver> m_user;

    QString saved(const Model& model, const QString& name)
    {
        saveModel(model, toPath(m_folder.filePath(name)));
        return m_folder.filePath(name);
    }

    std::int64_t ops() { return sizeOf(m_user->document().model()).ops; }

    static int countMarks(const Canvas& canvas, ChangeKind kind)
    {
        return static_cast<int>(std::ranges::count(canvas.overlay().marks, kind,
                                                   [](const auto& entry) { return entry.second.front().change; }));
    }

private Q_SLOTS:
    void initTestCase() { keepUserFilesIn(m_folder.path()); }

    void init()
    {
        QSettings().clear();
        m_user = std::make_unique<WindowDriver>();
        m_user->window.resize(1400, 900);
        m_user->trigger("openSample");
    }

    void cleanup() { m_user.reset(); }

    void theMainJob()
    {
        WindowDriver& user = *m_user;
        const std::int64_t original = ops();
        QVERIFY(user.canvas().visibleArea().contains(user.canvas().scene()->boxes.front().rect));
        for (const FoundMatch& found : user.document().survey()->findings.matches)
            QVERIFY(!found.isDefault() || found.opening ||
                    user.canvas().overlay().marks.contains(user.canvas().scene()->boxOf(found.site.root)));

        auto& matches = user.find<QTreeView>("Matches");
        const QModelIndex rule = matches.model()->index(1, 0);
        QCOMPARE(rule.data().toString(), "Min and max become a ReLU");
        user.click(matches, rule);
        user.click(matches, matches.model()->index(0, 0, rule));
        QCOMPARE(user.selectedTitle(), "MAXIMUM");
        QCOMPARE(user.find<Canvas>("Preview").scene()->boxes.at(0).title, "RELU6");
        QCOMPARE(ops(), original);

        user.trigger("applyMatch");
        QCOMPARE(ops(), original - 1);
        VERIFY_CONTAINS(user.rowsOf("History"), "1. clamp-to-relu|−1 op, −8 B|stem/maximum|passed, identical");
        QVERIFY(user.window.isWindowModified());

        user.trigger("showDiff");
        user.trigger("sideBySide");
        QCOMPARE(countMarks(user.find<Canvas>("Before"), ChangeKind::Removed), 2);
        QCOMPARE(countMarks(user.find<Canvas>("After"), ChangeKind::Added), 1);
        VERIFY_CONTAINS(user.rowsOf("Changes"), "MINIMUM, MAXIMUM → RELU6||clamp-to-relu");
        user.trigger("showDiff");

        user.trigger("undo");
        QCOMPARE(printed(*user.canvas().scene()->graph), printed(sampleModel().graph(0)));
        user.trigger("redo");
        const QString result = printed(user.document().model().graph(0));
        QCOMPARE(ops(), original - 1);

        user.trigger("exportModel");
        user.chooseFile(m_folder.filePath("result"));
        QVERIFY(!user.window.isWindowModified());
        user.trigger("open");
        user.chooseFile(m_folder.filePath("result.tflite"));
        QCOMPARE(user.document().name(), "result.tflite");
        QCOMPARE(user.document().stepCount(), 1);
        QCOMPARE(printed(*user.canvas().scene()->graph), result);
    }

    void theHistoryJumpsAndComparesAnyTwoSteps()
    {
        WindowDriver& user = *m_user;
        user.trigger("nextMatch");
        user.trigger("applyRule");
        user.trigger("optimize");
        QVERIFY(!user.find<QAction>("optimize").isEnabled());
        auto& history = user.find<QTreeWidget>("History");
        user.click(history, history.model()->index(1, 0));
        QCOMPARE(ops(), sizeOf(sampleModel()).ops - 2);

        user.trigger("showDiff");
        const auto changes = user.rowsOf("Changes").count('\n');
        QTest::keyClick(&user.find<QComboBox>("After step"), Qt::Key_Down);
        user.settle();
        QVERIFY(user.rowsOf("Changes").count('\n') > changes);
        auto& list = user.find<QTreeView>("Changes");
        user.trigger("sideBySide");
        user.trigger("previousChange");
        QCOMPARE(list.currentIndex().row(), list.model()->rowCount() - 1);

        auto& before = user.find<Canvas>("Before");
        const double top = before.camera().center.y();
        user.trigger("zoomOut");
        QTest::keyClick(&user.find<Canvas>("After"), Qt::Key_PageUp);
        user.settle();
        QCOMPARE(before.camera().zoom, user.find<Canvas>("After").camera().zoom);
        QVERIFY(before.camera().center.y() < top);
    }

    void whatDidNotChangeStaysPut()
    {
        WindowDriver& user = *m_user;
        user.open(saved(Model::of(transformer(400)), "deep.tflite"));
        Canvas& canvas = user.canvas();
        const SceneBox watched = canvas.scene()->boxes.at(canvas.scene()->boxes.size() - 2);
        canvas.moveCamera({watched.rect.center(), 1}, Canvas::Motion::Jump);
        const QPointF position = canvas.toView(watched.rect.center());
        for (const char* action : {"optimize", "undo"}) {
            user.trigger(action);
            QCOMPARE(canvas.toView(canvas.scene()->boxes.at(canvas.scene()->counterpart(watched)).rect.center()),
                     position);
        }
        QCOMPARE(user.document().stepCount(), 2);
    }

    void zoomKeepsThePointUnderTheCursor()
    {
        Canvas& canvas = m_user->canvas();
        const QPointF point = canvas.scene()->boxes.at(1).rect.topLeft();
        const QPointF cursor = canvas.toView(point);
        QWheelEvent wheel(cursor, cursor, {}, {0, 240}, {}, Qt::ControlModifier, Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(&canvas, &wheel);
        m_user->settle();
        QVERIFY(canvas.camera().zoom > 1.5);
        QVERIFY((canvas.toView(point) - cursor).manhattanLength() < 0.01);
        m_user->trigger("fit");
        QVERIFY(canvas.visibleArea().contains(canvas.scene()->bounds));
    }

    void keysLinksAndSearchMoveTheSelection()
    {
        WindowDriver& user = *m_user;
        Canvas& canvas = user.canvas();
        QTest::mouseClick(&canvas, Qt::LeftButton, {},
                          canvas.toView(canvas.scene()->boxes.front().rect.center()).toPoint());
        QCOMPARE(user.selectedTitle(), "image");
        QTest::keyClick(&canvas, Qt::Key_Down);
        QVERIFY(contains(canvas.scene()->graph->readers(canvas.scene()->graph->inputs().front()),
                         canvas.overlay().selected.node));
        QTest::keyClick(&canvas, Qt::Key_Up);
        QCOMPARE(user.selectedTitle(), "image");

        user.trigger("find");
        auto& query = user.find<QLineEdit>("Query");
        QTest::keyClicks(&query, "depthwise");
        QTest::keyClick(&query, Qt::Key_Return);
        user.settle();
        QCOMPARE(user.selectedTitle(), "DEPTHWISE_CONV_2D");
        VERIFY_CONTAINS(user.rowsOf("Inspector"), "\nVALID\n");
        auto& inspector = user.find<QTreeWidget>("Inspector");
        user.click(inspector, inspector.model()->index(inspector.topLevelItemCount() - 1, 0));
        VERIFY_CONTAINS(user.rowsOf("Inspector"), "Written by");
    }

    void signaturesAndSubgraphsCanBeChosen()
    {
        Model model = sampleModel();
        model.graphs.push_back(std::make_shared<const Graph>(fanOut(3)));
        model.signatures.push_back({"second", 1});
        m_user->open(saved(model, "two.tflite"));
        auto& graphs = m_user->find<QComboBox>("Subgraphs");
        QTest::keyClick(&graphs, Qt::Key_Up);
        m_user->settle();
        QCOMPARE(graphs.currentText(), "Signature: second");
        QCOMPARE(printed(*m_user->canvas().scene()->graph), printed(model.graph(1)));
        m_user->trigger("nextMatch");
        QCOMPARE(graphs.currentText(), "Subgraph 0: main");
    }

    void aBadFileKeepsTheOpenModel()
    {
        writeText(toPath(m_folder.filePath("<b>bad.tflite")), "");
        m_user->trigger("applyNext");
        m_user->open(m_folder.filePath("<b>bad.tflite"));
        QCOMPARE(m_user->dialog<QMessageBox>().textFormat(), Qt::PlainText);
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Ok), "<b>bad.tflite: the file is empty");
        QCOMPARE(m_user->document().name(), "Sample");
        QCOMPARE(m_user->document().currentIndex(), 1);
    }

    void closingWithUnexportedStepsAsks()
    {
        WindowDriver& user = *m_user;
        user.trigger("applyNext");
        user.trigger("quit");
        user.answer(QMessageBox::Cancel);
        QVERIFY(user.window.isVisible());
        user.trigger("quit");
        user.answer(QMessageBox::Save);
        user.chooseFile(m_folder.filePath("kept.tflite"));
        QTRY_VERIFY(!user.window.isVisible());
        QCOMPARE(sizeOf(loadModel(toPath(m_folder.filePath("kept.tflite")))).ops, ops());
    }

    void aDroppedFileOpensAndIsRemembered()
    {
        WindowDriver& user = *m_user;
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(saved(Model::of(fanOut(2)), "dropped.tflite"))});
        QDragEnterEvent enter({}, Qt::CopyAction, &data, {}, {});
        QDropEvent drop({}, Qt::CopyAction, &data, {}, {});
        QCoreApplication::sendEvent(&user.window, &enter);
        QCoreApplication::sendEvent(&user.window, &drop);
        user.settle();
        QCOMPARE(user.document().name(), "dropped.tflite");

        user.trigger("openSample");
        auto& recent = user.find<QMenu>("recent");
        Q_EMIT recent.aboutToShow();
        recent.actions().front()->trigger();
        user.settle();
        QCOMPARE(user.document().name(), "dropped.tflite");
    }

    void thePictureIsExported()
    {
        m_user->trigger("exportPicture");
        m_user->chooseFile(m_folder.filePath("picture.svg"));
        QVERIFY(readText(toPath(m_folder.filePath("picture.svg"))).find(">clamp-to-relu</text>") != std::string::npos);
    }

    void aWrongStepFailsAndExportAsks()
    {
        WindowDriver& user = *m_user;
        const Rule wrong = swapping(Kind::Relu6, Kind::Relu);
        user.document().applyWork(commands::applyRules({}, {}), [&](const Model& model, const StepContext&) {
            return Applied{applyRules(model, {&wrong})};
        });
        user.settle();
        VERIFY_CONTAINS(user.rowsOf("History"), "failed: after swap, 'block/relu6' differs");
        for (const auto answer : {QMessageBox::Cancel, QMessageBox::Save}) {
            user.trigger("exportModel");
            user.chooseFile(m_folder.filePath("wrong.tflite"));
            VERIFY_CONTAINS(user.answer(answer), "in step 1, after swap");
            QCOMPARE(QFile::exists(m_folder.filePath("wrong.tflite")), answer == QMessageBox::Save);
        }
        m_user.reset();
    }

    void theWindowOutlivesItsWorker()
    {
        WindowDriver& user = *m_user;
        user.trigger("applyNext");
        const pid_t worker = user.window.workspace().checks().context().runtime.workerId();
        QVERIFY(worker > 0);
        kill(worker, SIGSTOP);
        user.find<QAction>("applyNext").trigger();
        WindowDriver::waitFor([&] { return user.rowsOf("History").contains("checking…"); });
        QTest::qWait(300);
        kill(worker, SIGKILL);
        user.settle();
        VERIFY_CONTAINS(user.rowsOf("History"), "not checked: the worker crashed");
        user.trigger("redraw");
        QCOMPARE(user.rowsOf("History").count("passed"), 2);
    }

    void withoutTheLibraryStepsAreNotChecked()
    {
        qputenv("GRAFT_LITERT", m_folder.filePath("absent.so").toLocal8Bit());
        const auto restore = qScopeGuard([] { qunsetenv("GRAFT_LITERT"); });
        m_user->trigger("openSample");
        m_user->trigger("optimize");
        VERIFY_CONTAINS(m_user->rowsOf("History"), "not checked: after clamp-to-relu, the LiteRT library is missing");
        m_user->trigger("checkModel");
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Ok), "Whole model: not checked");
    }

    void theWholeModelIsCheckedAndTimedOnRequest()
    {
        WindowDriver& user = *m_user;
        writeText(toPath(m_folder.filePath("photo.npy")), npyOf("<f4", "(64, 64, 3)", std::vector(64 * 64 * 3, 0.5F)));
        user.trigger("optimize");
        user.trigger("dataFile");
        user.chooseFile(m_folder.filePath("photo.npy"));
        user.trigger("checkModel");
        const QString verdict = user.answer(QMessageBox::Ok);
        VERIFY_CONTAINS(verdict, "Whole model: passed");
        VERIFY_CONTAINS(verdict, "on photo.npy");
        user.trigger("measureLatency");
        VERIFY_CONTAINS(user.find<QLabel>("Time summary").text(), "× as fast");
    }

    void cancelledWorkChangesNothing()
    {
        m_user->find<QAction>("optimize").trigger();
        QVERIFY(m_user->document().jobs().busyLane());
        m_user->find<QAbstractButton>("Cancel work").click();
        m_user->settle();
        QCOMPARE(m_user->document().stepCount(), 1);
    }

    void noThemeTurnsLigaturesOn()
    {
        for (QAction* theme : m_user->find<QActionGroup>("themes").actions() | std::views::reverse) {
            theme->trigger();
            for (const QLabel* label : m_user->window.findChildren<QLabel*>()) {
                QCOMPARE(label->font().family(), "Inter");
                QCOMPARE(label->font().styleStrategy(), QFont::PreferNoShaping);
            }
        }
    }

    void theThemeAndTheLayoutAreRemembered()
    {
        m_user->find<QActionGroup>("themes").actions().back()->trigger();
        m_user->find<QDockWidget>("History panel").hide();
        m_user->window.close();
        applyTheme(ThemeChoice::Light);
        m_user = std::make_unique<WindowDriver>();
        QVERIFY(currentTheme().isDark);
        QVERIFY(!m_user->find<QDockWidget>("History panel").isVisible());
        QVERIFY(m_user->find<QDockWidget>("Matches panel").isVisible());
    }
};

QTEST_MAIN(WindowTest)
#include "window_test.moc"
