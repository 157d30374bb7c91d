#include "core/io/model_file.h"
#include "core/outline/folding.h"
#include "core/rewrite/catalog.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/support.h"
#include "tests/support/window_driver.h"
#include "views/canvas/breadcrumb.h"
#include "views/scene/match_marks.h"
#include "views/scene/tags.h"

#include <QComboBox>
#include <QPushButton>
#include <QTemporaryDir>
#include <QToolButton>
#include <flatbuffers/flexbuffers.h>

#include <random>

using namespace graft;
using namespace graft::test;

/// Groups and bodies, through the real window.
class FoldingTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::unique_ptr<WindowDriver> m_user;

    void open(const Model& model)
    {
        saveModel(model, toPath(m_folder.filePath("model.tflite")));
        m_user = std::make_unique<WindowDriver>();
        m_user->window.resize(1400, 900);
        m_user->open(m_folder.filePath("model.tflite"));
    }

    /// Twelve blocks of 36 ops, each with one min/max pair, between a stem and a head.
    void openBlocks()
    {
        Builder b;
        b.setScope("stem");
        ValueId x = b.map("ABS", {b.map("EXP", {b.map("NEG", {b.input({1, 4})})})});
        for (int block = 1; block <= 12; ++block) {
            b.setScope(fmt::format("block_{}/wave", block));
            for (int op = 0; op < 30; ++op)
                x = b.map(op == 15 ? "COS" : "SIN", {x});
            b.setScope(fmt::format("block_{}/clamp", block));
            x = b.map("COS", {b.map("EXP", {b.map("COS", {x})})});
            x = b.op("FULLY_CONNECTED", {x, b.weights({4, 4}), b.weights({4})}, {1, 4});
            x = b.map("MAXIMUM", {b.map("MINIMUM", {x, b.scalar(6)}), b.scalar(0)});
        }
        b.setScope("head");
        open(Model::of(b.finish({b.map("TANH", {x})})));
    }

    const Scene& scene() { return *m_user->canvas().scene(); }

    static QString titlesOf(const Scene& scene)
    {
        QStringList titles;
        for (const SceneBox& box : scene.boxes)
            titles.append(box.isOpen ? '[' + box.title + ']' : box.title);
        return titles.join('|');
    }

    QString titles() { return titlesOf(scene()); }

    static QString tagsOf(const Canvas& canvas)
    {
        QStringList texts;
        for (const Tag& tag : tagsWithin(*canvas.scene(), canvas.overlay(), canvas.scene()->bounds))
            texts.append(canvas.scene()->boxes[tag.box].title + ": " + tag.text);
        return texts.join('|');
    }

    const SceneBox& boxTitled(const QString& title)
    {
        const auto box = std::ranges::find(scene().boxes, title, &SceneBox::title);
        if (box == scene().boxes.end())
            fail("the graph has no '{}'", title.toStdString());
        return *box;
    }

    QPoint pointAt(const QString& title)
    {
        m_user->canvas().reveal({scene().boxOf(boxTitled(title).target)}, false);
        m_user->settle();
        return m_user->canvas().toView(boxTitled(title).face().topLeft() + QPointF(40, 12)).toPoint();
    }

    void click(const QString& title, Qt::KeyboardModifiers modifiers = {})
    {
        QTest::mouseClick(&m_user->canvas(), Qt::LeftButton, modifiers, pointAt(title));
        m_user->settle();
    }

    void doubleClick(const QString& title)
    {
        QTest::mouseDClick(&m_user->canvas(), Qt::LeftButton, {}, pointAt(title));
        m_user->settle();
    }

    void press(Qt::Key key)
    {
        QTest::keyClick(&m_user->canvas(), key);
        m_user->settle();
    }

    void find(const QString& query)
    {
        m_user->trigger("find");
        auto* field = m_user->find<SearchBox>().findChild<QLineEdit*>();
        field->setText(query);
        WindowDriver::waitFor([&] { return !m_user->find<SearchBox>().marked().empty(); });
        QTest::keyClick(field, Qt::Key_Return);
        m_user->settle();
    }

    static QList<QToolButton*> crumbsOf(const Canvas& canvas)
    {
        QCoreApplication::processEvents();
        auto crumbs = canvas.findChild<Breadcrumb*>()->findChildren<QToolButton*>();
        crumbs.removeIf(std::not_fn(&QWidget::isVisible));
        return crumbs;
    }

    qsizetype countOf(const char* op) { return printed(m_user->document().model().graph(0)).count(op); }

    /// Empty if all boxes are in their frames and apart from each other, and all edges join their boxes.
    static QString flawOf(const Scene& scene)
    {
        for (const SceneBox& box : scene.boxes) {
            if (box.parent != Scene::noBox && !scene.boxes[box.parent].rect.contains(box.rect))
                return box.title + " sticks out of its frame";
            for (const SceneBox& other : scene.boxes) {
                if (&other != &box && other.parent == box.parent && other.rect.intersects(box.rect))
                    return box.title + " overlaps " + other.title;
            }
        }
        for (const SceneEdge& edge : scene.edges) {
            const auto touches = [&](std::size_t box, const layout::Point& point) {
                return scene.boxes[box]
                           .rect.adjusted(-8, -8, scene.options.isLeftToRight ? 130 : 8, 8)
                           .contains(pointOf(point)) ||
                       (scene.options.isLeftToRight && box == edge.to);
            };
            if (edge.curve.size() % 3 != 1 || !touches(edge.from, edge.curve.front()) ||
                !touches(edge.to, edge.curve.back()))
                return "an edge misses " + scene.boxes[edge.from].title + " or " + scene.boxes[edge.to].title;
        }
        return {};
    }

