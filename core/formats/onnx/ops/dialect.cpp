#include "core/formats/onnx/file/messages.h"
#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/analysis.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/formats/onnx/ops/translation.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"

#include <fmt/ranges.h>

#include <mutex>

namespace graft::onnx {
namespace {

class OnnxDialect final : public Dialect {
public:
    explicit OnnxDialect(int version) : m_opset(version) {}

    int opset() const { return m_opset; }
    std::string_view formatName() const override { return "onnx"; }
    Traits traits() const override { return {.layersHaveBias = true, .padsExplicitly = true, .resizesAnyAxes = true}; }
    std::string_view opName(Kind kind) const override { return opNameOf(kind, m_opset); }
    std::optional<Op> lift(const Graph& graph, NodeId node) const override { return onnx::lift(graph, node); }
    Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs) const override
    {
        return onnx::lower(edit, op, outputs);
    }

    bool hasKernel(Kind kind, DType dtype) const override
    {
        using enum Kind;
        if (contains(std::array{Identity, Transpose, Reshape}, kind))
            return bitWidth(dtype) >= 8;
        return dtype == DType::Float32 && (kind == Relu || kind == Clip || (kind == ResizeNearest && m_opset >= 9) ||
                                           (kind == HardSwish && m_opset >= 14));
    }

    std::size_t broadcastRank(const Node& node) const override
    {
        return opInfo(node).inputs == "a b" || node.op == "Where" ? SIZE_MAX : 0;
    }
    Family family(const Node& node) const override { return opInfo(node).family; }

    std::string_view inputName(const Node& node, std::size_t slot) const override
    {
        const auto names = wordsOf(node.op == "Resize" && m_opset < 11 ? "input scales" : opInfo(node).inputs);
        return slot < names.size() ? names[slot] : "";
    }

    Ints calledGraphs(const Node& node) const override
    {
        Ints graphs;
        for (const NodeExtra::Body& body : extraOf(node).bodies)
            graphs.push_back(static_cast<std::int64_t>(body.graph));
        return graphs;
    }

    std::vector<Call> calls(const Node& node) const override
    {
        std::vector<Call> all;
        for (const auto& [attribute, graph] : extraOf(node).bodies) {
            // A Loop's body gets the number of the turn, and a Scan's gets slices, so neither gets the op's inputs.
            all.push_back(node.op == "If" ? Call{graph, Call::Role::Branch, attribute.substr(0, attribute.find('_')), 1}
                                          : Call{graph, Call::Role::LoopBody, attribute});
        }
        return all;
    }

    Attributes decodedAttributes(const Node& node) const override
    {
        Attributes decoded = node.attributes;
        for (const auto& [name, value] : node.attributes.entries()) {
            if (const auto texts = textsIn(node, name); !texts.empty())
                decoded.set(name, fmt::format("{}", fmt::join(texts, ", ")));
            else if (name == "to" && std::holds_alternative<std::int64_t>(value))
                decoded.set(name, std::string(nameOf(dtypeOf(std::get<std::int64_t>(value)))));
            else if (const auto number = singleNumberIn(node, name))
                decoded.set(name, *number);
        }
        return decoded;
    }

    ShapeInference shapeInference(const Graph& graph) const override
    {
        return [analysis = std::make_shared<Analysis>(graph)](const Node& node) -> ShapeInference::result_type {
            if (!analysis->infer(node))
                return std::nullopt;
            std::vector<std::optional<Shape>> shapes;
            for (const ValueId output : node.outputs) {
                const TensorType type = analysis->of(output).type();
                shapes.push_back(type.ranked ? std::optional(type.shape) : std::nullopt);
            }
            return shapes;
        };
    }

    Graph withCurrentStoredShapes(const Graph& graph) const override { return graph; }

    std::vector<Attributes::Value> choicesOf(std::string_view attribute) const override
    {
        static const std::map<std::string_view, std::string_view> choices{
            {"auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID"},
            {"mode", "constant reflect edge nearest linear cubic DCR CRD"},
            {"nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"},
            {"coordinate_transformation_mode", "half_pixel pytorch_half_pixel align_corners asymmetric"},
            {"approximate", "none tanh"}};
        std::vector<Attributes::Value> values;
        for (const std::string_view word : wordsOf(choices.contains(attribute) ? choices.at(attribute) : ""))
            values.emplace_back(std::string(word));
        return values;
    }

    bool hasOp(std::string_view name) const override { return !opNamed(name).empty(); }
    std::vector<OpForm> opForms() const override { return onnx::opForms(m_opset); }
    ValueId addOp(Edit& edit, const NewOp& op) const override { return addTypedOp(edit, op); }

private:
    static std::optional<double> singleNumberIn(const Node& node, const std::string& name)
    {
        try {
            const auto tensor = tensorIn(node, name);
            const auto numbers = tensor ? Constant::of(std::make_shared<const Value>(*tensor)) : std::nullopt;
            return numbers && numbers->size() == 1 ? std::optional(numbers->real(0)) : std::nullopt;
        } catch (const Error&) {
            return std::nullopt;
        }
    }

    int m_opset;
};

} // namespace

const Dialect& dialect(int opset)
{
    static std::mutex mutex;
    static std::map<int, OnnxDialect> dialects;
    const std::scoped_lock lock(mutex);
    return dialects.try_emplace(opset, opset).first->second;
}

int opsetOf(const Graph& graph)
{
    const auto* own = dynamic_cast<const OnnxDialect*>(&graph.dialect());
    return own ? own->opset() : 0;
}

} // namespace graft::onnx
