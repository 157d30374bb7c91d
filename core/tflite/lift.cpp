#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/tflite/translation.h"

#include <numeric>

namespace graft::tflite {
namespace {

bool hasBias(Kind kind)
{
    return contains(std::array{Kind::Conv, Kind::DepthwiseConv, Kind::TransposeConv, Kind::FullyConnected}, kind);
}

/// Reads a node's settings. Each step returns false if they do not fit `Params`.
class ParamReader {
public:
    ParamReader(const Graph& graph, const Node& node, Op& op)
        : m_graph(graph),
          m_node(node),
          m_params(op.params),
          m_input(graph.type(op.operands.front())),
          m_output(graph.type(node.outputs.front()))
    {
    }

    bool read()
    {
        const Attributes& attributes = m_node.attributes;
        switch (m_node.kind) {
        case Kind::Reshape:
            return readTarget();
        case Kind::BroadcastTo:
            return readInput(1, m_params.sizes, m_output.rank());
        case Kind::Tile:
            return readInput(1, m_params.sizes, m_input.rank());
        case Kind::Squeeze:
            return readSqueezed();
        case Kind::Transpose:
            return readPermutation();
        case Kind::Pack:
            return attributes.integer("values_count") == std::ssize(m_node.inputs) && readAxisAttribute(m_output);
        case Kind::Concat:
        case Kind::Gather:
            return readAxisAttribute(m_input);
        case Kind::Split:
            return readInput(m_node.op == "SPLIT" ? 0 : 2, m_params.axes, 1) && normalizeAxes(m_input);
        case Kind::Slice:
            return m_input.ranked && readInput(1, m_params.begin, m_input.rank()) &&
                   readInput(2, m_params.sizes, m_input.rank());
        case Kind::StridedSlice:
            return readStridedSlice();
        case Kind::Pad:
            m_params.padsWithZero = m_node.op == "PAD";
            return m_input.ranked && readAmounts(1, m_input.rank());
        case Kind::SpaceToBatch:
        case Kind::BatchToSpace:
            return readInput(1, m_params.sizes, 2) && readAmounts(2, 2);
        case Kind::Reduce:
            return readReduction();
        case Kind::ResizeNearest:
            m_params.alignCorners = attributes.integer("align_corners") != 0;
            m_params.halfPixelCenters = attributes.integer("half_pixel_centers") != 0;
            return readInput(1, m_params.sizes, 2);
        case Kind::Conv:
        case Kind::DepthwiseConv:
            return readWindow();
        case Kind::FullyConnected:
            m_params.keepDims = attributes.integer("keep_num_dims") != 0;
            return attributes.integer("weights_format") == 0 && !attributes.find("quant_spec");
        default:
            return true;
        }
    }

private:
    bool readInput(std::size_t slot, Ints& into, std::optional<std::size_t> count) const
    {
        auto numbers = slot < m_node.inputs.size() ? intsOf(m_graph, m_node.inputs[slot]) : std::nullopt;
        if (!numbers || (count && numbers->size() != *count))
            return false;
        into = std::move(*numbers);
        return true;
    }

    bool normalizeAxes(const TensorType& type)
    {
        const auto rank = static_cast<std::int64_t>(type.rank());
        for (std::int64_t& axis : m_params.axes) {
            if (axis < -rank || axis >= rank)
                return false;
            axis = (axis + rank) % rank;
        }
        return type.ranked;
    }

    bool readAxisAttribute(const TensorType& type)
    {
        m_params.axes = {m_node.attributes.integer("axis")};
        return normalizeAxes(type);
    }

    bool readTarget()
    {
        // The runtime reads the input only if it is a vector of int32, and the attribute otherwise.
        const bool hasShapeInput = m_node.inputs.size() > 1 && m_graph.has(m_node.inputs[1]) &&
                                   m_graph.type(m_node.inputs[1]).dtype == DType::Int32 &&
                                   m_graph.type(m_node.inputs[1]).rank() == 1;
        if (hasShapeInput && readInput(1, m_params.sizes, std::nullopt))
            return true;
        if (!hasShapeInput && !m_node.attributes.ints("new_shape").empty()) {
            m_params.sizes = m_node.attributes.ints("new_shape");
            return !contains(m_params.sizes, 0);
        }
        // A target that is computed still says no more than the result's shape, if one -1 can stand for the rest.
        m_params.sizes = m_output.shape;
        return m_output.ranked && dynamicCount(m_output.shape) <= 1 && !contains(m_output.shape, 0);
    }

    bool readSqueezed()
    {
        m_params.axes = m_node.attributes.ints("squeeze_dims");
        if (m_params.axes.empty()) {
            // With no axes given, a dynamic dimension goes too whenever it happens to be 1.
            if (!m_input.isStatic())
                return false;
            for (std::size_t axis = 0; axis < m_input.rank(); ++axis) {
                if (m_input.shape[axis] == 1)
                    m_params.axes.push_back(static_cast<std::int64_t>(axis));
            }
        }
        const bool valid = normalizeAxes(m_input);
        sortUnique(m_params.axes);
        return valid;
    }

