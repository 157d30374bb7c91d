#include "core/formats/tflite/ops/typed_ops.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/ops/inference/inference.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/scales.h"
#include "core/graph/typed_attributes.h"

#include <cmath>

namespace graft::tflite {
namespace {

struct Typing {
    std::string_view names;
    /// A letter for each input: d for data, w for a layer's weights, z for its bias, which may be left out, b for
    /// booleans, i for integers, l for a list of them, and a for axes. A + allows more of the last.
    std::string_view slots;
    /// What follows the first input in its example.
    std::string_view example;
    /// Unknown for that of the data.
    DType result = DType::Unknown;
};

const std::unordered_map<std::string_view, Typing>& typings()
{
    using enum DType;
    static const auto table = byEachName<Typing>({
        {"RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 HARD_SWISH LEAKY_RELU LOGISTIC TANH ELU GELU SOFTMAX LOG_SOFTMAX "
         "L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION ABS NEG EXP LOG SQRT RSQRT SQUARE SIN COS SIGN ROUND FLOOR "
         "CEIL "
         "ZEROS_LIKE SQUEEZE SPACE_TO_DEPTH DEPTH_TO_SPACE",
         "d"},
        {"MAX_POOL_2D AVERAGE_POOL_2D L2_POOL_2D", "d", ", filter_height=2, filter_width=2, stride_h=2, stride_w=2"},
        {"CAST", "d", ", type=float32", Float32},
        {"QUANTIZE", "d", ", scale=0.01, zero_point=0", Int8},
        {"DEQUANTIZE", "d", "", Float32},
        {"SHAPE RANK", "d", "", Int32},
        {"ADD SUB MUL DIV MINIMUM MAXIMUM POW SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD PRELU", "dd", ", 1"},
        {"ATAN2", "dd", ", _"},
        {"BATCH_MATMUL", "dd", ", _, adj_y=true"},
        {"LESS LESS_EQUAL GREATER GREATER_EQUAL EQUAL NOT_EQUAL", "dd", ", 0", Bool},
        {"LOGICAL_NOT", "b", "", Bool},
        {"LOGICAL_AND LOGICAL_OR", "bb", ", _", Bool},
        {"SELECT", "bdd", ", _, _"},
        {"SELECT_V2", "bdd", ", 1, 0"},
        {"ADD_N CONCATENATION PACK", "d+", ", _"},
        {"SUM MEAN REDUCE_PROD REDUCE_MAX REDUCE_MIN REVERSE_V2", "da", ", [-1]"},
        {"REDUCE_ANY REDUCE_ALL", "ba", ", [-1]", Bool},
        {"ARG_MAX ARG_MIN", "da", ", -1", Int32},
        {"CUMSUM", "da", ", -1"},
        {"EXPAND_DIMS GATHER", "di", ", 0"},
        {"TOPK_V2", "di", ", 1"},
        {"GATHER_ND", "di", ", [[0]]"},
        {"BROADCAST_TO TILE", "dl", ", [2, 2]"},
        {"RESHAPE", "dl", ", [1, -1]"},
        {"TRANSPOSE", "dl", ", [0, 3, 1, 2]"},
        {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", "dl", ", [224, 224]"},
        {"PAD MIRROR_PAD", "di", ", [[0, 0], [1, 1], [1, 1], [0, 0]]"},
        {"PADV2", "did", ", [[0, 0], [1, 1], [1, 1], [0, 0]], 0"},
        {"SLICE", "dll", ", [0, 0], [-1, 1]"},
        {"STRIDED_SLICE", "dlll", ", [0, 0], [1, 8], [1, 2]"},
        {"SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", "dli", ", [2, 2], [[0, 0], [0, 0]]"},
        {"ONE_HOT", "iidd", ", 10, 1, 0"},
        {"EMBEDDING_LOOKUP", "id", ", [[0, 1], [2, 3]]"},
        {"FULLY_CONNECTED", "dwz", ", [[1, 0], [0, 1]]"},
        {"CONV_2D DEPTHWISE_CONV_2D", "dwz", ", [[[[0.3, 0.6, 0.1]]]]"},
        {"TRANSPOSE_CONV", "lwdz", ", weights, input"},
    });
    return table;
}

/// The options that are stored as zero unless they are set, though zero is never meant.
Node nodeWithUsualOptions(const std::string& op)
{
    const std::int64_t one = 1;
    static const Attributes usual{{"stride_h", one},          {"stride_w", one},      {"filter_height", one},
                                  {"filter_width", one},      {"beta", 1.0},          {"block_size", 2 * one},
                                  {"pot_scale_int16", false}, {"alpha", double{0.2F}}};
    Node node = makeNode(op);
    for (const auto& [name, value] : usual.entries()) {
        if (node.attributes.find(name))
            node.attributes.set(name, value);
    }
    if (op == "ONE_HOT")
        node.attributes.set("axis", -one);
    return node;
}

class TypedOp {
public:
    TypedOp(Edit& edit, const NewOp& op, const Typing& typing)
        : m_edit(edit),
          m_op(op),
          m_typing(typing),
          m_node(nodeWithUsualOptions(builtinNamed(op.op))),
          m_dtype(typing.result)
    {
    }

    ValueId add()
    {
        requireInputCount();
        for (const Setting& setting : m_op.settings)
            take(setting);
        findData();
        m_node.inputs.assign(m_op.inputs.size(), noValue);
        for (std::size_t slot = 0; slot < m_op.inputs.size(); ++slot)
            m_node.inputs[slot] = inputAt(slot);
        completeOptions();
        m_node.outputs.assign(m_node.op == "TOPK_V2" ? 2 : 1, noValue);
        std::vector<Inferred> inputs;
        inputs.reserve(m_node.inputs.size());
        for (const ValueId id : m_node.inputs)
            inputs.push_back(id == noValue ? Inferred{} : inferredOf(graph().value(id)));
        const auto results = infer(m_node, inputs).value_or(std::vector<Inferred>(m_node.outputs.size()));
        for (std::size_t slot = 0; slot < results.size(); ++slot) {
            const auto& shape = results[slot].shape;
            m_node.outputs[slot] = m_edit.addNamed(
                {.name = m_op.name,
                 .type = {slot == 0 ? m_dtype : DType::Int32, shape.value_or(Shape{}), shape.has_value()},
                 .quantization = slot == 0 ? resultScale() : Quantization{}});
        }
        return graph().output(m_edit.addNode(withExactVersion(graph(), m_node)));
    }

private:
    const Graph& graph() const { return m_edit.graph(); }

    char slotAt(std::size_t slot) const { return m_typing.slots.ends_with('+') ? 'd' : m_typing.slots[slot]; }

    void requireInputCount() const
    {
        const std::string_view slots = m_typing.slots;
        const std::size_t fewest = slots.size() - (slots.ends_with('z') || slots.ends_with('+') ? 1 : 0);
        if (m_op.inputs.size() < fewest || (m_op.inputs.size() > slots.size() && !slots.ends_with('+')))
            fail("it takes {}{} input{}, not {}", fewest, fewest < slots.size() ? " or more" : "",
                 fewest == 1 ? "" : "s", m_op.inputs.size());
    }

    void take(const Setting& setting)
    {
        const auto is = [&](std::string_view names) { return findNamed(wordsOf(names), setting.name) != nullptr; };
        const auto parsedAs = [&](Attributes::Value like) {
            return parsedLike(graph().dialect(), {setting.name, std::move(like)}, setting.text);
        };
        if (is("scale")) {
            m_scale.scales = {static_cast<float>(std::get<double>(parsedAs(0.0)))};
            if (m_scale.scales.front() < smallestScale)
                fail("a scale must be above zero");
        } else if (is("zero_point")) {
            m_scale.zeroPoints = {std::get<std::int64_t>(parsedAs(std::int64_t{0}))};
        } else if (is("type output_type out_type out_data_type") && m_typing.result != DType::Unknown &&
                   m_typing.result != DType::Bool) {
            using enum DType;
            constexpr std::array types{Float32, Float16, Int8, UInt8, Int16, Int32, Int64, Bool};
            const DType* named = findNamed(types, setting.text, [](DType dtype) { return nameOf(dtype); });
            if (!named)
                fail("there is no type named '{}'", setting.text);
            m_dtype = *named;
        } else if (const NamedAttribute* old =
                       findNamed(m_node.attributes.entries(), setting.name, &NamedAttribute::name)) {
            m_node.attributes.set(std::string(old->name), parsedLike(graph().dialect(), *old, setting.text));
        } else if (is("squeeze_dims") && m_node.kind == Kind::Squeeze) {
            m_node.attributes.set("squeeze_dims", parsedAs(Ints{}));
        } else {
            fail("it has no attribute '{}'", setting.name);
        }
    }

    void findData()
    {
        for (std::size_t slot = m_op.inputs.size(); slot-- > 0;) {
            if (const auto* id = std::get_if<ValueId>(&m_op.inputs[slot]); id && slotAt(slot) == 'd')
                m_data = graph().value(*id);
        }
        m_dtype = m_dtype == DType::Unknown ? m_data.type.dtype : m_dtype;
        m_constraint = quantize::constraintOf(m_node);
        m_isQuantized = !isFloat(m_data.type.dtype) && !m_data.quantization.empty();
        const bool hasKernel =
            m_constraint && m_node.kind != Kind::Div && (m_constraint->hasInt16 || m_data.type.dtype != DType::Int16);
        if (m_isQuantized && !hasKernel && m_node.kind != Kind::Cast)
            fail("it has no sound {} kernel. Give it DEQUANTIZE of the tensor", nameOf(m_data.type.dtype));
        if (m_node.kind == Kind::Dequantize && !m_isQuantized && m_data.type.dtype != DType::Float16)
            fail("its input is not quantized");
    }

    bool sharesScale() const { return m_isQuantized && m_constraint && quantize::sharesScales(m_constraint->scales); }

    ValueId inputAt(std::size_t slot)
    {
        const char kind = slotAt(slot);
        const bool isIndex = kind == 'i' || kind == 'l' || kind == 'a';
        if (const auto* literal = std::get_if<Literal>(&m_op.inputs[slot]))
            return isIndex ? indices(*literal, kind) : constant(*literal, kind);
        const ValueId id = std::get<ValueId>(m_op.inputs[slot]);
        const Value value = graph().value(id);
        const DType wanted = isIndex ? DType::Int32 : (kind == 'b' ? DType::Bool : m_data.type.dtype);
        if (kind != 'w' && kind != 'z' && value.type.dtype != wanted && !(isIndex && value.type.dtype == DType::Int64))
            fail("its input {} is {}, and must be {}", slot + 1, nameOf(value.type.dtype), nameOf(wanted));
        if (kind != 'd' || !sharesScale() || sameEncoding(value, m_data))
            return id;
        fail("its inputs must have one scale. Give it QUANTIZE(…, scale={}, zero_point={}) of its input {}",
             m_data.quantization.scales.front(), m_data.quantization.zeroPoint(), slot + 1);
    }

    ValueId indices(Literal literal, char kind)
    {
        if (kind == 'l' && literal.shape.empty())
            literal.shape = {1};
        // Not every kernel counts from the end.
        const auto* input = std::get_if<ValueId>(&m_op.inputs.front());
        for (double& axis : kind == 'a' && input ? std::span(literal.numbers) : std::span<double>())
            axis += axis < 0 && -axis <= static_cast<double>(graph().type(*input).rank())
                        ? static_cast<double>(graph().type(*input).rank())
                        : 0;
        return m_edit.addNamed(constantLike({.type = {DType::Int32}}, literal, m_op.name + "/indices"));
    }

    ValueId constant(const Literal& literal, char kind)
    {
        Value like = kind == 'b' ? Value{.type = {DType::Bool}} : m_data;
        if (m_isQuantized && (kind == 'w' || kind == 'z'))
            fail("it cannot quantize new weights. Give it DEQUANTIZE of the tensor, and quantize the model again");
        if (m_isQuantized && kind == 'd' && !sharesScale() && !literal.numbers.empty()) {
            const auto [low, high] = std::ranges::minmax(literal.numbers);
            like.quantization = activationOver({static_cast<float>(low), static_cast<float>(high)}, like.type.dtype);
        }
        return m_edit.addNamed(constantLike(like, literal, m_op.name + "/constant"));
    }

    void completeOptions()
    {
        Attributes& options = m_node.attributes;
        for (const char* name : {"output_type", "out_type"}) {
            if (options.find(name))
                options.set(name, enumerator("TensorType", tensorTypeOf(m_dtype)));
        }
        if (m_node.kind == Kind::Pack)
            options.set("values_count", std::ssize(m_node.inputs));
        const bool isDepthwise = m_node.kind == Kind::DepthwiseConv;
        const Shape weights = m_node.inputs.size() > 1 ? graph().shape(m_node.inputs[1]) : Shape{};
        if (isDepthwise && weights.size() == 4 && m_data.type.rank() == 4 && m_data.type.shape[3] > 0)
            options.set("depth_multiplier", weights[3] / m_data.type.shape[3]);
        if (m_node.inputs.size() == 2 && m_node.kind == Kind::FullyConnected)
            m_node.inputs.push_back(noValue);
        // Their kernels need a bias.
        if (m_node.inputs.size() == 2 && (isDepthwise || m_node.kind == Kind::Conv) && weights.size() == 4) {
            const std::int64_t channels = std::max<std::int64_t>(weights[isDepthwise ? 3 : 0], 0);
            m_node.inputs.push_back(
                constant({std::vector<double>(static_cast<std::size_t>(channels)), {channels}}, 'z'));
        }
    }

    /// All that a sum or a product can come to.
    std::optional<Range> reachableRange() const
    {
        if (!contains(std::array{Kind::Add, Kind::Sub, Kind::Mul}, m_node.kind))
            return std::nullopt;
        const auto endsOf = [&](ValueId id) {
            if (const auto numbers = constantOf(graph(), id))
                return std::array{std::ranges::min(numbers->reals()), std::ranges::max(numbers->reals())};
            const Value& value = graph().value(id);
            const Range range =
                value.quantization.empty() ? Range{} : representedBy(value.quantization, value.type.dtype);
            return std::array{range.min, range.max};
        };
        Range range;
        for (const float left : endsOf(m_node.inputs[0])) {
            for (const float right : endsOf(m_node.inputs[1])) {
                const float result =
                    m_node.kind == Kind::Mul ? left * right : (m_node.kind == Kind::Add ? left + right : left - right);
                range = united(range, {result, result});
            }
        }
        return range;
    }

    Quantization resultScale() const
    {
        const bool needsScale = m_node.kind == Kind::Quantize || (m_isQuantized && m_typing.result == DType::Unknown);
        const bool isFixed = m_constraint && m_constraint->scales == quantize::Scales::FixedResult;
        if (!needsScale || sharesScale() || isFixed) {
            if (!m_scale.empty() || !m_scale.zeroPoints.empty())
                fail("the scale of its result cannot be chosen");
            if (!needsScale || sharesScale())
                return needsScale ? m_data.quantization : Quantization{};
            return m_dtype == DType::Int16
                       ? Quantization{{1.0F / 32768}, {0}}
                       : Quantization{{m_constraint->scale},
                                      {m_constraint->zeroPoint + (m_dtype == DType::UInt8 ? 128 : 0)}};
        }
        if (!m_scale.empty())
            return {m_scale.scales, {m_scale.zeroPoint()}};
        const auto& like = m_op.like.value;
        const bool isLikeUsable = like && like->type.dtype == m_dtype && like->quantization.scales.size() == 1;
        if (const auto range = m_op.like.isBinding && isLikeUsable ? std::nullopt : reachableRange())
            return activationOver(*range, m_dtype);
        if (isLikeUsable && (m_op.like.isBinding || m_node.kind == Kind::Quantize))
            return like->quantization;
        if (m_node.op.starts_with("RELU") || m_node.op == "MEAN")
            return m_data.quantization;
        fail("it needs the scale of its result. Add scale=… and zero_point=…{}",
             m_node.kind == Kind::Quantize ? "" : ", or give it DEQUANTIZE of the tensor");
    }

    Edit& m_edit;
    const NewOp& m_op;
    const Typing& m_typing;
    Node m_node;
    /// Of the result.
    DType m_dtype;
    Quantization m_scale;
    /// The first input that holds data, whose type the others have.
    Value m_data;
    bool m_isQuantized = false;
    const quantize::Constraint* m_constraint = nullptr;
};

} // namespace

std::vector<OpForm> opForms()
{
    static const std::vector<OpForm> all = [] {
        std::vector<OpForm> forms;
        for (const auto& [op, typing] : typings()) {
            OpForm& form = forms.emplace_back(OpForm{std::string(op), fmt::format("{}(_{})", op, typing.example)});
            for (const Node node = makeNode(op); const auto& [name, value] : node.attributes.entries())
                form.settings.push_back(name);
        }
        std::ranges::sort(forms, {}, &OpForm::op);
        return forms;
    }();
    return all;
}

ValueId addTypedOp(Edit& edit, const NewOp& op)
{
    const std::string name = builtinNamed(op.op);
    if (name.empty())
        fail("there is no op named '{}'", op.op);
    if (!typings().contains(name))
        fail("Graft cannot make a new {}, which has state, subgraphs or several results", name);
    try {
        return TypedOp(edit, op, typings().at(name)).add();
    } catch (const Error& error) {
        fail("{} does not fit: {}", name, error.what());
    }
}

} // namespace graft::tflite
