#include "core/formats/tflite/targets/target.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/format.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/print.h"

#include <map>
#include <unordered_map>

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

} // namespace

const Value& OpUse::valueOrBlank(ValueId id) const
{
    static const Value blank{.type = {DType::Unknown}};
    return graph.has(id) ? graph.value(id) : blank;
}

bool OpUse::isComputed(std::size_t slot) const
{
    return graph.has(id(slot)) && storedWeights(graph, id(slot)) == noValue;
}

std::optional<Diagnostic> refusalOfScales(const OpUse& use)
{
    const auto isAstray = [&](ValueId id) {
        const Value& value = use.valueOrBlank(id);
        return value.quantization.isPerAxis() && static_cast<std::size_t>(value.quantization.axis) >= value.type.rank();
    };
    if (std::ranges::none_of(use.node.inputs, isAstray))
        return std::nullopt;
    return Diagnostic{"weights", "has scales along an axis that is not there, which the loader refuses"};
}

std::optional<Diagnostic> Target::refusalOfType(std::string_view op, DType dtype) const
{
    const auto kernel = kernels.find(op);
    if (kernel == kernels.end())
        return Diagnostic{"op", fmt::format("{} has no {}", name, op)};
    const std::string_view allowed = kernel->second.types.empty() ? types : kernel->second.types;
    if (dtype == DType::Unknown || allowed.empty() || contains(wordsOf(allowed), nameOf(dtype)))
        return std::nullopt;
    return Diagnostic{"type", fmt::format("{} has no {} for {}", name, op, nameOf(dtype))};
}

std::optional<Diagnostic> Target::refusalOf(const Graph& graph, NodeId id, bool willBeQuantized) const
{
    if (&graph.dialect() != &tflite::dialect())
        return std::nullopt;
    const Node& node = graph.node(id);
    if (auto refusal =
            refusalOfType(node.op, graph.has(dataOf(node)) ? graph.type(dataOf(node)).dtype : DType::Unknown))
        return refusal;
    const auto about = [&](std::string_view code, std::string_view reason) {
        return Diagnostic{code, fmt::format("on {}, {} {}", name, node.op, reason)};
    };
    if (const auto refusal = refusalOfAny({graph, node}))
        return about(refusal->code, refusal->message);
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
    if (const std::string_view reason = kernel.whyRefused ? kernel.whyRefused({graph, node, willBeQuantized}) : "";
        !reason.empty())
        return about("setting", reason);
    return std::nullopt;
}

Diagnostics Target::refusedOps(const Model& model) const
{
    Diagnostics refused;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        const Graph& graph = model.graph(index);
        std::unordered_map<NodeId, Diagnostic> inContext;
        for (const Diagnostic& each : refusalsInContext&&& graph.dialect() == &tflite::dialect()
                                          ? refusalsInContext(model, index)
                                          : Diagnostics())
            inContext[each.node] = {each.code,
                                    fmt::format("on {}, {} {}", name, graph.node(each.node).op, each.message)};
        for (const NodeId id : graph.order()) {
            const auto own = refusalOf(graph, id);
            if (const Diagnostic* refusal = own ? &*own : (inContext.contains(id) ? &inContext.at(id) : nullptr))
                refused.push_back({refusal->code, refusal->message, index, id});
        }
    }
    return refused;
}

std::string Target::verdictText(std::int64_t refusedCount) const
{
    return fmt::format("{} {}. This is a static check against {}; nothing was run.", name,
                       refusedCount == 0 ? "accepts every op" : "refuses " + countText(refusedCount, "op"), source);
}

void Target::restrict(RuleSettings& settings, bool willBeQuantized) const
{
    settings.target = name;
    settings.refusal = [this, willBeQuantized](const Graph& graph, NodeId id) {
        return refusalOf(graph, id, willBeQuantized);
    };
    settings.refusalOfNew = [this](Kind kind, DType dtype) {
        return refusalOfType(tflite::dialect().opName(kind), dtype).value_or(Diagnostic{}).message;
    };
}

void keepToRelease(RuleSettings& settings, const std::string& release)
{
    if (release.empty())
        return;
    settings.whyTooNew = [release](const Graph& graph, NodeId id) { return tflite::whyTooNew(graph, id, release); };
    settings.refusalOfNew = [release, byTarget = settings.refusalOfNew](Kind kind, DType dtype) {
        const std::string refusal = byTarget ? byTarget(kind, dtype) : "";
        return refusal.empty() ? tflite::whyTooNew(tflite::dialect().opName(kind), release) : refusal;
    };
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
