#include "core/run/litert/xnnpack_events.h"

#include "core/graph/lists.h"

#include <map>

namespace graft::litert {
namespace {

/// How unlikely a pairing, or the lack of one, is.
enum Penalty : int { Usual = 1, Unusual = 4, Unlikely = 16 };

/// By the start of an operator's name, the ops that XNNPACK runs with it.
const std::map<std::string_view, std::string_view> opsOfOperators{
    {"Abs", "ABS"},
    {"Add", "ADD"},
    {"ApproxGELU", "GELU"},
    {"ArgMax Pooling", "MaxPoolingWithArgmax2D"},
    {"Average Pooling", "AVERAGE_POOL_2D"},
    {"Batch Matrix Multiply", "BATCH_MATMUL"},
    {"Ceiling", "CEIL"},
    {"Clamp", "RELU RELU6 RELU_N1_TO_1 MINIMUM MAXIMUM"},
    {"Constant Pad", "PAD"},
    {"Convert", "QUANTIZE DEQUANTIZE CAST"},
    {"Convolution", "CONV_2D DEPTHWISE_CONV_2D"},
    {"Copy", "CONCATENATION SPLIT RESHAPE"},
    {"Cosine", "COS"},
    {"Deconvolution", "TRANSPOSE_CONV Convolution2DTransposeBias"},
    {"Depth To Space", "DEPTH_TO_SPACE"},
    {"Divide", "DIV"},
    {"Dynamic Fully Connected", "FULLY_CONNECTED BATCH_MATMUL"},
    {"ELU", "ELU"},
    {"Exp", "EXP"},
    {"Floor", "FLOOR"},
    {"Fully Connected", "FULLY_CONNECTED CONV_2D BATCH_MATMUL"},
    {"GELU", "GELU"},
    {"HardSwish", "HARD_SWISH"},
    {"LeakyReLU", "LEAKY_RELU"},
    {"Log", "LOG"},
    {"Max Pooling", "MAX_POOL_2D"},
    {"Maximum", "MAXIMUM"},
    {"Mean", "MEAN"},
    {"Minimum", "MINIMUM"},
    {"Multiply", "MUL"},
    {"Negate", "NEG"},
    {"PReLU", "PRELU"},
    {"Reciprocal Square Root", "RSQRT"},
    {"Reduce Max", "REDUCE_MAX"},
    {"Reduce Min", "REDUCE_MIN"},
    {"Resize Bilinear", "RESIZE_BILINEAR"},
    {"Sigmoid", "LOGISTIC"},
    {"Sine", "SIN"},
    {"Slice", "SLICE STRIDED_SLICE"},
    {"Softmax", "SOFTMAX"},
    {"Space To Depth", "SPACE_TO_DEPTH"},
    {"Square", "SQUARE MUL"},
    {"Square Root", "SQRT"},
    {"Squared Difference", "SQUARED_DIFFERENCE"},
    {"Static Expand Dims", "EXPAND_DIMS"},
    {"Static Reshape", "RESHAPE SQUEEZE EXPAND_DIMS"},
    {"Subtract", "SUB"},
    {"Sum", "SUM"},
    {"TanH", "TANH"},
    {"Transpose", "TRANSPOSE"},
    {"Unpooling", "MaxUnpooling2D"},
};

struct XnnpackOperator {
    /// Empty if it is not known.
    std::vector<std::string_view> ops;
    /// XNNPACK also puts it before a layer, to prepare the input.
    bool mayPrepare = false;
    bool isLayer = false;

    explicit XnnpackOperator(std::string_view event)
    {
        const std::string_view name = event.substr(0, event.find(" ("));
        if (const auto found = opsOfOperators.find(name); found != opsOfOperators.end())
            ops = wordsOf(found->second);
        mayPrepare = name == "Convert" || name.starts_with("Static ");
        isLayer = contains(ops, "CONV_2D") || contains(ops, "BATCH_MATMUL") || contains(ops, "TRANSPOSE_CONV");
    }
};

struct DelegatedOp {
    std::string_view name;
    bool isLayer = false;
    bool isComposite = false;
    int penaltyIfAbsent = Unusual;

