#pragma once

#include "app/window/checks.h"
#include "app/window/exporter.h"

class QMenu;

namespace graft {

class Canvas;

/// The conversations around files: choosing one, the recent list, errors, and not losing work.
class FileCommands : public QObject {
    Q_OBJECT

public:
    FileCommands(QWidget& window, Document& document, Checks& checks);

    Exporter& exporter() { return m_exporter; }
    /// Whether a file that the user asked for is still to be written.
    bool isWriting() const { return m_exporter.isBusy() || m_lane.isBusy(); }
    /// Keeps files out of the recent list, and errors out of dialogs.
    void setUnattended() { m_isUnattended = true; }

    void open(const std::filesystem::path& path);
    void chooseAndOpen();
    /// `afterwards` runs once it is safe to leave the model.
    void chooseAndExportModel(std::function<void()> afterwards = {});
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
    void whenSafeToLeave(const std::function<void()>& proceed);

Q_SIGNALS:
    /// A file that the user asked for was not written.
    void abandoned();

private:
    void chooseOutput(const QString& title, const QStringList& filters, const QString& name, Chosen write);
    void askToDiscard(int count, const Document::Continuation& proceed);
    void askWhichModel(const std::filesystem::path& bundle, const std::vector<std::string>& models);
    void remember(const std::filesystem::path& file) const;
    QString baseName() const;

    QWidget& m_window;
    Document& m_document;
    bool m_isUnattended = false;
    bool m_discardsUnasked = false;
    Exporter m_exporter;
    JobLane m_lane{m_document.jobs(), JobLane::Order::InTurn};
};

} // namespace graft
