#include "core/rewrite/matching.h"
#include "resources/sample.h"
#include "tests/support/generated_graphs.h"
#include "tests/support/random_graph.h"
#include "tests/support/support.h"
#include "tests/support/wrong_rules.h"

#include <QTest>

#include <random>
#include <set>

using namespace graft;
using namespace graft::test;

class DriverTest : public QObject {
    Q_OBJECT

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
            if (rule->matchAll)
                continue;
            counting.back().match = nullptr;
            counting.back().matchWith = [rule, &calls](const Graph& inner, NodeId id, const RuleSettings& settings) {
                ++calls;
                return rule->match ? rule->match(inner, id) : rule->matchWith(inner, id, settings);
            };
        }
        RuleList list(counting.size());
        std::ranges::transform(counting, list.begin(), [](const Rule& rule) { return &rule; });
        applyRules(Model::of(graph), list);
        return calls;
    }

    static std::string textOf(const Findings& findings)
    {
        std::string text;
        for (const auto& [site, match, fidelity, feedsRounding, opening] : findings.matches) {
            text += fmt::format("{} {} {} {} {} {}:", site.rule->name, site.graph, indexOf(site.root), match.summary,
                                nameOf(fidelity), feedsRounding);
            for (const NodeId id : match.nodes)
                text += fmt::format(" {}", indexOf(id));
            text += '\n';
        }
        for (const auto& [site, reason] : findings.nearMisses)
            text += fmt::format("{} {} {} {}\n", site.rule->name, site.graph, indexOf(site.root), reason);
        return text;
    }

