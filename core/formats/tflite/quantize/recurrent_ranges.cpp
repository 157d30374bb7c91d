#include "core/formats/tflite/quantize/recurrent_ranges.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/formats/tflite/quantize/recurrent.h"
#include "core/graph/lists.h"

#include <Eigen/Core>

namespace graft::quantize {
namespace {

/// One row for each sequence of the batch.
using Batch = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Takes the steps of one op, and notes how far its inner tensors go.
class RecurrentTrace {
public:
    RecurrentTrace(const Graph& graph, NodeId id) : m_node(graph.node(id))
    {
        for (const ValueId input : m_node.inputs) {
            Batch& numbers = m_inputs.emplace_back();
            const auto constant = constantOf(graph, input);
            if (!constant || constant->size() == 0)
                continue;
            const Eigen::Index width = constant->shape().empty() ? 1 : constant->shape().back();
            const std::vector<float> all = floatsOf(*constant);
            numbers = Eigen::Map<const Batch>(all.data(), std::ssize(all) / width, width);
        }
        m_inputs.resize(std::max<std::size_t>(m_inputs.size(), Norms + gateCount));
    }

    /// As in calibration, the state runs on from one sample to the next.
    void run(const std::vector<Sample>& samples, std::size_t slot)
    {
        m_cell.resize(0, 0);
        for (const Sample& sample : samples) {
            const Tensor& input = sample.at(slot);
            const std::vector<float> numbers = Constant::of(input).value().reals();
            const bool isSequence = input.shape.size() == 3;
            const bool isTimeMajor = !isSequence || m_node.attributes.integer("time_major") != 0;
            const Eigen::Index depth = input.shape.back();
            const Eigen::Index steps = isSequence ? input.shape[isTimeMajor ? 0 : 1] : 1;
            const Eigen::Index rows = std::ssize(numbers) / std::max<Eigen::Index>(steps * depth, 1);
            for (Eigen::Index step = 0; step < steps && rows > 0; ++step) {
                const Eigen::Map<const Batch, 0, Eigen::OuterStride<>> now(
                    numbers.data() + step * depth * (isTimeMajor ? rows : 1), rows, depth,
                    Eigen::OuterStride<>(depth * (isTimeMajor ? 1 : steps)));
                m_node.op == "SVDF" ? note(m_state, product(now, Features)) : takeLstmStep(now);
            }
        }
    }

    void store(Edit& edit, NodeId id) const
    {
        const auto withRange = [](Value value, const Range& range) {
            value.quantization.min = {range.min};
            value.quantization.max = {range.max};
            return value;
        };
        const auto setRange = [&](std::size_t slot, const Range& range) {
            edit.replace(m_node.inputs[slot], withRange(edit.graph().value(m_node.inputs[slot]), range));
        };
        if (m_node.op == "SVDF")
            return setRange(State, m_state);
        setRange(OutputState, m_outputRange);
        setRange(CellState, m_state);
        Node node = m_node;
        node.intermediates.clear();
        for (const Range& range : m_intermediates)
            node.intermediates.push_back(edit.addNamed(withRange(
                {.name = labelOf(edit.graph(), id) + "/intermediate", .type = {DType::Float32, {0}}}, range)));
        edit.replace(id, std::move(node));
    }

private:
    static void note(Range& range, const Batch& numbers)
    {
        if (numbers.allFinite())
            range = united(range, {numbers.minCoeff(), numbers.maxCoeff()});
    }

    bool has(std::size_t slot) const { return m_inputs[slot].size() > 0; }
    Batch product(const Batch& rows, std::size_t slot) const
    {
        return rows.matrix() * m_inputs[slot].matrix().transpose();
    }

    Batch clipped(const Batch& numbers, std::string_view attribute) const
    {
        const auto limit = static_cast<float>(m_node.attributes.real(attribute));
        return limit > 0 ? Batch(numbers.min(limit).max(-limit)) : numbers;
    }

