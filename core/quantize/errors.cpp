#include "core/quantize/errors.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graph/region.h"
#include "core/quantize/constraints.h"
#include "core/quantize/numbers.h"
#include "core/runtime/program.h"

namespace graft::quantize {
namespace {

/// Two threads share them.
constexpr std::size_t measuredSamples = 4;

class Measurement {
public:
    /// `floats` and `quantized` are whole models, or the parts of one graph of each that can run.
    Measurement(const Model& floats, const Model& quantized, Entry entry, const QuantizedGraph& made)
        : m_floats(floats), m_quantized(quantized), m_entry(std::move(entry)), m_made(made)
    {
    }

    void run(std::vector<OpReport*> ops, std::vector<OutputReport>& outputs, const std::vector<Sample>& samples,
             Runtime& runtime, const std::stop_token& stop) const
    {
        std::erase_if(ops, [&](const OpReport* op) { return resultOf(*op) == noValue; });
        std::vector<OpReport*> alone = ops;
        std::erase_if(alone, [&](const OpReport* op) {
            return !op->whyFloat.empty() || graph().node(op->node).kind == Kind::Opaque;
        });
        try {
            measure(ops, alone, outputs, samples, runtime, stop);
        } catch (const Error&) {
            // An op whose sizes depend on the data may not run apart from the ops that decide them.
            if (std::erase_if(alone, [&](const OpReport* op) { return !hasStaticShapes(op->node); }) == 0)
                throw;
            measure(ops, alone, outputs, samples, runtime, stop);
        }
    }

private:
    bool hasStaticShapes(NodeId id) const
    {
        const auto isStatic = [&](ValueId tensor) { return tensor == noValue || graph().type(tensor).isStatic(); };
        return std::ranges::all_of(graph().node(id).inputs, isStatic) &&
               std::ranges::all_of(graph().node(id).outputs, isStatic);
    }

    void measure(const std::vector<OpReport*>& ops, const std::vector<OpReport*>& alone,
                 std::vector<OutputReport>& outputs, const std::vector<Sample>& samples, Runtime& runtime,
                 const std::stop_token& stop) const
    {
        std::vector<ValueId> ends = valuesOf(m_entry.outputs);
        std::erase_if(ends, [&](ValueId id) { return !isFloat32(graph(), id) || !reference().has(id); });
        std::vector contenders{whole(ops, ends)};
        if (!alone.empty())
            contenders.push_back(isolated(alone));
        if (contenders.front().references.empty())
            return;
        for (Contender& contender : contenders)
            contender.relevant = m_made.relevant;
        const auto noise = runtime.noiseOf(m_floats, m_entry, contenders, samples, stop);
        for (std::size_t index = 0; index < ops.size(); ++index)
            ops[index]->accumulated = noise.front().at(index).decibels();
        for (std::size_t index = 0; index < ends.size(); ++index)
            outputs.push_back({labelOf(graph(), ends[index]), noise.front().at(ops.size() + index).decibels()});
        for (std::size_t index = 0; index < alone.size(); ++index)
            alone[index]->own = noise.back().at(index).decibels();
    }

    const Graph& graph() const { return m_quantized.graph(m_entry.graph); }
    const Graph& reference() const { return m_floats.graph(m_entry.graph); }

    ValueId originOf(ValueId id) const
    {
        const auto origin = m_made.origins.find(id);
        return origin == m_made.origins.end() ? id : origin->second;
    }

    /// The op's result in the quantized graph, or `noValue` if it cannot be compared.
    ValueId resultOf(const OpReport& op) const
    {
        if (!graph().has(op.node) || !reference().has(op.node))
            return noValue;
        const auto& results = graph().node(op.node).outputs;
        const auto result = std::ranges::find(results, op.result, [&](ValueId id) { return originOf(id); });
        return result == results.end() ? noValue : *result;
    }

    Contender whole(const std::vector<OpReport*>& ops, const std::vector<ValueId>& ends) const
    {
        std::vector<ValueId> results;
        results.reserve(ops.size() + ends.size());
        for (const OpReport* op : ops)
            results.push_back(resultOf(*op));
        append(results, ends);
        Contender contender{
            m_quantized, {{}, m_entry.graph, m_entry.inputs, portsOf(graph(), results)}, valuesOf(m_entry.inputs)};
        std::ranges::transform(results, std::back_inserter(contender.references),
                               [&](ValueId id) { return originOf(id); });
        return contender;
    }

    /// Every op on its own, fed with the float model's tensors.
    Contender isolated(const std::vector<OpReport*>& ops) const
    {
        std::vector<NodeId> nodes(ops.size());
        std::ranges::transform(ops, nodes.begin(), &OpReport::node);
        Edit edit(extractRegion(graph(), nodes));
        edit.continueIds(graph());
        Contender contender;
        std::vector<ValueId> inputs;
        std::vector<ValueId> results;
        std::unordered_map<ValueId, ValueId> fresh;
        for (const OpReport* op : ops) {
            Node node = graph().node(op->node);
            for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
                const ValueId input = node.inputs[slot];
                if (input == noValue || storedWeights(graph(), input) != noValue)
                    continue;
                const auto [entry, isNew] = fresh.try_emplace(input);
                if (isNew) {
                    const ValueId feed = contender.feeds.emplace_back(reference().node(op->node).inputs.at(slot));
                    entry->second = inputs.emplace_back(edit.addValue(reference().value(feed)));
                    if (!sameEncoding(reference().value(feed), graph().value(input)))
                        addConversion(edit, inputs.back(), entry->second = edit.addValue(graph().value(input)));
                }
                node.inputs[slot] = entry->second;
            }
            edit.replace(op->node, std::move(node));
            results.push_back(resultOf(*op));
            contender.references.push_back(op->result);
        }
        edit.setInterface(inputs, results);
        contender.model = Model::of(std::move(edit).commit());
        contender.entry = entryOf(contender.model);
        return contender;
    }

    const Model& m_floats;
    const Model& m_quantized;
    Entry m_entry;
    const QuantizedGraph& m_made;
};

} // namespace

void measureErrors(Report& report, const Model& floats, const Model& quantized,
                   const std::vector<QuantizedGraph>& graphs, const Dataset& data, Runtime& runtime,
                   const std::stop_token& stop)
{
    for (const Entry& entry : data.fittingEntries(floats)) {
        const std::vector<Sample> samples = data.firstSamples(floats, entry, measuredSamples);
        std::vector<OpReport*> ops;
        for (OpReport& op : report.ops) {
            if (op.graph == entry.graph && op.result != noValue)
                ops.push_back(&op);
        }
        try {
            try {
                Measurement(withSizesFixed(floats, entry, samples), withSizesFixed(quantized, entry, samples), entry,
                            graphs[entry.graph])
                    .run(ops, report.outputs, samples, runtime, stop);
            } catch (const Error&) {
                Entry part = entry;
                part.graph = 0;
                Measurement(runnablePart(floats, entry), runnablePart(quantized, entry), part, graphs[entry.graph])
                    .run(ops, report.outputs, samples, runtime, stop);
            }
            report.errorSource = fmt::format("Errors are measured on {} of {}.",
                                             countText(std::ssize(samples), "sample"), data.description());
        } catch (const Error& error) {
            report.errorSource = fmt::format("Errors were not measured: {}.", error.what());
        }
    }
}

} // namespace graft::quantize
