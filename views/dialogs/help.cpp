#include "views/dialogs/help.h"

#include "views/dialogs/command_palette.h"
#include "views/panels/two_line_delegate.h"
#include "views/style.h"

#include <QAction>
#include <QBoxLayout>
#include <QDialog>
#include <QDir>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>
#include <QTreeWidget>

namespace graft {
namespace {

QDialog* makeHelpWindow(QWidget& window, const QString& title, const QSize& size)
{
    delete window.findChild<QDialog*>(title);
    auto* dialog = new QDialog(&window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setObjectName(title);
    dialog->setWindowTitle(title);
    dialog->resize(size.boundedTo(window.size()));
    (new QHBoxLayout(dialog))->setContentsMargins({});
    return dialog;
}

QTreeWidget* makeHelpList(QDialog& dialog, const QString& name)
{
    auto* list = new QTreeWidget;
    styleList(*list, name);
    list->setHeaderHidden(true);
    list->setItemDelegate(new TwoLineDelegate(list));
    dialog.layout()->addWidget(list);
    return list;
}

class ManualPage : public QTextBrowser {
public:
    static constexpr int imageWidth = 680;

    ManualPage()
    {
        setObjectName("Manual page");
        setFrameShape(QFrame::NoFrame);
        setOpenExternalLinks(true);
        document()->setDocumentMargin(20);
    }

    QVariant loadResource(int type, const QUrl& name) override
    {
        if (type != QTextDocument::ImageResource)
            return QTextBrowser::loadResource(type, name);
        return QImage(":/manual/docs/images/" + name.fileName()).scaledToWidth(imageWidth, Qt::SmoothTransformation);
    }

private:
    /// Qt reads Markdown with no room between its parts, and with no anchors for its headings.
    void doSetSource(const QUrl& name, QTextDocument::ResourceType type) override
    {
        QTextBrowser::doSetSource(name, type);
        for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
            if (auto* table = qobject_cast<QTextTable*>(frame)) {
                QTextTableFormat format = table->format();
                format.setBorder(0);
                format.setTopMargin(6);
                format.setBottomMargin(10);
                format.setCellPadding(4);
                table->setFormat(format);
            }
        }
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            QTextBlockFormat format = block.blockFormat();
            QTextCursor cursor(block);
            if (cursor.currentTable() || format.nonBreakableLines() || format.hasProperty(QTextFormat::BlockCodeFence))
                continue;
            format.setTopMargin(format.headingLevel() > 1 ? 22 : 0);
            format.setBottomMargin(block.textList() ? 3 : 9);
            cursor.setBlockFormat(format);
            if (format.headingLevel() == 0)
                continue;
            QTextCharFormat anchor;
            anchor.setAnchor(true);
            anchor.setAnchorNames({block.text().toLower().remove(QRegularExpression(R"([^\w -])")).replace(' ', '-')});
            cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
            cursor.mergeCharFormat(anchor);
        }
        scrollToAnchor(name.fragment());
    }
};

} // namespace

void showManual(QWidget& window)
{
    QDialog* dialog = makeHelpWindow(window, QDialog::tr("Graft Manual"), {980, 760});
    QTreeWidget* contents = makeHelpList(*dialog, "Contents");
    contents->setFixedWidth(220);
    auto* page = new ManualPage;
    dialog->layout()->addWidget(page);
    QFileInfoList files = QDir(":/manual/docs").entryInfoList({"*.md"});
    std::ranges::stable_partition(files, [](const QFileInfo& file) { return file.baseName() == "window"; });
    for (const QFileInfo& info : files) {
        QFile file(info.filePath());
        file.open(QIODevice::ReadOnly);
        (new QTreeWidgetItem(contents, {QString::fromUtf8(file.readLine()).mid(2).trimmed()}))
            ->setData(0, Qt::UserRole, QUrl("qrc" + info.filePath()));
    }
    QObject::connect(contents, &QTreeWidget::currentItemChanged, page, [page](const QTreeWidgetItem* item) {
        if (item)
            page->setSource(item->data(0, Qt::UserRole).toUrl());
    });
    contents->setCurrentItem(contents->topLevelItem(0));
    dialog->show();
}

void showKeys(QWidget& window, const QMenuBar& menus)
{
    QDialog* dialog = makeHelpWindow(window, QDialog::tr("Keys"), {520, 720});
    QTreeWidget* list = makeHelpList(*dialog, "Keys");
    QString lastHeading;
    const auto add = [&](const QString& heading, const QString& text, const QString& keys) {
        if (std::exchange(lastHeading, heading) != heading) {
            auto* row = new QTreeWidgetItem(list, {heading.toUpper()});
            row->setData(0, TwoLineDelegate::IsHeading, true);
            row->setFlags({});
        }
        (new QTreeWidgetItem(list, {text}))->setData(0, TwoLineDelegate::Count, keys);
    };
    for (const auto& [text, keys] : std::initializer_list<std::pair<const char*, const char*>>{
             {"Pan", "Drag, wheel, Page Up, Page Down"},
             {"Zoom", "Ctrl+wheel, pinch"},
             {"Move along the edges", "Arrows, Home, End"},
             {"Select several ops", "Shift+drag, Ctrl+click"},
             {"Choose a match; apply it", "Click its tag; double-click"},
             {"The op's menu", "Right-click, Menu"}})
        add(QDialog::tr("Graph"), QDialog::tr(text), keys);
    for (const auto& [text, keys] : std::initializer_list<std::pair<const char*, const char*>>{
             {"Next, previous panel", "Tab, Shift+Tab"},
             {"Matches: apply; leave a rule out", "Enter; Space"},
             {"History: take the step out", "Delete"}})
        add(QDialog::tr("Panels"), QDialog::tr(text), keys);
    for (const MenuEntry& entry : entriesOf(menus)) {
        if (!entry.action->shortcut().isEmpty())
            add(entry.menu.section(" › ", 0, 0), (entry.menu + " › " + entry.text).section(" › ", 1),
                entry.action->shortcut().toString(QKeySequence::NativeText));
    }
    dialog->show();
}

} // namespace graft
