#include "core/run/runtime.h"

#include "core/graph/lists.h"
#include "core/io/format.h"
#include "core/io/mapped_file.h"
#include "core/run/slices.h"

#include <fmt/format.h>

namespace graft {
namespace {

constexpr std::chrono::minutes timeLimit{5};

/// Tensors take longer to get from the system than to fill, so the worker's heap keeps what is freed, in huge pages.
constexpr const char* heapSettings =
    "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1:glibc.malloc.top_pad=0x8000000:"
    "glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.trim_threshold=0x10000000";

Noise::Reading readingOf(const Quantization& stored, const Ranges& relevant, ValueId reference)
{
    Noise::Reading reading{stored.empty() ? 1 : stored.scales.front(), static_cast<float>(stored.zeroPoint())};
    if (const auto range = relevant.find(reference); range != relevant.end())
        std::tie(reading.low, reading.high) = std::pair(range->second.min, range->second.max);
    return reading;
}

} // namespace

Runtime::Runtime(std::filesystem::path library)
    : m_library(std::move(library)),
      m_worker(programFolder() / "graft-worker", std::getenv("GLIBC_TUNABLES") ? "" : heapSettings)
{
}

Program Runtime::located(Program program, const Backend& backend) const
{
    program.backend = backend.name;
    program.library = m_library.empty() ? backend.library() : m_library;
    if (std::error_code ignored; !std::filesystem::exists(program.library, ignored))
        throw RuntimeUnavailable(
            fmt::format("the {} library is missing: there is no {}", backend.name, program.library));
    return program;
}

Program Runtime::programOf(const Model& model, const Entry& entry, Kernels kernels, const std::vector<Shape>& shapes,
                           Memory memory) const
{
    Program program = backendOf(model).prepare(model, entry, kernels, shapes, memory);
    program.kernels = kernels;
    return located(std::move(program), backendOf(model));
}

template <typename Request>
decltype(answer(std::declval<Request>())) Runtime::call(const Request& request, const std::stop_token& stop)
{
    try {
        const std::scoped_lock lock(m_mutex);
        const Parcel parcel{wire::piecesOf(request), fileBehind};
        return wire::decode<decltype(answer(request))>(m_worker.call(Request::kind, parcel, timeLimit, stop));
    } catch (const Refused& refusal) {
        throw RuntimeRefused(refusal.what());
    } catch (const WorkerCrashed& crash) {
        throw RuntimeCrashed(fmt::format("{} cannot run it: {}", request.program.backend, crash.what()));
    } catch (const WorkerLost& lost) {
        throw RuntimeUnavailable(lost.what());
    }
}

std::future<void> Runtime::warmUp(const Backend& backend, const std::stop_token& stop)
{
    return std::async(std::launch::async, [this, &backend, stop] { call(LoadRequest{located({}, backend)}, stop); });
}

std::vector<Sample> Runtime::run(const Model& model, const Entry& entry, std::vector<Sample> samples, Kernels kernels,
                                 const std::stop_token& stop)
{
    // XNNPACK needs the sizes of the outputs, so a plain run finds them first.
    const bool needsShapes = kernels == Kernels::Xnnpack && !samples.empty();
    const auto shapes = needsShapes ? shapesOf(run(model, entry, {samples.front()}, Kernels::Builtin, stop).front())
                                    : std::vector<Shape>{};
    return call(RunRequest{programOf(model, entry, kernels, shapes), std::move(samples)}, stop).results;
}

std::vector<Shape> Runtime::outputShapes(const Model& model, const Entry& entry, const Sample& sample,
                                         const std::stop_token& stop)
{
    const auto shapes = backendOf(model).certainShapes(model, entry, shapesOf(sample));
    return shapes.empty() ? shapesOf(run(model, entry, {sample}, Kernels::Builtin, stop).front()) : shapes;
}

Sample Runtime::runAsDeployed(const Model& model, const Entry& entry, const Sample& sample, Kernels kernels,
                              const std::stop_token& stop)
{
    // XNNPACK does not survive a run that is tried again with more room for its outputs.
    const auto shapes = kernels == Kernels::Xnnpack ? outputShapes(model, entry, sample, stop)
                                                    : backendOf(model).certainShapes(model, entry, shapesOf(sample));
    return call(RunRequest{programOf(model, entry, kernels, shapes, Memory::AsPlanned), {sample}}, stop)
        .results.front();
}

GpuReply Runtime::runOnGpu(const Model& model, const Entry& entry, const Sample& sample, const std::stop_token& stop)
{
    GpuReply reply = call(GpuRequest{programOf(model, entry, Kernels::Gpu), sample}, stop);
    if (!reply.hasDriver)
        throw RuntimeUnavailable(
            "there is no Vulkan driver that LiteRT can use. Install one for the GPU, or Mesa's lavapipe");
    return reply;
}

std::pair<Program, std::vector<Shape>> Runtime::programToTime(const Model& model, const Entry& entry,
                                                              const Sample& sample, Timing timing,
                                                              const std::stop_token& stop)
{
    std::vector<Shape> shapes;
    try {
        shapes = outputShapes(model, entry, sample, stop);
    } catch (const RuntimeRefused&) {
        // XNNPACK has kernels for some custom ops that the interpreter lacks.
        if (customOps(model).empty())
            throw;
        for (const Signature::Port& port : entry.outputs)
            shapes.push_back(model.graph(entry.graph).value(port.value).concreteShape());
    }
    Program program = programOf(model, entry, timing.kernels, shapes, Memory::AsPlanned);
    program.threads = timing.threads;
    return {std::move(program), shapes};
}

std::vector<double> Runtime::time(const Model& model, const Entry& entry, const Sample& sample, Timing timing,
                                  std::uint32_t runs, const std::stop_token& stop)
{
    return call(TimeRequest{programToTime(model, entry, sample, timing, stop).first, sample, runs}, stop);
}

OpTimes Runtime::profile(const Model& model, const Entry& entry, const Sample& sample, Timing timing,
                         std::uint32_t runs, const std::stop_token& stop)
{
    auto [program, shapes] = programToTime(model, entry, sample, timing, stop);
    program.isProfiled = true;
    const Trace trace = call(ProfileRequest{{std::move(program), sample, runs}}, stop);
    return backendOf(model).attribute(model, entry, timing.kernels, shapes, trace);
}

auto Runtime::callFastest(const Model& model, bool hasShapes, const auto& request, const std::stop_token& stop)
{
    try {
        if (hasShapes) {
            auto fast = request(Kernels::Xnnpack);
            fast.mayShareSamples = !hasState(model);
            return call(fast, stop);
        }
    } catch (const Error&) {
        // The builtin kernels run more models, and give better reasons.
    }
    return call(request(Kernels::Builtin), stop);
}

RunReply Runtime::survey(const Model& model, const Entry& entry, std::size_t summarized,
                         const std::vector<Sample>& samples, const std::stop_token& stop,
                         const std::vector<PatchRequest>& patches)
{
    const auto inputs = commonShapes(samples);
    const auto shapes = inputs ? backendOf(model).certainShapes(model, entry, *inputs) : std::vector<Shape>{};
    const auto request = [&](Kernels kernels) {
        const Program program =
            kernels == Kernels::Xnnpack
                ? programOf(backendOf(model).withSizesFixed(model, entry, samples), entry, kernels, shapes)
                : programOf(model, entry, kernels);
        return RunRequest{program, samples, summarized, false, patches};
    };
    return callFastest(model, !shapes.empty() && !hasState(model), request, stop);
}

std::vector<std::vector<Noise>> Runtime::noiseOf(const Model& model, Entry entry,
                                                 const std::vector<Candidate>& candidates,
                                                 const std::vector<Sample>& samples, const std::stop_token& stop)
{
    std::vector<ValueId> tensors;
    for (const Candidate& candidate : candidates) {
        append(tensors, candidate.feeds);
        append(tensors, candidate.references);
    }
    sortUnique(tensors);
    entry.outputs = portsOf(model.graph(entry.graph), tensors);
    if (isWorthSlicing(model.graph(entry.graph)))
        return noiseInSlices(model, entry, candidates, samples, stop);
    const auto positionOf = [&](ValueId id) {
        return static_cast<std::uint32_t>(std::ranges::lower_bound(tensors, id) - tensors.begin());
    };
    const auto inputs = commonShapes(samples);
    const auto known = inputs ? backendOf(model).certainShapes(model, entry, *inputs) : std::vector<Shape>{};
    const auto request = [&](Kernels kernels) {
        const auto shapes = [&](const std::vector<ValueId>& ids, Kernels chosen) {
            std::vector<Shape> some(chosen == Kernels::Xnnpack ? ids.size() : 0);
            std::ranges::transform(std::span(ids).first(some.size()), some.begin(),
                                   [&](ValueId id) { return known[positionOf(id)]; });
            return some;
        };
        NoiseRequest made{programOf(model, entry, kernels, shapes(tensors, kernels)), samples};
        for (const auto& [other, otherEntry, feeds, references, relevant, avoidsXnnpack] : candidates) {
            const Kernels chosen = avoidsXnnpack ? Kernels::Builtin : kernels;
            auto& candidate = made.candidates.emplace_back();
            candidate.program = programOf(other, otherEntry, chosen, shapes(references, chosen));
            std::ranges::transform(feeds, std::back_inserter(candidate.feeds), positionOf);
            std::ranges::transform(references, std::back_inserter(candidate.references), positionOf);
            for (const Signature::Port& port : otherEntry.outputs) {
                const Quantization& stored = other.graph(otherEntry.graph).value(port.value).quantization;
                candidate.readings.push_back(readingOf(stored, relevant, references.at(candidate.readings.size())));
            }
        }
        return made;
    };
    return callFastest(model, !known.empty(), request, stop);
}

/// No one run holds all the tensors then, so they are compared here rather than in the worker.
std::vector<std::vector<Noise>> Runtime::noiseInSlices(const Model& model, const Entry& entry,
                                                       const std::vector<Candidate>& candidates,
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
    for (const Candidate& candidate : candidates) {
        std::vector<Sample> inputs(samples.size());
        for (std::size_t sample = 0; sample < samples.size(); ++sample) {
            for (const ValueId feed : candidate.feeds)
                inputs[sample].push_back(exactOf(sample, feed));
        }
        const auto results = runInSlices(*this, candidate.model, candidate.entry, inputs, Kernels::Builtin, stop);
        std::vector<Noise>& noise = found.emplace_back(candidate.references.size());
        for (std::size_t slot = 0; slot < noise.size(); ++slot) {
            const ValueId reference = candidate.references[slot];
            const Value& stored =
                candidate.model.graph(candidate.entry.graph).value(candidate.entry.outputs[slot].value);
            for (std::size_t sample = 0; sample < samples.size(); ++sample)
                noise[slot].add(aligned(exactOf(sample, reference)), aligned(results[sample][slot]),
                                readingOf(stored.quantization, candidate.relevant, reference));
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
        const auto& conversion = formatOf(model).conversion;
        return conversion ? conversion->correct(graph, std::move(results)) : results;
    };
}

} // namespace graft
