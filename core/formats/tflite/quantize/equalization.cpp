#include "core/formats/tflite/quantize/equalization.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/groups.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/graph/lists.h"

#include <cmath>

namespace graft::quantize {
namespace {

/// Whether scaling a channel of its inputs scales that channel of its result alike, within the bounds of any clamp.
bool passesScalesOn(const Graph& graph, const Op& op)
{
    static const auto names =
        wordsOf("RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LEAKY_RELU PRELU MAX_POOL_2D AVERAGE_POOL_2D "
                "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR PAD RESHAPE SQUEEZE EXPAND_DIMS");
    const auto isComputed = [&](ValueId id) { return isActivation(graph, id); };
    if (op.kind == Kind::Add || op.kind == Kind::Sub || op.kind == Kind::Concat)
        return std::ranges::all_of(op.operands, isComputed);
    if (op.kind == Kind::Reduce)
        return (op.params.reduction == Reduction::Mean || op.params.reduction == Reduction::Sum) &&
               !contains(op.params.axes, std::ssize(graph.shape(op.operands.front())) - 1);
    return contains(names, op.origin->op) && isComputed(op.operands.front()) &&
           std::ranges::count_if(op.origin->inputs, isComputed) == 1;
}

class Equalizer {
public:
    Equalizer(const Graph& graph, const GraphPlan& plan, const GraphPlan& wide, const RangeSource& ranges,
              std::int64_t sampleCount)
        : m_graph(graph),
          m_plan(plan),
          m_sampleCount(static_cast<double>(sampleCount)),
          m_tensors(graph.valueLimit()),
          m_tensorSets(graph.valueLimit())
    {
        std::size_t channels = 0;
        for (const ValueId id : graph.values()) {
            const auto extent = isActivation(graph, id) ? ranges.of(id) : std::nullopt;
            if (!extent || !extent->summary || extent->summary->channels.empty() || extent->summary->bins.empty())
                continue;
            Channels& tensor = at(id) = {extent->summary, channels, {}, graph.isPinned(id), !plan.scales.contains(id)};
            for (const auto& [part, dtype] : {std::pair(&plan, DType::Int8), std::pair(&wide, DType::Int16)}) {
                if (part->scales.contains(id)) {
                    const auto [low, high] = representedBy(part->scales.at(id), dtype);
                    tensor.confine({low, high});
                }
            }
            tensor.keepsZero |= wide.scales.contains(id);
            channels += extent->summary->channels.size();
        }
        m_channelSets = DisjointSets(channels);
        m_limits.assign(channels, INFINITY);
    }

    void lookAt(NodeId id, bool hasOwnWeights)
    {
        const auto op = m_graph.fusedOp(id);
        const bool isKnown = op && op->activation != Activation::Other && depthOf(op->operands.front()) > 0 &&
                             depthOf(m_graph.output(id)) > 0;
        if (isKnown && hasOwnWeights && addLayer(id, *op))
            return keepWithinClamp(id, *op);
        if (isKnown && passesScalesOn(m_graph, *op) && joinChannels(*op, m_graph.output(id)))
            return keepWithinClamp(id, *op);
        if (m_graph.node(id).kind == Kind::ShapeOf)
            return;
        for (const ValueId tensor : scaledTensorsOf(m_graph, id))
            at(tensor).isFixed = true;
    }

    Equalized finish() &&
    {
        const std::vector<ValueId> values = m_graph.values();
        std::vector<bool> isFixed(m_tensors.size());
        std::vector<bool> hasInt8(m_tensors.size());
        for (const ValueId id : values) {
            const std::size_t set = m_tensorSets.find(indexOf(id));
            isFixed[set] = isFixed[set] || at(id).isFixed;
            hasInt8[set] = hasInt8[set] || m_plan.scales.contains(id);
        }
        std::vector<ValueId> free;
        std::ranges::copy_if(values, std::back_inserter(free), [&](ValueId id) {
            return !isFixed[m_tensorSets.find(indexOf(id))] && hasInt8[m_tensorSets.find(indexOf(id))];
        });
        for (const ValueId id : free)
            limitByRange(id);
        std::unordered_map<ValueId, Stretch> stretches;
        for (const ValueId id : free) {
            if (Stretch stretch = stretchOf(id); std::ranges::max(stretch.factors) > 1)
                stretches[id] = std::move(stretch);
        }
        Edit edit(m_graph);
        for (const auto& [id, layer] : m_layers)
            rescale(edit, id, layer, stretches);
        return {stretches.empty() ? m_graph : std::move(edit).commit(), std::move(stretches)};
    }

private:
    struct Channels {
        const Summary* summary = nullptr;
        /// Its place in the sets of channels.
        std::size_t first = 0;
        /// What it can hold, and what no clamp around it cuts off.
        Bounds room;
        bool isFixed = true;
        /// Zero stays zero.
        bool keepsZero = false;
        /// Its reader has one scale for the weights of all these channels.
        bool isMixed = false;

