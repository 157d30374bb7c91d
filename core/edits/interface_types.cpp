#include "core/edits/edits.h"

#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/print.h"
#include "core/graph/scales.h"

namespace graft::edits {
namespace {

constexpr std::array endTypes{DType::Float32, DType::Int8, DType::UInt8, DType::Int16};

using WantedTypes = std::vector<std::pair<ValueId, DType>>;

bool isConversion(const Graph& graph, NodeId id)
{
    return graph.op(id) && (graph.node(id).kind == Kind::Quantize || graph.node(id).kind == Kind::Dequantize) &&
           holdsRealNumbers(graph.value(graph.node(id).inputs.front())) &&
           holdsRealNumbers(graph.value(graph.output(id)));
}

/// The same real numbers in another type.
Quantization scaleLike(const Value& stored, DType dtype)
{
    if (bitWidth(stored.type.dtype) != bitWidth(dtype))
        return activationOver(representedBy(stored.quantization, stored.type.dtype), dtype);
    return {stored.quantization.scales,
            {stored.quantization.zeroPoint() + rangeOf(dtype)->lowest - rangeOf(stored.type.dtype)->lowest}};
}

/// From the integers that the graph itself has for the tensor, or else from its recorded range.
Quantization scaleForEnd(const Graph& graph, ValueId id, DType dtype)
{
    if (dtype == DType::Float32)
        return {};
    std::vector<ValueId> forms;
    for (const NodeId reader : graph.readers(id)) {
        if (isConversion(graph, reader))
            forms.push_back(graph.output(reader));
    }
    if (isConversion(graph, graph.producer(id)))
        forms.push_back(graph.node(graph.producer(id)).inputs.front());
    forms.push_back(id);
    std::ranges::stable_partition(forms, [&](ValueId form) { return graph.type(form).dtype == dtype; });
    for (const ValueId form : forms) {
        if (!isFloat(graph.type(form).dtype))
            return scaleLike(graph.value(form), dtype);
    }
    const auto range = storedRange(graph.value(id));
    // TOCO records 0 to 255 for the input of every float model, whatever it takes, and no range for anything else.
    const auto isCalibrated = [&](ValueId other) {
        return !contains(graph.inputs(), other) && storedRange(graph.value(other)).has_value();
    };
    if (!range || std::ranges::none_of(graph.values(), isCalibrated))
        fail("nothing says which range '{}' has. Quantize the model first", labelOf(graph, id));
    return activationOver(*range, dtype);
}

/// Gives an input or output its new type, with a conversion between it and a tensor that is as it was. Returns that
/// tensor.
ValueId wrapEnd(Edit& edit, ValueId id, DType dtype, const Quantization& scale)
{
    const Value old = edit.graph().value(id);
    const ValueId inner = splitOffIoTensor(edit, id, nameOf(old.type.dtype));
    edit.replace(id, withType(old, dtype, scale));
    if (contains(edit.graph().inputs(), id))
        addConversions(edit, id, inner);
    else
        addConversions(edit, inner, id);
    return inner;
}

/// Leaves out the tensor between two conversions. Returns whether that may round differently.
bool shortenConversions(Edit& edit, ValueId ioTensor, ValueId inner)
{
    const Graph& graph = edit.graph();
    std::vector<std::pair<ValueId, ValueId>> shortcuts;
    if (contains(graph.inputs(), ioTensor)) {
        for (const NodeId reader : graph.readers(inner)) {
            if (isConversion(graph, reader))
                shortcuts.emplace_back(ioTensor, graph.output(reader));
        }
    } else if (isConversion(graph, graph.producer(inner))) {
        shortcuts.emplace_back(graph.node(graph.producer(inner)).inputs.front(), ioTensor);
    }
    bool mayDiffer = false;
    for (const auto& [from, to] : shortcuts) {
        const std::array values{graph.value(from), graph.value(inner), graph.value(to)};
        std::vector<float> scales;
        for (const Value& value : values)
            append(scales, isFloat(value.type.dtype) ? std::vector<float>{} : value.quantization.scales);
        sortUnique(scales);
        // A detour through integers rounds, even between two floats.
        mayDiffer = mayDiffer || scales.size() > 1 || (isFloat(values[0].type.dtype) && isFloat(values[2].type.dtype));
        if (sameEncoding(values[0], values[2]) && Edit::canMerge(graph, to, from))
            edit.merge(to, from);
        else if (convertsDirectly(values[0].type.dtype, values[2].type.dtype))
            addConversion(edit, from, to);
    }
    return mayDiffer;
}

std::string noteOn(const Graph& graph, ValueId id)
{
    const Value& value = graph.value(id);
    return fmt::format("The {} '{}' is now {}{}.", contains(graph.inputs(), id) ? "input" : "output",
                       labelOf(graph, id), nameOf(value.type.dtype),
                       value.quantization.empty() ? "" : ", with " + quantizationText(value.quantization));
}

void changeTypes(Retyped& retyped, std::size_t index, WantedTypes wanted)
{
    const Model model = retyped.rewrite.result;
    const Graph& before = model.graph(index);
    sortUnique(wanted);
    std::erase_if(wanted, [&](const auto& choice) { return before.type(choice.first).dtype == choice.second; });
    if (wanted.empty())
        return;
    requireOwnInterface(model, index);
    if (!before.dialect().hasKernel(Kind::Quantize, DType::Float32))
        fail("only a TFLite model has quantized inputs or outputs. Convert it to TFLite first");
    Edit edit(before);
    std::vector<ValueId> inners;
    for (const auto& [id, dtype] : wanted)
        inners.push_back(wrapEnd(edit, id, dtype, scaleForEnd(before, id, dtype)));
    Model adapter = adapterOf(model, index, edit);
    bool mayDiffer = false;
    for (std::size_t position = 0; position < wanted.size(); ++position) {
        mayDiffer |= shortenConversions(edit, wanted[position].first, inners[position]);
        retyped.notes.push_back(noteOn(edit.graph(), wanted[position].first));
    }
    Rewrite step = replacing("change-type", Fidelity::Interface,
                             {model, model.withGraph(index, std::move(edit).commit()), index, {std::move(adapter)}});
    if (mayDiffer)
        step.passes.front().fidelity = Fidelity::Lossy;
    retyped.rewrite.extend(std::move(step));
}

} // namespace

Retyped changeInterfaceType(const Model& model, const TensorRef& ioTensor, DType dtype)
{
    const Graph& graph = model.graph(ioTensor.graph);
    if (!holdsRealNumbers(graph.value(ioTensor.value)))
        fail("'{}' is {} with no scale, so its numbers have no other form", labelOf(graph, ioTensor.value),
             nameOf(graph.type(ioTensor.value).dtype));
    Retyped retyped{{model}};
    changeTypes(retyped, ioTensor.graph, {{ioTensor.value, dtype}});
    return retyped;
}

Retyped changeInterfaceTypes(const Model& model, std::optional<DType> inputs, std::optional<DType> outputs)
{
    Retyped retyped{{model}};
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        if (index > 0 && std::ranges::count(model.signatures, index, &Signature::graph) == 0)
            continue;
        const Graph& graph = model.graph(index);
        WantedTypes wanted;
        for (const auto& [ioTensors, dtype] :
             {std::pair(&graph.inputs(), inputs), std::pair(&graph.outputs(), outputs)}) {
            for (const ValueId id : *ioTensors) {
                if (dtype && holdsRealNumbers(graph.value(id)))
                    wanted.emplace_back(id, *dtype);
            }
        }
        changeTypes(retyped, index, std::move(wanted));
    }
    return retyped;
}

DType interfaceTypeNamed(std::string_view name)
{
    const auto* found =
        findNamed(endTypes, isSameName(name, "float") ? "float32" : name, [](DType dtype) { return nameOf(dtype); });
    if (!found)
        fail("an input or output can be float32, int8, uint8 or int16, not '{}'", name);
    return *found;
}

} // namespace graft::edits
