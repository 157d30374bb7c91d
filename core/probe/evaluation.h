#pragma once

#include "core/data/calibration.h"

namespace graft {

/// How one or two models do on the same samples.
struct Evaluation {
    /// Shares from 0 to 1.
    struct Accuracy {
        double top1 = 0;
        double top5 = 0;
    };

    struct Output {
        std::string name;
        /// Of the second model, with the first as the signal.
        Noise noise;
    };

    /// A sample whose best class differs between the two.
    struct Change {
        /// As `Dataset::sampleAt` takes it.
        std::int64_t sample = 0;
        std::string name;
        std::optional<std::int64_t> label;
        std::int64_t before = 0;
        std::int64_t after = 0;
    };

    static constexpr std::size_t mostChanges = 1000;

    std::int64_t samples = 0;
    /// For each model; empty with no labels.
    std::vector<Accuracy> accuracies;
    /// The rest is for two models. It is empty unless both give the scores of the same classes.
    std::optional<double> agreement;
    std::vector<Output> outputs;
    /// The first of them.
    std::vector<Change> changes;
    /// By class; an entry is empty unless the model has packed labels.
    std::vector<std::string> classNames;
    Diagnostics warnings;
};

/// Runs one or two models as an application would, a batch at a time. Each sample starts from a fresh state. The first
/// output that is one row of scores gives the classes. `labels` may be empty. Throws `Error` with the cause.
Evaluation evaluate(Runtime& runtime, const std::vector<Model>& models, const Dataset& data,
                    const std::filesystem::path& labels, const Progress& progress = {},
                    const std::stop_token& stop = {});

/// "75.0%".
std::string percentText(double share);

} // namespace graft
