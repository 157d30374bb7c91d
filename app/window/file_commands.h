#pragma once

#include "app/window/document.h"

#include <QMessageBox>

class QMenu;

namespace graft {

class Canvas;

/// The conversations around files: choosing one, the recent list, errors, and not losing work.
class FileCommands : public QObject {
    Q_OBJECT

public:
    FileCommands(QWidget& window, Document& document);

    JobLane& lane() { return m_picturing; }
    /// Keeps files out of the recent list, and errors out of dialogs.
    void setUnattended() { m_isUnattended = true; }

    void open(const QString& path);
    void openSample();
    void chooseAndOpen();
    void chooseAndExportModel();
    void chooseAndExportPicture(const Canvas& canvas);
    void fillRecentMenu(QMenu& menu);
    /// Runs `proceed` now, or once the user has exported or given up the steps that would be lost.
    void whenSafeToLeave(std::function<void()> proceed);

Q_SIGNALS:
    void noticed(const QString& message);

private:
    QMessageBox* makeMessage(QMessageBox::Icon icon, const QString& text, const QString& details = {}) const;
    void showError(const QString& message) const;
    void chooseOutput(const QString& title, const QStringList& filters, const QString& name,
                      std::function<void(const QString&)> write);
    void askForExport(std::function<void()> afterwards);
    void onExported(const QString& path, const QStringList& warnings);
    void remember(const QString& path) const;
    QString baseName() const;

    QWidget& m_window;
    Document& m_document;
    bool m_isUnattended = false;
    std::function<void()> m_afterExport;
    JobLane m_picturing;
};

} // namespace graft
