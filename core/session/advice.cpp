#include "core/session/advice.h"

#include "core/formats/tflite/targets/target.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "core/rewrite/catalog.h"
#include <set>
#include <unordered_set>

namespace graft {
namespace {

using OpSet = std::set<std::pair<std::size_t, NodeId>>;

/// The ops of the model before that are still refused after, themselves or as the ops that they became.
OpSet uncuredOps(const Model& before, const Model& after, const targets::Target& target)
{
    OpSet uncured;
    for (const Diagnostic& left : target.refusedOps(after)) {
        const Graph& was = before.graph(left.graph);
        const Graph& is = after.graph(left.graph);
        // A rewrite keeps the result of its op, so that leads back to it.
        for (std::vector pending{left.node}; !pending.empty();) {
            const NodeId id = pending.back();
            pending.pop_back();
            if (!uncured.emplace(left.graph, id).second || was.has(id))
                continue;
            for (const ValueId output : is.node(id).outputs) {
                if (was.has(output))
                    uncured.emplace(left.graph, was.producer(output));
                else
                    append(pending, is.readers(output));
            }
        }
    }
    return uncured;
}

std::string_view cureOf(const Diagnostic& refused, const Rewrite& rewrite, const targets::Target& target)
{
    std::string_view cure;
    for (const Pass& pass : rewrite.passes) {
        if (pass.graph != refused.graph) {
            // The subgraph goes with the op that ran it.
            cure = pass.callees.empty() || !rewrite.result.graph(refused.graph).order().empty() ? cure : pass.name;
            continue;
        }
        const bool wasRefused = target.refusalOf(*pass.before, refused.node).has_value();
        if (!pass.after->has(refused.node) || (wasRefused && !target.refusalOf(*pass.after, refused.node)))
            return pass.name;
    }
    // Only the shapes in the file were wrong.
    return cure.empty() ? "settle-shapes" : cure;
}

std::optional<Offer> offerToPin(const Graph& graph)
{
    Offer offer{"Pin the Sizes",
                "Its inputs have dynamic sizes, and ops are lowered only where their shapes are known."};
    offer.words = {"edit"};
    for (const ValueId id : graph.inputs()) {
        Shape sizes = graph.value(id).concreteShape();
        // Converters store 1 for a size that they do not know, which suits a batch alone.
        for (std::size_t axis = 1; axis < sizes.size(); ++axis)
            sizes[axis] = sizes[axis] == 1 ? graph.shape(id)[axis] : sizes[axis];
        if (dynamicCount(graph.shape(id)) == 0)
            continue;
        std::vector<std::string> texts;
        for (const std::int64_t size : sizes)
            texts.push_back(size < 0 ? "SIZE" : std::to_string(size));
        append(offer.words,
               std::array<std::string, 2>{"--shape", fmt::format("{}={}", labelOf(graph, id), fmt::join(texts, ","))});
        offer.shapes.emplace_back(labelOf(graph, id), std::move(sizes));
    }
    offer.command = commands::setShapes(offer.shapes);
    return offer.shapes.empty() ? std::nullopt : std::optional(offer);
}

/// What is still refused may all come after the last layer, where the application can do it.
std::optional<Offer> offerToCut(const Graph& graph, const OpSet& uncured)
{
    constexpr std::size_t mostOutputs = 16;
    std::unordered_set<NodeId> tail;
    std::vector<ValueId> outputs;
    std::string first;
    const auto keep = [&](ValueId id) {
        const bool isComputed = graph.producer(id) != noNode && storedWeights(graph, id) == noValue;
        if (isComputed && !tail.contains(graph.producer(id)) && !contains(outputs, id) && outputs.size() <= mostOutputs)
            outputs.push_back(id);
    };
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        if (!uncured.contains({0, id}) &&
            std::ranges::none_of(node.inputs, [&](ValueId input) { return tail.contains(graph.producer(input)); }))
            continue;
        if (graph.dialect().family(node) == Family::Layer)
            return std::nullopt;
        tail.insert(id);
        first = first.empty() ? node.op : first;
        std::ranges::for_each(node.inputs, keep);
    }
    std::ranges::for_each(graph.outputs(), keep);
    if (tail.empty() || outputs.empty() || outputs.size() > mostOutputs)
        return std::nullopt;
    std::vector<std::string> names(outputs.size());
    std::ranges::transform(outputs, names.begin(), [&](ValueId id) { return labelOf(graph, id); });
    return Offer{
        "Cut Before " + first,
        fmt::format("What stays refused comes after the last layer. The application would do the work of {}, from {}.",
                    countText(std::ssize(tail), "op"), countText(std::ssize(names), "output")),
        commands::cut({}, names),
        {"edit", "--outputs", fmt::format("{}", fmt::join(names, ","))}};
}

Offer offerOfRule(std::string title, std::string reason, const std::string& rule)
{
    return {std::move(title), std::move(reason), commands::applyRules({rule}, {}), {"optimize", "--rules", rule}};
}

std::optional<Offer> offerToRequantize(const Model& optimized, const targets::Target& target)
{
    const Model requantized = applyRules(optimized, {&ruleNamed("uint8-to-int8")}).result;
    if (target.refusedOps(requantized).size() >= target.refusedOps(optimized).size())
        return std::nullopt;
    return offerOfRule(
        "Requantize to int8",
        fmt::format("It computes in uint8, where {} needs int8. Its weights would be rounded again.", target.name),
        "uint8-to-int8");
}

} // namespace

bool Offer::isReady() const
{
    return std::ranges::none_of(shapes, [](const auto& input) { return dynamicCount(input.second) > 0; });
}

std::int64_t Advice::curedCount() const
{
    return std::ranges::count_if(refused, [](const Diagnostic& op) { return !op.cure.empty(); });
}

Advice adviceFor(const Model& model, const std::string& targetName, const Evaluator& evaluator,
                 const std::stop_token& stop)
{
    const targets::Target& target = targets::named(targetName);
    Advice advice{target.refusedOps(model)};
    if (advice.refused.empty())
        return advice;
    RewriteOptions options{.defaultOnly = true, .evaluator = evaluator, .stop = stop};
    target.restrict(options.settings);
    Rewrite rewrite;
    try {
        rewrite = applyRules(model, defaultRules(options.settings), options);
    } catch (const Error&) {
        // Optimizing would say why. What is refused is known all the same.
        return advice;
    }
    const OpSet uncured = uncuredOps(model, rewrite.result, target);
    for (Diagnostic& op : advice.refused)
        op.cure = uncured.contains({op.graph, op.node}) ? "" : cureOf(op, rewrite, target);
    if (uncured.empty())
        return advice;

    const auto pin = &target == &targets::cpu() ? std::nullopt : offerToPin(model.graph(0));
    // Pinning may cure what a cut would give up.
    for (const auto& offer :
         {pin, offerToRequantize(rewrite.result, target), pin ? std::nullopt : offerToCut(model.graph(0), uncured)}) {
        if (offer)
            advice.offers.push_back(*offer);
    }
    return advice;
}

Advice adviceForConverting(const Model& model, const std::stop_token& stop)
{
    Advice advice;
    try {
        formatOf(model).conversion.value().convert(model.graph(0), Conversion::Purpose::Run);
    } catch (const CannotConvert& refusal) {
        advice.refused = *refusal.obstacles;
        if (!findMatches(model, {&ruleNamed("remove-dropout")}, {}, stop).matches.empty())
            advice.offers.push_back(offerOfRule(
                "Remove Dropout", "It still has the dropout from its training, which a device has no use for.",
                "remove-dropout"));
    }
    return advice;
}

} // namespace graft
