#pragma once

#include "app/window/document.h"

#include <QFileSystemWatcher>
#include <QPointer>
#include <QTimer>

namespace graft {

/// Offers to open the model again when another program changes its file.
class SourceWatcher : public QObject {
    Q_OBJECT

public:
    SourceWatcher(QWidget& window, Document& document);

private:
    void watch();
    void offerToReload();

    QWidget& m_window;
    Document& m_document;
    QFileSystemWatcher m_watcher;
    /// A file is written in many goes.
    QTimer m_quiet;
    QPointer<QWidget> m_offer;
};

} // namespace graft
