#include "views/dialogs/command_palette.h"

#include "views/panels/two_line_delegate.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QDialog>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QRegularExpression>
#include <QTreeWidget>

namespace graft {
namespace {

QString withoutMnemonic(QString text)
{
    return text.replace(QRegularExpression("&(.)"), "\\1");
}

void addEntries(QList<MenuEntry>& entries, const QList<QAction*>& actions, const QString& path)
{
    for (QAction* action : actions) {
        const QString text = withoutMnemonic(action->text());
        if (action->isSeparator() || !action->isVisible())
            continue;
        if (!action->menu()) {
            entries.append({action, path, text});
        } else if (action->isEnabled()) {
            Q_EMIT action->menu()->aboutToShow();
            addEntries(entries, action->menu()->actions(), path.isEmpty() ? text : path + " › " + text);
        }
    }
}

class CommandPalette : public QDialog {
public:
    CommandPalette(QWidget& window, QList<MenuEntry> entries)
        : QDialog(&window, Qt::Popup), m_entries(std::move(entries)), m_query(new QLineEdit), m_list(new QTreeWidget)
    {
        setAttribute(Qt::WA_DeleteOnClose);
        setObjectName("Palette");
        m_query->setObjectName("Command");
        m_query->setAccessibleName(tr("Command"));
        m_query->setPlaceholderText(tr("Type a command"));
        styleList(*m_list, "Commands");
        m_list->setHeaderHidden(true);
        m_list->setFocusPolicy(Qt::NoFocus);
        m_list->setItemDelegate(new TwoLineDelegate(this));
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(8, 8, 8, 8);
        column->addWidget(m_query);
        column->addWidget(m_list);
        connect(m_query, &QLineEdit::textChanged, this, &CommandPalette::filter);
        connect(m_list, &QTreeWidget::itemClicked, this, &CommandPalette::trigger);
        filter();
        resize(520, 380);
        move(window.mapToGlobal(QPoint((window.width() - width()) / 2, 76)));
        m_query->setFocus();
    }

private:
    void filter()
    {
        const QStringList words = m_query->text().split(' ', Qt::SkipEmptyParts);
        const auto holdsAll = [&](const QString& text) {
            return std::ranges::all_of(words,
                                       [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
        };
        m_shown = m_entries;
        m_shown.removeIf([&](const MenuEntry& entry) { return !holdsAll(entry.menu + ' ' + entry.text); });
        std::ranges::stable_sort(m_shown, {}, [&](const MenuEntry& entry) {
            return std::tuple(!entry.action->isEnabled(), !entry.text.startsWith(m_query->text(), Qt::CaseInsensitive),
                              !holdsAll(entry.text));
        });
        m_list->clear();
        for (const MenuEntry& entry : m_shown) {
            auto* row = new QTreeWidgetItem(
                m_list, {entry.menu + " › " + entry.text + (entry.action->isChecked() ? "  ✓" : "")});
            row->setData(0, TwoLineDelegate::Count, entry.action->shortcut().toString(QKeySequence::NativeText));
            row->setData(0, TwoLineDelegate::IsQuiet, !entry.action->isEnabled());
        }
        m_list->setCurrentItem(m_list->topLevelItem(0));
    }

    void trigger(QTreeWidgetItem* row)
    {
        QAction* action = m_shown.value(m_list->indexOfTopLevelItem(row)).action;
        if (!action || !action->isEnabled())
            return;
        // What it opens must not come up under this.
        QMetaObject::invokeMethod(action, &QAction::trigger, Qt::QueuedConnection);
        accept();
    }

    void keyPressEvent(QKeyEvent* event) override
    {
        const int key = event->key();
        const int count = std::max(m_list->topLevelItemCount(), 1);
        if (key == Qt::Key_Return || key == Qt::Key_Enter)
            trigger(m_list->currentItem());
        else if (key == Qt::Key_Up || key == Qt::Key_Down)
            m_list->setCurrentItem(
                m_list->topLevelItem((m_list->currentIndex().row() + (key == Qt::Key_Up ? count - 1 : 1)) % count));
        else
            QDialog::keyPressEvent(event);
    }

    QList<MenuEntry> m_entries;
    QList<MenuEntry> m_shown;
    QLineEdit* m_query;
    QTreeWidget* m_list;
};

} // namespace

QList<MenuEntry> entriesOf(const QMenuBar& menus)
{
    QList<MenuEntry> entries;
    addEntries(entries, menus.actions(), {});
    return entries;
}

void showCommandPalette(QWidget& window, const QMenuBar& menus)
{
    (new CommandPalette(window, entriesOf(menus)))->show();
}

} // namespace graft
