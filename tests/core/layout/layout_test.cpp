#include "core/layout/engine.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/support.h"

#include <QRectF>
#include <QTest>

using namespace graft;
using namespace graft::layout;

class LayoutTest : public QObject {
    Q_OBJECT

    /// A box for each input and op, sized by the op's name and inputs.
    static Diagram diagramOf(const Graph& graph)
    {
        Diagram diagram;
        std::unordered_map<ValueId, std::size_t> sources;
        for (const ValueId input : graph.inputs()) {
            sources[input] = diagram.boxes.size();
            diagram.boxes.push_back({80, 26});
        }
        for (const NodeId id : graph.order()) {
            const Node& node = graph.node(id);
            for (const ValueId input : node.inputs) {
                if (sources.contains(input))
                    diagram.edges.push_back(
                        {sources[input], diagram.boxes.size(), indexOf(input), node.kind == Kind::Add});
            }
            sources[graph.output(id)] = diagram.boxes.size();
            diagram.boxes.push_back(
                {40 + 8 * static_cast<double>(node.op.size()), 10 + 16 * static_cast<double>(node.inputs.size())});
        }
        return diagram;
    }

    /// Mostly short edges, some long ones, loose boxes and, if asked, cycles.
    static Diagram randomDiagram(unsigned seed, std::size_t count, bool hasCycles = false)
    {
        std::mt19937 random(seed);
        Diagram diagram;
        for (std::size_t box = 0; box < count; ++box) {
            diagram.boxes.push_back(
                {72 + 8 * static_cast<double>(random() % 20), 26 + 16 * static_cast<double>(random() % 6)});
            for (std::size_t edges = box == 0 || random() % 25 == 0 ? 0 : 1 + random() % 5 / 3; edges > 0; --edges) {
                const std::size_t reach = random() % 30 == 0 ? box : std::min<std::size_t>(box, 2 + seed % 9);
                const std::size_t from = box - 1 - random() % reach;
                diagram.edges.push_back({from, box, 2 * from + random() % 8 / 7});
            }
            if (hasCycles && random() % 10 == 0)
                diagram.edges.push_back({box, box - random() % std::min<std::size_t>(box + 1, 6), 2 * box});
        }
        return diagram;
    }

    static QRectF rectOf(const Point& center, const Size& size)
    {
        return {center.x - size.width / 2, center.y - size.height / 2, size.width, size.height};
    }

    static QString flawOfCurve(const Curve& curve, const std::vector<QRectF>& rects, std::size_t from, std::size_t to)
    {
        const auto touches = [&](const Point& point, std::size_t box) {
            return rects[box].adjusted(-3, -3, 3, 3).contains(point.x, point.y);
        };
        if (curve.size() % 3 != 1 || !touches(curve.front(), from) || !touches(curve.back(), to))
            return QString("the edge from %1 to %2 misses its boxes").arg(from).arg(to);
        for (std::size_t piece = 0; piece + 3 < curve.size(); piece += 3) {
            const auto at = [&](std::size_t offset) {
                return QPointF(curve[piece + offset].x, curve[piece + offset].y);
            };
            QRectF hull(at(0), QSizeF(1, 1));
            for (const std::size_t offset : {1, 2, 3})
                hull |= QRectF(at(offset), QSizeF(1, 1));
            const int samples = 8 + static_cast<int>(hull.width() + hull.height()) / 4;
            for (std::size_t box = 0; box < rects.size(); ++box) {
                for (int sample = 0; box != from && box != to && rects[box].intersects(hull) && sample <= samples;
                     ++sample) {
                    const double t = static_cast<double>(sample) / samples;
                    const double u = 1 - t;
                    if (rects[box].contains(u * u * u * at(0) + 3 * u * u * t * at(1) + 3 * u * t * t * at(2) +
                                            t * t * t * at(3)))
                        return QString("the edge from %1 to %2 runs through box %3").arg(from).arg(to).arg(box);
                }
            }
        }
        return {};
    }

