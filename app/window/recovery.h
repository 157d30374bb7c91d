#pragma once

#include "app/window/document.h"

#include <QLockFile>

namespace graft {

/// Keeps the steps that are not exported yet as a recipe on disk, and offers those of a window that crashed.
class Recovery : public QObject {
    Q_OBJECT

public:
    Recovery(QWidget& window, Document& document);

    JobLane& lane() { return m_saving; }
    /// Looks for a recipe whose window is gone, and asks whether to restore it.
    void offer();
    /// The window closes in good order.
    void discard();

private:
    void save();
    void ask(const QString& path, const Recipe& recipe);

    QWidget& m_window;
    Document& m_document;
    QString m_path;
    /// Held as long as the window lives, so that another one leaves its recipe alone.
    QLockFile m_lock;
    JobLane m_saving;
};

} // namespace graft
