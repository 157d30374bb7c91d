#include "core/notation/pattern.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/typed_attributes.h"
#include "core/rewrite/matching.h"

#include <cmath>

namespace graft::notation {
namespace {

bool isCommutative(const Node& node)
{
    static const auto others = wordsOf("SQUARED_DIFFERENCE EQUAL NOT_EQUAL LOGICAL_AND LOGICAL_OR ADD_N");
    return node.inputs.size() == 2 &&
           (contains(std::array{Kind::Add, Kind::Mul, Kind::Minimum, Kind::Maximum}, node.kind) ||
            contains(others, node.op));
}

/// As nearly as the constant's type can hold them. One number stands for a constant that holds it throughout.
bool holds(const Constant& constant, const Literal& literal)
{
    const Value& value = constant.value();
    const double step = value.quantization.empty() ? 0 : std::ranges::max(value.quantization.scales);
    const double precision = !isFloat(value.type.dtype) ? 0 : (bitWidth(value.type.dtype) <= 16 ? 1e-3 : 1e-6);
    if (literal.shape.empty() ? constant.size() == 0 : constant.size() != literal.numbers.size())
        return false;
    for (std::size_t index = 0; index < constant.size(); ++index) {
        const double wanted = literal.numbers[literal.shape.empty() ? 0 : index];
        const double found = constant.real(index);
        if (found != wanted && !(std::abs(found - wanted) <= step / 2 + precision * std::abs(found)))
            return false;
    }
    return true;
}

class Matcher {
public:
    /// A lenient one goes on past numbers and attributes that differ, and notes the first.
    Matcher(const Graph& graph, bool isLenient) : m_graph(graph), m_isLenient(isLenient) {}

    struct Attempt {
        std::vector<std::pair<const Expression*, ValueId>> pending;
        Occurrence found;
        std::string difference;
    };

    std::optional<Attempt> solve(Attempt attempt)
    {
        while (!attempt.pending.empty()) {
            const auto [part, id] = attempt.pending.back();
            attempt.pending.pop_back();
            if (++m_steps > mostSteps || !m_graph.has(id))
                return std::nullopt;
            if (part->form != Expression::Form::Op) {
                if (!fitsLeaf(*part, id, attempt))
                    return std::nullopt;
                continue;
            }
            const NodeId producer = m_graph.producer(id);
            if (!fitsOp(*part, producer, id, attempt))
                return std::nullopt;
            std::vector<ValueId> inputs = m_graph.node(producer).inputs;
            if (isCommutative(m_graph.node(producer)) && inputs[0] != inputs[1]) {
                if (auto solved = solveWith(attempt, *part, inputs))
                    return solved;
                std::swap(inputs[0], inputs[1]);
            }
            if (!pushInputs(attempt, *part, inputs))
                return std::nullopt;
        }
        return attempt;
    }

private:
    /// Each commutative op doubles the ways to try.
    static constexpr int mostSteps = 100'000;

    std::optional<Attempt> solveWith(Attempt attempt, const Expression& op, const std::vector<ValueId>& inputs)
    {
        return pushInputs(attempt, op, inputs) ? solve(std::move(attempt)) : std::nullopt;
    }

    bool pushInputs(Attempt& attempt, const Expression& op, const std::vector<ValueId>& inputs) const
    {
        for (std::size_t slot = inputs.size(); slot-- > 0;) {
            if (slot < op.inputs.size())
                attempt.pending.emplace_back(&op.inputs[slot], inputs[slot]);
            else if (inputs[slot] != noValue && storedWeights(m_graph, inputs[slot]) == noValue)
                return false;
        }
        return op.inputs.size() <= inputs.size();
    }

    bool tolerates(Attempt& attempt, std::string difference) const
    {
        if (attempt.difference.empty())
            attempt.difference = std::move(difference);
        return m_isLenient;
    }

    bool areEqual(ValueId first, ValueId second) const
    {
        const Value& one = m_graph.value(first);
        const Value& other = m_graph.value(second);
        return first == second || (one.isConstant() && one.storage == Storage::Plain && one.type == other.type &&
                                   sameEncoding(one, other) && one.data == other.data);
    }

