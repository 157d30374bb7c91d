// Relu6(BiasAdd(Conv2D(x, w)))  =>  FakeQuant(Relu6(BiasAdd(Conv2D(x, FakeQuant(w)))))

#include "core/graph/constant.h"
#include "core/graph/fake_quant.h"
#include "core/graph/lists.h"
#include "core/rewrite/layer.h"
#include "core/rewrite/rule.h"

#include <fmt/format.h>

#include <cmath>

namespace graft::rules {
namespace {

bool isBounded(const Stage& stage)
{
    return std::isfinite(stage.bounds.low) && std::isfinite(stage.bounds.high);
}

bool hasQuantizedWeights(const Graph& graph, const Op& layer)
{
    const ValueId source = beforeMoves(graph, layer.operands[1]);
    const ValueId stored = storedWeights(graph, source);
    return (graph.producer(source) != noNode && contains(fakeQuantKinds, graph.node(graph.producer(source)).kind)) ||
           !isFloat(graph.type(stored == noValue ? source : stored).dtype);
}

/// The stage whose result is the layer's: the sum, unless an activation came before it.
const Stage& lastStage(const Layer& layer)
{
    return layer.residual && layer.own.bounds == Bounds{} ? *layer.residual : layer.own;
}

std::string alreadyFollows(const Graph& graph, NodeId layer)
{
    return fmt::format("a FakeQuant already follows the result of {}", graph.node(layer).op);
}

Op fakeQuantOf(ValueId input, Range range, std::int64_t bits, bool isNarrow)
{
    Op op{Kind::FakeQuant,
          {input},
          {.range = {{std::min(range.min, 0.0F)}, {std::max(range.max, 0.0F)}, bits, isNarrow}}};
    if (!std::isfinite(range.max - range.min))
        throw CannotApply("its range is not finite");
    // A tensor of zeros stays zero in any range.
    if (!gridOf(op.params.range))
        op.params.range.max = {1};
    return op;
}

void quantizeWeights(Edit& edit, const Op& fakeQuant)
{
    const ValueId weights = fakeQuant.operands.front();
    std::vector<NodeId> readers = edit.graph().readers(weights);
    sortUnique(readers);
    const ValueId rounded = edit.addLike(weights, "fake_quant");
    edit.redefine(rounded, fakeQuant);
    for (const NodeId reader : readers) {
        auto layer = contains(layerKinds, edit.graph().node(reader).kind) ? edit.graph().fusedOp(reader) : std::nullopt;
        if (!layer || layer->operands[1] != weights)
            continue;
        layer->operands[1] = rounded;
        edit.modify(reader, *layer);
    }
}

void quantizeResult(Edit& edit, Op fakeQuant)
{
    const Graph& graph = edit.graph();
    const ValueId result = fakeQuant.operands.front();
    const NodeId producer = graph.producer(result);
    edit.placeAt(producer);
    if (graph.isPinned(result)) {
        // An output keeps its name, so the op before it gets another.
        fakeQuant.operands = {edit.addLike(result, "unquantized")};
        std::vector<ValueId> outputs = graph.node(producer).outputs;
        outputs.front() = fakeQuant.operands.front();
        edit.modify(producer, graph.fusedOp(producer).value(), outputs);
        edit.redefine(result, fakeQuant);
        return;
    }
    const ValueId rounded = edit.addLike(result, "fake_quant");
    edit.replaceReads(result, rounded);
    edit.redefine(rounded, fakeQuant);
}

void insert(Rewriter& edit, const std::optional<Constant>& weights, ValueId weightsId, const std::vector<Stage>& stages,
            const RuleSettings& settings)
{
    std::vector<Op> onResults;
    for (const Stage& stage : stages) {
        const Range bounds{static_cast<float>(stage.bounds.low), static_cast<float>(stage.bounds.high)};
        onResults.push_back(fakeQuantOf(stage.result, settings.canMeasure ? edit.rangeOf(stage.result) : bounds,
                                        settings.fakeQuantBits, false));
    }
    if (weights) {
        const auto [min, max] = std::ranges::minmax(weights->reals());
        quantizeWeights(edit, fakeQuantOf(weightsId, {min, max}, settings.fakeQuantBits, settings.narrowRange));
    }
    for (const Op& fakeQuant : onResults)
        quantizeResult(edit, fakeQuant);
}

/// A layer that still needs one on its weights is a match, so the FakeQuant after it carries the near miss.
Outcome explainFollower(const Graph& graph, NodeId id)
{
    constexpr int farthest = 16;
    NodeId node = id;
    for (int count = 0; count < farthest && graph.has(node) && !graph.node(node).inputs.empty(); ++count) {
        if (const auto op = contains(layerKinds, graph.node(node).kind) ? graph.fusedOp(node) : std::nullopt) {
            const bool follows = fakeQuantAfter(graph, lastStage(layerAt(graph, node)).result) == id;
            return follows && !hasQuantizedWeights(graph, *op) ? Outcome(Declined{alreadyFollows(graph, node)})
                                                               : NoMatch{};
        }
        node = graph.producer(graph.node(node).inputs.front());
    }
    return NoMatch{};
}

Outcome matchUnquantizedLayer(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    if (contains(fakeQuantKinds, graph.node(id).kind))
        return explainFollower(graph, id);
    const auto op = graph.fusedOp(id);
    if (!op || graph.type(graph.output(id)).dtype != DType::Float32)
        return NoMatch{};
    const Layer layer = layerAt(graph, id);
    const auto isOpen = [&](const Stage& stage) { return fakeQuantAfter(graph, stage.result) == noNode; };
    if (isOpen(lastStage(layer)) && !settings.canMeasure && !isBounded(lastStage(layer)))
        return Declined{"its result has no bounded activation, so its range needs data"};

    const bool needsWeights = !hasQuantizedWeights(graph, *op);
    const auto weights = needsWeights ? constantOf(graph, op->operands[1]) : std::nullopt;
    if (needsWeights && (!weights || weights->size() == 0))
        return Declined{graph.isProducedBy(beforeMoves(graph, op->operands[1]), Kind::Opaque)
                            ? "its weights are not in the file: freeze the variables first"
                            : "its weights are sparse or computed: widen or fold them first"};
    if (needsWeights && settings.narrowRange && !graph.dialect().traits().hasNarrowFakeQuant)
        return Declined{"the FAKE_QUANT kernel refuses a narrow range"};

    std::vector<NodeId> nodes;
    std::vector<Stage> stages;
    for (const Stage& stage : layer.residual ? std::vector{layer.own, *layer.residual} : std::vector{layer.own}) {
        append(nodes, stage.nodes);
        if (isOpen(stage) && (settings.canMeasure || isBounded(stage)))
            stages.push_back(stage);
    }
    if (stages.empty() && !needsWeights)
        return Declined{alreadyFollows(graph, id)};
    const char* what = !needsWeights ? "result" : (stages.empty() ? "weights" : "weights and result");
    return Match{
        nodes,
        fmt::format("{}: on its {}", graph.node(id).op, what),
        [=, weightsId = op->operands[1]](Rewriter& edit) { insert(edit, weights, weightsId, stages, settings); },
        {},
        {Kind::FakeQuant}};
}

} // namespace

Rule insertFakeQuant()
{
    std::vector<Kind> roots = layerKinds;
    append(roots, fakeQuantKinds);
    return {.name = "insert-fake-quant",
            .title = "Add FakeQuants",
            .family = RuleFamily::Quantization,
            .description = "A layer gets a FakeQuant on its weights and on its result, unless one is there.",
            .fidelity = Fidelity::Lossy,
            .isDefault = false,
            .usesChoices = true,
            .roots = roots,
            .matchWith = matchUnquantizedLayer};
}

} // namespace graft::rules
