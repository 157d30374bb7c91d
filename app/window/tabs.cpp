#include "app/window/tabs.h"

#include "app/window/settings.h"
#include "core/io/model_file.h"
#include "views/panels/welcome_page.h"
#include "views/scene/text.h"

#include <QAction>
#include <QBoxLayout>
#include <QMainWindow>
#include <QMenu>
#include <QPointer>
#include <QStatusBar>
#include <QTabBar>
#include <QToolBar>
#include <QToolButton>

namespace graft {

// It has its parent from the start, since Qt styles all that is in a widget again when it gets a new one.
Tabs::Tabs(QMainWindow& window, const Actions& actions, Panels& panels, SceneSource& scenes)
    : QWidget(&window),
      m_window(window),
      m_actions(actions),
      m_panels(panels),
      m_scenes(scenes),
      m_bar(new QTabBar),
      m_pages(new QStackedWidget),
      m_graphChoosers(new QStackedWidget),
      m_summaries(new QStackedWidget),
      m_progress(new QStackedWidget)
{
    m_bar->setObjectName("Tabs");
    m_bar->setAccessibleName(tr("Open models"));
    m_bar->setAutoHide(true);
    m_bar->setExpanding(false);
    m_bar->setDrawBase(false);
    m_bar->setElideMode(Qt::ElideMiddle);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_bar);
    column->addWidget(m_pages, 1);

    auto* spacer = new QWidget;
    spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    m_graphChoosers->setFixedSize(240, 28);
    actions.toolBar->addWidget(spacer);
    actions.toolBar->addWidget(m_graphChoosers);
    window.statusBar()->setSizeGripEnabled(false);
    window.statusBar()->addWidget(m_summaries, 1);
    window.statusBar()->addPermanentWidget(m_progress);
    // Otherwise it takes half of the room of a message.
    m_progress->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);

    add();
    connect(m_bar, &QTabBar::currentChanged, this, &Tabs::showCurrent);
    connectActions();
    showCurrent();
}

Tabs::~Tabs()
{
    m_bar->disconnect(this);
}

void Tabs::connectActions()
{
    const auto on = [this](const QAction* action, auto handler) {
        connect(action, &QAction::triggered, this, handler);
    };
    on(m_actions.open, [this] {
        current().files().chooseModel(tr("Open Model"), [this](const QString& path) { open(toPath(path)); });
    });
    for (std::size_t index = 0; const QAction* action : m_actions.samples)
        on(action, [this, &sample = sampleModels().at(index++)] { openSample(sample); });
    on(m_actions.welcome, [this] { emptyWorkspace(); });
    on(m_actions.closeTab, [this] { close(current()); });
    on(m_actions.nextTab, [this] { m_bar->setCurrentIndex((m_bar->currentIndex() + 1) % m_bar->count()); });
    on(m_actions.previousTab,
       [this] { m_bar->setCurrentIndex((m_bar->currentIndex() + m_bar->count() - 1) % m_bar->count()); });
    connect(m_actions.compareWithTab, &QMenu::aboutToShow, this,
            [this] { fillComparisons(*m_actions.compareWithTab); });
    connect(m_actions.recent, &QMenu::aboutToShow, this, [this] {
        QMenu& menu = *m_actions.recent;
        menu.clear();
        for (const QString& path : recentFiles())
            menu.addAction(shown(path.toStdString()).replace('&', "&&"), this, [this, path] { open(toPath(path)); });
        menu.addSeparator();
        menu.addAction(tr("&Clear List"), this,
                       [this] {
                           forgetRecentFiles();
                           if (m_welcome)
                               m_welcome->setRecentFiles({});
                       })
            ->setEnabled(!recentFiles().isEmpty());
    });
}

void Tabs::fillComparisons(QMenu& menu)
{
    menu.clear();
    for (const auto& workspace : m_workspaces) {
        const Document& other = workspace->document();
        if (workspace.get() == m_current || !other.isOpen())
            continue;
        menu.addAction(other.name().replace('&', "&&"), workspace.get(), [this, &other] {
            current().diff().compareWith(other.model(), tr("Tab: %1").arg(other.name()));
        });
    }
}

