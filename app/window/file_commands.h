#pragma once

#include "app/window/checks.h"

class QMenu;

namespace graft {

class Canvas;

/// The conversations around files: choosing one, the recent list, errors, and not losing work.
class FileCommands : public QObject {
    Q_OBJECT

public:
    FileCommands(QWidget& window, Document& document, Checks& checks);

    JobLane& lane() { return m_picturing; }
    /// Keeps files out of the recent list, and errors out of dialogs.
    void setUnattended() { m_isUnattended = true; }

    void open(const QString& path);
    void openSample();
    void chooseAndOpen();
    void chooseAndExportModel();
    void chooseAndExportPicture(const Canvas& canvas);
    void chooseData(bool isFolder);
    void fillRecentMenu(QMenu& menu);
    /// Runs `proceed` now, or once the user has exported or given up the steps that would be lost.
    void whenSafeToLeave(std::function<void()> proceed);

Q_SIGNALS:
    void noticed(const QString& message);

private:
    void showError(const QString& message) const;
    void chooseOutput(const QString& title, const QStringList& filters, const QString& name,
                      std::function<void(const QString&)> write);
    void askForExport(std::function<void()> afterwards);
    void checkAndExport(const QString& path);
    void onExported(const QString& path, const QStringList& warnings);
    void remember(const QString& path) const;
    QString baseName() const;

    QWidget& m_window;
    Document& m_document;
    Checks& m_checks;
    bool m_isUnattended = false;
    /// What the check before the running export found.
    QString m_exportVerdict;
    std::function<void()> m_afterExport;
    JobLane m_picturing;
};

} // namespace graft