    /// Before its activation. The gates are those of the input, of forgetting, of the cell and of the output.
    Batch gateOf(std::size_t gate, const Batch& input)
    {
        constexpr std::size_t cellGate = 2;
        Batch sum = product(input, InputWeights + gate) + product(m_output, InputWeights + gateCount + gate);
        if (const std::size_t peephole = Peepholes + std::min(gate, cellGate); gate != cellGate && has(peephole))
            sum += m_cell.rowwise() * m_inputs[peephole].row(0);
        note(m_intermediates.at(gate), sum);
        if (has(Norms + gate)) {
            sum.colwise() -= sum.rowwise().mean().eval();
            sum.colwise() /= (sum.square().rowwise().mean() + 1e-8F).sqrt().eval();
            sum.rowwise() *= m_inputs[Norms + gate].row(0);
        }
        if (has(GateBiases + gate))
            sum.rowwise() += m_inputs[GateBiases + gate].row(0);
        return sum;
    }

    void takeLstmStep(const Batch& input)
    {
        if (const Batch& recurrent = m_inputs[InputWeights + gateCount + 1]; m_cell.rows() != input.rows()) {
            m_cell = Batch::Zero(input.rows(), recurrent.rows());
            m_output = Batch::Zero(input.rows(), recurrent.cols());
        }
        const Batch kept = gateOf(1, input).logistic();
        const Batch admitted = has(InputWeights) ? Batch(gateOf(0, input).logistic()) : Batch(1 - kept);
        m_cell = clipped(kept * m_cell + admitted * gateOf(2, input).tanh(), "cell_clip");
        note(m_state, m_cell);
        m_output = gateOf(3, input).logistic() * m_cell.tanh();
        note(m_intermediates.back(), m_output);
        if (has(Projection)) {
            m_output = product(m_output, Projection);
            if (has(ProjectionBias))
                m_output.rowwise() += m_inputs[ProjectionBias].row(0);
            m_output = clipped(m_output, "proj_clip");
        }
        note(m_outputRange, m_output);
    }

    Node m_node;
    /// By slot; empty unless it is a constant.
    std::vector<Batch> m_inputs;
    Batch m_cell;
    Batch m_output;
    Range m_state;
    Range m_outputRange;
    std::array<Range, gateCount + 1> m_intermediates;
};

} // namespace

Model withRecurrentRanges(Model model, const Calibration& calibration, const Options& options, const Dataset& data,
                          Runtime& runtime, const std::stop_token& stop)
{
    constexpr std::size_t samplesPerRun = 32;
    for (Entry entry : options.mode == Mode::Int8 ? data.fittingEntries(model) : std::vector<Entry>()) {
        const Graph& graph = model.graph(entry.graph);
        std::map<NodeId, RecurrentTrace> traces;
        std::vector<ValueId> tapped;
        for (const NodeId id : graph.order()) {
            const Constraint* constraint = constraintOf(graph, id);
            // LiteRT has run an op whose result was measured, so its sizes agree.
            if (constraint && constraint->scales == Scales::Recurrent && !options.skips(graph, id) &&
                lacksOnlyInnerRanges(graph, id) && calibration.find(entry.graph, graph.output(id)))
                traces.try_emplace(id, graph, id);
        }
        tapped.reserve(traces.size());
        for (const auto& [id, trace] : traces)
            tapped.push_back(graph.node(id).inputs.front());
        if (tapped.empty())
            continue;
        entry.outputs = portsOf(graph, tapped);
        data.forEachBatch(model, entry, samplesPerRun, [&](const std::vector<Sample>& batch) {
            const std::vector<Sample> inputs = runtime.run(model, entry, batch, Kernels::Builtin, stop);
            for (std::size_t slot = 0; auto& [id, trace] : traces)
                trace.run(inputs, slot++);
            return true;
        });
        Edit edit(graph);
        for (const auto& [id, trace] : traces)
            trace.store(edit, id);
        model = model.withGraph(entry.graph, std::move(edit).commit());
    }
    return model;
}

} // namespace graft::quantize