    explicit DelegatedOp(const Node& node)
        : name(node.op),
          isLayer(contains(layerKinds, node.kind) || node.op == "BATCH_MATMUL"),
          isComposite(node.op == "STABLEHLO_COMPOSITE")
    {
        using enum Kind;
        constexpr std::array fusible{Pad,     Relu,    Relu6,   ReluN1To1,  Minimum,
                                     Maximum, Reshape, Squeeze, ExpandDims, Opaque};
        if (isLayer || contains(fusible, node.kind))
            penaltyIfAbsent = isLayer ? Unlikely : Usual;
    }
};

int penaltyOfPair(const XnnpackOperator& event, const DelegatedOp& op)
{
    if (contains(event.ops, op.name))
        return 0;
    if (op.isComposite || (event.ops.empty() && !op.isLayer))
        return Usual;
    return event.isLayer || op.isLayer ? 4 * Unlikely : 2 * Unusual - 1;
}

/// For an event that is not the first of its op.
int penaltyOfExtra(const XnnpackOperator& event, const DelegatedOp* last)
{
    if (event.mayPrepare || (last && last->isComposite))
        return Usual;
    return event.isLayer ? Unlikely : Unusual;
}

enum class Move : std::uint8_t { Pair, Extra, Absent };

/// The cheapest move into each cell of events by ops. Only a band along the diagonal is tried, so the work is linear.
class Moves {
public:
    Moves(const std::vector<XnnpackOperator>& events, const std::vector<DelegatedOp>& ops)
        : m_events(events.size()), m_ops(ops.size()), m_reach(500 + ops.size() / events.size())
    {
        constexpr int never = INT_MAX / 2;
        std::vector<int> above(ops.size() + 1, never);
        std::vector<int> costs = above;
        for (std::size_t row = 0; row <= events.size(); ++row, above.swap(costs)) {
            std::vector<Move>& moves = m_moves.emplace_back();
            const std::size_t first = firstIn(row);
            for (std::size_t column = first; column <= std::min(ops.size(), first + 2 * m_reach); ++column) {
                const DelegatedOp* op = column > 0 ? &ops[column - 1] : nullptr;
                const bool hasDiagonal = row > 0 && column > firstIn(row - 1);
                const std::array choices{hasDiagonal ? above[column - 1] + penaltyOfPair(events[row - 1], *op) : never,
                                         row > 0 ? above[column] + penaltyOfExtra(events[row - 1], op) : never,
                                         column > first ? costs[column - 1] + op->penaltyIfAbsent : never};
                const auto* best = std::ranges::min_element(choices);
                costs[column] = row + column == 0 ? 0 : std::min(*best, never);
                moves.push_back(static_cast<Move>(best - choices.begin()));
            }
        }
    }

    Move at(std::size_t row, std::size_t column) const { return m_moves[row].at(column - firstIn(row)); }

private:
    std::size_t firstIn(std::size_t row) const { return std::max(row * m_ops / m_events, m_reach) - m_reach; }

    std::size_t m_events;
    std::size_t m_ops;
    std::size_t m_reach;
    std::vector<std::vector<Move>> m_moves;
};

} // namespace

std::vector<std::size_t> alignXnnpackEvents(std::span<const Event> events, const Graph& graph,
                                            const std::vector<NodeId>& ops)
{
    if (events.empty() || ops.empty())
        return {};
    std::vector<XnnpackOperator> operators;
    for (const Event& event : events)
        operators.emplace_back(event.name);
    std::vector<DelegatedOp> delegated;
    delegated.reserve(ops.size());
    for (const NodeId id : ops)
        delegated.emplace_back(graph.node(id));
    const Moves moves(operators, delegated);
    std::vector<std::size_t> owners(events.size());
    for (std::size_t row = events.size(), column = ops.size(); row > 0;) {
        const Move move = moves.at(row, column);
        const bool isForNext =
            move == Move::Extra && row < events.size() && (operators[row - 1].mayPrepare || column == 0);
        if (move != Move::Absent)
            owners[row - 1] = isForNext ? owners[row] : std::max<std::size_t>(column, 1) - 1;
        row -= move == Move::Absent ? 0 : 1;
        column -= move == Move::Extra ? 0 : 1;
    }
    return owners;
}

} // namespace graft::litert
