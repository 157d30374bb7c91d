#include "core/formats/tflite/quantize/options.h"

#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"

#include <fmt/ranges.h>

namespace graft::quantize {

namespace {

bool hasResultAmong(const Graph& graph, NodeId id, const std::vector<std::string>& names)
{
    return !names.empty() && std::ranges::any_of(graph.node(id).outputs, [&](ValueId output) {
        return contains(names, labelOf(graph, output));
    });
}

void requireSoundNumbers(const Options& options)
{
    constexpr std::int64_t smallestBlock = 32;
    if (options.block != 0 && options.mode != Mode::Int4)
        fail("only the int4 mode has blocks");
    if (options.block < 0 || options.block % smallestBlock != 0)
        fail("a block must be a multiple of {} weights, as XNNPACK needs, and not {}", smallestBlock, options.block);

    if (options.maxDrop && !(*options.maxDrop >= 0 && *options.maxDrop <= 100))
        fail("the drop in accuracy must be from 0 to 100 points");
}

} // namespace

Mode modeNamed(std::string_view name)
{
    const auto* found = findNamed(modeNames, name);
    if (!found)
        fail("there is no mode named '{}'. The modes are {}", name, fmt::join(modeNames, ", "));
    return static_cast<Mode>(found - modeNames.data());
}

bool Options::skips(const Graph& graph, NodeId id) const
{
    return contains(skippedOps, graph.node(id).op) || hasResultAmong(graph, id, skippedNodes);
}

bool Options::widens(const Graph& graph, NodeId id) const
{
    return hasResultAmong(graph, id, wideNodes);
}

Options Options::inMode(Mode other) const
{
    Options changed = *this;
    changed.mode = other;
    return changed;
}

Options Options::fittedTo(const Model& model, Diagnostics& warnings) const
{
    if (!needsRanges() && (inputType != DType::Float32 || outputType != DType::Float32))
        fail("in the {} mode, inputs and outputs stay float", modeName());
    requireSoundNumbers(*this);
    std::vector<std::string> names = skippedNodes;
    append(names, wideNodes);
    for (const std::string& name : names) {
        const auto hasIt = [only = std::vector{name}](const auto& graph) {
            return std::ranges::any_of(graph->order(), [&](NodeId id) { return hasResultAmong(*graph, id, only); });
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
    if (isPerTensor && mode == Mode::Int4)
        warn(warnings, "no-effect", "--per-tensor has no effect on 4-bit weights, which one scale would ruin.");
    if (!wideNodes.empty() && mode != Mode::Int8 && mode != Mode::Int4)
        warn(warnings, "no-effect", "--wide-node has no effect in the {} mode.", modeName());
    if (!labels.empty() && !maxDrop)
        warn(warnings, "no-effect", "--labels has no effect without --max-drop.");
    return fitted;
}

} // namespace graft::quantize