    bool readPermutation()
    {
        const Ints identity = identityPermutation(m_input.rank());
        return m_output.rank() == m_input.rank() && readInput(1, m_params.axes, m_input.rank()) &&
               normalizeAxes(m_input) && std::ranges::is_permutation(m_params.axes, identity);
    }

    bool readStridedSlice()
    {
        const Attributes& attributes = m_node.attributes;
        m_params.beginMask = attributes.integer("begin_mask");
        m_params.endMask = attributes.integer("end_mask");
        m_params.shrinkMask = attributes.integer("shrink_axis_mask");
        const std::size_t rank = m_input.rank();
        if (attributes.integer("ellipsis_mask") != 0 || attributes.integer("new_axis_mask") != 0 ||
            attributes.integer("offset") != 0 || rank > 31 || !readInput(1, m_params.begin, std::nullopt))
            return false;
        const std::size_t given = m_params.begin.size();
        if (given > rank || !readInput(2, m_params.end, given) || !readInput(3, m_params.strides, given))
            return false;
        // Axes that are left out are taken whole.
        const std::int64_t rest = (std::int64_t{1} << rank) - (std::int64_t{1} << given);
        m_params.beginMask |= rest;
        m_params.endMask |= rest;
        m_params.shrinkMask &= (std::int64_t{1} << given) - 1;
        m_params.begin.resize(rank, 0);
        m_params.end.resize(rank, 0);
        m_params.strides.resize(rank, 1);
        return true;
    }

    bool readAmounts(std::size_t slot, std::size_t axes)
    {
        Ints pairs;
        if (!readInput(slot, pairs, 2 * axes))
            return false;
        for (std::size_t axis = 0; axis < axes; ++axis) {
            m_params.begin.push_back(pairs[2 * axis]);
            m_params.end.push_back(pairs[2 * axis + 1]);
        }
        return true;
    }

    bool readWindow()
    {
        const Attributes& attributes = m_node.attributes;
        const TensorType& filter = m_graph.type(m_node.inputs[1]);
        if (filter.rank() != 4 || !filter.isStatic())
            return false;
        m_params.kernel = {filter.shape[1], filter.shape[2]};
        m_params.samePadding = attributes.integer("padding") == 0;
        m_params.strides = {attributes.integer("stride_h"), attributes.integer("stride_w")};
        m_params.dilations = {attributes.integer("dilation_h_factor", 1), attributes.integer("dilation_w_factor", 1)};
        return std::ranges::min(m_params.strides) > 0 && std::ranges::min(m_params.dilations) > 0;
    }

    bool readReduction()
    {
        m_params.keepDims = m_node.attributes.integer("keep_dims") != 0;
        for (const auto& [name, reduction] : {std::pair("SUM", Reduction::Sum), std::pair("MEAN", Reduction::Mean),
                                              std::pair("REDUCE_PROD", Reduction::Product)}) {
            if (m_node.op == name)
                m_params.reduction = reduction;
        }
        const bool valid = readInput(1, m_params.axes, std::nullopt) && normalizeAxes(m_input);
        sortUnique(m_params.axes);
        return valid;
    }

    const Graph& m_graph;
    const Node& m_node;
    Params& m_params;
    const TensorType& m_input;
    const TensorType& m_output;
};

} // namespace

std::vector<std::size_t> operandSlots(const Node& node, std::size_t variadicCount)
{
    using enum Kind;
    if (node.kind == TransposeConv)
        return {2, 1, 3};
    if (hasBias(node.kind))
        return {0, 1, 2};
    if (node.kind == Split && node.op == "SPLIT")
        return {1};
    if (contains(std::array{Add, Sub, Mul, Div, Minimum, Maximum, Prelu, Gather}, node.kind))
        return {0, 1};
    std::vector<std::size_t> slots(contains(std::array{Pure, Elementwise, Pack, Concat}, node.kind) ? variadicCount
                                                                                                    : 1);
    std::iota(slots.begin(), slots.end(), 0);
    return slots;
}

std::optional<Op> lift(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const bool hasManyResults = node.kind == Kind::Split || node.kind == Kind::Pure;
    if (node.kind == Kind::Opaque || node.inputs.empty() || node.outputs.empty() ||
        (node.outputs.size() > 1 && !hasManyResults) || contains(node.outputs, noValue))
        return std::nullopt;

    Op op{.kind = node.kind, .origin = graph.sharedNode(id)};
    for (const std::size_t slot : operandSlots(node, node.inputs.size())) {
        const ValueId operand = slot < node.inputs.size() ? node.inputs[slot] : noValue;
        const bool isBias = hasBias(node.kind) && op.operands.size() == 2;
        if (operand == noValue && !isBias)
            return std::nullopt;
        op.operands.push_back(operand);
    }
    const auto activation = static_cast<std::size_t>(node.attributes.integer(activationField));
    op.activation = activation < fusedActivations.size() ? fusedActivations.at(activation) : Activation::Other;
    return ParamReader(graph, node, op).read() ? std::optional(std::move(op)) : std::nullopt;
}

} // namespace graft::tflite
