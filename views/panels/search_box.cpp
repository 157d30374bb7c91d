#include "views/panels/search_box.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "views/panels/search_query.h"
#include "views/panels/two_line_delegate.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QTreeWidget>

namespace graft {
namespace {

constexpr std::size_t mostListed = 500;

} // namespace

SearchBox::SearchBox() : m_query(new QLineEdit), m_count(plainLabel("muted")), m_results(new QTreeWidget)
{
    m_query->setObjectName("Query");
    m_query->setPlaceholderText(tr("Op, name, /regex/, int8, ADD(x, 1)"));
    m_query->setAccessibleName(tr("Search"));
    m_query->installEventFilter(this);
    QAction* close = m_query->addAction(themedIcon("close"), QLineEdit::TrailingPosition);
    styleList(*m_results, "Results");
    m_results->setHeaderHidden(true);
    m_results->setFocusPolicy(Qt::NoFocus);
    m_results->setItemDelegate(new TwoLineDelegate(this));
    auto* column = new QVBoxLayout(this);
    auto* heading = new QVBoxLayout;
    heading->setContentsMargins(12, 2, 12, 0);
    heading->addWidget(m_query);
    heading->addWidget(m_count);
    m_count->setWordWrap(true);
    column->setContentsMargins({});
    column->addLayout(heading);
    column->addWidget(m_results, 1);

    connect(close, &QAction::triggered, this, &SearchBox::closed);
    connect(m_query, &QLineEdit::textChanged, this, &SearchBox::search);
    connect(m_results, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
        if (item)
            Q_EMIT found(m_hits.at(static_cast<std::size_t>(m_results->indexOfTopLevelItem(item))));
    });
}

void SearchBox::showEvent(QShowEvent* /*event*/)
{
    search();
}

void SearchBox::hideEvent(QHideEvent* /*event*/)
{
    m_results->clear();
    m_marked.clear();
    if (!std::exchange(m_hits, {}).empty())
        Q_EMIT hitsChanged();
}

void SearchBox::setModel(Model model)
{
    m_model = std::move(model);
    if (isVisible())
        search();
}

void SearchBox::open()
{
    m_query->setFocus();
    m_query->selectAll();
}

void SearchBox::find(const QString& query)
{
    m_query->setText(query);
    open();
}

void SearchBox::search()
{
    m_results->clear();
    auto [hits, problem, parts] = graft::search(m_model, m_query->text().trimmed());
    m_hits = std::move(hits);
    m_marked = std::move(parts);
    append(m_marked, m_hits);
    for (const auto& [index, target] : std::span(m_hits).first(std::min(m_hits.size(), mostListed))) {
        const Graph& graph = m_model.graph(index);
        const bool isOp = target.node != noNode;
        const QString detail =
            shown(isOp ? labelOf(graph, target.node) : typeText(graph.value(target.value).declaredType()));
        auto* item =
            new QTreeWidgetItem(m_results, {shown(isOp ? graph.node(target.node).op : labelOf(graph, target.value))});
        item->setToolTip(0, plainTooltip(item->text(0) + "\n" + detail));
        item->setData(0, TwoLineDelegate::SecondLine,
                      index == 0 ? detail : graphTitle(m_model, index) + " · " + detail);
    }
    const QString count = shown(countText(std::ssize(m_hits), "result"));
    m_count->setText(m_hits.size() > mostListed ? tr("The first %1 of %2").arg(mostListed).arg(count) : count);
    if (!problem.isEmpty())
        m_count->setText(sentence(problem.toStdString()));
    m_count->setVisible(!m_query->text().trimmed().isEmpty());
    Q_EMIT hitsChanged();
}

bool SearchBox::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() != QEvent::KeyPress)
        return false;
    const auto* press = static_cast<QKeyEvent*>(event);
    const bool isEnter = press->key() == Qt::Key_Return || press->key() == Qt::Key_Enter;
    if (press->key() == Qt::Key_Escape) {
        Q_EMIT closed();
        return true;
    }
    const int count = m_results->topLevelItemCount();
    if (count == 0 || (!isEnter && press->key() != Qt::Key_Up && press->key() != Qt::Key_Down))
        return false;
    const bool backwards = press->key() == Qt::Key_Up || press->modifiers().testFlag(Qt::ShiftModifier);
    const int row = m_results->indexOfTopLevelItem(m_results->currentItem());
    m_results->setCurrentItem(m_results->topLevelItem((backwards ? std::max(row, 0) + count - 1 : row + 1) % count));
    return true;
}

} // namespace graft
