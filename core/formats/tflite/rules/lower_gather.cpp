// GATHER(x, constant indices)    =>  CONCATENATION(a slice for each evenly spaced run of them)
// GATHER(x, a table of indices)  =>  RESHAPE(GATHER(x, the table as one list))
// GATHER_ND is a GATHER along its first axes, joined into one.

#include "core/formats/tflite/rules/speller.h"
#include "core/graph/print.h"

namespace graft::rules {
namespace {

constexpr std::size_t mostSlices = 1024;

struct IndexRun {
    std::int64_t first = 0;
    std::int64_t count = 1;
    std::int64_t step = 1;
};

std::vector<IndexRun> runsIn(const Ints& indices)
{
    std::vector<IndexRun> runs;
    for (const std::int64_t index : indices) {
        IndexRun* run = runs.empty() ? nullptr : &runs.back();
        if (run && run->count == 1 && index > run->first)
            *run = {run->first, 2, index - run->first};
        else if (run && index == run->first + run->count * run->step)
            ++run->count;
        else
            runs.push_back({index});
    }
    return runs;
}

/// A gather along the middle axis of its input, seen as three.
struct Picks {
    Shape view;
    Ints indices;
    /// Overlapping frames of a signal are many short rows, and few long columns.
    std::int64_t columns = 1;

    std::vector<IndexRun> runsOfColumn(std::int64_t column) const
    {
        Ints some;
        for (std::int64_t at = column; at < std::ssize(indices); at += columns)
            some.push_back(indices[at]);
        return runsIn(some);
    }

    std::size_t sliceCount() const
    {
        std::size_t count = 0;
        for (std::int64_t column = 0; column < columns; ++column)
            count += runsOfColumn(column).size();
        return count;
    }
};

ValueId slicedPicks(Speller& s, const Picks& picks)
{
    const ValueId source = s.reshape(s.input(), picks.view);
    std::vector<ValueId> columns;
    for (std::int64_t column = 0; column < picks.columns; ++column) {
        std::vector<ValueId> parts;
        for (const auto& [first, count, step] : picks.runsOfColumn(column))
            parts.push_back(s.slice(source, 1, first, count, step));
        columns.push_back(s.concat(std::move(parts), 1));
    }
    return s.concat(std::move(columns), 2);
}

/// Each group of numbers as one position among these sizes. Empty if one lies outside.
std::optional<Ints> flatIndices(const Constant& indices, const Shape& sizes)
{
    Ints flat(indices.size() / sizes.size());
    for (std::size_t at = 0; at < indices.size(); ++at) {
        const double index = indices.stored(at);
        const std::int64_t size = sizes[at % sizes.size()];
        if (index < 0 || index >= static_cast<double>(size))
            return std::nullopt;
        flat[at / sizes.size()] = flat[at / sizes.size()] * size + static_cast<std::int64_t>(index);
    }
    return flat;
}

Outcome matchLowerGather(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.inputs.size() != 2 || !keepsEncoding(graph, id) || node.attributes.integer("batch_dims") != 0)
        return NoMatch{};
    if (!hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    const bool isNd = node.op == "GATHER_ND";
    Shape input = graph.shape(node.inputs[0]);
    Shape table = graph.shape(node.inputs[1]);
    const auto axis = axisOf(node.attributes.integer("axis"), input.size());
    if (!axis || (isNd && (table.empty() || table.back() > std::ssize(input))))
        return NoMatch{};
    Shape indexed{input[*axis]};
    if (isNd) {
        indexed.assign(input.begin(), input.begin() + table.back());
        input.erase(input.begin() + 1, input.begin() + table.back());
        input.front() = staticCount(indexed);
        table.pop_back();
    }

    const auto constant = constantOf(graph, node.inputs[1]);
    if (!constant && (indexed.size() > 1 || (!isNd && table.size() == 1)))
        return NoMatch{};
    if (!constant)
        return spelled({id}, node.op + " → GATHER with one list", [=](Speller& s) {
            return s.op("GATHER", {s.input(), s.reshape(s.input(1), {staticCount(table)})},
                        {{"axis", static_cast<std::int64_t>(*axis)}});
        });

    const auto indices = flatIndices(*constant, indexed);
    if (!indices)
        return Declined{"an index lies outside the tensor"};
    Picks picks{aroundAxis(input, *axis), *indices};
    if (const Picks byColumn{picks.view, *indices, table.size() > 1 ? table.back() : 1};
        byColumn.sliceCount() < picks.sliceCount())
        picks = byColumn;
    const std::string count = countText(static_cast<std::int64_t>(picks.sliceCount()), "slice");
    if (picks.sliceCount() > mostSlices)
        return Declined{"it would take " + count};
    return spelled({id}, node.op + " → " + count, [picks](Speller& s) { return slicedPicks(s, picks); });
}

} // namespace

Rule lowerGather()
{
    return lowering("lower-gather", "Make a gather plain",
                    "GATHER and GATHER_ND become slices if their indices are constant, or else the plainest GATHER.",
                    Fidelity::Exact, "GATHER GATHER_ND", matchLowerGather);
}

} // namespace graft::rules
