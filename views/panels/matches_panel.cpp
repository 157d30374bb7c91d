#include "views/panels/matches_panel.h"

#include "views/canvas/canvas.h"
#include "views/panels/two_line_delegate.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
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
    if (entry.match)
        return {};
    return shown(entry.rule->description) +
           (entry.rule->isDefault ? QString() : MatchesPanel::tr(" Optimize does not run it."));
}

} // namespace

MatchesPanel::MatchesPanel()
    : m_model(new MatchesModel(this)),
      m_list(new QTreeView),
      m_title(plainLabel("strong")),
      m_text(plainLabel("muted")),
      m_preview(new Canvas),
      m_applyMatch(new QPushButton(tr("Apply"))),
      m_applyRule(new QPushButton(tr("Apply Everywhere")))
{
    styleList(*m_list, "Matches");
    m_list->setModel(m_model);
    m_list->setHeaderHidden(true);
    m_list->setExpandsOnDoubleClick(false);
    m_list->setItemDelegate(new TwoLineDelegate(this));
    m_details = makeDetails();
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_list, 1);
    column->addWidget(m_details);

    connect(m_list->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        showDetails();
        Q_EMIT choiceChanged();
    });
    connect(m_list, &QTreeView::clicked, this, [this](const QModelIndex& index) {
        if (index.parent().isValid())
            return;
        m_list->setExpanded(index, !m_list->isExpanded(index));
        m_expanded[m_model->entryAt(index).rule] = m_list->isExpanded(index);
    });
    connect(m_list, &QTreeView::doubleClicked, m_applyMatch, &QPushButton::click);
    connect(m_applyMatch, &QPushButton::clicked, this, &MatchesPanel::applyMatchRequested);
    connect(m_applyRule, &QPushButton::clicked, this, &MatchesPanel::applyRuleRequested);
    connect(m_preview, &Canvas::resized, this, [this] { m_preview->fit(Canvas::Motion::Jump); });
    showDetails();
}

QWidget* MatchesPanel::makeDetails()
{
    auto* card = new QFrame;
    card->setProperty("role", "floating");
    m_title->setWordWrap(true);
    m_text->setWordWrap(true);
    m_preview->setObjectName("Preview");
    m_preview->setFixedHeight(136);
    m_preview->setFocusPolicy(Qt::NoFocus);
    m_applyMatch->setProperty("role", "primary");
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(m_applyMatch);
    buttons->addWidget(m_applyRule);
    auto* column = new QVBoxLayout(card);
    column->setContentsMargins(10, 8, 10, 10);
    column->addWidget(m_title);
    column->addWidget(m_text);
    column->addWidget(m_preview);
    column->addLayout(buttons);

    auto* frame = new QWidget;
    (new QVBoxLayout(frame))->addWidget(card);
    frame->layout()->setContentsMargins(8, 4, 8, 8);
    return frame;
}

void MatchesPanel::setAnalysis(std::shared_ptr<const Analysis> analysis)
{
    const bool isShort = analysis && std::ssize(analysis->findings.matches) <= mostRowsOpen;
    m_model->setAnalysis(std::move(analysis));
    for (int row = 0; row < m_model->rowCount({}); ++row) {
        const QModelIndex index = m_model->index(row, 0, {});
        const Rule* rule = m_model->entryAt(index).rule;
        const auto chosenState = m_expanded.find(rule);
        const bool byDefault = isShort && m_model->matchCount(*rule) > 0 && m_model->rowCount(index) <= mostRowsOpen;
        m_list->setExpanded(index, chosenState == m_expanded.end() ? byDefault : chosenState->second);
    }
    showDetails();
}

MatchesModel::Entry MatchesPanel::chosen() const
{
    return m_model->entryAt(m_list->selectionModel()->selectedIndexes().value(0));
}

void MatchesPanel::choose(const Site& site)
{
    const QModelIndex index = m_model->indexOf(site);
    m_list->setCurrentIndex(index);
    // The details take room from the list, which must be settled before it scrolls.
    layout()->activate();
    m_list->scrollTo(index);
}

void MatchesPanel::setCanApply(bool canApply)
{
    m_canApply = canApply;
    m_applyMatch->setEnabled(m_canApply && chosen().match);
    m_applyRule->setEnabled(m_canApply);
}

void MatchesPanel::showPreview(std::shared_ptr<const Scene> scene, Marks marks, const QString& gain)
{
    m_title->setText(tr("Result: %1").arg(gain));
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
    m_details->setVisible(entry.rule != nullptr);
    if (!entry.rule)
        return;
    const int count = m_model->matchCount(*entry.rule);
    m_title->setText(entry.match ? tr("Result") : shown(entry.rule->name));
    m_text->setText(explanationOf(entry));
    m_text->setVisible(!m_text->text().isEmpty());
    m_preview->showMessage({});
    m_preview->setVisible(entry.match != nullptr);
    m_applyMatch->setVisible(entry.match != nullptr);
    m_applyRule->setVisible(!entry.nearMiss && count > 0);
    setCanApply(m_canApply);
}

} // namespace graft
