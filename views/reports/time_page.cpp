#include "core/graph/print.h"
#include "core/outline/time_table.h"
#include "views/reports/op_table.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>

#include <cmath>
#include <ranges>

namespace graft {
namespace {

struct TimeQuestion {
    SharedStep step;
    /// Null to time the step alone.
    SharedStep baseline;
    Timing timing;
    DataChoice data;

    bool operator==(const TimeQuestion&) const = default;
};

struct Timed {
    TimeQuestion question;
    Profile profile;
    std::optional<Latency> latency;
    /// Of the baseline, by op type.
    std::map<std::string, double> baselineSeconds;
    std::shared_ptr<const Structure> structure;
};

Timed measured(const TimeQuestion& question, Runtime& runtime, const Progress& progress, const std::stop_token& stop)
{
    const auto watch = [&](int part) {
        const Progress share = partOf(progress, part, part + 1, question.baseline ? 3 : 1);
        return Stopwatch{runtime, question.timing, question.data.open(), share, stop};
    };
    Timed timed{question, watch(0).profile(question.step->model)};
    timed.structure = Outliner().structureOf(question.step->model, timed.profile.root, stop);
    if (!question.baseline)
        return timed;
    const Model& other = question.baseline->model;
    timed.latency = watch(1).compare(other, question.step->model);
    for (std::size_t index = 0; const auto& ops : watch(2).profile(other).ops) {
        for (const auto& [id, time] : ops)
            timed.baselineSeconds[other.graph(index).node(id).op] += time.seconds;
        ++index;
    }
    return timed;
}

OpRow::Cell cellOfSeconds(double seconds)
{
    return {seconds > 0 ? shown(secondsText(seconds)) : QString(), seconds};
}

/// Where the time of one run goes, as a table and as the colours of the graph.
class TimePage : public ReportPage {
public:
    explicit TimePage(ReportHost& host) : ReportPage(host, "Time")
    {
        m_by->addItems({tr("By op"), tr("By type"), tr("By group")});
        m_kernels->addItems({tr("XNNPACK"), tr("Builtin")});
        m_threads->setRange(1, Timing::mostThreads);
        m_threads->setPrefix(tr("Threads: "));
        m_threads->setKeyboardTracking(false);
        m_baseline->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        m_baseline->setMinimumContentsLength(13);
        auto* again = new QPushButton(tr("Again"));
        for (const auto& [control, name] :
             std::initializer_list<std::pair<QWidget*, const char*>>{{m_by, "Sum times by"},
                                                                     {m_baseline, "Time against"},
                                                                     {m_kernels, "Kernels"},
                                                                     {m_threads, "Threads"},
                                                                     {again, "Measure again"}}) {
            control->setObjectName(name);
            control->setAccessibleName(tr(name));
            addControl(control);
        }
        body().addWidget(m_table);
        m_table->sortByColumn(timeColumn, Qt::DescendingOrder);
        for (const QComboBox* choice : {m_by, m_kernels, m_baseline})
            connect(choice, &QComboBox::currentIndexChanged, this, &TimePage::refresh);
        connect(m_threads, &QSpinBox::valueChanged, this, &TimePage::refresh);
        connect(again, &QPushButton::clicked, this, [this] {
            m_timed.reset();
            refresh();
        });
        connect(m_table, &OpTable::chosen, this, [this](const Location& location) {
            if (!location.target.empty())
                Q_EMIT chosen(location);
        });
    }

    void refresh() override
    {
        const std::vector<SharedStep> steps = host().steps();
        listBaselines(steps);
        const auto isCurrent = [&](const SharedStep& step) { return step.get() == &host().step(); };
        const bool hasChoice = backendOf(host().step().model).hasChoiceOfKernels;
        m_kernels->setVisible(hasChoice);
        TimeQuestion question{
            *std::ranges::find_if(steps, isCurrent),
            m_baseline->currentIndex() > 0 ? steps.at(static_cast<std::size_t>(m_baseline->currentIndex() - 1))
                                           : nullptr,
            {hasChoice && m_kernels->currentIndex() == 1 ? Kernels::Builtin : Kernels::Xnnpack, m_threads->value()},
            host().choices().data};
        if (question.baseline == question.step)
            question.baseline.reset();
        const auto known = m_timed && m_timed->question == question ? m_timed : nullptr;
        if (!known)
            showMessage(tr("Measuring…"));
        host().lane().start(
            tr("Measuring the time"),
            [question, known, &runtime = host().runtime(), structureOf = host().structure(), root = host().root(),
             progress = host().lane().reporter()](const std::stop_token& stop) {
                Timed timed = known ? *known : measured(question, runtime, progress, stop);
                // The groups on the canvas may be the user's own.
                if (root == timed.profile.root)
                    timed.structure = structureOf(stop);
                return std::make_shared<const Timed>(std::move(timed));
            },
            [this](std::shared_ptr<const Timed> timed) {
                m_timed = std::move(timed);
                showTimes(*m_timed);
                colorByTime(*m_timed);
            });
    }

