#pragma once

#include "app/window/checks.h"
#include "core/session/export.h"

class QWidget;

namespace graft {

/// Checks and writes models. Exports take turns in a lane of their own, so nothing but Cancel stops one.
class Exporter : public QObject {
    Q_OBJECT

public:
    Exporter(QWidget& window, Document& document, Checks& checks);

    /// An export is running, waiting for its turn, or waiting for an answer.
    bool isBusy() const { return m_lane.isBusy() || m_openQuestions > 0; }

    /// Exports the current step. `then` runs once that has succeeded, and its warnings have been read.
    void start(const std::filesystem::path& path, const Document::Continuation& then = {});

    /// Exports what a cut leaves of it.
    void startPart(const std::filesystem::path& path, const Command& cut);

Q_SIGNALS:
    /// An export ended with no file.
    void abandoned();

private:
    struct Request {
        Session session;
        std::filesystem::path path;
        Document::Continuation then;
        /// The check that failed, once the user has chosen to export all the same.
        std::optional<ModelCheck> overruled;
        std::optional<Command> cut;
    };

    void enqueue(const Request& job);
    void finish(const Request& job, const Export& made);
    void askDespiteFailure(const Request& job, const ModelCheck& check);

    QWidget& m_window;
    Document& m_document;
    Checks& m_checks;
    int m_openQuestions = 0;
    JobLane m_lane{m_document.jobs(), JobLane::Order::InTurn};
};

/// "step 3 of 6"; empty if the current step is the last.
QString earlierStepText(const Session& session);

} // namespace graft
