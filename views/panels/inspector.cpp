#include "views/panels/inspector.h"

#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QStyledItemDelegate>
#include <QToolButton>
#include <QTreeWidget>

namespace graft {
namespace {

constexpr int pageMargin = 12;
enum Role : int { Link = Qt::UserRole, Label, Detail, IsHeading };

/// Paints a label on the left and its value on the right. Each row shares out its own width, since names are long.
class FactDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        const Theme& theme = currentTheme();
        if (option.state.testFlag(QStyle::State_Selected))
            painter->fillRect(option.rect, theme.selection);
        const auto write = [&](const QRect& rect, Qt::Alignment side, const QString& text, const QColor& color) {
            painter->setPen(color);
            painter->drawText(rect, side | Qt::AlignVCenter,
                              painter->fontMetrics().elidedText(text, Qt::ElideMiddle, rect.width()));
        };
        const QString text = index.data().toString();
        const QRect line(option.rect.left() + pageMargin, option.rect.top(), option.rect.width() - 2 * pageMargin,
                         lineHeight);
        if (index.data(IsHeading).toBool()) {
            painter->fillRect(line.left(), line.top() + 8, line.width(), 1, theme.border);
            painter->setFont(interfaceFont(12, QFont::DemiBold));
            return write(line.translated(0, headingMargin), Qt::AlignLeft, text, theme.text);
        }
        painter->setFont(interfaceFont(12));
        const QString label = index.data(Label).toString();
        const int forLabel = std::min(
            painter->fontMetrics().horizontalAdvance(label) + 1,
            std::max(line.width() / 2, line.width() - painter->fontMetrics().horizontalAdvance(text) - pageMargin - 1));
        write(QRect(line.topLeft(), QSize(forLabel, lineHeight)), Qt::AlignLeft, label, theme.muted);
        write(line.adjusted(forLabel + pageMargin, 0, 0, 0), Qt::AlignRight, text,
              index.data(Link).isValid() ? theme.accent : theme.text);
        painter->setFont(interfaceFont(11));
        for (int row = 1; const QString& detail : detailsOf(index))
            write(line.translated(0, detailHeight * row++), Qt::AlignRight, detail, theme.muted);
    }

    QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& index) const override
    {
        if (index.data(IsHeading).toBool())
            return {100, lineHeight + headingMargin};
        return {100, lineHeight + static_cast<int>(detailsOf(index).size()) * detailHeight};
    }

private:
    static QStringList detailsOf(const QModelIndex& index)
    {
        return index.data(Detail).toString().split('\n', Qt::SkipEmptyParts);
    }

    static constexpr int lineHeight = 22;
    static constexpr int detailHeight = 16;
    static constexpr int headingMargin = 14;
};

} // namespace

Inspector::Inspector()
    : m_title(plainLabel("title")),
      m_subtitle(plainLabel("muted")),
      m_warnings(plainLabel("warning")),
      m_offers(new QWidget),
      m_edit(new QToolButton),
      m_rows(new QTreeWidget)
{
    styleList(*m_rows, "Inspector");
    m_rows->setHeaderHidden(true);
    m_rows->setItemDelegate(new FactDelegate(this));
    m_rows->setMouseTracking(true);
    auto* heading = new QVBoxLayout;
    heading->setContentsMargins(pageMargin, 2, pageMargin, 0);
    heading->setSpacing(3);
    for (QLabel* label : {m_title, m_subtitle, m_warnings}) {
        label->setWordWrap(label != m_title);
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    }
    m_edit->setObjectName("Edit selection");
    m_edit->setText(tr("Edit"));
    m_edit->setProperty("role", "menu");
    m_edit->setPopupMode(QToolButton::InstantPopup);
    auto* firstLine = new QHBoxLayout;
    firstLine->addWidget(m_title, 1);
    firstLine->addWidget(m_edit);
    heading->addLayout(firstLine);
    heading->addWidget(m_subtitle);
    heading->addWidget(m_warnings);
    heading->addWidget(m_offers);
    (new QVBoxLayout(m_offers))->setContentsMargins(0, 4, 0, 0);
    m_offers->layout()->setSpacing(4);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(heading);
    column->addWidget(m_rows, 1);

    const auto follow = [this](const QTreeWidgetItem* item) {
        if (const QVariant link = item->data(0, Link); link.isValid())
            // Following it replaces the rows, which must not happen inside their own event.
            QMetaObject::invokeMethod(
                this, [this, to = m_links.at(link.toUInt())] { Q_EMIT linkFollowed(to); }, Qt::QueuedConnection);
    };
    connect(m_rows, &QTreeWidget::itemClicked, this, follow);
    connect(m_rows, &QTreeWidget::itemActivated, this, follow);
    connect(m_rows, &QTreeWidget::itemEntered, this, [this](const QTreeWidgetItem* item) {
        m_rows->viewport()->setCursor(item->data(0, Link).isValid() ? Qt::PointingHandCursor : Qt::ArrowCursor);
    });
}

