#include "core/session/survey.h"

#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/graph/lists.h"
#include "core/graph/order.h"
#include "core/rewrite/catalog.h"
#include "core/rewrite/opening.h"

#include <algorithm>
#include <mutex>
#include <set>

namespace graft {

/// Remembers what the runtime computed for each op on constants, since every step would ask again.
class ComputedConstants {
public:
    Sample evaluate(const Graph& region, const Evaluator& evaluator, const std::stop_token& stop)
    {
        Key key;
        Entry entry;
        for (const NodeId id : region.order()) {
            key.push_back(entry.nodes.emplace_back(region.sharedNode(id)).get());
            for (const ValueId input : region.node(id).inputs) {
                if (region.has(input) && region.value(input).data)
                    key.push_back(entry.operands.emplace_back(*region.value(input).data).data());
            }
        }
        const std::scoped_lock lock(m_mutex);
        if (const auto found = m_entries.find(key); found != m_entries.end())
            return found->second.results;
        if (m_bytes > mostBytes)
            fail("there are too many constants to compute just for a look");
        entry.results = evaluator(region, stop);
        for (const Tensor& result : entry.results)
            m_bytes += result.data.size();
        return m_entries.emplace(key, std::move(entry)).first->second.results;
    }

private:
    static constexpr std::size_t mostBytes = std::size_t{64} << 20;

    using Key = std::vector<const void*>;
    /// It holds on to what its key points at.
    struct Entry {
        std::vector<std::shared_ptr<const Node>> nodes;
        std::vector<Buffer> operands;
        Sample results;
    };

