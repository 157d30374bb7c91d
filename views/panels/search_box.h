#pragma once

#include "views/panels/inspector_pages.h"
#include <QWidget>

class QLabel;
class QLineEdit;
class QTreeWidget;

namespace graft {

/// Finds ops by type and tensors by name, in every subgraph.
class SearchBox : public QWidget {
    Q_OBJECT

public:
    SearchBox();

    /// None while it is out of sight.
    const std::vector<Location>& marked() const { return m_marked; }

    void setModel(Model model);
    void open();
    void find(const QString& query);

Q_SIGNALS:
    void found(const graft::Location& location);
    void hitsChanged();
    void closed();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void search();

    Model m_model;
    std::vector<Location> m_hits;
    /// With all ops of a pattern.
    std::vector<Location> m_marked;
    QLineEdit* m_query;
    QLabel* m_count;
    QTreeWidget* m_results;
};

} // namespace graft
