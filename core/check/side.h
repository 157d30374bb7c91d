#pragma once

#include "core/check/comparison.h"
#include "core/check/verdict.h"
#include "core/data/random_inputs.h"
#include "core/run/runtime.h"

/// What all kinds of check share.
namespace graft {

/// One of the two things that are compared: a way into a model.
struct Side {
    const Model& model;
    Entry entry;

    const Graph& graph() const { return model.graph(entry.graph); }
    const Value& input(std::size_t slot) const { return graph().value(entry.inputs[slot].value); }
    const Value& output(std::size_t slot) const { return graph().value(entry.outputs[slot].value); }
    /// Whether its dynamic sizes could be why it does not run on random inputs.
    bool mayNeedCertainSizes() const;
    std::vector<Shape> inputShapes(InputStyle style) const;
    std::vector<Sample> randomSamples(InputStyle style) const;
};

struct Agreement {
    Verdict verdict;
    bool isRoundingOnly = true;
};

/// Without a tolerance, as after a lossy change, only an output that has turned to NaN fails.
Agreement compareResults(const Side& before, const std::vector<Sample>& was, const Side& after,
                         const std::vector<Sample>& is, const std::optional<Tolerance>& tolerance);

/// Why two sides cannot take the same inputs or give comparable outputs; empty if they can.
std::string interfaceMismatch(const Side& first, const Side& second);

/// Tries one style of random inputs after another, skipping those on which the check throws, until it has a verdict on
/// two sizes of input or on the only one.
Verdict onRandomInputs(const Side& side, const std::function<Verdict(const std::vector<Sample>&)>& check);

/// For running the side after a change, once the side before has run: an error is then a failure.
Verdict mustStillRun(const std::function<Verdict()>& check);

} // namespace graft
