#include "core/check/gpu_run.h"

#include "core/check/side.h"
#include "core/graph/print.h"
#include "core/rewrite/rounding.h"
#include <cmath>

namespace graft {
namespace {

double relativeError(const Side& side, const Sample& expected, const Sample& got)
{
    double largest = 0;
    for (std::size_t slot = 0; slot < expected.size(); ++slot) {
        const Quantization& scale = side.output(slot).quantization;
        const Difference difference = differenceOf(expected[slot], scale, got.at(slot), scale);
        if (difference.largest > 0)
            largest = std::max(largest, difference.largest / std::max(difference.magnitude, 1e-9));
    }
    return largest;
}

} // namespace

std::string GpuRun::text() const
{
    if (!largestError)
        return fmt::format("It did not run on this machine's GPU: {}.", failure);
    const std::string share =
        otherOps == 0 ? fmt::format("all {}", countText(acceleratedOps, "op"))
                      : fmt::format("{}, and left {} to the CPU", countText(acceleratedOps, "op"), otherOps);
    std::string error = std::isfinite(*largestError)
                            ? fmt::format("by up to {:.2f}% of their size", *largestError * 100)
                            : "by NaN or infinity";
    if (*largestError < 1e-4)
        error = "by under 0.01% of their size";
    return fmt::format("This machine's GPU ran {}. Results differ from the CPU's {}{}.", share, error,
                       *largestError <= allowedError ? "" : ", which is too much");
}

GpuRun runOnGpu(const Model& model, const std::optional<Dataset>& data, const std::stop_token& stop)
{
    GpuRun run{.largestError = 0, .allowedError = 0.01};
    for (const Entry& entry : entriesOf(model)) {
        const Side side{model, entry};
        const std::int64_t opCount = std::ssize(side.graph().order());
        if (hasIntegerSteps(side.graph()))
            run.allowedError = 0.25;
        const Sample sample = data && data->fits(model, entry) ? data->firstSamples(model, entry, 1).front()
                                                               : side.randomSamples(InputStyle::Declared).front();
        // A driver keeps threads and memory until its process ends.
        Runtime runtime;
        try {
            const GpuReply reply = runtime.runOnGpu(model, entry, sample, stop);
            const Sample expected = runtime.run(model, entry, {sample}, Kernels::Builtin, stop).front();
            run.acceleratedOps += reply.otherOps == 0 ? opCount : reply.acceleratedOps;
            run.otherOps += reply.otherOps;
            run.largestError = std::max(*run.largestError, relativeError(side, expected, reply.results));
        } catch (const RuntimeRefused& refusal) {
            return {.otherOps = sizeOf(model).ops, .failure = refusal.what()};
        }
    }
    return run;
}

} // namespace graft
