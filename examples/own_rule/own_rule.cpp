// A rule of one's own, for a device that has no HARD_SWISH: RELU takes its place, which retraining can make up for.

#include "core/graph/error.h"
#include "core/io/model_file.h"
#include "core/rewrite/driver.h"

#include <iostream>

namespace {

using namespace graft;

Outcome matchHardSwish(const Graph& graph, NodeId id)
{
    if (!isFloat(graph.type(graph.output(id)).dtype))
        return Declined{"its result has a range that was measured for HARD_SWISH"};
    const Op relu{Kind::Relu, graph.node(id).inputs};
    return Match{{id}, "HARD_SWISH becomes RELU", [relu, result = graph.output(id)](Rewriter& edit) {
                     edit.redefine(result, relu);
                 }};
}

} // namespace

int main(int count, char** words)
{
    if (count != 3) {
        std::cerr << "Usage: own-rule MODEL OUTPUT\n";
        return 2;
    }
    try {
        const Rule rule{.name = "hard-swish-to-relu",
                        .fidelity = Fidelity::Lossy,
                        .roots = {Kind::HardSwish},
                        .match = matchHardSwish};
        const Rewrite rewrite = applyRules(loadModel(words[1]), {&rule});
        saveModel(rewrite.result, words[2]);
        std::cout << "Replaced: " << rewrite.applied() << '\n';
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
