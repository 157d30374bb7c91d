#pragma once

#include "core/data/dataset.h"
#include "core/graph/progress.h"
#include "core/run/runtime.h"

namespace graft {

/// What the float tensors of a model held on some data.
struct Calibration {
    /// For each graph. A tensor that the data did not reach is absent.
    std::vector<std::unordered_map<ValueId, Summary>> summaries;
    std::int64_t sampleCount = 0;
    /// Why a part of the model did not run, if one did not.
    std::string gap;

    const Summary* find(std::size_t graph, ValueId id) const;
    Ranges rangesOf(std::size_t graph) const;
};

/// Runs every entry that the data fits, and the subgraphs that those call. Throws `Error` if it fits none.
Calibration calibrate(Runtime& runtime, const Model& model, const Dataset& data, const Progress& progress,
                      const std::stop_token& stop);

/// Lets rules take ranges from the data. The runtime must outlive the options.
void measureRangesOn(RewriteOptions& options, Runtime& runtime, Dataset data);

/// The graph of an entry without the ops that LiteRT cannot load or has no kernel for, and without all after them.
Model runnablePart(const Model& model, const Entry& entry);

} // namespace graft
