#pragma once

#include "core/outline/repeats.h"
#include "core/outline/scopes.h"
#include "core/outline/wiring.h"

namespace graft {

/// A single op, a group, or a stack.
struct Division {
    PlaceRange range;
    /// Of a stack, the size of one copy; zero for the others.
    Place period = 0;
    /// Of a bundle of very many divisions, those. It would be a waste to look for them again at each level.
    std::vector<Division> bundled;
};

/// Chooses the members of one group.
class Divider {
public:
    Divider(const Outline& outline, const Wiring& wiring, const Scopes& scopes);

    /// They cover the range, and are at most `mostBoxesInLevel`.
    std::vector<Division> divide(const Division& whole, bool isTop) const;
    std::uint64_t hashOf(PlaceRange range) const { return graft::hashOf(m_tokens, range); }

private:
    using Divisions = std::vector<Division>;

    /// How bad it is to cut before a place.
    int costAt(Place place) const { return m_costs[place]; }
    Division aligned(const Repeat& repeat) const;
    Divisions stacksOf(const std::vector<Repeat>& repeats) const;
    Divisions regionsIn(PlaceRange range) const;
    Divisions withEqualsStacked(const Divisions& divisions) const;
    Divisions bundled(const Divisions& divisions, std::size_t count) const;
    Divisions natural(PlaceRange range, std::size_t most) const;

    const Scopes& m_scopes;
    std::vector<std::uint32_t> m_tokens;
    std::vector<std::uint32_t> m_widths;
    std::vector<int> m_costs;
};

} // namespace graft
