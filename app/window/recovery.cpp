#include "app/window/recovery.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/bundle.h"
#include "views/dialogs/messages.h"
#include "views/scene/text.h"

#include <QDir>
#include <QPushButton>
#include <QStandardPaths>
#include <QUuid>

namespace graft {
namespace {

std::filesystem::path recoveryFolder()
{
    return toPath(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)) / "recovery";
}

QString lockPathOf(const std::filesystem::path& recipe)
{
    return QFile::decodeName(recipe.c_str()) + ".lock";
}

std::filesystem::path sourceCopyOf(std::filesystem::path recipe, const std::string& fingerprint)
{
    return recipe.replace_extension(fingerprint + ".model");
}

/// Removes a recipe and its copies of sources, but for the files that are to stay.
void removeRecovery(const std::filesystem::path& recipe, const std::vector<std::filesystem::path>& kept = {})
{
    const QString stem = QFile::decodeName(recipe.stem().c_str());
    for (const QFileInfo& file : QDir(recoveryFolder()).entryInfoList({stem + ".json", stem + ".*.model"})) {
        if (!contains(kept, file.filesystemFilePath()))
            QFile::remove(file.filePath());
    }
}

void writeRecovery(const Session& session, const std::filesystem::path& path, bool keepsSource)
{
    Recipe recipe = session.recipe(session.stepCount() - 1);
    recipe.undone = session.stepCount() - 1 - session.currentIndex();
    const std::filesystem::path copy = sourceCopyOf(path, recipe.fingerprint);
    withFile("write", path, [&] {
        if (keepsSource && !exists(copy))
            writeFile(copy, {session.source().bytes}, {}, Access::Private);
        writeFile(path, {recipeText(recipe, path.parent_path())}, {}, Access::Private);
    });
    removeRecovery(path, {path, copy});
}

} // namespace

Recovery::Recovery(QWidget& window, Document& document, FileCommands& files)
    : m_window(window),
      m_document(document),
      m_files(files),
      m_path(recoveryFolder() / toPath(QUuid::createUuid().toString(QUuid::WithoutBraces) + ".json")),
      m_lock(lockPathOf(m_path))
{
    m_lock.setStaleLockTime(0);
    connect(&document, &Document::opened, this, [this] { m_keepsSource = false; });
    connect(&document, &Document::changed, this, &Recovery::save);
    connect(&document, &Document::exported, this, [this](const std::filesystem::path& path) {
        std::error_code ignored;
        m_keepsSource |= equivalent(path, m_document.path(), ignored);
        save();
    });
    connect(&m_saving, &JobLane::failed, &document, [&document](const QString& message) {
        Q_EMIT document.noticed(tr("The steps are not kept for recovery. %1").arg(message));
    });
}

void Recovery::keepSource()
{
    m_keepsSource = true;
    save();
}

void Recovery::save()
{
    if (!m_document.hasUnexportedSteps() && !m_lock.isLocked())
        return;
    try {
        if (!m_lock.isLocked()) {
            makePrivateFolder(recoveryFolder().parent_path());
            makePrivateFolder(recoveryFolder());
            m_lock.tryLock();
        }
    } catch (const Error&) {
        // Writing the recipe fails too, and says why.
    }
    m_saving.start(
        tr("Keeping the steps"),
        [session = m_document.session(), path = m_path, keepsSource = m_keepsSource,
         restored = m_restored](const std::stop_token&) {
            if (session.unexportedAfter(0) == 0)
                removeRecovery(path);
            else
                writeRecovery(session, path, keepsSource);
            if (!restored.empty())
                removeRecovery(restored);
            return true;
        },
        [](bool) {});
}

void Recovery::discard()
{
    m_saving.finish();
    removeRecovery(m_path);
}

