#include "core/formats/tflite/quantize/fragile.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/graph/lists.h"

#include <cmath>
#include <ranges>

namespace graft::quantize {
namespace {

bool isIndexType(DType dtype)
{
    return dtype == DType::Int32 || dtype == DType::Int64;
}

/// By how many pixels the last row of an int8 or int16 RESIZE_BILINEAR is off. Its kernel has the ratio in 10 bits.
double driftOf(const Graph& graph, const Node& node)
{
    const Shape& from = graph.shape(node.inputs.front());
    const Shape& to = graph.shape(node.outputs.front());
    double drift = 0;
    for (std::size_t axis = 1; axis <= 2 && from.size() == 4 && to.size() == 4; ++axis) {
        if (from[axis] <= 0 || to[axis] <= 1)
            continue;
        const auto shortening = static_cast<double>(node.attributes.integer("align_corners"));
        const double ratio =
            (static_cast<double>(from[axis]) - shortening) / (static_cast<double>(to[axis]) - shortening);
        drift = std::max(drift, std::abs(std::round(ratio * 1024) / 1024 - ratio) * static_cast<double>(to[axis]));
    }
    return drift;
}

/// The most that the 32-bit sum of an op without weights can come to, if each number has so many steps.
double largestSum(const Graph& graph, NodeId id, double steps)
{
    const Node& node = graph.node(id);
    const auto countOf = [&](ValueId tensor) { return static_cast<double>(staticCount(graph.shape(tensor))); };
    if (node.op == "SUM" || node.op == "MEAN")
        return steps * countOf(node.inputs.front()) / std::max(countOf(node.outputs.front()), 1.0);
    if (node.kind == Kind::AveragePool)
        return steps * static_cast<double>(node.attributes.integer("filter_height")) *
               static_cast<double>(node.attributes.integer("filter_width"));
    const Shape& left = graph.shape(node.inputs.front());
    // The int16 kernel sums in 64 bits.
    if (node.op != "BATCH_MATMUL" || left.size() < 2 || steps > UINT8_MAX)
        return 0;
    return steps * steps * static_cast<double>(left[left.size() - 1 - node.attributes.integer("adj_x")]);
}

class FragileFinder {
public:
    FragileFinder(const Graph& graph, const RangeSource& ranges, const Options& options)
        : m_graph(graph),
          m_ranges(ranges),
          m_steps(options.mode == Mode::Int16 ? INT16_MAX : UINT8_MAX),
          m_isSeenInParts(graph.valueLimit())
    {
        for (const ValueId id : graph.outputs())
            m_isSeenInParts[indexOf(id)] = true;
        for (const NodeId id : graph.order() | std::views::reverse) {
            const Node& node = graph.node(id);
            if (takesApart(node) || (onlyMoves(id) && leadsToParts(id)))
                node.forEachAwaited([&](ValueId input) { m_isSeenInParts[indexOf(input)] = true; });
        }
    }

    Fragile find() &&
    {
        for (const NodeId id : m_graph.order()) {
            const Node& node = m_graph.node(id);
            if (!node.inputs.empty() && !node.outputs.empty() && m_graph.has(node.inputs.front()) &&
                m_graph.has(node.outputs.front()))
                lookAt(id, node);
        }
        for (const auto* ioTensors : {&m_graph.inputs(), &m_graph.outputs()}) {
            for (const ValueId ioTensor : *ioTensors) {
                if (m_ranges.hasInfinity(ioTensor))
                    m_found.ioTensors[ioTensor] = {"it holds infinity"};
            }
        }
        return std::move(m_found);
    }

private:
    static bool takesApart(const Node& node)
    {
        return contains(std::array{Kind::Slice, Kind::StridedSlice, Kind::Split}, node.kind) || node.op == "UNPACK";
    }

    bool onlyMoves(NodeId id) const
    {
        const Constraint* constraint = constraintOf(m_graph, id);
        return constraint && sharesScales(constraint->scales);
    }

    bool leadsToParts(NodeId id) const
    {
        return std::ranges::any_of(m_graph.node(id).outputs, [&](ValueId output) {
            return output != noValue && m_isSeenInParts[indexOf(output)];
        });
    }

    std::optional<Range> rangeAt(ValueId id) const
    {
        const auto extent = isActivation(m_graph, id) ? m_ranges.of(id) : std::nullopt;
        return extent ? std::optional(extent->range) : std::nullopt;
    }

    bool reachesZero(ValueId id) const
    {
        constexpr float fewestSteps = 4;
        const auto range = rangeAt(id);
        return range && range->min < fewestSteps * range->max / m_steps;
    }

