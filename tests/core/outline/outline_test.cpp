#include "core/outline/cost_table.h"
#include "core/outline/regrouping.h"
#include "core/outline/scopes.h"
#include "core/rewrite/catalog.h"
#include "core/rewrite/driver.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/random_graph.h"
#include "tests/support/support.h"

#include <QTest>

#include <random>
#include <ranges>

using namespace graft;
using namespace graft::test;

class OutlineTest : public QObject {
    Q_OBJECT

    static Outline outlined(Graph graph) { return outlineOf(std::make_shared<const Graph>(std::move(graph))); }

    /// Empty if the order is topological and the groups are a tree of ranges. `isFound` adds the limits.
    static QString flawOf(const Outline& outline, bool isFound = true)
    {
        const Graph& graph = *outline.graph;
        for (const NodeId id : graph.order()) {
            for (const ValueId input : graph.node(id).inputs) {
                if (graph.producer(input) != noNode && outline.placeOf(graph.producer(input)) > outline.placeOf(id))
                    return "an op comes before its source";
            }
        }
        const auto ops = outline.opsByGroup();
        if (std::ranges::distance(ops | std::views::join) != std::ssize(graph.order()))
            return "an op is not in exactly one group";
        for (const Group& group : outline.groups) {
            const auto members = outline.membersOf(group);
            const auto groups = std::ranges::count_if(members, [](const auto& member) { return member.group; });
            if (group.exists() && (groups != std::ssize(group.children) || members.back().range.end != group.range.end))
                return "the groups in a group overlap";
            if (isFound &&
                (members.size() > mostBoxesInLevel || std::ssize(outline.groupsAround(group)) + 2 > mostLevels))
                return "it is past a limit";
            if (group.exists() && group.label().empty())
                return "a group has no label";
        }
        return {};
    }

    static QString titlesIn(const Outline& outline, const Group& group)
    {
        QStringList titles;
        for (const std::uint32_t child : group.children)
            titles.append(QString::fromStdString(outline.groups[child].title()));
        return titles.join('|');
    }

    static Graph chainOf(const std::vector<std::string>& ops,
                         const std::function<std::string(std::size_t)>& nameAt = {})
    {
        Builder b;
        ValueId x = b.input({1, 4});
        for (std::size_t index = 0; index < ops.size(); ++index)
            x = b.node(ops[index], {x}, {{.name = nameAt ? nameAt(index) : "", .type = {DType::Float32, {1, 4}}}})[0];
        return b.finish({x});
    }

    static std::vector<std::string> randomOps(std::size_t count, unsigned seed)
    {
        const std::array kinds{"SIN", "COS", "ABS", "NEG", "EXP", "TANH", "FLOOR", "CEIL", "SQUARE"};
        std::mt19937 random(seed);
        std::vector<std::string> ops(count);
        std::ranges::generate(ops, [&] { return kinds.at(random() % kinds.size()); });
        return ops;
    }

private Q_SLOTS:
    void everyKindOfGraphKeepsToTheLimits()
    {
        for (Graph graph : {transformer(3000), transformer(3000, 5), uNet(60), fanOut(700), maskedLayers(2000),
                            wideLayers(3000), chainOf(std::vector<std::string>(9000, "ABS")),
                            chainOf(randomOps(9000, 1)), chainOf({}), chainOf({"ABS"})})
            QCOMPARE(flawOf(outlined(std::move(graph))), "");
        for (unsigned seed = 1; seed <= 200; ++seed)
            QCOMPARE(flawOf(outlined(randomGraph(seed))), "");
    }

    void scopesWithinScopesDoNotPassTheDepth()
    {
        // Each scope has a few ops of its own, and then the next scope.
        const auto nameAt = [](std::size_t index) {
            std::string name;
            for (std::size_t level = 0; level < index / 40; ++level)
                name += "in/";
            return name + fmt::format("own/{}", index);
        };
        QCOMPARE(flawOf(outlined(chainOf(randomOps(640, 2), nameAt))), "");
    }

    void scopesAreReadAsConvertersWriteThem()
    {
        const auto nameAt = [](std::size_t index) {
            const std::string name = fmt::format("net/{}/op_{}", index < 9 ? "encoder" : "decoder", index);
            const std::array forms{name, "jit(main)/" + name, ";" + name + ";net/other/bias",
                                   "StatefulPartitionedCall/" + name};
            return index == 4 ? std::string("tfl.added") : forms.at(index % forms.size());
        };
        const Outline outline = outlined(chainOf(randomOps(20, 3), nameAt));
        QCOMPARE(titlesIn(outline, outline.whole()), "encoder|decoder");
        QCOMPARE(nameOfRun("block_2", "block_11"), "block_2 … 11");
        QCOMPARE(nameOfRun("stem", "block_1"), "stem … block_1");
    }

    void copiesAreOneStackWhateverTheOrderOfTheFile()
    {
        Builder b;
        ValueId x = b.conv(b.input({1, 8, 8, 3}), {});
        for (int block = 0; block < 12; ++block) {
            const auto gate = [&] { return b.map("TANH", {b.conv(x, {})}); };
            const ValueId early = block % 3 == 0 ? gate() : noValue;
            const ValueId wide = b.conv(b.conv(x, {}), {});
            x = b.map("ADD", {b.map("MUL", {wide, early == noValue ? gate() : early}), x});
        }
        const Outline outline = outlined(b.finish({x}));
        QCOMPARE(titlesIn(outline, outline.whole()), "(conv, conv, conv, tanh, add) × 12");
        QCOMPARE(outline.copiesOf(outline.groups.back()).size(), 12U);
    }

