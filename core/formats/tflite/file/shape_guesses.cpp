#include "core/formats/tflite/file/shape_guesses.h"

#include <unordered_map>

namespace graft::tflite {
std::span<const std::size_t> shapingSlots(const Node& node)
{
    static const std::unordered_map<std::string_view, std::vector<std::size_t>> slots{
        {"RESHAPE", {1}},
        {"BROADCAST_TO", {1}},
        {"TILE", {1}},
        {"FILL", {0}},
        {"RANGE", {0, 1, 2}},
        {"SLICE", {1, 2}},
        {"STRIDED_SLICE", {1, 2, 3}},
        {"PAD", {1}},
        {"PADV2", {1}},
        {"MIRROR_PAD", {1}},
        {"SPLIT_V", {1}},
        {"RESIZE_BILINEAR", {1}},
        {"RESIZE_NEAREST_NEIGHBOR", {1}},
        {"TRANSPOSE_CONV", {0}},
        {"TOPK_V2", {1}},
        {"ONE_HOT", {1}},
        {"SCATTER_ND", {2}},
        {"SPARSE_TO_DENSE", {1}},
        {"SEGMENT_SUM", {1}},
        {"WHERE", {0}},
        {"UNIQUE", {0}},
        {"SPACE_TO_BATCH_ND", {2}},
        {"BATCH_TO_SPACE_ND", {2}},
        {"NON_MAX_SUPPRESSION_V4", {2}},
        {"NON_MAX_SUPPRESSION_V5", {2}},
    };
    const auto found = slots.find(node.op);
    return found == slots.end() ? std::span<const std::size_t>() : found->second;
}

void distrustGuessedShapes(const std::vector<Node>& nodes, std::vector<Value>& values)
{
    // Whether a tensor has the same contents in every run.
    std::vector<bool> fixed(values.size());
    const auto isFixed = [&](ValueId id) {
        return id == noValue || fixed[indexOf(id)] || values[indexOf(id)].isConstant();
    };
    const auto isGuess = [&](ValueId id) { return id != noValue && values[indexOf(id)].shapeIsGuess; };

    for (const Node& node : nodes) {
        // Nothing is known of custom ops, and a loop may grow what it carries.
        bool guessed = std::ranges::any_of(node.inputs, isGuess) || node.op == "WHILE" || node.op == "IF" ||
                       (node.kind == Kind::Opaque && node.attributes.entries().empty());
        for (const std::size_t slot : shapingSlots(node))
            guessed = guessed || (slot < node.inputs.size() && !isFixed(node.inputs[slot]));
        const bool givesFixed = !guessed && node.kind != Kind::Opaque &&
                                (node.kind == Kind::ShapeOf || std::ranges::all_of(node.inputs, isFixed));
        for (const ValueId id : node.outputs) {
            if (id == noValue)
                continue;
            fixed[indexOf(id)] = givesFixed;
            if (Value& value = values[indexOf(id)]; guessed && !value.shapeIsGuess) {
                value.shapeIsGuess = true;
                value.nominalShape = value.type.shape;
                std::ranges::fill(value.type.shape, dynamicSize);
            }
        }
    }
}

} // namespace graft::tflite
