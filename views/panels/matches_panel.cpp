#include "views/panels/matches_panel.h"

#include "core/graph/print.h"
#include "views/canvas/canvas.h"
#include "views/panels/two_line_delegate.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QKeyEvent>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTreeView>

namespace graft {
namespace {

/// Longer lists start closed, so that every rule with a match is in sight.
constexpr int mostRowsOpen = 12;

QString explanationOf(const MatchesModel::Entry& entry)
{
    if (entry.nearMiss)
        return MatchesPanel::tr("Not rewritten: %1.").arg(shown(entry.nearMiss->reason));
    if (entry.match && entry.match->feedsRounding)
        return MatchesPanel::tr("Left out of Optimize: it changes rounding, and a later op quantizes the result.");
    if (const Rule* opener = entry.match ? otherOpener(*entry.match) : nullptr)
        return MatchesPanel::tr("It shows once %1 has run here.").arg(shown(opener->name));
    if (entry.match)
        return {};
    return shown(entry.rule->description) +
           (!entry.rule->isOptional() ? QString() : MatchesPanel::tr(" Optimize does not run it."));
}

} // namespace

MatchesPanel::MatchesPanel()
    : m_model(new MatchesModel(this)),
      m_list(new QTreeView),
      m_hint(plainLabel("hint")),
      m_listsAll(new QCheckBox),
      m_title(plainLabel("strong")),
      m_text(plainLabel("muted")),
      m_runtime(plainLabel("warning")),
      m_preview(new Canvas),
      m_applyMatch(new QPushButton(tr("Apply"))),
      m_applyRule(new QPushButton)
{
    styleList(*m_list, "Matches");
    m_list->setModel(m_model);
    m_list->setHeaderHidden(true);
    m_list->setExpandsOnDoubleClick(false);
    m_list->setItemDelegate(new TwoLineDelegate(this));
    m_list->installEventFilter(this);
    m_list->viewport()->installEventFilter(this);
    setFocusProxy(m_list);
    m_hint->setObjectName("Matches hint");
    m_hint->setWordWrap(true);
    m_listsAll->setObjectName("Near misses");
    m_listsAll->setProperty("role", "hint");
    m_details = makeDetails();
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_list, 1);
    column->addWidget(m_hint);
    column->addWidget(m_listsAll);
    column->addWidget(m_details);

    connect(m_list->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        if (m_isRefilling)
            return;
        showDetails();
        Q_EMIT choiceChanged();
    });
    connect(m_list, &QTreeView::clicked, this, &MatchesPanel::toggleOpen);
    for (const auto signal : {&QTreeView::expanded, &QTreeView::collapsed}) {
        connect(m_list, signal, this, [this](const QModelIndex& index) {
            if (!m_isRefilling)
                m_expanded[m_model->entryAt(index).rule] = m_list->isExpanded(index);
        });
    }
    connect(m_list, &QTreeView::doubleClicked, m_applyMatch, &QPushButton::click);
    connect(m_listsAll, &QCheckBox::toggled, this, [this] { setSurvey(m_model->survey(), m_model->choices()); });
    // A button that is disabled for the length of a step would lose the focus.
    for (const auto& [button, signal] : {std::pair(m_applyMatch, &MatchesPanel::applyMatchRequested),
                                         std::pair(m_applyRule, &MatchesPanel::applyRuleRequested)}) {
        connect(button, &QPushButton::clicked, m_list, qOverload<>(&QWidget::setFocus));
        connect(button, &QPushButton::clicked, this, signal);
    }
    connect(m_preview, &Canvas::resized, this, [this] { m_preview->fit(Canvas::Motion::Jump); });
    showDetails();
}

void MatchesPanel::toggleOpen(const QModelIndex& index)
{
    if (!index.parent().isValid())
        m_list->setExpanded(index, !m_list->isExpanded(index));
}

bool MatchesPanel::eventFilter(QObject* /*watched*/, QEvent* event)
{
    const auto toggleSkip = [this](const QModelIndex& index, bool isMeant) {
        const bool hasTickBox = index.data(Qt::CheckStateRole).isValid();
        if (hasTickBox && isMeant)
            Q_EMIT skipToggled(m_model->entryAt(index).rule);
        return hasTickBox;
    };
    if (event->type() == QEvent::KeyPress) {
        const int key = static_cast<QKeyEvent*>(event)->key();
        if (key != Qt::Key_Return && key != Qt::Key_Enter)
            return key == Qt::Key_Space && toggleSkip(m_list->currentIndex(), true);
        chosen().match ? m_applyMatch->click() : toggleOpen(m_list->currentIndex());
        return true;
    }
    if (event->type() < QEvent::MouseButtonPress || event->type() > QEvent::MouseButtonDblClick)
        return false;
    const QPoint point = static_cast<QMouseEvent*>(event)->pos();
    const QModelIndex index = m_list->indexAt(point);
    return TwoLineDelegate::isOnDot(m_list->visualRect(index), point) &&
           toggleSkip(index, event->type() == QEvent::MouseButtonRelease);
}

