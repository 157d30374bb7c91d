#pragma once

#include "core/graph/model.h"

#include <QTreeWidget>

namespace graft {

struct HistoryRow {
    enum class Tone : std::uint8_t { Neutral, Good, Bad };

    QString title;
    QString place;
    QString details;
    ModelSize size;
    /// What its check found.
    QString verdict;
    Tone tone = Tone::Neutral;
    bool hasWarnings = false;
    /// On the user's data.
    QString accuracy;
};

/// The original and every step since, with what each gained. Choosing one goes to it.
class HistoryPanel : public QTreeWidget {
    Q_OBJECT

public:
    HistoryPanel();

    void setHistory(const std::vector<HistoryRow>& rows, int current);

Q_SIGNALS:
    void stepChosen(int index);
    void diffRequested(int from, int to);
    void warningsRequested(int index);
    void takeOutRequested(int index);

protected:
    bool event(QEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    int m_current = 0;
    int m_beforeClick = 0;
};

} // namespace graft
