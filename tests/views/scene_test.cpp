#include "resources/sample.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/support.h"
#include "views/panels/matches_model.h"
#include "views/scene/overview.h"
#include "views/scene/picture.h"
#include "views/scene/scene_source.h"
#include "views/scene/text.h"

#include <QAbstractItemModelTester>
#include <QPainter>
#include <QTemporaryDir>
#include <QTest>
#include <QTextDocument>
#include <QXmlStreamReader>

using namespace graft;
using namespace graft::test;

class SceneTest : public QObject {
    Q_OBJECT

    static std::shared_ptr<const Scene> sceneOf(Graph graph)
    {
        return SceneSource().sceneOf(std::make_shared<const Graph>(std::move(graph)));
    }

    static QStringList textsOf(const Scene& scene)
    {
        QStringList texts;
        for (const SceneBox& box : scene.boxes) {
            texts << box.title << box.activation << QString("%1 %2").arg(box.rect.width()).arg(box.rect.height());
            for (const SceneBox::Row& row : box.rows)
                texts << row.label << row.text << QString::number(indexOf(row.value));
        }
        return texts;
    }

private Q_SLOTS:
    void boxesFromAnEarlierSceneAreWhatTheyWouldBeAfresh()
    {
        Rulers rulers;
        RewriteOptions options;
        options.evaluator = runtime().evaluator();
        for (const Rule* rule : allRules()) {
            for (const Pass& pass : applyRules(sampleModel(), {rule}, options).passes) {
                for (const auto& [from, to] :
                     {std::pair(pass.before, pass.after), std::pair(pass.after, pass.before)}) {
                    const Scene earlier = unplacedScene(from, {}, rulers);
                    QCOMPARE(textsOf(unplacedScene(to, {}, rulers, true, &earlier)),
                             textsOf(unplacedScene(to, {}, rulers)));
                }
            }
        }
    }

    void elidedTextFits()
    {
        Rulers rulers;
        const QString name = "StatefulPartitionedCall/Postprocessor/BatchMultiClassNonMaxSuppression/Gather_12";
        QCOMPARE(rulers.label.elided("Gather_12", 100, Qt::ElideLeft), "Gather_12");
        QVERIFY(rulers.label.elided(name, 100, Qt::ElideLeft).endsWith("/Gather_12"));
        QVERIFY(rulers.label.elided(name, 100, Qt::ElideRight).startsWith("Stateful"));
        for (const QString& text : {name, "é" + name}) {
            for (const auto mode : {Qt::ElideLeft, Qt::ElideMiddle, Qt::ElideRight}) {
                const QString brief = rulers.label.elided(text, 100, mode);
                QVERIFY(brief.contains("…") && rulers.label.width(brief) > 80 && rulers.label.width(brief) < 102);
            }
        }
    }

    void theIndexFindsWhatMeetsAnArea()
    {
        const auto scene = sceneOf(transformer(300, 2));
        for (int top = -900; top < scene->bounds.bottom() + 900; top += 317) {
            const QRectF area(scene->bounds.center().x() - 200, top, 300, 700);
            std::vector<std::size_t> expected;
            for (std::size_t edge = 0; edge < scene->edges.size(); ++edge) {
                if (scene->edgeIndex.rectOf(edge).intersects(area))
                    expected.push_back(edge);
            }
            QCOMPARE(scene->edgeIndex.within(area), expected);
        }
    }

    void theOverviewShowsEveryBoxInItsPlace()
    {
        const auto scene = sceneOf(transformer(500, 3));
        Overview overview;
        for (const Theme& theme : {Theme::light(), Theme::dark()}) {
            for (const double zoom : {0.09, 0.02}) {
                const QRectF area = scene->bounds.adjusted(-2000, -2000, 2000, 2000);
                QImage image((area.size() * zoom).toSize(), QImage::Format_RGB32);
                image.fill(theme.canvas);
                QPainter painter(&image);
                painter.scale(zoom, zoom);
                painter.translate(-area.topLeft());
                overview.paint(painter, *scene, {}, theme, area, zoom);
                const auto colorAt = [&](const QPointF& point) {
                    return image.pixelColor(((point - area.topLeft()) * zoom - QPointF(0.5, 0.5)).toPoint());
                };
                for (const SceneBox& box : scene->boxes)
                    QVERIFY(colorAt(box.rect.center()) != theme.canvas);
                QCOMPARE(colorAt(scene->bounds.topLeft() - QPointF(100, 100)), theme.canvas);
            }
        }
    }

