#include "core/check/step_regions.h"

#include "core/graph/disjoint_sets.h"
#include "core/graph/lists.h"
#include "core/graph/region.h"
#include "core/rewrite/patterns.h"

#include <map>

namespace graft {
namespace {

/// A tensor of the graph before, and the one that stands for it afterwards.
using Claim = std::pair<ValueId, ValueId>;

/// For each tensor with one dynamic dimension, its likely size when the model's own is at its nominal one. A reshape
/// may fold other axes into the batch, and a later one then needs a multiple of them.
Ints estimateDynamicSizes(const Graph& graph)
{
    Ints sizes(graph.valueLimit(), 1);
    const auto staticCount = [](const Shape& shape) { return std::max<std::int64_t>(graft::staticCount(shape), 1); };
    const auto hasOne = [&](ValueId id) { return id != noValue && dynamicCount(graph.shape(id)) == 1; };
    for (const ValueId id : graph.inputs())
        sizes[indexOf(id)] =
            std::max<std::int64_t>(staticCount(graph.value(id).concreteShape()) / staticCount(graph.shape(id)), 1);
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        const auto source = std::ranges::find_if(node.inputs, hasOne);
        for (const ValueId output : source == node.inputs.end() ? std::vector<ValueId>{} : node.outputs) {
            if (!hasOne(output))
                continue;
            std::array shapes{graph.shape(*source), graph.shape(output)};
            if (node.kind == Kind::FullyConnected)
                shapes[0].back() = shapes[1].back() = 1;
            const bool keepsCount = node.kind == Kind::Reshape || node.kind == Kind::FullyConnected;
            const std::int64_t count = elementCount({sizes[indexOf(*source)], staticCount(shapes[0])}).value_or(1);
            sizes[indexOf(output)] =
                keepsCount ? std::max<std::int64_t>(count / staticCount(shapes[1]), 1) : sizes[indexOf(*source)];
        }
    }
    return sizes;
}

class RegionFinder {
public:
    explicit RegionFinder(const Pass& pass)
        : m_before(*pass.before),
          m_after(*pass.after),
          m_isMember(m_after.nodeLimit()),
          m_sets(m_after.valueLimit()),
          m_dynamicSizes(estimateDynamicSizes(m_before))
    {
        for (const NodeId id : pass.matched)
            m_isMember[indexOf(id)] = true;
        for (std::size_t index = 0; index < m_isMember.size(); ++index) {
            if (isRewritten(idAt<NodeId>(index)))
                m_isMember[index] = true;
        }
    }

    std::vector<RegionPair> find()
    {
        addShapeComputations();
        const std::vector<Claim> claims = collectClaims();
        for (const Graph* graph : {&m_before, &m_after}) {
            for (const NodeId id : membersOf(*graph))
                joinAround(*graph, id);
        }
        for (const auto& [was, is] : claims)
            m_sets.join(indexOf(was), indexOf(is));

        struct Part {
            std::vector<Claim> claims;
            std::vector<NodeId> before;
            std::vector<NodeId> after;
        };
        std::map<std::size_t, Part> parts;
        for (const Claim& claim : claims)
            parts[m_sets.find(indexOf(claim.first))].claims.push_back(claim);
        for (const auto& [graph, list] : {std::pair(&m_before, &Part::before), std::pair(&m_after, &Part::after)}) {
            for (const NodeId id : membersOf(*graph)) {
                if (const auto part = parts.find(m_sets.find(indexOf(graph->output(id)))); part != parts.end())
                    (part->second.*list).push_back(id);
            }
        }
        std::vector<RegionPair> pairs;
        pairs.reserve(parts.size());
        for (const auto& [name, part] : parts)
            pairs.push_back(pairOf(part.claims, part.before, part.after));
        return pairs;
    }

private:
    /// A node that only reads other, equal tensors is left out: it may be one that cannot run.
    bool isRewritten(NodeId id) const
    {
        if (!m_before.has(id) || !m_after.has(id))
            return m_before.has(id) != m_after.has(id);
        return m_before.node(id).native != m_after.node(id).native;
    }

    bool isMember(NodeId id) const { return id != noNode && m_isMember[indexOf(id)]; }

    std::vector<NodeId> membersOf(const Graph& graph) const
    {
        std::vector<NodeId> members;
        std::ranges::copy_if(graph.order(), std::back_inserter(members), [&](NodeId id) { return isMember(id); });
        return members;
    }

    /// Random numbers make no sensible shape, so the ops that compute one come along.
    void addShapeComputations()
    {
        for (const NodeId id : membersOf(m_before)) {
            for (const ValueId input : m_before.node(id).inputs) {
                const bool mayBeSizes = input != noValue && !isFloat(m_before.type(input).dtype) &&
                                        m_before.value(input).quantization.empty();
                for (const NodeId feeder :
                     (mayBeSizes ? shapeComputation(m_before, input) : std::nullopt).value_or(std::vector<NodeId>{}))
                    m_isMember[indexOf(feeder)] = true;
            }
        }
    }

