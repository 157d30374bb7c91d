#pragma once

#include "app/window/main_window.h"
#include "views/canvas/canvas.h"
#include "views/dialogs/form_dialog.h"
#include "views/panels/history_panel.h"
#include "views/panels/two_line_delegate.h"
#include "views/scene/text.h"

#include <QAbstractButton>
#include <QAction>
#include <QContextMenuEvent>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>
#include <QTest>
#include <QTreeWidget>

namespace graft::test {

/// Settings and recovery files.
inline void keepUserFilesIn(const QString& folder)
{
    QCoreApplication::setOrganizationName("graft");
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder);
    qputenv("XDG_DATA_HOME", QFile::encodeName(folder));
}

/// The real main window, and the things that a user does to it.
class WindowDriver {
public:
    WindowDriver()
    {
        window.show();
        window.activateWindow();
    }

    bool isInAnotherTab(const QObject* object)
    {
        const auto* widget = qobject_cast<const QWidget*>(object);
        return widget && std::ranges::any_of(window.tabs().all(), [&](const auto& tab) {
                   const Workspace::Views& views = tab->views();
                   const std::initializer_list<const QWidget*> roots{
                       views.pages.get(),  views.lists.get(), views.history.get(), views.details.get(),
                       views.graphs.get(), &tab->reports(),   &tab->progress()};
                   return tab.get() != &window.workspace() && std::ranges::any_of(roots, [&](const QWidget* root) {
                              return root == widget || root->isAncestorOf(widget);
                          });
               });
    }

    template <typename Widget>
    Widget& find(const QString& name = {})
    {
        auto all = window.findChildren<Widget*>(name.isEmpty() ? QString() : name);
        all.removeIf([&](const QObject* found) { return isInAnotherTab(found); });
        if (all.isEmpty())
            fail("the window has no '{}'", name.toStdString());
        return *all.back();
    }

    Document& document() { return window.workspace().document(); }
    Canvas& canvas() { return find<Canvas>("Graph"); }

    static void waitFor(const std::function<bool()>& condition)
    {
        if (!QTest::qWaitFor(condition, 120'000))
            fail("the window never got there");
    }

    /// Waits for background work, and for the camera to come to rest.
    void settle()
    {
        QCoreApplication::processEvents();
        waitFor([&] {
            return std::ranges::none_of(window.tabs().all(),
                                        [](const auto& tab) { return tab->document().jobs().busyLane(); }) &&
                   std::ranges::none_of(window.findChildren<Canvas*>(),
                                        [](const Canvas* each) { return each->isGliding() || each->isMorphing(); });
        });
    }

    void open(const QString& path)
    {
        window.tabs().open(toPath(path));
        settle();
    }

    void trigger(const QString& action)
    {
        if (!find<QAction>(action).isEnabled())
            fail("'{}' is disabled", action.toStdString());
        find<QAction>(action).trigger();
        settle();
    }

    template <typename Dialog>
    Dialog& dialog()
    {
        waitFor([&] { return std::ranges::any_of(window.findChildren<Dialog*>(), &QWidget::isVisible); });
        const auto all = window.findChildren<Dialog*>();
        return **std::ranges::find_if(all, &QWidget::isVisible);
    }

    void chooseFile(const QString& path)
    {
        auto& chooser = dialog<QFileDialog>();
        chooser.findChild<QLineEdit*>("fileNameEdit")->setText(path);
        static_cast<QDialog&>(chooser).accept();
        settle();
    }

    /// Returns the text of the message.
    QString answer(QMessageBox::StandardButton button)
    {
        auto& box = dialog<QMessageBox>();
        QString text = box.text();
        box.button(button)->click();
        settle();
        return text;
    }

    void click(QAbstractItemView& list, const QModelIndex& index)
    {
        list.scrollTo(index);
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualRect(index).center());
        settle();
    }

    void chooseFromMenu(QWidget& widget, const QPoint& point, const QString& item)
    {
        QContextMenuEvent click(QContextMenuEvent::Mouse, point, widget.mapToGlobal(point));
        QCoreApplication::sendEvent(&widget, &click);
        QMenu& menu = dialog<QMenu>();
        const QList<QAction*> actions = menu.actions();
        const auto action = std::ranges::find(actions, item, &QAction::text);
        if (action == actions.end())
            fail("the menu has no '{}'", item.toStdString());
        (*action)->trigger();
        menu.close();
        settle();
    }

    /// Clicks the first box with this title.
    void select(const QString& title)
    {
        QTest::mouseClick(&canvas(), Qt::LeftButton, {}, placeOf(title));
        settle();
    }

    /// Brings the first box with this title into view.
    QPoint placeOf(const QString& title)
    {
        const auto& boxes = canvas().scene()->boxes;
        const auto box = std::ranges::find(boxes, title, [](const auto& candidate) { return candidate.title; });
        if (box == boxes.end())
            fail("the graph has no '{}'", title.toStdString());
        const QPointF heading(box->rect.center().x(), box->rect.top() + 12);
        canvas().fit(Canvas::Motion::Glide);
        settle();
        return canvas().toView(heading).toPoint();
    }

    /// In the open form.
    template <typename Widget>
    Widget& field(const QString& label)
    {
        auto* found = dialog<FormDialog>().findChild<Widget*>(label);
        if (!found)
            fail("the form has no '{}'", label.toStdString());
        return *found;
    }

    void confirm()
    {
        dialog<FormDialog>().findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok)->click();
        settle();
    }

    /// The rows of a list, one a line, with their cells between bars.
    QString rowsOf(const QString& list) { return rowsUnder(find<QTreeView>(list), {}); }

    static QString rowsUnder(const QTreeView& list, const QModelIndex& parent)
    {
        QString text;
        const QAbstractItemModel& model = *list.model();
        for (int row = 0; row < model.rowCount(parent); ++row) {
            const QModelIndex first = model.index(row, 0, parent);
            QStringList cells;
            for (int column = 0; column < model.columnCount(parent); ++column)
                cells.append(first.siblingAtColumn(column).data().toString());
            const bool hasLines = dynamic_cast<const TwoLineDelegate*>(list.itemDelegate()) != nullptr;
            while (cells.size() > 1 && cells.back().isEmpty())
                cells.removeLast();
            for (const int role : {TwoLineDelegate::Count, TwoLineDelegate::SecondLine, TwoLineDelegate::Remark}) {
                if (hasLines && (role != TwoLineDelegate::Remark || !first.data(role).toString().isEmpty()))
                    cells.append(first.data(role).toString());
            }
            text += cells.join('|') + '\n' + rowsUnder(list, first);
        }
        return text;
    }

    QString selectedTitle()
    {
        const std::size_t box = canvas().scene()->boxOf(canvas().overlay().selected);
        return box == Scene::noBox ? QString() : canvas().scene()->boxes[box].title;
    }

    MainWindow window;
};

} // namespace graft::test
