#include "core/graph/error.h"
#include "views/job_lane.h"

#include <QSignalSpy>
#include <QTest>

#include <numeric>
#include <random>
#include <thread>

using namespace graft;

class JobLaneTest : public QObject {
    Q_OBJECT

    static int untilStopped(const std::stop_token& stop)
    {
        while (!stop.stop_requested())
            std::this_thread::yield();
        throw Cancelled();
    }

private Q_SLOTS:
    void onlyTheLatestJobDeliversUnlessTheyRunInTurn()
    {
        Jobs jobs;
        JobLane latest(jobs);
        JobLane inTurn(jobs, JobLane::Order::InTurn);
        std::vector<int> fromLatest;
        std::vector<int> fromInTurn;
        for (int number = 0; number < 3; ++number) {
            const auto work = [number](const std::stop_token&) { return number; };
            latest.start("latest", work, [&](int done) { fromLatest.push_back(done); });
            inTurn.start("in turn", work, [&](int done) { fromInTurn.push_back(done); });
        }
        QTRY_VERIFY(!jobs.busyLane());
        QCOMPARE(fromLatest, std::vector{2});
        QCOMPARE(fromInTurn, (std::vector{0, 1, 2}));
    }

    void cancelGoesToWhatTheUserAskedFor()
    {
        Jobs jobs;
        JobLane background(jobs, JobLane::Order::Background);
        JobLane asked(jobs, JobLane::Order::InTurn);
        const QSignalSpy cancelled(&jobs, &Jobs::cancelled);
        background.start("checking", untilStopped, [](int) {});
        asked.start("exporting", untilStopped, [](int) {});
        jobs.busyLane()->cancel();
        QCOMPARE(cancelled.at(0).at(0).toString(), "exporting");
        QCOMPARE(jobs.busyLane(), &background);
        jobs.finishAll();
        QVERIFY(!jobs.busyLane());
    }

    void resultsStayWholeUnderRandomStartsAndStops()
    {
        std::mt19937 random(1); // NOLINT(cert-msc51-cpp,cert-msc32-c)
        Jobs jobs;
        std::array<JobLane, 2> lanes{JobLane(jobs), JobLane(jobs, JobLane::Order::InTurn)};
        int delivered = 0;
        for (int turn = 0; turn < 2000; ++turn) {
            JobLane& lane = lanes.at(random() % 2);
            const auto work = [numbers = std::vector(100, turn), report = lane.reporter()](const std::stop_token&) {
                report(1, 2);
                return numbers;
            };
            if (const auto choice = random() % 16; choice < 3)
                (lane.*std::array{&JobLane::drop, &JobLane::cancel, &JobLane::finish}.at(choice))();
            else if (choice < 10)
                QTest::qWait(0);
            else
                lane.start("work", work, [&delivered, turn](const std::vector<int>& numbers) {
                    QCOMPARE(std::reduce(numbers.begin(), numbers.end()), 100 * turn);
                    ++delivered;
                });
        }
        lanes.back().start(
            "last", [](const std::stop_token&) { return 1; }, [&](int one) { delivered += one; });
        QTRY_VERIFY(!jobs.busyLane());
        QVERIFY(delivered > 0);
    }
};

QTEST_GUILESS_MAIN(JobLaneTest)
#include "job_lane_test.moc"
