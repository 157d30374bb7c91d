#pragma once

#include "app/window/file_commands.h"

#include <QLockFile>

namespace graft {

/// Keeps the steps that are not exported yet as a recipe on disk, and offers those of a window that crashed.
class Recovery : public QObject {
    Q_OBJECT

public:
    Recovery(QWidget& window, Document& document, FileCommands& files);

    /// Looks for recipes whose window is gone, and asks whether to restore them. Each gets an empty tab's recovery.
    static void offer(QWidget& window, const std::function<Recovery&()>& emptyTab);
    /// The file that the steps start from is no longer at its path, so a copy is kept beside them.
    void keepSource();
    /// The tab closes in good order.
    void discard();

private:
    /// A recipe that another window left.
    struct Abandoned {
        std::filesystem::path file;
        Recipe recipe;
    };

    enum class OtherFile : std::uint8_t { IsRefused, WillDo };

    void save();
    void restore(const Abandoned& found, const std::filesystem::path& model, OtherFile other);
    void askForSource(const Abandoned& found, const std::filesystem::path& model, const QString& problem);

    QWidget& m_window;
    Document& m_document;
    FileCommands& m_files;
    std::filesystem::path m_path;
    bool m_keepsSource = false;
    /// Another window's recipe, whose steps this one has restored. It goes once they are in this window's own.
    std::filesystem::path m_restored;
    /// Held as long as the window lives, so that another one leaves its recipe alone.
    QLockFile m_lock;
    JobLane m_saving{m_document.jobs(), JobLane::Order::Background};
};

} // namespace graft