    void theBranchesOfSeveralWideJoinsStayWhole()
    {
        Builder b;
        const ValueId x = b.map("ABS", {b.input({1, 4})});
        std::vector<ValueId> boxes;
        std::vector<ValueId> scores;
        for (int branch = 0; branch < 20; ++branch) {
            const ValueId kept = b.map("COS", {b.map("SIN", {x})});
            boxes.push_back(b.map("NEG", {b.map("EXP", {kept})}));
            scores.push_back(b.map("TANH", {kept}));
        }
        const Outline outline = outlined(b.finish({b.concat(boxes, 1), b.concat(scores, 1)}));
        const Group& stack = outline.groups.at(outline.whole().children.at(0));
        QCOMPARE((Ints{stack.copies, stack.ops}), (Ints{20, 100}));
    }

    void aTallStackCountsAllItsCopies()
    {
        const Outline outline = outlined(clampedLayers(120, 4));
        const Group& stack = outline.groups.at(outline.whole().children.at(0));
        QCOMPARE(stack.copies, 120U);
        QCOMPARE(stack.children.size(), 3U);
        QCOMPARE(stack.contents, "dense, maximum, minimum");
    }

    void attentionIsToldByItsOps()
    {
        VERIFY_CONTAINS(QString::fromStdString(outlined(transformer(300)).whole().contents), "attention");
    }

    void groupsSurviveAStepAndItsUndo()
    {
        Outliner outliner;
        const Model before = Model::of(clampedLayers(20, 4));
        const Model after = applyRules(before, {&ruleNamed("clamp-to-relu")}).result;
        const auto first = outliner.structureOf(before, 0);
        const auto second = outliner.structureOf(after, 0);
        const Group* copy = second->outline(0).find(first->outline(0).groups.back().id);
        QVERIFY(copy);
        QCOMPARE(copy->contents, "dense, ReLU6");
        QCOMPARE(second->shareOf(0, *copy), 1.0 / 20);
        QCOMPARE(outliner.structureOf(before, 0)->outline(0).whole().id, first->outline(0).whole().id);
    }

    void anyRewriteAndAnyGroupingLeaveATree()
    {
        for (unsigned seed = 1; seed <= 120; ++seed) {
            const Model model = Model::of(seed % 3 == 0 ? transformer(200, seed) : randomGraph(seed));
            Outline outline = outlineOf(model.graphs[0]);
            std::mt19937 random(seed);
            for (int round = 0; round < 4 && outline.order.size() > 3; ++round) {
                std::vector<NodeId> ops;
                std::ranges::sample(outline.order, std::back_inserter(ops), 2 + random() % 3, random);
                outline = withGroup(outline, ops, "mine");
                QCOMPARE(flawOf(outline, false), "");
                for (const NodeId id : ops)
                    QVERIFY(outline.groups.back().range.holds(outline.placeOf(id)));
            }
            const Model rewritten = applyRules(model, defaultRules({})).result;
            outline = carriedOver(outline, rewritten.graphs[0]);
            QCOMPARE(flawOf(outline, false), "");
            QCOMPARE(flawOf(withoutGroup(outline, outline.groups.back().id), false), "");
            QCOMPARE(flawOf(carriedOver(outline, model.graphs[0]), false), "");
        }
    }

    void aGroupTakesOnlyWhatLiesBetweenItsOps()
    {
        Builder b;
        const ValueId first = b.map("ABS", {b.input({1, 4})});
        const ValueId aside = b.map("EXP", {b.map("NEG", {b.map("COS", {first})})});
        const ValueId last = b.map("TANH", {b.map("SIN", {first})});
        const Outline outline = outlined(b.finish({aside, last}));
        const Graph& graph = *outline.graph;
        QCOMPARE(withGroup(outline, {graph.producer(first), graph.producer(last)}, "").groups.back().contents,
                 "abs, sin, tanh");
        QVERIFY_THROWS_EXCEPTION(Error, withGroup(outline, {graph.producer(first)}, ""));
    }

    void sumsAddUpToTheTotal()
    {
        const auto structure = Outliner().structureOf(loopOverLayer(7), 0);
        for (const SummedBy by : {SummedBy::Op, SummedBy::Type}) {
            Cost sum;
            for (const CostRow& row : costRows(*structure, by))
                sum.add(row.cost);
            QCOMPARE(sum.multiplyAccumulates, 8 * 16);
            QCOMPARE(sum.weightBytes, structure->costs.total.weightBytes);
        }
    }

    void aNameStaysTextInATable()
    {
        const std::string csv = csvOf({{"ADD", "=1+\"2\",\n3"}}, SummedBy::Op, {});
        VERIFY_CONTAINS(QString::fromStdString(csv), "\"ADD\",\"'=1+\"\"2\"\",\n3\",0,1,");
    }
};

QTEST_GUILESS_MAIN(OutlineTest)
#include "outline_test.moc"
