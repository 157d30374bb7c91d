// A list that is computed from static sizes          =>  a constant
// A list that equals an earlier one at any size      =>  that one
// Reshape(x, a list computed from the sizes of x)    =>  Reshape(x, a constant with 0 for "as it is", and one -1)

#include "core/formats/onnx/file/extras.h"
#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/analysis.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/graph/lists.h"
#include "core/rewrite/rule.h"

namespace graft::rules {
namespace {

using onnx::Known;
using onnx::Symbols;

std::optional<Ints> constantTarget(const Known& input, const Known& result)
{
    if (!result.shape || contains(*result.shape, 0))
        return std::nullopt;
    Ints target = *result.shape;
    const Ints own = input.shape.value_or(Ints{});
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        if (!Symbols::isNumber(target[axis]))
            target[axis] = axis < own.size() && own[axis] == target[axis] ? 0 : -1;
    }
    // Where one size is open, -1 says it in a way that every rule and format understands.
    if (std::ranges::count(target, 0) == 1 && dynamicCount(target) == 0)
        std::ranges::replace(target, 0, -1);
    return dynamicCount(target) <= 1 ? std::optional(target) : std::nullopt;
}

class SizeFolder {
public:
    explicit SizeFolder(const Graph& graph) : m_graph(graph), m_analysis(onnx::Analysis::of(graph)) {}

    std::map<NodeId, Outcome> find() &&
    {
        for (const NodeId id : m_graph.order()) {
            const Node& node = m_graph.node(id);
            if (node.kind == Kind::Opaque || node.outputs.size() != 1)
                continue;
            if (isList(m_graph.output(id)))
                lookAtList(id);
            else if (node.op == "Reshape" && m_graph.producer(onnx::inputAt(node, 1)) != noNode)
                lookAtReshape(id);
        }
        return std::move(m_found);
    }

private:
    bool isList(ValueId id)
    {
        const auto& numbers = m_analysis.of(id).numbers;
        return numbers && !contains(*numbers, Symbols::unknown);
    }

    /// Whether an op that stays reads it.
    bool isNeeded(ValueId id)
    {
        return std::ranges::any_of(m_graph.readers(id), [&](NodeId reader) {
            const Node& node = m_graph.node(reader);
            return node.outputs.size() != 1 || m_graph.isPinned(node.outputs.front()) ||
                   !m_analysis.of(node.outputs.front()).constant();
        });
    }

    void lookAtList(NodeId id)
    {
        const ValueId result = m_graph.output(id);
        const Known& known = m_analysis.of(result);
        const std::string& op = m_graph.node(id).op;
        if (m_graph.isPinned(result))
            return;
        if (const auto numbers = known.constant()) {
            if (isNeeded(result))
                m_found[id] = Match{{id}, op + " → " + attributeText(*numbers), [=, type = known.type()](Edit& edit) {
                                        edit.replace(result, {.name = edit.graph().value(result).name, .type = type});
                                        edit.setConstant(result, onnx::storedAs(type.dtype, *numbers));
                                    }};
            return;
        }
        const auto [first, isNew] =
            m_firsts.try_emplace({known.dtype, known.shape.value(), known.numbers.value()}, result);
        if (!isNew && m_graph.isUsed(result))
            m_found[id] =
                Match{{id}, op + " gives sizes that are known already", [=, original = first->second](Edit& edit) {
                          // An earlier match may have left that one without a reader.
                          if (edit.graph().has(original))
                              edit.merge(result, original);
                      }};
    }

    void lookAtReshape(NodeId id)
    {
        const Known& input = m_analysis.of(m_graph.node(id).inputs.front());
        const auto target = constantTarget(input, m_analysis.of(m_graph.output(id)));
        if (!target) {
            m_found[id] = Declined{"more than one of its dynamic sizes is not that of its input"};
            return;
        }
        m_found[id] = Match{{id}, "Reshape to " + attributeText(*target), [=](Edit& edit) {
                                Node node = edit.graph().node(id);
                                node.inputs[1] = edit.addNamed(onnx::int64Constant(labelOf(edit.graph(), id) + "/shape",
                                                                                   {std::ssize(*target)}, *target));
                                node.attributes.erase("allowzero");
                                node.native = std::make_shared<onnx::NodeExtra>(onnx::extraOf(node));
                                edit.replace(id, std::move(node));
                            }};
    }

    const Graph& m_graph;
    onnx::Analysis m_analysis;
    std::map<std::tuple<DType, Ints, Ints>, ValueId> m_firsts;
    std::map<NodeId, Outcome> m_found;
};

} // namespace

Rule foldSizes()
{
    return {.name = "fold-sizes",
            .title = "Work out dynamic sizes",
            .family = RuleFamily::Shapes,
            .description =
                "In an ONNX model, arithmetic on sizes goes wherever its result is known or is there already.",
            .isCheckedWhole = true,
            .matchAll = [](const Model& model, std::size_t graph, const RuleSettings&) {
                return onnx::opsetOf(model.graph(graph)) == 0 ? std::map<NodeId, Outcome>()
                                                              : SizeFolder(model.graph(graph)).find();
            }};
}

} // namespace graft::rules
