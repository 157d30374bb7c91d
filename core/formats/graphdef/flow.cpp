#include "core/formats/graphdef/flow.h"

namespace graft::graphdef {

std::string_view withoutRef(std::string_view op)
{
    return op.starts_with("Ref") ? op.substr(3) : op;
}

std::vector<bool> conditionalValues(const std::vector<Node>& nodes, const std::vector<Value>& values)
{
    // How many loops and branches each value is inside. It may count too many, which only keeps rules further out.
    std::vector<std::int64_t> depths(values.size());
    std::vector<bool> isLoopCondition(values.size());
    for (const Node& node : nodes) {
        std::int64_t depth = 0;
        bool belongsToLoop = false;
        node.forEachAwaited([&](ValueId id) {
            depth = std::max(depth, depths[indexOf(id)]);
            for (const ValueId control : values[indexOf(id)].controls)
                depth = std::max(depth, depths[indexOf(control)]);
            belongsToLoop =
                belongsToLoop || isLoopCondition[indexOf(id)] || values[indexOf(id)].storage == Storage::Carried;
        });
        const std::string_view op = withoutRef(node.op);
        if (op == "Enter" || (op == "Switch" && !belongsToLoop))
            ++depth;
        if (op == "Exit" || (op == "Merge" && !belongsToLoop))
            depth = std::max<std::int64_t>(depth - 1, 0);
        for (const ValueId output : node.outputs) {
            depths[indexOf(output)] = depth;
            isLoopCondition[indexOf(output)] = op == "LoopCond";
        }
    }
    std::vector<bool> conditional(values.size());
    std::transform(depths.begin(), depths.end(), conditional.begin(), [](std::int64_t depth) { return depth > 0; });
    return conditional;
}

} // namespace graft::graphdef
