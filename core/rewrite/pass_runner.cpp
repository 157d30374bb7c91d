#include "core/rewrite/pass_runner.h"

#include "core/graph/lists.h"

namespace graft {

PassRunner::PassRunner(const Model& model, std::size_t graph, const Rule& rule, const RewriteOptions& options)
    : m_model(model),
      m_settings(options.settings),
      m_edit(model.graph(graph), options.evaluator,
             options.measure ? [&model, graph, &options] { return options.measure(model, graph, options.stop); }
                             : std::function<Ranges()>(),
             options.stop),
      m_pass{.name = rule.name, .rule = &rule, .graph = graph, .before = model.graphs[graph]}
{
}

const std::vector<NodeId>& PassRunner::apply(NodeId root, const Match& match, bool feedsRounding)
{
    if (m_pass.rule->isCheckedWhole ||
        (graph().node(root).kind == Kind::Opaque && !graph().dialect().calledGraphs(graph().node(root)).empty()))
        m_pass.callees = m_model.graphs;
    Application application{root, labelOf(graph(), root), match.summary};
    const std::size_t firstNew = graph().nodeLimit();
    m_edit.placeAt(root);
    match.apply(m_edit);
    ++m_pass.applied;
    m_pass.fidelity = std::max(m_pass.fidelity, match.fidelity.value_or(m_pass.rule->fidelity));
    m_pass.feedsRounding = m_pass.feedsRounding || feedsRounding;
    append(m_pass.matched, match.nodes);
    application.touched = m_edit.sweep();
    application.changed = m_edit.takeUnlinked();
    for (std::size_t id = firstNew; id < graph().nodeLimit(); ++id)
        application.changed.push_back(idAt<NodeId>(id));
    return m_pass.applications.emplace_back(std::move(application)).touched;
}

PassRunner::Result PassRunner::finish() &&
{
    if (m_pass.applied == 0)
        return {};
    try {
        Graph after = std::move(m_edit).commit();
        // Any other rule is optional, and gives way rather than add a copy.
        m_pass.after = std::make_shared<const Graph>(
            m_pass.rule->family == RuleFamily::Lowering ? withoutOverwrites(std::move(after)) : std::move(after));
    } catch (const Error& error) {
        failFully("The rule {} was not applied, because {}.", m_pass.rule->name, error.what());
    }
    for (const auto check : {&PassRunner::blameOverwrites, &PassRunner::blameRefusals, &PassRunner::blameTooNew}) {
        if (Result refused = (this->*check)(*m_pass.after); !refused.culprits.empty())
            return refused;
    }
    sortUnique(m_pass.matched);
    return {std::move(m_pass)};
}

PassRunner::Result PassRunner::blameOverwrites(const Graph& after) const
{
    std::vector<Overwrite> overwrites = after.dialect().overwrites(after);
    if (overwrites.empty())
        return {};
    const auto inherited = after.dialect().overwrites(*m_pass.before);
    std::erase_if(overwrites, [&](const Overwrite& found) {
        return std::ranges::count(inherited, found.writer, &Overwrite::writer) > 0;
    });

    std::unordered_set<NodeId> involved;
    for (const Overwrite& overwrite : overwrites) {
        for (const ValueId tensor : overwrite.chain) {
            involved.insert(after.producer(tensor));
            involved.insert(after.readers(tensor).begin(), after.readers(tensor).end());
        }
    }
    return overwrites.empty()
               ? Result{}
               : blame(involved, {"overwrite", "LiteRT would then overwrite a tensor before its last use"});
}

PassRunner::Result PassRunner::blameRefusals(const Graph& after) const
{
    const Graph& before = *m_pass.before;
    const auto wasRefused = [&](NodeId id) { return before.has(id) && m_settings.refusal(before, id); };
    std::unordered_set<NodeId> involved;
    std::string reason;
    for (const auto& [root, place, summary, changed, touched] : m_pass.applications) {
        // A match may trade one refused op for another, which a lowering then takes further.
        if (!m_settings.refusal || m_pass.rule->family == RuleFamily::Lowering || wasRefused(root) ||
            std::ranges::any_of(touched, wasRefused))
            continue;
        for (const NodeId id : touched) {
            if (auto refusal = after.has(id) ? m_settings.refusal(after, id) : std::nullopt) {
                involved.insert(id);
                reason = std::move(refusal->message);
            }
        }
    }
    return involved.empty() ? Result{} : blame(involved, {"target", reason});
}

PassRunner::Result PassRunner::blameTooNew(const Graph& after) const
{
    std::vector<NodeId> culprits;
    std::string reason;
    for (const Application& application : m_pass.applications) {
        for (const NodeId id : m_settings.whyTooNew ? application.changed : std::vector<NodeId>()) {
            std::string why = after.has(id) ? m_settings.whyTooNew(after, id) : "";
            if (why.empty() || (m_pass.before->has(id) && m_settings.whyTooNew(*m_pass.before, id) == why))
                continue;
            culprits.push_back(application.root);
            reason = std::move(why);
        }
    }
    std::erase_if(culprits, [&](NodeId root) { return !m_pass.before->has(root); });
    if (reason.empty())
        return {};
    return culprits.empty() ? blame({}, {"runtime", reason}) : Result{{}, culprits, {"runtime", reason}};
}

PassRunner::Result PassRunner::blame(const std::unordered_set<NodeId>& involved, Diagnostic reason) const
{
    std::vector<NodeId> roots;
    std::vector<NodeId> culprits;
    for (const auto& [root, place, summary, changed, touched] : m_pass.applications) {
        roots.push_back(root);
        if (m_pass.before->has(root) && std::ranges::any_of(touched, [&](NodeId id) { return involved.contains(id); }))
            culprits.push_back(root);
    }
    return {.culprits = culprits.empty() ? roots : culprits, .reason = std::move(reason)};
}

} // namespace graft
