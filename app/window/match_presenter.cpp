#include "app/window/match_presenter.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graph/region.h"
#include "core/rewrite/catalog.h"
#include "views/canvas/canvas.h"
#include "views/panels/inspector.h"
#include "views/panels/matches_panel.h"
#include "views/scene/text.h"

#include <QMenu>
#include <ranges>

namespace graft {
namespace {

struct Preview {
    std::shared_ptr<const Scene> scene;
    Marks marks;
    Price price;
};

Preview makePreview(const Model& model, const FoundMatch& found, SceneSource& scenes, const RuleChoices& choices,
                    const StepContext& context)
{
    const Rewrite rewrite = applyFoundMatch(model, found, choices, context).rewrite;
    if (rewrite.passes.empty())
        failFully("{}", rewrite.warnings.at(0).message);
    const Model& result = rewrite.result;
    const auto changes = diff(model, result);
    std::vector<NodeId> nodes;
    for (const NodeChange& change : changes) {
        if (change.kind != ChangeKind::Removed)
            nodes.push_back(change.node);
    }
    const auto region = std::make_shared<const Graph>(extractRegion(result.graph(found.site.graph), nodes));
    const auto scene = scenes.sketchOf({region, found.site.graph}, context.stop);
    return {scene, changeMarks(*scene, changes), Price::of(model, result)};
}

QString offerText(const FoundMatch& found)
{
    const Rule* opener = otherOpener(found);
    return opener ? MatchPresenter::tr("Apply %1, after %2").arg(shown(found.site.rule->name), shown(opener->name))
                  : MatchPresenter::tr("Apply %1").arg(shown(found.site.rule->name));
}

} // namespace

MatchPresenter::MatchPresenter(Document& document, SceneSource& scenes, GraphPresenter& graph, const Widgets& widgets)
    : m_document(document), m_scenes(scenes), m_graph(graph), m_widgets(widgets)
{
    connect(&document, &Document::opened, this, [this] {
        m_sequel.reset();
        m_marker.reset();
        m_groupOffers.reset();
        m_widgets.panel.setSurvey(nullptr, m_document.choices());
    });
    connect(&document, &Document::changed, &m_previewing, &JobLane::drop);
    connect(&document, &Document::surveyChanged, this, &MatchPresenter::onSurveyChanged);
    connect(&graph, &GraphPresenter::sceneShown, this, &MatchPresenter::mark);
    connect(&graph, &GraphPresenter::selectionChanged, this, &MatchPresenter::showOffers);
    connect(&widgets.panel, &MatchesPanel::choiceChanged, this, &MatchPresenter::onChoiceChanged);
    connect(&widgets.panel, &MatchesPanel::applyMatchRequested, this, &MatchPresenter::applyChosenMatch);
    connect(&widgets.panel, &MatchesPanel::applyRuleRequested, this, &MatchPresenter::applyChosenRule);
    connect(&widgets.panel, &MatchesPanel::skipToggled, this, &MatchPresenter::toggleSkip);
    connect(&widgets.canvas, &Canvas::tagClicked, this, [this](const Mark& mark, bool isDouble) {
        if (!mark.rule || !m_document.survey())
            return;
        const Site site{mark.rule, mark.graph, mark.root};
        isDouble ? apply(site) : m_widgets.panel.choose(site);
    });
    connect(&m_previewing, &JobLane::failed, &widgets.panel, &MatchesPanel::showPreviewMessage);
}

void MatchPresenter::onSurveyChanged()
{
    m_marker.emplace(m_document.survey());
    m_groupOffers.reset();
    m_widgets.panel.setSurvey(m_document.survey(), m_document.choices());
    if (m_sequel && m_document.runningStep().isEmpty()) {
        const auto [rule, row, step] = *std::exchange(m_sequel, {});
        const MatchesModel& list = m_widgets.panel.model();
        if (const int count = list.matchCount(*rule); count > 0 && step == m_document.currentIndex())
            m_widgets.panel.choose(*list.entryAt(list.index(row < count ? row : 0, 0, list.indexOf(*rule))).site());
    }
    mark();
    showOffers();
}

void MatchPresenter::toggleSkip(const Rule* rule)
{
    RuleChoices choices = m_document.choices();
    if (std::erase(choices.skipped, rule->name) == 0)
        choices.skipped.emplace_back(rule->name);
    m_document.setChoices(choices);
}

void MatchPresenter::mark()
{
    if (!m_graph.isSceneCurrent() || !m_document.survey() || !m_marker)
        return;
    const MatchesModel::Entry chosen = m_widgets.panel.chosen();
    m_widgets.canvas.setMarks(m_marker->marksOn(*m_widgets.canvas.scene(), chosen.site(), chosen.rule,
                                                rulesNamed(m_document.choices().skipped, m_document.choices().own)));
}

void MatchPresenter::onChoiceChanged()
{
    m_previewing.drop();
    const MatchesModel::Entry entry = m_widgets.panel.chosen();
    if (const Site* site = entry.site(); site && m_document.survey()) {
        m_graph.goTo({site->graph, {.node = site->root}},
                     entry.match ? entry.match->match.nodes : std::vector<NodeId>());
        if (entry.match)
            preview(*entry.match);
    }
    mark();
}

void MatchPresenter::preview(const FoundMatch& found)
{
    m_previewing.start(
        tr("Previewing"),
        [&scenes = m_scenes, model = m_document.model(), found, choices = m_document.choices(),
         &runtime = m_document.runtime()](const std::stop_token& stop) {
            return makePreview(model, found, scenes, choices, {runtime, stop});
        },
        [this](Preview result) {
            m_widgets.panel.showPreview(std::move(result.scene), std::move(result.marks), result.price);
        });
}

std::vector<const FoundMatch*> MatchPresenter::matchesAtSelection() const
{
    constexpr std::size_t mostOffered = 3;
    const auto [graph, target] = m_graph.selection();
    std::vector<const FoundMatch*> matches;
    if (!m_document.survey() || target.node == noNode)
        return matches;
    for (const FoundMatch* found : m_widgets.panel.model().tour(m_widgets.panel.chosen().rule)) {
        if (found->site.graph == graph && contains(found->match.nodes, target.node) && matches.size() < mostOffered &&
            std::ranges::none_of(matches,
                                 [&](const FoundMatch* other) { return other->site.rule == found->site.rule; }))
            matches.push_back(found);
    }
    return matches;
}

std::vector<Inspector::Offer> MatchPresenter::offersIn(const std::vector<const Group*>& groups, const QString& where)
{
    const std::size_t graph = m_graph.selection().graph;
    const auto outline = m_widgets.canvas.scene()->structure->parts.at(graph).outline;
    std::vector<bool> isIn(outline->order.size());
    for (const Group* group : groups)
        std::fill(isIn.begin() + group->range.begin, isIn.begin() + group->range.end, true);
    std::vector<std::pair<const Rule*, std::int64_t>> counts;
    bool hasDefault = false;
    for (const FoundMatch* found : m_widgets.panel.model().tour(m_widgets.panel.chosen().rule)) {
        if (found->site.graph != graph || !isIn[outline->placeOf(found->site.root)])
            continue;
        if (counts.empty() || counts.back().first != found->site.rule)
            counts.emplace_back(found->site.rule, 0);
        ++counts.back().second;
        hasDefault |= found->isDefault();
    }
    const auto offer = [&](const QString& text, const QString& explanation, const Rule* rule) {
        return Inspector::Offer{
            text + ' ' + where, explanation, [=, this, model = m_document.model()] {
                if (!m_document.canApply() || model.graphs != m_document.model().graphs)
                    return;
                const Command rules = rule ? everywhere(*rule) : commands::applyRules({}, m_document.choices());
                m_document.apply(commands::within(rules, model, graph, outline->opsIn(groups), titleOf(groups)));
            }};
    };
    std::vector<Inspector::Offer> offers;
    if (hasDefault)
        offers.push_back(offer(tr("Optimize"), tr("Apply the default rules"), nullptr));
    for (const auto& [rule, count] : counts)
        offers.push_back(
            offer(tr("Apply %1").arg(shown(rule->name)), shown(countText(count, "match", "matches")), rule));
    return offers;
}

std::vector<Inspector::Offer> MatchPresenter::offers()
{
    std::vector<Inspector::Offer> offers;
    for (const FoundMatch* found : matchesAtSelection())
        offers.push_back({offerText(*found), shown(found->match.summary), [this, site = found->site] { apply(site); }});
    const auto& [graph, target] = m_graph.selection();
    if (target.group == noGroup || !m_graph.isSceneCurrent() || !m_document.survey())
        return offers;
    const auto outline = m_widgets.canvas.scene()->structure->parts.at(graph).outline;
    const Group* group = outline->find(target.group);
    if (!group)
        return offers;
    const Rule* chosenRule = m_widgets.panel.chosen().rule;
    if (m_groupOffers && m_groupOffers->outline == outline && m_groupOffers->group == group->id &&
        m_groupOffers->chosenRule == chosenRule)
        return m_groupOffers->offers;
    const std::vector<const Group*> copies = outline->copiesOf(*group);
    const auto here = offersIn({group}, tr("Here"));
    const auto inAll = copies.size() > 1 ? offersIn(copies, tr("in All %1 Copies").arg(copies.size())) : offers;
    for (std::size_t index = 0; index < std::max(here.size(), inAll.size()); ++index) {
        for (const auto* list : {&here, &inAll})
            append(offers, *list | std::views::drop(index) | std::views::take(1));
    }
    m_groupOffers = {outline, group->id, chosenRule, offers};
    return offers;
}

void MatchPresenter::showOffers()
{
    // The menu has them all.
    constexpr std::size_t mostButtons = 4;
    std::vector<Inspector::Offer> shownOffers = offers();
    shownOffers.resize(std::min(shownOffers.size(), mostButtons));
    m_widgets.inspector.setOffers(shownOffers);
}

void MatchPresenter::addOffersTo(QMenu& menu)
{
    const std::vector<Inspector::Offer> all = offers();
    QAction* separator = all.empty() ? nullptr : menu.insertSeparator(menu.actions().value(0));
    for (const Inspector::Offer& offer : all) {
        auto* action = new QAction(offer.text, &menu);
        connect(action, &QAction::triggered, this, offer.take);
        menu.insertAction(separator, action);
    }
}

Command MatchPresenter::everywhere(const Rule& rule) const
{
    return commands::applyRules({std::string(rule.name)}, m_document.choices(),
                                openersOf(m_document.survey()->findings, rule));
}

void MatchPresenter::apply(const Site& site)
{
    if (!m_document.canApply())
        return;
    const auto& matches = m_document.survey()->findings.matches;
    if (const auto found = std::ranges::find(matches, site, &FoundMatch::site); found != matches.end())
        m_document.applyMatch(*found);
}

void MatchPresenter::chooseMatch(int offset)
{
    const MatchesModel::Entry chosen = m_widgets.panel.chosen();
    const std::vector<const FoundMatch*> all = m_widgets.panel.model().tour(chosen.rule);
    if (!m_document.survey() || all.empty())
        return;
    const auto here = std::ranges::find_if(all, [&](const FoundMatch* found) {
        return chosen.match ? found == chosen.match : found->site.rule == chosen.rule;
    });
    // From a rule's own row, the next match is its first.
    const std::int64_t from = (here == all.end() ? 0 : here - all.begin()) - (!chosen.match && offset > 0 ? 1 : 0);
    m_widgets.panel.choose(all[static_cast<std::size_t>((from + offset + std::ssize(all)) % std::ssize(all))]->site);
}

void MatchPresenter::applyChosenMatch()
{
    const FoundMatch* found = m_widgets.panel.chosen().match;
    if (!found || !m_document.canApply())
        return;
    m_sequel =
        Sequel{found->site.rule, m_widgets.panel.model().indexOf(found->site).row(), m_document.currentIndex() + 1};
    m_document.applyMatch(*found);
}

void MatchPresenter::applyChosenRule()
{
    if (const Rule* rule = m_widgets.panel.chosen().rule; rule && m_document.canApply())
        m_document.apply(everywhere(*rule));
}

const FoundMatch* MatchPresenter::nextDefault() const
{
    if (!m_document.canApply())
        return nullptr;
    const auto& all = m_document.survey()->findings.matches;
    const auto next = std::ranges::find_if(all, [&](const FoundMatch& found) {
        return found.isDefault() && !otherOpener(found) && !m_document.choices().skips(*found.site.rule);
    });
    return next == all.end() ? nullptr : &*next;
}

void MatchPresenter::applyNextMatch()
{
    if (const FoundMatch* next = nextDefault())
        m_document.applyMatch(*next);
}

} // namespace graft
