#pragma once

#include "core/data/calibration.h"
#include "core/formats/tflite/quantize/options.h"
#include "core/rewrite/clamp.h"

namespace graft::quantize {

/// What is known of the numbers in one tensor.
struct Extent {
    Range range;
    /// Null for a range that is given, which is used as it is.
    const Summary* summary = nullptr;
};

/// Where float ops meet integer ones.
struct IslandEdge {
    ValueId floats = noValue;
    ValueId integers = noValue;
};

/// Empty unless the op dequantizes an activation, or quantizes one that nothing else uses.
std::optional<IslandEdge> islandEdgeOf(const Graph& graph, NodeId id);

/// The ranges of one graph: those of its FAKE_QUANT ops and of its integers first, then what was measured, then what
/// the file records.
class RangeSource {
public:
    RangeSource(const Graph& graph, std::size_t index, const Calibration& calibration);

    std::optional<Extent> of(ValueId id) const;
    /// Whether the data showed it to hold infinity, which its range leaves out.
    bool hasInfinity(ValueId id) const;

private:
    const Graph& m_graph;
    std::size_t m_index;
    const Calibration& m_calibration;
    Ranges m_trained;
    /// For tensors that a FAKE_QUANT reads beside other ops.
    Ranges m_lastResort;
};

/// The part of its input that matters to an op: it gives the same for anything beyond.
Bounds usefulBounds(const Graph& graph, NodeId reader, DType dtype);

/// The range within `whole` that loses least when the numbers are stored in 8 bits.
Range rangeOfLeastError(const Range& whole, const std::vector<const Summary*>& summaries);

} // namespace graft::quantize