    void showSelection(const Location& location) override
    {
        if (!location.target.empty())
            m_table->showOp(location);
    }

    void chooseBaseline(int step) override
    {
        listBaselines(host().steps());
        m_baseline->setCurrentIndex(step + 1);
    }

private:
    static constexpr int timeColumn = 5;

    void listBaselines(const std::vector<SharedStep>& steps)
    {
        const QSignalBlocker blocker(m_baseline);
        const int chosenRow = m_baseline->currentIndex();
        m_baseline->clear();
        m_baseline->addItems({tr("Alone"), tr("Against the original")});
        for (std::size_t index = 1; index < steps.size(); ++index)
            m_baseline->addItem(tr("Against %1. %2").arg(index).arg(shown(steps[index]->title)));
        m_baseline->setCurrentIndex(chosenRow < m_baseline->count() ? std::max(chosenRow, 0) : 0);
        m_baseline->setVisible(steps.size() > 1);
    }

    void showTimes(const Timed& timed)
    {
        const auto by = static_cast<SummedBy>(m_by->currentIndex());
        const Structure& structure = *timed.structure;
        const bool hasBaseline = timed.latency && by == SummedBy::Type;
        std::vector<TimeRow> summed = timeRows(structure, timed.profile.ops, by);
        for (const std::string& type : timed.baselineSeconds | std::views::keys) {
            if (hasBaseline && std::ranges::none_of(summed, [&](const TimeRow& row) { return row.what.title == type; }))
                summed.push_back({{.title = type, .ops = 0}});
        }
        const double total = std::max(totalSeconds(timed.profile.ops), 1e-12);
        std::vector<OpRow> rows;
        for (const TimeRow& row : summed) {
            const CostRow& what = row.what;
            const bool isInBody = what.graph != structure.root && by != SummedBy::Type;
            const auto before = timed.baselineSeconds.find(what.title);
            rows.push_back({{what.graph, {.node = what.node, .group = what.group}},
                            {{shown(what.title)},
                             {(isInBody ? graphTitle(structure.model, what.graph) + " › " : "") + shown(what.place)},
                             {shown(kernelsText(row))},
                             {QString::number(what.ops), static_cast<double>(what.ops)},
                             {row.seconds > 0 ? shown(shareText(row.seconds / total)) : "", row.seconds},
                             cellOfSeconds(row.seconds),
                             cellOfSeconds(before == timed.baselineSeconds.end() ? 0 : before->second)}});
        }
        m_table->setRows(std::move(rows));
        m_table->setColumnHidden(timeColumn + 1, !hasBaseline);
        const std::string whole =
            timed.latency ? latencyText(*timed.latency) : secondsText(timed.profile.seconds) + " for one run";
        setSummary(shown(timed.profile.usesXnnpack ? whole + " · " + leftOutText(timed.profile.ops) : whole));
    }

    void colorByTime(const Timed& timed)
    {
        auto highlight = std::make_shared<Highlight>(timed.structure->model);
        highlight->sumText = [](double seconds) { return shown(secondsText(seconds)); };
        highlight->countsBodies = true;
        double largest = 1e-12;
        for (std::size_t index = 0; const auto& ops : withBodies(*timed.structure, timed.profile.ops)) {
            for (const auto& [id, time] : ops) {
                const bool isLeftOut = timed.profile.usesXnnpack && time.kernels == Kernels::Builtin;
                if (time.seconds > 0 || isLeftOut)
                    highlight->tints[index][id] = {
                        {}, highlight->sumText(time.seconds) + (isLeftOut ? tr(" · builtin") : ""), time.seconds};
                largest = std::max(largest, time.seconds);
            }
            ++index;
        }
        for (Tint& tint : highlight->tints | std::views::join | std::views::values)
            tint.color = heatColor(std::sqrt(tint.amount / largest));
        setHighlight(std::move(highlight));
    }

    QComboBox* m_by = new QComboBox;
    QComboBox* m_baseline = new QComboBox;
    QComboBox* m_kernels = new QComboBox;
    QSpinBox* m_threads = new QSpinBox;
    OpTable* m_table = new OpTable("Op times", {{tr("What"), 190},
                                                {tr("Where")},
                                                {tr("Kernels"), 130},
                                                {tr("Ops"), 52, true},
                                                {tr("Share"), 62, true},
                                                {tr("Time"), 84, true},
                                                {tr("Other step"), 96, true}});
    std::shared_ptr<const Timed> m_timed;
};

} // namespace

ReportKind timeReport()
{
    return reportKind<TimePage>("timeReport", "Time");
}

} // namespace graft
