#include "core/formats/graphdef/conversion/conversion.h"

#include "core/formats/graphdef/conversion/source.h"
#include "core/formats/tflite/conversion/assembly.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graph/validate.h"

namespace graft::graphdef {
namespace {

void checkTypes(const Graph& graph, const Node& node)
{
    using enum DType;
    const Translation* translation = translationOf(node.op);
    if (!translation)
        return;
    const DType dtype =
        graph.type(node.kind == Kind::Cast || node.inputs.empty() ? node.outputs.front() : node.inputs.back()).dtype;
    const DType first =
        node.inputs.empty()
            ? dtype
            : graph.type(node.kind == Kind::TransposeConv ? node.inputs.back() : node.inputs.front()).dtype;
    const bool isNumber =
        first == Float32 || (translation->takes != Takes::Floats && (first == Int32 || first == Int64));
    const bool isStorable =
        contains(std::array{Float32, Int32, Int64, Int16, Int8, UInt8, Bool}, first) ||
        (contains(std::array{Kind::Cast, Kind::Identity}, node.kind) && bitWidth(first) > 0 && bitWidth(dtype) > 0);
    // A type is unknown after an op that is itself in the way.
    if (first != Unknown && !(translation->takes == Takes::Anything ? isStorable : isNumber))
        fail("TFLite has no {} kernel for it", nameOf(first));
    for (const ValueId input : node.inputs) {
        if (graph.value(input).storage == Storage::Encoded)
            fail("Graft cannot read the constant '{}'", labelOf(graph, input));
    }
}

} // namespace

Model toTflite(const Graph& source, Purpose purpose)
{
    if (const auto defect = findDefect(source))
        fail("{}", *defect);
    const Graph graph = withKnownBranches(source);
    Model model = tflite::convert(graph, purpose, [&](Draft& draft, NodeId id) {
        checkTypes(graph, graph.node(id));
        translate(draft, graph.node(id), [&](ValueId value) -> const Value& { return graph.value(value); });
    });
    const auto isAssertion = [&](NodeId id) { return graph.node(id).op == "Assert"; };
    if (const auto count = std::ranges::count_if(graph.order(), isAssertion); count > 0 && purpose == Purpose::Export)
        warn(model.warnings, "left-out", "TFLite has no assertions, so the conversion left out {}.",
             countText(count, "Assert op"));
    return model;
}

} // namespace graft::graphdef
