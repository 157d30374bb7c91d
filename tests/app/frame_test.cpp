#include "core/io/model_file.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/support.h"
#include "tests/support/window_driver.h"

#include <QDockWidget>
#include <QMenu>
#include <QPushButton>
#include <QTabBar>
#include <QTemporaryDir>
#include <QTextBrowser>
#include <QToolButton>

using namespace graft;
using namespace graft::test;

/// What is around the graph: the welcome page, tabs, Help, the panels and the ways to draw.
class FrameTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::unique_ptr<WindowDriver> m_user;

    QString saved(const Graph& graph, const QString& name)
    {
        saveModel(Model::of(graph), toPath(m_folder.filePath(name)));
        return m_folder.filePath(name);
    }

    void press(const QString& button)
    {
        m_user->settle();
        QVERIFY(m_user->find<QPushButton>(button).isVisible());
        QTest::mouseClick(&m_user->find<QPushButton>(button), Qt::LeftButton);
        m_user->settle();
    }

    QTabBar& tabs() { return m_user->find<QTabBar>("Tabs"); }

    void find(const QString& query)
    {
        m_user->trigger("find");
        m_user->find<QLineEdit>("Query").setText(query);
        QTest::keyClick(&m_user->find<QLineEdit>("Query"), Qt::Key_Return);
        m_user->settle();
    }

