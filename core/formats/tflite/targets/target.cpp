#include "core/formats/tflite/targets/target.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/format.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/print.h"
#include "core/rewrite/catalog.h"

#include <map>

namespace graft::targets {
namespace {

/// The tensor whose type selects the kernel.
ValueId dataOf(const Node& node)
{
    static const std::map<std::string_view, std::size_t> slots{{"TRANSPOSE_CONV", 2},  {"SPLIT", 1}, {"SELECT", 1},
                                                               {"SELECT_V2", 1},       {"FILL", 1},  {"ONE_HOT", 2},
                                                               {"EMBEDDING_LOOKUP", 1}};
    const std::size_t slot = slots.contains(node.op) ? slots.at(node.op) : 0;
    return slot < node.inputs.size() ? node.inputs[slot] : noValue;
}

std::optional<Diagnostic> refusalOfType(const Target& target, std::string_view op, DType dtype)
{
    const auto kernel = target.kernels.find(op);
    if (kernel == target.kernels.end())
        return Diagnostic{"op", fmt::format("{} has no {}", target.name, op)};
    const std::string_view types = kernel->second.types.empty() ? target.types : kernel->second.types;
    if (dtype == DType::Unknown || types.empty() || types == "any" || contains(wordsOf(types), nameOf(dtype)))
        return std::nullopt;
    return Diagnostic{"type", fmt::format("{} has no {} for {}", target.name, op, nameOf(dtype))};
}

/// Tries each match that takes the op in, once for each kind of refusal.
class CureFinder {
public:
    CureFinder(const Target& target, const Model& model, const std::stop_token& stop)
        : m_target(target), m_model(model), m_options{.stop = stop}
    {
        target.restrict(m_options.settings);
        RuleList rules = allRules();
        std::erase_if(rules, [](const Rule* rule) { return rule->fidelity >= Fidelity::Lossy; });
        m_findings = findMatches(model, rules, m_options.settings, stop);
        for (const FoundMatch& found : m_findings.matches) {
            for (const NodeId id : found.match.nodes)
                m_matches[{found.site.graph, id}].push_back(&found);
        }
    }

    std::string_view cureFor(const Diagnostic& refused)
    {
        for (const FoundMatch* found : m_matches[{refused.graph, refused.node}]) {
            const auto [known, isNew] = m_helps.try_emplace(
                {found->site.rule, refused.message + m_model.graph(refused.graph).node(refused.node).op});
            if (isNew)
                known->second = helps(*found, refused);
            if (known->second)
                return found->site.rule->name;
        }
        return {};
    }

private:
    bool helps(const FoundMatch& found, const Diagnostic& refused) const
    {
        const Rewrite rewrite = applyMatch(m_model, found, m_options);
        // Without a runtime the rules that compute constants cannot be tried, and all that they leave is a constant.
        if (rewrite.passes.empty())
            return rewrite.warnings.front().code == needsRuntime;
        const Graph& after = rewrite.result.graph(refused.graph);
        const auto isRefused = [&](NodeId id) {
            return (id == refused.node || !m_model.graph(refused.graph).has(id)) && m_target.refusalOf(after, id);
        };
        return std::ranges::none_of(after.order(), isRefused);
    }

    const Target& m_target;
    const Model& m_model;
    RewriteOptions m_options;
    Findings m_findings;
    std::map<std::pair<std::size_t, NodeId>, std::vector<const FoundMatch*>> m_matches;
    std::map<std::pair<const Rule*, std::string>, bool> m_helps;
};

} // namespace

std::optional<Diagnostic> Target::refusalOf(const Graph& graph, NodeId id) const
{
    if (&graph.dialect() != &tflite::dialect())
        return std::nullopt;
    const Node& node = graph.node(id);
    if (auto refusal =
            refusalOfType(*this, node.op, graph.has(dataOf(node)) ? graph.type(dataOf(node)).dtype : DType::Unknown))
        return refusal;
    if (!hasHybridKernels && isHybrid(graph, id))
        return Diagnostic{"type", fmt::format("{} has no float {} with integer weights", name, node.op)};
    const KernelSupport& kernel = kernels.at(node.op);
    const std::size_t rankLimit = kernel.largestRank == 0 ? largestRank : kernel.largestRank;
    for (const auto* tensors : {&node.inputs, &node.outputs}) {
        for (const ValueId tensor : *tensors) {
            if (graph.has(tensor) && graph.type(tensor).rank() > rankLimit)
                return Diagnostic{"rank", fmt::format("{} takes {} up to rank {}, and this has rank {}", name, node.op,
                                                      rankLimit, graph.type(tensor).rank())};
        }
    }
    if (const std::int32_t version = tflite::extraOf(node).code.version;
        kernel.newestVersion != 0 && version > kernel.newestVersion)
        return Diagnostic{"version", fmt::format("{} takes {} up to version {}, and this is version {}", name, node.op,
                                                 kernel.newestVersion, version)};
    if (const std::string reason = kernel.whyRefused ? kernel.whyRefused(graph, node) : ""; !reason.empty())
        return Diagnostic{"setting", fmt::format("on {}, {} {}", name, node.op, reason)};
    return std::nullopt;
}

Diagnostics Target::refusedOps(const Model& model, const std::stop_token& stop) const
{
    Diagnostics refused;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        for (const NodeId id : model.graph(index).order()) {
            if (auto refusal = refusalOf(model.graph(index), id))
                refused.push_back({refusal->code, std::move(refusal->message), index, id});
        }
    }
    if (refused.empty())
        return {};
    CureFinder finder(*this, model, stop);
    for (Diagnostic& op : refused)
        op.cure = finder.cureFor(op);
    return refused;
}

std::string Target::verdictText(std::int64_t refusedCount) const
{
    return fmt::format("{} {}. This is a static check against {}; nothing was run.", name,
                       refusedCount == 0 ? "accepts every op" : "refuses " + countText(refusedCount, "op"), source);
}

void Target::restrict(RuleSettings& settings) const
{
    settings.refusal = [this](const Graph& graph, NodeId id) {
        return refusalOf(graph, id).value_or(Diagnostic{}).message;
    };
    settings.refusalOfNew = [this](Kind kind, DType dtype) {
        return refusalOfType(*this, tflite::dialect().opName(kind), dtype).value_or(Diagnostic{}).message;
    };
}

RuleList Target::defaultRules() const
{
    RuleList rules = graft::defaultRules();
    if (!kernels.contains("RELU_N1_TO_1"))
        rules.push_back(&ruleNamed("relu-to-clamp"));
    if (refusalOfType(*this, "DEQUANTIZE", DType::Float16))
        rules.push_back(&ruleNamed("widen-weights"));
    return rules;
}

const std::vector<const Target*>& all()
{
    static const std::vector<const Target*> list{&cpu(), &gpu(), &micro()};
    return list;
}

const Target& named(std::string_view name)
{
    const auto* found = findNamed(all(), name, &Target::name);
    if (!found)
        failFully("There is no target named '{}'. The targets are cpu, gpu and micro.", name);
    return **found;
}

} // namespace graft::targets
