#include "core/formats/tflite/quantize/protection.h"

#include "core/graph/lists.h"
#include "core/graph/print.h"

namespace graft::quantize {

std::string_view waivingFlag(const Options& options)
{
    return options.isStrict ? "--strict" : "--plain";
}

std::vector<KeptOps> protectFragileOps(const Model& floats, Report& report)
{
    const Options& options = report.options;
    std::vector<KeptOps> kept(floats.graphs.size());
    for (std::size_t index = 0; options.needsRanges() && index < floats.graphs.size(); ++index) {
        const Graph& graph = floats.graph(index);
        Fragile fragile = fragileIn(graph, RangeSource(graph, index, report.calibration), options);
        for (const auto& [ioTensor, why] : fragile.ioTensors) {
            const bool isInput = contains(graph.inputs(), ioTensor);
            const DType dtype = isInput ? options.inputType : options.outputType;
            if (dtype == DType::Float32 || (dtype == DType::Int16 && why.fitsInt16) || isCalled(floats, index))
                continue;
            const std::string harm = fmt::format("{} would ruin the {} '{}': {}", nameOf(dtype),
                                                 isInput ? "input" : "output", labelOf(graph, ioTensor), why.reason);
            if (options.protectsSignal())
                throw Refused(harm + (isInput ? ". Leave it in float"
                                              : ". Leave it in float, or make its parts separate outputs"));
            warn(report.warnings, "lost-signal", "{}. {} allows that.", harm, waivingFlag(options));
        }
        for (const NodeId id : options.protectsSignal() ? std::vector<NodeId>() : fragile.causes)
            report.warnings.push_back(
                {"lost-signal",
                 fmt::format(
                     "The signal may not survive {} '{}': {}. Without {}, Graft would keep what it needs in float.",
                     graph.node(id).op, labelOf(graph, id), fragile.ops.at(id), waivingFlag(options)),
                 index, id});
        if (options.protectsSignal())
            kept[index] = std::move(fragile.ops);
    }
    return kept;
}

} // namespace graft::quantize
