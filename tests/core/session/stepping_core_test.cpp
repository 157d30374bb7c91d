#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/inspect/rewrite_diff.h"
#include "core/session/session.h"
#include "core/session/survey.h"
#include "tests/support/random_graph.h"
#include "tests/support/support.h"

using namespace graft;
using namespace graft::test;

/// Matches that another rule opens up, the oldest runtime, and changes by rewrite.
class SteppingCoreTest : public QObject {
    Q_OBJECT

    static QString resultOf(const Graph& graph, const Command& command)
    {
        Session session({.model = Model::of(graph)});
        session.add(command, {runtime()});
        if (const Verdict verdict = session.check({runtime()}).verdict; verdict.status != Verdict::Status::Passed)
            fail("{}", verdictText(verdict));
        return printed(session.model().graph(0));
    }

    static Survey triedOn(const Model& model, const RuleChoices& choices = {})
    {
        const RewriteOptions options{.evaluator = runtime().evaluator(), .settings = choices.settings()};
        return withTrials(surveyOf(model, allRules(), choices, options), allRules(), choices, options);
    }

    /// RELU, then a pair whose upper bound takes two ops to compute, beside a constant that is none of its business.
    static Graph clampBehindArithmetic(float high = 6)
    {
        Builder b;
        const ValueId bound = b.map("NEG", {b.map("NEG", {b.scalar(high)})});
        const ValueId clamped =
            b.map("MAXIMUM", {b.map("MINIMUM", {b.map("RELU", {b.input(image)}), bound}), b.scalar(0)});
        return b.finish({b.map("ADD", {clamped, b.map("ABS", {b.weights({3})})})});
    }

    static ValueId filledByAnOp(Builder& b, const Shape& shape, float number)
    {
        return b.node("FILL", {b.ints(shape), b.scalar(number)}, {{.type = {DType::Float32, shape}}}).front();
    }

private Q_SLOTS:
    void aNamedRuleComputesOnlyTheConstantsThatItNeeds()
    {
        const QString result = resultOf(clampBehindArithmetic(), commands::applyRules({"clamp-to-relu"}, {}));
        QCOMPARE(result.count("RELU"), 1);
        QVERIFY(result.contains("RELU6") && result.contains("ABS") && !result.contains("NEG"));
    }

    void withoutTheRuleForConstantsNoneIsComputed()
    {
        const Command command = commands::applyRules({"clamp-to-relu"}, {.skipped = {"Fold-Constants"}});
        QCOMPARE(resultOf(clampBehindArithmetic(), command).count("NEG"), 2);
    }

    void aVersion1RecipeStillFindsItsConstants()
    {
        const Recipe recipe = parseRecipe(
            Buffer::ofText(R"({"graft_recipe": 1, "steps": [{"step": "rules", "rules": ["clamp-to-relu"]}]})"), ".");
        QCOMPARE(resultOf(clampBehindArithmetic(), recipe.steps.at(0)).count("NEG"), 2);
    }

    void aLargeFillIsComputedOnlyWhereARuleUsesItUp()
    {
        const Shape large{1, 32, 32, 8};
        Builder b;
        const ValueId clamped =
            b.map("MAXIMUM", {b.map("MINIMUM", {b.input(large), filledByAnOp(b, large, 6)}), b.scalar(0)});
        const QString result =
            resultOf(b.finish({b.map("ADD", {clamped, filledByAnOp(b, large, 2)})}), commands::applyRules({}, {}));
        QVERIFY2(result.contains("RELU6") && result.count("FILL") == 1, qPrintable(result));
    }

