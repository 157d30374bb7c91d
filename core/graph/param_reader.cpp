#include "core/graph/param_reader.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

namespace graft {

ParamReader::ParamReader(const Graph& graph, const Node& node, Op& op)
    : m_graph(graph),
      m_node(node),
      m_params(op.params),
      m_input(graph.type(op.operands.front())),
      m_output(graph.type(node.outputs.front()))
{
}

bool ParamReader::readShared()
{
    switch (m_node.kind) {
    case Kind::BroadcastTo:
        return readInput(1, m_params.sizes, m_output.rank());
    case Kind::Tile:
        return readInput(1, m_params.sizes, m_input.rank());
    case Kind::Squeeze:
        return readSqueezed();
    case Kind::Transpose:
        return readPermutation();
    case Kind::Pack:
        return readAxisAttribute(m_output);
    case Kind::Slice:
        return m_input.ranked && readInput(1, m_params.begin, m_input.rank()) &&
               readInput(2, m_params.sizes, m_input.rank());
    case Kind::StridedSlice:
        return readStridedSlice();
    case Kind::SpaceToBatch:
    case Kind::BatchToSpace:
        return readInput(1, m_params.sizes, 2) && readAmounts(2, 2);
    case Kind::ResizeNearest:
        m_params.alignCorners = m_node.attributes.integer("align_corners") != 0;
        m_params.halfPixelCenters = m_node.attributes.integer("half_pixel_centers") != 0;
        return readInput(1, m_params.sizes, 2);
    default:
        return true;
    }
}

bool ParamReader::readInput(std::size_t slot, Ints& into, std::optional<std::size_t> count) const
{
    auto numbers = slot < m_node.inputs.size() ? intsOf(m_graph, m_node.inputs[slot]) : std::nullopt;
    if (!numbers || (count && numbers->size() != *count))
        return false;
    into = std::move(*numbers);
    return true;
}

bool ParamReader::readAxisInput(std::size_t slot)
{
    return readInput(slot, m_params.axes, 1) && normalizeAxes(m_input);
}

bool ParamReader::readAxisAttribute(const TensorType& of)
{
    m_params.axes = {m_node.attributes.integer("axis")};
    return normalizeAxes(of);
}

bool ParamReader::readPadding(bool withZero)
{
    m_params.padsWithZero = withZero;
    return m_input.ranked && readAmounts(1, m_input.rank());
}

bool ParamReader::readReduction(Reduction reduction)
{
    m_params.keepDims = m_node.attributes.integer("keep_dims") != 0;
    m_params.reduction = reduction;
    const bool valid = readInput(1, m_params.axes, std::nullopt) && normalizeAxes(m_input);
    sortUnique(m_params.axes);
    return valid;
}

bool ParamReader::readTargetFromResult()
{
    // A target that is computed still says no more than the result's shape, if one -1 can stand for the rest.
    m_params.sizes = m_output.shape;
    return m_output.ranked && dynamicCount(m_output.shape) <= 1 && !contains(m_output.shape, 0);
}

bool ParamReader::normalizeAxes(const TensorType& type)
{
    const auto rank = static_cast<std::int64_t>(type.rank());
    for (std::int64_t& axis : m_params.axes) {
        if (axis < -rank || axis >= rank)
            return false;
        axis = (axis + rank) % rank;
    }
    return type.ranked;
}

bool ParamReader::readSqueezed()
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

bool ParamReader::readPermutation()
{
    const Ints identity = identityPermutation(m_input.rank());
    return m_output.rank() == m_input.rank() && readInput(1, m_params.axes, m_input.rank()) && normalizeAxes(m_input) &&
           std::ranges::is_permutation(m_params.axes, identity);
}

bool ParamReader::readStridedSlice()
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

bool ParamReader::readAmounts(std::size_t slot, std::size_t axes)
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

} // namespace graft