private Q_SLOTS:
    void anAnalysisFromAnEarlierOneFindsWhatAFreshOneDoes()
    {
        std::mt19937 random(1);
        Model several = sampleModel();
        several.graphs.push_back(std::make_shared<const Graph>(transformer(600, 2)));
        for (unsigned seed = 0; seed < 8; ++seed)
            several.graphs.push_back(std::make_shared<const Graph>(randomGraph(seed)));
        std::vector<Model> history{several};
        Analysis analysis = analysisOf(several, allRules(), {});
        for (int step = 0; step < 150; ++step) {
            // Matches that were carried over are applied too, and some steps jump about in the history.
            const auto& matches = analysis.findings.matches;
            history.push_back(step % 7 == 6 ? history[random() % history.size()]
                                            : applyMatch(analysis.model, matches.at(random() % matches.size())).result);
            analysis = analysisOf(history.back(), allRules(), {}, &analysis);
            QCOMPARE(textOf(analysis.findings), textOf(findMatches(history.back(), allRules())));
        }
    }

    void rulesLookAgainOnlyWhereWhatTheyReadHasChanged()
    {
        const Model model = Model::of(transformer(5000));
        const FoundMatch clamp = findMatches(model, {&ruleNamed("clamp-to-relu")}).matches.at(30);
        const auto callsAfterRewrite = [&](const std::function<void(const Graph&, NodeId)>& read) {
            int calls = 0;
            const Rule reading{.name = "reading", .match = [&](const Graph& graph, NodeId id) -> Outcome {
                                   ++calls;
                                   read(graph, id);
                                   return NoMatch{};
                               }};
            const Analysis earlier = analysisOf(model, {&reading}, {});
            calls = 0;
            analysisOf(applyMatch(model, clamp).result, {&reading}, {}, &earlier);
            return calls;
        };
        QVERIFY(callsAfterRewrite([](const Graph& graph, NodeId id) { graph.op(id); }) < 500);
        QVERIFY(callsAfterRewrite([&](const Graph& graph, NodeId) { graph.has(clamp.site.root); }) > 4900);
        QVERIFY(callsAfterRewrite([](const Graph& graph, NodeId) { graph.order(); }) > 4900);
    }

    void theSampleShowsEveryFamilyOfRules()
    {
        const Findings findings = findMatches(sampleModel(), allRules(), {.areNamed = true});
        const auto familyOf = [](const FoundMatch& found) { return found.site.rule->family; };
        for (const Rule* rule : allRules())
            QVERIFY2(std::ranges::count(findings.matches, rule->family, familyOf) > 0, rule->name.data());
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

    void aRewriteThatLiteRtWouldMiscomputeIsLeft()
    {
        // With a RESHAPE in the middle, the MUL would work in the memory of the sum, which the last op still reads.
        const auto model = [](bool reshapes) {
            Builder b;
            const ValueId sum = b.map("ADD", {b.map("NEG", {b.input({1, 6})}), b.scalar(2)});
            const ValueId product =
                b.map("MUL", {reshapes ? b.reshape(sum, {6, 1}) : b.transpose(sum, {1, 0}), b.scalar(100)});
            const ValueId safe = b.transpose(b.map("ABS", {product}), {1, 0});
            return reloaded(Model::of(b.finish({safe, b.map("TANH", {sum})})));
        };
        const Rewrite rewrite = applyRules(model(false), {&ruleNamed("transpose-to-reshape")});
        QCOMPARE(rewrite.applied(), 1);
        VERIFY_CONTAINS(printed(rewrite.result.graph(0)), "%3 = TRANSPOSE(%2");
        QCOMPARE(
            rewrite.warnings.at(0).message,
            "transpose-to-reshape left TRANSPOSE as it is: LiteRT would then overwrite a tensor before its last use.");
        QVERIFY(model(false).warnings.empty());
        VERIFY_CONTAINS(model(true).warnings.at(0).message.c_str(), "lets MUL overwrite 'add'");
        // Their graphs mean the same, so only the run on LiteRT's own memory plan tells them apart.
        QCOMPARE(verdictText(Checker(runtime()).compareModels(model(true), model(false))), "passed, identical");
        VERIFY_CONTAINS(verdictText(Checker(runtime()).compareModels(model(false), model(true))).c_str(),
                        "failed: run as an application would");
    }

    void anOverwriteAtALargerBatchIsFound()
    {
        // At a batch of 1 the SUB works in the memory of its first operand, and at any other in that of the sum.
        Builder b;
        const ValueId sum = b.map("ADD", {b.map("NEG", {b.input({-1, 6})}), b.scalar(2)});
        const ValueId rest = b.map("SUB", {b.map("NEG", {b.input({1, 2, 3})}), b.reshape(sum, {-1, 2, 3})});
        const Graph graph = b.finish({b.map("ABS", {rest}), b.map("TANH", {sum})});
        QVERIFY(graph.dialect().overwrites(graph).at(0).victim == sum);
    }

    void aChainStartsAfterASliceOfADynamicTensor()
    {
        // The slice's second reader would protect the chain, if the slice were part of it.
        Builder b;
        const ValueId slice = b.op("SLICE", {b.input({-1, 8}), b.ints({0, 2}), b.ints({-1, -1})}, {-1, 6});
        const ValueId sum = b.map("ADD", {b.reshape(slice, {-1, 2, 3}), b.scalar(2)});
        const ValueId product = b.map("MUL", {b.reshape(sum, {-1, 6}), b.scalar(100)});
        const Graph graph = b.finish({b.map("ABS", {product}), b.map("TANH", {sum}), b.map("NEG", {slice})});
        QVERIFY(graph.dialect().overwrites(graph).at(0).victim == sum);
    }

    void matchCallsGrowLinearly()
    {
        // Transposes around the layers of one long residual chain make a single region of the whole graph.
        const auto channelsFirst = [](int ops) {
            Builder b;
            ValueId x = b.input({1, 2, 3, 4});
            while (std::ssize(b.graph().order()) < ops) {
                const ValueId padded = b.pad(x, {0, 0, 1, 1}, {0, 0, 1, 1});
                const ValueId layer = b.conv(b.transpose(padded, {0, 2, 3, 1}), {.channels = 2, .valid = true});
                x = b.map("RELU",
                          {b.map("ADD", {x, b.map("MUL", {b.transpose(layer, {0, 3, 1, 2}), b.weights({2, 1, 1})})})});
            }
            return b.finish({x});
        };
        for (const auto& make :
             std::vector<std::function<Graph(int)>>{channelsFirst, [](int ops) { return transformer(ops); }}) {
            const std::int64_t few = matchCalls(make(400));
            QVERIFY(few > 400);
            QVERIFY(matchCalls(make(4000)) <= 11 * few);
        }
    }

    void itCanBeCancelled()
    {
        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, applyRules(sampleModel(), allRules(), {.stop = stop.get_token()}));
        QVERIFY_THROWS_EXCEPTION(Cancelled, findMatches(sampleModel(), allRules(), {}, stop.get_token()));
    }
};

QTEST_GUILESS_MAIN(DriverTest)
#include "driver_test.moc"
