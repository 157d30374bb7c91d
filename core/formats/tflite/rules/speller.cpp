#include "core/formats/tflite/rules/speller.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/format.h"
#include "core/formats/tflite/ops/inference/graph_shapes.h"
#include "core/formats/tflite/ops/inference/inference.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/names.h"
#include "core/graph/permutation.h"
#include <map>
#include <unordered_map>

namespace graft::rules {

namespace {

bool shapesAgree(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    tflite::GraphShapes known(graph);
    try {
        known.infer(node);
    } catch (const Error&) {
        return false;
    }
    return std::ranges::all_of(node.outputs, [&](ValueId output) {
        const auto& real = known.of(output).shape;
        const auto admits = [](std::int64_t one, std::int64_t other) {
            return one == other || std::min(one, other) < 0;
        };
        return graph.has(output) && (!real || std::ranges::equal(*real, graph.shape(output), admits));
    });
}

} // namespace

Speller::Speller(Rewriter& edit, NodeId id)
    : m_edit(edit),
      m_old(edit.graph().node(id)),
      m_name(labelOf(edit.graph(), id)),
      m_firstNew(edit.graph().nodeLimit())
{
    edit.remove(id);
}

ValueId Speller::constant(Value value)
{
    value.name = m_name + "/" + value.name;
    return m_edit.addNamed(std::move(value));
}

ValueId Speller::floats(Shape shape, std::vector<float> numbers)
{
    return constant(floatConstant("constant", std::move(shape), std::move(numbers)));
}

std::vector<ValueId> Speller::add(Node node, std::vector<Value> likes)
{
    std::vector<tflite::Inferred> inputs;
    for (const ValueId id : node.inputs) {
        inputs.push_back(graph().has(id) ? tflite::inferredOf(graph().value(id)) : tflite::Inferred{});
        if (m_numbers.contains(id))
            inputs.back().numbers = m_numbers.at(id);
    }
    node.outputs.assign(likes.size(), noValue);
    std::vector<tflite::Inferred> results(likes.size());
    try {
        results = tflite::infer(node, inputs).value_or(results);
    } catch (const Error&) {
        // A copied op that does not suit its inputs keeps its declared shapes, and fails as it did.
    }
    for (std::size_t slot = 0; slot < likes.size(); ++slot) {
        Value& like = likes[slot];
        const auto& [shape, numbers] = results[slot];
        const bool isIndex = like.type.dtype == DType::Int32 || like.type.dtype == DType::Int64;
        node.outputs[slot] = constant({.name = like.name.empty() ? lowerCase(node.op) : like.name,
                                       .type = shape ? TensorType{like.type.dtype, *shape} : like.type,
                                       .quantization = std::move(like.quantization)});
        if (numbers && isIndex)
            m_numbers[node.outputs[slot]] = *numbers;
    }
    const bool isCopy = node.kind == Kind::Opaque;
    return graph().node(m_edit.addNode(isCopy ? node : tflite::withExactVersion(graph(), node))).outputs;
}

ValueId Speller::addOne(Node node, std::vector<ValueId> inputs, const Attributes& options, const Value& like)
{
    for (const auto& [field, setting] : options.entries())
        node.attributes.set(field, setting);
    node.inputs = std::move(inputs);
    return add(std::move(node), {{.type = {like.type.dtype, {}, false}, .quantization = like.quantization}}).front();
}

ValueId Speller::op(std::string_view name, std::vector<ValueId> inputs, const Attributes& options,
                    std::optional<DType> dtype)
{
    const Value like = dtype ? Value{.type = {*dtype}} : graph().value(inputs.front());
    return addOne(tflite::makeNode(name), std::move(inputs), options, like);
}

ValueId Speller::last(std::string_view name, std::vector<ValueId> inputs, const Attributes& options)
{
    return addOne(tflite::makeNode(name), std::move(inputs), options, graph().value(m_old.outputs.front()));
}

ValueId Speller::again(std::vector<ValueId> inputs, const Attributes& options, std::optional<DType> dtype)
{
    return addOne(m_old, std::move(inputs), options,
                  dtype ? Value{.type = {*dtype}} : graph().value(m_old.outputs.front()));
}

std::vector<ValueId> Speller::call(const Graph& callee, const std::vector<ValueId>& inputs)
{
    std::unordered_map<ValueId, ValueId> copies{{noValue, noValue}};
    for (std::size_t slot = 0; slot < inputs.size(); ++slot)
        copies[callee.inputs().at(slot)] = inputs[slot];
    const auto copied = [&](std::vector<ValueId> ids) {
        for (ValueId& id : ids)
            id = copies.contains(id) ? copies[id] : (copies[id] = constant(callee.value(id)));
        return ids;
    };
    for (const NodeId id : callee.order()) {
        Node node = callee.node(id);
        node.inputs = copied(node.inputs);
        node.intermediates = copied(node.intermediates);
        // A loop fills a list by joining the parts around one entry, and at either end a part is empty.
        const auto isEmpty = [&](ValueId part) { return contains(shape(part), 0); };
        if (node.kind == Kind::Concat && !std::ranges::all_of(node.inputs, isEmpty))
            std::erase_if(node.inputs, isEmpty);
        std::vector<Value> likes(node.outputs.size());
        std::ranges::transform(node.outputs, likes.begin(), [&](ValueId output) { return callee.value(output); });
        const std::vector<ValueId> results = add(std::move(node), std::move(likes));
        for (std::size_t slot = 0; slot < results.size(); ++slot)
            copies[callee.node(id).outputs[slot]] = results[slot];
    }
    return copied(callee.outputs());
}

ValueId Speller::reshape(ValueId id, const Shape& target)
{
    if (graph().type(id).ranked && shape(id) == target)
        return id;
    const auto weights = constantOf(graph(), id);
    if (weights && !weights->value().quantization.isPerAxis() && dynamicCount(target) == 0)
        return m_edit.addWeightsLike(id, target, weights->value().data.value(), weights->value().quantization);
    // A file cannot hold an empty constant, so a scalar's shape is the option alone.
    return target.empty() ? op("RESHAPE", {id}) : op("RESHAPE", {id, ints(target)});
}

ValueId Speller::transpose(ValueId id, const Ints& permutation)
{
    if (isIdentity(permutation))
        return id;
    if (isMovableConstant(graph(), id))
        return reshape(m_edit.addTransposedWeights(id, permutation), permuted(shape(id), permutation));
    return op("TRANSPOSE", {id, ints(permutation)});
}

ValueId Speller::slice(ValueId id, std::size_t axis, std::int64_t begin, std::int64_t count, std::int64_t step)
{
    Shape sizes = shape(id);
    Ints start(sizes.size());
    Ints steps(sizes.size(), 1);
    start.at(axis) = begin;
    if (std::exchange(sizes[axis], count) == count)
        return id;
    if (step == 1 || count == 1)
        return op("SLICE", {id, ints(start), ints(sizes)});
    sizes[axis] = begin + (count - 1) * step + 1;
    steps[axis] = step;
    return op("STRIDED_SLICE", {id, ints(start), ints(sizes), ints(steps)});
}

ValueId Speller::pad(ValueId id, std::size_t axis, std::int64_t before, std::int64_t after)
{
    Ints amounts(shape(id).size() * 2);
    amounts.at(axis * 2) = before;
    amounts.at(axis * 2 + 1) = after;
    return before == 0 && after == 0
               ? id
               : op("PAD", {id, constant(int32Constant("paddings", {std::ssize(shape(id)), 2}, amounts))});
}

ValueId Speller::concat(std::vector<ValueId> parts, std::size_t axis)
{
    while (parts.size() > 1) {
        std::vector<ValueId> joined;
        for (std::span rest(parts); !rest.empty(); rest = rest.subspan(std::min(mostJoined, rest.size()))) {
            const auto some = rest.first(std::min(mostJoined, rest.size()));
            joined.push_back(some.size() == 1 ? some.front()
                                              : op("CONCATENATION", {some.begin(), some.end()},
                                                   {{"axis", static_cast<std::int64_t>(axis)}}));
        }
        parts = std::move(joined);
    }
    return parts.at(0);
}

ValueId Speller::repeat(ValueId id, std::size_t axis, std::int64_t copies)
{
    // One digit of the count at a time.
    std::vector<ValueId> parts;
    auto left = static_cast<std::size_t>(copies);
    for (; left > mostJoined; left /= mostJoined) {
        parts.insert(parts.end(), left % mostJoined, id);
        id = concat(std::vector(mostJoined, id), axis);
    }
    parts.insert(parts.end(), left, id);
    return concat(std::move(parts), axis);
}

ValueId Speller::cast(ValueId id, DType dtype)
{
    return graph().type(id).dtype == dtype ? id : op("CAST", {id}, {}, dtype);
}

void Speller::finish(ValueId id, std::size_t slot)
{
    const ValueId result = m_old.outputs.at(slot);
    const TensorType wanted = graph().type(result);
    // Old files give a scalar no rank, and an unknown shape none either.
    if (graph().type(id).isStatic() && elementCount(wanted.shape) == elementCount(shape(id)))
        id = reshape(id, wanted.shape);
    const NodeId producer = graph().producer(id);
    if (producer == noNode || indexOf(producer) < m_firstNew || graph().isUsed(id) || m_old.outputs.size() > 1)
        return m_edit.bypass(result, id);
    Node node = graph().node(producer);
    std::ranges::replace(node.outputs, id, result);
    m_edit.replace(producer, std::move(node));
}

Match spelled(std::vector<NodeId> nodes, std::string summary, std::function<ValueId(Speller&)> spell)
{
    const NodeId root = nodes.back();
    return {std::move(nodes), std::move(summary), [root, spell = std::move(spell)](Rewriter& edit) {
                Speller speller(edit, root);
                speller.finish(spell(speller));
            }};
}

std::optional<Diagnostic> refusalFor(const RuleSettings& settings, const Graph& graph, NodeId id)
{
    auto refusal = settings.refusal ? settings.refusal(graph, id) : std::nullopt;
    for (const targets::Target* target : targets::all()) {
        if (!refusal && !settings.refusal && settings.areNamed)
            refusal = target->refusalOf(graph, id);
    }
    return refusal && shapesAgree(graph, id) ? refusal : std::nullopt;
}

std::string whyRefusedIfNew(const RuleSettings& settings, std::string_view op, DType dtype)
{
    return settings.target.empty()
               ? ""
               : targets::named(settings.target).refusalOfType(op, dtype).value_or(Diagnostic{}).message;
}

Rule lowering(std::string_view name, std::string_view title, std::string_view description, Fidelity fidelity,
              std::string_view ops, Matcher match)
{
    const auto matchRefused = [match, names = wordsOf(ops)](const Graph& graph, NodeId id,
                                                            const RuleSettings& settings) -> Outcome {
        if (settings.target.empty() && !settings.areNamed)
            return NoMatch{};
        const Node& node = graph.node(id);
        const bool isCandidate = (names.empty() || contains(names, node.op)) && !node.inputs.empty() &&
                                 node.inputs.front() != noValue && !node.outputs.empty() &&
                                 !contains(node.outputs, noValue);
        return isCandidate && refusalFor(settings, graph, id) ? match(graph, id) : NoMatch{};
    };
    return {.name = name,
            .title = title,
            .family = RuleFamily::Lowering,
            .description = description,
            .fidelity = fidelity,
            .isDefault = false,
            .servesTargets = true,
            .stage = RuleStage::Lower,
            .matchWith = matchRefused};
}

Rule lowering(std::string_view name, std::string_view title, std::string_view description,
              decltype(Rule::matchAll) match)
{
    Rule rule = lowering(name, title, description, Fidelity::Exact, "", nullptr);
    rule.matchWith = nullptr;
    rule.matchAll = [match = std::move(match)](const Model& model, std::size_t index, const RuleSettings& settings) {
        const bool isAsked = !settings.target.empty() || settings.areNamed;
        return isAsked && isTflite(model.graph(index)) ? match(model, index, settings) : std::map<NodeId, Outcome>();
    };
    return rule;
}

bool isTflite(const Graph& graph)
{
    return &graph.dialect() == &tflite::dialect();
}

bool hasStaticShapes(const Graph& graph, NodeId id)
{
    // Old files give a scalar no rank.
    const auto isStatic = [&](ValueId each) {
        return each == noValue || elementCount(graph.shape(each)).value_or(0) > 0;
    };
    return std::ranges::all_of(graph.node(id).inputs, isStatic) &&
           std::ranges::all_of(graph.node(id).outputs, isStatic);
}

bool isFloatOp(const Graph& graph, NodeId id, std::size_t inputCount)
{
    const Node& node = graph.node(id);
    return node.inputs.size() == inputCount && node.outputs.size() == 1 && !contains(node.inputs, noValue) &&
           graph.type(node.inputs.front()).dtype == DType::Float32;
}

bool keepsEncoding(const Graph& graph, NodeId id, std::size_t slot)
{
    const Node& node = graph.node(id);
    if (slot >= node.inputs.size() || contains(node.inputs, noValue))
        return false;
    const Value& input = graph.value(node.inputs[slot]);
    return !input.quantization.isPerAxis() && bitWidth(input.type.dtype) >= 8 &&
           std::ranges::all_of(node.outputs, [&](ValueId output) { return sameEncoding(input, graph.value(output)); });
}

const Node* producerNamed(const Graph& graph, ValueId id, std::string_view op, std::size_t inputCount)
{
    const Node* node = graph.sharedNode(graph.producer(id)).get();
    const bool isPlain = node && node->op == op && node->attributes.integer("fused_activation_function") == 0;
    return isPlain && node->inputs.size() == inputCount && !contains(node->inputs, noValue) ? node : nullptr;
}

ValueId beforeReshapes(const Graph& graph, ValueId id, std::vector<NodeId>& passed)
{
    for (ValueId source = reshapedFrom(graph, id); source != noValue; source = reshapedFrom(graph, id))
        passed.push_back(graph.producer(std::exchange(id, source)));
    return id;
}

std::optional<std::size_t> axisOf(std::int64_t axis, std::size_t rank)
{
    const auto index = static_cast<std::size_t>(axis < 0 ? axis + static_cast<std::int64_t>(rank) : axis);
    return index < rank ? std::optional(index) : std::nullopt;
}

std::optional<std::size_t> axisIn(const Graph& graph, ValueId constant, std::size_t rank)
{
    const auto numbers = intsOf(graph, constant);
    return numbers && numbers->size() == 1 ? axisOf(numbers->front(), rank) : std::nullopt;
}

Shape aroundAxis(const Shape& shape, std::size_t axis)
{
    const auto at = shape.begin() + static_cast<std::ptrdiff_t>(axis);
    return {staticCount({shape.begin(), at}), *at, staticCount({at + 1, shape.end()})};
}

} // namespace graft::rules
