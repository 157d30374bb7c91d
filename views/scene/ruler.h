#pragma once

#include "views/scene/theme.h"

#include <QFontMetricsF>
#include <QHash>

#include <array>

namespace graft {

/// Measures text in one font. Models repeat a few strings many times, so it remembers.
class Ruler {
public:
    explicit Ruler(const QFont& font) : m_metrics(font) {}

    double width(const QString& text);
    QString elided(const QString& text, double limit, Qt::TextElideMode mode);

private:
    /// How many characters at one end of an ASCII text fit in a width.
    qsizetype fitting(const QString& text, double limit, bool fromEnd);

    QFontMetricsF m_metrics;
    std::array<double, 128> m_advances{};
    QHash<QString, double> m_widths;
};

struct Rulers {
    SceneStyle style;
    Ruler title{style.title};
    Ruler row{style.row};
    Ruler label{style.label};
};

} // namespace graft
