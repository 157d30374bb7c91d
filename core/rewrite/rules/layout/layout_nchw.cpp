// Conv2D(x, NHWC)  =>  Transpose(Conv2D(Transpose(x), NCHW)), and likewise the other ops with a data_format

#include "core/rewrite/layout.h"
#include "core/rewrite/rule.h"

namespace graft::rules {

Rule layoutNchw()
{
    return {.name = "layout-nchw",
            .title = "Turn to channels first",
            .family = RuleFamily::Layout,
            .description = "A TensorFlow op turns to NCHW, for a GPU, between transposes that sink-transposes removes.",
            .isDefault = false,
            .roots = layoutKinds(),
            .match = [](const Graph& graph, NodeId id) { return matchLayoutChange(graph, id, true); }};
}

} // namespace graft::rules