    void lookAt(NodeId id, const Node& node)
    {
        constexpr double mostDrift = 1.0 / 32;
        const ValueId input = node.inputs.front();
        const ValueId result = node.outputs.front();
        const std::string name = labelOf(m_graph, id);
        const auto isWide = [&](ValueId tensor) { return rangeAt(tensor).value_or(Range{}).max > m_steps; };
        if ((node.op == "LOG" || node.op == "RSQRT") && reachesZero(input)) {
            blame(id, "its input comes too near zero for integers");
            keepUpstream(id, {fmt::format("it keeps the small numbers that '{}' needs", name), m_steps == UINT8_MAX},
                         &FragileFinder::makesSmallNumbers);
        } else if ((node.kind == Kind::Cast && isActivation(m_graph, input) &&
                    isIndexType(m_graph.type(result).dtype)) ||
                   ((node.op == "EQUAL" || node.op == "NOT_EQUAL") && std::ranges::any_of(node.inputs, isWide))) {
            const std::size_t keptBefore = m_found.ops.size();
            keepUpstream(id, {fmt::format("it holds whole numbers that '{}' needs exactly", name)},
                         &FragileFinder::makesWholeNumbers);
            if (node.kind != Kind::Cast || m_found.ops.size() > keptBefore)
                blame(id, "it needs whole numbers exactly");
        } else if (node.kind == Kind::Cast && isIndexType(m_graph.type(input).dtype) && isActivation(m_graph, result)) {
            if (keepDownstream(result, {fmt::format("it holds the whole numbers of '{}'", name)}))
                blame(id, "its whole numbers would be rounded on their way out");
        } else if (node.kind == Kind::Concat || node.kind == Kind::Pack) {
            lookAtJoin(id, node);
        } else if (node.op == "RESIZE_BILINEAR" && isActivation(m_graph, input) && driftOf(m_graph, node) > mostDrift) {
            blame(id, fmt::format("its integer kernel drifts by {:.2g} pixels", driftOf(m_graph, node)));
        } else if (isActivation(m_graph, input) && largestSum(m_graph, id, m_steps) > INT32_MAX) {
            blame(id, "its sum could overflow 32 bits");
        }
    }

    /// Boxes in pixels beside scores below 1, as in YOLO, leave the scores a step or two. That matters only where the
    /// parts are read on their own again.
    void lookAtJoin(NodeId id, const Node& node)
    {
        constexpr float fewestSteps = 16;
        std::vector<std::pair<float, ValueId>> widths;
        Range whole;
        for (const ValueId input : node.inputs) {
            const Range range = rangeAt(input).value_or(Range{});
            whole = united(whole, range);
            if (range.max > range.min)
                widths.emplace_back(range.max - range.min, input);
        }
        if (widths.size() < 2 || !leadsToParts(id))
            return;
        const auto [narrowest, widest] = std::ranges::minmax(widths);
        if (narrowest.first * m_steps >= fewestSteps * (whole.max - whole.min) || widest.first <= 8 * narrowest.first)
            return;
        const std::string reason = fmt::format("one scale would crush '{}', which spans {:.3g} beside {:.3g}",
                                               labelOf(m_graph, narrowest.second), narrowest.first, widest.first);
        blame(id, reason);
        keepDownstream(node.outputs.front(), {reason, m_steps == UINT8_MAX});
    }

    void blame(NodeId id, std::string reason)
    {
        m_found.ops[id] = std::move(reason);
        m_found.causes.push_back(id);
    }

    /// Sums and products of numbers that are never negative keep their relative precision in float, up to the op that
    /// made them so.
    bool makesSmallNumbers(NodeId producer, ValueId tensor) const
    {
        const auto isMagnitude = [&](ValueId id) { return rangeAt(id).value_or(Range{-1, 0}).min >= 0; };
        if (!reachesZero(tensor) || !isMagnitude(tensor))
            return false;
        const Node* node = m_graph.sharedNode(producer).get();
        return !node || !contains(layerKinds, node->kind) ||
               (m_graph.op(producer) && isMagnitude(m_graph.op(producer)->operands.front()));
    }

    bool makesWholeNumbers(NodeId producer, ValueId /*tensor*/) const
    {
        return producer == noNode || onlyMoves(producer) ||
               contains(std::array{Kind::Add, Kind::Sub, Kind::Mul, Kind::Div, Kind::Round},
                        m_graph.node(producer).kind);
    }

    void keepUpstream(NodeId start, const Fragile::End& why, bool (FragileFinder::*follows)(NodeId, ValueId) const)
    {
        for (std::vector<ValueId> pending = m_graph.node(start).inputs; !pending.empty();) {
            const ValueId tensor = pending.back();
            pending.pop_back();
            const NodeId producer = m_graph.producer(tensor);
            if (!isActivation(m_graph, tensor) || !(this->*follows)(producer, tensor))
                continue;
            if (producer == noNode)
                m_found.ioTensors.emplace(tensor, why);
            else if (m_found.ops.emplace(producer, why.reason).second)
                append(pending, m_graph.node(producer).inputs);
        }
    }

    /// Whether there was any op to keep.
    bool keepDownstream(ValueId start, const Fragile::End& why)
    {
        bool keptAny = false;
        for (std::vector pending{start}; !pending.empty();) {
            const ValueId tensor = pending.back();
            pending.pop_back();
            if (m_graph.isPinned(tensor))
                m_found.ioTensors.emplace(tensor, why);
            for (const NodeId reader : m_graph.readers(tensor)) {
                const bool passesOn = takesApart(m_graph.node(reader)) || (onlyMoves(reader) && leadsToParts(reader));
                if (passesOn && m_found.ops.emplace(reader, why.reason).second) {
                    keptAny = true;
                    append(pending, m_graph.node(reader).outputs);
                }
            }
        }
        return keptAny;
    }

    const Graph& m_graph;
    const RangeSource& m_ranges;
    float m_steps;
    /// By id, the tensors whose elements reach an output or a slice unchanged.
    std::vector<bool> m_isSeenInParts;
    Fragile m_found;
};

} // namespace

Fragile fragileIn(const Graph& graph, const RangeSource& ranges, const Options& options)
{
    return FragileFinder(graph, ranges, options).find();
}

} // namespace graft::quantize
