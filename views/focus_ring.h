#pragma once

#include <QPointer>
#include <QWidget>

namespace graft {

/// Outlines the graph, list or table that has the focus, once the user moves it by keyboard. They have no sign of
/// their own for that, as buttons and fields do.
class FocusRing : public QWidget {
public:
    explicit FocusRing(QWidget& window);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void follow(QWidget* focused);
    void place();

    QPointer<QWidget> m_target;
};

} // namespace graft
