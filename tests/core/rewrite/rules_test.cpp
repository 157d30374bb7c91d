// Runs every class of tests in tests/rules.
#include "tests/rules/suites.h"
#include "tests/support/random_graph.h"

#include <QTest>

using namespace graft;
using namespace graft::test;

class RuleSamplesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everySampleIsMatchedByItsRule()
    {
        QVERIFY(!RuleSample::all().empty());
        for (const RuleSample* sample : RuleSample::all()) {
            bool isMatched = false;
            for (unsigned seed = 0; seed < 200 && !isMatched; seed += 4) {
                RandomGraph graph(seed);
                graph.tensors = {graph.b.input(seed % 8 == 0 ? image : Shape{6, 5, 3})};
                const ValueId result = sample->plant(graph, graph.b, graph.tensors.front());
                isMatched = result != noValue && !findMatches(Model::of(graph.b.finish({result})),
                                                              {&ruleNamed(sample->rule)}, {.areNamed = true})
                                                      .matches.empty();
            }
            QVERIFY2(isMatched, sample->rule.data());
        }
    }
};

int main(int count, char** words)
{
    const QCoreApplication application(count, words);
    RuleSamplesTest samples;
    int failures = QTest::qExec(&samples, count, words);
    for (const auto make : RuleSuite::all())
        failures += QTest::qExec(make().get(), count, words);
    return std::min(failures, 1);
}

#include "rules_test.moc"
