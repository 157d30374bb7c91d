#include "core/formats/tflite/file/checks.h"

#include "core/formats/tflite/file/extras.h"
#include "core/graph/error.h"
#include "core/graph/limits.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"

#include <numeric>

namespace graft::tflite {
namespace {

void checkRunnableTensors(const Graph& graph)
{
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        const auto* extra = dynamic_cast<const TensorExtra*>(value.native.get());
        // LiteRT would open any path that the model names. Given none, it computes with whatever is in memory.
        if (extra && extra->externalBuffer != 0 && graph.isUsed(id))
            fail("the weights of '{}' are in another file, which Graft does not read", labelOf(graph, id));
        if (graph.producer(id) != noNode && value.type.byteCount() > limits::computedBytes)
            fail("'{}' is {}, and Graft's limit for running is {} a tensor", labelOf(graph, id), typeText(value.type),
                 byteText(limits::computedBytes));
    }
}

void checkNesting(const std::vector<Ints>& calls)
{
    Ints level(calls.size());
    std::iota(level.begin(), level.end(), 0);
    for (int depth = 0; !level.empty(); ++depth) {
        if (depth > limits::nesting)
            fail("its subgraphs run each other in a ring, or deeper than Graft's limit of {}", limits::nesting);
        Ints next;
        for (const std::int64_t index : level) {
            if (static_cast<std::size_t>(index) < calls.size())
                append(next, calls[static_cast<std::size_t>(index)]);
        }
        sortUnique(next);
        level = std::move(next);
    }
}

} // namespace

void checkRunnable(const Model& model)
{
    std::vector<Ints> calls;
    calls.reserve(model.graphs.size());
    for (const auto& graph : model.graphs) {
        checkRunnableTensors(*graph);
        Ints& called = calls.emplace_back();
        for (const NodeId id : graph->order()) {
            const Node& node = graph->node(id);
            if (node.kind != Kind::Opaque)
                continue;
            // LiteRT would load TensorFlow for it if it could, and that has ops that read and write files.
            if (node.op.starts_with("Flex"))
                fail("{} needs TensorFlow itself, which Graft does not load", node.op);
            append(called, graph->dialect().calledGraphs(node));
        }
    }
    checkNesting(calls);
}

} // namespace graft::tflite
