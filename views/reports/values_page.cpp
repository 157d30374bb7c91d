#include "core/data/npy.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/probe/classes.h"
#include "core/probe/tapping.h"
#include "views/reports/channel_images.h"
#include "views/reports/histogram_view.h"
#include "views/reports/numbers_model.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/scene/theme.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QListWidget>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>
#include <cmath>

namespace graft {
namespace {

/// One sample of the user's data, and what is known of its run, whichever tensor is shown.
struct Trial {
    Model model;
    DataChoice choice;
    /// The one in sight, which the entry may only run.
    std::size_t graph = 0;
    Entry entry;
    std::optional<Dataset> data;
    std::int64_t count = 0;
    Diagnostics warnings;
    std::int64_t index = -1;
    Dataset::NamedSample sample;
    NodeId firstNotFinite = noNode;
};

struct ShownValues {
    std::string name;
    std::shared_ptr<const ConstantView> numbers;
    Statistics statistics;
    /// The rest is for a tensor that is computed.
    std::optional<Trial> trial;
    std::vector<ChannelImage> images;
    std::vector<ClassScore> classes;
};

/// It keeps what still holds of the `last` one.
Trial trialOf(Trial last, std::int64_t index, Runtime& runtime, const std::stop_token& stop)
{
    Trial trial = std::move(last);
    if (!trial.data) {
        const Dataset& data = trial.data.emplace(trial.choice.open().value());
        const std::vector<Entry> entries = data.fittingEntries(trial.model);
        const auto entry =
            std::ranges::find_if(entries, [&](const Entry& each) { return feeds(trial.model, each, trial.graph); });
        if (entry == entries.end())
            failFully("The data does not reach this subgraph, so it has no values to show.");
        trial.entry = *entry;
        trial.count = data.sampleCount(trial.model, *entry);
        trial.warnings = data.warnings(trial.model);
    }
    index = std::min(index, trial.count - 1);
    if (std::exchange(trial.index, index) != index) {
        trial.sample = trial.data->sampleAt(trial.model, trial.entry, index);
        trial.firstNotFinite = firstNotFinite(runtime, trial.model, trial.entry, {trial.sample.inputs}, stop);
    }
    return trial;
}

ShownValues valuesIn(const Trial& trial, ValueId id, bool dequantized, Runtime& runtime, const std::stop_token& stop)
{
    const Graph& graph = trial.model.graph(trial.graph);
    const Sample& inputs = trial.sample.inputs;
    const Tensor held = tapIn(runtime, trial.model, trial.entry, trial.graph, {id}, {inputs}, stop).at(0).at(0);
    const auto numbers = std::make_shared<const ConstantView>(numbersOf(held, graph.value(id)));
    const Statistics real = numbers->statistics(true, stop);
    ShownValues values{labelOf(graph, id), numbers, dequantized ? real : numbers->statistics(false, stop), trial,
                       channelImages(*numbers, real)};
    if (trial.graph != trial.entry.graph || !contains(graph.outputs(), id))
        return values;
    values.classes = bestClasses(*numbers, trial.model);
    if (!values.images.empty() && inputs.size() == 1 && inputs.front().shape.size() == 4) {
        const QImage over =
            maskOver(*numbers, numbersOf(inputs.front(), graph.value(trial.entry.inputs.front().value)));
        if (!over.isNull())
            values.images.insert(values.images.begin(), {ReportPage::tr("over the input"), over});
    }
    return values;
}

/// The numbers of a constant, or of any tensor for one sample of the user's data.
class ValuesPage : public ReportPage {
public:
    explicit ValuesPage(ReportHost& host) : ReportPage(host, "Values")
    {
        m_form->setObjectName("Form of values");
        m_form->setAccessibleName(tr("Form of values"));
        m_form->addItems({tr("Dequantized"), tr("As stored")});
        m_save->setObjectName("Save values");
        m_table->setObjectName("Numbers");
        m_table->setAccessibleName(tr("Numbers"));
        m_table->setTabKeyNavigation(false);
        m_table->setCornerButtonEnabled(false);
        m_table->horizontalHeader()->setDefaultSectionSize(82);
        m_table->verticalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
        m_table->verticalHeader()->setDefaultSectionSize(22);
        m_table->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
        m_histogram->setFixedWidth(220);
        m_sample->setObjectName("Sample");
        m_sample->setAccessibleName(tr("Sample"));
        m_sample->setPrefix(tr("Sample "));
        m_sample->setMinimum(1);
        m_sample->setKeyboardTracking(false);
        m_view->setObjectName("View of values");
        m_view->setAccessibleName(tr("View of values"));
        m_view->addItems({tr("Images"), tr("Table")});
        m_goToCulprit->setObjectName("First NaN");
        m_images->setObjectName("Channels");
        m_images->setAccessibleName(tr("Channels"));
        m_images->setViewMode(QListView::IconMode);
        m_images->setMovement(QListView::Static);
        m_images->setResizeMode(QListView::Adjust);
        m_images->setSelectionMode(QAbstractItemView::NoSelection);
        for (QWidget* control : std::initializer_list<QWidget*>{m_goToCulprit, m_sample, m_view, m_form, m_save})
            addControl(control);
        body().setContentsMargins(0, 0, 8, 4);
        body().addWidget(m_table, 1);
        body().addWidget(m_images, 1);
        body().addWidget(m_histogram);
        connect(m_form, &QComboBox::currentIndexChanged, this, &ValuesPage::refresh);
        connect(m_sample, &QSpinBox::valueChanged, this, &ValuesPage::refresh);
        connect(m_view, &QComboBox::currentIndexChanged, this, &ValuesPage::chooseView);
        connect(m_goToCulprit, &QPushButton::clicked, this, [this] {
            Q_EMIT chosen({m_trial.entry.graph, {.node = m_trial.firstNotFinite}});
        });
        connect(m_save, &QPushButton::clicked, this, [this, &host] {
            host.save(tr("Save Values"), tr("NumPy array (*.npy)"), shown(m_values.name).section('/', -1) + ".npy",
                      [numbers = m_values.numbers, dequantized = wantsDequantized()] {
                          return writeNpy(numbers->tensor(dequantized));
                      });
        });
    }

