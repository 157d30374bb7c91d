// Conv2D(x, NCHW)  =>  Transpose(Conv2D(Transpose(x), NHWC)), and likewise the other ops with a data_format

#include "core/rewrite/layout.h"
#include "core/rewrite/rule.h"

namespace graft::rules {

Rule layoutNhwc()
{
    return {.name = "layout-nhwc",
            .title = "Turn to channels last",
            .family = RuleFamily::Layout,
            .description = "A TensorFlow op turns to NHWC, for a CPU, between transposes that sink-transposes removes.",
            .isDefault = false,
            .roots = layoutKinds(),
            .match = [](const Graph& graph, NodeId id) { return matchLayoutChange(graph, id, false); }};
}

} // namespace graft::rules
