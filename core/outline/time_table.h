#pragma once

#include "core/outline/cost_table.h"
#include "core/run/op_times.h"

namespace graft {

struct TimeRow {
    CostRow what;
    double seconds = 0;
    /// Of its ops that ran, how many did on the builtin kernels, and how many on XNNPACK.
    std::int64_t builtinOps = 0;
    std::int64_t xnnpackOps = 0;
};

/// As in the costs, the row of a group takes in the subgraphs that its ops run. Every op has a row.
std::vector<TimeRow> timeRows(const Structure& structure, const OpTimes& times, SummedBy by);

/// The time of each op with that of the subgraphs that it runs. Several callers share a subgraph's evenly.
OpTimes withBodies(const Structure& structure, const OpTimes& times);

/// "XNNPACK", "builtin", "3 of 12 builtin"; empty if none ran.
std::string kernelsText(const TimeRow& row);
/// "XNNPACK leaves 3 ops to the builtin kernels, with 12% of the time".
std::string leftOutText(const OpTimes& times);
double totalSeconds(const OpTimes& times);

} // namespace graft
