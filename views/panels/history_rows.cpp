#include "views/panels/history_rows.h"

#include "core/graph/print.h"
#include "views/scene/text.h"

namespace graft {

HistoryRow rowOf(const Step& step, const std::optional<Verdict>& verdict)
{
    HistoryRow row{.title = shown(step.title),
                   .place = shown(step.place),
                   .size = step.size,
                   .hasWarnings = !step.warnings.empty()};
    if (!step.passes.empty())
        row.verdict = verdict ? shown(verdictText(*verdict)) : HistoryPanel::tr("checking…");
    if (verdict && verdict->status != Verdict::Status::NotChecked)
        row.tone = verdict->status == Verdict::Status::Passed ? HistoryRow::Tone::Good : HistoryRow::Tone::Bad;
    // A lossy step passes by running at all, which must not read as a promise about its results.
    if (row.tone == HistoryRow::Tone::Good && verdict->basis == Verdict::Basis::OnlyRan) {
        row.verdict =
            shown(verdict->difference.empty() ? fmt::format("lossy: runs, largest error {:.2g}", verdict->largestError)
                                              : "lossy: runs, but " + verdict->difference);
        row.tone = {};
    }
    std::map<std::string_view, std::int64_t> counts;
    for (const Pass& pass : step.passes) {
        if (pass.rule)
            counts[pass.name] += pass.applied;
    }
    QStringList lines{row.place,
                      shown(countText(step.size.ops, "op") + ", " + byteText(step.size.weightBytes) + " of weights")};
    for (const auto& [rule, count] : counts)
        lines.append(QString("%1 ×%2").arg(shown(rule)).arg(count));
    row.details =
        (lines << allShown(step.notes) << allShown(messagesOf(step.warnings)) << row.verdict).join('\n').trimmed();
    if (!step.warnings.empty())
        row.verdict.prepend(
            shown(countText(std::ssize(step.warnings), "warning") + (row.verdict.isEmpty() ? "" : " · ")));
    return row;
}

} // namespace graft
