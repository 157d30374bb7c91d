#include "core/rewrite/transposes/min_cut.h"

#include <climits>

namespace graft {

std::size_t MinCut::addItem()
{
    m_arcsFrom.emplace_back();
    return m_arcsFrom.size() - 1;
}

// A group is one arc of room 1, that flow between any two of its members must pass.
void MinCut::addGroup(const std::vector<std::size_t>& members)
{
    const std::size_t entry = addItem();
    const std::size_t exit = addItem();
    connect(entry, exit, 1);
    for (const std::size_t member : members) {
        connect(member, entry, INT_MAX / 2);
        connect(exit, member, INT_MAX / 2);
    }
}

void MinCut::connect(std::size_t from, std::size_t to, int room)
{
    m_arcsFrom[from].push_back(m_arcs.size());
    m_arcs.push_back({to, room});
    m_arcsFrom[to].push_back(m_arcs.size());
    m_arcs.push_back({from, 0});
}

bool MinCut::findPath()
{
    m_reachedBy.assign(m_arcsFrom.size(), unreached);
    m_reachedBy[inside] = 0;
    std::vector<std::size_t> queue{inside};
    for (std::size_t next = 0; next < queue.size() && !isInside(outside); ++next) {
        for (const std::size_t arc : m_arcsFrom[queue[next]]) {
            if (m_arcs[arc].room > 0 && !isInside(m_arcs[arc].to)) {
                m_reachedBy[m_arcs[arc].to] = arc;
                queue.push_back(m_arcs[arc].to);
            }
        }
    }
    return isInside(outside);
}

int MinCut::solve()
{
    int flow = 0;
    for (; findPath(); ++flow) {
        for (std::size_t item = outside; item != inside; item = m_arcs[m_reachedBy[item] ^ 1].to) {
            --m_arcs[m_reachedBy[item]].room;
            ++m_arcs[m_reachedBy[item] ^ 1].room;
        }
    }
    return flow;
}

} // namespace graft
