#include "core/formats/onnx/ops/analysis.h"

#include "core/formats/onnx/file/extras.h"
#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/formulas.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/graph/limits.h"
#include "core/graph/lists.h"

namespace graft::onnx {
namespace {

/// Exporters that know no name write one of these for every size.
bool isRealName(const std::vector<std::string>& names, std::size_t axis)
{
    return axis < names.size() && std::ranges::count(names, names[axis]) == 1 &&
           !contains(std::array{"", "?", "None", "none", "-1", "unk", "dynamic", "N"}, names[axis]);
}

void bound(Known& result, Symbols& symbols)
{
    if (!result.shape) {
        result.numbers.reset();
        return;
    }
    if (std::ssize(*result.shape) > limits::rank)
        fail("its result would have {} dimensions", result.shape->size());
    for (std::int64_t& size : *result.shape) {
        if (size == Symbols::unknown)
            size = symbols.fresh();
        else if (!Symbols::isSymbol(size) && (size < 0 || size > INT32_MAX))
            fail("no tensor has the size {}", size);
    }
    const bool isList =
        contains(std::array{DType::Int32, DType::Int64, DType::Bool}, result.dtype) && result.shape->size() <= 1;
    if (result.numbers && (!isList || std::ssize(*result.numbers) > mostNumbers ||
                           elementCount(*result.shape) != std::ssize(*result.numbers)))
        result.numbers.reset();
    for (std::int64_t& number :
         result.numbers&& result.dtype == DType::Int32 ? std::span(*result.numbers) : std::span<std::int64_t>())
        number = Symbols::isNumber(number) && (number < INT32_MIN || number > INT32_MAX) ? Symbols::unknown : number;
}

} // namespace

TensorType Known::type() const
{
    Shape sizes = shape.value_or(Shape{});
    std::ranges::replace_if(sizes, std::not_fn(Symbols::isNumber), dynamicSize);
    return {dtype, sizes, shape.has_value()};
}

std::optional<Ints> Known::constant() const
{
    return numbers && std::ranges::all_of(*numbers, Symbols::isNumber) ? numbers : std::nullopt;
}

Analysis Analysis::of(const Graph& graph)
{
    Analysis analysis(graph);
    for (const NodeId id : graph.order()) {
        try {
            analysis.infer(graph.node(id));
        } catch (const Error&) {
            // Its results are what they declare.
        }
    }
    return analysis;
}

const Known& Analysis::of(ValueId id)
{
    const auto [entry, isNew] = m_known.try_emplace(id);
    Known& known = entry->second;
    if (!isNew || !m_graph.has(id))
        return known;
    const Value& value = m_graph.value(id);
    known.dtype = value.type.dtype;
    if (!value.type.ranked)
        return known;
    const std::vector<std::string>& names = extraOf(value).sizeNames;
    for (std::size_t axis = 0; std::int64_t & size : known.shape.emplace(value.type.shape)) {
        if (size < 0)
            size = isRealName(names, axis) ? m_symbols.named(names[axis]) : m_symbols.fresh();
        ++axis;
    }
    if (value.data && value.type.rank() <= 1 && staticCount(value.type.shape) <= mostNumbers)
        known.numbers = integersOf(value);
    if (known.numbers)
        std::ranges::replace_if(*known.numbers, Symbols::isSymbol, Symbols::unknown);
    return known;
}

std::optional<std::vector<Known>> Analysis::resultsOf(const Node& node)
{
    static const auto formulas = [] {
        std::vector<Formula> all;
        for (const auto group : {arithmeticFormulas, layerFormulas, movementFormulas})
            append(all, group());
        return byEachName(all);
    }();
    const auto formula = extraOf(node).domain.empty() ? formulas.find(node.op) : formulas.end();
    if (formula == formulas.end() || node.attributes.integer("broadcast") != 0)
        return std::nullopt;
    const Use use{*this, node, opsetOf(m_graph)};
    std::vector<Known> results;
    try {
        results = formula->second.results(use);
    } catch (const RankUnknown&) {
        results.assign(node.outputs.size(), {formula->second.keepsType ? use.input(0).dtype : DType::Unknown});
    }
    results.resize(node.outputs.size());
    for (Known& result : results)
        bound(result, m_symbols);
    return results;
}

bool Analysis::infer(const Node& node)
{
    auto results = resultsOf(node);
    for (std::size_t slot = 0; results && slot < results->size(); ++slot) {
        Known& result = (*results)[slot];
        const Known& declared = of(node.outputs[slot]);
        result.dtype = result.dtype == DType::Unknown ? declared.dtype : result.dtype;
        result.shape = result.shape ? result.shape : declared.shape;
        m_known[node.outputs[slot]] = std::move(result);
    }
    return results.has_value();
}

void Analysis::inferOrTrustFile(const Node& node)
{
    static const auto dependOnData = wordsOf("NonMaxSuppression Unique Compress If Loop");
    if (!m_hasStaticInputs)
        m_hasStaticInputs =
            std::ranges::all_of(m_graph.inputs(), [&](ValueId id) { return m_graph.type(id).isStatic(); });
    for (const ValueId output : node.outputs) {
        if (of(output).shape && (!*m_hasStaticInputs || contains(dependOnData, node.op)))
            std::ranges::generate(m_known.at(output).shape.value(), [&] { return m_symbols.fresh(); });
    }
    try {
        infer(node);
    } catch (const Error&) {
        // The runtime will say what is wrong with it.
    }
}

} // namespace graft::onnx
