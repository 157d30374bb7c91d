#include "core/outline/sequence.h"

#include <numeric>
#include <ranges>

namespace graft {
namespace {

/// A join of this many branches, such as one for each class, has companions that finish the same branches.
constexpr std::size_t wideJoin = 8;
constexpr std::size_t longestMovedBranch = 64;

/// Goes depth first from the results, into the longest branch first.
class Walk {
public:
    explicit Walk(const Wiring& wiring)
        : m_wiring(wiring),
          m_depths(wiring.graph().nodeLimit()),
          m_readers(m_depths.size()),
          m_keys(m_depths.size(), unseen)
    {
        for (const NodeId id : wiring.order()) {
            std::uint32_t depth = 0;
            forEachSource(id, [&](NodeId source) {
                depth = std::max(depth, m_depths[indexOf(source)]);
                ++m_readers[indexOf(source)];
            });
            m_depths[indexOf(id)] = depth + 1;
        }
        std::ranges::copy_if(wiring.order(), std::back_inserter(m_pending),
                             [&](NodeId id) { return m_readers[indexOf(id)] == 0; });
    }

    std::vector<NodeId> order() &&
    {
        for (enter(noNode, 0); !m_path.empty();) {
            if (m_pending.size() == m_path.back().firstPending) {
                leave();
                continue;
            }
            const NodeId next = m_pending.back();
            m_pending.pop_back();
            if (m_keys[indexOf(next)] != unseen)
                continue;
            m_keys[indexOf(next)] = 0;
            const std::size_t first = m_pending.size();
            forEachSource(next, [&](NodeId source) { m_pending.push_back(source); });
            enter(next, first);
        }
        const auto keyOf = [&](NodeId id) { return m_keys[indexOf(id)]; };
        if (!std::ranges::is_sorted(m_order, {}, keyOf))
            std::ranges::stable_sort(m_order, {}, keyOf);
        return std::move(m_order);
    }

private:
    static constexpr std::uint32_t unseen = UINT32_MAX;

    struct Visit {
        NodeId node;
        std::size_t firstPending;
        std::size_t firstPlace;
        bool isWide;
    };

    template <typename Handler>
    void forEachSource(NodeId id, Handler handle) const
    {
        for (const Wiring::Read& read : m_wiring.readsOf(id)) {
            if (read.source != noNode)
                handle(read.source);
        }
    }

    void enter(NodeId id, std::size_t firstPending)
    {
        const auto sources = std::span(m_pending).subspan(firstPending);
        const auto depthOf = [&](NodeId source) { return m_depths[indexOf(source)]; };
        std::ranges::reverse(sources);
        if (!std::ranges::is_sorted(sources, {}, depthOf))
            std::ranges::stable_sort(sources, {}, depthOf);
        m_path.push_back({id, firstPending, m_order.size(), sources.size() >= wideJoin});
    }

    void leave()
    {
        const Visit visit = m_path.back();
        m_path.pop_back();
        if (visit.node == noNode)
            return;
        m_keys[indexOf(visit.node)] = static_cast<std::uint32_t>(m_order.size());
        m_order.push_back(visit.node);
        if (m_path.back().isWide && m_order.size() - visit.firstPlace <= longestMovedBranch)
            moveToLastSource(visit.firstPlace);
    }

    void moveToLastSource(std::size_t first)
    {
        const auto branch = std::span(m_order).subspan(first);
        NodeId last = noNode;
        for (const NodeId id : branch) {
            forEachSource(id, [&](NodeId source) {
                if (m_keys[indexOf(source)] < first &&
                    (last == noNode || m_keys[indexOf(source)] > m_keys[indexOf(last)]))
                    last = source;
            });
        }
        // The op that all the branches start from is no home for any one of them.
        if (last == noNode || m_readers[indexOf(last)] >= wideJoin)
            return;
        for (const NodeId id : branch)
            m_keys[indexOf(id)] = m_keys[indexOf(last)];
    }

    const Wiring& m_wiring;
    // By node id.
    std::vector<std::uint32_t> m_depths;
    std::vector<std::uint32_t> m_readers;
    std::vector<std::uint32_t> m_keys;
    std::vector<NodeId> m_pending;
    std::vector<Visit> m_path;
    std::vector<NodeId> m_order;
};

} // namespace

std::vector<NodeId> canonicalOrder(const Wiring& wiring)
{
    return Walk(wiring).order();
}

std::vector<std::uint32_t> tokensOf(const Outline& outline, const Wiring& wiring)
{
    std::vector<std::uint32_t> tokens;
    tokens.reserve(outline.order.size());
    for (const NodeId id : outline.order)
        tokens.push_back(2 * wiring.op(id).type + (wiring.op(id).isLive ? 1 : 0));
    return tokens;
}

std::vector<std::uint32_t> widthsOf(const Outline& outline, const Wiring& wiring)
{
    std::vector<std::uint32_t> changes(outline.order.size() + 1);
    std::vector<bool> isReadLater(wiring.graph().valueLimit());
    for (auto place = static_cast<Place>(outline.order.size()); place-- > 0;) {
        for (const auto& [value, source] : wiring.readsOf(outline.order[place])) {
            if (isReadLater[indexOf(value)])
                continue;
            isReadLater[indexOf(value)] = true;
            ++changes[source == noNode ? 0 : outline.placeOf(source) + 1];
            --changes[place + 1];
        }
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return changes;
}

} // namespace graft
