#include "core/outline/divider.h"

#include "core/graph/lists.h"
#include "core/outline/sequence.h"

#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

namespace graft {
namespace {

/// As many as a window shows at a readable size.
constexpr std::size_t mostAtTop = 10;
constexpr std::size_t mostInside = 20;
/// A group of no more ops than this has no groups in it.
constexpr Place plainGroup = 12;

// The costs of a cut.
constexpr int perTensor = 8;
constexpr int perScope = 6;
constexpr int beforeLayer = -1;
constexpr int betweenStages = -4;
constexpr double forImbalance = 8;

Place coveredBy(const std::vector<Division>& divisions)
{
    Place covered = 0;
    for (const Division& division : divisions)
        covered += division.range.size() > 1 ? division.range.size() : 0;
    return covered;
}

/// A gap of up to `longestLoose` ops stays as single ops, and a longer one becomes a group.
std::vector<Division> withGapsFilled(const std::vector<Division>& divisions, PlaceRange range, Place longestLoose)
{
    std::vector<Division> all;
    Place place = range.begin;
    const auto fillTo = [&](Place end) {
        for (const Place step = end - place > longestLoose ? end - place : 1; place < end; place += step)
            all.push_back({{place, place + step}});
    };
    for (const Division& division : divisions) {
        fillTo(division.range.begin);
        place = all.emplace_back(division).range.end;
    }
    fillTo(range.end);
    return all;
}

} // namespace

Divider::Divider(const Outline& outline, const Wiring& wiring, const Scopes& scopes)
    : m_scopes(scopes),
      m_tokens(tokensOf(outline, wiring)),
      m_widths(widthsOf(outline, wiring)),
      m_costs(m_widths.size())
{
    const auto count = static_cast<Place>(outline.order.size());
    for (Place place = 0; place <= count; ++place) {
        m_costs[place] = perTensor * static_cast<int>(m_widths[place]);
        if (place == 0 || place == count)
            continue;
        const NodeId id = outline.order[place];
        m_costs[place] += perScope * scopes.sharedDepthAt(place) + (wiring.op(id).startsStage ? betweenStages : 0) +
                          (wiring.typeOf(id).family == Family::Layer ? beforeLayer : 0);
    }
    // A padding belongs with the layer after it.
    for (Place place = 1; place + 1 < count; ++place) {
        if (wiring.typeOf(outline.order[place]).kind == Kind::Pad && m_costs[place + 1] < m_costs[place] &&
            m_widths[place] == m_widths[place + 1])
            std::swap(m_costs[place], m_costs[place + 1]);
    }
}

/// A repeat can be cut into copies at any phase. The cheapest cuts are worth losing one copy for.
Division Divider::aligned(const Repeat& repeat) const
{
    const auto atPhase = [&](Place phase) {
        const Place begin = repeat.range.begin + phase;
        return Division{{begin, begin + (repeat.range.end - begin) / repeat.period * repeat.period}, repeat.period};
    };
    const auto badness = [&](Place phase) {
        const PlaceRange range = atPhase(phase).range;
        const bool losesCopy = range.size() / repeat.period < repeat.copies();
        // Every phase has a cut in this one period, so that a width that grows with each copy favours none.
        const Place cut = range.begin + (repeat.copies() - 1) / 2 * repeat.period;
        const int cost = costAt(cut == repeat.range.begin ? cut + repeat.period : cut);
        return std::pair(range.size() == repeat.period, cost + (losesCopy ? perTensor / 2 : 0));
    };
    return atPhase(std::ranges::min(std::views::iota(Place{0}, repeat.period), {}, badness));
}

Divider::Divisions Divider::stacksOf(const std::vector<Repeat>& repeats) const
{
    std::map<Place, Division> byEnd;
    for (Repeat repeat : repeats) {
        // It gives way to the better ones, and keeps its first free stretch.
        auto taken = byEnd.upper_bound(repeat.range.begin);
        for (; taken != byEnd.end() && taken->second.range.begin < repeat.range.begin + 2 * repeat.period &&
               repeat.range.begin < repeat.range.end;
             ++taken)
            repeat.range.begin = taken->first;
        if (taken != byEnd.end())
            repeat.range.end = std::min(repeat.range.end, taken->second.range.begin);
        if (repeat.range.end >= repeat.range.begin + 2 * repeat.period) {
            const Division stack = aligned(repeat);
            byEnd.emplace(stack.range.end, stack);
        }
    }
    Divisions stacks;
    append(stacks, byEnd | std::views::values);
    return stacks;
}

/// The pieces between the places where the fewest tensors cross: in most graphs, those with one way in and out.
Divider::Divisions Divider::regionsIn(PlaceRange range) const
{
    const std::uint32_t narrowest = std::ranges::min(std::span(m_widths).subspan(range.begin + 1, range.size() - 1));
    Divisions regions;
    for (Place begin = range.begin, place = begin + 1; place <= range.end; ++place) {
        if (place == range.end || m_widths[place] == narrowest)
            regions.push_back({{std::exchange(begin, place), place}});
    }
    const bool isLopsided = std::ranges::any_of(
        regions, [&](const Division& region) { return 4 * region.range.size() > 3 * range.size(); });
    return isLopsided ? withGapsFilled({}, range, range.size()) : regions;
}

Divider::Divisions Divider::withEqualsStacked(const Divisions& divisions) const
{
    Divisions stacked;
    for (const Division& next : divisions) {
        const Place size = next.range.size();
        const Division last = stacked.empty() ? Division{} : stacked.back();
        const bool isCopy = size > 2 && next.period == 0 &&
                            size == (last.period > 0 ? last.period : last.range.size()) &&
                            hashOf(next.range) == hashOf({next.range.begin - size, next.range.begin});
        if (isCopy)
            stacked.back() = {{last.range.begin, next.range.end}, size};
        else
            stacked.push_back(next);
    }
    return stacked;
}

/// Halves the largest bundle at its cheapest cut, until there are enough.
Divider::Divisions Divider::bundled(const Divisions& divisions, std::size_t count) const
{
    using Bundle = std::span<const Division>;
    const auto rangeOf = [](Bundle bundle) { return PlaceRange{bundle.front().range.begin, bundle.back().range.end}; };
    std::vector<Bundle> bundles{divisions};
    while (bundles.size() < count) {
        const auto largest = std::ranges::max_element(
            bundles, {}, [&](Bundle bundle) { return bundle.size() > 1 ? rangeOf(bundle).size() : 0; });
        const Bundle whole = *largest;
        const PlaceRange range = rangeOf(whole);
        const auto cut = std::ranges::min_element(whole.subspan(1), {}, [&](const Division& after) {
            const double offCenter = std::abs(2.0 * (after.range.begin - range.begin) / range.size() - 1);
            return costAt(after.range.begin) + forImbalance * offCenter / std::sqrt(1 - offCenter);
        });
        const auto size = static_cast<std::size_t>(cut - whole.begin());
        *largest = whole.subspan(size);
        bundles.insert(largest, whole.first(size));
    }
    Divisions result;
    for (const Bundle bundle : bundles) {
        Division& part = result.emplace_back(bundle.size() == 1 ? bundle.front() : Division{rangeOf(bundle)});
        // Single ops are what is left where nothing was found, and a smaller range may show more.
        if (bundle.size() > mostInside * mostInside && 2 * bundle.size() < part.range.size())
            part.bundled.assign(bundle.begin(), bundle.end());
    }
    return result;
}

Divider::Divisions Divider::natural(PlaceRange range, std::size_t most) const
{
    const auto filled = [&](const Divisions& some, Place longestLoose) {
        const Divisions all = withEqualsStacked(withGapsFilled(some, range, longestLoose));
        return all.size() <= most ? all : withEqualsStacked(withGapsFilled(some, range, 1));
    };
    Divisions scoped;
    for (const PlaceRange stretch : m_scopes.stretchesIn(range))
        scoped.push_back({stretch});
    const Divisions stacks = stacksOf(repeatsIn(m_tokens, range));
    const Place repeated = coveredBy(stacks);
    if (2 * coveredBy(scoped) > range.size()) {
        // Scopes come first, unless the copies of a block each span one or more. Their names are less exact.
        Place coarse = 0;
        for (const Division& stack : stacks) {
            const auto endOf = [](const Division& division) { return division.range.end; };
            const auto spanned = std::ranges::upper_bound(scoped, stack.range.end, {}, endOf) -
                                 std::ranges::upper_bound(scoped, stack.range.begin, {}, endOf);
            coarse += (spanned + 1) * stack.period >= stack.range.size() && spanned > 1 ? stack.range.size() : 0;
        }
        if (2 * coarse <= range.size())
            return filled(scoped, 4);
    }
    if (3 * repeated >= range.size())
        return filled(stacks, 3);
    return withEqualsStacked(regionsIn(range));
}

std::vector<Division> Divider::divide(const Division& whole, bool isTop) const
{
    const PlaceRange range = whole.range;
    if (range.size() <= plainGroup)
        return withGapsFilled({}, range, range.size());
    const std::size_t most = isTop ? mostAtTop : mostInside;
    const Divisions divisions = whole.bundled.empty() ? natural(range, most) : whole.bundled;
    if (divisions.size() <= most) {
        // A group of two ops saves next to nothing.
        Divisions worthwhile = divisions;
        std::erase_if(worthwhile, [](const Division& division) { return division.range.size() <= 2; });
        const Divisions looser = withGapsFilled(worthwhile, range, range.size());
        return looser.size() <= most ? looser : divisions;
    }
    constexpr std::size_t perBundle = 6;
    return withEqualsStacked(
        bundled(divisions, std::min(most, isTop ? divisions.size() / 2 : divisions.size() / perBundle + 1)));
}

} // namespace graft