Workspace& Tabs::add()
{
    Workspace& workspace =
        *m_workspaces.emplace_back(std::make_unique<Workspace>(m_window, m_actions, m_scenes, m_ruleBook));
    m_pages->addWidget(workspace.views().pages.get());
    m_graphChoosers->addWidget(workspace.views().graphs.get());
    m_summaries->addWidget(workspace.views().summary.get());
    m_progress->addWidget(&workspace.progress());
    m_panels.add(workspace);
    connectWorkspace(workspace);

    auto* button = new QToolButton;
    button->setIcon(themedIcon("close"));
    button->setIconSize({10, 10});
    button->setToolTip(tr("Close the tab"));
    button->setAccessibleName(button->toolTip());
    button->setFocusPolicy(Qt::NoFocus);
    connect(button, &QToolButton::clicked, &workspace, [this, &workspace] { close(workspace); });
    m_bar->setTabButton(m_bar->addTab({}), QTabBar::RightSide, button);
    return workspace;
}

void Tabs::connectWorkspace(Workspace& workspace)
{
    const auto inFront = [this, &workspace](auto handler) {
        return [this, &workspace, handler] {
            if (&workspace == m_current)
                handler();
        };
    };
    const auto hideReport = [this] { m_panels.arrange(Panels::Arrangement::Usual); };
    Document& document = workspace.document();
    connect(&document, &Document::noticed, &workspace, [this, &workspace](const QString& text) {
        Q_EMIT noticed(&workspace == m_current ? text : workspace.document().name() + ": " + text);
    });
    connect(&document, &Document::changed, &workspace, inFront([this] { Q_EMIT noticed({}); }));
    // A tab that was added for a file goes if the file does not open.
    connect(&document, &Document::failed, &workspace, [this, &workspace] {
        if (workspace.isEmpty() && m_workspaces.size() > 1)
            remove(workspace);
    });
    connect(&workspace, &Workspace::diffShown, this, inFront(hideReport));
    connect(&workspace, &Workspace::listNeeded, this, inFront([this] { m_panels.raiseList(); }));
    connect(workspace.views().lists.get(), &QStackedWidget::currentChanged, &workspace,
            inFront([this] { m_panels.setListTitle(current().views().lists->currentWidget()->objectName()); }));
    connect(&workspace.reports(), &Reports::closeRequested, this, hideReport);
    connect(&workspace.reports(), &Reports::needed, this,
            inFront([this] { m_panels.arrange(Panels::Arrangement::WithReport); }));
    connect(&workspace, &Workspace::stateChanged, this, &Tabs::refresh);
}

int Tabs::indexOf(const Workspace& workspace) const
{
    return static_cast<int>(std::ranges::find(m_workspaces, &workspace, &std::unique_ptr<Workspace>::get) -
                            m_workspaces.begin());
}

void Tabs::bringToFront(const Workspace& workspace)
{
    m_bar->setCurrentIndex(indexOf(workspace));
}

Workspace& Tabs::emptyWorkspace()
{
    if (!current().isEmpty())
        bringToFront(add());
    return current();
}

void Tabs::open(const std::filesystem::path& path, const ModelReader& read)
{
    for (const auto& workspace : m_workspaces) {
        // One with steps, such as an export over its own file, no longer shows what the file holds.
        const Document& document = workspace->document();
        if (std::error_code ignored;
            document.isOpen() && document.stepCount() == 1 && equivalent(document.path(), path, ignored))
            return bringToFront(*workspace);
    }
    emptyWorkspace().document().open(path, read);
}

void Tabs::openSample(const SampleModel& sample)
{
    Document& document = emptyWorkspace().document();
    if (sample.fileName.empty())
        return document.open({});
    RuleChoices choices = document.choices();
    choices.target = sample.target;
    document.setChoices(choices);
    // As a file, it can have recipes and be recovered like any other model.
    document.open(samplesFolder() / sample.fileName, [&sample](const std::filesystem::path& path) {
        withFile("write", path, [&] {
            makePrivateFolder(samplesFolder().parent_path());
            makePrivateFolder(samplesFolder());
            if (std::error_code ignored; !exists(path, ignored))
                saveModel(sample.make(), path);
        });
        return openModelOrSample(path);
    });
}