void Recovery::offer(QWidget& window, const std::function<Recovery&()>& emptyTab)
{
    std::vector<Abandoned> found;
    for (const QFileInfo& file : QDir(recoveryFolder()).entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
        QLockFile lock(lockPathOf(file.filesystemFilePath()));
        lock.setStaleLockTime(0);
        try {
            if (lock.tryLock())
                found.push_back({file.filesystemFilePath(), loadRecipe(file.filesystemFilePath())});
        } catch (const Error&) {
            // It is a newer Graft's, which may still want it.
        }
    }
    if (found.empty())
        return;
    QStringList lines;
    for (const auto& [file, recipe] : found)
        lines.append(tr("%1 had %2 that you had not exported.")
                         .arg(recipe.model.empty() ? tr("The sample") : shown(recipe.model.string()),
                              shown(countText(std::ssize(recipe.steps), "step"))));
    const auto restoreAll = [found, emptyTab] {
        for (const Abandoned& each : found)
            emptyTab().restore(each, each.recipe.model, OtherFile::IsRefused);
    };
    const auto discardAll = [found] {
        for (const Abandoned& each : found)
            removeRecovery(each.file);
    };
    showMessage(window, QMessageBox::Question, tr("Graft did not close properly. Restore your work?"), lines.join('\n'),
                {{QMessageBox::Open, tr("&Restore"), restoreAll},
                 {QMessageBox::Discard, tr("&Discard Steps"), discardAll},
                 {QMessageBox::Cancel, tr("&Later")}});
}

void Recovery::restore(const Abandoned& found, const std::filesystem::path& model, OtherFile other)
{
    const std::filesystem::path copy = sourceCopyOf(found.file, found.recipe.fingerprint);
    std::error_code ignored;
    const bool hasCopy = exists(copy, ignored);
    const auto job = [=, recipe = found.recipe](std::optional<Session>& made, const StepContext& context) {
        Session session(hasCopy ? openModelFile(model, readFile(copy)) : openModelOrSample(model));
        if (other == OtherFile::IsRefused && !recipe.fingerprint.empty() && recipe.fingerprint != session.fingerprint())
            failFully("{} is not the file that the steps were made on.", model.string());
        made.emplace(std::move(session)).replay(recipe, context);
        made->goTo(made->currentIndex() - recipe.undone);
    };
    m_document.rebuild(
        tr("Restoring the steps"), job, [=, this](std::optional<Session> session, const QString& failure) {
            if (!session)
                return askForSource(found, model, failure);
            const auto count = shown(countText(session->stepCount() - 1, "step"));
            m_document.adopt(std::move(*session));
            m_keepsSource = hasCopy;
            m_restored = failure.isEmpty() ? found.file : std::filesystem::path();
            save();
            if (failure.isEmpty())
                Q_EMIT m_document.noticed(tr("Restored %1.").arg(count));
            else
                m_files.showError(tr("%1\n\nGraft restored %2, and will offer all of them again at its next start.")
                                      .arg(failure, count));
        });
}

void Recovery::askForSource(const Abandoned& found, const std::filesystem::path& model, const QString& problem)
{
    const auto useFile = [=, this](const QString& path) {
        // A model in a bundle is at the same place in the bundle's new home.
        const bool isBundle = extensionOf(toPath(path)) == ".task";
        restore(found, isBundle ? toPath(path) / model.filename() : toPath(path), OtherFile::IsRefused);
    };
    std::vector<Answer> answers{{QMessageBox::Open, tr("&Find the Model…"),
                                 [this, useFile] { m_files.chooseModel(tr("Find the Model"), useFile); }},
                                {QMessageBox::Cancel, tr("&Later")}};
    if (std::error_code ignored; exists(fileHolding(model), ignored))
        answers.push_back(
            {QMessageBox::Ignore, tr("&Replay on This File"), [=, this] { restore(found, model, OtherFile::WillDo); }});
    showMessage(m_window, QMessageBox::Warning, problem,
                tr("If the model has moved, show Graft where it is. The steps are kept until then."), answers);
}

} // namespace graft
