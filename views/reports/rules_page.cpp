#include "core/graph/print.h"
#include "core/notation/pattern.h"
#include "core/notation/typed_rule.h"
#include "views/dialogs/messages.h"
#include "views/dialogs/notation_edit.h"
#include "views/reports/report_page.h"
#include "views/reports/rule_book.h"
#include "views/scene/text.h"
#include "views/scene/theme.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileInfo>
#include <QPushButton>

namespace graft {
namespace {

struct RuleHits {
    std::shared_ptr<Highlight> highlight;
    std::int64_t matches = 0;
    std::int64_t nearMisses = 0;
    std::string remark;
};

RuleHits hitsOf(const Model& model, const RuleList& rules, const RuleSettings& settings, const std::stop_token& stop)
{
    const Findings findings = findMatches(model, rules, settings, stop);
    RuleHits hits{nullptr, std::ssize(findings.matches), std::ssize(findings.nearMisses)};
    if (hits.matches > 0)
        hits.highlight = std::make_shared<Highlight>(model);
    for (const FoundMatch& found : findings.matches) {
        for (const NodeId id : found.match.nodes)
            hits.highlight->tints[found.site.graph][id];
    }
    if (hits.nearMisses > 0)
        hits.remark = fmt::format("the first near miss of {}: {}", findings.nearMisses.front().site.rule->name,
                                  findings.nearMisses.front().reason);
    for (const Rule* rule : rules) {
        try {
            notation::requireFitFor(model, notation::parseRules(rule->description).at(0).pattern);
        } catch (const notation::PlacedError& error) {
            hits.remark = fmt::format("in {}, {}", rule->name, error.cause());
        }
    }
    return hits;
}

/// The editor of the user's own rules. What is typed is in use at once.
class RulesPage : public ReportPage {
public:
    explicit RulesPage(ReportHost& host) : ReportPage(host, "Rules"), m_book(host.ruleBook())
    {
        m_sheets->setObjectName("Rule file");
        m_sheets->setAccessibleName(tr("Rule file"));
        m_sheets->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        m_text->setObjectName("Rule text");
        m_text->setAccessibleName(tr("Rules"));
        m_text->setPlaceholderText(
            tr("One rule a line, such as\nharden (lossy): MUL(x, LOGISTIC(x)) -> HARD_SWISH(x)"));
        addControl(m_sheets);
        const QString filter = tr("Rules (*.rules);;All files (*)");
        addButton(tr("Open…"), [this, filter] {
            this->host().chooseFile(tr("Open Rules"), filter, {}, std::bind_front(&RuleBook::open, &m_book));
        });
        m_save = addButton(tr("Save"), [this] { save(); });
        m_forget = addButton(tr("Forget"), [this] { forget(); });
        m_apply = addButton(tr("Apply Everywhere"), [this] { apply(); });
        m_apply->setProperty("role", "primary");
        body().setContentsMargins(12, 0, 8, 6);
        body().addWidget(m_text);
        connect(m_text, &NotationEdit::textChanged, this, [this] { m_book.setText(current(), m_text->toPlainText()); });
        connect(m_sheets, &QComboBox::activated, this, &RulesPage::refresh);
        connect(&m_book, &RuleBook::changed, this, [this] { isVisible() ? refresh() : showSheet(); });
        connect(&m_book, &RuleBook::needed, this, [this](std::size_t index) {
            m_sheets->setCurrentIndex(static_cast<int>(index));
            isVisible() ? refresh() : showSheet();
        });
        showSheet();
    }

    void refresh() override
    {
        showSheet();
        m_text->completeFrom(host().step().model.graphs.front(), false);
        m_apply->setEnabled(false);
        if (sheet().rules.empty()) {
            host().lane().drop();
            setHighlight(nullptr);
            return setSummary(tr("Your rules join the matches as you type."), sheet().problem);
        }
        host().lane().start(
            tr("Matching your rules"),
            std::bind_front(hitsOf, host().step().model, sheet().rules, host().choices().settings(true)),
            [this](const RuleHits& hits) {
                setSummary(shown(fmt::format("{} · {} · {}", countText(std::ssize(sheet().rules), "rule"),
                                             countText(hits.matches, "match", "matches"),
                                             countText(hits.nearMisses, "near miss", "near misses"))),
                           hits.remark.empty() ? QString() : sentence(hits.remark));
                setHighlight(hits.highlight);
                m_apply->setEnabled(hits.matches > 0);
            });
    }

private:
    QPushButton* addButton(const QString& text, const std::function<void()>& press)
    {
        auto* button = new QPushButton(text);
        button->setObjectName(QString(text).remove(u'…') + " rules");
        connect(button, &QPushButton::clicked, this, press);
        addControl(button);
        return button;
    }

    std::size_t current() const
    {
        return std::min(static_cast<std::size_t>(std::max(m_sheets->currentIndex(), 0)), m_book.sheets().size() - 1);
    }

    const RuleBook::Sheet& sheet() const { return m_book.sheets()[current()]; }

    void showSheet()
    {
        const auto index = static_cast<int>(current());
        m_sheets->clear();
        for (const RuleBook::Sheet& each : m_book.sheets())
            m_sheets->addItem(each.path.isEmpty() ? tr("Without a file")
                                                  : QFileInfo(each.path).fileName() + (each.isEdited ? "*" : ""));
        m_sheets->setCurrentIndex(index);
        m_sheets->setVisible(m_sheets->count() > 1);
        m_forget->setVisible(index > 0);
        m_save->setEnabled(sheet().isEdited && (index > 0 || !sheet().text.isEmpty()));
        const QSignalBlocker blocker(m_text);
        if (m_text->toPlainText() != sheet().text)
            m_text->setPlainText(sheet().text);
        markError();
    }

    void markError()
    {
        m_text->markError({});
        for (int line = 0; const QString& text : sheet().problem.isEmpty() ? QStringList() : sheet().text.split('\n')) {
            try {
                notation::parseRules(text.toStdString());
            } catch (const notation::PlacedError& error) {
                return m_text->markError(error.position, line);
            } catch (const Error&) {
                return m_text->markError(0, line);
            }
            ++line;
        }
    }

    void save()
    {
        if (!sheet().path.isEmpty())
            return m_book.save(current(), sheet().path);
        host().chooseFile(tr("Save Rules"), tr("Rules (*.rules)"), "my.rules",
                          std::bind_front(&RuleBook::save, &m_book, 0));
    }

    void forget()
    {
        const auto proceed = [this, index = current()] { m_book.forget(index); };
        if (!sheet().isEdited)
            return proceed();
        graft::showMessage(*this, QMessageBox::Question, tr("These rules have changes that are not saved."), {},
                           {{QMessageBox::Cancel}, {QMessageBox::Discard, tr("&Discard Them"), proceed}});
    }

    void apply()
    {
        std::vector<std::string> names;
        for (const Rule* rule : sheet().rules)
            names.emplace_back(rule->name);
        host().apply(commands::applyRules(names, host().choices()));
    }

    RuleBook& m_book;
    QComboBox* m_sheets = new QComboBox;
    NotationEdit* m_text = new NotationEdit(false);
    QPushButton* m_save = nullptr;
    QPushButton* m_forget = nullptr;
    QPushButton* m_apply = nullptr;
};

} // namespace

ReportKind rulesReport()
{
    return reportKind<RulesPage>("rulesReport", "Your Rules");
}

} // namespace graft
