#include "core/io/model_file.h"
#include "tests/support/support.h"
#include "tests/support/window_driver.h"
#include "views/scene/tags.h"

#include <QClipboard>
#include <QMenu>
#include <QPushButton>
#include <QStatusBar>
#include <QTemporaryDir>

using namespace graft;
using namespace graft::test;

/// Matches, the history and the diff, through the real window.
class SteppingTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::unique_ptr<WindowDriver> m_user;

    void open(const Graph& graph)
    {
        saveModel(Model::of(graph), toPath(m_folder.filePath("model.tflite")));
        m_user = std::make_unique<WindowDriver>();
        m_user->window.resize(1400, 900);
        m_user->open(m_folder.filePath("model.tflite"));
    }

    /// The upper bound of each pair is behind a CAST.
    void openPairs(int count, std::int64_t high = 6)
    {
        Builder b;
        ValueId x = b.input({1, 4});
        for (int pair = 1; pair <= count; ++pair) {
            b.setScope("pair" + std::to_string(pair));
            const ValueId bound = b.convert("CAST", b.ints({high}), DType::Float32);
            x = b.map("MAXIMUM", {b.map("MINIMUM", {b.map("SIN", {x}), bound}), b.scalar(0)});
        }
        open(b.finish({x}));
    }

    qsizetype countOf(const char* op) { return printed(m_user->document().model().graph(0)).count(op); }
    MatchesModel::Entry chosen() { return m_user->find<MatchesPanel>().chosen(); }

    QPoint tagOf(const QString& rule)
    {
        const Canvas& canvas = m_user->canvas();
        for (const Tag& tag : tagsWithin(*canvas.scene(), canvas.overlay(), canvas.visibleArea())) {
            if (tag.text == rule)
                return canvas.toView(tag.rect.center()).toPoint();
        }
        fail("there is no tag '{}'", rule.toStdString());
    }

    void takeOut(int step)
    {
        auto& history = m_user->find<HistoryPanel>();
        history.scrollToItem(history.topLevelItem(step));
        m_user->chooseFromMenu(*history.viewport(), history.visualItemRect(history.topLevelItem(step)).center(),
                               "Take This Step Out");
    }

