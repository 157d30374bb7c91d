#pragma once

#include "core/outline/outline.h"

#include <span>

namespace graft {

/// The tree of the name scopes of some ops, such as "encoder/block_2/attention".
class Scopes {
public:
    /// Zero is the scope of all names.
    using Scope = std::uint32_t;

    Scopes(const Graph& graph, const std::vector<NodeId>& order);

    /// How many scopes hold both the op at this place and the one before.
    int sharedDepthAt(Place place) const;
    /// The stretches of one scope each, at the outermost level that divides the range. Unscoped ops lie between them.
    std::vector<PlaceRange> stretchesIn(PlaceRange range) const;
    /// The scope that is most like the range, if one is much like it.
    Scope scopeOf(PlaceRange range) const;
    /// The name of a scope, as seen from another.
    std::string nameOf(Scope scope, Scope from) const;

private:
    struct Entry {
        Scope parent = 0;
        int depth = 0;
        std::string_view name;
        Place ops = 0;
    };

    struct Stretch {
        PlaceRange range;
        Scope scope = 0;
    };

    Scope ancestorOf(Scope scope, int depth) const;
    /// The scope directly in `outer` that holds a place, or zero.
    Scope childAt(Scope outer, Place place) const;
    std::vector<Stretch> stretchesUnder(Scope outer, PlaceRange range) const;

    std::vector<Entry> m_scopes{1};
    /// By place.
    std::vector<Scope> m_scopeAt;
};

/// "block" for "block_12".
std::string_view withoutNumber(std::string_view name);
/// "block_2 … 5", or "stem … block_5".
std::string nameOfRun(std::string_view first, std::string_view last);

} // namespace graft
