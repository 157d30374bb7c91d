#include "core/layout/segment.h"
#include "core/worker/wire.h"
#include "core/worker/worker_process.h"
#include "tests/support/support.h"

#include <QTest>

#include <csignal>
#include <thread>

using namespace graft;
using namespace graft::test;
using namespace std::chrono_literals;

class WorkerTest : public QObject {
    Q_OBJECT

    static std::size_t layOutTwoBoxes(WorkerProcess& worker, std::chrono::milliseconds limit = 60s,
                                      const std::stop_token& stop = {})
    {
        const layout::DotRequest request{{.boxes = {{{80, 30}, 0}, {{80, 30}, 1}}, .links = {{0, 1}}}};
        return wire::decode<layout::SegmentLayout>(worker.call(MessageKind::Layout, wire::encode(request), limit, stop))
            .centers.size();
    }

    static void freeze(WorkerProcess& worker)
    {
        layOutTwoBoxes(worker);
        kill(worker.processId(), SIGSTOP);
    }

private Q_SLOTS:
    void aRefusedRequestKeepsTheWorker()
    {
        WorkerProcess worker;
        QCOMPARE(layOutTwoBoxes(worker), 2U);
        const pid_t process = worker.processId();
        VERIFY_CONTAINS(errorOf([&] { worker.call(MessageKind::Layout, "junk", 60s, {}); }), "cut off");
        QCOMPARE(worker.processId(), process);
    }

    void aCrashIsReportedAndTheNextCallStartsAfresh()
    {
        WorkerProcess worker;
        freeze(worker);
        const std::jthread killer([process = worker.processId()] {
            std::this_thread::sleep_for(300ms);
            kill(process, SIGKILL);
        });
        VERIFY_CONTAINS(errorOf([&] { layOutTwoBoxes(worker); }), "crashed");
        QCOMPARE(layOutTwoBoxes(worker), 2U);
    }

    void aHangEndsAtTheLimit()
    {
        WorkerProcess worker;
        freeze(worker);
        VERIFY_CONTAINS(errorOf([&] { layOutTwoBoxes(worker, 50ms); }), "took over 0.05 s");
        QCOMPARE(worker.processId(), 0);
    }

    void aHangCanBeCancelled()
    {
        WorkerProcess worker;
        freeze(worker);
        std::stop_source stop;
        const std::jthread canceller([&] {
            std::this_thread::sleep_for(50ms);
            stop.request_stop();
        });
        QVERIFY_THROWS_EXCEPTION(Cancelled, layOutTwoBoxes(worker, 600s, stop.get_token()));
    }

    void aMissingProgramIsNamed()
    {
        WorkerProcess worker(programFolder() / "absent");
        VERIFY_CONTAINS(errorOf([&] { layOutTwoBoxes(worker); }), "absent cannot start");
    }
};

QTEST_GUILESS_MAIN(WorkerTest)
#include "worker_test.moc"
