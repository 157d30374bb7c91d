#include "app/window/file_commands.h"

#include "app/window/settings.h"
#include "core/graph/print.h"
#include "core/io/bundle.h"
#include "core/io/file.h"
#include "core/io/format.h"
#include "views/dialogs/form_dialog.h"
#include "views/dialogs/messages.h"
#include "views/scene/text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QMenu>
#include <QPushButton>
#include <QRegularExpression>
#include <QSettings>
#include <QTreeView>

namespace graft {
namespace {

constexpr QSize dialogSize(860, 520);

QStringList filtersOf(const std::vector<FileType>& types)
{
    QStringList filters;
    for (const auto& [title, extensions] : types)
        filters.append(shown(fmt::format("{} (*{})", title, extensions.front())));
    return filters;
}

/// "svg" from "SVG picture (*.svg)".
QString suffixOf(const QString& filter)
{
    return filter.section("*.", 1, 1).section(')', 0, 0);
}

/// A name from a model must not lead into another folder or hide its file. The chooser also expands "~" and "$HOME",
/// takes quotes for a list, and shows the name as rich text when it asks whether to replace a file.
QString harmlessName(QString name)
{
    return name.replace(QRegularExpression(R"(^[.~$]|[/"<>])"), "_");
}

/// Qt's own chooser measures its columns without the style sheet, and cuts them short. A desktop's has no such list.
void fitColumns(const QFileDialog& dialog)
{
    enum Column : std::uint8_t { Name, Size, Type, Date };
    const auto* list = dialog.findChild<QTreeView*>("treeView");
    if (!list)
        return;
    QHeaderView& header = *list->header();
    header.setStretchLastSection(false);
    header.hideSection(Type);
    header.setSectionResizeMode(Name, QHeaderView::Stretch);
    header.resizeSection(Size, 100);
    header.resizeSection(Date, 170);
}

QFileDialog* makeChooser(QWidget& parent, const QString& title, const QString& folder, const QString& filter,
                         FileCommands::Chosen use)
{
    auto* dialog = new QFileDialog(&parent, title, folder, filter);
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->resize(dialogSize);
    fitColumns(*dialog);
    // What follows may open a dialog of its own, which must not come up under this one.
    QObject::connect(dialog, &QFileDialog::fileSelected, &parent, std::move(use), Qt::QueuedConnection);
    return dialog;
}

} // namespace

FileCommands::FileCommands(QWidget& window, Document& document, Checks& checks)
    : m_window(window), m_document(document), m_exporter(window, document, checks)
{
    connect(&document, &Document::opened, this, [this] { remember(m_document.path()); });
    connect(&document, &Document::exported, this, &FileCommands::remember);
    connect(&document, &Document::wouldDiscard, this, &FileCommands::askToDiscard);
    connect(&document, &Document::bundleFound, this, &FileCommands::askWhichModel);
    connect(&document, &Document::wouldLose, this, &FileCommands::askToLose);
    const auto stay = [this] { m_afterWriting = nullptr; };
    connect(&m_exporter, &Exporter::abandoned, this, stay);
    connect(&m_lane, &JobLane::failed, this, stay);
    connect(&document.jobs(), &Jobs::changed, this, [this] {
        if (m_afterWriting && !isWriting())
            QMetaObject::invokeMethod(this, std::exchange(m_afterWriting, {}), Qt::QueuedConnection);
    });
    connect(&document, &Document::failed, this, &FileCommands::showError);
    connect(&m_lane, &JobLane::failed, this, &FileCommands::showError);
}

void FileCommands::showError(const QString& message) const
{
    if (!m_isUnattended)
        showMessage(m_window, QMessageBox::Warning, message);
}

void FileCommands::chooseModel(const QString& title, Chosen use)
{
    std::string patterns = "*.task";
    for (const Format* format : formats()) {
        for (const FileType& type : format->fileTypes)
            patterns += fmt::format(" *{}", fmt::join(type.extensions, " *"));
    }
    makeChooser(m_window, title, QFileInfo(recentFiles().value(0)).path(),
                tr("Models (%1);;All files (*)").arg(shown(patterns)), std::move(use))
        ->open();
}

void FileCommands::chooseInput(const QString& title, const QString& filter, Chosen use, QWidget* parent)
{
    makeChooser(parent ? *parent : m_window, title, QFileInfo(baseName()).path(), filter, std::move(use))->open();
}

void FileCommands::chooseAndReplayRecipe()
{
    chooseInput(tr("Open Recipe"), tr("Recipes (*.json);;All files (*)"), [this](const QString& path) {
        m_lane.start(
            tr("Opening"), [path](const std::stop_token&) { return loadRecipe(toPath(path)); },
            [this](const Recipe& recipe) { m_document.replay(recipe); });
    });
}

void FileCommands::chooseAndSaveRecipe()
{
    const auto write = [this](const QString& path) {
        m_lane.start(
            tr("Saving the recipe"),
            [session = m_document.session(), path](const std::stop_token&) {
                stageRecipe(session.recipe(session.currentIndex()), toPath(path)).commit();
                return earlierStepText(session);
            },
            [this, name = QFileInfo(path).fileName()](const QString& step) {
                Q_EMIT m_document.noticed(step.isEmpty() ? tr("Saved %1.").arg(name)
                                                         : tr("Saved %1, which ends at %2.").arg(name, step));
            });
    };
    chooseOutput(tr("Save Recipe"), {tr("Recipe (*.json)")},
                 QFileInfo(baseName()).dir().filePath(harmlessName(QFileInfo(baseName()).fileName() + "-recipe.json")),
                 write);
}

void FileCommands::chooseAndWrite(const QString& title, const QString& filter, const QString& name,
                                  std::function<std::vector<Buffer>()> contents)
{
    const auto write = [this, contents = std::move(contents)](const QString& path) {
        m_lane.start(
            tr("Saving"),
            [path, contents](const std::stop_token& stop) {
                withFile("write", toPath(path), [&] { writeFile(toPath(path), contents(), stop); });
                return path;
            },
            [this](const QString& saved) {
                Q_EMIT m_document.noticed(tr("Saved %1.").arg(QFileInfo(saved).fileName()));
            });
    };
    chooseOutput(title, {filter}, QFileInfo(baseName()).dir().filePath(harmlessName(name)), write);
}

QString FileCommands::baseName() const
{
    const std::filesystem::path source = m_document.path();
    if (source.parent_path() == samplesFolder())
        return QFile::decodeName(source.stem().c_str());
    return source.empty() ? "sample" : QFile::decodeName((fileHolding(source).parent_path() / source.stem()).c_str());
}

void FileCommands::chooseOutput(const QString& title, const QStringList& filters, const QString& name, Chosen write)
{
    QFileDialog* dialog = makeChooser(m_window, title, QFileInfo(name).path(), filters.join(";;"), std::move(write));
    dialog->setFileMode(QFileDialog::AnyFile);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(suffixOf(filters.front()));
    dialog->selectFile(QFileInfo(name).fileName());
    connect(dialog, &QFileDialog::filterSelected, dialog,
            [dialog](const QString& filter) { dialog->setDefaultSuffix(suffixOf(filter)); });

    dialog->open();
}

QStringList FileCommands::modelFilters() const
{
    const Format& format = formatOf(m_document.model());
    QStringList filters = filtersOf(format.fileTypes);
    if (format.conversion)
        filters += filtersOf(format.conversion->target->fileTypes);
    return filters;
}

void FileCommands::chooseAndExportPart(const Command& cut)
{
    const QStringList filters = modelFilters();
    chooseOutput(tr("Export the Selection"), filters, baseName() + "-part." + suffixOf(filters.front()),
                 [this, cut](const QString& path) { m_exporter.startPart(toPath(path), cut); });
}

void FileCommands::chooseAndExportModel(std::function<void()> afterwards)
{
    const QStringList filters = modelFilters();
    // The user may go on working while the export runs.
    const auto then = [this, afterwards = std::move(afterwards)] {
        if (afterwards)
            whenSafeToLeave(afterwards);
    };
    const QString step = earlierStepText(m_document.session());
    chooseOutput(step.isEmpty() ? tr("Export Model") : tr("Export Model: %1").arg(step), filters,
                 baseName() + "-grafted." + suffixOf(filters.front()),
                 [this, then](const QString& path) { m_exporter.start(toPath(path), then); });
}

void FileCommands::askToDiscard(int count, const Document::Continuation& proceed)
{
    if (m_discardsUnasked)
        return proceed();
    QMessageBox* box = showMessage(m_window, QMessageBox::Question,
                                   tr("Replace %1 that you have undone?").arg(shown(countText(count, "step"))),
                                   tr("The new step takes their place, and no export holds them."),
                                   {{QMessageBox::Discard, tr("&Replace"), proceed}, {QMessageBox::Cancel}});
    box->setCheckBox(new QCheckBox(tr("&Do not ask again in this window")));
    connect(box, &QDialog::finished, this, [this, box](int answer) {
        m_discardsUnasked = answer == QMessageBox::Discard && box->checkBox()->isChecked();
    });
}

void FileCommands::askToLose(const QStringList& misfits, const Document::Continuation& proceed)
{
    showMessage(m_window, QMessageBox::Question,
                tr("Take out %1 too?").arg(shown(countText(misfits.size(), "later step"))), misfits.join("\n\n"),
                {{QMessageBox::Cancel}, {QMessageBox::Discard, tr("&Take Out"), proceed}});
}

void FileCommands::askWhichModel(const std::filesystem::path& bundle, const std::vector<std::string>& models)
{
    if (m_isUnattended)
        return m_document.open(bundle / models.front());
    auto* form = new FormDialog(
        m_window, tr("Open Model"),
        tr("%1 is a bundle of %2 models.").arg(shown(bundle.filename().string())).arg(models.size()), tr("Open"));
    const QComboBox* choice = form->addChoice(tr("&Model"), allShown(models));
    form->ask([=, this] { m_document.open(bundle / models.at(static_cast<std::size_t>(choice->currentIndex()))); });
}

void FileCommands::chooseData(QWidget& parent, bool isFolder, Chosen use)
{
    const QString filter = tr("Samples (*%1);;All files (*)")
                               .arg(QString::fromStdString(fmt::format("{}", fmt::join(Dataset::extensions(), " *"))));
    QFileDialog* dialog =
        makeChooser(parent, tr("Choose Sample Inputs"), QFileInfo(baseName()).path(), filter, std::move(use));
    dialog->setOption(QFileDialog::HideNameFilterDetails);
    dialog->setFileMode(isFolder ? QFileDialog::Directory : QFileDialog::ExistingFile);
    dialog->open();
}

void FileCommands::chooseLabels(Chosen use)
{
    QFileDialog* dialog = makeChooser(m_window, tr("Choose Labels"), QFileInfo(baseName()).path(),
                                      tr("Labels (*.npy *.csv *.tsv *.txt);;All files (*)"), std::move(use));
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void FileCommands::chooseAndExport(const QString& title, const std::vector<FileType>& types, const QString& ending,
                                   const Writer& write)
{
    chooseOutput(title, filtersOf(types), baseName() + ending, [this, write](const QString& path) {
        const QString name = QFileInfo(path).fileName();
        m_lane.start(tr("Exporting %1").arg(name), std::bind_front(write, toPath(path)),
                     [this, name](const std::string& remark) {
                         Q_EMIT m_document.noticed(tr("Exported %1. ").arg(name) + shown(remark));
                     });
    });
}

void FileCommands::remember(const std::filesystem::path& file) const
{
    if (!m_isUnattended)
        rememberFile(file);
}

void FileCommands::whenSafeToLeave(const std::function<void()>& proceed)
{
    const QString running = m_document.runningStep();
    if (m_document.hasUnexportedSteps()) {
        const int undone = m_document.session().unexportedAfter(m_document.currentIndex());
        showMessage(m_window, QMessageBox::Question,
                    tr("%1 has steps that you have not exported.").arg(m_document.name()),
                    undone == 0 ? tr("They will be lost unless you export the model first.")
                                : tr("They will be lost. An export would leave out %1 that you have undone.")
                                      .arg(shown(countText(undone, "step"))),
                    {{QMessageBox::Save, tr("&Export…"), [this, proceed] { chooseAndExportModel(proceed); }},
                     {QMessageBox::Discard, tr("&Discard Steps"), proceed},
                     {QMessageBox::Cancel}});
    } else if (!running.isEmpty()) {
        showMessage(m_window, QMessageBox::Question, tr("“%1” is still running.").arg(running), {},
                    {{QMessageBox::Cancel}, {QMessageBox::Discard, tr("&Stop It"), proceed}});
    } else {
        proceed();
    }
}

} // namespace graft