private Q_SLOTS:
    void initTestCase() { keepUserFilesIn(m_folder.path()); }

    void init()
    {
        QSettings().clear();
        m_user = std::make_unique<WindowDriver>();
        m_user->window.resize(1400, 900);
    }

    void cleanup() { m_user.reset(); }

    void eachSampleTellsItsStory()
    {
        const std::array rules{"clamp-to-relu upsample-to-resize", "sink-transposes", "lower-reshape", "fold-pad"};
        QCOMPARE(sampleModels().size(), rules.size());
        for (std::size_t index = 0; index < rules.size(); ++index) {
            press(shown(sampleModels()[index].title));
            for (const QString& rule : QString(rules.at(index)).split(' '))
                VERIFY_CONTAINS(m_user->rowsOf("Matches"), rule);
            m_user->trigger("optimize");
            VERIFY_CONTAINS(m_user->rowsOf("History"), "passed");
            m_user->trigger("welcome");
        }
        QCOMPARE(tabs().count(), 5);
    }

    void theWelcomePageListsRecentFiles()
    {
        m_user->open(saved(fanOut(2), "<b>recent.tflite"));
        m_user->trigger("closeTab");
        QTRY_VERIFY(!m_user->find<QDockWidget>("Matches panel").isVisible());
        press("<b>recent.tflite");
        QCOMPARE(m_user->document().name(), "<b>recent.tflite");
        QVERIFY(m_user->find<QDockWidget>("Matches panel").isVisible());
    }

    void actionsReachOnlyTheTabInFront()
    {
        m_user->trigger("openSample");
        const Document& first = m_user->document();
        m_user->open(saved(clampedLayers(2, 4), "layers.tflite"));
        m_user->trigger("optimize");
        QCOMPARE(first.stepCount(), 1);
        QCOMPARE(tabs().tabText(1), "layers.tflite •");
        QTest::mouseClick(&tabs(), Qt::LeftButton, {}, tabs().tabRect(0).center());
        QCOMPARE(&m_user->document(), &first);
        QVERIFY(!m_user->find<QAction>("undo").isEnabled());
        QVERIFY(m_user->canvas().isVisible());
    }

    void aFileThatIsOpenGetsNoSecondTab()
    {
        const QString path = saved(fanOut(2), "once.tflite");
        m_user->open(path);
        m_user->trigger("openSample");
        m_user->open(path);
        QCOMPARE(tabs().count(), 2);
        QCOMPARE(m_user->document().name(), "once.tflite");
    }

    void twoTabsAreComparedAsTheCommandLineWould()
    {
        m_user->open(saved(clampedLayers(1, 4), "second.tflite"));
        m_user->trigger("applyNext");
        m_user->open(saved(clampedLayers(1, 4), "first.tflite"));
        auto& menu = m_user->find<QMenu>("compareWithTab");
        Q_EMIT menu.aboutToShow();
        menu.actions().front()->trigger();
        m_user->settle();
        VERIFY_CONTAINS(m_user->rowsOf("Changes"), "removed MAXIMUM");
        QCOMPARE(m_user->find<QLabel>("Totals").text(), "Ops: 1 removed, 0 added, 1 changed.");
    }

    void quittingAsksAboutEveryTabWithSteps()
    {
        for (const char* name : {"a.tflite", "b.tflite"}) {
            m_user->open(saved(clampedLayers(1, 4), name));
            m_user->trigger("applyNext");
        }
        m_user->trigger("quit");
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Discard), "a.tflite");
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Cancel), "b.tflite");
        m_user->trigger("quit");
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Discard), "a.tflite");
        m_user->answer(QMessageBox::Discard);
        QVERIFY(!m_user->window.isVisible());
    }

    void everyTabIsRecovered()
    {
        QDir(m_folder.filePath("graft/frame_test/recovery")).removeRecursively();
        for (const char* name : {"a.tflite", "b.tflite"}) {
            m_user->open(saved(clampedLayers(1, 4), name));
            m_user->trigger("applyNext");
        }
        m_user.reset();
        m_user = std::make_unique<WindowDriver>();
        m_user->window.offerRecovery();
        m_user->answer(QMessageBox::Open);
        QCOMPARE(tabs().count(), 2);
        for (const auto& workspace : m_user->window.tabs().all())
            QCOMPARE(workspace->document().stepCount(), 2);
    }

    void thePaletteReachesAnAction()
    {
        m_user->trigger("openSample");
        m_user->trigger("palette");
        auto& query = m_user->find<QLineEdit>("Command");
        QTest::keyClicks(&query, "default opt");
        QTest::keyClick(&query, Qt::Key_Return);
        m_user->settle();
        QCOMPARE(m_user->document().stepCount(), 2);
    }

    void helpHasTheManualAndTheKeys()
    {
        m_user->trigger("manual");
        VERIFY_CONTAINS(m_user->find<QTextBrowser>("Manual page").toPlainText(), "The window");
        VERIFY_CONTAINS(m_user->rowsOf("Contents"), "Command line");
        m_user->trigger("keys");
        VERIFY_CONTAINS(m_user->rowsOf("Keys"), "Next Match|F8");
    }

    void theGraphKeepsHalfOfASmallWindow()
    {
        m_user->trigger("openSample");
        m_user->window.resize(1280, 720);
        for (const char* action : {"optimize", "costsReport", "find"}) {
            m_user->trigger(action);
            const QSize size = m_user->canvas().parentWidget()->size();
            QVERIFY2(2 * size.width() * size.height() >= 1280 * 720, action);
            QCOMPARE(m_user->window.size(), QSize(1280, 720));
        }
    }

    void aToolBarThatIsTooShortShowsThatThereIsMore()
    {
        m_user->trigger("openSample");
        m_user->window.resize(760, 600);
        m_user->settle();
        auto& more = m_user->find<QToolButton>("qt_toolbar_ext_button");
        QVERIFY(more.isVisible());
        const QImage drawn = more.grab().toImage();
        more.setIcon({});
        QVERIFY(drawn != more.grab().toImage());
    }

    void anOpenedToolBarStaysAboveThePanels()
    {
        m_user->trigger("openSample");
        m_user->window.resize(760, 600);
        m_user->settle();
        auto& more = m_user->find<QToolButton>("qt_toolbar_ext_button");
        const QWidget* bar = more.parentWidget();
        const int oneRow = bar->height();
        more.click();
        QTRY_VERIFY(bar->height() > oneRow + 10);
        m_user->trigger("find");
        QVERIFY(bar->isAncestorOf(m_user->window.childAt(bar->geometry().bottomLeft() + QPoint(20, -5))));
    }

    void anInputInViewStaysWhereItIs()
    {
        m_user->open(saved(clampedLayers(20, 4), "long.tflite"));
        const Canvas& canvas = m_user->canvas();
        const auto input = [&] { return canvas.toView(canvas.scene()->boxes.front().rect.center()); };
        const QPointF position = input();
        for (const char* action : {"optimize", "undo"}) {
            m_user->trigger(action);
            QCOMPARE(input(), position);
        }
        QCOMPARE(m_user->document().stepCount(), 2);
    }

    void findMarksItsResultsAndKnowsTheRuntimesNumbers()
    {
        m_user->open(saved(clampedLayers(5, 4), "five.tflite"));
        find("/^minimum$/");
        QCOMPARE(m_user->canvas().overlay().found.size(), 5);
        find("Node number 4 (MINIMUM) failed to prepare.");
        QCOMPARE(m_user->canvas().overlay().selected.node, m_user->document().model().graph(0).order().at(4));
        find("tensor 1");
        QCOMPARE(m_user->canvas().overlay().selected.value, idAt<ValueId>(1));
        QTest::keyClick(&m_user->find<QLineEdit>("Query"), Qt::Key_Escape);
        QVERIFY(m_user->canvas().overlay().found.empty());
    }

    void theGraphRunsFromLeftToRight()
    {
        m_user->open(saved(transformer(300), "deep.tflite"));
        m_user->trigger("leftToRight");
        const Scene& scene = *m_user->canvas().scene();
        for (const SceneEdge& edge : scene.edges)
            QVERIFY(scene.boxes[edge.from].rect.right() < scene.boxes[edge.to].rect.left());
        for (const SceneBox& box : scene.boxes)
            QCOMPARE(scene.boxIndex.within(box.rect).size(), 1);
        for (const SceneLabel& label : scene.labelsWithin(scene.bounds))
            QVERIFY(!scene.boxIndex.anyWithin(label.rect));
    }

    void boxesShowNamesAttributesAndWhatConstantsAre()
    {
        Builder b;
        const ValueId scaled = b.map("MUL", {b.input({1, 40}), b.filled({40}, 1)});
        m_user->open(saved(b.finish({b.map("ADD", {scaled, b.weights({40})})}), "rows.tflite"));
        m_user->trigger("showNames");
        m_user->trigger("showAttributes");
        QStringList rows;
        for (const SceneBox& box : m_user->canvas().scene()->boxes) {
            for (const SceneBox::Row& row : box.rows)
                rows.append(row.label + '=' + row.text);
        }
        for (const char* part : {"mul=|", "=f32[40] ones|", "=f32[40]|", "fused_activation_function=NONE"})
            VERIFY_CONTAINS(rows.join('|'), part);
    }
};

QTEST_MAIN(FrameTest)
#include "frame_test.moc"
