#include "resources/sample.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/support.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

class DriverTest : public QObject {
    Q_OBJECT

    static Rule swapping(Kind from, Kind to)
    {
        return {.name = "swap", .roots = {from}, .match = [to](const Graph& graph, NodeId id) -> Outcome {
                    const ValueId result = graph.output(id);
                    const Op replacement{to, graph.node(id).inputs};
                    return Match{{id}, "swap", [=](Edit& edit) { edit.redefine(result, replacement); }};
                }};
    }

    static Model oneRelu()
    {
        Builder b;
        return Model::of(b.finish({b.map("RELU", {b.input(image)})}));
    }

    /// How often the default rules are asked, on their way to a fixed point.
    static std::int64_t matchCalls(const Graph& graph)
    {
        std::int64_t calls = 0;
        std::vector<Rule> counting;
        for (const Rule* rule : defaultRules()) {
            counting.push_back(*rule);
            counting.back().match = [rule, &calls](const Graph& inner, NodeId id) {
                ++calls;
                return rule->match(inner, id);
            };
        }
        RuleList list(counting.size());
        std::ranges::transform(counting, list.begin(), [](const Rule& rule) { return &rule; });
        applyRules(Model::of(graph), list);
        return calls;
    }

private Q_SLOTS:
    void everyRuleMatchesInTheSample()
    {
        const Findings findings = findMatches(sampleModel(), allRules());
        for (const Rule* rule : allRules())
            QVERIFY2(
                std::ranges::any_of(findings.matches, [&](const FoundMatch& found) { return found.site.rule == rule; }),
                rule->name.data());
        QVERIFY(!findings.nearMisses.empty());
    }

    void oneMatchChangesOnlyItsPlace()
    {
        const Model model = Model::of(transformer(100));
        const RuleList clamps{&ruleNamed("clamp-to-relu")};
        const Findings before = findMatches(model, clamps);
        const Model after = applyMatch(model, before.matches.at(1)).result;
        QCOMPARE(sizeOf(after).ops, sizeOf(model).ops - 1);
        const Findings left = findMatches(after, clamps);
        QCOMPARE(left.matches.size(), before.matches.size() - 1);
        QVERIFY(left.matches.front().site == before.matches.front().site);
    }

    void rulesReachEverySubgraph()
    {
        Model model = oneRelu();
        model.graphs.push_back(std::make_shared<const Graph>(transformer(10)));
        const Rewrite rewrite = applyRules(model, {&ruleNamed("clamp-to-relu")});
        QCOMPARE(rewrite.passes.at(0).graph, 1U);
        QVERIFY(rewrite.result.graphs[0] == model.graphs[0]);
    }

    void rulesThatUndoEachOtherStop()
    {
        const Rule there = swapping(Kind::Relu, Kind::Relu6);
        const Rule back = swapping(Kind::Relu6, Kind::Relu);
        const Rule forever = swapping(Kind::Relu, Kind::Relu);
        QCOMPARE(applyRules(oneRelu(), {&there, &back}).warnings.size(), 1U);
        QCOMPARE(applyRules(oneRelu(), {&forever}).warnings.size(), 1U);
        QVERIFY(applyRules(oneRelu(), {&there}).warnings.empty());
    }

    void aRuleThatBreaksTheGraphIsNamed()
    {
        const Rule broken{
            .name = "broken", .roots = {Kind::Relu}, .match = [](const Graph& graph, NodeId id) -> Outcome {
                return Match{{id}, "", [y = graph.output(id)](Edit& edit) { edit.redefine(y, {Kind::Relu6, {y}}); }};
            }};
        VERIFY_CONTAINS(errorOf([&] { applyRules(oneRelu(), {&broken}); }), "The rule broken was not applied");
    }

    void matchCallsGrowLinearly()
    {
        const std::int64_t few = matchCalls(transformer(400));
        QVERIFY(few > 0);
        QVERIFY(matchCalls(transformer(4000)) <= 11 * few);
    }

    void itCanBeCancelled()
    {
        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, applyRules(sampleModel(), allRules(), {.stop = stop.get_token()}));
        QVERIFY_THROWS_EXCEPTION(Cancelled, findMatches(sampleModel(), allRules(), stop.get_token()));
    }
};

QTEST_GUILESS_MAIN(DriverTest)
#include "driver_test.moc"