    void refresh() override
    {
        const Model& model = host().step().model;
        const std::size_t index = host().selection().graph;
        const auto graph = model.graphs[index];
        const DataChoice& data = host().choices().data;
        if (m_trial.model.graphs != model.graphs || m_trial.choice != data || m_trial.graph != index) {
            m_trial = {model, data, index};
            setHighlight(nullptr);
        }
        const ValueId id = tensorToShow(*graph, !data.empty());
        const bool isConstant = storedWeights(*graph, id) != noValue;
        if (const QModelIndex cell = m_table->currentIndex(); cell.isValid())
            m_cell = {m_constant.value, {cell.column(), cell.row()}};
        m_constant = {index, id};
        setValues({});
        m_sample->setVisible(id != noValue && !isConstant && m_trial.count > 1);
        if (id == noValue)
            return host().lane().drop();
        showMessage({});
        host().lane().start(
            isConstant ? tr("Reading the values") : tr("Running the model"),
            [=, &runtime = host().runtime(), last = m_trial, sample = m_sample->value() - 1,
             dequantized = wantsDequantized()](const std::stop_token& stop) {
                if (!isConstant)
                    return valuesIn(trialOf(last, sample, runtime, stop), id, dequantized, runtime, stop);
                const auto numbers = std::make_shared<const ConstantView>(*graph, id, runtime.evaluator(), stop);
                return ShownValues{numbers->value().name, numbers, numbers->statistics(dequantized, stop)};
            },
            [this](ShownValues values) { setValues(std::move(values)); });
    }

    void showSelection(const Location& /*location*/) override { refresh(); }

    void chooseSample(std::int64_t index) override
    {
        const QSignalBlocker blocker(m_sample);
        m_sample->setMaximum(std::max(m_sample->maximum(), static_cast<int>(index) + 1));
        m_sample->setValue(static_cast<int>(index) + 1);
    }

private:
    bool wantsDequantized() const { return m_form->currentIndex() == 0; }

    /// With data, an op stands for its result, and no selection for the first output.
    ValueId tensorToShow(const Graph& graph, bool hasData) const
    {
        const Target target = host().selection().target;
        if (!hasData)
            return constantAt(graph, target);
        const std::vector<ValueId>& results =
            graph.has(target.node) ? graph.node(target.node).outputs : graph.outputs();
        return graph.has(target.value) || results.empty() ? target.value : results.front();
    }

