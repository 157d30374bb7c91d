#pragma once

#include "core/data/dataset.h"
#include "core/graph/progress.h"
#include "core/run/runtime.h"

namespace graft {

/// For each graph, something for each of some ops.
template <typename Item>
using ByOp = std::vector<std::unordered_map<NodeId, Item>>;

struct CalibrationPlan {
    /// How many patches of its input each of some layers should get. See `PatchRequest`.
    ByOp<std::size_t> patchCounts;
    /// Only the inputs of those layers are measured.
    bool isForPatchesAlone = false;
    /// If there are enough samples, some are kept back to test on.
    bool holdsOut = false;
};

/// What the float tensors of a model held on some data.
struct Calibration {
    /// For each graph. A tensor that the data did not reach is absent.
    std::vector<std::unordered_map<ValueId, Summary>> summaries;
    ByOp<std::vector<float>> patches;
    /// With those that were kept back.
    std::int64_t sampleCount = 0;
    /// Why a part of the model did not run, if one did not.
    std::string gap;

    const Summary* find(std::size_t graph, ValueId id) const;
    Ranges rangesOf(std::size_t graph) const;
    /// Empty if it has none.
    std::span<const float> patchesOf(std::size_t graph, NodeId layer) const;
};

/// Runs every entry that the data fits, and the subgraphs that those call. Throws `Error` if it fits none.
Calibration calibrate(Runtime& runtime, const Model& model, const Dataset& data, const Progress& progress,
                      const std::stop_token& stop, const CalibrationPlan& plan = {});

/// Samples to judge a quantized model on.
struct TestSamples {
    Entry entry;
    /// Those that a calibration keeps back, which come first, and then others from all over the data.
    std::vector<Sample> samples;
    std::size_t heldOut = 0;
};

/// For each entry that the data fits: those that are kept back, if `holdsOut`, and others up to a total of `count`.
std::vector<TestSamples> testSamplesOf(const Model& model, const Dataset& data, bool holdsOut, std::size_t count);

/// Lets rules take ranges from the data. The runtime must outlive the options.
void measureRangesOn(RewriteOptions& options, Runtime& runtime, Dataset data);

/// The graph of an entry without the ops that LiteRT cannot load or has no kernel for, and without all after them.
Model runnablePart(const Model& model, const Entry& entry);

} // namespace graft