private Q_SLOTS:
    void initTestCase() { keepUserFilesIn(m_folder.path()); }
    void init() { QSettings().clear(); }
    void cleanup() { m_user.reset(); }

    void onlyRulesThatMatchAreListedWithTheirPrices()
    {
        openPairs(3);
        const QString rows = m_user->rowsOf("Matches");
        VERIFY_CONTAINS(rows, "Activations||\nMin and max become a ReLU|3|clamp-to-relu · −6 ops");
        QCOMPARE(rows.count("MINIMUM, MAXIMUM → RELU6"), 3);
        QVERIFY(!rows.contains("sink-transposes"));
    }

    void aTagChoosesItsMatchAndADoubleClickAppliesIt()
    {
        openPairs(2);
        QTest::mouseClick(&m_user->canvas(), Qt::LeftButton, {}, tagOf("clamp-to-relu"));
        m_user->settle();
        QCOMPARE(chosen().match->match.summary, "MINIMUM, MAXIMUM → RELU6");
        QCOMPARE(countOf("RELU6"), 0);
        const QPoint tag = tagOf("clamp-to-relu");
        QTest::mouseClick(&m_user->canvas(), Qt::LeftButton, {}, tag);
        QTest::mouseDClick(&m_user->canvas(), Qt::LeftButton, {}, tag);
        m_user->settle();
        QCOMPARE(countOf("RELU6"), 1);
        QCOMPARE(countOf("CAST"), 1);
    }

    void tagsCoverNeitherBoxesNorEachOther()
    {
        open(sampleModel().graph(0));
        const Scene& scene = *m_user->canvas().scene();
        const std::vector<Tag> tags = tagsWithin(scene, m_user->canvas().overlay(), scene.bounds);
        QVERIFY(tags.size() > 20);
        for (const Tag& tag : tags) {
            QVERIFY(!scene.boxIndex.anyWithin(tag.rect));
            QCOMPARE(std::ranges::count_if(tags, [&](const Tag& other) { return other.rect.intersects(tag.rect); }), 1);
        }
    }

    void theInspectorAndTheMenuOfferTheMatch()
    {
        openPairs(2);
        m_user->select("MINIMUM");
        m_user->find<QPushButton>("Apply clamp-to-relu").click();
        m_user->settle();
        QCOMPARE(countOf("RELU6"), 1);
        m_user->chooseFromMenu(m_user->canvas(), m_user->placeOf("MAXIMUM"), "Apply clamp-to-relu");
        QCOMPARE(countOf("RELU6"), 2);
    }

    void applyGoesOnToTheNextMatchOfThatRule()
    {
        openPairs(20);
        m_user->trigger("nextMatch");
        m_user->trigger("nextMatch");
        auto& list = m_user->find<QTreeView>("Matches");
        QTest::keyClick(&list, Qt::Key_Return);
        m_user->settle();
        QCOMPARE(labelOf(m_user->document().model().graph(0), chosen().site()->root), "pair3/maximum");
        QVERIFY(list.isExpanded(list.currentIndex().parent()));
        VERIFY_CONTAINS(m_user->rowsOf("History"), "1. clamp-to-relu|−2 ops, −8 B|pair2/maximum|passed, identical");
    }

    void oneClickAppliesAMatchAndTheRuleThatOpensIt()
    {
        Builder b;
        open(b.finish({b.map("MAXIMUM", {b.map("MINIMUM", {b.conv(b.input(image), {}), b.scalar(6)}), b.scalar(0)})}));
        VERIFY_CONTAINS(m_user->rowsOf("Matches"), "RELU6 into CONV_2D||after clamp-to-relu");
        m_user->trigger("nextMatch");
        m_user->trigger("nextMatch");
        QCOMPARE(m_user->find<QPushButton>("Apply").text(), "Apply Both");
        m_user->find<QPushButton>("Apply").click();
        m_user->settle();
        QCOMPARE(countOf("CONV_2D+RELU6"), 1);
        QCOMPARE(m_user->document().stepCount(), 2);
    }

    void aNewerRuntimeIsShownAheadAndCanBeRuledOut()
    {
        openPairs(1, 1);
        VERIFY_CONTAINS(m_user->rowsOf("Matches"), "Needs runtime 2.10, not 1.");
        m_user->trigger("runtime");
        m_user->field<QLineEdit>("Release").setText("2.4");
        m_user->confirm();
        m_user->trigger("optimize");
        QCOMPARE(countOf("RELU_0_TO_1"), 0);
        openPairs(1, 1);
        QCOMPARE(m_user->document().choices().runtime, "2.4");
    }

    void aTickBoxLeavesARuleOut()
    {
        openPairs(2);
        auto& list = m_user->find<QTreeView>("Matches");
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {},
                          list.visualRect(list.model()->index(1, 0)).topLeft() + QPoint(18, 13));
        m_user->settle();
        m_user->trigger("optimize");
        QCOMPARE(countOf("MINIMUM"), 2);
        QCOMPARE(countOf("CAST"), 0);
    }

    void aStepIsTakenOutAndPutBack()
    {
        openPairs(4);
        for (int step = 0; step < 3; ++step)
            m_user->trigger("applyNext");
        const QString all = m_user->rowsOf("History");
        takeOut(2);
        const QString rows = m_user->rowsOf("History");
        VERIFY_CONTAINS(rows, "2. clamp-to-relu|−2 ops, −8 B|pair3/maximum|passed");
        QVERIFY(!rows.contains("pair2"));
        QCOMPARE(countOf("RELU6"), 2);
        m_user->trigger("undo");
        QCOMPARE(m_user->rowsOf("History"), all);
    }

    void aStepThatWouldNoLongerFitIsNamedFirst()
    {
        openPairs(2);
        m_user->trigger("applyNext");
        m_user->select("RELU6");
        m_user->trigger("bypass");
        takeOut(1);
        VERIFY_CONTAINS(m_user->answer(QMessageBox::Cancel), "Step 2, “Bypass RELU6”, no longer fits");
        QCOMPARE(m_user->document().stepCount(), 3);
        takeOut(1);
        m_user->answer(QMessageBox::Discard);
        QCOMPARE(m_user->document().stepCount(), 1);
    }

    void theDiffHasOneRowForEachRewrite()
    {
        openPairs(5);
        m_user->trigger("nextMatch");
        m_user->trigger("applyRule");
        m_user->trigger("showDiff");
        QCOMPARE(m_user->rowsOf("Changes").count('\n'), 5);
        m_user->trigger("nextChange");
        VERIFY_CONTAINS(m_user->rowsOf("Inspector"), "removed CAST");
        VERIFY_CONTAINS(m_user->rowsOf("Inspector"), "pair2/maximum");
        const Scene& both = *m_user->find<Canvas>("Both").scene();
        QCOMPARE(std::ranges::count(both.boxes, true, &SceneBox::isGone), 15);
        QCOMPARE(std::ranges::count(both.boxes, "RELU6", &SceneBox::title), 5);
    }

    void boxesMoveToTheirNewPlaces()
    {
        openPairs(2);
        m_user->find<QAction>("applyNext").trigger();
        WindowDriver::waitFor([&] { return m_user->canvas().isMorphing(); });
        const QImage early = m_user->canvas().grab().toImage();
        m_user->settle();
        QVERIFY(early != m_user->canvas().grab().toImage());
    }

    void picturesTakeTheViewTheSelectionOrBothSides()
    {
        openPairs(12);
        const auto exported = [&](const char* action) {
            m_user->trigger(action);
            m_user->chooseFile(m_folder.filePath(QString(action) + ".svg"));
            return QString::fromStdString(readText(toPath(m_folder.filePath(QString(action) + ".svg"))));
        };
        QCOMPARE(exported("exportPicture").count(">SIN<"), 12);
        QVERIFY(exported("exportPictureOfView").count(">SIN<") < 6);
        QVERIFY(!m_user->find<QAction>("exportPictureOfSelection").isEnabled());
        m_user->trigger("nextMatch");
        QCOMPARE(exported("exportPictureOfSelection").count(">MINIMUM<"), 1);
        m_user->trigger("applyMatch");
        m_user->trigger("showDiff");
        const QString sides = exported("exportPictureOfChange");
        QVERIFY(sides.contains(">MINIMUM<") && sides.contains(">RELU6<"));
        m_user->trigger("copyPictureOfChange");
        QVERIFY(QGuiApplication::clipboard()->image().width() > 400);
    }

    void theReportIsExported()
    {
        openPairs(2);
        m_user->trigger("optimize");
        m_user->trigger("exportReport");
        m_user->chooseFile(m_folder.filePath("report.html"));
        const QString page = QString::fromStdString(readText(toPath(m_folder.filePath("report.html"))));
        for (const char* part : {"Whole model: passed", "Check: passed", "pair2/maximum", "<svg", "graft_recipe"})
            VERIFY_CONTAINS(page, part);
        QVERIFY(!page.contains(m_folder.path()));
    }
};

QTEST_MAIN(SteppingTest)
#include "stepping_test.moc"
