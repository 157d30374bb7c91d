#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

/// Rounds weights so that their errors cancel on the inputs that a layer really gets. Each column is rounded in turn,
/// and those that are left make up for its error. This is GPTQ (Frantar et al., 2022), in the form with one
/// factorization.
namespace graft::quantize {

struct RoundingProblem {
    /// Both are rows of `depth` numbers. With no inputs, each weight goes to its nearest step.
    std::span<const float> weights;
    std::span<const float> inputs;
    std::size_t depth = 1;
    /// One for each run of equally many weights within a row.
    std::span<const float> scales;
    int lowest = -INT8_MAX;
    int highest = INT8_MAX;
    /// A bias will make up for the error in the mean.
    bool isMeanCorrected = false;
    /// Errors are made up for among so many neighbouring columns. The work grows with it.
    std::size_t reach = 256;
};

std::vector<std::int8_t> compensatedSteps(const RoundingProblem& problem, const std::stop_token& stop);

} // namespace graft::quantize
