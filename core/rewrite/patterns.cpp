#include "core/rewrite/patterns.h"

#include "core/graph/lists.h"
#include <bit>

namespace graft {

const std::vector<Kind>& elementwiseKinds()
{
    using enum Kind;
    static const std::vector<Kind> kinds{Elementwise, Add,        Sub,       Mul,       Div,      Minimum,   Maximum,
                                         Prelu,       Relu,       Relu6,     ReluN1To1, Relu0To1, HardSwish, Cast,
                                         Quantize,    Dequantize, FakeQuant, Identity,  Round,    Clip};
    return kinds;
}

bool keepsElements(Kind kind)
{
    return kind == Kind::Identity || contains(reshapeKinds, kind);
}

bool isReshapeTarget(const TensorType& type)
{
    return type.ranked && dynamicCount(type.shape) <= 1 && !contains(type.shape, 0);
}

ValueId reshapedFrom(const Graph& graph, ValueId id)
{
    const NodeId producer = graph.producer(id);
    const auto op =
        producer != noNode && contains(reshapeKinds, graph.node(producer).kind) ? graph.op(producer) : std::nullopt;
    return op && sameEncoding(graph.value(op->operands.front()), graph.value(id)) ? op->operands.front() : noValue;
}

bool haveSameShape(const Graph& graph, ValueId first, ValueId second)
{
    return graph.type(first) == graph.type(second) && isReshapeTarget(graph.type(first));
}

std::optional<double> scalarBeside(const Graph& graph, ValueId constant, ValueId other)
{
    const auto numbers = constantOf(graph, constant);
    return numbers && broadcastsInto(numbers->shape(), graph.shape(other)) ? numbers->uniform() : std::nullopt;
}

std::optional<std::pair<std::int64_t, std::int64_t>> samePadding(std::int64_t size, std::int64_t kernel,
                                                                 std::int64_t stride, std::int64_t dilation)
{
    if (size < 0 && stride > 1)
        return std::nullopt;
    const std::int64_t leftOver = stride == 1 || size % stride == 0 ? stride : size % stride;
    const std::int64_t total = std::max<std::int64_t>((kernel - 1) * dilation + 1 - leftOver, 0);
    return std::pair(total / 2, total - total / 2);
}

std::optional<std::vector<NodeId>> shapeComputation(const Graph& graph, ValueId id)
{
    constexpr std::size_t mostNodes = 64;
    std::vector<NodeId> nodes;
    for (std::vector<ValueId> pending{id}; !pending.empty();) {
        const ValueId value = pending.back();
        pending.pop_back();
        const NodeId producer = graph.producer(value);
        if (value == noValue || graph.value(value).isConstant() || contains(nodes, producer))
            continue;
        if (producer == noNode || graph.node(producer).kind == Kind::Opaque || graph.isGuarded(producer) ||
            graph.type(value).rank() > 2 || nodes.size() == mostNodes)
            return std::nullopt;
        nodes.push_back(producer);
        if (graph.node(producer).kind != Kind::ShapeOf)
            append(pending, graph.node(producer).inputs);
    }
    return nodes;
}

bool cornersAreExact(std::int64_t size, std::int64_t enlarged)
{
    const std::int64_t factor = enlarged / size;
    return std::has_single_bit(static_cast<std::uint64_t>(factor)) && enlarged * factor < 65536;
}

bool isPlainWindow(const Params& params)
{
    return !params.channelsFirst && params.begin.empty();
}

bool isUsedOutside(const Graph& graph, const std::vector<NodeId>& nodes)
{
    const auto isInside = [&](NodeId reader) { return contains(nodes, reader); };
    return std::any_of(nodes.begin(), nodes.end() - 1, [&](NodeId inner) {
        return graph.isPinned(graph.output(inner)) ||
               !std::ranges::all_of(graph.readers(graph.output(inner)), isInside);
    });
}

std::string opNames(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::string names;
    for (const NodeId id : nodes)
        names += (names.empty() ? "" : ", ") + graph.node(id).op;
    return names;
}

} // namespace graft
