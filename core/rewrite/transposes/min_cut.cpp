#include "core/rewrite/transposes/min_cut.h"

#include <climits>
#include <utility>

namespace graft {

std::size_t MinCut::addItem()
{
    m_arcsFrom.emplace_back();
    return m_arcsFrom.size() - 1;
}

// A group is one arc of capacity 1, through which all flow between its members passes.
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

bool MinCut::measureDistances()
{
    m_distances.assign(m_arcsFrom.size(), unreached);
    m_distances[inside] = 0;
    std::vector<std::size_t> queue{inside};
    for (std::size_t next = 0; next < queue.size(); ++next) {
        for (const std::size_t arc : m_arcsFrom[queue[next]]) {
            if (const auto [to, room] = m_arcs[arc]; room > 0 && !isInside(to)) {
                m_distances[to] = m_distances[queue[next]] + 1;
                queue.push_back(to);
            }
        }
    }
    return isInside(outside);
}

int MinCut::fillPaths()
{
    int filled = 0;
    // For each item, how many of its arcs are known to lead nowhere.
    std::vector<std::size_t> spent(m_arcsFrom.size());
    std::vector<std::size_t> path;
    for (;;) {
        const std::size_t item = path.empty() ? inside : m_arcs[path.back()].to;
        if (item == outside) {
            for (const std::size_t arc : std::exchange(path, {})) {
                --m_arcs[arc].room;
                ++m_arcs[arc ^ 1].room;
            }
            ++filled;
        } else if (spent[item] < m_arcsFrom[item].size()) {
            const std::size_t arc = m_arcsFrom[item][spent[item]];
            if (m_arcs[arc].room > 0 && m_distances[m_arcs[arc].to] == m_distances[item] + 1)
                path.push_back(arc);
            else
                ++spent[item];
        } else if (path.empty()) {
            return filled;
        } else {
            ++spent[m_arcs[path.back() ^ 1].to];
            path.pop_back();
        }
    }
}

// Dinic's algorithm. One search for each path would take quadratic time.
int MinCut::solve()
{
    int flow = 0;
    while (measureDistances())
        flow += fillPaths();
    return flow;
}

} // namespace graft