void Inspector::setOffers(const std::vector<Offer>& offers)
{
    // One of them may be sending its signal.
    for (QPushButton* old : m_offers->findChildren<QPushButton*>()) {
        old->hide();
        old->deleteLater();
    }
    for (const Offer& offer : m_edit->menu() ? offers : std::vector<Offer>()) {
        // A button does not wrap, and the panel is narrow.
        auto* button = new QPushButton(QString(offer.text).replace(", ", ",\n"));
        button->setObjectName(offer.text);
        button->setToolTip(plainTooltip(offer.explanation));
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        connect(button, &QPushButton::clicked, this, offer.take);
        m_offers->layout()->addWidget(button);
    }
    m_offers->setVisible(!offers.empty() && m_edit->menu());
}

void Inspector::setPage(const InspectorPage& page)
{
    setOffers({});
    fill(page);
}

void Inspector::completePage(const InspectorPage& page)
{
    if (m_isPending)
        fill(page);
}

void Inspector::fill(const InspectorPage& page)
{
    m_isPending = page.isPending;
    m_fullTitle = page.title;
    m_title->setToolTip(plainTooltip(page.title));
    m_subtitle->setText(page.subtitle);
    m_warnings->setText(page.warnings.join('\n'));
    m_warnings->setVisible(!page.warnings.empty());
    m_rows->clear();
    m_links.clear();
    for (const InspectorPage::Section& section : page.sections) {
        if (section.rows.empty())
            continue;
        auto* heading = new QTreeWidgetItem(m_rows, {section.title});
        heading->setFlags(Qt::NoItemFlags);
        heading->setData(0, IsHeading, true);
        for (const InspectorPage::Row& row : section.rows) {
            auto* item = new QTreeWidgetItem(m_rows, {row.text});
            item->setData(0, Label, row.label);
            item->setData(0, Detail, row.detail);
            item->setToolTip(0, plainTooltip((row.label + ": " + row.text + "\n" + row.detail).trimmed()));
            item->setData(0, Qt::AccessibleTextRole, row.label + " " + row.text);
            if (row.link) {
                item->setData(0, Link, static_cast<uint>(m_links.size()));
                m_links.push_back(*row.link);
            }
        }
    }
    elideTitle();
}

void Inspector::setEditMenu(QMenu* menu)
{
    m_edit->setMenu(menu);
    m_edit->setVisible(menu != nullptr);
}

void Inspector::elideTitle()
{
    m_title->ensurePolished();
    m_title->setText(m_title->fontMetrics().elidedText(
        m_fullTitle, Qt::ElideMiddle,
        width() - 2 * pageMargin - (m_edit->menu() ? pageMargin + m_edit->sizeHint().width() : 0)));
}

void Inspector::resizeEvent(QResizeEvent* /*event*/)
{
    elideTitle();
}

} // namespace graft
