#include "core/graph/print.h"
#include "core/io/format.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTreeWidget>

namespace graft {
namespace {

/// The metadata entries and the packed files of a model.
class FilesPage : public ReportPage {
public:
    explicit FilesPage(ReportHost& host)
        : ReportPage(host, "Files"),
          m_save(new QPushButton(tr("Save…"))),
          m_list(new QTreeWidget),
          m_preview(new QPlainTextEdit)
    {
        constexpr std::size_t longestPreview = 1 << 18;
        styleList(*m_list, "Attachments");
        m_list->setProperty("role", "table");
        m_list->setHeaderLabels({tr("Name"), tr("Kind"), tr("Size")});
        m_list->header()->setStretchLastSection(false);
        m_list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
        m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        m_save->setObjectName("Save attachment");
        m_preview->setObjectName("Contents");
        m_preview->setAccessibleName(tr("Contents"));
        m_preview->setReadOnly(true);
        addControl(m_save);
        body().setContentsMargins(0, 0, 8, 6);
        body().addWidget(m_list, 1);
        body().addWidget(m_preview, 1);
        connect(m_list, &QTreeWidget::currentItemChanged, this, [this] {
            m_preview->setPlainText(current() ? QString::fromStdString(previewOf(*current(), longestPreview))
                                              : QString());
        });
        connect(m_save, &QPushButton::clicked, this, [this, &host] {
            if (current())
                host.save(tr("Save"), tr("All files (*)"), shown(current()->name),
                          [data = current()->data] { return std::vector{data}; });
        });
    }

    void refresh() override
    {
        host().lane().start(
            tr("Unpacking"),
            [model = host().step().model](const std::stop_token&) { return formatOf(model).attachments(model); },
            std::bind_front(&FilesPage::setAttachments, this));
    }

private:
    void setAttachments(std::vector<Attachment> attachments)
    {
        m_list->clear();
        m_attachments = std::move(attachments);
        m_save->setVisible(!m_attachments.empty());
        if (m_attachments.empty())
            return showMessage(tr("The model has no metadata and no packed files."));
        for (const auto& [name, data, isPackedFile, decoded] : m_attachments)
            m_list->addTopLevelItem(new QTreeWidgetItem(
                {shown(name), isPackedFile ? tr("packed file") : tr("metadata"), shown(byteText(std::ssize(data)))}));
        m_list->setCurrentItem(m_list->topLevelItem(0));
        const auto packed = std::ranges::count_if(m_attachments, &Attachment::isPackedFile);
        setSummary(shown(countText(std::ssize(m_attachments) - packed, "metadata entry", "metadata entries") + " · " +
                         countText(packed, "packed file")));
    }

    const Attachment* current() const
    {
        const int row = m_list->indexOfTopLevelItem(m_list->currentItem());
        return row < 0 || row >= std::ssize(m_attachments) ? nullptr : &m_attachments[static_cast<std::size_t>(row)];
    }

    QPushButton* m_save;
    QTreeWidget* m_list;
    QPlainTextEdit* m_preview;
    std::vector<Attachment> m_attachments;
};

} // namespace

ReportKind filesReport()
{
    return reportKind<FilesPage>("filesReport", "&Metadata and Files");
}

} // namespace graft
