#include "app/window/job_lane.h"

#include "core/graph/error.h"
#include "views/scene/text.h"

namespace graft {

JobLane::JobLane()
{
    m_thread.setMaxThreadCount(1);
}

JobLane::~JobLane()
{
    m_stop.request_stop();
    m_thread.waitForDone();
}

void JobLane::drop()
{
    m_stop.request_stop();
    if (!std::exchange(m_label, {}).isEmpty())
        Q_EMIT busyChanged();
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
            Q_EMIT progressChanged();
        };
        QMetaObject::invokeMethod(this, show, Qt::QueuedConnection);
    };
}

void JobLane::cancel()
{
    if (!isBusy())
        return;
    drop();
    Q_EMIT cancelled();
}

void JobLane::run(const QString& label, std::function<Completion(const std::stop_token&)> job)
{
    std::exchange(m_stop, {}).request_stop();
    m_label = label;
    m_progress.reset();
    m_thread.start([this, job = std::move(job), stop = m_stop.get_token()] {
        Completion completion;
        try {
            throwIfCancelled(stop);
            completion = job(stop);
        } catch (const std::exception& error) {
            completion = [this, message = shown(error.what())] { Q_EMIT failed(message); };
        }
        const auto deliver = [this, stop, completion = std::move(completion)] {
            if (stop.stop_requested())
                return;
            m_label.clear();
            completion();
            Q_EMIT busyChanged();
        };
        QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
    });
    Q_EMIT busyChanged();
}

} // namespace graft
