#pragma once

#include "views/panels/inspector_pages.h"

#include <QFrame>

class QLabel;
class QLineEdit;
class QTreeWidget;

namespace graft {

/// Finds ops by type and tensors by name, in every subgraph. It floats over the graph.
class SearchBox : public QFrame {
    Q_OBJECT

public:
    explicit SearchBox(QWidget* parent);

    void setModel(Model model);
    void open();

Q_SIGNALS:
    void found(const graft::Location& location);
    void closed();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void search();

    Model m_model;
    std::vector<Location> m_hits;
    QLineEdit* m_query;
    QLabel* m_count;
    QTreeWidget* m_results;
};

} // namespace graft
