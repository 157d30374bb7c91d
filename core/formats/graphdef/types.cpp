#include "core/formats/graphdef/types.h"

#include "core/formats/graphdef/attributes.h"
#include "core/formats/graphdef/conversion/source.h"
#include "core/formats/graphdef/flow.h"
#include "core/formats/graphdef/op_table.h"
#include "core/graph/lists.h"

namespace graft::graphdef {
namespace {

/// What the branches or the turns of a loop have in common.
TensorType mergedType(const Node& merge, const std::vector<Value>& values)
{
    TensorType type = values[indexOf(merge.inputs.front())].type;
    for (const ValueId id : merge.inputs) {
        const Value& other = values[indexOf(id)];
        const bool isCarried = other.storage == Storage::Carried;
        if (!isCarried && (!other.type.ranked || other.type.rank() != type.rank()))
            return {type.dtype, {}, false};
        for (std::size_t axis = 0; axis < type.rank(); ++axis) {
            if (isCarried || other.type.shape[axis] != type.shape[axis])
                type.shape[axis] = dynamicSize;
        }
    }
    return type;
}

TensorType untranslatedType(const Node& node, std::size_t slot, const std::vector<Value>& values)
{
    const std::string_view op = withoutRef(node.op);
    if (op == "Merge" && !node.inputs.empty())
        return slot == 0 ? mergedType(node, values) : TensorType{DType::Int32};
    const bool passesOn = contains(wordsOf("Enter Exit Switch NextIteration LoopCond"), op) ||
                          (slot == 0 && (node.kind == Kind::BatchNorm || contains(fakeQuantKinds, node.kind)));
    if (passesOn && !node.inputs.empty())
        return values[indexOf(node.inputs.front())].type;

    TensorType type = values[indexOf(node.outputs[slot])].type;
    if (op == "VarHandleOp")
        return {DType::Resource};
    if (op == "CropAndResize" && !type.ranked)
        return {DType::Float32, Shape(4, dynamicSize)};
    if (op.starts_with("NonMaxSuppression") && slot == 0)
        return {DType::Int32, {dynamicSize}};
    for (const std::string_view name : {"dtype", "out_type", "output_type"}) {
        if (type.dtype == DType::Unknown && node.outputs.size() == 1 && op != "TensorArrayV3")
            type.dtype = dtypeIn(node.attributes, name);
    }
    return type;
}

/// An op says which type it reads, even where the op before it is unknown.
void learnInputTypes(const Node& node, std::vector<Value>& values)
{
    const OpInfo& info = opInfo(node.op);
    const auto names = wordsOf(info.inputs == "a b" ? "T T" : info.typeAttributes);
    for (std::size_t slot = 0; info.kind > Kind::Pure && slot < std::min(names.size(), node.inputs.size()); ++slot) {
        if (Value& input = values[indexOf(node.inputs[slot])]; input.type.dtype == DType::Unknown && !input.data)
            input.type.dtype = dtypeIn(node.attributes, names[slot]);
    }
}

} // namespace

void inferTypes(const std::vector<Node>& nodes, std::vector<Value>& values)
{
    Draft draft(Purpose::Run);
    for (const Node& node : nodes) {
        learnInputTypes(node, values);
        try {
            translate(draft, node, [&](ValueId id) -> const Value& { return values[indexOf(id)]; });
            for (const ValueId output : node.outputs)
                values[indexOf(output)].type = draft.type(draft.tensorOf(output));
        } catch (const Error&) {
            for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
                values[indexOf(node.outputs[slot])].type = untranslatedType(node, slot, values);
        }
    }
}

ShapeInference shapeInference(const Graph& graph)
{
    return [&graph, draft = std::make_shared<Draft>(Purpose::Run)](const Node& node) -> ShapeInference::result_type {
        if (!translationOf(node.op))
            return std::nullopt;
        translate(*draft, node, [&](ValueId id) -> const Value& { return graph.value(id); });
        std::vector<std::optional<Shape>> shapes;
        for (const ValueId output : node.outputs) {
            const TensorType& type = draft->type(draft->tensorOf(output));
            shapes.push_back(type.ranked ? std::optional(type.shape) : std::nullopt);
        }
        return shapes;
    };
}

} // namespace graft::graphdef