    std::vector<Claim> collectClaims() const
    {
        std::vector<Claim> claims;
        for (const ValueId id : m_before.values()) {
            if (m_before.isPinned(id) && m_after.has(id))
                claims.emplace_back(id, id);
        }
        for (const NodeId id : m_before.order()) {
            if (isMember(id) || !m_after.has(id))
                continue;
            const Node& was = m_before.node(id);
            const Node& is = m_after.node(id);
            for (std::size_t slot = 0; slot < was.inputs.size(); ++slot)
                claims.emplace_back(was.inputs[slot], is.inputs.at(slot));
        }
        std::erase_if(claims, [&](const Claim& claim) {
            return claim.first == claim.second && !isMember(m_before.producer(claim.first)) &&
                   !isMember(m_after.producer(claim.second));
        });
        sortUnique(claims);
        return claims;
    }

    /// Parts that only read the same tensor stay apart, unless that tensor is itself claimed.
    void joinAround(const Graph& graph, NodeId id)
    {
        const Node& node = graph.node(id);
        const std::size_t first = indexOf(node.outputs.front());
        for (const ValueId output : node.outputs)
            m_sets.join(first, indexOf(output));
        for (const ValueId input : node.inputs) {
            if (isMember(graph.producer(input)))
                m_sets.join(first, indexOf(input));
        }
    }

    /// Where a merge gave an outside node's result a new id, the old id of a tensor of the graph after.
    ValueId formerly(ValueId id) const
    {
        const NodeId producer = m_after.producer(id);
        if (producer == noNode || isMember(producer) || !m_before.has(producer))
            return id;
        const auto& outputs = m_after.node(producer).outputs;
        return m_before.node(producer).outputs.at(
            static_cast<std::size_t>(std::ranges::find(outputs, id) - outputs.begin()));
    }

    void setLikelyShape(Value& input, ValueId id) const
    {
        if (dynamicCount(input.type.shape) != 1 || input.shapeIsGuess || !m_before.has(id))
            return;
        input.nominalShape = input.concreteShape();
        std::int64_t& size =
            input.nominalShape[std::ranges::find(input.type.shape, dynamicSize) - input.type.shape.begin()];
        size = std::max(size, m_dynamicSizes[indexOf(id)]);
    }

    RegionPair pairOf(const std::vector<Claim>& claims, std::vector<NodeId> before, std::vector<NodeId> after) const
    {
        std::array<std::vector<ValueId>, 2> outputs;
        for (const auto& [was, is] : claims) {
            outputs[0].push_back(was);
            outputs[1].push_back(is);
            if (m_before.has(m_before.producer(was)) && unpacksWeights(m_before, m_before.producer(was)))
                before.push_back(m_before.producer(was));
            if (m_after.has(m_after.producer(is)) && unpacksWeights(m_after, m_after.producer(is)))
                after.push_back(m_after.producer(is));
        }
        std::array edits{Edit(extractRegion(m_before, before)), Edit(extractRegion(m_after, after))};
        const std::array wholes{&m_before, &m_after};

        // For each input, by its id before: its id on either side.
        std::map<ValueId, std::array<ValueId, 2>> inputs;
        for (const std::size_t side : {0, 1}) {
            Edit& edit = edits.at(side);
            std::vector<ValueId> needed = edit.graph().inputs();
            for (const ValueId output : outputs.at(side)) {
                if (edit.graph().has(output))
                    continue;
                edit.adopt(output, wholes.at(side)->sharedValue(output));
                if (!edit.graph().value(output).isConstant())
                    needed.push_back(output);
            }
            for (const ValueId id : needed)
                inputs.try_emplace(side == 0 ? id : formerly(id), std::array{noValue, noValue}).first->second.at(side) =
                    id;
        }
        for (const std::size_t side : {0, 1}) {
            std::vector<ValueId> ends;
            for (const auto& [key, ids] : inputs) {
                // A side that does not read an input gets an idle tensor, to keep the lists alike.
                const ValueId id = ids.at(side);
                Value input = id != noValue ? wholes.at(side)->value(id) : wholes.at(1 - side)->value(ids.at(1 - side));
                setLikelyShape(input, key);
                ends.push_back(id != noValue ? id : edits.at(side).addValue(input));
                edits.at(side).adopt(ends.back(), std::make_shared<const Value>(std::move(input)));
            }
            edits.at(side).setInterface(std::move(ends), outputs.at(side));
        }
        return {std::move(edits[0]).assembled(), std::move(edits[1]).assembled()};
    }

    const Graph& m_before;
    const Graph& m_after;
    std::vector<bool> m_isMember;
    /// Over value ids, which both snapshots share.
    DisjointSets m_sets;
    Ints m_dynamicSizes;
};

} // namespace

std::vector<RegionPair> changedRegions(const Pass& pass)
{
    if (pass.rule && pass.rule->isCheckedWhole)
        return {{*pass.before, *pass.after}};
    return RegionFinder(pass).find();
}

} // namespace graft
