// A converter gives all ops of one type the version that the most demanding of them needs.

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchLowerVersion(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    const auto refusal = refusalFor(settings, graph, id);
    if (!refusal || refusal->code != "version")
        return NoMatch{};
    const Node& node = graph.node(id);
    const std::int32_t needed = tflite::requiredVersion(graph, node);
    if (needed >= tflite::extraOf(node).code.version)
        return NoMatch{};
    return Match{{id}, fmt::format("{} to version {}", node.op, needed), [id](Edit& edit) {
                     edit.replace(id, tflite::withExactVersion(edit.graph(), edit.graph().node(id)));
                 }};
}

} // namespace

Rule lowerVersion()
{
    Rule rule = lowering("lower-version", "Lower an op's version",
                         "An op that claims a newer version than it needs gets the one that it needs.", Fidelity::Exact,
                         "", nullptr);
    rule.matchWith = matchLowerVersion;
    return rule;
}

} // namespace graft::rules
