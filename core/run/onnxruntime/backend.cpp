#include "core/run/backend.h"

#include "core/formats/onnx/format.h"
#include "core/run/onnxruntime/api.h"
#include "core/worker/worker_process.h"

namespace graft::onnxruntime {
namespace {

std::filesystem::path libraryPath()
{
    const char* chosen = std::getenv("GRAFT_ONNXRUNTIME");
    return chosen ? chosen : programFolder().parent_path() / "lib" / "graft" / libraryName;
}

Program programOf(const Model& model, const Entry& entry, Kernels kernels, const std::vector<Shape>& /*shapes*/,
                  Memory /*memory*/)
{
    if (kernels == Kernels::Gpu)
        fail("only a TFLite model runs on the GPU. Convert it first");
    auto [pieces, weights] = onnx::writeForRunning(model, entry.graph, valuesOf(entry.inputs), valuesOf(entry.outputs));
    return {.model = {std::move(pieces)}, .weights = {std::move(weights)}};
}

OpTimes opTimesOf(const Model& model, const Entry& /*entry*/, Kernels /*kernels*/, const std::vector<Shape>& /*shapes*/,
                  const Trace& trace)
{
    OpTimes times(model.graphs.size());
    for (std::size_t graph = 0; graph < std::min(trace.size(), times.size()); ++graph) {
        for (const Event& event : trace[graph]) {
            if (model.graph(graph).has(idAt<NodeId>(event.op)))
                times[graph][idAt<NodeId>(event.op)].seconds += event.seconds;
        }
    }
    return times;
}

} // namespace

const Backend& backend()
{
    // It allocates its outputs itself, so it needs no shapes and no fixed sizes.
    static const Backend runtime{
        "ONNX Runtime",
        libraryPath,
        programOf,
        opTimesOf,
        [](const Model&, const Entry&, const std::vector<Shape>&) { return std::vector<Shape>(); },
        [](const Model& model, const Entry&, const std::vector<Sample>&) { return model; }};
    return runtime;
}

} // namespace graft::onnxruntime
