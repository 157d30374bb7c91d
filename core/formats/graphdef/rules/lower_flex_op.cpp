// A TensorFlow op inside a .tflite model, such as FlexSoftplus  =>  the ops that a frozen graph would convert it to

#include "core/formats/graphdef/conversion/conversion.h"
#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/graph/print.h"

#include <flatbuffers/flexbuffers.h>

namespace graft::rules {
namespace {

Outcome matchLowerFlexOp(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    // Its options are a list of the op's name and its NodeDef.
    const Buffer options = Buffer::ofText(tflite::extraOf(node).customOptions.text());
    if (!node.op.starts_with("Flex") || node.op == "FlexErf" || contains(node.inputs, noValue) ||
        !flexbuffers::VerifyBuffer(options.data(), options.size()))
        return NoMatch{};
    std::vector<Value> inputs;
    std::vector<ValueId> computed;
    for (const ValueId input : node.inputs) {
        inputs.push_back(graph.value(input));
        if (!inputs.back().isConstant())
            computed.push_back(input);
    }
    std::shared_ptr<const Graph> form;
    try {
        const std::string definition =
            flexbuffers::GetRoot(options.data(), options.size()).AsVector()[1].AsString().str();
        form = graphdef::nodeToTflite(definition, inputs, node.outputs.size()).graphs.front();
    } catch (const Error&) {
        return Declined{"it has no builtin form"};
    }
    const auto dtypeIn = [](const Graph& owner) { return [&owner](ValueId each) { return owner.type(each).dtype; }; };
    if (!std::ranges::equal(node.outputs, form->outputs(), {}, dtypeIn(graph), dtypeIn(*form)))
        return Declined{"its builtin form gives another type"};
    return Match{{id}, fmt::format("{} → {}", node.op, opNames(*form, form->order())), [=](Rewriter& edit) {
                     Speller s(edit, id);
                     const std::vector<ValueId> results = s.call(*form, computed);
                     for (std::size_t slot = 0; slot < results.size(); ++slot)
                         s.finish(results[slot], slot);
                 }};
}

} // namespace

Rule lowerFlexOp()
{
    return lowering("lower-flex-op", "Replace a Flex op",
                    "A Flex op, which needs TensorFlow, becomes builtin ops where it has such a form.",
                    Fidelity::Rounding, "", matchLowerFlexOp);
}

} // namespace graft::rules
