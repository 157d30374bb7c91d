#include "views/scene/ruler.h"

#include <algorithm>
#include <utility>

namespace graft {

double Ruler::width(const QString& text)
{
    constexpr qsizetype mostRemembered = 100'000;
    if (const auto found = m_widths.constFind(text); found != m_widths.constEnd())
        return *found;
    if (m_widths.size() > mostRemembered)
        m_widths.clear();
    return m_widths[text] = m_metrics.horizontalAdvance(text);
}

qsizetype Ruler::fitting(const QString& text, double limit, bool fromEnd)
{
    for (qsizetype count = 0; count < text.size(); ++count) {
        const QChar character = text[fromEnd ? text.size() - 1 - count : count];
        double& advance = m_advances.at(character.unicode());
        if (advance == 0)
            advance = m_metrics.horizontalAdvance(character);
        limit -= advance;
        if (limit < 0)
            return count;
    }
    return text.size();
}

QString Ruler::elided(const QString& text, double limit, Qt::TextElideMode mode)
{
    constexpr qsizetype keptAtEachEnd = 100;
    QString brief = text.size() > 2 * keptAtEachEnd ? text.left(keptAtEachEnd) + text.right(keptAtEachEnd) : text;
    // Qt lays a text out several times to elide it, and a model has hundreds of long names.
    if (std::ranges::any_of(std::as_const(brief), [](QChar character) { return character.unicode() >= 128; }))
        return width(brief) <= limit ? brief : m_metrics.elidedText(brief, mode, limit);
    if (fitting(brief, limit, false) == brief.size())
        return brief;
    const QString ellipsis("…");
    const double room = (limit - width(ellipsis)) / (mode == Qt::ElideMiddle ? 2 : 1);
    return brief.left(mode == Qt::ElideLeft ? 0 : fitting(brief, room, false)) + ellipsis +
           brief.right(mode == Qt::ElideRight ? 0 : fitting(brief, room, true));
}

} // namespace graft
