#include "core/formats/tflite/quantize/groups.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/graph/lists.h"

namespace graft::quantize {
namespace {

std::vector<std::size_t> offsetsOf(const Model& model)
{
    std::vector<std::size_t> offsets{0};
    for (const auto& graph : model.graphs)
        offsets.push_back(offsets.back() + graph->valueLimit());
    return offsets;
}

Scales scalesOf(const Graph& graph, NodeId id)
{
    return constraintOf(graph, id)->scales;
}

/// Whether clamping its input is the same as clamping its result.
bool passesClampOn(const Node& node)
{
    return !contains(wordsOf("AVERAGE_POOL_2D RESIZE_BILINEAR TOPK_V2 UNIQUE SCATTER_ND WHERE"), node.op);
}

Range clampedTo(const Range& range, const Bounds& bounds)
{
    return {static_cast<float>(std::clamp<double>(range.min, bounds.low, bounds.high)),
            static_cast<float>(std::clamp<double>(range.max, bounds.low, bounds.high))};
}

} // namespace

std::optional<std::string> variableOf(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const auto handle = std::ranges::find_if(
        node.inputs, [&](ValueId input) { return graph.has(input) && graph.type(input).dtype == DType::Resource; });
    if (handle == node.inputs.end() || node.op.starts_with("HASHTABLE"))
        return std::nullopt;
    const Node* maker = graph.sharedNode(graph.producer(*handle)).get();
    if (!maker || maker->op != "VAR_HANDLE" || handle != node.inputs.begin())
        return "";
    return maker->attributes.text("container") + "/" + maker->attributes.text("shared_name");
}

std::vector<ValueId> scaledTensorsOf(const Graph& graph, NodeId id)
{
    std::vector<ValueId> tensors = graph.node(id).inputs;
    append(tensors, graph.node(id).outputs);
    std::erase_if(tensors, [&](ValueId tensor) {
        return !isActivation(graph, tensor) && !(graph.has(tensor) && graph.type(tensor).dtype == DType::Resource);
    });
    return tensors;
}

void Groups::Group::cover(const Range& more)
{
    range = united(range.value_or(more), more);
}

void Groups::Group::serve(const Bounds& more)
{
    useful = useful ? Bounds{std::min(useful->low, more.low), std::max(useful->high, more.high)} : more;
}

Groups::Groups(const Model& model, const Plan& plan, const std::vector<RangeSource>& ranges, const Options& options)
    : m_options(options), m_offsets(offsetsOf(model)), m_sets(m_offsets.back())
{
    const auto forEachQuantized = [&](const auto& visit) {
        for (std::size_t index = 0; index < model.graphs.size(); ++index) {
            for (const NodeId id : model.graph(index).order()) {
                if (plan.graphs[index].quantized.contains(id))
                    visit(model.graph(index), index, id);
            }
        }
    };
    std::map<std::string, std::size_t> variables;
    forEachQuantized([&](const Graph& graph, std::size_t index, NodeId id) { join(graph, index, id, variables); });
    std::unordered_set<std::size_t> seen;
    forEachQuantized([&](const Graph& graph, std::size_t index, NodeId id) {
        addNeeds(graph, index, id);
        for (const ValueId tensor : scaledTensorsOf(graph, id)) {
            if (seen.insert(indexIn(index, tensor)).second)
                addTensor(graph, index, tensor, plan.graphs[index], ranges[index]);
        }
    });
    for (auto& [name, group] : m_groups)
        group.scale = scaleFor(group);
}

void Groups::join(const Graph& graph, std::size_t index, NodeId id, std::map<std::string, std::size_t>& variables)
{
    const std::vector<ValueId> tensors = scaledTensorsOf(graph, id);
    const auto variable = variableOf(graph, id);
    if (tensors.empty() || (!variable && !sharesScales(scalesOf(graph, id))))
        return;
    const std::size_t first = indexIn(index, tensors.front());
    for (const ValueId tensor : tensors)
        m_sets.join(first, indexIn(index, tensor));
    if (variable)
        m_sets.join(first, variables.try_emplace(*variable, first).first->second);
}

void Groups::addNeeds(const Graph& graph, std::size_t index, NodeId id)
{
    const Node& node = graph.node(id);
    const Scales scales = scalesOf(graph, id);
    const std::vector<ValueId> tensors = scaledTensorsOf(graph, id);
    if (scales == Scales::Layer && isActivation(graph, node.inputs[1]))
        groupOf(index, node.inputs[1]).needsZeroAtZero = true;
    if (tensors.empty() || (scales != Scales::Variable && !sharesScales(scales)))
        return;
    Group& group = groupOf(index, tensors.front());
    group.needsZeroAtZero |= scales == Scales::SharedAtZero;
    for (const ValueId input : node.inputs) {
        const auto constant = isFloat32(graph, input) ? constantOf(graph, input) : std::nullopt;
        if (!constant)
            continue;
        // A bound that lies beyond the range does its job just as well from the end of the range.
        const auto [min, max] = rangeOf(*constant);
        group.cover(united({}, {node.kind == Kind::Maximum ? 0 : min, node.kind == Kind::Minimum ? 0 : max}));
        const bool isBound = node.kind == Kind::Minimum || node.kind == Kind::Maximum;
        group.hasFreeSource |= !isBound;
        group.hasGivenRange |= !isBound;
    }
}

void Groups::addTensor(const Graph& graph, std::size_t index, ValueId id, const GraphPlan& plan,
                       const RangeSource& ranges)
{
    Group& group = groupOf(index, id);
    group.reachesInterface |= graph.isPinned(id);
    if (graph.isPinned(id))
        group.serve({});
    for (const NodeId reader : graph.readers(id)) {
        const Constraint* constraint = constraintOf(graph, reader);
        const bool staysInside =
            plan.quantized.contains(reader) && sharesScales(constraint->scales) && passesClampOn(graph.node(reader));
        if (!staysInside && !(constraint && constraint->scales == Scales::Any))
            group.serve(usefulBounds(graph, reader, m_options.activationType()));
    }
    const NodeId producer = graph.producer(id);
    if (!isActivation(graph, id) || (plan.quantized.contains(producer) && sharesScales(scalesOf(graph, producer))))
        return;
    const auto prescribed = plan.prescribed.find(id);
    if (prescribed != plan.prescribed.end())
        group.prescribed.push_back(prescribed->second);
    group.hasFreeSource |= prescribed == plan.prescribed.end();
    const auto extent = ranges.of(id);
    Range range = extent ? extent->range : representedBy(plan.prescribed.at(id), m_options.activationType());
    // What a MINIMUM or a MAXIMUM cuts off needs no steps.
    const NodeId reader = graph.soleReader(id);
    if (const auto clamp =
            reader != noNode && extent && extent->summary && !m_options.isPlain ? clampOf(graph, reader) : std::nullopt;
        clamp && clamp->obstacle.empty())
        range = clampedTo(range, clamp->bounds);
    group.cover(range);
    if (extent && extent->summary)
        group.summaries.push_back(extent->summary);
    if (!extent || !extent->summary || extent->summary->bins.empty())
        group.hasGivenRange = true;
}

Quantization Groups::scaleFor(const Group& group) const
{
    const DType dtype = m_options.activationType();
    Range range = group.range.value_or(Range{});
    if (!group.hasFreeSource && !group.prescribed.empty()) {
        const Quantization& first = group.prescribed.front();
        const Range held = representedBy(first, dtype);
        const float slack = 2 * first.scales.front();
        if (std::ranges::all_of(group.prescribed, [&](const Quantization& other) { return other.mapsLike(first); }) &&
            range.min >= held.min - slack && range.max <= held.max + slack &&
            (!group.needsZeroAtZero || first.zeroPoint() == 0))
            return first;
    }
    if (!group.hasGivenRange && !m_options.isPlain) {
        range = clampedTo(range, group.useful.value_or(Bounds{}));
        // The rare large numbers of an input or an output may be just what the caller is after.
        if (dtype == DType::Int8 && !group.reachesInterface)
            range = rangeOfLeastError(range, group.summaries);
    }
    return group.needsZeroAtZero && dtype == DType::Int8 ? symmetricOver(range, INT8_MAX)
                                                         : activationOver(range, dtype);
}

} // namespace graft::quantize
