#pragma once

#include "core/inspect/attachments.h"
#include "views/reports/report_page.h"

class QPlainTextEdit;
class QPushButton;
class QTreeWidget;

namespace graft {

/// The metadata entries and the packed files of a model.
class FilesPage : public ReportPage {
    Q_OBJECT

public:
    FilesPage();

    void setAttachments(std::vector<Attachment> attachments);

Q_SIGNALS:
    void saveRequested(const graft::Attachment& attachment);

private:
    const Attachment* current() const;

    QPushButton* m_save;
    QTreeWidget* m_list;
    QPlainTextEdit* m_preview;
    std::vector<Attachment> m_attachments;
};

} // namespace graft