QWidget* MatchesPanel::makeDetails()
{
    auto* card = new QFrame;
    card->setProperty("role", "floating");
    m_title->setWordWrap(true);
    m_text->setWordWrap(true);
    m_preview->setObjectName("Preview");
    m_runtime->setWordWrap(true);
    m_preview->setFixedHeight(104);
    m_preview->setFocusPolicy(Qt::NoFocus);
    m_applyMatch->setProperty("role", "primary");
    m_applyMatch->setObjectName("Apply");
    m_applyRule->setObjectName("Apply all");
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(m_applyMatch);
    buttons->addWidget(m_applyRule);
    auto* column = new QVBoxLayout(card);
    column->setContentsMargins(10, 8, 10, 10);
    column->addWidget(m_title);
    column->addWidget(m_runtime);
    column->addWidget(m_text);
    column->addWidget(m_preview);
    column->addLayout(buttons);

    auto* frame = new QWidget;
    (new QVBoxLayout(frame))->addWidget(card);
    frame->layout()->setContentsMargins(8, 4, 8, 8);
    return frame;
}

void MatchesPanel::setSurvey(std::shared_ptr<const Survey> survey, const RuleChoices& choices)
{
    const QScopedValueRollback guard(m_isRefilling, true);
    const bool isSameModel = survey && m_model->survey() && survey->model.graphs == m_model->survey()->model.graphs;
    const MatchesModel::Entry was = isSameModel ? chosen() : MatchesModel::Entry{};
    const Site site = was.site() ? *was.site() : Site{was.rule};
    const int scrolled = m_list->verticalScrollBar()->value();
    const bool isShort = survey && std::ssize(survey->findings.matches) <= mostRowsOpen;
    m_model->setSurvey(std::move(survey), choices, m_listsAll->isChecked());
    for (int row = 0; row < m_model->rowCount({}); ++row) {
        const QModelIndex index = m_model->index(row, 0, {});
        const Rule* rule = m_model->entryAt(index).rule;
        if (!rule)
            continue;
        const auto chosenState = m_expanded.find(rule);
        const bool byDefault =
            isShort && index.data(Qt::CheckStateRole).isValid() && m_model->rowCount(index) <= mostRowsOpen;
        m_list->setExpanded(index, chosenState == m_expanded.end() ? byDefault : chosenState->second);
    }
    if (site.rule)
        m_list->setCurrentIndex(site.root == noNode ? m_model->indexOf(*site.rule) : m_model->indexOf(site));
    // The preview of a match that is still chosen holds.
    if (!was.match || !chosen().match)
        showDetails();
    m_list->doItemsLayout();
    m_list->verticalScrollBar()->setValue(scrolled);
}

void MatchesPanel::showHint()
{
    const bool isIdle = m_model->survey() && !chosen().rule;
    QString hint = m_model->tour(nullptr).empty() ? tr("Nothing is left for Optimize to rewrite.")
                                                  : tr("A match is a place that a rule can rewrite. Choose one, here "
                                                       "or by its tag in the graph, to see its result.");
    if (!m_model->choices().runtime.empty())
        hint += tr(" The rules keep to runtime %1.").arg(shown(m_model->choices().runtime));
    m_hint->setText(hint);
    m_hint->setVisible(isIdle);
    m_listsAll->setText(tr("Show %1").arg(shown(countText(m_model->loneNearMisses(), "near miss", "near misses"))));
    m_listsAll->setVisible(m_model->loneNearMisses() > 0 && !chosen().match);
}

MatchesModel::Entry MatchesPanel::chosen() const
{
    return m_model->entryAt(m_list->selectionModel()->selectedIndexes().value(0));
}

void MatchesPanel::choose(const Site& site)
{
    const QModelIndex index = m_model->indexOf(site);
    m_expanded[site.rule] = true;
    m_list->expand(index.parent());
    m_list->setCurrentIndex(index);
    // The details take room from the list, which must be settled before it scrolls.
    layout()->activate();
    m_list->scrollTo(index.row() == 0 ? index.parent() : index);
    m_list->scrollTo(index);
}

void MatchesPanel::setCanApply(bool canApply)
{
    m_canApply = canApply;
    m_applyMatch->setEnabled(m_canApply && chosen().match);
    m_applyRule->setEnabled(m_canApply);
}

void MatchesPanel::showPreview(std::shared_ptr<const Scene> scene, Marks marks, const Price& price)
{
    m_title->setText(tr("Result: %1").arg(gainText(price.before, price.after)));
    m_runtime->setText(sentence(price.runtimeText()));
    m_runtime->setVisible(price.raisesRuntime());
    if (scene->boxes.empty())
        return showPreviewMessage(tr("No op takes its place."));
    m_preview->openScene(std::move(scene));
    m_preview->setMarks(std::move(marks));
    m_preview->fit(Canvas::Motion::Jump);
}

void MatchesPanel::showPreviewMessage(const QString& message)
{
    m_preview->showMessage(message);
}

void MatchesPanel::showDetails()
{
    const MatchesModel::Entry entry = chosen();
    showHint();
    m_details->setVisible(entry.rule != nullptr);
    if (!entry.rule)
        return;
    const int count = m_model->matchCount(*entry.rule);
    m_title->setText(entry.match ? tr("Result") : shown(entry.rule->title));
    m_runtime->hide();
    m_applyMatch->setText(entry.match && otherOpener(*entry.match) ? tr("Apply Both") : tr("Apply"));
    m_applyRule->setText(tr("Apply All %1").arg(count));
    m_text->setText(explanationOf(entry));
    m_text->setVisible(!m_text->text().isEmpty());
    m_preview->showMessage({});
    m_preview->setVisible(entry.match != nullptr);
    m_applyMatch->setVisible(entry.match != nullptr);
    m_applyRule->setVisible(!entry.nearMiss && count > (entry.match ? 1 : 0));
    setCanApply(m_canApply);
}

} // namespace graft
