#include "app/window/main_window.h"

#include "app/window/setting_dialogs.h"
#include "app/window/settings.h"
#include "core/graph/lists.h"
#include "views/dialogs/command_palette.h"
#include "views/dialogs/help.h"
#include "views/focus_ring.h"
#include "views/scene/text.h"

#include <QAction>
#include <QCloseEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>

namespace graft {
namespace {

QStringList droppedFiles(const QMimeData& data)
{
    QStringList paths;
    for (const QUrl& url : data.urls())
        paths.append(url.toLocalFile());
    return paths.contains(QString()) ? QStringList() : paths;
}

const QStringList& themeNames()
{
    static const QStringList names{"system", "light", "dark"};
    return names;
}

} // namespace

MainWindow::MainWindow()
{
    constexpr int noticeMilliseconds = 8000;
    setWindowIcon(QIcon(":/icons/graft.svg"));
    setAcceptDrops(true);
    setCentralWidget(&m_tabs);
    new FocusRing(*this);
    connect(&m_tabs, &Tabs::changed, this, &MainWindow::showTitle);
    connect(&m_tabs, &Tabs::noticed, this,
            [this](const QString& text) { statusBar()->showMessage(text, noticeMilliseconds); });
    connect(m_actions.quit, &QAction::triggered, this, &QWidget::close);
    connect(m_actions.runtime, &QAction::triggered, this,
            [this] { askForRuntime(*this, chosenRuntime(), std::bind_front(&MainWindow::setRuntime, this)); });
    connectHelp();
    restoreSettings();
    showTitle();
    workspace().views().graph->canvas().setFocus();
}

QMainWindow& MainWindow::prepared()
{
    keepSettingsPrivate();
    applyTheme(static_cast<ThemeChoice>(storedChoice("view/theme", themeNames())));
    // The window manager's frame needs room too.
    resize(QSize(1440, 900).boundedTo(screen()->availableSize() - QSize(8, 40)));
    return *this;
}

void MainWindow::connectHelp()
{
    connect(m_actions.palette, &QAction::triggered, this, [this] { showCommandPalette(*this, *menuBar()); });
    connect(m_actions.manual, &QAction::triggered, this, [this] { showManual(*this); });
    connect(m_actions.keys, &QAction::triggered, this, [this] { showKeys(*this, *menuBar()); });
    connect(m_actions.about, &QAction::triggered, this, [this] {
        QMessageBox::about(this, tr("About Graft"),
                           tr("Graft %1\n\nAn editor for neural-network graphs.\nIt runs models on LiteRT, and draws "
                              "with Graphviz and Qt.\n\nApache License 2.0")
                               .arg(GRAFT_VERSION));
    });
}

void MainWindow::showTitle()
{
    const Document& document = workspace().document();
    setWindowTitle(document.isOpen() ? document.name().replace("[*]", "[*][*]") + "[*] – Graft" : "Graft[*]");
    setWindowModified(document.hasUnexportedSteps());
}

void MainWindow::setRuntime(const std::string& release)
{
    setChosenRuntime(release);
    for (const auto& each : m_tabs.all()) {
        RuleChoices choices = each->document().choices();
        choices.runtime = release;
        each->document().setChoices(choices);
    }
}

void MainWindow::restoreSettings()
{
    const auto restyle = [this] {
        for (const auto& each : m_tabs.all())
            each->restyle();
    };
    bindChoice(m_actions.themes, "view/theme", themeNames(), [restyle](int index) {
        applyTheme(static_cast<ThemeChoice>(index));
        restyle();
    });
    bindChoice(m_actions.longEdges, "view/longEdges", {"automatic", "drawn", "stubs"}, [restyle](int) { restyle(); });
    bindFlag(m_actions.leftToRight, "view/leftToRight", restyle);
    bindFlag(m_actions.showNames, "view/names", restyle);
    bindFlag(m_actions.showAttributes, "view/attributes", restyle);
    bindFlag(m_actions.folds.opensUnfolded, "view/opensUnfolded", restyle);
    bindFlag(m_actions.sideBySide, "view/sideBySide", restyle);
    const QSettings settings;
    restoreGeometry(settings.value("window/geometry").toByteArray());
    m_panels.restoreState(settings.value("window/state").toByteArray());
}

void MainWindow::offerRecovery()
{
    Recovery::offer(*this, [this]() -> Recovery& { return m_tabs.emptyWorkspace().recovery(); });
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    const std::vector<const Workspace*> released = std::exchange(m_released, {});
    for (const auto& each : m_tabs.all()) {
        if (each->files().isWriting()) {
            statusBar()->showMessage(tr("Graft will close once the file is written."));
            each->files().whenWritten([this] { close(); });
            return event->ignore();
        }
    }
    for (const auto& each : m_tabs.all()) {
        if (contains(released, each.get()) || !each->document().hasWorkToLose())
            continue;
        m_tabs.bringToFront(*each);
        each->files().whenSafeToLeave([this, released, done = each.get()] {
            m_released = released;
            m_released.push_back(done);
            close();
        });
        return event->ignore();
    }
    for (const auto& each : m_tabs.all())
        each->recovery().discard();
    QSettings settings;
    settings.setValue("window/geometry", saveGeometry());
    settings.setValue("window/state", m_panels.saveState());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (!droppedFiles(*event->mimeData()).isEmpty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    event->acceptProposedAction();
    for (const QString& path : droppedFiles(*event->mimeData())) {
        // Some people give that ending to models.
        const std::string extension = extensionOf(toPath(path));
        const bool holdsSamples =
            QFileInfo(path).isDir() || (extension != ".bin" && contains(Dataset::extensions(), extension));
        holdsSamples&& workspace().document().isOpen() ? workspace().runOn(path) : m_tabs.open(toPath(path));
    }
}

} // namespace graft
