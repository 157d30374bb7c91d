#include "app/window/recovery.h"

#include "app/window/messages.h"
#include "core/graph/print.h"
#include "views/scene/text.h"

#include <QDir>
#include <QPushButton>
#include <QStandardPaths>
#include <QUuid>

namespace graft {
namespace {

QDir recoveryFolder()
{
    return QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery";
}

QString lockPathOf(const QString& recipe)
{
    return recipe + ".lock";
}

/// The newest recipe that no running window holds.
std::optional<std::pair<QString, Recipe>> abandonedRecipe()
{
    for (const QFileInfo& file : recoveryFolder().entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
        QLockFile lock(lockPathOf(file.filePath()));
        lock.setStaleLockTime(0);
        try {
            if (lock.tryLock())
                return std::pair(file.filePath(), loadRecipe(toPath(file.filePath())));
        } catch (const Error&) {
            // It is a newer Graft's, which may still want it.
        }
    }
    return std::nullopt;
}

} // namespace

Recovery::Recovery(QWidget& window, Document& document)
    : m_window(window),
      m_document(document),
      m_path(recoveryFolder().filePath(QUuid::createUuid().toString(QUuid::WithoutBraces) + ".json")),
      m_lock(lockPathOf(m_path))
{
    m_lock.setStaleLockTime(0);
    connect(&document, &Document::changed, this, &Recovery::save);
    connect(&document, &Document::exported, this, &Recovery::save);
    connect(&m_saving, &JobLane::failed, &document, [&document](const QString& message) {
        Q_EMIT document.noticed(tr("The steps are not kept for recovery. %1").arg(message));
    });
}

void Recovery::save()
{
    const Recipe recipe = m_document.hasUnexportedSteps() ? m_document.recipe() : Recipe{};
    if (recipe.steps.empty() && !m_lock.isLocked())
        return;
    if (!m_lock.isLocked() && recoveryFolder().mkpath("."))
        m_lock.tryLock();
    m_saving.start(
        tr("Keeping the steps"),
        [recipe, path = m_path](const std::stop_token&) {
            if (recipe.steps.empty())
                return QFile::remove(path);
            saveRecipe(recipe, toPath(path));
            return true;
        },
        [](bool) {});
}

void Recovery::discard()
{
    m_saving.finish();
    QFile::remove(m_path);
}

void Recovery::offer()
{
    if (const auto found = abandonedRecipe())
        ask(found->first, found->second);
}

void Recovery::ask(const QString& path, const Recipe& recipe)
{
    const QString model = QFile::decodeName(recipe.model.c_str());
    QMessageBox* box =
        makeMessage(m_window, QMessageBox::Question, tr("Graft did not close properly. Restore your work?"),
                    tr("%1 had %2 that you had not exported.")
                        .arg(model.isEmpty() ? tr("The sample") : shown(recipe.model),
                             shown(countText(std::ssize(recipe.steps), "step"))));
    box->setStandardButtons(QMessageBox::Open | QMessageBox::Discard | QMessageBox::Cancel);
    box->button(QMessageBox::Open)->setText(tr("&Restore"));
    box->button(QMessageBox::Discard)->setText(tr("&Discard Steps"));
    box->button(QMessageBox::Cancel)->setText(tr("&Later"));
    box->setDefaultButton(QMessageBox::Open);
    connect(box, &QDialog::finished, this, [this, path, model, recipe](int answer) {
        const auto forget = [path] { QFile::remove(path); };
        if (answer == QMessageBox::Discard)
            forget();
        // The old recipe stays until all of it has been replayed, and so is in this window's own.
        if (answer == QMessageBox::Open)
            m_document.open(model, [this, recipe, forget] { m_document.replay(recipe, forget); });
    });
    box->open();
}

} // namespace graft
