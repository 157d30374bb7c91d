// Builds the tree of an outline from the top down, and names its groups.

#include "core/outline/divider.h"
#include "core/outline/sequence.h"

#include <ranges>
#include <unordered_map>

namespace graft {
namespace {

constexpr auto fullLevel = static_cast<Place>(mostBoxesInLevel);

/// The most ops that a group at this depth can hold within the limits.
std::uint64_t capacityAt(int depth)
{
    return depth >= mostLevels ? 1 : fullLevel * capacityAt(depth + 1);
}

bool fitsAsStack(const Division& stack, int depth)
{
    for (Place copies = stack.range.size() / stack.period; copies > 1; copies = (copies + fullLevel - 1) / fullLevel)
        ++depth;
    return stack.period <= capacityAt(depth);
}

/// As few as may be, of whole `unit`s, and of nearly one size.
std::vector<Division> evenParts(PlaceRange range, Place unit)
{
    const Place units = range.size() / unit;
    const Place count = std::min(fullLevel, units <= fullLevel ? units : (units + fullLevel - 1) / fullLevel);
    const auto start = [&](std::uint64_t part) {
        return range.begin + static_cast<Place>(part * units / count) * unit;
    };
    std::vector<Division> parts;
    parts.reserve(count);
    for (Place part = 0; part < count; ++part)
        parts.push_back({{start(part), start(part + 1)}});
    return parts;
}

class Grouper {
public:
    Grouper(Outline& outline, const Wiring& wiring)
        : m_outline(outline), m_scopes(*outline.graph, outline.order), m_divider(outline, wiring, m_scopes)
    {
    }

    void build()
    {
        const PlaceRange all{0, static_cast<Place>(m_outline.order.size())};
        // Few graphs have more, and growing a long list would copy it.
        m_outline.groups.reserve(all.size() / 2 + 1);
        m_outline.add({.range = all});
        fill({all}, 0, 0, 0);
        numberBlocks();
    }

private:
    /// The names of the first and the last scope in a group.
    struct Names {
        std::string first;
        std::string last;
        /// How many ops lie in named groups.
        Place ops = 0;

        void add(const Names& next)
        {
            first = first.empty() ? next.first : first;
            last = next.last.empty() ? last : next.last;
            ops += next.ops;
        }
    };

    Group& group(std::uint32_t index) { return m_outline.groups[index]; }

    Names add(const Division& division, std::uint32_t parent, int depth, Scopes::Scope outer, bool isCopy = false)
    {
        const std::uint32_t index = m_outline.add({.range = division.range, .parent = parent, .isCopy = isCopy});
        const Scopes::Scope scope = m_scopes.scopeOf(division.range);
        const std::string name = m_scopes.nameOf(scope, outer);
        outer = name.empty() ? outer : scope;
        Names inner = division.period > 0 && fitsAsStack(division, depth)
                          ? fillStack(index, division.period, depth, outer)
                          : fill(division, index, depth, outer);
        group(index).name = name;
        if (!name.empty())
            return {name, name, division.range.size()};
        if (3 * inner.ops >= 2 * division.range.size()) {
            const std::string_view stem = withoutNumber(inner.first);
            const bool isAlike = group(index).origin == Group::Origin::Stack && stem == withoutNumber(inner.last);
            group(index).name = isAlike ? std::string(stem) : nameOfRun(inner.first, inner.last);
        }
        return inner;
    }

    Names fillStack(std::uint32_t index, Place period, int depth, Scopes::Scope outer)
    {
        group(index).origin = Group::Origin::Stack;
        Names names;
        for (const Division& part : evenParts(group(index).range, period)) {
            const bool isCopy = part.range.size() == period;
            names.add(add({part.range, isCopy ? 0 : period}, index, depth + 1, outer, isCopy));
        }
        return names;
    }

    Names fill(const Division& whole, std::uint32_t index, int depth, Scopes::Scope outer)
    {
        std::vector<Division> parts = m_divider.divide(whole, depth == 0);
        if (parts.size() == 1 && parts[0].period > 0 && depth > 0 && fitsAsStack(parts[0], depth))
            return fillStack(index, parts[0].period, depth, outer);
        const auto isTooLarge = [&](const Division& part) { return part.range.size() > capacityAt(depth + 1); };
        if (std::ranges::any_of(parts, isTooLarge) || (parts.size() == 1 && parts[0].period == 0))
            parts = evenParts(whole.range, 1);
        Names names;
        for (const Division& part : parts) {
            if (part.range.size() > 1)
                names.add(add(part, index, depth + 1, outer));
        }
        return names;
    }

    void numberBlocks()
    {
        std::unordered_map<std::uint64_t, Group*> firsts;
        std::uint32_t blocks = 0;
        for (Group& each : m_outline.groups | std::views::drop(1)) {
            if (each.origin == Group::Origin::Stack && !each.isCopy)
                continue;
            const auto [first, isNew] = firsts.try_emplace(m_divider.hashOf(each.range), &each);
            if (!isNew && !first->second->block)
                first->second->block = blocks++;
            each.block = first->second->block;
        }
    }

    Outline& m_outline;
    Scopes m_scopes;
    Divider m_divider;
};

} // namespace

Outline outlineOf(std::shared_ptr<const Graph> graph)
{
    Outline outline{std::move(graph)};
    const Wiring wiring(*outline.graph);
    outline.order = canonicalOrder(wiring);
    outline.indexPlaces();
    Grouper(outline, wiring).build();
    outline.describeGroups(wiring);
    return outline;
}

} // namespace graft