        void confine(const Bounds& bounds)
        {
            room = {std::max(room.low, bounds.low), std::min(room.high, bounds.high)};
        }
    };

    Channels& at(ValueId id) { return m_tensors[indexOf(id)]; }
    std::size_t depthOf(ValueId id) { return at(id).summary ? at(id).summary->channels.size() : 0; }
    float& limitOf(ValueId id, std::size_t channel) { return m_limits[m_channelSets.find(at(id).first + channel)]; }

    bool addLayer(NodeId id, const Op& layer)
    {
        const ValueId input = layer.operands[0];
        const ValueId result = m_graph.output(id);
        const Shape& shape = m_graph.shape(layer.operands[1]);
        const auto depth = static_cast<std::int64_t>(depthOf(input));
        const bool isDepthwise = layer.kind == Kind::DepthwiseConv;
        if ((isDepthwise ? shape.back() % depth != 0 : shape.back() != depth) ||
            shape.at(layer.params.weightAxis) != static_cast<std::int64_t>(depthOf(result)))
            return false;
        m_layers.emplace_back(id, layer);
        at(input).isMixed |= !isDepthwise;
        at(input).keepsZero |= layer.params.samePadding && layer.params.kernel != Ints{1, 1};
        at(result).keepsZero |= layer.activation != Activation::None;
        return true;
    }

    bool joinChannels(const Op& op, ValueId result)
    {
        const bool isSideBySide =
            op.kind == Kind::Concat && op.params.axes.front() + 1 == std::ssize(m_graph.shape(result));
        std::vector<ValueId> inputs = op.operands;
        std::erase_if(inputs, [&](ValueId id) { return !isActivation(m_graph, id); });
        auto offset =
            static_cast<std::size_t>(op.kind == Kind::Pad && !op.params.begin.empty() ? op.params.begin.back() : 0);
        for (const ValueId input : inputs) {
            const bool isPart = isSideBySide || op.kind == Kind::Pad;
            if (depthOf(input) == 0 ||
                (isPart ? offset + depthOf(input) > depthOf(result) : depthOf(input) != depthOf(result)))
                return false;
            m_tensorSets.join(indexOf(input), indexOf(result));
            for (std::size_t channel = 0; channel < depthOf(input); ++channel)
                m_channelSets.join(at(input).first + channel, at(result).first + offset + channel);
            at(input).keepsZero = at(result).keepsZero = true;
            offset += isSideBySide ? depthOf(input) : 0;
        }
        return true;
    }

    void keepWithinClamp(NodeId id, const Op& op)
    {
        const ReluForm* relu = reluOfKind(op.kind) ? reluOfKind(op.kind) : reluOfActivation(op.activation);
        if (relu)
            at(m_graph.output(id)).confine(relu->bounds);
    }

    /// What is at the centre of the channel, and what it is moved to.
    std::pair<double, double> centersOf(const Channels& tensor, const Summary::Channel& channel) const
    {
        return tensor.keepsZero
                   ? std::pair(0.0, 0.0)
                   : std::pair((double{channel.min} + channel.max) / 2, (tensor.room.low + tensor.room.high) / 2);
    }

    void limitByRange(ValueId id)
    {
        const Channels& tensor = at(id);
        const auto [low, high] = tensor.room;
        // New data goes further than the samples did, above all in a channel that they hardly woke.
        const double margin = 1 + 3 / m_sampleCount;
        const double width = std::isfinite(high - low) ? high - low : double{tensor.summary->max} - tensor.summary->min;
        const double slack = width * std::max(0.01, 1 / std::sqrt(tensor.summary->rows));
        for (std::size_t index = 0; const Summary::Channel& channel : tensor.summary->channels) {
            const auto [from, to] = centersOf(tensor, channel);
            double limit = INFINITY;
            for (const auto& [room, reach] :
                 {std::pair(high - to, channel.max - from), std::pair(to - low, from - channel.min)}) {
                // A side with no room is cut off at zero, however the channel is scaled.
                if (room > width / 100)
                    limit = std::min(limit, room / (std::max(reach, 0.0) * margin + slack));
            }
            // What the channel gains, the weights for it lose against the others.
            limit = limit > 1 ? std::pow(limit, tensor.isMixed ? 0.7 : 1) : 1;
            float& shared = limitOf(id, index++);
            shared = std::min(shared, static_cast<float>(limit));
        }
    }

