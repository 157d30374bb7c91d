#pragma once

#include <QObject>
#include <QThreadPool>

#include <deque>
#include <functional>
#include <optional>
#include <stop_token>

namespace graft {

class JobLane;

/// All the lanes of one workspace. Each joins as it is made.
class Jobs : public QObject {
    Q_OBJECT

public:
    /// The one whose work the user cares most about, or null if all are idle.
    JobLane* busyLane() const;
    /// Whether there is work that somebody waits for.
    bool isUserWaiting() const;
    /// Drops every job, and waits until all have stopped.
    void finishAll();

Q_SIGNALS:
    /// A job has started or ended.
    void changed();
    void progressChanged();
    void cancelled(const QString& label);

private:
    friend class JobLane;
    std::vector<JobLane*> m_lanes;
};

/// Runs one kind of work off the GUI thread.
class JobLane : public QObject {
    Q_OBJECT

public:
    enum class Order : std::uint8_t {
        InTurn,     ///< For work that the user asked for, each piece of which must be done.
        LatestOnly, ///< Starting a job cancels the one before, and a stale result is dropped.
        Background, ///< Likewise, for work that nobody waits for.
    };

    explicit JobLane(Jobs& jobs, Order order = Order::LatestOnly);
    ~JobLane() override;

    /// `work` takes a stop token and must hold copies of all it uses. `done` gets its result on the GUI thread.
    template <typename Work, typename Done>
    void start(const QString& label, Work work, Done done)
    {
        run(label, [work = std::move(work), done = std::move(done)](const std::stop_token& stop) -> Completion {
            return [done, result = work(stop)]() mutable { done(std::move(result)); };
        });
    }

    /// Stops the job, and any that wait, because their results are no longer wanted.
    void drop();
    /// Stops the job because the user asked.
    void cancel();

    /// Drops the job, and waits until it has stopped.
    void finish();

    /// For the next job to report its progress with, from its own thread.
    std::function<void(std::int64_t, std::int64_t)> reporter();
    /// The share of the job that is done, if it says.
    std::optional<double> progress() const { return m_progress; }

    bool isBusy() const { return !m_label.isEmpty(); }
    const QString& label() const { return m_label; }

Q_SIGNALS:
    void failed(const QString& message);
    void cancelled(const QString& label);

private:
    friend class Jobs;
    using Completion = std::function<void()>;

    using Job = std::function<Completion(const std::stop_token&)>;

    void run(const QString& label, Job job);
    void runNext();

    Jobs& m_jobs;
    Order m_order;
    std::deque<std::pair<QString, Job>> m_waiting;

    QThreadPool m_thread;
    std::stop_source m_stop;
    QString m_label;
    std::optional<double> m_progress;
};

} // namespace graft
