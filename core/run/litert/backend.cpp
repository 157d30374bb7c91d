#include "core/run/backend.h"

#include "core/formats/tflite/file/state_fields.h"
#include "core/formats/tflite/file/stored_shapes.h"
#include "core/formats/tflite/format.h"
#include "core/formats/tflite/ops/inference/graph_shapes.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/subgraphs.h"
#include "core/graph/constant.h"
#include "core/graph/edit.h"
#include "core/graph/lists.h"
#include "core/run/litert/attribution.h"
#include "core/worker/worker_process.h"

namespace graft::litert {
namespace {

/// A CAST to its own type is a plain copy.
ValueId addCopy(Edit& edit, ValueId id, const Shape& nominal)
{
    const Graph& graph = edit.graph();
    Node copy = tflite::makeNode("CAST");
    copy.inputs = {id};
    TensorType type = graph.type(id);
    // What a file says of the results of a custom op is often wrong.
    if (!nominal.empty() && type.shape != nominal)
        type = {type.dtype, Shape(nominal.size(), dynamicSize)};
    copy.outputs = {
        edit.addValue({.name = fmt::format("copy {}", graph.valueLimit()), .type = type, .nominalShape = nominal})};
    return graph.output(edit.addNode(std::move(copy)));
}

/// Whether a kernel may learn the size of its result only as it runs.
bool mayResizeAsItRuns(const Graph& graph)
{
    const auto isUncertain = [&](ValueId id) {
        if (!graph.has(id) || graph.value(id).isConstant())
            return false;
        const TensorType& type = graph.type(id);
        return type.dtype == DType::Int32 || type.dtype == DType::Int64 || !type.isStatic();
    };
    return std::ranges::any_of(graph.order(), [&](NodeId id) {
        const Node& node = graph.node(id);
        return node.kind == Kind::Opaque || std::ranges::any_of(node.inputs, isUncertain) ||
               std::ranges::any_of(node.outputs, isUncertain);
    });
}

/// LiteRT does not fill the caller's buffer for an output that a kernel resizes as it runs, or that is an input or
/// weights, and reports no error. So an output goes through a copy, unless its shape is known.
std::vector<ValueId> fillableOutputs(Edit& edit, const Entry& entry, const std::vector<Shape>& shapes, Memory memory)
{
    const Graph& graph = edit.graph();
    const bool copiesAll = shapes.empty() || (memory == Memory::AsPlanned && mayResizeAsItRuns(graph));
    std::vector<ValueId> outputs;
    std::unordered_set<ValueId> taken;
    for (const auto& [key, id] : entry.outputs) {
        Value value = graph.value(id);
        if (!shapes.empty())
            value.nominalShape = shapes.at(outputs.size());
        if (copiesAll || !value.type.ranked || graph.producer(id) == noNode ||
            unpacksWeights(graph, graph.producer(id)) || !taken.insert(id).second) {
            edit.placeAt(graph.producer(id));
            outputs.push_back(addCopy(edit, id, value.nominalShape));
            continue;
        }
        if (!value.type.isStatic()) {
            value.native = nullptr;
            edit.replace(id, std::move(value));
        }
        outputs.push_back(id);
    }
    return outputs;
}

/// Copies at the end keep every tensor alive, and LiteRT moves them all each time that a dynamic op grows its memory.
Graph withCopiesAtTheirSources(Edit edit)
{
    constexpr std::size_t fewOutputs = 256;
    try {
        if (edit.graph().outputs().size() > fewOutputs)
            return Edit(edit).commit();
    } catch (const Error&) {
        // LiteRT may still run a graph that has a defect.
    }
    return std::move(edit).assembled();
}

/// A second reader keeps a tensor's memory from being written in place. The ops in `spared` go on doing that.
void keepMemoryApart(Edit& edit, const std::unordered_set<NodeId>& spared)
{
    for (bool isChanged = true; std::exchange(isChanged, false);) {
        for (const Overwrite& overwrite : edit.graph().dialect().overwrites(edit.graph())) {
            for (const ValueId tensor : spared.contains(overwrite.writer) ? std::vector<ValueId>{} : overwrite.chain) {
                addCopy(edit, tensor, {});
                isChanged = true;
            }
        }
    }
}

/// Its keys sort in the order of the graph's inputs and outputs.
Signature signatureOver(const Graph& graph)
{
    Signature signature{"run"};
    for (const auto& [ports, ioTensors] :
         {std::pair(&signature.inputs, &graph.inputs()), std::pair(&signature.outputs, &graph.outputs())}) {
        for (const ValueId id : *ioTensors)
            ports->push_back({fmt::format("{:08}", ports->size()), id});
    }
    return signature;
}

/// With no op added, since the question is which ops the accelerator takes.
Model asExported(const Model& model, const Entry& entry)
{
    Edit edit(tflite::withCurrentStoredShapes(model).graph(0));
    edit.setInterface(valuesOf(entry.inputs), valuesOf(entry.outputs));
    return Model{model.graphs, {signatureOver(edit.graph())}}.withGraph(0, edit.graph());
}

/// `entry` is of the main graph.
Model withOneSignature(const Model& model, const Entry& entry, const std::vector<Shape>& shapes, Memory memory)
{
    Edit opened(model.graph(entry.graph));
    opened.setInterface(valuesOf(entry.inputs), fillableOutputs(opened, entry, shapes, memory));
    Edit edit(withCopiesAtTheirSources(std::move(opened)));
    const Graph& graph = edit.graph();
    Signature signature = signatureOver(graph);
    // The copies at the outputs may cause overwrites that the file does not have, and those are always prevented.
    std::unordered_set<NodeId> planned;
    if (memory == Memory::AsPlanned) {
        for (const Overwrite& overwrite : graph.dialect().overwrites(model.graph(entry.graph)))
            planned.insert(overwrite.writer);
    }
    keepMemoryApart(edit, planned);
    Model runnable{model.graphs};
    // The ops that call a subgraph need it with its own outputs.
    if (isCalled(model, entry.graph)) {
        signature.graph = runnable.graphs.size();
        runnable.graphs.emplace_back();
    }
    runnable.signatures = {signature};
    return runnable.withGraph(signature.graph, std::move(edit).assembled());
}

Model converted(const Model& model, const Entry& entry, Kernels kernels)
{
    Edit edit(model.graph(entry.graph));
    edit.setInterface(valuesOf(entry.inputs), valuesOf(entry.outputs));
    // XNNPACK takes only layers whose weights are constant.
    using enum Conversion::Purpose;
    return formatOf(model).conversion.value().convert(edit.graph(), kernels == Kernels::Xnnpack ? Export : Run);
}

/// Empty unless the tensor is a computed list of int32 whose numbers are all known.
std::optional<Value> knownList(const Graph& graph, ValueId id, tflite::GraphShapes& known)
{
    if (!graph.has(id) || graph.producer(id) == noNode || graph.type(id).dtype != DType::Int32)
        return std::nullopt;
    const auto& [shape, numbers] = known.of(id);
    if (!shape || !numbers || contains(*numbers, tflite::unknownNumber) || elementCount(*shape) != std::ssize(*numbers))
        return std::nullopt;
    return int32Constant("sizes", *shape, *numbers);
}

/// A TFLite model whose only signature has the entry's inputs and outputs in order.
Model runnableOf(const Model& model, const Entry& entry, Kernels kernels, const std::vector<Shape>& shapes,
                 Memory memory)
{
    tflite::checkWritable(model);
    // The other signatures would make each run cost as much as the whole file.
    const Model part = tflite::startingAt(model, entry.graph);
    const Entry main{entry.key, 0, entry.inputs, entry.outputs};
    if (kernels == Kernels::Gpu)
        return asExported(part, main);
    return withOneSignature(memory == Memory::AsPlanned ? tflite::withCurrentStoredShapes(part) : part, main, shapes,
                            memory);
}

Program programOf(const Model& model, const Entry& entry, Kernels kernels, const std::vector<Shape>& shapes,
                  Memory memory)
{
    if (formatOf(model).conversion)
        return programOf(converted(model, entry, kernels), entry, kernels, shapes, memory);
    const Model runnable = runnableOf(model, entry, kernels, shapes, memory);
    Program program{.model = {tflite::writeForRunning(runnable)}};
    if (kernels != Kernels::Gpu)
        program.stateBytes = tflite::stateBytesOf(program.model.pieces.front());
    program.customOps = fmt::format("{}", fmt::join(customOps(runnable), ", "));
    for (const Signature::Port& port : entry.outputs)
        program.outputTypes.push_back(model.graph(entry.graph).type(port.value).dtype);
    return program;
}

OpTimes opTimesOf(const Model& model, const Entry& entry, Kernels kernels, const std::vector<Shape>& shapes,
                  const Trace& trace)
{
    const Model native = formatOf(model).conversion ? converted(model, entry, kernels) : model;
    const Model runnable = runnableOf(native, entry, kernels, shapes, Memory::AsPlanned);
    std::vector<std::size_t> origins = tflite::graphsRunFrom(native, entry.graph);
    // A main graph that is also called runs as a copy at the end.
    origins.push_back(entry.graph);
    OpTimes times(model.graphs.size());
    for (std::size_t index = 0; index < std::min(trace.size(), runnable.graphs.size()); ++index) {
        if (const std::size_t origin = origins.at(index); origin < times.size())
            times[origin].merge(attribute(trace[index], runnable.graph(index), model.graph(origin)));
    }
    return times;
}

std::vector<Shape> certainShapes(const Model& model, const Entry& entry, const std::vector<Shape>& inputs)
{
    const Graph& graph = model.graph(entry.graph);
    if (formatOf(model).conversion)
        return {};
    tflite::GraphShapes known(graph);
    for (std::size_t slot = 0; slot < inputs.size(); ++slot)
        known.setShape(entry.inputs.at(slot).value, inputs[slot]);
    try {
        for (const NodeId id : graph.order())
            known.infer(graph.node(id));
    } catch (const Error&) {
        return {};
    }
    std::vector<Shape> shapes;
    for (const Signature::Port& port : entry.outputs) {
        const auto& shape = known.of(port.value).shape;
        if (!shape || dynamicCount(*shape) > 0 || shape->size() != graph.type(port.value).rank())
            return {};
        shapes.push_back(*shape);
    }
    return shapes;
}

Model withSizesFixed(const Model& model, const Entry& entry, const std::vector<Sample>& samples)
{
    const Graph& graph = model.graph(entry.graph);
    const auto inputs = commonShapes(samples);
    if (!inputs || formatOf(model).conversion)
        return model;
    tflite::GraphShapes known(graph);
    for (std::size_t slot = 0; slot < inputs->size(); ++slot)
        known.setShape(entry.inputs.at(slot).value, (*inputs)[slot]);
    Edit edit(graph);
    try {
        for (const NodeId id : graph.order()) {
            Node node = graph.node(id);
            known.infer(node);
            if (std::ranges::none_of(node.outputs, [&](ValueId output) {
                    return graph.has(output) && graph.type(output).dtype != DType::Int32;
                }))
                continue;
            for (ValueId& input : node.inputs) {
                if (auto list = knownList(graph, input, known))
                    input = edit.addNamed(std::move(*list));
            }
            if (node.inputs != graph.node(id).inputs)
                edit.replace(id, std::move(node));
        }
    } catch (const Error&) {
        return model;
    }
    return model.withGraph(entry.graph, std::move(edit).assembled());
}

std::filesystem::path libraryPath()
{
    const char* chosen = std::getenv("GRAFT_LITERT");
    return chosen ? chosen : programFolder().parent_path() / "lib" / "graft" / "libLiteRt.so";
}

} // namespace

const Backend& backend()
{
    static const Backend liteRt{"LiteRT", libraryPath, programOf, opTimesOf, certainShapes, withSizesFixed, true};
    return liteRt;
}

} // namespace graft::litert
