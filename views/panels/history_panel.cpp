#include "views/panels/history_panel.h"

#include "core/graph/print.h"
#include "views/panels/two_line_delegate.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QContextMenuEvent>
#include <QKeyEvent>
#include <QMenu>

namespace graft {

constexpr int hasWarningsRole = Qt::UserRole + 100;

HistoryPanel::HistoryPanel()
{
    styleList(*this, "History");
    setHeaderHidden(true);
    setItemDelegate(new TwoLineDelegate(this));
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
        if (!selectedItems().isEmpty() && indexOfTopLevelItem(selectedItems().front()) != m_current)
            Q_EMIT stepChosen(indexOfTopLevelItem(selectedItems().front()));
    });
}

bool HistoryPanel::event(QEvent* event)
{
    // How a verdict wraps depends on the width.
    if (event->type() == QEvent::Resize)
        scheduleDelayedItemsLayout();
    const bool isKey = event->type() == QEvent::KeyPress || event->type() == QEvent::ShortcutOverride;
    if (!isKey || static_cast<QKeyEvent*>(event)->key() != Qt::Key_Delete)
        return QTreeWidget::event(event);
    if (event->type() == QEvent::KeyPress)
        Q_EMIT takeOutRequested(m_current);
    event->accept();
    return true;
}

// Looking at a step does not go to it, so only a plain click reaches the list.
void HistoryPanel::mousePressEvent(QMouseEvent* event)
{
    m_beforeClick = m_current;
    if (event->button() == Qt::LeftButton)
        QTreeWidget::mousePressEvent(event);
}

void HistoryPanel::mouseDoubleClickEvent(QMouseEvent* event)
{
    const int step = indexOfTopLevelItem(itemAt(event->pos()));
    if (event->button() != Qt::LeftButton || step <= 0)
        return;
    // Its first click went to the step.
    Q_EMIT stepChosen(m_beforeClick);
    Q_EMIT diffRequested(step - 1, step);
}

void HistoryPanel::setHistory(const std::vector<HistoryRow>& rows, int current)
{
    const QSignalBlocker blocker(this);
    const std::array tones{currentTheme().muted, currentTheme().added, currentTheme().removed};
    m_current = current;
    while (topLevelItemCount() > std::ssize(rows))
        delete topLevelItem(topLevelItemCount() - 1);
    for (int index = 0; const HistoryRow& row : rows) {
        QTreeWidgetItem* item = index < topLevelItemCount() ? topLevelItem(index) : new QTreeWidgetItem(this);
        const ModelSize& before = rows[static_cast<std::size_t>(std::max(index - 1, 0))].size;
        item->setText(0, index == 0 ? row.title : QString("%1. %2").arg(index).arg(row.title));
        item->setData(0, hasWarningsRole, row.hasWarnings);
        item->setToolTip(0, plainTooltip(row.details));
        item->setData(0, TwoLineDelegate::Count,
                      index == 0 ? shown(countText(row.size.ops, "op") + ", " + byteText(row.size.weightBytes))
                                 : gainText(before, row.size));
        item->setData(0, TwoLineDelegate::SecondLine, row.place);
        item->setData(0, TwoLineDelegate::SecondCount, row.accuracy);
        item->setData(0, TwoLineDelegate::Remark, row.verdict);
        item->setData(0, TwoLineDelegate::RemarkColor, tones.at(static_cast<std::size_t>(row.tone)));
        // Steps that are undone stay until a new one replaces them.
        item->setData(0, TwoLineDelegate::IsQuiet, index > current);
        ++index;
    }
    doItemsLayout();
    setCurrentItem(topLevelItem(current));
    scrollToItem(currentItem());
}

void HistoryPanel::contextMenuEvent(QContextMenuEvent* event)
{
    const int step =
        event->reason() == QContextMenuEvent::Keyboard ? m_current : indexOfTopLevelItem(itemAt(event->pos()));
    if (step < 0)
        return;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (topLevelItem(step)->data(0, hasWarningsRole).toBool())
        menu->addAction(tr("Show Its Warnings"), this, [this, step] { Q_EMIT warningsRequested(step); });
    if (step > 0) {
        menu->addAction(tr("Diff of This Step"), this, [this, step] { Q_EMIT diffRequested(step - 1, step); });
        menu->addAction(tr("Diff from the Original"), this, [this, step] { Q_EMIT diffRequested(0, step); });
        menu->addSeparator();
        menu->addAction(tr("Take This Step Out"), this, [this, step] { Q_EMIT takeOutRequested(step); });
    }
    menu->addAction(tr("Go to This Step"), this, [this, step] { Q_EMIT stepChosen(step); })
        ->setEnabled(step != m_current);
    menu->popup(event->globalPos());
}

} // namespace graft
