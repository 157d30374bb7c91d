#include "core/rewrite/rewriter.h"

#include "core/graph/constant.h"
#include "core/graph/permutation.h"
#include "core/graph/region.h"
#include "core/rewrite/patterns.h"

namespace graft {

Rewriter::Rewriter(Graph base, Evaluator evaluator, std::function<Ranges()> measure, std::stop_token stop)
    : Edit(std::move(base)), m_evaluator(std::move(evaluator)), m_measure(std::move(measure)), m_stop(std::move(stop))
{
}

Range Rewriter::rangeOf(ValueId id)
{
    try {
        if (const auto measure = std::exchange(m_measure, {}))
            m_ranges = measure();
    } catch (const Error& error) {
        m_whyNoRanges = error.what();
    }
    if (!m_ranges || !m_ranges->contains(id))
        throw CannotApply(m_ranges ? "the data does not reach it" : m_whyNoRanges);
    return m_ranges->at(id);
}

Sample Rewriter::evaluate(NodeId id) const
{
    if (!m_evaluator)
        throw CannotApply("there is no runtime to compute it", needsRuntime);
    const std::vector<ValueId>& outputs = graph().node(id).outputs;
    Edit region(extractRegion(graph(), {id}));
    region.setInterface({}, outputs);
    Sample results;
    try {
        results = m_evaluator(std::move(region).assembled(), m_stop);
    } catch (const Error& error) {
        throw CannotApply(error.what());
    }
    if (!std::ranges::equal(results, outputs, {}, &Tensor::type, [&](ValueId output) { return graph().type(output); }))
        throw CannotApply("the runtime gives it another shape than the file does");
    return results;
}

void Rewriter::bypass(ValueId redundant, ValueId original)
{
    if (canMerge(graph(), redundant, original))
        merge(redundant, original);
    else
        redefine(redundant, copyOf(graph(), original, graph().type(redundant)));
}

ValueId Rewriter::addWeightsLike(ValueId id, Shape shape, Buffer data, Quantization quantization)
{
    const ValueId stored = storedWeights(graph(), id);
    const ValueId weights = addNamed({.name = labelOf(graph(), stored) + "/moved",
                                      .type = {graph().type(stored).dtype, shape},
                                      .quantization = std::move(quantization),
                                      .data = std::move(data),
                                      .controls = graph().value(stored).controls});
    if (!graph().isProducedBy(id, Kind::Dequantize))
        return weights;
    const ValueId widened = addLike(id, std::move(shape), "moved");
    redefine(widened,
             {.kind = Kind::Dequantize, .operands = {weights}, .origin = graph().sharedNode(graph().producer(id))});
    return widened;
}

ValueId Rewriter::addTransposedWeights(ValueId id, const Ints& permutation)
{
    const Value stored = constantOf(graph(), id).value().value();
    const Shape padded = withRank(stored.type.shape, permutation.size());
    Shape shape = permuted(padded, permutation);
    // Delegates expect a bias or a PRELU's alpha to keep its low rank.
    while (shape.size() > stored.type.rank() && shape.front() == 1)
        shape.erase(shape.begin());

    Quantization quantization = stored.quantization;
    if (quantization.isPerAxis()) {
        quantization.axis += std::ssize(padded) - std::ssize(stored.type.shape);
        quantization = permuted(quantization, permutation);
        quantization.axis -= std::ssize(padded) - std::ssize(shape);
    }
    const auto width = static_cast<std::size_t>(bitWidth(stored.type.dtype) / 8);
    return addWeightsLike(id, shape, permuted(stored.data.value(), padded, width, permutation),
                          std::move(quantization));
}

Op copyOf(const Graph& graph, ValueId original, const TensorType& type)
{
    if (graph.dialect().hasKernel(Kind::Identity, graph.type(original).dtype))
        return {Kind::Identity, {original}};
    if (isReshapeTarget(type))
        return {Kind::Reshape, {original}, {.sizes = type.shape}};
    return {Kind::Transpose, {original}, {.axes = identityPermutation(type.rank())}};
}

bool isMovableConstant(const Graph& graph, ValueId id)
{
    const auto constant = constantOf(graph, id);
    return constant && bitWidth(constant->value().type.dtype) >= 8;
}

} // namespace graft
