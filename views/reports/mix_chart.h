#pragma once

#include "core/formats/tflite/quantize/report.h"

#include <QWidget>

namespace graft {

/// Precision against size, with a dot for each mix that a search has tried.
class MixChart : public QWidget {
    Q_OBJECT

public:
    MixChart();

    void setMixes(std::vector<quantize::TriedMix> mixes, std::optional<double> goal);
    /// Marks the mix with these ops, if there is one.
    void showCurrent(const std::vector<std::string>& floatOps, const std::vector<std::string>& wideOps);
    const std::vector<quantize::TriedMix>& mixes() const { return m_mixes; }
    QPointF placeOf(const quantize::TriedMix& mix) const;

Q_SIGNALS:
    void chosen(const graft::quantize::TriedMix& mix);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QRectF plot() const;
    std::optional<std::size_t> mixAt(const QPointF& point) const;

    /// By size.
    std::vector<quantize::TriedMix> m_mixes;
    std::optional<double> m_goal;
    /// In bytes and decibels.
    QRectF m_span;
    std::optional<std::size_t> m_current;
    std::optional<std::size_t> m_pointedAt;
};

} // namespace graft
