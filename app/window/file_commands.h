#pragma once

#include "app/window/checks.h"
#include "app/window/exporter.h"
#include "core/io/format.h"

namespace graft {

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

    /// `afterwards` runs once it is safe to leave the model.
    void chooseAndExportModel(std::function<void()> afterwards = {});
    /// Exports what the `cut` leaves, and keeps it out of the history.
    void chooseAndExportPart(const Command& cut);
    /// It writes the file in the background, and returns what else the user should know.
    using Writer = std::function<std::string(const std::filesystem::path&, const std::stop_token&)>;
    /// The name that is suggested is the model's, with this `ending`.
    void chooseAndExport(const QString& title, const std::vector<FileType>& types, const QString& ending,
                         const Writer& write);
    void chooseAndReplayRecipe();
    void chooseAndSaveRecipe();
    using Chosen = std::function<void(const QString&)>;
    void chooseInput(const QString& title, const QString& filter, Chosen use, QWidget* parent = nullptr);
    void chooseOutput(const QString& title, const QStringList& filters, const QString& name, Chosen write);
    void chooseModel(const QString& title, Chosen use);
    void chooseData(QWidget& parent, bool isFolder, Chosen use);
    void chooseLabels(Chosen use);
    /// `name` is only a suggestion. The contents are made in the background.
    void chooseAndWrite(const QString& title, const QString& filter, const QString& name,
                        std::function<std::vector<Buffer>()> contents);
    void showError(const QString& message) const;
    /// Runs `proceed` once all that is being written is there, and never if a file is not written.
    void whenWritten(std::function<void()> proceed) { m_afterWriting = std::move(proceed); }
    /// Runs `proceed` now, or once the user has exported or given up the steps that would be lost.
    void whenSafeToLeave(const std::function<void()>& proceed);

private:
    /// Of the current format, and of that which it converts to.
    QStringList modelFilters() const;
    void askToDiscard(int count, const Document::Continuation& proceed);
    void askToLose(const QStringList& misfits, const Document::Continuation& proceed);
    void askWhichModel(const std::filesystem::path& bundle, const std::vector<std::string>& models);
    void remember(const std::filesystem::path& file) const;
    QString baseName() const;

    QWidget& m_window;
    Document& m_document;
    bool m_isUnattended = false;
    bool m_discardsUnasked = false;
    std::function<void()> m_afterWriting;
    Exporter m_exporter;
    JobLane m_lane{m_document.jobs(), JobLane::Order::InTurn};
};

} // namespace graft
