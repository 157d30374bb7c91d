#pragma once

#include "core/graph/dialect.h"

#include <QColor>
#include <QFont>

namespace graft {

struct Rule;

struct Theme {
    bool isDark = false;
    QColor canvas;
    QColor panel;
    QColor card;
    QColor border;
    QColor hover;
    QColor selection;
    QColor text;
    QColor muted;
    QColor faint;
    QColor accent;
    QColor edge;
    QColor removed;
    QColor added;
    QColor changed;

    static const Theme& light();
    static const Theme& dark();
};

/// Each is dark enough for white text, and serves both themes.
QColor familyColor(Family family);
/// From calm at 0 to alarming at 1.
QColor heatColor(double level);
/// One of a few bright colours, which no op and no change has.
QColor ruleColor(const Rule& rule);
/// Of what Find has found.
QColor foundColor();
QColor withAlpha(QColor color, int alpha);
/// Black or white, whichever reads better.
QColor textOn(const QColor& background);

QFont interfaceFont(int pixels, QFont::Weight weight = QFont::Normal);

/// The sizes that measuring and painting a scene agree on. The fonts are unhinted, so text scales with its box.
struct SceneStyle {
    static constexpr double headerHeight = 26;
    static constexpr double rowHeight = 16;
    static constexpr double rowsMargin = 4;
    static constexpr double activationHeight = 18;
    static constexpr double padding = 10;
    static constexpr double radius = 6;
    static constexpr double labelHeight = 13;
    static constexpr double toggleWidth = 24;
    /// Of the bar that shows the families of a group's ops.
    static constexpr double barHeight = 5;
    /// Of the cards behind that of a stack.
    static constexpr double stackDepth = 8;

    QFont title;
    QFont row;
    QFont label;
    QFont tag;

    SceneStyle();
};

} // namespace graft
