#include "resources/sample.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/support.h"
#include "views/matches_model.h"
#include "views/scene/picture.h"
#include "views/scene/scene_source.h"
#include "views/scene/text.h"

#include <QAbstractItemModelTester>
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
        return SceneSource().sceneOf(std::make_shared<const Graph>(std::move(graph)), layout::LongEdges::Automatic);
    }

private Q_SLOTS:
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
        QCOMPARE(box.rows.at(0).text, "1×3 f16");
        QCOMPARE(scene->boxOf(scene->graph->producer(weights)), 1U);
        QCOMPARE(scene->labels.at(0).text, "1×6×5×3 f32");
        QVERIFY(scene->targetAt(box.rect.topLeft() + QPointF(9, 9), 2) == box.target);
        QVERIFY(scene->targetAt(pathOf(scene->edges.back().curve).pointAtPercent(0.5), 2) == Target{.value = y});
    }

    void labelsCoverNeitherBoxesNorEachOther()
    {
        const auto scene = sceneOf(transformer(500, 3));
        QVERIFY(scene->labels.size() > scene->boxes.size() * 9 / 10);
        for (const SceneLabel& label : scene->labels) {
            const auto meets = [&](const auto& item) { return item.rect.intersects(label.rect); };
            QVERIFY(std::ranges::none_of(scene->boxes, meets) && std::ranges::none_of(scene->stubs, meets));
            QCOMPARE(std::ranges::count_if(scene->labels, meets), 1);
        }
    }

    void namesStayText()
    {
        Builder b;
        const auto scene =
            sceneOf(b.finish({b.map("NEG", {b.input(image, DType::Float32, {}, "<b>&\"\xff\x01\xef\xbf\xbf")})}));
        const QTemporaryDir folder;
        const std::filesystem::path file = folder.filePath("graph.svg").toStdString();
        savePicture(*scene, {}, Theme::dark(), file);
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
        const auto analysis = std::make_shared<const Analysis>(Analysis{sample, findMatches(sample, allRules())});
        model.setAnalysis(analysis);
        QCOMPARE(model.rowCount({}), std::ssize(allRules()));
        for (const FoundMatch& found : analysis->findings.matches)
            QVERIFY(model.entryAt(model.indexOf(found.site)).match == &found);
        model.setAnalysis(nullptr);
        QCOMPARE(model.rowCount({}), 0);
    }
};

QTEST_MAIN(SceneTest)
#include "scene_test.moc"
