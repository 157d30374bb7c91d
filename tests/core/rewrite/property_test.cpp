#include "core/graph/diff.h"
#include "tests/support/random_graph.h"
#include "tests/support/support.h"

#include <QTest>

#include <ranges>
#include <set>

using namespace graft;
using namespace graft::test;

/// Set GRAFT_TEST_GRAPHS to try more graphs than CI does.
class PropertyTest : public QObject {
    Q_OBJECT

    static unsigned graphCount() { return std::max(400, qEnvironmentVariableIntValue("GRAFT_TEST_GRAPHS")); }

    static void requireGoodDefaultResult(const Graph& graph, std::set<const Rule*>& used)
    {
        const Model original = Model::of(graph);
        const Buffer before = bytesOf(original);
        // Valid, the same interface and the same results.
        rewritten(graph, "");
        const Rewrite rewrite = applied(graph, "");
        const auto copies = std::ssize(graph.dialect().overwrites(graph));
        if (sizeOf(rewrite.result).ops > sizeOf(original).ops + copies)
            fail("it has more ops");
        for (const FoundMatch& left : findMatches(rewrite.result, allRules()).matches) {
            if (left.isDefault() && applyMatch(rewrite.result, left).warnings.at(0).code != "overwrite")
                fail("{} still matches", left.site.rule->name);
        }
        if (!graph.dialect().overwrites(rewrite.result.graph(0)).empty())
            fail("LiteRT would overwrite a tensor");
        // Undoing is going back along the snapshots, which the rewrites must have left as they were.
        Model undone = rewrite.result;
        for (const Pass& pass : rewrite.passes | std::views::reverse) {
            used.insert(pass.rule);
            if (std::exchange(undone.graphs.at(pass.graph), pass.before) != pass.after)
                fail("the history has a gap");
        }
        if (bytesOf(undone) != before || !diff(original, undone).empty())
            fail("undoing does not restore the original");
    }

private Q_SLOTS:
    void theDefaultSetKeepsItsPromises()
    {
        std::set<const Rule*> used;
        for (unsigned seed = 0; seed < graphCount(); ++seed) {
            const QString error = errorOf([&] { requireGoodDefaultResult(randomGraph(seed), used); });
            if (!error.isEmpty())
                std::fprintf(stderr, "%s\n", qPrintable(error));
            QVERIFY2(error.isEmpty(), qPrintable(QString("seed %1").arg(seed)));
        }
        // These graphs are TFLite's.
        const RuleList ofOnnx = rulesNamed({"fold-sizes", "merge-slices", "recover-layer-norm"});
        for (const Rule* rule : defaultRules())
            QVERIFY2(used.contains(rule) != contains(ofOnnx, rule), rule->name.data());
    }

    void everyMatchIsRightOnItsOwn()
    {
        const Checker checker(runtime());
        for (unsigned seed = 0; seed < graphCount() / 2; ++seed) {
            const Model model = Model::of(withoutOverwrites(randomGraph(1'000'000 + seed)));
            for (const FoundMatch& found : findMatches(model, allRules()).matches) {
                if (found.site.rule->name.ends_with("fake-quant")) // These are meant to change the numbers.
                    continue;
                const Rewrite rewrite = applyMatch(model, found, {.evaluator = runtime().evaluator()});
                if (!rewrite.warnings.empty() && rewrite.warnings.front().code == "overwrite")
                    continue;
                Verdict verdict = checker.checkHistory(model, rewrite.passes);
                if (const Verdict step = checker.checkStep(rewrite.passes); step.gap != Verdict::Gap::NothingToCompare)
                    verdict.merge(step);
                QVERIFY2(rewrite.applied() == 1 && verdict.status == Verdict::Status::Passed,
                         fmt::format("seed {}, {}: {}\n{}\nbecame\n{}", seed, found.site.rule->name,
                                     verdictText(verdict), print(model.graph(0)), print(rewrite.result.graph(0)))
                             .c_str());
            }
        }
    }
};

QTEST_GUILESS_MAIN(PropertyTest)
#include "core/graph/lists.h"
#include "property_test.moc"
