#include "core/formats/tflite/quantize/report.h"

#include "core/graph/print.h"

#include <cmath>

namespace graft::quantize {

const OpReport* Report::on(std::size_t graph, NodeId node) const
{
    const auto found =
        std::ranges::find_if(ops, [&](const OpReport& op) { return op.graph == graph && op.node == node; });
    return found == ops.end() ? nullptr : &*found;
}

std::string Report::headline() const
{
    const auto inFloat = std::ranges::count_if(ops, [](const OpReport& op) { return !op.whyFloat.empty(); });
    constexpr std::array forms{"in int8", "in int16", "with int8 weights", "with float16 weights"};
    return fmt::format("{} {}{}.", countText(std::ssize(ops) - inFloat, "op"),
                       forms.at(static_cast<std::size_t>(options.mode)),
                       inFloat == 0 ? "" : fmt::format(", {} left in float", inFloat));
}

std::vector<const OpReport*> Report::worst(std::size_t count) const
{
    std::vector<const OpReport*> found;
    for (const OpReport& op : ops) {
        if (op.whyFloat.empty() && op.own && std::isfinite(*op.own))
            found.push_back(&op);
    }
    std::ranges::stable_sort(found, {}, [](const OpReport* op) { return *op->own; });
    found.resize(std::min(found.size(), count));
    return found;
}

} // namespace graft::quantize
