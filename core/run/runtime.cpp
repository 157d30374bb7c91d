#include "core/run/runtime.h"

#include "core/graph/lists.h"
#include "core/io/mapped_file.h"
#include "core/run/frozen_constants.h"
#include "core/run/program.h"
#include "core/run/slices.h"
#include "core/worker/wire.h"

#include <fmt/format.h>

#include <set>

namespace graft {
namespace {

constexpr std::chrono::minutes timeLimit{5};

bool hasState(const Model& model)
{
    return std::ranges::any_of(model.graphs, [](const auto& graph) {
        return std::ranges::any_of(graph->values(), [&](ValueId id) {
            return graph->type(id).dtype == DType::Resource || graph->value(id).storage == Storage::Variable;
        });
    });
}

Noise::Reading readingOf(const Quantization& stored, const Ranges& relevant, ValueId reference)
{
    Noise::Reading reading{stored.empty() ? 1 : stored.scales.front(), static_cast<float>(stored.zeroPoint())};
    if (const auto range = relevant.find(reference); range != relevant.end())
        std::tie(reading.low, reading.high) = std::pair(range->second.min, range->second.max);
    return reading;
}

} // namespace

std::filesystem::path Runtime::defaultLibrary()
{
    const char* chosen = std::getenv("GRAFT_LITERT");
    return chosen ? chosen : programFolder().parent_path() / "lib" / "graft" / "libLiteRt.so";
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

Runtime::Runtime(std::filesystem::path library) : m_library(std::move(library)) {}

RunReply Runtime::call(const Model& model, RunRequest request, const std::stop_token& stop)
{
    if (std::error_code ignored; !std::filesystem::exists(m_library, ignored))
        throw RuntimeUnavailable(fmt::format("the LiteRT library is missing: there is no {}", m_library.string()));
    request.library = m_library;
    RunReply reply;
    try {
        const std::scoped_lock lock(m_mutex);
        const Parcel parcel{wire::piecesOf(request), fileBehind};
        reply = wire::decode<RunReply>(m_worker.call(MessageKind::Run, parcel, timeLimit, stop));
    } catch (const WorkerCrashed& crash) {
        throw RuntimeCrashed(fmt::format("LiteRT cannot run it: {}", crash.what()));
    } catch (const WorkerLost& lost) {
        throw RuntimeUnavailable(lost.what());
    }
    // For the custom ops that a delegate may take over, LiteRT has a placeholder that does not know its name.
    if (reply.refusal.find("Stub operation") != std::string::npos)
        reply.refusal = fmt::format("LiteRT cannot run it: one of its custom ops ({}) has no kernel",
                                    fmt::join(customOps(model), ", "));
    if (!reply.refusal.empty())
        throw RuntimeRefused(reply.refusal);
    return reply;
}

std::future<void> Runtime::warmUp(const std::stop_token& stop)
{
    return std::async(std::launch::async, [this, stop] { call({}, {}, stop); });
}

std::vector<Sample> Runtime::run(const Model& model, const Entry& entry, std::vector<Sample> samples, Kernels kernels,
                                 const std::stop_token& stop)
{
    // XNNPACK needs the sizes of the outputs, so a plain run finds them first.
    const bool needsShapes = kernels == Kernels::Xnnpack && !samples.empty();
    const auto shapes = needsShapes ? shapesOf(run(model, entry, {samples.front()}, Kernels::Builtin, stop).front())
                                    : std::vector<Shape>{};
    return call(
               model,
               {.program = programOf(model, entry, kernels, shapes), .kernels = kernels, .samples = std::move(samples)},
               stop)
        .results;
}

Sample Runtime::runAsDeployed(const Model& model, const Entry& entry, const Sample& sample, Kernels kernels,
                              const std::stop_token& stop)
{
    auto shapes = certainShapes(model, entry, shapesOf(sample));
    // XNNPACK does not survive a run that is tried again with more room for its outputs.
    if (shapes.empty() && kernels == Kernels::Xnnpack)
        shapes = shapesOf(run(model, entry, {sample}, Kernels::Builtin, stop).front());
    const Program program = programOf(model, entry, kernels, shapes, Memory::AsPlanned);
    return call(model, {.program = program, .kernels = kernels, .samples = {sample}}, stop).results.front();
}

std::vector<double> Runtime::time(const Model& model, const Entry& entry, Sample sample, std::uint32_t runs,
                                  const std::stop_token& stop)
{
    auto shapes = certainShapes(model, entry, shapesOf(sample));
    if (shapes.empty())
        shapes = shapesOf(run(model, entry, {sample}, Kernels::Builtin, stop).front());
    const Kernels kernels = Kernels::Xnnpack;
    return call(model,
                {.program = programOf(model, entry, kernels, shapes),
                 .kernels = kernels,
                 .samples = {std::move(sample)},
                 .timedRuns = runs},
                stop)
        .seconds;
}

RunReply Runtime::callFastest(const Model& model, bool hasShapes, const std::function<RunRequest(Kernels)>& request,
                              const std::stop_token& stop)
{
    try {
        if (hasShapes) {
            RunRequest fast = request(Kernels::Xnnpack);
            fast.mayShareSamples = !hasState(model);
            return call(model, std::move(fast), stop);
        }
    } catch (const Error&) {
        // The builtin kernels take more, and say better what they do not.
    }
    return call(model, request(Kernels::Builtin), stop);
}

RunReply Runtime::survey(const Model& model, const Entry& entry, std::size_t summarized,
                         const std::vector<Sample>& samples, const std::stop_token& stop)
{
    const auto inputs = commonShapes(samples);
    const auto shapes = inputs ? certainShapes(model, entry, *inputs) : std::vector<Shape>{};
    const auto request = [&](Kernels kernels) {
        const Program program = kernels == Kernels::Xnnpack
                                    ? programOf(withSizesFixed(model, entry, samples), entry, kernels, shapes)
                                    : programOf(model, entry, kernels);
        return RunRequest{.program = program, .kernels = kernels, .samples = samples, .summarized = summarized};
    };
    return callFastest(model, !shapes.empty() && !hasState(model), request, stop);
}

std::vector<std::vector<Noise>> Runtime::noiseOf(const Model& model, Entry entry,
                                                 const std::vector<Contender>& contenders,
                                                 const std::vector<Sample>& samples, const std::stop_token& stop)
{
    std::vector<ValueId> tensors;
    for (const Contender& contender : contenders) {
        append(tensors, contender.feeds);
        append(tensors, contender.references);
    }
    sortUnique(tensors);
    entry.outputs = portsOf(model.graph(entry.graph), tensors);
    if (isWorthSlicing(model.graph(entry.graph)))
        return noiseInSlices(model, entry, contenders, samples, stop);
    const auto positionOf = [&](ValueId id) {
        return static_cast<std::uint32_t>(std::ranges::lower_bound(tensors, id) - tensors.begin());
    };
    const auto inputs = commonShapes(samples);
    const auto known = inputs ? certainShapes(model, entry, *inputs) : std::vector<Shape>{};
    const auto request = [&](Kernels kernels) {
        const auto shapes = [&](const std::vector<ValueId>& ids, Kernels chosen) {
            std::vector<Shape> some(chosen == Kernels::Xnnpack ? ids.size() : 0);
            std::ranges::transform(std::span(ids).first(some.size()), some.begin(),
                                   [&](ValueId id) { return known[positionOf(id)]; });
            return some;
        };
        RunRequest made{.program = programOf(model, entry, kernels, shapes(tensors, kernels)),
                        .kernels = kernels,
                        .samples = samples};
        for (const auto& [other, way, feeds, references, relevant, avoidsXnnpack] : contenders) {
            const Kernels chosen = avoidsXnnpack ? Kernels::Builtin : kernels;
            Rival& rival = made.rivals.emplace_back(
                Rival{.program = programOf(other, way, chosen, shapes(references, chosen)), .kernels = chosen});
            std::ranges::transform(feeds, std::back_inserter(rival.feeds), positionOf);
            for (const Signature::Port& port : way.outputs) {
                const Quantization& stored = other.graph(way.graph).value(port.value).quantization;
                const ValueId reference = references.at(rival.pairings.size());
                rival.pairings.push_back({positionOf(reference), readingOf(stored, relevant, reference)});
            }
        }
        return made;
    };
    return callFastest(model, !known.empty(), request, stop).noise;
}

/// No one run holds all the tensors then, so they are compared here rather than in the worker.
std::vector<std::vector<Noise>> Runtime::noiseInSlices(const Model& model, const Entry& entry,
                                                       const std::vector<Contender>& contenders,
                                                       const std::vector<Sample>& samples, const std::stop_token& stop)
{
    const std::vector<ValueId> tensors = valuesOf(entry.outputs);
    const std::vector<Sample> exact = runInSlices(*this, model, entry, samples, Kernels::Builtin, stop);
    const auto exactOf = [&](std::size_t sample, ValueId id) -> const Tensor& {
        return exact[sample][static_cast<std::size_t>(std::ranges::lower_bound(tensors, id) - tensors.begin())];
    };
    const auto aligned = [](const Tensor& tensor) {
        return Tensor{tensor.dtype, tensor.shape, Buffer::ofText(tensor.data.text())};
    };
    std::vector<std::vector<Noise>> found;
    for (const Contender& contender : contenders) {
        std::vector<Sample> inputs(samples.size());
        for (std::size_t sample = 0; sample < samples.size(); ++sample) {
            for (const ValueId feed : contender.feeds)
                inputs[sample].push_back(exactOf(sample, feed));
        }
        const auto results = runInSlices(*this, contender.model, contender.entry, inputs, Kernels::Builtin, stop);
        std::vector<Noise>& noise = found.emplace_back(contender.references.size());
        for (std::size_t slot = 0; slot < noise.size(); ++slot) {
            const ValueId reference = contender.references[slot];
            const Value& stored =
                contender.model.graph(contender.entry.graph).value(contender.entry.outputs[slot].value);
            for (std::size_t sample = 0; sample < samples.size(); ++sample)
                noise[slot].add(aligned(exactOf(sample, reference)), aligned(results[sample][slot]),
                                readingOf(stored.quantization, contender.relevant, reference));
        }
    }
    return found;
}

Evaluator Runtime::evaluator()
{
    return [this](const Graph& graph, const std::stop_token& stop) {
        const Model model = Model::of(graph);
        Sample results = run(model, entryOf(model), {Sample{}}, Kernels::Builtin, stop).front();
        // They become weights, and should not keep the whole message alive or be misaligned in it.
        for (Tensor& result : results)
            result.data = Buffer::ofText(result.data.text());
        return withTensorFlowInfinities(graph, std::move(results));
    };
}

} // namespace graft
