// SELECT(c, a, b)            =>  SELECT_V2(c, a, b)
// SELECT_V2(c, a, b), int32  =>  b + CAST(c) × (a − b)
// SELECT_V2(mask, a, b)      =>  a × mask + b where the mask is false, if the mask and b are constant

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

ValueId selectedIntegers(Speller& s)
{
    const ValueId difference = s.op("SUB", {s.input(1), s.input(2)});
    return s.op("ADD", {s.op("MUL", {s.cast(s.input(), DType::Int32), difference}), s.input(2)});
}

/// `slot` is that of the constant branch, which holds one number.
ValueId maskedFloats(Speller& s, std::size_t slot, double number)
{
    std::vector<float> kept = constantOf(s.graph(), s.input()).value().reals();
    std::vector<float> filled(kept.size());
    for (std::size_t index = 0; index < kept.size(); ++index) {
        const bool isFilled = (kept[index] != 0) == (slot == 1);
        kept[index] = isFilled ? 0 : 1;
        filled[index] = isFilled ? static_cast<float>(number) : 0;
    }
    const Shape shape = s.shape(s.input());
    return s.op("ADD", {s.op("MUL", {s.input(3 - slot), s.floats(shape, kept)}), s.floats(shape, filled)});
}

Outcome matchLowerSelect(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.inputs.size() != 3 || contains(node.inputs, noValue))
        return NoMatch{};
    if (node.op == "SELECT")
        return spelled({id}, "SELECT → SELECT_V2", [](Speller& s) {
            // A list of conditions picks whole rows, where SELECT_V2 would pick columns.
            Shape rows = s.shape(s.input());
            rows.resize(rows.size() == 1 ? std::max<std::size_t>(s.shape(s.input(1)).size(), 1) : rows.size(), 1);
            return s.last("SELECT_V2", {rows == s.shape(s.input()) ? s.input() : s.reshape(s.input(), rows), s.input(1),
                                        s.input(2)});
        });
    const DType dtype = graph.type(graph.output(id)).dtype;
    if (dtype == DType::Int32)
        return spelled({id}, "SELECT_V2 → arithmetic", selectedIntegers);
    for (const std::size_t slot : {1, 2}) {
        const auto number = scalarBeside(graph, node.inputs[slot], node.inputs[3 - slot]);
        if (dtype == DType::Float32 && number && constantOf(graph, node.inputs[0]))
            return spelled({id}, "SELECT_V2 → a mask", [=](Speller& s) { return maskedFloats(s, slot, *number); });
    }
    return NoMatch{};
}

} // namespace

Rule lowerSelect()
{
    return lowering("lower-select", "Replace a select",
                    "SELECT becomes SELECT_V2, and that becomes arithmetic for integers or a constant mask.",
                    Fidelity::Exact, "SELECT SELECT_V2", matchLowerSelect);
}

} // namespace graft::rules
