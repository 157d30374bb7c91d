#include "core/formats/tflite/quantize/options.h"

#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"

#include <fmt/ranges.h>

namespace graft::quantize {

Mode modeNamed(std::string_view name)
{
    const auto* found = findNamed(modeNames, name);
    if (!found)
        fail("there is no mode named '{}'. The modes are {}", name, fmt::join(modeNames, ", "));
    return static_cast<Mode>(found - modeNames.data());
}

bool Options::skips(const Graph& graph, NodeId id) const
{
    const Node& node = graph.node(id);
    return contains(skippedOps, node.op) ||
           (!skippedNodes.empty() && std::ranges::any_of(node.outputs, [&](ValueId output) {
               return contains(skippedNodes, labelOf(graph, output));
           }));
}

Options Options::fittedTo(const Model& model, Diagnostics& warnings) const
{
    if (!needsRanges() && (inputType != DType::Float32 || outputType != DType::Float32))
        fail("in the {} mode, inputs and outputs stay float", modeName());
    for (const std::string& name : skippedNodes) {
        const auto hasIt = [only = Options{.skippedNodes = {name}}](const auto& graph) {
            return std::ranges::any_of(graph->order(), [&](NodeId id) { return only.skips(*graph, id); });
        };
        if (std::ranges::none_of(model.graphs, hasIt))
            fail("no op has a result named '{}'", name);
    }
    Options fitted = *this;
    const auto present = opCounts(model);
    for (std::string& op : fitted.skippedOps) {
        if (const auto* found = findNamed(present, op, [](const auto& entry) { return std::string_view(entry.first); }))
            op = found->first;
        else if (const std::string builtin = tflite::builtinNamed(op); !builtin.empty())
            warn(warnings, "no-effect", "The model has no {} to keep in float.", builtin);
        else
            fail("there is no op named '{}'", trimmed(op));
    }
    if (isPerTensor && mode == Mode::Float16)
        warn(warnings, "no-effect", "--per-tensor has no effect in the float16 mode, which has no scales.");
    return fitted;
}

} // namespace graft::quantize
