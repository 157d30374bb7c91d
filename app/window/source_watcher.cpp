#include "app/window/source_watcher.h"

#include "app/window/messages.h"
#include "core/io/model_file.h"

#include <QFileInfo>
#include <QPushButton>

namespace graft {

SourceWatcher::SourceWatcher(QWidget& window, Document& document) : m_window(window), m_document(document)
{
    m_quiet.setSingleShot(true);
    m_quiet.setInterval(500);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, &m_quiet, qOverload<>(&QTimer::start));
    connect(&m_quiet, &QTimer::timeout, this, &SourceWatcher::offerToReload);
    connect(&document, &Document::opened, this, &SourceWatcher::watch);
    connect(&document, &Document::exported, this, [this](const QString& path) {
        if (QFileInfo(path) == QFileInfo(m_document.path()))
            watch();
    });
}

void SourceWatcher::watch()
{
    m_quiet.stop();
    if (!m_watcher.files().isEmpty())
        m_watcher.removePaths(m_watcher.files());
    if (QFileInfo::exists(m_document.path()))
        m_watcher.addPath(m_document.path());
}

void SourceWatcher::offerToReload()
{
    // The change may be this window's own export, which it has yet to hear of.
    if (m_document.isExporting())
        return m_quiet.start();
    // A file that is replaced drops out of the watcher.
    watch();
    if (m_offer || !QFileInfo::exists(m_document.path()))
        return;
    const Recipe recipe = m_document.recipe();
    QString details = isSourceChanged(m_document.model())
                          ? tr("The open model takes its weights from that file, so it can no longer be exported.")
                          : tr("The open model is still as it was.");
    if (!recipe.steps.empty())
        details += tr(" Reloading does your steps again on the new file, as far as they fit.");
    QMessageBox* box =
        makeMessage(m_window, QMessageBox::Question, tr("%1 has changed on disk.").arg(m_document.name()), details);
    box->setStandardButtons(QMessageBox::Open | QMessageBox::Cancel);
    box->button(QMessageBox::Open)->setText(tr("&Reload"));
    box->button(QMessageBox::Cancel)->setText(tr("&Not Now"));
    // It comes unasked, perhaps while the user is typing.
    box->setDefaultButton(QMessageBox::Cancel);
    connect(box, &QDialog::finished, this, [this, recipe](int answer) {
        if (answer != QMessageBox::Open)
            return;
        m_document.open(m_document.path(), [this, recipe] {
            if (!recipe.steps.empty())
                m_document.replay(recipe);
        });
    });
    m_offer = box;
    box->open();
}

} // namespace graft
