// Ops from what a user types. ONNX Runtime judges whatever the shapes do not.

#include "core/formats/onnx/file/messages.h"
#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/analysis.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/formats/onnx/ops/translation.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/typed_attributes.h"

namespace graft::onnx {
namespace {

Attributes::Value typedValue(const Dialect& dialect, const Setting& setting)
{
    static const auto reals = wordsOf("alpha beta gamma epsilon bias lambd min max value momentum cubic_coeff_a");
    static const auto lists =
        wordsOf("axes perm pads strides dilations kernel_shape output_padding output_shape split starts ends");
    const std::string name = lowerCase(setting.name);
    for (int code = 1; name == "to" && dtypeOf(code) != DType::Unknown; ++code) {
        if (isSameName(setting.text, nameOf(dtypeOf(code))))
            return std::int64_t{code};
    }
    if (name == "approximate")
        return std::string(isSameName(setting.text, "true") || isSameName(setting.text, "tanh") ? "tanh" : "none");
    if (contains(reals, name) || contains(lists, name))
        return parsedLike(dialect, {name, contains(reals, name) ? Attributes::Value(0.0) : Ints{}}, setting.text);
    if (isSameName(setting.text, "true") || isSameName(setting.text, "false"))
        return std::int64_t{isSameName(setting.text, "true") ? 1 : 0};
    const bool isWord = name != "to" && setting.text.find_first_not_of("-0123456789") != std::string::npos;
    return isWord ? Attributes::Value(setting.text) : parsedLike(dialect, {name, std::int64_t{0}}, setting.text);
}

} // namespace

std::vector<OpForm> opForms(int opset)
{
    std::vector<OpForm> forms;
    const auto add = [&](std::string_view names, std::string_view rest, int since = 1) {
        for (const std::string_view op : opset >= since ? wordsOf(names) : std::vector<std::string_view>())
            forms.push_back({std::string(op), fmt::format("{}(_{})", op, rest)});
    };
    const auto axes = [&](int since) { return opset >= since ? ", [1]" : ", axes=[1]"; };
    add("Relu Sigmoid Tanh Elu Selu Softplus Softsign HardSigmoid Abs Neg Exp Log Sqrt Reciprocal Floor Ceil Flatten "
        "Shape Identity GlobalAveragePool GlobalMaxPool",
        "");
    add("Erf Sign", "", 9);
    add("HardSwish", "", 14);
    add("Gelu", "", 20);
    add("LeakyRelu", ", alpha=0.1");
    add("Add Sub Mul Div Pow Min Max Equal Less Greater", ", 1");
    add("Softmax LogSoftmax ArgMax ArgMin", ", axis=1");
    add("Clip", opset >= 11 ? ", 0, 6" : ", min=0, max=6");
    add("Cast", ", to=float32");
    add("Concat", ", _, axis=1");
    add("Gather", ", 0, axis=1");
    add("Reshape", ", [1, -1]");
    add("Transpose", ", perm=[0, 2, 3, 1]");
    add("Squeeze Unsqueeze ReduceSum", axes(13));
    add("ReduceMean ReduceMax ReduceMin", axes(18));
    add("MaxPool AveragePool", ", kernel_shape=[2, 2], strides=[2, 2]");
    add("Slice", ", [0], [1], [1]", 10);
    std::ranges::sort(forms, {}, &OpForm::op);
    return forms;
}

ValueId addOp(Edit& edit, std::string_view op, std::vector<ValueId> inputs, Attributes attributes,
              const std::string& name)
{
    Node node{.op = std::string(op),
              .inputs = std::move(inputs),
              .outputs = {noValue},
              .attributes = std::move(attributes),
              .native = std::make_shared<NodeExtra>()};
    node.kind = kindOf(node, opsetOf(edit.graph()));
    const auto results = Analysis(edit.graph()).resultsOf(node);
    if (!results || node.kind == Kind::Opaque)
        fail("Graft cannot make one");
    node.outputs = {edit.addNamed({.name = name, .type = results->front().type()})};
    return edit.graph().output(edit.addNode(std::move(node)));
}

ValueId addTypedOp(Edit& edit, const NewOp& op)
{
    static const auto indices = wordsOf("shape axes indices starts ends steps pads repeats split sizes k depth");
    const Graph& graph = edit.graph();
    const Node probe{.op = std::string(opNamed(op.op))};
    if (probe.op.empty())
        fail("there is no op named '{}'", op.op);
    try {
        Value data;
        for (const auto& input : op.inputs) {
            if (const auto* id = std::get_if<ValueId>(&input);
                id && graph.type(*id).dtype != DType::Bool && (data.name.empty() || isFloat(graph.type(*id).dtype)))
                data = {labelOf(graph, *id), {graph.type(*id).dtype}};
        }
        std::vector<ValueId> inputs;
        for (const auto& input : op.inputs) {
            const bool isIndex = contains(indices, graph.dialect().inputName(probe, inputs.size()));
            const auto* literal = std::get_if<Literal>(&input);
            inputs.push_back(literal ? edit.addNamed(constantLike(isIndex ? Value{.type = {DType::Int64}} : data,
                                                                  *literal, op.name + "/constant"))
                                     : std::get<ValueId>(input));
        }
        Attributes attributes;
        for (const Setting& setting : op.settings)
            attributes.set(setting.name, typedValue(graph.dialect(), setting));
        return addOp(edit, probe.op, inputs, attributes, op.name);
    } catch (const Error& error) {
        fail("{} does not fit: {}", probe.op, error.what());
    }
}

} // namespace graft::onnx