    /// Only the real numbers of a constant can be typed.
    NumberEditor editor()
    {
        if (m_values.trial || (m_values.numbers->isQuantized() && !wantsDequantized()))
            return {};
        return [this](std::size_t index, double number) {
            if (!std::isfinite(number))
                return showSummary(tr("That is not a finite number, so nothing was changed."));
            host().apply(commands::setElement(host().step().model, m_constant, index, number));
        };
    }

    void chooseView()
    {
        const bool showsImages = !m_values.images.empty() && m_view->currentIndex() == 0;
        m_images->setVisible(showsImages);
        m_table->setVisible(!showsImages);
    }

    /// With no numbers, it empties the page.
    void setValues(ShownValues values)
    {
        m_values = std::move(values);
        const auto& numbers = m_values.numbers;
        const std::unique_ptr<QObject> oldSelection(m_table->selectionModel());
        const std::unique_ptr<QObject> oldModel(m_table->model());
        m_table->setModel(numbers ? makeNumbersModel(m_table, numbers, wantsDequantized(), editor()) : nullptr);
        // After an edit, the user goes on where they were.
        if (numbers && m_cell.first == m_constant.value)
            m_table->setCurrentIndex(m_table->model()->index(m_cell.second.y(), m_cell.second.x()));
        m_images->clear();
        for (const auto& [caption, image] : m_values.images) {
            m_images->setIconSize(image.size() * (m_values.images.size() > 8 ? 0.5 : 1));
            new QListWidgetItem(QPixmap::fromImage(image), caption, m_images);
        }
        chooseView();
        m_view->setVisible(!m_values.images.empty());
        m_form->setVisible(numbers && numbers->isQuantized());
        m_save->setVisible(numbers != nullptr);
        if (m_values.trial)
            setTrial(*m_values.trial);
        m_goToCulprit->setVisible(m_trial.firstNotFinite != noNode);
        if (!numbers)
            return showMessage(
                tr("Choose a constant, or an op that reads one. To see any other tensor, drop a picture, "
                   "an array, a sound or a folder of those on the window."));
        m_histogram->setHistogram(m_values.statistics.histogram);
        showSummary();
    }

    void setTrial(const Trial& trial)
    {
        m_trial = trial;
        const QSignalBlocker blocker(m_sample);
        m_sample->setMaximum(static_cast<int>(std::min<std::int64_t>(trial.count, INT_MAX)));
        m_sample->setSuffix(tr(" of %1").arg(trial.count));
        m_sample->setVisible(trial.count > 1);
        auto highlight = trial.firstNotFinite == noNode ? nullptr : std::make_shared<Highlight>(trial.model);
        if (highlight)
            highlight->tints[trial.entry.graph][trial.firstNotFinite] = {heatColor(1), tr("first NaN or infinity")};
        setHighlight(std::move(highlight));
    }

    void showSummary(const QString& warning = {})
    {
        std::string summary = fmt::format("{} · {}", typeText(m_values.numbers->value().type),
                                          statisticsText(m_values.statistics, m_values.numbers->size()));
        if (m_values.trial)
            summary = fmt::format("{} for {}{} · {}", shortened(m_values.name), m_trial.sample.name,
                                  m_trial.graph == m_trial.entry.graph ? "" : ", in its first turn", summary);
        const QString best = m_values.classes.empty() ? "" : tr("\nBest: ") + shown(classesText(m_values.classes));
        setSummary(shown(summary) + best, m_values.trial ? allShown(messagesOf(m_trial.warnings)).join('\n') : warning);
    }

    QPushButton* m_goToCulprit = new QPushButton(tr("Go to the First NaN"));
    QSpinBox* m_sample = new QSpinBox;
    QComboBox* m_view = new QComboBox;
    QComboBox* m_form = new QComboBox;
    QPushButton* m_save = new QPushButton(tr("Save as .npy…"));
    QTableView* m_table = new QTableView;
    QListWidget* m_images = new QListWidget;
    HistogramView* m_histogram = new HistogramView;
    edits::TensorRef m_constant;
    std::pair<ValueId, QPoint> m_cell{noValue, {}};
    Trial m_trial;
    ShownValues m_values;
};

} // namespace

ReportKind valuesReport()
{
    return reportKind<ValuesPage>("valuesReport", "&Values");
}

} // namespace graft
