#pragma once

#include "app/window/document.h"
#include "app/window/exporter.h"

#include <QFileSystemWatcher>
#include <QPointer>
#include <QTimer>

namespace graft {

/// Offers to open the model again when another program changes its file.
class SourceWatcher : public QObject {
    Q_OBJECT

public:
    SourceWatcher(QWidget& window, Document& document, const Exporter& exporter);

Q_SIGNALS:
    /// The file is gone, or is no longer the one that was opened.
    void sourceLost();

private:
    void watch();
    void offerToReload();
    void reload();
    void askToLoseSteps(const Session& reloaded, const QString& failure);

    QWidget& m_window;
    Document& m_document;
    const Exporter& m_exporter;
    QFileSystemWatcher m_watcher;
    /// A file is written in many goes.
    QTimer m_quiet;
    QPointer<QWidget> m_offer;
};

} // namespace graft
