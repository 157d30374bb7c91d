#pragma once

#include "core/graph/error.h"
#include "core/graph/model.h"

/// From a frozen graph to TFLite. Inputs, outputs, and the ops and tensors that correspond, keep their ids.
namespace graft::graphdef {

enum class Purpose : std::uint8_t {
    /// Op by op, so that an op computes the same bits whatever is around it.
    Run,
    /// Weights are put in TFLite's order or quantized, and biases go into their layers.
    Export,
};

struct Obstacle {
    NodeId node = noNode;
    std::string reason;
};

/// Its message lists every op that is in the way.
class CannotConvert : public Error {
public:
    CannotConvert(const Graph& graph, std::vector<Obstacle> found);

    const std::vector<Obstacle>& obstacles() const { return *m_obstacles; }

private:
    std::shared_ptr<const std::vector<Obstacle>> m_obstacles;
};

/// Converts what the outputs need. The model's warnings say what was left out.
Model toTflite(const Graph& graph, Purpose purpose);

} // namespace graft::graphdef
