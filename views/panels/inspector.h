#pragma once

#include "views/panels/inspector_pages.h"

#include <QWidget>
#include <functional>

class QLabel;
class QMenu;
class QToolButton;
class QTreeWidget;

namespace graft {

/// Shows one page of facts, and follows its links.
class Inspector : public QWidget {
    Q_OBJECT

public:
    /// A button under the title.
    struct Offer {
        QString text;
        QString explanation;
        std::function<void()> take;
    };

    Inspector();

    void setPage(const InspectorPage& page);
    /// Replaces a pending page and keeps its offers. It does nothing if another page has come since.
    void completePage(const InspectorPage& page);
    /// They go with the page.
    void setOffers(const std::vector<Offer>& offers);
    /// Shows a button that opens the edits of what the page is about.
    void setEditMenu(QMenu* menu);

Q_SIGNALS:
    void linkFollowed(const graft::Location& location);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void fill(const InspectorPage& page);
    void elideTitle();

    bool m_isPending = false;
    QString m_fullTitle;
    std::vector<Location> m_links;
    QLabel* m_title;
    QLabel* m_subtitle;
    QLabel* m_warnings;
    QWidget* m_offers;
    QToolButton* m_edit;
    QTreeWidget* m_rows;
};

} // namespace graft