    std::mutex m_mutex;
    std::map<Key, Entry> m_entries;
    std::size_t m_bytes = 0;
};

namespace {

/// Trying a rule may copy every weight.
constexpr std::int64_t mostBytesTried = std::int64_t{256} << 20;

RewriteOptions remembering(RewriteOptions options, const Survey& survey)
{
    if (options.evaluator)
        options.evaluator = [constants = survey.constants, evaluator = options.evaluator](const Graph& region,
                                                                                          const std::stop_token& stop) {
            return constants->evaluate(region, evaluator, stop);
        };
    return options;
}

/// Each takes the place of the smaller matches and the near misses of its rule at its nodes.
void addOpened(Survey& survey, std::vector<FoundMatch> opened, const RuleList& rules)
{
    if (opened.empty())
        return;
    std::set<std::tuple<const Rule*, std::size_t, NodeId>> taken;
    for (const FoundMatch& found : opened) {
        for (const NodeId id : found.match.nodes)
            taken.emplace(found.site.rule, found.site.graph, id);
    }
    const auto isTaken = [&](const auto& found) {
        return taken.contains({found.site.rule, found.site.graph, found.site.root});
    };
    std::vector<FoundMatch>& matches = survey.findings.matches;
    std::erase_if(matches, isTaken);
    std::erase_if(survey.findings.nearMisses, isTaken);
    std::ranges::move(opened, std::back_inserter(matches));
    std::vector<std::vector<std::size_t>> positions;
    positions.reserve(survey.model.graphs.size());
    for (const auto& graph : survey.model.graphs)
        positions.push_back(positionsOf(*graph));
    std::map<const Rule*, std::size_t> numbers;
    for (const Rule* rule : rules)
        numbers.emplace(rule, numbers.size());
    std::ranges::stable_sort(matches, {}, [&](const FoundMatch& found) {
        return std::tuple(numbers.at(found.site.rule), found.site.graph,
                          positions[found.site.graph][indexOf(found.site.root)]);
    });
}

/// The rules with a match that the default set would apply.
RuleList matchingRules(const Findings& findings, const RuleChoices& choices)
{
    RuleList matching;
    for (const FoundMatch& found : findings.matches) {
        if (found.isDefault() && !choices.skips(*found.site.rule) && !contains(matching, found.site.rule))
            matching.push_back(found.site.rule);
    }
    return matching;
}

void declineTooNew(Findings& findings, const Rule& rule, const Diagnostics& warnings)
{
    for (const Diagnostic& warning : warnings) {
        const Site site{&rule, warning.graph, warning.node};
        if (warning.code == "runtime" &&
            std::erase_if(findings.matches, [&](const FoundMatch& found) { return found.site == site; }) > 0)
            findings.nearMisses.push_back({site, "its result needs a newer runtime than the one that is chosen"});
    }
}

} // namespace

Price Price::of(const Model& before, const Model& after)
{
    Price price{sizeOf(before), sizeOf(after)};
    const auto was = tflite::oldestRuntime(before);
    const auto is = tflite::oldestRuntime(after);
    if (was && is && was->release != is->release)
        std::tie(price.runtimeBefore, price.runtimeAfter) = std::tie(was->release, is->release);
    return price;
}

bool Price::raisesRuntime() const
{
    return tflite::isOlderRelease(runtimeBefore, runtimeAfter);
}

std::string Price::runtimeText() const
{
    return runtimeAfter.empty() ? ""
                                : fmt::format("needs runtime {}, not {}", tflite::shortRelease(runtimeAfter),
                                              tflite::shortRelease(runtimeBefore));
}

Survey surveyOf(const Model& model, const RuleList& rules, const RuleChoices& choices, const RewriteOptions& options,
                const Survey* earlier)
{
    Survey survey{.model = model,
                  .plain = std::make_shared<const Analysis>(analysisOf(
                      model, rules, options.settings, earlier ? earlier->plain.get() : nullptr, options.stop)),
                  .constants = earlier ? earlier->constants : std::make_shared<ComputedConstants>()};
    survey.findings = survey.plain->findings;
    const Rule& folding = constantsRule();
    const auto isFolding = [&](const auto& found) { return found.site.rule == &folding; };
    const bool mayFold = !contains(rules, &folding) || std::ranges::any_of(survey.findings.matches, isFolding) ||
                         std::ranges::any_of(survey.findings.nearMisses, isFolding);
    if (!mayFold || !options.evaluator || choices.skips(folding))
        return survey;
    const RewriteOptions quick = remembering(options, survey);
    try {
        addOpened(survey, openedMatches(*survey.plain, lookAhead(model, folding, quick), rules, quick), rules);
    } catch (const Error&) {
        // Applying the rule would say why. The plain matches hold all the same.
    }
    return survey;
}

Survey withTrials(Survey survey, const RuleList& rules, const RuleChoices& choices, RewriteOptions options)
{
    if (sizeOf(survey.model).weightBytes > mostBytesTried)
        return survey;
    options = remembering(std::move(options), survey);
    const Rule* folding = &constantsRule();
    try {
        for (const Rule* opener : matchingRules(survey.plain->findings, choices)) {
            if (opener == folding || opener->family == RuleFamily::Lowering)
                continue;
            auto opened = openedMatches(*survey.plain, lookAhead(survey.model, *opener, options), rules, options);
            std::set<std::tuple<const Rule*, std::size_t, NodeId>> known;
            for (const FoundMatch& found : survey.findings.matches) {
                for (const NodeId id : found.match.nodes)
                    known.emplace(found.site.rule, found.site.graph, id);
            }
            std::erase_if(opened, [&](const FoundMatch& found) {
                return !found.isDefault() || std::ranges::any_of(found.match.nodes, [&](NodeId id) {
                    return known.contains({found.site.rule, found.site.graph, id});
                });
            });
            addOpened(survey, std::move(opened), rules);
        }
        for (const Rule* rule : matchingRules(survey.findings, choices)) {
            const Rewrite trial =
                applyRulesAfter(survey.model, {rule}, choices.openers(openersOf(survey.findings, *rule)), options);
            declineTooNew(survey.findings, *rule, trial.warnings);
            if (!trial.passes.empty())
                survey.prices.emplace(rule, Price::of(survey.model, trial.result));
        }
    } catch (const Error&) {
        // Applying the rule would say why. What was found so far holds.
    }
    return survey;
}

const Rule* otherOpener(const FoundMatch& found)
{
    return found.opening && found.opening->rule != &constantsRule() ? found.opening->rule : nullptr;
}

std::vector<std::string> openersOf(const Findings& findings, const Rule& rule)
{
    std::vector<std::string> names;
    for (const FoundMatch& found : findings.matches) {
        if (found.site.rule == &rule && otherOpener(found) && !contains(names, found.opening->rule->name))
            names.emplace_back(found.opening->rule->name);
    }
    return names;
}

} // namespace graft
