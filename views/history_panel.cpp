#include "views/history_panel.h"

#include "core/graph/print.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QContextMenuEvent>
#include <QHeaderView>
#include <QMenu>

namespace graft {

HistoryPanel::HistoryPanel()
{
    styleList(*this, "History");
    setUniformRowHeights(true);
    setHeaderLabels({tr("Step"), tr("Ops"), tr("Weights")});
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    for (const int column : {1, 2})
        headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
        if (!selectedItems().isEmpty() && indexOfTopLevelItem(selectedItems().front()) != m_current)
            Q_EMIT stepChosen(indexOfTopLevelItem(selectedItems().front()));
    });
    connect(this, &QTreeWidget::itemDoubleClicked, this, [this](QTreeWidgetItem* item) {
        if (const int step = indexOfTopLevelItem(item); step > 0)
            Q_EMIT diffRequested(step - 1, step);
    });
}

void HistoryPanel::setHistory(const std::vector<HistoryRow>& rows, int current)
{
    const QSignalBlocker blocker(this);
    m_current = current;
    while (topLevelItemCount() > std::ssize(rows))
        delete topLevelItem(topLevelItemCount() - 1);
    for (int index = 0; const HistoryRow& row : rows) {
        QTreeWidgetItem* item = index < topLevelItemCount() ? topLevelItem(index) : new QTreeWidgetItem(this);
        const ModelSize& before = rows[static_cast<std::size_t>(std::max(index - 1, 0))].size;
        item->setText(0, row.title);
        item->setToolTip(0, plainTooltip(row.details));
        item->setText(1, index == 0 ? QString::number(row.size.ops) : signedText(row.size.ops - before.ops));
        item->setText(2, index == 0 ? shown(byteText(row.size.weightBytes))
                                    : signedByteText(row.size.weightBytes - before.weightBytes));
        for (int column = 0; column < columnCount(); ++column) {
            item->setTextAlignment(column, Qt::Alignment(headerItem()->textAlignment(column)));
            // Steps that are undone stay until a new one replaces them.
            item->setData(column, Qt::ForegroundRole, index > current ? QVariant(currentTheme().faint) : QVariant());
        }
        ++index;
    }
    setCurrentItem(topLevelItem(current));
}

void HistoryPanel::contextMenuEvent(QContextMenuEvent* event)
{
    const int step = indexOfTopLevelItem(itemAt(event->pos()));
    if (step <= 0)
        return;
    QMenu menu;
    menu.addAction(tr("Diff of This Step"), this, [this, step] { Q_EMIT diffRequested(step - 1, step); });
    menu.addAction(tr("Diff from the Original"), this, [this, step] { Q_EMIT diffRequested(0, step); });
    menu.exec(event->globalPos());
}

} // namespace graft