    Stretch stretchOf(ValueId id)
    {
        Stretch stretch;
        for (const Summary::Channel& channel : at(id).summary->channels) {
            const float limit = limitOf(id, stretch.factors.size());
            const float factor = std::isfinite(limit) ? limit : 1;
            const auto [from, to] = centersOf(at(id), channel);
            stretch.factors.push_back(factor);
            stretch.offsets.push_back(factor > 1 ? static_cast<float>(to - from * factor) : 0);
        }
        return stretch;
    }

    void rescale(Edit& edit, NodeId id, const Op& layer, const std::unordered_map<ValueId, Stretch>& stretches)
    {
        const ValueId result = m_graph.output(id);
        if (!stretches.contains(layer.operands[0]) && !stretches.contains(result))
            return;
        const auto stretchAt = [&](ValueId tensor) {
            return stretches.contains(tensor)
                       ? stretches.at(tensor)
                       : Stretch{std::vector(depthOf(tensor), 1.0F), std::vector<float>(depthOf(tensor))};
        };
        const Stretch in = stretchAt(layer.operands[0]);
        const Stretch out = stretchAt(result);
        const Constant old = constantOf(m_graph, layer.operands[1]).value();
        const auto oldBias = constantOf(m_graph, layer.operands[2]);
        std::vector<float> weights = floatsOf(old);
        std::vector<float> bias = oldBias ? oldBias->reals() : std::vector<float>(out.factors.size());
        const auto width = static_cast<std::size_t>(old.shape().back());
        const std::size_t perResult = weights.size() / bias.size();
        const std::size_t multiplier = width / in.factors.size();
        for (std::size_t start = 0; start < weights.size(); start += width) {
            for (std::size_t column = 0; column < width; ++column) {
                const std::size_t from = multiplier == 1 ? column : column / multiplier;
                const std::size_t to = layer.kind == Kind::DepthwiseConv ? column : start / perResult;
                const float undone = weights[start + column] / in.factors[from];
                bias[to] -= undone * in.offsets[from];
                weights[start + column] = undone * out.factors[to];
            }
        }
        out.applyTo(bias);
        Node node = m_graph.node(id);
        replaceConstant(edit, node, 1, floatConstant(old.value().name, old.shape(), std::move(weights)));
        Value newBias = floatConstant(labelOf(m_graph, oldBias ? layer.operands[2] : result) + (oldBias ? "" : "/bias"),
                                      {std::ssize(bias)}, bias);
        node.inputs.resize(3, noValue);
        if (oldBias)
            replaceConstant(edit, node, 2, std::move(newBias));
        else
            node.inputs[2] = edit.addNamed(std::move(newBias));
        edit.replace(id, std::move(node));
    }

    const Graph& m_graph;
    const GraphPlan& m_plan;
    double m_sampleCount;
    /// By id.
    std::vector<Channels> m_tensors;
    DisjointSets m_tensorSets;
    /// Those that must be stretched alike, and for each set, how far it can be.
    DisjointSets m_channelSets{0};
    std::vector<float> m_limits;
    std::vector<std::pair<NodeId, Op>> m_layers;
};

} // namespace

void Stretch::applyTo(std::span<float> numbers) const
{
    for (; numbers.size() >= factors.size(); numbers = numbers.subspan(factors.size())) {
        for (std::size_t channel = 0; channel < factors.size(); ++channel)
            numbers[channel] = numbers[channel] * factors[channel] + offsets[channel];
    }
}

Equalized equalized(const Graph& graph, const GraphPlan& plan, const GraphPlan& wide, const RangeSource& ranges,
                    std::int64_t sampleCount, const std::function<bool(NodeId)>& hasOwnWeights)
{
    Equalizer equalizer(graph, plan, wide, ranges, sampleCount);
    for (const NodeId id : graph.order())
        equalizer.lookAt(id, hasOwnWeights(id));
    return std::move(equalizer).finish();
}

} // namespace graft::quantize
