// Debian's Qt is not built with ThreadSanitizer, which therefore cannot see it pass work between threads. The linker
// sends the three calls that do so through these functions, which tell the sanitizer what Qt guarantees.
#include <QObject>
#include <QThreadPool>

extern "C" {
void tsanAcquire(void* address) asm("__tsan_acquire");
void tsanRelease(void* address) asm("__tsan_release");
bool realInvoke(QObject*, QtPrivate::QSlotObjectBase*, Qt::ConnectionType, void*) asm("__real_" GRAFT_INVOKE);
bool wrapInvoke(QObject*, QtPrivate::QSlotObjectBase*, Qt::ConnectionType, void*) asm("__wrap_" GRAFT_INVOKE);
void wrapStart(QThreadPool*, std::function<void()>, int) asm("__wrap_" GRAFT_START);
bool realWait(QThreadPool*, int) asm("__real_" GRAFT_WAIT);
bool wrapWait(QThreadPool*, int) asm("__wrap_" GRAFT_WAIT);
}

namespace {

class QueuedCall : public QtPrivate::QSlotObjectBase {
public:
    explicit QueuedCall(QSlotObjectBase* slot) : QSlotObjectBase(forward), m_slot(slot) {}

private:
    static void forward(int operation, QSlotObjectBase* base, QObject* receiver, void** arguments, bool* /*result*/)
    {
        tsanAcquire(base);
        auto* self = static_cast<QueuedCall*>(base);
        if (operation == Call)
            self->m_slot->call(receiver, arguments);
        if (operation == Destroy) {
            self->m_slot->destroyIfLastRef();
            delete self;
        }
    }

    QSlotObjectBase* m_slot;
};

class PooledCall : public QRunnable {
public:
    PooledCall(QThreadPool* pool, std::function<void()> work) : m_pool(pool), m_work(std::move(work)) {}

    void run() override
    {
        tsanAcquire(this);
        // A lane's pool runs one job at a time, though not always on the same thread.
        tsanAcquire(m_pool);
        std::exchange(m_work, {})();
        tsanRelease(m_pool);
    }

private:
    QThreadPool* m_pool;
    std::function<void()> m_work;
};

} // namespace

bool wrapInvoke(QObject* receiver, QtPrivate::QSlotObjectBase* slot, Qt::ConnectionType type, void* result)
{
    auto* call = new QueuedCall(slot);
    tsanRelease(call);
    return realInvoke(receiver, call, type, result);
}

void wrapStart(QThreadPool* pool, std::function<void()> work, int priority)
{
    auto* call = new PooledCall(pool, std::move(work));
    tsanRelease(call);
    pool->start(call, priority);
}

bool wrapWait(QThreadPool* pool, int milliseconds)
{
    const bool isDone = realWait(pool, milliseconds);
    tsanAcquire(pool);
    return isDone;
}
