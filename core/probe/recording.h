#pragma once

#include "core/data/dataset.h"
#include "core/probe/classes.h"
#include "core/probe/tapping.h"

namespace graft {

/// What some tensors held over all samples of some data.
struct Recording {
    struct Track {
        std::size_t graph = 0;
        ValueId tensor = noValue;
        /// With the samples stacked on the first axis. Empty if their shapes differ in another.
        std::optional<Shape> shape;
        /// With no histogram.
        Statistics statistics;
        std::size_t count = 0;
        /// Of an output, for the first sample.
        std::vector<ClassScore> classes;
        /// The real numbers of each sample, if they were asked for.
        std::vector<Tensor> samples;
    };

    std::int64_t samples = 0;
    std::vector<Track> tracks;
    NodeId firstNotFinite = noNode;
};

/// Each graph is the entry's, or one that it runs.
using TensorsByGraph = std::vector<std::pair<std::size_t, std::vector<ValueId>>>;

/// Of random data, it takes one sample. A model with state gets all samples in one run, so that the state carries over.
Recording record(Runtime& runtime, const Model& model, const Entry& entry, const TensorsByGraph& tensors,
                 const Dataset& data, bool keepsNumbers, const std::stop_token& stop = {});

/// A .npz file with an array for each track, by the name of its tensor. Throws `Error` if one cannot be stacked.
Buffer npzOf(const Recording& recording, const Model& model);

} // namespace graft