    void weightsSitInsideTheBoxOfTheirReader()
    {
        Builder b;
        const ValueId weights = b.halves({1, 3}, {1, 2, 3});
        const ValueId y = b.map("MUL", {b.input(image), weights}, Builder::fused("RELU6"));
        const auto scene = sceneOf(b.finish({y}));
        QCOMPARE(scene->boxes.size(), 3U);
        const SceneBox& box = scene->boxes[1];
        QCOMPARE(box.title, "MUL");
        QCOMPARE(box.activation, "RELU6");
        QCOMPARE(box.rows.at(0).text, "f16[1×3]");
        QCOMPARE(scene->boxOf(scene->graph->producer(weights)), 1U);
        QCOMPARE(scene->labelsWithin(scene->bounds).at(0).text, "1×6×5×3 f32");
        QVERIFY(scene->targetAt(box.rect.topLeft() + QPointF(9, 9), 2) == box.target);
        QVERIFY(scene->targetAt(pathOf(scene->edges.back().curve).pointAtPercent(0.5), 2) == Target{.value = y});
    }

    void labelsCoverNeitherBoxesNorEachOther()
    {
        const auto scene = sceneOf(transformer(1500, 3));
        const auto labels = scene->labelsWithin(scene->boundsWithLabels());
        QVERIFY(labels.size() > scene->boxes.size() * 9 / 10);
        for (const SceneLabel& label : labels) {
            const auto meets = [&](const auto& item) { return item.rect.intersects(label.rect); };
            QVERIFY(std::ranges::none_of(scene->boxes, meets) && std::ranges::none_of(scene->stubs, meets));
            QCOMPARE(std::ranges::count_if(labels, meets), 1);
        }
        // They are the same when they are first seen from the bottom up.
        const auto again = sceneOf(transformer(1500, 3));
        for (auto label = labels.rbegin(); label != labels.rend(); ++label)
            QCOMPARE(again->labelsWithin(label->rect.adjusted(1, 1, -1, -1)).at(0).rect, label->rect);
    }

    void namesStayText()
    {
        Builder b;
        const auto scene =
            sceneOf(b.finish({b.map("NEG", {b.input(image, DType::Float32, {}, "<b>&\"\xff\x01\xef\xbf\xbf")})}));
        const QTemporaryDir folder;
        const std::filesystem::path file = folder.filePath("graph.svg").toStdString();
        stagePicture({{scene}}, Theme::dark(), file).file.commit();
        QXmlStreamReader svg(QByteArray::fromStdString(readText(file)));
        QStringList texts;
        while (!svg.atEnd()) {
            if (svg.readNext() == QXmlStreamReader::StartElement && svg.name() == u"text")
                texts.append(svg.readElementText());
        }
        QCOMPARE(svg.errorString(), "");
        VERIFY_CONTAINS(texts.join(""), "<b>&\"���");

        QTextDocument tooltip;
        tooltip.setHtml(plainTooltip("<img src=x>&amp;"));
        QCOMPARE(tooltip.toPlainText(), "<img src=x>&amp;");
    }

    void theMatchesModelKeepsQtsContract()
    {
        MatchesModel model;
        const QAbstractItemModelTester tester(&model);
        const Model sample = sampleModel();
        const auto survey = std::make_shared<const Survey>(surveyOf(sample, allRules(), {}, {}));
        model.setSurvey(survey, {}, false);
        QVERIFY(!survey->findings.matches.empty());
        for (const FoundMatch& found : survey->findings.matches)
            QVERIFY(model.entryAt(model.indexOf(found.site)).match == &found);
        for (int row = 0; row < model.rowCount({}); ++row) {
            const Rule* rule = model.entryAt(model.index(row, 0, {})).rule;
            QVERIFY(rule == nullptr || model.matchCount(*rule) > 0);
        }
        model.setSurvey(nullptr, {}, false);
        QCOMPARE(model.rowCount({}), 0);
    }
};

QTEST_MAIN(SceneTest)
#include "scene_test.moc"
