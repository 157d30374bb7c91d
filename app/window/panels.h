#pragma once

#include <QByteArray>
#include <QObject>

#include <cstdint>

class QDockWidget;
class QLabel;
class QMainWindow;
class QMenu;
class QStackedWidget;

namespace graft {

class Workspace;

/// The docks around the graph. Each holds the views of all tabs, and shows that of the one in front.
class Panels : public QObject {
    Q_OBJECT

public:
    enum class Arrangement : std::uint8_t {
        Hidden,
        Usual,
        /// If the graph would be left less than half of the window, other panels move down beside the report.
        WithReport,
    };

    Panels(QMainWindow& window, QMenu& menu);

    void add(Workspace& workspace);
    void show(Workspace& workspace);
    void raiseList();
    void setListTitle(const QString& title);

    Arrangement arrangement() const { return m_arrangement; }
    void arrange(Arrangement arrangement);
    /// Of the usual arrangement.
    QByteArray saveState() const;
    void restoreState(const QByteArray& state);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QDockWidget* addDock(Qt::DockWidgetArea area, const QString& name);
    static QStackedWidget& stackOf(const QDockWidget& dock);
    void makeRoomForReport();

    QMainWindow& m_window;
    QDockWidget* m_lists;
    QDockWidget* m_history;
    QDockWidget* m_inspector;
    QDockWidget* m_reports;
    Arrangement m_arrangement = Arrangement::Usual;
    QByteArray m_usualState;
};

} // namespace graft
