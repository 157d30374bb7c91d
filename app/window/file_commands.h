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

    JobLane& lane() { return m_lane; }
    /// Keeps files out of the recent list, and errors out of dialogs.
    void setUnattended() { m_isUnattended = true; }

    void open(const QString& path);
    void openSample();
    void chooseAndOpen();
    void chooseAndExportModel();
    void chooseAndExportPicture(const Canvas& canvas);
    void chooseAndReplayRecipe();
    void chooseAndSaveRecipe();
    using Chosen = std::function<void(const QString&)>;
    void chooseInput(const QString& title, const QString& filter, Chosen use);
    void chooseModel(const QString& title, Chosen use);
    void chooseData(QWidget& parent, bool isFolder, Chosen use);
    /// `name` is only a suggestion. The contents are made in the background.
    void chooseAndWrite(const QString& title, const QString& filter, const QString& name,
                        std::function<std::vector<Buffer>()> contents);
    void showError(const QString& message) const;
    void fillRecentMenu(QMenu& menu);
    /// Runs `proceed` now, or once the user has exported or given up the steps that would be lost.
    void whenSafeToLeave(std::function<void()> proceed);

Q_SIGNALS:
    void noticed(const QString& message);

private:
    void chooseOutput(const QString& title, const QStringList& filters, const QString& name, Chosen write);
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
    JobLane m_lane;
};

} // namespace graft
