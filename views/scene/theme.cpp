#include "views/scene/theme.h"

#include "core/rewrite/rule.h"
#include "core/worker/worker_process.h"

#include <QDir>
#include <QFontDatabase>
#include <array>

namespace graft {
namespace {

QFont unhinted(int pixels, QFont::Weight weight)
{
    QFont font = interfaceFont(pixels, weight);
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setStyleStrategy(static_cast<QFont::StyleStrategy>(font.styleStrategy() | QFont::NoSubpixelAntialias));
    return font;
}

} // namespace

const Theme& Theme::light()
{
    static const Theme theme{.isDark = false,
                             .canvas = 0xf5f6f8,
                             .panel = 0xffffff,
                             .card = 0xffffff,
                             .border = 0xd9dde4,
                             .hover = 0xf0f2f6,
                             .selection = 0xdfe9fd,
                             .text = 0x1c2128,
                             .muted = 0x616b7c,
                             .faint = 0xaab1bd,
                             .accent = 0x2563eb,
                             .edge = 0x7d8798,
                             .removed = 0xd1342f,
                             .added = 0x15883e,
                             .changed = 0xb26a00};
    return theme;
}

const Theme& Theme::dark()
{
    static const Theme theme{.isDark = true,
                             .canvas = 0x15171c,
                             .panel = 0x1d2027,
                             .card = 0x272b34,
                             .border = 0x363b46,
                             .hover = 0x282c36,
                             .selection = 0x28395c,
                             .text = 0xe4e7ec,
                             .muted = 0x9aa3b2,
                             .faint = 0x5a6270,
                             .accent = 0x6ea0ff,
                             .edge = 0x737d8e,
                             .removed = 0xff7a72,
                             .added = 0x4fcf7f,
                             .changed = 0xf0b33e};
    return theme;
}

QColor familyColor(Family family)
{
    // In the order of Family.
    constexpr std::array<QRgb, 10> colors{0x3560a8, 0xad4f3c, 0x387a54, 0x27797f, 0x4c5668,
                                          0x866738, 0x6a569c, 0x974575, 0x1f6d8c, 0x646e2e};
    return colors.at(static_cast<std::size_t>(family));
}

QColor heatColor(double level)
{
    constexpr std::array<QRgb, 4> stops{0x3f6f9f, 0x3f8f7f, 0xc0841a, 0xcf3030};
    const double position = std::fmin(std::fmax(level, 0), 1) * (stops.size() - 1);
    const auto first = std::min(static_cast<std::size_t>(position), stops.size() - 2);
    const auto blend = [&](int (*channel)(QRgb)) {
        return static_cast<int>(
            std::lerp(channel(stops.at(first)), channel(stops.at(first + 1)), position - static_cast<double>(first)));
    };
    return {blend(qRed), blend(qGreen), blend(qBlue)};
}

QColor ruleColor(const Rule& rule)
{
    switch (rule.family) {
    case RuleFamily::Activations:
    case RuleFamily::Upsampling:
    case RuleFamily::Layers:
        return 0x9b4dff;
    case RuleFamily::Quantization:
    case RuleFamily::Lowering:
        return 0xf5479f;
    case RuleFamily::Own:
        return 0x2fbf71;
    default:
        return 0x5ccbe8;
    }
}

QColor foundColor()
{
    return 0xfacc15;
}

QColor withAlpha(QColor color, int alpha)
{
    color.setAlpha(alpha);
    return color;
}

QColor textOn(const QColor& background)
{
    const double brightness = 0.25 * background.redF() + 0.67 * background.greenF() + 0.08 * background.blueF();
    return brightness > 0.53 ? QColor(0x14171c) : QColor(Qt::white);
}

QFont interfaceFont(int pixels, QFont::Weight weight)
{
    // The wheel brings its own.
    [[maybe_unused]] static const bool areAdded = [] {
        for (const QFileInfo& file : QDir(programFolder() / "../share/graft/fonts").entryInfoList(QDir::Files))
            QFontDatabase::addApplicationFont(file.filePath());
        return true;
    }();
    QFont font;
    font.setFamilies({"Inter", "sans-serif"});
    font.setPixelSize(pixels);
    font.setWeight(weight);
    // Inter's ligatures would redraw names such as "a->b", and take most of a repaint. Scripts that need shaping get
    // it.
    font.setStyleStrategy(QFont::PreferNoShaping);
    return font;
}

SceneStyle::SceneStyle()
    : title(unhinted(12, QFont::DemiBold)),
      row(unhinted(11, QFont::Normal)),
      label(unhinted(10, QFont::Normal)),
      tag(unhinted(10, QFont::DemiBold))
{
}

} // namespace graft
