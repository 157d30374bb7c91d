#include "views/style.h"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QLabel>
#include <QPainter>
#include <QProxyStyle>
#include <QSvgRenderer>
#include <QTreeView>

#include <map>
#include <tuple>

namespace graft {
namespace {

QByteArray resource(const QString& name)
{
    QFile file(":/" + name);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

class ThemedIconEngine : public QIconEngine {
public:
    explicit ThemedIconEngine(QByteArray svg) : m_svg(std::move(svg)) {}

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override
    {
        QSvgRenderer(QByteArray(m_svg).replace("currentColor", colorOf(mode).name().toLatin1())).render(painter, rect);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override
    {
        // Buttons ask at every repaint.
        QPixmap& image = m_pixmaps[{size.width(), size.height(), colorOf(mode).rgb()}];
        if (!image.isNull())
            return image;
        image = QPixmap(size);
        image.fill(Qt::transparent);
        QPainter painter(&image);
        paint(&painter, image.rect(), mode, state);
        painter.end();
        return image;
    }

    QIconEngine* clone() const override { return new ThemedIconEngine(m_svg); }

private:
    static QColor colorOf(QIcon::Mode mode)
    {
        return mode == QIcon::Disabled ? currentTheme().faint : currentTheme().text;
    }

    QByteArray m_svg;
    std::map<std::tuple<int, int, QRgb>, QPixmap> m_pixmaps;
};

/// Fusion, but for the icon of a bar that is too short. Fusion's own is dark in both themes, and reading it loads every
/// image plugin.
class BaseStyle : public QProxyStyle {
public:
    BaseStyle() : QProxyStyle("Fusion") {}

    QIcon standardIcon(StandardPixmap icon, const QStyleOption* option, const QWidget* widget) const override
    {
        return icon == SP_ToolBarHorizontalExtensionButton ? themedIcon("more")
                                                           : QProxyStyle::standardIcon(icon, option, widget);
    }
};

QPalette paletteOf(const Theme& theme)
{
    QPalette palette(theme.card, theme.panel);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::HighlightedText,
                            QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.faint);
    }
    palette.setColor(QPalette::Base, theme.panel);
    palette.setColor(QPalette::AlternateBase, theme.hover);
    palette.setColor(QPalette::ToolTipBase, theme.card);
    palette.setColor(QPalette::Highlight, theme.selection);
    palette.setColor(QPalette::Link, theme.accent);
    palette.setColor(QPalette::PlaceholderText, theme.muted);
    return palette;
}

QString styleSheetOf(const Theme& theme)
{
    QString sheet = QString::fromUtf8(resource("style.qss"));
    const std::initializer_list<std::pair<const char*, QColor>> colors{
        {"@canvas", theme.canvas}, {"@panel", theme.panel},    {"@card", theme.card},
        {"@border", theme.border}, {"@hover", theme.hover},    {"@selection", theme.selection},
        {"@text", theme.text},     {"@muted", theme.muted},    {"@faint", theme.faint},
        {"@accent", theme.accent}, {"@changed", theme.changed}};
    for (const auto& [name, color] : colors)
        sheet.replace(name, color.name());
    return sheet;
}

bool isDark(const QPalette& palette)
{
    return palette.color(QPalette::Window).lightness() < 128;
}

} // namespace

void applyTheme(ThemeChoice choice)
{
    // Qt 6.4 tells the desktop's choice only through the palette that it starts with.
    static const bool desktopIsDark = isDark(QApplication::palette());
    const bool dark = choice == ThemeChoice::Dark || (choice == ThemeChoice::System && desktopIsDark);
    const Theme& theme = dark ? Theme::dark() : Theme::light();
    if (qApp->styleSheet() == styleSheetOf(theme))
        return;
    // Setting a style polishes every widget again.
    if (qApp->styleSheet().isEmpty())
        QApplication::setStyle(new BaseStyle);
    QApplication::setFont(interfaceFont(13));
    QApplication::setPalette(paletteOf(theme));
    qApp->setStyleSheet(styleSheetOf(theme));
}

const Theme& currentTheme()
{
    return isDark(QApplication::palette()) ? Theme::dark() : Theme::light();
}

QIcon themedIcon(const QString& name)
{
    return QIcon(new ThemedIconEngine(resource("icons/" + name + ".svg")));
}

QLabel* plainLabel(const char* role, const QString& text)
{
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setIndent(0);
    label->setProperty("role", role);
    label->setText(text);
    return label;
}

void styleList(QTreeView& list, const QString& accessibleName)
{
    list.setAccessibleName(accessibleName);
    list.setObjectName(accessibleName);
    list.setEditTriggers(QAbstractItemView::NoEditTriggers);
    list.setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list.setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    list.setRootIsDecorated(false);
    list.setIndentation(0);
    list.setAllColumnsShowFocus(true);
}

} // namespace graft
