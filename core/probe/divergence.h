#pragma once

#include "core/data/dataset.h"
#include "core/graph/progress.h"
#include "core/run/runtime.h"

namespace graft {

/// How far the tensors of two models are apart, for one sample.
struct Divergence {
    /// Nearer than this, rounding alone may be the cause.
    static constexpr double roundingDecibels = 80;

    struct Pair {
        ValueId tensor = noValue;
        Noise noise;
    };

    std::size_t graph = 0;
    std::string sample;
    /// The tensors that both compute with one shape, in the order of the second model.
    std::vector<Pair> pairs;

    /// The first pair that is further apart than rounding, or null.
    const Pair* start() const;
};

struct FedModel {
    const Model& model;
    const Entry& entry;
    const Sample& inputs;
};

/// The tensors that correspond have the same ids. It holds few of them at a time.
Divergence divergenceOf(Runtime& runtime, const FedModel& before, const FedModel& after, const Progress& progress,
                        const std::stop_token& stop);
/// On the first sample.
Divergence divergenceOf(Runtime& runtime, const Model& before, const Model& after, const Dataset& data,
                        const Progress& progress, const std::stop_token& stop);

/// "For cat.jpg, 12 of 80 tensors differ. They begin to part at ADD 'sum', with 31.2 dB."
std::string divergenceText(const Divergence& divergence, const Model& after);

} // namespace graft
