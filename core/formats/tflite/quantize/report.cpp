#include "core/formats/tflite/quantize/report.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"

#include <cmath>

namespace graft::quantize {

std::string TriedMix::text() const
{
    return fmt::format("{}{} with {} of weights", decibelText(decibels),
                       drop ? fmt::format(" and a drop of {:.3g} points", *drop) : "", byteText(weightBytes));
}

double Report::precision() const
{
    constexpr double mostLead = 20;
    const std::vector<OutputReport> all = judged();
    if (all.empty())
        fail("no output could be measured to hold it against the goal");
    const double worst = std::ranges::min(all, {}, &OutputReport::decibels).decibels;
    double mean = 0;
    for (const OutputReport& output : all)
        mean += std::min(output.decibels, worst + mostLead) / static_cast<double>(all.size());
    return mean;
}

double Report::totalHarm() const
{
    double total = 1e-300;
    for (const OpReport& op : ops)
        total += op.harm();
    return total;
}

const OpReport* Report::on(std::size_t graph, NodeId node) const
{
    const auto found =
        std::ranges::find_if(ops, [&](const OpReport& op) { return op.graph == graph && op.node == node; });
    return found == ops.end() ? nullptr : &*found;
}

std::string Report::headline() const
{
    const auto inFloat = std::ranges::count_if(ops, [](const OpReport& op) { return !op.whyFloat.empty(); });
    const auto wide = std::ranges::count_if(ops, &OpReport::isWide);
    constexpr std::array forms{"in int8", "in int16", "with int8 weights", "with float16 weights", "with int4 weights"};
    const auto formOf = [&](Mode mode) { return forms.at(static_cast<std::size_t>(mode)); };
    return fmt::format(
        "{} {}{}{}.", countText(std::ssize(ops) - inFloat - wide, "op"), formOf(options.mode),
        wide == 0 ? "" : fmt::format(", {} {}", wide, formOf(options.mode == Mode::Int4 ? Mode::Dynamic : Mode::Int16)),
        inFloat == 0 ? "" : fmt::format(", {} left in float", inFloat));
}

std::string_view Report::precisionOf(const OpReport& op) const
{
    if (!op.whyFloat.empty())
        return "float32";
    if (op.isWide)
        return options.mode == Mode::Int4 ? "dynamic" : "int16";
    return options.modeName();
}

std::vector<OutputReport> Report::judged() const
{
    std::vector<OutputReport> all = outputs;
    append(all, deciders);
    std::erase_if(all, [](const OutputReport& output) { return !output.hasSignal || output.isPicked; });
    return all;
}

std::vector<const OpReport*> Report::worst(std::size_t count) const
{
    std::vector<const OpReport*> found;
    for (const OpReport& op : ops) {
        if (op.whyFloat.empty() && op.outputNoise && op.own && std::isfinite(*op.own))
            found.push_back(&op);
    }
    std::ranges::stable_sort(found, std::greater(), &OpReport::harm);
    found.resize(std::min(found.size(), count));
    return found;
}

} // namespace graft::quantize
