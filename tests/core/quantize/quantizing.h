#pragma once

#include "core/data/random_inputs.h"
#include "core/formats/tflite/file/reflection.h"
#include "core/formats/tflite/quantize/quantizer.h"
#include "core/graph/validate.h"
#include "tests/support/support.h"

#include <QStringList>

#include <cmath>

namespace graft::test {

/// Calibrates on noise in a range. Throws unless every graph of the result is valid.
inline quantize::Quantized quantizedOnNoise(const Model& model, const quantize::Options& options = {},
                                            const Range& range = {-1, 1})
{
    quantize::Quantized quantized = quantize::quantizeModel(model, options, Dataset::random({range}), runtime());
    for (const auto& graph : quantized.rewrite.result.graphs) {
        if (const auto defect = findDefect(*graph))
            fail("{}", *defect);
    }
    return quantized;
}

inline std::vector<float> numbersIn(const Tensor& tensor)
{
    if (tensor.dtype == DType::Bool)
        return {tensor.data.bytes().begin(), tensor.data.bytes().end()};
    return Constant::of(std::make_shared<const Value>(Value{.type = tensor.type(), .data = tensor.data}))
        .value()
        .reals();
}

/// Signal over noise in the worst output. It is NaN if a result holds NaN.
inline double decibelsBetween(const std::vector<Sample>& wanted, const std::vector<Sample>& got)
{
    double worst = std::numeric_limits<double>::infinity();
    for (std::size_t slot = 0; slot < wanted.front().size(); ++slot) {
        double signal = 0;
        double error = 0;
        for (std::size_t sample = 0; sample < wanted.size(); ++sample) {
            if (wanted[sample][slot].type() != got.at(sample).at(slot).type())
                fail("output {} changed its type or shape", slot);
            const std::vector<float> rounded = numbersIn(got[sample][slot]);
            for (std::size_t index = 0; const double exact : numbersIn(wanted[sample][slot])) {
                signal += exact * exact;
                error += std::pow(exact - rounded[index++], 2);
            }
        }
        if (signal == 0)
            fail("output {} is all zeros, which shows nothing", slot);
        if (const double decibels = 10 * std::log10(signal / error); std::isnan(decibels) || decibels < worst)
            worst = decibels;
    }
    return worst;
}

/// Exports the quantized model and runs it with and without XNNPACK, on the noise that calibrated it.
/// Returns "" if both runs are this close to the float model, and else how close they are.
inline QString shortfallOf(const Model& floats, const Model& quantized, double leastDecibels,
                           const Range& range = {-1, 1})
{
    const auto samples = Dataset::random({range}).firstSamples(floats, entryOf(floats), 16);
    const auto wanted = runtime().run(floats, entryOf(floats), samples, Kernels::Builtin, {});
    const Model exported = reloaded(quantized);
    QString shortfall;
    for (const Kernels kernels : {Kernels::Builtin, Kernels::Xnnpack}) {
        const double decibels =
            decibelsBetween(wanted, runtime().run(exported, entryOf(exported), samples, kernels, {}));
        if (std::isnan(decibels) || decibels < leastDecibels)
            shortfall +=
                QString("%1 dB %2 XNNPACK. ").arg(decibels).arg(kernels == Kernels::Xnnpack ? "with" : "without");
    }
    return shortfall;
}

/// The names of the ops in order, between spaces.
inline QString opsOf(const Graph& graph)
{
    QStringList names;
    for (const NodeId id : graph.order())
        names << QString::fromStdString(graph.node(id).op);
    return names.join(' ');
}

inline const Node& firstNode(const Graph& graph, std::string_view op)
{
    const auto found =
        std::ranges::find(graph.order(), op, [&](NodeId id) { return std::string_view(graph.node(id).op); });
    if (found == graph.order().end())
        fail("there is no {}", op);
    return graph.node(*found);
}

} // namespace graft::test
