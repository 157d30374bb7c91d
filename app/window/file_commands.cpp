#include "app/window/file_commands.h"

#include "app/window/messages.h"
#include "core/graphdef/dialect.h"
#include "core/io/file.h"
#include "core/io/model_file.h"
#include "views/canvas.h"
#include "views/scene/picture.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QFileDialog>
#include <QHeaderView>
#include <QMenu>
#include <QPushButton>
#include <QRegularExpression>
#include <QSettings>
#include <QTreeView>

namespace graft {
namespace {

constexpr auto recentKey = "files/recent";
constexpr qsizetype mostRecent = 10;
constexpr QSize dialogSize(860, 520);

QStringList recentFiles()
{
    return QSettings().value(recentKey).toStringList();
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
    : m_window(window), m_document(document), m_checks(checks)
{
    connect(&checks, &Checks::failed, this, &FileCommands::showError);
    connect(&document, &Document::opened, this, [this] { remember(m_document.path()); });
    connect(&document, &Document::exported, this, &FileCommands::onExported);
    connect(&document, &Document::failed, this, &FileCommands::showError);
    connect(&m_lane, &JobLane::failed, this, &FileCommands::showError);
}

void FileCommands::showError(const QString& message) const
{
    if (!m_isUnattended)
        makeMessage(m_window, QMessageBox::Warning, message)->open();
}

void FileCommands::open(const QString& path)
{
    whenSafeToLeave([this, path] { m_document.open(path); });
}

void FileCommands::openSample()
{
    open({});
}

void FileCommands::chooseAndOpen()
{
    chooseModel(tr("Open Model"), [this](const QString& path) { open(path); });
}

void FileCommands::chooseModel(const QString& title, Chosen use)
{
    makeChooser(m_window, title, QFileInfo(recentFiles().value(0)).path(),
                tr("Models (*.tflite *.lite *.pb *.pbtxt);;All files (*)"), std::move(use))
        ->open();
}

void FileCommands::chooseInput(const QString& title, const QString& filter, Chosen use)
{
    makeChooser(m_window, title, QFileInfo(baseName()).path(), filter, std::move(use))->open();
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
    // A recipe is for sharing, so it does not say where the model lies.
    Recipe recipe = m_document.recipe();
    recipe.model = m_document.name().toStdString();
    chooseAndWrite(tr("Save Recipe"), tr("Recipe (*.json)"), QFileInfo(baseName()).fileName() + "-recipe.json",
                   [recipe] { return std::vector{recipeText(recipe)}; });
}

void FileCommands::chooseAndWrite(const QString& title, const QString& filter, const QString& name,
                                  std::function<std::vector<Buffer>()> contents)
{
    const auto write = [this, contents = std::move(contents)](const QString& path) {
        m_lane.start(
            tr("Saving"),
            [path, contents](const std::stop_token& stop) {
                try {
                    writeFile(toPath(path), contents(), stop);
                } catch (const Error& error) {
                    fail("Cannot write {}: {}.", toPath(path).string(), error.what());
                }
                return path;
            },
            [this](const QString& saved) { Q_EMIT noticed(tr("Saved %1.").arg(QFileInfo(saved).fileName())); });
    };
    chooseOutput(title, {filter}, QFileInfo(baseName()).dir().filePath(harmlessName(name)), write);
}

QString FileCommands::baseName() const
{
    const QFileInfo source(m_document.path());
    return m_document.path().isEmpty() ? "sample" : source.dir().filePath(source.completeBaseName());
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

void FileCommands::chooseAndExportModel()
{
    askForExport({});
}

void FileCommands::askForExport(std::function<void()> afterwards)
{
    QStringList filters{tr("LiteRT model (*.tflite)")};
    if (graphdef::isGraphDef(m_document.model().graph(0)))
        filters = QStringList{tr("Frozen graph (*.pb)"), tr("Frozen graph as text (*.pbtxt)")} + filters;
    chooseOutput(tr("Export Model"), filters, baseName() + "-grafted." + suffixOf(filters.front()),
                 [this, afterwards = std::move(afterwards)](const QString& path) {
                     m_afterExport = afterwards;
                     checkAndExport(path);
                 });
}

void FileCommands::checkAndExport(const QString& path)
{
    try {
        if (needsConversion(m_document.model(), toPath(path)))
            return m_document.apply(commands::convertToTflite(), [this, path] { checkAndExport(path); });
    } catch (const Error& error) {
        return showError(shown(error.what()));
    }
    const auto step = m_document.step(m_document.currentIndex());
    m_exportVerdict.clear();
    if (m_document.currentIndex() == 0)
        return m_document.exportStep(step, path);
    m_checks.checkModel([this, step, path](const Verdict& verdict, const QString& provisos) {
        m_exportVerdict = tr(" Whole model: %1.").arg(shown(verdictText(verdict))) + provisos;
        if (verdict.status != Verdict::Status::Failed)
            return m_document.exportStep(step, path);
        QMessageBox* box =
            makeMessage(m_window, QMessageBox::Warning, tr("The model no longer computes what the original does."),
                        tr("The check failed: %1.").arg(shown(verdict.reason)));
        box->setStandardButtons(QMessageBox::Save | QMessageBox::Cancel);
        box->setDefaultButton(QMessageBox::Cancel);
        box->button(QMessageBox::Save)->setText(tr("&Export Anyway"));
        connect(box, &QDialog::finished, this, [this, step, path](int answer) {
            if (answer == QMessageBox::Save)
                m_document.exportStep(step, path);
        });
        box->open();
    });
}

void FileCommands::chooseData(QWidget& parent, bool isFolder, Chosen use)
{
    QFileDialog* dialog = makeChooser(parent, tr("Choose Sample Inputs"), QFileInfo(baseName()).path(),
                                      tr("Arrays and pictures (*.npy *.npz *.jpg *.jpeg *.png *.bmp)"), std::move(use));
    dialog->setFileMode(isFolder ? QFileDialog::Directory : QFileDialog::ExistingFile);
    dialog->open();
}

void FileCommands::onExported(const QString& path, const QStringList& warnings)
{
    remember(path);
    const QString done = tr("Exported %1.").arg(QFileInfo(path).fileName()) + m_exportVerdict;
    Q_EMIT noticed(done);
    // The user may have gone on working while the export ran.
    const auto proceed = [this, next = std::exchange(m_afterExport, {})] {
        if (next)
            whenSafeToLeave(next);
    };
    if (warnings.isEmpty())
        return proceed();
    QMessageBox* box = makeMessage(m_window, QMessageBox::Information, done, warnings.join('\n'));
    connect(box, &QDialog::finished, this, proceed);
    box->open();
}

void FileCommands::chooseAndExportPicture(const Canvas& canvas)
{
    const auto write = [this, scene = canvas.scene(),
                        overlay = Overlay{.marks = canvas.overlay().marks, .highlight = canvas.overlay().highlight}](
                           const QString& path) {
        m_lane.start(
            tr("Exporting the picture"),
            [=, theme = currentTheme()](const std::stop_token& stop) {
                return savePicture(*scene, overlay, theme, toPath(path), stop);
            },
            [this, path](const std::optional<std::string>& warning) {
                Q_EMIT noticed(tr("Exported %1. ").arg(QFileInfo(path).fileName()) + shown(warning.value_or("")));
            });
    };
    if (canvas.scene())
        chooseOutput(tr("Export Picture"),
                     {tr("SVG picture (*.svg)"), tr("PNG picture (*.png)"), tr("PDF document (*.pdf)")},
                     baseName() + ".svg", write);
}

void FileCommands::remember(const QString& path) const
{
    if (path.isEmpty() || m_isUnattended)
        return;
    QStringList files = recentFiles();
    files.removeAll(path);
    files.prepend(path);
    QSettings().setValue(recentKey, files.mid(0, mostRecent));
}

void FileCommands::fillRecentMenu(QMenu& menu)
{
    menu.clear();
    for (const QString& path : recentFiles())
        menu.addAction(shown(path.toStdString()).replace('&', "&&"), this, [this, path] { open(path); });
    menu.addSeparator();
    menu.addAction(tr("&Clear List"), this, [] { QSettings().remove(recentKey); })
        ->setEnabled(!recentFiles().isEmpty());
}

void FileCommands::whenSafeToLeave(std::function<void()> proceed)
{
    if (!m_document.isOpen() || !m_document.hasUnexportedSteps())
        return proceed();
    QMessageBox* box = makeMessage(m_window, QMessageBox::Question,
                                   tr("%1 has steps that you have not exported.").arg(m_document.name()),
                                   tr("They will be lost unless you export the model first."));
    box->setStandardButtons(QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
    box->button(QMessageBox::Save)->setText(tr("&Export…"));
    box->button(QMessageBox::Discard)->setText(tr("&Discard Steps"));
    connect(
        box, &QDialog::finished, this,
        [this, proceed = std::move(proceed)](int answer) {
            if (answer == QMessageBox::Save)
                askForExport(proceed);
            else if (answer == QMessageBox::Discard)
                proceed();
        },
        Qt::QueuedConnection);
    box->open();
}

} // namespace graft
