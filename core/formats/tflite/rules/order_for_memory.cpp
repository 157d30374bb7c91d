// The same ops in another order, in which fewer tensors are alive at once.

#include "core/formats/tflite/micro/memory.h"
#include "core/formats/tflite/micro/schedule.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/graph/print.h"
#include <map>

namespace graft::rules {
namespace {

std::map<NodeId, Outcome> matchOrder(const Model& model, std::size_t index, const RuleSettings& settings)
{
    const Graph& graph = model.graph(index);
    if ((settings.target != "micro" && !settings.areNamed) || graph.order().empty())
        return {};
    const std::int64_t before = micro::plannedBytes(graph, graph.order());
    std::int64_t after = before;
    std::vector<NodeId> best;
    for (const auto schedule : {micro::depthFirstOrder, micro::greedyOrder}) {
        // Ops with state keep their sequence, which the edit sees to.
        Edit trial(graph);
        trial.setOrder(schedule(graph));
        const std::vector<NodeId> order = std::move(trial).commit().order();
        if (const std::int64_t bytes = micro::plannedBytes(graph, order); bytes < after)
            std::tie(after, best) = std::pair(bytes, order);
    }
    if (best.empty())
        return {};
    std::vector<NodeId> moved;
    for (std::size_t place = 0; place < best.size(); ++place) {
        if (best[place] != graph.order()[place])
            moved.push_back(best[place]);
    }
    return {{moved.front(), Match{moved, fmt::format("activations from {} to {}", byteText(before), byteText(after)),
                                  [best](Edit& edit) { edit.setOrder(best); }}}};
}

} // namespace

Rule orderForMemory()
{
    Rule rule = lowering("order-for-memory", "Reorder for less memory",
                         "The ops run in an order in which Micro needs less memory.", matchOrder);
    rule.stage = RuleStage::Order;
    return rule;
}

} // namespace graft::rules