    void everyOpenedMatchAppliesAndReplaysAlike()
    {
        int opened = 0;
        for (unsigned seed = 1; seed <= 150; ++seed) {
            const Model model = Model::of(randomGraph(seed));
            for (const FoundMatch& found : triedOn(model).findings.matches) {
                if (!found.opening)
                    continue;
                const Rewrite direct = applyFoundMatch(model, found, {}, {runtime()}).rewrite;
                const QString label =
                    QString("seed %1: %2 %3").arg(seed).arg(found.site.rule->name.data(), textOf(direct.warnings));
                QVERIFY2(!direct.passes.empty() || direct.warnings.at(0).code == "overwrite", qPrintable(label));
                const Rewrite replayed = run(commands::applyMatch(model, found, {}), model, {runtime()}).rewrite;
                QCOMPARE(printed(replayed.result.graph(0)), printed(direct.result.graph(0)));
                QVERIFY2(Checker(runtime()).checkStep(direct.passes).status != Verdict::Status::Failed,
                         qPrintable(label));
                ++opened;
            }
        }
        QVERIFY2(opened > 20, qPrintable(QString::number(opened)));
    }

    void noRuleGoesPastTheChosenRuntime()
    {
        for (unsigned seed = 1; seed <= 60; ++seed) {
            const Model model = Model::of(randomGraph(seed));
            const std::string release = tflite::shortRelease(tflite::oldestRuntime(model)->release);
            const Model result = run(commands::applyRules({}, {.runtime = release}), model, {runtime()}).rewrite.result;
            QVERIFY2(!Price::of(model, result).raisesRuntime(), qPrintable(QString::number(seed)));
        }
    }

    void aMatchThatIsTooNewIsANearMiss()
    {
        const Model model = Model::of(clampBehindArithmetic(1));
        QCOMPARE(triedOn(model).prices.at(&ruleNamed("clamp-to-relu")).runtimeAfter, "2.10.0");
        QVERIFY(!resultOf(model.graph(0), commands::applyRules({}, {.runtime = "2.4"})).contains("RELU_0_TO_1"));
    }

    void theQuantizerKeepsToTheRuntime()
    {
        Builder b;
        const Graph graph = b.finish({b.map("ABS", {b.conv(b.input(image), {})})});
        const auto needed = [&](const std::string& release) {
            const Command command = commands::quantize({.runtime = release}, {.isRandom = true});
            return tflite::oldestRuntime(run(command, Model::of(graph), {runtime()}).rewrite.result)->release;
        };
        QVERIFY(tflite::isOlderRelease("2.3", needed("")));
        QVERIFY(!tflite::isOlderRelease("2.3", needed("2.3")));
        VERIFY_CONTAINS(errorOf([&] { needed("1.13"); }), "1.13");
    }

    void releasesAreReadAsPeopleTypeThem()
    {
        for (const char* typed : {"2.4", " v2.4.0 ", "V2.4"})
            QCOMPARE(tflite::releaseNamed(typed), "2.4");
        for (const char* typed : {"", "2", "2,4", "2.4.x", "0.9", "new"})
            VERIFY_CONTAINS(errorOf([&] { tflite::releaseNamed(typed); }), "not a release");
    }

    void everyChangeOfARuleIsInOneOfItsGroups()
    {
        for (unsigned seed = 1; seed <= 60; ++seed) {
            const Model model = Model::of(randomGraph(seed));
            const Rewrite rewrite = run(commands::applyRules({}, {}), model, {runtime()}).rewrite;
            const auto changes = diff(model, rewrite.result);
            std::size_t grouped = 0;
            for (const ChangeGroup& group : groupChanges(model, rewrite.result, changes, rewrite.passes)) {
                QVERIFY2(group.rule, qPrintable(QString("seed %1: %2").arg(seed).arg(group.summary.c_str())));
                grouped += group.changes.size();
            }
            QCOMPARE(grouped, changes.size());
        }
    }

    void everyRuleHasATitle()
    {
        for (const Rule* rule : allRules())
            QVERIFY2(!rule->title.empty() && rule->title.size() <= 36, rule->name.data());
    }

    void aLongNameIsCutBetweenCharacters()
    {
        std::string name = "x";
        for (int count = 0; count < 100; ++count)
            name += "é";
        const QString brief = QString::fromStdString(shortened(name));
        QVERIFY(brief.size() < 50 && !brief.contains(QChar::ReplacementCharacter));
    }
};

QTEST_GUILESS_MAIN(SteppingCoreTest)
#include "stepping_core_test.moc"
