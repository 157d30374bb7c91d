#include "app/window/source_watcher.h"

#include "core/graph/print.h"
#include "core/io/bundle.h"
#include "core/io/model_file.h"
#include "views/dialogs/messages.h"
#include "views/scene/text.h"

#include <QFileInfo>
#include <QPushButton>

namespace graft {

SourceWatcher::SourceWatcher(QWidget& window, Document& document, const Exporter& exporter)
    : m_window(window), m_document(document), m_exporter(exporter)
{
    m_quiet.setSingleShot(true);
    m_quiet.setInterval(500);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, &m_quiet, qOverload<>(&QTimer::start));
    connect(&m_quiet, &QTimer::timeout, this, &SourceWatcher::offerToReload);
    connect(&document, &Document::opened, this, &SourceWatcher::watch);
    connect(&document, &Document::exported, this, [this](const std::filesystem::path& path) {
        if (std::error_code ignored; equivalent(path, m_document.path(), ignored))
            watch();
    });
}

void SourceWatcher::watch()
{
    m_quiet.stop();
    if (!m_watcher.files().isEmpty())
        m_watcher.removePaths(m_watcher.files());
    if (const QFileInfo file(fileHolding(m_document.path())); file.exists())
        m_watcher.addPath(file.filePath());
}

void SourceWatcher::offerToReload()
{
    // The change may be this window's own export, which it has yet to hear of.
    if (m_exporter.isBusy())
        return m_quiet.start();
    // A file that is replaced drops out of the watcher.
    watch();
    Q_EMIT sourceLost();
    if (m_offer || m_watcher.files().isEmpty())
        return;
    QString details = isSourceChanged(m_document.model())
                          ? tr("The open model takes its weights from that file, so it can no longer be exported.")
                          : tr("The open model is still as it was.");
    if (m_document.stepCount() > 1)
        details += tr(" Reloading does your steps again on the new file.");
    // It comes unasked, perhaps while the user is typing, so Enter does nothing.
    m_offer =
        showMessage(m_window, QMessageBox::Question, tr("%1 has changed on disk.").arg(m_document.name()), details,
                    {{QMessageBox::Cancel, tr("&Not Now")}, {QMessageBox::Open, tr("&Reload"), [this] { reload(); }}});
}

void SourceWatcher::reload()
{
    const auto job = [old = m_document.session()](std::optional<Session>& made, const StepContext& context) {
        made.emplace(openModelFile(old.source().path)).replay(old.recipe(old.stepCount() - 1), context);
        made->goTo(old.currentIndex());
    };
    m_document.rebuild(tr("Reloading"), job, [this](std::optional<Session> session, const QString& failure) {
        if (failure.isEmpty())
            m_document.adopt(std::move(session.value()));
        else if (session)
            askToLoseSteps(*session, failure);
        else
            Q_EMIT m_document.failed(failure + tr("\n\nThe open model and its steps stay as they are."));
    });
}

void SourceWatcher::askToLoseSteps(const Session& reloaded, const QString& failure)
{
    const QString lost = shown(countText(m_document.stepCount() - reloaded.stepCount(), "step"));
    m_offer = showMessage(
        m_window, QMessageBox::Warning, failure,
        tr("To go on with the new file, Graft would have to discard %1.").arg(lost),
        {{QMessageBox::Cancel, tr("&Keep the Open Model")},
         {QMessageBox::Discard, tr("&Discard and Reload"), [this, reloaded] { m_document.adopt(reloaded); }}});
}

} // namespace graft
