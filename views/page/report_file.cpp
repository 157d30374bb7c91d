#include "views/page/report_file.h"

#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/inspect/file_diff.h"
#include "core/inspect/rewrite_diff.h"
#include "core/session/survey.h"
#include "views/scene/change_picture.h"
#include "views/scene/text.h"

#include <QRegularExpression>

#include <map>
#include <ranges>
#include <set>

namespace graft {
namespace {

constexpr std::size_t mostPicturesOfRule = 3;
constexpr std::size_t mostRowsListed = 500;

constexpr auto pageStyle = R"(
body { font: 15px/1.5 Inter, system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 980px; margin: 32px auto; padding: 0 20px; }
h1 { font-size: 26px; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 19px; margin: 36px 0 4px; padding-top: 16px; border-top: 1px solid #d9dde4; }
h3 { font-size: 15px; margin: 20px 0 6px; }
p { margin: 4px 0; overflow-wrap: anywhere; }
small, th, figcaption, summary { color: #616b7c; font-weight: 400; }
table { border-collapse: collapse; font-size: 13px; margin: 8px 0; }
th, td { text-align: left; vertical-align: top; padding: 3px 22px 3px 0; border-bottom: 1px solid #f0f2f6; overflow-wrap: break-word; }
pre { font-size: 12px; background: #f5f6f8; padding: 12px; border-radius: 8px; overflow: auto; }
figure { margin: 10px 0; break-inside: avoid; }
figure div { display: grid; grid-template-columns: 1fr 1fr; background: #f5f6f8; border-radius: 8px; padding: 6px; justify-items: center; }
svg { max-width: 100%; height: auto; }
svg text { font-family: Inter, system-ui, sans-serif; }
summary { cursor: pointer; font-size: 13px; }
.good { color: #15883e; } .bad { color: #d1342f; } .warning { color: #b26a00; }
)";

QString escaped(std::string_view text)
{
    return shown(text).toHtmlEscaped();
}

using Cells = std::vector<std::string>;

class PageWriter {
public:
    PageWriter(const Session& session, const ReportFacts& facts, SceneSource& scenes, std::stop_token stop)
        : m_session(session), m_facts(facts), m_scenes(scenes), m_stop(std::move(stop))
    {
    }

    QString write(const std::filesystem::path& folder) &&
    {
        const std::string name =
            m_session.source().path.empty() ? "Sample" : m_session.source().path.filename().string();
        m_html =
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n";
        element("title", name + " – Graft");
        m_html += QString("<style>%1</style>\n").arg(pageStyle);
        element("h1", name);
        element("p", fmt::format("{} made with Graft {}.", countText(m_session.currentIndex(), "step"), GRAFT_VERSION));
        writeVerdict("Whole model", m_facts.check ? std::optional(m_facts.check->verdict) : std::nullopt);
        for (const std::string& caveat : m_facts.check ? m_facts.check->caveats : Cells())
            element("p", caveat);
        for (int index = 1; index <= m_session.currentIndex(); ++index)
            writeStep(index);
        writeSizes();
        writeTarget();
        Recipe recipe = m_session.recipe(m_session.currentIndex());
        recipe.model = recipe.model.filename();
        element("h2", "Recipe");
        element("p", "Save it as a .json file beside this page, and replay it with graft-cli optimize --recipe.");
        // JSON has escaped the control characters in names already, and its own line breaks must stay.
        const Buffer text = recipeText(recipe, folder);
        m_html +=
            "<pre>" + QString::fromUtf8(text.text().data(), std::ssize(text)).toHtmlEscaped() + "</pre>\n</html>\n";
        return std::move(m_html);
    }

private:
    void element(const char* tag, std::string_view text, const char* style = nullptr)
    {
        m_html += QString("<%1%2>%3</%1>\n").arg(tag, style ? QString(" class=\"%1\"").arg(style) : "", escaped(text));
    }

    void table(const Cells& headings, const std::vector<Cells>& rows)
    {
        const auto row = [&](const char* tag, const Cells& cells) {
            m_html += "<tr>";
            for (const std::string& cell : cells)
                m_html += QString("<%1>%2</%1>").arg(tag, escaped(cell));
            m_html += "</tr>\n";
        };
        m_html += "<table>\n";
        row("th", headings);
        for (const Cells& cells : rows | std::views::take(mostRowsListed))
            row("td", cells);
        m_html += "</table>\n";
        if (rows.size() > mostRowsListed)
            element("p", fmt::format("And {} more.", rows.size() - mostRowsListed));
    }

    void writeVerdict(std::string_view subject, const std::optional<Verdict>& verdict)
    {
        const bool isProven =
            verdict && verdict->status == Verdict::Status::Passed && verdict->basis != Verdict::Basis::OnlyRan;
        const bool hasFailed = verdict && verdict->status == Verdict::Status::Failed;
        element("p", fmt::format("{}: {}.", subject, verdict ? verdictText(*verdict) : "not checked"),
                isProven ? "good" : (hasFailed ? "bad" : "warning"));
    }

    void writeStep(int index)
    {
        const Step& step = *m_session.step(index);
        const Model& before = m_session.step(index - 1)->model;
        element("h2", fmt::format("{}. {}", index, step.title));
        const Price price = Price::of(before, step.model);
        element("p", priceText(price).toStdString() + ".");
        const auto number = static_cast<std::size_t>(index - 1);
        writeVerdict("Check", m_facts.check && number < m_facts.check->steps.size()
                                  ? std::optional(m_facts.check->steps[number])
                                  : std::nullopt);
        for (const std::string& note : step.notes)
            element("p", note);
        for (const Diagnostic& warning : step.warnings)
            element("p", warning.message, "warning");
        std::vector<Cells> surroundings;
        for (const FieldChange& field : surroundingChanges(before, step.model))
            surroundings.push_back({shortened(field.field), shortened(field.before), shortened(field.after)});
        if (!surroundings.empty())
            table({"The model", "Before", "After"}, surroundings);

        const std::vector<NodeChange> changes =
            renumbersGraphs(step.passes) ? std::vector<NodeChange>() : diff(before, step.model);
        RuleList rules;
        std::map<const Rule*, std::vector<ChangeGroup>> byRule;
        for (ChangeGroup& group : groupChanges(before, step.model, changes, step.passes)) {
            if (!byRule.contains(group.rule))
                rules.push_back(group.rule);
            byRule[group.rule].push_back(std::move(group));
        }
        for (const Rule* rule : rules)
            writeRewrites(before, step.model, changes, byRule[rule]);
    }

    /// Those of one rule. The first of each form is drawn, and all are listed.
    void writeRewrites(const Model& before, const Model& after, const std::vector<NodeChange>& changes,
                       const std::vector<ChangeGroup>& groups)
    {
        const Rule* rule = groups.front().rule;
        m_html += QString("<h3>%1 <small>%2 ×%3</small></h3>\n")
                      .arg(escaped(rule ? rule->title : "Changed ops"), escaped(rule ? rule->name : ""),
                           QString::number(groups.size()));
        std::set<std::string> drawn;
        std::vector<NodeChange> loose;
        std::vector<Cells> rows;
        for (const ChangeGroup& group : groups) {
            const std::string place =
                shortened(group.place) + (group.graph == 0 ? "" : fmt::format(" in subgraph {}", group.graph));
            rows.push_back({group.summary, place});
            std::vector<NodeChange> own;
            for (const std::size_t change : group.changes)
                (rule ? own : loose).push_back(changes[change]);
            if (rule && drawn.size() < mostPicturesOfRule && drawn.insert(group.summary).second)
                writeFigure(before, after, own, fmt::format("{}, at {}", group.summary, place));
        }
        if (!rule)
            writeFigure(before, after, loose, totalsText(loose));
        if (rows.size() == drawn.size())
            return;
        m_html += QString("<details><summary>All %1, with their tensors</summary>\n").arg(rows.size());
        table({"Change", "Tensor"}, rows);
        m_html += "</details>\n";
    }

    void writeFigure(const Model& before, const Model& after, const std::vector<NodeChange>& changes,
                     std::string_view caption)
    {
        // A page takes no XML declaration, and lays its pictures out in pixels.
        static const QRegularExpression start(R"re(^.*?<svg[^>]*viewBox="0 0 (\S+) ([^"]+)"[^>]*>.*?</desc>)re",
                                              QRegularExpression::DotMatchesEverythingOption);
        m_html += "<figure><div>\n";
        for (const PicturePart& part : pictureOfChanges(before, after, changes, m_scenes, m_stop))
            m_html += QString::fromUtf8(svgOf({part}, Theme::light()))
                          .replace(start, R"(<svg role="img" width="\1" height="\2" viewBox="0 0 \1 \2" fill="none">)");
        m_html += "</div>";
        element("figcaption", caption);
        m_html += "</figure>\n";
    }

    void writeSizes()
    {
        const auto column = [](const Step& step) {
            const auto oldest = tflite::oldestRuntime(step.model);
            return Cells{std::string(formatOf(step.model).title), std::to_string(step.size.ops),
                         byteText(step.size.weightBytes), oldest ? tflite::shortRelease(oldest->release) : "–"};
        };
        const Cells before = column(*m_session.step(0));
        const Cells after = column(*m_session.step(m_session.currentIndex()));
        std::vector<Cells> rows;
        for (const char* name : {"Format", "Ops", "Weights", "Oldest runtime"})
            rows.push_back({name, before[rows.size()], after[rows.size()]});
        element("h2", "Sizes");
        table({"", "Before", "After"}, rows);
    }

    void writeTarget()
    {
        const Model& model = m_session.model();
        element("h2", "Target");
        if (m_facts.target.empty() || !formatOf(model).offersTargets)
            return element("p", m_facts.target.empty() ? "No target was chosen."
                                                       : "Targets are checked after the conversion.");
        const targets::Target& target = targets::named(m_facts.target);
        std::vector<Cells> rows;
        for (const Diagnostic& refused : target.refusedOps(model))
            rows.push_back({shortened(labelOf(model.graph(refused.graph), refused.node)), refused.message});
        element("p", target.verdictText(std::ssize(rows)), rows.empty() ? "good" : "bad");
        if (!rows.empty())
            table({"Tensor", "Reason"}, rows);
    }

    const Session& m_session;
    const ReportFacts& m_facts;
    SceneSource& m_scenes;
    std::stop_token m_stop;
    QString m_html;
};

} // namespace

void checkReportExtension(const std::filesystem::path& path)
{
    if (extensionOf(path) != ".html" && extensionOf(path) != ".htm")
        failFully("Cannot write {}: the name of a report must end in .html.", path.string());
}

PendingFile stageReport(const Session& session, const ReportFacts& facts, const std::filesystem::path& path,
                        SceneSource& scenes, const std::stop_token& stop)
{
    checkReportExtension(path);
    return withFile("write", path, [&] {
        const QString page = PageWriter(session, facts, scenes, stop).write(folderOfRecipe(path));
        return PendingFile(path, {Buffer::ofText(page.toStdString())}, stop);
    });
}

} // namespace graft
