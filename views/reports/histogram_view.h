#pragma once

#include "core/inspect/constant_view.h"

#include <QWidget>

namespace graft {

/// The bars grow with the square root of their counts, so that a thin tail still shows.
class HistogramView : public QWidget {
    Q_OBJECT

public:
    HistogramView();

    /// `range` is drawn over it: what lies outside is clipped.
    void setHistogram(Histogram histogram, std::optional<Range> range = {});
    void showMessage(const QString& message);

    const Histogram& histogram() const { return m_histogram; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Histogram m_histogram;
    std::optional<Range> m_range;
    QString m_message;
};

} // namespace graft
