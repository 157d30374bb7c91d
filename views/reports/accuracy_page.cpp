#include "core/graph/print.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>

#include <ranges>

namespace graft {
namespace {

QString accuracySummary(const Evaluation& found)
{
    constexpr std::size_t mostOutputs = 3;
    QStringList parts{shown(countText(found.samples, "sample"))};
    for (const auto& [title, share] :
         {std::pair("top-1 ", &Evaluation::Accuracy::top1), std::pair("top-5 ", &Evaluation::Accuracy::top5)}) {
        QStringList sides;
        for (const Evaluation::Accuracy& accuracy : found.accuracies)
            sides.append(shown(percentText(accuracy.*share)));
        if (!sides.isEmpty())
            parts.append(title + sides.join(" → "));
    }
    if (found.agreement)
        parts.append(ReportPage::tr("%1 agree with the original").arg(shown(percentText(*found.agreement))));
    for (const auto& [name, noise] : found.outputs | std::views::take(mostOutputs))
        parts.append(shown(fmt::format("{}: {}", shortened(name), decibelText(noise.decibels()))));
    if (parts.size() == 1)
        parts.append(ReportPage::tr("Choose labels, or take a step to compare with the original."));
    return parts.join(" · ");
}

/// How the current step does on the user's data, and the samples whose answer it has changed.
class AccuracyPage : public ReportPage {
public:
    explicit AccuracyPage(ReportHost& host) : ReportPage(host, "Accuracy")
    {
        styleList(*m_changes, "Changed answers");
        m_changes->setProperty("role", "table");
        m_changes->setHeaderLabels({tr("Sample whose answer changed"), tr("Label"), tr("Original"), tr("This step")});
        m_changes->header()->setSectionResizeMode(QHeaderView::Stretch);
        m_changes->setToolTip(tr("Double-click a sample to see its values."));
        m_labels->setObjectName("Choose labels");
        addControl(m_labels);
        body().addWidget(m_changes);
        connect(m_labels, &QPushButton::clicked, this, [&host] { host.chooseLabels(); });
        connect(m_changes, &QTreeWidget::itemActivated, this,
                [&host](const QTreeWidgetItem* item) { host.openSample(item->data(0, Qt::UserRole).toLongLong()); });
    }

    void refresh() override
    {
        const bool hasData = !host().choices().data.path.empty();
        const std::optional<StepAccuracy> accuracy = host().accuracy();
        m_labels->setEnabled(hasData);
        m_changes->clear();
        if (!hasData)
            return showMessage(tr("Drop a folder or a file of samples on the window, or use Check > Use Inputs."));
        if (!accuracy || !accuracy->evaluation)
            return showMessage(accuracy ? accuracy->failure : tr("Evaluating…"));
        const Evaluation& found = *accuracy->evaluation;
        const auto nameOf = [&](std::int64_t index) {
            return (QString::number(index) + ' ' + shown(found.classNames.at(static_cast<std::size_t>(index))))
                .trimmed();
        };
        for (const auto& [sample, name, label, before, after] : found.changes) {
            auto* item = new QTreeWidgetItem(m_changes,
                                             {shown(name), label ? nameOf(*label) : "", nameOf(before), nameOf(after)});
            item->setData(0, Qt::UserRole, qint64{sample});
        }
        QStringList warnings = allShown(messagesOf(found.warnings));
        if (found.changes.size() == Evaluation::mostChanges)
            warnings.append(tr("The first %1 are listed.").arg(Evaluation::mostChanges));
        setSummary(accuracySummary(found), warnings.join('\n'));
    }

private:
    QPushButton* m_labels = new QPushButton(tr("Labels…"));
    QTreeWidget* m_changes = new QTreeWidget;
};

} // namespace

ReportKind accuracyReport()
{
    return reportKind<AccuracyPage>("accuracyReport", "Acc&uracy");
}

} // namespace graft
