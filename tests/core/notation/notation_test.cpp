#include "core/notation/pattern.h"
#include "core/notation/reading.h"
#include "core/session/session.h"
#include "tests/support/support.h"

#include <QTest>

#include <random>

using namespace graft;
using namespace graft::test;
using notation::Expression;

class NotationTest : public QObject {
    Q_OBJECT

    std::mt19937 m_random;

    std::string randomName()
    {
        static const std::vector<std::string> pieces{"x", "_", "7", "/", " ", "\"",  "\\", "é", "(",
                                                     ",", "=", "#", "-", "e", "inf", "->", "."};
        std::string name;
        for (auto count = 1 + m_random() % 4; count > 0; --count)
            name += pieces[m_random() % pieces.size()];
        return name;
    }

    Expression randomExpression(int depth)
    {
        Expression made{static_cast<Expression::Form>(m_random() % (depth == 0 ? 3 : 4))};
        if (made.form == Expression::Form::Name)
            made.name = randomName();
        if (made.form == Expression::Form::Numbers) {
            made.literal.shape.resize(m_random() % 3);
            std::ranges::generate(made.literal.shape, [&] { return 1 + m_random() % 3; });
            made.literal.numbers.resize(static_cast<std::size_t>(staticCount(made.literal.shape)));
            for (double& number : made.literal.numbers)
                number = std::ldexp(static_cast<double>(m_random() % 2001) / 1000 - 1,
                                    static_cast<int>(m_random() % 200) - 100);
        }
        if (made.form == Expression::Form::Op) {
            made.name = m_random() % 2 == 0 ? "ADD" : "CONV_2D";
            for (auto count = m_random() % 4; count > 0; --count)
                made.inputs.push_back(randomExpression(depth - 1));
            if (m_random() % 2 == 0)
                made.settings = {{"padding", "SAME"}, {"alpha", "-0.5"}, {"squeeze_dims", "[1, 2]"}};
        }
        return made;
    }

    /// Two swishes, with their operands in either order, and a gate that only looks like one.
    static Model swishes()
    {
        Builder b;
        const ValueId x = b.input({1, 8});
        const ValueId y = b.map("MUL", {x, b.map("LOGISTIC", {x})});
        const ValueId z = b.map("MUL", {b.map("LOGISTIC", {y}), y});
        const ValueId gated = b.map("MUL", {x, b.map("LOGISTIC", {z})});
        return Model::of(b.finish({b.map("ADD", {gated, b.filled({8}, 3)}, Builder::fused("RELU"))}));
    }

    static std::size_t found(const char* pattern)
    {
        return notation::occurrencesOf(swishes(), notation::parse(pattern)).size();
    }

    static Session withRule(const std::string& text)
    {
        RuleChoices choices;
        addOwnRules(choices.own, text);
        Session session({.model = swishes()});
        session.add(commands::applyRules({std::string(choices.own.front()->name)}, choices), {runtime()});
        return session;
    }

private Q_SLOTS:
    void whatIsPrintedReadsBackEqual()
    {
        for (unsigned seed = 0; seed < 3000; ++seed) {
            m_random.seed(seed);
            const Expression made = randomExpression(4);
            const std::string text = notation::print(made);
            QVERIFY2(errorOf([&] { notation::parse(text); }).isEmpty() && notation::parse(text) == made, text.c_str());
        }
    }

    void errorsHaveTheirPlace()
    {
        const auto error = [](const std::string& text) { return errorOf([&] { notation::parse(text); }); };
        VERIFY_CONTAINS(error("TANH(x"), "column 7");
        VERIFY_CONTAINS(error("ADD(x, [[1, 2], [3]])"), "column");
        VERIFY_CONTAINS(error("x y"), "column 3");
        VERIFY_CONTAINS(error(std::string(100'000, '[')), "deep");
    }

    void patternsMatchEitherWayRound()
    {
        QCOMPARE(found("MUL(x, LOGISTIC(x))"), 2);
        QCOMPARE(found("mul(_, logistic(_))"), 3);
        QCOMPARE(found("ADD(x, 3)"), 0);
        QCOMPARE(found("ADD(3, x, fused_activation_function=RELU)"), 1);
        QCOMPARE(found("ADD(x, 4, fused_activation_function=RELU)"), 0);
        VERIFY_CONTAINS(errorOf([] { found("MULL(x)"); }), "no op named 'MULL'");
    }

    void aSelectionBecomesAPattern()
    {
        const Model model = swishes();
        const std::vector<NodeId>& order = model.graph(0).order();
        QCOMPARE(notation::print(notation::patternOf(model.graph(0), {order[0], order[1]})), "MUL(x, LOGISTIC(x))");
        VERIFY_CONTAINS(errorOf([&] { notation::patternOf(model.graph(0), {order[0], order[4]}); }), "one result");
    }

    void aRuleIsCheckedUnlessItIsLossy()
    {
        const auto status = [](const char* rule) { return withRule(rule).check({runtime()}).verdict.status; };
        QCOMPARE(status("a: MUL(x, LOGISTIC(x)) -> MUL(x, ADD(MUL(TANH(MUL(x, 0.5)), 0.5), 0.5))"),
                 Verdict::Status::Passed);
        QCOMPARE(status("a: MUL(x, LOGISTIC(x)) -> HARD_SWISH(x)"), Verdict::Status::Failed);
        QCOMPARE(status("a (Lossy): MUL(x, LOGISTIC(x)) -> HARD_SWISH(x) # cheaper"), Verdict::Status::Passed);
    }

    void aRecipeCarriesItsRules()
    {
        const Session first = withRule("harden (lossy): MUL(x, LOGISTIC(x)) -> HARD_SWISH(x)\nunused: EXP(x) -> x");
        const Buffer text = recipeText(first.recipe(1), "/");
        QVERIFY(text.text().find("unused") == std::string_view::npos);
        Session second({.model = swishes()});
        second.replay(parseRecipe(text, "/"), {runtime()});
        QVERIFY(bytesOf(second.model()) == bytesOf(first.model()));
    }

    void aNearMissHasItsReason()
    {
        RuleList own;
        addOwnRules(own, "a: ADD(x, 3) -> x\nb: LOGISTIC(x) -> MEAN(x, [1])");
        const Findings findings = findMatches(swishes(), own);
        QVERIFY(findings.matches.empty());
        QCOMPARE(findings.nearMisses.front().reason, "its ADD has a fused RELU");
        QCOMPARE(findings.nearMisses.back().reason, "it would give 1 in the place of 1×8");
    }

    void badRulesAreRefused()
    {
        const auto error = [](const char* text) { return errorOf([&] { withRule(text); }); };
        VERIFY_CONTAINS(error("grow: LOGISTIC(x) -> LOGISTIC(NEG(NEG(x)))"), "grow never ends");
        VERIFY_CONTAINS(error("\r\na: TANH(x) -> y"), "in line 2, the pattern does not say what y is");
        VERIFY_CONTAINS(error("fold-constants: TANH(x) -> x"), "already");
        VERIFY_CONTAINS(error("a: TANH(x) -> x\nA: EXP(x) -> x"), "an earlier rule");
        VERIFY_CONTAINS(error("TANH(x) -> x"), "starts with a name");
    }
};

QTEST_GUILESS_MAIN(NotationTest)
#include "notation_test.moc"
