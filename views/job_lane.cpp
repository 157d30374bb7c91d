#include "views/job_lane.h"

#include "core/graph/error.h"
#include "views/scene/text.h"

namespace graft {

JobLane* Jobs::busyLane() const
{
    JobLane* first =
        std::ranges::min(m_lanes, {}, [](JobLane* lane) { return std::pair(!lane->isBusy(), lane->m_order); });
    return first->isBusy() ? first : nullptr;
}

bool Jobs::isUserWaiting() const
{
    const JobLane* lane = busyLane();
    return lane && lane->m_order != JobLane::Order::Background;
}

void Jobs::finishAll()
{
    // Lanes share workers, so all must be told to stop before any is waited for.
    std::ranges::for_each(m_lanes, &JobLane::drop);
    std::ranges::for_each(m_lanes, &JobLane::finish);
}

JobLane::JobLane(Jobs& jobs, Order order) : m_jobs(jobs), m_order(order)
{
    jobs.m_lanes.push_back(this);
    connect(this, &JobLane::cancelled, &jobs, &Jobs::cancelled);
    m_thread.setMaxThreadCount(1);
}

JobLane::~JobLane()
{
    std::erase(m_jobs.m_lanes, this);
    m_stop.request_stop();
    m_thread.waitForDone();
}

void JobLane::drop()
{
    m_waiting.clear();
    m_stop.request_stop();
    if (!std::exchange(m_label, {}).isEmpty())
        Q_EMIT m_jobs.changed();
}

void JobLane::finish()
{
    drop();
    m_thread.waitForDone();
}

std::function<void(std::int64_t, std::int64_t)> JobLane::reporter()
{
    return [this](std::int64_t done, std::int64_t total) {
        const auto show = [=, this] {
            m_progress =
                done < total ? std::optional(static_cast<double>(done) / static_cast<double>(total)) : std::nullopt;
            Q_EMIT m_jobs.progressChanged();
        };
        QMetaObject::invokeMethod(this, show, Qt::QueuedConnection);
    };
}

void JobLane::cancel()
{
    if (!isBusy())
        return;
    m_stop.request_stop();
    const QString label = std::exchange(m_label, {});
    runNext();
    Q_EMIT cancelled(label);
    Q_EMIT m_jobs.changed();
}

void JobLane::runNext()
{
    if (m_waiting.empty())
        return;
    auto [label, job] = std::move(m_waiting.front());
    m_waiting.pop_front();
    run(label, std::move(job));
}

void JobLane::run(const QString& label, Job job)
{
    if (m_order == Order::InTurn && isBusy()) {
        m_waiting.emplace_back(label, std::move(job));
        return;
    }
    std::exchange(m_stop, {}).request_stop();
    m_label = label;
    m_progress.reset();
    m_thread.start([this, job = std::move(job), stop = m_stop.get_token()] {
        Completion completion;
        bool isDone = false;
        try {
            throwIfCancelled(stop);
            completion = job(stop);
            isDone = true;
        } catch (const std::exception& error) {
            completion = [this, message = sentence(error)] { Q_EMIT failed(message); };
        }
        const auto deliver = [this, stop, isDone, completion = std::move(completion)] {
            // A file that was written just before Cancel is there all the same, so its job must say so.
            if (stop.stop_requested())
                return isDone && m_order == Order::InTurn ? completion() : void();
            m_label.clear();
            runNext();
            completion();
            Q_EMIT m_jobs.changed();
        };
        QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
    });
    Q_EMIT m_jobs.changed();
}

} // namespace graft
