#pragma once

#include "core/graph/tensor_type.h"

#include <QWidget>

namespace graft {

/// The bytes that are alive at each op, in the order of execution.
class MemoryChart : public QWidget {
    Q_OBJECT

public:
    MemoryChart();

    void setBytes(Ints bytes);
    void setCurrent(std::size_t position);

Q_SIGNALS:
    void chosen(std::size_t position);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QRectF plot() const;
    /// The ops under one column of pixels, as a range that is never empty.
    std::pair<std::size_t, std::size_t> opsAt(double x) const;

    Ints m_bytes;
    std::size_t m_current = 0;
};

} // namespace graft