    bool fitsLeaf(const Expression& part, ValueId id, Attempt& attempt) const
    {
        if (part.form == Expression::Form::Name)
            return areEqual(attempt.found.variables.try_emplace(part.name, id).first->second, id);
        if (part.form == Expression::Form::AtHand)
            return true;
        const auto constant = constantOf(m_graph, id);
        return constant &&
               (holds(*constant, part.literal) ||
                tolerates(attempt, fmt::format("the constant '{}' is not {}", labelOf(m_graph, id), print(part))));
    }

    bool fitsOp(const Expression& part, NodeId id, ValueId result, Attempt& attempt) const
    {
        if (id == noNode || !isSameName(part.name, m_graph.node(id).op) || m_graph.output(id) != result ||
            m_graph.isGuarded(id))
            return false;
        const Node& node = m_graph.node(id);
        if (!contains(attempt.found.nodes, id))
            attempt.found.nodes.push_back(id);
        const std::string activation = m_graph.dialect().activationName(node);
        if (!activation.empty() && !findNamed(part.settings, activationSetting, &Setting::name) &&
            !tolerates(attempt, fmt::format("its {} has a fused {}", node.op, activation)))
            return false;
        return std::ranges::all_of(part.settings, [&](const Setting& setting) {
            std::string difference = differenceIn(node, setting);
            return difference.empty() || tolerates(attempt, std::move(difference));
        });
    }

    std::string differenceIn(const Node& node, const Setting& setting) const
    {
        const Attributes attributes = typedAttributesOf(m_graph.dialect(), node);
        const NamedAttribute* found = findNamed(attributes.entries(), setting.name, &NamedAttribute::name);
        if (!found)
            return fmt::format("{} has no attribute '{}'", node.op, setting.name);
        try {
            if (isSameName(setting.text, attributeText(found->value)) ||
                parsedLike(m_graph.dialect(), *found, setting.text) == found->value)
                return {};
        } catch (const Error& error) {
            return error.what();
        }
        return fmt::format("its {} has {}={}", node.op, found->name, attributeText(found->value));
    }

    const Graph& m_graph;
    bool m_isLenient;
    int m_steps = 0;
};

} // namespace

Fit fitAt(const Graph& graph, NodeId root, const Expression& pattern)
{
    const Node& node = graph.node(root);
    if (node.outputs.empty() || !isSameName(pattern.name, node.op))
        return {};
    const Matcher::Attempt start{{{&pattern, node.outputs.front()}}};
    if (auto solved = Matcher(graph, false).solve(start)) {
        std::ranges::reverse(solved->found.nodes);
        return std::move(solved->found);
    }
    const auto near = Matcher(graph, true).solve(start);
    return near ? Fit(near->difference) : Fit();
}

void requireFitFor(const Model& model, const Expression& pattern)
{
    if (pattern.form != Expression::Form::Op)
        throw PlacedError("a pattern must start with an op", pattern.position);
    const auto present = opCounts(model);
    pattern.forEach([&](const Expression& part) {
        if (part.form == Expression::Form::Op && !model.graph(0).dialect().hasOp(part.name) &&
            !findNamed(present, part.name, [](const auto& count) { return std::string_view(count.first); }))
            throw PlacedError(fmt::format("there is no op named '{}'", part.name), part.position);
    });
}

std::vector<std::pair<std::size_t, Occurrence>> occurrencesOf(const Model& model, const Expression& pattern)
{
    requireFitFor(model, pattern);
    std::vector<std::pair<std::size_t, Occurrence>> found;
    for (const std::size_t index : soundGraphs(model)) {
        for (const NodeId id : model.graph(index).order()) {
            if (Fit fit = fitAt(model.graph(index), id, pattern); std::holds_alternative<Occurrence>(fit))
                found.emplace_back(index, std::get<Occurrence>(std::move(fit)));
        }
    }
    return found;
}

} // namespace graft::notation
