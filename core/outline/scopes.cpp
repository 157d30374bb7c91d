#include "core/outline/scopes.h"

#include "core/graph/lists.h"

#include <fmt/format.h>

#include <map>

namespace graft {
namespace {

constexpr int deepestScope = 16;

/// A fused op has the names of all its parts, between semicolons.
std::string_view scopePathOf(const Graph& graph, NodeId id)
{
    const std::vector<ValueId>& results = graph.node(id).outputs;
    if (results.empty() || !graph.has(results.front()))
        return {};
    std::string_view name = graph.value(results.front()).name;
    name.remove_prefix(std::min(name.find_first_not_of(';'), name.size()));
    name = name.substr(0, name.find(';'));
    return name.substr(0, name.find('/') == std::string_view::npos ? 0 : name.rfind('/'));
}

/// Frameworks add these, and only to some names.
bool isWrapper(std::string_view scope)
{
    return scope.find_first_not_of(' ') == std::string_view::npos || scope.starts_with("jit(") ||
           scope.starts_with("pjit(") || withoutNumber(scope).ends_with("PartitionedCall");
}

} // namespace

Scopes::Scopes(const Graph& graph, const std::vector<NodeId>& order)
{
    std::map<std::pair<Scope, std::string_view>, Scope> known;
    std::string_view lastPath;
    Scope scope = 0;
    m_scopeAt.reserve(order.size());
    for (const NodeId id : order) {
        std::string_view path = scopePathOf(graph, id);
        if (std::exchange(lastPath, path) != path) {
            for (scope = 0; !path.empty() && m_scopes[scope].depth < deepestScope;) {
                const std::string_view name = path.substr(0, path.find('/'));
                path.remove_prefix(std::min(path.size(), name.size() + 1));
                if (isWrapper(name))
                    continue;
                const auto [entry, isNew] = known.try_emplace({scope, name}, m_scopes.size());
                if (isNew)
                    m_scopes.push_back({scope, m_scopes[scope].depth + 1, name});
                scope = entry->second;
            }
        }
        m_scopeAt.push_back(scope);
        ++m_scopes[scope].ops;
    }
    for (std::size_t inner = m_scopes.size() - 1; inner > 0; --inner)
        m_scopes[m_scopes[inner].parent].ops += m_scopes[inner].ops;
}

Scopes::Scope Scopes::ancestorOf(Scope scope, int depth) const
{
    while (m_scopes[scope].depth > depth)
        scope = m_scopes[scope].parent;
    return scope;
}

Scopes::Scope Scopes::childAt(Scope outer, Place place) const
{
    const Scope child = ancestorOf(m_scopeAt[place], m_scopes[outer].depth + 1);
    return m_scopes[child].parent == outer ? child : 0;
}

int Scopes::sharedDepthAt(Place place) const
{
    Scope before = m_scopeAt[place - 1];
    for (Scope here = m_scopeAt[place]; before != here;) {
        Scope& deeper = m_scopes[before].depth > m_scopes[here].depth ? before : here;
        deeper = m_scopes[deeper].parent;
    }
    return m_scopes[before].depth;
}

std::vector<Scopes::Stretch> Scopes::stretchesUnder(Scope outer, PlaceRange range) const
{
    // Converters leave odd names on ops that they add or merge, so a short interruption does not end a stretch.
    constexpr std::size_t mostInterruptions = 4;
    std::vector<Stretch> stretches;
    for (Place place = range.begin; place < range.end; ++place) {
        const Scope scope = childAt(outer, place);
        if (scope == 0)
            continue;
        std::size_t kept = stretches.size();
        while (kept > 0 && stretches.size() - kept < mostInterruptions && stretches[kept - 1].scope != scope)
            --kept;
        const bool goesOn = kept > 0 && stretches[kept - 1].scope == scope &&
                            place - stretches[kept - 1].range.end <= 2 + stretches[kept - 1].range.size() / 8;
        if (goesOn) {
            stretches.resize(kept);
            stretches.back().range.end = place + 1;
        } else {
            stretches.push_back({{place, place + 1}, scope});
        }
    }
    return stretches;
}

std::vector<PlaceRange> Scopes::stretchesIn(PlaceRange range) const
{
    constexpr Place fewOps = 4;
    for (Scope outer = 0;;) {
        const std::vector<Stretch> stretches = stretchesUnder(outer, range);
        std::map<Scope, Place> sizes;
        for (const Stretch& stretch : stretches)
            sizes[stretch.scope] += stretch.range.size();
        if (sizes.empty())
            return {};
        const auto [largest, size] = *std::ranges::max_element(sizes, {}, [](const auto& each) { return each.second; });
        const auto isRival = [&, largest = largest](const Stretch& stretch) {
            return stretch.scope != largest && stretch.range.size() > std::min(fewOps, range.size() / 8);
        };
        if (4 * size >= 3 * range.size() && std::ranges::none_of(stretches, isRival)) {
            outer = largest;
            continue;
        }
        std::vector<PlaceRange> ranges;
        for (const Stretch& stretch : stretches) {
            if (stretch.range.size() > 1)
                ranges.push_back(stretch.range);
        }
        return ranges;
    }
}

Scopes::Scope Scopes::scopeOf(PlaceRange range) const
{
    Scope found = 0;
    double bestLikeness = 0.5;
    for (Scope outer = 0;;) {
        // Boyer and Moore's vote finds the majority without a table.
        Scope leader = 0;
        int lead = 0;
        for (Place place = range.begin; place < range.end; ++place) {
            const Scope scope = childAt(outer, place);
            leader = lead == 0 ? scope : leader;
            lead += scope == leader ? 1 : -1;
        }
        Place inside = 0;
        for (Place place = range.begin; place < range.end && leader != 0; ++place)
            inside += childAt(outer, place) == leader ? 1 : 0;
        if (4 * inside < 3 * range.size() || leader == 0)
            return found;
        if (const double likeness = 1.0 * inside / (range.size() + m_scopes[leader].ops - inside);
            likeness >= bestLikeness)
            std::tie(found, bestLikeness) = std::pair(leader, likeness);
        outer = leader;
    }
}

std::string Scopes::nameOf(Scope scope, Scope from) const
{
    if (scope == 0 || ancestorOf(from, m_scopes[scope].depth) == scope)
        return {};
    const Entry& outer = m_scopes[m_scopes[scope].parent];
    // An outer scope with nothing else in it may be the better half of the name.
    const bool isNew =
        outer.depth > 0 && ancestorOf(from, outer.depth) != m_scopes[scope].parent && m_scopes[scope].ops == outer.ops;
    return isNew ? fmt::format("{}/{}", outer.name, m_scopes[scope].name) : std::string(m_scopes[scope].name);
}

std::string_view withoutNumber(std::string_view name)
{
    const std::size_t last = name.find_last_not_of("0123456789_.- ");
    return last == std::string_view::npos ? name : name.substr(0, last + 1);
}

std::string nameOfRun(std::string_view first, std::string_view last)
{
    if (first == last)
        return std::string(first);
    // Whole words that both start with are said once.
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(first, last).in2 - last.begin());
    const std::size_t gap = last.substr(0, std::min(shared + 1, last.size() - 1)).find_last_of("_./");
    return fmt::format("{} … {}", first, gap == std::string_view::npos ? last : last.substr(gap + 1));
}

} // namespace graft
