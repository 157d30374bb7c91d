#pragma once

#include "core/formats/tflite/quantize/plan.h"
#include "core/graph/disjoint_sets.h"

namespace graft::quantize {

/// The name of the variable that an op uses, which is empty if that cannot be told. Absent if it uses none.
std::optional<std::string> variableOf(const Graph& graph, NodeId id);

/// The tensors whose scales an op needs: its activations, and the handle that stands for its variable.
std::vector<ValueId> scaledTensorsOf(const Graph& graph, NodeId id);

/// The sets of tensors that must have one scale, over all graphs, and that scale.
class Groups {
public:
    Groups(const Model& model, const Plan& plan, const std::vector<RangeSource>& ranges, const Options& options);

    Quantization& scaleOf(std::size_t graph, ValueId id) { return groupOf(graph, id).scale; }
    /// What the readers of a tensor's group can tell apart.
    Bounds usefulOf(std::size_t graph, ValueId id) { return groupOf(graph, id).useful.value_or(Bounds{}); }

private:
    struct Group {
        /// Of the numbers that enter it.
        std::optional<Range> range;
        std::vector<const Summary*> summaries;
        /// The scales that kernels prescribe for tensors that enter it.
        std::vector<Quantization> prescribed;
        /// What its readers can tell apart.
        std::optional<Bounds> useful;
        bool hasFreeSource = false;
        bool hasGivenRange = false;
        bool reachesInterface = false;
        bool needsZeroAtZero = false;
        Quantization scale;

        void cover(const Range& more);
        void serve(const Bounds& more);
    };

    std::size_t indexIn(std::size_t graph, ValueId id) const { return m_offsets[graph] + indexOf(id); }
    Group& groupOf(std::size_t graph, ValueId id) { return m_groups[m_sets.find(indexIn(graph, id))]; }
    void join(const Graph& graph, std::size_t index, NodeId id, std::map<std::string, std::size_t>& variables);
    void addNeeds(const Graph& graph, std::size_t index, NodeId id);
    void addTensor(const Graph& graph, std::size_t index, ValueId id, const GraphPlan& plan, const RangeSource& ranges);
    Quantization scaleFor(const Group& group) const;

    const Options& m_options;
    std::vector<std::size_t> m_offsets;
    DisjointSets m_sets;
    std::unordered_map<std::size_t, Group> m_groups;
};

} // namespace graft::quantize
