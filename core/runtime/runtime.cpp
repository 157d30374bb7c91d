#include "core/runtime/runtime.h"

#include "core/tflite/op_table.h"
#include "core/tflite/writer.h"
#include "core/worker/wire.h"

#include <fmt/format.h>

#include <set>

namespace graft {
namespace {

constexpr std::chrono::minutes timeLimit{5};

std::vector<Signature::Port> portsOf(const Graph& graph, const std::vector<ValueId>& ids)
{
    std::vector<Signature::Port> ports;
    ports.reserve(ids.size());
    for (const ValueId id : ids)
        ports.push_back({graph.value(id).name, id});
    return ports;
}

std::set<std::string> customOps(const Model& model)
{
    std::set<std::string> names;
    for (const auto& graph : model.graphs) {
        for (const NodeId id : graph->order()) {
            if (graph->dialect().family(graph->node(id)) == Family::Custom)
                names.insert(graph->node(id).op);
        }
    }
    return names;
}

/// The model with one signature, whose keys sort in the order of the entry.
///
/// LiteRT does not fill the caller's buffer for an output that a kernel resizes as it runs, or that is also an input,
/// and reports no error. So each output goes through a CAST to its own type, which is a plain copy.
Model runnable(const Model& model, const Entry& entry, const Sample& expected)
{
    Edit edit(model.graph(entry.graph));
    const Graph& graph = edit.graph();
    Signature signature{"run", entry.graph};
    const auto keyAfter = [](const std::vector<Signature::Port>& ports) { return fmt::format("{:08}", ports.size()); };
    std::vector<ValueId> inputs;
    std::vector<ValueId> copies;
    for (const Signature::Port& port : entry.inputs)
        signature.inputs.push_back({keyAfter(signature.inputs), inputs.emplace_back(port.value)});
    const auto copyOf = [&](ValueId id, const Shape& nominal) {
        Node copy = tflite::makeNode("CAST");
        copy.inputs = {id};
        copy.outputs = {edit.addValue(
            {.name = fmt::format("copy {}", graph.valueLimit()), .type = graph.type(id), .nominalShape = nominal})};
        return graph.output(edit.addNode(std::move(copy)));
    };
    for (const Signature::Port& port : entry.outputs) {
        const Shape nominal =
            expected.empty() ? graph.value(port.value).nominalShape : expected.at(copies.size()).shape;
        signature.outputs.push_back({keyAfter(signature.outputs), copies.emplace_back(copyOf(port.value, nominal))});
    }
    edit.setInterface(std::move(inputs), std::move(copies));
    // A second reader keeps a tensor's memory from being written in place. So a check compares what two graphs mean,
    // even where LiteRT's planner would get one of them wrong.
    for (auto found = graph.dialect().overwrites(graph); !found.empty(); found = graph.dialect().overwrites(graph)) {
        for (const Overwrite& overwrite : found) {
            for (const ValueId tensor : overwrite.chain)
                copyOf(tensor, {});
        }
    }
    return Model{model.graphs, {signature}}.withGraph(entry.graph, std::move(edit).assembled());
}

} // namespace

Entry mainEntry(const Model& model)
{
    const Graph& main = model.graph(0);
    return {{}, 0, portsOf(main, main.inputs()), portsOf(main, main.outputs())};
}

std::vector<Entry> entriesOf(const Model& model)
{
    std::vector<Entry> entries;
    bool coversMain = false;
    for (const Signature& signature : model.signatures) {
        const Graph& graph = model.graph(signature.graph);
        if (signature.inputs.size() != graph.inputs().size() || signature.outputs.empty())
            continue;
        entries.push_back({signature.key, signature.graph, signature.inputs, signature.outputs});
        coversMain = coversMain || (signature.graph == 0 && signature.outputs.size() >= graph.outputs().size());
    }
    if (!coversMain)
        entries.insert(entries.begin(), mainEntry(model));
    return entries;
}

std::filesystem::path Runtime::defaultLibrary()
{
    const char* chosen = std::getenv("GRAFT_LITERT");
    return chosen ? chosen : programFolder().parent_path() / "lib" / "graft" / "libLiteRt.so";
}

Runtime::Runtime(std::filesystem::path library) : m_library(std::move(library)) {}

RunReply Runtime::call(const Model& model, const Entry& entry, RunRequest request, const std::stop_token& stop,
                       const Sample& expected)
{
    if (std::error_code ignored; !std::filesystem::exists(m_library, ignored))
        throw RuntimeUnavailable(fmt::format("the LiteRT library is missing: there is no {}", m_library.string()));
    tflite::checkWritable(model);
    request.library = m_library;
    request.model = tflite::write(runnable(model, entry, expected)).joined();
    for (const Signature::Port& port : entry.outputs)
        request.outputTypes.push_back(model.graph(entry.graph).type(port.value).dtype);
    try {
        const std::scoped_lock lock(m_mutex);
        return wire::decode<RunReply>(m_worker.call(MessageKind::Run, wire::encode(request), timeLimit, stop));
    } catch (const WorkerLost& lost) {
        throw RuntimeUnavailable(lost.what());
    } catch (const Error& error) {
        // For the custom ops that a delegate may take over, LiteRT has a placeholder that does not know its name.
        if (std::string_view(error.what()).find("Stub operation") != std::string_view::npos)
            fail("LiteRT cannot run it: one of its custom ops ({}) has no kernel", fmt::join(customOps(model), ", "));
        throw;
    }
}

std::vector<Sample> Runtime::run(const Model& model, const Entry& entry, std::vector<Sample> samples, Kernels kernels,
                                 const std::stop_token& stop)
{
    return call(model, entry, {.kernels = kernels, .samples = std::move(samples)}, stop).results;
}

std::vector<double> Runtime::time(const Model& model, const Entry& entry, Sample sample, std::uint32_t runs,
                                  const std::stop_token& stop)
{
    // XNNPACK writes past an output that is larger than the file says, so a plain run finds the sizes first.
    const Graph& graph = model.graph(entry.graph);
    const bool isStatic = std::ranges::all_of(
        entry.outputs, [&](const Signature::Port& port) { return graph.type(port.value).isStatic(); });
    const Sample expected = isStatic ? Sample{} : run(model, entry, {sample}, Kernels::Builtin, stop).front();
    return call(model, entry, {.kernels = Kernels::Xnnpack, .samples = {std::move(sample)}, .timedRuns = runs}, stop,
                expected)
        .seconds;
}

Evaluator Runtime::evaluator()
{
    return [this](const Graph& graph, const std::stop_token& stop) {
        const Model model = Model::of(graph);
        Sample results = run(model, mainEntry(model), {Sample{}}, Kernels::Builtin, stop).front();
        // They become weights, and should not keep the whole message alive or be misaligned in it.
        for (Tensor& result : results)
            result.data = Buffer::ofText(result.data.text());
        return results;
    };
}

} // namespace graft
