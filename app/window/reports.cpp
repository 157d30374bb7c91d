#include "app/window/reports.h"

#include "views/style.h"

#include <QTabBar>
#include <QToolButton>

namespace graft {

Reports::Reports(Document& document, GraphPresenter& graph, FileCommands& files, Accuracies& accuracies,
                 RuleBook& ruleBook)
    : m_document(document), m_graph(graph), m_files(files), m_accuracies(accuracies), m_ruleBook(ruleBook)
{
    setObjectName("Reports");
    setDocumentMode(true);
    tabBar()->setDrawBase(false);

    auto* close = new QToolButton;
    close->setIcon(themedIcon("close"));
    close->setToolTip(tr("Hide the reports"));
    close->setAccessibleName(close->toolTip());
    close->setFocusPolicy(Qt::NoFocus);
    setCornerWidget(close);

    connect(close, &QToolButton::clicked, this, &Reports::closeRequested);
    connect(this, &Reports::hidden, this, &Reports::applyHighlight);
    connect(this, &QTabWidget::currentChanged, this, &Reports::refresh);
    connect(&document, &Document::changed, this, &Reports::refresh);
    connect(&document, &Document::choicesChanged, this, &Reports::refresh);
    connect(&accuracies, &Accuracies::changed, this, [this] {
        if (isVisible() && front().objectName() == "Accuracy")
            refresh();
    });
    connect(&document, &Document::conversionRefused, this, [this] { open("Problems"); });
    connect(&document, &Document::stepAdded, this, [this] {
        if (step().report)
            open("Quantization");
    });
    connect(&graph, &GraphPresenter::selectionChanged, this, [this] {
        if (isVisible())
            front().showSelection(selection());
    });
    connect(&m_lane, &JobLane::failed, this, [this](const QString& message) { front().showMessage(message); });
    connect(&m_lane, &JobLane::cancelled, this, [this] { front().showMessage(tr("It was cancelled.")); });
}

/// Not before they are first shown, since they are a third of the time that a window takes to build.
void Reports::makePages()
{
    if (count() > 0)
        return;
    const QSignalBlocker quiet(this);
    for (const ReportKind& kind : reportKinds()) {
        ReportPage* page = kind.make(*this);
        addTab(page, page->objectName());
        connect(page, &ReportPage::chosen, &m_graph, [this](const Location& location) { m_graph.goTo(location); });
        connect(page, &ReportPage::highlightChanged, this, &Reports::applyHighlight);
    }
    // New widgets come last for the Tab key, far from their tabs.
    for (QWidget* previous = tabBar(); QWidget * control : widget(0)->parentWidget()->findChildren<QWidget*>()) {
        if ((control->focusPolicy() & Qt::TabFocus) != 0 && !control->focusProxy() && control->window() == window())
            setTabOrder(std::exchange(previous, control), control);
    }
}

void Reports::open(int index)
{
    makePages();
    open(tabText(index));
}

void Reports::open(const QString& name)
{
    makePages();
    setCurrentWidget(findChild<ReportPage*>(name));
    Q_EMIT needed();
}

void Reports::timeAgainstOriginal()
{
    open("Time");
    front().chooseBaseline(0);
}

std::vector<SharedStep> Reports::steps() const
{
    std::vector<SharedStep> all;
    while (std::ssize(all) < m_document.stepCount())
        all.push_back(m_document.step(static_cast<int>(all.size())));
    return all;
}

void Reports::openSample(std::int64_t index)
{
    findChild<ReportPage*>("Values")->chooseSample(index);
    open("Values");
}

void Reports::showEvent(QShowEvent* event)
{
    makePages();
    QTabWidget::showEvent(event);
    refresh();
}

void Reports::hideEvent(QHideEvent* event)
{
    QTabWidget::hideEvent(event);
    Q_EMIT hidden();
}

void Reports::applyHighlight()
{
    m_graph.setHighlight(isVisible() ? front().highlight() : nullptr);
}

void Reports::refresh()
{
    m_lane.drop();
    if (!isVisible() || !m_document.isOpen())
        return;
    applyHighlight();
    front().refresh();
}

} // namespace graft