void Tabs::close(Workspace& workspace)
{
    if (workspace.files().isWriting()) {
        Q_EMIT noticed(tr("The tab will close once the file is written."));
        return workspace.files().whenWritten([this, &workspace] { close(workspace); });
    }
    if (workspace.document().hasWorkToLose())
        bringToFront(workspace);
    workspace.files().whenSafeToLeave([this, &workspace] { remove(workspace); });
}

void Tabs::remove(const Workspace& workspace)
{
    // The workspace itself may be the caller.
    const auto removeIt = [this, gone = QPointer<const Workspace>(&workspace)] {
        if (!gone)
            return;
        if (m_workspaces.size() == 1)
            add();
        const int index = indexOf(*gone);
        const std::unique_ptr<Workspace> removed = std::move(m_workspaces[static_cast<std::size_t>(index)]);
        m_workspaces.erase(m_workspaces.begin() + index);
        removed->recovery().discard();
        m_bar->removeTab(index);
        showCurrent();
    };
    QMetaObject::invokeMethod(this, removeIt, Qt::QueuedConnection);
}

void Tabs::showCurrent()
{
    Workspace* next = m_workspaces.at(static_cast<std::size_t>(m_bar->currentIndex())).get();
    if (m_current && m_current != next)
        m_current->setInFront(false);
    m_current = next;
    m_graphChoosers->setCurrentWidget(next->views().graphs.get());
    m_summaries->setCurrentWidget(next->views().summary.get());
    m_progress->setCurrentWidget(&next->progress());
    m_pages->setCurrentWidget(next->views().pages.get());
    m_panels.show(*next);
    if (next->isDiffShown())
        m_panels.arrange(Panels::Arrangement::Usual);
    next->setInFront(true);
    // A file may be about to open in it.
    QMetaObject::invokeMethod(this, &Tabs::refresh, Qt::QueuedConnection);
}

void Tabs::refresh()
{
    for (int index = 0; const auto& workspace : m_workspaces) {
        const Document& document = workspace->document();
        const QString name = document.isOpen() ? document.name().replace('&', "&&")
                                               : (workspace->isEmpty() ? tr("Welcome") : tr("Opening…"));
        if (const QString text = name + (document.hasUnexportedSteps() ? " •" : ""); text != m_bar->tabText(index))
            m_bar->setTabText(index, text);
        m_bar->setTabToolTip(index++, plainTooltip(shown(document.path().string())));
    }
    m_actions.nextTab->setEnabled(m_bar->count() > 1);
    m_actions.previousTab->setEnabled(m_bar->count() > 1);
    m_actions.closeTab->setEnabled(m_bar->count() > 1 || !current().isEmpty());
    m_actions.compareWithTab->menuAction()->setEnabled(
        current().document().isOpen() &&
        std::ranges::count_if(m_workspaces, [](const auto& each) { return each->document().isOpen(); }) > 1);
    current().views().graphs->setVisible(current().document().isOpen());

    if (current().isEmpty() && m_pages->currentWidget() != m_welcome) {
        if (!m_welcome) {
            m_pages->addWidget(m_welcome = new WelcomePage);
            connect(m_welcome, &WelcomePage::openRequested, m_actions.open, &QAction::trigger);
            connect(m_welcome, &WelcomePage::fileChosen, this, [this](const QString& path) { open(toPath(path)); });
            connect(m_welcome, &WelcomePage::sampleChosen, this,
                    [this](std::size_t index) { openSample(sampleModels().at(index)); });
        }
        m_welcome->setRecentFiles(recentFiles());
        m_pages->setCurrentWidget(m_welcome);
        m_panels.arrange(Panels::Arrangement::Hidden);
        m_welcome->setFocus();
    } else if (!current().isEmpty() && m_panels.arrangement() == Panels::Arrangement::Hidden) {
        m_pages->setCurrentWidget(current().views().pages.get());
        m_panels.arrange(Panels::Arrangement::Usual);
        current().views().graph->canvas().setFocus();
    }
    Q_EMIT changed();
}

} // namespace graft