private Q_SLOTS:
    void initTestCase() { keepUserFilesIn(m_folder.path()); }
    void init() { QSettings().clear(); }
    void cleanup() { m_user.reset(); }

    void aLargeModelOpensFoldedAndFitted()
    {
        openBlocks();
        VERIFY_CONTAINS(titles(), "|block × 12|TANH|");
        QVERIFY(scene().boxes.size() < 10);
        QVERIFY(m_user->canvas().visibleArea().contains(scene().bounds));
        QCOMPARE(boxTitled("block × 12").rows.back().label, "12 × 36 ops");
        QCOMPARE(boxTitled("block × 12").rows.back().text, "100% of multiply-adds");
        VERIFY_CONTAINS(tagsOf(m_user->canvas()), "block × 12: 24 matches");
        VERIFY_CONTAINS(m_user->rowsOf("Outline"), "block × 12|432");
        m_user->trigger("fold");
        QCOMPARE(scene().boxes.size(), 438U);
        m_user->trigger("opensUnfolded");
        openBlocks();
        QCOMPARE(scene().boxes.size(), 438U);
    }

    void aGroupOpensInPlace()
    {
        openBlocks();
        doubleClick("block × 12");
        pointAt("block_3");
        const auto topOfBlock = [&] {
            const QRectF& rect = boxTitled("block_3").rect;
            return m_user->canvas().toView({rect.center().x(), rect.top()}).toPoint();
        };
        const QPoint before = topOfBlock();
        QTest::mouseClick(&m_user->canvas(), Qt::LeftButton, {},
                          m_user->canvas().toView(boxTitled("block_3").toggle().center()).toPoint());
        WindowDriver::waitFor([&] { return m_user->canvas().isMorphing(); });
        QCOMPARE(topOfBlock(), before);
        m_user->settle();
        VERIFY_CONTAINS(titles(), "block_2|[block_3]|wave|clamp|block_4");
        QCOMPARE(crumbsOf(m_user->canvas()).size(), 3);
        crumbsOf(m_user->canvas()).front()->click();
        m_user->settle();
        VERIFY_CONTAINS(titles(), "|block × 12|TANH|");
    }

    void theKeyboardGoesInAndOut()
    {
        openBlocks();
        const QString top = titles();
        click("block × 12");
        for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Down, Qt::Key_Return, Qt::Key_Down})
            press(key);
        QCOMPARE(m_user->selectedTitle(), "wave");
        m_user->trigger("closeGroup");
        QCOMPARE(m_user->selectedTitle(), "block_1");
        m_user->trigger("levelMore");
        QCOMPARE(titles().count("|clamp"), 12);
        m_user->trigger("levelLess");
        QCOMPARE(titles().count("|clamp"), 0);
        m_user->trigger("levelLess");
        QCOMPARE(titles(), top);
    }

    void findMatchesAndTheOutlineOpenTheWay()
    {
        openBlocks();
        find("block_7/clamp/fully");
        VERIFY_CONTAINS(titles(), "block_6|[block_7]|wave|[clamp]|COS|EXP|COS|FULLY_CONNECTED");
        m_user->trigger("nextMatch");
        VERIFY_CONTAINS(titles(), "[block_1]|wave|[clamp]");
        m_user->trigger("foldAll");
        auto& outline = m_user->find<QTreeWidget>("Outline");
        m_user->click(outline, outline.indexFromItem(outline.findItems("block_9", Qt::MatchRecursive).at(0)));
        QCOMPARE(m_user->selectedTitle(), "block_9");
        VERIFY_CONTAINS(m_user->rowsOf("Inspector"), "16 · 8.3%");
    }

    void aRuleIsAppliedInOneGroupOrInAllCopies()
    {
        openBlocks();
        doubleClick("block × 12");
        doubleClick("block_2");
        const QString folded = titles();
        m_user->chooseFromMenu(m_user->canvas(), pointAt("block_5"), "Optimize Here");
        QCOMPARE(countOf("MINIMUM"), 11);
        VERIFY_CONTAINS(m_user->rowsOf("History"), "Optimize in block_5");
        m_user->chooseFromMenu(m_user->canvas(), pointAt("block_6"), "Apply clamp-to-relu in All 12 Copies");
        QCOMPARE(countOf("MINIMUM"), 0);
        VERIFY_CONTAINS(titles(), "block_1|[block_2]|wave|clamp|block_3");
        m_user->trigger("undo");
        m_user->trigger("undo");
        QCOMPARE(titles(), folded);
    }

    void theDiffFoldsWhatDidNotChange()
    {
        openBlocks();
        m_user->trigger("optimize");
        m_user->trigger("showDiff");
        const auto& both = m_user->find<Canvas>("Both");
        VERIFY_CONTAINS(titlesOf(*both.scene()), "MINIMUM");
        QVERIFY(both.scene()->boxes.size() < 30);
        VERIFY_CONTAINS(tagsOf(both), "block_12: ≠ 3 changes");
        QCOMPARE(flawOf(*both.scene()), "");
        m_user->trigger("previousChange");
        VERIFY_CONTAINS(titlesOf(*both.scene()), "[block_12]");
    }

    void heatIsSummedOverGroups()
    {
        openBlocks();
        m_user->trigger("costsReport");
        QCOMPARE(tagsOf(m_user->canvas()), "block × 12: 192");
        m_user->find<QComboBox>("Sum by").setCurrentIndex(2);
        m_user->settle();
        VERIFY_CONTAINS(m_user->rowsOf("Op costs"), "block_4|block × 12|36|8.3%|16|");
        m_user->find<QPushButton>("Save CSV").click();
        m_user->chooseFile(m_folder.filePath("costs.csv"));
        VERIFY_CONTAINS(QString::fromStdString(readText(toPath(m_folder.filePath("costs.csv")))), "\"block_4\",");
    }

    void aSelectionBecomesAGroup()
    {
        open(Model::of(clampedLayers(1, 4)));
        click("FULLY_CONNECTED");
        click("MINIMUM", Qt::ControlModifier);
        m_user->trigger("group");
        m_user->field<QLineEdit>("Name").setText("<b>mine");
        m_user->confirm();
        QCOMPARE(m_user->selectedTitle(), "<b>mine");
        QCOMPARE(scene().boxes.size(), 3U);
        m_user->trigger("optimize");
        m_user->trigger("undo");
        click("<b>mine");
        m_user->trigger("ungroup");
        VERIFY_CONTAINS(titles(), "|FULLY_CONNECTED|MAXIMUM|MINIMUM|");
    }

    void aLoopOpensInPlaceAndShowsWhatFeedsIt()
    {
        open(loopOverLayer(3));
        const QString closed = titles();
        VERIFY_CONTAINS(tagsOf(m_user->canvas()), "WHILE: 2 matches");
        doubleClick("WHILE");
        VERIFY_CONTAINS(titles(), "|[body]|← 0|← 3|← fully_connected");
        QCOMPARE(flawOf(scene()), "");
        click("MINIMUM");
        QCOMPARE(m_user->window.workspace().graph().selection().graph, 2U);
        m_user->find<QPushButton>("Apply clamp-to-relu").click();
        m_user->settle();
        VERIFY_CONTAINS(titles(), "RELU6");
        m_user->trigger("closeGroup");
        QCOMPARE(titles(), closed);
        QCOMPARE(m_user->selectedTitle(), "WHILE");
    }

    void aBodyOnItsOwnHasAWayBack()
    {
        open(loopOverLayer(3));
        auto& graphs = m_user->find<QComboBox>("Subgraphs");
        graphs.setCurrentIndex(2);
        Q_EMIT graphs.activated(2);
        m_user->settle();
        QVERIFY(titles().startsWith("← 0|"));
        crumbsOf(m_user->canvas()).at(0)->click();
        m_user->settle();
        QCOMPARE(m_user->selectedTitle(), "WHILE");
    }

    void theDiffMarksACallerWhoseBodyChanged()
    {
        open(loopOverLayer(3));
        m_user->trigger("applyNext");
        m_user->trigger("showDiff");
        const auto& both = m_user->find<Canvas>("Both");
        crumbsOf(both).at(0)->click();
        m_user->settle();
        VERIFY_CONTAINS(tagsOf(both), "WHILE: ≠ ");
    }

    void aCompositeShowsItsNameAndItsAttributes()
    {
        flexbuffers::Builder packed;
        packed.Map([&] { packed.Float("epsilon", 0.5F); });
        packed.Finish();
        Builder b;
        const ValueId x = b.input({1, 4});
        const ValueId y = b.op("STABLEHLO_COMPOSITE", {x}, {1, 4},
                               {{"name", std::string("odml.norm")},
                                {"decomposition_subgraph_index", std::int64_t{1}},
                                {"composite_attributes", Buffer::of(packed.GetBuffer())}});
        open({{std::make_shared<const Graph>(b.finish({y})), std::make_shared<const Graph>(clampedLayers(1, 4))},
              {{"serve", 0, {{"tokens", x}}, {{"logits", y}}}}});
        QCOMPARE(titles(), "tokens · input|odml.norm|logits · stablehlo_composite");
        find("odml");
        QCOMPARE(m_user->selectedTitle(), "odml.norm");
        VERIFY_CONTAINS(m_user->rowsOf("Inspector"), "0.5");
    }

    void aClosedGroupCountsTheMatchesThatStartInIt()
    {
        SceneSource scenes;
        std::mt19937 random(1);
        const Model model = Model::of(maskedLayers(15'000));
        const auto structure = Outliner().structureOf(model, 0);
        const auto survey = std::make_shared<const Survey>(surveyOf(model, defaultRules(), {}, {}));
        const std::vector<FoundMatch>& matches = survey->findings.matches;
        MatchMarker marker(survey);
        int most = 0;
        for (Folding folding{.isFolded = true}; folding.open.size() < 8;) {
            const auto scene = scenes.sceneOf({structure, folding});
            const Site& chosen = matches.at(random() % matches.size()).site;
            Marks marks = marker.marksOn(*scene, &chosen);
            std::vector<GroupId> closed;
            for (std::size_t box = 0; box < scene->boxes.size(); ++box) {
                if (!scene->boxes[box].group || scene->boxes[box].isOpen)
                    continue;
                closed.push_back(scene->boxes[box].group->id);
                const Mark mark = marks[box].empty() ? Mark() : marks[box].front();
                QCOMPARE(mark.inside, std::ranges::count(matches, box, [&](const FoundMatch& found) {
                             return scene->boxOf(found.site.root);
                         }));
                QCOMPARE(mark.isChosen, scene->boxOf(chosen.root) == box);
                most = std::max(most, mark.inside);
            }
            folding.toggle(closed.at(random() % closed.size()));
        }
        QVERIFY(most > 200);
    }

    void theInspectorCountsALargeModelInTheBackground()
    {
        open(Model::of(maskedLayers(21'000)));
        const QString ofModel = m_user->rowsOf("Inspector");
        VERIFY_CONTAINS(ofModel, "Operators");
        const auto group = std::ranges::find_if(scene().boxes, [](const SceneBox& box) { return box.group; });
        m_user->canvas().pick(group->target);
        QCOMPARE(m_user->rowsOf("Inspector"), "");
        m_user->settle();
        VERIFY_CONTAINS(m_user->rowsOf("Inspector"), "Costs");
        QVERIFY(m_user->find<Inspector>().findChild<QPushButton*>("Optimize Here")->isVisible());

        // A count that ends late leaves the page that has come since.
        m_user->canvas().pick({});
        m_user->canvas().pick({.value = scene().graph->inputs().front()});
        const QString ofTensor = m_user->rowsOf("Inspector");
        m_user->settle();
        QCOMPARE(m_user->rowsOf("Inspector"), ofTensor);
        m_user->canvas().pick({});
        QCOMPARE(m_user->rowsOf("Inspector"), ofModel);
    }

    void anyFoldingIsLaidOutSoundly()
    {
        SceneSource scenes;
        std::mt19937 random(1);
        for (const Graph& graph : {transformer(300, 2), uNet(12), fanOut(30), maskedLayers(200)}) {
            const auto structure = Outliner().structureOf(Model::of(graph), 0);
            for (const bool isLeftToRight : {false, true}) {
                Folding folding{.isFolded = true};
                for (const Group& group : structure->outline(0).groups) {
                    if (random() % 3 != 0)
                        folding.toggle(group.id);
                }
                QCOMPARE(flawOf(*scenes.sceneOf({structure, folding}, {.isLeftToRight = isLeftToRight})), "");
            }
        }
    }
};

QTEST_MAIN(FoldingTest)
#include "folding_test.moc"