    static QString flawOf(const Diagram& diagram, const Drawing& drawing)
    {
        std::vector<QRectF> rects;
        for (std::size_t box = 0; box < diagram.boxes.size(); ++box)
            rects.push_back(rectOf(drawing.centers.at(box), diagram.boxes[box]));
        for (const Stub& stub : drawing.stubs)
            rects.push_back(rectOf(stub.center, Stub::size));
        for (std::size_t box = 0; box < rects.size(); ++box) {
            for (std::size_t other = 0; other < box; ++other) {
                if (rects[box].intersects(rects[other]))
                    return QString("boxes %1 and %2 overlap").arg(other).arg(box);
            }
        }
        QStringList flaws;
        // An op that reads a tensor twice gets one stub for both.
        std::map<std::array<std::size_t, 3>, int> stubEnds;
        const auto endsOf = [&](std::size_t index) -> int& {
            const Edge& edge = diagram.edges[index];
            return stubEnds[{edge.from, edge.to, edge.net}];
        };
        for (std::size_t tag = diagram.boxes.size(); const Stub& stub : drawing.stubs) {
            flaws.append(
                flawOfCurve(stub.curve, rects, stub.isOutgoing ? stub.box : tag, stub.isOutgoing ? tag : stub.box));
            for (const std::size_t edge : stub.edges)
                ++endsOf(edge);
            ++tag;
        }
        for (std::size_t index = 0; index < diagram.edges.size(); ++index) {
            if (endsOf(index) != 2)
                flaws.append(
                    flawOfCurve(drawing.curves.at(index), rects, diagram.edges[index].from, diagram.edges[index].to));
        }
        flaws.removeAll(QString());
        return flaws.value(0);
    }

private Q_SLOTS:
    void modelsAreDrawnCleanly()
    {
        for (const Graph& graph :
             {test::transformer(400), test::transformer(900, 5), test::uNet(24), test::fanOut(60)}) {
            for (const LongEdges longEdges : {LongEdges::Automatic, LongEdges::Drawn}) {
                Solver solver;
                const Diagram diagram = diagramOf(graph);
                QCOMPARE(flawOf(diagram, draw(diagram, longEdges, solver)), "");
                QVERIFY(solver.statistics().solved > 0);
            }
        }
    }

    void randomDiagramsAreDrawnCleanly()
    {
        Solver solver;
        for (unsigned seed = 0; seed < 120; ++seed) {
            const Diagram diagram = randomDiagram(seed, 1 + seed * 4, seed % 5 == 0);
            const QString flaw =
                flawOf(diagram, draw(diagram, seed % 2 == 0 ? LongEdges::Stubs : LongEdges::Automatic, solver));
            QVERIFY2(flaw.isEmpty(), qPrintable(QString("seed %1: %2").arg(seed).arg(flaw)));
        }
    }

    void withoutGraphvizTheDrawingIsPlainButClean()
    {
        Solver solver(programFolder() / "absent");
        for (const Diagram& diagram :
             {randomDiagram(3, 300), diagramOf(test::fanOut(40)), diagramOf(test::transformer(300, 2))})
            QCOMPARE(flawOf(diagram, draw(diagram, LongEdges::Automatic, solver)), "");
        QVERIFY(solver.statistics().fallbacks > 0);
        QCOMPARE(solver.statistics().solved, 0U);
    }

    void aMaskBecomesStubsAndResidualsNeverDo()
    {
        Solver solver;
        const Graph graph = test::transformer(1000);
        const Diagram diagram = diagramOf(graph);
        const Drawing drawing = draw(diagram, LongEdges::Automatic, solver);
        QVERIFY(drawing.stubs.size() > 20);
        for (std::size_t index = 0; index < diagram.edges.size(); ++index) {
            // The mask's box follows the two inputs.
            QCOMPARE(drawing.curves[index].empty(), diagram.edges[index].from == 2);
        }
        QVERIFY(draw(diagram, LongEdges::Drawn, solver).stubs.empty());
    }

    void repeatedBlocksAreSolvedOnce()
    {
        const auto solved = [](int ops) {
            Solver solver;
            draw(diagramOf(test::transformer(ops)), LongEdges::Automatic, solver);
            return solver.statistics().solved;
        };
        QCOMPARE(solved(5000), solved(1000));
    }

    void aLocalChangeSolvesFewSegments()
    {
        for (Diagram diagram : {diagramOf(test::transformer(2000, 7)), randomDiagram(8, 2000)}) {
            Solver solver;
            draw(diagram, LongEdges::Automatic, solver);
            const std::size_t first = solver.statistics().solved;
            diagram.boxes[1000].width += 8;
            draw(diagram, LongEdges::Automatic, solver);
            QVERIFY(first > 20);
            QVERIFY(solver.statistics().solved - first <= 4);
        }
    }

    void aVeryLongChainIsAStraightLine()
    {
        Diagram diagram{std::vector<Size>(30'000, {80, 26})};
        for (std::size_t box = 1; box < diagram.boxes.size(); ++box)
            diagram.edges.push_back({box - 1, box, box});
        Solver solver;
        const Drawing drawing = draw(diagram, LongEdges::Automatic, solver);
        QCOMPARE(drawing.centers.back().x, drawing.centers.front().x);
        QCOMPARE(drawing.centers.back().y - drawing.centers.front().y, 29'999 * (26 + rankGap));
    }
};

QTEST_GUILESS_MAIN(LayoutTest)
#include "layout_test.moc"
